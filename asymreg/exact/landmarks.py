"""Where a summand changes its behaviour, and grids that are fine only near such places.

All positions are values of u = log i. A formula such as 1 + t·i^ν turns where its two parts are
equal, and has its nearest zeros there, π/ν off the real axis.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from asymreg.errors import UnsupportedError
from asymreg.exact.balls import real, working
from asymreg.exact.factors import Factors, factorised, is_positive, pure_power, varies
from asymreg.exact.sampling import GUARD, QUICK, Floats, Points, constant, log_sizes, logarithms
from asymreg.language.tree import ZERO, Call, Name, Node, rewrite, walk

_TURNING_FUNCTIONS = ("exp", "expm1", "log1p", "sin", "cos", "tan", "Gamma", "zeta")
_LAST_SPIKE = math.log(50_000)


class Landmark(NamedTuple):
    """A place, and how far from it the summand keeps one form."""

    u: float
    width: float


@lru_cache(maxsize=1024)
def log_form(formula: Node) -> tuple[float, Factors]:
    """The logarithm of a formula's constant factor, and its other factors."""
    coefficient, factors = factorised(formula)
    with working(64 + GUARD):
        return float(log_sizes(np.array([constant(coefficient)]))[0]), factors


@lru_cache(maxsize=1024)
def landmarks_of(formula: Node, top: float) -> tuple[Landmark, ...]:
    """The places up to `top` where two added parts, or an argument and 1, are of equal size."""
    found = []
    for node in dict.fromkeys(walk(formula)):
        if not isinstance(node, Call) or not varies(node) or Name("lam") in walk(node):
            continue
        if node.function in ("+", "-"):
            for u, width in _unit_crossings(node.args[0] / node.args[1], top):
                is_spike = 0 < u < top and not is_positive(node) and _is_spike(formula, node, u)
                found.append(Landmark(u, math.exp(-min(u, 700)) if is_spike else width))
        elif node.function in _TURNING_FUNCTIONS:
            share = 1 if node.function == "log1p" else 0.5
            found += [Landmark(u, width * share) for u, width in _unit_crossings(node.args[0], top)]
    return tuple(dict.fromkeys(found))


def _is_spike(formula: Node, difference: Call, u: float) -> bool:
    """Whether a formula peaks where a difference vanishes, more narrowly than floats can place."""
    if Name("lam") in walk(formula):
        return False
    at_zero = rewrite(formula, lambda node: ZERO if node == difference else None)
    with working(64 + GUARD):
        point = Points([real(u)], logs=True)
        part, gap, near, peak = (
            abs(point.ball(each).mid[0])
            for each in (difference.args[0], difference, formula, at_zero)
        )
        is_spike = bool(gap < part / 2 and peak > 10 * near)
    if is_spike and u > _LAST_SPIKE:
        raise UnsupportedError(
            f"A sum's terms have a pole or a sharp peak near i = 1e{u / math.log(10):.0f}, "
            "which is too far out to be summed term by term."
        )
    return is_spike


def _unit_crossings(ratio: Node, top: float) -> Iterable[tuple[float, float]]:
    offset, factors = log_form(ratio)
    power = pure_power(factors)
    if power == 0 or not math.isfinite(offset):
        return ()
    if power is not None:
        return [(-offset / float(power), math.pi / abs(float(power)))]
    grid = _search_grid(top)
    logs = logarithms(factors, grid, most=QUICK)[0] + offset
    grid, logs = grid[~np.isnan(logs)], logs[~np.isnan(logs)]
    # A ratio that only hovers about 1, as in 1/i − 1/(i + 1), marks no place.
    grid, logs = grid[np.abs(logs) > 1e-6], logs[np.abs(logs) > 1e-6]
    cells = np.flatnonzero(logs[:-1] * logs[1:] < 0)
    u, widths = _locate(factors, np.full(len(cells), -offset), grid[cells], grid[cells + 1])
    return zip(u.tolist(), widths.tolist(), strict=True)


def _search_grid(top: float) -> Floats:
    return np.geomspace(1, top + 1, 2 + math.ceil(4 * math.log(top + 1))) - 1


def where_equal(decay: Node, levels: Floats, top: float) -> tuple[Floats, Floats]:
    """Where the logarithm of a decreasing formula passes each level, and the widths there."""
    offset, factors = log_form(decay)
    power = pure_power(factors)
    if power is not None:
        return (levels - offset) / float(power), np.full(len(levels), -math.pi / float(power))
    grid = _search_grid(top + 2)
    logs = logarithms(factors, grid)[0] + offset
    targets = np.clip(levels, logs[-1], logs[0])
    cells = np.clip(np.searchsorted(-logs, -targets), 1, len(grid) - 1)
    return _locate(factors, targets - offset, grid[cells - 1], grid[cells])


def _locate(factors: Factors, levels: Floats, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Narrow each bracket, by false position and halving in turn, until the slope is settled."""
    low, high = low.copy(), high.copy()
    at_low, at_high = (logarithms(factors, u, most=QUICK)[0] - levels for u in (low, high))
    with np.errstate(all="ignore"):
        for step in range(100):
            wide = np.flatnonzero(np.abs(at_high - at_low) > 4)
            if not len(wide):
                break
            # On this scale both a power and an exponential are nearly straight.
            a, b, level = (np.arcsinh(v[wide] + levels[wide]) for v in (at_low, at_high, 0 * low))
            share = np.clip((level - a) / (b - a), 0.02, 0.98) if step % 3 < 2 else 0.5
            u = low[wide] + share * (high[wide] - low[wide])
            value = logarithms(factors, u, most=QUICK)[0] - levels[wide]
            is_low = value * at_low[wide] > 0
            low[wide[is_low]], at_low[wide[is_low]] = u[is_low], value[is_low]
            high[wide[~is_low]], at_high[wide[~is_low]] = u[~is_low], value[~is_low]
        share = np.nan_to_num(np.clip(at_low / (at_low - at_high), 0, 1))
        widths = np.nan_to_num(math.pi * (high - low) / np.abs(at_high - at_low), nan=1.0)
    return low + share * (high - low), np.clip(widths, 1e-12, 1e6)


def graded(landmarks: Sequence[Landmark], low: float, high: float, ratio: float) -> list[float]:
    """Points between `low` and `high` whose distances from the landmarks grow by `ratio`."""
    offsets = [(u, width, 0.0) for u, width in landmarks]
    for u, width in landmarks:
        steps = math.log(max(high - u, u - low, width) / width, ratio)
        offsets += [
            (u, width, s * width * ratio**k) for k in range(int(steps) + 1) for s in (1, -1)
        ]
    inside = sorted((u + d, abs(d) + width) for u, width, d in offsets if low < u + d < high)
    if not inside:
        return []
    places, widths = np.array(landmarks).T
    finest = (np.abs(np.array(inside)[:, :1] - places) + widths).min(axis=1)
    points = [low]
    for (point, scale), least in zip(inside, finest.tolist(), strict=True):
        if scale <= least * 1.001 and min(point - points[-1], high - point) > 0.2 * scale:
            points.append(point)
    return points[1:]
