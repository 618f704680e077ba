"""The paper's four experiments, run as it describes them, over many draws of the noise."""

from dataclasses import dataclass
from functools import cache

import numpy as np

import asymreg as ar
from asymreg.studies.subjects import PAPER_EXPERIMENTS

SEEDS = range(40)
RULES = ("CHI", "EDF", "GCV", "TP", "TE")
SMOOTH, EDGED = ("GALAXY", "SURFACE"), ("PLANES", "CIRCLES")
SCENES = (*SMOOTH, *EDGED)
GRID = np.geomspace(1e-4, 1e3, 57)
GREY_LEVELS = 10
"""A pixel counts as wrong if it is off by more than this."""


@dataclass(frozen=True)
class Runs:
    """Each array has an entry for each seed. Keys are rules' names, or a fixed α."""

    alpha: dict
    rmse: dict
    error_rate: dict
    curve: np.ndarray
    """The RMSE at each α of `GRID`, in the mean over the first few seeds."""

    def over(self, top, bottom="TP"):
        return self.alpha[top] / self.alpha[bottom]

    def loss(self, key):
        """The RMSE over that of TE, which is within 1% of the least."""
        return self.rmse[key] / self.rmse["TE"]

    @property
    def window(self):
        """The ends of the α whose RMSE is within 10% of the least."""
        fine = np.geomspace(GRID[0], GRID[-1], 2000)
        curve = np.interp(np.log(fine), np.log(GRID), self.curve)
        return tuple(fine[curve <= 1.1 * curve.min()][[0, -1]])


def problem(scene, seed, *, nominal=False, penalty="laplacian"):
    """A smaller mask at the edge, a circulant restoration, and the σ of the noise drawn."""
    paper, truth = PAPER_EXPERIMENTS[scene], ar.images.scene(scene)
    data = ar.images.degrade(truth, paper.psf, paper.sigma, boundary="paper", rng=seed)
    sigma = paper.sigma if nominal else data.sigma
    options = {"sigma": sigma, "truth": truth, "boundary": "periodic", "penalty": penalty}
    return ar.Deblurring(data.image, paper.psf, **options)


@cache
def runs(scene):
    truth, problems = ar.images.scene(scene), [problem(scene, seed) for seed in SEEDS]
    restored = {rule: [each.restore(rule) for each in problems] for rule in RULES}
    for alpha in (0, *PAPER_EXPERIMENTS[scene].alphas):
        restored[alpha] = [each.restore(alpha=alpha) for each in problems]

    def measured(measure):
        return {key: np.array(list(map(measure, results))) for key, results in restored.items()}

    curves = [
        [ar.images.rmse(each.restore(alpha=alpha).image, truth) for alpha in GRID]
        for each in problems[:4]
    ]
    return Runs(
        measured(lambda result: result.alpha),
        measured(lambda result: ar.images.rmse(result.image, truth)),
        measured(lambda result: ar.images.error_rate(result.image, truth, GREY_LEVELS)),
        np.mean(curves, axis=0),
    )
