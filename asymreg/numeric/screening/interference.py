"""Damage that is sparse in the spectrum: hum is a point there, and banding a line.

A scene has such outliers too, since a straight edge or a wire makes a ray from the origin. But a
scene's power does not rise along its ray, so the picture's falls at least as fast as m2 does. The
frequencies that break this rule are suspect, and they are interference if

    stake × speed > PLAIN × (unevenness + unevenness² + PATTERN × likeness to a pattern / speed),

provided that the stake is over LEAST_STAKE.

The stake is their share of the slopes' power in a trial restoration: what has little does no harm.
The speed is the mean c2 of their rays, since a scene's power is mostly in its slow waves. A wire
lies in some part of the frame, where interference covers it evenly. A grating or a chessboard is
even too, but it is slow, has many harmonics, and is most of the picture. The form and its two
weights were fitted to simulated pictures.

>>> from asymreg.numeric.screening.stop_band import StopBand
>>> rng, band = np.random.default_rng(0), StopBand(np.ones((3, 3)) / 9, (200, 200))
>>> offsets = rng.normal(0, 3, (band.grid[0], 1))
>>> found, kind = interference(offsets + rng.standard_normal(band.grid), Waves(band))
>>> kind, bool((found - offsets[:200]).std() < 0.5)
('banding', True)
"""

import numpy as np

from asymreg.numeric.operators.fourier import convolve, smoother_for
from asymreg.numeric.screening.notches import Notches
from asymreg.numeric.screening.periodogram import TINY, Waves
from asymreg.numeric.screening.stop_band import STOPPED
from asymreg.numeric.screening.trial import trial_alpha
from asymreg.spectrum import Array

LOUD, OUTLYING = 10, 3
"""A suspect has so many times the usual power of like frequencies, and what its ray allows."""
LEAST_SHARE = 0.001
"""Of the power of the picture's slopes. Less does no harm, so most pictures need no trial."""
LEAST_STAKE = 0.01
"""However even the suspects are. A scene that is tiled from one picture is perfectly so."""
PLAIN, PATTERN = 0.11, 25


def interference(data: Array, waves: Waves) -> tuple[Array, str] | None:
    """What interference has added to the frame of a padded grid, and a name for it."""
    c2, frame = waves.band.c2, waves.band.frame
    power = waves.power(data[frame])
    usual, slopes = waves.usual(power), power * c2
    suspect = waves.over_the_ray(power, power > LOUD * usual) > OUTLYING
    if slopes[suspect].sum() <= LEAST_SHARE * slopes.sum():
        return None
    notches = Notches(waves, power, usual, suspect)
    speed = np.average(c2, weights=notches.on_rays * slopes)
    unevenness = _unevenness(convolve(data, suspect * np.sqrt(c2))[frame] ** 2)
    doubt = unevenness + unevenness**2 + PATTERN * _likeness_to_pattern(notches) / speed
    least_stake = max(PLAIN * doubt / speed, LEAST_STAKE)
    # No filter amplifies more than the inverse does, and that bound often spares the trial.
    inverted = np.divide(slopes[suspect], waves.band.m2[suspect] + TINY, dtype=float).sum()
    most_stake = min(inverted / slopes.sum(), 1)
    if most_stake <= least_stake or _stake(data[frame], notches) <= least_stake:
        return None
    # That much plain interference removes the benefit of the doubt from the rest of its rays.
    notches = notches.afresh(power, among=notches.on_rays > 0)
    return notches.part_of(data), "hum" if notches.is_pure else "banding"


def _stake(picture: Array, notches: Notches) -> float:
    """What the trial would smooth away still has a say in α, so it counts as it came."""
    band = notches.waves.band
    phi, _ = smoother_for(trial_alpha(picture, band.psf))(band.m2, band.c2**2)
    restored = notches.power * band.c2 * np.maximum(phi**2 / (band.m2 + TINY), 1)
    return float(restored[notches.suspect].sum() / restored.sum())


def _likeness_to_pattern(notches: Notches) -> float:
    """The rays' share of the frequencies, times the suspects' power over that of all else.

    A pattern in the scene has been through the blur, so the stop band is no part of it.
    """
    pattern = notches.power * (notches.suspect & (notches.waves.band.m2 > STOPPED))
    return float(np.mean(notches.on_rays > 0) * pattern.sum() / (notches.power - pattern).sum())


def _unevenness(power: Array) -> float:
    """The squared coefficient of variation of its sums, over quarters along every axis."""
    for axis in reversed(range(power.ndim)):  # Sums along the last are much the quickest.
        starts = np.linspace(0, power.shape[axis], 4, endpoint=False, dtype=int)
        power = np.add.reduceat(power, starts, axis, float)
    return float(power.var() / power.mean() ** 2)
