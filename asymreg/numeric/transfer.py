"""The eigenvalues of a convolution, in the Fourier basis or the cosine basis of a grid."""

from itertools import product
from math import prod

import numpy as np
from numpy.typing import DTypeLike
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


def squared(values: Array, real: DTypeLike = float, out: Array | None = None) -> Array:
    """|values|², in double precision unless told otherwise."""
    if values.dtype == np.complex64:
        values = abs(values)
    result: Array = np.square(values.real, out=out, dtype=real)
    if values.dtype.kind == "c":
        result += np.square(values.imag, dtype=real)
    return result


def _wrapped(kernel: Array, axis: int, size: int) -> Array:
    """The kernel laid round a circle of `size` points along one axis, with its origin first."""
    circle = np.zeros((*kernel.shape[:axis], size, *kernel.shape[axis + 1 :]), kernel.dtype)
    taps, points = kernel.swapaxes(0, axis), circle.swapaxes(0, axis)
    places = np.arange(-(len(taps) // 2), (len(taps) + 1) // 2) % size
    for start in range(0, len(taps), size):
        points[places[start : start + size]] += taps[start : start + size]
    return circle


def waves(size: int, count: int) -> Array:
    """exp(2πi·k·x/size), with a row for each k up to size/2 and a column for each x < count."""
    circle: Array = np.exp(2j * np.pi / size * np.arange(size))
    return circle.take(np.arange(size // 2 + 1)[:, None] * np.arange(count) % size)


class Transfer:
    """A kernel's real FFT on a grid. Indexing its first axis works out only those rows.

    A small kernel needs no full-size FFT: once its other axes are transformed, the rows are a
    product with a thin matrix of cosines and sines. A kernel with a centre of symmetry gives
    real values.
    """

    def __init__(self, kernel: Array, grid: Shape) -> None:
        kernel = centred(kernel)
        self.shape = half_shape(grid)
        self.mirrored = _is_even(kernel, 0)
        """Whether rows k and −k are alike."""
        self.is_real = _is_even(kernel, None)
        by_rows = len(kernel) <= min(_MOST_TAPS, prod(self.shape[1:]) // 2)
        self.waves: Array | None = None
        if by_rows:
            after, before = kernel[len(kernel) // 2 :], kernel[len(kernel) // 2 :: -1]
            wave, kernel = waves(grid[0], len(after)), after + before
            wave = np.concatenate([wave, wave[(grid[0] - 1) // 2 : 0 : -1].conj()])
            self.waves, kernel[0] = wave.real, after[0]
            if not self.mirrored:
                self.waves = np.hstack([wave.real, wave.imag[:, 1:]])
                kernel = np.concatenate([kernel, (before - after)[1:]])
        for axis in reversed(range(by_rows, len(grid))):
            transform = fft.rfft if axis == len(grid) - 1 else fft.fft
            kernel = transform(_wrapped(kernel, axis, grid[axis]), axis=axis)
        if by_rows:
            kernel[len(after) :] *= 1j
        self.values = np.ascontiguousarray(kernel.real if self.is_real else kernel)

    def __getitem__(self, rows: slice | Array) -> Array:
        if self.waves is None:
            return self.values[rows]
        waves, taps = self.waves[rows], len(self.values)
        values = waves.reshape(-1, taps) @ self.values.reshape(taps, -1).view(float)
        shape = (*waves.shape[:-1], *self.shape[1:])
        return np.asarray(values.view(self.values.dtype).reshape(shape))


def _is_even(kernel: Array, axis: int | None) -> bool:
    """Whether reversing this axis, or all, leaves a centred kernel as it is, to rounding."""
    return bool(abs(kernel - np.flip(kernel, axis)).sum() <= CUTOFF * abs(kernel).sum())


def is_mirror_symmetric(kernel: Array) -> bool:
    return all(_is_even(centred(kernel), axis) for axis in range(kernel.ndim))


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
