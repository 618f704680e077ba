"""Checking, at sample indices, that a formula in i can be a signal or a spectrum."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

import mpmath

from asymreg.errors import InputError
from asymreg.language.printing import to_text
from asymreg.language.tree import Node, names_in
from asymreg.model.precision import precise_arithmetic, precise_value

_INDICES = (*range(1, 33), *(round(32 * 1.5**k) for k in range(1, 20)), 10**6, 10**9, 10**12)
_CONTEXT = mpmath.MPContext()
_CONTEXT.dps = 80
_ARITHMETIC = precise_arithmetic(_CONTEXT)


def _samples(formula: Node, what: str) -> Iterator[tuple[int, Any]]:
    # A symbol stands at a typical value here; the formula is checked again once it has its own.
    values = dict.fromkeys(names_in(formula), _CONTEXT.mpf("1.7"))
    for i in _INDICES:
        try:
            value = precise_value(formula, _ARITHMETIC, values | {"i": _CONTEXT.mpf(i)})
        except (ZeroDivisionError, ValueError):
            value = _CONTEXT.nan
        if not isinstance(value, _CONTEXT.mpf | _CONTEXT.constant) or not _CONTEXT.isfinite(value):
            raise InputError(f"The {what} {to_text(formula)} has no finite real value at i = {i}.")
        yield i, value


@lru_cache(maxsize=256)
def check_signal(formula: Node, what: str) -> None:
    for i, value in _samples(formula, what):
        if value < 0:
            raise InputError(
                f"The {what} {to_text(formula)} is negative at i = {i}, but it stands for a square."
            )


@lru_cache(maxsize=256)
def check_spectrum(formula: Node) -> None:
    samples = list(_samples(formula, "spectrum"))
    for (_, before), (i, value) in pairwise(samples):
        if not 0 < value <= before or samples[0][1] == samples[-1][1]:
            raise InputError(
                f"The spectrum {to_text(formula)} must be positive and decreasing, "
                f"and is not at i = {i}."
            )
