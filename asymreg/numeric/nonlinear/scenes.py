"""Edge-preserving and bounded restorations, with every weight taken from the linear one's α.

Total variation (Rudin–Osher–Fatemi), of first and second order, gets weights ∝ σ·√α. It keeps edges
but flattens texture, so its result is the pilot for a Wiener shrinkage, which gives that back.

>>> import asymreg as ar
>>> blurred = ar.images.degrade(ar.images.scene("CIRCLES"), "disk:3", 2, boundary="free", rng=0)
>>> linear, sharp = (ar.restore(blurred.image, "disk:3", penalty=p) for p in ("laplacian", "tv"))
>>> ar.images.rmse(sharp, blurred.truth) < 0.8 * ar.images.rmse(linear, blurred.truth)
True
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import gamma

import numpy as np

from asymreg.errors import InputError
from asymreg.numeric.boundaries.boundaries import Observation, linear_scenes
from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.numeric.boundaries.completion import bridge_pad, frame_of
from asymreg.numeric.nonlinear.shrinkage import block_variances, shrink
from asymreg.numeric.nonlinear.splitting import Objective, minimise
from asymreg.numeric.nonlinear.variation import Variation
from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.fourier import convolve, inverse_factors, smoother_for
from asymreg.numeric.operators.precision import centre_and_unit, standardise
from asymreg.numeric.operators.transfer import Shape, abs2, is_mirror_symmetric
from asymreg.spectrum import Array

FIRST_ORDER, SECOND_ORDER = 1.6, 0.25
"""The weights of total variation, over σ·√α."""
SMOOTH = 0.005
"""A scene whose α is greater has few edges to keep, and the first weight stops growing."""
KEPT_SHARE, LIGHT_SHARE = 0.125, 0.4
"""The shares of α that stay beside total variation, and that the picture to be shrunk is given."""
NOISE_MARGIN = 2.5
"""The shrinkage takes the noise's power as so many times greater, since its pilot is noisy too."""
PILOT_SHARE = 0.35
"""In the result."""
IF_COLOURED = 1.25
"""Multiplies σ and the pilot's share. Noise that is not white often follows the detail."""
IF_TOO_WIDE = 0.4
"""The share of its change to the linear result that is kept, if the PSF looks too wide."""
EDGY = 1.3
"""A scene whose slopes are so sparse gets the whole change to the linear result. A Gaussian texture
gets none, since on it nothing beats a linear filter."""
STEPS_FOR_EDGES, STEPS_FOR_FLOOR = 4, 16
SMALL_GRID, MOST_REPEATS = 2**14, 40
"""A grid with k times fewer points than this takes k times the steps, within a limit."""


@dataclass(frozen=True)
class Noise:
    sigma: float
    is_white: bool
    is_psf_too_wide: bool


class NonlinearSolver:
    """Restores each channel of an observation at one α. Edges are kept if the noise is given."""

    def __init__(
        self,
        observation: Observation,
        boundary: str,
        grid: Shape,
        alpha: float,
        noise: Noise | None,
    ) -> None:
        self.frame, self.alpha, self.noise = frame_of(observation.shape), alpha, noise
        self.observation = (
            _with_mirror_images(observation) if boundary == "reflect" else observation
        )
        self.grid = self.observation.shape if boundary == "reflect" else grid
        # With next to no smoothing, single precision's rounding would be amplified until it showed.
        real = np.float32 if alpha > 1e-7 else np.float64
        eigenvalues = Eigenvalues(observation.psf, observation.penalty, self.grid)
        self.h, self.m2 = eigenvalues.blur(slice(None), real)
        self.c2 = eigenvalues.roughness(slice(None), real)

    def scenes(self, floors: Sequence[float | None]) -> Iterator[Array]:
        """Given a floor, or None, for each channel."""
        observation, grid, real = self.observation, self.grid, self.m2.dtype
        known = frame_of(observation.shape)
        linear = linear_scenes(observation, grid, smoother_for(self.alpha), whole=True)
        for k, (channel, floor) in enumerate(zip(observation.channels, floors, strict=True)):
            centre, unit = centre_and_unit(channel)
            if self.c2.flat[0]:  # The penalty depends on the level.
                centre, unit = 0.0, unit + abs(centre)
            data, unknown = np.zeros(grid, real), np.ones(grid, bool)
            standardise(channel, centre, unit, data[known])
            unknown[known] = False if observation.missing is None else observation.missing[k]
            if floor is not None and data.size > 4 * channel.size > SMALL_GRID:
                # To solve for so wide a pad first would cost more than all the floor's steps.
                start = convolve(bridge_pad(data, known), self._inverse(self.alpha))
            else:
                standardise(next(linear)[0], centre, unit, start := np.empty_like(data))
            level = None if floor is None else (floor - centre) / unit
            scene = self._solve(data, unknown, start, level, unit)[self.frame]
            # Measured from the floor, a value that lies on it stays exactly there.
            above = scene if level is None else scene - level
            yield np.multiply(above, unit, dtype=float) + (centre if floor is None else floor)

    def _solve(
        self, data: Array, unknown: Array, linear: Array, floor: float | None, unit: float
    ) -> Array:
        alpha, h = self.alpha, self.h
        steps = STEPS_FOR_EDGES if floor is None else STEPS_FOR_FLOOR
        steps *= min(max(SMALL_GRID // data.size, 1), MOST_REPEATS)
        if self.noise is None or not alpha * (sigma := self.noise.sigma / unit):
            return minimise(
                Objective(h, alpha * self.c2, None, floor), data, unknown, linear, steps
            )

        trust = _trust(linear[self.frame], self.noise) if floor is None else 1
        if not trust:
            return linear
        caution = 1 if self.noise.is_white else IF_COLOURED
        sigma *= caution
        first, second = FIRST_ORDER * (1 + alpha / SMOOTH) ** -0.5, SECOND_ORDER
        variation = Variation(first * sigma * alpha**0.5, second * sigma * alpha**0.5, data.ndim)
        objective = Objective(h, KEPT_SHARE * alpha * self.c2, variation, floor)
        scene = minimise(objective, data, unknown, linear, steps)
        # The shrinkage knows nothing of a floor, and would undo what that has gained.
        if floor is None:
            share = caution * PILOT_SHARE
            scene += (1 - share) * (self._with_texture(scene, data, unknown, sigma) - scene)
            scene = linear + trust * (scene - linear)
        return scene

    def _with_texture(self, pilot: Array, data: Array, unknown: Array, sigma: float) -> Array:
        inverse = self._inverse(LIGHT_SHARE * self.alpha)
        noisy = pilot + convolve((data - convolve(pilot, self.h)) * ~unknown, inverse)
        variances = block_variances(NOISE_MARGIN * sigma**2 * abs2(inverse), self.grid)
        return shrink(noisy, pilot, variances)

    def _inverse(self, alpha: float) -> Array:
        return inverse_factors(self.h, self.m2, smoother_for(alpha)(self.m2, self.c2)[0])


def _trust(linear: Array, noise: Noise) -> float:
    """The share of the change to a linear result that is kept."""
    trust = float(np.interp(_sparsity(linear), (1, EDGY), (0, 1)))
    # Under too wide a PSF the linear result overshoots at edges, and total variation does more so.
    return trust * IF_TOO_WIDE if noise.is_psf_too_wide else trust


def _sparsity(scene: Array) -> float:
    """The mean of |∇f|² over the squared mean of |∇f|, beside that of a Gaussian texture."""
    axes = [axis for axis, side in enumerate(scene.shape) if side > 1]
    squares = sum(np.square(spread_sample(np.gradient(scene, axis=axis))) for axis in axes)
    k = len(axes) or 1
    of_gaussian = k / 2 * (gamma(k / 2) / gamma((k + 1) / 2)) ** 2  # From the moments of χ.
    return float(np.mean(squares) / (np.mean(np.sqrt(squares)) ** 2 or 1) / of_gaussian)


def _with_mirror_images(observation: Observation) -> Observation:
    """The periodic problem, twice as long along each axis, that a reflecting boundary is."""
    if not is_mirror_symmetric(observation.psf):
        raise InputError(
            "With penalty='tv' or a floor, a reflecting boundary needs a PSF that is symmetric "
            "along every axis. Use the free boundary."
        )
    pads = [(0, 0), *((0, side if side > 1 else 0) for side in observation.shape)]
    mirror = partial(np.pad, pad_width=pads, mode="symmetric")
    missing = None if observation.missing is None else mirror(observation.missing)
    return replace(observation, channels=mirror(observation.channels), missing=missing)
