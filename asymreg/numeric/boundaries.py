"""The three models of what lies outside the frame. Each has a spectrum and a way to restore."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from asymreg.numeric import spectra
from asymreg.numeric.completion import bridged, complete, frame_of, padded_grid, unfitted_share
from asymreg.numeric.fourier import (
    Damping,
    eigenvalues,
    filtered,
    gain,
    invert,
    multiplicity,
    transform,
)
from asymreg.numeric.penalties import Penalty
from asymreg.numeric.reflection import cosine_filter, in_cosine_basis, solved_iteratively
from asymreg.numeric.strips import StripSolver, has_thin_strips
from asymreg.numeric.transfer import Shape, half_shape, is_mirror_symmetric, squared
from asymreg.spectrum import Array, Terms, blocks

Restorer = Callable[[Damping], Iterator[tuple[Array, bool]]]
"""Yields each channel's restoration, and whether its iteration settled."""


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

    def completed(self, grid: Shape, damping: Damping) -> Iterator[tuple[Array, bool]]:
        """Each channel on a periodic grid, with the best values in its pad and its gaps."""
        share = unfitted_share(self.psf, self.penalty, grid, damping)
        for k in range(len(self.channels)):
            yield self._completed(k, grid, share)

    def _completed(self, k: int, grid: Shape, share: Array) -> tuple[Array, bool]:
        data, missing = np.empty(grid), None if self.missing is None else self.missing[k]
        data[frame_of(self.shape)] = self.channels[k]
        if grid == self.shape and (missing is None or not missing.any()):
            return data, True
        return data, complete(bridged(data, self.shape), self.shape, missing, share)


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a boundary makes of a setting."""

    terms: Terms
    tapered: bool
    """Whether the terms are the tapered image's, as no transform diagonalises the problem."""
    grid: Shape
    restorer: Restorer


def _on_grid(setting: Setting, grid: Shape) -> Restorer:
    psf, penalty, shape = setting.psf, setting.penalty, setting.shape

    def restorer(damping: Damping) -> Iterator[tuple[Array, bool]]:
        if setting.missing is None and has_thin_strips(shape, grid):
            yield from map(StripSolver(psf, penalty, shape, grid, damping), setting.channels)
            return
        for data, settled in setting.completed(grid, damping):
            data = transform(data)
            data = filtered(data, psf, penalty, grid, damping)
            yield data[frame_of(shape)], settled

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
        undo = h.conj().astype(waves[0].dtype, copy=False)
        for channel, power in zip(waves, y2, strict=True):
            squared(channel[rows], out=power[rows])
            channel[rows] *= undo

    def restorer(damping: Damping) -> Iterator[tuple[Array, bool]]:
        scenes = [np.empty_like(each) for each in waves] if setting.reused else waves
        for rows in blocks(half):
            gains = gain(m2[rows], c2[rows], damping).astype(waves[0].dtype)
            for channel, scene in zip(waves, scenes, strict=True):
                np.multiply(channel[rows], gains, out=scene[rows])
        while scenes:
            yield invert(scenes.pop(0), shape), True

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

    def restorer(damping: Damping) -> Iterator[tuple[Array, bool]]:
        whole: Iterator[tuple[Array, bool]] = ((channel, True) for channel in setting.channels)
        if setting.missing is not None:
            whole = setting.completed(padded_grid(shape, psf.shape), damping)
        factors = cosine_filter(psf, terms, damping) if symmetric else None
        for channel, filled in whole:
            data = channel[frame_of(shape)].astype(float, copy=False)
            if factors is not None:
                yield in_cosine_basis(data, factors), filled
            else:
                scene, settled = solved_iteratively(data, psf, penalty, damping)
                yield scene, settled and filled

    return Analysis(terms, not symmetric, shape, restorer)


BOUNDARIES = {"free": free, "reflect": reflect, "periodic": periodic}
