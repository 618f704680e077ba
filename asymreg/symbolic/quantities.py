"""The series of a quantity: arithmetic on rules' λ, and on formulas evaluated at them."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import sympy

from asymreg.errors import UnsupportedError
from asymreg.language.limits import within_limits
from asymreg.language.quantities import rules_in, spell_out_risks
from asymreg.language.rules import Rule
from asymreg.language.scopes import RESERVED, SIGNAL_SUMS
from asymreg.language.tree import Call, Choice, Node, Number, names_in, substitute, walk
from asymreg.model.model import Model
from asymreg.symbolic.envelope import U
from asymreg.symbolic.equations import are_proportional, moment_expr
from asymreg.symbolic.expansion import expand, to_expr
from asymreg.symbolic.inversion import Root
from asymreg.symbolic.model_sums import ModelSums
from asymreg.symbolic.regimes import Question
from asymreg.symbolic.search import find_root
from asymreg.symbolic.series import N, Series, monomial
from asymreg.symbolic.setting import Inadmissible, Setting
from asymreg.symbols import n, symbol

_UNITS = frozenset({"c", "sigma"})
POSITIVE = frozenset({1})


def question_about(
    quantities: Sequence[Node], model: Model, domain: Iterable[tuple[Node, frozenset[int]]] = ()
) -> Question:
    """What is open in some quantities on a model.

    c and σ are only positive factors, unless they stand in an exponent or in the domain.
    """
    numbers = {name: Number(value) for name, value in model.values.items()}
    formulas = [
        part for each in quantities for part in (each, *(r.criterion for r in rules_in(each)))
    ]
    formulas += [model.decay, model.h2 or model.decay]
    formulas = [within_limits(substitute(each, numbers)) for each in formulas]
    limits = [(substitute(formula, numbers), sides) for formula, sides in domain]
    powers = [
        x for each in formulas for x in walk(each) if isinstance(x, Call) and x.function == "^"
    ]
    deciding = [*(power.args[1] for power in powers), *(formula for formula, _ in limits)]
    names = frozenset().union(*map(names_in, formulas + deciding))
    units = _UNITS & frozenset().union(*map(names_in, deciding))
    parameters = frozenset(map(symbol, (names - RESERVED) | (names & {"nu"}) | units))
    known = [(symbol(name), POSITIVE) for name in sorted(units)]
    known += [(symbol("nu") - 1, POSITIVE)] if "nu" in names else []
    known += [(to_expr(formula), sides) for formula, sides in limits]
    values = {symbol(name): to_expr(number) for name, number in numbers.items()}
    of_rules = {symbol(x) for each in quantities for rule in rules_in(each) for x in rule.symbols}
    return Question(parameters, values, tuple(known), frozenset(of_rules))


class Quantities:
    """Expands quantities on one model in one setting, solving each rule once."""

    def __init__(self, model: Model, setting: Setting) -> None:
        self.setting = setting
        self.sums = ModelSums(model, setting)
        self.roots: dict[Rule, Root] = {}
        self.prescribed: dict[Node, Series] = {}
        """The t at which each `at` was taken, by its first argument."""
        self._stand_ins: dict[Any, Any] = {}
        self._leaves: dict[Any, Callable[[], Series]] = {n: partial(monomial, setting, N)}
        self._leaves |= {
            symbol(b): partial(self.sums.signal_sum, k) for k, b in enumerate(SIGNAL_SUMS)
        }

    def series(self, quantity: Node) -> Series:
        result = expand(self._expr(spell_out_risks(quantity)), self.setting, self._leaves)
        if any(inequality.has(U) for inequality in self.setting.inequalities):
            raise UnsupportedError(
                "The dominant balance is transcendental, and has no closed form."
            )
        return result

    def _expr(self, quantity: Node) -> Any:
        # Equal things get one symbol, so SymPy cancels them exactly before anything is expanded.
        return to_expr(
            quantity,
            lambda node: self._choice(node) if isinstance(node, Choice) else self._at(node),
        )

    def _stand_in(self, key: Any, compute: Callable[[], Series], **assumptions: bool) -> Any:
        if key not in self._stand_ins:
            self._stand_ins[key] = stand_in = sympy.Dummy(**assumptions)
            self._leaves[stand_in] = partial(self.setting.remembered, stand_in, compute)
        return self._stand_ins[key]

    def _choice(self, choice: Choice) -> Any:
        if choice.rule not in self.roots:
            self.roots[choice.rule] = find_root(choice.rule, self.sums)
        root = self.roots[choice.rule]
        first = next(rule for rule, each in self.roots.items() if each is root or _same(each, root))
        return self._stand_in(first, lambda: root.t * self.sums.c**-1, positive=True)

    def _at(self, call: Call) -> Any:
        where, formula = self._expr(call.args[0]), moment_expr(call.args[1])

        def compute() -> Series:
            t = self.setting.remembered(
                ("t", where), lambda: expand(where, self.setting, self._leaves) * self.sums.c
            )
            if not t.orders or t.split()[0][1].sign() < 0:
                raise Inadmissible("The λ in at(λ, …) must be positive.")
            self.prescribed[call.args[0]] = t
            return self.sums.evaluate(formula, t)

        return self._stand_in((where, formula), compute, real=True)


def _same(first: Root, second: Root) -> bool:
    (a, x), (b, y) = first.t.terms[0], second.t.terms[0]
    is_alike = a == b and x.terms == y.terms
    return is_alike and are_proportional(first.equation, second.equation, x.setting.fixed)
