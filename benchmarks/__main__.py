"""Time each feature beside its peer, and print the ratios as a Markdown table."""

import compileall
import os
import platform
from collections.abc import Iterator
from importlib import import_module, metadata, util
from pathlib import Path

import click

from benchmarks.timing import Case, Peer, measure

# Found by reading, so that --help imports no peer.
PARTS = sorted(
    module.stem
    for module in Path(__file__).parent.glob("*.py")
    if "\ndef cases(" in module.read_text(encoding="utf-8")
)
LIBRARIES = ["numpy", "scipy", "sympy", "mpmath", "scikit-image", "scikit-learn", "diplib"]
COLUMNS = ["Work", "asymreg", "Beside", "Its cost", "Threads", "Ratio", "Target", "Met"]


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    return (
        f"{next(names, platform.processor())}, {os.cpu_count()} cores, {platform.system()} "
        f"{platform.machine()}; Python {platform.python_version()}, {versions}."
    )


def amount(cost: float, case: Case) -> str:
    if case.memory:
        return f"{cost / 2**20:.0f} MiB"
    return f"{cost * 1000:.3g} ms" if cost < 0.9995 else f"{cost:.3g} s"


def verdict(ours: float, theirs: float, peer: Peer) -> list[str]:
    """The ratio, the target, and whether it is met."""
    if peer.faster is not None:
        ratio, target, met = (
            f"{theirs / ours:.2f}× faster",
            f"≥ {peer.faster:g}×",
            ours * peer.faster <= theirs,
        )
        return [ratio, target, "yes" if met else "NO"]
    ratio = f"{ours / theirs:.2f}× its cost"
    if peer.within is None:
        return [ratio, "", ""]
    return [ratio, f"≤ {peer.within:g}×", "yes" if ours <= peer.within * theirs else "NO"]


def rows(case: Case) -> Iterator[list[str]]:
    ours, *others = measure(case)
    start = [case.name, amount(ours, case)]
    if not case.peers:
        yield [*start, "", "", str(case.threads), "", "", ""]
    for peer, theirs in zip(case.peers, others, strict=True):
        threads = f"{case.threads} : {peer.threads}" if callable(peer.work) else str(case.threads)
        yield [*start, peer.name, amount(theirs, case), threads, *verdict(ours, theirs, peer)]


def show(cells: list[str]) -> None:
    click.echo(f"| {' | '.join(cells)} |")


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("-k", "pattern", default="", help="Only the cases whose name contains this.")
@click.option("--quick", is_flag=True, help="Leave out the largest cases.")
def main(parts: tuple[str, ...], pattern: str, quick: bool) -> None:
    # Where Python may not write bytecode, every new process would time its compiler.
    for package in ("asymreg", "numpy", "scipy", "skimage", "sympy", "mpmath", "click"):
        compileall.compile_dir(Path(str(util.find_spec(package).origin)).parent, quiet=2)
    click.echo(hardware())
    for part in parts or PARTS:
        click.echo(f"\n### {part}\n")
        show(COLUMNS)
        show(["---"] * len(COLUMNS))
        for case in import_module(f"benchmarks.{part}").cases():
            if pattern in case.name and not (quick and case.large):
                for row in rows(case):
                    show(row)


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
