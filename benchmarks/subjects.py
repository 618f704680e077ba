"""Clean scenes that look much as damage does. Each is drawn as light from 0 to 1."""

import numpy as np
from scipy import ndimage

Random = np.random.Generator
SHAPE = (256, 256)


def _field(rng: Random, scale: float) -> np.ndarray:
    field = ndimage.gaussian_filter(rng.standard_normal(SHAPE), scale)
    return field / field.std()


def stars(rng: Random) -> np.ndarray:
    is_lit = rng.random(SHAPE) < 10 ** rng.uniform(-3.7, -2.5)
    return is_lit * 10 ** rng.uniform(-2, 0, SHAPE)


def filaments(rng: Random) -> np.ndarray:
    return np.exp(-((_field(rng, 5) / 0.12) ** 2)) * (_field(rng, 8) > 0)


def cells(rng: Random) -> np.ndarray:
    return 1.0 * (_field(rng, 5) > 1)


def wires(rng: Random) -> np.ndarray:
    """Up to four, side by side against a blank sky."""
    angle, width = rng.uniform(0, np.pi), rng.uniform(0.7, 1.5)
    across = np.tensordot([np.cos(angle), np.sin(angle)], np.indices(SHAPE) - SHAPE[0] / 2, 1)
    places = rng.uniform(4, 14, rng.integers(1, 5)).cumsum()
    return 1 - 0.6 * sum(np.exp(-(((across - place) / width) ** 2)) for place in places)


def planet(rng: Random) -> np.ndarray:
    """A small mottled disk in an empty field."""
    radius = np.hypot(*(np.indices(SHAPE) - SHAPE[0] / 2))
    return (rng.uniform(5, 40) - radius).clip(0, 1) * (0.7 + 0.1 * _field(rng, 2))


SUBJECTS = (stars, filaments, cells, wires, planet)
