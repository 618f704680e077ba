import numpy as np
import pytest
from skimage import metrics

from asymreg import InputError, images


def test_measures_equal_scikit_images_on_unsigned_pixels():
    first, second = np.random.default_rng(0).integers(0, 256, (2, 9, 9), dtype=np.uint8)
    assert images.rmse(first, second) ** 2 == pytest.approx(
        metrics.mean_squared_error(first, second)
    )
    expected = metrics.peak_signal_noise_ratio(second, first)
    assert images.psnr(first, second, 255) == pytest.approx(expected)


def test_shapes_are_not_broadcast():
    with pytest.raises(InputError, match="must match"):
        images.mae(np.ones((3, 3)), np.ones(3))
