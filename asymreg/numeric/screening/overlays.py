"""Damage that is sparse in the picture: captions, frames, bars, hot pixels and clipping.

A step is a pixel whose slope is far more abrupt than is usual near it. Steps that touch are judged
together as one feature, which is damage if it is loud, sharp and unlike a star. Its gradients are
replaced by its neighbours', and Poisson's equation gives the picture that lies under it.

>>> box = np.array([0.0, 0, 0, 5, 5, 5, 0, 0])
>>> c2 = 4 * np.sin(np.pi * np.arange(5) / 8) ** 2
>>> float(np.ptp(box - overlay(box, gradient(box)[0] != 0, c2)).round(9))
0.0
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.numeric.boundaries.inpainting import inpaint
from asymreg.numeric.operators.differences import divergence, gradient, local_mean
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.morphology import closed, dilated
from asymreg.numeric.screening.slopes import Slopes
from asymreg.numeric.screening.stop_band import StopBand
from asymreg.spectrum import Array

STEEP, LOUD = 6, 18
"""A step has so many times the usual abruptness, and a feature so many over an area of 5×5."""
ABRUPT = 0.15
"""A step's abruptness is over this share of its power. From one pixel to the next it is ⅔."""
SHARP = 0.07
"""The least stopped share² × height × ringing⁴ of damage. JPEG's errors make the first large only
where the second is small, and print makes both large but seldom rings."""
WITNESS = 10
"""The factor by which it counts to border on a filled area. Ringing seldom counts for more."""
STARLIKE = 0.27
"""The most likeness to a star that damage may have. A star's shot noise and rim are sharp too."""
DOUBT = 2
"""Damage seldom comes alone. Beside a plain feature, others may miss each bound by this factor."""
BUSY = 2.25
"""Noise seldom has so many times the usual abruptness over an area."""
RANGE = 200
"""What is so many times fainter than its feature's peak is the scene that the damage touches."""
NOISIER = 6
"""A tile may be so many times noisier than its brightness accounts for, as JPEG's busy ones are."""
TILE = 32
"""The side of the tiles in which the usual abruptness is measured."""


def sharp_pixels(data: Array, band: StopBand) -> Array | None:
    """Where the frame of a padded grid is sharp, with a margin; None if nowhere."""
    slopes = Slopes(data, band)
    loudness = slopes.abruptness / _usual(slopes.abruptness, data[band.frame])
    if data.ndim == 1:  # A signal's local means are of so few values that they scatter more.
        loudness /= STEEP
    # Each test clears many pictures, and spares them the next.
    if loudness.max() <= LOUD:
        return None
    least = ABRUPT * slopes.power
    steps = (loudness > STEEP) & (slopes.abruptness > least)
    if not (steps & (loudness > LOUD)).any():
        return None
    loudness = local_mean(local_mean(loudness))
    if band.is_hazy:  # The shot noise of what is in focus makes steps too.
        steps &= loudness > RANGE * LOUD
    if not (loud := steps & (loudness > LOUD)).any() or not (slopes.stopped > least)[loud].any():
        return None
    # Steps are grouped in two ways. The first parts damage from the scene's edges that it touches.
    # The second keeps together the sides of a frame, though some lie along a motion.
    hidden = np.zeros_like(steps)
    for is_sheer in (slopes.stopped > least, slopes.abruptness > 2 * least):
        features = Features(dilated(steps & is_sheer))
        doubts = _doubts(features, slopes, (peaks := features.peaks(loudness)) / LOUD)
        if hidden.any() or (doubts < 1).any():
            is_of_peak = RANGE * loudness > features.paint(peaks)
            hidden |= features.paint(doubts < DOUBT) & is_of_peak
    if not hidden.any():
        return None
    # A sharp texture is steep only here and there, but is fairly loud in between.
    return np.asarray(hidden | closed(hidden, TILE // 4) & dilated(loudness > BUSY))


def _doubts(features: Features, slopes: Slopes, loudness: Array) -> Array:
    """By what factor each feature misses being loud, sharp and unlike a star; under 1 if it is."""
    sharpness = slopes.stopped_shares(features) ** 2 * slopes.heights(features) / SHARP
    sharpness[slopes.borders_on_fill(features)] *= WITNESS
    # This spares most pictures the costlier measures.
    if not (np.minimum(loudness, WITNESS * sharpness) > 1).any():
        return np.full(features.count, np.inf)
    margins = np.minimum(loudness, sharpness * slopes.ringing(features) ** 4)
    as_stars = slopes.likeness_to_stars(features) / STARLIKE
    # In a haze only a speck can be told from the scene, and it is more like a star than usual.
    if slopes.band.is_hazy:
        as_stars = np.where(features.sums(features.outliers) < TILE**2, as_stars / DOUBT, np.inf)
    return np.asarray(np.maximum(1 / margins.clip(1 / DOUBT), as_stars))


def overlay(data: Array, hidden: Array, c2: Array) -> Array:
    """The d that has the picture's excess gradient at the hidden pixels, and least elsewhere."""
    excess = np.stack([slope - inpaint(slope, hidden, data.dtype) for slope in gradient(data)])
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

    is_flat = dilated(picture) == -dilated(-picture)
    return np.asarray(edges | dilated(ndimage.binary_propagation(edges & is_flat, mask=is_flat)))


def _lower_quartile(values: Array) -> Array:
    """Along the last axis."""
    return np.sort(values)[..., values.shape[-1] // 4]


def _usual(values: Array, picture: Array) -> Array:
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
    bound /= NOISIER * BUSY
    return np.asarray(np.maximum(usual, bound, out=usual))
