"""The value of a formula in moments at one λ, and cheaply again at others near it."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import gmpy2
import numpy as np

from asymreg.exact.balls import BALLS, Ball, each, real, working
from asymreg.exact.integral import Series
from asymreg.exact.landmarks import Landmark, where_equal
from asymreg.exact.quadrature import quadrature
from asymreg.exact.sampling import GUARD, Points, Reals
from asymreg.exact.summands import Problem, Slot, Written, written
from asymreg.language.evaluation import evaluate
from asymreg.language.tree import Node

_NEARBY = 0.06
"""How far log λ may move before the quadrature is laid out again."""


def combine(form: Written, lam: Ball, sums: Sequence[Ball], bits: int) -> Ball:
    """The formula's value from its sums, with room for terms of order n to cancel."""

    def lookup(leaf: Node) -> Ball:
        return sums[leaf.index] if isinstance(leaf, Slot) else lam

    with working(bits + GUARD + form.problem.n.bit_length()):
        value: Ball = evaluate(form.formula, BALLS, lookup)
    return value


class _Powers(dict[Fraction, Any]):
    """The powers of an array, each computed once, and by one product where it can be."""

    def __init__(self, base: Reals) -> None:
        super().__init__({Fraction(1): base})
        self._base = base

    def __missing__(self, exponent: Fraction) -> Any:
        if exponent.denominator == 1 and 1 < exponent < 20:
            self[exponent] = self[exponent - 1] * self._base
        else:
            self[exponent] = self._base ** real(exponent)
        return self[exponent]


class Evaluator:
    """A formula in moments as a function of λ, with its sums right to `bits`.

    Parameters
    ----------
    coarse
        Lay the quadrature out for this many bits only, and report rounding alone as the error.
        The value is then that for a slightly different spectrum, which is enough to tell the sign
        of a formula whose leading terms cancel on every spectrum.
    """

    def __init__(self, formula: Node, problem: Problem, bits: int, coarse: int = 0) -> None:
        self._formula, self._problem, self._bits, self._coarse = formula, problem, bits, coarse
        self._centre: Any = None

    def __call__(self, lam: Any, lam_noise: float = -math.inf) -> Ball:
        with working(self._bits + GUARD):
            shift = math.inf if self._centre is None else abs(float(gmpy2.log(lam / self._centre)))
            if shift > _NEARBY or (shift and not self._can_move):
                self._lay_out(lam)
                shift = 0.0
            ball = Ball(lam, lam_noise, exact=True)
            sums = self._sums(ball, shift) if self._form.summands else []
        return combine(self._form, ball, sums, self._bits)

    def _lay_out(self, lam: Any) -> None:
        problem, log_lam = self._problem, float(gmpy2.log(lam))
        form = written(self._formula, problem, from_n=log_lam > problem.log_range[0])
        self._form, self._centre = form, lam
        self._can_move = not form.weights_hold_lam and not any(s.r for s in form.summands)
        if form.summands:
            places, widths = where_equal(problem.decay, np.array([log_lam]), math.log(problem.n))
            landmarks = [*form.landmarks, Landmark(float(places[0]), float(widths[0]))]
            waves = [summand.wave for summand in form.summands]
            series = Series(self._sample, waves, landmarks, problem.n)
            self._rule = quadrature(series, self._coarse or self._bits)

    def _sample(self, points: Points) -> list[Reals]:
        lam = points.lam = self._centre
        decay = points.values(self._problem.decay)
        inverse = _Powers(real(1) / (decay + lam))
        has_log = any(summand.r for summand in self._form.summands)
        log_psi = -each(gmpy2.log1p, decay / lam) if has_log else decay
        rows = []
        for summand, weight in zip(self._form.summands, self._form.weights, strict=True):
            row = points.values(weight) * inverse[summand.degree]
            rows.append(row * log_psi**summand.r if summand.r else row)
        return [*rows, inverse[Fraction(1)]]

    def _sums(self, lam: Ball, shift: float) -> list[Ball]:
        rule = self._rule
        if shift:
            # Only (decay + λ)^(−degree) has changed since the terms were weighted.
            change = _Powers(real(1) / (rule.carried[0] * (lam.mid - self._centre) + real(1)))
        noise = rule.scale - self._bits - 4
        if not self._coarse:
            noise = np.logaddexp2(noise, rule.noise + shift * self._bits)
        drift = -lam.known_bits + (10 if self._form.weights_hold_lam else 0)
        sums = []
        for row, summand in enumerate(self._form.summands):
            terms = rule.terms[row] * change[summand.degree] if shift else rule.terms[row]
            factor = lam.mid ** real(summand.q)
            moved = rule.scale[row] + drift + math.log2(1 + 2 * abs(summand.degree) + summand.r)
            error = np.logaddexp2(noise[row], moved) + gmpy2.get_exp(factor)
            sums.append(Ball(gmpy2.fsum(terms) * factor, error))
        return sums
