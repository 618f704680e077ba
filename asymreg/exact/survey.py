"""A formula in moments at many λ at once, to a few digits: the map on which roots are sought.

The sums are taken as the precise ones are, by a head and an integral, but in logarithms of
floats and with a fixed rule.
"""

import math
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import gmpy2
import numpy as np

from asymreg.errors import UnsupportedError
from asymreg.exact.balls import Ball, each, working
from asymreg.exact.landmarks import Landmark, graded, where_equal
from asymreg.exact.sampling import GUARD, Floats, log_sizes, logarithms
from asymreg.exact.summands import Problem, Written, written
from asymreg.exact.sums import combine
from asymreg.exact.waves import Wave
from asymreg.exact.weights import end_correction, fade
from asymreg.language.tree import Node

BITS = 14
"""How many bits of each sum are trusted."""
_REACH = 3
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(5)
_BATCH, _MAX_HEAD, _MAX_DEPTH = 200, 400, 6000


@lru_cache(maxsize=64)
def distinct_levels(problem: Problem) -> Floats:
    """log(m_i²/n) for as many first directions as the filter can tell apart one by one."""
    count = min(problem.n, _MAX_HEAD)
    levels = problem.log_decay(np.log(np.arange(1.0, count + 1)))
    apart = np.flatnonzero(-np.diff(levels) > 1.2)
    return levels[: apart[-1] + 2 if len(apart) else 1]


def resolved_down_to(problem: Problem) -> float:
    """The log λ below which a steep spectrum has more steps than the survey takes one by one."""
    levels = distinct_levels(problem)
    return float(max(levels[-1], levels[0] - _MAX_DEPTH)) if len(levels) == _MAX_HEAD else -math.inf


@lru_cache(maxsize=64)
def _whole_indices(problem: Problem, wave: Wave | None, slowest: float) -> tuple[Any, ...]:
    """The head's length, log i and the weight at each whole index, and the wave's mean."""
    n, head = problem.n, max(16, len(distinct_levels(problem)))
    with working(64 + GUARD):
        fading = fade(slowest, BITS + 4).astype(float) if slowest else np.empty(0)
        span = max(_REACH, len(fading))
        if n <= 2 * (head + span) + 40:
            head, indices = n, list(range(1, n + 1))
            weights = wave_weights = np.ones(n)
        else:
            indices = [*range(1, head + span + 1), *range(n + 1 - span, n + _REACH + 1)]
            weights, wave_weights = np.zeros((2, len(indices)))
            weights[:head] = wave_weights[:head] = 1
            correction = end_correction(_REACH, 64)[:, 0].astype(float)
            weights[head - _REACH : head + _REACH] += correction
            # Past 10⁶ terms this end's correction is far below the accuracy sought.
            weights[-2 * _REACH :] -= correction * (n < 10**6)
            if slowest:
                wave_weights[head:-_REACH] = np.concatenate([fading, fading[::-1]])
        mean = float(wave.mean()) if wave else 1.0
        if wave:
            weights = weights * mean + (wave.at(indices).astype(float) - mean) * wave_weights
    return head, np.array([math.log(i) for i in indices]), weights, mean


def _integral_nodes(form: Written, head: int, log_lam: Floats) -> tuple[Floats, Floats]:
    """For each λ, Gauss nodes in u and their weights."""
    problem = form.problem
    if head == problem.n:
        return np.empty((len(log_lam), 0)), np.empty((len(log_lam), 0))
    low, high = math.log(head + 0.5), math.log(2 * problem.n + 1) - math.log(2)
    places, widths = where_equal(problem.decay, log_lam, high)
    fine = [Landmark(u, width / 2) for u, width in form.landmarks]
    ends = [Landmark(low, 0.5), Landmark(high, max(min(0.5, widths.min() / 2), 1e-3))]
    fixed = [low, *graded(fine + ends, low, high, ratio=2.5), high]
    # Edges on binary lattices let different λ share nodes, where the signal is costly.
    finest = np.floor(np.log2(np.minimum(widths, 4)))[:, None] - 1
    steps = 2.0 ** (finest + np.arange(max(1, math.log2(high - low) - finest.min())))
    nearest = np.round(places[:, None] / steps)
    parts = [np.tile(fixed, (len(log_lam), 1)), (nearest - 1) * steps, (nearest + 1) * steps]
    edges = np.sort(np.clip(np.hstack([*parts, nearest[:, :1] * steps[:, :1]]), low, high))
    half = np.diff(edges)[..., None] / 2
    nodes = edges[:, :-1, None] + half * (1 + _NODES)
    return nodes.reshape(len(log_lam), -1), (half * _WEIGHTS).reshape(len(log_lam), -1)


def _from_logs(factors: Floats, logs: Floats) -> Any:
    exponents = np.clip(np.nan_to_num(logs / math.log(2)), -1e9, 1e9)
    whole = np.floor(exponents)
    return (factors * np.exp2(exponents - whole)).astype(object) * each(
        gmpy2.exp2, whole.astype(int)
    )


def _sums(form: Written, log_lam: Floats) -> list[Ball]:
    problem, column = form.problem, log_lam[:, None]
    slowest = min((s.wave.frequency for s in form.summands if s.wave), default=0.0)
    head, whole, *_ = _whole_indices(problem, None, slowest)
    nodes, node_weights = _integral_nodes(form, head, log_lam)
    u = np.hstack([np.tile(whole, (len(log_lam), 1)), nodes])
    log_measure = np.hstack([np.zeros((len(log_lam), len(whole))), nodes + np.log(node_weights)])
    excess = problem.log_decay(u) - column
    # −log(1 − φ), by a form that is quicker than logaddexp.
    log_over_psi = np.maximum(excess, 0) + np.log1p(np.exp(-np.minimum(np.abs(excess), 700)))

    @cache
    def log_of(base: Node) -> tuple[Floats, Any]:
        return logarithms(((base, Fraction(1)),), u, column if form.weights_hold_lam else None)

    sums = []
    for wave, factors, q, degree, r in form.summands:
        logs, sign = log_measure - float(degree) * log_over_psi, (-1.0) ** r
        for base, exponent in factors:
            logs += float(exponent) * log_of(base)[0]
            sign = sign * log_of(base)[1] ** float(exponent)
        if r:
            logs += r * np.where(excess < -30, excess, np.log(log_over_psi))
        top = logs.max(axis=1)
        if np.isnan(top).all() and not form.weights_hold_lam:
            raise UnsupportedError("A sum's terms overflow, or have no real value, at some i.")
        terms = np.exp(np.maximum(logs - top[:, None], -700))
        *_, weights, mean = _whole_indices(problem, wave, slowest)
        weights = np.concatenate([weights, np.full(nodes.shape[1], mean)])
        top += float(q - degree) * log_lam
        noise = np.log2(terms @ np.abs(weights)) + top / math.log(2) - BITS
        sums.append(Ball(_from_logs((terms * sign) @ weights, top), noise))
    return sums


def survey(formula: Node, problem: Problem, log_lam: Floats) -> Floats:
    """Rows of the formula's sign, of log|value|, and of log(error), at each λ.

    The sign is 0 where it is uncertain, and NaN where the formula has no value.
    """
    result = np.empty((3, len(log_lam)))
    for from_n in (False, True):
        chosen = np.flatnonzero((log_lam > problem.log_range[0]) == from_n)
        for start in range(0, len(chosen), _BATCH):
            batch, form = chosen[start : start + _BATCH], written(formula, problem, from_n=from_n)
            with working(64):
                noise = log_lam[batch] / math.log(2) - 2 * BITS
                lam = Ball(_from_logs(np.ones(len(batch)), log_lam[batch]), noise)
                sums = _sums(form, log_lam[batch]) if form.summands else []
                value = combine(form, lam, sums, 2 * BITS)
                mid = np.broadcast_to(np.asarray(value.mid, dtype=object), batch.shape)
                sign = np.where(mid > 0, 1.0, -1.0) * value.has_sign
                is_undefined = ~(np.asarray(value.size) < np.inf) & (value.noise != np.inf)
                result[0, batch] = np.where(is_undefined, np.nan, sign)
                result[1, batch], result[2, batch] = log_sizes(mid), value.noise * math.log(2)
    return result
