"""TIFF, through tifffile: any depth, stacks, planes of colour, and ImageJ's hyperstacks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from asymreg.errors import InputError
from asymreg.images.arrays import Array, check_total_size, has_samples
from asymreg.images.orientation import ORIENTATION_TAG, upright
from asymreg.images.picture import Picture

_LOSSLESS = {COMPRESSION.LZW, COMPRESSION.ADOBE_DEFLATE, COMPRESSION.PACKBITS, COMPRESSION.ZSTD}
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_COLOURS = {"minisblack": 1, "rgb": 3, "separated": 4}
_IMAGEJ_KEPT = {"spacing", "unit", "finterval", "fps", "mode", "Info", "Labels", "LUTs"}
_IMAGEJ_TYPES = ("uint8", "uint16", "int16", "float32")
_OME_KEPT = re.compile(r'\b((?:PhysicalSize[XYZ]|TimeIncrement)(?:Unit)?)="([^"<&]*)"')
_OME_TYPES = (*_IMAGEJ_TYPES, "int8", "int32", "uint32", "float64")
_MAX_CLASSIC_BYTES = 2**32 - 2**25


@dataclass(frozen=True)
class Layout:
    """How a series was stored."""

    axes: str
    """tifffile's letters, with S, the samples of a pixel, last."""
    photometric: str
    planar: bool = False
    alpha: EXTRASAMPLE = EXTRASAMPLE.UNASSALPHA
    options: dict[str, Any] = field(default_factory=dict)
    dialect: str = ""
    metadata: dict[str, Any] = field(default_factory=dict)
    """Voxel sizes and the like, in the terms of the dialect: "imagej" or "ome"."""


def decode(path: Path, name: str) -> list[Picture]:
    with tifffile.TiffFile(path) as tiff:
        found = [series for series in tiff.series if not series.keyframe.is_reduced] or tiff.series
        if not found:
            raise EOFError("it has no image")
        check_total_size([series.shape for series in found], path)
        pictures = [_picture(series, tiff, path) for series in found]
    first = pictures[0]
    kinds = {(p.pixels.shape, p.depth, p.extras["TIFF"].axes) for p in pictures}
    if len(pictures) > 1 and len(kinds) == 1 and first.extras["TIFF"].axes.startswith("YX"):
        # A stack that was written a page at a time.
        layout = replace(first.extras["TIFF"], axes="I" + first.extras["TIFF"].axes)
        pixels = np.stack([picture.pixels for picture in pictures])
        channel_axes = tuple(axis + 1 for axis in first.channel_axes)
        return [replace(first, pixels=pixels, channel_axes=channel_axes, extras={"TIFF": layout})]
    if len(pictures) == 1:
        return pictures
    named = [replace(picture, name=str(index)) for index, picture in enumerate(pictures)]
    return [picture for picture in named if name in ("", picture.name)]


def _picture(series: Any, tiff: tifffile.TiffFile, path: Path) -> Picture:
    page, axes = series.keyframe, series.axes
    for each in filter(None, series.pages):
        ends = (at + size for at, size in zip(each.dataoffsets, each.databytecounts, strict=True))
        if max(ends, default=0) > each.parent.filehandle.size:
            raise EOFError("it ends before its pixels do")
    pixels = series.asarray()
    if pixels.dtype.kind not in "biuf":
        raise InputError(f"{path} holds values of type {pixels.dtype}, not real numbers.")
    # `page.nodata` will not do: it is 0 for the usual mark, the least float32.
    if pixels.dtype.kind == "f" and (mark := page.tags.valueof("GDAL_NODATA")):
        pixels = np.where(pixels == float(mark.replace(",", ".")), np.nan, pixels)
    planar = "S" in axes[:-1]
    if planar:
        pixels, axes = np.moveaxis(pixels, axes.index("S"), -1), axes.replace("S", "") + "S"
    pixels, photometric = _interpreted(pixels, page, tiff.is_imagej, path)
    axes = axes.ljust(pixels.ndim, "S")
    if "YX" in axes:
        pixels = upright(pixels, page.tags.valueof(ORIENTATION_TAG), axes.index("YX"))
    has_alpha = axes.endswith("S") and any(kind in _ALPHAS for kind in page.extrasamples[-1:])
    options = {"compression": page.compression} if page.compression in _LOSSLESS else {}
    if "XResolution" in page.tags:
        options |= {"resolution": page.resolution, "resolutionunit": page.resolutionunit}
    layout = Layout(
        axes,
        photometric,
        planar,
        page.extrasamples[-1] if has_alpha else EXTRASAMPLE.UNASSALPHA,
        options,
        *_metadata(tiff),
    )
    return Picture(
        pixels,
        pixels.dtype,
        tuple(axis for axis, letter in enumerate(axes) if letter in "CS"),
        has_alpha,
        is_cmyk=photometric == "separated",
        profile=page.iccprofile,
        extras={"TIFF": layout},
    )


def _metadata(tiff: tifffile.TiffFile) -> tuple[str, dict[str, Any]]:
    if xml := tiff.ome_metadata:
        return "ome", dict(reversed(_OME_KEPT.findall(xml)))
    if imagej := tiff.imagej_metadata:
        return "imagej", {key: imagej[key] for key in _IMAGEJ_KEPT & set(imagej)}
    return "", {}


def _interpreted(pixels: Array, page: Any, is_imagej: bool, path: Path) -> tuple[Array, str]:
    """Values that grow with light (or with ink), and the name of what they now mean."""
    kind = page.photometric
    # ImageJ's palettes only tint measured intensities.
    if kind == PHOTOMETRIC.PALETTE and not is_imagej:
        palette = (page.colormap.T >> 8).astype(np.uint8)
        if page.samplesperpixel == 1:
            return palette[pixels.astype(np.intp)], "rgb"
        return np.concatenate([palette[pixels[..., 0]], pixels[..., 1:]], axis=-1), "rgb"
    if kind == PHOTOMETRIC.MINISWHITE and pixels.dtype.kind in "bu" and not is_imagej:
        pixels = 2**page.bitspersample - 1 - pixels
    if page.bitspersample < 8:
        pixels = np.rint(pixels * (255 / (2**page.bitspersample - 1))).astype(np.uint8)
    if kind in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE):
        return pixels, "minisblack"
    is_decoded_to_rgb = kind == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.JPEG
    if kind == PHOTOMETRIC.RGB or is_decoded_to_rgb:
        return pixels, "rgb"
    if kind == PHOTOMETRIC.SEPARATED:
        return pixels, "separated"
    space = getattr(kind, "name", kind)
    raise InputError(f"{path} is in the colour space {space}; save it as grey, RGB or CMYK.")


def _plain_layout(picture: Picture) -> Layout:
    """For a picture from elsewhere, in which a last axis of up to four is the samples."""
    shape = picture.pixels.shape
    if not has_samples(shape) or shape[-1] == 1:
        return Layout("YX".rjust(len(shape), "Q")[-len(shape) :], "minisblack")
    photometric = "separated" if picture.is_cmyk else "rgb" if shape[-1] > 2 else "minisblack"
    return Layout("YXS".rjust(len(shape), "Q"), photometric)


def _dialect(picture: Picture, layout: Layout) -> str:
    """ImageJ's or OME's, if the source was in it and the pixels still can be."""
    types = {"imagej": ("uint8",) if "S" in layout.axes else _IMAGEJ_TYPES, "ome": _OME_TYPES}
    fits = picture.pixels.dtype.name in types.get(layout.dialect, ())
    return layout.dialect if fits and set(layout.axes) <= set("TZCYXS") else ""


def encode(file: BinaryIO, pictures: Sequence[Picture]) -> None:
    layouts = [picture.extras.get("TIFF") or _plain_layout(picture) for picture in pictures]
    dialect = _dialect(pictures[0], layouts[0]) if len(pictures) == 1 else ""
    is_big = sum(picture.pixels.nbytes for picture in pictures) > _MAX_CLASSIC_BYTES
    writer = tifffile.TiffWriter(
        file, bigtiff=is_big, imagej=dialect == "imagej", ome=dialect == "ome"
    )
    with writer as tiff:
        for picture, layout in zip(pictures, layouts, strict=True):
            pixels, axes, options = picture.pixels, layout.axes, dict(layout.options)
            if axes.endswith("S"):
                count = pixels.shape[-1] - _COLOURS[layout.photometric]
                extra = [EXTRASAMPLE.UNSPECIFIED] * count
                options["extrasamples"] = [*extra[1:], layout.alpha] if picture.has_alpha else extra
                options["planarconfig"] = "separate" if layout.planar else "contig"
            if layout.planar:
                pixels, axes = np.moveaxis(pixels, -1, -3), axes[:-3] + "SYX"
            tiff.write(
                pixels,
                photometric=layout.photometric if pixels.ndim > 1 else None,
                iccprofile=picture.profile,
                metadata={**(layout.metadata if dialect else {}), "axes": axes},
                **options,
            )
