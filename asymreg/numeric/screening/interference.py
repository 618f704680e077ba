"""Damage that is sparse in the spectrum: hum is a point there, and banding a line.

A scene has such outliers too, since a straight edge or a wire makes a ray from the origin. But
along that ray its own power does not rise, so the picture's falls at least as fast as m2 does. An
outlier that breaks this law is interference. The stop band shows how much of the rest of its
feature is so too, and Wiener's filter takes that much out.

>>> rng, band = np.random.default_rng(0), StopBand(np.ones((3, 3)) / 9, (200, 200))
>>> offsets = rng.normal(0, 3, (band.grid[0], 1))
>>> found, kind = interference(offsets + rng.standard_normal(band.grid), band)
>>> kind, bool((found - offsets[:200]).std() < 0.5)
('banding', True)
"""

from functools import reduce

import numpy as np
from scipy import fft

from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.numeric.operators.differences import local_mean
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.operators.transfer import FAINT, Shape, abs2
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.stop_band import STOPPED, StopBand
from asymreg.spectrum import Array

OUTLYING, PLAIN = 3, 10
"""So many times the power that can be accounted for is suspect, and so many times is plain."""
LOUD = 20
"""An outlier is judged only if it has so many times the usual power of like frequencies."""
CLEAR = 0.6
"""The m2 over which a wave shows the scene about as it is."""
LEAST_SHARE = 0.005
"""Of the power of the picture's slopes. Less does no harm, and JPEG's blocks often have some."""
PATTERN = 2 / 3
"""Pure waves that hold this share of the variance are the scene, if their m2 is not faint."""
SPARSE = 1 / 6
"""Outliers at a greater share of the frequencies show a wrong PSF, which the rule allows for."""
_SLOWER = np.linspace(0.4, 0.9, 16)
"""The part of its ray with which a frequency is compared."""
_TINY = np.finfo(np.float32).tiny


def interference(data: Array, band: StopBand) -> tuple[Array, str] | None:
    """What interference has added to the frame of a padded grid, and a name for it."""
    power, m2 = _smoothed(_periodogram(data[band.frame], band.grid)), _smoothed(band.m2)
    slopes = power * band.c2
    enough = LEAST_SHARE * slopes.sum()
    # Even a regular pattern has no steeper waves among the fast ones than among the slow.
    most = m2.max()  # A blur as wide as the picture weakens even its slowest waves.
    is_plain = slopes > (m2 / most + STOPPED) * (OUTLYING * slopes[m2 > CLEAR * most].max())
    # The median is quicker to find than the usual power, and clears most pictures.
    is_plain &= power > LOUD * np.median(spread_sample(power))
    if slopes.sum(where=is_plain) <= enough:
        return None
    usual = _usual(power, m2, band.c2)
    surplus = _over_the_ray(power > LOUD * usual, power, m2, band.grid)
    if slopes.sum(where=is_plain & (surplus > PLAIN)) <= enough:
        return None
    # That much plain interference removes the benefit of the doubt from the rest.
    share = _wiener_share(power, usual, surplus > OUTLYING, band)
    excess = share * power
    is_pattern = _is_pure(excess) and excess.sum() > PATTERN * power.sum()
    if np.mean(share > 0) > SPARSE or (is_pattern and np.average(m2, weights=excess) > FAINT):
        return None
    return convolve(data, share)[band.frame], "hum" if _is_pure(share * slopes) else "banding"


def _is_pure(power: Array) -> bool:
    """The window and the smoothing spread a wave over seven frequencies along each axis."""
    return bool(power.max() * 7**power.ndim > power.sum())


def _wiener_share(power: Array, usual: Array, suspect: Array, band: StopBand) -> Array:
    """The share of each frequency's power that is interference.

    A suspect frequency keeps only the usual power. In the rest of its feature, interference may
    have slopes of about the power that they have in the stop band, as a sharp edge does.
    """
    features, slopes = Features(power > OUTLYING * usual), power * band.c2
    levels = features.sums(band.weights * slopes) / features.sums(band.weights)
    most = features.paint((OUTLYING * levels * features.peaks(suspect)).astype(power.dtype))
    share = suspect + most / np.maximum(slopes, most + _TINY)
    return np.asarray(np.minimum(share, 1 - usual / power).clip(0))


def _periodogram(picture: Array, grid: Shape) -> Array:
    """Under Hann's window, lest the frame's edges make lines of their own."""
    hann = (np.hanning(side + 2)[1:-1].astype(picture.dtype) for side in picture.shape)
    window = reduce(np.multiply.outer, hann)
    mean = np.vdot(picture, window) / window.sum()
    return abs2(fft.rfftn((picture - mean) * window, grid), picture.dtype) + _TINY


def _smoothed(spectrum: Array) -> Array:
    """The last axis of a real FFT does not wrap round."""
    pads = [(0, 0)] * (spectrum.ndim - 1) + [(1, 1)]
    return local_mean(np.pad(spectrum, pads, "edge"))[..., 1:-1]


def _usual(power: Array, m2: Array, c2: Array) -> Array:
    """The geometric mean over the frequencies of like magnitude and like m2."""
    rings = (20 * np.sqrt(np.sqrt(c2))).astype(np.intp)  # They narrow where the power is steep.
    levels = -np.log(m2.clip(STOPPED**2, 1)).astype(np.intp)
    cells = (rings * (levels.max() + 1) + levels).ravel()
    means = np.bincount(cells, np.log(power).ravel()) / np.bincount(cells).clip(1)
    return np.asarray(np.exp(means).astype(power.dtype)[cells].reshape(power.shape))


def _over_the_ray(places: Array, power: Array, m2: Array, grid: Shape) -> Array:
    """At these places, the power over what the slower waves of the same direction allow."""
    sides, waves = np.array(grid)[:, None], np.array(np.nonzero(places))
    waves -= sides * (2 * waves > sides)
    slower = tuple(np.rint(waves[..., None] * _SLOWER).astype(np.intp))
    of_scene = power[slower].sum(axis=1, dtype=float) / (m2[slower].sum(axis=1) + _TINY)
    surplus = np.zeros(power.shape)
    surplus[places] = power[places] / (of_scene * (m2[places] + _TINY))
    return surplus
