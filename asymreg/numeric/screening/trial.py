"""A trial restoration, and what it does to each feature of a picture.

Restored, a blurred feature narrows. One that was never blurred breaks into ripples, which spread
and overshoot. The trial is what `auto` would give if it found no damage.

>>> psf, scene = np.ones(7) / 7, np.repeat([0.0, 100, 0, 100, 0], 100)
>>> signal = np.random.default_rng(0).normal(np.convolve(scene, psf, "same"), 0.3)
>>> signal[390:410] = scene[390:410]  # The last of the four steps is sharp.
>>> steps = Features(np.convolve(np.diff(scene, append=0) != 0, psf, "same") > 0)
>>> int(Trial(signal, psf, window=9).spread(steps).argmax())
3
"""

import numpy as np

from asymreg.numeric.automatic.rule import diagnose
from asymreg.numeric.boundaries.boundaries import Analysis, Observation, free
from asymreg.numeric.operators.differences import difference
from asymreg.numeric.operators.fourier import smoother_for
from asymreg.numeric.operators.penalties import LAPLACIAN
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.periodogram import TINY
from asymreg.spectrum import Array


class Trial:
    """The picture and its restoration, compared in a window round each feature."""

    def __init__(self, picture: Array, psf: Array, window: int) -> None:
        from scipy.ndimage import uniform_filter

        def nearby(values: Array) -> Array:
            return np.asarray(uniform_filter(values, window, mode="nearest").clip(TINY))

        analysis, alpha = _diagnosed(picture, psf)
        scene, _ = next(analysis.restorer(smoother_for(alpha)))
        self.picture, self.scene = picture, scene.astype(picture.dtype, copy=False)
        change, power = abs(self.scene - picture), _power(picture)
        self.change, self.squared_change = nearby(change), nearby(change**2)
        self.mean_excess = self.squared_change.mean() - np.median(self.squared_change)
        self.slope, self.power = nearby(np.sqrt(power)), nearby(power)

    def spread(self, features: Features) -> Array:
        """The area over which the restoration changes each feature, over that of its slopes.

        The area of a measure x is (Σ|x|)²/Σx².
        """
        of_change = features.sums(self.change) ** 2 / features.sums(self.squared_change)
        return np.asarray(of_change * features.sums(self.power) / features.sums(self.slope) ** 2)

    def overshoot(self, features: Features) -> Array:
        """1, plus the share of each feature's restored range that lies past it on both sides.

        A star or a wire grows on one side alone.
        """
        (low, high), (lower, higher) = features.ranges(self.picture), features.ranges(self.scene)
        return np.asarray(1 + np.minimum(higher - high, low - lower).clip(0) / (higher - lower))

    def prominence(self, features: Features) -> Array:
        """The mean squared change in each feature, over that in the whole picture.

        The picture's median is left out of its mean. What changes everywhere may be the feature's
        own ripples, as a frame's are under a motion.
        """
        means = features.sums(self.squared_change) / features.sums(features.outliers)
        return np.asarray(means / np.maximum(self.mean_excess, TINY, dtype=float))


def trial_alpha(picture: Array, psf: Array) -> float:
    """What `auto` would choose if it found no damage."""
    return _diagnosed(picture, psf)[1]


def _diagnosed(picture: Array, psf: Array) -> tuple[Analysis, float]:
    analysis = free(observation := Observation(picture[None], None, psf, LAPLACIAN, None))
    return analysis, diagnose(observation, "free", analysis).alpha


def _power(picture: Array) -> Array:
    """|∇g|², with no slope from one edge round to the other."""
    total = np.zeros(picture.shape, picture.dtype)
    for axis in range(picture.ndim):
        slope = difference(picture, axis)
        slope.swapaxes(0, axis)[-1] = 0
        total += slope**2
    return total
