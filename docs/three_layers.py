"""Draw the README's picture: `python docs/three_layers.py`. Every number in it is computed here."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import asymreg as ar
from asymreg.language.builtin import BUILT_IN
from asymreg.report.style import GREY, log_axis, rule_style, tidy_axes

RULES = ("CHI", "EDF", "GCV")
MODEL = ar.Model(nu=2, signal="i^-8")


def symbolic(panel):
    ax = panel.add_subplot()
    ax.set_axis_off()
    for name, height in zip(RULES, (0.93, 0.56, 0.19), strict=True):
        colour, ratio = rule_style(name)["color"], ar.derive(f"{name}/TP")
        ax.text(0.02, height, name, color=colour, weight="bold", fontsize=12)
        ax.text(0.2, height, BUILT_IN[name].statement, family="monospace", fontsize=10.5)
        formula = rf"${ratio.quantity_latex} \to {ratio.latex}$".replace(r"\frac", r"\dfrac", 2)
        ax.text(0.2, height - 0.16, formula, fontsize=14, math_fontfamily="cm")


def exact(panel):
    ax = tidy_axes(panel.add_subplot())
    sizes = [10**k for k in range(1, 11)]
    for name in RULES:
        style, limit = rule_style(name), float(ar.derive(f"{name}/TP", MODEL).limit)
        values = [float(ar.solve(f"{name}/TP", MODEL, n=n).value) for n in sizes]
        ax.axhline(limit, color=style["color"], linestyle=":", linewidth=1)
        ax.plot(sizes, values, ms=5, linewidth=1.2, **style)
        ax.text(sizes[-1], limit + 0.07, f"{name} → {limit:.2f}", color=style["color"], ha="right")
    ax.set(xlabel="n", ylabel="λ over TP's, at ν = 2", ylim=(0.5, 3.1))
    log_axis(ax, "x")


def numeric(panel):
    truth = ar.images.scene("GALAXY")
    data = ar.images.degrade(truth, "B2", 20, rng=0)
    problem = ar.Deblurring(data.image, "B2", sigma=data.sigma, truth=truth, boundary="periodic")
    shown = [("blurred and noisy", GREY, data.image)]
    for name in RULES:
        result = problem.restore(name)
        ratio = result.alpha / problem.choose("TP")[0]
        shown.append((f"{name}: {ratio:.2f} × TP's λ", rule_style(name)["color"], result.image))
    for ax, (title, colour, image) in zip(np.ravel(panel.subplots(2, 2)), shown, strict=True):
        ax.imshow(image, cmap="magma", vmin=-25, vmax=230)
        ax.set_title(title, color=colour, fontsize=9.5, pad=3)
        ax.set_axis_off()


def main():
    figure = Figure((11.5, 4.1), dpi=140, layout="constrained")
    panels = figure.subfigures(1, 3, width_ratios=(1, 1.1, 0.95), wspace=0.04)
    titles = ("Symbolic: the formula", "Exact: the sums, at any n", "Numeric: on an image")
    for panel, title, draw in zip(panels, titles, (symbolic, exact, numeric), strict=True):
        panel.suptitle(title, fontsize=13, weight="bold", x=0.02, ha="left")
        draw(panel)
    figure.savefig(Path(__file__).with_name("three-layers.png"), bbox_inches="tight")


if __name__ == "__main__":
    main()
