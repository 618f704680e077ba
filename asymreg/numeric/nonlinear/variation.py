"""Two ways to shrink a picture's slopes. Each returns the part of them that it takes away.

`by_length` is the proximal map of total variation, Σ|∇f|. It takes as much from a tall edge as from
a faint one, and cannot tell along an edge from across it. `by_direction` mends both, but no convex
penalty has it as its proximal map, so it serves only for a few last steps.

>>> slopes = np.array([[0.0, 0.5, 0, 0, 9, 0]])  # A ripple and an edge.
>>> by_length(slopes, 1).round(2), by_direction(slopes, 1).round(2)
(array([[0. , 0.5, 0. , 0. , 1. , 0. ]]), array([[0.  , 0.5 , 0.  , 0.  , 0.13, 0.  ]]))
"""

from functools import reduce
from itertools import combinations_with_replacement

import numpy as np

from asymreg.numeric.operators.differences import at_corners, local_mean
from asymreg.spectrum import Array

EDGE = 1.8
"""Slopes that are so many times the threshold, in the mean square, are halved."""
ISOTROPY = 0.1
"""This share of its trace is added to the structure tensor for each direction along an edge, which
bounds its condition number."""

Symmetric = dict[tuple[int, int], Array]
"""The upper triangle of a matrix at each pixel."""


def lengths(slopes: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("i...,i...->...", slopes, slopes)))


def by_length(slopes: Array, threshold: float) -> Array:
    """Soft thresholding: each slope loses `threshold` of its length, or all that it has."""
    return np.asarray(slopes * (threshold / np.maximum(lengths(slopes), threshold)))


def by_direction(slopes: Array, threshold: float) -> Array:
    """(I + J²)⁻¹∇f, where J is the structure tensor: the local mean of ∇f∇fᵀ, in units of an edge.

    J is large across an edge and small along it, so the edge keeps its height and is smoothed along
    its length. The same holds for the strands of a texture. Components that lay half a pixel apart
    would misjudge the direction of a sharp edge, so they are first brought together.
    """
    axes, scaled = range(len(slopes)), at_corners(slopes / (EDGE * threshold))
    pairs = list(combinations_with_replacement(axes, 2))
    tensor = {(i, j): local_mean(local_mean(scaled[i] * scaled[j])) for i, j in pairs}
    isotropic = ISOTROPY * (len(axes) - 1) * sum(tensor[i, i] for i in axes)
    for i in axes:
        tensor[i, i] += isotropic
    tensor |= {(j, i): tensor[i, j] for i, j in pairs}
    matrix = {(i, j): reduce(np.add, (tensor[i, k] * tensor[k, j] for k in axes)) for i, j in pairs}
    for i in axes:
        matrix[i, i] += 1
    return _solve(matrix, slopes.copy())


def _solve(matrix: Symmetric, vectors: Array) -> Array:
    """Gaussian elimination at every pixel at once, in place. LAPACK would take them one by one."""
    size = len(vectors)
    for k in range(size):
        for i in range(k + 1, size):
            factor = matrix[k, i] / matrix[k, k]
            vectors[i] -= factor * vectors[k]
            for j in range(i, size):
                matrix[i, j] -= factor * matrix[k, j]
    for k in reversed(range(size)):
        for j in range(k + 1, size):
            vectors[k] -= matrix[k, j] * vectors[j]
        vectors[k] /= matrix[k, k]
    return vectors
