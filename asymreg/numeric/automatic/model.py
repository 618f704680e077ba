"""The power that an explanation predicts: scene·|H + δ·ΔH|² + white + coloured.

The scene and the coloured noise are exponentials of short sums of smooth functions of frequency.
Every array has a row for each explanation, so that they are all fitted at once.
"""

from dataclasses import dataclass

import numpy as np

from asymreg.numeric.automatic import explanations as priors
from asymreg.numeric.automatic.cells import Cells
from asymreg.numeric.automatic.tiles import Tiles
from asymreg.spectrum import Array

SCENE_SCATTER, COLOUR_SCATTER = 0.45, 0.25
"""By how much the logarithm of each strays from its smooth form, from one cell to the next."""
SCATTER = np.array([SCENE_SCATTER, 0, COLOUR_SCATTER])[:, None, None]
_FLATTEST_RATIO = 1e-3
_VAGUE = 10
"""The standard deviation of a prior that leaves its parameter to the data."""
_HIGHEST = np.pi * np.arange(2, 6) / 4
"""The knots of the broken line by which colour may bend at the highest frequencies."""

# The parameters that belong to the noise, and then those that belong to the blurred scene.
WHITE, COLOUR = 0, slice(1, 1 + len(priors.COLOUR))
FLAT_NOISE, FLAT_SCENE, NARROWING = (COLOUR.stop + k for k in (0, 1, 2))
SCENE = slice(NARROWING + 1, None)


@dataclass(frozen=True, eq=False)
class Powers:
    """The parts of the predicted power, in units of the picture's variance."""

    scene: Array
    narrowing: Array
    gain: Array
    white: Array
    coloured: Array

    @property
    def parts(self) -> Array:
        """The blurred scene, the white noise and the coloured noise."""
        return np.array([self.scene * self.gain, self.white, self.coloured])


class PowerModel:
    """The observations of one picture, and how far any parameters are from explaining them."""

    def __init__(self, cells: Cells, tiles: Tiles) -> None:
        self.cells, self.tiles, omega = cells, tiles, cells.frequency
        one, harmonics = np.ones_like(omega), cells.harmonics
        self.scene_shapes = np.array([one, np.log(omega), omega, *harmonics])
        squareness = harmonics[::4].sum(axis=0)
        # Colour is freer at the highest frequencies, so that they cannot dictate it lower down.
        high = [np.interp(omega, _HIGHEST, hat) for hat in np.eye(len(_HIGHEST))[1:]]
        self.colour_shapes = np.array([one, omega, omega**2, squareness, *high])

        self.unit = np.average(cells.power, weights=cells.count) or 1
        self.power = cells.power / self.unit + 1e-30
        # The logarithm of a mean of k squares has about this bias and this variance.
        self.log_power = np.log(self.power) + 1 / cells.read
        self.variance = 2 / cells.read + 2 / cells.read**2
        # The longest waves show a picture's layout, which follows no law.
        self.variance += (omega.min() / omega) ** 2

        in_ring = (cells.ring == tiles.ring[:, None]) * cells.count
        known = in_ring.any(axis=1)
        self.in_ring = in_ring[known].T
        self.log_flatness = np.log(tiles.flatness[known] + _FLATTEST_RATIO)
        self.flatness_variance = 4 / tiles.read[known] + COLOUR_SCATTER**2

    def prior(self) -> tuple[Array, Array, Array]:
        """The parameters' means and standard deviations, and where a search should start."""
        cells, y = self.cells, self.log_power
        slope = priors.SLOPE[0] + priors.SLOPE_PER_AXIS * (cells.ndim - 2), priors.SLOPE[1]
        shape = [slope, priors.SOFTNESS, *[priors.DIRECTION] * len(cells.harmonics)]
        # The levels are left to the data: the scene's to the cells that the blur hardly touches,
        # and the white noise's to the quietest cell that is well measured.
        levels = y - np.log(self._gain(0)) - np.array(shape)[:, 0] @ self.scene_shapes[1:]
        clear = (cells.seen >= cells.seen.max() / 2) / (self.variance + SCENE_SCATTER**2)
        scene = [(np.average(levels, weights=clear), _VAGUE), *shape]
        floor = y[cells.read >= np.median(cells.read)].min()
        rows = [
            [
                (floor, _VAGUE),
                *each.colour,
                priors.FLAT_NOISE,
                priors.FLAT_SCENE,
                each.narrowing,
                *scene,
            ]
            for each in priors.EXPLANATIONS
        ]
        mean, deviation = np.moveaxis(np.array(rows), -1, 0)

        # Coloured noise starts as loud as the middle frequencies allow, or it would never rise.
        start, coloured = mean.copy(), [not each.is_white for each in priors.EXPLANATIONS]
        middle = cells.frequency < _HIGHEST[0]
        start[coloured, COLOUR.start] = y[middle].min() if middle.any() else floor
        start[coloured, WHITE] -= 1
        return mean, deviation, start

    def powers(self, theta: Array) -> Powers:
        narrowing = theta[:, NARROWING, None]
        scene = np.exp(theta[:, SCENE] @ self.scene_shapes)
        coloured = np.exp(theta[:, COLOUR] @ self.colour_shapes)
        white = np.exp(theta[:, WHITE, None]) * self.colour_shapes[0]
        return Powers(scene, narrowing, self._gain(narrowing), white, coloured)

    def _gain(self, narrowing: Array | float) -> Array:
        cells = self.cells
        gain = cells.seen + narrowing * (2 * cells.overlap + narrowing * cells.change)
        return np.asarray(np.maximum(gain, cells.seen / 100 + 1e-30))

    def compare(self, theta: Array) -> tuple[Array, Array, Array]:
        """Residuals, their variances, and the slopes of the predictions in each parameter.

        The observations are the logarithms of the cells' power, and then of the rings' flatness.
        """
        cells, powers = self.cells, self.powers(theta)
        parts = powers.parts
        total = parts.sum(axis=0)
        blurred, white, coloured = shares = parts / total
        slopes = np.zeros((*theta.shape, len(cells.count)))
        slopes[:, WHITE] = white
        slopes[:, COLOUR] = coloured[:, None] * self.colour_shapes
        slopes[:, NARROWING] = 2 * (cells.overlap + powers.narrowing * cells.change)
        slopes[:, NARROWING] *= powers.scene / total
        slopes[:, SCENE] = blurred[:, None] * self.scene_shapes

        # In the flattest tiles, the scene and the noise each keep some share of their power.
        ring_total = total @ self.in_ring
        signal = parts[0] @ self.in_ring / ring_total
        of_scene, of_noise = np.exp(theta[:, FLAT_SCENE, None]), np.exp(theta[:, FLAT_NOISE, None])
        ratio = of_scene * signal + of_noise * (1 - signal) + _FLATTEST_RATIO
        is_signal = np.arange(theta.shape[1])[:, None] >= FLAT_SCENE
        ring_slopes = (slopes * total[:, None]) @ self.in_ring * (is_signal - signal[:, None])
        ring_slopes *= ((of_scene - of_noise) / (ratio * ring_total))[:, None]
        ring_slopes[:, FLAT_SCENE] = of_scene * signal / ratio
        ring_slopes[:, FLAT_NOISE] = of_noise * (1 - signal) / ratio

        residuals = [self.log_power - np.log(total), self.log_flatness - np.log(ratio)]
        variances = [
            self.variance + ((SCATTER * shares) ** 2).sum(axis=0),
            np.broadcast_to(self.flatness_variance, ratio.shape),
        ]
        return np.hstack(residuals), np.hstack(variances), np.dstack([slopes, ring_slopes])
