"""Empirical Wiener shrinkage in blocks of the DCT, with cycle spinning.

Each coefficient of a noisy picture is multiplied by p²/(p² + v), where p is the same coefficient
of a pilot estimate and v is the noise's variance in it. So texture is kept where the pilot shows a
trace of it, and noise is removed elsewhere.

>>> noisy = 5 + np.random.default_rng(0).standard_normal(64)
>>> shrunk = shrink(noisy, pilot=np.full(64, 5.0), variances=block_variances(np.ones(33), (64,)))
>>> bool(shrunk.std() < noisy.std() / 2)
True
"""

from itertools import product
from math import prod

import numpy as np
from scipy import fft

from asymreg.numeric.boundaries.boxes import box_sides
from asymreg.numeric.operators.fourier import multiplicity
from asymreg.numeric.operators.transfer import Shape, abs2
from asymreg.spectrum import BLOCK, Array

SIDE, VOLUME = 8, 144
"""A block has 8×8 pixels in a picture, and 5×5×5 in a stack."""
SHIFTS = 3
"""The result is the mean over so many placings of the blocks, along the diagonal."""


def block_variances(noise: Array, grid: Shape) -> Array:
    """v in one block, for noise that has this power at the frequencies of a grid's real FFT."""
    sides = box_sides(tuple(min(size, SIDE) for size in grid), VOLUME)
    power = noise * multiplicity(grid) / prod(grid)
    for size, side in zip(grid, sides, strict=True):
        responses = abs2(fft.fft(_cosines(side), size))[:, : len(power)]
        power = np.tensordot(power, responses, (0, 1))
    power.flat[0] = 0  # A block's mean is always kept.
    return np.asarray(power)


def shrink(noisy: Array, pilot: Array, variances: Array) -> Array:
    """The noisy picture after shrinkage. Both pictures wrap round."""
    sides, shape = variances.shape, noisy.shape
    counts = [-(-size // side) + 1 for size, side in zip(shape, sides, strict=True)]
    # A slab of so many rows of blocks stays in cache.
    height = int(np.clip(BLOCK // (2 * variances.size * prod(counts[1:])), 1, counts[0]))
    noise = np.tile(variances.astype(noisy.dtype), (height, *counts[1:]))
    pads = [(side, 2 * side) for side in sides]
    pads[0] = (sides[0], sides[0] + len(noise))
    noisy, pilot = (np.pad(each, pads, "wrap") for each in (noisy, pilot))
    bases = [_cosines(side).astype(noisy.dtype) for side in sides]
    total = np.zeros_like(noisy)
    for top, shift in product(range(0, shape[0] + sides[0], len(noise)), range(SHIFTS)):
        corner = [shift * side // SHIFTS for side in sides]
        slab = _box([top + corner[0], *corner[1:]], noise.shape)
        kept = np.square(_in_blocks(pilot[slab], bases))
        lost = noise / (kept + noise + np.finfo(noise.dtype).tiny)
        lost *= _in_blocks(noisy[slab], bases)
        total[slab] += _in_blocks(lost, [basis.T for basis in bases])
    inside = _box(list(sides), shape)
    return np.asarray(noisy[inside] - total[inside] / SHIFTS)


def _cosines(side: int) -> Array:
    """The matrix of the orthonormal DCT-II."""
    return np.asarray(fft.dct(np.eye(side), norm="ortho", axis=0))


def _box(corner: list[int], shape: Shape) -> tuple[slice, ...]:
    return tuple(slice(start, start + size) for start, size in zip(corner, shape, strict=True))


def _in_blocks(picture: Array, bases: list[Array]) -> Array:
    """Each block, with one matrix applied along each axis."""
    shape = picture.shape
    for axis, basis in enumerate(bases[:-1]):
        picture = basis @ picture.reshape(-1, len(basis), prod(shape[axis + 1 :]))
    return np.asarray((picture.reshape(-1, len(bases[-1])) @ bases[-1].T.copy()).reshape(shape))
