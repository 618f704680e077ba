"""The orders of t at which an equation can change sign, as t falls through the powers of n.

At t = u·n^(−θ) each term of the equation, A n^level t^slope, is a line in θ, and the largest gives
the sign. A root can lie only where lines cross on top: Newton's polygon. Where t is constant, or
of order n^(−ν), a whole series of them does.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import reduce
from itertools import pairwise
from math import ceil, comb
from operator import add, mul
from typing import Any, NamedTuple

import sympy
from gmpy2 import mpq

from asymreg.errors import UnsupportedError
from asymreg.symbolic.coefficients import Coefficient, atom, opaque
from asymreg.symbolic.equations import MomentSymbol, for_small_t
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.scalars import Scalar
from asymreg.symbolic.series import LOG_LOG_N, Series, Term, monomial, raised, size_at, term
from asymreg.symbolic.setting import NeedMoreTerms, Setting
from asymreg.symbols import lam

U = sympy.Dummy("u", positive=True)

_0, _NEAR, _FAR = mpq(0), mpq(1, 10**12), mpq(1009, 7)
_HALF = mpq(51, 101)
_MAX_DEPTH = 10
NO_BALANCE = "The rule's equation has no simple dominant balance."


class Stretch(Enum):
    GROWING = "λ grows"
    CONSTANT = "λ tends to a constant"
    THEOREM = "the Theorem's hypotheses hold"
    LAST_DIRECTION = "λ is of order n^(−ν)"
    BEYOND = "λ falls faster than n^(−ν)"


class Cancelled(UnsupportedError):
    """All that is known of a series has cancelled, however many terms were taken."""


class Position(NamedTuple):
    """The order n^(−θ) log(n)^(−logs)."""

    theta: Scalar
    logs: Scalar = _0


@dataclass(frozen=True)
class Line:
    level: Scalar
    slope: Scalar
    logs: Scalar
    factor: Coefficient

    def side(self, setting: Setting) -> int:
        """Its sign, which that setting assumes from now on."""
        return Coefficient(setting, self.factor.terms).sign()

    def order_at(self, position: Position) -> tuple[Scalar, Scalar]:
        return self.level - self.slope * position.theta, self.logs - self.slope * position.logs


@dataclass(frozen=True)
class Vertex:
    """An order of t at which the dominant term changes, with those at larger and smaller t."""

    equation: Any
    position: Position
    above: Line
    below: Line


def trial(setting: Setting, position: Position) -> Series:
    """t = u times an order."""
    order = -position.theta, -position.logs, _0
    return setting.remembered(("trial", order), lambda: term(opaque(setting, U, 1), order))


def by_power_of_u(coefficient: Coefficient) -> dict[Scalar, Coefficient] | None:
    """A coefficient as Σ A u^power, from the highest power; None if u is anywhere else in it."""
    setting = coefficient.setting
    u = atom(setting, U, 1)
    if any(base is not u and base.expr.has(U) for base in coefficient.atoms):
        return None
    groups: dict[Scalar, dict[Any, Scalar]] = defaultdict(dict)
    for factors, rational in coefficient.terms.items():
        power = dict(factors).get(u, _0)
        groups[power][factors - {(u, power)}] = rational
    powers = sorted(groups, key=setting.at, reverse=True)
    parts = {power: Coefficient(setting, groups[power]) for power in powers}
    return {power: part for power, part in parts.items() if not part.is_zero()}


def leading(setting: Setting, series: Callable[[], Series]) -> Term:
    """The dominant term of a series, which is worked out to no more terms than that needs."""
    for size in (1, 2, 4, 8):
        with setting.working(size), suppress(NeedMoreTerms):
            return series().split()[0]
    raise Cancelled(
        "No term of the rule's equation stands out from what is not known of it: "
        "it cancels, or the signal's tail is not a series in powers of i and of log i."
    )


def dominant_term(sums: ModelSums, expr: Any, position: Position) -> Term:
    """That of an expression in moments, at t = u times an order."""
    setting, t = sums.setting, trial(sums.setting, position)
    return setting.remembered(
        ("dominant", expr, position), lambda: leading(setting, lambda: sums.evaluate(expr, t))
    )


def dominant_slope(sums: ModelSums, equation: Any, t: Series) -> Term:
    """The dominant term of an equation's derivative in log t."""
    # A relative change of 1/log log n is small, yet larger than any other correction.
    nudge = monomial(sums.setting, raised(LOG_LOG_N, -1))
    return leading(
        sums.setting,
        lambda: (sums.evaluate(equation, t + t * nudge) - sums.evaluate(equation, t)) / nudge,
    )


class Envelope:
    """The dominant terms of one equation, from t → ∞ down to far below n^(−ν).

    They are found by a scout, at the setting's point. The largest of some lines is convex, so if
    it is the same elsewhere at each vertex, it is the same in between.
    """

    def __init__(self, sums: ModelSums, equation: Any) -> None:
        self._sums, self._equation = sums, equation
        setting = sums.setting
        key = "scout", equation, setting.point, *setting.fixed.items()
        if setting.point and key not in setting.shared:
            setting.shared[key] = ModelSums(sums.model, setting.fresh(is_scouting=True))
        self._scout: ModelSums = setting.shared.get(key, sums)

    def vertices(self, stretch: Stretch) -> Iterator[Vertex]:
        """The vertices of one stretch, from the largest t down."""
        nu = self._sums.nu
        first, last = Position(_NEAR), Position(nu - _NEAR)
        match stretch:
            case Stretch.GROWING:
                return self._between(*self._outside(_0, -1))
            case Stretch.CONSTANT:
                return self._about(_0, (self._outside(_0, -1)[1], first))
            case Stretch.THEOREM:
                return self._between(first, last)
            case Stretch.LAST_DIRECTION:
                return self._about(nu, (last, self._outside(nu, 1)[1]))
        return self._between(*reversed(self._outside(nu, 1)))

    def _about(self, theta: Scalar, outer: tuple[Position, Position]) -> Iterator[Vertex]:
        """Where t is n^(−θ), up to a power of log n."""
        corner = Position(theta)
        # A line that is on top right up to the corner leaves no room for a power of log n.
        inner = [
            each if self._is_on_top(self._line(each), corner, self._sums) else Position(theta, logs)
            for each, logs in zip(outer, (-_NEAR, _NEAR), strict=True)
        ]
        yield from self._between(outer[0], inner[0])
        yield self._vertex(corner, *map(self._line, inner))
        yield from self._between(inner[1], outer[1])

    def _between(self, start: Position, stop: Position, *, depth: int = 0) -> Iterator[Vertex]:
        if start == stop:
            return
        above, below = self._line(start), self._line(stop)
        if not (gap := above.slope - below.slope):
            yield from self._along(start, stop)
            return
        if depth > _MAX_DEPTH:
            raise UnsupportedError(NO_BALANCE)
        meeting = Position((above.level - below.level) / gap, (above.logs - below.logs) / gap)
        is_inside = self._key(start) < self._key(meeting) < self._key(stop)
        if not (is_inside and self._is_on_top(above, meeting, self._scout)):
            middle = meeting if is_inside else _part_way(start, stop, _HALF)
            yield from self._between(start, middle, depth=depth + 1)
            yield from self._between(middle, stop, depth=depth + 1)
            return
        before, after = (Position(meeting.theta + each) for each in (-_NEAR, _NEAR))
        before = before if above.logs and self._key(start) < self._key(before) else start
        after = after if below.logs and self._key(after) < self._key(stop) else stop
        yield from self._along(start, before)
        yield self._vertex(meeting, self._line(before), self._line(after))
        yield from self._along(after, stop)

    def _along(self, start: Position, stop: Position) -> Iterator[Vertex]:
        """Where one line changes sign, as it can if it has log t = −θ log n + … in its factor."""
        setting, above, below = self._sums.setting, self._line(start), self._line(stop)
        degree = ceil(setting.at(above.logs))
        if degree > 1 and above.logs == below.logs and above.factor.terms != below.factor.terms:
            places = [_part_way(start, stop, mpq(k, degree)) for k in range(degree + 1)]
            if _most_roots([self._line(each).factor for each in places]) > 1:
                raise UnsupportedError(NO_BALANCE)
        if above.side(setting) != below.side(setting):
            ratio = (above.factor * below.factor**-1).scalar
            if ratio is None or above.logs != below.logs:
                raise UnsupportedError(NO_BALANCE)
            yield self._vertex(_part_way(start, stop, ratio / (ratio - 1)), above, below)

    def _vertex(self, position: Position, above: Line, below: Line) -> Vertex:
        return Vertex(self._form(position), position, above, below)

    def _outside(self, theta: Scalar, direction: int) -> tuple[Position, Position]:
        """A position so far out that the term on top there stays on top, and one next to θ."""
        setting = self._sums.setting
        # Far out, a whole power of t can cancel and hide the next behind its own terms.
        try:
            top = self._line(far := Position(theta + direction * _FAR))
        except UnsupportedError:
            top = self._line(far := Position(theta + direction * _FAR / 200))
        # Only a power with a symbol in it can make another term the steepest.
        if any(
            x.exp.free_symbols and x.base.has(lam, MomentSymbol)
            for x in self._equation.atoms(sympy.Pow)
        ):
            for part in sympy.Add.make_args(self._equation):
                dominant = dominant_term(self._scout, part, far)[1]
                for slope in by_power_of_u(dominant) or ():
                    setting.sign(top.slope - slope)
        is_alone = self._is_on_top(top, Position(theta), self._sums)
        return far, far if is_alone else Position(theta + direction * _NEAR)

    def _key(self, position: Position) -> tuple[Any, ...]:
        return tuple(map(self._sums.setting.at, position))

    def _form(self, position: Position) -> Any:
        is_beyond = self._key(position) > (self._sums.setting.at(self._sums.nu), 0)
        return for_small_t(self._equation) if is_beyond else self._equation

    def _is_on_top(self, line: Line, position: Position, sums: ModelSums) -> bool:
        top, _ = dominant_term(sums, self._form(position), position)
        return size_at(sums.setting, top)[:2] <= tuple(
            map(sums.setting.at, line.order_at(position))
        )

    def _line(self, position: Position) -> Line:
        """A term that is on top at a position."""
        (height, logs, _), coefficient = dominant_term(self._scout, self._form(position), position)
        if not (parts := by_power_of_u(coefficient)):
            raise UnsupportedError(NO_BALANCE)
        slope, part = next(iter(parts.items()))
        level, logs = height + slope * position.theta, logs + slope * position.logs
        self._sums.setting.adopt(self._scout.setting, unless=U)
        return Line(level, slope, logs, part)


def _part_way(start: Position, stop: Position, share: Scalar) -> Position:
    return Position(*(x + share * (y - x) for x, y in zip(start, stop, strict=True)))


def _most_roots(values: list[Coefficient]) -> int:
    """A bound on the roots in (0, 1) of the polynomial with these values at even steps.

    It is the number of changes of sign among its coefficients in Bernstein's basis.
    """
    d = len(values) - 1
    basis = sympy.Matrix(
        d + 1, d + 1, lambda j, k: comb(d, k) * (j / d) ** k * (1 - j / d) ** (d - k)
    )
    rows = [[mpq(x.p, x.q) for x in row] for row in basis.inv().tolist()]
    sums = [reduce(add, map(mul, values, row)) for row in rows]
    sides = [each.sign() for each in sums if not each.is_zero()]
    return sum(first != second for first, second in pairwise(sides))
