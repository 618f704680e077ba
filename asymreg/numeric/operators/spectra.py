"""Periodograms, plain or under Tukey's taper: the spectrum |FFT(w·g)|² on which rules choose α.

>>> periodic_power(np.array([[1.0, -1, 1, -1]]))
array([[0., 0., 4.]])
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import fft

from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.fourier import conjugates, multiplicity, transform
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.precision import centre_and_unit, precision_for, standardise
from asymreg.numeric.operators.transfer import Shape, abs2, cosine_transfer, cutoff, half_shape
from asymreg.spectrum import Array, Terms, blocks

TAPERED = 1 / 8
"""The share of each side over which the window rises from zero, unless the PSF is wider."""


@dataclass(frozen=True, eq=False)
class FourierTerms:
    """The `TermSource` of a picture's terms, which keeps the powers and works out m2 and c2."""

    eigenvalues: Eigenvalues
    y2: Array
    h2: Array | None
    real: DTypeLike = float
    """The precision of m2 and c2 in `blocks`."""

    @property
    def size(self) -> int:
        return int(self.y2[0].size)

    @cached_property
    def whole(self) -> Terms:
        return self[:]

    def __getitem__(self, rows: slice | Array) -> Terms:
        _, m2 = self.eigenvalues.blur(rows)
        c2, count = self.eigenvalues.roughness(rows, float), multiplicity(self.eigenvalues.grid)
        h2 = None if self.h2 is None else self.h2[:, rows]
        return Terms(m2, c2, count[rows], self.y2[:, rows], h2, len(self.y2))

    def blocks(self) -> Iterator[Terms]:
        """Rows k and −k together, and as channels if their eigenvalues are alike."""
        grid = self.eigenvalues.grid
        count_across = conjugates(grid[-1])
        for rows, _, m2, c2 in self.eigenvalues.pairs(self.real):
            count = np.empty(m2.shape)
            if len(grid) == 1:
                count[0] = count_across[rows[0]]
            else:
                count[...] = count_across
                count[:, 2 * rows[0] % grid[0] == 0] /= 2  # These rows are their own opposites.
            y2 = self.y2.take(rows, axis=1).reshape(-1, *m2.shape)
            h2 = None if self.h2 is None else self.h2.take(rows, axis=1).reshape(y2.shape)
            c2 = c2 if len(c2) == len(m2) else np.broadcast_to(c2, m2.shape)
            yield Terms(m2, c2, count, y2, h2, len(y2))


def powers(coefficients: Any, channels: int, shape: Shape) -> Array:
    """The squared magnitudes of each channel's coefficients, given one channel at a time."""
    power = np.empty((channels, *shape))
    for out, channel in zip(power, coefficients, strict=True):
        for rows in blocks(shape):
            abs2(channel[rows], out=out[rows])
    return power


def periodic_power(channels: Array) -> Array:
    waves = (transform(channel.astype(float, copy=False)) for channel in channels)
    return powers(waves, len(channels), half_shape(channels.shape[1:]))


def tapered_power(channels: Array, psf_shape: Shape) -> Array:
    """The power of each channel after it is faded to its mean towards the edge of the frame.

    The window has unit mean square, so white noise keeps its variance.
    """
    shape = channels.shape[1:]
    windows = [window(side, width) for side, width in zip(shape, psf_shape, strict=True)]
    power = np.empty((len(channels), *half_shape(shape)))
    for channel, out in zip(channels, power, strict=True):
        _taper_and_transform(channel, windows, out)
    return power


def window(side: int, psf_width: int) -> Array:
    """Tukey's window: sin² up to a flat top."""
    rise = min(max(TAPERED * side, 2 * psf_width), side / 2)
    depth = side / 2 - abs(np.arange(side) - (side - 1) / 2)
    values = np.sin(np.pi / 2 * np.minimum(depth / rise, 1)) ** 2
    return np.asarray(values / np.sqrt(np.mean(values**2)))


def hann(side: int) -> Array:
    """Hann's window, which is Tukey's with no flat top."""
    return window(side, side)


def _taper_and_transform(channel: Array, windows: list[Array], power: Array) -> None:
    mean, unit = centre_and_unit(channel)
    faded = np.empty(channel.shape, precision_for(channel.shape))
    standardise(channel, mean, unit, faded)
    for axis, values in enumerate(windows):
        faded.swapaxes(axis, -1)[...] *= values.astype(faded.dtype)
    waves = transform(faded)
    for rows in blocks(power.shape):
        abs2(waves[rows], out=power[rows])
        power[rows] *= unit**2
    power.flat[0] = (float(waves.flat[0].real) * unit + mean * np.sqrt(channel.size)) ** 2


def cosine_power(channels: Array) -> Array:
    waves = (fft.dctn(channel.astype(float, copy=False), norm="ortho") for channel in channels)
    return powers(waves, len(channels), channels.shape[1:])


def cosine_terms(psf: Array, penalty: Penalty, shape: Shape, y2: Array, h2: Array | None) -> Terms:
    m2 = cosine_transfer(psf, shape) ** 2
    m2[m2 < cutoff(psf)] = 0
    return Terms(m2, penalty.cosine(shape), np.broadcast_to(1.0, shape), y2, h2, len(y2))
