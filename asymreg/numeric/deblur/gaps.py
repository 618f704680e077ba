"""Guesses for the pixels at which the scene was not seen: missing ones, and those under damage.

A smooth guess is not what the blur would have left there. It passes for noise, and under a wide
blur it rings far beyond its gap. So a pilot restoration makes each guess fit the blur.
"""

from dataclasses import replace

import numpy as np

from asymreg.numeric.automatic.rule import diagnose
from asymreg.numeric.boundaries.boundaries import BOUNDARIES, Observation
from asymreg.numeric.boundaries.completion import frame_of
from asymreg.numeric.boundaries.inpainting import inpaint
from asymreg.numeric.operators.fourier import smoother_for
from asymreg.numeric.operators.penalties import LAPLACIAN
from asymreg.numeric.screening.damage import Damage

STEPS_UNDER_DAMAGE = 10
"""Of conjugate gradients. The guesses there are never shown, and need only be kept from ringing."""


def with_smooth_guesses(observation: Observation) -> Observation:
    assert observation.missing is not None
    pairs = zip(observation.channels, observation.missing, strict=True)
    return replace(observation, channels=np.stack([inpaint(*pair) for pair in pairs]))


def fit_guesses(observation: Observation, boundary: str, steps: int | None = None) -> None:
    """Make the values at the missing pixels fit the blur, in place."""
    pilot = replace(observation, penalty=LAPLACIAN, truth=None)
    boundary = "periodic" if boundary == "periodic" else "free"
    analysis = BOUNDARIES[boundary](pilot)
    smoother = smoother_for(diagnose(pilot, boundary, analysis).alpha)
    completed = pilot.completions(analysis.grid(smoother), smoother, steps)
    for channel, (data, _) in zip(observation.channels, completed, strict=True):
        channel[...] = data[frame_of(observation.shape)]


def without(damage: Damage, observation: Observation, boundary: str) -> Observation:
    """g − d, with guesses that fit the blur where the damage hides the scene."""
    observation = replace(observation, channels=observation.channels - damage.values)
    gaps = damage.pixels | (False if observation.missing is None else observation.missing)
    # An area that is only clipped may be blank paper, and then its values are the best guess.
    if damage.overlays.any() and not gaps.all():
        fit_guesses(replace(observation, missing=gaps), boundary, STEPS_UNDER_DAMAGE)
    return observation
