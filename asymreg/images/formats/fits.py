"""FITS, through Astropy. A restored file is its source with some images replaced."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from asymreg.errors import InputError
from asymreg.images.arrays import check_total_size
from asymreg.images.picture import Picture

try:
    from astropy.io import fits
except ModuleNotFoundError:
    raise InputError("FITS files need Astropy: pip install astropy") from None

# Planes that describe an image and are not blurred views of the sky.
_ANCILLARY = {
    "BPM", "CON", "CTX", "D2IMARR", "DQ", "ERR", "ERROR", "FLAGS", "IVAR", "MASK", "SAMP", "SIGMA",
    "TIME", "UNCERT", "VAR", "VARIANCE", "WCSDVARR", "WEIGHT", "WHT",
}  # fmt: skip
_STALE = ("BLANK", "BSCALE", "BZERO", "CHECKSUM", "DATASUM", "DATAMIN", "DATAMAX")


@contextmanager
def _whole_headers() -> Iterator[None]:
    """Astropy only warns of a header that is cut short, as it does of every untidy card."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.filterwarnings("error", "Error validating header")
        yield


def decode(path: Path, name: str) -> list[Picture]:
    with _whole_headers(), fits.open(path, memmap=False) as units:
        images = {i: unit for i, unit in enumerate(units) if unit.is_image and unit.size}
        chosen = [i for i, unit in images.items() if _is_wanted(i, unit, name, images)]
        check_total_size([images[index].shape for index in chosen], path)
        _check_length(units[-1], path)
        pictures = []
        for index in chosen:
            data = images[index].data
            pixels = data.astype(data.dtype.newbyteorder("="))
            label = str(index) if len(images) > 1 or name else ""
            origin = {"FITS": (path.resolve(), index)}
            pictures.append(Picture(pixels, pixels.dtype, name=label, extras=origin))
    return pictures


def _check_length(last: Any, path: Path) -> None:
    """Many programs leave out the last block's padding, so only the data must be there."""
    place = last.fileinfo()
    size = place["datSpan"] if isinstance(last, fits.CompImageHDU) else last.size
    if place["file"].compression is None and place["datLoc"] + size > path.stat().st_size:
        raise EOFError("it ends before its data do")


def _is_wanted(index: int, unit: Any, name: str, images: dict[int, Any]) -> bool:
    if name:
        return name.upper().replace(" ", "") in (str(index), unit.name, f"{unit.name},{unit.ver}")
    names = {each.name for each in images.values()}
    if "SCI" in names:
        return bool(unit.name == "SCI")
    return unit.name not in _ANCILLARY or names <= _ANCILLARY


def _replaced(old: Any, picture: Picture) -> Any:
    header = old.header.copy()
    for keyword in _STALE:
        header.remove(keyword, ignore_missing=True, remove_all=True)
    # A tile-compressed image is written plain: compressing floats again would round them.
    kind = fits.PrimaryHDU if isinstance(old, fits.PrimaryHDU) else fits.ImageHDU
    new = kind(picture.pixels, header)
    if "EXTEND" in header:
        new.header.set("EXTEND", header["EXTEND"], after=f"NAXIS{picture.pixels.ndim}")
    if picture.history:
        new.header.add_history(picture.history.encode("ascii", "replace").decode())
    return new


def encode(file: BinaryIO, pictures: Sequence[Picture]) -> None:
    with _whole_headers():
        if "FITS" not in pictures[0].extras:
            blanks = [fits.PrimaryHDU(), *(fits.ImageHDU() for _ in pictures[1:])]
            fits.HDUList(list(map(_replaced, blanks, pictures))).writeto(file)
            return
        source, _ = pictures[0].extras["FITS"]
        with fits.open(source, memmap=False, do_not_scale_image_data=True) as original:
            units = list(original)
            _ = units[-1].data  # Unread data are copied with their padding, which may be missing.
            for picture in pictures:
                _, index = picture.extras["FITS"]
                units[index] = _replaced(units[index], picture)
            fits.HDUList(units).writeto(file, output_verify="silentfix+ignore")
