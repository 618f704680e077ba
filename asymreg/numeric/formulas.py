"""A formula made ready for arrays: its moments, what it needs, and its value given theirs."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from asymreg.errors import InputError
from asymreg.language.arrays import ARRAYS
from asymreg.language.calculus import LAM, PHI
from asymreg.language.evaluation import evaluate
from asymreg.language.moments import Moment, in_moments, moments_in
from asymreg.language.tree import ONE, Call, Name, Node, names_in, rewrite, walk
from asymreg.spectrum import Array

SMALLEST = 1e-305
"""Below this a float may have lost digits to underflow."""

_KNOWN = frozenset({"n", "lam", "sigma", "phi", "m2", "c2", "y2", "h2"})
_LOG_PSI = Call("log", (ONE - PHI,))


@dataclass(frozen=True, eq=False)
class Summand:
    """A `Moment` with its powers as floats, which are quick to compute with and to hash."""

    p: float
    q: float
    r: int
    powers: tuple[tuple[str, float], ...]
    """Of `m2`, `c2`, `y2` and `h2`, where they are not zero."""
    extra: Formula | None

    @property
    def separable(self) -> bool:
        """Whether it is a fixed weight times powers of φ, 1 − φ and log(1 − φ)."""
        extra = self.extra
        return extra is None or not (extra.summands or extra.names & {"phi", "lam", "sigma", "n"})


@dataclass(frozen=True, eq=False)
class Formula:
    """A tree in which the name `k` stands for the sum of `summands[k]`."""

    tree: Node
    summands: tuple[Summand, ...]
    names: frozenset[str]
    """Every name that it uses, inside its sums or outside."""
    takes_log: bool
    """Whether it takes log(1 − φ), which is −∞ in a direction that the penalty leaves free."""
    has_lam: bool
    """Whether it depends on λ other than through φ."""

    def value(self, sums: Any, known: Mapping[str, Any]) -> Array:
        """The value, given that of each sum and name. NaN where floats cannot hold it."""
        values = {**known, **{str(k): each for k, each in enumerate(sums)}}
        try:
            with np.errstate(all="ignore", over="raise", under="raise"):
                return np.asarray(evaluate(self.tree, ARRAYS, lambda node: values[node.name]))
        except FloatingPointError:
            with np.errstate(all="ignore"):
                return np.asarray(evaluate(self.tree, _CAUTIOUS, lambda node: values[node.name]))


@lru_cache(maxsize=256)
def prepared(tree: Node, expected: bool = False) -> Formula:
    """The formula of a tree, or its deterministic version."""
    formula = _from_moments(in_moments(tree, expected=expected))
    if unknown := formula.names - _KNOWN:
        name = min(unknown)
        if name in ("i", "nu", "c"):
            raise InputError(f"{name} belongs to a Model; it has no value on a spectrum of arrays.")
        raise InputError(f"Numbers are needed here: put a value in place of {name}.")
    return formula


def _from_moments(reduced: Node) -> Formula:
    moments = moments_in(reduced)
    summands = tuple(map(_summand, moments))
    places = {moment: Name(str(k)) for k, moment in enumerate(moments)}
    extras = [summand.extra for summand in summands if summand.extra]
    names = names_in(reduced).union(
        *(dict(summand.powers) for summand in summands), *(extra.names for extra in extras)
    )
    takes_log = (
        _LOG_PSI in walk(reduced)
        or any(summand.r for summand in summands)
        or any(extra.takes_log for extra in extras)
    )
    tree = rewrite(reduced, lambda node: places[node] if isinstance(node, Moment) else None)
    return Formula(tree, summands, names, takes_log, LAM.name in names)


def _summand(moment: Moment) -> Summand:
    powers = ((name, float(getattr(moment, name))) for name in ("m2", "c2", "y2", "h2"))
    extra = None if moment.extra == ONE else _from_moments(moment.extra)
    kept = tuple((name, power) for name, power in powers if power)
    return Summand(float(moment.p), float(moment.q), moment.r, kept, extra)


def _cautious(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    # One side of a difference that under- or overflowed would pass for a change of sign.
    def apply(left: Any, right: Any) -> Any:
        result = operation(left, right)
        lost = ((abs(result) < SMALLEST) | np.isinf(result)) & (left != 0) & (right != 0)
        return np.where(lost, np.nan, result)

    return apply


_OPERATIONS = {"*": operator.mul, "/": operator.truediv, "^": operator.pow}
_CAUTIOUS = replace(
    ARRAYS,
    functions={**ARRAYS.functions, **{k: _cautious(each) for k, each in _OPERATIONS.items()}},
)
