import numpy as np
import pytest
from scipy import ndimage
from skimage import data

import asymreg as ar
from asymreg.images import degrade, psnr
from benchmarks import damage, subjects
from benchmarks.quality import blurred_crop


def spoilt(photograph, kind, psf="disk:4", sigma=0.5):
    rng = np.random.default_rng(0)
    clean, truth = blurred_crop(photograph, psf, 200, (0.3, 0.5))
    spoil = kind(noisy := rng.normal(clean, sigma), rng)
    return spoil(noisy), truth if kind in damage.OF_SENSOR else spoil(truth), noisy


@pytest.mark.parametrize("kind", damage.FAMILIAR)
@pytest.mark.parametrize(
    ("picture", "psf", "sigma"),
    [(data.camera, "disk:4", 0.5), (data.moon, "gaussian:2", 2), (data.moon, "gaussian:0.9", 0.5)],
)
def test_the_default_does_no_harm_to_a_damaged_photograph(kind, picture, psf, sigma):
    image, truth, _ = spoilt(picture() * 1.0, kind, psf, sigma)
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(image, truth, 255) - 0.2


@pytest.mark.parametrize(
    ("kind", "name"),
    [(damage.date_stamp, "sharp features"), (damage.row_banding, "banding"), (damage.hum, "hum")],
)
def test_damage_is_named_has_no_say_in_alpha_and_is_not_amplified(photograph, kind, name):
    image, _, undamaged = spoilt(photograph, kind)
    result, plain = ar.restore(image, "disk:4"), ar.restore(undamaged, "disk:4")
    assert name in result.damage
    assert name in result.reason
    assert not plain.damage
    assert result.alpha == pytest.approx(plain.alpha, rel=0.25)
    assert result.sigma == pytest.approx(0.5, rel=0.1)
    added = image - undamaged
    assert np.vdot(result.image - plain.image, added) < 1.3 * np.vdot(added, added)
    assert (result.image - plain.image).std() < 2 * added.std()


@pytest.mark.parametrize("boundary", ["free", "reflect", "periodic"])
@pytest.mark.parametrize("options", [{}, {"penalty": "tv"}, {"floor": 5}])
def test_a_caption_comes_through_as_it_was_in_colour_and_beside_gaps(photograph, boundary, options):
    scene = np.dstack([photograph[k : k + 90, 200:300] for k in (100, 200, 300)])
    image = degrade(scene, "B2", 1, boundary=boundary, rng=0).image.astype(np.float32)
    image[40:44, 20:60], image[41, 30], image[70, 70] = (250, 200, 5), np.nan, np.nan
    result = ar.restore(image, "B2", boundary=boundary, **options).image
    np.testing.assert_array_equal(result[42, 20:60], image[42, 20:60], strict=True)
    assert np.isfinite(result).all()
    assert result.min() >= options.get("floor", -100)


def test_only_the_default_screens_unless_told_otherwise(photograph):
    image, truth, _ = spoilt(photograph, damage.date_stamp)
    problem = ar.Deblurring(image, "disk:4")
    default = problem.restore()
    np.testing.assert_array_equal(problem.restore(alpha=default.alpha, screen=True), default)
    others = (problem.restore(alpha=0.01), problem.restore("GCV"), problem.restore(screen=False))
    assert not any(each.damage for each in others)
    assert psnr(others[-1], truth) < psnr(image, truth) - 1
    assert problem.restore().alpha == default.alpha


@pytest.mark.parametrize("psf", ["gaussian:0.8", "gaussian:2", "disk:4", "B2"])
def test_bright_stars_with_shot_noise_are_not_damage(psf):
    rng, field = np.random.default_rng(3), np.full((160, 160), 10.0)
    field.flat[rng.choice(field.size, 30)] = 10 ** rng.uniform(2, 5, 30)
    assert not ar.restore(rng.poisson(degrade(field, psf, boundary="free").image), psf).damage


@pytest.mark.parametrize("psf", ["gaussian:2", "disk:4", "motion:11,30"])
def test_a_regular_pattern_in_the_scene_is_not_damage(psf):
    board = degrade(data.checkerboard(), psf, 1, boundary="free", rng=0)
    assert not ar.restore(board.image, psf).damage


@pytest.mark.parametrize("shape", [(600,), (24, 40, 40)])
def test_a_spike_in_a_signal_or_a_stack_does_not_ring(shape):
    rng, psf = np.random.default_rng(0), ar.images.psf("gaussian:1.2", ndim=len(shape))
    image = degrade(rng.standard_normal(shape).cumsum(axis=-1), psf, 0.05, rng=rng).image
    plain, middle = ar.restore(image, psf, boundary="reflect").image, tuple(n // 2 for n in shape)
    image[middle] += 100
    ours, unscreened = (ar.restore(image, psf, boundary="reflect", screen=s) for s in (None, False))
    ringing = [
        np.delete(each.image - plain, np.ravel_multi_index(middle, shape))
        for each in (ours, unscreened)
    ]
    assert ours.image[middle] == image[middle]
    assert abs(ringing[0]).max() < min(10, abs(ringing[1]).max())


def test_a_frame_is_found_whole_though_two_of_its_sides_lie_along_the_motion():
    image, _ = blurred_crop(data.moon() * 1.0, "motion:9,0", 128)
    image = np.random.default_rng(0).normal(np.pad(image, 8, constant_values=220), 2)
    hidden = ar.Deblurring(image, "motion:9,0").damage.pixels[0]
    assert hidden[[8, -9], 8:-8].all()
    assert not hidden[16:-16, 16:-16].any()


@pytest.mark.parametrize("frequencies", [(1.5, 1.58), (1.1, 1.4)])
def test_two_hums_are_both_taken_out(photograph, frequencies):
    rng = np.random.default_rng(0)
    image = rng.normal(blurred_crop(photograph, "gaussian:1.5")[0], 1)
    hums = sum(4 * np.sin(omega * np.arange(256)) for omega in frequencies)
    assert (ar.Deblurring(image + hums, "gaussian:1.5").damage.values - hums).std() < 1


def test_a_gain_for_each_column_is_taken_out_of_dark_and_bright_parts_alike(photograph):
    rng = np.random.default_rng(0)
    image = rng.normal(blurred_crop(photograph, "disk:4", place=(0.2, 0.3))[0], 0.5)
    added = image * rng.normal(0, 0.03, 256)
    left = ar.Deblurring(image + added, "disk:4").damage.values[0] - added
    assert np.diff(left).std() < np.diff(added).std() / 4


def test_interference_that_is_not_taken_out_does_not_pass_for_detail():
    clean, truth = blurred_crop(data.coins() * 1.0, "disk:3")
    image = np.random.default_rng(0).normal(clean, 2) * (1 + 0.04 * (-1) ** np.arange(256))
    assert psnr(ar.restore(image, "disk:3", screen=False), truth) > psnr(image, truth) + 1


def test_black_bars_stay_black(photograph):
    image, _, _ = spoilt(photograph, damage.black_bars, "motion:15,30", 2)
    assert not ar.restore(image, "motion:15,30").image[image == 0].any()


@pytest.mark.parametrize("shake", range(1, 9))
@pytest.mark.parametrize("axis", [0, 1])
def test_black_bars_do_no_harm_under_a_real_camera_shake(shared_data, photograph, shake, axis):
    psf = np.load(shared_data / f"camera-shake/scene1_shake{shake}.npz")["psf"]
    blurred = degrade(photograph[100:320, 150:370], psf, 2, boundary="free", rng=0)
    image, truth = blurred.image.copy(), blurred.truth.copy()
    for each in (image, truth):
        each.swapaxes(0, axis)[np.r_[:20, -20:0]] = 0
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(image, truth, 255)


@pytest.fixture
def wide_field(shared_data):
    return [ar.images.read(shared_data / f"microscopy/bars_{k}.tif") for k in ("blurred", "psf")]


@pytest.mark.parametrize("photons", [20, 200, 2000, 20000])
@pytest.mark.parametrize("subject", ["bars", "beads"])
def test_a_wide_field_stack_with_shot_noise_has_no_damage(wide_field, subject, photons):
    (image, psf), rng = wide_field, np.random.default_rng(0)
    if subject == "beads":
        beads = ndimage.gaussian_filter(1.0 * (rng.random(image.shape) < 2e-4), 0.8)
        image = degrade(beads, psf, boundary="periodic").image.clip(0)
    assert not ar.Deblurring(rng.poisson(photons * image / image.max() + 5), psf).damage


def test_bright_hot_pixels_in_a_wide_field_stack_have_little_say_in_alpha(wide_field):
    (image, psf), rng = wide_field, np.random.default_rng(0)
    image = rng.poisson(image / 100)
    spiked = image + 30 * image.max() * (rng.random(image.shape) < 1e-4)
    clean, screened = (ar.Deblurring(each, psf).diagnosis.alpha for each in (image, spiked))
    unscreened = ar.restore(spiked, psf, boundary="periodic", screen=False).alpha
    assert screened < 10 * clean < unscreened / 10


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("shape", "background"), [((2000,), 5), ((2000,), 0), ((40, 80, 80), 0)])
def test_the_shot_noise_of_bright_objects_is_not_damage(shape, background, seed):
    rng, psf = np.random.default_rng(seed), ar.images.psf("gaussian:2", ndim=len(shape))
    field = ndimage.gaussian_filter(rng.standard_normal(shape), 5)
    light = degrade(200.0 * (field > field.std()), psf, boundary="free").image.clip(0)
    assert not ar.Deblurring(rng.poisson(light + background), psf).damage


@pytest.mark.parametrize("psf", ["gaussian:2.5", "disk:5", "disk:7"])
def test_the_shot_noise_of_a_planet_on_black_is_not_damage(psf):
    rng = np.random.default_rng(0)
    light = degrade(subjects.planet(rng), psf, boundary="free").image.clip(0)
    assert not ar.Deblurring(rng.poisson(300 * light / light.max()), psf).damage


def test_a_brick_wall_is_not_hum():
    blurred = degrade(data.brick()[:256, :256] * 1.0, "motion:15,0", 1, boundary="free", rng=0)
    assert not ar.restore(blurred.image, "motion:15,0").damage


@pytest.mark.parametrize("psf", ["motion:9,0", "motion:11,90"])
@pytest.mark.parametrize("picture", [data.page, lambda: ar.images.scene("PLANES", 256)])
def test_sheer_edges_that_lie_along_a_motion_are_not_damage(picture, psf):
    blurred = degrade(picture() * 1.0, psf, 0.5, boundary="free", rng=0)
    assert not ar.restore(blurred.image, psf).damage


def test_banding_on_a_blank_frame_is_not_taken_for_a_pattern_in_the_scene():
    rng = np.random.default_rng(0)
    image = rng.normal(rng.normal(100, 3, (128, 1)), 0.5, (128, 128))
    result = ar.restore(image, "disk:4")
    assert result.damage == ("banding",)
    assert result.image.std() < 1.02 * image.std()


@pytest.mark.parametrize("psf", ["disk:2", "motion:7,60"])
def test_a_pair_of_wires_against_the_sky_is_not_hum(psf):
    y, x = np.indices((260, 260))
    across = abs(0.9 * x - 0.44 * y - 90)
    sky = 200 - 120 * (np.exp(-((across - 2) ** 2)) + np.exp(-((across - 8) ** 2)))
    assert not ar.restore(degrade(sky, psf, 0.5, boundary="free", rng=0).image, psf).damage


@pytest.mark.parametrize("psf", ["gaussian:1.8", "motion:12,0", "disk:4"])
def test_an_inset_of_fine_texture_is_found_nearly_whole(psf):
    image = np.random.default_rng(0).normal(blurred_crop(data.moon() * 1.0, psf, 160)[0], 2)
    image[50:110, 40:110] = data.grass()[:60, :70] / 2
    assert ar.Deblurring(image, psf).damage.pixels[0, 50:110, 40:110].mean() > 0.9


@pytest.mark.parametrize("kind", [damage.dust, damage.perforations])
@pytest.mark.parametrize("psf", ["disk:3", "disk:5.6"])
def test_what_is_dark_or_clipped_is_not_taken_for_a_star(kind, psf):
    image, truth, _ = spoilt(data.moon() * 1.0, kind, psf)
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(image, truth, 255) - 0.2


@pytest.mark.parametrize("kind", [damage.date_stamp, damage.black_bars, damage.grey_frame])
@pytest.mark.parametrize("psf", ["disk:4", "disk:7", "motion:14,135"])
def test_damage_that_resampling_has_softened_does_no_harm(photograph, kind, psf):
    image, truth, undamaged = spoilt(photograph, kind, psf, 1)
    change = ndimage.gaussian_filter(image - undamaged, 0.7) - (image - undamaged)
    image, truth = image + change, truth + change
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(image, truth, 255)


@pytest.mark.parametrize("psf", ["gaussian:0.85", "gaussian:1", "gaussian:1.2"])
@pytest.mark.parametrize("kind", [damage.date_stamp, damage.crosshair, damage.timecode])
def test_a_softened_caption_does_no_harm_under_a_blur_of_about_a_pixel(kind, psf):
    image, truth, undamaged = spoilt(data.moon() * 1.0, kind, psf)
    change = ndimage.gaussian_filter(image - undamaged, 0.6) - (image - undamaged)
    image, truth = image + change, truth + change
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(image, truth, 255) - 0.2


@pytest.mark.parametrize("psf", ["gaussian:1", "disk:3", "motion:9,30"])
def test_an_object_in_a_wide_empty_field_is_not_damage(photograph, psf):
    scene = np.pad(photograph[100:200, 200:300], 300, constant_values=20)
    assert not ar.Deblurring(degrade(scene, psf, 1, boundary="free", rng=0).image, psf).damage


@pytest.mark.parametrize("psf", ["gaussian:0.9", "disk:4"])
def test_thousands_of_hot_pixels_in_a_large_picture_are_found(photograph, psf):
    rng = np.random.default_rng(0)
    scene = np.pad(photograph / 2, (0, 700), "symmetric")
    image = degrade(scene, psf, 1, boundary="free", rng=rng).image
    image[(is_hot := rng.random(image.shape) < 3e-3)] = 255
    assert ar.Deblurring(image, psf).damage.pixels[0][is_hot].mean() > 0.99


@pytest.mark.parametrize("psf", ["gaussian:0.85", "gaussian:1"])
def test_a_scratch_is_parted_from_the_crisp_edges_that_it_crosses(psf):
    clean, truth = blurred_crop(data.astronaut().mean(axis=2), psf)
    image = np.random.default_rng(0).normal(clean, 0.5)
    image[100, 30:220] = truth[100, 30:220] = 255
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(image, truth, 255) + 3


@pytest.mark.parametrize("mode", ["wrap", "constant"])
@pytest.mark.parametrize("psf", ["disk:2", "disk:5", "motion:9,135"])
def test_a_blurred_edge_that_the_frame_cuts_is_not_damage(mode, psf):
    image = ndimage.convolve(data.coins() * 1.0, ar.images.psf(psf), mode=mode)
    assert not ar.restore(np.random.default_rng(0).normal(image, 1), psf).damage


@pytest.mark.parametrize("psf", ["disk:3", "box:5", "gaussian:1", "motion:9,30"])
def test_print_is_not_damage(psf):
    blurred = degrade(data.text() * 1.0, psf, 1, boundary="free", rng=0)
    assert not ar.restore(blurred.image, psf).damage


def test_a_step_at_the_very_edge_is_judged_though_there_is_no_blur():
    signal = np.zeros(40)
    signal[-2:] = 1
    assert np.isfinite(ar.restore(signal, [1.0]).image).all()


def gain(image, psf, truth):
    return psnr(ar.restore(image, psf), truth, 255) - psnr(image, truth, 255)


def test_a_hum_that_is_no_steeper_than_the_scene_is_not_amplified():
    clean, truth = blurred_crop(data.moon() * 1.0, "motion:16,0", 192, (0.85, 0.6))
    image = np.random.default_rng(0).normal(clean, 0.5) + 2 * np.sin(0.3 * np.arange(192))
    assert gain(image, "motion:16,0", truth) > 3


def test_a_slow_hum_does_not_set_the_usual_power_by_which_it_is_judged():
    clean, truth = blurred_crop(data.cell() * 1.0, "motion:16,0", 192, (0.85, 0.6))
    image = np.random.default_rng(0).normal(clean, 0.5) + 2 * np.sin(0.3 * np.arange(192))
    assert gain(image, "motion:16,0", truth) > 0


@pytest.mark.parametrize("picture", [data.cell, data.moon])
def test_the_fundamental_of_a_square_wave_goes_with_its_harmonics(picture):
    clean, truth = blurred_crop(picture() * 1.0, "motion:16,0", 192, (0.85, 0.6))
    bands = 3 * np.sign(np.sin(2 * np.pi * np.arange(192) / 21.2 + 1))
    assert gain(np.random.default_rng(0).normal(clean, 0.5) + bands, "motion:16,0", truth) > -0.2


def test_a_loud_hum_does_not_ring_from_the_edges_of_the_frame(photograph):
    clean, truth = blurred_crop(photograph, "disk:7", 200, (0.25, 0.5))
    hum = 20 * np.sin(np.tensordot([0.9, 0.4], np.indices(clean.shape), 1))
    assert gain(np.random.default_rng(0).normal(clean, 0.5) + hum, "disk:7", truth) > 2.5


@pytest.mark.parametrize("shape", [(1024,), (200, 200)])
@pytest.mark.parametrize("wave", [np.sin, lambda phase: np.sign(np.sin(phase))])
def test_a_grating_that_is_the_whole_scene_is_restored(shape, wave):
    scene = np.broadcast_to(100 + 50 * wave(0.3 * np.arange(shape[-1]) + 1), shape)
    blurred = degrade(scene, "gaussian:2", 1, boundary="free", rng=0)
    assert not ar.restore(blurred.image, "gaussian:2").damage


def test_a_hum_in_a_signal_is_no_pattern_for_having_the_scene_on_its_ray():
    rng, psf = np.random.default_rng(0), np.ones(9) / 9
    blurred = degrade(np.repeat(rng.normal(100, 30, 40), 50), psf, 0.5, boundary="free", rng=0)
    hum = 3 * np.sin(0.6 * np.arange(len(blurred.image)))
    assert ar.restore(blurred.image + hum, psf).damage == ("hum",)


@pytest.mark.parametrize("options", [{}, {"penalty": "tv"}, {"boundary": "reflect"}])
def test_a_hum_that_the_filter_would_smooth_away_is_not_put_back(photograph, options):
    rng = np.random.default_rng(0)
    image = rng.normal(blurred_crop(photograph, "gaussian:2")[0], 1)
    hum = np.broadcast_to(5 * np.sin(2.0 * np.arange(256)), image.shape)
    result, plain = (ar.restore(each, "gaussian:2", **options) for each in (image + hum, image))
    assert result.damage == ("hum",)
    assert abs(np.vdot(result.image - plain.image, hum)) < 0.05 * np.vdot(hum, hum)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
@pytest.mark.parametrize("psf", ["disk:1.97", "disk:2.6", "box:3"])
def test_a_thin_frame_does_no_harm(psf, width):
    clean, truth = blurred_crop(data.moon() * 1.0, psf, 128)
    image = np.random.default_rng(0).normal(np.pad(clean, width, constant_values=30), 2)
    assert gain(image, psf, np.pad(truth, width, constant_values=30)) > -0.2


@pytest.mark.parametrize(
    ("psf", "widths"), [("motion:23,90", 1), ("motion:23,0", 1), ("motion:23,0", [(0, 0), (1, 0)])]
)
def test_a_frame_whose_ringing_would_fill_the_picture_is_damage(photograph, psf, widths):
    clean, truth = blurred_crop(photograph, psf, 126)
    image = np.pad(np.random.default_rng(0).normal(clean, 0.5), widths, constant_values=220)
    assert gain(image, psf, np.pad(truth, widths, constant_values=220)) > 1


@pytest.mark.parametrize("psf", ["disk:4.2", "disk:4.6"])
def test_bright_squares_of_about_the_blurs_size_are_not_stars(photograph, psf):
    clean, truth = blurred_crop(photograph / 2, psf, 200)
    image = np.random.default_rng(0).normal(clean, 2)
    for each in (image, truth):
        each[np.arange(200) % 14 < 7, 3:10] = 245
    assert gain(image, psf, truth) > 1


def test_a_smooth_summit_that_rounding_has_flattened_is_not_clipped():
    summit = 100 * np.exp(-np.square(np.indices((128, 128)) - 64).sum(axis=0) / 3000)
    assert not ar.restore(summit.round(), "gaussian:2").damage
    assert "clipped highlights" in ar.restore(summit.round().clip(max=90), "gaussian:2").damage


@pytest.mark.parametrize(
    ("psf", "place"), [("motion:21,60", (0.5, 0.6)), ("motion:17,90", (0.2, 0.3))]
)
def test_what_a_label_hides_does_not_ring_along_a_long_motion(photograph, psf, place):
    clean, truth = blurred_crop(photograph, psf, 160, place)
    image = np.random.default_rng(0).normal(clean, 0.5)
    image[60:100, 50:110] = truth[60:100, 50:110] = data.grass()[:40, :60]
    hidden = ar.Deblurring(image, psf).damage.pixels[0]
    with_gaps = np.where(hidden, image, ar.restore(np.where(hidden, np.nan, image), psf).image)
    assert psnr(ar.restore(image, psf), truth, 255) > psnr(with_gaps, truth, 255) - 1


def test_a_picture_that_is_all_damage_comes_through_as_it_was():
    page = np.full((64, 64), 255.0)
    page[20:40, 20:40] = 0
    np.testing.assert_array_equal(ar.restore(page, "disk:3").image, page)


def test_a_picture_that_is_tiled_from_one_photograph_has_no_banding(photograph):
    scene = np.pad(photograph, (0, 520), "symmetric")
    assert not ar.Deblurring(
        degrade(scene, "disk:4", 2, boundary="free", rng=0).image, "disk:4"
    ).damage


def test_a_frame_that_one_channel_misses_does_not_ring_in_its_colour():
    clean, _ = blurred_crop(data.astronaut() * 1.0, "motion:23,90", 160)
    image = np.random.default_rng(0).normal(clean, 1)
    plain = ar.restore(image, "motion:23,90").image
    image[0] += (15, 200, 200)
    red = (ar.restore(image, "motion:23,90").image - plain)[20:, :, 0]
    assert red.std() < 5


@pytest.mark.parametrize(
    ("picture", "kind"), [(data.grass, damage.black_bars), (data.gravel, damage.dead_rows)]
)
def test_level_edges_are_found_under_a_blur_that_stops_only_slanting_waves(picture, kind):
    image, truth, _ = spoilt(picture() * 1.0, kind, "gaussian:0.8")
    result = ar.restore(image, "gaussian:0.8")
    assert "sharp features" in result.damage
    assert psnr(result, truth, 255) > psnr(image, truth, 255) + 3
