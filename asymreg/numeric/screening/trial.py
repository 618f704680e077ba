"""A trial restoration, and what it does to each feature of a picture.

As α falls, a blurred feature narrows and then settles. One that was never blurred breaks into
ripples that go on growing: it fails Picard's condition. The trial is what `auto` would give if it
found no damage, so it also shows how much is at stake.

>>> psf, scene = np.ones(7) / 7, np.repeat([0.0, 100, 0, 100, 0], 100)
>>> signal = np.random.default_rng(0).normal(np.convolve(scene, psf, "same"), 0.3)
>>> signal[390:410] = scene[390:410]  # The last of the four steps is sharp.
>>> steps = Features(np.convolve(np.diff(scene, append=0) != 0, psf, "same") > 0)
>>> trial = Trial(signal, psf, window=9)
>>> int(trial.spread(steps).argmax()), int(trial.growth(steps).argmax())
(3, 3)
"""

import numpy as np

from asymreg.numeric.automatic.rule import diagnose
from asymreg.numeric.boundaries.boundaries import Analysis, Observation, free, linear_scenes
from asymreg.numeric.boundaries.completion import frame_of
from asymreg.numeric.operators.differences import difference
from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.fourier import convolve, smoother_for
from asymreg.numeric.operators.penalties import LAPLACIAN
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.periodogram import TINY
from asymreg.spectrum import Array

MILDER = 16
"""Times α, for the mild restoration. Its cutoff is lower by up to an octave."""


class Trial:
    """The picture, a mild restoration and the full one, compared in a window round each feature."""

    def __init__(self, picture: Array, psf: Array, window: int) -> None:
        from scipy.ndimage import uniform_filter

        def nearby(values: Array) -> Array:
            return np.asarray(uniform_filter(values, window, mode="nearest").clip(TINY))

        self.picture, (mild, self.full) = picture, _restorations(picture, psf)
        self.mild_power, self.full_power = (nearby(_power(each)) for each in (mild, self.full))
        change, power = abs(self.full - picture), _power(picture)
        self.change, self.squared_change = nearby(change), nearby(change**2)
        self.slope, self.power = nearby(np.sqrt(power)), nearby(power)

    def spread(self, features: Features) -> Array:
        """The area over which the restoration changes each feature, over that of its slopes.

        The area of a measure x is (Σ|x|)²/Σx².
        """
        of_change = features.sums(self.change) ** 2 / features.sums(self.squared_change)
        return np.asarray(of_change * features.sums(self.power) / features.sums(self.slope) ** 2)

    def growth(self, features: Features) -> Array:
        """The power of each feature's slopes in the full restoration, over that in the mild one."""
        return np.asarray(features.sums(self.full_power) / features.sums(self.mild_power))

    def overshoot(self, features: Features) -> Array:
        """1, plus the share of each feature's restored range that lies past it on both sides.

        A star or a wire grows on one side alone.
        """
        (low, high), (lower, higher) = features.ranges(self.picture), features.ranges(self.full)
        return np.asarray(1 + np.minimum(higher - high, low - lower).clip(0) / (higher - lower))

    def prominence(self, features: Features) -> Array:
        """For how many average pixels each feature counts, in the squared change."""
        return np.asarray(features.sums(self.squared_change) / self.squared_change.mean())


def trial_alpha(picture: Array, psf: Array) -> float:
    """What `auto` would choose if it found no damage."""
    return _diagnosed(picture, psf)[-1]


def _diagnosed(picture: Array, psf: Array) -> tuple[Observation, Analysis, float]:
    analysis = free(observation := Observation(picture[None], None, psf, LAPLACIAN, None))
    return observation, analysis, diagnose(observation, "free", analysis).alpha


def _restorations(picture: Array, psf: Array) -> tuple[Array, Array]:
    """The mild one is had from the full one, by the ratio of their filters."""
    observation, analysis, alpha = _diagnosed(picture, psf)
    frame, real = frame_of(picture.shape), picture.dtype
    grid = analysis.grid(smoother := smoother_for(alpha))
    full = next(linear_scenes(observation, grid, smoother, whole=True))[0].astype(real, copy=False)
    eigenvalues = Eigenvalues(psf, LAPLACIAN, grid)
    _, m2 = eigenvalues.blur(slice(None), real)
    penalty = alpha * eigenvalues.roughness(slice(None), real)
    return convolve(full, (m2 + penalty) / (m2 + MILDER * penalty))[frame], full[frame]


def _power(picture: Array) -> Array:
    """|∇g|², with no slope from one edge round to the other."""
    total = np.zeros(picture.shape, picture.dtype)
    for axis in range(picture.ndim):
        slope = difference(picture, axis)
        slope.swapaxes(0, axis)[-1] = 0
        total += slope**2
    return total
