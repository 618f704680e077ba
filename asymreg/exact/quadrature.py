"""Any long sum of smooth terms, as a short weighted sum.

The first terms are taken one by one. The rest are an integral over u = log i, with an
Euler–Maclaurin correction at each end. The integral's panels widen geometrically away from the
summand's landmarks, so their number grows only like log log n. Each panel and each correction
measures its own error, and is refined until that is small enough.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import gmpy2
import numpy as np

from asymreg.errors import InputError, UnsupportedError
from asymreg.exact.balls import precision, real, size_of
from asymreg.exact.landmarks import Landmark, graded
from asymreg.exact.sampling import Floats, Points, Reals
from asymreg.exact.waves import Wave
from asymreg.exact.weights import clenshaw_curtis, end_correction, fade, fade_length

MAX_DIRECT_TERMS = 100_000
MAX_PANELS = 300
_EDGE_WIDTH = 3.0


@dataclass(frozen=True)
class Series:
    """Summands to be summed together over i = 1…n."""

    sample: Callable[[Points], Sequence[Reals]]
    """The smooth factor of each summand, followed by any rows that are only carried along."""
    waves: Sequence[Wave | None]
    """Each summand's other factor."""
    landmarks: Sequence[Landmark]
    n: int | None
    far: float = 0.0
    """Where n is None, the u past which the rest is negligible."""


@dataclass(frozen=True)
class Quadrature:
    terms: Reals
    """A row for each summand, which adds up to its sum."""
    carried: Reals
    scale: Floats
    """log₂ of each sum, were its parts not to cancel."""
    noise: Floats
    """log₂ of each sum's error, rounding aside."""


@dataclass
class _Panel:
    low: Any
    high: Any
    degree: int
    values: Reals = field(default_factory=lambda: np.empty((0, 0), dtype=object))
    sizes: Floats = field(default_factory=lambda: np.empty(0))
    """log₂ of each summand's integral and of its error."""


class _TooRoughError(Exception):
    """Up to this index the terms vary too fast to be taken as an integral."""


def quadrature(series: Series, bits: int) -> Quadrature:
    """Weighted terms for each sum, right to about `bits` of its scale."""
    digits = bits * math.log10(2)
    clearance = math.ceil(1.7 * digits) + 8
    reach = math.ceil(0.6 * digits) + 2
    degree = 8 * max(3, math.ceil(digits / 4))
    frequency = min((wave.frequency for wave in series.waves if wave), default=2 * math.pi)
    fade_terms = fade_length(frequency, bits) if any(series.waves) else 0
    slowness = 2 * math.pi / frequency

    head = clearance
    for u, width in series.landmarks:
        # A pole near the real axis shows in the sum, though not in the integral.
        x = math.exp(min(u, 50))
        if x * min(width, 1) < clearance * slowness and x < MAX_DIRECT_TERMS / 2:
            head = max(head, clearance + math.ceil(x * math.cos(min(width, math.pi / 2))))
    while head <= MAX_DIRECT_TERMS:
        if series.n is not None and series.n <= head + 2 * fade_terms + 4 * degree:
            return _term_by_term(series, series.n)
        fading = fade(frequency, bits) if fade_terms else np.empty(0, dtype=object)
        try:
            return _with_integral(series, bits, head, reach, degree, fading, slowness)
        except _TooRoughError as rough:
            head = max(2 * head, rough.args[0] + clearance)
            if series.n is not None and series.n <= MAX_DIRECT_TERMS:
                head = min(head, series.n)
    raise _too_rough()


def _too_rough() -> UnsupportedError:
    return UnsupportedError(
        "This sum cannot be evaluated to the digits asked for: its terms are still irregular, and "
        f"not yet negligible, after the first {MAX_DIRECT_TERMS:,}. Fewer digits may do."
    )


def _at_indices(series: Series, indices: list[int]) -> Reals:
    values = np.array(series.sample(Points(indices, logs=False)))
    totals = [gmpy2.fsum(row) for row in values[: len(series.waves)]]
    if not all(map(gmpy2.is_finite, totals)):
        bad = ~(size_of(values[: len(series.waves)]) < math.inf).all(axis=0)
        index = indices[int(np.argmax(bad))]
        if series.n is not None and index > series.n:
            raise _TooRoughError(series.n)
        raise InputError(f"A sum has no finite real term at i = {index}.")
    return values


def _scale(terms: Reals) -> Any:
    return np.array([size_of(gmpy2.fsum(map(abs, row))) for row in terms])


def _term_by_term(series: Series, n: int) -> Quadrature:
    indices, count = list(range(1, n + 1)), len(series.waves)
    values = _at_indices(series, indices)
    scale = _scale(values[:count])
    for row, wave in zip(values, series.waves, strict=False):
        if wave:
            row *= wave.at(indices)
    return Quadrature(values[:count], values[count:], scale, np.full(count, -np.inf))


def _with_integral(
    series: Series, bits: int, head: int, reach: int, degree: int, fading: Reals, slowness: float
) -> Quadrature:
    n, count = series.n, len(series.waves)
    indices = list(range(1, head + max(reach, len(fading)) + 1))
    stencils = [(slice(head - reach, head + reach), end_correction(reach, precision()))]
    wave_weights = np.zeros(len(indices), dtype=object)
    wave_weights[:head], wave_weights[head : head + len(fading)] = 1, fading
    if n is not None:
        # The differences at n fall by about the number of terms over which the summand is smooth.
        smooth = min([abs(math.log(n) - u) + width for u, width in series.landmarks] + [1.0])
        fall = math.log2(n) + math.log2(smooth) - math.log2(8 * reach)
        reach = min(reach, 2 + math.ceil(bits / (2 * max(fall, 1))))
        last = range(n + 1 - max(reach, len(fading)), n + reach + 1)
        stencils.append((slice(-2 * reach, None), -end_correction(reach, precision())))
        padding = np.zeros(len(last) - len(fading) - reach, dtype=object)
        wave_weights = np.concatenate([wave_weights, padding, fading[::-1], [0] * reach])
        indices += last
    values = _at_indices(series, indices)
    weights = np.zeros(len(indices), dtype=object)
    weights[:head] = 1
    for place, columns in stencils:
        weights[place] += columns[:, 0]
    errors = [size_of(values[:count, at] @ columns[:, 1:]).max(axis=1) for at, columns in stencils]

    low = gmpy2.log(real(head) + 0.5)
    high = real(max(series.far, float(low) + 1)) if n is None else gmpy2.log(real(n) + 0.5)
    narrowest = degree * slowness / 2
    panels = _first_panels(series, low, high, degree // 4, narrowest)
    scale = _refine(series, panels, _scale(values[:count, :head]), bits, degree, narrowest)
    for error, index in zip(errors, (head, n), strict=False):
        if (error > scale - bits).any():
            raise _TooRoughError(index)

    for panel in panels:
        half = (panel.high - panel.low) / 2
        panel.values[:count] *= clenshaw_curtis(panel.degree, precision())[1][:, 0] * half
    integral = np.hstack([panel.values for panel in panels])
    for row, wave in enumerate(series.waves):
        if wave:
            mean = wave.mean()
            values[row] *= weights * mean + (wave.at(indices) - mean) * wave_weights
            integral[row] *= mean
        else:
            values[row] *= weights
    if len(fading):
        errors.append(scale - bits)
    noise = np.logaddexp2.reduce(errors + [panel.sizes[1] for panel in panels])
    rows = np.hstack([values, integral])
    return Quadrature(rows[:count], rows[count:], scale, noise)


def _holds(low: Any, high: Any, terms: float) -> bool:
    """Whether so many terms lie between two values of u."""
    return bool(low > 700 or gmpy2.exp(high) - gmpy2.exp(low) >= terms)


def _first_panels(
    series: Series, low: Any, high: Any, degree: int, narrowest: float
) -> list[_Panel]:
    ends = [low] if series.n is None else [low, high]
    landmarks = [*series.landmarks, *(Landmark(float(u), _EDGE_WIDTH) for u in ends)]
    edges = [low]
    for u in graded(landmarks, float(low), float(high), ratio=3):
        if _holds(edges[-1], u, narrowest) and _holds(u, high, narrowest):
            edges.append(real(u))
    return [_Panel(a, b, degree) for a, b in pairwise([*edges, high])]


def _refine(
    series: Series, panels: list[_Panel], head: Floats, bits: int, degree: int, narrowest: float
) -> Any:
    """Raise the degree of each panel that is not accurate, and then halve it. Give the scales."""
    pending = list(panels)
    while pending:
        _fill(series, pending)
        sizes = np.array([panel.sizes for panel in panels])
        scale = np.logaddexp2.reduce([head, *np.where(sizes[:, 0] < np.inf, sizes[:, 0], -np.inf)])
        is_accurate = (sizes[:, 1] <= scale - bits).all(axis=1)
        pending = []
        for panel in [each for each, good in zip(panels, is_accurate, strict=True) if not good]:
            pending.append(panel)
            if panel.degree < degree:
                gained = panel.sizes[0] - panel.sizes[1]
                is_far_off = (panel.sizes[1] - 1.5 * gained > scale - bits).any()
                panel.degree = degree if is_far_off else 2 * panel.degree
                continue
            middle = (panel.low + panel.high) / 2
            if not _holds(panel.low, middle, narrowest):
                raise _TooRoughError(int(gmpy2.exp(panel.high)))
            pending.append(_Panel(middle, panel.high, degree // 4))
            panels.append(pending[-1])
            panel.high, panel.degree, panel.values = middle, degree // 4, panel.values[:, :0]
        if len(panels) > MAX_PANELS:
            raise _too_rough()
    return scale


def _fill(series: Series, panels: list[_Panel]) -> None:
    """Sample each panel at those of its nodes that it lacks, and measure its error."""
    count, lacking, logs = len(series.waves), [], []
    for panel in panels:
        is_new = np.ones(panel.degree + 1, dtype=bool)
        if panel.values.size:
            is_new[:: panel.degree // (panel.values.shape[1] - 1)] = False
        nodes = clenshaw_curtis(panel.degree, precision())[0][is_new]
        logs.append(nodes * ((panel.high - panel.low) / 2) + (panel.high + panel.low) / 2)
        lacking.append(is_new)
    points = Points(np.concatenate(logs), logs=True)
    sampled = np.array(series.sample(points))
    # A wave with no mean has no integral, and its factor is sampled only to see that it is smooth.
    sampled[[k for k, wave in enumerate(series.waves) if not wave or wave.has_mean]] *= points.x
    parts = np.split(sampled, np.cumsum([len(each) for each in logs[:-1]]), axis=1)
    for panel, is_new, part in zip(panels, lacking, parts, strict=True):
        values = np.empty((len(part), len(is_new)), dtype=object)
        values[:, is_new] = part
        if panel.values.size:
            values[:, ~is_new] = panel.values
        sizes = size_of(values[:count] @ clenshaw_curtis(panel.degree, precision())[1])
        sizes += math.log2(panel.high - panel.low) - 1
        panel.values, panel.sizes = values, np.array([sizes[:, 0], sizes[:, 1:].max(axis=1) + 1])
