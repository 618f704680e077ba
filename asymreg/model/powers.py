"""Tidying a product, so that a signal and its response both read well."""

from asymreg.language.tree import ONE, ZERO, Call, Name, Node, folded, names_in

_I = Name("i")


def collect_powers(node: Node) -> Node:
    """The same product with one power of i and one division."""
    top, bottom, exponent = _split(node)
    return top * _I**exponent / bottom


def _split(node: Node) -> tuple[Node, Node, Node]:
    """Write a formula as top · i^exponent / bottom."""
    match folded(node):
        case Name("i"):
            return ONE, ONE, ONE
        case Call("^", (Name("i"), exponent)) if "i" not in names_in(exponent):
            return ONE, ONE, exponent
        case Call("*", (left, right)):
            (a, b, x), (c, d, y) = _split(left), _split(right)
            return a * c, b * d, x + y
        case Call("/", (left, right)):
            (a, b, x), (c, d, y) = _split(left), _split(right)
            return a * d, b * c, x - y
        case other:
            return other, ONE, ZERO
