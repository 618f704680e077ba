"""Damage that is sparse in the picture: captions, frames, bars, hot pixels and clipping.

With B the stop band's filter, the local mean of ∇g·∇(Bg) is about that of |∇g|² at a sharp feature,
and about zero at a blurred one. Pixel by pixel that is noisy, and blind to an edge that lies along
a motion. So steps are found by their abruptness, which is the same mean with g less its local mean
for Bg, and those that touch are judged together as one feature. The gradients of sharp features are
replaced by their neighbours', and Poisson's equation gives the picture that lies under them.

>>> box = np.array([0.0, 0, 0, 5, 5, 5, 0, 0])
>>> c2 = 4 * np.sin(np.pi * np.arange(5) / 8) ** 2
>>> float(np.ptp(box - overlay(box, gradient(box)[0] != 0, c2)).round(9))
0.0
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.numeric.boundaries.inpainting import inpaint
from asymreg.numeric.operators.differences import difference, divergence, gradient, local_mean
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.stop_band import StopBand
from asymreg.spectrum import Array

STEEP, LOUD = 8, 50
"""A step has so many times the usual abruptness, and a feature reaches so many times somewhere."""
ABRUPT = 0.2
"""A step's abruptness is over this share of its power. From one pixel to the next it is ⅔."""
SHARP = 0.01
"""The least evidence for damage: a feature's share of its power in the stop band, less half of a
star's share, times the square of its share of abruptness. JPEG's errors make the first large, but
seldom both."""
STRICTNESS = 3
"""A feature that may be a star needs so many times more, and so does one that is only just loud."""
NOISIER = 6
"""A tile may be so many times noisier than its brightness accounts for, as JPEG's busy ones are."""
SPECK = 10
"""The length in pixels of a point, as the measures here spread it."""
TILE = 32
"""The side of the tiles in which the usual abruptness is measured."""


def sharp_pixels(data: Array, band: StopBand, clipped: Array) -> Array | None:
    """Where the frame of a padded grid is sharp, with a margin; None if nowhere."""
    frame = band.frame
    abruptness = _gradient_product(data, data - local_mean(data))[frame]
    if (loudness := abruptness / _usual(abruptness, data[frame])).max() <= LOUD:
        return None
    power = _gradient_product(data, data)[frame]
    steps = (loudness > STEEP) & (abruptness > ABRUPT * power)
    if not (steps & (loudness > LOUD)).any():
        return None
    features = Features(_widened(steps))
    peaks, totals = features.peaks(loudness) / LOUD, features.sums(power)
    weights = (peaks / STRICTNESS).clip(max=1) * (features.sums(abruptness) / totals) ** 2
    # Damage seldom comes alone, so once one feature is loud and sharp, fainter ones are judged too.
    is_sharp, shares = peaks > 1 / STRICTNESS, np.full(len(peaks), np.inf)
    # The quick test clears most pictures, and spares them the exact one.
    for part_of in (band.rough_part, band.exact_part):
        sharpness = _gradient_product(data, part_of(data))[frame]
        shares = np.minimum(shares, features.sums(sharpness) / totals)
        is_sharp &= weights * (shares - band.point_share / 2) > SHARP
        if not is_sharp[peaks > 1].any():
            return None
    as_star, as_rim = _likeness_to_stars(features, data, band, clipped)
    is_sharp &= weights * (shares / as_star - as_rim * band.point_share / 2) > SHARP
    if not is_sharp[peaks > 1].any():
        return None
    # A sharp texture is steep only here and there, but is fairly loud in between.
    hidden, is_busy = features.paint(is_sharp), local_mean(local_mean(loudness)) > STRICTNESS
    return np.asarray(hidden | _closed(hidden) & _widened(is_busy))


def _likeness_to_stars(
    features: Features, data: Array, band: StopBand, clipped: Array
) -> tuple[Array, Array]:
    """From 1 to STRICTNESS: how like a star each feature is, and how like the rim of one.

    A star's shot noise is sharp, as is the rim of its blur. But it is small and bright, and is
    worth restoring only if it is not clipped.
    """
    lengths, size = features.lengths, max(band.psf.shape) + SPECK
    contrast = (data - convolve(data, band.m2))[band.frame]
    may_be_star = (features.peaks(contrast) > features.peaks(-contrast)) & ~features.peaks(clipped)
    may_be_rim = may_be_star & features.is_cut & (lengths <= size - SPECK / 2)
    as_star = STRICTNESS / (lengths / size).clip(1, STRICTNESS)
    return np.where(may_be_star, as_star, 1), np.where(may_be_rim, STRICTNESS, 1)


def overlay(data: Array, hidden: Array, c2: Array) -> Array:
    """The d that has the picture's excess gradient at the hidden pixels, and least elsewhere."""
    excess = np.stack([slope - inpaint(slope, hidden) for slope in gradient(data)])
    return convolve(-divergence(excess), 1 / np.where(c2 > 0, c2, np.inf))


def plateau(picture: Array, level: float) -> Array:
    """The pixels at a level, if some are surrounded by others, as noise never leaves them."""
    is_level: Array = picture == level
    if np.count_nonzero(is_level) < 3**picture.ndim or local_mean(is_level * 1.0).max() < 1:
        is_level[...] = False
    return is_level


def with_flat_insides(picture: Array, edges: Array) -> Array:
    """The edges of sharp features, and the areas of one value that they bound, such as a bar."""
    from scipy import ndimage

    is_flat = ndimage.maximum_filter(picture, 3) == ndimage.minimum_filter(picture, 3)
    return np.asarray(edges | _widened(ndimage.binary_propagation(edges & is_flat, mask=is_flat)))


def _closed(mask: Array) -> Array:
    """Morphological closing, which fills gaps of up to half a tile."""
    from scipy import ndimage

    return np.asarray(ndimage.grey_closing(mask, (TILE // 2 + 1,) * mask.ndim, mode="constant"))


def _widened(mask: Array) -> Array:
    """By a pixel on every side. It is several times as quick as SciPy's dilation."""
    for axis in range(mask.ndim):
        padded = np.pad(mask.swapaxes(0, axis), [(1, 1)] + [(0, 0)] * (mask.ndim - 1))
        mask = (padded[:-2] | padded[1:-1] | padded[2:]).swapaxes(0, axis)
    return mask


def _gradient_product(first: Array, second: Array) -> Array:
    """The local mean of ∇first·∇second."""
    total = np.zeros_like(first)
    for axis in range(first.ndim):
        total += difference(first, axis) * difference(second, axis)
    return local_mean(total)


def _usual(values: Array, picture: Array) -> Array:
    """The lower quartile of the magnitudes in each pixel's tile, or in the loudest next to it.

    It is held near what shot noise would be at the pixel's brightness. So a star's noise does not
    pass for damage, nor does damage that fills a tile pass for noise.
    """
    sides = [min(size, TILE) for size in values.shape]
    tiles = sliding_window_view(values, sides)[tuple(slice(None, None, side) for side in sides)]
    sample = abs(tiles[(...,) + (slice(None, None, 3),) * values.ndim])
    sample = np.sort(sample.reshape(*tiles.shape[: values.ndim], -1))
    usual = sample[..., sample.shape[-1] // 4]
    # A clipped area has no noise, and must not make all else look loud.
    typical = np.median(usual[usual > 0]) if usual.any() else sample.mean() or 1
    usual = usual.clip(typical)
    for axis, size in enumerate(values.shape):
        neighbours = np.arange(-(-size // TILE)) + np.array([[-1], [0], [1]])
        loudest = usual.take(neighbours, axis, mode="clip").max(axis)
        usual = loudest.take(np.arange(size) // TILE, axis)
    black, grey = picture.min(), np.median(spread_sample(picture))
    # The bounds are worked out in place, as fresh memory is slow.
    bound = np.maximum(picture, grey)
    bound -= grey
    bound *= NOISIER * typical / ((grey - black) or np.inf)
    bound += NOISIER * typical
    np.minimum(usual, bound, out=usual)
    bound /= NOISIER * STRICTNESS
    return np.asarray(np.maximum(usual, bound, out=usual))
