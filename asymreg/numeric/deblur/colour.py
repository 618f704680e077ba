"""Keeping edges in a colour picture, by way of the principal components of its channels.

A photograph's channels share most of their detail. Their first component then has all of that
beside the noise of one channel, and the others, which have little but noise, can be smoothed more.

>>> grey = np.arange(12.0).reshape(3, 4)
>>> abs(principal_axes(np.stack([3 * grey, 4 * grey]))[-1])
array([0.6, 0.8])
"""

from dataclasses import replace

import numpy as np

from asymreg.numeric.automatic.rule import Diagnosis, diagnose
from asymreg.numeric.boundaries.boundaries import BOUNDARIES, Observation
from asymreg.numeric.boundaries.boxes import spread_sample
from asymreg.numeric.nonlinear.scenes import NonlinearSolver
from asymreg.numeric.operators.fourier import smoother_for
from asymreg.progress import track
from asymreg.spectrum import Array

LEAST_SHARE = 0.4
"""Of α, in any component. Less gains little, and would trust noise or a wrong PSF too far."""


def can_be_mixed(observation: Observation) -> bool:
    """Whether there are several channels, which have the same gaps."""
    missing = observation.missing
    return len(observation.channels) > 1 and (
        missing is None or bool((missing == missing[0]).all())
    )


def principal_axes(channels: Array) -> Array:
    """Orthonormal rows, along which the channels' slopes are uncorrelated."""
    slopes = np.array([_sample_of_differences(channel) for channel in channels])
    slopes /= abs(slopes).max() or 1
    return np.asarray(np.linalg.eigh(slopes @ slopes.T).eigenvectors.T)


def scenes_by_components(
    observation: Observation, boundary: str, alpha: float, whole: Diagnosis, sigma: float | None
) -> Array:
    """Each component's α is to the one that `auto` gives it as `alpha` is to that of the whole."""
    axes = principal_axes(observation.channels)
    components = np.tensordot(axes, observation.channels, 1)
    missing = None if observation.missing is None else observation.missing[:1]
    for component in track(components, "Restoring components", len(components)):
        if np.ptp(component):
            part = replace(observation, channels=component[None], missing=missing, truth=None)
            analysis = BOUNDARIES[boundary](part)
            found = diagnose(part, boundary, analysis)
            # No component has more noise than all the channels have. Its texture has passed for it.
            if found.sigma > len(components) * whole.sigma:
                found = whole
            own = alpha * max(found.alpha / whole.alpha, LEAST_SHARE)
            grid = analysis.grid(smoother_for(own))
            noise = found.sigma if sigma is None else sigma
            solver = NonlinearSolver(part, boundary, grid, own, noise)
            component[...] = next(solver.scenes([None]))
    return np.tensordot(axes.T, components, 1)


def _sample_of_differences(channel: Array) -> Array:
    channel = channel.astype(float, copy=False)  # Those of unsigned integers would wrap round.
    return np.hstack([spread_sample(np.diff(channel, axis=k)) for k in range(channel.ndim)])
