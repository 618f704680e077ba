"""Pull–push interpolation: a first guess at missing pixels, Σ w·g/Σ w over ever wider windows w.

>>> inpaint(np.array([2.0, 0, 4]), np.array([False, True, False]))
array([2., 3., 4.])
"""

import numpy as np
from numpy.typing import DTypeLike

from asymreg.spectrum import Array


def inpaint(picture: Array, missing: Array, real: DTypeLike = float) -> Array:
    """The picture with each gap filled smoothly, from averages over ever larger neighbourhoods."""
    guess = _local_means(np.where(missing, 0, picture).astype(real), (~missing).astype(real))
    return np.where(missing, guess, picture).astype(real, copy=False)


def _local_means(total: Array, weight: Array) -> Array:
    """Local means total/weight, taken from a grid half as fine wherever the weight is small."""
    total, weight = _smooth(total), _smooth(weight)
    if weight.min() > 0.25 or max(total.shape) <= 2:
        return np.asarray(total / weight)
    every_other = (slice(None, None, 2),) * total.ndim
    coarse = _local_means(total[every_other], weight[every_other])
    for axis, side in enumerate(total.shape):
        coarse = coarse.take(np.arange(side) // 2, axis)
    lack = (0.25 - weight).clip(min=0)
    return np.asarray((total + lack * _smooth(coarse)) / (weight + lack))


def _smooth(array: Array) -> Array:
    """The mask (1, 2, 1)/4 along each axis, with the edges repeated."""
    for axis in range(array.ndim):
        pads = [(int(k == axis),) * 2 for k in range(array.ndim)]
        lines = np.pad(array, pads, "edge").swapaxes(0, axis)
        pairs = lines[:-1] + lines[1:]
        array = (pairs[:-1] + pairs[1:]).swapaxes(0, axis)
    array /= 4**array.ndim
    return array
