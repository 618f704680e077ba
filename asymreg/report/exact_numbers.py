"""Exact values as text. They may have more digits, and larger exponents, than a float holds."""

from fractions import Fraction
from typing import Any

import mpmath

from asymreg.language.printing import number_text
from asymreg.report.blocks import Block, Formula, Paragraph
from asymreg.report.numbers import MISSING, latex_number


def decimal(value: Any, digits: int) -> str:
    """
    >>> decimal(mpmath.mpf("1.25e-500"), 4), decimal(mpmath.mpf(2), 3)
    ('1.250e-500', '2.00')
    """
    if not value or not mpmath.isfinite(value):
        return "0" if not value else MISSING if mpmath.isnan(value) else "∞" if value > 0 else "-∞"
    written = mpmath.nstr(value, digits, strip_zeros=False, min_fixed=-5, max_fixed=max(digits, 6))
    return str(written).replace("e+", "e").replace(".e", "e").removesuffix(".")


def size_text(n: int) -> str:
    """A size in full up to a million, and then with an exponent if that is exact."""
    short = f"{str(n)[0]}.{str(n)[1:]}".rstrip("0").rstrip(".") + f"e{len(str(n)) - 1}"
    return short if n >= 10**6 and len(short) < len(str(n)) else number_text(Fraction(n))


def estimate_blocks(name: Formula, result: Any) -> list[Block]:
    """A result's `value`, to the digits that are right, and its error."""
    if mpmath.isinf(result.error):
        bound = decimal(result.absolute_error, 2)
        return [
            Formula(f"{name.plain} = 0 ± {bound}", rf"{name.source} = 0 \pm {latex_number(bound)}"),
            Paragraph("It cancels so completely that no digit is known, and may be exactly 0."),
        ]
    digits = max(1, int(min(result.digits, -mpmath.log10(result.error))))
    value = decimal(result.value, digits)
    blocks: list[Block] = [
        Formula(f"{name.plain} = {value}", f"{name.source} = {latex_number(value)}")
    ]
    if digits < result.digits:
        blocks.append(Paragraph(f"It cancels so much that only {digits} digits are known."))
    return blocks
