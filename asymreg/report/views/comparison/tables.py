"""The tables of a comparison."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from asymreg.language.builtin import BUILT_IN, DESCRIPTIONS
from asymreg.language.rules import Rule
from asymreg.report import blocks as b
from asymreg.report.numbers import MISSING, significant
from asymreg.studies.fitting import Fit
from asymreg.studies.results import Comparison, Experiment, Row
from asymreg.studies.theory import general

if TYPE_CHECKING:
    from asymreg.symbolic.results import Derivation

Cell = Callable[[Row], b.Text]


def _lam(name: str, digits: int = 3) -> Cell:
    return lambda row: scientific(getattr(row, name), digits)


def _number(name: str) -> Cell:
    return lambda row: significant(getattr(row, name))


def scientific(value: float | None, digits: int = 3) -> str:
    """Always with an exponent, so that a column of λ lines up."""
    if not value or math.isinf(value):
        return significant(value)
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    return f"{mantissa}e{int(exponent)}"


def _theorem(row: Row) -> str:
    limit = row.theorem_ratio
    return "→ ∞" if limit == math.inf else "→ 0" if limit == 0 else significant(limit)


def _chosen(row: Row) -> b.Text:
    return b.Mark("no root", "bad") if row.lam is None else scientific(row.lam)


def _window(row: Row) -> b.Text:
    if row.in_window is None:
        return MISSING
    return b.Mark("yes", "good") if row.in_window else b.Mark("no", "bad")


def results(experiment: Experiment) -> b.Table:
    data: dict[str, Cell] = {"λ": _chosen, "/TP": _number("lam_ratio")}
    exact = {"λ": _lam("exact"), "/TP": _number("exact_ratio")}
    asymptotic = {"λ": _lam("asymptotic"), "/TP": _number("asymptotic_ratio")}
    error = {"RMSE": _number("rmse"), "window": _window}
    groups: dict[str, dict[str, Cell]]
    if not experiment.has_truth:
        effect: dict[str, Cell] = {
            "kept": lambda row: MISSING if row.kept is None else f"{significant(100 * row.kept)}%",
            "residual": _number("residual"),
        }
        groups = {"chosen": {"λ": _chosen, "α": _number("alpha")}, "restoration": effect}
    elif experiment.is_model:
        groups = {"asymptotic": asymptotic, "exact": exact, "FFT": {"λ": _lam("fft")}}
    elif isinstance(experiment.fit, Fit):
        groups = {"Theorem": {"/TP": _theorem}, "fitted theory": asymptotic, "exact": exact}
    else:
        groups = {"exact": exact}
    if experiment.has_truth:
        groups |= {"noisy data": data, "error": error}
    cells = [cell for group in groups.values() for cell in group.values()]
    rows: list[list[b.Text]] = [
        [b.Mark(row.rule), *(cell(row) for cell in cells)] for row in experiment.rows
    ]
    return b.Table(
        ["rule", *(name for group in groups.values() for name in group)],
        rows,
        align="l" + "r" * len(cells),
        groups=[("", 1), *((label, len(group)) for label, group in groups.items())],
    )


def statements(rules: Sequence[Rule]) -> b.Table:
    def described(rule: Rule) -> str:
        known = BUILT_IN.get(rule.name)
        return DESCRIPTIONS[rule.name] if known and known.sides == rule.sides else "your rule"

    rows = [[b.Mark(r.label), b.Formula(r.statement, r.latex), described(r)] for r in rules]
    return b.Table(["rule", "statement", "known as"], rows)


def _formula(found: Derivation | str) -> b.Text:
    if isinstance(found, str):
        return b.Mark(found, "muted")
    return b.Formula(str(found.expr), found.latex)


def derived(experiment: Experiment) -> b.Table:
    """Each rule's leading term on the experiment's own model, in decimals."""
    import sympy

    def in_decimals(found: Derivation | str) -> b.Text:
        if isinstance(found, str):
            return _formula(found)
        term = sympy.nfloat(found.expr, 3, exponent=True)
        return b.Formula(str(term), sympy.latex(term, mul_symbol="dot"))

    assert experiment.theory is not None
    found = experiment.theory.derivations
    header = ["rule", "leading term of λ on this model"]
    return b.Table(header, [[b.Mark(label), in_decimals(found[label])] for label in found])


def theorem(comparison: Comparison) -> b.Table:
    rows = [[b.Mark(rule.label), *map(_formula, general(rule))] for rule in comparison.rules]
    return b.Table(["rule", "λ, to leading order", "over TP's"], rows)
