"""Turning stored pixels the way that a viewer shows them, which is how a user sees the blur."""

import numpy as np

from asymreg.images.arrays import Array

ORIENTATION_TAG = 274


def upright(pixels: Array, orientation: object, rows: int = 0) -> Array:
    """Undo one of the eight TIFF and EXIF orientations. Columns are the axis after `rows`."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(rows, rows + 1)
    if orientation in (2, 3, 6, 7):
        pixels = np.flip(pixels, rows + 1)
    if orientation in (3, 4, 7, 8):
        pixels = np.flip(pixels, rows)
    return np.ascontiguousarray(pixels)


def upright_by_exif(pixels: Array, exif: bytes | None) -> tuple[Array, bytes | None]:
    """The pixels upright, and the EXIF block less its orientation, lest they be turned twice."""
    if not exif:
        return pixels, None
    from PIL import Image

    tags, orientation = Image.Exif(), 1
    try:
        tags.load(exif)
        orientation = tags.pop(ORIENTATION_TAG, 1)
        exif = tags.tobytes()
    except Exception:  # Editors garble EXIF in many ways, and viewers show the picture anyway.
        exif = None
    return upright(pixels, orientation), exif
