"""From a dominant balance to the whole series of the root, by Lagrange's inversion formula."""

from dataclasses import dataclass
from functools import cache
from math import factorial
from typing import Any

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
from asymreg.symbolic.envelope import Crossing, U, by_power_of_u, trial
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.scalars import Scalar
from asymreg.symbolic.series import Series, Term, compose, monomial, raised, term


@dataclass(frozen=True)
class Root:
    t: Series
    equation: Any
    guess: Series
    """u times the order of t."""
    balance: Term
    """The equation's dominant terms at the guess."""


def invert(sums: ModelSums, equation: Any, crossing: Crossing) -> Root:
    """Solve an equation near a crossing.

    Divided by one of its two dominant terms, it reads x = x₀ + ψ(x), where x = u^d and ψ is
    small. Then u = u₀ + Σ_k (d/dx)^(k−1) [ψ^k du/dx]/k!, at x₀.
    """
    setting = sums.setting
    gap = crossing.above.slope - crossing.below.slope
    logs = (crossing.above.logs - crossing.below.logs) / gap if gap else 0
    guess = trial(setting, crossing.theta, logs)
    (order, dominant), small = sums.evaluate(equation, guess).split()
    groups = by_power_of_u(dominant)
    if len(groups) != 2:
        raise UnsupportedError(
            f"{len(groups)} terms of the rule's equation balance at once; derive needs two."
        )
    (high, a), (low, b) = sorted(groups.items(), key=lambda each: -setting.at(each[0]))
    d, u = high - low, opaque(setting, U, 1)
    setting.sign(d)
    inverse = a**-1 * -1
    psi = small * term(inverse * u**-low, raised(order, -1))
    du_dx = u ** (1 - d) * (1 / d)
    at_root = _Substitution((b * inverse) ** (1 / d))

    def lagrange_term(k: int, power: Series) -> Series:
        series = power * (du_dx if k else u)
        for _ in range(k - 1):
            series = series.map(lambda each: _derivative(each) * du_dx)
        return series.map(at_root) * mpq(1, factorial(k))

    t = compose(psi, lagrange_term) * monomial(setting, guess.terms[0][0])
    return Root(t, equation, guess, (order, dominant))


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
