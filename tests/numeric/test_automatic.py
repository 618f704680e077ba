import numpy as np
import pytest
from astropy.io import fits
from scipy import ndimage
from skimage import data
from sklearn.datasets import load_sample_image

import asymreg as ar
from asymreg.images import degrade, psnr
from asymreg.numeric.automatic.cells import cells_of
from asymreg.numeric.automatic.fitting import fit
from asymreg.numeric.automatic.model import PowerModel
from asymreg.numeric.automatic.risk import FittedSpectra, estimate
from asymreg.numeric.automatic.tiles import tiles_of
from benchmarks.quality import NOISES, blurred_crop, shifted_psnr


def gain(image, blurred, truth):
    return psnr(image, truth, 255) - psnr(blurred, truth, 255)


def gain_and_loss(image, psf, truth, **options):
    """auto's gain over the input, and how far that is below the best of other values of α."""
    problem = ar.Deblurring(image, psf, **options)
    result = problem.restore()
    others = [problem.restore(alpha=result.alpha * factor) for factor in (0.1, 0.4, 2.5, 10)]
    ours, *rest = (gain(each, image, truth) for each in (result, *others))
    return ours, max(ours, *rest) - ours


def model_of(image, psf, boundary="free"):
    problem = ar.Deblurring(image, psf, boundary=boundary)
    observation, analysis = problem.observation, problem.analysis
    return PowerModel(
        cells_of(observation, analysis, analysis), tiles_of(observation, tapered=analysis.tapered)
    )


@pytest.mark.parametrize("noise", NOISES)
def test_auto_is_near_the_best_alpha_whatever_the_noise(noise):
    (noisy, stretch), rng, losses = NOISES[noise], np.random.default_rng(0), []
    for form, size in (("gaussian:{}", 2), ("disk:{}", 3), ("motion:{},20", 11)):
        clean, truth = blurred_crop(data.chelsea().mean(axis=2), form.format(size))
        ours, loss = gain_and_loss(noisy(clean, rng), form.format(round(size * stretch, 2)), truth)
        assert ours > 0
        losses.append(loss)
    assert np.mean(losses) < 0.3


def test_fine_texture_in_white_noise_is_not_smoothed_to_below_the_input():
    temple = load_sample_image("china.jpg") @ [0.299, 0.587, 0.114]
    clean, truth = blurred_crop(temple, "gaussian:1")
    image = np.random.default_rng(0).normal(clean, 2)
    assert gain(ar.restore(image, "gaussian:1.15"), image, truth) > 0


@pytest.mark.parametrize(
    ("grain", "shading", "blur"), [(0, 10, 0.7), (0.4, 10, 0.9), (0.7, 30, 0.9)]
)
def test_an_even_texture_under_a_narrow_blur_is_not_taken_for_correlated_noise(
    grain, shading, blur
):
    rng, psf = np.random.default_rng(0), f"gaussian:{blur}"
    fine, slow = (ndimage.gaussian_filter(rng.standard_normal((140, 140)), w) for w in (grain, 8))
    scene = 20 * fine / fine.std() + shading * slow / slow.std()
    blurred = degrade(scene, psf, 0.5, boundary="free", rng=1)
    ours, loss = gain_and_loss(blurred.image, psf, blurred.truth)
    assert ours > 3
    assert loss < 0.3


def star_field():
    rng, field = np.random.default_rng(1), np.zeros((160, 160))
    field.flat[rng.choice(field.size, 40)] = 3000 * rng.random(40)
    return field


@pytest.mark.parametrize("psf", ["gaussian:0.7", "gaussian:1.8", "B2"])
@pytest.mark.parametrize(
    "scene",
    [
        star_field(),
        data.page()[:, :220],
        128 + 100 * np.sin(np.arange(160) * 0.7) * np.ones((160, 1)),
    ],
    ids=["stars", "print", "stripes"],
)
def test_a_scene_unlike_a_photograph_is_not_taken_for_noise(scene, psf):
    blurred = degrade(scene, psf, 2, boundary="free", rng=0)
    ours, loss = gain_and_loss(blurred.image, psf, blurred.truth)
    assert loss < 0.15 * ours


def test_a_faint_object_in_the_middle_is_smoothed_enough():
    # The taper magnifies the middle of a small frame, which would overstate the scene.
    radius = np.hypot(*(np.indices((68, 68)) - 34))
    blurred = degrade(100 * np.exp(-radius / 3), "gaussian:2.5", 2, boundary="free", rng=0)
    assert gain_and_loss(blurred.image, blurred.psf, blurred.truth)[1] < 1


@pytest.mark.parametrize("blurred_as", ["periodic", "free"])
def test_a_periodic_restoration_allows_for_edges_that_do_not_match(photograph, blurred_as):
    blurred = degrade(photograph[100:260, 200:360], "disk:2", 2, boundary=blurred_as, rng=0)
    assert gain_and_loss(blurred.image, "disk:2", blurred.truth, boundary="periodic")[1] < 0.3
    reason = ar.restore(blurred.image, "disk:2", boundary="periodic").reason
    assert ("edges do not match" in reason) == (blurred_as == "free")


@pytest.mark.parametrize(
    ("noise", "psf", "finding"),
    [
        ("white, σ = 2", "disk:4", "the noise looks white."),
        ("white, σ = 2", "disk:4.6", "too wide"),
        ("white, σ = 2", "disk:3.4", "too narrow"),
        ("correlated, σ = 2", "disk:4", "not look white"),
        ("JPEG, quality 75", "disk:4", "not look white."),
        ("JPEG, quality 75", "disk:4.7", "not look white, and the PSF looks too wide"),
    ],
)
def test_auto_says_what_it_found(photograph, noise, psf, finding):
    image = NOISES[noise][0](blurred_crop(photograph, "disk:4")[0], np.random.default_rng(0))
    assert finding in ar.restore(image, psf).reason


def test_a_named_rule_gets_no_guard(photograph):
    clean, truth = blurred_crop(photograph, "disk:3")
    image = NOISES["correlated, σ = 2"][0](clean, np.random.default_rng(0))
    plain, automatic = ar.restore(image, "disk:3", "GML"), ar.restore(image, "disk:3")
    assert gain(plain, image, truth) < 0 < gain(automatic, image, truth)


def test_a_named_rule_that_gives_mostly_noise_says_so(photograph):
    image = degrade(photograph[100:356, 100:356], "motion:15,30", 2, boundary="free", rng=0).image
    wild, tame = (ar.restore(image, "motion:15,30", rule) for rule in ("LCURVE", "GCV"))
    assert (wild.image - tame.image).std() > image.std() / 2
    assert "amplified noise" in wild.notes[0]
    assert not tame.notes


def test_the_fitted_noise_is_the_true_noise(photograph):
    model = model_of(degrade(photograph, "disk:3", 3, boundary="free", rng=0).image, "disk:3")
    noise = estimate(model, fit(model.compare, *model.prior())).noise[0] * model.unit
    assert np.average(noise, weights=model.cells.count) == pytest.approx(9, rel=0.05)


def test_the_models_slopes_are_its_finite_differences(blurred):
    model = model_of(blurred.image, blurred.psf)
    theta = fit(model.compare, *model.prior()).theta
    for k, step in enumerate(1e-6 * np.eye(theta.shape[1])):
        fall = model.compare(theta - step)[0] - model.compare(theta + step)[0]
        np.testing.assert_allclose(model.compare(theta)[2][:, k], fall / 2e-6, atol=1e-6)


def test_the_risk_over_cells_is_the_error_of_a_restoration_with_too_wide_a_psf():
    rng = np.random.default_rng(0)
    scene = rng.normal(0, 10, (180, 180))
    image = rng.normal(ndimage.gaussian_filter(scene, 1, mode="wrap"), 0.5)
    cells = model_of(image, "gaussian:1.15", "periodic").cells
    level = np.ones((1, len(cells.count)))
    known = FittedSpectra(cells, 100 * level, 0.25 * level, np.ones((1, 1)), 0)
    for alpha in (1e-5, 1e-3, 0.1):
        restored = ar.restore(image, "gaussian:1.15", alpha=alpha, boundary="periodic").image
        error = np.sum((restored - scene) ** 2)
        assert known.risk(np.array([alpha]))[0, 0] == pytest.approx(error, rel=0.05)


@pytest.mark.parametrize("psf", ["gaussian:2", "motion:13,90", "motion:25,0"])
def test_thinning_a_large_spectrum_hardly_moves_alpha(photograph, monkeypatch, psf):
    image = degrade(np.pad(photograph, 150, "symmetric"), psf, 2, rng=0).image
    thinned = ar.Deblurring(image, psf).choose()[0]
    monkeypatch.setattr("asymreg.numeric.automatic.cells.SAMPLE", 10**9)
    assert 0 < abs(np.log(thinned / ar.Deblurring(image, psf).choose()[0])) < 0.2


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


@pytest.mark.parametrize("n", [500, 2000])
def test_smooth_peaks_with_no_noise_are_restored_to_many_digits(n):
    x = np.linspace(0, 1, n)
    peaks = 1000 * np.exp(-(((x - 0.3) / 0.04) ** 2)) + 600 * np.exp(-(((x - 0.6) / 0.06) ** 2))
    blurred = degrade(peaks, ar.images.psf("gaussian:2", ndim=1), boundary="free")
    assert ar.images.rmse(ar.restore(blurred.image, blurred.psf), blurred.truth) < 1e-4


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


def test_real_galaxies_are_sharper_and_their_sky_hardly_noisier(shared_data):
    galaxies, psfs = (shared_data / "hubble" / name for name in ("galaxies.fits", "psfs.fits"))
    for k in range(3):
        image, psf = fits.getdata(galaxies, k), fits.getdata(psfs, k)
        restored = ar.restore(image, psf).image
        assert restored.max() > 1.05 * image.max()
        assert restored[:15].std() < 1.5 * image[:15].std()


@pytest.mark.parametrize("made_with", ["free", "reflect"])
@pytest.mark.parametrize("psf", ["disk:4", "gaussian:2"])
def test_what_a_mirror_gets_wrong_counts_as_noise(photograph, psf, made_with):
    blurred = degrade(photograph[100:260, 200:360], psf, 0.05, boundary=made_with, rng=0)
    ours, loss = gain_and_loss(blurred.image, psf, blurred.truth, boundary="reflect")
    assert ours > 3
    assert loss < 0.5
