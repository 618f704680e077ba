"""Progress of long work. Computing code only counts; whoever called it decides what is shown."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Tracker = Callable[[Iterable[Any], str, int], Iterable[Any]]

_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def track(items: Iterable[Item], description: str, total: int) -> Iterable[Item]:
    """Yield `items`, counting them on the caller's tracker if there is one."""
    tracker = _tracker.get()
    return items if tracker is None else tracker(items, description, total)


@contextmanager
def tracked_by(tracker: Tracker | None) -> Iterator[None]:
    """Send the progress of all work inside the block to `tracker`."""
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)
