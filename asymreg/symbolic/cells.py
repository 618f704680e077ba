"""One point in each cell into which some polynomials cut the space of parameters.

This is a small cylindrical algebraic decomposition: project one variable away, sample the rest,
then sample that variable between the roots above each point. A sign that holds at every sample
holds everywhere, which is how a derivation at one point becomes a statement about a region.
"""

from functools import lru_cache
from itertools import combinations, pairwise
from math import prod
from typing import Any

from gmpy2 import mpq
from sympy.polys.domains import QQ
from sympy.polys.rootisolation import dup_isolate_real_roots

from asymreg.symbolic.scalars import Polynomial, irreducibles

Point = tuple[Any, ...]

_ROOT_ACCURACY = mpq(1, 10**20)


@lru_cache(4096)
def sample_cells(
    polynomials: frozenset[Polynomial], dimension: int, *, walls: bool = False
) -> list[Point]:
    """Rational points, one in each open cell and, with `walls`, on each rational boundary."""
    if dimension == 0:
        return [()]
    shadows = _project(polynomials) if dimension > 1 else frozenset()
    points = []
    for base in sample_cells(shadows, dimension - 1, walls=walls):
        roots = dict(root for each in polynomials for root in _real_roots(each, base))
        values = _between(sorted(roots), dimension)
        values += [root for root, is_exact in roots.items() if walls and is_exact]
        points += [(value, *base) for value in values]
    return points


def _between(roots: list[Any], dimension: int) -> list[Any]:
    # Unremarkable fractions, different for each variable, lie on no wall that is yet to be found.
    share = mpq(375 + 46 * dimension, 1009 + 12 * dimension)
    if not roots:
        return [1 + share / 2]
    inner = [low + share * (high - low) for low, high in pairwise(roots)]
    return [roots[-1] + 1 + share, *reversed(inner), roots[0] - 1 - share]


@lru_cache(1 << 16)
def _real_roots(polynomial: Polynomial, base: Point) -> list[tuple[Any, bool]]:
    """The roots in the first variable, each with whether it is exact."""
    dense = [mpq(0)] * (polynomial.degree() + 1)
    for powers, coefficient in polynomial.items():
        dense[-1 - powers[0]] += coefficient * prod(map(pow, base, powers[1:]))
    while dense and not dense[0]:
        del dense[0]
    if len(dense) <= 2:
        return [(-dense[1] / dense[0], True)] if len(dense) == 2 else []
    intervals = dup_isolate_real_roots(dense, QQ, eps=_ROOT_ACCURACY)
    return [((low + high) / 2, low == high) for (low, high), _ in intervals]


def _project(polynomials: frozenset[Polynomial]) -> frozenset[Polynomial]:
    """Polynomials in the other variables that vanish wherever roots appear, vanish or cross."""
    moving = [each for each in polynomials if each.degree() > 0]
    return frozenset().union(
        *map(_own_shadow, polynomials), *(_crossing(*pair) for pair in combinations(moving, 2))
    )


def _factors(polynomial: Polynomial) -> frozenset[Polynomial]:
    return frozenset(factor for factor, _ in irreducibles(polynomial)[1])


@lru_cache(1 << 14)
def _own_shadow(polynomial: Polynomial) -> frozenset[Polynomial]:
    leading = _factors(polynomial.coeff_wrt(0, polynomial.degree()).drop(0))
    return leading | _factors(polynomial.discriminant()) if polynomial.degree() > 1 else leading


@lru_cache(1 << 14)
def _crossing(first: Polynomial, second: Polynomial) -> frozenset[Polynomial]:
    if first.degree() == second.degree() == 1:
        a, b, c, d = (each.coeff_wrt(0, k) for each in (first, second) for k in (1, 0))
        return _factors((a * d - b * c).drop(0))
    return _factors(first.resultant(second))
