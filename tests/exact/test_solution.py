import csv
import json
import pickle
from pathlib import Path

import gmpy2
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import asymreg as ar
from asymreg.report import present
from asymreg.testing import models

SMOOTH = ar.Model(nu=2, c=1, sigma=1, signal="i^-8")
FIVE = ["CHI", "EDF", "GCV", "TP", "TE"]
REFERENCE = Path(__file__).with_name("reference_lambdas.csv").read_text().splitlines()


@pytest.mark.parametrize(
    "row", list(csv.DictReader(REFERENCE)), ids=lambda row: " ".join(row.values())[:30]
)
def test_each_reference_value_is_matched_to_28_digits(row, mp):
    model = ar.Model(row["nu"], row["c"], row["sigma"], "i^-s", s=row["s"])
    solution = ar.solve(row["rule"], model, n=row["n"])
    assert abs(mp.convert(solution.lam) / mp.mpf(row["lam"]) - 1) < 1e-28
    assert solution.error < 1e-30


@given(rule=st.sampled_from(FIVE), model=models(smooth=None), n=st.integers(300, 900))
def test_a_drawn_model_agrees_with_direct_summation(rule, model, n, term_by_term):
    try:
        lam = ar.solve(rule, model, n=n).lam
    except ar.NoSolutionError:
        with pytest.raises(ar.NoSolutionError):
            ar.choose(rule, model.sample(n), expected=True)
    else:
        assert term_by_term(model, n).encloses(rule, lam, "1e-30")


@pytest.mark.parametrize(
    ("rule", "model"),
    [
        ("CHI", {"nu": 1.01, "signal": "exp(-i)"}),
        ("GCV", {"nu": 1.5, "signal": "exp(-i/1000)"}),
        ("TE", {"nu": 3, "signal": "log(i+1)/i^9"}),
        ("EDF", {"nu": 2, "signal": "(2+sin(i))/i^2"}),
        ("TP", {"nu": 2, "signal": "(1+(-1)^i)*cos(i/2)^2"}),
        ("TP", {"nu": 2, "signal": "1-cos(1/i^3)"}),
        ("TE", {"spectrum": "exp(-i^2)", "signal": "i^-2"}),
        ("CHI", {"nu": 2, "signal": "i^-8 + exp(-(i-700)^2/50)", "sigma": 0.001}),
        ("TP", {"nu": 20, "signal": "i^15", "sigma": 1e-4}),
        ("GCV", {"nu": 300, "signal": "i^-2"}),
        ("GCV", {"spectrum": "exp(-i)", "signal": "exp(-2*i)"}),
        ("CHI", {"spectrum": "exp(-i/3)", "response": "i^-2"}),
        ("TE", {"spectrum": "1/(i^2*log(i+1))", "signal": "1/(1+i^2)"}),
        ("EDF", {"spectrum": "1/i", "signal": "i^-4"}),
    ],
    ids=str,
)
def test_other_signals_and_spectra_agree_with_direct_summation(rule, model, term_by_term):
    model = ar.Model(**model)
    assert term_by_term(model, 1500).encloses(rule, ar.solve(rule, model, n=1500).lam, "1e-30")


@pytest.mark.parametrize("signal", ["i^-3", "(2+sin(i))/i^8", "1/(1+i^2)"])
@pytest.mark.parametrize(("nu", "n"), [(1.01, 10**300), (20, 10**1000)], ids=["1e300", "1e1000"])
def test_the_error_estimate_covers_the_true_error_at_huge_n(signal, nu, n, mp):
    model = ar.Model(nu=nu, signal=signal)
    rough, fine = (ar.solve("CHI/GCV", model, n=n, digits=digits) for digits in (12, 40))
    assert abs(mp.convert(rough.value) / fine.value - 1) <= rough.error < 1e-12


@pytest.mark.parametrize("signal", ["1/(1 + exp(i - 50))", "exp(i)/(1 + exp(2*i))", "1/Gamma(i)"])
def test_a_signal_whose_parts_overflow_far_out_has_its_right_sum(signal, term_by_term, mp):
    model = ar.Model(nu=2, signal=signal)
    total = ar.solve("at(TP, sum(h2))", model, n=10**30).value
    assert abs(mp.fsum(term_by_term(model, 200).h2) / total - 1) < 1e-30


def test_300_digits_of_a_closed_form_are_right():
    # Far from n, Σφ = (πa coth(πa) − 1)/2 with a = λ^(−1/2).
    lam = ar.solve("solve sum(phi) = 3", SMOOTH, n=10**400, digits=300).lam
    with mpmath.workdps(320):
        a = mpmath.pi / mpmath.sqrt(lam)
        assert abs((a * mpmath.coth(a) - 1) / 2 - 3) < mpmath.mpf(10) ** -299


@pytest.mark.parametrize("rule", ["TP", "TE", "EDF", "GCV", "GML"])
@pytest.mark.parametrize(("n", "sigma"), [(2, 1), (7, "1e-20"), (5000, "1e15"), (10**80, 3)])
def test_a_constant_signal_gives_its_identity_even_outside_the_spectrum(rule, n, sigma, mp):
    lam = ar.solve(rule, ar.Model(nu=2.5, c=3, sigma=sigma, signal=4), n=n).lam
    assert abs(mp.convert(lam) * 4 * n / mp.mpf(sigma) ** 2 - 1) < 1e-30


@pytest.mark.parametrize(
    ("statement", "log_lam"),
    [
        ("solve (log(lam) + 900)*(log(lam) - 2)*(log(lam) - 2.01) = 0", 2.01),
        ("solve log(lam)*(log(lam) - 0.1)*(log(lam) - 0.2) = 0", 0.2),
        ("solve (log(lam) + 9.3)*(log(lam) + 20)*(log(lam) + 9.1) = 0", -9.1),
        ("solve (log(lam) + 1)/(log(lam) - 5) = 0", -1),
        ("solve (log(lam) - 1/3)^3 = 0", 1 / 3),
        ("minimize (log(lam)^2 - 9)^2 - log(lam)^3/3 + 9*log(lam)", -3),
        ("minimize (log(lam)^2 - 9)^2 + log(lam)^3/3 - 9*log(lam)", 3),
    ],
)
def test_the_largest_root_or_the_lowest_minimum_is_taken_and_no_pole(statement, log_lam):
    assert float(mpmath.log(ar.solve(statement, SMOOTH, n=100).lam)) == pytest.approx(log_lam)


@pytest.mark.parametrize("rule", ["QO", "MGCV(rho=3)", "RGCV(gamma=0.2)", "CHI(tau=0.7)"])
@pytest.mark.parametrize("nu", [1.5, 12])
def test_rules_with_poles_or_several_minima_agree_with_the_numeric_layer(rule, nu):
    model = ar.Model(nu=nu, sigma=0.001, signal="i^-5")
    chosen = ar.choose(rule, model.sample(2000), expected=True)
    assert float(ar.solve(rule, model, n=2000).lam) == pytest.approx(chosen.lam, rel=1e-7)


@pytest.mark.parametrize(
    ("rule", "n", "reason"),
    [
        ("CHI(tau=2)", 10**40, "right side is the larger"),
        ("GCV", 1, "constant"),
        ("minimize RSS", 1000, "all the way to λ = 0"),
        ("minimize sum(phi)", 1000, "all the way to λ = ∞"),
        ("minimize sum(phi*(1-phi))", 1000, "maximum or a pole"),
        ("minimize -1/(sum(phi) - 3)^2", 1000, "maximum or a pole"),
        ("solve (sum(phi) - 3)^2 = -1e-20", 1000, "left side is the larger"),
        ("solve 1/(sum(phi) - 3) = 0", 1000, "only at a pole"),
    ],
)
def test_a_rule_with_no_lambda_is_refused_with_the_reason(rule, n, reason):
    with pytest.raises(ar.NoSolutionError, match=reason):
        ar.solve(rule, SMOOTH, n=n)


@pytest.mark.parametrize(
    ("rule", "model", "lam"),
    [
        ("minimize RSS/(n - sum(phi))^2", {"spectrum": "1/(1+i^2)", "sigma": 1e-20}, 1e-52),
        ("solve sum(i*phi) = n*(n+1)/2 - 1e-10", {"spectrum": "1/(1+i^2)"}, 4e-58),
        ("solve sum(1 - exp(-phi)) = 1e-10", {"nu": 2}, np.pi**2 / 6 * 1e10),
    ],
)
def test_a_root_is_found_where_a_sum_cancels_a_number_far_outside_the_spectrum(rule, model, lam):
    solution = ar.solve(rule, ar.Model(**model, signal=1), n=10**12, digits=8)
    assert float(solution.lam) / lam == pytest.approx(1, rel=1e-7)


@pytest.mark.parametrize("gap", ["1e-3", "1e-5", "1e-12"])
@pytest.mark.parametrize(("side", "level"), [("sum(phi)", 2), ("1/lam", 7)])
def test_the_larger_of_two_roots_that_nearly_touch_is_found(side, level, gap, mp):
    near, plain = (
        ar.solve(statement, SMOOTH, n=10**10).lam
        for statement in (
            f"solve ({side} - {level})^2 = {gap}^2",
            f"solve {side} = {level} - {gap}",
        )
    )
    assert abs(mp.convert(near) / plain - 1) < 1e-30


def test_a_signal_that_grows_steeply_has_its_root(mp):
    # Far below the spectrum, CHI's equation is λ² Σ i^(s + ν) = 1.
    lam = ar.solve("CHI", ar.Model(nu=2, signal="i^2000"), n=10**7).lam
    total = mp.bernpoly(2003, 10**7 + 1) / 2003
    assert abs(mp.convert(lam) ** 2 * total - 1) < 1e-29


def test_a_quantity_that_cancels_keeps_all_its_digits():
    difference = ar.solve("GCV/TP - 1", SMOOTH, n=10**60, digits=20)
    gcv, tp = (ar.solve(rule, SMOOTH, n=10**60, digits=80).lam for rule in ("GCV", "TP"))
    with mpmath.workdps(90):
        assert abs(difference.value) < 1e-45
        assert abs(difference.value / (gcv / tp - 1) - 1) < 1e-20


def test_a_quantity_that_is_exactly_zero_says_that_no_digit_is_known():
    solution = ar.solve("UPRE - TP", SMOOTH, n=1000)
    assert (solution.value, solution.error) == (0, mpmath.inf)
    assert solution.absolute_error < 1e-80
    assert "no digit is known" in repr(solution)


def test_risks_and_signal_sums_have_their_defined_values(term_by_term, mp):
    model = ar.Model(nu=2, c=3, sigma=0.5, signal="i^-8")
    at_chi = term_by_term(model, 700).criteria(ar.solve("CHI", model, n=700, digits=40).lam)
    for quantity, expected in [
        ("risk(CHI)", at_chi["TP"]),
        ("estimation_risk(CHI)", at_chi["TE"]),
        ("at(CHI, RSS/EDF^2)", at_chi["GCV"]),
        ("b0 + b1*b2/c", mp.zeta(8) + 9 * mp.zeta(6) * mp.zeta(4)),
        ("at(n^(-1/2), lam*nu*sigma)", 1 / mp.sqrt(700)),
    ]:
        assert abs(mp.convert(ar.solve(quantity, model, n=700).value) / expected - 1) < 1e-30


def test_a_summand_that_is_no_polynomial_in_phi_is_solved():
    rule = "solve sum(1 - exp(-phi)) = 20"
    phi = 1 / (1 + float(ar.solve(rule, SMOOTH, n=5000).lam) * np.arange(1, 5001) ** 2)
    assert -np.expm1(-phi).sum() == pytest.approx(20, rel=1e-12)


def test_a_solution_pickles_shows_and_leaves_global_precision_alone():
    before = mpmath.mp.prec, gmpy2.get_context().precision
    solution = ar.solve("MINE", SMOOTH, n=2**16, digits=50, rules={"MINE": "minimize RSS/EDF^2"})
    assert (mpmath.mp.prec, gmpy2.get_context().precision) == before
    assert type(solution.lam) is mpmath.mpf
    assert solution.lam == solution.value
    assert solution.alpha == mpmath.ldexp(solution.lam, 16)
    assert pickle.loads(pickle.dumps(solution)) == solution
    digits = mpmath.nstr(solution.lam, 49)[:-2]
    assert digits in repr(solution)
    assert digits in json.dumps(present.record(solution))
    assert ar.solve("CHI/TP", SMOOTH, n=100).lam is None


def test_a_lambda_outside_the_spectrum_is_noted():
    assert "λ is not small" in ar.solve("TP", ar.Model(nu=2, signal=1, sigma=99), n=9).notes[0]
    assert "not large" in ar.solve("TP", ar.Model(nu=2, signal=1, sigma=0.01), n=9).notes[0]
    assert ar.solve("TP", SMOOTH, n=1000).notes == ()


@pytest.mark.parametrize(
    ("quantity", "model", "options", "message"),
    [
        ("CHI", SMOOTH, {"n": 0}, "at least 1"),
        ("CHI", SMOOTH, {"n": 10**1001}, "at most"),
        ("CHI", SMOOTH, {"n": 9, "digits": 1001}, "at most"),
        ("CHI", ar.Model(signal="i^-8"), {"n": 9}, "give nu"),
        ("CHI", ar.Model(nu=2), {"n": 9}, "give a signal"),
        ("MGCV", SMOOTH, {"n": 9}, "rho"),
        ("a*CHI", SMOOTH, {"n": 9}, "give a a value"),
        ("b2", ar.Model(nu=2, signal="i^-5"), {"n": 9}, "b2 is not finite"),
        ("risk(-1)", SMOOTH, {"n": 9}, "positive"),
        ("log(TP - CHI)", SMOOTH, {"n": 99}, "no finite real value"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(quantity, model, options, message):
    with pytest.raises(ar.InputError, match=message):
        ar.solve(quantity, model, **options)
