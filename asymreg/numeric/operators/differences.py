"""Finite differences on a periodic grid."""

from collections.abc import Iterator
from itertools import permutations
from math import prod

import numpy as np

from asymreg.numeric.operators.transfer import Shape
from asymreg.spectrum import BLOCK, Array, blocks


def slabs(grid: Shape, reach: int) -> Iterator[tuple[slice, Array, slice]]:
    """A grid in parts that stay in cache, for work that looks `reach` rows to either side.

    Yields the rows that a slab stands for, all the rows that it needs, and where in those they are.
    """
    # A slab is half a block, but never so thin that its extra rows are over half of its own.
    row_size = min(2 * prod(grid[1:]), BLOCK // (4 * reach))
    for rows in blocks((grid[0], row_size)):
        extra = reach if rows.stop - rows.start < grid[0] else 0
        needed = np.arange(rows.start - extra, rows.stop + extra) % grid[0]
        yield rows, needed, slice(extra, len(needed) - extra)


def difference(scene: Array, axis: int, out: Array | None = None, step: int = 1) -> Array:
    """The value a step of ±1 ahead, less that here. Its adjoint has the opposite step."""
    return _with_neighbour(np.subtract, scene, scene, axis, step, out)


def gradient(scene: Array) -> Array:
    """The differences along each axis, stacked."""
    slopes = np.empty((scene.ndim, *scene.shape), scene.dtype)
    for axis, slope in enumerate(slopes):
        difference(scene, axis, slope)
    return slopes


def divergence(slopes: Array) -> Array:
    """Minus the adjoint of `gradient`."""
    total: Array = np.zeros_like(slopes[0])
    for axis, slope in enumerate(slopes):
        total -= difference(slope, axis, step=-1)
    return total


def at_corners(slopes: Array) -> list[Array]:
    """A gradient's components, all at one place: half a pixel ahead along every axis."""
    moved = list(slopes)
    for k, axis in permutations(range(len(moved)), 2):
        moved[k] = _with_neighbour(np.add, moved[k], moved[k], axis, 1) / 2
    return moved


def local_mean(values: Array) -> Array:
    """Over three points along each axis."""
    for axis in range(values.ndim):
        total = _with_neighbour(np.add, values, values, axis, 1)
        values = _with_neighbour(np.add, total, values, axis, -1, total)
    values /= 3**values.ndim
    return values


def _with_neighbour(
    combine: np.ufunc, values: Array, others: Array, axis: int, step: int, out: Array | None = None
) -> Array:
    """`combine(np.roll(others, -step, axis), values, out)`, for a step of ±1. `out` is contiguous.

    One shift of the flattened arrays is several times as quick as one for each line. It is wrong
    only where a line wraps round.
    """
    out = np.empty(values.shape, values.dtype) if out is None else out
    first, last = ((slice(None),) * axis + (end,) for end in (0, -1)[::step])
    wrapped, stride = combine(others[first], values[last]), prod(values.shape[axis + 1 :])
    ahead, here = (slice(stride, None), slice(-stride))[::step]
    combine(others.ravel()[ahead], values.ravel()[here], out=out.ravel()[here])
    out[last] = wrapped
    return out
