"""Tidying a product, so that a signal and its response both read well."""

from collections import defaultdict
from fractions import Fraction
from math import prod

from asymreg.language.tree import ONE, ZERO, Call, Name, Node, Number, addends, folded, names_in

_I = Name("i")

Tally = dict[Node, Fraction]


def collect_powers(node: Node) -> Node:
    """The same product with one power of i and one division, and nothing that cancels."""
    factors: Tally = defaultdict(Fraction)
    exponent: Tally = defaultdict(Fraction)
    for factor, count in _factors(folded(node), 1):
        match factor:
            case Name("i"):
                exponent[ONE] += count
            case Call("^", (Name("i"), power)) if "i" not in names_in(power):
                for multiple, part in addends(power, Fraction(count)):
                    exponent[part] += multiple
            case _:
                factors[factor] += count
    top, bottom = (
        prod((x ** (side * k) for x, k in factors.items() if side * k > 0), start=ONE)
        for side in (1, -1)
    )
    return top * _I ** _sum(exponent) / bottom


def _factors(node: Node, count: int) -> list[tuple[Node, int]]:
    match node:
        case Call("*" | "/" as operator, (left, right)):
            return _factors(left, count) + _factors(right, count if operator == "*" else -count)
    return [] if node == ONE else [(node, count)]


def _sum(terms: Tally) -> Node:
    total = ZERO
    for part, k in sorted(terms.items(), key=lambda each: (each[1] < 0, each[0] == ONE)):
        if k > 0 or (total == ZERO and k != -1):
            total += Number(k) * part
        else:
            total -= Number(-k) * part
    return total
