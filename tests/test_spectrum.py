import dataclasses
import pickle

import numpy as np
import pytest

import asymreg as ar


def test_the_penalty_is_the_identity_unless_given():
    spectrum = ar.Spectrum(m2=[[4, 1], [2, 0]], h2=0.5)
    assert len(spectrum) == spectrum.n == 4
    assert spectrum.c2.tolist() == [1] * 4
    assert spectrum.h2.tolist() == [0.5] * 4
    assert spectrum.y2 is None


def test_a_spectrum_keeps_its_own_unchangeable_arrays():
    m2 = np.array([4.0, 1.0])
    spectrum = ar.Spectrum(m2=m2)
    m2[0] = 9
    assert spectrum.m2[0] == 4
    with pytest.raises(ValueError, match="read-only"):
        spectrum.m2[0] = 9
    with pytest.raises(dataclasses.FrozenInstanceError):
        spectrum.sigma = 1


@pytest.mark.parametrize("shape", [(9,), (6, 8), (7, 5), (4, 3, 6)])
def test_an_images_spectrum_unfolds_to_its_full_fft(shape):
    rng = np.random.default_rng(0)
    image, psf = rng.random((*shape, 2)), rng.random((3,) * len(shape))
    spectrum = ar.restore(image, psf, alpha=1, boundary="periodic").spectrum
    axes = range(len(shape))
    y2 = abs(np.fft.fftn(image, axes=axes, norm="ortho")) ** 2
    m2 = abs(np.fft.fftn(psf / psf.sum(), shape, axes))[..., None] ** 2
    assert len(spectrum.c2) == spectrum.n == image.size
    np.testing.assert_allclose(np.sort(spectrum.m2 * spectrum.y2), np.sort(m2 * y2, axis=None))


def test_a_spectrum_pickles_and_can_be_replaced():
    spectrum = ar.Model(nu=2, signal="i^-8").sample(50, rng=0)
    copy = pickle.loads(pickle.dumps(spectrum))
    np.testing.assert_array_equal(copy.y2, spectrum.y2)
    assert copy.sigma == 1
    assert dataclasses.replace(copy, y2=2 * copy.y2).y2.sum() == pytest.approx(2 * copy.y2.sum())


def test_a_spectrum_prints_and_plots():
    spectrum = ar.Model(nu=2, signal="i^-8").sample(500, rng=0)
    assert "500 directions" in repr(spectrum)
    assert spectrum.plot().lines[0].get_ydata()[0] == 500


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"m2": []}, "an entry for each"),
        ({"m2": 3}, "an entry for each"),
        ({"m2": [1, -1]}, "not negative"),
        ({"m2": [1, 2], "y2": [1, np.nan]}, "y2 .* finite"),
        ({"m2": [1, 2], "h2": [1, 2, 3]}, "shape"),
        ({"m2": [1j, 2]}, "real numbers"),
        ({"m2": ["a"]}, "real numbers"),
        ({"m2": [1], "sigma": -1}, "sigma"),
        ({"m2": [1], "sigma": "much"}, "sigma"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(arguments, message):
    with pytest.raises(ar.InputError, match=message):
        ar.Spectrum(**arguments)
