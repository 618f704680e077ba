"""Writing image files, with as much of the original as the format can hold."""

import gzip
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from asymreg.errors import InputError
from asymreg.files import AnyPath, as_path, check_destination, replacing
from asymreg.images.arrays import as_real_array, has_samples, shape_text
from asymreg.images.depth import stored
from asymreg.images.formats import Format, format_for
from asymreg.images.picture import Picture, flat_picture


@dataclass(frozen=True)
class Written:
    """What `save` wrote, and what the format could not keep."""

    path: Path
    dtype: str
    clipped: int
    """How many values lay outside the range of `dtype`."""
    notes: tuple[str, ...]


def write(path: AnyPath, image: object, *, dtype: Any = None) -> None:
    """Write an array in the format that the name ends with, whole or not at all.

    TIFF, FITS and `.npy` keep the array's type. PNG and JPEG hold only unsigned integers, so
    floats are read as running from 0 to 1, 255 or 65535, whichever they fit, and are otherwise
    stretched to fill the range. Clipping and scaling raise a `UserWarning`.

    Parameters
    ----------
    path
        A name that ends in `.png`, `.jpg`, `.tif`, `.fits` or `.npy`.
    image
        The pixels, with any colours and then alpha along the last axis.
    dtype
        A type to round the values to, without scaling, such as that of the file they came from.

    Examples
    --------
    >>> import tempfile
    >>> from asymreg.images import read
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write(f"{folder}/levels.png", [[0.2, 99.7, 254.9]])
    ...     read(f"{folder}/levels.png")
    array([[  0, 100, 255]], dtype=uint8)
    """
    pixels = as_real_array(image, "The image")
    is_flat = pixels.ndim == 3 and has_samples(pixels.shape)
    picture = flat_picture(pixels) if is_flat else Picture(pixels, pixels.dtype)
    if dtype is not None:
        picture = replace(picture, depth=_as_depth(dtype))
    for note in save(path, [picture]).notes:
        warnings.warn(f"In {path}, {note}.", stacklevel=2)


def _as_depth(dtype: Any) -> np.dtype[Any]:
    try:
        depth: np.dtype[Any] = np.dtype(dtype)
        if depth.kind in "iuf":
            return depth
    except TypeError:
        pass
    raise InputError(f'dtype must be a type of integer or float, such as "uint16", not {dtype!r}.')


def check_writable(
    path: AnyPath, pictures: Sequence[Picture], inputs: Iterable[AnyPath] = ()
) -> Format:
    """The format of `path`, if it can take these pictures. Call it before the long work."""
    kind = format_for(as_path(path))
    check_destination(path, inputs)
    shape = pictures[0].pixels.shape
    is_flat = len(shape) - has_samples(shape) == 2
    for need, is_needed, what in [
        ("several", len(pictures) > 1, f"{len(pictures)} images"),
        ("stacks", not is_flat, f"an array of shape {shape_text(shape)}"),
        ("cmyk", pictures[0].is_cmyk, "CMYK colours"),
    ]:
        if is_needed and need not in kind.holds:
            raise InputError(f"Cannot write {path}: {kind.name} cannot hold {what}; use TIFF.")
    return kind


def save(path: AnyPath, pictures: Sequence[Picture], inputs: Iterable[AnyPath] = ()) -> Written:
    """Write pictures at their own depth, with their metadata, and never over one of `inputs`."""
    path = as_path(path)
    kind = check_writable(path, pictures, inputs)
    ready, clipped, notes = [], 0, []
    for picture in pictures:
        if "stacks" not in kind.holds and not picture.is_cmyk:
            picture = replace(picture, has_alpha=flat_picture(picture.pixels).has_alpha)
        notes += _losses(picture, kind)
        pixels = picture.pixels if "alpha" in kind.holds else picture.colours
        fitted = stored(pixels, picture.depth, kind.types)
        ready.append(replace(picture, pixels=fitted.pixels))
        clipped, notes = clipped + fitted.clipped, notes + fitted.notes
    encode = kind.codec.encode
    with replacing(path) as file:
        try:
            if path.suffix.lower() == ".gz":
                with gzip.GzipFile("", "wb", 6, file) as zipped:
                    encode(zipped, ready)
            else:
                encode(file, ready)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"Cannot write {path} as {kind.name}: {error}.") from error
    return Written(path, ready[0].pixels.dtype.name, clipped, tuple(dict.fromkeys(notes)))


def _losses(picture: Picture, kind: Format) -> list[str]:
    present = [
        ("alpha", picture.has_alpha, "the alpha channel"),
        ("profile", picture.profile, "the colour profile"),
        ("exif", picture.exif, "the EXIF data"),
    ]
    lost = [what for part, value, what in present if value and part not in kind.holds]
    if "FITS" in picture.extras and kind.name != "FITS":
        lost.append("the FITS header")
    return [f"{what} was not kept" for what in lost]
