"""Which of the roots at one vertex might be a rule's λ."""

from dataclasses import dataclass
from typing import Any

from asymreg.errors import UnsupportedError
from asymreg.language.rules import Rule
from asymreg.symbolic import typeset
from asymreg.symbolic.balance import Balance, Crossing, formula_of, plain_sign, sign_near
from asymreg.symbolic.coefficients import Coefficient
from asymreg.symbolic.envelope import Stretch, U
from asymreg.symbolic.scan import Change, Values
from asymreg.symbolic.setting import Undecided
from asymreg.symbolic.valuation import sample_values, spread_values


@dataclass(frozen=True)
class Contenders:
    crossings: list[Crossing]
    """From the largest down. For a `minimize`, some may yet turn out to be maxima."""
    sampled: tuple[str, ...] = ()


def sought(rule: Rule) -> str:
    return "root" if rule.kind == "solve" else "interior minimum"


def proved_contenders(rule: Rule, balance: Balance, cofactor: Any) -> Contenders | None:
    crossings = balance.proved_crossings()
    if crossings and rule.kind == "minimize":
        side = plain_sign(balance.dominant_of(cofactor))
        crossings = [each for each in crossings if each.above != -side]
    return None if crossings is None else Contenders(crossings)


def scanned_contenders(
    rule: Rule, balance: Balance, cofactor: Any, stretch: Stretch, excess: Coefficient | None = None
) -> Contenders:
    """Those that a scan finds, which must be as many for all values of the symbols.

    `excess` is the criterion here, less its lowest minimum elsewhere.
    """
    setting, is_minimum = balance.dominant.setting, rule.kind == "minimize"
    others = balance.dominant_of(cofactor) if is_minimum else None

    def may_be_lowest(change: Change, values: Values) -> bool:
        is_maximum = others and sign_near(others, change, values) == -change.above
        return not is_maximum and not (excess and sign_near(excess, change, values) > 0)

    def found(values: Values, *, closely: bool) -> list[Crossing]:
        changes = balance.changes(values, closely=closely)
        ranks = [rank for rank, change in enumerate(changes) if may_be_lowest(change, values)]
        return [balance.crossing(changes, rank) for rank in ranks]

    parts = [formula_of(each) for each in (balance.dominant, others, excess) if each]
    symbols = set().union(*(each.free_symbols for each in parts)) - {U}
    own = {x: float(value) for x, value in sample_values(setting, symbols).items()}
    crossings, count = found(own, closely=True), 1
    # Roots come and go where an end changes sign, so the samples are spread on this side of that.
    balance.vertex.above.side(setting)
    if crossings or not is_minimum:
        balance.ends(assume=True)
    for values in spread_values(setting, symbols, unless=U):
        setting.check_time()
        try:
            elsewhere = found(values, closely=False)
        except UnsupportedError:
            continue
        count += 1
        is_one_of_several = parts[0].free_symbols != {U} and any(x.bracket for x in elsewhere)
        if len(elsewhere) != len(crossings) or is_one_of_several:
            raise Undecided(
                f"Which {sought(rule)} {rule.label} has where {stretch.value}, if any, depends on "
                f"{_listed(symbols)}: give numbers, and a signal, to see."
            )
    where = f", at {count} values of {_listed(symbols)}" if symbols else ""
    how = f"by a scan of the dominant terms there{where}"
    return Contenders(
        crossings,
        (f"Sampled, not proved: the roots of {rule.label} where {stretch.value}, {how}.",),
    )


def _listed(symbols: set[Any]) -> str:
    names = sorted(typeset.plain(x).replace("h2", "the signal") for x in symbols)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
