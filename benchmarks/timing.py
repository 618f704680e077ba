"""What a benchmark is, and how it is measured.

A module of this package that has a function `cases()` is a part. It yields `Case`s, building each
one's data just before it is needed.
"""

import gc
import math
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Work = Callable[[], object]


@dataclass(frozen=True)
class Peer:
    """Something to stand beside, and the target: at most one of `faster` and `within`."""

    name: str
    work: Work | float
    """The peer's work, or a fixed amount in the case's unit, such as a budget in seconds."""
    faster: float | None = None
    """The peer's cost should be at least this many times ours."""
    within: float | None = None
    """Our cost should be at most this many times the peer's."""
    threads: int = 1
    repeats: int | None = None
    """For a peer so slow that fewer runs must do."""


@dataclass(frozen=True)
class Case:
    name: str
    work: Work
    peers: Sequence[Peer] = ()
    threads: int = 1
    repeats: int = 5
    memory: bool = False
    """Measure peak bytes allocated, and not seconds."""
    large: bool = False
    """Left out by `--quick`."""


def budget(seconds: float) -> Peer:
    """A target that is a time, with no peer."""
    return Peer("budget", seconds, within=1)


@dataclass(frozen=True)
class SelfTimed:
    """Work that returns its own seconds, because only a part of it counts."""

    seconds: Callable[[], float]

    def __call__(self) -> float:
        return self.seconds()


def seconds_of(work: Work) -> float:
    if isinstance(work, SelfTimed):
        return work()
    gc.collect()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_bytes_of(work: Work) -> float:
    """The peak of what Python and NumPy allocate during the work, its result included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def measure(case: Case) -> list[float]:
    """The least cost of the case and of each peer. They take turns, so a busy spell hits all."""
    cost_of = peak_bytes_of if case.memory else seconds_of
    sides = [(case.work, case.repeats), *((p.work, p.repeats or case.repeats) for p in case.peers)]
    best = [math.inf if callable(work) else work for work, _ in sides]
    for turn in range(case.repeats):
        for index, (work, repeats) in enumerate(sides):
            if callable(work) and turn < repeats:
                best[index] = min(best[index], cost_of(work))
    return best
