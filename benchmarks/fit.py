"""How near the fitted theory comes to the deterministic λ of real spectra.

`python -m benchmarks.fit` prints the accuracy, in about a minute. As a part of `python -m
benchmarks` it times one fit.
"""

import itertools
from collections.abc import Iterator

import numpy as np
from skimage import color, data

import asymreg as ar
from asymreg.language.builtin import BUILT_IN
from asymreg.studies.fitting import fit_model
from asymreg.studies.results import CLOSE
from asymreg.studies.theory import Theory, number, theorem_ratio
from benchmarks.timing import Case

RULES = ("CHI", "EDF", "TE")
PHOTOGRAPHS = [
    "astronaut", "brick", "camera", "cell", "chelsea", "coffee", "coins", "grass", "gravel",
    "hubble_deep_field", "immunohistochemistry", "moon", "page", "retina", "rocket", "text",
]  # fmt: skip
BLURS = {
    "B1, B2": ["B1", "B2"],
    "Gaussian": ["gaussian:1.5", "gaussian:3"],
    "disk, box": ["disk:3", "disk:6", "box:7"],
    "motion": ["motion:9,0", "motion:21,60"],
}
SIGMAS = (1, 2, 7)


def pictures() -> Iterator[np.ndarray]:
    yield from (ar.images.scene(name) for name in ("PLANES", "CIRCLES"))
    for name in PHOTOGRAPHS:
        pixels = getattr(data, name)()
        yield 255 * color.rgb2gray(pixels) if pixels.ndim == 3 else pixels


def spectrum_of(truth: np.ndarray, psf: str, sigma: float) -> ar.Spectrum:
    return ar.Deblurring(truth, psf, sigma=sigma, truth=truth, boundary="periodic").spectrum


def factors(spectrum: ar.Spectrum) -> np.ndarray:
    """By what factor the fitted theory, then the Theorem, misses each rule's λ over TP's."""
    real = {name: ar.choose(name, spectrum, expected=True).lam for name in (*RULES, "TP")}
    try:
        fit = fit_model(spectrum)
    except ar.UnsupportedError:
        return np.full((2, len(RULES)), np.inf)
    theory = Theory(fit.model, fit.n, {name: fit.restated(BUILT_IN[name]) for name in real})
    fitted = {name: number(theory.asymptotic(name)) or np.inf for name in real}
    predictions = [
        [fitted[name] / fitted["TP"] for name in RULES],
        [theorem_ratio(BUILT_IN[name], fit.nu) for name in RULES],
    ]
    return np.exp(abs(np.log(np.divide(predictions, [real[name] / real["TP"] for name in RULES]))))


def line(label: str, misses: np.ndarray) -> str:
    """A case with no prediction counts as a miss."""
    shares, medians = (misses <= CLOSE).mean(axis=0), np.median(misses, axis=0) - 1
    cells = (f"{s:.0%}, {m:.1%}".replace("inf%", "∞") for s, m in zip(shares, medians, strict=True))
    return (
        f"| {label} | {len(misses)} | {' | '.join(cells)} | {(misses <= CLOSE).all(1).mean():.0%} |"
    )


def main() -> None:
    print(f"Share of cases within a factor {CLOSE}, and the median error.\n")
    print(f"| Blur | Cases | {' | '.join(f'{name}/TP' for name in RULES)} | All three |")
    print("| --- " * (len(RULES) + 3) + "|")
    found = []
    for family, psfs in BLURS.items():
        # The levels of noise take turns, so that each picture and each blur meets them all.
        settings = itertools.product(enumerate(pictures()), enumerate(psfs))
        misses = [
            factors(spectrum_of(truth, psf, SIGMAS[(j + k) % len(SIGMAS)]))
            for (j, truth), (k, psf) in settings
        ]
        print(line(family, np.array(misses)[:, 0]), flush=True)
        found += misses
    print(line("all", np.array(found)[:, 0]))
    print(line("all, by the Theorem instead", np.array(found)[:, 1]))


def cases() -> Iterator[Case]:
    camera = data.camera()
    yield Case("fit the model to a 512² picture", lambda: fit_model(spectrum_of(camera, "B2", 2)))


if __name__ == "__main__":
    main()
