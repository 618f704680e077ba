"""How good the restorations are: `python -m benchmarks.quality STUDY`. Each prints a table."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.resources import files
from itertools import islice, product
from pathlib import Path

import click
import numpy as np
from PIL import Image
from scipy import ndimage, optimize

import asymreg as ar
from asymreg.images import SCENES, degrade, psnr, scene
from benchmarks.damage import FAMILIAR, FRESH, OF_SENSOR, Spoiler
from benchmarks.richardson_lucy import richardson_lucy
from benchmarks.subjects import SUBJECTS
from benchmarks.timing import Case, Peer, measure

PHOTOGRAPHS = {
    "skimage.data": "chelsea.png rocket.jpg motorcycle_left.png grass.png ihc.png "
    "hubble_deep_field.jpg",
    "sklearn.datasets.images": "flower.jpg",
    "matplotlib": "mpl-data/sample_data/grace_hopper.jpg",
}
BLURS = {"gaussian:{}": (0.8, 4), "disk:{}": (1.8, 8), "motion:{},{}": (5, 25)}
"""The range of each blur's size, which is the number that a wrong PSF overstates."""
SIDES = (128, 192, 256, 256)
WIDEST = 1000
"""A wider photograph is shrunk to this, so that it is sharp from one pixel to the next."""


def jpeg(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    file = io.BytesIO()
    pixels = rng.normal(image, 1).round().clip(0, 255).astype(np.uint8)
    Image.fromarray(pixels).save(file, "JPEG", quality=75)
    return np.array(Image.open(file), float)


def correlated(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    noise = ndimage.gaussian_filter(rng.standard_normal(image.shape), 0.8, axes=(0, 1))
    return image + 2 * noise / noise.std()


NOISES = {
    "white, σ = 2": (lambda image, rng: rng.normal(image, 2), 1),
    "white, σ = 7": (lambda image, rng: rng.normal(image, 7), 1),
    "Poisson, 4 photons a level": (lambda image, rng: rng.poisson(4 * image.clip(0)) / 4, 1),
    "8-bit rounding only": (lambda image, _: image.round(), 1),
    "JPEG, quality 75": (jpeg, 1),
    "correlated, σ = 2": (correlated, 1),
    "σ = 2, PSF 15% too wide": (lambda image, rng: rng.normal(image, 2), 1.15),
}
"""Each kind of noise, and how many times too wide the PSF is that the restoration is given."""


def photographs(folder: Path | None = None, mode: str = "L") -> Iterator[np.ndarray]:
    """Those in a folder, or else those that come with the development tools."""
    bundled = (files(each) / name for each, names in PHOTOGRAPHS.items() for name in names.split())
    for path in sorted(folder.iterdir()) if folder else bundled:
        with path.open("rb") as file:
            picture = Image.open(file).convert(mode)
        picture.thumbnail((WIDEST, WIDEST), Image.Resampling.LANCZOS)
        yield np.array(picture, float)


def blurred_crop(
    photograph: np.ndarray, psf: str, side: int = 256, place: Sequence[float] = (0.5, 0.5)
) -> tuple[np.ndarray, np.ndarray]:
    """A part of a photograph: blurred by what lay round it too, and sharp."""
    sides = side + np.array(ar.images.psf(psf).shape) - 1
    corner = np.multiply(place, (photograph.shape[:2] - sides).clip(0)).astype(int)
    part = degrade(photograph[tuple(map(slice, corner, corner + sides))], psf, boundary="free")
    return part.image, part.truth


def greatest(score: Callable[..., float], *start: float) -> float:
    """The best score near some starting parameters, which are searched on a log scale."""
    first = np.log(start)
    simplex = np.vstack([first, first + 1.5 * np.eye(len(first))])
    options = {"initial_simplex": simplex, "xatol": 0.2, "fatol": 0.003}
    found = optimize.minimize(
        lambda logs: -score(*np.exp(logs)), first, method="Nelder-Mead", options=options
    )
    return -float(found.fun)


def scores(data: np.ndarray, psf: object, score: Callable[[np.ndarray], float]) -> list[float]:
    """Of the input; by GCV, `auto` and the best α; by `auto` unscreened; and with edges kept."""
    problem = ar.Deblurring(data, psf)
    automatic = problem.restore()
    best = greatest(lambda alpha: score(problem.restore(alpha=alpha).image), automatic.alpha)
    try:
        plain = score(problem.restore("GCV").image)
    except ar.NoSolutionError:
        plain = np.nan
    unscreened = problem.restore(screen=False) if automatic.damage else automatic
    others = (unscreened, ar.restore(data, psf, penalty="tv"))
    return [score(data), plain, score(automatic.image), best, *(score(r.image) for r in others)]


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for cells in (header, ["---"] * len(header)):
        click.echo(f"| {' | '.join(cells)} |")
    for cells in rows:
        click.echo(
            f"| {' | '.join(f'{c:.2f}' if isinstance(c, float) else str(c) for c in cells)} |"
        )


FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.group(help=__doc__)
def main() -> None:
    pass


def on_photographs(study: Callable[..., None]) -> click.Command:
    """A command that draws its cases from a folder's photographs."""
    study = click.option("--crops", default=1, help="Of each photograph, for each blur.")(study)
    study = click.option("--seed", default=0, help="Draws the crops, blurs and noise.")(study)
    return main.command()(click.argument("folder", type=FOLDER, required=False)(study))


def random_blur(form: str, rng: np.random.Generator, stretch: float = 1) -> list[str]:
    """A PSF of one of the forms in BLURS, and the same stretched."""
    size, angle = np.exp(rng.uniform(*np.log(BLURS[form]))), rng.integers(12) * 15
    return [form.format(round(size * by, 2), angle) for by in (1, stretch)]


def random_crops(
    pictures: list[np.ndarray], rng: np.random.Generator, stretch: float = 1
) -> Iterator[tuple[np.ndarray, np.ndarray, str]]:
    """For each picture and form of blur: a blurred crop, its truth, and the PSF that is given."""
    for photograph, form in product(pictures, BLURS):
        psf, given = random_blur(form, rng, stretch)
        draws = (blurred_crop(photograph, psf, rng.choice(SIDES), rng.random(2)) for _ in range(99))
        # A blank crop has nothing to restore.
        yield *next(crop for crop in draws if crop[0].std() >= 1), given


def under(gains: np.ndarray, level: float) -> str:
    return f"{(gains < level).sum()} of {len(gains)}"


@on_photographs
def auto(folder: Path | None, seed: int, crops: int) -> None:
    """The gain in dB over the blurred input, for each kind of noise; and what `tv` adds to it."""
    rng, pictures = np.random.default_rng(seed), list(photographs(folder)) * crops

    def row(name: str) -> list[object]:
        noisy, stretch = NOISES[name]
        table = np.array(
            [
                scores(noisy(clean, rng), psf, partial(psnr, truth=truth, peak=255))
                for clean, truth, psf in random_crops(pictures, rng, stretch)
            ]
        )
        plain, ours, best, unscreened, edges = (table[:, 1:] - table[:, :1]).T
        linear = [np.nanmean(plain), ours.mean(), best.mean(), ours.min(), under(ours, 0)]
        added = edges - ours
        return [name, *linear, (unscreened - ours).mean(), added.mean(), added.min()]

    header = ["Noise", "GCV", "auto", "best α", "auto's worst", "worse than input"]
    show([*header, "cost of screening", "tv adds", "at worst"], map(row, NOISES))


@on_photographs
def colour(folder: Path | None, seed: int, crops: int) -> None:
    """What `tv` adds to `auto` on colour photographs, in dB."""
    rng, pictures = np.random.default_rng(seed), list(photographs(folder, "RGB")) * crops

    def row(name: str) -> list[object]:
        (noisy, stretch), added = NOISES[name], []
        for clean, truth, psf in random_crops(pictures, rng, stretch):
            image = noisy(clean, rng)
            linear, sharp = (ar.restore(image, psf, penalty=p) for p in ("laplacian", "tv"))
            added.append(psnr(sharp, truth, 255) - psnr(linear, truth, 255))
        return [name, np.mean(added), min(added)]

    show(["Noise", "tv adds", "at worst"], map(row, NOISES))


@on_photographs
def damage(folder: Path | None, seed: int, crops: int) -> None:
    """The default's gain in dB over a damaged input, at σ of 0.5 or 2.

    The damage is put on the truth too, unless it is a fault of the sensor.
    """
    rng, pictures = np.random.default_rng(seed), list(photographs(folder)) * crops

    def row(kind: Callable[..., Spoiler]) -> list[object]:
        table = []
        for clean, truth, psf in random_crops(pictures, rng):
            spoil = kind(noisy := rng.normal(clean, rng.choice([0.5, 2])), rng)
            image, truth = spoil(noisy), truth if kind in OF_SENSOR else spoil(truth)
            results = (image, *(ar.restore(image, psf, screen=s) for s in (False, True)))
            table.append([psnr(each, truth, 255) for each in results])
        plain, ours = (np.array(table)[:, 1:] - np.array(table)[:, :1]).T
        return [
            kind.__name__.replace("_", " "),
            plain.mean(),
            ours.mean(),
            ours.min(),
            under(ours, -0.2),
        ]

    header = ["Damage", "`screen=False`", "default", "its worst", "0.2 dB under input"]
    show(header, map(row, FAMILIAR + FRESH))


@main.command()
@click.option("--seed", default=0, help="Draws the scenes, blurs and noise.")
def lookalikes(seed: int) -> None:
    """What the search for damage costs, in dB, on clean scenes with shot noise."""
    rng = np.random.default_rng(seed)

    def row(subject: Callable[..., np.ndarray]) -> list[object]:
        costs = []
        for photons, dark, form, _ in product((30, 300, 30_000), (0, 5), BLURS, range(8)):
            case = degrade(subject(rng), random_blur(form, rng)[0], boundary="free")
            gain = photons / case.image.max()
            problem = ar.Deblurring(rng.poisson(gain * case.image.clip(0) + dark), case.psf)
            truth = gain * case.truth + dark
            ours, plain = (psnr(problem.restore(screen=s), truth, 1) for s in (True, False))
            costs.append(plain - ours)
        return [subject.__name__, np.mean(costs), max(costs), under(-np.array(costs), -0.2)]

    show(["Scene", "cost of screening", "at worst", "over 0.2 dB"], map(row, SUBJECTS))


def shifted_psnr(image: np.ndarray, sharp: np.ndarray) -> float:
    """Without a margin of 20 pixels, at the best whole shift of up to 5."""
    inside = (slice(20, -20),) * 2
    shifts = product(range(-5, 6), repeat=2)
    return max(psnr(image[inside], np.roll(sharp, by, (0, 1))[inside], 1) for by in shifts)


@main.command()
@click.argument("folder", type=FOLDER)
def shake(folder: Path) -> None:
    """Mean PSNR on real camera shake: .npz files with arrays `blurred`, `psf` and `sharp`."""
    cases = [dict(np.load(path)) for path in sorted(folder.glob("*.npz"))]
    table = np.array(
        [
            scores(case["blurred"], case["psf"], lambda f, t=case["sharp"]: shifted_psnr(f, t))
            for case in cases
        ]
    )
    added = table[:, 5] - table[:, 2]
    header = ["blurred", "GCV", "auto", "best α", "tv adds", "at worst"]
    show(header, [[*table.mean(axis=0)[:4], added.mean(), added.min()]])


@main.command()
@click.argument("folder", type=FOLDER)
def floor(folder: Path) -> None:
    """What a floor gains: on a folder's bars_{blurred,psf,truth}.tif, and on simulated stars."""
    stack, psf, truth = (
        ar.images.read(folder / f"bars_{k}.tif") for k in ("blurred", "psf", "truth")
    )
    stacks = [stack, *(ar.restore(stack, psf, floor=level).image for level in (None, 0))]
    race = [
        _race(stack, psf, truth, *each)
        for each in product(("free", "periodic"), ("flat", "the data"))
    ]
    psf, sky = ar.images.psf("gaussian:1.5"), np.full((200, 200), 100.0)
    sky[40::40, 20::40] += 2.7 * 5 / psf.max()
    sky[60:150:40, 40:170:40] += 1000 / psf.max()
    field = degrade(sky, psf, 5, boundary="periodic", rng=0).image
    fields = (field, *(ar.restore(field, psf, floor=level).image for level in (None, "auto")))
    rows = [
        ["correlation", *(np.corrcoef(f.ravel(), truth.ravel())[0, 1] for f in stacks)],
        [
            "faint stars",
            *((f[40::40, 20::40].mean() - f[:30].mean()) / f[:30].std() for f in fields),
        ],
    ]
    show(["Case", "Input", "Linear", "With a floor"], rows)
    show(["Boundary", "floor, seconds", "Richardson–Lucy from", "steps", "seconds"], race)


def _race(
    stack: np.ndarray, psf: np.ndarray, truth: np.ndarray, boundary: str, start: str
) -> list[object]:
    """The floor's time, and what Richardson–Lucy takes to reach a correlation of 0.65."""
    run = partial(richardson_lucy, stack, psf, boundary, start)
    correlations = (np.corrcoef(scene.ravel(), truth.ravel())[0, 1] for scene in run())
    steps = next(step for step, value in enumerate(correlations, 1) if value >= 0.65)
    peer = Peer("Richardson–Lucy", lambda: list(islice(run(), steps - 1, steps)))
    ours, theirs = measure(
        Case("floor", partial(ar.restore, stack, psf, floor=0, boundary=boundary), [peer])
    )
    return [boundary, ours, start, steps, theirs]


def subjects() -> dict[str, list[np.ndarray]]:
    """The paper's scenes, and the middles of some photographs at the same size."""
    crops = [blurred_crop(each, "box:1", 128)[1] for each in photographs()]
    return {name: [scene(name)] for name in SCENES} | {"photographs": crops}


def degraded(
    truths: list[np.ndarray], boundary: str, draws: int = 1
) -> Iterator[ar.images.Degraded]:
    """Each truth under the paper's two masks and two levels of noise."""
    for seed, (truth, psf, sigma, _) in enumerate(
        product(truths, ("B1", "B2"), (2, 7), range(draws))
    ):
        yield degrade(truth, psf, sigma, boundary=boundary, rng=seed)


@main.command()
def double() -> None:
    """PSNR of Double Smoothing less that of single smoothing, in dB."""

    def margins(case: ar.images.Degraded) -> list[float]:
        def single(**options: object) -> float:
            return psnr(
                ar.restore(case.image, case.psf, boundary="periodic", **options), case.truth, 255
            )

        def twice(first: float | None = None, second: float | None = None) -> ar.DoubleSmoothing:
            return ar.double_smooth(
                case.image, case.psf, alpha_noise=first, alpha_blur=second, boundary="periodic"
            )

        chosen = twice()
        start = chosen.alpha_noise or 0.01, chosen.alpha_blur
        best = greatest(lambda *alphas: psnr(twice(*alphas), case.truth, 255), *start)
        return [
            psnr(chosen, case.truth, 255) - single(rule="GCV"),
            best - greatest(lambda alpha: single(alpha=alpha), start[0]),
        ]

    def row(name: str, truths: list[np.ndarray]) -> list[object]:
        by_gcv, at_best = np.array([margins(case) for case in degraded(truths, "periodic")]).T
        wins = [f"{(margin > 0).sum()} of {len(margin)}" for margin in (by_gcv, at_best)]
        return [name, by_gcv.mean(), wins[0], at_best.mean(), wins[1]]

    header = ["Scene", "both by GCV", "double wins", "both at their best", "double wins"]
    show(header, (row(*subject) for subject in subjects().items()))


@main.command()
def noise() -> None:
    """The error of `estimate_noise`, in per cent of the realised σ."""

    def row(name: str, truths: list[np.ndarray]) -> list[object]:
        cases = degraded(truths, "paper", draws=max(2, 20 // len(truths)))
        errors = 100 * np.array([ar.estimate_noise(c.image, c.psf) / c.sigma - 1 for c in cases])
        return [name, len(errors), errors.mean(), abs(errors).max()]

    show(["Scene", "cases", "mean error", "largest"], (row(*each) for each in subjects().items()))


if __name__ == "__main__":
    main()
