"""Restoring from data with gaps: the pad round a free boundary, and missing pixels.

On a periodic grid with complete data y, the least value of ‖y − Hf‖² + α‖Lf‖² is yᵀRy, where R is
the convolution with eigenvalues 1 − φ. Leaving some data out of that sum is the same as giving
them the values that make it least. So we solve for those, and then restore as if periodic.

That is a Schur complement: with u the unknown places and k the known, R_uu·y_u = −R_uk·y_k.

>>> data = np.array([1.0, 0, 3, 2])  # R is the second difference, and the second value is missing.
>>> complete(data, (4,), data == 0, np.array([0.0, 2, 4]), float), data.round(9)
(True, array([1., 2., 3., 2.]))
"""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from scipy import fft

from asymreg.numeric.boundaries.conjugate import Operator, conjugate_gradients, form_of
from asymreg.numeric.boundaries.toeplitz import Toeplitz
from asymreg.numeric.operators.fourier import (
    Smoother,
    as_tikhonov,
    convolve,
    eigenvalues,
    invert,
    multiplicity,
    smoother_for,
)
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.transfer import Shape, half_shape
from asymreg.spectrum import Array

LEAST_ALPHA = 1e-10
"""With no smoothing any values would fit the gaps in the data, so they are found with this α."""

TIE_BREAK = 1e-9
"""The damping, over a typical eigenvalue of R, of waves that the penalty leaves free."""

GAP_PER_REACH, WIDEST_GAP = 15, 200
"""The pad grows by so many points for each pixel of the filter's reach, and by at most so many."""


def padded_grid(shape: Shape, psf_shape: Shape, reach: ArrayLike = 0) -> Shape:
    """The periodic grid on which a free boundary is solved. The frame is its first corner."""
    # The penalty joins what opposite edges can see across a gap. If that were narrow beside the
    # blur, waves that the blur wipes out would ease the join, and ripple into the frame. If it were
    # narrow beside the filter's reach, the join would bend the scene near the frame's edges.
    room = np.minimum(np.floor_divide(shape, len(shape)), WIDEST_GAP)
    gaps = np.minimum(np.multiply(GAP_PER_REACH, reach), room).astype(int)
    return tuple(
        fft.next_fast_len(side + width - 1 + (6 + width // 4 + gap)) if side > 1 else 1
        for side, width, gap in zip(shape, psf_shape, gaps, strict=True)
    )


def reach_of(smoother: Smoother, penalty: Penalty, shape: Shape) -> Array:
    """Along each axis, over how many more pixels than one a filter spreads a point, blur aside."""
    reaches = []
    for axis, side in enumerate(shape):
        line = tuple(min(side, WIDEST_GAP) if k == axis else 1 for k in range(len(shape)))
        c2 = penalty.fourier(line)(slice(None), float)
        phi = as_tikhonov(smoother)(np.ones_like(c2), c2)[0] + np.finfo(float).tiny
        reaches.append(phi.max() / np.average(phi, weights=multiplicity(line)) - 1)
    return np.array(reaches)


def frame_of(shape: Shape) -> tuple[slice, ...]:
    return tuple(map(slice, shape))


def lines_to_pad(data: Array, frame: tuple[slice, ...], axis: int) -> Array:
    """A view, with this axis first, of the lines that are known once the axes before are padded."""
    return data[frame_of(data.shape[: axis + 1]) + frame[axis + 1 :]].swapaxes(0, axis)


def bridge_pad(data: Array, frame: tuple[slice, ...]) -> Array:
    """Fill the pad of a grid, in place, running evenly from each edge to the opposite one."""
    for axis, size in enumerate(data.shape):
        lines = lines_to_pad(data, frame, axis)
        start, stop, _ = frame[axis].indices(size)
        pad = np.arange(stop - size, start)
        lines[pad] = np.linspace(lines[stop - 1], lines[start], len(pad) + 2)[1:-1]
    return data


def smoother_for_gaps(smoother: Smoother) -> Smoother:
    """Gaps need a damping of every wave, which a filter such as `cutoff` does not give."""
    smoother = as_tikhonov(smoother)
    return smoother if smoother(np.ones(1), np.ones(1))[1] else smoother_for(LEAST_ALPHA)


def residual_eigenvalues(psf: Array, penalty: Penalty, grid: Shape, smoother: Smoother) -> Array:
    """1 − φ, the eigenvalues of R."""
    share, free_m2, smoother = np.empty(half_shape(grid)), [], smoother_for_gaps(smoother)
    for rows, _, m2, c2 in eigenvalues(psf, penalty, grid):
        share[rows] = smoother(m2, c2)[1]
        free_m2.append(m2[share[rows] == 0])
    # A stencil may leave more than the mean free, as a difference along rows leaves each row's
    # level. The gaps then have no single best filling, and rounding errors would grow unchecked.
    # A trace of the identity penalty on those waves picks the flattest scene.
    if (others := np.concatenate(free_m2)[1:]).size:
        trace = TIE_BREAK * np.median(share)
        share.flat[np.flatnonzero(share == 0)[1:]] = trace / (others + trace)
    return share


def complete(
    data: Array,
    shape: Shape,
    missing: Array | None,
    share: Array,
    real: DTypeLike,
    steps: int | None = None,
) -> bool:
    """Solve for the data outside a frame of `shape` and at its missing pixels, in place.

    What stands there is the first guess, and steps from it are transformed in the precision `real`.
    Returns whether the solution settled, within so many `steps` if those are given.
    """
    grid, frame = data.shape, frame_of(shape)
    is_unknown = np.ones(grid, bool)
    is_unknown[frame] = False if missing is None else missing
    unknown = np.flatnonzero(is_unknown)
    precondition = _preconditioner(invert(share.astype(complex), grid), shape, missing, unknown)
    misfit = convolve(data, share).ravel()
    objective, residual = float(misfit @ data.ravel()), -misfit[unknown]
    del misfit
    spread, share = np.zeros(grid, real), share.astype(real, copy=False)

    def apply(values: Array) -> Array:
        unit = abs(values).max()
        spread.ravel()[unknown] = values / unit
        return np.asarray(unit * convolve(spread, share).ravel()[unknown])

    step, settled = conjugate_gradients(
        form_of(apply), precondition, residual, objective, data.size, len(unknown), steps
    )
    data.ravel()[unknown] += step
    return settled


def _preconditioner(kernel: Array, shape: Shape, missing: Array | None, unknown: Array) -> Operator:
    """The sum of R's exact inverses on each slab of the pad, and of its diagonal's elsewhere."""
    grid = kernel.shape
    kernel /= np.sqrt(kernel.size)
    slabs = []
    for axis, side in enumerate(shape):
        if grid[axis] > side:
            spans = [np.arange(side if k == axis else 0, size) for k, size in enumerate(grid)]
            places = np.searchsorted(unknown, np.ravel_multi_index(np.ix_(*spans), grid))
            lags = np.moveaxis(kernel, axis, 0)[: grid[axis] - side]
            slabs.append((np.moveaxis(places, axis, 0), _slab_inverse(lags)))
    diagonal = np.zeros(len(unknown))
    if missing is not None:
        places = np.searchsorted(unknown, np.ravel_multi_index(np.nonzero(missing), grid))
        diagonal[places] = 1 / kernel.flat[0]

    def precondition(residual: Array) -> Array:
        total: Array = diagonal * residual
        for places, inverse in slabs:
            total[places] += inverse(residual[places])
        return total

    return precondition


def _slab_inverse(lags: Array) -> Operator:
    """The inverse of a convolution on a slab, given its kernel at the lags across the slab."""
    if lags.ndim == 1:
        line = Toeplitz(lags.copy())
        return lambda values: line.solve(values).real
    axes, sides = range(1, lags.ndim), lags.shape[1:]
    slab = Toeplitz(fft.rfftn(lags, axes=axes))
    return lambda values: fft.irfftn(slab.solve(fft.rfftn(values, axes=axes)), sides, axes)
