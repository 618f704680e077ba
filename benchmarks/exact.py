"""Sums and roots to many digits, beside the quickest way that mpmath gets the same digits."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count

import mpmath

import asymreg as ar
from benchmarks.timing import Case, Peer, budget

mp = mpmath.MPContext()
mp.dps = 30
# Results and tables are cached, so every run takes a problem that no run before it has seen.
fresh = count(1)


def near(value: str) -> float:
    """A number never used before. The peers keep the round one, which is quicker for them."""
    return float(f"{float(value) * (1 + next(fresh) / 100_000):.7g}")


def long_sum(term: Callable, n: int, turn: float) -> mpmath.mpf:
    """Σ term(i) up to n by Euler–Maclaurin, with the integral split where the terms turn.

    Left to itself, `nsum` or `sumem` loses most digits when ν is near 1 or n is large.
    """
    head = max(40, min(round(4 * turn), 400))
    if n <= 4 * head:
        return mp.fsum(term(mp.mpf(i)) for i in range(1, n + 1))
    places = sorted({mp.log(head), mp.log(min(max(turn, head), n)), mp.log(n)})
    integral = mp.quad(lambda u: term(x := mp.exp(u)) * x, places)
    rest = mp.sumem(term, [head, n], integral=integral)
    return mp.fsum(term(mp.mpf(i)) for i in range(1, head)) + rest


def mpmath_chi(nu: str, s: int, n: int, start: float) -> mpmath.mpf:
    """CHI by the secant method, from within 2% of its root."""
    power = mp.mpf(nu)

    def excess(log_lam: mpmath.mpf) -> mpmath.mpf:
        lam = mp.exp(log_lam)

        def bias(i: mpmath.mpf) -> mpmath.mpf:
            return (x := i**power) * i**-s / (1 + lam * x) ** 2

        def deficit(i: mpmath.mpf) -> mpmath.mpf:
            return (phi := 1 / (1 + lam * i**power)) * (2 - phi)

        turn = float(lam ** (-1 / power))
        return mp.log(n * lam**2 * long_sum(bias, n, turn) / long_sum(deficit, n, turn))

    return mp.exp(mp.findroot(excess, (mp.log(start) - 0.02, mp.log(start) + 0.01)))


def agreeing(ours: mpmath.mpf, peer: Callable[[], mpmath.mpf]) -> Callable[[], mpmath.mpf]:
    """The peer, once it has shown that it does the same work."""
    if abs(peer() / mp.convert(ours) - 1) > 1e-26:
        raise AssertionError("The peer does not reach the digits.")
    return peer


def filter_factor(nu: mpmath.mpf, t: mpmath.mpf, i: mpmath.mpf) -> mpmath.mpf:
    return 1 / (1 + t * i**nu)


def sums() -> Iterator[Case]:
    for nu, t in [("1.1", "1e-6"), ("2", "1e-12"), ("3.5", "1e-6"), ("8", "1e-20")]:
        term = partial(filter_factor, mp.mpf(nu), mp.mpf(t))

        def by_nsum(term=term) -> mpmath.mpf:
            return mp.nsum(term, [1, mp.inf], method="euler-maclaurin")

        def by_sumem(term=term, turn=float(t) ** (-1 / float(nu))) -> mpmath.mpf:
            return long_sum(term, 10**330, turn)

        value = ar.evaluate_sum("1/(1 + t*i^nu)", t=t, nu=nu).value
        is_right = abs(by_nsum() / mp.convert(value) - 1) < 1e-26
        name, peer = ("nsum", by_nsum) if is_right else ("sumem", agreeing(value, by_sumem))
        yield Case(
            f"one sum to 30 digits: ν = {nu}, t = {t}",
            lambda nu=nu, t=t: ar.evaluate_sum("1/(1 + t*i^nu)", t=near(t), nu=near(nu)),
            [Peer(f"mpmath's {name}", peer, faster=20)],
        )


def solving(rule: str, model: ar.Model, n: int, digits: int = 30) -> Callable[[], object]:
    return lambda: ar.solve(rule, model, n=n + next(fresh), digits=digits)


def solving_anew(rule: str, nu: str, s: int, n: int) -> Callable[[], object]:
    """Each run has a model of its own, as well as its own n."""
    runs = [solving(rule, ar.Model(nu=near(nu), signal=f"i^-{s}"), n) for _ in range(Case.repeats)]
    return lambda: runs.pop()()


def roots() -> Iterator[Case]:
    for nu, s in [("1.1", 8), ("2", 8), ("8", 20)]:
        model = ar.Model(nu=nu, signal=f"i^-{s}")
        for exponent in (3, 12, 30):
            lam = ar.solve("CHI", model, n=10**exponent).lam
            peer = agreeing(lam, lambda a=(nu, s, 10**exponent, float(lam)): mpmath_chi(*a))
            where = f"ν = {nu}, n = 1e{exponent}"
            yield Case(
                f"solve CHI to 30 digits: {where}",
                solving_anew("CHI", nu, s, 10**exponent),
                [Peer("findroot over sumem", peer, faster=20, repeats=2), budget(0.05)],
            )
            yield Case(
                f"solve GCV to 30 digits: {where}",
                solving_anew("GCV", nu, s, 10**exponent),
                [budget(0.05)],
            )


def cases() -> Iterator[Case]:
    yield from sums()
    yield from roots()
    smooth = ar.Model(nu=2, signal="i^-8")
    yield Case("solve CHI to 30 digits: n = 1e1000", solving("CHI", smooth, 10**1000 - 10**6))
    yield Case("solve CHI to 300 digits: n = 1e12", solving("CHI", smooth, 10**12, 300), repeats=2)
    yield Case("solve a user's rule", solving("minimize log(RSS) + 3*sum(phi)/n", smooth, 10**12))
    for signal in ("exp(-i)", "log(i+1)/i^9", "(2+sin(i))/i^8"):
        model = ar.Model(nu=2, signal=signal)
        yield Case(f"solve CHI: signal {signal}", solving("CHI", model, 10**12))
    model = ar.Model(spectrum="exp(-i)", signal="exp(-2*i)")
    yield Case("solve CHI: spectrum exp(-i)", solving("CHI", model, 10**12))
    yield Case(
        "converge CHI/TP",
        lambda: ar.converge("CHI/TP", ar.Model(nu=2, sigma=next(fresh) / 100, signal="i^-8")),
        repeats=2,
    )
