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
from asymreg.numeric.boundaries.completion import (
    bridge_pad,
    frame_of,
    padded_grid,
    residual_eigenvalues,
)
from asymreg.numeric.operators.fourier import Smoother, convolve
from asymreg.numeric.operators.precision import centre_and_unit, standardise
from asymreg.numeric.screening.interference import interference
from asymreg.numeric.screening.overlays import clipped, overlay, with_flat_insides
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

    overlays: Array
    interference: Array
    pixels: Array
    """Where the scene is hidden, so that the data are best left as they came."""
    kinds: tuple[str, ...]

    @property
    def values(self) -> Array:
        return np.asarray(self.overlays + self.interference)

    def put_back(self, scenes: Array, observation: Observation, smoother: Smoother) -> None:
        """Add d to the restoration of g − d, in place.

        An overlay may be meant to be seen, so it returns whole. Interference is noise or a pattern
        in the scene. Multiplying its waves by φ suits both: it is smoothed, but not deblurred.
        """
        scenes += self.overlays
        if self.interference.any():
            psf, frame = observation.psf, frame_of(observation.shape)
            data = np.empty(padded_grid(observation.shape, psf.shape))
            phi = 1 - residual_eigenvalues(psf, observation.penalty, data.shape, smoother)
            for scene, data[frame] in zip(scenes, self.interference, strict=True):
                scene += convolve(bridge_pad(data, frame), phi)[frame]
        np.copyto(scenes, observation.channels, where=self.pixels)


def find_damage(observation: Observation) -> Damage | None:
    # In so small a picture nothing stands out from what is usual.
    if 2 * min(observation.shape) < TILE:
        return None
    waves = Waves(StopBand(observation.psf, observation.shape))
    found = [_damage_in(channel, waves) for channel in observation.channels]
    if not (kinds := tuple(dict.fromkeys(kind for each in found for kind in each.kinds))):
        return None
    parts = zip(*((each.overlays, each.interference, each.pixels) for each in found), strict=True)
    overlays, stripes, pixels = (np.stack(np.broadcast_arrays(*part)) for part in parts)
    # What one channel alone has missed would ring in its colour.
    pixels |= 2 * np.count_nonzero(pixels, axis=0) > len(pixels)
    if observation.missing is not None:
        pixels &= ~observation.missing
    return Damage(overlays, stripes, pixels, kinds)


def _damage_in(channel: Array, waves: Waves) -> Damage:
    band, (centre, unit) = waves.band, centre_and_unit(channel)
    data, frame, kinds = np.empty(band.grid, np.float32), band.frame, []
    picture, nothing = data[frame], np.zeros((1,) * channel.ndim)
    overlays = stripes = nothing
    standardise(channel, centre, unit, picture)
    bridge_pad(data, frame)

    def take_out(part: Array, kind: str) -> Array:
        picture[...] -= part
        bridge_pad(data, frame)
        kinds.append(kind)
        return np.multiply(part, unit, dtype=float)

    if (pixels := clipped(channel)).any():
        kinds.append("clipped highlights")
    for hidden, is_faint in islice(sharp_pixels(data, band), PASSES):
        if hidden.mean() > MOST_HIDDEN:
            break
        # The boldest stripes of banding pass for faint features, but are better taken out with it.
        if is_faint and (found := interference(data, waves)):
            stripes = stripes + take_out(*found)
            continue
        pixels |= hidden
        on_grid = np.empty(band.grid)
        on_grid[frame] = hidden
        part = overlay(data, bridge_pad(on_grid, frame) > 0, band.c2)[frame]
        overlays = overlays + take_out(part - np.median(part), "sharp features")
    if "sharp features" in kinds:
        pixels = with_flat_insides(channel.astype(float, copy=False), pixels)
    for _ in range(0 if band.is_hazy else PASSES):
        if not (found := interference(data, waves)):
            break
        stripes = stripes + take_out(*found)
    return Damage(overlays, stripes, pixels, tuple(kinds))
