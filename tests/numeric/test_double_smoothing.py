import pickle

import numpy as np
import pytest

import asymreg as ar
from asymreg.images import degrade, rmse


@pytest.mark.parametrize(("boundary", "mode"), [("periodic", "wrap"), ("reflect", "reflect")])
def test_the_two_stages_are_those_of_the_paper_about_the_mean(dense, boundary, mode):
    image, psf = np.random.default_rng(0).random((9, 10)), ar.images.psf("B1")
    H, C = dense.convolution(psf, image.shape, mode), dense.penalty("laplacian", image.shape, mode)
    b = np.linalg.solve(np.eye(90) + 0.3 * C, image.ravel() - image.mean())
    f = np.linalg.solve(H.T @ H + 0.02 * np.eye(90), H.T @ b) + image.mean()
    result = ar.double_smooth(image, psf, alpha_noise=0.3, alpha_blur=0.02, boundary=boundary)
    np.testing.assert_allclose(result.image.ravel(), f)
    assert result.rule == "fixed"


def test_each_parameter_is_the_rules_choice_for_its_own_stage(photograph):
    data = degrade(photograph[100:200, 200:300], "B2", 4, boundary="periodic", rng=0)
    result = ar.double_smooth(data.image, "B2", boundary="periodic")
    denoised = ar.restore(data.image, [[1]], "GCV", boundary="periodic")
    deblurred = ar.restore(
        data.image - data.image.mean(), "B2", "GCV", boundary="periodic", penalty="identity"
    )
    assert result.alpha_noise == pytest.approx(denoised.alpha)
    assert result.alpha_blur == pytest.approx(deblurred.alpha, rel=1e-2)


@pytest.mark.parametrize("rule", ["GCV", "EDF", "TE"])
def test_double_smoothing_sharpens_a_photograph(blurred, rule):
    result = ar.double_smooth(blurred.image, blurred.psf, rule, truth=blurred.truth)
    result = pickle.loads(pickle.dumps(result))
    assert rmse(result, blurred.truth) < 0.8 * rmse(blurred.image, blurred.truth)
    assert "noise removal" in repr(result)
    assert result.plot().has_data()


def test_noise_removal_is_left_out_with_a_note_if_the_rule_wants_none(photograph):
    data = degrade(photograph[100:200, 200:300], "B2", 0.1, boundary="periodic", rng=0)
    result = ar.double_smooth(data.image, "B2", boundary="periodic")
    assert result.alpha_noise == 0
    assert "left out" in result.notes[0]
