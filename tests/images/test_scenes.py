import numpy as np
import pytest
from scipy import ndimage

from asymreg import InputError, images


@pytest.mark.parametrize("name", images.SCENES)
@pytest.mark.parametrize("size", [1, 37, (20, 45)])
def test_a_scene_has_grey_levels_at_any_size(name, size):
    scene = images.scene(name.lower(), size)
    assert scene.shape == (size if isinstance(size, tuple) else (size, size))
    assert 0 <= scene.min() <= scene.max() <= 255


@pytest.mark.parametrize(("name", "count"), [("GALAXY", 4), ("SURFACE", 1)])
def test_a_smooth_scene_has_one_peak_for_each_density(name, count):
    scene = images.scene(name, 101)
    assert np.count_nonzero(scene == ndimage.maximum_filter(scene, 3)) == count


@pytest.mark.parametrize("name", ["PLANES", "CIRCLES"])
def test_a_piecewise_constant_scene_has_few_levels(name):
    assert 4 <= len(np.unique(images.scene(name, 300))) <= 6


@pytest.mark.parametrize(
    "arguments", [("MOON",), ("GALAXY", 0), ("GALAXY", 1.5), ("GALAXY", 10**6)]
)
def test_a_bad_name_or_size_is_refused(arguments):
    with pytest.raises(InputError):
        images.scene(*arguments)
