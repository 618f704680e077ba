"""Total variation of first and second order: the sum over the pixels of √(a²|∇f|² + b²|∇²f|²).

∇²f is the Hessian. The first order keeps edges, and the second keeps slopes from turning to stairs.

>>> variation = Variation(3, 4, ndim=1)
>>> variation.lengths(variation.differences(np.array([0.0, 0, 1, 1, 1, 0])))
array([0., 5., 4., 0., 5., 4.])
"""

from itertools import combinations_with_replacement

import numpy as np

from asymreg.numeric.operators.differences import difference
from asymreg.spectrum import Array


class Variation:
    """D stacks the differences of both orders on a periodic grid, and W has their weights."""

    def __init__(self, first: float, second: float, ndim: int) -> None:
        self.squares, self.ndim = (float(first) ** 2, float(second) ** 2), ndim
        # Along one axis a backward difference follows the forward one, which centres the two.
        pairs = combinations_with_replacement(range(ndim), 2)
        self.pairs = [(i, j, -1 if i == j else 1) for i, j in pairs]
        self.weights = [self.squares[0]] * ndim
        self.weights += [self.squares[1] * (1 if i == j else 2) for i, j, _ in self.pairs]

    def differences(self, scene: Array, out: Array | None = None) -> Array:
        """Df."""
        out = np.empty((len(self.weights), *scene.shape), scene.dtype) if out is None else out
        for axis in range(self.ndim):
            difference(scene, axis, out[axis])
        for second, (i, j, step) in zip(out[self.ndim :], self.pairs, strict=True):
            difference(out[i], j, second, step)
        return out

    def adjoint(self, parts: Array) -> Array:
        """DᵀW times the parts, which are overwritten."""
        for part, weight in zip(parts, self.weights, strict=True):
            part *= weight
        total, spare = np.zeros_like(parts[0]), np.empty_like(parts[0])
        for second, (i, j, step) in zip(parts[self.ndim :], self.pairs, strict=True):
            parts[i] += difference(second, j, spare, -step)
        for axis in range(self.ndim):
            total += difference(parts[axis], axis, spare, -1)
        return np.asarray(total)

    def lengths(self, parts: Array, spare: Array | None = None) -> Array:
        """Each pixel's term of the sum."""
        total = np.tensordot(np.array(self.weights, parts.dtype), np.square(parts, out=spare), 1)
        return np.asarray(np.sqrt(total, out=total))

    def eigenvalues(self, of_gradient: Array) -> Array:
        """Those of DᵀWD, from those of ∇ᵀ∇."""
        return np.asarray(of_gradient * (self.squares[0] + self.squares[1] * of_gradient))
