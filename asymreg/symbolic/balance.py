"""The roots in u of an equation's dominant terms at a vertex.

Their number is proved where the signs of the terms settle it. Elsewhere a scan finds them, and
is repeated across the range of any symbols.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import sympy

from asymreg.errors import UnsupportedError
from asymreg.symbolic import scan
from asymreg.symbolic.coefficients import Atom, Coefficient
from asymreg.symbolic.envelope import (
    NO_BALANCE,
    Position,
    U,
    Vertex,
    by_power_of_u,
    dominant_slope,
    dominant_term,
    trial,
)
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.scalars import is_integer
from asymreg.symbolic.scan import Change, Values
from asymreg.symbolic.valuation import with_sample_signal


@dataclass(frozen=True)
class Crossing:
    """One root of an equation, to leading order."""

    equation: Any
    position: Position
    above: int
    """The equation's sign just above the root."""
    rank: int = 0
    """How many larger roots have the same order."""
    bracket: tuple[float, float] | None = None
    """A range of log u that holds it, if it is one of several that a scan found."""


class Balance:
    def __init__(self, sums: ModelSums, vertex: Vertex) -> None:
        self._sums, self.vertex, self.t = sums, vertex, trial(sums.setting, vertex.position)
        self.dominant = self.dominant_of(vertex.equation)

    def dominant_of(self, expr: Any) -> Coefficient:
        """The dominant term of another expression in moments, at this vertex."""
        return dominant_term(self._sums, expr, self.vertex.position)[1]

    def proved_crossings(self) -> list[Crossing] | None:
        vertex, count = self.vertex, self._proved_count()
        if count is None:
            return None
        if not count:
            return [] if len(set(self.ends(assume=False))) == 1 else None
        above, below = self.ends(assume=True)
        if above * (-1) ** count != below:
            raise UnsupportedError(NO_BALANCE)
        return [
            Crossing(vertex.equation, vertex.position, above * (-1) ** rank, rank)
            for rank in range(count)
        ]

    def ends(self, *, assume: bool) -> list[int]:
        """The signs for large and for small u."""
        setting = self._sums.setting if assume else self._sums.setting.fresh()
        return [self.vertex.above.side(setting), self.vertex.below.side(setting)]

    def _proved_count(self) -> int | None:
        setting = self._sums.setting
        if not (powers := by_power_of_u(self.dominant)):
            if plain_sign(self.dominant):
                return 0
            return len(set(self.ends(assume=True))) - 1 if self._is_monotone() else None
        # Descartes' rule of signs holds for any real powers.
        sides = [(power, part.sign()) for power, part in powers.items()]
        if len({side for _, side in sides}) > 1:
            for (high, _), (low, _) in pairwise(sides):
                setting.sign(high - low)
        variations = sum(first != second for (_, first), (_, second) in pairwise(sides))
        if variations <= 1:
            return variations
        square = discriminant(powers)
        return None if square is None or square.is_zero() else 1 + square.sign()

    def _is_monotone(self) -> bool:
        varying = [[x for x, _ in each if x.expr.has(U)] for each in self.dominant.terms]
        if all(varying) or max(map(len, varying)) > 1:
            return False
        return bool(plain_sign(dominant_slope(self._sums, self.vertex.equation, self.t)[1]))

    def changes(self, values: Values, *, closely: bool) -> list[Change]:
        """The changes of sign that a scan finds, from the largest u down."""
        formula = formula_of(self.dominant)
        if not closely:
            return scan.Scan.over(U, scan.REACHES[0]).changes(formula, values, closely=False)[0]
        above, below = self.ends(assume=False)
        for reach in scan.REACHES:
            found, ends = scan.Scan.over(U, reach).changes(formula, values, closely=True)
            if ends == [above, below]:
                return found
        raise UnsupportedError(NO_BALANCE)

    def crossing(self, changes: list[Change], rank: int) -> Crossing:
        low, high, above = changes[rank]
        bracket = (low, high) if len(changes) > 1 else None
        return Crossing(self.vertex.equation, self.vertex.position, above, rank, bracket)


def discriminant(powers: dict[Any, Coefficient]) -> Coefficient | None:
    """b² − 4ac, if Σ A u^power is a quadratic in some power of u."""
    if len(powers) != 3:
        return None
    (high, a), (middle, b), (low, c) = powers.items()
    return b * b + a * c * -4 if high + low == 2 * middle else None


def plain_sign(coefficient: Coefficient) -> int:
    """The sign that a coefficient has for every u, if its form shows one; otherwise 0."""
    return coefficient.sign() if _is_steady(coefficient) else 0


def _is_steady(coefficient: Coefficient) -> bool:
    def keeps_its_sign(base: Atom) -> bool:
        if base.sum_of is not None and base.expr.has(U):
            return _is_steady(base.sum_of)
        is_positive = isinstance(base.expr, sympy.Symbol | sympy.Sum | sympy.Integral | sympy.exp)
        return is_positive or not base.expr.has(U)

    if not any(base.expr.has(U) for base in coefficient.atoms):
        return True
    return coefficient.has_one_sign() and all(
        keeps_its_sign(base) or is_integer(power / 2)
        for monomial in coefficient.terms
        for base, power in monomial
    )


def without_shared_symbols(coefficient: Coefficient) -> Coefficient:
    """A coefficient less any positive factor, such as σ², that all its terms share."""
    shared = {
        each
        for each in frozenset.intersection(*coefficient.terms)
        if each[0].expr.is_Symbol and each[0].rational is None
    }
    terms = {monomial - shared: k for monomial, k in coefficient.terms.items()}
    return Coefficient(coefficient.setting, terms)


def formula_of(coefficient: Coefficient) -> Any:
    """A formula with a coefficient's sign, that a scan can evaluate."""
    return coefficient.setting.remembered(
        ("formula", coefficient),
        lambda: with_sample_signal(without_shared_symbols(coefficient).as_expr()),
    )


def sign_near(coefficient: Coefficient, change: Change, values: Values) -> int:
    """A coefficient's sign on both sides of a change; 0 if it has none."""
    return scan.sign_at(formula_of(coefficient), U, [change.low, change.high], values)
