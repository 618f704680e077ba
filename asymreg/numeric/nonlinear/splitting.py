"""ADMM, in Douglas–Rachford form, for total variation and a floor on a periodic grid.

It minimises ½‖M(g − Hf)‖² + ½fᵀQf + V(f) over f ≥ floor, where M masks the unknown data. Each
awkward term gets a variable s of its own, whose proximal point z has a closed form. A step finds
the f whose Hf, Df and f are nearest to every 2z − s, by one division in the Fourier basis, and
then moves each s by what that f has left of the way to z.

>>> data, ones = np.array([0.0, 0, 9, 9]), np.ones(3)  # With no blur, a step loses height.
>>> objective = Objective(ones, 0 * ones, Variation(first=1, second=0, ndim=1), floor=None)
>>> minimise(objective, data, data < 0, data, steps=200).round(6)
array([1., 1., 8., 8.])
"""

from dataclasses import dataclass

import numpy as np

from asymreg.numeric.nonlinear.variation import Variation
from asymreg.numeric.operators.fourier import invert, transform
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.transfer import abs2
from asymreg.spectrum import Array

RELAXATION = 1.8
"""Any value under 2 converges, and one near 2 takes about half the steps that 1 does."""


@dataclass(frozen=True, eq=False)
class Objective:
    """The eigenvalues of H and of Q at the frequencies of a real FFT, V, and the floor."""

    transfer: Array
    quadratic: Array
    variation: Variation | None
    floor: float | None


def minimise(objective: Objective, data: Array, unknown: Array, start: Array, steps: int) -> Array:
    """The scene after so many steps."""
    h, floor, grid = objective.transfer, objective.floor, data.shape
    curvature = abs2(h, data.dtype) + objective.quadratic
    scene, levels = start, start.copy()
    if variation := objective.variation:
        slopes = variation.differences(start)
        # ADMM's ρ for Df is 1/threshold, which cuts a slope of twice the mean to zero.
        lengths = variation.lengths(slopes, spare := np.empty_like(slopes))
        threshold = 2 * float(lengths.mean()) or 1.0
        of_gradient = Penalty("gradient").fourier(grid)(slice(None), data.dtype)
        curvature += variation.eigenvalues(of_gradient) / threshold
    # Its ρ for f lies in the middle of the rest of the curvature, on a scale of logarithms.
    firmness = 0.0 if floor is None else float(np.exp(np.log(curvature + 1e-8).mean()))
    inverse, adjoint = 1 / (curvature + firmness + np.finfo(data.dtype).tiny), h.conj()

    data = np.where(unknown, invert(h * transform(start), grid), data)
    relaxation = np.multiply(unknown, RELAXATION, dtype=data.dtype) if unknown.any() else None
    of_data = adjoint * transform(data)
    for step in range(steps):
        if variation:
            cut = 1 / np.maximum(lengths, threshold, out=lengths)  # z = (1 − threshold·cut)·s.
            pull = variation.adjoint(np.multiply(slopes, 1 / threshold - 2 * cut, out=spare))
        else:
            pull = np.zeros_like(data)
        if floor is not None:
            pull += firmness * (floor + abs(levels - floor))
        waves = transform(pull)
        waves += of_data
        waves *= inverse
        # Without a floor the unknown data hardly move, and need not be paid for at every step.
        if relaxation is not None and (floor is not None or step % 3 == 2):
            data += relaxation * (invert(h * waves, grid) - data)
            of_data = adjoint * transform(data)
        scene = invert(waves, grid)
        if variation and step < steps - 1:
            slopes *= 1 - RELAXATION + RELAXATION * threshold * cut
            slopes += variation.differences(RELAXATION * scene, spare)
            lengths = variation.lengths(slopes, spare)
        if floor is not None:
            levels += RELAXATION * (scene - np.maximum(levels, floor))
    return scene if floor is None else np.maximum(scene, floor)
