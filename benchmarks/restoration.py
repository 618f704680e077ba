"""Restoration and ridge regression, beside scikit-image, DIPlib and scikit-learn."""

from collections.abc import Iterator
from functools import partial

import diplib
import numpy as np
from scipy import fft
from scipy.interpolate import make_smoothing_spline
from skimage import data
from skimage.restoration import richardson_lucy, unsupervised_wiener, wiener
from sklearn.linear_model import RidgeCV

import asymreg as ar
from benchmarks.timing import Case, Peer

IRREGULAR = np.random.default_rng(0).random((15, 15))
"""A PSF with no symmetry, as a measured one has none."""


def photograph(shape: tuple[int, ...], psf: np.ndarray, boundary: str) -> np.ndarray:
    """A mirrored tiling of a photograph in 0…1, blurred, with noise of two grey levels."""
    margins = [width - 1 if boundary == "free" else 0 for width in psf.shape]
    sides = [side + margin for side, margin in zip(shape, margins, strict=True)]
    tiled = np.pad(data.camera() / 255, [(0, side) for side in sides[-2:]], "symmetric")
    scene = tiled[: sides[-2], : sides[-1]]
    if len(shape) == 3:
        scene = np.stack([np.roll(scene, k, axis=0) for k in range(sides[0])])
    return ar.images.degrade(scene, psf, 2 / 255, boundary=boundary, rng=0).image


def fft_pair(image: np.ndarray) -> np.ndarray:
    return fft.irfftn(fft.rfftn(image), image.shape)


def periodic(shape: tuple[int, ...], blur: str, dtype: str = "float64", faster: float = 2) -> Case:
    """GCV chooses α in our time; the peers are given it."""
    psf = ar.images.psf(IRREGULAR if blur == "irregular" else blur).astype(dtype)
    image = photograph(shape, psf, "periodic").astype(dtype)
    peers = [Peer("wiener", partial(wiener, image, psf, 0.01, clip=False), faster=faster)]
    if faster > 1:
        unpadded = partial(diplib.WienerDeconvolution, image, psf, 0.01, set())
        peers.append(Peer("DIPlib's Wiener", unpadded, faster=faster))
        peers.append(Peer("rfftn + irfftn", partial(fft_pair, image), within=2))
    work = partial(ar.restore, image, psf, "GCV", boundary="periodic")
    name = f"periodic GCV, {'×'.join(map(str, shape))} {dtype}, {blur}"
    return Case(name, work, peers, repeats=5 if faster > 1 else 50, large=image.size > 5e6)


def default(side: int, blur: str) -> Case:
    psf = ar.images.psf(blur)
    image = photograph((side, side), psf, "free")
    peers = [
        Peer(
            "unsupervised_wiener",
            partial(unsupervised_wiener, image, psf, rng=0),
            faster=20,
            repeats=1,
        ),
        Peer("wiener", partial(wiener, image, psf, 0.01, clip=False)),
    ]
    work = partial(ar.restore, image, psf)
    return Case(f"default restore, {side}×{side}, {blur}", work, peers, large=side > 2048)


def edges(blur: str) -> Case:
    psf = ar.images.psf(blur)
    image = photograph((1024, 1024), psf, "free")
    sampler = partial(unsupervised_wiener, image, psf, rng=0)
    peer = Peer("unsupervised_wiener", sampler, faster=4, repeats=2)
    return Case(f"tv, 1024×1024, {blur}", partial(ar.restore, image, psf, penalty="tv"), [peer])


def stack() -> Case:
    psf = ar.images.psf("gaussian:1,2,2")
    image = photograph((40, 160, 160), psf, "free")
    peer = Peer("30 steps of richardson_lucy", partial(richardson_lucy, image, psf, 30), faster=5)
    return Case("default restore, 40×160×160", partial(ar.restore, image, psf), [peer], repeats=2)


def variants() -> Iterator[Case]:
    """What else a user may ask for, beside the default on the same grey picture."""
    psf = ar.images.psf("disk:4")
    image = photograph((1200, 1200), psf, "free")
    gapped = np.where(np.random.default_rng(0).random(image.shape) < 0.01, np.nan, image)
    shaken = photograph(image.shape, ar.images.psf("motion:9,30"), "free")
    stack = photograph((25, 240, 240), ar.images.psf("gaussian:1,2,2"), "free")
    peers = [Peer("default", partial(ar.restore, image, psf))]
    works = {
        "colour": partial(ar.restore, np.dstack([image, image.T, 1 - image]), psf),
        "unscreened": partial(ar.restore, image, psf, screen=False),
        "tv": partial(ar.restore, image, psf, penalty="tv"),
        "a floor": partial(ar.restore, image, psf, floor=0),
        "its PSF at the picture's size": partial(
            ar.restore, image, np.pad(psf, (1200 - len(psf)) // 2)
        ),
        "reflect": partial(ar.restore, image, psf, boundary="reflect"),
        "reflect, but motion:9,30": partial(ar.restore, shaken, "motion:9,30", boundary="reflect"),
        "1% of pixels missing": partial(ar.restore, gapped, psf),
        "but a stack of as many pixels": partial(ar.restore, stack, "gaussian:1,2,2"),
        "CHI, σ estimated": partial(ar.restore, image, psf, "CHI"),
        "a user's rule": partial(ar.restore, image, psf, "minimize RSS/(n - 1.2*sum(phi^2))^2"),
        "Double Smoothing": partial(ar.double_smooth, image, psf),
    }
    for name, work in works.items():
        yield Case(f"1200×1200, disk:4, {name}", work, peers, repeats=3)


def ridge(rows: int, columns: int, decay: str, singular_values: np.ndarray) -> Case:
    rng = np.random.default_rng(0)
    u, v = (np.linalg.qr(rng.standard_normal((size, 500)))[0] for size in (rows, columns))
    X = u * singular_values @ v.T
    y = X @ rng.standard_normal(columns) + 0.01 * rng.standard_normal(rows)
    search = RidgeCV(np.logspace(-8, 2, 100), fit_intercept=False)
    peer = Peer(
        "RidgeCV, 100 alphas",
        partial(search.fit, X, y),
        faster=2,
        repeats=1 if rows > columns else None,
    )
    return Case(f"ridge, {rows}×{columns}, {decay}", partial(ar.ridge, X, y), [peer])


def spline(size: int) -> Case:
    x = np.linspace(0, 1, size)
    y = np.sin(6 * x) + 0.1 * np.random.default_rng(0).standard_normal(size)
    design = np.eye(size)
    work = partial(ar.ridge, design, y, "GCV", penalty_root=np.diff(design, 2, axis=0))
    peer = Peer("make_smoothing_spline", partial(make_smoothing_spline, x, y), faster=1)
    return Case(f"ridge, a smoothing spline on {size} points", work, [peer], repeats=2)


def growth() -> Iterator[Case]:
    psf = ar.images.psf("disk:5")
    image = photograph((4096, 4096), psf, "free")
    work, bytes_peer = partial(ar.restore, image, psf), Peer("the image", image.nbytes, within=6)
    yield Case(
        "default restore, 4096×4096, memory", work, [bytes_peer], repeats=1, memory=True, large=True
    )
    # Mirror images of the picture make a large one without a large blur to wait for.
    huge = np.pad(image, (0, 10_000 - len(image)), "symmetric")
    work = partial(ar.restore, huge, psf)
    tenth = Peer("a tenth of it", partial(ar.restore, huge[:3162, :3162], psf), within=15)
    yield Case("default restore, 100 megapixels", work, [tenth], repeats=1, large=True)
    bytes_peer = Peer("the image", huge.nbytes, within=6)
    yield Case(
        "default restore, 100 megapixels, memory",
        work,
        [bytes_peer],
        repeats=1,
        memory=True,
        large=True,
    )


def cases() -> Iterator[Case]:
    diplib.SetNumberOfThreads(1)
    yield periodic((256, 256), "B2", faster=1)
    yield periodic((1024, 1024), "gaussian:2")
    yield periodic((1024, 1024), "motion:31,50", "float32")
    yield periodic((1200, 1600), "irregular")
    yield periodic((1031, 1297), "B1", faster=1.5)
    yield periodic((2048, 2048), "disk:7")
    yield periodic((48, 256, 256), "gaussian:1,2,2")
    yield periodic((4096, 4096), "motion:15,30")
    yield default(1024, "gaussian:2")
    yield default(1024, "motion:15,30")
    yield default(1031, "B1")
    yield default(2048, "disk:7")
    yield default(4096, "gaussian:3.7")
    yield from map(edges, ("gaussian:2", "disk:4", "motion:15,30"))
    yield stack()
    yield from variants()
    for rows, columns in ((5000, 500), (500, 5000)):
        yield ridge(rows, columns, "1/i", 1 / np.arange(1, 501))
        yield ridge(rows, columns, "from 1 to 1e-6", np.geomspace(1, 1e-6, 500))
    yield spline(500)
    yield spline(2000)
    yield from growth()
