"""What a picture's slopes show of whether each of its features has been through the blur.

>>> band = StopBand(np.ones(5) / 5, (60,))
>>> data = np.zeros(band.grid, np.float32)
>>> data[11:16], data[40] = 1, 1  # A blurred point of light, and a hot pixel.
>>> slopes = Slopes(data, band)
>>> features = Features(np.convolve(slopes.power, np.ones(3), "same") > 0)
>>> slopes.likeness_to_stars(features).round(1)
array([1. , 0.2])
>>> slopes.shares(features, slopes.weak).round(1)
array([0.3, 1.4])
"""

from functools import cached_property

import numpy as np

from asymreg.numeric.boundaries.completion import lines_to_pad
from asymreg.numeric.operators.differences import difference, local_mean
from asymreg.numeric.operators.fourier import convolve, invert, transform
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.stop_band import STOPPED, StopBand
from asymreg.numeric.screening.trial import Trial
from asymreg.spectrum import Array

WEAK = 1 / 16
"""The blur is weak under this share of the mean m2 in a blurred point's slopes. A band that hugged
the zeros of m2 would hold little of a straight edge, or of one that has been resampled."""


class Slopes:
    """Local measures of ∇g in the frame of a padded grid. Each is worked out when first needed."""

    def __init__(self, data: Array, band: StopBand) -> None:
        self.data, self.band = data, band
        self._reach = max(band.psf.shape)

    @cached_property
    def power(self) -> Array:
        """The local mean of |∇g|²."""
        return self._part_in(self.data)

    @cached_property
    def abruptness(self) -> Array:
        """The part of that power which a local mean would smooth away."""
        return self._part_in(self.data - local_mean(self.data))

    @cached_property
    def weak(self) -> Array:
        """The part which lies where the blur is weak, scaled to be about all for a hot pixel."""
        return self._part_in(self._filtered(self.band.weights(WEAK * self.band.m2_of_point)))

    @cached_property
    def stopped(self) -> Array:
        """The same, where the blur passes next to nothing.

        So narrow a band rings, and the ringing of two steps could cancel in a product with ∇g. A
        narrow blur stops only the corners of the spectrum, which a bar's edge does not reach.
        """
        level = max(STOPPED, min(self.band.least_on_axes, WEAK * self.band.m2_of_point))
        part = self._filtered(np.sqrt(self.band.weights(level)))
        return local_mean(_gradient_product(part, part))[self.band.frame]

    def shares(self, features: Features, part: Array) -> Array:
        """How much of each feature's power a part is."""
        return np.asarray(features.sums(part).clip(0) / features.sums(self.power))

    def heights(self, features: Features) -> Array:
        """Each feature's steepest slope, over the picture's range."""
        return np.asarray(np.sqrt(features.peaks(self.power)) / np.ptp(self.data[self.band.frame]))

    def likeness_to_stars(self, features: Features) -> Array:
        """The slopes' power in the blurred point that best fits near each feature, over its own."""
        return np.asarray(features.peaks(self._of_best_point) / features.sums(self.power))

    def borders_on_fill(self, features: Features) -> Array:
        """Whether each feature lies beside an area with no noise, such as a black bar.

        Flat areas at many levels are the work of rounding or JPEG, and do not count.
        """
        is_flat = self.power == 0
        if not is_flat.any() or np.ptp(self.data[self.band.frame][is_flat]):
            return np.zeros(features.count, bool)
        return features.sums(local_mean(is_flat.astype(np.float32))) > 0

    @cached_property
    def trial(self) -> Trial:
        return Trial(self.data[self.band.frame], self.band.psf, window=self._reach + 2)

    @cached_property
    def _of_best_point(self) -> Array:
        """By a matched filter. A star's centre may be as far from its rim as the PSF reaches."""
        from scipy.ndimage import maximum_filter

        band = self.band
        matched = convolve(self.data, band.h.conj() * band.c2)
        best = maximum_filter(matched, self._reach, mode="wrap")[band.frame]
        return np.asarray(best**2 / (band.m2 * band.c2).mean())

    @cached_property
    def _waves(self) -> Array:
        return transform(_continued(self.data, self.band.frame))

    def _filtered(self, eigenvalues: Array) -> Array:
        return invert(self._waves * eigenvalues, self.data.shape)

    def _part_in(self, part: Array) -> Array:
        return local_mean(_gradient_product(self.data, part))[self.band.frame]


def _continued(data: Array, frame: tuple[slice, ...]) -> Array:
    """A copy in whose pad each edge is carried on by odd reflection, and fades into the other.

    A kink at the frame's edge would make every slope that the frame cuts look sharp.
    """
    data = data.copy()
    for axis, size in enumerate(data.shape):
        lines, side = lines_to_pad(data, frame, axis), frame[axis].stop
        if not (gap := size - side):
            continue
        pads = [(0, gap)] + [(0, 0)] * (data.ndim - 1)
        after, before = (
            np.pad(each[-gap - 1 :], pads, "reflect", reflect_type="odd")[-gap:]
            for each in (lines[:side], lines[side - 1 :: -1])
        )
        fade = np.sin(np.linspace(0, np.pi / 2, gap + 2)[1:-1]) ** 2
        lines[side:] = after + ((before[::-1] - after).T * fade).T
    return data


def _gradient_product(first: Array, second: Array) -> Array:
    total = np.zeros_like(first)
    for axis in range(first.ndim):
        total += difference(first, axis) * difference(second, axis)
    return total
