import numpy as np
import pytest
from scipy import ndimage

from asymreg.numeric.screening.morphology import closed, dilated


@pytest.mark.parametrize("shape", [(50,), (1, 30), (40, 33), (5, 20, 21)])
@pytest.mark.parametrize("reach", [1, 2, 5, 8])
def test_dilation_and_closing_agree_with_scipys(shape, reach):
    values = np.random.default_rng(0).random(shape)
    mask, size = values < 0.3 / reach, (2 * reach + 1,) * len(shape)
    np.testing.assert_array_equal(dilated(values, reach), ndimage.maximum_filter(values, size))
    expected = ndimage.grey_closing(mask, size, mode="constant")
    np.testing.assert_array_equal(closed(mask, reach), expected)
