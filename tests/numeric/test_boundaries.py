import numpy as np
import pytest
from skimage.restoration import wiener

import asymreg as ar
from asymreg.images import degrade, psnr, rmse

SHAPES = [
    ((23,), (4,)),
    ((16,), (16,)),
    ((12, 13), (3, 3)),
    ((11, 14), (4, 5)),
    ((7, 8), (7, 8)),
    ((1, 19), (1, 5)),
    ((17, 2), (3, 1)),
    ((5, 4, 6), (3, 2, 3)),
]
MODES = {"free": "wrap", "periodic": "wrap", "reflect": "reflect"}


def random_problem(shape, psf_shape):
    rng = np.random.default_rng(len(shape) + sum(shape))
    return 100 + 30 * rng.standard_normal(shape), rng.random(psf_shape)


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize(("shape", "psf_shape"), SHAPES)
def test_each_boundary_gives_the_dense_least_squares_scene(dense, boundary, shape, psf_shape):
    image, psf = random_problem(shape, psf_shape)
    result = ar.restore(image, psf, alpha=0.01, boundary=boundary)
    expected = dense.least_squares(image, psf, 0.01, result.grid, mode=MODES[boundary])
    np.testing.assert_allclose(result.image, expected, atol=1e-6)


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize("penalty", ["identity", "gradient", "laplacian", "stencil"])
def test_each_penalty_gives_the_dense_least_squares_scene(dense, boundary, penalty):
    image, _ = random_problem((13, 10), (3, 3))
    psf = ar.images.psf("B1")
    if penalty == "stencil":
        penalty = np.array([[1.0, 2, 1], [1, -10, 1], [1, 2, 1]])
    result = ar.restore(image, psf, alpha=1e-3, boundary=boundary, penalty=penalty)
    expected = dense.least_squares(image, psf, 1e-3, result.grid, penalty, MODES[boundary])
    np.testing.assert_allclose(result.image, expected, atol=1e-6)


@pytest.mark.parametrize("stencil", [[[1, -1]], [[1, -2, 1]], [[1, -1], [-1, 1]]])
def test_a_stencil_that_leaves_whole_rows_free_gives_a_bounded_scene(photograph, stencil):
    image = ar.images.degrade(photograph[100:136, 150:186], "motion:7,20", 2, rng=0).image
    result = ar.restore(image, "motion:7,20", alpha=0.02, penalty=stencil)
    assert abs(result.image - image).max() < 500
    assert not result.notes


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize("symmetric", [False, True])
def test_missing_pixels_are_left_out_of_the_dense_problem(dense, boundary, symmetric):
    image, psf = random_problem((16, 15), (3, 4))
    psf = ar.images.psf("B1") if symmetric else psf
    image[4:9, 5:11] = image[0, :3] = image[12, 13] = np.nan
    result = ar.restore(image, psf, alpha=0.01, boundary=boundary)
    expected = dense.least_squares(image, psf, 0.01, result.grid, mode=MODES[boundary])
    np.testing.assert_allclose(result.image, expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(64, 64), (61, 67), (300, 259)])
@pytest.mark.parametrize("psf_shape", [(3, 3), (4, 7), (31, 30)])
def test_periodic_restoration_is_scikit_images_wiener_filter(shape, psf_shape):
    image, psf = random_problem(shape, psf_shape)
    psf /= psf.sum()
    restored = ar.restore(image, psf, alpha=0.02, boundary="periodic").image
    np.testing.assert_allclose(restored, wiener(image, psf, 0.02, clip=False), atol=1e-9)


def test_no_smoothing_is_the_pseudo_inverse_of_a_singular_blur(dense):
    image, psf = random_problem((12, 12), (1, 1))[0], np.ones((3, 2)) / 6
    blur = dense.convolution(psf, image.shape)
    assert np.linalg.matrix_rank(blur) < image.size
    restored = ar.restore(image, psf, alpha=0, boundary="periodic").image
    np.testing.assert_allclose(restored.ravel(), np.linalg.pinv(blur, 1e-12) @ image.ravel())


@pytest.mark.parametrize("boundary", MODES)
def test_an_even_asymmetric_psf_shifts_nothing(boundary):
    scene, psf = np.zeros((40, 41)), np.array([[0, 1, 2, 1], [1, 3, 9, 0.0]])
    scene[17, 22] = 1
    restored = ar.restore(degrade(scene, psf).image, psf, alpha=1e-9, boundary=boundary).image
    np.testing.assert_allclose(restored, scene, atol=1e-3)


def test_a_free_boundary_removes_the_ringing_of_a_periodic_one(blurred):
    scores = {
        boundary: psnr(
            ar.restore(blurred.image, blurred.psf, alpha=0.005, boundary=boundary),
            blurred.truth,
            255,
        )
        for boundary in ("free", "periodic")
    }
    assert scores["free"] > max(scores["periodic"], psnr(blurred.image, blurred.truth, 255)) + 3


@pytest.mark.parametrize(
    ("shape", "psf", "penalty"),
    [
        ((20, 26), "B1", "laplacian"),
        ((21, 19), "B1", [[0.0, 1, 2], [1, -5, 0], [0, 1, 0]]),
        ((19, 27), "motion:4,30", "gradient"),
        ((26, 21), [[1, 5, 2, 0], [0, 3, 4, 1]], "laplacian"),
        ((22, 23), [[1, 5], [2, 9], [1, 5]], "identity"),
    ],
)
def test_the_solver_for_thin_strips_gives_the_dense_scene(dense, monkeypatch, shape, psf, penalty):
    image, psf = random_problem(shape, (1, 1))[0], ar.images.psf(psf)
    penalty = penalty if isinstance(penalty, str) else np.array(penalty)
    monkeypatch.setattr("asymreg.numeric.boundaries.boundaries.has_thin_strips", lambda *_: True)
    result = ar.restore(image, psf, alpha=0.01, penalty=penalty)
    expected = dense.least_squares(image, psf, 0.01, result.grid, penalty)
    np.testing.assert_allclose(result.image, expected, atol=1e-6)


@pytest.mark.parametrize("psf", ["gaussian:2", "motion:15,30", "B1"])
def test_a_large_free_boundary_is_solved_far_within_the_noise(photograph, psf, monkeypatch):
    data = degrade(photograph[:260, 200:440], psf, 2, boundary="free", rng=0)
    quick = ar.restore(data.image, psf, alpha=0.004).image
    monkeypatch.setattr("asymreg.numeric.boundaries.conjugate.SOLVED_TO_ROUNDING", 10**6)
    exact = ar.restore(data.image, psf, alpha=0.004).image
    assert 0 < rmse(quick, exact) < 0.01 * rmse(exact, data.truth)


@pytest.mark.parametrize("scale", [1, 1e-100])
@pytest.mark.parametrize(
    ("boundary", "missing"), [("free", 0), ("free", 0.05), ("periodic", 0.05), ("reflect", 0)]
)
def test_single_precision_changes_a_scene_by_far_less_than_its_noise(
    blurred, monkeypatch, boundary, missing, scale
):
    image = scale * np.vstack([blurred.image, blurred.image[::-1]])
    image[np.random.default_rng(0).random(image.shape) < missing] = np.nan
    double = ar.restore(image, "motion:5,30", alpha=0.01, boundary=boundary).image
    monkeypatch.setattr("asymreg.numeric.operators.precision.LARGE", 1)
    single = ar.restore(image, "motion:5,30", alpha=0.01, boundary=boundary).image
    assert 0 < abs(single - double).max() / scale < 1e-2


def test_a_long_blur_sends_no_ripples_from_edges_that_differ():
    # With only four spare points in the pad, the error here is over 40.
    ramp = np.linspace(0, 255, 276)[None, :].repeat(120, axis=0)
    blurred = degrade(ramp, np.ones((1, 41)), boundary="free")
    assert rmse(ar.restore(blurred.image, blurred.psf, alpha=1e-3), blurred.truth) < 3


@pytest.mark.parametrize("psf", ["disk:3", [[1, 5, 2, 0], [0, 3, 4, 1]]])
def test_a_psf_saved_at_the_pictures_size_is_the_cropped_one(blurred, psf):
    psf, shape = ar.images.psf(psf), np.array(blurred.image.shape)
    before = shape // 2 - np.array(psf.shape) // 2
    padded = np.pad(psf, np.transpose([before, shape - before - psf.shape]))
    large, small = (ar.restore(blurred.image, each, alpha=0.01) for each in (padded, psf))
    assert np.subtract(large.grid, shape).max() < 20
    assert rmse(large, small) < 0.05


@pytest.mark.parametrize("shape", [(128, 160), (300, 256)])
def test_a_steep_blank_ramp_stays_near_the_truth_at_the_edge(shape):
    ramp = np.indices(shape).sum(axis=0) / 2
    result = ar.restore(np.random.default_rng(0).normal(ramp, 2), "gaussian:1")
    assert rmse(result, ramp) < 0.7
    assert abs(result.image - ramp).max() < 6
