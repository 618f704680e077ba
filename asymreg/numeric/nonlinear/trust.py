"""How far an edge-preserving result is trusted over the linear one.

>>> step, noise = np.repeat([0.0, 1], 50), np.random.default_rng(0).normal(0, 0.01, 100)
>>> trust(step + noise, step), trust(step + noise, step + 2 * noise)
(1.0, 0.0)
"""

from math import gamma, prod

import numpy as np

from asymreg.numeric.nonlinear.variation import lengths
from asymreg.spectrum import Array

EDGY = 1.2
"""The sparsity of the linear result's slopes that earns full trust. A Gaussian texture has 1 and
earns none, since on it nothing beats a linear filter."""
FALL, STEEP = 1.037, 4
"""The geometric mean of |∇f| + STEEP·(the linear result's mean slope) must fall by this factor. If
it does not, then ramps or noise have been taken for edges, and have been smoothed less than the
linear filter smoothed them. A geometric mean forgives a true edge for growing steeper."""
SAMPLE = 2**14


def trust(linear: Array, scene: Array) -> float:
    """The share of the change from the linear result to the scene that is kept."""
    before, after, k = sample_of_slopes(linear), sample_of_slopes(scene), long_axes(linear) or 1
    of_gaussian = k / 2 * (gamma(k / 2) / gamma((k + 1) / 2)) ** 2  # From the moments of χ.
    sparsity = np.mean(before**2) / (before.mean() ** 2 or 1) / of_gaussian
    steep = STEEP * before.mean() or 1
    fall = np.exp(np.log((before + steep) / (after + steep)).mean())
    return float(np.interp(sparsity, (1, EDGY), (0, 1)) * np.interp(fall, (1, FALL), (0, 1)))


def sample_of_slopes(scene: Array) -> Array:
    """|∇f| at pixels that are spread all over a scene."""
    inner = tuple(max(side - 1, 1) for side in scene.shape)
    places = np.unravel_index(np.arange(0, prod(inner), prod(inner) // SAMPLE | 1), inner)
    ahead = [
        scene[*places[:axis], (places[axis] + 1) % side, *places[axis + 1 :]]
        for axis, side in enumerate(scene.shape)
    ]
    return lengths(np.subtract(ahead, scene[places]))


def long_axes(scene: Array) -> int:
    return sum(side > 1 for side in scene.shape)
