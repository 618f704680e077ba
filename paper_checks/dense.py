"""The paper's matrices, written out in full and with no transform, for small images."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

LAPLACIAN = np.array([[0, -1, 0], [-1, 4, -1], [0, -1, 0]])


def convolution(mask, side, *, circulant):
    """The sparse matrix of a mask on a side × side image: block-Toeplitz, or block-circulant."""

    def shift(offset):
        wrapped = sparse.eye(side, k=offset - np.sign(offset) * side) if circulant and offset else 0
        return sparse.eye(side, k=offset) + wrapped

    half = len(mask) // 2
    return sum(
        weight * sparse.kron(shift(half - row), shift(half - column))
        for (row, column), weight in np.ndenumerate(mask)
    ).tocsr()


def toeplitz_pair(mask, side):
    """H and C as section 5 has them: a smaller mask at the edge, and whole 3 × 3 windows only."""
    H = convolution(mask, side, circulant=False)
    H = sparse.diags(1 / H.sum(axis=1).A1) @ H
    is_inner = np.pad(np.ones((side - 2, side - 2), bool), 1).ravel()
    L = convolution(LAPLACIAN, side, circulant=False)[is_inner]
    return H, L.T @ L


def circulant_pair(mask, side):
    L = convolution(LAPLACIAN, side, circulant=True)
    return convolution(mask, side, circulant=True), L.T @ L


@dataclass(frozen=True)
class StandardForm:
    """(1.1) as (1.5): f = Tβ + Nγ, where N spans the null space of C, and γ is fitted freely."""

    H: np.ndarray
    T: np.ndarray
    N: np.ndarray
    Q: np.ndarray
    """An orthonormal basis of what HN cannot reach."""

    @classmethod
    def of(cls, H, C):
        values, vectors = linalg.eigh(C)
        is_penalised = values > 1e-10
        T, N = vectors[:, is_penalised] / np.sqrt(values[is_penalised]), vectors[:, ~is_penalised]
        return cls(H, T, N, linalg.null_space((H @ N).T))

    @property
    def M(self):
        return self.Q.T @ self.H @ self.T

    def y(self, g):
        return self.Q.T @ g

    def scene(self, beta, g):
        gamma = linalg.lstsq(self.H @ self.N, g - self.H @ self.T @ beta)[0]
        return self.T @ beta + self.N @ gamma


@dataclass(frozen=True)
class Regression:
    """y = Mβ + σε, with M square, and the paper's definitions by matrix algebra alone."""

    M: np.ndarray
    beta: np.ndarray
    y: np.ndarray
    sigma: float

    @classmethod
    def random(cls, n=30, sigma=0.3):
        rng = np.random.default_rng(0)
        M = rng.standard_normal((n, n)) / np.arange(1, n + 1) @ linalg.orth(rng.random((n, n)))
        beta = rng.standard_normal(n)
        return cls(M, beta, M @ beta + sigma * rng.standard_normal(n), sigma)

    @property
    def n(self):
        return len(self.y)

    def estimator(self, lam):
        """The matrix of (1.6)."""
        return linalg.solve(self.M.T @ self.M + self.n * lam * np.eye(self.n), self.M.T)

    def K(self, lam):
        return self.M @ self.estimator(lam)

    def rss(self, lam):
        return np.sum((self.y - self.K(lam) @ self.y) ** 2)

    def edf(self, lam):
        return self.n - np.trace(self.K(lam))

    def _mean_square(self, A, target):
        """E‖Ay − target‖²: the squared bias, and σ² tr AᵀA."""
        return np.sum((A @ self.M @ self.beta - target) ** 2) + self.sigma**2 * np.sum(A**2)

    def expected_rss(self, lam):
        return self._mean_square(np.eye(self.n) - self.K(lam), 0)

    def prediction_error(self, lam):
        return self._mean_square(self.K(lam), self.M @ self.beta)

    def estimation_error(self, lam):
        return self._mean_square(self.estimator(lam), self.beta)

    def canonical(self):
        """m_i, y_i, h_i, and the v_i as rows."""
        U, m, Vt = linalg.svd(self.M)
        return m, U.T @ self.y, Vt @ self.beta, Vt
