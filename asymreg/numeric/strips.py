"""The pad round a large picture, solved for with no full-size FFT in the iteration.

The pad is a strip of rows and a strip of columns, which cross in a corner. Each strip alone is
solved exactly, so what is left to iterate on is their coupling. As a strip is thin, its FFT is a
product with a thin matrix of waves.
"""

from collections.abc import Callable

import numpy as np
from scipy import fft

from asymreg.numeric.conjugate import conjugate_gradients, is_small
from asymreg.numeric.fourier import multiplicity
from asymreg.numeric.toeplitz import Slab
from asymreg.numeric.transfer import Shape, waves
from asymreg.spectrum import Array

Rows = Callable[[slice], Array]
"""A real FFT on the grid, given a block of rows at a time."""

_ROWS = 128
_SINGLE_PRECISION = 1e-8
"""Single precision does for the coupling if 1 − φ exceeds this for the widest wave in a strip."""


def has_thin_strips(shape: Shape, grid: Shape) -> bool:
    pads = [size - side for side, size in zip(shape, grid, strict=True)]
    thin = len(grid) == 2 and min(pads) > 0 and max(pads) <= min(min(grid) / 3, 256)
    return thin and not is_small(grid[0] * grid[1])


class Strips:
    """From the two strips to the grid's real FFT, and back. Both are arrays of pad × length."""

    def __init__(self, shape: Shape, grid: Shape, dtype: type[np.complexfloating]) -> None:
        self.grid, self.dtype = grid, dtype
        self.blocks = [slice(start, start + _ROWS) for start in range(0, grid[0], _ROWS)]
        down, across = (
            (waves(size, np.arange(side, size)) / np.sqrt(size)).astype(dtype)
            for side, size in zip(shape, grid, strict=True)
        )
        count = multiplicity(grid)[0]
        across = across[: len(count)]
        self.down, self.across = down.conj(), np.ascontiguousarray(across.conj().T)
        self.up, self.back = np.ascontiguousarray(down.T), (across * count[:, None]).astype(dtype)

    def from_rows(self, strip: Array) -> Rows:
        along = fft.rfft(strip, norm="ortho").astype(self.dtype)
        return lambda rows: self.down[rows] @ along

    def from_columns(self, strip: Array) -> Rows:
        along = fft.fft(strip, norm="ortho").astype(self.dtype).T
        return lambda rows: along[rows] @ self.across

    def to_rows(self, coefficients: Rows) -> Array:
        along = sum(self.up[:, rows] @ coefficients(rows) for rows in self.blocks)
        return np.asarray(fft.irfft(np.asarray(along, complex), self.grid[1], norm="ortho"))

    def to_columns(self, coefficients: Rows) -> Array:
        along = np.concatenate([coefficients(rows) @ self.back for rows in self.blocks])
        return np.asarray(fft.ifft(along.T.astype(complex, order="C"), norm="ortho").real)


def complete_strips(data: Array, shape: Shape, grid: Shape, share: Array) -> bool:
    """Put the best pad into the real FFT `data`, in place. Returns whether the solution settled.

    `share` has the eigenvalues of R, as in `completion`.
    """
    pads = grid[0] - shape[0], grid[1] - shape[1]
    row_slab, column_slab = _slabs(share, grid, pads)
    widest = min(share[grid[0] // (2 * pads[0]), 0], share[0, grid[1] // (2 * pads[1])])
    strips = Strips(shape, grid, np.complex64 if widest > _SINGLE_PRECISION else np.complex128)
    misfit, objective, unit = _misfit(data, share, strips)
    share = share.astype(misfit.real.dtype, copy=False)

    def convolved(coefficients: Rows) -> Rows:
        return lambda rows: np.multiply(block := coefficients(rows), share[rows], out=block)

    def split(both: Array) -> tuple[Array, Array]:
        columns, rows = np.split(both, [pads[1] * grid[0]])
        return columns.reshape(pads[1], -1), rows.reshape(pads[0], -1)

    # Every step keeps the strip of rows at its best, so only the columns have a residual.
    def precondition(residual: Array) -> Array:
        columns = column_slab.solve(split(residual)[0])
        rows = -row_slab.solve(strips.to_rows(convolved(strips.from_columns(columns))))
        return np.append(columns, rows)

    def apply(direction: Array) -> Array:
        columns, rows = split(direction)
        coupled = strips.to_columns(convolved(strips.from_rows(rows)))
        return np.append(column_slab.times(columns) + coupled, np.zeros_like(rows))

    on_rows, on_columns = strips.to_rows(misfit.__getitem__), strips.to_columns(misfit.__getitem__)
    del misfit
    first = -row_slab.solve(on_rows)
    on_columns += strips.to_columns(convolved(strips.from_rows(first)))
    residual = np.append(-on_columns, np.zeros_like(first))
    objective += float(np.vdot(first, on_rows))
    step, settled = conjugate_gradients(apply, precondition, residual, objective, grid[0] * grid[1])
    columns, rows = split(step)
    from_columns, from_rows = strips.from_columns(columns), strips.from_rows(first + rows)
    for block in strips.blocks:
        data[block] += np.multiply(from_columns(block) + from_rows(block), unit, dtype=complex)
    return settled


def _misfit(data: Array, share: Array, strips: Strips) -> tuple[Array, float, float]:
    """Ry and yᵀRy for y = data/unit, and that unit, which keeps them within single precision."""
    # The mean and the first waves bound a picture's scale well enough.
    unit = float(abs(data[:8]).max()) or 1.0
    misfit, objective = np.empty(data.shape, strips.dtype), 0.0
    single = multiplicity(strips.grid)[0] == 1
    for rows in strips.blocks:
        block = data[rows] * (share[rows] / unit)
        misfit[rows] = block
        total = 2 * np.vdot(block, data[rows]) - np.vdot(block[:, single], data[rows, single])
        objective += float(total.real) / unit
    return misfit, objective, unit


def _slabs(share: Array, grid: Shape, pads: tuple[int, int]) -> tuple[Slab, Slab]:
    """R on each strip, from its kernel at the lags that lie across the strip."""
    down, across = (
        waves(size, np.arange(pad)) / size for size, pad in zip(grid, pads, strict=True)
    )
    across = across[: share.shape[1]] * multiplicity(grid)[0][:, None]
    # Real matrices multiply in half the time.
    rows = (share.T @ down.view(float)).view(complex).T
    columns = fft.ifft((share @ across.view(float)).view(complex).T).real
    return Slab(fft.irfft(rows, grid[1])), Slab(columns)
