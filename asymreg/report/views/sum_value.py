"""How the value of an infinite sum is shown."""

from collections.abc import Iterator
from typing import Any

import mpmath

from asymreg.exact.infinite import SumValue
from asymreg.language.printing import number_text, to_latex, to_text
from asymreg.report.blocks import Block, Formula, Paragraph
from asymreg.report.exact_numbers import decimal, estimate_blocks


def title(result: SumValue) -> str:
    return f"The value of {to_text(result.formula)}"


def blocks(result: SumValue) -> Iterator[Block]:
    yield from estimate_blocks(Formula(to_text(result.formula), to_latex(result.formula)), result)
    given = "".join(f", {name} = {number_text(value)}" for name, value in result.values.items())
    error = f"; relative error {decimal(result.error, 1)}" * bool(mpmath.isfinite(result.error))
    yield Paragraph(f"over i = 1…∞{given}{error}.")


def record(result: SumValue) -> dict[str, Any]:
    names = ("values", "digits", "value", "error", "absolute_error")
    return {"formula": to_text(result.formula)} | {name: getattr(result, name) for name in names}
