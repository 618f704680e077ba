"""The eigenvalues of a convolution, in the Fourier basis or the cosine basis of a grid."""

from collections.abc import Iterable
from itertools import product
from math import prod

import numpy as np
from scipy import fft

from asymreg.spectrum import Array

Shape = tuple[int, ...]

CUTOFF = 1e-14
"""An eigenvalue below this, times the sum of the kernel's magnitudes, is a zero plus rounding."""

_MOST_TAPS = 128
"""Up to this many taps along the first axis, a matrix product is quicker than an FFT."""


def half_shape(grid: Shape) -> Shape:
    """The shape of a real FFT on a grid."""
    return (*grid[:-1], grid[-1] // 2 + 1)


def centred(kernel: Array) -> Array:
    """The same kernel with odd sides, so that its origin, `size // 2`, is its middle."""
    if all(size % 2 for size in kernel.shape):
        return kernel
    return np.pad(kernel, [(0, 1 - size % 2) for size in kernel.shape])


def cutoff(kernel: Array) -> float:
    """The squared eigenvalue below which a kernel counts as passing nothing."""
    return float(CUTOFF * abs(kernel).sum()) ** 2


def squared(values: Array, out: Array | None = None) -> Array:
    """|values|², in double precision."""
    result: Array = np.square(values.real, out=out, dtype=float)
    if np.iscomplexobj(values):
        result += np.square(values.imag, dtype=float)
    return result


def _wrapped(kernel: Array, axis: int, size: int) -> Array:
    """The kernel laid round a circle of `size` points along one axis, with its origin first."""
    taps = np.moveaxis(kernel, axis, 0)
    circle = np.zeros((size, *taps.shape[1:]), kernel.dtype)
    places = (np.arange(len(taps)) - len(taps) // 2) % size
    for start in range(0, len(taps), size):
        circle[places[start : start + size]] += taps[start : start + size]
    return np.moveaxis(circle, 0, axis)


def waves(size: int, places: Array) -> Array:
    """exp(2πi·k·x/size), with a row for each frequency k and a column for each place x."""
    frequencies = np.arange(size)
    circle: Array = np.exp(2j * np.pi / size * frequencies)
    return np.asarray(circle[np.outer(frequencies, places) % size])


class Transfer:
    """A kernel's real FFT on a grid. Slicing its first axis works out only those rows.

    A small kernel needs no full-size FFT: once its other axes are transformed, the rows are a
    product with a thin matrix of cosines and sines. A kernel with a centre of symmetry gives
    real values.
    """

    def __init__(self, kernel: Array, grid: Shape) -> None:
        kernel = centred(kernel)
        self.shape = half_shape(grid)
        real = np.array_equal(kernel, np.flip(kernel))
        by_rows = len(kernel) <= min(_MOST_TAPS, prod(self.shape[1:]) // 2)
        for axis in reversed(range(by_rows, len(grid))):
            transform = fft.rfft if axis == len(grid) - 1 else fft.fft
            kernel = transform(_wrapped(kernel, axis, grid[axis]), axis=axis)
        self.waves: Array | None = None
        if by_rows:
            half = len(kernel) // 2
            wave = waves(grid[0], np.arange(half + 1))
            self.waves = np.hstack([wave.real, wave.imag[:, 1:]])
            after, before = kernel[half + 1 :], kernel[:half][::-1]
            kernel = np.concatenate([kernel[half][None], after + before, 1j * (before - after)])
        self.values = np.ascontiguousarray(kernel.real if real else kernel)

    def __getitem__(self, rows: slice) -> Array:
        if self.waves is None:
            return self.values[rows]
        values = self.waves[rows] @ self.values.reshape(len(self.values), -1).view(float)
        return np.asarray(values.view(self.values.dtype).reshape(-1, *self.shape[1:]))


def is_mirror_symmetric(kernel: Array, axes: Iterable[int] | None = None) -> bool:
    """Whether reversing any one of these axes, or of all, leaves a kernel as it is, to rounding."""
    kernel = centred(kernel)
    gaps = (abs(kernel - np.flip(kernel, axis)).sum() for axis in axes or range(kernel.ndim))
    return all(gap <= CUTOFF * abs(kernel).sum() for gap in gaps)


def cosine_transfer(kernel: Array, grid: Shape, odd: tuple[bool, ...] | None = None) -> Array:
    """The eigenvalues, in the basis of the DCT-II, of a kernel's mirror-symmetric part.

    With `odd`, the same for the part that changes sign along those axes.
    """
    for axis, size in enumerate(grid):
        sums = fft.rfft(_wrapped(kernel, axis, 2 * size), axis=axis).take(np.arange(size), axis)
        kernel = sums.imag if odd and odd[axis] else sums.real
    return np.ascontiguousarray(kernel)


def mirrored_power(kernel: Array, grid: Shape) -> Array:
    """A kernel's |transfer|² at the frequencies of the DCT-II, averaged over its mirror images."""
    parities = product((False, True), repeat=len(grid))
    return np.asarray(sum(cosine_transfer(kernel, grid, odd) ** 2 for odd in parities))
