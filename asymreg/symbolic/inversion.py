"""From a dominant balance to the whole series of the root."""

from dataclasses import dataclass
from functools import cache
from math import factorial
from typing import Any

import sympy
from gmpy2 import mpq

from asymreg.errors import UnsupportedError
from asymreg.symbolic import special
from asymreg.symbolic.coefficients import (
    Coefficient,
    Monomial,
    atom,
    collect,
    constant,
    opaque,
    product,
)
from asymreg.symbolic.envelope import Crossing, U, by_power_of_u, sign_changes, trial
from asymreg.symbolic.equations import vanishes_for_constant_signal
from asymreg.symbolic.expansion import specialise, to_expr
from asymreg.symbolic.implicit import positive_root
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.scalars import Scalar
from asymreg.symbolic.series import (
    LOG_LOG_N,
    Series,
    Term,
    compare,
    compose,
    monomial,
    raised,
    term,
)
from asymreg.symbolic.setting import NeedMoreTerms
from asymreg.symbolic.tidy import term_expr
from asymreg.symbols import i


@dataclass(frozen=True)
class Root:
    t: Series
    equation: Any
    guess: Series
    """u times the order of t."""
    balance: Term
    """The equation's dominant terms at the guess."""


def invert(sums: ModelSums, equation: Any, crossing: Crossing) -> Root:
    """Solve an equation near a crossing."""
    gap = crossing.above.slope - crossing.below.slope
    logs = (crossing.above.logs - crossing.below.logs) / gap if gap else 0
    guess = trial(sums.setting, crossing.theta, logs)
    balance, small = sums.evaluate(equation, guess).split()
    groups = by_power_of_u(balance[1]) or {}
    ordered = sorted(groups.items(), key=lambda each: -sums.setting.at(each[0]))
    order = guess.terms[0][0]
    if len(ordered) == 2:
        t = _lagrange(ordered, small * monomial(sums.setting, raised(balance[0], -1)))
        t = _exact_if_it_is(sums, equation, t * monomial(sums.setting, order))
        return Root(t, equation, guess, balance)
    start = term(_only_root(balance[1], ordered), order)
    return Root(_term_by_term(sums, equation, start), equation, guess, balance)


def _exact_if_it_is(sums: ModelSums, equation: Any, t: Series) -> Series:
    """Drop the remainder of a root that a constant signal makes exact."""
    h2 = None if sums.model.h2 is None else specialise(to_expr(sums.model.h2), sums.setting.fixed)
    if len(t.terms) != 1 or h2 is None or h2.has(i):
        return t
    exact = Series(t.setting, t.terms)
    at = term_expr((exact * sums.c**-1).terms[0])
    return exact if vanishes_for_constant_signal(equation, h2, at, t.setting.fixed) else t


def _lagrange(dominant: list[tuple[Scalar, Coefficient]], small: Series) -> Series:
    """The root u of A u^high + B u^low + small.

    With x = u^d and d = high − low, that reads x = x₀ + ψ(x), and then
    u = u₀ + Σ_k (d/dx)^(k−1) [ψ^k du/dx]/k!, at x₀.
    """
    setting = small.setting
    (high, a), (low, b) = dominant
    d, u = high - low, opaque(setting, U, 1)
    setting.sign(d)
    inverse = a**-1 * -1
    psi = small * (inverse * u**-low)
    du_dx = u ** (1 - d) * (1 / d)
    at_root = _Substitution((b * inverse) ** (1 / d))

    def lagrange_term(k: int, power: Series) -> Series:
        series = power * (du_dx if k else u)
        for _ in range(k - 1):
            series = series.map(lambda each: _derivative(each) * du_dx)
        return series.map(at_root) * mpq(1, factorial(k))

    return compose(psi, lagrange_term)


def _only_root(dominant: Coefficient, powers: list[tuple[Scalar, Coefficient]]) -> Coefficient:
    """The positive root u of a balance of three terms or more; in closed form if quadratic."""
    if len(powers) == 3 and powers[0][0] + powers[2][0] == 2 * powers[1][0]:
        (high, a), (middle, b), (_, c) = powers
        radical = (b * b + a * c * -4) ** mpq(1, 2) * a.sign()
        return ((radical + b * -1) * (a * 2) ** -1) ** (1 / (high - middle))
    if len(sign_changes(dominant)) != 1:
        raise UnsupportedError("The rule's dominant balance does not have exactly one root.")
    u = sympy.Symbol("u", positive=True)
    function = sympy.Lambda(u, dominant.as_expr().xreplace({U: u}))
    return opaque(dominant.setting, positive_root(function), 1)


def _term_by_term(sums: ModelSums, equation: Any, t: Series) -> Series:
    """Improve a root by Newton's method with a fixed slope, one term at a time."""
    setting = sums.setting

    def residual(at: Series) -> Series:
        return sums.evaluate(equation, at).without_zeros()

    # A relative change of 1/log log n is small, yet larger than any other correction.
    nudge = monomial(setting, raised(LOG_LOG_N, -1))
    (order, coefficient), _ = residual(t + t * nudge).split()
    assumed = list(setting.inequalities)
    step = t * nudge * term(coefficient**-1 * -1, raised(order, -1))
    # The slope at the only root has the sign that the crossing gave it: that is no new assumption.
    setting.inequalities = assumed
    for _ in range(setting.size - 1):
        correction = residual(t) * step
        if not correction.terms:
            break
        t += Series(setting, correction.split()[:1])
    error = (residual(t) * step).bound()
    if any(compare(setting, t.terms[0][0], order) <= 0 for order in error.rest):
        raise NeedMoreTerms
    return t + error


def _split(monomial: Any, setting: Any) -> tuple[Scalar, Scalar, dict[Any, Scalar]]:
    """The powers of u and of log u in a monomial, and its other factors."""
    u, others = atom(setting, U, 1), dict(monomial)
    (log_u,) = special.log_atom(setting, u).atoms
    power, logs = others.pop(u, mpq(0)), others.pop(log_u, mpq(0))
    if any(base.expr.has(U) for base in others):
        raise UnsupportedError("The rule's equation has no expansion in powers of λ at its root.")
    return power, logs, others


def _derivative(coefficient: Coefficient) -> Coefficient:
    setting = coefficient.setting
    u = atom(setting, U, 1)
    (log_u,) = special.log_atom(setting, u).atoms
    parts: list[tuple[Monomial, Scalar]] = []
    for each, rational in coefficient.terms.items():
        power, logs, others = _split(each, setting)
        for lowered, factor in ((logs, power), (logs - 1, logs)):
            powers = others | {u: power - 1, log_u: lowered}
            parts += product(setting, powers, rational * factor).terms.items()
    return collect(setting, parts)


class _Substitution:
    """Puts a value in place of u."""

    def __init__(self, value: Coefficient) -> None:
        self._setting = value.setting

        @cache
        def factor(power: Scalar, logs: Scalar) -> Coefficient:
            logarithm = special.log(value) ** logs if logs else constant(value.setting, 1)
            return value**power * logarithm

        self._factor = factor

    def __call__(self, coefficient: Coefficient) -> Coefficient:
        parts: list[tuple[Monomial, Scalar]] = []
        for each, rational in coefficient.terms.items():
            power, logs, others = _split(each, self._setting)
            parts += self._factor(power, logs).products(product(self._setting, others, rational))
        return collect(self._setting, parts)
