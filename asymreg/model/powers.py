"""Splitting the power of i off a product."""

from asymreg.language.tree import ONE, ZERO, Call, Name, Node, folded, names_in

_I = Name("i")


def split_power(node: Node) -> tuple[Node, Node]:
    """Write a formula as rest · i^exponent, and return the rest and the exponent."""
    match node:
        case Name("i"):
            return ONE, ONE
        case Call("^", (Name("i"), exponent)) if "i" not in names_in(exponent):
            return ONE, folded(exponent)
        case Call("*", (left, right)):
            (a, x), (b, y) = split_power(left), split_power(right)
            return a * b, x + y
        case Call("/", (left, right)):
            (a, x), (b, y) = split_power(left), split_power(right)
            if isinstance(b, Call) and b.function == "/" and b.args[0] == ONE:
                return a * b.args[1], x - y
            return a / b, x - y
    return folded(node), ZERO


def collect_powers(node: Node) -> Node:
    """The same product with one power of i."""
    rest, exponent = split_power(node)
    match rest:
        case Call("/", (top, bottom)):
            return top * _I**exponent / bottom
    return rest * _I**exponent
