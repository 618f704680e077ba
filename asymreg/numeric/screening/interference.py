"""Damage that is sparse in the spectrum: hum is a point there, and banding a line.

A scene has such outliers too, since a straight edge or a wire makes a ray from the origin. Three
things tell them apart. Along its ray a scene's power does not rise, so the picture's falls at least
as fast as m2 does. A scene's fast waves are no steeper than its slow ones. And a wire lies in some
part of the frame, where interference covers it evenly. The stop band shows how much of the rest of
an outlier's feature is interference too, and Wiener's filter takes that much out.

>>> from asymreg.numeric.screening.stop_band import StopBand
>>> rng, band = np.random.default_rng(0), StopBand(np.ones((3, 3)) / 9, (200, 200))
>>> offsets = rng.normal(0, 3, (band.grid[0], 1))
>>> found, kind = interference(offsets + rng.standard_normal(band.grid), Waves(band))
>>> kind, bool((found - offsets[:200]).std() < 0.5)
('banding', True)
"""

import numpy as np

from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.numeric.boundaries.completion import bridge_pad
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.operators.transfer import FAINT
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.periodogram import TINY, Waves
from asymreg.numeric.screening.stop_band import STOPPED
from asymreg.spectrum import Array

OUTLYING = 3
"""So many times the power that can be accounted for is suspect."""
PLAIN, EVEN = 30, 0.05
"""Steepness times surplus over the ray must pass PLAIN, or twice that at an unevenness of EVEN."""
LOUD = 20
"""An outlier is judged only if it has so many times the usual power of like frequencies."""
CLEAR = 0.6
"""The m2 over which a wave shows the scene about as it is."""
LEAST_SHARE = 0.001
"""Of the power of the picture's slopes. Less does no harm, and JPEG's blocks often have some."""
PATTERN = 2 / 3
"""Pure waves that hold this share of the variance are the scene, if their m2 is not faint."""
SPARSE = 1 / 6
"""Outliers at a greater share of the frequencies show a wrong PSF, which the rule allows for."""


def interference(data: Array, waves: Waves) -> tuple[Array, str] | None:
    """What interference has added to the frame of a padded grid, and a name for it."""
    band, m2, frame = waves.band, waves.m2, waves.band.frame
    power = waves.power(data[frame])
    slopes = power * band.c2
    enough = LEAST_SHARE * slopes.sum()
    most = m2.max()  # A blur as wide as the picture weakens even its slowest waves.
    if not (steepest := slopes[m2 > CLEAR * most].max()):
        return None
    steepness = slopes / ((m2 / most + STOPPED) * steepest + TINY)
    # Most pictures are cleared here, by the median, which is quicker to find than the usual power.
    steepness *= (steepness > 2) & (power > LOUD * np.median(spread_sample(power)))
    if slopes[steepness > 0].sum() <= enough:
        return None
    usual = waves.usual(power)
    surplus = waves.over_the_ray(power, power > LOUD * usual)
    evidence = steepness * surplus * (surplus > OUTLYING)
    # Even a pure wave shows at over two frequencies along each axis.
    if slopes[evidence > PLAIN].sum() <= enough or np.count_nonzero(evidence) <= 2**data.ndim:
        return None
    # That much plain interference removes the benefit of the doubt from the rest.
    share = _wiener_share(power, usual, surplus, waves)
    excess = share * power
    is_pattern = _is_pure(excess) and excess.sum() > PATTERN * power.sum()
    if np.mean(share > 0) > SPARSE or (is_pattern and np.average(m2, weights=excess) > FAINT):
        return None
    unevenness = _unevenness(convolve(data, share * np.sqrt(band.c2))[frame] ** 2)
    if slopes[evidence > PLAIN * (1 + unevenness / EVEN)].sum() <= enough:
        return None
    kind = "hum" if _is_pure(share * slopes) else "banding"

    # A line in the periodogram is several frequencies wide, and the scene has waves at them all.
    # So what is the same along whole rows or columns goes first, and the rest is judged afresh.
    offsets = _filtered(_offsets(data, frame), share, frame)
    rest = bridge_pad(data - offsets, frame)
    power = waves.power(rest[frame])
    surplus = waves.over_the_ray(power, (power > LOUD * usual) & (share > 0))
    share = np.minimum(share, _wiener_share(power, usual, surplus, waves))
    return (offsets + _filtered(rest, share, frame))[frame], kind


def _filtered(data: Array, share: Array, frame: tuple[slice, ...]) -> Array:
    """Wiener's estimate. Each round carries it on into the pad, lest it fade at the edges."""
    found = convolve(data, share)
    for _ in range(2):
        found = convolve(bridge_pad(data - found, frame) + found, share)
    return found


def _is_pure(power: Array) -> bool:
    """The window and the smoothing spread a wave over seven frequencies along each axis."""
    return bool(power.max() * 7**power.ndim > power.sum())


def _unevenness(power: Array) -> float:
    """The squared coefficient of variation of its sums, over quarters along every axis."""
    for axis in reversed(range(power.ndim)):  # Sums along the last are much the quickest.
        starts = np.linspace(0, power.shape[axis], 4, endpoint=False, dtype=int)
        power = np.add.reduceat(power, starts, axis, float)
    return float(power.var() / power.mean() ** 2)


def _offsets(data: Array, frame: tuple[slice, ...]) -> Array:
    """The sum over the axes of the frame's mean at each place along that axis."""
    total = np.zeros_like(data)
    for axis in range(data.ndim):
        others = tuple(k for k in range(data.ndim) if k != axis)
        total += data[(*frame[:axis], slice(None), *frame[axis + 1 :])].mean(others, keepdims=True)
    return total


def _wiener_share(power: Array, usual: Array, surplus: Array, waves: Waves) -> Array:
    """The share of each frequency's power that is interference.

    A suspect frequency keeps only the usual power. In the rest of its feature, interference may
    have slopes of about the power that they have in the stop band, as a sharp edge does.
    """
    band, suspect = waves.band, surplus > OUTLYING
    features, slopes = Features(power > OUTLYING * usual), power * band.c2
    weights = band.weights(STOPPED)
    levels = features.sums(weights * slopes) / features.sums(weights)
    most = features.paint((OUTLYING * levels * features.peaks(suspect)).astype(power.dtype))
    share = suspect + most / np.maximum(slopes, most + TINY)
    return np.asarray(np.minimum(share, 1 - usual / power).clip(0))
