"""What may befall a picture after its blur. Each kind is drawn as a function of the picture."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import data

Spoiler = Callable[[np.ndarray], np.ndarray]
Random = np.random.Generator


def painted(cover: np.ndarray, level: float | np.ndarray) -> Spoiler:
    return lambda image: image * (1 - cover) + level * cover


def drawing(image: np.ndarray, draw: Callable[[ImageDraw.ImageDraw], object]) -> np.ndarray:
    canvas = Image.new("L", image.shape[::-1])
    draw(ImageDraw.Draw(canvas))
    return np.array(canvas) / 255


def text(image: np.ndarray, rng: Random, words: str, corner: tuple[int, int]) -> np.ndarray:
    font = ImageFont.load_default(int(rng.integers(11, 22)))
    return drawing(image, lambda pen: pen.text(corner, words, 255, font))


def date_stamp(image: np.ndarray, rng: Random) -> Spoiler:
    cover = text(image, rng, "'98 7 14", (rng.integers(5, 30), len(image) - rng.integers(22, 50)))
    return painted(cover, 255 * (image.mean() < 170))


def black_bars(image: np.ndarray, rng: Random) -> Spoiler:
    cover = np.ones(image.shape)
    cover.swapaxes(0, rng.integers(2))[(width := rng.integers(10, 30)) : -width] = 0
    return painted(cover, 0)


def hot_pixels(image: np.ndarray, rng: Random) -> Spoiler:
    cover = rng.random(image.shape) < 10 ** rng.uniform(-3.7, -2.3)
    return painted(cover, rng.uniform(200, 255, image.shape))


def row_banding(image: np.ndarray, rng: Random) -> Spoiler:
    return rng.normal(0, rng.uniform(1, 4), (len(image), 1)).__add__


def phases(image: np.ndarray, rng: Random) -> np.ndarray:
    angle = rng.choice([0, np.pi / 2, *rng.uniform(0, np.pi, 2)])
    direction = rng.uniform(0.5, 2.2) * np.array([np.cos(angle), np.sin(angle)])
    return np.tensordot(direction, np.indices(image.shape), 1) + 1


def hum(image: np.ndarray, rng: Random) -> Spoiler:
    return (rng.uniform(1.5, 5) * np.sin(phases(image, rng))).__add__


def clipping(image: np.ndarray, rng: Random) -> Spoiler:
    level = np.quantile(image, rng.uniform(0.8, 0.97))
    return lambda image: image.clip(max=level)


def grey_frame(image: np.ndarray, rng: Random) -> Spoiler:
    cover, width = np.ones(image.shape), rng.integers(1, 12)
    cover[width:-width, width:-width] = 0
    return painted(cover, rng.normal(220 if image.mean() < 128 else 30, 1, image.shape))


def watermark(image: np.ndarray, rng: Random) -> Spoiler:
    cover = text(image, rng, "Sample copy\nnot for sale", tuple(rng.integers(10, 60, 2)))
    return painted(cover / 2, 255 * (image.mean() < 170))


def scratches(image: np.ndarray, rng: Random) -> Spoiler:
    points = [tuple(each) for each in rng.random((3, 2)) * image.shape[::-1]]
    return painted(drawing(image, lambda pen: pen.line(points, 255, int(rng.integers(1, 3)))), 255)


def dead_columns(image: np.ndarray, rng: Random) -> Spoiler:
    return painted(np.isin(range(image.shape[1]), rng.choice(image.shape[1], 2)), 0)


def lost_blocks(image: np.ndarray, rng: Random) -> Spoiler:
    blocks = np.kron(rng.permutation(256).reshape(16, 16) < 5, np.ones((16, 16)))
    return painted(blocks[tuple(map(slice, image.shape))], 128)


def column_gains(image: np.ndarray, rng: Random) -> Spoiler:
    return rng.normal(1, rng.uniform(0.01, 0.03), image.shape[1]).__mul__


def two_hums(image: np.ndarray, rng: Random) -> Spoiler:
    first, second = hum(image, rng), hum(image, rng)
    return lambda image: first(second(image))


def subtitle(image: np.ndarray, rng: Random) -> Spoiler:
    """White words on a band that darkens the picture."""
    top, band = len(image) - rng.integers(30, 60), np.zeros(image.shape)
    band[top : top + 26] = 0.6
    words = painted(text(image, rng, "Where are we going?", (8, top)), 255)
    return lambda image: words(painted(band, 0)(image))


def grid_lines(image: np.ndarray, rng: Random) -> Spoiler:
    return painted((np.indices(image.shape) % rng.integers(40, 90) == 20).any(axis=0) * 0.7, 255)


def round_mask(image: np.ndarray, rng: Random) -> Spoiler:
    """The field stop of a microscope or an endoscope."""
    radius = np.hypot(*(np.indices(image.shape) - len(image) / 2))
    return painted((radius - rng.uniform(0.4, 0.6) * len(image)).clip(0, 1), 8)


def cosmic_rays(image: np.ndarray, rng: Random) -> Spoiler:
    tracks = rng.random((10, 1, 2)) * image.shape[::-1] + rng.normal(0, 3, (10, 2, 2))
    cover = drawing(image, lambda pen: [pen.line(list(each.flat), 255) for each in tracks])
    return (cover * rng.uniform(40, 200, image.shape)).__add__


def amplifier_offsets(image: np.ndarray, rng: Random) -> Spoiler:
    """A level for each quadrant."""
    return np.kron(rng.normal(0, 6, (2, 2)), np.ones(np.array(image.shape) // 2)).__add__


def interlacing(image: np.ndarray, rng: Random) -> Spoiler:
    return (1 + rng.uniform(0.01, 0.05) * (-1) ** np.arange(len(image))[:, None]).__mul__


def box(image: np.ndarray, rng: Random, least: float, most: float) -> np.ndarray:
    """A cover over a random rectangle, whose sides are within these shares of the picture's."""
    sides = (rng.uniform(least, most, 2) * image.shape).astype(int)
    corner = rng.integers(image.shape - sides)
    cover = np.zeros(image.shape)
    cover[tuple(map(slice, corner, corner + sides))] = 1
    return cover


def inset(image: np.ndarray, rng: Random) -> Spoiler:
    return painted(box(image, rng, 0.2, 0.45), data.grass()[tuple(map(slice, image.shape))])


def partial_banding(image: np.ndarray, rng: Random) -> Spoiler:
    return (box(image, rng, 0.4, 0.8) * rng.normal(0, rng.uniform(2, 5), (len(image), 1))).__add__


def wide_bands(image: np.ndarray, rng: Random) -> Spoiler:
    levels = rng.normal(0, rng.uniform(1, 4), image.shape[1])
    return np.repeat(levels, rng.integers(2, 17))[: len(levels)].__add__


def drifting_hum(image: np.ndarray, rng: Random) -> Spoiler:
    drift = rng.normal(0, rng.uniform(0.05, 0.4), (len(image), 1)).cumsum(axis=0)
    return (rng.uniform(1.5, 5) * np.sin(phases(image, rng) + drift)).__add__


def square_hum(image: np.ndarray, rng: Random) -> Spoiler:
    return (rng.uniform(1.5, 4) * np.sign(np.sin(phases(image, rng) / 2))).__add__


def ruler(image: np.ndarray, rng: Random) -> Spoiler:
    """Ticks along one side, as on an ultrasound picture."""
    cover, gap = np.zeros(image.shape), rng.integers(6, 16)
    cover[::gap, 4:8] = cover[:: 5 * gap, 4:14] = 1
    return painted(cover, 255 * (image.mean() < 170))


def arrow(image: np.ndarray, rng: Random) -> Spoiler:
    """An annotation, with smooth edges."""
    tip, way = rng.uniform(0.3, 0.7) * np.ones(2) * len(image), np.exp(2j * np.pi * rng.random())
    outline = way * np.array([0, 14 + 7j, 14 + 2j, 40 + 2j, 40 - 2j, 14 - 2j, 14 - 7j])
    points = [(4 * (tip[0] + z.real), 4 * (tip[1] + z.imag)) for z in outline]
    fine = drawing(np.kron(image, np.ones((4, 4))), lambda pen: pen.polygon(points, 255))
    cover = fine.reshape(len(image), 4, -1, 4).mean(axis=(1, 3))
    return painted(cover, 255 * (image.mean() < 170))


def dropouts(image: np.ndarray, rng: Random) -> Spoiler:
    """Short runs of a row that a transmission has lost."""
    cover = np.zeros(image.shape)
    for row, start in rng.integers(image.shape, size=(6, 2)):
        cover[row, start : start + rng.integers(8, 60)] = 1
    return painted(cover, 0)


def crosshair(image: np.ndarray, rng: Random) -> Spoiler:
    """A sight: a ring and two lines."""
    (x, y), r = rng.uniform(0.3, 0.7, 2) * len(image), rng.uniform(10, 30)
    lines = [(x - 2 * r, y, x + 2 * r, y), (x, y - 2 * r, x, y + 2 * r)]
    ring = drawing(image, lambda pen: pen.ellipse((x - r, y - r, x + r, y + r), outline=255))
    cross = drawing(image, lambda pen: [pen.line(each, 255) for each in lines])
    return painted(np.maximum(ring, cross), 255 * (image.mean() < 170))


def matrix_code(image: np.ndarray, rng: Random) -> Spoiler:
    """A label of black and white squares."""
    side = rng.integers(2, 5)
    squares = np.kron(rng.integers(2, size=image.shape), np.ones((side, side)))
    return painted(box(image, rng, 0.15, 0.3), 255 * squares[tuple(map(slice, image.shape))])


def column_pattern(image: np.ndarray, rng: Random) -> Spoiler:
    """An offset for each of a sensor's few converters, which take the columns in turn."""
    return np.resize(
        rng.normal(0, rng.uniform(1, 3), rng.choice([4, 8, 16])), image.shape[1]
    ).__add__


def slanted_stripes(image: np.ndarray, rng: Random) -> Spoiler:
    """Banding in a picture that has since been turned."""
    angle = rng.uniform(0, np.pi)
    across = np.tensordot([np.cos(angle), np.sin(angle)], np.indices(image.shape), 1)
    places = np.arange(-2 * len(image), 2 * len(image))
    return np.interp(across, places, rng.normal(0, rng.uniform(1, 4), len(places))).__add__


def mosaic(image: np.ndarray, rng: Random) -> Spoiler:
    """The gains of a colour filter array that has not been evened out."""
    return np.tile(rng.normal(1, 0.02, (2, 2)), np.array(image.shape) // 2).__mul__


def timecode(image: np.ndarray, rng: Random) -> Spoiler:
    """White digits in a black box."""
    (left, top), plate = rng.integers(2, 20, 2), np.zeros(image.shape)
    plate[top : top + 26, left : left + 100] = 1
    digits = painted(text(image, rng, "00:14:07", (left + 3, top + 1)), 255)
    return lambda image: digits(painted(plate, 0)(image))


def perforations(image: np.ndarray, rng: Random) -> Spoiler:
    """The holes along one edge of a film."""
    pitch, cover = rng.integers(14, 40), np.zeros(image.shape)
    cover[np.arange(len(image)) % pitch < pitch / 2, 3 : 3 + pitch // 2] = 1
    return painted(cover, 245)


def dust(image: np.ndarray, rng: Random) -> Spoiler:
    """Dark specks on a scanner's glass."""
    centres, radii = rng.random((8, 2, 1, 1)) * len(image), rng.uniform(1, 4, (8, 1, 1))
    distances = np.linalg.norm(np.indices(image.shape) - centres, axis=1)
    return painted(0.8 * (radii - distances).clip(0, 1).max(axis=0), 0)


def blooming(image: np.ndarray, rng: Random) -> Spoiler:
    """Charge that has spilt along parts of a few columns."""
    cover = np.zeros(image.shape)
    for start, column in rng.integers(image.shape, size=(3, 2)):
        cover[start : start + rng.integers(15, 80), column : column + rng.integers(1, 4)] = 1
    return painted(cover, 255)


def stitching(image: np.ndarray, rng: Random) -> Spoiler:
    """A gain for each tile of a mosaic of exposures."""
    rows, columns = np.indices(image.shape) // rng.integers(40, 90)
    return rng.normal(1, 0.04, (7, 7))[rows, columns].__mul__


def herringbone(image: np.ndarray, rng: Random) -> Spoiler:
    """Radio interference, whose slant reverses every few rows."""
    rows, columns = np.indices(image.shape)
    zigzag = abs(rows % (period := rng.integers(12, 60)) - period / 2)
    return (rng.uniform(1.5, 5) * np.sin(rng.uniform(0.6, 1.6) * (columns + zigzag))).__add__


def signature(image: np.ndarray, rng: Random) -> Spoiler:
    """A pen's stroke, which wanders from left to right."""
    path = np.add((20, 0.7 * len(image)), rng.normal((5, 0), 6, (16, 2)).cumsum(axis=0))
    return painted(drawing(image, lambda pen: pen.line(list(path.flat), 255, 2)), 10)


def outlines(image: np.ndarray, rng: Random) -> Spoiler:
    """The boxes that a detector draws round what it has found."""
    corners = np.sort(rng.random((3, 2, 2)) * image.shape[::-1], axis=1)
    cover = drawing(image, lambda pen: [pen.rectangle(list(c.flat), outline=255) for c in corners])
    return painted(cover, 255 * (image.mean() < 170))


def grey_scale(image: np.ndarray, rng: Random) -> Spoiler:
    """A key from black to white, as beside a thermal picture."""
    cover, gap = np.zeros(image.shape), rng.integers(3, 15)
    cover[10:-10, -gap - 10 : -gap] = 1
    return painted(cover, np.linspace(255, 0, len(image))[:, None])


def dead_rows(image: np.ndarray, rng: Random) -> Spoiler:
    """A run of scan lines that were lost, and filled with grey."""
    cover, first = np.zeros(image.shape), rng.integers(len(image))
    cover[first : first + rng.integers(1, 8)] = 1
    return painted(cover, 128)


def soft_caption(image: np.ndarray, rng: Random) -> Spoiler:
    """Words in a picture that has since been resampled."""
    cover = text(image, rng, "Figure 3b", tuple(rng.integers(8, 50, 2)))
    return painted(
        ndimage.gaussian_filter(cover, rng.uniform(0.4, 0.8)), 255 * (image.mean() < 170)
    )


def scale_bar(image: np.ndarray, rng: Random) -> Spoiler:
    """A micrograph's bar, with its length above it."""
    (left, top), length = len(image) - rng.integers(70, 90, 2), rng.integers(25, 60)
    cover = text(image, rng, "50 um", (left, top))
    cover[top + 28 : top + 28 + rng.integers(2, 7), left : left + length] = 1
    return painted(cover, 255 * (image.mean() < 170))


def torn_corner(image: np.ndarray, rng: Random) -> Spoiler:
    """The scanner's lid, where a print has lost a corner."""
    reach = np.linspace(0, rng.uniform(0.2, 0.5) * len(image), 8)
    tear = np.column_stack([reach, reach[::-1]]) + rng.normal(0, 3, (8, 2))
    cover = drawing(image, lambda pen: pen.polygon([-9, -9, *tear.flat], 255))
    return painted(cover, rng.normal(240, 1, image.shape))


def flipped_bits(image: np.ndarray, rng: Random) -> Spoiler:
    """Errors in transmission, each of which adds or takes away a power of two."""
    errors = rng.choice([-1, 1], image.shape) * 2.0 ** rng.integers(8, size=image.shape)
    return (errors * (rng.random(image.shape) < 10 ** rng.uniform(-3, -2))).__add__


def flicker(image: np.ndarray, rng: Random) -> Spoiler:
    """A pulsed lamp, as a rolling shutter records it."""
    is_lit = np.arange(len(image))[:, None] / rng.uniform(6, 30) % 1 < rng.uniform(0.3, 0.7)
    return (1 + rng.uniform(0.02, 0.06) * (is_lit - 0.5)).__mul__


def fringes(image: np.ndarray, rng: Random) -> Spoiler:
    """Newton's rings, from a scanner's glass or a thinned sensor."""
    centre = rng.uniform(-2, -1, (2, 1, 1)) * len(image)
    radius = np.linalg.norm(np.indices(image.shape) - centre, axis=0)
    phase = rng.uniform(0.4, 1.2) * radius**2 / (2 * radius.mean())
    return (rng.uniform(1.5, 5) * np.sin(phase)).__add__


def swaths(image: np.ndarray, rng: Random) -> Spoiler:
    """A gain for each of a satellite's detectors, which take the rows in turn."""
    gains = rng.normal(1, rng.uniform(0.01, 0.03), rng.choice([6, 10, 16]))
    return np.resize(gains, (len(image), 1)).__mul__


def ripple(image: np.ndarray, rng: Random) -> Spoiler:
    """A sawtooth from a power supply, which runs on from each row into the next."""
    times = np.arange(image.size).reshape(image.shape)
    return (rng.uniform(3, 10) * (times / rng.uniform(5, 25) % 1 - 0.5)).__add__


def reseau(image: np.ndarray, rng: Random) -> Spoiler:
    """The small crosses that a survey camera's glass plate leaves."""
    pitch, arm = rng.integers(40, 90), rng.integers(3, 9)
    offsets = abs(np.indices(image.shape) % pitch - pitch // 2)
    return painted(0.8 * ((offsets.min(axis=0) == 0) & (offsets.max(axis=0) <= arm)), 0)


def pixelation(image: np.ndarray, rng: Random) -> Spoiler:
    """Squares of one grey each, which hide a face or a number plate."""
    side = rng.integers(5, 13)
    rows, columns = np.indices(image.shape) // side * side
    return painted(box(image, rng, 0.15, 0.4), image[rows, columns])


def static(image: np.ndarray, rng: Random) -> Spoiler:
    """A band of noise, where a tape has lost its tracking."""
    band, first = np.zeros(image.shape), rng.integers(len(image) - 20)
    band[first : first + rng.integers(3, 20)] = 1
    return (band * rng.normal(0, rng.uniform(8, 40), image.shape)).__add__


def row_jitter(image: np.ndarray, rng: Random) -> Spoiler:
    """Scan lines that each start a little early or late."""
    places = np.indices(image.shape, float)
    places[1] += rng.normal(0, rng.uniform(0.2, 0.8), (len(image), 1))
    return lambda image: ndimage.map_coordinates(image, places, mode="nearest")


FAMILIAR = (
    *(date_stamp, black_bars, hot_pixels, row_banding, hum, clipping, grey_frame, watermark),
    *(scratches, dead_columns, lost_blocks, column_gains, two_hums, interlacing),
    *(subtitle, grid_lines, round_mask, cosmic_rays, amplifier_offsets),
    *(inset, partial_banding, wide_bands, drifting_hum, square_hum, ruler, dropouts),
    *(arrow, crosshair, matrix_code, column_pattern, slanted_stripes, mosaic),
    *(timecode, perforations, dust, blooming, stitching, herringbone),
    *(signature, outlines, grey_scale, dead_rows, soft_caption),
    *(scale_bar, torn_corner, flipped_bits, flicker, fringes, swaths, ripple),
)
"""The kinds on which the thresholds were chosen."""
FRESH = (reseau, pixelation, static, row_jitter)
OF_SENSOR = (
    *(hot_pixels, row_banding, hum, clipping, dead_columns, column_gains, two_hums),
    *(cosmic_rays, amplifier_offsets, interlacing, partial_banding, wide_bands, drifting_hum),
    *(square_hum, dropouts, column_pattern, slanted_stripes, mosaic),
    *(dust, blooming, stitching, herringbone, dead_rows, flipped_bits, flicker),
    *(fringes, swaths, ripple, static, row_jitter),
)
