"""ADMM, in Douglas–Rachford form, for total variation and a floor on a periodic grid.

It minimises ½‖M(g − Hf)‖² + ½fᵀQf + w·Σ|∇f| over f ≥ floor, where M masks the unknown data. Each
awkward term gets a variable s of its own, whose proximal point z has a closed form. A step finds
the f whose Hf, ∇f and f are nearest to every 2z − s, by one division in the Fourier basis, and
then moves each s by what that f has left of the way to z.

>>> data, ones = np.array([0.0, 0, 9, 9]), np.ones(3)  # With no blur, a step loses height.
>>> objective = Objective(ones, 0 * ones, Variation(weight=1, threshold=2), floor=None)
>>> Splitting(objective, data, data < 0, data).run(200).round(6)
array([1., 1., 8., 8.])
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from asymreg.numeric.nonlinear.variation import by_length
from asymreg.numeric.operators.differences import divergence, gradient, slabs
from asymreg.numeric.operators.fourier import convolve, invert, transform
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.transfer import abs2
from asymreg.spectrum import Array

RELAXATION = 1.8
"""Any value under 2 converges, and one near 2 takes about half the steps that 1 does."""

Shrinker = Callable[[Array, float], Array]


@dataclass(frozen=True)
class Variation:
    """w, and the slope under which a step flattens the scene. ADMM's ρ for ∇f is their ratio."""

    weight: float
    threshold: float


@dataclass(frozen=True, eq=False)
class Objective:
    """The eigenvalues of H and of Q at the frequencies of a real FFT, and the awkward terms."""

    transfer: Array
    quadratic: Array
    variation: Variation | None
    floor: float | None


class Splitting:
    """The iteration's state. The s of Hf is `data`, and that of f is `levels`.

    That of ∇f is `slopes` + RELAXATION·∇f, which is summed only when a slab of it is needed.
    """

    def __init__(self, objective: Objective, data: Array, unknown: Array, start: Array) -> None:
        self.objective, self.grid, self.steps = objective, data.shape, 0
        h, variation = objective.transfer, objective.variation
        curvature = abs2(h, data.dtype) + objective.quadratic
        if variation:
            self.slopes = gradient((1 - RELAXATION) * start)
            self.spare = np.empty_like(self.slopes)
            of_gradient = Penalty("gradient").fourier(self.grid)(slice(None), data.dtype)
            curvature += variation.weight / variation.threshold * of_gradient
        if objective.floor is not None:
            # The ρ for f lies in the middle of the rest of the curvature, on a scale of logarithms.
            self.levels = start.copy()
            self.firmness = float(np.exp(np.log(curvature + 1e-8).mean()))
            curvature += self.firmness
        self.inverse, self.adjoint = 1 / (curvature + np.finfo(data.dtype).tiny), h.conj()
        self.data, self.unknown, self.scene = data.copy(), unknown if unknown.any() else None, start
        if self.unknown is not None:
            np.copyto(self.data, convolve(start, h), where=unknown)
        self.of_data = self.adjoint * transform(self.data)

    def run(self, steps: int, shrinker: Shrinker = by_length) -> Array:
        """The scene after so many more steps."""
        for _ in range(steps):
            self._step(shrinker)
        floor = self.objective.floor
        return self.scene if floor is None else np.maximum(self.scene, floor)

    def descent(self) -> Array:
        """The waves of Hᵀ(g − Hf), with the unknown data as they were last guessed."""
        h = self.objective.transfer
        return np.asarray(self.of_data - abs2(h, self.data.dtype) * transform(self.scene))

    def _step(self, shrinker: Shrinker) -> None:
        variation, floor = self.objective.variation, self.objective.floor
        pull = self._pull_of_slopes(variation, shrinker) if variation else np.zeros_like(self.data)
        if floor is not None:
            pull += self.firmness * (floor + abs(self.levels - floor))
        waves = transform(pull)
        waves += self.of_data
        waves *= self.inverse
        # Without a floor the unknown data hardly move, and need not be paid for at every step.
        if self.unknown is not None and (floor is not None or self.steps % 3 == 1):
            misfit = invert(self.objective.transfer * waves, self.grid)
            misfit -= self.data
            misfit *= RELAXATION
            np.add(self.data, misfit, out=self.data, where=self.unknown)
            np.multiply(self.adjoint, transform(self.data), out=self.of_data)
        self.scene = invert(waves, self.grid)
        if floor is not None:
            self.levels += RELAXATION * (self.scene - np.maximum(self.levels, floor))
        self.steps += 1

    def _pull_of_slopes(self, variation: Variation, shrinker: Shrinker) -> Array:
        """ρ·∇ᵀ(2z − s). It also moves s, all but for the new f's part."""
        pull, stiffness = np.empty_like(self.data), variation.weight / variation.threshold
        for rows, needed, inside in slabs(self.grid, reach=3):
            slopes = gradient(RELAXATION * self.scene[needed])
            slopes += self.slopes[:, needed]
            kept = slopes - shrinker(slopes, variation.threshold)
            np.multiply(stiffness, divergence(slopes - 2 * kept)[inside], out=pull[rows])
            np.subtract(slopes[:, inside], RELAXATION * kept[:, inside], out=self.spare[:, rows])
        self.slopes, self.spare = self.spare, self.slopes
        return pull
