"""The three models of what lies outside the frame. Each has a spectrum and a way to restore."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from asymreg.numeric.boundaries.completion import (
    bridge_pad,
    complete,
    frame_of,
    padded_grid,
    reach_of,
    residual_eigenvalues,
)
from asymreg.numeric.boundaries.reflection import cosine_filter, solve_normal_equations
from asymreg.numeric.boundaries.strips import StripSolver, has_thin_strips
from asymreg.numeric.operators import spectra
from asymreg.numeric.operators.eigenvalues import Eigenvalues
from asymreg.numeric.operators.fourier import Smoother, apply_filter, invert, transform
from asymreg.numeric.operators.penalties import Penalty
from asymreg.numeric.operators.precision import precision_for_steps
from asymreg.numeric.operators.transfer import Shape, is_mirror_symmetric
from asymreg.spectrum import Array, TermSource

Restorer = Callable[[Smoother], Iterator[tuple[Array, bool]]]
"""Yields each channel's restoration, and whether its iteration settled."""


@dataclass(frozen=True, eq=False)
class Observation:
    """What every boundary starts from. A missing pixel of `channels` holds a guess."""

    channels: Array
    missing: Array | None
    psf: Array
    penalty: Penalty
    truth: Array | None

    @property
    def shape(self) -> Shape:
        return tuple(self.channels.shape[1:])

    def powers(
        self, y2: Array, periodogram: Callable[[Array], Array]
    ) -> tuple[Array, Array | None]:
        """y2, made up for guessed pixels, which bring neither noise nor detail; and h2."""
        if self.missing is not None:
            y2 /= 1 - self.missing.mean()
        return y2, None if self.truth is None else periodogram(self.truth)

    def missing_in(self, channel: int) -> Array | None:
        if self.missing is None or not self.missing[channel].any():
            return None
        return np.asarray(self.missing[channel])

    def completions(
        self, grid: Shape, smoother: Smoother, steps: int | None = None
    ) -> Iterator[tuple[Array, bool]]:
        """Each channel on a periodic grid, with the best values in its pad and its gaps."""
        share = residual_eigenvalues(self.psf, self.penalty, grid, smoother)
        real = precision_for_steps(self.shape, grid, self.penalty, smoother)
        frame = frame_of(self.shape)
        for k, channel in enumerate(self.channels):
            data, missing = np.empty(grid), self.missing_in(k)
            data[frame] = channel
            is_whole = grid == self.shape and missing is None
            bridge_pad(data, frame)
            yield data, is_whole or complete(data, self.shape, missing, share, real, steps)


@dataclass(frozen=True, eq=False)
class Analysis:
    """What a boundary makes of an observation."""

    source: TermSource
    basis: Literal["fourier", "cosine", "tapered"]
    """Of the terms. They are the tapered image's where no transform diagonalises the problem."""
    grid: Callable[[Smoother], Shape]
    """Where the scene is solved for, under a filter."""
    restorer: Restorer

    @property
    def tapered(self) -> bool:
        return self.basis == "tapered"


def linear_scenes(
    observation: Observation, grid: Shape, smoother: Smoother, *, whole: bool = False
) -> Iterator[tuple[Array, bool]]:
    """A `Restorer` on a periodic grid. With `whole`, each scene comes with its pad."""
    psf, penalty, shape = observation.psf, observation.penalty, observation.shape
    if observation.missing is None and has_thin_strips(shape, grid):
        solver = StripSolver(psf, penalty, shape, grid, smoother)
        yield from (solver(channel, whole=whole) for channel in observation.channels)
        return
    for data, settled in observation.completions(grid, smoother):
        data = transform(data)
        apply_filter([data], Eigenvalues(psf, penalty, grid), smoother)
        yield invert(data, grid)[frame_of(grid if whole else shape)], settled


def _tapered_terms(observation: Observation) -> TermSource:
    periodogram = partial(spectra.tapered_power, psf_shape=observation.psf.shape)
    eigenvalues = Eigenvalues(observation.psf, observation.penalty, observation.shape)
    y2, h2 = observation.powers(periodogram(observation.channels), periodogram)
    return spectra.FourierTerms(eigenvalues, y2, h2)


def free(observation: Observation) -> Analysis:
    def grid(smoother: Smoother) -> Shape:
        reach = reach_of(smoother, observation.penalty, observation.shape)
        return padded_grid(observation.shape, observation.psf.shape, reach)

    def restorer(smoother: Smoother) -> Iterator[tuple[Array, bool]]:
        return linear_scenes(observation, grid(smoother), smoother)

    return Analysis(_tapered_terms(observation), "tapered", grid, restorer)


def periodic(observation: Observation) -> Analysis:
    shape, waves = observation.shape, [transform(channel) for channel in observation.channels]
    eigenvalues = Eigenvalues(observation.psf, observation.penalty, shape)

    def restorer(smoother: Smoother) -> Iterator[tuple[Array, bool]]:
        # The first restoration takes over the coefficients, as fresh memory is slow.
        scenes = waves.copy() or [transform(channel) for channel in observation.channels]
        waves.clear()
        apply_filter(scenes, eigenvalues, smoother)
        while scenes:
            yield invert(scenes.pop(0), shape), True

    y2 = spectra.powers(waves, len(waves), eigenvalues.half)
    y2, h2 = observation.powers(y2, spectra.periodic_power)
    terms = spectra.FourierTerms(eigenvalues, y2, h2, waves[0].real.dtype)
    solve = restorer if observation.missing is None else partial(linear_scenes, observation, shape)
    return Analysis(terms, "fourier", lambda _: shape, solve)


def reflect(observation: Observation) -> Analysis:
    psf, penalty, shape = observation.psf, observation.penalty, observation.shape
    terms: TermSource
    if symmetric := is_mirror_symmetric(psf):
        y2, h2 = observation.powers(
            spectra.cosine_power(observation.channels), spectra.cosine_power
        )
        terms = spectra.cosine_terms(psf, penalty, shape, y2, h2)
    else:
        terms = _tapered_terms(observation)

    def restorer(smoother: Smoother) -> Iterator[tuple[Array, bool]]:
        in_cosine_basis = cosine_filter(psf, terms.whole, smoother) if symmetric else None
        for k, channel in enumerate(observation.channels):
            data, missing = channel.astype(float, copy=False), observation.missing_in(k)
            if in_cosine_basis and missing is None:
                yield in_cosine_basis(data), True
            else:
                yield solve_normal_equations(data, missing, psf, penalty, smoother)

    return Analysis(terms, "cosine" if symmetric else "tapered", lambda _: shape, restorer)


BOUNDARIES = {"free": free, "reflect": reflect, "periodic": periodic}
