"""Which names each kind of formula may use."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TYPE_CHECKING

from asymreg.language.tokens import GREEK
from asymreg.language.tree import CONSTANTS

if TYPE_CHECKING:
    from asymreg.language.rules import Rule

FUNCTIONS = dict.fromkeys(("sqrt", "exp", "log", "sin", "cos", "tan", "Gamma", "zeta"), 1) | {
    "Beta": 2
}
"""The elementary functions, and how many arguments each takes."""

KEYWORDS = frozenset({"minimize", "solve", "for", "as", "and", "in"})
PER_DIRECTION = frozenset({"m2", "c2", "phi", "y2", "h2", "i"})
"""The names that change from one term of a sum to the next."""


@dataclass(frozen=True, eq=False)
class Scope:
    """A place in a formula. Any other name that is no near miss of a known one is a parameter."""

    what: str
    names: frozenset[str]
    summand_names: frozenset[str] = frozenset()
    """What `sum(...)` adds to `names`; empty where there are no sums."""
    functions: Mapping[str, int] = field(default_factory=lambda: FUNCTIONS)
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """Rules by their upper-case names."""
    parameters: bool = True


CONSTANT = Scope("a number", frozenset(), parameters=False)
SEQUENCE = Scope("a formula in i", frozenset({"i", "nu", "c", "sigma"}))
SUMMAND = Scope("a summand", frozenset({"i", "t", "nu"}))
CRITERION = Scope(
    "a rule", frozenset({"n", "lam", "sigma", "nu", "c", "RSS", "EDF"}), PER_DIRECTION
)
ARGUMENT = Scope("a rule's argument", frozenset({"n", "nu", "c", "sigma"}))
SIGNAL_SUMS = tuple(f"b{k}" for k in range(10))
QUANTITY_NAMES = frozenset({"n", "nu", "c", "sigma", *SIGNAL_SUMS})
QUANTITY_FUNCTIONS = FUNCTIONS | {"at": 2, "risk": 1, "estimation_risk": 1}

RESERVED = (
    CRITERION.names
    | PER_DIRECTION
    | QUANTITY_NAMES
    | CONSTANTS
    | KEYWORDS
    | frozenset(QUANTITY_FUNCTIONS)
    | {"sum", "oo", "O", "o", "Theta", "Omega", "abs", "lim"}
)
"""Names with a meaning somewhere, which therefore cannot be parameters or rules."""


def looks_like_parameter(name: str) -> bool:
    """Whether a name is a letter, Latin or Greek, with or without an index."""
    stem = name.rstrip("0123456789_")
    return len(stem) == 1 or stem in GREEK.values()


def nearest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The known name that `name` most resembles, whatever its case."""
    by_lower_case = {candidate.lower(): candidate for candidate in sorted(known)}
    matches = get_close_matches(name.lower(), by_lower_case, n=1, cutoff=cutoff)
    return by_lower_case[matches[0]] if matches else None
