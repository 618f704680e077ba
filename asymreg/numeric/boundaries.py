"""The three models of what lies outside the frame. Each has a spectrum and a way to restore."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from asymreg.numeric import spectra
from asymreg.numeric.completion import complete, frame_of, padded, padded_grid, unfitted_share
from asymreg.numeric.fourier import (
    Damping,
    eigenvalues,
    filtered,
    gain,
    invert,
    multiplicity,
    tikhonov,
    transform,
)
from asymreg.numeric.penalties import Penalty
from asymreg.numeric.reflection import cosine_filter, in_cosine_basis, solved_iteratively
from asymreg.numeric.strips import complete_strips, has_thin_strips
from asymreg.numeric.transfer import Shape, half_shape, is_mirror_symmetric, squared
from asymreg.spectrum import Array, Terms, blocks

Restorer = Callable[[int, Damping], tuple[Array, bool]]
"""Gives one channel's restoration, and whether its iteration settled."""

LEAST_ALPHA = 1e-10
"""With no smoothing any values would fit the gaps in the data, so they are found with this α."""


@dataclass(frozen=True, eq=False)
class Setting:
    """What every boundary starts from. A missing pixel of `channels` holds a guess."""

    channels: Array
    missing: Array | None
    psf: Array
    penalty: Penalty
    truth: Array | None
    reused: bool
    """Whether more than one restoration may be asked for."""

    @property
    def shape(self) -> Shape:
        return tuple(self.channels.shape[1:])

    def completed(self, channel: int, grid: Shape, damping: Damping) -> tuple[Array, bool]:
        """A channel on a periodic grid, with the best values in its pad and its missing pixels."""
        data = padded(self.channels[channel], grid)
        missing = None if self.missing is None else self.missing[channel]
        if grid == self.shape and (missing is None or not missing.any()):
            return data, True
        return data, complete(data, self.shape, missing, self.unfitted_share(grid, damping))

    def unfitted_share(self, grid: Shape, damping: Damping) -> Array:
        smoothing = damping if damping(np.ones(1), np.ones(1)) else tikhonov(LEAST_ALPHA)
        return unfitted_share(self.psf, self.penalty, grid, smoothing)


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a boundary makes of a setting."""

    terms: Terms
    tapered: bool
    """Whether the terms are the tapered image's, as no transform diagonalises the problem."""
    grid: Shape
    restorer: Restorer


def _on_grid(setting: Setting, grid: Shape) -> Restorer:
    def restorer(channel: int, damping: Damping) -> tuple[Array, bool]:
        if setting.missing is None and has_thin_strips(setting.shape, grid):
            data = transform(padded(setting.channels[channel], grid))
            settled = complete_strips(
                data, setting.shape, grid, setting.unfitted_share(grid, damping)
            )
        else:
            data, settled = setting.completed(channel, grid, damping)
            data = transform(data)
        scene = filtered(data, setting.psf, setting.penalty, grid, damping)
        return scene[frame_of(setting.shape)], settled

    return restorer


def _tapered_terms(setting: Setting) -> Terms:
    y2 = spectra.tapered_power(setting.channels, setting.psf.shape)
    h2 = None if setting.truth is None else spectra.tapered_power(setting.truth, setting.psf.shape)
    return spectra.fourier_terms(setting.psf, setting.penalty, setting.shape, y2, h2)


def free(setting: Setting) -> Analysis:
    grid = padded_grid(setting.shape, setting.psf.shape)
    return Analysis(_tapered_terms(setting), True, grid, _on_grid(setting, grid))


def periodic(setting: Setting) -> Analysis:
    shape, half = setting.shape, half_shape(setting.shape)
    waves = [transform(channel) for channel in setting.channels]
    m2, c2, y2 = np.empty(half), np.empty(half), np.empty((len(waves), *half))
    for rows, h, m2[rows], c2[rows] in eigenvalues(setting.psf, setting.penalty, shape):
        for channel, power in zip(waves, y2, strict=True):
            squared(channel[rows], out=power[rows])
            channel[rows] *= h.conj()

    def restorer(channel: int, damping: Damping) -> tuple[Array, bool]:
        scene = np.empty_like(waves[channel]) if setting.reused else waves[channel]
        for rows in blocks(half):
            np.multiply(waves[channel][rows], gain(m2[rows], c2[rows], damping), out=scene[rows])
        return invert(scene, shape), True

    h2 = None if setting.truth is None else spectra.periodic_power(setting.truth)
    terms = Terms(m2, c2, multiplicity(shape), y2, h2, len(waves))
    gapless = setting.missing is None
    return Analysis(terms, False, shape, restorer if gapless else _on_grid(setting, shape))


def reflect(setting: Setting) -> Analysis:
    psf, penalty, shape = setting.psf, setting.penalty, setting.shape
    if symmetric := is_mirror_symmetric(psf):
        h2 = None if setting.truth is None else spectra.cosine_power(setting.truth)
        terms = spectra.cosine_terms(
            psf, penalty, shape, spectra.cosine_power(setting.channels), h2
        )
    else:
        terms = _tapered_terms(setting)

    def restorer(channel: int, damping: Damping) -> tuple[Array, bool]:
        grid = shape if setting.missing is None else padded_grid(shape, psf.shape)
        data, gaps_settled = setting.completed(channel, grid, damping)
        data = data[frame_of(shape)]
        if symmetric:
            return in_cosine_basis(data, cosine_filter(psf, terms, damping)), gaps_settled
        scene, settled = solved_iteratively(data, psf, penalty, damping)
        return scene, settled and gaps_settled

    return Analysis(terms, not symmetric, shape, restorer)


BOUNDARIES = {"free": free, "reflect": reflect, "periodic": periodic}
