"""Samples of an array: the shape of a box, and values spread all over it."""

import numpy as np

from asymreg.numeric.operators.transfer import Shape
from asymreg.spectrum import Array


def box_sides(limits: Shape, volume: int) -> Shape:
    """The sides of a box, as near a cube as the limits allow, of at most this volume."""
    sides = list(limits)
    for done, axis in enumerate(np.argsort(limits, kind="stable")):
        sides[axis] = min(limits[axis], int(volume ** (1 / (len(limits) - done)) + 1e-9))
        volume //= sides[axis]
    return tuple(sides)


def spread_sample(values: Array, count: int = 2**12) -> Array:
    """About so many values. The stride is odd, lest it keep to a few columns."""
    return np.asarray(values.flat[:: values.size // count | 1])
