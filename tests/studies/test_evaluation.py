import mpmath
import numpy as np
import pytest

import asymreg as ar

MODEL = ar.Model(nu=1.5, c=2, sigma=0.5, signal="1/(1 + i^3)")


@pytest.mark.parametrize(
    "formula",
    [
        "RSS/EDF^2",
        "log(sum((1-phi)*y2)) - sum(log(1-phi))/n",
        "sum(phi^2/m2)*lam",
        "sum(sqrt(1-phi))",
        "sum(h2*m2/(m2 + n*lam)^2)",
        "sum((phi - sum(phi)/n)^2)",
        "sum(phi/(2 - phi))",
    ],
)
def test_a_model_and_its_sampled_spectrum_give_the_same_value(formula):
    lams = [[1e-9, 1e-4], [0.03, 50]]
    exact = ar.evaluate(formula, MODEL, n=3000, lam=lams, digits=15)
    direct = ar.evaluate(formula, MODEL.sample(3000), lam=lams, expected=True)
    np.testing.assert_allclose(exact.astype(float), direct, rtol=1e-7)


def test_a_lambda_from_solve_is_used_with_all_its_digits():
    lam = ar.solve("CHI", MODEL, n=10**6).lam
    residual = ar.evaluate("RSS/(n*sigma^2) - 1", MODEL, n=10**6, lam=lam, digits=3)
    assert isinstance(residual, mpmath.mpf)
    assert abs(residual) < 1e-30


def test_lambda_may_be_a_quantity_or_an_array_of_floats():
    assert ar.evaluate("lam", MODEL, n=100, lam="2*TP") == ar.solve("2*TP", MODEL, n=100).value
    assert ar.evaluate("10*lam", MODEL, n=5, lam=np.array([0.1, 0.3])).tolist() == [1, 3]


def test_a_rule_stands_for_its_criterion():
    values = [ar.evaluate(each, MODEL, n=99, lam=0.1) for each in ("RSS/EDF^2", "GCV", "gcv")]
    assert len(set(values)) == 1


def test_a_difference_of_order_n_cancels_without_loss():
    value = ar.evaluate("n - EDF", ar.Model(nu=2, signal=1), n=10**500, lam="1e-20")
    with mpmath.workdps(40):
        assert abs(value - (mpmath.pi * 10**10 - 1) / 2) < 1e-19


@pytest.mark.parametrize(
    ("on", "options", "message"),
    [
        (MODEL, {"lam": 1}, "give n"),
        (MODEL, {"lam": -1, "n": 9}, "positive"),
        (MODEL, {"lam": float("nan"), "n": 9}, "nan"),
        (MODEL, {"lam": 1, "n": 9, "sigma": 2}, "its own sigma"),
        (MODEL.sample(9), {"lam": 1, "n": 9}, "its own n"),
        ("model", {"lam": 1}, "Model or a Spectrum"),
    ],
)
def test_bad_input_is_refused_with_its_cause(on, options, message):
    with pytest.raises(ar.InputError, match=message):
        ar.evaluate("RSS", on, **options)
