"""What a sequence of exact values appears to do as its size grows. This is evidence, not proof."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import mpmath

_CONTEXT = mpmath.MPContext()
_CONTEXT.dps = 120
_STEADY = 0.25
"""A power's exponent is the same at every size; that of a power of log n falls like 1/log n. An
exponent counts as steady if it changes at less than this share of that pace."""


@dataclass(frozen=True)
class Trend:
    """The apparent behaviour of a sequence.

    Attributes
    ----------
    limit
        An `mpmath.mpf`, which may be 0 or ±∞; None if the values do not show one.
    error
        For a finite limit, about how far off it may be.
    exponent
        The values, or their distances from a finite limit, go like size^exponent. None if they
        follow no power, as when they are constant or change like a power of log(size).
    """

    limit: Any = None
    error: Any = None
    exponent: float | None = None

    def describe(self, variable: str = "n") -> str:
        """The trend in words, for values at growing n, or with `variable="t"` at sizes 1/t."""
        if self.limit is None:
            return "The values show no clear limit: they follow no steady power."
        if self.exponent is None and self.error is None:
            return f"The values appear to tend to {self._limit_text()}, faster than any power."
        if self.exponent is None:
            return f"The values appear to settle at {self._limit_text()}."
        power = f"{variable}^({self.exponent * (-1 if variable == 't' else 1):.3g})"
        if not self.limit or mpmath.isinf(self.limit):
            return f"The values appear to tend to {self._limit_text()}, like {power}."
        return f"The values appear to tend to {self._limit_text()}, with a gap like {power}."

    def _limit_text(self) -> str:
        if not self.limit or mpmath.isinf(self.limit):
            return "0" if not self.limit else "∞" if self.limit > 0 else "−∞"
        digits = int(-mpmath.log10(self.error / abs(self.limit))) if self.error else 15
        return str(mpmath.nstr(self.limit, min(max(digits, 1), 15)))


def extrapolate(sizes: Sequence[int | Fraction], values: Sequence[Any], digits: int) -> Trend:
    """Estimate the limit and the order of values, right to `digits`, from the last four.

    Examples
    --------
    >>> sizes = [10**k for k in (4, 6, 8, 10, 12)]
    >>> print(extrapolate(sizes, [2 + n**-0.25 + n**-0.5 for n in sizes], 14).describe())
    The values appear to tend to 2.0, with a gap like n^(-0.252).
    """
    x = [math.log(size.numerator) - math.log(size.denominator) for size in sizes[-4:]]
    v = [_CONTEXT.convert(value) for value in values[-4:]]
    if len(x) < 4 or min(x) <= 0 or not all(map(_CONTEXT.isfinite, v)):
        return Trend()
    noise = abs(v[-1]) * _CONTEXT.mpf(10) ** (2 - min(digits, 100))
    if abs(v[3] - v[2]) <= noise:
        return Trend(_ordinary(v[3]), _ordinary(noise))
    if all(value * v[3] > 0 for value in v):
        slopes = [float(_CONTEXT.log(v[k + 1] / v[k])) / (x[k + 1] - x[k]) for k in (1, 2)]
        is_power = _is_steady(slopes, (x[1] + x[2], x[2] + x[3]))
        if is_power or (abs(slopes[0]) > 1 and slopes[1] / slopes[0] > 1):
            limit = mpmath.mpf(0) if slopes[1] < 0 else mpmath.inf * int(_CONTEXT.sign(v[3]))
            return Trend(limit, None, slopes[1] if is_power else None)
    earlier, later = _fit(x[:3], v[:3]), _fit(x[1:], v[1:])
    if earlier and later and _is_steady((earlier[0], later[0]), (sum(x[:3]), sum(x[1:]))):
        return Trend(_ordinary(later[1]), _ordinary(abs(later[1] - earlier[1]) + noise), later[0])
    return Trend()


def _ordinary(value: Any) -> Any:
    return mpmath.mp.make_mpf(value._mpf_)


def _is_steady(exponents: Sequence[float], places: Sequence[float]) -> bool:
    if exponents[0] * exponents[1] <= 0:
        return False
    return abs(math.log(exponents[1] / exponents[0])) < _STEADY * math.log(places[1] / places[0])


def _fit(x: Sequence[float], v: Sequence[Any]) -> tuple[float, Any] | None:
    """The exponent p < 0 and the limit L for which L + C·exp(p·x) passes through three points."""
    first, second = x[1] - x[0], x[2] - x[1]
    # Steps that shrink by less than a hundredth are those of a logarithm.
    if v[1] == v[0] or not 0 < (ratio := (v[2] - v[1]) / (v[1] - v[0])) < 0.99 * second / first:
        return None
    target = float(_CONTEXT.log(ratio))
    low, high = (target - math.log(second / first) - 1) / first - 1, -1e-9
    for _ in range(70):
        p = (low + high) / 2
        is_below = p * first + math.log(math.expm1(p * second) / math.expm1(p * first)) < target
        low, high = (p, high) if is_below else (low, p)
    return p, v[2] + (v[2] - v[1]) / _CONTEXT.expm1(-p * second)
