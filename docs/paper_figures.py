"""Draw the figures and print the table of paper.md: `python docs/paper_figures.py`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import asymreg as ar
from asymreg.report.numbers import percent, significant
from asymreg.report.style import tidy_axes
from asymreg.report.views.comparison.plots import draw_error

HERE = Path(__file__).parent


def windows():
    figure = Figure((9, 6.4), dpi=120, layout="constrained")
    for ax, scene in zip(np.ravel(figure.subplots(2, 2)), ar.images.SCENES, strict=True):
        draw_error(ar.compare(scene).experiments[0], tidy_axes(ax))
        ax.set_title(scene, loc="left", fontsize=11, weight="bold")
    figure.savefig(HERE / "paper-windows.png")


def scatter():
    told, nominal = (ar.simulate(noise_level=level) for level in ("realised", "nominal"))
    figure = Figure((9, 4.2), dpi=120, layout="constrained")
    titles = ("told the noise's realised σ", "told only its nominal σ")
    axes = figure.subplots(1, 2, sharey=True)
    for ax, study, title in zip(axes, (told, nominal), titles, strict=True):
        study.plot(tidy_axes(ax)).set_title(title, loc="left", fontsize=11)
    axes[0].get_legend().remove()
    figure.savefig(HERE / "paper-scatter.png")
    for scene in ar.images.SCENES:
        cells = (
            f"{significant(row['over_tp_median'])} ({percent(row['in_window'])})"
            for row in told.summary
            if row["scene"] == scene and row["rule"] != "TP"
        )
        print(f"| {scene} | {' | '.join(cells)} |")


if __name__ == "__main__":
    windows()
    scatter()
