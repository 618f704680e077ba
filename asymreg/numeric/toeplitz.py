"""A convolution restricted to a slab of a periodic grid, and its exact inverse."""

import numpy as np
from scipy import fft

from asymreg.spectrum import Array


class Slab:
    """A positive definite convolution on a slab that is thin along its first axis.

    The slab is periodic along its other axes, so across it there is one Hermitian Toeplitz matrix
    for each frequency. Levinson's recursion finds the first column of each inverse, from which the
    formula of Gohberg and Semencul applies the whole inverse by FFTs. So memory grows only as the
    slab does.

    Parameters
    ----------
    kernel
        The convolution's kernel, at lags from 0 to the slab's thickness less 1.
    """

    def __init__(self, kernel: Array) -> None:
        self.thickness, *self.sides = kernel.shape
        self.length = fft.next_fast_len(2 * self.thickness - 1)
        columns = self._along(kernel)
        # The columns are known only to rounding, which must not make a matrix indefinite.
        columns[0] += 1e-12 * columns[0].real + 1e-15 * columns[0].real.max()
        self.circulant = 2 * self._across(columns).real - columns[0].real
        forward, error = _levinson(columns)
        backward = np.zeros_like(forward)
        backward[1:] = forward[:0:-1].conj()
        self.factors = [self._across(each * error**-0.5) for each in (forward, backward)]

    def times(self, values: Array) -> Array:
        return self._back(self.circulant * self._across(self._along(values)))

    def solve(self, values: Array) -> Array:
        """(AAᴴ − BBᴴ) times the values, where A and B are lower triangular Toeplitz matrices."""
        waves = self._across(self._along(values))
        first, second = (
            factor * self._across(self._cut(factor.conj() * waves)) for factor in self.factors
        )
        return self._back(first - second)

    def _along(self, values: Array) -> Array:
        axes = range(1, values.ndim)
        return np.asarray(fft.rfftn(values, axes=axes)) if axes else values.astype(complex)

    def _across(self, waves: Array) -> Array:
        return np.asarray(fft.fft(waves, self.length, axis=0))

    def _cut(self, waves: Array) -> Array:
        return np.asarray(fft.ifft(waves, axis=0, overwrite_x=True)[: self.thickness])

    def _back(self, waves: Array) -> Array:
        waves, axes = self._cut(waves), range(1, waves.ndim)
        return np.asarray(fft.irfftn(waves, self.sides, axes)) if axes else waves.real


def _levinson(columns: Array) -> tuple[Array, Array]:
    """The vectors a with a₀ = 1 that each matrix takes to (error, 0, …, 0), and those errors."""
    forward = np.zeros(columns.shape, complex)
    forward[0], error = 1, columns[0].real.copy()
    for k in range(1, len(columns)):
        reflection = -(columns[k:0:-1] * forward[:k]).sum(axis=0) / error
        # Rounding may make a nearly singular matrix look indefinite: such a step is skipped.
        reflection *= abs(reflection) < 1
        forward[1 : k + 1] += reflection * forward[k - 1 :: -1].conj()
        error *= 1 - abs(reflection) ** 2
    return forward, error
