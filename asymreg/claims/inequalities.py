"""Searching a region for a point where an assumption that is not algebraic fails.

A sign such as that of (2ν(ν+1)/(ν−1))^(ν/(2ν+1)) − 2 cannot be settled by cells. It is sampled
instead, from a millionth of the way to each edge, and the least margins are followed downhill.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, product
from math import exp, inf, log
from typing import Any

import mpmath
import sympy
from gmpy2 import mpq

from asymreg.claims.instances import Values, instance, on_walls, simple_points, values_at
from asymreg.claims.subjects import Subject
from asymreg.errors import AsymregError, UnsupportedError
from asymreg.language import scopes
from asymreg.language.inputs import as_tree
from asymreg.model.precision import precise_arithmetic, precise_value
from asymreg.symbolic import typeset
from asymreg.symbolic.cells import points_at
from asymreg.symbolic.regimes import Region

_SAMPLES = 150
_EDGE, _MIDDLE = 14.0, 5.0
"""Coordinates are logits of the share of the way across a cell."""
_TOUCHING = 1e-9
_CONTEXT = mpmath.MPContext()
_CONTEXT.dps = 40
_ARITHMETIC = precise_arithmetic(_CONTEXT)


@dataclass(frozen=True)
class Survey:
    points: int
    suspects: list[Subject]
    """Instances where the inequality fails, or all but fails."""


def survey(subject: Subject, region: Region[Any], positive: Any) -> Survey:
    """Look for where an expression that should be positive is not."""
    setting = region.setting
    sums = {b: k for b, k in setting.signal_sums.items() if positive.has(b)}
    parameters = set(setting.ring.symbols)
    units = sorted(x.name for x in positive.free_symbols - parameters - sums.keys())
    renamed = positive.xreplace(dict.fromkeys(sums, sympy.Symbol("b")))
    try:
        parts = [as_tree(part, scopes.ARGUMENT) for part in sympy.Add.make_args(renamed)]
    except AsymregError:
        parts = []
    if len(sums) > 1 or not parts or set(units) - {"c", "sigma"}:
        raise UnsupportedError(f"The claim turns on whether {typeset.plain(positive)} > 0.")
    scales = [*units, *"b" * len(sums)]
    seen: list[tuple[float, Values]] = []

    def margin(values: Values) -> float:
        numbers = {name: _ARITHMETIC.number(value) for name, value in values.items()}
        try:
            terms = [precise_value(part, _ARITHMETIC, numbers) for part in parts]
            result = float(sum(terms) / sum(map(abs, terms)))
        except (ArithmeticError, TypeError, ValueError):
            result = 0.0
        seen.append((result, values))
        return result

    def margin_at(place: tuple[float, ...]) -> float:
        shares = [mpq(round(10**12 / (1 + exp(-x))), 10**12) for x in place[len(scales) :]]
        sizes = {
            name: Fraction(f"{exp(2 * x):.8g}") for name, x in zip(scales, place, strict=False)
        }
        walls = frozenset(wall for wall, side in region.signs.items() if side)
        points = (on_walls(region, point) for point in points_at(walls, shares))
        return min(
            (margin(sizes | values_at(region, p)) for p in points if p is not None), default=inf
        )

    plain_sizes = product([Fraction(1), Fraction(100), Fraction(1, 100)], repeat=len(scales))
    for point, sizes in islice(product(islice(simple_points(region), 60), plain_sizes), _SAMPLES):
        margin(dict(zip(scales, sizes, strict=True)) | values_at(region, point))
    failures = [values for value, values in seen if value < 1e-30]
    for reach, least in ((_MIDDLE, _TOUCHING), (_EDGE, 0.0)):
        if not failures:
            start = len(seen)
            _search(margin_at, len(scales) + len(parameters), reach)
            failures = [values for value, values in seen[start:] if value <= least]
    # The mildest parameters make the best witness, but may fail by too little to show.
    failures.sort(key=_extremity)
    chosen = [failures[k] for k in sorted({0, len(failures) // 8, len(failures) // 2}) if failures]
    suspects = []
    for values in (rounded for each in chosen for rounded in _roundings(each)):
        point = tuple(mpq(values[x.name]) for x in setting.ring.symbols)
        if on_walls(region, point) == point and margin(values) <= _TOUCHING:
            suspects.append(values)
    return Survey(len(seen), [_instance(subject, region, values, sums) for values in suspects])


def _extremity(values: Values) -> float:
    distances = (abs(value - 1 if name == "nu" else value) for name, value in values.items())
    return sum(abs(log(distance or 1)) for distance in distances)


def _search(margin: Callable[[tuple[float, ...]], float], dimension: int, reach: float) -> None:
    generator = random.Random(0)
    places = [
        tuple(generator.uniform(-reach, reach) for _ in range(dimension)) for _ in range(_SAMPLES)
    ]
    least, place = min((margin(place), place) for place in places)
    step = 1.0
    for _ in range(60):
        moves = [
            tuple(max(-reach, min(reach, x + side * step * (j == k))) for j, x in enumerate(place))
            for k in range(dimension)
            for side in (1, -1)
        ]
        best = min((margin(move), move) for move in moves)
        least, place, step = (*best, step) if best[0] < least else (least, place, step / 3)
        if step < 1e-7 or least < -0.01:
            return


def _roundings(values: Values) -> Iterator[Values]:
    tried = []
    for digits in (1, 2, 4, 30):
        rounded = {name: Fraction(f"{float(value):.{digits}g}") for name, value in values.items()}
        if (simpler := values if digits == 30 else rounded) not in tried:
            tried.append(simpler)
            yield simpler


def _instance(
    subject: Subject, region: Region[Any], values: Values, sums: dict[Any, Any]
) -> Subject:
    """The instance at a point, with a signal whose b_k is about the value sampled for it."""
    known = (
        {"c": Fraction(1), "sigma": Fraction(1)}
        | values
        | (subject.model.values if subject.model else {})
    )
    amplitude = Fraction(1)
    for k in sums.values():
        amplitude = Fraction(
            f"{float(values['b']) / float(known['c']) ** float(region.setting.at(k)):.3g}"
        )
    return instance(subject, region, known, amplitude)
