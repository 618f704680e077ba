"""Finding all the damage in a picture.

>>> import asymreg as ar
>>> image = ar.images.degrade(ar.images.scene("PLANES"), "disk:3", 2, rng=0).image
>>> image[40, 50] += 150
>>> damage = ar.Deblurring(image, "disk:3").damage
>>> damage.kinds, bool(damage.pixels[0, 40, 50]), bool(damage.values[0, 40, 50] > 130)
(('sharp features',), True, True)
"""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from asymreg.numeric.boundaries.boundaries import Observation
from asymreg.numeric.boundaries.completion import bridge_pad
from asymreg.numeric.operators.precision import centre_and_unit, standardise
from asymreg.numeric.screening.interference import interference
from asymreg.numeric.screening.overlays import overlay, plateau, with_flat_insides
from asymreg.numeric.screening.periodogram import Waves
from asymreg.numeric.screening.sharpness import sharp_pixels
from asymreg.numeric.screening.stop_band import StopBand
from asymreg.numeric.screening.usual import TILE
from asymreg.spectrum import Array

PASSES = 2
"""A bold feature hides fainter ones, until it is taken out."""
MOST_HIDDEN = 0.75
"""A picture that is sharp in a greater share has the wrong PSF, which the rule allows for."""


@dataclass(frozen=True, eq=False)
class Damage:
    """d, in one channel or in the layout of an observation's channels."""

    values: Array
    pixels: Array
    """Where the scene is hidden, so that the data are best left as they came."""
    kinds: tuple[str, ...]


def find_damage(observation: Observation) -> Damage | None:
    # In so small a picture nothing stands out from what is usual.
    if 2 * min(observation.shape) < TILE:
        return None
    waves = Waves(StopBand(observation.psf, observation.shape))
    found = [_damage_in(channel, waves) for channel in observation.channels]
    if not (kinds := tuple(dict.fromkeys(kind for each in found for kind in each.kinds))):
        return None
    values = np.stack([np.broadcast_to(each.values, observation.shape) for each in found])
    pixels = np.stack([each.pixels for each in found])
    if observation.missing is not None:
        pixels &= ~observation.missing
    return Damage(values, pixels, kinds)


def _damage_in(channel: Array, waves: Waves) -> Damage:
    band, (centre, unit) = waves.band, centre_and_unit(channel)
    data, frame, kinds = np.empty(band.grid, np.float32), band.frame, []
    picture, values = data[frame], np.zeros(())
    standardise(channel, centre, unit, picture)
    bridge_pad(data, frame)

    def take_out(part: Array, kind: str) -> None:
        nonlocal values
        picture[...] -= part
        values = values + np.multiply(part, unit, dtype=float)
        bridge_pad(data, frame)
        kinds.append(kind)

    if (pixels := plateau(channel, channel.max())).any():
        kinds.append("clipped highlights")
    for hidden, is_faint in islice(sharp_pixels(data, band), PASSES):
        if hidden.mean() > MOST_HIDDEN:
            break
        # The boldest stripes of banding pass for faint features, but are better taken out with it.
        if is_faint and (found := interference(data, waves)):
            take_out(*found)
            continue
        pixels |= hidden
        on_grid = np.empty(band.grid)
        on_grid[frame] = hidden
        part = overlay(data, bridge_pad(on_grid, frame) > 0, band.c2)[frame]
        take_out(part - np.median(part), "sharp features")
    if "sharp features" in kinds:
        pixels = with_flat_insides(channel.astype(float, copy=False), pixels)
    for _ in range(0 if band.is_hazy else PASSES):
        if not (found := interference(data, waves)):
            break
        take_out(*found)
    return Damage(values, pixels, tuple(kinds))
