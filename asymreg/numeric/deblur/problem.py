"""An image made ready to be restored."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property, partial

import numpy as np

from asymreg.errors import InputError
from asymreg.images.psfs import Psf
from asymreg.language.filters import TIKHONOV
from asymreg.language.quantities import NamedRules
from asymreg.language.rules import Rule
from asymreg.numeric.automatic.rule import LEAST, MOST, Diagnosis, diagnose
from asymreg.numeric.boundaries.boundaries import BOUNDARIES, Observation
from asymreg.numeric.boundaries.boxes import box_sides, spread_sample
from asymreg.numeric.deblur.colour import can_be_mixed, scenes_by_components
from asymreg.numeric.deblur.frames import as_frame, channels_first
from asymreg.numeric.deblur.gaps import fit_guesses, with_smooth_guesses, without
from asymreg.numeric.deblur.propagation import LinearFilter
from asymreg.numeric.deblur.result import Restoration
from asymreg.numeric.filters import filter_of, in_whole_steps
from asymreg.numeric.nonlinear.floors import floors_for, notes_on_negative_light
from asymreg.numeric.nonlinear.scenes import NonlinearSolver
from asymreg.numeric.operators.fourier import Smoother, smoother_for
from asymreg.numeric.operators.penalties import LAPLACIAN, TOTAL_VARIATION, as_penalty
from asymreg.numeric.screening.damage import Damage, find_damage
from asymreg.numeric.selection.choice import Search, chosen_filter, find_alpha, search_for
from asymreg.numeric.threads import one_blas_thread
from asymreg.progress import track
from asymreg.spectrum import Array, Spectrum, as_magnitude, as_sigma

SAMPLE = 2**18
"""If choosing α did not measure the noise, a result keeps so many pixels on which to measure it."""
FEWEST_PIXELS = 16

_UNSETTLED = (
    "The iteration stopped before it settled, so the picture is uncertain near its edges and "
    "its missing pixels. More smoothing would help."
)


class Deblurring:
    """One image made ready for many choices and restorations, which share its spectrum.

    It takes the arguments of `restore`, but for those of its own `restore`. It refers to the
    caller's image, which must not change while it is in use.

    Examples
    --------
    >>> from asymreg.images import degrade, scene
    >>> problem = Deblurring(degrade(scene("PLANES"), "B1", 7, rng=0).image, "B1", sigma=7)
    >>> problem.restore("CHI").alpha > problem.restore("EDF").alpha
    True
    """

    @one_blas_thread()
    def __init__(
        self,
        image: object,
        psf: object,
        *,
        sigma: float | None = None,
        truth: object = None,
        boundary: str = "free",
        penalty: object = "laplacian",
        floor: float | str | None = None,
        channel_axis: int | None = None,
        origin: object = None,
        filter: object = None,
    ) -> None:
        if not isinstance(boundary, str) or boundary not in BOUNDARIES:
            raise InputError(f"boundary must be one of {', '.join(BOUNDARIES)}, not {boundary!r}.")
        sigma = as_sigma(sigma)
        self.frame = frame = as_frame(image, psf, channel_axis, origin)
        self.boundary = boundary
        self.keeps_edges = isinstance(penalty, str) and penalty.lower() == TOTAL_VARIATION
        self.penalty = LAPLACIAN if self.keeps_edges else as_penalty(penalty, frame.psf.ndim)
        sharp = None if truth is None else frame.as_channels(truth, "The truth")
        observation = Observation(frame.channels, frame.missing, frame.psf, self.penalty, sharp)
        self._floor, self._filter = floor, chosen_filter(None, filter)
        if frame.missing is not None:
            observation = with_smooth_guesses(observation)
            if not frame.is_constant:
                fit_guesses(observation, boundary)
        self._analyse(observation, sigma)

    def _analyse(self, observation: Observation, sigma: float | None) -> None:
        self.observation, self.floors = observation, floors_for(self._floor, observation.channels)
        self.analysis = BOUNDARIES[self.boundary](observation)
        self.spectrum = Spectrum.folded(
            self.analysis.source, observation.channels.size, sigma, self._filter
        )

    @cached_property
    @one_blas_thread()
    def damage(self) -> Damage | None:
        """What the blur cannot have produced, if there is any such."""
        return None if self.frame.is_constant else find_damage(self.observation)

    @cached_property
    @one_blas_thread()
    def _undamaged(self) -> Deblurring | None:
        """The same problem with the damage taken from its data, if that changes them."""
        if self.damage is None or not self.damage.values.any():
            return None
        problem = copy(self)
        problem._analyse(without(self.damage, self.observation, self.boundary), self.spectrum.sigma)
        return problem

    def _unscreened(self) -> Deblurring:
        """The same problem, taken to have no damage."""
        problem = copy(self)
        vars(problem).update(damage=None, _undamaged=None)
        vars(problem).pop("diagnosis", None)
        return problem

    @cached_property
    @one_blas_thread()
    def diagnosis(self) -> Diagnosis:
        if self.frame.is_constant:
            return Diagnosis(0.0, "The image is constant, so there is nothing to smooth.", 0.0)
        problem = self._undamaged or self
        return diagnose(
            problem.observation, self.boundary, problem.analysis, filter_of(self.spectrum)
        )

    @property
    def sigma(self) -> float:
        """As given, or else estimated; NaN if the pixels are too few, or most are missing."""
        if self.spectrum.sigma is not None:
            return self.spectrum.sigma
        missing = 0 if self.frame.missing is None else self.frame.missing.sum()
        known = self.spectrum.n - missing
        return self.diagnosis.sigma if known >= max(FEWEST_PIXELS, missing) else np.nan

    @one_blas_thread()
    def choose(
        self, rule: Rule | str = "auto", *, rules: NamedRules | None = None
    ) -> tuple[float, str, str]:
        """The α that a rule or `"auto"` chooses, the rule's label, and a sentence on why."""
        automatic = isinstance(rule, str) and rule.strip().lower() == "auto"
        search = None if automatic else search_for(rule, rules)
        label = search.label if search else "auto"
        if search is None or (self.frame.is_constant and "h2" not in search.criterion.names):
            return (
                in_whole_steps(filter_of(self.spectrum), self.diagnosis.alpha),
                label,
                self.diagnosis.reason,
            )
        sigma = self.sigma_for(search)
        source = "" if sigma == self.spectrum.sigma else ", with σ estimated from the image"
        return find_alpha(search, self.spectrum, sigma), label, f"{label} chose α{source}."

    def sigma_for(self, search: Search) -> float | None:
        """σ as given; estimated if it was not, and the rule needs it."""
        if self.spectrum.sigma is None and "sigma" in search.criterion.names:
            return _require(self.sigma)
        return self.spectrum.sigma

    def restore(
        self,
        rule: Rule | str = "auto",
        *,
        alpha: float | None = None,
        screen: bool | None = None,
        rules: NamedRules | None = None,
    ) -> Restoration:
        """The restoration at the α that a rule chooses, or at a given one."""
        if screen is False:
            return self._unscreened().restore(rule, alpha=alpha, rules=rules)
        if alpha is None:
            alpha, label, reason = self.choose(rule, rules=rules)
        elif rule != "auto":
            raise InputError("Give a rule or alpha, not both: the rule's job is to choose alpha.")
        else:
            alpha, label, reason = as_magnitude(alpha, "alpha"), "fixed", "α was given."
        search = None if label in ("auto", "fixed") else search_for(rule, rules)
        spectrum = self.spectrum.with_filter(chosen_filter(search, None))
        filter = filter_of(spectrum)
        if filter != TIKHONOV and (self.keeps_edges or self._floor is not None):
            raise InputError("A floor and the tv penalty are not linear, so they take no filter.")
        alpha = in_whole_steps(filter, alpha)
        smoother = smoother_for(alpha, filter)
        linear = LinearFilter(self.frame.psf, self.penalty, smoother, self.boundary)
        damage = self.damage if screen or label == "auto" else None
        problem = self._undamaged or self if damage else self
        if self.keeps_edges or self._floor is not None:
            image, notes = self._solve_nonlinear(problem, alpha)
        else:
            image, notes = problem.solve(linear.smoother)
            notes += self._notes_on_noise(label, alpha, image) if search else ()
            notes += notes_on_negative_light(self.frame.channels, image)
        if damage:
            scenes = channels_first(image, self.frame.channel_axis)
            damage.put_back(scenes, self.observation, smoother)
            for scene, floor in zip(scenes, problem.floors, strict=True):
                scene.clip(-np.inf if floor is None else floor, out=scene)
            reason += f" Not deblurred: {', '.join(damage.kinds)}."
        level = problem.floors[0] if len(set(problem.floors)) == 1 else problem.floors
        return Restoration(
            image, alpha, alpha / self.spectrum.n, label, reason, spectrum, self.boundary,
            TOTAL_VARIATION if self.keeps_edges else self.penalty.name, level,
            self.analysis.grid(smoother), self.frame.channel_axis, notes,
            damage.kinds if damage else (), self._sigma_now_or_later(), linear,
            search.rule if search else None,
        )  # fmt: skip

    def _notes_on_noise(self, label: str, alpha: float, image: Array) -> tuple[str, ...]:
        """A named rule gets no guard, but a result that is mostly noise gets a warning."""
        pair = self.observation.channels, channels_first(image, self.frame.channel_axis)
        before, after = (spread_sample(each).std(dtype=float) for each in pair)
        if after <= 1.2 * before or 100 * alpha >= self.diagnosis.alpha:
            return ()
        return (
            f"The result is probably amplified noise: {label} chose α = {alpha:.2g}, where auto "
            f"chooses {self.diagnosis.alpha:.2g}.",
        )

    def _sigma_now_or_later(self) -> float | Callable[[], float]:
        """Measuring the noise can cost more than the restoration, so it waits until it is read."""
        if self.spectrum.sigma is not None or "diagnosis" in vars(self):
            return self.sigma
        frame, shape = self.frame, self.observation.shape
        sides = np.maximum(box_sides(shape, SAMPLE), frame.psf.shape)
        middle = [slice((a - b) // 2, (a + b) // 2) for a, b in zip(shape, sides, strict=True)]
        return partial(_noise_of, frame.channels[:, *middle].copy(), frame.blur)

    @one_blas_thread()
    def solve(self, smoother: Smoother) -> tuple[Array, tuple[str, ...]]:
        """The image under any filter, and notes on what to distrust."""
        frame = self.frame
        if frame.is_constant and not smoother(np.ones(1), self.spectrum.terms.c2.flat[:1])[1]:
            return frame.levels(), frame.blur.notes
        return self._assemble(self.analysis.restorer(smoother))

    @one_blas_thread()
    def _solve_nonlinear(self, problem: Deblurring, alpha: float) -> tuple[Array, tuple[str, ...]]:
        """`problem` is this one, with or without its damage."""
        observation, boundary = problem.observation, self.boundary
        sigma = None
        if self.keeps_edges:  # An estimate that is too rough to report will do for this.
            sigma = self.diagnosis.sigma if np.isnan(self.sigma) else self.sigma
        scenes: Iterable[Array]
        # A floor binds each channel apart. An α at the end of its range is no unit for others.
        if (
            self._floor is None
            and can_be_mixed(observation)
            and LEAST < self.diagnosis.alpha < MOST
        ):
            given = self.spectrum.sigma
            scenes = scenes_by_components(observation, boundary, alpha, self.diagnosis, given)
        else:
            grid = problem.analysis.grid(smoother_for(alpha))
            solver = NonlinearSolver(observation, boundary, grid, alpha, sigma)
            scenes = solver.scenes(problem.floors)
        return self._assemble((scene, True) for scene in scenes)

    def _assemble(self, restored: Iterator[tuple[Array, bool]]) -> tuple[Array, tuple[str, ...]]:
        frame = self.frame
        if frame.channel_axis is None:
            scene, settled = next(restored)
            image = np.ascontiguousarray(scene, frame.dtype)
        else:
            image, settled = np.empty(frame.as_image(frame.channels).shape, frame.dtype), True
            channels = channels_first(image, frame.channel_axis)
            for k in track(range(len(channels)), "Restoring channels", len(channels)):
                channels[k], has_settled = next(restored)
                settled &= has_settled
        return image, frame.blur.notes + (() if settled else (_UNSETTLED,))


def estimate_noise(image: object, psf: object, *, channel_axis: int | None = None) -> float:
    """The noise's standard deviation in a blurred image, at the frequencies where it matters.

    It is read from the spectrum that `auto` fits to the noise, where the filter cuts off. For white
    noise that is its ordinary σ. The arguments are those of `restore`.

    Examples
    --------
    >>> from asymreg.images import degrade, scene
    >>> blurred = degrade(scene("CIRCLES"), "B1", 2.0, rng=0)
    >>> round(estimate_noise(blurred.image, "B1"), 1)
    2.0
    """
    return _require(Deblurring(image, psf, channel_axis=channel_axis).sigma)


def _noise_of(channels: Array, psf: Psf) -> float:
    try:
        return estimate_noise(channels, psf, channel_axis=0)
    except InputError:
        return np.nan


def _require(sigma: float) -> float:
    if np.isnan(sigma):
        raise InputError("The image has too few known pixels to estimate its noise: give sigma.")
    return sigma
