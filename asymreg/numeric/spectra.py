"""The spectrum of an image and its blur, on which rules choose α."""

from functools import reduce
from typing import Any

import numpy as np
from scipy import fft

from asymreg.numeric.fourier import eigenvalues, multiplicity, transform
from asymreg.numeric.penalties import Penalty
from asymreg.numeric.precision import centre_and_unit, precision_for
from asymreg.numeric.transfer import Shape, cosine_transfer, cutoff, half_shape, squared
from asymreg.spectrum import Array, Terms, blocks

TAPERED = 1 / 8
"""The share of each side over which the window rises from zero, unless the PSF is wider."""


def fourier_terms(psf: Array, penalty: Penalty, shape: Shape, y2: Array, h2: Array | None) -> Terms:
    m2, c2 = np.empty(half_shape(shape)), np.empty(half_shape(shape))
    for rows, _, m2_rows, c2_rows in eigenvalues(psf, penalty, shape):
        m2[rows], c2[rows] = m2_rows, c2_rows
    return Terms(m2, c2, multiplicity(shape), y2, h2, len(y2))


def powers(coefficients: Any, channels: int, shape: Shape) -> Array:
    """The squared magnitudes of each channel's coefficients, given one channel at a time."""
    power = np.empty((channels, *shape))
    for out, channel in zip(power, coefficients, strict=True):
        for rows in blocks(shape):
            squared(channel[rows], out=out[rows])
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
        _tapered(channel, windows, out)
    return power


def window(side: int, psf_width: int) -> Array:
    """Tukey's window: sin² up to a flat top."""
    rise = min(max(TAPERED * side, 2 * psf_width), side / 2)
    depth = side / 2 - abs(np.arange(side) - (side - 1) / 2)
    values = np.sin(np.pi / 2 * np.minimum(depth / rise, 1)) ** 2
    return np.asarray(values / np.sqrt(np.mean(values**2)))


def _tapered(channel: Array, windows: list[Array], power: Array) -> None:
    mean, unit = centre_and_unit(channel)
    rest = reduce(np.multiply.outer, windows[1:], np.ones(())) / unit
    faded = np.empty(channel.shape, precision_for(channel.shape))
    for rows in blocks(channel.shape):
        block = np.subtract(channel[rows], mean, dtype=float)
        block *= rest
        np.multiply(block, windows[0][rows].reshape(-1, *[1] * rest.ndim), out=faded[rows])
    waves = transform(faded)
    for rows in blocks(power.shape):
        squared(waves[rows], out=power[rows])
        power[rows] *= unit**2
    power.flat[0] = (float(waves.flat[0].real) * unit + mean * np.sqrt(channel.size)) ** 2


def cosine_power(channels: Array) -> Array:
    waves = (fft.dctn(channel.astype(float, copy=False), norm="ortho") for channel in channels)
    return powers(waves, len(channels), channels.shape[1:])


def cosine_terms(psf: Array, penalty: Penalty, shape: Shape, y2: Array, h2: Array | None) -> Terms:
    m2 = cosine_transfer(psf, shape) ** 2
    m2[m2 < cutoff(psf)] = 0
    return Terms(m2, penalty.cosine(shape), np.broadcast_to(1.0, shape), y2, h2, len(y2))
