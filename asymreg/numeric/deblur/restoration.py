"""Restoring a blurred, noisy image."""

from __future__ import annotations

from asymreg.language.quantities import NamedRules
from asymreg.language.rules import Rule
from asymreg.numeric.deblur.problem import Deblurring
from asymreg.numeric.deblur.result import Restoration
from asymreg.numeric.threads import fft_workers


def restore(
    image: object,
    psf: object,
    rule: Rule | str = "auto",
    *,
    alpha: float | None = None,
    screen: bool | None = None,
    sigma: float | None = None,
    truth: object = None,
    boundary: str = "free",
    penalty: object = "laplacian",
    filter: str | None = None,
    floor: float | str | None = None,
    channel_axis: int | None = None,
    origin: object = None,
    rules: NamedRules | None = None,
    workers: int | None = None,
) -> Restoration:
    """Deblur an image: the scene f with the least ‖g − Hf‖² + α‖Lf‖².

    Parameters
    ----------
    image
        The data g: a signal, a picture or a stack. NaN and masked pixels are missing data.
    psf
        The blur H, with its origin at `size // 2`: an array, which is scaled to unit sum, or
        anything that `asymreg.images.psf` takes, such as `"gaussian:2"`.
    rule
        What chooses α: `"auto"`, which needs no σ and is safe when the noise is not white, or a
        `Rule`, a rule's name or a statement. A named rule gets no guard.
    alpha
        A fixed α = nλ in place of a rule. 0 gives the pseudo-inverse.
    screen
        Whether to look for data that the blur cannot have produced, such as captions, bars, hot
        pixels and banding, and not deblur them. Only `"auto"` does by default; False saves time.
    sigma
        The noise's standard deviation. A rule that needs it and lacks it uses `estimate_noise`.
    truth
        The sharp image, for TP and TE.
    boundary
        What lies outside the frame: `"free"` (unknown), `"reflect"` (the scene's mirror image)
        or `"periodic"` (the scene again, as in the paper).
    penalty
        L: `"laplacian"`, `"gradient"`, `"identity"`, or a stencil as an array. `"tv"` keeps
        edges: it is not linear, and takes its weight from the α chosen for the Laplacian.
    filter
        In place of Tikhonov's: `"iterated(2)"`, `"flow"`, `"landweber"`, `"pinsker(1)"`,
        `"cutoff"`, or a formula in x. Missing pixels and a free boundary's surroundings are then
        filled in first, by Tikhonov's filter with the same cutoff.
    floor
        A level that no value of the scene may be under, or `"auto"` for the image's background.
    channel_axis
        An axis that is not blurred; all its channels get one α. A last axis of up to four beyond
        the PSF's axes is taken as such.
    origin
        The PSF's origin, if it is not at `size // 2`: its indices, `"centroid"` or `"peak"`.
    rules
        Further rules, by name.
    workers
        Threads for the FFTs, as in `scipy.fft`.

    Returns
    -------
    Restoration
        Its `.image` is float32 for float32 input and otherwise float64, and is never rescaled or
        clipped.

    Examples
    --------
    >>> from asymreg.images import degrade, rmse, scene
    >>> blurred = degrade(scene("CIRCLES"), "disk:3", 2, boundary="free", rng=0)
    >>> result = restore(blurred.image, "disk:3")
    >>> rmse(result.image, blurred.truth) < 0.8 * rmse(blurred.image, blurred.truth)
    True
    """
    with fft_workers(workers):
        problem = Deblurring(
            image, psf, sigma=sigma, truth=truth, boundary=boundary, penalty=penalty, floor=floor,
            channel_axis=channel_axis, origin=origin, filter=filter,
        )  # fmt: skip
        return problem.restore(rule, alpha=alpha, screen=screen, rules=rules)
