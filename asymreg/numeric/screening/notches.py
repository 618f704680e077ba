"""Wiener's estimate of interference, once some frequencies are known to hold it.

A sharp step's slopes have the same power at every frequency of its ray, and so do the harmonics of
a square wave. So what shows far out on a ray, where the blur has removed the scene, is taken to be
there at the slower waves too, where the scene hides it. Only a pure wave is taken alone.

>>> from asymreg.numeric.screening.stop_band import StopBand
>>> waves = Waves(StopBand(np.ones((3, 3)) / 9, (60, 60)))
>>> power = np.ones_like(waves.m2)
>>> power[0, 8] = power[8, 8] = power[0, 24] = 10  # Two slow waves, and the first one's harmonic.
>>> share = Notches(waves, power, usual=power**0, suspect=power * waves.band.c2 > 25).on_rays
>>> f"{share[0, 8]:.1f} {share[8, 8]:.1f}"
'0.9 0.0'
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from asymreg.numeric.boundaries.completion import bridge_pad
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.screening.morphology import dilated
from asymreg.numeric.screening.periodogram import TINY, Waves
from asymreg.spectrum import Array


@dataclass(frozen=True, eq=False)
class Notches:
    """A picture's periodogram, the usual power in it, and the frequencies that are suspect."""

    waves: Waves
    power: Array
    usual: Array
    suspect: Array

    @cached_property
    def on_rays(self) -> Array:
        """The share of each frequency that may be interference. The usual power is spared."""
        c2 = self.waves.band.c2
        # The window widens a ray by as much near the origin as far from it.
        most = dilated(self.waves.greatest_further_out(self._excess * c2))
        share = most / np.maximum(self.power * c2, most + TINY)
        return np.asarray(np.minimum(share, 1 - self.usual / self.power).clip(0))

    @cached_property
    def is_pure(self) -> bool:
        """The window and the smoothing spread a wave over five frequencies along each axis."""
        slopes = self._excess * self.waves.band.c2
        return bool(slopes.max() * 5**slopes.ndim > slopes.sum())

    def afresh(self, power: Array, among: Array) -> Self:
        """Where interference is known to be, twice the power that is accounted for is suspect."""
        surplus = self.waves.over_the_ray(power, among & (power > 2 * self.usual))
        return replace(self, power=power, suspect=surplus > 2)

    def part_of(self, data: Array) -> Array:
        """The interference in the frame of a padded grid.

        A line in the periodogram is several frequencies wide, and the scene has waves at them all.
        So what is the same along whole rows or columns goes first, and the rest is judged afresh.
        """
        frame = self.waves.band.frame
        offsets = self._filtered(_offsets(data, frame))
        rest = bridge_pad(data - offsets, frame)
        of_rest = self.afresh(self.waves.power(rest[frame]), among=self.suspect)
        return np.asarray((offsets + of_rest._filtered(rest))[frame])

    @cached_property
    def _excess(self) -> Array:
        return np.asarray((self.power - self.usual) * self.suspect)

    def _filtered(self, data: Array) -> Array:
        share = self.on_rays * dilated(self.suspect, 2) if self.is_pure else self.on_rays
        # Without its leakage the estimate would fade at the frame's edges, and the rest would ring.
        leakage = self.waves.unwindowed(self._excess)
        return convolve(data, np.maximum(share, leakage / (leakage + self.usual)))


def _offsets(data: Array, frame: tuple[slice, ...]) -> Array:
    """The sum over the axes of the frame's mean at each place along that axis."""
    total = np.zeros_like(data)
    for axis in range(data.ndim):
        others = tuple(k for k in range(data.ndim) if k != axis)
        total += data[(*frame[:axis], slice(None), *frame[axis + 1 :])].mean(others, keepdims=True)
    return total
