import numpy as np
import pytest
from scipy import ndimage, signal

from asymreg import InputError, images

RNG = np.random.default_rng(0)
PROBLEMS = [
    (RNG.random(shape), RNG.random(width))
    for shape, width in [
        ((17,), (4,)),
        ((13, 10), (4, 3)),
        ((6, 7), (6, 7)),
        ((5, 6, 7), (2, 1, 3)),
    ]
]


@pytest.mark.parametrize(("scene", "psf"), PROBLEMS)
def test_each_boundary_equals_direct_convolution(scene, psf):
    unit = psf / psf.sum()

    def convolved(array, mode):
        return ndimage.convolve(array, unit, mode=mode)

    expected = {
        "periodic": convolved(scene, "wrap"),
        "reflect": convolved(scene, "reflect"),
        "paper": convolved(scene, "constant") / convolved(np.ones_like(scene), "constant"),
        "free": signal.convolve(scene, unit, "valid", "direct"),
    }
    for boundary, image in expected.items():
        np.testing.assert_allclose(images.degrade(scene, psf, boundary=boundary).image, image)


@pytest.mark.parametrize("boundary", ["paper", "periodic", "reflect", "free"])
def test_a_spike_at_size_over_two_moves_nothing(boundary):
    spike = np.zeros((4, 5))
    spike[2, 2] = 7
    degraded = images.degrade(PROBLEMS[1][0], spike, boundary=boundary)
    np.testing.assert_allclose(degraded.image, degraded.truth)


def test_sigma_is_that_of_the_noise_drawn_and_the_seed_fixes_it():
    scene = images.scene("PLANES", 32)
    noisy = images.degrade(scene, "B1", 7, rng=1)
    assert noisy.sigma == pytest.approx(np.std(noisy.image - images.degrade(scene, "B1").image))
    assert 6.5 < noisy.sigma < 7.5
    np.testing.assert_array_equal(noisy, images.degrade(scene, "B1", 7, rng=1).image)


def test_channels_are_blurred_apart_and_float32_is_kept():
    colour = np.random.default_rng(1).random((12, 11, 3), dtype=np.float32)
    blurred = images.degrade(colour, "B2").image
    assert blurred.dtype == np.float32
    np.testing.assert_allclose(blurred[..., 1], images.degrade(colour[..., 1], "B2").image, 1e-5)
    planar = images.degrade(colour.transpose(2, 0, 1), "B2", channel_axis=0).image
    np.testing.assert_allclose(planar, blurred.transpose(2, 0, 1), 1e-5)


@pytest.mark.parametrize(
    ("shape", "options", "reason"),
    [
        ((9, 9), {"sigma": -1}, "sigma"),
        ((9, 9), {"boundary": "wrap"}, "boundary"),
        ((9, 9), {"sigma": 1, "rng": -1}, "rng"),
        ((9, 5), {}, "larger than the image"),
        ((9, 9, 9), {}, "channel_axis"),
        ((9, 9, 9), {"channel_axis": 3}, "not an axis"),
        ((0, 9), {}, "empty"),
    ],
)
def test_bad_arguments_are_named(shape, options, reason):
    with pytest.raises(InputError, match=reason):
        images.degrade(np.ones(shape), "B2", **options)
