"""A picture's smoothed periodogram, what a scene would have put in it, and how power spreads.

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
_STRETCHES = np.exp2(np.exp2(np.arange(-4, 3)))
"""Each is the square of the last, so their products reach along a whole ray in small steps."""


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
        depth = levels.max() + 1
        cells = (rings * depth + levels).ravel()
        counts = np.bincount(cells, minlength=(rings.max() + 1) * depth)
        means = np.bincount(cells, np.log(power).ravel(), len(counts)) / counts.clip(1)
        table = np.where(counts, np.exp(means), np.inf).astype(power.dtype).reshape(-1, depth)
        # A slow hum can fill its small cell. But more blur cannot leave a ring much more power.
        table = np.minimum(table, 2 * np.minimum.accumulate(table, axis=1))
        return np.asarray(table.ravel()[cells].reshape(power.shape))

    def over_the_ray(self, power: Array, places: Array) -> Array:
        """At these places, the power over what the slower waves of the same direction allow."""
        m2, sides, waves = self.m2, np.array(self.band.grid)[:, None], np.array(np.nonzero(places))
        waves -= sides * (2 * waves > sides)
        slower = tuple(np.rint(waves[..., None] * _SLOWER).astype(np.intp))
        of_scene = power[slower].sum(axis=1, dtype=float) / (m2[slower].sum(axis=1) + TINY)
        surplus = np.zeros(power.shape)
        surplus[places] = power[places] / (of_scene * (m2[places] + TINY))
        return surplus

    def greatest_further_out(self, values: Array) -> Array:
        """At each frequency, the greatest value there or at a faster wave of the same direction."""
        signed = tuple(range(values.ndim - 1))  # The last axis of a real FFT has no negative half.
        values = fft.fftshift(values, signed)
        for stretch in _STRETCHES:
            further, slow = values, []
            for axis, size in enumerate(self.band.grid):
                origin, reach = size // 2 * (axis in signed), int((size - 1) // 2 / stretch)
                waves = np.arange(-min(reach, origin), reach + 1)
                further = further.take(origin + np.rint(waves * stretch).astype(np.intp), axis)
                slow.append(slice(origin + waves[0], origin + reach + 1))
            np.maximum(values[*slow], further, out=values[*slow])
        return np.asarray(fft.ifftshift(values, signed))

    def unwindowed(self, power: Array) -> Array:
        """The power as the frame's edges spread it when there is no window: by Fejér's kernel."""
        covariance = fft.irfftn(power.astype(float), self.band.grid)
        for axis, (size, side) in enumerate(zip(covariance.shape, self.band.frame, strict=True)):
            overlap = (1 - np.arange(size + 1) / side.stop).clip(0)
            np.moveaxis(covariance, axis, -1)[...] *= (overlap + overlap[::-1])[:-1]
        return np.asarray(abs(fft.rfftn(covariance).real), power.dtype)


def _smoothed(spectrum: Array) -> Array:
    """The last axis of a real FFT does not wrap round."""
    pads = [(0, 0)] * (spectrum.ndim - 1) + [(1, 1)]
    return local_mean(np.pad(spectrum, pads, "edge"))[..., 1:-1]
