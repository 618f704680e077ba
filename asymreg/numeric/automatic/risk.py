"""TE's criterion, E‖f̂ − f‖², with the scene and the noise that a fit gives."""

from dataclasses import dataclass

import numpy as np

from asymreg.numeric.automatic.cells import Cells
from asymreg.numeric.automatic.fitting import Fit
from asymreg.numeric.automatic.model import COLOUR_SCATTER, SCATTER, Model
from asymreg.spectrum import Array

_SPIKE = 3
"""Power that is so many standard deviations above the noise belongs to the scene."""
_FAINTEST_GAIN = 0.01
"""Such power is not taken to have come through a lower m2 than this."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """The power in each cell, with a row for each explanation, in units of the variance."""

    cells: Cells
    scene: Array
    noise: Array
    narrowing: Array
    power_at_zero: float

    def risk(self, alphas: Array) -> Array:
        """A row for each α, and a column for each explanation."""
        cells, scene, delta = self.cells, self.scene * self.cells.count, self.narrowing
        # The filter is G = H̄·gain, and its error is (φ − 1 + δ·G·ΔH)·f + G·noise.
        gain = self._gain(alphas)
        phi, lost = cells.m2 * gain, alphas[:, None] * cells.c2 * gain
        risk = lost**2 @ scene.T - (lost * gain) @ (2 * delta * cells.overlap * scene).T
        risk += (phi * gain) @ (delta**2 * cells.change * scene + self.noise * cells.count).T
        # A penalty such as the identity shrinks the mean too.
        shrinkage = alphas * cells.c2_at_zero / (1 + alphas * cells.c2_at_zero)
        return np.asarray(risk + (shrinkage**2 * self.power_at_zero)[:, None])

    def noise_gain(self, alphas: Array) -> Array:
        """The noise's power in the restoration over that in the data, laid out as `risk` is."""
        noise = self.noise * self.cells.count
        return np.asarray((self.cells.m2 * self._gain(alphas) ** 2) @ noise.T / noise.sum(axis=1))

    def _gain(self, alphas: Array) -> Array:
        return np.asarray(1 / (self.cells.m2 + alphas[:, None] * self.cells.c2 + 1e-100))


def estimate(model: Model, found: Fit) -> Estimate:
    """The fitted smooth spectra, corrected by what each cell shows."""
    cells, powers = model.cells, model.powers(found.theta)
    parts = powers.parts
    # Each part takes as much of its cell's residual as its scatter makes likely.
    pull = (found.residuals * found.weights)[:, : len(cells.count)]
    stray = np.exp(pull * SCATTER**2 * parts / parts.sum(axis=0))
    scene, noise = powers.scene * stray[0], (parts * stray)[1:].sum(axis=0)

    # The fit passes over outliers. But a spike is a regular pattern, and a dip rules a scene out.
    loudest = parts[1:].sum(axis=0) * np.exp(_SPIKE * np.sqrt(model.variance + COLOUR_SCATTER**2))
    least = (model.power - loudest) / (powers.gain + _FAINTEST_GAIN)
    most = model.power * np.exp(2 * np.sqrt(model.variance)) / powers.gain
    scene = scene.clip(least, most) * _untapered(model, noise)

    # A seam adds the power of a step, which is noise as far as the blur would have changed it.
    seam = np.maximum(cells.power_with_seam - cells.power, 0) / model.unit
    noise = noise + seam * (1 - np.sqrt(cells.m2)) ** 2
    return Estimate(cells, scene, noise, powers.narrowing, cells.power_at_zero / model.unit)


def _untapered(model: Model, noise: Array) -> Array:
    """The scene's power over what the taper shows of it, which depends on where the detail lies."""
    omega = model.cells.frequency
    detail = model.cells.count * omega**2 * ((omega > 0.15) & (omega < 0.6))
    of_noise = np.minimum(noise @ detail / (model.power @ detail + 1e-100), 0.9)[:, None]
    # The detail at an edge need not be like the rest, and too loud a scene is the worse mistake.
    return np.asarray(((model.tiles.untapered - of_noise) / (1 - of_noise)).clip(1 / 8, 2))
