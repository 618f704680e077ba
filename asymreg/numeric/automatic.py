"""The default choice of α: GML's or GCV's, raised where the noise or the blur is not as assumed.

Those rules take whatever is not white for the scene, and then smooth far too little. Three steps
guard against that, and they only ever raise α.

1. Where the blur has wiped out the scene only noise is left, and that floor should be level. If it
   is higher at low frequencies, raise α with it. This step leaves stacks alone.
2. If it is much higher, move to the α that leaves the whitest residual.
3. Move on to the α at which the restoration, in the band where the filter cuts off, is quietest
   beside a typical photograph. Amplified noise is loud. The more level the floor, the wider
   the margin by which this must win.

If the floor is level, the noise is white, and the guard stops where the filter no longer amplifies
it: what is still loud there is the scene's texture. That limit fades as the floor tilts.

The constants were fitted to the development set of `benchmarks/quality.py`.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from asymreg.errors import NoSolutionError
from asymreg.language import scopes
from asymreg.language.parser import parse
from asymreg.numeric.binning import nodes_of
from asymreg.numeric.choice import NEAR, find_alpha, search_for
from asymreg.numeric.curves import Curve
from asymreg.numeric.formulas import Formula, prepared
from asymreg.numeric.inpainting import smoothed
from asymreg.spectrum import Array, Spectrum, Terms

LEAST, MOST = 1e-12, 1e12
"""The α for data in which GML finds no noise, and for data in which it finds nothing else."""

LEVEL, UNEVEN = 0.1, 0.33
"""The floor's excess at low frequencies, as a logarithm, past which steps 1 and 2 act."""
LEVERAGE, MOST_LIFT = 15, 6
"""Step 1 raises α by this power of the excess over LEVEL, and by at most this factor."""
WHITER = 0.1
"""What step 2 must gain, in the logarithm of the residual's unevenness."""
QUIETER = 0.28
"""What step 3 must gain, in the logarithm of the loudness, if the floor is level."""
CHEAP, PRICE = 5e-5, 0.015
"""Past α = CHEAP, step 3 pays about PRICE·log²(α/CHEAP), lest it take texture for noise."""
FURTHEST = 100.0
"""Neither step goes past this α, at which the penalty alone halves waves 20 pixels long."""
FAINT = 1 / 8
"""Step 3 stops once it both discards this share of the variance and smooths more than it sharpens.

Otherwise a faint object in a field of noise would be blurred for the sake of the field.
"""

_UNEVENNESS = "log(n*sum((1-phi)^4*y2^2)/RSS^2)"
# The restoration's power is φ²·y2/m2. Here h2 is the y2 of a typical photograph with no noise.
_LOUDNESS = "log(sum(phi^2*(1-phi)*y2/m2)/sum(phi^2*(1-phi)*h2/m2))"
_NOISE_GAIN = "sum(phi^2/m2)/n"
_DISCARDED = "RSS/sum(y2)"
_ROUGHNESS = "sum(phi^2*y2/m2*sqrt(c2))/sum(y2*sqrt(c2))"
_CLOSEST = "minimize sum(phi^2*y2/m2 - 2*phi*h2/m2)"
_ENOUGH, _FEWEST_ROWS = 2**16, 128


def automatic_alpha(terms: Terms, *, tapered: bool) -> tuple[float, str]:
    """α for the Laplacian penalty, and a sentence on what chose it."""
    rows, weights = _sampled_rows(terms)
    seen = _through_taper(terms.m2, rows) if tapered else terms.m2[rows]
    terms = terms[rows]
    assert terms.y2 is not None
    # Step 2 squares y2, which at an extreme scale would not fit in a float.
    terms = replace(terms, count=terms.count * weights, y2=terms.y2 / (terms.y2.max() or 1))
    with np.errstate(all="ignore"):
        # A photograph's power falls as 1/frequency², a line's as 1/frequency; c2 is frequency⁴.
        typical = seen * terms.c2 ** (-min(terms.m2.ndim, 2) / 4)
    typical = np.broadcast_to(typical, (terms.channels, *typical.shape))
    n = round(terms.channels * terms.count.sum())
    spectrum = Spectrum.folded(replace(terms, h2=typical), n)
    gml = search_for("GML")
    nodes_of(spectrum).require([gml.criterion, _formula(_LOUDNESS)])
    # GML smooths too little for a very smooth scene, and GCV is now and then far too low.
    start, rule = _within_reach("GML", spectrum), "GML"
    with suppress(NoSolutionError):
        start, rule = max((start, rule), (find_alpha(search_for("GCV"), spectrum, None), "GCV"))
    alpha = start

    excess = _floor_excess(terms, seen, start)
    if excess > UNEVEN:
        alpha = _lowest_above(alpha, *_scanned(_UNEVENNESS, spectrum), WHITER)
    alphas, loudness = _scanned(_LOUDNESS, spectrum)
    cost = loudness + _price(terms) * np.log(alphas / CHEAP).clip(min=0) ** 2
    doubt = min(1.0, max(0.0, 1 - excess / UNEVEN)) if np.isfinite(excess) else 1.0
    quietest = _lowest_above(alpha, alphas, cost, QUIETER * doubt)
    if quietest > alpha:
        alpha = max(alpha, min(quietest, _last_useful(spectrum, quietest)))
    # A microscope's PSF wipes out a cone of low frequencies, into which the scene leaks.
    if excess > LEVEL and terms.m2.ndim < 3:
        alpha = max(alpha, start * min(float(np.exp(LEVERAGE * (excess - LEVEL))), MOST_LIFT))
    if alpha > start and doubt > 0:
        alphas, noise_gain = _scanned(_NOISE_GAIN, spectrum)
        alpha = max(start, min(alpha, float(alphas[noise_gain >= doubt**2].max(initial=0))))

    if alpha == start:
        return alpha, f"{rule} chose α, and the guard saw no need to raise it."
    cause = "the noise may not be white, or the PSF off" if excess > LEVEL else "noise stood out"
    return alpha, f"The guard raised α from {rule}'s {start:.3g}, because {cause}."


def closest_alpha(terms: Terms, n: int, laplacian_c2: Array, laplacian_alpha: float) -> float:
    """For another penalty, the α whose restoration is nearest to one with the Laplacian."""
    assert terms.y2 is not None
    phi = terms.m2 / (terms.m2 + laplacian_alpha * laplacian_c2)
    return _within_reach(_CLOSEST, Spectrum.folded(replace(terms, h2=phi * terms.y2), n))


def _sampled_rows(terms: Terms) -> tuple[Array, Array]:
    """The rows of a spectrum that are looked at, and how many rows each stands for.

    A large spectrum has far more high frequencies than a choice of α needs, so they are thinned.
    """
    frequency = terms.c2.reshape(len(terms.c2), -1)[:, 0] ** 0.25
    share = max(_ENOUGH / terms.m2.size, _FEWEST_ROWS / len(frequency))
    # About that share of the rows is kept, and all of those at low frequencies.
    last_whole = share / (2 - np.log(share) / 2) if share < 0.5 else np.inf
    weights = np.maximum(frequency / last_whole, 1)
    rows = np.flatnonzero(np.diff(np.ceil(np.cumsum(1 / weights)), prepend=0))
    return rows, weights[rows].reshape(-1, *[1] * (terms.m2.ndim - 1))


def _through_taper(m2: Array, rows: Array) -> Array:
    """m2 as the data show it. A taper mixes neighbouring frequencies, which fills in its zeros."""
    before, after = (m2.take(rows + shift, axis=0, mode="clip") for shift in (-1, 1))
    return smoothed((before + after) / 4 + m2[rows] / 2, range(1, m2.ndim))


def _within_reach(rule: str, spectrum: Spectrum) -> float:
    """A rule's α; if it has none, that of the end towards which its criterion falls."""
    search = search_for(rule)
    try:
        return min(max(find_alpha(search, spectrum, None), LEAST), MOST)
    except NoSolutionError:
        curve = Curve(search.criterion, spectrum, None, without_free=search.criterion.takes_log)
        at_least, at_most = curve(np.array([LEAST, MOST]))
        return MOST if at_most < at_least - 1e-9 * abs(at_least) else LEAST


def _floor_excess(terms: Terms, seen: Array, alpha: float) -> float:
    """The logarithm of the noise floor at low frequencies over the floor at all frequencies."""
    assert terms.y2 is not None
    with np.errstate(all="ignore"):
        unfitted = alpha * terms.c2 / (seen + alpha * terms.c2)
        # If GML's model holds, this has mean σ² at every frequency.
        floor = unfitted * terms.y2.sum(axis=0)
        everywhere = terms.count * np.square(np.square(unfitted))
        low = everywhere / np.where(terms.c2 > 0, terms.c2, np.inf)
        at_low, at_all = (np.vdot(weights, floor) / weights.sum() for weights in (low, everywhere))
        # In a small picture few frequencies are low, and their mean is uncertain.
        doubt = np.sqrt(2 * np.sum(low**2 / terms.count) / terms.channels) / low.sum()
        return float(np.log(at_low / at_all) - max(2 * doubt - LEVEL, 0))


def _price(terms: Terms) -> float:
    """Less for a wide blur, which leaves no fine texture to lose."""
    lost = terms.c2[terms.m2 < 0.05]
    first_lost = float(lost.min()) ** 0.25 if lost.size and terms.m2.ndim < 3 else 1.0
    return PRICE * float(max(first_lost, 0.2) ** 0.4)


def _last_useful(spectrum: Spectrum, alpha: float) -> float:
    """The α past which a faint picture is only being blurred, if that is below `alpha`."""
    discarded = Curve(_formula(_DISCARDED), spectrum, None, without_free=True)
    if not discarded(np.array([alpha]))[0] > FAINT:
        return alpha
    alphas, roughness = _scanned(_ROUGHNESS, spectrum)
    useful = (roughness >= 1) | (_scanned(_DISCARDED, spectrum)[1] <= FAINT)
    return float(alphas[useful].max(initial=0))


@cache
def _formula(text: str) -> Formula:
    return prepared(parse(text, scopes.CRITERION))


def _scanned(text: str, spectrum: Spectrum) -> tuple[Array, Array]:
    octaves, values = Curve(_formula(text), spectrum, None, without_free=True).scan(NEAR)
    return np.exp2(octaves), values


def _lowest_above(alpha: float, alphas: Array, values: Array, margin: float) -> float:
    """Where a curve is lowest past α, if it is lower there by the margin; otherwise α."""
    finite = np.isfinite(values)
    alphas, values = alphas[finite], values[finite]
    above = np.flatnonzero((alphas > alpha) & (alphas <= FURTHEST))
    if not above.size:
        return alpha
    lowest = above[values[above].argmin()]
    here = np.interp(np.log(alpha), np.log(alphas), values)
    return float(alphas[lowest]) if values[lowest] < here - margin - 1e-9 else alpha
