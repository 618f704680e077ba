import numpy as np
import pytest
from skimage import data
from sklearn.datasets import load_sample_image

import asymreg as ar
from asymreg.images import degrade, psnr
from benchmarks.quality import NOISES, blur, blurred_crop, shifted_psnr


def gain(image, blurred, truth):
    return psnr(image, truth, 255) - psnr(blurred, truth, 255)


@pytest.mark.parametrize("noise", NOISES)
def test_auto_is_near_the_best_alpha_whatever_the_noise(noise):
    (noisy, stretch), rng, losses = NOISES[noise], np.random.default_rng(0), []
    for form in ("gaussian:{2}", "disk:{3}", "motion:{11},20"):
        clean, truth = blurred_crop(data.chelsea().mean(axis=2), blur(form))
        image = noisy(clean, rng)
        problem = ar.Deblurring(image, blur(form, stretch))
        result = problem.restore()
        others = [problem.restore(alpha=result.alpha * factor) for factor in (0.1, 0.3, 3, 10)]
        ours, *rest = (gain(each, image, truth) for each in (result, *others))
        assert ours > 0
        losses.append(max(ours, *rest) - ours)
    assert np.mean(losses) < 0.3


def test_fine_texture_in_white_noise_is_not_smoothed_to_below_the_input():
    temple = load_sample_image("china.jpg") @ [0.299, 0.587, 0.114]
    clean, truth = blurred_crop(temple, "gaussian:1")
    image = np.random.default_rng(0).normal(clean, 2)
    assert gain(ar.restore(image, "gaussian:1.15"), image, truth) > 0


def test_a_named_rule_gets_no_guard_and_auto_says_when_it_uses_one(photograph):
    clean, truth = blurred_crop(photograph, "disk:3")
    image = NOISES["correlated, σ = 2"][0](clean, np.random.default_rng(0))
    plain, guarded = ar.restore(image, "disk:3", "GML"), ar.restore(image, "disk:3")
    assert gain(plain, image, truth) < 0 < gain(guarded, image, truth)
    assert "not be white" in guarded.reason


def test_white_noise_leaves_the_guard_idle(blurred):
    result = ar.restore(blurred.image, blurred.psf)
    alphas = {rule: ar.choose(rule, result.spectrum).alpha for rule in ("GML", "GCV")}
    assert result.alpha == pytest.approx(max(alphas.values()))
    assert result.reason.startswith(max(alphas, key=alphas.get))


@pytest.mark.parametrize("psf", ["gaussian:2", "motion:13,90"])
def test_thinning_a_large_spectrum_hardly_moves_alpha(photograph, monkeypatch, psf):
    image = degrade(np.pad(photograph, 150, "symmetric"), psf, 2, rng=0).image
    problem = ar.Deblurring(image, psf)
    thinned = problem.choose()[0]
    monkeypatch.setattr("asymreg.numeric.automatic._ENOUGH", 10**9)
    assert 0 < abs(np.log(thinned / problem.choose()[0])) < 0.15


@pytest.mark.parametrize("penalty", ["identity", "gradient", [[1, 1, 1], [1, -8, 1], [1, 1, 1]]])
def test_auto_suits_every_penalty(blurred, penalty):
    problem = ar.Deblurring(blurred.image, blurred.psf, penalty=penalty)
    result = problem.restore()
    others = [psnr(problem.restore(alpha=k * result.alpha), blurred.truth) for k in (0.25, 4)]
    assert psnr(result, blurred.truth) > max(others)


def test_auto_answers_even_for_pure_noise_and_for_no_noise(photograph):
    noise = np.random.default_rng(0).standard_normal((64, 64))
    assert ar.restore(noise, "B2").image.std() < 0.1
    clean = degrade(photograph[100:200, 200:300], "gaussian:1", boundary="periodic")
    assert psnr(ar.restore(clean.image, clean.psf, boundary="periodic"), clean.truth, 255) > 60


def test_a_real_microscope_stack_comes_closer_to_its_truth(shared_data):
    names = (
        shared_data / "microscopy" / f"bars_{kind}.tif" for kind in ("blurred", "psf", "truth")
    )
    image, psf, truth = map(ar.images.read, names)
    restored = ar.restore(image, psf).image
    before, after = (np.corrcoef(each.ravel(), truth.ravel())[0, 1] for each in (image, restored))
    assert after > before + 0.04


def test_real_camera_shake_is_restored_to_32_5_db(shared_data):
    cases = [dict(np.load(path)) for path in (shared_data / "camera-shake").glob("*.npz")]
    scores = [shifted_psnr(ar.restore(c["blurred"], c["psf"]).image, c["sharp"]) for c in cases]
    assert len(scores) == 16
    assert np.mean(scores) >= 32.5
