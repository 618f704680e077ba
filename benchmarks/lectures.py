"""The lectures' sliders: the time from a new value to the PNG that the browser is sent."""

from collections.abc import Iterator
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import jupytext
import matplotlib
from IPython.core.interactiveshell import InteractiveShell
from matplotlib import pyplot

from benchmarks.timing import Case, budget

LECTURES = Path(__file__).parents[1] / "notebooks"


def up_to_the_slider(source: Path) -> dict[str, Any]:
    """The names that a lecture has defined when its slider appears."""
    names: dict[str, Any] = {"display": lambda *_, **__: None}
    with redirect_stdout(StringIO()):
        for cell in jupytext.read(source).cells:
            if cell.cell_type == "code":
                exec(cell.source, names)
                pyplot.close("all")
            if "slider" in cell.metadata.get("tags", []):
                break
    return names


def cases() -> Iterator[Case]:
    matplotlib.use("agg")
    encode = InteractiveShell.instance().display_formatter.format
    with matplotlib.rc_context(fname=LECTURES / "matplotlibrc"):
        for source in sorted(LECTURES.glob("[0-9]*.md")):
            names = up_to_the_slider(source)
            yield Case(
                f"slider: {source.stem}",
                lambda names=names: encode(names["redraw"](names["slider"].value)),
                [budget(0.1)],
                repeats=10,
            )
