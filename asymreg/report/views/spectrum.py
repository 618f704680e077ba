"""A spectrum: its size, and how its arrays fall."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from asymreg.report.blocks import Block, Paragraph, Table
from asymreg.report.numbers import significant
from asymreg.report.style import BLUE, GREEN, GREY, ORANGE
from asymreg.spectrum import Array, Spectrum

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEANINGS = {
    "m2": "squared singular values",
    "c2": "the penalty's eigenvalues",
    "y2": "squared coefficients of the data",
    "h2": "squared coefficients of the truth",
}
_POINTS = 200


def _ranges(spectrum: Spectrum) -> dict[str, tuple[float, float]]:
    arrays = {name: getattr(spectrum.terms, name) for name in _MEANINGS}
    return {name: (float(a.min()), float(a.max())) for name, a in arrays.items() if a is not None}


def blocks(spectrum: Spectrum) -> Iterator[Block]:
    noise = "" if spectrum.sigma is None else f", with σ = {significant(spectrum.sigma)}"
    yield Paragraph(f"A spectrum of {spectrum.n} directions{noise}.")
    rows = [[k, _MEANINGS[k], *map(significant, ends)] for k, ends in _ranges(spectrum).items()]
    yield Table(["array", "meaning", "least", "greatest"], rows, align="llrr")


def record(spectrum: Spectrum) -> dict[str, Any]:
    return {"n": spectrum.n, "sigma": spectrum.sigma, "ranges": _ranges(spectrum)}


def draw(spectrum: Spectrum, ax: Axes) -> None:
    """The arrays against rank in m2/c2, averaged over runs that lengthen with the rank."""
    with np.errstate(all="ignore"):
        ratio = spectrum.m2 / spectrum.c2
    order = np.argsort(-ratio)
    order = order[np.isfinite(ratio[order])]
    starts = (
        np.unique(np.geomspace(1, len(order) + 1, _POINTS, endpoint=False).astype(int))[
            : len(order)
        ]
        - 1
    )
    lengths = np.diff(starts, append=len(order))

    def line(values: Array, label: str, colour: str) -> None:
        means = np.add.reduceat(values[order], starts) / lengths
        ax.plot(
            starts + (lengths + 1) / 2,
            np.where(means > 0, means, np.nan),
            color=colour,
            label=label,
        )

    line(ratio, "m2/c2", BLUE)
    if spectrum.y2 is not None:
        line(spectrum.y2, "data, y2", ORANGE)
    if spectrum.h2 is not None:
        line(spectrum.m2 * spectrum.h2, "signal, m2·h2", GREEN)
    if spectrum.sigma:
        ax.axhline(spectrum.sigma**2, color=GREY, linestyle=":", label="noise, σ²")
    ax.set(xscale="log", yscale="log", xlabel="direction, by falling m2/c2", ylabel="mean value")
    ax.legend(frameon=False)
