"""Every place where a formula in moments changes sign, over all λ."""

import math
from typing import Any, NamedTuple

import gmpy2
import numpy as np

from asymreg.errors import UnsupportedError
from asymreg.exact.balls import working
from asymreg.exact.landmarks import Landmark, graded, where_equal
from asymreg.exact.results import settled
from asymreg.exact.sampling import Floats
from asymreg.exact.summands import Problem, written
from asymreg.exact.sums import Evaluator
from asymreg.exact.survey import distinct_levels, resolved_down_to, survey
from asymreg.language.tree import Node

BEYOND = 30_000.0
"""How far log λ is followed past each end of the spectrum."""
DEEPEST = -2e7
"""The least log λ, below which products leave the range of MPFR's exponents."""
RESOLUTION = 0.03
_CANCELLING_REACH = 300.0
_SHARP_REACH = math.log(3000)
_MARGIN = 0.9
_RIPPLES, _MAX_DOUBTS = 60, 24
_MAX_POINTS = 20_000


class Crossing(NamedTuple):
    """A range of log λ over which the sign changes, and the best guess of where."""

    low: float
    high: float
    guess: float
    rises: bool


class Signs(NamedTuple):
    crossings: list[Crossing]
    seen: frozenset[float]
    """The signs that the formula takes anywhere."""


def find_crossings(formula: Node, problem: Problem) -> Signs:
    """The sign changes in order of λ, less those that are plainly poles."""
    x = _first_grid(formula, problem)
    signs, logs, _ = survey(formula, problem, x)
    with np.errstate(all="ignore"):
        while len(new := _finer(x, signs, logs, resolved_down_to(problem))):
            if len(x) > _MAX_POINTS:
                raise UnsupportedError("This rule's equation changes sign too often to be solved.")
            rows = np.hstack([[x, signs, logs], [new, *survey(formula, problem, new)[:2]]])
            x, signs, logs = rows[:, np.argsort(rows[0])]
        for index in _doubts(x, signs, problem):
            signs[index], logs[index] = sign_at(formula, problem, x[index]), np.nan
        x, signs, logs = (row[signs != 0] for row in (x, signs, logs))
        crossings = []
        for k in np.flatnonzero(signs[:-1] * signs[1:] < 0):
            is_pole = 0 < k < len(x) - 2 and logs[k - 1] < logs[k] and logs[k + 1] > logs[k + 2]
            if not is_pole or x[k + 1] - x[k] > RESOLUTION:
                share = np.nan_to_num(1 / (1 + np.exp(logs[k + 1] - logs[k])), nan=0.5)
                guess = x[k] + np.clip(share, 1e-3, 1 - 1e-3) * (x[k + 1] - x[k])
                crossings.append(Crossing(x[k], x[k + 1], guess, signs[k] < 0))
    return Signs(crossings, frozenset(signs[~np.isnan(signs)].tolist()))


def _first_grid(formula: Node, problem: Problem) -> Floats:
    last, first = problem.log_range
    turns = [u for u, _ in written(formula, problem, from_n=True).landmarks if u > 0]
    steps = distinct_levels(problem)
    # A criterion ripples only between directions that are well apart.
    steps = steps[np.append(True, -np.diff(steps) > 2.5)][:_RIPPLES]
    levels = [*steps, *problem.log_decay(np.array(turns)), max(last, DEEPEST)]
    low, high = max(last - BEYOND, DEEPEST), first + BEYOND
    landmarks = [Landmark(float(level), 1.0) for level in levels if low <= level]
    return np.array([low, *graded(landmarks, low, high, ratio=2), high])


def _finer(x: Floats, signs: Floats, logs: Floats, floor: float) -> Floats:
    """New points for each cell that holds a change of sign, or where log|value| bends.

    Far from a root one power of λ dominates, so log|value| is straight. Another power that takes
    over, even briefly, leaves a bend. Bends below `floor` are not followed.
    """
    widths, known = np.diff(x), np.where(np.abs(signs) == 1, logs, np.nan)
    chord = (known[:-2] * widths[1:] + known[2:] * widths[:-1]) / (widths[1:] + widths[:-1])
    bends = (np.abs(known[1:-1] - chord) > 0.25) & (x[1:-1] > floor)
    dips = bends & (known[1:-1] < np.minimum(known[:-2], known[2:]))
    dips = ((dips & (signs[1:-1] == signs[2:])) | (signs[1:-1] == 0)) & (signs[:-2] * signs[2:] > 0)

    def beside(points: Any) -> Any:
        return np.append(points, False) | np.append(False, points)

    is_undefined = np.isnan(signs)
    changes = (signs[:-1] * signs[1:] < 0) | (is_undefined[:-1] != is_undefined[1:])
    # A point that falls on a root has no sign, and must not hide the change.
    changes |= beside((signs[1:-1] == 0) & (signs[:-2] * signs[2:] != 0))
    wanted = ((changes | beside(bends)) & (widths > RESOLUTION)) | (beside(dips) & (widths > 1e-5))
    pieces = np.clip(np.ceil(widths / RESOLUTION), 4, np.where(changes, 12, 4)).astype(int)
    new = [x[k] + widths[k] * np.arange(1, pieces[k]) / pieces[k] for k in np.flatnonzero(wanted)]
    return np.concatenate([np.empty(0), *new])


def _doubts(x: Floats, signs: Floats, problem: Problem) -> list[int]:
    """The points of uncertain sign that deserve a precise look."""
    last, first = problem.log_range
    is_near = (x > last - _CANCELLING_REACH) & (x < first + _CANCELLING_REACH)
    uncertain = np.flatnonzero((signs == 0) & is_near)
    # A sharp cutoff far out, as an exponential spectrum has at a tiny λ, takes too many terms.
    places, widths = where_equal(problem.decay, x[uncertain], math.log(problem.n))
    uncertain = uncertain[(places < _SHARP_REACH) | (widths > 1e-3)]
    chosen: list[int] = []
    for run in np.split(uncertain, np.flatnonzero(np.diff(uncertain) > 1) + 1):
        if not len(run):
            continue
        before, after = max(run[0] - 1, 0), min(run[-1] + 1, len(x) - 1)
        if signs[before] * signs[after] < 0 and x[after] - x[before] < 10 * RESOLUTION:
            continue
        # Past the spectrum's ends the formula is a short power series, and one look will do.
        inside = run[(x[run] > last - _MARGIN) & (x[run] < first + _MARGIN)]
        chosen += inside[:: 1 + len(inside) // _MAX_DOUBTS].tolist()
        chosen += [run[0]] * bool(x[run[0]] <= last - _MARGIN) + [run[-1]] * bool(
            x[run[-1]] >= first + _MARGIN
        )
    # A steep spectrum has a doubtful plateau after every direction. The first ones matter most.
    far, near = chosen[:-_MAX_DOUBTS], chosen[-_MAX_DOUBTS:]
    return far[:: 1 + len(far) // _MAX_DOUBTS] + near


def sign_at(formula: Node, problem: Problem, log_lam: float) -> float:
    """The formula's sign, with the precision that it takes; 0 if none shows it."""
    last, first = problem.log_range
    outside = max(last - log_lam, log_lam - first, 0)
    coarse = 30 if outside >= _MARGIN else 0
    with working(64):
        lam = gmpy2.exp(log_lam)
    lost = 64 * math.ceil(min(outside, 2 * _CANCELLING_REACH) / math.log(2) / 64)
    most = 2 * lost + 200 + min(2 * problem.n.bit_length(), 400)
    value = settled(
        lambda bits: Evaluator(formula, problem, bits + 40 + lost, coarse)(lam), 2, most
    )
    with working(64):
        return float(gmpy2.sign(value.mid)) if value.has_sign else 0.0
