import pickle

import numpy as np
import pytest
from scipy import fft, ndimage, optimize
from skimage.data import chelsea

import asymreg as ar
from asymreg.images import degrade, psnr, rmse
from asymreg.numeric.nonlinear.floors import notes_on_negative_light
from asymreg.numeric.nonlinear.shrinkage import block_variances
from asymreg.numeric.nonlinear.splitting import Objective, Splitting, Variation
from asymreg.numeric.nonlinear.variation import EDGE, ISOTROPY, by_direction
from asymreg.numeric.operators.fourier import convolve
from asymreg.numeric.operators.penalties import LAPLACIAN
from asymreg.numeric.operators.transfer import Transfer

BOUNDARIES = ["free", "reflect", "periodic"]


@pytest.mark.parametrize("floor", [None, 0.2])
@pytest.mark.parametrize("grid", [(18,), (5, 6), (3, 3, 3)])
def test_the_splitting_reaches_the_minimum_that_a_general_convex_solver_finds(dense, grid, floor):
    rng, n, weight = np.random.default_rng(0), int(np.prod(grid)), 0.03
    psf = rng.random((2,) * len(grid))
    data, unknown = rng.random(grid), rng.random(grid) < 0.2
    blur = dense.convolution(psf, grid)[~unknown.ravel()]
    curvature = blur.T @ blur + 0.001 * dense.penalty("laplacian", grid)
    pull, pixels = blur.T @ data[~unknown], np.eye(n).reshape(*grid, n)
    ahead = [(np.roll(pixels, -1, k) - pixels).reshape(n, n) for k in range(len(grid))]
    differences = np.array(ahead)

    def value_and_slope(f, rounding):
        slopes = differences @ f
        lengths = np.sqrt((slopes**2).sum(axis=0) + rounding**2)
        slope = curvature @ f - pull + weight * np.tensordot(slopes / lengths, differences, 2)
        return f @ curvature @ f / 2 - pull @ f + weight * lengths.sum(), slope

    expected = data.ravel()
    for rounding in (1e-2, 1e-4, 1e-6):
        expected = optimize.minimize(
            value_and_slope, expected, (rounding,), "SLSQP", True, bounds=[(floor, None)] * n,
            options={"ftol": 1e-14, "maxiter": 500},
        ).x  # fmt: skip
    quadratic = 0.001 * LAPLACIAN.fourier(grid)(slice(None), float)
    objective = Objective(Transfer(psf, grid)[:], quadratic, Variation(weight, 0.1), floor)
    found = Splitting(objective, data, unknown, data).run(1500)
    np.testing.assert_allclose(found.ravel(), expected, atol=2e-4)
    assert floor is None or (expected < floor + 1e-6).any()


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("penalty", ["laplacian", "identity"])
def test_a_floor_gives_the_bounded_least_squares_scene(dense, boundary, penalty):
    image, psf = np.random.default_rng(1).normal(5, 3, (9, 10)), ar.images.psf("B1")
    image[4, 4] = np.nan
    result = ar.restore(image, psf, alpha=0.01, floor=3, boundary=boundary, penalty=penalty)
    mode, known = "reflect" if boundary == "reflect" else "wrap", ~np.isnan(image)
    rows = np.arange(np.prod(result.grid)).reshape(result.grid)[:9, :10][known]
    values, vectors = np.linalg.eigh(0.01 * dense.penalty(penalty, result.grid, mode))
    matrix = np.vstack(
        [dense.convolution(psf, result.grid, mode)[rows], (vectors * values.clip(0) ** 0.5).T]
    )
    wanted = np.append(image[known], np.zeros(len(values)))
    expected = optimize.lsq_linear(matrix, wanted, (3, np.inf), "bvls").x.reshape(result.grid)
    np.testing.assert_allclose(result.image, expected[:9, :10], atol=0.03)
    assert result.image.min() == result.floor == 3


@pytest.mark.parametrize("grid", [(9,), (5, 6), (4, 3, 5)])
def test_shrinking_by_direction_agrees_with_a_dense_solve_at_each_pixel(grid):
    slopes = np.random.default_rng(0).standard_normal((len(grid), *grid))
    axes, identity = range(len(grid)), np.eye(len(grid))
    together = [
        ndimage.uniform_filter(slopes[k], 2, mode="wrap", origin=-1, axes=sorted({*axes} - {k}))
        for k in axes
    ]
    tensor = np.einsum("i...,j...->...ij", together, together) / (0.4 * EDGE) ** 2
    for axis in axes:
        tensor = ndimage.convolve1d(tensor, np.array([1, 2, 3, 2, 1]) / 9, axis, mode="wrap")
    tensor += ISOTROPY * (len(grid) - 1) * np.einsum("...ii", tensor)[..., None, None] * identity
    expected = np.linalg.solve(identity + tensor @ tensor, np.moveaxis(slopes, 0, -1)[..., None])
    np.testing.assert_allclose(np.moveaxis(by_direction(slopes, 0.4), 0, -1), expected[..., 0])


@pytest.mark.parametrize("shape", [(5000,), (70, 90), (30, 20, 24)])
def test_working_in_slabs_changes_nothing(monkeypatch, shape):
    rng, psf = np.random.default_rng(0), ar.images.psf("gaussian:1", ndim=len(shape))
    scene = 9.0 * (ndimage.gaussian_filter(rng.standard_normal(shape), 4) > 0)
    image = degrade(scene, psf, 0.1, boundary="free", rng=0).image
    linear, whole = (ar.restore(image, psf, penalty=p).image for p in ("laplacian", "tv"))
    for module in ("spectrum", "numeric.operators.differences", "numeric.nonlinear.shrinkage"):
        monkeypatch.setattr(f"asymreg.{module}.BLOCK", 2**10)
    np.testing.assert_allclose(ar.restore(image, psf, penalty="tv").image, whole, atol=1e-3)
    assert abs(whole - linear).max() > 0.5


def test_a_blocks_variances_are_those_of_filtered_noise():
    transfer = Transfer(np.array([[1.0, 2, 0], [0, -2, 1]]), (600, 720))[:]
    noise = convolve(np.random.default_rng(0).standard_normal((600, 720)), transfer)
    found = fft.dctn(noise.reshape(75, 8, 90, 8), axes=(1, 3), norm="ortho").var(axis=(0, 2))
    expected = block_variances(abs(transfer) ** 2, (600, 720))
    np.testing.assert_allclose(found.flat[1:], expected.flat[1:], rtol=0.1)


@pytest.mark.parametrize("boundary", BOUNDARIES)
def test_keeping_edges_gains_on_a_photograph(photograph, boundary):
    data = degrade(photograph[80:230, 160:330], "disk:3", 2, boundary=boundary, rng=0)
    linear, sharp = (
        ar.restore(data.image, "disk:3", boundary=boundary, penalty=p) for p in ("laplacian", "tv")
    )
    assert (sharp.penalty, sharp.alpha) == ("tv", linear.alpha)
    assert psnr(sharp, data.truth) > psnr(linear, data.truth) + 0.9


@pytest.mark.parametrize("shape", [(3000,), (1, 2000), (90, 80, 3), (24, 32, 32)])
@pytest.mark.parametrize("missing", [0, 0.1])
def test_keeping_edges_gains_on_signals_colour_stacks_and_gaps(shape, missing):
    rng = np.random.default_rng(0)
    scene = np.kron(rng.random([-(-side // 8) for side in shape]), np.ones((8,) * len(shape)))
    psf = ar.images.psf("gaussian:1", ndim=1 if shape[0] == 1 else len(shape) - (shape[-1] == 3))
    psf = psf[None] if shape[0] == 1 else psf
    data = degrade(scene[tuple(map(slice, shape))].astype("f4"), psf, 0.01, boundary="free", rng=0)
    image = np.where(rng.random(data.image.shape) < missing, np.nan, data.image)
    linear, sharp = (ar.restore(image, psf, penalty=p).image for p in ("laplacian", "tv"))
    assert sharp.dtype == np.float32
    assert rmse(sharp, data.truth) < 0.9 * rmse(linear, data.truth)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize("missing", [0, 0.05])
def test_a_colour_photograph_gains_more_than_its_channels_do_apart(boundary, missing):
    data = degrade(chelsea()[60:200, 120:270] * 1.0, "disk:3", 3, boundary=boundary, rng=0)
    gaps = np.random.default_rng(0).random((*data.image.shape[:2], 1)) < missing
    image, options = np.where(gaps, np.nan, data.image), {"penalty": "tv", "boundary": boundary}
    together = ar.restore(image, "disk:3", **options)
    apart = np.dstack([ar.restore(image[..., k], "disk:3", **options).image for k in range(3)])
    assert psnr(together, data.truth) > psnr(apart, data.truth) + 0.3
    smoother = ar.restore(image, "disk:3", alpha=30 * together.alpha, **options).image
    assert np.diff(smoother, axis=0).std() < 0.9 * np.diff(together.image, axis=0).std()


@pytest.mark.parametrize("missing", [0.55, 0.75])
def test_keeping_edges_needs_no_sigma_when_most_pixels_are_missing(photograph, missing):
    data = degrade(photograph, "disk:3", 2, boundary="free", rng=0)
    image = np.where(
        np.random.default_rng(0).random(data.image.shape) < missing, np.nan, data.image
    )
    linear, sharp = (ar.restore(image, "disk:3", penalty=p) for p in ("laplacian", "tv"))
    assert np.isnan(sharp.sigma)
    assert psnr(sharp, data.truth) > psnr(linear, data.truth) + 0.3


def test_a_colour_picture_of_bytes_gives_what_its_floats_do():
    image = degrade(chelsea()[:120, :150] * 1.0, "disk:3", 2, rng=0).image.clip(0).astype(np.uint8)
    results = (ar.restore(each, "disk:3", penalty="tv").image for each in (image, image * 1.0))
    np.testing.assert_allclose(*results, atol=1e-3)


def test_a_grey_picture_in_three_channels_stays_grey_and_a_blank_channel_blank(blurred):
    image = np.dstack([blurred.image] * 3 + [np.full_like(blurred.image, 255)])
    result = ar.restore(image, blurred.psf, penalty="tv").image
    grey = ar.restore(blurred.image, blurred.psf, penalty="tv").image
    np.testing.assert_allclose(result[..., :3], np.dstack([grey] * 3), atol=0.05)
    np.testing.assert_allclose(result[..., 3], 255)


@pytest.mark.parametrize(("psf", "sigma"), [("disk:3", 7), ("B1", 5), ("moffat:3.5,3", 0.1)])
@pytest.mark.parametrize("name", ["GALAXY", "SURFACE"])
def test_a_scene_with_no_edges_loses_little(name, psf, sigma):
    data = degrade(ar.images.scene(name, 260), psf, sigma, boundary="free", rng=0)
    linear, sharp = (ar.restore(data.image, psf, penalty=p) for p in ("laplacian", "tv"))
    assert psnr(sharp, data.truth) > psnr(linear, data.truth) - 0.3


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_the_units_do_not_matter(blurred, scale):
    plain = ar.restore(blurred.image, blurred.psf, penalty="tv", floor=10)
    moved = ar.restore(
        scale * (blurred.image + 1e5), blurred.psf, penalty="tv", floor=scale * 100010
    )
    np.testing.assert_allclose(moved.image / scale - 1e5, plain.image, atol=0.01)
    assert "tv penalty, floor at 10" in repr(pickle.loads(pickle.dumps(plain)))


@pytest.mark.parametrize("options", [{"alpha": 1e40}, {"sigma": 1e30}, {"alpha": 0}, {"sigma": 0}])
@pytest.mark.parametrize("contrast", [0, 1])
def test_extreme_options_give_a_finite_picture(blurred, options, contrast):
    image = contrast * np.dstack([blurred.image, blurred.image[::-1], -blurred.image])
    assert np.isfinite(ar.restore(image, blurred.psf, penalty="tv", **options).image).all()


def test_a_constant_image_is_only_raised_to_its_floor():
    image = np.full((20, 20, 2), [1.0, 7])
    result = ar.restore(image, "B1", penalty="tv", floor=2)
    np.testing.assert_allclose(result.image, np.maximum(image, 2), atol=1e-6)
    assert ar.restore(image, "B1", floor="auto").floor == (1, 7)


@pytest.mark.parametrize("penalty", ["laplacian", "tv"])
def test_faint_stars_stand_out_better_above_the_skys_floor(penalty):
    psf, scene = ar.images.psf("gaussian:1.5"), np.full((160, 160), 100.0)
    scene[20::40, 20::40] += 13.5 / psf.max()
    scene[40:130:40, 40:130:40] += 1000 / psf.max()
    image = degrade(scene, psf, 5, boundary="periodic", rng=0).image
    result = ar.restore(image, psf, floor="auto", penalty=penalty)
    before, after = (
        (each[20::40, 20::40].mean() - each[:10].mean()) / each[:10].std()
        for each in (image, result.image)
    )
    assert result.floor == pytest.approx(100, abs=1.5)
    assert after > 1.5 * before


def test_negative_light_that_the_data_lacked_points_to_the_floor(blurred):
    stars = np.zeros((64, 64))
    stars[10::20, 10::20] = 1000
    image = np.random.default_rng(0).poisson(degrade(stars, "gaussian:2").image.clip(0))
    assert "floor=0" in ar.restore(image, "gaussian:2").notes[0]
    assert not ar.restore(image - 0.5, "gaussian:2").notes
    assert not ar.restore(blurred.image.clip(0), blurred.psf).notes


@pytest.mark.parametrize("penalty", ["laplacian", "tv"])
def test_a_floor_brings_a_real_microscope_stack_much_closer_to_its_truth(shared_data, penalty):
    kinds = ("blurred", "psf", "truth")
    image, psf, truth = (ar.images.read(shared_data / f"microscopy/bars_{k}.tif") for k in kinds)
    restored = ar.restore(image, psf, floor=0, penalty=penalty).image
    assert np.corrcoef(restored.ravel(), truth.ravel())[0, 1] >= 0.65


def test_double_smoothing_refuses_a_penalty_that_is_not_linear(blurred):
    with pytest.raises(ar.InputError, match="not linear"):
        ar.double_smooth(blurred.image, blurred.psf, penalty="tv")


@pytest.mark.parametrize(
    ("true", "given"), [("disk:4", "disk:5"), ("motion:12,90", "motion:15,90")]
)
def test_keeping_edges_does_no_harm_under_a_psf_that_is_too_wide(photograph, true, given):
    blurred = degrade(photograph[60:300, 130:370], true, 0.5, boundary="free", rng=0)
    linear, sharp = (ar.restore(blurred.image, given, penalty=p) for p in ("laplacian", "tv"))
    assert "too wide" in sharp.reason
    assert psnr(sharp, blurred.truth) > psnr(linear, blurred.truth) - 0.3


@pytest.mark.parametrize("width", [0.7, 3, 8])
def test_a_gaussian_texture_has_no_edges_to_keep_and_loses_nothing(width):
    texture = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((200, 200)), width)
    blurred = degrade(20 * texture / texture.std(), "disk:6", 0.5, boundary="free", rng=1)
    linear, sharp = (ar.restore(blurred.image, "disk:6", penalty=p) for p in ("laplacian", "tv"))
    assert psnr(sharp, blurred.truth) > psnr(linear, blurred.truth) - 0.3


def test_a_result_with_no_positive_light_has_no_share_of_negative_to_report():
    assert not notes_on_negative_light(np.zeros(9), np.full(9, -1e-17))


def test_grain_in_one_component_of_a_colour_picture_is_not_smoothed_away_as_noise():
    rng = np.random.default_rng(0)
    grain = ndimage.gaussian_filter(rng.standard_normal((160, 160)), 0.4)
    shading = ndimage.gaussian_filter(rng.standard_normal((160, 160)), 8)
    tint = 4 * grain / grain.std() + 30 * shading / shading.std()
    scene = chelsea()[60:220, 120:280].mean(axis=2)[..., None] + tint[..., None] * [1, 0, -1]
    data = degrade(scene, "gaussian:0.8", 0.3, boundary="free", rng=1)
    linear, sharp = (ar.restore(data.image, "gaussian:0.8", penalty=p) for p in ("laplacian", "tv"))
    assert psnr(sharp, data.truth) > psnr(linear, data.truth) - 0.3
