"""Where a curve crosses zero."""

from collections.abc import Iterator
from math import isnan

import numpy as np

from asymreg.numeric.curves import Curve

_TOLERANCE = 1e-11
"""In log₂ α."""
_MAX_STEPS = 200


def crossings(curve: Curve, margin: int, *, minima: bool) -> Iterator[float]:
    """The α at which a curve changes sign, largest first. A pole is no crossing.

    With `minima` the curve is a slope: only rises through zero count, and a jump is a kink.
    """
    grid, values = curve.scan(margin)
    certain = np.flatnonzero(values)
    signs = np.sign(values[certain])
    changes = signs[:-1] * signs[1:] < 0
    for k in np.flatnonzero(changes & (signs[1:] > 0) if minima else changes)[::-1]:
        a, b = certain[k], certain[k + 1]
        root, value = _refined(curve, *map(float, (grid[a], grid[b], values[a], values[b])))
        if abs(value) <= (1e2 if minima else 1e-3) * max(abs(values[a]), abs(values[b])):
            yield 2.0**root


def _refined(curve: Curve, a: float, b: float, at_a: float, at_b: float) -> tuple[float, float]:
    """A change of sign between log₂ α = a and b, by Anderson and Björck's false position."""
    for step in range(_MAX_STEPS):
        # Near a pole false position crawls, so bisection takes over.
        fraction = at_b / (at_b - at_a) if step < 12 else 0.5
        x = b + (a - b) * (fraction if 0 <= fraction <= 1 else 0.5)
        if abs(x - b) < _TOLERANCE and step:
            return x, at_b
        at_x = float(curve(np.array([2.0**x]))[0])
        if at_x == 0 or isnan(at_x):
            return x, at_x
        if (at_x > 0) == (at_b > 0):
            shrink = 1 - at_x / at_b
            at_a *= shrink if shrink > 0 else 0.5
        else:
            a, at_a = b, at_b
        b, at_b = x, at_x
    return b, at_b
