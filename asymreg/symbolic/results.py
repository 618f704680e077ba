"""What a derivation returns."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import mpmath
import sympy

from asymreg.display import Displayed
from asymreg.errors import InputError
from asymreg.language.inputs import as_count, as_rational
from asymreg.model.model import Model
from asymreg.symbolic import typeset


@dataclass(frozen=True, repr=False)
class Step:
    """One step of a derivation: what is done, and the formula that results."""

    text: str
    parts: tuple[Any, ...] = ()
    """The formula from left to right: SymPy expressions, and pairs of plain text and LaTeX."""

    @property
    def plain(self) -> str:
        return " ".join(x[0] if isinstance(x, tuple) else typeset.plain(x) for x in self.parts)

    @property
    def latex(self) -> str:
        return " ".join(x[1] if isinstance(x, tuple) else typeset.latex(x) for x in self.parts)

    def __repr__(self) -> str:
        return "\n    ".join(filter(None, (self.text, self.plain)))


@dataclass(frozen=True)
class Regime:
    """An expansion, and the values of the parameters for which it holds."""

    conditions: tuple[Any, ...]
    terms: tuple[Any, ...]
    """From the largest down."""
    remainder: Any
    """The order of what the terms leave out: 0 if nothing, n^−∞ or t^∞ if less than any power."""
    limit: Any
    """A constant or ±∞; None if that depends on the parameters."""

    @property
    def expr(self) -> Any:
        return sympy.Add(*self.terms)

    def typeset(self, form: str = "plain", *, remainder: bool = True) -> str:
        """The terms in order, with the remainder, as `"plain"` text or as `"latex"`."""
        show = getattr(typeset, form)
        parts = [show(term) for term in self.terms]
        if remainder and self.remainder != 0:
            order = show(self.remainder)
            parts.append(rf"O\left({order}\right)" if form == "latex" else f"O({order})")
        return typeset.signed_sum(parts) or "0"

    def in_decimals(self, form: str = "plain") -> str:
        """The terms with each constant factor as a decimal."""
        split = [
            term.as_independent(*term.free_symbols, as_Add=False)
            if term.free_symbols
            else (term, 1)
            for term in self.terms
        ]
        rounded = [
            (k if k.is_Rational and k.q < 1000 else k.evalf(8)) * order for k, order in split
        ]
        return replace(self, terms=tuple(rounded)).typeset(form, remainder=False)


@dataclass(frozen=True, repr=False)
class Derivation(Displayed):
    """The asymptotic expansion of a quantity as n → ∞, or of a sum as t → 0+.

    Attributes
    ----------
    expr
        The terms asked for, as a SymPy expression with no O-term. It is a `Piecewise` where the
        form depends on the parameters.
    remainder
        The order of what `expr` leaves out.
    conditions
        What was assumed, as SymPy relations.
    regimes
        Each form that the expansion takes, with its own conditions.
    steps
        The derivation, for a reader.
    notes
        Where a hypothesis fails, and any values of the parameters that are not covered.
    """

    view = "derivation"

    quantity: str
    quantity_latex: str
    model: Model | None
    variable: Any
    regimes: tuple[Regime, ...]
    conditions: tuple[Any, ...]
    steps: tuple[Step, ...]
    notes: tuple[str, ...]

    def _by_regime(self, attribute: str) -> Any:
        pieces = [(getattr(each, attribute), sympy.And(*each.conditions)) for each in self.regimes]
        if any(value is None for value, _ in pieces):
            return None
        is_on_wall = len(pieces) == 1 and pieces[0][1].has(sympy.Eq)
        if len({value for value, _ in pieces}) == 1 and not is_on_wall:
            return pieces[0][0]
        return sympy.Piecewise(*pieces, evaluate=False)

    @property
    def expr(self) -> Any:
        return self._by_regime("expr")

    @property
    def remainder(self) -> Any:
        return self._by_regime("remainder")

    @property
    def limit(self) -> Any:
        """The limit: a constant or ±∞; None if it depends on the parameters' values."""
        return self._by_regime("limit")

    @property
    def latex(self) -> str:
        """`expr` in LaTeX, with its terms from the largest down."""
        if isinstance(self.expr, sympy.Piecewise):
            return typeset.latex(self.expr)
        return typeset.signed_sum([typeset.latex(term) for term in self.regimes[0].terms]) or "0"

    def value(self, at: object = None, digits: int = 15, **parameters: object) -> Any:
        """`expr` at n (or t) = `at`, as an `mpmath.mpf`. c and σ are 1 unless they are given."""
        given = {"c": 1, "sigma": 1} | ({} if at is None else {self.variable.name: at}) | parameters
        numbers: dict[str, Fraction] = {name: as_rational(v, name) for name, v in given.items()}
        expr = self.expr
        if missing := sorted({each.name for each in expr.free_symbols} - numbers.keys()):
            raise InputError(f"Give {missing[0]} a value, as in value(..., {missing[0]}=2).")
        values = {each: sympy.Rational(numbers[each.name]) for each in expr.free_symbols}
        if isinstance(expr, sympy.Piecewise):
            expr = next((piece for piece, where in expr.args if where.xreplace(values)), sympy.nan)
        # With floats, SymPy does not look for exact roots of long numbers.
        precision = as_count(digits, "digits", 10_000)
        value = expr.xreplace({x: v.evalf(precision + 30) for x, v in values.items()}).evalf(
            precision
        )
        if not (value.is_Number and value.is_finite):
            raise InputError("The expansion does not hold at these values: see its conditions.")
        return mpmath.mp.make_mpf(sympy.Float(value, precision)._mpf_)
