"""Pixel-wise measures of how far a restoration is from the truth."""

import math

import numpy as np

from asymreg.errors import InputError
from asymreg.images.arrays import Array, as_real_array, shape_text


def _errors(estimate: object, truth: object) -> Array:
    """The size of each pixel's error, in floating point so that unsigned images do not wrap."""
    first, second = as_real_array(estimate, "The estimate"), as_real_array(truth, "The truth")
    if first.shape != second.shape:
        shapes = shape_text(first.shape), shape_text(second.shape)
        raise InputError("The estimate is {} and the truth {}; they must match.".format(*shapes))
    return np.asarray(abs(np.subtract(first, second, dtype=np.float64)))


def rmse(estimate: object, truth: object) -> float:
    """The root of the mean squared error.

    >>> rmse([1, 2, 3, 8], [1, 2, 3, 4])
    2.0
    """
    return math.sqrt(np.mean(_errors(estimate, truth) ** 2))


def mae(estimate: object, truth: object) -> float:
    """The mean absolute error.

    >>> mae([1, 2, 3, 8], [1, 2, 3, 4])
    1.0
    """
    return float(_errors(estimate, truth).mean())


def error_rate(estimate: object, truth: object, tolerance: float) -> float:
    """The share of pixels that are wrong by more than `tolerance`, or missing.

    >>> error_rate([1, 2, 3, 8], [1, 2, 3, 4], tolerance=0.5)
    0.25
    """
    return float(np.mean(~(_errors(estimate, truth) <= tolerance)))


def psnr(estimate: object, truth: object, peak: float | None = None) -> float:
    """The peak signal-to-noise ratio in decibels. `peak` defaults to the range of the truth.

    >>> psnr([0.1, 0.9], [0.0, 1.0])
    20.0
    """
    error = rmse(estimate, truth)
    if peak is None:
        values = as_real_array(truth, "The truth")
        peak = float(values.max()) - float(values.min())
    if not peak > 0:
        raise InputError("PSNR needs a positive peak: give one, such as peak=255.")
    return 20 * math.log10(peak / error) if error else math.inf
