"""Bayesian model averaging: α minimises Σ odds·log(risk), over the explanations of a picture.

>>> import asymreg as ar
>>> blurred = ar.images.degrade(ar.images.scene("PLANES"), "B2", 3, boundary="free", rng=0)
>>> ar.Deblurring(blurred.image, "B2").diagnosis
Diagnosis(alpha=0.0..., reason='... the noise looks white.', sigma=...)
"""

from dataclasses import dataclass, replace

import numpy as np

from asymreg.language.filters import TIKHONOV, Filter
from asymreg.numeric.automatic.cells import cells_of
from asymreg.numeric.automatic.explanations import EXPLANATIONS, Explanation
from asymreg.numeric.automatic.fitting import fit
from asymreg.numeric.automatic.model import NARROWING, PowerModel
from asymreg.numeric.automatic.risk import FittedSpectra, estimate
from asymreg.numeric.automatic.tiles import tiles_of
from asymreg.numeric.boundaries.boundaries import Analysis, Observation, free
from asymreg.spectrum import Array

LEAST, MOST = 1e-12, 1e12
"""The α for data that show no noise, and for data that show nothing else."""
TEMPER = 3
"""Divides the logarithm of the odds, since cells are less independent than the fit assumes."""
CAUTION = 1.2
"""Multiplies α. What no explanation allows for nearly always calls for more smoothing."""
SPARSE, MOST_RELIEF = 13, 4
"""Past this sparsity a picture is an object in a field, and α is divided by up to so much."""
RIGHT_WIDTH = (-0.35, 0.7)
"""A PSF that is right seldom has a fitted δ outside this range."""
_ALPHAS = np.geomspace(LEAST, MOST, 121)


@dataclass(frozen=True)
class Diagnosis:
    """What `auto` makes of a picture."""

    alpha: float
    reason: str
    sigma: float
    """The noise's standard deviation at the frequencies where the filter cuts off."""


def diagnose(
    observation: Observation, boundary: str, analysis: Analysis, filter: Filter = TIKHONOV
) -> Diagnosis:
    """`analysis` is what the boundary made of the observation."""
    seam = boundary == "periodic" and not _wraps_round(observation.channels)
    seamless = free(observation) if seam or analysis.basis == "cosine" else analysis
    cells = cells_of(observation, seamless, analysis)
    model = PowerModel(cells, tiles_of(observation, tapered=seamless.tapered))
    found = fit(model.compare, *model.prior())
    spectra = estimate(model, found)
    # Where even the best fit is poor, the evidence counts for less.
    evidence = found.evidence / max(1, found.misfit.min())
    log_odds = evidence / TEMPER
    log_odds[0] += 1  # The plain model is e times as likely beforehand.
    likeliest = int(log_odds.argmax())
    odds = np.exp(log_odds - log_odds.max())
    alpha = _least_error(spectra, odds, model.tiles.sparsity)
    explanation, narrowing = EXPLANATIONS[likeliest], float(found.theta[likeliest, NARROWING])
    reason = _reason(explanation, narrowing, seam=seam)
    if alpha in (LEAST, MOST):
        reason = f"The data show {'no' if alpha == LEAST else 'nothing but'} noise."
    noise = model.powers(found.theta).parts[1:, likeliest].sum(axis=0)
    unit = model.unit / len(observation.channels)  # The cells' power is summed over the channels.
    variance = np.average(noise, weights=spectra.near_cutoff(alpha)) * unit
    if filter != TIKHONOV:
        alpha = _least_error(replace(spectra, filter=filter), odds, model.tiles.sparsity)
    sigma = float(np.sqrt(variance))
    return Diagnosis(alpha, reason, sigma)


def _reason(likeliest: Explanation, narrowing: float, *, seam: bool) -> str:
    findings = [f"the noise {'looks' if likeliest.is_white else 'does not look'} white"]
    if not RIGHT_WIDTH[0] < narrowing < RIGHT_WIDTH[1]:
        findings.append(f"the PSF looks too {'wide' if narrowing > 0 else 'narrow'}")
    if seam:
        findings.append("opposite edges do not match")
    return f"α has the least estimated error; {', and '.join(findings)}."


def _least_error(spectra: FittedSpectra, odds: Array, sparsity: float) -> float:
    """α, given the odds on each explanation."""
    # The logarithm makes the loss one of decibels.
    losses = np.log(spectra.risk(_ALPHAS)) @ odds
    if (k := losses.argmin()) in (0, len(losses) - 1):
        return MOST if k else LEAST
    before, here, after = losses[k - 1 : k + 2]
    vertex = (before - after) / (2 * ((before - here) + (after - here)))
    alpha = float(_ALPHAS[k] * (_ALPHAS[1] / _ALPHAS[0]) ** vertex)

    # The least error would blur a small object for the sake of the empty field round it. Smooth
    # less, as long as the noise is still halved.
    if (relief := min((sparsity / SPARSE) ** 2, MOST_RELIEF)) > 1:
        halving = _ALPHAS[spectra.noise_gain(_ALPHAS)[:, odds.argmax()] >= 1 / 2].max(initial=LEAST)
        alpha = float(max(alpha / relief, min(alpha, halving)))
    return CAUTION * alpha


def _wraps_round(channels: Array) -> bool:
    """Whether, along some axis, the step from the last pixel to the first is like those beside it.

    It is after a periodic blur, and seldom in a photograph.
    """
    for axis in np.flatnonzero(np.array(channels.shape[1:]) > 1) + 1:
        lines = np.moveaxis(channels, axis, 0)[[-2, -1, 0, 1]].astype(float)
        before, across, after = (np.diff(lines, axis=0).reshape(3, -1) ** 2).sum(axis=1)
        if across <= 3 * (before + after):
            return True
    return False
