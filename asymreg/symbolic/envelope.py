"""Where an equation changes sign as t = u·n^(−θ) falls through the powers of n.

Each term of the equation, A n^level t^slope, is a line in θ, and the largest gives the sign. A
root can lie only where two lines of opposite sign cross on top: Newton's polygon.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import sympy
from gmpy2 import mpq

from asymreg.errors import UnsupportedError
from asymreg.symbolic.coefficients import Coefficient, atom, opaque
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.scalars import Scalar
from asymreg.symbolic.series import Series, size_at, term
from asymreg.symbolic.setting import NeedMoreTerms, Setting

U = sympy.Dummy("u", positive=True)

_NEAR = mpq(1, 10**12)
_FAR = mpq(1009, 7)
_MAX_DEPTH = 10


@dataclass(frozen=True)
class Line:
    level: Scalar
    slope: Scalar
    logs: Scalar
    side: int


@dataclass(frozen=True)
class Crossing:
    theta: Scalar
    above: Line
    """The dominant term at larger t."""
    below: Line


def trial(setting: Setting, theta: Scalar, logs: Scalar = 0) -> Series:
    """t = u·n^(−θ) log(n)^(−logs)."""
    return term(opaque(setting, U, 1), (-theta, -logs * mpq(1), mpq(0)))


def by_power_of_u(coefficient: Coefficient) -> dict[Scalar, Coefficient]:
    setting = coefficient.setting
    u = atom(setting, U, 1)
    if any(base is not u and base.expr.has(U) for base in coefficient.atoms):
        raise UnsupportedError("The dominant balance is transcendental, and has no closed form.")
    groups: dict[Scalar, dict[Any, Scalar]] = defaultdict(dict)
    for monomial, rational in coefficient.terms.items():
        power = dict(monomial).get(u, mpq(0))
        groups[power][monomial - {(u, power)}] = rational
    parts = {power: Coefficient(setting, terms) for power, terms in groups.items()}
    return {power: part for power, part in parts.items() if not part.is_zero()}


def scout(sums: ModelSums, expr: Any, t: Series) -> Series:
    """The first terms of an expression at the setting's point alone, which is quick."""
    for size in (2, 4, 8):
        try:
            with sums.setting.working(size, scouting=True):
                series = sums.evaluate(expr, t).without_zeros()
                series.split()
                return series
        except NeedMoreTerms:
            continue
    raise UnsupportedError("The rule's equation cancels to every order that was examined.")


class Envelope:
    """The dominant terms of one equation, from t → ∞ down to far below n^(−ν)."""

    def __init__(self, sums: ModelSums, equation: Any) -> None:
        self._sums, self._equation = sums, equation
        self._lines_at = cache(self._find_lines)
        nu = sums.setting.at(sums.nu)
        self.knots = [-_FAR, -_NEAR, _NEAR, nu - _NEAR, nu + _NEAR, nu + _FAR]
        """The stretches between these are: λ grows, is constant, is as the Theorem assumes,
        is of order n^(−ν), and is smaller still."""

    def line(self, theta: Any) -> Line:
        return self._lines_at(theta)[0]

    def _find_lines(self, theta: Any) -> list[Line]:
        setting = self._sums.setting
        t = setting.remembered(("trial", theta), lambda: trial(setting, theta))
        terms = scout(self._sums, self._equation, t).terms
        return [
            Line(order[0] + slope * theta, slope, order[1], part.sign())
            for order, coefficient in terms
            if size_at(setting, order) == size_at(setting, terms[0][0])
            for slope, part in by_power_of_u(coefficient).items()
        ]

    def crossings(self, stretch: int) -> Iterator[Crossing]:
        """The changes of sign in one stretch, from the largest t down."""
        start, stop = self.knots[stretch : stretch + 2]
        start = self._furthest(stop, -1) if stretch == 0 else start
        stop = self._furthest(start, 1) if stretch == 4 else stop
        above, below = self.line(start), self.line(stop)
        if stretch % 2 == 0:
            yield from self._between(start, above, stop, below, _MAX_DEPTH)
        elif above.side != below.side:
            yield Crossing(mpq(0) if stretch == 1 else self._sums.nu, above, below)

    def _furthest(self, theta: Any, direction: int) -> Any:
        # Far out, a whole power of t can cancel (as in GCV) and hide the next behind its own terms.
        try:
            self.line(theta + direction * _FAR)
        except UnsupportedError:
            return theta + direction * _FAR / 200
        return theta + direction * _FAR

    def _between(
        self, start: Any, above: Line, stop: Any, below: Line, depth: int
    ) -> Iterator[Crossing]:
        at = self._sums.setting.at
        if above == below:
            return
        if not depth or at(above.slope) == at(below.slope):
            raise UnsupportedError("The rule's equation has no simple dominant balance.")
        theta = (above.level - below.level) / (above.slope - below.slope)
        here = at(theta) if start < at(theta) < stop else (start + stop) / 2
        lines = self._lines_at(here)
        if here != at(theta) or at(lines[0].level - lines[0].slope * here) != at(
            above.level - above.slope * here
        ):
            yield from self._between(start, above, here, lines[0], depth - 1)
            yield from self._between(here, lines[0], stop, below, depth - 1)
        elif above.side != below.side:
            yield Crossing(theta, above, below)
        elif any(line.side != above.side for line in lines):
            raise UnsupportedError("Three terms of the rule's equation balance at once.")
