"""Time each feature beside its peer, and print the ratios as a Markdown table."""

import compileall
import os
import platform
from concurrent.futures import ProcessPoolExecutor
from importlib import metadata, util
from multiprocessing import get_context
from pathlib import Path

import click

from benchmarks.tables import run_part

# Found by reading, so that --help imports no peer.
PARTS = sorted(
    module.stem
    for module in Path(__file__).parent.glob("*.py")
    if "\ndef cases(" in module.read_text(encoding="utf-8")
)
LIBRARIES = ["numpy", "scipy", "sympy", "mpmath", "scikit-image", "scikit-learn", "diplib"]


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES)
    return (
        f"{next(names, platform.processor())}, {os.cpu_count()} cores, {platform.system()} "
        f"{platform.machine()}; Python {platform.python_version()}, {versions}."
    )


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("-k", "pattern", default="", help="Only the cases whose name contains this.")
@click.option("--quick", is_flag=True, help="Leave out the largest cases.")
def main(parts: tuple[str, ...], pattern: str, quick: bool) -> None:
    # Where Python may not write bytecode, every new process would time its compiler.
    for package in ("asymreg", "numpy", "scipy", "skimage", "sympy", "mpmath", "click"):
        compileall.compile_dir(Path(str(util.find_spec(package).origin)).parent, quiet=2)
    # Otherwise BLAS would use every core, unlike what the table says of threads.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    click.echo(hardware())
    for part in parts or PARTS:
        # A process each, because the parts' libraries clash: DIPlib cannot load after IPython.
        with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as process:
            process.submit(run_part, part, pattern, quick).result()


if __name__ == "__main__":
    main(prog_name="python -m benchmarks")
