"""Preconditioned conjugate gradients for Ax = b, stopped by what the objective has left to gain.

>>> conjugate_gradients(form_of(lambda x: [2, 4] * x), np.copy, np.ones(2), 1, 2)[0].round(9)
array([0.5 , 0.25])
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from asymreg.spectrum import Array

Operator = Callable[[Array], Array]
Form = Callable[[Array], tuple[float, Callable[[], Array]]]
"""Given x, gives xᵀAx and a way to get Ax, which the last iteration can do without.

It may fill in entries of x at which every residual is zero.
"""

SOLVED_TO_ROUNDING = 2**15
"""A grid of up to this many points is cheap enough to solve to the last digits."""


def is_small(size: int) -> bool:
    return size <= SOLVED_TO_ROUNDING


def form_of(apply: Operator) -> Form:
    def form(direction: Array) -> tuple[float, Callable[[], Array]]:
        image = apply(direction)
        return dot(direction, image), lambda: image

    return form


def dot(first: Array, second: Array) -> float:
    return float(np.vdot(first, second).real)


def conjugate_gradients(
    form: Form,
    precondition: Operator,
    residual: Array,
    objective: float,
    size: int,
    gaps: int = 0,
    steps: int | None = None,
) -> tuple[Array, bool]:
    """The step x that minimises objective − 2 residualᵀx + xᵀAx, and whether it settled.

    The objective is a penalised sum of squares over `size` points, so its least value is about
    size·σ². A large problem has settled when the last third of the iterations gained under 10σ²,
    and under 10⁻⁵ of the whole, or else under 0.0003σ² for each of the `gaps` in its data: far
    less than the noise leaves uncertain. `steps` ends it sooner, where a rough answer will do.
    """
    small = is_small(size)
    enough = max(min(1e-5 * size, 10), 3e-4 * gaps)
    share, most = (1e-20, 3000) if small else (enough / size, 300)
    step, direction = np.zeros_like(residual), np.zeros_like(residual)
    gains: list[float] = []
    floor, previous = 1e-14 * objective, np.inf
    for k in count(1):
        preconditioned = precondition(residual)
        product = dot(residual, preconditioned)
        if not product > 0:
            break
        direction = preconditioned + product / previous * direction
        curvature, image = form(direction)
        if not curvature > 0:
            break
        step += product / curvature * direction
        gains.append(product * (product / curvature))
        objective, previous = max(objective - gains[-1], floor), product
        recent = sum(gains[2 * k // 3 :] if not small else gains[-10:])
        if recent <= share * objective:
            break
        if k == (steps or most):
            return step, recent <= 1e-3 * objective
        residual = residual - product / curvature * image()
    return step, True
