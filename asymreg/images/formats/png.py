"""PNG, through libpng, which keeps 16-bit colour. It passes over metadata, so we carry that."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import imagecodecs

from asymreg.errors import InputError
from asymreg.images.arrays import check_size
from asymreg.images.orientation import upright_by_exif
from asymreg.images.picture import Picture, flat_picture

_SIGNATURE_BYTES, _HEADER_BYTES = 8, 33
_MAX_PROFILE_BYTES = 2**26
_EXIF_PREFIX = b"Exif\0\0"
# Chunks that stay true when pixels change. Those tied to a palette or a bit depth do not.
_KEPT = {b"gAMA", b"cHRM", b"sRGB", b"cICP", b"pHYs", b"tEXt", b"zTXt", b"iTXt"}


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    start, kind = _SIGNATURE_BYTES, b""
    while kind != b"IEND":
        end = start + 12 + int.from_bytes(data[start : start + 4])
        if end > len(data):
            raise EOFError("it ends before its last chunk")
        kind = data[start + 4 : start + 8]
        yield kind, memoryview(data)[start + 8 : end - 4]
        start = end


def _packed(kind: bytes, body: bytes) -> bytes:
    return len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4)


def decode(path: Path, name: str) -> list[Picture]:
    data = path.read_bytes()
    width, height = struct.unpack_from(">II", data, 16)
    check_size((height, width), path)
    chunks = [(kind, bytes(body)) for kind, body in _chunks(data) if kind != b"IDAT"]
    found = dict(chunks)
    if b"acTL" in found:
        raise InputError(f"{path} is an animation; save its frames as a TIFF stack.")
    profile = None
    if b"iCCP" in found:
        deflated = found[b"iCCP"].partition(b"\0")[2][1:]
        profile = zlib.decompressobj().decompress(deflated, _MAX_PROFILE_BYTES)
    pixels, exif = upright_by_exif(imagecodecs.png_decode(data), found.get(b"eXIf"))
    kept = [(kind, body) for kind, body in chunks if kind in _KEPT]
    return [flat_picture(pixels, profile=profile, exif=exif, extras={"PNG": kept})]


def encode(file: BinaryIO, pictures: Sequence[Picture]) -> None:
    (picture,) = pictures
    chunks = list(picture.extras.get("PNG", []))
    if picture.profile:
        chunks.insert(0, (b"iCCP", b"ICC profile\0\0" + zlib.compress(picture.profile)))
    if picture.exif:
        chunks.append((b"eXIf", picture.exif.removeprefix(_EXIF_PREFIX)))
    # On photographs, run lengths after Paeth's filter are as small as zlib's default, and quicker.
    data = imagecodecs.png_encode(
        picture.pixels,
        level=1,
        strategy=imagecodecs.PNG.STRATEGY.RLE,
        filter=imagecodecs.PNG.FILTER.PAETH,
    )
    file.write(data[:_HEADER_BYTES])
    file.writelines(_packed(kind, body) for kind, body in chunks)
    file.write(memoryview(data)[_HEADER_BYTES:])
