"""Numbers as readers of a table want them."""

import math

MISSING = "–"


def significant(value: float | None, digits: int = 3) -> str:
    """A number to so many significant digits, with an exponent only if it is far from 1.

    >>> [significant(x) for x in (2.7, 0.0123456, 123456.0, 1.5e-7, 0.0, None)]
    ['2.70', '0.0123', '1.23e5', '1.50e-7', '0', '–']
    """
    written = scientific(value, digits)
    if "e" in written and -3 <= (exponent := int(written.partition("e")[2])) < max(digits, 4):
        return f"{value:.{max(digits - 1 - exponent, 0)}f}"
    return written


def scientific(value: float | None, digits: int = 3) -> str:
    """The same, always with an exponent, so that a column of λ lines up.

    >>> scientific(0.0123456)
    '1.23e-2'
    """
    if value is None or math.isnan(value):
        return MISSING
    if value == 0 or math.isinf(value):
        return f"{value:g}".replace("inf", "∞")
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    return f"{mantissa}e{int(exponent)}"


def latex_number(written: str) -> str:
    r"""A number that is already text, in LaTeX.

    >>> print(latex_number("1.23e-5"))
    1.23 \cdot 10^{-5}
    """
    mantissa, _, exponent = written.partition("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa


def percent(share: float | None) -> str:
    """A share as a whole percentage, which is 0% or 100% only if it is exactly so.

    >>> [percent(x) for x in (0, 0.001, 0.256, 0.999, 1)]
    ['0%', '<1%', '26%', '>99%', '100%']
    """
    if share is None or math.isnan(share):
        return MISSING
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
