"""The plots of a comparison."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from asymreg.report import blocks as b
from asymreg.report.style import BLUE, GREY, INK, RED, SHADE, literal, log_axis, rule_style
from asymreg.studies.fitting import Fit
from asymreg.studies.results import Experiment
from asymreg.studies.trial import DATA, TRUTH

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def error_figure(experiment: Experiment) -> b.Figure:
    caption = (
        "The restoration's error against λ, with each rule's choice. The window is shaded."
        if experiment.has_truth
        else "How much of the data each λ leaves unexplained."
    )
    return b.Figure(partial(draw_error, experiment), caption)


def draw_error(experiment: Experiment, ax: Axes) -> None:
    curve, measure = experiment.curve, "rmse" if experiment.has_truth else "residual"
    ax.plot(curve.lam, curve.rmse, color=INK, linewidth=1.3)
    chosen = [row for row in experiment.rows if row.lam]
    for k, row in enumerate(chosen):
        # Rules often coincide, so each marker is a little smaller than the one under it.
        size, style = 12 - 5 * k / max(len(chosen) - 1, 1), rule_style(row.rule)
        point = row.lam or 0, getattr(row, measure)
        ax.plot(*point, linestyle="", ms=size, mec="white", mew=0.7, label=row.rule, **style)
    fixed = [(row.lam, row.rmse) for row in experiment.baselines if row.lam]
    if fixed:
        ax.plot(*zip(*fixed, strict=True), "o", color=INK, mfc="white", ms=5, label="fixed α")
    if experiment.has_truth:
        ax.axvspan(*np.clip(curve.window, curve.lam[0], curve.lam[-1]), color=SHADE, zorder=0)
        highest = max([2 * curve.least, *(1.15 * (row.rmse or 0) for row in chosen)])
        highest = min(max([highest, *(1.1 * (rmse or 0) for _, rmse in fixed)]), curve.rmse.max())
        ax.set_ylim(curve.least * (curve.least / highest) ** 0.08, highest)
        inside = np.flatnonzero(curve.rmse <= highest)
        ax.set_xlim(*curve.lam[np.clip(inside[[0, -1]] + [-1, 1], 0, len(curve.lam) - 1)])
    elif np.isfinite(experiment.setup.sigma):
        ax.axhline(experiment.setup.sigma, color=GREY, linestyle=":", label="σ")
    ax.set(xlabel="λ", ylabel="RMSE" if experiment.has_truth else "RMS of the residual")
    log_axis(ax, "x")
    if curve.rmse.min() > 0:
        log_axis(ax, "y")
    _legend(ax)


def _legend(ax: Axes, columns: int = 6) -> None:
    labels = ax.get_legend_handles_labels()[1]
    widest = max(map(len, labels), default=1)
    if labels:
        ax.legend(
            frameon=False, fontsize=9, loc="lower left", bbox_to_anchor=(-0.02, 1), borderaxespad=0,
            ncols=max(1, min(columns, 66 // (widest + 4))), handletextpad=0.3, columnspacing=0.8,
            handlelength=1.5,
        )  # fmt: skip


def convergence_figure(experiment: Experiment) -> b.Figure:
    model = "model" if experiment.is_model else "fitted model"
    caption = (
        f"The {model}'s exact λ over its leading term, as n grows. The dotted line is at this n."
    )
    return b.Figure(partial(_draw_convergence, experiment), caption)


def _draw_convergence(experiment: Experiment, ax: Axes) -> None:
    assert experiment.theory is not None
    for label, ratios in experiment.theory.convergence.items():
        sizes = np.array(list(ratios), float)
        ax.plot(sizes, list(ratios.values()), ms=5, linewidth=1.2, label=label, **rule_style(label))
    ax.axhline(1, color=GREY, linewidth=0.8, zorder=0)
    ax.axvline(experiment.theory.n, color=GREY, linestyle=":", zorder=0)
    ax.set(xlabel="n", ylabel="exact λ / asymptotic λ")
    ax.ticklabel_format(axis="y", useOffset=False)
    log_axis(ax, "x")
    _legend(ax)


def draw_fit(fit: Fit, ax: Axes) -> None:
    i, alpha, variance = fit.profile.index, fit.n * fit.lam, fit.sigma**2
    ratio = fit.n / fit.c * i**-fit.nu
    series = (
        (f"blur / smoothing, ν = {fit.nu:g}", BLUE, "o", fit.profile.ratio / alpha, ratio / alpha),
        (
            f"signal / noise, s = {fit.s:g}", RED, "s",
            fit.profile.energy / variance, ratio * fit.scale * i**-fit.s / variance,
        ),
    )  # fmt: skip
    for label, colour, marker, real, fitted in series:
        ax.plot(i, real, marker, color=colour, ms=3, label=label)
        ax.plot(i, fitted, color=colour, linewidth=1)
    ax.axvline(fit.cutoff, color=GREY, linestyle=":", zorder=0)
    ax.axhline(1, color=GREY, linewidth=0.8, zorder=0)
    ax.set(xlim=(max(fit.cutoff / 100, 0.8), min(fit.cutoff * 30, 1.2 * fit.n)), ylim=(1e-6, 1e7))
    ax.set_xlabel("i, the frequencies in order (dotted: the cutoff)")
    log_axis(ax, "x")
    log_axis(ax, "y")
    _legend(ax)


def draw_signals(experiment: Experiment, ax: Axes) -> None:
    rules = {row.rule for row in experiment.rows}
    for panel in experiment.panels:
        place = np.linspace(0, experiment.setup.shape[0] - 1, len(panel.whole))
        if panel.label in rules:
            colour = rule_style(panel.label)["color"]
            ax.plot(place, panel.whole[:, 0], color=colour, linewidth=1, label=panel.label)
        elif panel.label in (TRUTH, DATA):
            line = "k-" if panel.label == TRUTH else "k."
            ax.plot(place, panel.whole[:, 0], line, ms=1.5, linewidth=1.5, label=panel.label)
    ax.set_xlabel("sample")
    _legend(ax, 8)


def draw_ratios(experiments: Sequence[Experiment], ax: Axes) -> None:
    """Each rule's λ over TP's, by the three layers, in every experiment."""
    kinds = {"asymptotic": "_", "exact": "o", "lam": "x"}
    for band, experiment in enumerate(experiments):
        for k, row in enumerate(experiment.rows):
            x = band + 0.7 * ((k + 0.5) / len(experiment.rows) - 0.5)
            colour = rule_style(row.rule)["color"]
            for kind, marker in kinds.items():
                ratio = getattr(row, f"{kind}_ratio") or np.nan
                size = 12 if marker == "_" else 6
                ax.plot(x, ratio, marker, color=colour, mfc="none", ms=size, mew=1.4)
            if not band:
                ax.plot([], [], "s", color=colour, label=row.rule)
    for label, marker in zip(("theory", "exact", "data"), kinds.values(), strict=True):
        ax.plot([], [], marker, color=INK, mfc="none", label=label)
    ax.axhline(1, color=GREY, linewidth=0.8, zorder=0)
    ax.set_xticks(range(len(experiments)), [literal(each.setup.name) for each in experiments])
    ax.set_ylabel("λ over TP's")
    log_axis(ax, "y")
    _legend(ax, 8)
