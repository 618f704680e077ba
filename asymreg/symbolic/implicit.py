"""Constants that are given by the roots of an equation, and have no closed form."""

from functools import lru_cache
from itertools import pairwise
from typing import Any

import mpmath
import sympy

from asymreg.errors import UnsupportedError

_GRID = [k / 2 for k in range(-40, 41)]
"""Values of log u at which signs are compared."""


def brackets(expr: Any, u: Any) -> list[tuple[float, float]]:
    """The intervals of log u in which a formula in u alone changes sign."""
    sides = [(x, bool(expr.xreplace({u: sympy.exp(sympy.Float(x))}).evalf() > 0)) for x in _GRID]
    return [(low, high) for (low, first), (high, second) in pairwise(sides) if first != second]


class positive_root(sympy.Function):  # type: ignore[misc]
    """`positive_root(Lambda(u, f))` is the one u > 0 at which f changes sign."""

    def _eval_evalf(self, prec: int) -> Any:
        if self.free_symbols:
            return None
        return sympy.Float(_root(self.args[0], -(-prec // 256) * 256), precision=prec)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        shown = rf"\left\{{u > 0 : {printer._print(self.args[0].expr)} = 0\right\}}"
        return shown if exp is None else f"{shown}^{{{exp}}}"


class sum_over_roots(sympy.Function):  # type: ignore[misc]
    """`sum_over_roots(Lambda(x, f), Lambda(x, Q))` is the real sum of f over the roots of Q."""

    def _eval_evalf(self, prec: int) -> Any:
        if self.free_symbols:
            return None
        summand, polynomial = self.args
        digits = prec // 3 + 30
        values = (summand(root).evalf(digits) for root in _roots(polynomial, digits))
        return sympy.Float(sympy.Add(*map(sympy.re, values)), precision=prec)


@lru_cache(64)
def _roots(polynomial: Any, digits: int) -> Any:
    return sympy.Poly(polynomial.expr, *polynomial.variables).nroots(n=digits, maxsteps=500)


@lru_cache(64)
def _root(function: Any, bits: int) -> Any:
    (u,), context = function.variables, mpmath.MPContext()
    context.prec = bits + 30
    found = brackets(function.expr, u)
    if len(found) != 1:
        raise UnsupportedError("The rule's dominant balance does not have exactly one root here.")

    def value(log_u: Any) -> Any:
        point = sympy.Float(context.exp(log_u), precision=context.prec)
        return context.convert(function.expr.xreplace({u: point}).evalf(context.dps))

    scale, tolerance = abs(value(context.mpf(found[0][0]))), context.ldexp(1, -bits - 10)
    log_u = context.findroot(lambda x: value(x) / scale, found[0], solver="anderson", tol=tolerance)
    return context.exp(log_u)
