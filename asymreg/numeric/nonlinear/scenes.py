"""Edge-preserving and bounded restorations, with every weight taken from the linear one's α.

Total variation (Rudin–Osher–Fatemi) finds the edges, and a few steps that are steered along them
sharpen those. That flattens faint texture, so the result is the pilot for a Wiener shrinkage, which
gives the texture back.

>>> import asymreg as ar
>>> blurred = ar.images.degrade(ar.images.scene("CIRCLES"), "disk:3", 2, boundary="free", rng=0)
>>> linear, sharp = (ar.restore(blurred.image, "disk:3", penalty=p) for p in ("laplacian", "tv"))
>>> ar.images.rmse(sharp, blurred.truth) < 0.8 * ar.images.rmse(linear, blurred.truth)
True
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from asymreg.errors import InputError
from asymreg.numeric.boundaries.boundaries import Observation, linear_scenes
from asymreg.numeric.boundaries.completion import bridge_pad, frame_of
from asymreg.numeric.nonlinear.shrinkage import block_variances, shrink
from asymreg.numeric.nonlinear.splitting import Objective, Splitting, Variation
from asymreg.numeric.nonlinear.trust import long_axes, sample_of_slopes, trust
from asymreg.numeric.nonlinear.variation import by_direction
from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.fourier import convolve, inverse_factors, invert, smoother_for
from asymreg.numeric.operators.precision import centre_and_unit, standardise
from asymreg.numeric.operators.transfer import Shape, is_mirror_symmetric
from asymreg.spectrum import Array

WEIGHT, GROWTH, THRESHOLD = 1.75, 0.86, 1.8
"""Total variation's weight is WEIGHT·α^GROWTH·∛(mean φ), and four times that in a stack. Both it
and the threshold are in units of the linear result's mean slope. The powers were fitted to
photographs. Slow waves have much slope for their curvature, so a low cutoff needs less weight."""
KEPT_SHARE = 1 / 40
"""Of α, which stays beside total variation."""
DAMPING = 0.55
"""Times √(α·c2), it holds back the waves that the pilot regains."""
NOISE_MARGIN = 9
"""The shrinkage takes the noise's power as so many times greater, since its pilot is noisy too."""
STEPS_FOR_EDGES, STEPS_FOR_FLOOR, STEERED_STEPS = 2, 16, 2
TINY = np.finfo(np.float32).tiny
SMALL_GRID, MOST_REPEATS = 2**14, 40
"""A grid with k times fewer points than this takes k times the steps, within a limit."""


class NonlinearSolver:
    """Restores each channel of an observation at one α. Edges are kept if σ is given."""

    def __init__(
        self,
        observation: Observation,
        boundary: str,
        grid: Shape,
        alpha: float,
        sigma: float | None,
    ) -> None:
        self.frame, self.alpha, self.sigma = frame_of(observation.shape), alpha, sigma
        self.observation = (
            _with_mirror_images(observation) if boundary == "reflect" else observation
        )
        self.grid = self.observation.shape if boundary == "reflect" else grid
        # With next to no smoothing, single precision's rounding would be amplified until it showed.
        # With a vast amount, it would overflow.
        real = np.float32 if 1e-7 < alpha < 1e13 else np.float64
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
                phi = smoother_for(self.alpha)(self.m2, self.c2)[0]
                start = convolve(bridge_pad(data, known), inverse_factors(self.h, self.m2, phi))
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
        slope = float(sample_of_slopes(linear).mean())
        if not (self.sigma and alpha and slope):
            objective = Objective(h, alpha * self.c2, None, floor)
            return Splitting(objective, data, unknown, linear).run(steps)

        passed = float(smoother_for(alpha)(self.m2, self.c2)[0].mean())
        weight = WEIGHT * alpha**GROWTH * passed ** (1 / 3) * max(long_axes(data) - 1, 1) ** 2
        variation = Variation(weight * slope, THRESHOLD * slope)
        objective = Objective(h, KEPT_SHARE * alpha * self.c2, variation, floor)
        splitting = Splitting(objective, data, unknown, linear)
        splitting.run(steps)
        scene = splitting.run(STEERED_STEPS, by_direction)
        # The shrinkage knows nothing of a floor, and would undo what that has gained.
        if floor is not None:
            return scene
        scene = self._with_texture(scene, splitting.descent(), min(self.sigma / unit, 1))
        scene += (1 - trust(linear[self.frame], scene[self.frame])) * (linear - scene)
        return scene

    def _with_texture(self, pilot: Array, descent: Array, sigma: float) -> Array:
        """The pilot gets back what it has left of the data, noise and all, and is then shrunk."""
        inverse = 1 / (self.m2 + DAMPING * np.sqrt(self.alpha * self.c2) + TINY)
        variances = block_variances(NOISE_MARGIN * sigma**2 * self.m2 * inverse**2, self.grid)
        return shrink(pilot + invert(inverse * descent, self.grid), pilot, variances)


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
