"""A picture's smoothed periodogram, and two measures of what a scene would have put in it.

>>> rng, band = np.random.default_rng(0), StopBand(np.ones(3) / 3, (400,))
>>> picture = np.sin(np.arange(400)) + rng.standard_normal(400) / 10
>>> waves = Waves(band)
>>> power = waves.power(picture)
>>> round(2 * np.pi * int((power / waves.usual(power)).argmax()) / band.grid[0], 1)
1.0
"""

from functools import cached_property, reduce

import numpy as np
from scipy import fft

from asymreg.numeric.operators.differences import local_mean
from asymreg.numeric.operators.spectra import hann
from asymreg.numeric.operators.transfer import abs2
from asymreg.numeric.screening.stop_band import STOPPED, StopBand
from asymreg.spectrum import Array

TINY = np.finfo(np.float32).tiny
_SLOWER = np.linspace(0.4, 0.9, 16)
"""The part of its ray with which a frequency is compared."""


class Waves:
    """The frequencies of a stop band's grid, with m2 smoothed as the periodogram is."""

    def __init__(self, band: StopBand) -> None:
        self.band = band

    @cached_property
    def m2(self) -> Array:
        return _smoothed(self.band.m2)

    def power(self, picture: Array) -> Array:
        """Under Hann's window, lest the frame's edges make lines of their own."""
        window = reduce(np.multiply.outer, (hann(n).astype(picture.dtype) for n in picture.shape))
        mean = np.vdot(picture, window) / window.sum()
        waves = fft.rfftn((picture - mean) * window, self.band.grid)
        return _smoothed(abs2(waves, picture.dtype) + TINY)

    def usual(self, power: Array) -> Array:
        """The geometric mean over the frequencies of like magnitude and like m2."""
        # The rings narrow where the power is steep.
        rings = (20 * np.sqrt(np.sqrt(self.band.c2))).astype(np.intp)
        levels = -np.log(self.m2.clip(STOPPED**2, 1)).astype(np.intp)
        cells = (rings * (levels.max() + 1) + levels).ravel()
        means = np.bincount(cells, np.log(power).ravel()) / np.bincount(cells).clip(1)
        return np.asarray(np.exp(means).astype(power.dtype)[cells].reshape(power.shape))

    def over_the_ray(self, power: Array, places: Array) -> Array:
        """At these places, the power over what the slower waves of the same direction allow."""
        m2, sides, waves = self.m2, np.array(self.band.grid)[:, None], np.array(np.nonzero(places))
        waves -= sides * (2 * waves > sides)
        slower = tuple(np.rint(waves[..., None] * _SLOWER).astype(np.intp))
        of_scene = power[slower].sum(axis=1, dtype=float) / (m2[slower].sum(axis=1) + TINY)
        surplus = np.zeros(power.shape)
        surplus[places] = power[places] / (of_scene * (m2[places] + TINY))
        return surplus


def _smoothed(spectrum: Array) -> Array:
    """The last axis of a real FFT does not wrap round."""
    pads = [(0, 0)] * (spectrum.ndim - 1) + [(1, 1)]
    return local_mean(np.pad(spectrum, pads, "edge"))[..., 1:-1]
