"""The Theorem (a)–(e), the Corollary (f)–(i), remarks (1)–(4), and double smoothing."""

import mpmath
import numpy as np
import pytest
import sympy
from scipy import linalg

import asymreg as ar
from asymreg.symbols import b1, b2, c, n, nu, sigma
from paper_checks import printed
from paper_checks.dense import circulant_pair

NUS = [sympy.Rational(text) for text in ("1.25", "2", "3.5", "6")]
C, SIGMA = sympy.Rational(3), sympy.Rational(1, 2)


def model(power):
    """Its b₁ is c·ζ(ν + 4), and its b₂ is c²·ζ(4)."""
    return ar.Model(nu=power, c=C, sigma=SIGMA, signal="i^-(2*nu + 4)")


def exact(quantity, power, size):
    return ar.solve(quantity, model(power), n=size, digits=15).value


@pytest.mark.parametrize("part", printed.STATEMENTS)
def test_the_engine_derives_part(part):
    quantity, formula = printed.STATEMENTS[part]
    derived = ar.derive(quantity).expr
    assert derived.free_symbols == formula.free_symbols
    for k, power in enumerate(NUS):
        values = {
            nu: power,
            c: C + k,
            sigma: SIGMA / (k + 1),
            n: 1009 + k,
            b1: 7 - k,
            b2: 11 + 3 * k,
        }
        assert abs((derived / formula).xreplace(values).evalf(40) - 1) < 1e-35


@pytest.mark.parametrize("power", NUS, ids=lambda power: f"nu={float(power):g}")
@pytest.mark.parametrize("part", printed.STATEMENTS)
def test_exact_sums_confirm_part(part, power):
    quantity, formula = printed.STATEMENTS[part]
    sums = {b1: C * sympy.zeta(power + 4), b2: C**2 * sympy.zeta(4)}
    in_n = formula.xreplace({nu: power, c: C, sigma: SIGMA} | sums).evalf(30)
    early, late = (
        abs(exact(quantity, power, size) / in_n.subs(n, sympy.Float(size, 30)) - 1)
        for size in (10**6, 10**200)
    )
    assert late < 1e-9 < early < 0.3


@pytest.mark.parametrize(
    ("constant", "p", "q"),
    [(printed.k1, 1, 0), (printed.k2, 2, 0), (printed.k3, 2, 1), (printed.k4, 1, 2)],
    ids=["k1", "k2", "k3", "k4"],
)
def test_the_constants_are_integrals_of_the_filter(constant, p, q):
    def summand(x):
        phi = 1 / (1 + 3 * x**3.5)
        return phi**p * (1 - phi) ** q

    integral = mpmath.quad(summand, [0, 1, mpmath.inf])
    assert float(constant.subs({nu: 3.5, c: 3})) == pytest.approx(float(integral), rel=1e-10)


@pytest.mark.parametrize("rule", ["CHI", "EDF", "GCV", "TP", "TE"])
def test_each_lambda_meets_the_hypotheses(rule):
    assert ar.derive(rule).limit == 0
    assert ar.derive(f"n*{rule}^(1/nu)").limit == sympy.oo


def test_remark_1_chi_over_smooths():
    assert ar.verify("CHI > TP").status == "confirmed"
    assert all(exact("CHI/TP", power, 2**16) > 2 for power in NUS)


def test_remark_2_edf_over_smooths_but_less_than_chi():
    assert ar.verify("EDF > TP").status == ar.verify("CHI > EDF").status == "confirmed"
    assert all(1 < exact("EDF/TP", power, 2**16) < exact("CHI/TP", power, 2**16) for power in NUS)


def test_remark_3_gcv_is_asymptotically_optimal():
    assert ar.derive("risk(GCV)/risk(TP)").limit == 1
    assert all(0 <= exact("risk(GCV)/risk(TP) - 1", power, 10**12) < 1e-4 for power in NUS)


def test_remark_4_tp_and_te_are_not_equivalent():
    assert ar.derive("TP/TE").limit == 0
    for power in NUS:
        early, late = (exact("TP/TE", power, size) for size in (10**6, 10**60))
        assert late < 1e-3 * early


def test_double_smoothing_is_the_two_printed_steps():
    g = ar.images.degrade(ar.images.scene("PLANES", 12), "B1", 7, rng=0).image
    g -= g.mean()  # The printed second step would shrink the mean, which asymreg leaves alone.
    H, roughness = (matrix.toarray() for matrix in circulant_pair(ar.images.psf("B1"), 12))
    noise, deconvolution, identity = 0.3, 0.02, np.eye(g.size)
    b = linalg.solve(identity + noise * roughness, g.ravel())
    f = linalg.solve(H.T @ H + deconvolution * identity, H.T @ b)
    result = ar.double_smooth(
        g, "B1", alpha_noise=noise, alpha_blur=deconvolution, boundary="periodic"
    )
    assert result.image.ravel() == pytest.approx(f, abs=1e-8)
