"""Where a picture has its detail, from a sample of small tiles.

A scene has detail in some places, and noise is everywhere. That tells them apart even where their
spectra are alike.
"""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from asymreg.numeric.automatic.cells import ring_of
from asymreg.numeric.boundaries.boundaries import Observation
from asymreg.numeric.boundaries.boxes import box_sides
from asymreg.numeric.operators.spectra import hann, window
from asymreg.numeric.operators.transfer import Shape, abs2
from asymreg.spectrum import Array

FLATTEST = 0.15
"""The share of the tiles that count as flat."""
SLOW = 0.6
"""The frequency under which a tile's waves measure its detail."""
_TILE_SIDE, _TILE_VOLUME = 16, 512
_FEWEST_TILES, _MOST_TILES = 8, 144


@dataclass(frozen=True, eq=False)
class Tiles:
    """A tile's detail is the power of the gradient of its slowest waves."""

    ring: Array
    flatness: Array
    """For each ring of faster waves, the power in the flattest tiles over that in all tiles."""
    read: Array
    """How many values stand behind each of those."""
    untapered: float = 1
    """The mean detail, over the mean detail as the taper weighs it."""
    sparsity: float = 1
    """About one tile in so many holds the detail, and stands out from the rest."""


def tiles_of(observation: Observation, *, tapered: bool) -> Tiles:
    """It has no rings if the picture is too small to be cut into tiles."""
    shape = observation.shape
    sides = box_sides(tuple(min(size, _TILE_SIDE) for size in shape), _TILE_VOLUME)
    starts = _starts(shape, sides)
    tiles = _cut(observation.channels, sides, starts).astype(float)
    gaps = None if observation.missing is None else _cut(observation.missing, sides, starts)
    noisy = _with_noise(tiles, gaps)

    along = [*map(fft.fftfreq, sides[:-1]), fft.rfftfreq(sides[-1])]
    frequency = 2 * np.pi * np.sqrt(reduce(np.add.outer, [each**2 for each in along])).ravel()
    slow = frequency < SLOW * _TILE_SIDE / max(sides)
    power = _power(tiles)
    detail = power @ (slow * frequency**2)
    if len(noisy) < _FEWEST_TILES or not detail.any():
        return Tiles(*np.empty((3, 0), np.intp))

    # Tiles are ranked on their slow waves and measured on the rest, lest luck make them quiet.
    flat = noisy[np.argsort(detail[noisy])[: round(FLATTEST * len(noisy))]]
    rings, member = np.unique(ring_of(frequency[~slow]), return_inverse=True)
    quiet, whole = (np.bincount(member, power[each].mean(axis=0)[~slow]) for each in (flat, noisy))

    levels = tiles.reshape(*tiles.shape[:2], -1).mean(axis=2)
    contrast = np.square(levels - np.median(levels, axis=0)).sum(axis=1)
    weights = _taper_weights(observation, sides, starts) if tapered else None
    return Tiles(
        rings,
        flatness=quiet / (whole + 1e-300),
        read=np.bincount(member) * len(flat),
        untapered=detail.mean() / np.average(detail, weights=weights),
        sparsity=min(_concentration(detail), _concentration(contrast)),
    )


def _concentration(amounts: Array) -> float:
    """1 if the amounts are equal, and their number if one holds all."""
    return float(np.mean((amounts / (amounts.mean() or 1)) ** 2))


def _starts(shape: Shape, sides: Shape) -> list[Array]:
    """Along each axis, the first pixels of evenly spread tiles that overlap by at most half."""
    room = tuple(2 * size // side - 1 for size, side in zip(shape, sides, strict=True))
    axes = zip(shape, sides, box_sides(room, _MOST_TILES), strict=True)
    return [np.linspace(0, size - side, count, dtype=np.intp) for size, side, count in axes]


def _cut(channels: Array, sides: Shape, starts: list[Array]) -> Array:
    """The axes are tile, channel, and then the picture's."""
    views = sliding_window_view(channels, sides, tuple(range(1, channels.ndim)))
    tiles = views[np.index_exp[:] + np.ix_(*starts)]
    return np.asarray(tiles.reshape(len(channels), -1, *sides).swapaxes(0, 1))


def _with_noise(tiles: Array, gaps: Array | None) -> Array:
    """The numbers of the tiles with the fewest clipped or missing pixels, which hold no noise."""
    spoiled = (tiles == tiles.min()) | (tiles == tiles.max()) | (False if gaps is None else gaps)
    share = spoiled.reshape(len(tiles), -1).mean(axis=1)
    return np.flatnonzero(share <= np.sort(share)[len(share) // 4] + 1 / 8)


def _power(tiles: Array) -> Array:
    """The spectrum of each tile, less its mean, under Hann's window; summed over the channels."""
    axes, taper = tuple(range(2, tiles.ndim)), reduce(np.multiply.outer, map(hann, tiles.shape[2:]))
    means = (tiles * taper).sum(axes, keepdims=True) / taper.sum()
    waves = fft.rfftn((tiles - means) * taper, axes=axes)
    return np.asarray(abs2(waves).sum(axis=1).reshape(len(tiles), -1))


def _taper_weights(observation: Observation, sides: Shape, starts: list[Array]) -> Array:
    """How much each tile counts in the spectrum of the tapered picture."""
    factors = [
        window(size, width)[firsts[:, None] + np.arange(side)] ** 2 @ hann(side) ** 2
        for size, width, side, firsts in zip(
            observation.shape, observation.psf.shape, sides, starts, strict=True
        )
    ]
    return np.ravel(reduce(np.multiply.outer, factors))
