"""An image with what its file says about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from asymreg.images.arrays import Array


@dataclass(frozen=True, eq=False)
class Picture:
    """One image of a file, upright, as `load` returns it and `save` takes it."""

    pixels: Array = field(repr=False)
    """Grey or colour values, then alpha if there is any, along the last axis."""
    depth: np.dtype[Any]
    """The type in which the file held them, and in whose units they are."""
    channel_axes: tuple[int, ...] = ()
    """The axes that the file marks as colours or channels."""
    has_alpha: bool = False
    is_cmyk: bool = False
    name: str = ""
    """What picks it out of a file of several, as in `galaxies.fits[SCI]`."""
    history: str = ""
    """What was done to it, for a FITS header."""
    profile: bytes | None = field(default=None, repr=False)
    """The ICC colour profile."""
    exif: bytes | None = field(default=None, repr=False)
    extras: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """What only a file of the same format can keep, under that format's name."""

    @property
    def colours(self) -> Array:
        """The pixels without their alpha."""
        return self.pixels[..., :-1] if self.has_alpha else self.pixels

    def with_colours(self, colours: Array) -> Picture:
        """The same picture with other values, in the same units, under the same alpha."""
        if self.has_alpha:
            colours = np.concatenate([colours, self.pixels[..., -1:]], axis=-1)
        return replace(self, pixels=colours)


def flat_picture(pixels: Array, *, is_cmyk: bool = False, **details: Any) -> Picture:
    """A picture laid out as PNG and JPEG are: grey, grey and alpha, RGB, or RGBA."""
    channels = pixels.shape[2] if pixels.ndim == 3 else 0
    has_alpha = channels in (2, 4) and not is_cmyk
    return Picture(pixels, pixels.dtype, (2,) if channels else (), has_alpha, is_cmyk, **details)
