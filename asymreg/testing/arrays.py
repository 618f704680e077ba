"""Strategies for spectra, PSFs, images and restoration problems. They shrink to small arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument
from hypothesis.extra import numpy as st_numpy

from asymreg.images.degradation import Degraded, degrade
from asymreg.spectrum import Array, Spectrum

_BOUNDARIES = ("periodic", "reflect", "free")
_NOISE_LEVELS = st.sampled_from([1.0, 2.0, 0.5, 7.0, 0.1])
_SEEDS = st.integers(0, 2**16)


def spectra(
    min_size: int = 2, max_size: int = 40, *, singular: bool = False
) -> st.SearchStrategy[Spectrum]:
    """Spectra with falling `m2`, a truth `h2`, a `sigma`, and data `y2` drawn from those.

    Parameters
    ----------
    singular
        Allow directions outside the operator's range (`m2` = 0) and ones that the penalty leaves
        free (`c2` = 0), as images have.

    Examples
    --------
    >>> from hypothesis import given
    >>> @given(spectra())
    ... def test(spectrum):
    ...     assert spectrum.m2[0] >= spectrum.m2[-1] > 0
    >>> test()
    """
    if not 1 <= min_size <= max_size:
        raise InvalidArgument(f"Need 1 <= min_size <= max_size, not {min_size} and {max_size}.")

    def octaves(low: int, high: int) -> st.SearchStrategy[float]:
        return st.integers(low, high).map((2.0).__pow__)

    vanishing = st.sampled_from([(1, 1)] * 4 + [(0, 1), (1, 0)] if singular else [(1, 1)])
    direction = st.tuples(octaves(-16, 8), octaves(-2, 2), octaves(-8, 8), vanishing)

    def build(
        directions: list[tuple[float, float, float, tuple[int, int]]], sigma: float, seed: int
    ) -> Spectrum:
        rows = [(m2 * m_kept, c2 * c_kept, h2) for m2, c2, h2, (m_kept, c_kept) in directions]
        m2, c2, h2 = np.array(sorted(rows, reverse=True)).T
        y = np.sqrt(m2 * h2) + sigma * np.random.default_rng(seed).standard_normal(len(rows))
        return Spectrum(m2=m2, c2=c2, y2=y**2, h2=h2, sigma=sigma)

    directions = st.lists(direction, min_size=min_size, max_size=max_size)
    return st.builds(build, directions, _NOISE_LEVELS, _SEEDS)


def _shapes(ndim: int, min_side: int, max_side: int) -> st.SearchStrategy[tuple[int, ...]]:
    if min_side < 1 or ndim < 1:
        raise InvalidArgument("An array needs at least one axis, and sides of at least 1.")
    return st_numpy.array_shapes(min_dims=ndim, max_dims=ndim, min_side=min_side, max_side=max_side)


def psfs(min_side: int = 1, max_side: int = 5, *, ndim: int = 2) -> st.SearchStrategy[Array]:
    """Point-spread functions of unit sum: odd or even in size, and often asymmetric.

    Examples
    --------
    >>> from hypothesis import given
    >>> @given(psfs(ndim=1))
    ... def test(psf):
    ...     assert abs(psf.sum() - 1) < 1e-12
    >>> test()
    """
    weights = st.sampled_from([1.0, 0.0, 2.0, 3.0, 9.0])
    counts = st_numpy.arrays(float, _shapes(ndim, min_side, max_side), elements=weights)
    return counts.filter(np.any).map(lambda array: array / array.sum())


def images(min_side: int = 4, max_side: int = 16, *, ndim: int = 2) -> st.SearchStrategy[Array]:
    """Float images with whole grey levels from 0 to 255: a plain ground, spots, and flat blocks.

    Examples
    --------
    >>> from hypothesis import given
    >>> @given(images(max_side=8))
    ... def test(image):
    ...     assert 0 <= image.min() <= image.max() <= 255
    >>> test()
    """
    levels = st.integers(0, 255).map(float)

    def painted(shape: tuple[int, ...]) -> st.SearchStrategy[Array]:
        block = st.tuples(st.tuples(*map(st.slices, shape)), levels)
        ground = st_numpy.arrays(float, shape, elements=levels)
        return st.builds(_paint, ground, st.lists(block, max_size=3))

    return _shapes(ndim, min_side, max_side).flatmap(painted)


def _paint(ground: Array, blocks: list[tuple[tuple[slice, ...], float]]) -> Array:
    for where, level in blocks:
        ground[where] = level
    return ground


@dataclass(frozen=True, eq=False)
class Problem:
    """A scene and how it is degraded. `image` is the data, and `truth` the scene in its frame."""

    scene: Array
    psf: Array
    sigma: float
    boundary: str
    seed: int

    @cached_property
    def _degraded(self) -> Degraded:
        return degrade(self.scene, self.psf, self.sigma, boundary=self.boundary, rng=self.seed)

    @property
    def image(self) -> Array:
        return self._degraded.image

    @property
    def truth(self) -> Array:
        return self._degraded.truth


def problems(
    max_side: int = 16, *, ndim: int = 2, boundary: str | None = None
) -> st.SearchStrategy[Problem]:
    """Whole restoration problems, for `restore(p.image, p.psf, boundary=p.boundary)`.

    Parameters
    ----------
    boundary
        `"periodic"`, `"reflect"` or `"free"`; by default, any of them.

    Examples
    --------
    >>> from hypothesis import given
    >>> @given(problems(boundary="free"))
    ... def test(problem):
    ...     assert problem.image.shape == problem.truth.shape
    >>> test()
    """
    if boundary not in (None, *_BOUNDARIES) or max_side < 4:
        raise InvalidArgument(f"Need max_side >= 4, and a boundary among {_BOUNDARIES}.")

    def blurred_by(psf: Array) -> st.SearchStrategy[Problem]:
        # A free boundary crops the frame, which must still hold the PSF.
        scenes = images(max(4, 2 * max(psf.shape)), max_side, ndim=ndim)
        boundaries = st.just(boundary) if boundary else st.sampled_from(_BOUNDARIES)
        return st.builds(Problem, scenes, st.just(psf), _NOISE_LEVELS, boundaries, _SEEDS)

    return psfs(max_side=min(5, max_side // 2), ndim=ndim).flatmap(blurred_by)
