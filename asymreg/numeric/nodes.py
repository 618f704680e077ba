"""Sharing a spectrum's weights among a few nodes that are evenly spaced in log(m2/c2).

A summand is a weight times a smooth function of log(m2/c2) − log α. So by Lagrange interpolation
each direction can hand its weight to the nodes round it, and every sum stays as it was.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from asymreg.numeric.sums import ratios, sorted_out
from asymreg.spectrum import Array, Terms, blocks

NODES_PER_OCTAVE = 8
ORDER = 12
SHARED_SINGLY = 2**12
"""Up to this many entries go to the nodes one by one. More are first gathered in narrow bins."""

# The leading bits of a float number its bin: 256 to an octave, so m2/c2 moves by under 0.2%.
_BIN_BITS, _MANTISSA_BITS, _BIAS = 8, 52, 1023
_BINS, _DROPPED = 2**_BIN_BITS, _MANTISSA_BITS - _BIN_BITS
_BELOW = ORDER // 2 - 1

Weight = Callable[[Terms], Array]


@cache
def _lagrange_coefficients() -> Array:
    nodes = np.arange(ORDER) - _BELOW - 0.5
    others = [np.delete(nodes, k) for k in range(ORDER)]
    return np.array(
        [np.poly(rest) / np.prod(x - rest) for rest, x in zip(others, nodes, strict=True)]
    )


def _shares(ratio: Array) -> tuple[Array, Array]:
    """The `ORDER` nodes round each ratio, and their shares of its weight, a row for each node."""
    position = NODES_PER_OCTAVE * np.log2(ratio)
    cell = np.floor(position)
    powers = np.ones((ORDER, len(cell)))
    for k in reversed(range(ORDER - 1)):
        powers[k] = powers[k + 1] * (position - cell - 0.5)
    nodes = cell.astype(np.intp) + np.arange(-_BELOW, ORDER - _BELOW)[:, None]
    return nodes, _lagrange_coefficients() @ powers


@cache
def _octave_shares() -> Array:
    """The shares of the bins of one octave, which are the same in every octave."""
    nodes, shares = _shares(1 + np.arange(_BINS) / _BINS)
    table = np.zeros((_BINS, NODES_PER_OCTAVE + ORDER - 1))
    table[np.arange(_BINS), nodes + _BELOW] = shares
    return table


class Singly:
    """Node k of `size` lies at m2/c2 = 2^((first + k)/NODES_PER_OCTAVE).

    The entries that no node can stand for, with m2 = 0 or c2 = 0, are kept in `null` and `free`.
    """

    def __init__(self, terms: Terms) -> None:
        ratio = ratios(terms)
        null, free = sorted_out(ratio)
        self.terms, self.null, self.free = terms, terms[null], terms[free]
        self.regular = ~(null | free)
        nodes, self.shares = _shares(ratio[self.regular])
        self.first = int(nodes[0].min()) if nodes.size else 0
        self.size = int(nodes[-1].max(initial=self.first)) - self.first + 1
        self.places = (nodes - self.first).ravel()

    def shared(self, weights: Sequence[Weight]) -> list[Array]:
        parts = (self.shares * weight(self.terms)[self.regular] for weight in weights)
        return [np.bincount(self.places, part.ravel(), self.size) for part in parts]


class ThroughBins:
    """As `Singly`, for a large spectrum."""

    def __init__(self, terms: Terms) -> None:
        self.blocks = [terms[rows] for rows in blocks(terms.m2.shape)]
        self.bins = np.empty((len(self.blocks), self.blocks[0].m2.size), np.int32)
        ends: list[Any] = []
        null, free, irregular = [], [], []
        for block, row in zip(self.blocks, self.bins, strict=True):
            ratio, bins = ratios(block), row[: block.m2.size]
            rounded = ratio.view(np.int64).ravel() + (1 << (_DROPPED - 1))
            np.right_shift(rounded, _DROPPED, out=bins, casting="unsafe")
            low, high = bins.min(), bins.max()
            # Zero, infinity and NaN land in the first and last octaves, or below them.
            if low <= _BINS or high >= (2 * _BIAS + 1) * _BINS:
                is_null, is_free = sorted_out(ratio)
                null.append(block[is_null])
                free.append(block[is_free])
                irregular.append((bins, mask := (is_null | is_free).ravel()))
                regular = bins[~mask]
                ends += (regular.min(), regular.max()) if regular.size else ()
            else:
                ends += low, high
        self.null, self.free = (_joined(parts or [terms[:0]]) for parts in (null, free))
        low, high = (int(end(ends, default=_BIAS * _BINS)) // _BINS for end in (min, max))
        self.octaves, self.lowest = high - low + 1, low * _BINS
        for bins, mask in irregular:
            bins[mask] = (high + 1) * _BINS  # A spare bin, which is never read.
        width = _octave_shares().shape[1]
        self.places = (
            NODES_PER_OCTAVE * np.arange(self.octaves)[:, None] + np.arange(width)
        ).ravel()
        self.first, self.size = (low - _BIAS) * NODES_PER_OCTAVE - _BELOW, int(self.places[-1]) + 1

    def shared(self, weights: Sequence[Weight]) -> list[Array]:
        tables = np.zeros((len(weights), self.octaves * _BINS + 1))
        for block, row in zip(self.blocks, self.bins, strict=True):
            bins = np.subtract(row[: block.m2.size], self.lowest, dtype=np.intp)
            for table, weight in zip(tables, weights, strict=True):
                np.add.at(table, bins, weight(block).ravel())
        by_octave = (table[:-1].reshape(-1, _BINS) @ _octave_shares() for table in tables)
        return [np.bincount(self.places, shares.ravel()) for shares in by_octave]


def _joined(parts: Sequence[Terms]) -> Terms:
    def join(name: str) -> Any:
        arrays = [getattr(part, name) for part in parts]
        return None if arrays[0] is None else np.concatenate(arrays, axis=-1)

    return Terms(join("m2"), join("c2"), join("count"), join("y2"), join("h2"), parts[0].channels)


def layout(terms: Terms) -> Singly | ThroughBins:
    with np.errstate(all="ignore"):
        return Singly(terms) if terms.m2.size <= SHARED_SINGLY else ThroughBins(terms)
