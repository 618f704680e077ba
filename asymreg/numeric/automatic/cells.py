"""A picture's spectrum in a hundred or so cells, within each of which the filter hardly varies.

>>> ring_of(np.pi / np.array([1, 2, 4]))
array([ 6,  9, 12])
"""

from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import fft

from asymreg.numeric.boundaries.boundaries import Analysis, Observation
from asymreg.numeric.boundaries.boxes import box_sides
from asymreg.numeric.operators.spectra import tapered_power, window
from asymreg.numeric.operators.transfer import Shape, Transfer, abs2
from asymreg.spectrum import Array

SAMPLE = 2**13
"""About how many frequencies are read. A larger spectrum is thinned, except near its axes."""
NARROWER = 1.15
"""H + ΔH is the transfer function of a PSF that is so many times narrower."""
_ROUNDING = 1e-4
"""Keeps a value that lies on the border of two cells from falling now in one, now in the other."""
RINGS_PER_OCTAVE = 3
LEAKAGE = 1e-6
"""Power that is under this share of the mean may be only what the taper leaks from slow waves."""

Waves = tuple[Array, ...]
"""Signed wave numbers along each axis."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Means over frequencies of like magnitude and like m2/c2. Frequency zero is kept apart."""

    ndim: int
    count: Array
    """How many directions each cell holds."""
    read: Array
    """How many independent values its means are worth."""
    ring: Array
    frequency: Array
    """ω, in radians a pixel."""
    harmonics: Array
    """For each pair of axes, rows cos 4θ, sin 4θ, cos 2θ and sin 2θ of the direction θ."""
    power: Array
    """Of the picture, summed over its channels."""
    power_with_seam: Array
    m2: Array
    c2: Array
    seen: Array
    """m2 as a taper shows it, by mixing neighbouring frequencies and so filling in its zeros."""
    change: Array
    """|ΔH|²."""
    overlap: Array
    """Re(H̄·ΔH)."""
    power_at_zero: float
    c2_at_zero: float


def ring_of(frequency: Array) -> Array:
    """The number of each frequency's ring, from the outside in."""
    octaves = np.log2(4 * np.pi / (frequency + 1e-12), dtype=np.float32)
    return np.asarray(RINGS_PER_OCTAVE * octaves + _ROUNDING, np.intp)


def cells_of(observation: Observation, seamless: Analysis, with_seam: Analysis) -> Cells:
    """The cells of an FFT that shows no seam at the frame's edges, and of a transform that may."""
    psf, shape = observation.psf, observation.shape
    waves, strides = _sample_waves(shape)
    terms = seamless.source[waves[0]][np.ix_(np.arange(len(waves[0])), *waves[1:])]
    count = terms.count * strides
    count[(0,) * len(shape)] = 0

    along = np.ix_(*(2 * np.pi * k / side for k, side in zip(waves, shape, strict=True)))
    long_axes = [each for each in along if each.size > 1]
    frequency = np.sqrt(sum(each**2 for each in along))
    h = _transfer(psf, shape, waves)
    # A microscope's PSF fills its array, so narrowing it would mostly move the array's edge.
    change = (h if len(long_axes) > 2 else _narrower(psf, shape, waves)) - h
    m2, overlap = abs2(h), (h.conj() * change).real

    level = np.log2((terms.c2 + 1e-30) / (m2 + 1e-12), dtype=np.float32) / 2 + _ROUNDING
    level = np.floor(level).astype(np.intp)
    # The two flanks of a zero of H are kept apart, to show which way a wrong PSF moves it.
    parts = ring_of(frequency), level - level.min(), overlap < -1e-24
    limits = [int(part.max()) + 1 for part in parts]
    key = np.ravel_multi_index(parts, limits).ravel()
    total = np.bincount(key, count.ravel())
    used = np.flatnonzero(total)

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(key, (values * count).ravel())[used] / total[used])

    harmonics = [mean(each) for pair in combinations(long_axes, 2) for each in _harmonics(*pair)]
    power = _power(seamless, waves)
    if seamless.tapered and mean(power).min() < LEAKAGE * np.average(power, weights=count):
        power = np.minimum(power, _prewhitened_power(observation, waves))
    return Cells(
        ndim=len(long_axes),
        count=total[used],
        read=total[used] / mean(strides),
        ring=np.unravel_index(used, limits)[0],
        frequency=mean(frequency),
        harmonics=np.reshape(harmonics, (len(harmonics), len(used))),
        power=mean(power),
        power_with_seam=mean(power if with_seam is seamless else _power(with_seam, waves)),
        m2=mean(m2),
        c2=mean(terms.c2),
        seen=mean(_through_taper(psf, shape, waves) if seamless.tapered else m2),
        change=mean(abs2(change)),
        overlap=mean(overlap),
        power_at_zero=power.flat[0],
        c2_at_zero=terms.c2.flat[0],
    )


def _sample_waves(shape: Shape) -> tuple[Waves, Array]:
    """The wave numbers of a real FFT that are read, and how many frequencies each stands for."""
    all_waves, all_strides = [], []
    for axis, (side, quota) in enumerate(zip(shape, box_sides(shape, 2 * SAMPLE), strict=True)):
        waves, strides = np.arange(side // 2 + 1), np.ones(side // 2 + 1)
        if quota < side:
            # The steps start at about 1, and end in proportion to the wave number.
            steps = np.sinh(np.linspace(0, 1.2 * np.log(2 * side / quota), quota // 2))
            waves = np.unique(np.rint(steps / steps[-1] * (side // 2)).astype(np.intp))
            strides = np.gradient(waves)
        mirrored = (waves > 0) & (2 * waves < side) & (axis < len(shape) - 1)
        all_waves.append(np.concatenate([waves, -waves[mirrored]]))
        all_strides.append(np.concatenate([strides, strides[mirrored]]))
    return tuple(all_waves), reduce(np.multiply.outer, all_strides)


def _power(analysis: Analysis, waves: Waves) -> Array:
    y2 = analysis.source.y2
    assert y2 is not None
    if analysis.basis == "cosine":  # Its waves have half the frequency, and no sign.
        waves = tuple(
            (2 * abs(k)).clip(max=n - 1) for k, n in zip(waves, y2.shape[1:], strict=True)
        )
    return _at(y2, waves)


def _at(y2: Array, waves: Waves) -> Array:
    return np.asarray(y2[np.index_exp[:] + np.ix_(*waves)].sum(axis=0, dtype=float))


def _prewhitened_power(observation: Observation, waves: Waves) -> Array:
    """The power, by way of the picture's Laplacian, in which slow waves have little to leak."""
    channels, shape = observation.channels.astype(float), observation.shape
    laplacian = np.zeros_like(channels)
    for axis in np.flatnonzero(np.array(shape) > 2) + 1:
        pads = [(int(k == axis),) * 2 for k in range(channels.ndim)]
        laplacian += np.pad(np.diff(channels, 2, axis), pads, "edge")
    power = _at(tapered_power(laplacian, observation.psf.shape), waves)
    along = np.ix_(*(4 * np.sin(np.pi * k / n) ** 2 for k, n in zip(waves, shape, strict=True)))
    response = sum(along) ** 2
    return np.divide(power, response, out=np.full_like(power, np.inf), where=response > 0)


def _transfer(kernel: Array, grid: Shape, waves: Waves) -> Array:
    values = Transfer(kernel, grid)[waves[0]]
    for axis in range(1, len(grid)):
        values = values.take(waves[axis], axis)
    return values


def _narrower(psf: Array, shape: Shape, waves: Waves) -> Array:
    """H + ΔH. A PSF looks narrower on a longer grid; a shift then puts its centroid back."""
    grid = tuple(round(NARROWER * side) for side in shape)
    h = _transfer(psf, grid, waves)
    if np.iscomplexobj(h):
        for axis, k in enumerate(np.ix_(*waves)):
            profile = np.moveaxis(psf, axis, 0).reshape(psf.shape[axis], -1).sum(axis=1)
            centroid = profile @ (np.arange(len(profile)) - len(profile) // 2)
            h = h * np.exp(2j * np.pi * k * centroid * (1 / grid[axis] - 1 / shape[axis]))
    return h


def _through_taper(psf: Array, shape: Shape, waves: Waves) -> Array:
    """The transform of the product of the PSF's autocorrelation and the taper's."""
    lags = tuple(min(2 * width - 1, side) for width, side in zip(psf.shape, shape, strict=True))
    product = fft.fftshift(_autocorrelation(psf, lags))
    for axis, (size, side) in enumerate(zip(lags, shape, strict=True)):
        taper = _autocorrelation(window(side, psf.shape[axis]), (side,)) / side
        np.moveaxis(product, axis, -1)[...] *= taper[np.arange(size) - size // 2]
    return abs(_transfer(product, shape, waves))


def _autocorrelation(values: Array, grid: Shape) -> Array:
    return fft.irfftn(abs2(fft.rfftn(values, grid)), grid)


def _harmonics(first: Array, second: Array) -> list[Array]:
    square = first**2 + second**2 + 1e-300
    cos2, sin2 = (first**2 - second**2) / square, 2 * first * second / square
    return [cos2**2 - sin2**2, 2 * sin2 * cos2, cos2, sin2]
