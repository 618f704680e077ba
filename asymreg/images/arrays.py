"""What counts as an image, and which of its axes is colour."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymreg.errors import InputError

Array = NDArray[Any]

MAX_PIXELS = 250_000_000
MAX_CHANNELS = 4


def shape_text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


def as_real_array(values: object, what: str) -> Array:
    """A non-empty array of real numbers, in its own type. Masked entries become NaN."""
    try:
        array = np.asanyarray(values)
    except ValueError:
        raise InputError(f"{what} must be an array: its rows differ in length.") from None
    if array.dtype.kind not in "biuf":
        given = array.dtype if isinstance(values, np.ndarray) else type(values).__name__
        raise InputError(f"{what} must be an array of real numbers, not {given}.")
    if array.ndim == 0 or array.size == 0:
        raise InputError(f"{what} is {'empty' if array.ndim else 'one number, not an array'}.")
    if np.ma.is_masked(array):
        array = np.ma.filled(array if array.dtype.kind == "f" else array.astype(float), np.nan)
    return np.asarray(array)


def has_samples(shape: tuple[int, ...]) -> bool:
    """Whether an array that says nothing of its axes has colours, or alpha, along the last."""
    return len(shape) > 2 and shape[-1] <= MAX_CHANNELS


def check_size(shape: tuple[int, ...], what: object) -> None:
    """Refuse an image past the limit, before any memory is spent on it."""
    check_total_size([shape], what)


def check_total_size(shapes: list[tuple[int, ...]], what: object) -> None:
    pixels = sum(math.prod(shape[:-1] if has_samples(shape) else shape) for shape in shapes)
    if pixels > MAX_PIXELS:
        size = shape_text(shapes[0]) if len(shapes) == 1 else f"{pixels // 10**6} megapixels"
        raise InputError(
            f"{what} is too large: {size}, where the limit is {MAX_PIXELS // 10**6} megapixels."
        )


def colour_axis(
    shape: tuple[int, ...], psf_shape: tuple[int, ...], channel_axis: int | None
) -> int | None:
    """The axis of an image that the PSF does not span, if any. The PSF must fit in the rest."""
    ndim, spare = len(shape), len(shape) - len(psf_shape)
    if channel_axis is None and spare == 1 and shape[-1] <= MAX_CHANNELS:
        channel_axis = -1
    if spare != (channel_axis is not None):
        advice = "Give a PSF with one axis for each of the image's, channels aside"
        if spare == 1:
            advice = f"Say which axis holds channels, with channel_axis, or give a {ndim}-D PSF"
        raise InputError(
            f"The image is {shape_text(shape)} and the PSF {shape_text(psf_shape)}. {advice}."
        )
    if channel_axis is not None:
        if not isinstance(channel_axis, int | np.integer) or not -ndim <= channel_axis < ndim:
            raise InputError(f"channel_axis={channel_axis!r} is not an axis of a {ndim}-D image.")
        channel_axis = int(channel_axis) % ndim
    frame = tuple(side for axis, side in enumerate(shape) if axis != channel_axis)
    if any(width > side for width, side in zip(psf_shape, frame, strict=True)):
        raise InputError(
            f"The PSF ({shape_text(psf_shape)}) is larger than the image ({shape_text(frame)})."
        )
    return channel_axis
