"""The standard form, the five definitions and the canonical sums, against dense matrices."""

import numpy as np
import pytest
from scipy import linalg, optimize

import asymreg as ar
from paper_checks.dense import Regression, StandardForm, circulant_pair, toeplitz_pair

PROBLEM = Regression.random()
n, sigma = PROBLEM.n, PROBLEM.sigma
m, y, h, v = PROBLEM.canonical()
SPECTRUM = ar.Spectrum(m2=m**2, y2=y**2, h2=h**2, sigma=sigma)
LAM = 0.004
SIDE = 10
G = ar.images.degrade(ar.images.scene("CIRCLES", SIDE), "B1", 2, rng=0).image


def close(expected):
    return pytest.approx(expected, rel=1e-9)


def dense_pair(pair):
    return (matrix.toarray() for matrix in pair(ar.images.psf("B1"), SIDE))


def minimiser_of_1_1(H, C, g, lam):
    return linalg.solve(H.T @ H / g.size + lam * C, H.T @ g / g.size)


@pytest.mark.parametrize("pair", [toeplitz_pair, circulant_pair])
def test_1_1_and_1_5_give_the_same_scene(pair):
    (H, C), g = dense_pair(pair), G.ravel()
    form = StandardForm.of(H, C)
    M, r = form.M, np.linalg.matrix_rank(C)
    assert M.shape == (r, r)
    beta = linalg.solve(M.T @ M + g.size * LAM * np.eye(r), M.T @ form.y(g))
    assert form.scene(beta, g) == pytest.approx(minimiser_of_1_1(H, C, g, LAM), abs=1e-6)


def test_1_1_is_what_a_periodic_restoration_minimises():
    restored = ar.restore(G, "B1", alpha=G.size * LAM, boundary="periodic")
    assert restored.image.ravel() == close(
        minimiser_of_1_1(*dense_pair(circulant_pair), G.ravel(), LAM)
    )


def test_1_2_is_what_degrade_does_with_a_smaller_mask_at_the_edge():
    (H, _), f = dense_pair(toeplitz_pair), np.random.default_rng(0).random((SIDE, SIDE))
    assert ar.images.degrade(f, "B1").image.ravel() == close(H @ f.ravel())


def test_1_6_minimises_1_5():
    stacked = np.vstack([PROBLEM.M / np.sqrt(n), np.sqrt(LAM) * np.eye(n)])
    least = linalg.lstsq(stacked, np.r_[PROBLEM.y / np.sqrt(n), np.zeros(n)])[0]
    assert PROBLEM.estimator(LAM) @ PROBLEM.y == close(least)
    assert ar.ridge(PROBLEM.M, PROBLEM.y, alpha=n * LAM).coef == close(least)


def root(equation):
    return np.exp(optimize.brentq(lambda x: equation(np.exp(x)), -9, 3, xtol=1e-12))


def least(criterion):
    grid = np.linspace(-14, 3, 100)
    best = np.argmin([criterion(np.exp(x)) for x in grid])
    return np.exp(optimize.brent(lambda x: criterion(np.exp(x)), brack=grid[best - 1 : best + 2]))


P = PROBLEM
DEFINITIONS = {
    "2_1_chi_squared": ("CHI", False, root, lambda lam: P.rss(lam) - n * sigma**2),
    "2_2_edf": ("EDF", False, root, lambda lam: P.rss(lam) - sigma**2 * P.edf(lam)),
    "2_3_gcv": ("GCV", False, least, lambda lam: P.rss(lam) / P.edf(lam) ** 2),
    "2_4_prediction": ("TP", False, least, P.prediction_error),
    "2_5_estimation": ("TE", False, least, P.estimation_error),
    "2_6_chi_squared": ("CHI", True, root, lambda lam: P.expected_rss(lam) - n * sigma**2),
    "2_7_edf": ("EDF", True, root, lambda lam: P.expected_rss(lam) - sigma**2 * P.edf(lam)),
    "2_8_gcv": ("GCV", True, least, lambda lam: P.expected_rss(lam) / P.edf(lam) ** 2),
}


@pytest.mark.parametrize("number", DEFINITIONS)
def test_definition(number):
    rule, expected, search, function = DEFINITIONS[number]
    chosen = ar.choose(rule, SPECTRUM, expected=expected).lam
    assert chosen == pytest.approx(search(function), rel=1e-5)


def agrees(printed, by_matrices, statement):
    """The printed sum, the dense definition and the formula language give one number."""
    assert printed == close(by_matrices)
    assert float(ar.evaluate(statement, SPECTRUM, lam=LAM)) == close(by_matrices)


def test_3_1_the_estimate():
    assert (m * y / (m**2 + n * LAM)) @ v == close(PROBLEM.estimator(LAM) @ PROBLEM.y)


def test_3_2_rss():
    agrees(np.sum((n * LAM / (m**2 + n * LAM)) ** 2 * y**2), PROBLEM.rss(LAM), "RSS")


def test_3_3_edf():
    agrees(np.sum(n * LAM / (m**2 + n * LAM)), PROBLEM.edf(LAM), "EDF")


DENOMINATOR = (m**2 + n * LAM) ** 2
BIAS = (n * LAM) ** 2 * np.sum(m**2 * h**2 / DENOMINATOR)


def test_3_4_expected_rss():
    printed = BIAS + sigma**2 * (n * LAM) ** 2 * np.sum(1 / DENOMINATOR)
    agrees(printed, PROBLEM.expected_rss(LAM), "sum((1-phi)^2*(m2*h2 + sigma^2))")


def test_3_4_is_the_mean_of_rss_over_draws():
    data = PROBLEM.M @ PROBLEM.beta + sigma * np.random.default_rng(1).standard_normal((20000, n))
    rss = np.sum((data - data @ PROBLEM.K(LAM).T) ** 2, axis=1)
    assert abs(rss.mean() - PROBLEM.expected_rss(LAM)) < 4 * rss.std() / np.sqrt(len(rss))


def test_3_5_prediction_error():
    printed = BIAS + sigma**2 * np.sum(m**4 / DENOMINATOR)
    agrees(printed, PROBLEM.prediction_error(LAM), "sum((1-phi)^2*m2*h2 + sigma^2*phi^2)")


def test_3_6_estimation_error():
    read = np.sum(((n * LAM) ** 2 * h**2 + sigma**2 * m**2) / DENOMINATOR)
    agrees(read, PROBLEM.estimation_error(LAM), "sum((1-phi)^2*h2 + sigma^2*phi^2/m2)")
