"""Finite differences on a periodic grid."""

import numpy as np

from asymreg.spectrum import Array


def with_neighbour(
    combine: np.ufunc, values: Array, others: Array, axis: int, step: int, out: Array
) -> Array:
    """`combine(np.roll(others, -step, axis), values, out)`, without the copy."""
    first, second, result = (each.swapaxes(0, axis) for each in (values, others, out))
    step %= len(first)
    rest = len(first) - step
    combine(second[step:], first[:rest], out=result[:rest])
    combine(second[:step], first[rest:], out=result[rest:])
    return out


def difference(scene: Array, axis: int, out: Array | None = None, step: int = 1) -> Array:
    """The value a step ahead along an axis, less that here. Its adjoint has the opposite step."""
    out = np.empty_like(scene) if out is None else out
    return with_neighbour(np.subtract, scene, scene, axis, step, out)


def gradient(scene: Array) -> Array:
    """The differences along each axis, stacked."""
    slopes = np.empty((scene.ndim, *scene.shape), scene.dtype)
    for axis, slope in enumerate(slopes):
        difference(scene, axis, slope)
    return slopes


def divergence(slopes: Array) -> Array:
    """Minus the adjoint of `gradient`."""
    total: Array = slopes.sum(axis=0)
    for axis, slope in enumerate(slopes):
        total -= np.roll(slope, 1, axis)
    return total


def local_mean(values: Array) -> Array:
    """Over three points along each axis."""
    for axis in range(values.ndim):
        total = with_neighbour(np.add, values, values, axis, 1, np.empty_like(values))
        values = with_neighbour(np.add, total, values, axis, -1, total)
    values /= 3**values.ndim
    return values
