"""The steps by which a rule was solved, written out for a reader."""

from typing import Any

import sympy

from asymreg.language.printing import to_latex, to_text
from asymreg.language.rules import Rule
from asymreg.language.tree import Call
from asymreg.symbolic import typeset
from asymreg.symbolic.envelope import U
from asymreg.symbolic.equations import MomentSymbol, expectation
from asymreg.symbolic.inversion import Root
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.results import Step
from asymreg.symbolic.series import Term, raised, times
from asymreg.symbolic.tidy import term_expr
from asymreg.symbols import t


def relation(text: str, left: tuple[str, str], sign: str, right: Any) -> Step:
    """A step that states `left sign right`, with `left` already in plain text and in LaTeX."""
    latex_sign = r"\sim" if sign == "~" else sign
    return Step(
        text,
        f"{left[0]} {sign} {typeset.plain(right)}",
        f"{left[1]} {latex_sign} {typeset.latex(right)}",
    )


def both(expr: Any) -> tuple[str, str]:
    return typeset.plain(expr), typeset.latex(expr)


def rule_steps(rule: Rule, root: Root, sums: ModelSums, name: tuple[str, str]) -> list[Step]:
    equation = root.equation.xreplace(
        {each: expectation(each.moment) for each in root.equation.atoms(MomentSymbol)}
    )
    moments = sorted(
        equation.atoms(MomentSymbol), key=lambda each: (-each.moment.h2, str(each.moment))
    )
    labels = {each: sympy.Symbol(f"S{k}") for k, each in enumerate(moments, 1)}
    how = (
        "Differentiate with λ dφ/dλ = −φ(1−φ), drop the factors that cannot vanish, and put"
        if rule.kind == "minimize"
        else "Take one side from the other, and put"
    )
    steps = [
        Step(f"The rule {rule.label}.", rule.statement, rule.latex),
        relation(
            f"{how} E y² = m²h² + σ². That leaves an equation in moments.",
            both(equation.xreplace(labels)),
            "=",
            0,
        ),
    ]
    intro = "With t = cλ and φ = 1/(1 + t i^ν), the Mellin transform expands each moment."
    for each in moments:
        label, summed = both(labels[each]), Call("sum", (each.moment.summand,))
        left = f"{label[0]} = {to_text(summed)}", f"{label[1]} = {to_latex(summed)}"
        series = sums.evaluate(each, root.guess)
        shown = series.terms[: 1 if each.moment.p or each.moment.h2 else 2]
        steps.append(relation(intro, left, "~", sympy.Add(*(_in_t(term, root) for term in shown))))
        intro = ""
    first = root.t * sums.c**-1
    return [
        *steps,
        relation(
            "The two terms that can balance, and outweigh all others, are these.",
            both(_in_t(root.balance, root)),
            "=",
            0,
        ),
        relation(
            "Solve for λ = t/c. Lagrange inversion gives the further terms.",
            name,
            "~",
            term_expr(first.terms[0]),
        ),
    ]


def _in_t(term: Term, root: Root) -> Any:
    """Undo the trial t = u × (its order)."""
    order, coefficient = term
    parts = []
    for monomial, rational in coefficient.terms.items():
        power = next((power for base, power in monomial if base.expr == U), 0)
        alone = type(coefficient)(coefficient.setting, {monomial: rational})
        parts.append(term_expr((times(order, raised(root.guess.terms[0][0], -power)), alone)))
    return sympy.Add(*parts).xreplace({U: t})
