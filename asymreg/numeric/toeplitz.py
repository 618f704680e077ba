"""Solving many positive definite Toeplitz systems at once."""

import numpy as np
from scipy import fft

from asymreg.spectrum import Array


class ToeplitzInverse:
    """The inverses of Hermitian Toeplitz matrices, given their first columns along the first axis.

    Levinson's recursion finds each inverse's first column, from which the formula of Gohberg and
    Semencul applies the whole inverse by FFTs. So memory grows only as the side of a matrix.
    """

    def __init__(self, columns: Array) -> None:
        self.side = len(columns)
        self.length = fft.next_fast_len(2 * self.side - 1)
        forward, error = _levinson(columns)
        backward = np.zeros_like(forward)
        backward[1:] = forward[:0:-1].conj()
        self.factors = fft.fft(np.stack([forward, backward]) / np.sqrt(error), self.length, axis=1)

    def __call__(self, right: Array) -> Array:
        """(A Aᴴ − B Bᴴ) times each vector, where A and B are lower triangular Toeplitz."""
        waves = fft.fft(right, self.length, axis=0)
        halves = fft.ifft(self.factors.conj() * waves, axis=1, overwrite_x=True)
        halves[:, self.side :] = 0
        halves = fft.fft(halves, axis=1, overwrite_x=True)
        halves *= self.factors
        return np.asarray(fft.ifft(halves[0] - halves[1], axis=0, overwrite_x=True)[: self.side])


def _levinson(columns: Array) -> tuple[Array, Array]:
    """The vectors a with a₀ = 1 that each matrix takes to (error, 0, …, 0), and those errors."""
    forward = np.zeros(columns.shape, complex)
    forward[0], error = 1, columns[0].real.copy()
    for k in range(1, len(columns)):
        reflection = -(columns[k:0:-1] * forward[:k]).sum(axis=0) / error
        # Rounding may make a nearly singular matrix look indefinite: its recursion stops there.
        reflection *= abs(reflection) < 1
        forward[1 : k + 1] += reflection * forward[k - 1 :: -1].conj()
        error *= 1 - abs(reflection) ** 2
    return forward, error
