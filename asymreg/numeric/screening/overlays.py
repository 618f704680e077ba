"""Damage that lies over the picture, such as a caption, a frame, a bar or a hot pixel.

Once its pixels are known, their gradients are replaced by their neighbours', and Poisson's equation
gives the picture that lies under it.

>>> box = np.array([0.0, 0, 0, 5, 5, 5, 0, 0])
>>> c2 = 4 * np.sin(np.pi * np.arange(5) / 8) ** 2
>>> float(np.ptp(box - overlay(box, gradient(box)[0] != 0, c2)).round(9))
0.0
"""

import numpy as np

from asymreg.numeric.boundaries.inpainting import inpaint
from asymreg.numeric.operators.differences import divergence, gradient, local_mean
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.screening.morphology import dilated
from asymreg.spectrum import Array


def overlay(data: Array, hidden: Array, c2: Array) -> Array:
    """The d that has the picture's excess gradient at the hidden pixels, and least elsewhere."""
    excess = np.stack([slope - inpaint(slope, hidden, data.dtype) for slope in gradient(data)])
    return convolve(-divergence(excess), 1 / np.where(c2 > 0, c2, np.inf))


def clipped(picture: Array) -> Array:
    """The pixels at the greatest value, if clipping has piled them up there.

    Some are then surrounded by others, as noise never leaves them. Rounding flattens a smooth
    summit too, but leaves as many pixels at the next value down.
    """
    is_top: Array = picture == picture.max()
    if (count := np.count_nonzero(is_top)) < 3**picture.ndim:
        return np.zeros_like(is_top)
    below = np.count_nonzero(picture == picture.max(where=~is_top, initial=picture.min()))
    return is_top & (count > 2 * below and local_mean(is_top.astype(np.float32)).max() == 1)


def with_flat_insides(picture: Array, edges: Array) -> Array:
    """The edges of sharp features, and the areas of one value that they bound, such as a bar."""
    from scipy import ndimage

    is_flat = dilated(picture) == -dilated(-picture)
    return np.asarray(edges | dilated(ndimage.binary_propagation(edges & is_flat, mask=is_flat)))
