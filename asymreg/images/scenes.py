"""The paper's four test scenes, built to its description, as it gives no coordinates."""

from collections.abc import Callable

import numpy as np

from asymreg.errors import InputError
from asymreg.images.arrays import Array, check_size

WHITE = 255.0


def _gaussian(
    x: Array, y: Array, mean: tuple[float, float], spread: tuple[float, float], rho: float
) -> Array:
    """A bivariate normal density."""
    u, v = (x - mean[0]) / spread[0], (y - mean[1]) / spread[1]
    scale = 2 * np.pi * spread[0] * spread[1] * np.sqrt(1 - rho**2)
    return np.asarray(np.exp(-(u**2 - 2 * rho * u * v + v**2) / (2 * (1 - rho**2))) / scale)


def _galaxy(x: Array, y: Array) -> Array:
    density = (
        _gaussian(x, y, (0.32, 0.30), (0.060, 0.045), 0.4)
        + _gaussian(x, y, (0.68, 0.36), (0.050, 0.075), -0.3)
        + _gaussian(x, y, (0.38, 0.68), (0.085, 0.065), -0.5)
        + _gaussian(x, y, (0.72, 0.73), (0.045, 0.045), 0.0)
    )
    return np.asarray(WHITE * (density / density.max()))


def _surface(x: Array, y: Array) -> Array:
    density = _gaussian(x, y, (0.5, 0.5), (0.14, 0.12), 0.3)
    return np.asarray(WHITE * (density / density.max()))


def _planes(x: Array, y: Array) -> Array:
    image = np.full((y.size, x.size), 30.0)
    for left, right, top, bottom, level in [
        (0.12, 0.58, 0.14, 0.52, 110.0),
        (0.40, 0.86, 0.32, 0.72, 180.0),
        (0.20, 0.52, 0.60, 0.88, 240.0),
        (0.68, 0.90, 0.10, 0.24, 80.0),
    ]:
        image[(left <= x) & (x < right) & (top <= y) & (y < bottom)] = level
    return image


def _circles(x: Array, y: Array) -> Array:
    image = np.full((y.size, x.size), 30.0)
    for across, down, radius, level in [
        (0.40, 0.42, 0.29, 110.0),
        (0.40, 0.42, 0.16, 200.0),
        (0.40, 0.42, 0.06, 70.0),
        (0.76, 0.76, 0.14, 240.0),
        (0.82, 0.20, 0.07, 160.0),
        (0.20, 0.84, 0.05, 200.0),
    ]:
        image[np.hypot(x - across, y - down) < radius] = level
    return image


_DRAW: dict[str, Callable[[Array, Array], Array]] = {
    "GALAXY": _galaxy,
    "SURFACE": _surface,
    "PLANES": _planes,
    "CIRCLES": _circles,
}
SCENES = tuple(_DRAW)
"""The scenes' names, in the paper's order."""


def scene(name: str, size: int | tuple[int, int] = 128) -> Array:
    """One of the paper's test scenes, as float64 grey levels between 0 and 255.

    Parameters
    ----------
    name
        GALAXY (the sum of four bivariate normal densities), SURFACE (one such density), or the
        piecewise constant PLANES or CIRCLES.
    size
        The side, or (rows, columns). A larger size samples the same scene more finely.

    Examples
    --------
    >>> galaxy = scene("GALAXY", 64)
    >>> galaxy.shape, float(galaxy.max())
    ((64, 64), 255.0)
    """
    draw = _DRAW.get(name.upper()) if isinstance(name, str) else None
    if draw is None:
        raise InputError(f"There is no scene {name!r}; the scenes are {', '.join(SCENES)}.")
    shape = tuple(size) if isinstance(size, tuple | list) else (size, size)
    if len(shape) != 2 or not all(isinstance(s, int | np.integer) and s > 0 for s in shape):
        raise InputError(f"size must be a positive whole number, or two, not {size!r}.")
    check_size(shape, "The scene")
    y, x = ((np.arange(side) + 0.5) / side for side in shape)
    return draw(x, y[:, np.newaxis])
