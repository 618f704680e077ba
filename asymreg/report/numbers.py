"""Numbers as readers of a table want them."""

import math

MISSING = "–"


def significant(value: float | None, digits: int = 3) -> str:
    """A number to so many significant digits, with an exponent only if it is far from 1.

    >>> [significant(x) for x in (2.7, 0.0123456, 123456.0, 1.5e-7, 0.0, None)]
    ['2.70', '0.0123', '1.23e5', '1.50e-7', '0', '–']
    """
    if value is None or math.isnan(value):
        return MISSING
    if value == 0 or math.isinf(value):
        return f"{value:g}"
    mantissa, _, exponent = f"{value:.{digits - 1}e}".partition("e")
    if -3 <= int(exponent) < max(digits, 4):
        return f"{value:.{max(digits - 1 - int(exponent), 0)}f}"
    return f"{mantissa}e{int(exponent)}"


def percent(share: float | None) -> str:
    """A share as a whole percentage, which is 0% or 100% only if it is exactly so.

    >>> [percent(x) for x in (0, 0.001, 0.256, 0.999, 1)]
    ['0%', '<1%', '26%', '>99%', '100%']
    """
    if share is None or math.isnan(share):
        return MISSING
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
