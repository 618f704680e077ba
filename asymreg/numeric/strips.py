"""The pad round a large picture, solved for with no full-size FFT in the iteration.

The pad is a strip of rows and a strip of columns, which cross in a corner. Each strip alone is
solved exactly, so what is left to iterate on is their coupling. As a strip is thin, its FFT is a
product with a thin matrix of waves.
"""

from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np
from scipy import fft

from asymreg.numeric.completion import bridged, frame_of, unfitted
from asymreg.numeric.conjugate import conjugate_gradients, is_small
from asymreg.numeric.fourier import Damping, eigenvalues, gain, invert, multiplicity, transform
from asymreg.numeric.penalties import Penalty
from asymreg.numeric.precision import centre_and_unit, precision_for
from asymreg.numeric.toeplitz import Slab
from asymreg.numeric.transfer import Shape, half_shape, waves
from asymreg.spectrum import Array, blocks

Rows = Callable[[slice], Array]
"""A real FFT on the grid, given a block of rows at a time."""

_ROWS = 128
_SINGLE_PRECISION = 2e-9
"""Single precision will do if the widest wave in a strip is damped by more than this."""


def has_thin_strips(shape: Shape, grid: Shape) -> bool:
    pads = [size - side for side, size in zip(shape, grid, strict=True)]
    thin = len(grid) == 2 and min(pads) > 0 and max(pads) <= min(min(grid) / 3, 256)
    return thin and not is_small(grid[0] * grid[1])


class Strips:
    """From the two strips to the grid's real FFT, and back. Both are arrays of pad × length."""

    def __init__(self, shape: Shape, grid: Shape, dtype: np.dtype[Any]) -> None:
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


class StripSolver:
    """Restores pictures of one shape under a free boundary. The method is that of `completion`."""

    def __init__(self, psf: Array, penalty: Penalty, shape: Shape, grid: Shape, damping: Damping):
        self.shape, self.grid = shape, grid
        self.pads = grid[0] - shape[0], grid[1] - shape[1]
        c2, widest = penalty.fourier(grid), grid[0] // (2 * max(self.pads))
        at_mean, at_widest = damping(np.ones(2), c2(slice(0, widest + 1, widest))[:, 0])
        self.mean_is_free = at_mean == 0
        is_mild = at_widest > _SINGLE_PRECISION
        self.real = precision_for(shape) if is_mild else np.float64
        self.strips = Strips(shape, grid, np.result_type(self.real, 1j))

        share = np.empty(half_shape(grid))
        for rows, h, m2, c2_rows in eigenvalues(psf, penalty, grid):
            if rows.start == 0:
                self.filter = np.empty(
                    share.shape, self.real if np.isrealobj(h) else self.strips.dtype
                )
            gains = gain(m2, c2_rows, damping)
            share[rows] = unfitted(m2, c2_rows, damping, gains)
            self.filter[rows] = h.conj() * gains
        self.row_slab, self.column_slab = _slabs(share, grid, self.pads)
        self.share = share.astype(self.real, copy=False)

    def __call__(self, picture: Array) -> tuple[Array, bool]:
        """The restored picture, and whether its pad settled."""
        centre, unit = centre_and_unit(picture)
        if not self.mean_is_free:
            centre, unit = 0.0, unit + abs(centre)
        data = np.empty(self.grid, self.real)
        frame = data[frame_of(self.shape)]
        for rows in blocks(self.shape):
            np.multiply(np.subtract(picture[rows], centre, dtype=float), 1 / unit, out=frame[rows])
        del frame
        data = transform(bridged(data, self.shape))
        rows_step, columns_step, settled = self._best_pad(data)
        from_rows = self.strips.from_rows(rows_step)
        from_columns = self.strips.from_columns(columns_step)
        for rows in self.strips.blocks:
            block = data[rows]
            block += from_rows(rows)
            block += from_columns(rows)
            block *= self.filter[rows]
        data = invert(data, self.grid)[frame_of(self.shape)]
        scene = np.multiply(data, unit, dtype=float)
        scene += centre
        return scene, settled

    def _convolved(self, coefficients: Rows) -> Rows:
        return lambda rows: np.multiply(block := coefficients(rows), self.share[rows], out=block)

    def _best_pad(self, data: Array) -> tuple[Array, Array, bool]:
        """What to add to each strip, and whether that settled.

        Every step keeps the strip of rows at its best, so only the columns have a residual.
        """
        strips, lengths = self.strips, self.grid[::-1]

        def split(both: Array) -> tuple[Array, Array]:
            rows, columns = np.split(both, [self.pads[0] * lengths[0]])
            return rows.reshape(-1, lengths[0]), columns.reshape(-1, lengths[1])

        def precondition(residual: Array) -> Array:
            columns = self.column_slab.solve(split(residual)[1])
            on_rows = strips.to_rows(self._convolved(strips.from_columns(columns)))
            return np.append(-self.row_slab.solve(on_rows), columns)

        def apply(direction: Array) -> Array:
            rows, columns = split(direction)
            on_columns = strips.to_columns(self._convolved(strips.from_rows(rows)))
            return np.append(np.zeros_like(rows), self.column_slab.times(columns) + on_columns)

        first = -self.row_slab.solve(strips.to_rows(lambda rows: data[rows] * self.share[rows]))
        from_first, objective = strips.from_rows(first), 0.0
        unpaired = multiplicity(self.grid)[0] == 1

        def misfit(rows: slice) -> Array:
            nonlocal objective
            block = from_first(rows)
            block += data[rows]
            product: Array = block * self.share[rows]
            twice = 2 * np.vdot(block, product) - np.vdot(block[:, unpaired], product[:, unpaired])
            objective += float(twice.real)
            return product

        residual = np.append(np.zeros_like(first), -strips.to_columns(misfit))
        step, settled = conjugate_gradients(
            apply, precondition, residual, objective, prod(self.grid)
        )
        rows, columns = split(step)
        return first + rows, columns, settled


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
