"""Any long sum of smooth terms, as a short weighted sum.

The first terms are taken one by one. The rest are an integral over u = log i, with an
Euler–Maclaurin correction at each end. The integral and each correction measure their own errors,
and where one is too large, more of the terms are taken one by one.
"""

import math
from dataclasses import dataclass
from typing import Any

import gmpy2
import numpy as np

from asymreg.errors import InputError, UnsupportedError
from asymreg.exact.balls import precision, size_of
from asymreg.exact.integral import Series, TooRoughError, integrate
from asymreg.exact.nodes import Indices
from asymreg.exact.sampling import Floats, Reals
from asymreg.exact.weights import end_correction, fade, fade_length

MAX_DIRECT_TERMS = 100_000


@dataclass(frozen=True)
class Quadrature:
    terms: Reals
    """A row for each summand, which adds up to its sum."""
    carried: Reals
    scale: Floats
    """log₂ of each sum, were its parts not to cancel."""
    noise: Floats
    """log₂ of each sum's error, rounding aside."""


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
        except TooRoughError as rough:
            head = max(2 * head, rough.args[0] + clearance)
            if series.n is not None and series.n <= MAX_DIRECT_TERMS:
                head = min(head, series.n)
    raise UnsupportedError(
        "This sum cannot be evaluated to the digits asked for: its terms are still irregular, and "
        f"not yet negligible, after the first {MAX_DIRECT_TERMS:,}. Fewer digits may do."
    )


def _at_indices(series: Series, indices: Indices) -> Reals:
    values = np.array(series.sample(indices))
    totals = [gmpy2.fsum(row) for row in values[: len(series.waves)]]
    if not all(map(gmpy2.is_finite, totals)):
        bad = ~(size_of(values[: len(series.waves)]) < math.inf).all(axis=0)
        index = indices.given[int(np.argmax(bad))]
        if series.n is not None and index > series.n:
            raise TooRoughError(series.n)
        if index > MAX_DIRECT_TERMS:
            raise UnsupportedError("A sum's last terms overflow, or have no real value.")
        raise InputError(f"A sum has no finite real term at i = {index}.")
    return values


def _scale(terms: Reals) -> Any:
    return np.array([size_of(gmpy2.fsum(map(abs, row))) for row in terms])


def _term_by_term(series: Series, n: int) -> Quadrature:
    indices, count = Indices(n), len(series.waves)
    values = _at_indices(series, indices)
    scale = _scale(values[:count])
    for row, wave in zip(values, series.waves, strict=False):
        if wave:
            row *= wave.at(indices.given)
    return Quadrature(values[:count], values[count:], scale, np.full(count, -np.inf))


def _with_integral(
    series: Series, bits: int, head: int, reach: int, degree: int, fading: Reals, slowness: float
) -> Quadrature:
    n, count = series.n, len(series.waves)
    first, last = head + max(reach, len(fading)), range(0)
    stencils = [(slice(head - reach, head + reach), end_correction(reach, precision()))]
    wave_weights = np.zeros(first, dtype=object)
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
    values = _at_indices(series, indices := Indices(first, last))
    weights = np.zeros(len(indices), dtype=object)
    weights[:head] = 1
    for place, columns in stencils:
        weights[place] += columns[:, 0]
    errors = [size_of(values[:count, at] @ columns[:, 1:]).max(axis=1) for at, columns in stencils]

    head_scale = _scale(values[:count, :head])
    integral, scale, noise = integrate(
        series, head, head_scale, bits, degree, degree * slowness / 2
    )
    for error, index in zip(errors, (head, n), strict=False):
        if (error > scale - bits).any():
            raise TooRoughError(index)

    for row, wave in enumerate(series.waves):
        if wave:
            mean = wave.mean()
            values[row] *= weights * mean + (wave.at(indices.given) - mean) * wave_weights
            integral[row] *= mean
        else:
            values[row, stencils[0][0].start :] *= weights[stencils[0][0].start :]
    if len(fading):
        errors.append(scale - bits)
    noise = np.logaddexp2.reduce([*errors, noise])
    rows = np.hstack([values, integral])
    return Quadrature(rows[:count], rows[count:], scale, noise)
