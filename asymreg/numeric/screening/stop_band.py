"""The stop band of a blur: the frequencies at which it passes next to nothing.

A blurred scene has no power there, so a picture's part in that band is noise or damage.

>>> band = StopBand(np.array([1, 2, 1]) / 4, (64,))
>>> bool(band.weights(STOPPED)[:20].max() < 0.01 < 1 < band.weights(STOPPED)[-1])
True
"""

from functools import cached_property

import numpy as np

from asymreg.numeric.boundaries.completion import frame_of, padded_grid
from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.transfer import FAINT, Shape
from asymreg.spectrum import Array

STOPPED = 3e-4
"""The m2 under which a frequency counts as stopped."""


class StopBand:
    """A blur's eigenvalues, in single precision on a padded grid.

    Here c2 is that of the gradient, so that c2 times a picture's power is the power of its slopes.
    """

    def __init__(self, psf: Array, shape: Shape) -> None:
        # A PSF that is saved at the picture's size is faint far out, and needs no pad to match.
        widths = tuple(map(int, np.minimum(psf.shape, np.floor_divide(shape, 4) + 1)))
        self.psf, self.frame, self.grid = psf, frame_of(shape), padded_grid(shape, widths)
        eigenvalues = Eigenvalues(psf, Penalty("gradient"), self.grid)
        self.h, self.m2 = eigenvalues.blur(slice(None), np.float32)
        self.c2 = eigenvalues.roughness(slice(None), np.float32)

    @cached_property
    def m2_of_point(self) -> float:
        """The mean of m2, weighted by the power of a blurred point's slopes."""
        return float(np.average(self.m2, weights=self.m2 * self.c2))

    @cached_property
    def c2_of_point(self) -> float:
        """The same mean of c2, which is in proportion to a blurred point's abruptness."""
        return float(np.average(self.c2, weights=self.m2 * self.c2))

    @cached_property
    def least_on_axes(self) -> float:
        """The least m2 among the waves that make up a level or an upright edge."""
        origin = (0,) * (self.m2.ndim - 1)
        return float(min(self.m2.swapaxes(k, -1)[origin].min() for k in range(self.m2.ndim)))

    @property
    def is_hazy(self) -> bool:
        """Whether a point keeps a faint, sharp core in a wide haze, as in a wide-field microscope.

        A scene's own detail then lies where m2 is small, and looks much as damage does.
        """
        return self.m2_of_point < FAINT**2

    def weights(self, level: float) -> Array:
        """(level/(m2 + level))², scaled to a mean of 1."""
        weights = np.square(level / (self.m2 + level))
        return np.asarray(weights / weights.mean())
