"""A formula in moments, written out on one model at one n."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from asymreg.errors import InputError, UnsupportedError
from asymreg.exact.factors import Factors, factorised, prepared, product, pure_power
from asymreg.exact.landmarks import Landmark, landmarks_of, log_form
from asymreg.exact.sampling import Floats, logarithms
from asymreg.exact.waves import Wave, split_waves
from asymreg.language.calculus import LAM, PHI
from asymreg.language.moments import Moment, moments_in
from asymreg.language.tree import ONE, ZERO, Name, Node, Number, names_in, rewrite, substitute
from asymreg.model.model import Model


@dataclass(frozen=True)
class Problem:
    """A model of numbers, at one n."""

    model: Model
    n: int

    @cached_property
    def numbers(self) -> dict[str, Node]:
        values = {"c": Fraction(1), **self.model.values, "n": Fraction(self.n)}
        return {name: Number(value) for name, value in values.items()}

    @cached_property
    def decay(self) -> Node:
        """m_i²/n, so that φ = decay/(decay + λ)."""
        return prepared(self.model.decay)

    def log_decay(self, u: Floats) -> Floats:
        offset, factors = log_form(self.decay)
        return logarithms(factors, u)[0] + offset

    @cached_property
    def log_range(self) -> tuple[float, float]:
        """The values of log λ at which the filter cuts off at i = n and at i = 1."""
        last, first = self.log_decay(np.array([math.log(self.n), 0.0]))
        return float(last), float(first)


class Summand(NamedTuple):
    """wave(i) · factors(i) · λ^q (decay + λ)^(−degree) log(1 − φ)^r."""

    wave: Wave | None
    factors: Factors
    q: Fraction
    degree: Fraction
    r: int


@dataclass(frozen=True)
class Slot(Node):
    """The sum of the summand with this index."""

    index: int


@dataclass(frozen=True, eq=False)
class Written:
    """A formula in λ and `Slot`s, with every other name replaced by its number."""

    problem: Problem
    formula: Node
    summands: tuple[Summand, ...]

    @cached_property
    def weights(self) -> tuple[Node, ...]:
        return tuple(product(summand.factors) for summand in self.summands)

    @cached_property
    def weights_hold_lam(self) -> bool:
        return any("lam" in names_in(weight) for weight in self.weights)

    @cached_property
    def landmarks(self) -> tuple[Landmark, ...]:
        top = math.log(self.problem.n) + 1
        formulas = {self.problem.decay, *(base for s in self.summands for base, _ in s.factors)}
        return tuple(sorted({mark for formula in formulas for mark in landmarks_of(formula, top)}))


@lru_cache(maxsize=256)
def written(formula: Node, problem: Problem, *, from_n: bool) -> Written:
    """Write out a formula in moments.

    With `from_n`, Σ(1 − φ)^q is written n − Σφ(1 − φ)^k over k < q. Where most directions are
    filtered out, that n can then cancel exactly, at no cost in the precision of the sums.
    """
    slots: dict[Summand, Slot] = {}

    def slot(summand: Summand) -> Node:
        return slots.setdefault(summand, Slot(len(slots)))

    def total(summand: Summand) -> Node:
        wave, factors, q, degree, r = summand
        counts = not wave and pure_power(factors) == 0 and q == degree and not r
        if not counts or q.denominator != 1 or q < 0 or (q and not from_n):
            return slot(summand)
        scale, decay = factorised(problem.decay)
        rest = problem.numbers["n"]
        for k in range(int(q)):
            rest = rest - scale * slot(Summand(None, decay, Fraction(k), Fraction(k + 1), 0))
        return rest

    def spelt(moment: Moment) -> Node:
        value = ZERO
        for wave, smooth in split_waves(_weight(moment, problem)):
            scale, factors = factorised(smooth)
            summand = Summand(wave, factors, moment.q, moment.p + moment.q, moment.r)
            value = value + scale * total(summand)
        return problem.numbers["n"] ** moment.m2 * value

    sums: dict[Node, Node] = {moment: spelt(moment) for moment in moments_in(formula)}
    tree = _with_numbers(rewrite(formula, sums.get), problem)
    return Written(problem, prepared(tree), tuple(slots))


def _weight(moment: Moment, problem: Problem) -> Node:
    if moments_in(moment.extra):
        raise UnsupportedError("The exact layer cannot take a function of a sum inside a sum.")
    decay, h2 = problem.model.decay, problem.model.h2
    assert h2 is not None
    meanings = {
        ONE - PHI: LAM / (decay + LAM),
        PHI: decay / (decay + LAM),
        Name("m2"): Name("n") * decay,
        Name("h2"): h2,
    }
    weight = decay ** (moment.p + moment.m2) * h2**moment.h2 * rewrite(moment.extra, meanings.get)
    return _with_numbers(weight, problem)


def _with_numbers(formula: Node, problem: Problem) -> Node:
    tree = substitute(formula, problem.numbers)
    if missing := names_in(tree) - {"i", "lam"}:
        raise InputError(f"Numbers are needed here: give {min(missing)} a value.")
    return tree
