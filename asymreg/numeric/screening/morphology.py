"""Dilation and closing by a cube. Doubling the reach makes them several times as quick as SciPy's.

>>> mask = np.array([0, 0, 1, 0, 0, 1, 0, 0], bool)
>>> dilated(mask).astype(int), closed(mask, 1).astype(int)
(array([0, 1, 1, 1, 1, 1, 1, 0]), array([0, 0, 1, 1, 1, 1, 0, 0]))
"""

import numpy as np

from asymreg.spectrum import Array


def dilated(values: Array, reach: int = 1) -> Array:
    """The greatest value within so many pixels along every axis."""
    for axis in range(values.ndim):
        done = 0
        while step := min(done + 1, reach - done):
            before, values = values.swapaxes(0, axis), values.copy()
            after = values.swapaxes(0, axis)
            np.maximum(after[step:], before[:-step], out=after[step:])
            np.maximum(after[:-step], before[step:], out=after[:-step])
            done += step
    return values


def closed(mask: Array, reach: int) -> Array:
    """The mask with its gaps of up to twice the reach filled, but not within reach of an edge."""
    outside = np.pad(~dilated(mask, reach), 1, constant_values=True)
    return np.asarray(~dilated(outside, reach)[(slice(1, -1),) * mask.ndim])
