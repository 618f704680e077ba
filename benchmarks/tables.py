"""Running one part of the benchmarks, and printing its ratios as a Markdown table."""

from collections.abc import Iterator
from importlib import import_module

import click

from benchmarks.timing import Case, Peer, measure

COLUMNS = ["Work", "asymreg", "Beside", "Its cost", "Threads", "Ratio", "Target", "Met"]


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


def run_part(part: str, pattern: str, quick: bool) -> None:
    click.echo(f"\n### {part}\n")
    show(COLUMNS)
    show(["---"] * len(COLUMNS))
    for case in import_module(f"benchmarks.{part}").cases():
        if pattern in case.name and not (quick and case.large):
            for row in rows(case):
                show(row)
