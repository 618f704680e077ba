"""Which balance is a rule's λ: the largest root, or the lowest interior minimum."""

from collections.abc import Callable, Iterator
from functools import reduce

from asymreg.errors import NoSolutionError, UnsupportedError
from asymreg.language.rules import Rule
from asymreg.symbolic.envelope import Envelope
from asymreg.symbolic.equations import Factor, moment_expr, vanishing_factors
from asymreg.symbolic.inversion import Root, invert
from asymreg.symbolic.mellin import OutsideTheorem
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.series import Series

_THEOREM_STRETCH = 2


def find_root(rule: Rule, sums: ModelSums) -> Root:
    """The series of t = cλ for a rule's deterministic version."""
    assumed = len(sums.setting.inequalities)
    search = _largest_root if rule.kind == "solve" else _lowest_minimum
    root, outside = None, None
    try:
        root = search(rule, sums)
    except OutsideTheorem as error:
        outside = error
    if root is not None:
        return root
    sought = "root" if rule.kind == "solve" else "interior minimum"
    if len(sums.setting.inequalities) > assumed and (outside is None or not outside.theta):
        raise UnsupportedError(
            f"{rule.label} has a λ that does not tend to 0, or no {sought}, according to the "
            "signal's strength. The Theorem's hypothesis λ → 0 fails; solve gives the value."
        )
    if outside is not None:
        raise OutsideTheorem(f"{rule.label}: {outside}", outside.theta) from outside
    raise NoSolutionError(
        f"{rule.label} has no {sought} for large n, where λ → 0 or at any other power of n."
    )


def _best(roots: list[Root], score: Callable[[Root], Series]) -> Root | None:
    def better(first: Root, second: Root) -> Root:
        return first if (score(first) - score(second)).split()[0][1].sign() > 0 else second

    return reduce(better, roots) if roots else None


def _largest_root(rule: Rule, sums: ModelSums) -> Root | None:
    envelopes = [(factor, Envelope(sums, factor.expr)) for factor in vanishing_factors(rule)]
    for stretch in range(5):
        roots = [
            invert(sums, factor.expr, crossing)
            for factor, envelope in envelopes
            if (crossing := next(envelope.crossings(stretch), None))
        ]
        if roots:
            return _best(roots, lambda root: root.t)
    return None


def _lowest_minimum(rule: Rule, sums: ModelSums) -> Root | None:
    roots = [root for factor in vanishing_factors(rule) for root in _minima(factor, sums)]
    criterion = moment_expr(rule.criterion)
    return _best(roots, lambda root: -sums.evaluate(criterion, root.t))


def _minima(factor: Factor, sums: ModelSums) -> Iterator[Root]:
    """The roots of one factor of the slope at which the criterion turns upwards."""
    envelope, cofactor = Envelope(sums, factor.expr), Envelope(sums, factor.cofactor)

    def slope_at(knot: int) -> int:
        theta = envelope.knots[knot]
        return envelope.line(theta).side * cofactor.line(theta).side

    def in_stretch(stretch: int) -> Iterator[Root]:
        for crossing in envelope.crossings(stretch):
            if stretch % 2 and (slope_at(stretch), slope_at(stretch + 1)) != (1, -1):
                continue
            root = invert(sums, factor.expr, crossing)
            if sums.evaluate(factor.cofactor, root.t).split()[0][1].sign() == crossing.above.side:
                yield root

    found = list(in_stretch(_THEOREM_STRETCH))
    yield from found
    # Beyond the Theorem's range, a rival minimum shows as a criterion that falls towards it.
    for edge, falling, stretches in ((2, -1, (1, 0)), (3, 1, (3, 4))):
        if not found or slope_at(edge) == falling:
            for stretch in stretches:
                yield from in_stretch(stretch)
