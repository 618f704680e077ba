"""What `restore` returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from asymreg.display import Plotted
from asymreg.errors import InputError
from asymreg.images.arrays import shape_text
from asymreg.language.rules import Rule
from asymreg.numeric.boundaries.inpainting import inpaint
from asymreg.numeric.deblur.frames import channels_first
from asymreg.numeric.deblur.propagation import LinearFilter
from asymreg.numeric.filters import Filtered
from asymreg.numeric.operators.transfer import Shape
from asymreg.spectrum import Array, Spectrum, as_real


@dataclass(frozen=True, eq=False, repr=False)
class Restoration(Plotted, Filtered):
    """A restored image, with the smoothing that was used and what chose it."""

    view: ClassVar[str] = "restoration"

    image: Array
    """In the shape and the units of the input."""
    alpha: float
    """nλ, which is scikit-image's `balance`."""
    lam: float
    rule: str
    """`"auto"`, a rule's label, or `"fixed"` if α was given."""
    reason: str
    """What chose α, in a sentence."""
    spectrum: Spectrum
    """The spectrum on which rules choose α."""
    boundary: str
    penalty: str
    floor: float | tuple[float | None, ...] | None
    """The level that no value is under; one for each channel, if they differ."""
    grid: Shape
    """The grid on which the scene was solved for. With a free boundary it exceeds the frame."""
    channel_axis: int | None
    notes: tuple[str, ...]
    damage: tuple[str, ...]
    """The kinds of data that the blur cannot have produced, and that were not deblurred."""
    _sigma: float | Callable[[], float]
    _filter: LinearFilter
    _statement: Rule | None = None

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """A confidence interval for the α that the rule would choose with the noise averaged out.

        It needs a named rule. An end is 0 or ∞ where the data set no bound.
        """
        from asymreg.numeric.scatter.intervals import interval_for

        return interval_for(self._statement, self.spectrum, self.alpha, self.sigma, level)

    @cached_property
    def sigma(self) -> float:
        """The noise's standard deviation: as given, or else by `estimate_noise` (NaN if none)."""
        return self._sigma() if callable(self._sigma) else self._sigma

    @property
    def noise_gain(self) -> float:
        """The standard deviation of white noise after the linear filter, over that before it."""
        return float(np.linalg.norm(self._filter.impulse_response(self.grid)))

    def variance(self, variance: ArrayLike) -> Array:
        """Each pixel's variance after the linear filter, given that of independent noise before it.

        `variance` is a number, or an array in the image's shape. Where it is NaN or infinite, it is
        guessed from its neighbours for their sake, and the answer is NaN.
        """
        given, shape = as_real(variance, "The variance").astype(float), self.image.shape
        if given.shape not in ((), shape) or (given < 0).any():
            wanted = f"a number or a {shape_text(shape)} array"
            raise InputError(f"The variance must be {wanted}, and not negative.")
        result = np.broadcast_to(given, shape).copy()
        for channel in channels_first(result, self.channel_axis):
            if not (unknown := ~np.isfinite(channel)).all():
                channel[...] = self._filter.variance(inpaint(channel, unknown))
            channel[unknown] = np.nan
        return result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.image, dtype=dtype, copy=copy)
