"""What a comparison says in words. Every judgement here is read off the result's numbers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence

from asymreg.images.arrays import shape_text
from asymreg.report import blocks as b
from asymreg.report.numbers import latex_number, scientific, significant
from asymreg.studies.fitting import Fit
from asymreg.studies.results import CLOSE, Comparison, Experiment, Row
from asymreg.studies.theory import YARDSTICK
from asymreg.studies.window import TOLERANCE

_B1 = b.Formula("b1", "b_1")
_AGREEMENT = 0.02

INTRODUCTION = b.Paragraph(
    "Each rule for choosing the smoothing parameter λ is stated once, and worked out in three "
    "ways: as a formula for large n, as an exact sum, and on a noisy picture. The rules and the "
    "experiments are those of J. W. Kay, “A comparison of smoothing parameter choices in image "
    "restoration”."
)
THEOREM = b.Paragraph(
    (
        "Derived from the statements above, for ",
        b.Formula("m_i^2 = n/(c*i^nu)", r"m_i^2 = n c^{-1} i^{-\nu}"),
        " and a signal so smooth that the sums ",
        b.Formula("b_k = c^k*sum(i^(k*nu)*h_i^2)", r"b_k = c^k \sum_i i^{k\nu} h_i^2"),
        " are finite.",
    )
)
PUZZLE = b.Paragraph(
    "The paper's theory says that EDF over-smooths and that TP and TE differ. Its experiments find "
    "that EDF under-smooths and that TP and TE agree. The Theorem assumes a smooth scene, so here "
    "each picture also gets the theory of a model fitted to it. The scenes are built to the "
    "paper's description, and its fixed “λ” are values of α = nλ."
)
RATIOS_CAPTION = "Each rule's λ over TP's: by the fitted theory, exactly, and from noisy data."
FIT_CAPTION = (
    "The real spectrum (points) and the fitted powers (lines). The fit is made where the filter "
    "cuts off, and need not hold far from there."
)


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def setting(experiment: Experiment, named: bool) -> b.Paragraph:
    setup = experiment.setup
    size = shape_text(setup.shape) + " samples" * (len(setup.shape) == 1)
    size += f", {setup.channels} channels" * (setup.channels > 1)
    if experiment.theory and experiment.is_model:
        return b.Paragraph(
            (
                f"A blur and a scene of {size} pixels, built to have the spectrum of ",
                _model(experiment),
                ".",
            )
        )
    noise = f"σ = {significant(setup.sigma)}" + " (estimated)" * setup.is_sigma_estimated
    done = f"{'blurred' if experiment.has_truth else 'came blurred'} with {setup.psf}, noise of"
    how = f"{setup.boundary} boundary, {setup.penalty.replace('lap', 'Lap')} penalty"
    name = (b.Mark(setup.name), ": ") if named else ()
    return b.Paragraph((*name, f"{size}, {done} {noise}; {how}."))


def _model(experiment: Experiment) -> b.Formula:
    assert experiment.theory is not None
    model = experiment.theory.model
    return b.Formula(model.description, model.latex)


def fitted_model(fit: Fit) -> b.Paragraph:
    powers = (
        ("m_i^2/n", r"m_i^2/n", 1 / fit.c, -fit.nu),
        ("h_i^2", "h_i^2", fit.scale, -fit.s),
    )
    spectrum, signal = (
        b.Formula(
            f"{plain} = {scale:.3g}*i^{power:g}",
            f"{latex} = {latex_number(significant(scale))}\\,i^{{{power:g}}}",
        )
        for plain, latex, scale, power in powers
    )
    return b.Paragraph(
        (
            "In standard form the picture resembles the model with ", spectrum, " and ", signal,
            f", near i = {fit.cutoff:,.0f} of {fit.n:,}. A rule that weighs by the picture's own "
            "units, as TE does, is derived with those weights.",
        )
    )  # fmt: skip


def findings(experiment: Experiment, brief: bool) -> Iterator[b.Paragraph]:
    if experiment.is_model:
        yield b.Paragraph(_agreement(experiment.rows))
    elif isinstance(experiment.fit, Fit):
        yield b.Paragraph(_regime(experiment.fit, experiment.rows, brief))
        yield from map(b.Paragraph, _accuracy(experiment, brief))
    elif experiment.fit:
        yield b.Paragraph((b.Mark("No theory applies.", "doubt"), f" {experiment.fit}"))
    if experiment.has_truth:
        yield b.Paragraph(_window(experiment) + _parting(experiment.rows))
    for note in dict.fromkeys(note for row in experiment.rows for note in row.notes):
        yield b.Paragraph(note)


def _agreement(rows: Sequence[Row]) -> b.Text:
    def gaps(name: str) -> list[float]:
        pairs = ((getattr(row, name), row.exact) for row in rows)
        return [abs(value / exact - 1) for value, exact in pairs if value and exact]

    if not (fft := gaps("fft")):
        return "No rule has an exact λ on this model."
    agree = max(fft) <= _AGREEMENT
    verdict = (
        b.Mark("The layers agree.", "good") if agree else b.Mark("The layers differ.", "doubt")
    )
    said = f" The FFT's deterministic λ is within {max(fft):.2%} of the exact sums' for every rule"
    if not agree:
        said += ", for a picture's frequencies come in equal pairs and this model's terms do not"
    if leading := gaps("asymptotic"):
        said += f". The leading term is within {max(leading):.1%} of them at this n"
    return verdict, f"{said}."


def _regime(fit: Fit, rows: Sequence[Row], brief: bool) -> b.Text:
    nu = b.Formula(f"ν = {fit.nu:g}", rf"\nu = {fit.nu:g}")
    found = " Near the cutoff the blur and the penalty have ", nu
    at_tp, below = (_power_of_lam(order) for order in fit.bias_orders)
    if fit.theorem_applies:
        return (
            b.Mark("The Theorem applies.", "good"), found, ", and the picture is smooth: the sum ",
            _B1, " has all but converged there. The bias grows like ", at_tp, " at TP's λ and ",
            below, " at a tenth of it, where the Theorem has ", _power_of_lam(2), ".",
        )  # fmt: skip
    verdict = b.Mark("The Theorem does not apply.", "doubt")
    if fit.is_smooth:
        share = f", but the filter passes {min(fit.cutoff / fit.n, 1):.0%} of all frequencies"
        return verdict, found, share, ", where the Theorem needs a small share."
    s = b.Formula(f"s = {fit.s:g}", f"s = {fit.s:g}")
    return (
        verdict, found, ", and the picture has ", s, ", where a finite ", _B1, " needs ",
        b.Formula("s > ν + 1", r"s > \nu + 1"), ". Fine detail makes the bias grow like ", at_tp,
        " and not like the Theorem's ", _power_of_lam(2), ".", _reversals(rows),
        "" if brief else " Read the fitted theory, which is derived for this ν and s.",
    )  # fmt: skip


def _power_of_lam(power: float) -> b.Formula:
    return b.Formula(f"λ^{round(power, 2):g}", rf"\lambda^{{{round(power, 2):g}}}")


def _reversals(rows: Sequence[Row]) -> str:
    """Where the fitted theory overturns the Theorem, and the picture bears it out."""
    found = []
    for row in rows:
        limit, fitted, real = row.theorem_ratio, row.asymptotic_ratio, row.exact_ratio
        if limit is None or not fitted or not real or row.is_missed:
            continue
        if limit in (0, math.inf) and 1 / CLOSE < real < CLOSE:
            found.append(f"why {row.rule} stays close to TP")
        elif 1.05 < limit < math.inf and max(fitted, real) < 1:
            found.append(f"why {row.rule} smooths less than TP")
    return f" That is {_listed(found)}." if found else ""


def _accuracy(experiment: Experiment, brief: bool) -> Iterator[b.Text]:
    def by_factor(rows: Iterable[Row]) -> str:
        return _listed(f"{row.rule} by a factor of {significant(row.miss, 2)}" for row in rows)

    misses = [row for row in experiment.rows if row.is_missed]
    if unlike := [row for row in misses if row.rule not in experiment.too_early]:
        yield (
            b.Mark("Too far from a power law.", "doubt"),
            f" The fitted theory misses {by_factor(unlike)}: over the frequencies that matter "
            "there, this blur and picture do not keep to one power. Trust the exact column.",
        )
    if early := [row for row in misses if row.rule in experiment.too_early]:
        yield (
            b.Mark("A leading term is not enough here.", "doubt"),
            f" The fitted theory misses {by_factor(early)}, though the fitted model's exact sums "
            "come close. Trust the exact column.",
        )
    if not misses and not brief:
        worst = max(row.miss or 1 for row in experiment.rows)
        within = math.ceil(100 * (worst - 1))
        yield f"Each of the fitted theory's ratios is within {within}% of the exact one."


def _window(experiment: Experiment) -> str:
    curve, (data, unsmoothed, *fixed) = experiment.curve, experiment.baselines
    low, high = curve.window
    alphas = (significant(end * experiment.setup.n, 2) for end in curve.window)
    span = f"from {scientific(low, 2)} to {scientific(high, 2)} (α from {' to '.join(alphas)})"
    if low and high < math.inf:
        span += f", a factor of {significant(high / low, 2)}"
    errors = [
        f"{significant(curve.least)} at best",
        *(f"{significant(row.rmse)} at the paper's {row.rule}" for row in fixed[:1]),
        *(f"{significant(row.rmse)} at {row.rule}" for row in fixed[1:]),
        f"{significant(data.rmse)} in the data",
        f"{significant(unsmoothed.rmse)} with no smoothing",
    ]
    return f"The window of good λ runs {span}. The RMSE is {_listed(errors)}."


def _parting(rows: Sequence[Row]) -> str:
    tp = next(row for row in rows if row.rule == YARDSTICK.label)
    if tp.in_window is not False:
        return ""
    return " TP, which aims at the blurred picture and not at the sharp one, is outside the window."


def captions(experiment: Experiment) -> dict[str, b.Text]:
    """For each panel's label."""
    found: dict[str, b.Text] = {panel.label: b.Mark(panel.label) for panel in experiment.panels}
    for row in (*experiment.rows, *experiment.baselines):
        facts = [f"α = {significant(row.alpha)}"] if row in experiment.rows else []
        facts += [] if row.rmse is None else [f"RMSE {significant(row.rmse)}"]
        unbroken = (fact.replace(" ", "\N{NO-BREAK SPACE}") for fact in facts)
        found[row.rule] = b.Mark(row.rule), " ", b.Mark(", ".join(unbroken), "muted")
    return found


def key(comparison: Comparison) -> Iterator[b.Text]:
    """What the columns mean."""
    experiments = comparison.experiments
    if not experiments[0].has_truth:
        yield b.Mark("α"), " is nλ. With no truth there is no error to measure: judge by eye."
        yield b.Mark("kept"), " is the share of the data's degrees of freedom that is restored."
        yield b.Mark("residual"), " is the RMS of the data less the re-blurred restoration."
        return
    yield b.Mark("/TP"), " is a λ over TP's in the same column. α is nλ."
    if experiments[0].is_model:
        yield b.Mark("asymptotic"), " is the derived leading term, at this n."
    if any(isinstance(each.fit, Fit) for each in experiments):
        yield (
            b.Mark("Theorem"), " is the limit for a smooth scene at the fitted ν, with TE in the "
            "standard form (2.5); ",
            b.Mark("fitted theory"), " is the leading term for the fitted ν and s. The fit is "
            "made at TP's λ and uses the truth, so it explains a choice and does not make one.",
        )  # fmt: skip
    yield (
        b.Mark("TP"), " has the least error in the blurred picture, and ", b.Mark("TE"),
        " in the picture itself. Both need the truth.",
    )  # fmt: skip
    yield b.Mark("exact"), " is the deterministic λ, with the noise replaced by its expectation."
    yield (
        b.Mark("window"),
        f" says whether the RMSE is within {TOLERANCE - 1:.0%} of the least that any λ gives.",
    )
