"""What every layer does to a rule before evaluating it: spell out, average, differentiate."""

from asymreg.errors import UnsupportedError
from asymreg.language import scopes
from asymreg.language.parser import parse
from asymreg.language.tree import ONE, ZERO, Call, Name, Node, names_in, substitute

PHI, LAM = Name("phi"), Name("lam")

# EDF is n − Σφ, written so that nothing cancels when φ is near 1.
_SHORTHANDS = {
    "RSS": parse("sum((1-phi)^2*y2)", scopes.CRITERION),
    "EDF": parse("sum(1-phi)", scopes.CRITERION),
}


def spell_out(formula: Node) -> Node:
    """Write RSS and EDF as the sums that they are."""
    return substitute(formula, _SHORTHANDS)


def slope(formula: Node) -> Node:
    """The derivative with respect to log λ. It rests on λ dφ/dλ = −φ(1 − φ)."""
    return _slope(spell_out(formula))


def _slope(node: Node) -> Node:
    if not names_in(node) & {"phi", "lam"}:
        return ZERO
    if not isinstance(node, Call):
        return LAM if node == LAM else -(PHI * (ONE - PHI))
    u, du = node.args[0], _slope(node.args[0])
    v, dv = (node.args[1], _slope(node.args[1])) if len(node.args) > 1 else (ZERO, ZERO)
    match node.function:
        case "+":
            return du + dv
        case "-":
            return du - dv
        case "neg":
            return -du
        case "*":
            return du * v + u * dv
        case "/":
            return du / v if dv == ZERO else du / v - u * dv / v**2
        case "^":
            return v * u ** (v - 1) * du + node * Call("log", (u,)) * dv
        case "sum":
            return Call("sum", (du,))
        case "sqrt":
            return du / (node * 2)
        case "exp":
            return node * du
        case "log":
            return du / u
        case "sin":
            return Call("cos", (u,)) * du
        case "cos":
            return -Call("sin", (u,)) * du
        case "tan":
            return du / Call("cos", (u,)) ** 2
    raise UnsupportedError(f"A rule cannot take {node.function} of something that depends on λ.")
