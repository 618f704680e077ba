"""The level under which no light may fall.

>>> background(np.array([3.0, 1, 9, 8, 2, 4, 7, 7]))
2.0
"""

from math import isfinite
from numbers import Real

import numpy as np

from asymreg.errors import InputError
from asymreg.numeric.boundaries.boxes import box_sides, spread_sample
from asymreg.spectrum import Array

TILE = 256
"""A mean over so many pixels has a sixteenth of their noise."""
MUCH_NEGATIVE = 0.05
"""A share of all the light."""


def floors_for(floor: object, channels: Array) -> tuple[float | None, ...]:
    """What the argument `floor` asks for in each channel."""
    if floor is None:
        return (None,) * len(channels)
    if isinstance(floor, str) and floor.strip().lower() == "auto":
        return tuple(map(background, channels))
    if isinstance(floor, bool) or not isinstance(floor, Real) or not isfinite(floor):
        raise InputError(f"floor must be a finite number or 'auto', not {floor!r}.")
    return (float(floor),) * len(channels)


def background(channel: Array) -> float:
    """The mean of the darkest tile."""
    sides = box_sides(tuple(max(size // 4, 1) for size in channel.shape), TILE)
    for axis, side in enumerate(sides):
        lines = channel.swapaxes(0, axis)
        tiles = lines[: len(lines) // side * side].reshape(-1, side, *lines.shape[1:])
        channel = tiles.mean(axis=1, dtype=float).swapaxes(0, axis)
    return float(channel.min())


def notes_on_negative_light(data: Array, scene: Array) -> tuple[str, ...]:
    """A pointer to `floor`, if much of a scene's light is negative and none of its data's is."""
    # A sample is enough to tell, and leaves the usual case free of a pass over the picture.
    sample = spread_sample(scene, 2**14)
    negative, positive = -sample[sample < 0].sum(dtype=float), sample[sample > 0].sum(dtype=float)
    if not negative > MUCH_NEGATIVE * positive > 0 or np.nanmin(data) < 0:
        return ()
    return (
        f"The data have no negative light, but the result has {negative / positive:.0%} as much as "
        "it has positive. floor=0 forbids that, and floor='auto' keeps it above the background.",
    )
