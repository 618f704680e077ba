"""Rational functions of the parameters: every exponent, and the rational part of a coefficient.

A scalar is a gmpy2 `mpq` if it is constant and a `Ratio` if not, so numeric work pays nothing
for the symbolic case.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

import sympy
from gmpy2 import gcd, mpq, sign

Scalar = Any
Polynomial = Any
"""An element of a SymPy `PolyRing` over the integers."""

_CACHE_SIZE = 1 << 16


class Ratio:
    """A quotient of coprime polynomials that is not a constant."""

    __slots__ = ("_hash", "bottom", "top")

    def __init__(self, top: Polynomial, bottom: Polynomial) -> None:
        self.top, self.bottom = top, bottom
        self._hash = hash((top, bottom))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Ratio)
            and self._hash == other._hash
            and (self.top, self.bottom) == (other.top, other.bottom)
        )

    def __add__(self, other: Scalar) -> Scalar:
        return _add(self, other) if other else self

    def __mul__(self, other: Scalar) -> Scalar:
        return self if other == 1 else _multiply(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Scalar:
        return _multiply(self, -1)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar) -> Scalar:
        return self * (other**-1 if isinstance(other, Ratio) else 1 / mpq(other))

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return self**-1 * other

    def __pow__(self, power: int) -> Scalar:
        return _raise(self, int(power))

    def __repr__(self) -> str:
        return str(to_sympy(self))


def quotient(top: Polynomial, bottom: Polynomial) -> Scalar:
    _, top, bottom = _cofactors(top, bottom)
    return _of_coprime(top, bottom)


def _of_coprime(top: Polynomial, bottom: Polynomial) -> Scalar:
    """The quotient of polynomials that share at most an integer factor."""
    if not top or (top.is_ground and bottom.is_ground):
        return mpq(top.LC, bottom.LC)
    shared = gcd(*top.values(), *bottom.values()) * sign(bottom.LC)
    return (
        Ratio(top, bottom)
        if shared == 1
        else Ratio(top.quo_ground(shared), bottom.quo_ground(shared))
    )


@lru_cache(_CACHE_SIZE)
def _cofactors(first: Polynomial, second: Polynomial) -> tuple[Polynomial, Polynomial, Polynomial]:
    """A greatest common divisor, up to an integer factor, and each polynomial divided by it."""
    if first.is_ground or second.is_ground:
        return first.ring.one, first, second
    return (first, first.ring.one, first.ring.one) if first == second else first.cofactors(second)


# Polynomial gcds are most of a derivation's cost, so each is taken of the smallest parts.


@lru_cache(_CACHE_SIZE)
def _add(left: Ratio, right: Scalar) -> Scalar:
    if not isinstance(right, Ratio):
        top = left.top * right.denominator + left.bottom * right.numerator
        return _of_coprime(top, left.bottom * right.denominator)
    shared, a, b = _cofactors(left.bottom, right.bottom)
    _, top, shared = _cofactors(left.top * b + right.top * a, shared)
    return _of_coprime(top, shared * a * b)


@lru_cache(_CACHE_SIZE)
def _multiply(left: Ratio, right: Scalar) -> Scalar:
    if not isinstance(right, Ratio):
        return _of_coprime(left.top * right.numerator, left.bottom * right.denominator)
    _, a, d = _cofactors(left.top, right.bottom)
    _, c, b = _cofactors(right.top, left.bottom)
    return _of_coprime(a * c, b * d)


@lru_cache(_CACHE_SIZE)
def _raise(base: Ratio, power: int) -> Scalar:
    top, bottom = (base.top, base.bottom) if power > 0 else (base.bottom, base.top)
    return _of_coprime(top ** abs(power), bottom ** abs(power))


def is_integer(value: Scalar) -> bool:
    return not isinstance(value, Ratio) and value.denominator == 1


def polynomial_at(polynomial: Polynomial, point: Sequence[Any]) -> Any:
    return sum(
        (k * prod(map(pow, point, powers)) for powers, k in polynomial.items()), start=mpq(0)
    )


@lru_cache(_CACHE_SIZE)
def irreducibles(polynomial: Polynomial) -> tuple[Any, list[tuple[Polynomial, int]]]:
    """The integer content, and the irreducible factors with their powers."""
    if max(map(sum, polynomial), default=0) == 1:
        content = polynomial.content() * (1 if polynomial.LC > 0 else -1)
        return content, [(polynomial.quo_ground(content), 1)]
    return polynomial.factor_list()


def factorize(value: Scalar) -> tuple[Any, list[tuple[Polynomial, int]]]:
    """A scalar as a constant times powers of irreducible polynomials."""
    if not isinstance(value, Ratio):
        return mpq(value), []
    (top, above), (bottom, below) = irreducibles(value.top), irreducibles(value.bottom)
    return mpq(top, bottom), [*above, *((factor, -power) for factor, power in below)]


@lru_cache(_CACHE_SIZE)
def to_sympy(value: Scalar) -> Any:
    """A scalar as a SymPy expression, in factors."""
    constant, factors = factorize(value)
    product = sympy.Mul(*(factor.as_expr() ** power for factor, power in factors))
    return sympy.Rational(constant.numerator, constant.denominator) * product
