"""Where an equation changes sign as t = u·n^(−θ) falls through the powers of n.

Each term of the equation, A n^level t^slope, is a line in θ, and the largest gives the sign. A
root can lie only where two lines of opposite sign cross on top: Newton's polygon.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Any

import sympy
from gmpy2 import mpq

from asymreg.errors import UnsupportedError
from asymreg.model.model import Model
from asymreg.symbolic.cells import Point
from asymreg.symbolic.coefficients import Coefficient, atom, opaque
from asymreg.symbolic.implicit import brackets
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.scalars import Scalar
from asymreg.symbolic.series import Series, Term, size_at, term
from asymreg.symbolic.setting import NeedMoreTerms, Setting
from asymreg.symbolic.valuation import at_sample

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


@dataclass(frozen=True)
class _Probe:
    """The dominant terms at one θ: their power of n, their lines, and their sum."""

    height: Any
    lines: tuple[Line, ...]
    whole: Coefficient


def trial(setting: Setting, theta: Scalar, logs: Scalar = 0) -> Series:
    """t = u·n^(−θ) log(n)^(−logs)."""
    return term(opaque(setting, U, 1), (-theta, -logs * mpq(1), mpq(0)))


def by_power_of_u(coefficient: Coefficient) -> dict[Scalar, Coefficient] | None:
    """A coefficient as Σ A u^power; None if u is also under a root or a logarithm."""
    setting = coefficient.setting
    u = atom(setting, U, 1)
    if any(base is not u and base.expr.has(U) for base in coefficient.atoms):
        return None
    groups: dict[Scalar, dict[Any, Scalar]] = defaultdict(dict)
    for monomial, rational in coefficient.terms.items():
        power = dict(monomial).get(u, mpq(0))
        groups[power][monomial - {(u, power)}] = rational
    parts = {power: Coefficient(setting, terms) for power, terms in groups.items()}
    return {power: part for power, part in parts.items() if not part.is_zero()}


@lru_cache(512)
def _scout(
    model: Model, equation: Any, ring: Any, point: Point, fixed: tuple[Any, ...]
) -> ModelSums:
    """A setting of its own for each equation, which remembers what it has seen for later calls."""
    return ModelSums(model, Setting(ring, point, dict(fixed), 2, inf, is_scouting=True))


def _dominant_terms(scout: ModelSums, equation: Any, theta: Any) -> list[Term]:
    setting, t = scout.setting, trial(scout.setting, theta)
    for size in (2, 4, 8):
        with setting.working(size), suppress(NeedMoreTerms):
            series = scout.evaluate(equation, t).without_zeros()
            top = size_at(setting, series.split()[0][0])
            return [each for each in series.terms if size_at(setting, each[0]) == top]
    raise UnsupportedError(
        "No term of the rule's equation stands out from what is not known of it: "
        "it cancels, or the signal's tail is not a series in powers of i and of log i."
    )


class Envelope:
    """The dominant terms of one equation, from t → ∞ down to far below n^(−ν)."""

    def __init__(self, sums: ModelSums, equation: Any) -> None:
        setting = sums.setting
        self._sums, self._equation = sums, equation
        self._scout = _scout(
            sums.model, equation, setting.ring, setting.point, tuple(setting.fixed.items())
        )
        nu = setting.at(sums.nu)
        self.knots = [-_FAR, -_NEAR, _NEAR, nu - _NEAR, nu + _NEAR, nu + _FAR]
        """The stretches between these are: λ grows, is constant, is as the Theorem assumes,
        is of order n^(−ν), and is smaller still."""

    def line(self, theta: Any) -> Line:
        """The dominant term at a θ where there is only one."""
        lines = self._probe(theta).lines
        if not lines:
            raise UnsupportedError("The rule's equation has no simple dominant balance.")
        return lines[0]

    def _probe(self, theta: Any) -> _Probe:
        scout = self._scout.setting
        scout.deadline = self._sums.setting.deadline
        probe = scout.remembered(("probe", theta), lambda: self._look(theta))
        self._sums.setting.adopt(scout)
        return probe

    def _look(self, theta: Any) -> _Probe:
        terms = _dominant_terms(self._scout, self._equation, theta)
        lines = tuple(
            Line(order[0] + slope * theta, slope, order[1], part.sign())
            for order, coefficient in terms
            for slope, part in (by_power_of_u(coefficient) or {}).items()
        )
        at = self._scout.setting.at
        whole = sum((coefficient for _, coefficient in terms[1:]), terms[0][1])
        return _Probe(at(terms[0][0][0]), lines, whole)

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
        probe = self._probe(theta if here == at(theta) else here)
        if here != at(theta) or probe.height != at(above.level - above.slope * here):
            middle = self.line(here)
            yield from self._between(start, above, here, middle, depth - 1)
            yield from self._between(here, middle, stop, below, depth - 1)
        elif above.side != below.side:
            yield Crossing(theta, above, below)
        elif {line.side for line in probe.lines} != {above.side} and sign_changes(probe.whole):
            raise UnsupportedError(
                "The rule has two roots of the same order, and derive needs one."
            )


def sign_changes(coefficient: Coefficient) -> list[tuple[float, float]]:
    """Brackets of the roots in u of a coefficient, at the setting's point."""
    return brackets(at_sample(coefficient.as_expr(), coefficient.setting, 20, keep=U), U)
