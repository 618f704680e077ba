"""JPEG, through Pillow."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import Image, JpegImagePlugin

from asymreg.images.arrays import check_size
from asymreg.images.orientation import upright_by_exif
from asymreg.images.picture import Picture, flat_picture

QUALITY = 95


def decode(path: Path, name: str) -> list[Picture]:
    # Image.open would apply Pillow's own size limit, which is global and lower than ours.
    with JpegImagePlugin.JpegImageFile(path) as image:
        check_size((image.height, image.width), path)
        image.load()
        pixels, exif = upright_by_exif(np.array(image), image.info.get("exif"))
        picture = flat_picture(
            pixels,
            is_cmyk=image.mode == "CMYK",
            profile=image.info.get("icc_profile"),
            exif=exif,
            extras={"JPEG": {key: image.info[key] for key in {"dpi", "comment"} & set(image.info)}},
        )
    return [picture]


def encode(file: BinaryIO, pictures: Sequence[Picture]) -> None:
    (picture,) = pictures
    pixels = picture.pixels
    mode = "CMYK" if picture.is_cmyk else "RGB" if pixels.size > np.prod(pixels.shape[:2]) else "L"
    Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes()).save(
        file,
        "JPEG",
        quality=QUALITY,
        subsampling="4:4:4",
        icc_profile=picture.profile,
        exif=picture.exif or b"",
        **picture.extras.get("JPEG", {}),
    )
