"""A restored image, with the smoothing that made it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from asymreg.images.arrays import MAX_CHANNELS, shape_text
from asymreg.numeric.restoration import Restoration
from asymreg.report.blocks import Block, Figure, Mark, Paragraph, Table
from asymreg.report.numbers import significant
from asymreg.report.style import BLUE
from asymreg.report.views.choice import smoothing
from asymreg.spectrum import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SHOWN = 1500
"""Pixels along a side; a larger picture is thinned before it is drawn."""


def blocks(result: Restoration) -> Iterator[Block]:
    source = "estimated" if result.spectrum.sigma is None else "given"
    rows = [
        ["restored", f"{shape_text(result.image.shape)}, {result.image.dtype}"],
        ["smoothing", smoothing(result.lam, result.alpha, result.spectrum.n)],
        ["rule", f"{result.rule}: {result.reason}"],
        ["noise", f"σ = {significant(result.sigma)} ({source})"],
        ["model", f"{result.boundary} boundary, {result.penalty} penalty"],
    ]
    yield Table([], rows)
    yield from (Paragraph(Mark(note, "doubt")) for note in result.notes)
    yield Figure(lambda ax: draw(result, ax))


def record(result: Restoration) -> dict[str, Any]:
    names = ("rule", "reason", "alpha", "lam", "sigma", "boundary", "penalty", "grid", "notes")
    return {name: getattr(result, name) for name in names} | {"shape": result.image.shape}


def draw(result: Restoration, ax: Axes) -> None:
    draw_image(result.image, result.channel_axis, ax)


def draw_image(image: Array, channel_axis: int | None, ax: Axes) -> None:
    """A signal as a line, a picture as itself, and a stack by its middle slice."""
    pixels = image[..., None] if channel_axis is None else np.moveaxis(image, channel_axis, -1)
    if pixels.ndim == 2:
        ax.plot(pixels, color=BLUE if pixels.shape[1] == 1 else None)
        ax.set(xlabel="sample", ylabel="restored value")
        return
    while pixels.ndim > 3:
        pixels = pixels[len(pixels) // 2]
    step = -(-max(pixels.shape[:2]) // _MOST_SHOWN)
    is_colour = 3 <= pixels.shape[2] <= MAX_CHANNELS
    pixels = pixels[::step, ::step, : 3 if is_colour else 1]
    # A little overshoot at edges should not grey the whole picture.
    low, high = np.percentile(pixels, [0.1, 99.9])
    scaled = ((pixels - low) / (high - low or 1)).clip(0, 1)
    ax.imshow(scaled if is_colour else scaled[..., 0], cmap="gray", vmin=0, vmax=1)
    ax.set_axis_off()
