"""Files made by other libraries' writers, read by ours."""

import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image, ImageOps

from asymreg import InputError, images

DEEP = np.random.default_rng(0).integers(0, 65536, (5, 24, 32, 3), dtype=np.uint16)
RGB = (DEEP[0] >> 8).astype(np.uint8)


def test_every_file_of_pngsuite_equals_what_pillow_decodes_and_survives_saving(
    shared_data, tmp_path, caplog
):
    paths = sorted((shared_data / "pngsuite").glob("*.png"))
    assert len(paths) == 161
    for path in paths:
        (picture,) = images.load(path)
        is_deep = path.read_bytes()[24] == 16
        assert picture.depth == (np.uint16 if is_deep else np.uint8), path.name
        with Image.open(path) as other:
            assert picture.has_alpha == other.has_transparency_data, path.name
            # Pillow keeps all of 16-bit grey, but only the high byte of 16-bit colour.
            expected = np.atleast_3d(other if other.mode == "I;16" else other.convert("RGBA"))
            shift = 8 if is_deep and other.mode != "I;16" else 0
        colours = np.atleast_3d(picture.colours) >> shift
        np.testing.assert_array_equal(colours, expected[..., : colours.shape[2]], path.name)
        images.save(tmp_path / "copy.png", [picture])
        np.testing.assert_array_equal(
            images.read(tmp_path / "copy.png"), picture.pixels, strict=True
        )
    assert not caplog.records


def test_sixteen_bit_colour_keeps_its_low_bytes(tmp_path):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in DEEP[0])
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 24, 16, 2, 0, 0, 0))
    data = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    (tmp_path / "named.jpg").write_bytes(data)
    np.testing.assert_array_equal(images.read(tmp_path / "named.jpg"), DEEP[0], strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_orientation_is_honoured_once(tmp_path, suffix, orientation):
    path, copy, exif = tmp_path / f"a.{suffix}", tmp_path / f"b.{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path, exif=exif)
    with Image.open(path) as other:
        np.testing.assert_array_equal(images.read(path), ImageOps.exif_transpose(other))
    images.save(copy, images.load(path))
    with Image.open(copy) as other:
        assert other.getexif().get(274, 1) == 1


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (DEEP[0], {"compression": "lzw", "predictor": True}, DEEP[0]),
        (DEEP[0, ..., 0], {"byteorder": ">", "tile": (16, 16)}, DEEP[0, ..., 0]),
        (DEEP[..., 0] / 7, {"compression": "zlib", "bigtiff": True}, DEEP[..., 0] / 7),
        (DEEP[..., 0], {"metadata": None}, DEEP[..., 0]),
        (DEEP, {"photometric": "rgb"}, DEEP),
        (RGB.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (RGB[..., 0], {"photometric": "miniswhite"}, 255 - RGB[..., 0]),
        (RGB[..., 0] > 99, {"photometric": "minisblack"}, np.uint8(255) * (RGB[..., 0] > 99)),
        (RGB[..., 0] > 99, {"photometric": "miniswhite"}, np.uint8(255) * (RGB[..., 0] <= 99)),
    ],
)
def test_tiff_is_read_in_full_and_saved_as_it_was(tmp_path, stored, options, expected):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    np.testing.assert_array_equal(images.read(tmp_path / "a.tif"), expected, strict=True)
    images.save(tmp_path / "b.tif", images.load(tmp_path / "a.tif"))
    assert tifffile.imread(tmp_path / "b.tif").shape == stored.shape
    np.testing.assert_array_equal(images.read(tmp_path / "b.tif"), expected, strict=True)


def test_garbled_exif_does_not_hide_a_good_picture(tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png", exif=b"Exif\0\0not a directory")
    np.testing.assert_array_equal(images.read(tmp_path / "a.png"), RGB)


@pytest.mark.parametrize(("mode", "colours"), [("P", "RGB"), ("PA", "RGBA")])
def test_a_tiff_palette_is_looked_up(tmp_path, mode, colours):
    paletted = Image.fromarray(RGB).quantize(20).convert(mode)
    paletted.save(tmp_path / "a.tif")
    np.testing.assert_array_equal(images.read(tmp_path / "a.tif"), paletted.convert(colours))


def test_a_tiff_written_page_by_page_is_one_stack(tmp_path):
    for page in DEEP[..., 0]:
        tifffile.imwrite(tmp_path / "a.tif", page, append=True)
    np.testing.assert_array_equal(images.read(tmp_path / "a.tif"), DEEP[..., 0])


def test_fits_extensions_are_picked_by_number_or_name(tmp_path):
    path, planes = tmp_path / "a.fits", DEEP[..., 0]
    names = ["ERR", "SCI", "DQ", "SCI"]
    units = [fits.ImageHDU(planes[k], name=name, ver=1 + k // 3) for k, name in enumerate(names)]
    fits.HDUList([fits.PrimaryHDU(), *units]).writeto(path)
    assert [picture.name for picture in images.load(path)] == ["2", "4"]
    for selection, plane in [("", 1), ("[1]", 0), ("[dq]", 2), ("[SCI, 2]", 3)]:
        np.testing.assert_array_equal(images.read(f"{path}{selection}"), planes[plane], strict=True)
    with pytest.raises(InputError, match="no image called 0"):
        images.read(f"{path}[0]")


def test_fits_without_its_last_padding_is_whole(tmp_path):
    path, plane = tmp_path / "a.fits", DEEP[0, ..., 0]
    fits.HDUList([fits.PrimaryHDU(plane), fits.ImageHDU(plane, name="ERR")]).writeto(path)
    path.write_bytes(path.read_bytes()[: 3 * 2880 + plane.nbytes])
    images.save(tmp_path / "b.fits", images.load(path))
    np.testing.assert_array_equal(fits.getdata(tmp_path / "b.fits", "ERR"), plane)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(InputError, match="truncated"):
        images.read(path)


def test_a_pickle_is_not_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(InputError, match="type object"):
        images.read(tmp_path / "a.npy")


@pytest.mark.parametrize("kept", [0.02, 0.3, 0.6, 0.9])
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.fits", "a.fits.gz", "a.npy"])
def test_a_truncated_file_is_refused(tmp_path, name, kept):
    path = tmp_path / name
    images.write(path, np.tile(RGB, (3, 3, 1)))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="truncated"):
        images.read(path)


@pytest.mark.parametrize(
    "options", [{}, {"metadata": None}, {"imagej": True}, {"compression": "lzw"}]
)
def test_a_stack_cut_anywhere_is_whole_or_refused(tmp_path, options):
    path = tmp_path / "a.tif"
    tifffile.imwrite(path, DEEP[..., 0], **options)
    data = path.read_bytes()
    for length in range(9, len(data), 97):
        path.write_bytes(data[:length])
        try:
            pixels = images.read(path)
        except InputError:
            continue
        np.testing.assert_array_equal(pixels, DEEP[..., 0], f"cut at {length}")


def oversized_files():
    side = (60000).to_bytes(4)
    png = imagecodecs.png_encode(RGB)
    yield png[:16] + 2 * side + png[24:]
    jpeg = imagecodecs.jpeg_encode(RGB)
    frame = jpeg.index(b"\xff\xc0")
    yield jpeg[: frame + 5] + 2 * side[2:] + jpeg[frame + 9 :]
    header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (60000, 60000)}\n"
    yield b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header
    cards = {"SIMPLE": True, "BITPIX": 8, "NAXIS": 2, "NAXIS1": 60000, "NAXIS2": 60000}
    yield fits.Header(cards).tostring().encode()
    tags = {256: 60000, 257: 60000, 258: 8, 262: 1, 273: 8, 279: 8}
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    yield b"II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)


@pytest.mark.parametrize("data", [*oversized_files()], ids=["png", "jpeg", "npy", "fits", "tiff"])
def test_an_oversized_file_is_refused_from_its_header(tmp_path, data):
    (tmp_path / "big").write_bytes(data)
    with pytest.raises(InputError, match="60000×60000, where the limit is 250 megapixels"):
        images.read(tmp_path / "big")


def test_what_is_no_image_is_named(tmp_path):
    (tmp_path / "empty.png").touch()
    (tmp_path / "words.png").write_text("hello")
    for name, reason in [
        ("no", "No such"),
        ("", "directory"),
        ("empty.png", "empty"),
        ("words.png", "none of"),
    ]:
        with pytest.raises(InputError, match=reason):
            images.read(tmp_path / name)


def test_a_png_loads_no_other_formats_library(tmp_path):
    images.write(tmp_path / "a.png", RGB)
    code = "import asymreg, sys; asymreg.images.read('a.png'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert not {"PIL", "tifffile", "astropy", "scipy"} & set(loaded)


@pytest.mark.parametrize("text", ["-9999", "-3.40282346638529e+38"])
def test_gdals_mark_for_no_data_is_read_as_missing(tmp_path, text):
    stored = np.array([[0, 1], [float(text), 3]], np.float32)
    tifffile.imwrite(tmp_path / "a.tif", stored, extratags=[("GDAL_NODATA", "s", 0, text, True)])
    expected = np.array([[0, 1], [np.nan, 3]], np.float32)
    np.testing.assert_array_equal(images.read(tmp_path / "a.tif"), expected, strict=True)
