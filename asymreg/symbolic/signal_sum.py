"""A convergent sum over a signal that has no closed form, such as Σ i^ν/(1 + i⁸)."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import mpmath
import sympy

from asymreg.errors import UnsupportedError
from asymreg.language import scopes
from asymreg.language.inputs import as_tree
from asymreg.model.precision import precise_arithmetic, precise_value

_HEAD = 512
_MAX_LOG_INDEX = 20_000
_MAX_HALVINGS = 8
_BLOCK_BITS = 200


class SignalSum(sympy.Sum):  # type: ignore[misc]
    """A SymPy `Sum` to infinity whose `evalf` is right for slowly decaying terms too."""

    def _eval_evalf(self, prec: int) -> Any:
        if self.free_symbols:
            return None
        value = _value(self.function, -(-prec // _BLOCK_BITS) * _BLOCK_BITS)
        return sympy.Float(value, precision=prec)


@lru_cache(256)
def _value(summand: Any, bits: int) -> Any:
    """The first terms one by one, and the others by the Euler–Maclaurin formula."""
    context = mpmath.MPContext()
    context.prec = bits + 20
    arithmetic = precise_arithmetic(context)
    parts = [as_tree(part, scopes.SEQUENCE) for part in sympy.Add.make_args(summand)]

    def value(i: Any) -> Any:
        # The summand may be a small difference of large powers of i.
        extra = 2 * context.mag(i)
        while True:
            with context.extraprec(extra):
                values = [precise_value(part, arithmetic, {"i": i}) for part in parts]
                result = context.fsum(values)
            lost = max(map(context.mag, values)) - context.mag(result) if any(values) else 0
            if lost <= extra or extra > 200 * context.mag(i):
                return result
            extra *= 2

    head = context.fsum(value(context.mpf(i)) for i in range(1, _HEAD))
    tolerance = context.ldexp(abs(head), -bits)
    integral = _integral_beyond(value, tolerance, context)
    tail, error = context.sumem(
        value, [_HEAD, context.inf], tol=tolerance, integral=integral, error=True,
        bdiffs=iter(lambda: context.zero, None),
    )  # fmt: skip
    if error > 1000 * context.ldexp(abs(head + tail), -bits):
        raise UnsupportedError(f"The sum of {summand} could not be evaluated to full precision.")
    return head + tail


def _integral_beyond(value: Callable[[Any], Any], tolerance: Any, context: Any) -> Any:
    """The trapezoidal rule in x, where log(i/head) = exp(x − e^−x).

    A power of i then decays double exponentially at both ends, and each halving of the step
    doubles the digits.
    """

    def integrand(x: Any) -> Any:
        y = context.exp(x - context.exp(-x))
        if y > _MAX_LOG_INDEX:
            raise UnsupportedError("A sum over the signal converges too slowly to be evaluated.")
        i = _HEAD * context.exp(y)
        return value(i) * i * y * (1 + context.exp(-x))

    step, start = context.one / 4, -context.ceil(context.log(context.prec))
    samples = [integrand(start)]
    while (
        (stop := start + step * (len(samples) - 1)) < 0
        or abs(samples[-1]) > tolerance
        or abs(samples[-1]) > abs(samples[-2])
    ):
        samples.append(integrand(stop + step))
        tolerance = max(tolerance, abs(samples[-1]) * context.eps * 2**20)
    integral, count = step * context.fsum(samples), len(samples) - 1
    for _ in range(_MAX_HALVINGS):
        midpoints = context.fsum(integrand(start + step * (k + 0.5)) for k in range(count))
        previous, integral = integral, (integral + step * midpoints) / 2
        step, count = step / 2, 2 * count
        # The last step squares the error, give or take.
        if abs(integral - previous) ** 3 <= tolerance**2 * abs(integral):
            return integral
    raise UnsupportedError("A sum over the signal is too irregular to be evaluated.")
