"""Sums whose cost does not depend on the size of the spectrum.

A kernel is a smooth function of log(m2/c2) − log α. So each direction's weight can be shared, by
Lagrange interpolation, among a few nodes that are evenly spaced in log(m2/c2). A sum at any α then
runs over the nodes, and the sums at evenly spaced log α are one convolution.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.polynomial import polynomial

from asymreg.numeric.formulas import Formula, Summand
from asymreg.numeric.sums import (
    Powers,
    extra_factor,
    factored,
    limit_outside_range,
    limit_where_free,
    ratios,
    sorted_out,
    weight,
)
from asymreg.spectrum import Array, Spectrum, Terms, blocks

NODES_PER_OCTAVE = 8
ORDER = 12
MAX_DEGREE = 8
"""Of a kernel in φ or 1 − φ. A steeper one is summed term by term."""

SHARED_SINGLY = 2**12
"""Up to this many entries go to the nodes one by one. More are first gathered in narrow bins."""

# The leading bits of a float number its bin: 256 to an octave, so m2/c2 moves by under 0.2%.
_BIN_BITS, _MANTISSA_BITS, _BIAS = 8, 52, 1023
_BINS, _DROPPED = 2**_BIN_BITS, _MANTISSA_BITS - _BIN_BITS
_BELOW = ORDER // 2 - 1

Key = tuple[Powers, Formula | None]


def can_bin(formula: Formula) -> bool:
    return all(each.separable and _degree(each) <= MAX_DEGREE for each in formula.summands)


def interpolation_error(summand: Summand) -> float:
    """A bound on the relative error of a binned sum: Lagrange's remainder on e^(degree·x)."""
    return max(1e-11, 2e-4 * float(_degree(summand) * np.log(2) / NODES_PER_OCTAVE) ** ORDER)


def _degree(summand: Summand) -> float:
    kernel, _ = factored(summand)
    return max(abs(kernel.p) + kernel.r, abs(kernel.q))


@cache
def _lagrange_coefficients() -> Array:
    nodes = np.arange(ORDER) - _BELOW - 0.5
    others = [np.delete(nodes, k) for k in range(ORDER)]
    scaled = zip(others, nodes, strict=True)
    return np.array([polynomial.polyfromroots(rest) / np.prod(x - rest) for rest, x in scaled])


def _shares(ratio: Array) -> tuple[Array, Array]:
    """The `ORDER` nodes round each ratio, and their shares of its weight, a row for each node."""
    position = NODES_PER_OCTAVE * np.log2(ratio)
    cell = np.floor(position)
    shares = _lagrange_coefficients() @ polynomial.polyvander(position - cell - 0.5, ORDER - 1).T
    return cell.astype(np.intp) + np.arange(-_BELOW, ORDER - _BELOW)[:, None], shares


@cache
def _octave_shares() -> Array:
    """The shares of the bins of one octave, which are the same in every octave."""
    nodes, shares = _shares(1 + np.arange(_BINS) / _BINS)
    table = np.zeros((_BINS, NODES_PER_OCTAVE + ORDER - 1))
    table[np.arange(_BINS), nodes + _BELOW] = shares
    return table


class Nodes:
    """A spectrum's weights on the nodes, each worked out when a formula first needs it."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.weights: dict[Key, Array] = {}
        self.first, self.size = 0, 0
        """Node k lies at m2/c2 = 2^((first + k)/NODES_PER_OCTAVE)."""
        self.null = self.free = terms[:0]

    def require(self, formulas: Iterable[Formula]) -> None:
        """Work out in one pass the weights that are still missing."""
        summands = {_key(each): each for formula in formulas for each in formula.summands}
        missing = {key: each for key, each in summands.items() if key not in self.weights}
        if missing or not self.size:
            share = self._singly if self.terms.m2.size <= SHARED_SINGLY else self._through_bins
            with np.errstate(all="ignore"):
                self.weights.update(zip(missing, share(list(missing.values())), strict=True))

    def _singly(self, summands: Sequence[Summand]) -> list[Array]:
        ratio = ratios(self.terms)
        null, free = sorted_out(ratio)
        regular = ~(null | free)
        self.null, self.free = self.terms[null], self.terms[free]
        nodes, shares = _shares(ratio[regular])
        self.first = int(nodes.min()) if nodes.size else 0
        self.size = int(nodes.max(initial=self.first)) - self.first + 1
        places = (nodes - self.first).ravel()
        return [
            np.bincount(places, (shares * _weight(each, self.terms)[regular]).ravel(), self.size)
            for each in summands
        ]

    def _through_bins(self, summands: Sequence[Summand]) -> list[Array]:
        tables = [np.zeros(2 * (_BIAS + 1) * _BINS) for _ in summands]
        ends: list[int] = []
        null, free = [], []
        for block in blocks(self.terms.m2.shape):
            terms = self.terms[block]
            ratio = ratios(terms)
            bins = ratio.view(np.int64).ravel() + (1 << (_DROPPED - 1))
            bins >>= _DROPPED
            for table, summand in zip(tables, summands, strict=True):
                np.add.at(table, bins, _weight(summand, terms).ravel())
            low, high = bins.min(), bins.max()
            # Zero, infinity and NaN land in the first and last octaves, which are never read.
            if low < _BINS or high >= (2 * _BIAS + 1) * _BINS:
                is_null, is_free = sorted_out(ratio)
                null.append(terms[is_null])
                free.append(terms[is_free])
                bins = bins[~(is_null | is_free).ravel()]
                ends += (bins.min(), bins.max()) if bins.size else ()
            else:
                ends += low, high
        self.null, self.free = (_joined(parts or [self.terms[:0]]) for parts in (null, free))
        low, high = (int(end(ends, default=_BIAS * _BINS)) // _BINS for end in (min, max))
        octaves, width = high - low + 1, _octave_shares().shape[1]
        places = (NODES_PER_OCTAVE * np.arange(octaves)[:, None] + np.arange(width)).ravel()
        self.first, self.size = (low - _BIAS) * NODES_PER_OCTAVE - _BELOW, int(places[-1]) + 1
        occupied = (table.reshape(-1, _BINS)[low : high + 1] for table in tables)
        return [np.bincount(places, (bins @ _octave_shares()).ravel()) for bins in occupied]


def _key(summand: Summand) -> Key:
    return factored(summand)[1], summand.extra


def _weight(summand: Summand, terms: Terms) -> Array:
    return weight(terms, factored(summand)[1], extra_factor(summand, terms))


def _joined(parts: Sequence[Terms]) -> Terms:
    def join(name: str) -> Any:
        arrays = [getattr(part, name) for part in parts]
        return None if arrays[0] is None else np.concatenate(arrays, axis=-1)

    return Terms(join("m2"), join("c2"), join("count"), join("y2"), join("h2"), parts[0].channels)


_nodes: WeakKeyDictionary[Terms, Nodes] = WeakKeyDictionary()


def nodes_of(spectrum: Spectrum) -> Nodes:
    """The nodes of a spectrum, which all the rules that are applied to it share."""
    if spectrum.terms not in _nodes:
        # A view, so that the entry does not keep its own key alive.
        _nodes[spectrum.terms] = Nodes(spectrum.terms[:])
    return _nodes[spectrum.terms]


class BinnedSums:
    """The sums of one formula, from the nodes."""

    def __init__(self, nodes: Nodes, formula: Formula, without_free: bool) -> None:
        nodes.require([formula])
        self.first = nodes.first
        self.ratio = np.exp2((nodes.first + np.arange(nodes.size)) / NODES_PER_OCTAVE)
        self.kernels = [factored(summand)[0] for summand in formula.summands]
        self.weights = [nodes.weights[_key(summand)] for summand in formula.summands]
        parts: list[tuple[Any, Terms]] = [(limit_outside_range, nodes.null)]
        parts += [] if without_free else [(limit_where_free, nodes.free)]
        with np.errstate(all="ignore"):
            self.limits = [
                [limit(each, terms, extra_factor(each, terms)) for limit, terms in parts]
                for each in formula.summands
            ]

    def __call__(self, formula: Formula, alphas: Array, known: Mapping[str, Any]) -> Array:
        """One row for each summand, one column for each α."""
        with np.errstate(all="ignore"):
            odds = self.ratio / alphas[:, None]
            pairs = zip(self.kernels, self.weights, strict=True)
            return self._completed([kernel.of_odds(odds) @ w for kernel, w in pairs], alphas)

    def on_nodes(self, steps: Array, alphas: Array) -> Array:
        """The same where log α runs over consecutive nodes, numbered `steps`."""
        offsets = np.arange(self.first - steps[-1], self.first + self.ratio.size - steps[0])
        with np.errstate(all="ignore"):
            odds = np.exp2(offsets / NODES_PER_OCTAVE)
            pairs = zip(self.kernels, self.weights, strict=True)
            rows = [np.correlate(kernel.of_odds(odds), w)[::-1] for kernel, w in pairs]
            return self._completed(rows, alphas)

    def _completed(self, rows: list[Array], alphas: Array) -> Array:
        sums = np.array(rows).reshape(len(rows), len(alphas))
        for row, kernel, limits in zip(sums, self.kernels, self.limits, strict=True):
            if kernel.a:
                row *= alphas**kernel.a
            for coefficient, power in limits:
                if coefficient:
                    row += coefficient * alphas**power
        return sums
