"""The size that noise usually gives a local measure, near each pixel of a picture.

>>> values = np.ones((64, 64))
>>> values[10, 10] = 100
>>> float(usual_size(values, picture=np.zeros((64, 64))).max())
1.0
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.spectrum import Array

QUIETER = 1.3
"""No place is taken to be more than so many times quieter than its brightness accounts for."""
NOISIER = 6
"""A tile may be so many times noisier than its brightness accounts for, as JPEG's busy ones are."""
TILE = 32
"""The side of the tiles in which the usual size is measured."""


def usual_size(values: Array, picture: Array) -> Array:
    """The lower quartile of the magnitudes in each pixel's tile, or in the loudest next to it.

    It is held near what shot noise would be at the pixel's brightness. So a star's noise does not
    pass for damage, nor does damage that fills a tile pass for noise.
    """
    sides = [min(size, TILE) for size in values.shape]
    tiles = sliding_window_view(values, sides)[tuple(slice(None, None, side) for side in sides)]
    sample = abs(tiles[(...,) + (slice(None, None, 3),) * values.ndim])
    usual = _lower_quartile(sample.reshape(*tiles.shape[: values.ndim], -1))
    # A clipped area has no noise, and must not make all else look loud.
    typical = np.median(usual[usual > 0]) if usual.any() else sample.mean() or 1
    black = grey = picture.min()
    # Nor has a background in which no photon was counted.
    if (is_lit := (levels := spread_sample(picture)) > black).any():
        grey = np.median(levels[is_lit])
        typical = max(typical, _lower_quartile(abs(spread_sample(values)[is_lit])))
    usual = usual.clip(typical)
    for axis, size in enumerate(values.shape):
        neighbours = np.arange(-(-size // TILE)) + np.array([[-1], [0], [1]])
        loudest = usual.take(neighbours, axis, mode="clip").max(axis)
        usual = loudest.take(np.arange(size) // TILE, axis)
    # The bounds are worked out in place, as fresh memory is slow.
    bound = np.maximum(picture, grey)
    bound -= grey
    bound *= NOISIER * typical / ((grey - black) or np.inf)
    bound += NOISIER * typical
    np.minimum(usual, bound, out=usual)
    bound /= NOISIER * QUIETER
    return np.asarray(np.maximum(usual, bound, out=usual))


def _lower_quartile(values: Array) -> Array:
    """Along the last axis."""
    return np.sort(values)[..., values.shape[-1] // 4]
