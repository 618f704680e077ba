"""Evaluating a tree over any kind of number: arrays, mpmath numbers or SymPy expressions."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from asymreg.language.tree import Call, Name, Node, Number

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": operator.pow,
    "neg": operator.neg,
}


@dataclass(frozen=True)
class Arithmetic:
    """What a kind of number supplies. `functions` may also override an operator, such as `^`."""

    number: Callable[[Fraction], Any]
    constants: Mapping[str, Any]
    functions: Mapping[str, Callable[..., Any]]


def evaluate(node: Node, arithmetic: Arithmetic, lookup: Callable[[Any], Any]) -> Any:
    """The value of a tree. `lookup` gives that of each name, sum, moment, rule and `at`."""
    if isinstance(node, Number):
        return arithmetic.number(node.value)
    if isinstance(node, Call):
        function = arithmetic.functions.get(node.function) or OPERATORS.get(node.function)
        if function is not None:
            return function(*[evaluate(argument, arithmetic, lookup) for argument in node.args])
    elif isinstance(node, Name) and node.name in arithmetic.constants:
        return arithmetic.constants[node.name]
    return lookup(node)
