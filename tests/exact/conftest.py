import mpmath
import pytest

from asymreg.language.evaluation import evaluate
from asymreg.model.precision import precise_arithmetic

CONTEXT = mpmath.MPContext()
CONTEXT.dps = 60


class TermByTerm:
    """The paper's (3.3)-(3.6), summed one term at a time with none of the exact layer's code."""

    def __init__(self, model, n):
        model, arithmetic = model.concrete(), precise_arithmetic(CONTEXT)
        self.n, self.variance = n, CONTEXT.convert(model.sigma) ** 2
        self.m2, self.h2 = (
            [evaluate(tree, arithmetic, lambda _, i=i: CONTEXT.mpf(i)) for i in range(1, n + 1)]
            for tree in (model.decay, model.h2)
        )
        self.m2 = [n * each for each in self.m2]

    def criteria(self, lam):
        n, variance, alpha = self.n, self.variance, self.n * CONTEXT.convert(lam)
        inverses = [1 / (m2 + alpha) for m2 in self.m2]
        squares = [each * each for each in inverses]
        dot = CONTEXT.fdot
        bias = alpha**2 * dot([m2 * h2 for m2, h2 in zip(self.m2, self.h2, strict=True)], squares)
        edf = alpha * CONTEXT.fsum(inverses)
        rss = bias + variance * alpha**2 * CONTEXT.fsum(squares)
        return {
            "CHI": rss - n * variance,
            "EDF": rss - variance * edf,
            "GCV": rss / edf**2,
            "TP": bias + variance * dot([m2 * m2 for m2 in self.m2], squares),
            "TE": alpha**2 * dot(self.h2, squares) + variance * dot(self.m2, squares),
        }

    def encloses(self, rule, lam, width):
        """Whether the rule's root, or a minimum, lies within a relative `width` of λ."""
        lam, width = CONTEXT.convert(lam), CONTEXT.mpf(width)
        if rule in ("CHI", "EDF"):
            return (
                self.criteria(lam * (1 - width))[rule] < 0 < self.criteria(lam * (1 + width))[rule]
            )
        with CONTEXT.workdps(110):
            below, at, above = (self.criteria(lam * (1 + k * width))[rule] for k in (-2, 0, 2))
        return at < min(below, above)


@pytest.fixture(scope="session")
def term_by_term():
    return TermByTerm


@pytest.fixture(scope="session")
def mp():
    """An mpmath context of 60 digits."""
    return CONTEXT
