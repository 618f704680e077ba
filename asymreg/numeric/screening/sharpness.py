"""Finding the features of a picture that have not been through its blur.

A step is a pixel whose slope is far more abrupt than is usual near it. Steps that touch are judged
together as one feature, which is damage if it is loud, sharp and audible:

    sharpness  = weak share × abruptness × height × extent × spread × overshoot² / cover,
    audibility = loudness × extent × spread.

Here the abruptness is over that of a blurred point, the extent is 1 over the likeness to a star,
and the cover is the share of all the pixels that are steps. `slopes` and `trial` define the rest.

No one factor is enough. JPEG's errors have a large weak share but little height. Print and wires
have both, but their restoration neither spreads nor overshoots. A star's rim and its shot noise are
sharp too, but have little extent. Where steps are everywhere, they belong to the scene. The powers
are those of a logistic regression on simulated pictures, rounded.
"""

from collections.abc import Iterator

import numpy as np

from asymreg.numeric.operators.differences import local_mean
from asymreg.numeric.screening.features import Features
from asymreg.numeric.screening.morphology import closed, dilated
from asymreg.numeric.screening.slopes import Slopes
from asymreg.numeric.screening.stop_band import StopBand
from asymreg.numeric.screening.usual import TILE, usual_size
from asymreg.spectrum import Array

STEEP, LOUD = 6, 9
"""A step has so many times the usual abruptness, and a feature so many over an area of 5×5; more
in proportion, if its weak share is under a half."""
ABRUPT = 0.15
"""A step's abruptness is over this share of its power. From one pixel to the next it is ⅔."""
SHARP, AUDIBLE = 1.5, 160
"""The least sharpness and audibility of damage."""
WORTH_A_TRIAL = SHARP / 3
"""The least sharpness without the trial's factors. It spares most pictures the trial's cost."""
LEAST_LIKENESS, LEAST_COVER = 0.05, 0.02
"""Under these, less likeness to a star and less cover count for little. Otherwise any large object
would be damage, if the empty field round it were wide enough."""
DOUBT = 2
"""Damage seldom comes alone. Beside a plain feature, others may miss each bound by this factor."""
RANGE = 200
"""What is so many times fainter than its feature's peak is the scene that the damage touches."""


def sharp_pixels(data: Array, band: StopBand) -> Iterator[tuple[Array, bool]]:
    """Where the frame of a padded grid is sharp, with a margin, and whether that is only just loud.

    The caller takes each find out of `data` before it asks for the next.
    """
    quietest, is_damaged = 0.0, False
    while True:
        slopes = Slopes(data, band)
        # Taking damage out leaves a blank area nearly blank, and that is no measure of the noise.
        usual = usual_size(slopes.abruptness, data[band.frame])
        loudness = slopes.abruptness / (np.maximum(usual, quietest) if is_damaged else usual)
        if (found := _search(slopes, loudness, is_damaged=is_damaged)) is None:
            return
        yield found
        quietest, is_damaged = usual.min(), True


def _search(slopes: Slopes, loudness: Array, *, is_damaged: bool) -> tuple[Array, bool] | None:
    # Each test clears many pictures, and spares them the next.
    if loudness.max() <= LOUD:
        return None
    least = ABRUPT * slopes.power
    steps = (loudness > STEEP) & (slopes.abruptness > least)
    if not (steps & (loudness > LOUD)).any():
        return None
    loudness = local_mean(local_mean(loudness))
    if slopes.band.is_hazy:  # The shot noise of what is in focus makes steps too.
        steps &= loudness > DOUBT * RANGE * LOUD
    if not (loud := steps & (loudness > LOUD)).any() or not (slopes.weak > least)[loud].any():
        return None
    # Steps are grouped in two ways. The first parts damage from the scene's edges that it touches.
    # The second keeps together the sides of a frame, though some lie along a motion.
    hidden = np.zeros_like(steps)
    for is_sheer in (slopes.weak > least, slopes.abruptness > 2 * least):
        features = Features(dilated(steps & is_sheer))
        doubts = _doubts(features, slopes, peaks := features.peaks(loudness))
        if is_damaged := is_damaged or bool((doubts < 1).any()):
            is_of_peak = RANGE * loudness > features.paint(peaks)
            hidden |= features.paint(doubts < DOUBT) & is_of_peak
    if not hidden.any():
        return None
    # A sharp texture is steep only here and there, but is twice as loud as usual in between.
    hidden |= closed(hidden, TILE // 4) & dilated(loudness > 2)
    return hidden, bool(loudness[hidden].max() < DOUBT * LOUD)


def _doubts(features: Features, slopes: Slopes, loudness: Array) -> Array:
    """By what factor each feature misses being loud, sharp and audible; under 1 if it is all."""
    cleared = np.full(features.count, np.inf)
    # The edge of a filled area is like a hot pixel, though it may run where the blur is not weak.
    weak = np.where(slopes.borders_on_fill(features), 1, slopes.shares(features, slopes.weak))
    margin = loudness * np.minimum(2 * weak, 1) / LOUD
    if (margin <= 1).all():
        return cleared
    extents = 1 / (slopes.likeness_to_stars(features) + LEAST_LIKENESS)
    abruptness = slopes.shares(features, slopes.abruptness) / slopes.band.c2_of_point
    cover = features.outliers.mean() + LEAST_COVER
    sharpness = weak * abruptness * slopes.heights(features) * extents / cover
    # In a haze only a speck can be told from the scene.
    if slopes.band.is_hazy:
        sharpness *= features.sums(features.outliers) < TILE**2
    if not ((margin > 1) & (sharpness > WORTH_A_TRIAL)).any():
        return cleared
    trial, spread = slopes.trial, slopes.trial.spread(features)
    margins = (
        margin,
        sharpness * spread * trial.overshoot(features) ** 2 / SHARP,
        # Along a signal fewer values are averaged, so noise comes nearer to any bound.
        loudness * extents * spread * min(slopes.data.ndim / 2, 1) ** 2 / AUDIBLE,
        # The shoulders of a blurred wire are loud, but its stop band has only noise, of about 2.
        loudness * slopes.shares(features, slopes.stopped) * spread / 2,
        # What the trial changes less than the average pixel does no harm.
        trial.prominence(features),
    )
    return np.asarray(1 / np.min(margins, axis=0).clip(1 / DOUBT))
