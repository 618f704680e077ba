"""The stop band of a blur: the frequencies at which it passes next to nothing.

A blurred scene has no power there, so a picture's part in that band is noise or damage.

>>> band = StopBand(np.array([1, 2, 1]) / 4, (64,))
>>> wave = np.zeros(band.grid, np.float32)
>>> wave[band.frame] = np.sin(np.arange(64) / 3)
>>> bool(abs(band.exact_part(wave)[band.frame]).max() < 0.01)
True
"""

import numpy as np

from asymreg.numeric.boundaries.boundaries import Observation, linear_scenes
from asymreg.numeric.boundaries.completion import frame_of, padded_grid
from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.fourier import convolve, smoother_for
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.transfer import Shape
from asymreg.spectrum import Array

STOPPED = 3e-4
"""The m2 under which a frequency counts as stopped."""
MOST_OF_A_POINT = 0.05
"""Where it can be, the band is narrowed until it holds no more of a blurred point of light."""


class StopBand:
    """B = (ε/(m2 + ε))², scaled to a mean of 1, in single precision on a padded grid.

    Here c2 is that of the gradient, so that c2 times a picture's power is the power of its slopes.
    `point_share` is the share of that power that a blurred point of light has in the band.
    """

    def __init__(self, psf: Array, shape: Shape) -> None:
        self.psf, self.frame, self.grid = psf, frame_of(shape), padded_grid(shape, psf.shape)
        eigenvalues = Eigenvalues(psf, Penalty("gradient"), self.grid)
        self.h, self.m2 = eigenvalues.blur(slice(None), np.float32)
        self.c2 = eigenvalues.roughness(slice(None), np.float32)
        # A mild blur stops nothing, so its band is where it passes nearly its least on an axis.
        on_axes = (np.moveaxis(self.m2, k, -1)[(0,) * (len(shape) - 1)] for k in range(len(shape)))
        least = 4 * min(float(line.min()) for line in on_axes)
        of_point = self.m2 * self.c2
        self._stop_under(max(STOPPED, least), of_point)
        # A wide disk passes so little that a star's rim would lie in the band, and look sharp.
        while self.point_share > MOST_OF_A_POINT and self.epsilon > 2 * max(least, STOPPED**2):
            self._stop_under(self.epsilon / 2, of_point)

    def _stop_under(self, epsilon: float, of_point: Array) -> None:
        self.epsilon, self.weights = epsilon, np.square(epsilon / (self.m2 + epsilon))
        self._mean = float(self.weights.mean())
        self.weights /= self._mean
        self.point_share = float(np.vdot(self.weights, of_point) / of_point.sum())

    def rough_part(self, data: Array) -> Array:
        """Bg, for data that fill the grid. Whatever the frame cuts may ring into it."""
        return convolve(data, self.weights)

    def exact_part(self, data: Array) -> Array:
        """Bg, with the pad that a blurred scene would most easily have made.

        The residual of a restoration with the identity penalty and α = ε is √B·g.
        """
        picture, identity = data[self.frame], Penalty("identity")
        observation = Observation(picture[None], None, self.psf, identity, None)
        solved = linear_scenes(observation, self.grid, smoother_for(self.epsilon), whole=True)
        fitted, residual = convolve(next(solved)[0].astype(data.dtype), self.h), np.zeros_like(data)
        residual[self.frame] = picture - fitted[self.frame]
        return convolve(residual, np.sqrt(self.weights / self._mean))
