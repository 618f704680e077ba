"""The paper's block-circulant problem, which the FFT diagonalises."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import fft

from asymreg.numeric.penalties import Penalty
from asymreg.numeric.transfer import (
    Shape,
    Transfer,
    cutoff,
    half_shape,
    is_mirror_symmetric,
    squared,
)
from asymreg.spectrum import Array, blocks

Damping = Callable[[Array, Array], Any]
"""Given m2 and c2, what a smoother adds to m2 in its filter's denominator: α·c2, for one."""


def tikhonov(alpha: float) -> Damping:
    return lambda _, c2: alpha * c2


def transform(picture: Array) -> Array:
    """The orthonormal real FFT, in single precision only if the picture is."""
    precision = np.float32 if picture.dtype.type is np.float32 else float
    return np.asarray(fft.rfftn(picture.astype(precision, copy=False), norm="ortho"))


def invert(coefficients: Array, grid: Shape) -> Array:
    """The inverse of `transform`. It overwrites its argument, where `irfftn` would copy it."""
    if len(grid) > 1:
        axes = range(len(grid) - 1)
        coefficients = fft.ifftn(coefficients, axes=axes, norm="ortho", overwrite_x=True)
    return np.asarray(fft.irfft(coefficients, grid[-1], norm="ortho"))


def multiplicity(grid: Shape) -> Array:
    """How many frequencies each entry of a real FFT stands for."""
    half = half_shape(grid)
    count = np.full(half[-1], 2.0)
    count[0] = 1
    count[-1] -= grid[-1] % 2 == 0
    return np.broadcast_to(count, half)


def eigenvalues(
    psf: Array, penalty: Penalty, grid: Shape
) -> Iterator[tuple[slice, Array, Array, Array]]:
    """Block by block: the rows, the blur's eigenvalues H, m2 = |H|², and c2."""
    transfer, roughness, least = Transfer(psf, grid), penalty.fourier(grid), cutoff(psf)
    half = half_shape(grid)
    # If the first axis may be reversed, its negative frequencies repeat its positive ones.
    mirrored = len(grid) > 1 and penalty.stencil is None and is_mirror_symmetric(psf, [0])
    distinct = grid[0] // 2 + 1 if mirrored else half[0]
    for rows in blocks((distinct, *half[1:])):
        h, c2 = transfer[rows], roughness(rows)
        m2 = squared(h)
        if m2.min() < least:
            passed = m2 >= least
            h, m2 = h * passed, m2 * passed
        yield rows, h, m2, c2
        first, stop = max(rows.start, 1), min(rows.stop, half[0] - distinct + 1)
        if first < stop:
            twins = slice(first - rows.start, stop - rows.start)
            opposite = slice(half[0] - stop + 1, half[0] - first + 1)
            yield opposite, h[twins][::-1], m2[twins][::-1], c2[twins][::-1]


def gain(m2: Array, c2: Array, damping: Damping) -> Array:
    """1/(m2 + damping), or 0 where that has no value, as in a pseudo-inverse."""
    total: Array = m2 + damping(m2, c2)
    if total.min() < np.finfo(float).tiny:
        total[total < np.finfo(float).tiny] = np.inf
    return np.asarray(np.divide(1, total, out=total))


def filtered(
    coefficients: Array, psf: Array, penalty: Penalty, grid: Shape, damping: Damping
) -> Array:
    """The restoration of data with these coefficients, which are overwritten."""
    for rows, h, m2, c2 in eigenvalues(psf, penalty, grid):
        coefficients[rows] *= h.conj() * gain(m2, c2, damping)
    return invert(coefficients, grid)
