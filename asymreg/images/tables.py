"""A PSF as a table of numbers, as people and spreadsheets write one."""

import csv
import re
from pathlib import Path

import numpy as np

from asymreg.errors import InputError
from asymreg.images.arrays import Array

MAX_TABLE_BYTES = 2**26
_DECIMAL = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_NUMBER = re.compile(rf"({_DECIMAL}|[-+]?inf|nan)(?:/(0*[1-9]\d*))?", re.I)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
_COMMENT = re.compile(r"#(?![A-Z/0]+[!?]|N/A).*")  # Not a spreadsheet's #DIV/0!
_DECIMAL_COMMAS = re.compile(r"\d,\d[^,\s]*\s+[-+]?\d")
_STARTS_WITH_NUMBER = re.compile(r"""[\s"',;|]*[-+.]*\d""")
_BETWEEN_ROWS = re.compile(r"(?:\][\s,;]*\[|;)(?=\s*[-+−.\d])")
_PLAIN = str.maketrans("−\xa0[]", "-   ")

Row = tuple[int, list[str]]
"""A line's number, and its cells."""


def read_table(path: Path) -> Array:
    """Rows of numbers, parted by commas, semicolons, tabs or spaces.

    Blank lines, comments after `#`, and lines of words above the numbers are passed over.
    """
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path} is too large: a table may have {MAX_TABLE_BYTES >> 20} MiB.")
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError(f"{path} is neither an image nor UTF-8 text; save it as one of those.")
    try:
        lines = [row.translate(_PLAIN) for line in text.splitlines() for row in _rows_on(line)]
        separator = _separator(lines)
        rows = _below_headings(_rows(lines, separator))
        _refuse_thousands([cell for _, cells in rows for cell in cells], separator)
        return _numbers(rows)
    except (InputError, csv.Error) as error:
        raise InputError(f"Cannot read the table {path}: {error}.") from None


def _rows_on(line: str) -> list[str]:
    """In brackets one line may hold several rows, as Python and MATLAB write them."""
    line = _COMMENT.sub("", line)
    return _BETWEEN_ROWS.split(line) if line.lstrip().startswith("[") else [line]


def _separator(lines: list[str]) -> str:
    """The widest line of numbers settles it. A comma can be a decimal mark, so it ranks last."""
    numeric = (line.strip().strip(";") for line in lines if _STARTS_WITH_NUMBER.match(line))
    sample = max(numeric, key=len, default="")
    separator = next((each for each in ";\t|," if each in sample), " ")
    if separator == "\t" and re.search(r",\s", sample):
        return ","
    return " " if separator == "," and _DECIMAL_COMMAS.search(sample) else separator


def _rows(lines: list[str], separator: str) -> list[Row]:
    rows = []
    for number, line in enumerate(lines, 1):
        if separator in " \t":
            cells = line.split() if separator == " " else re.split("\t+", line)
        else:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        cells = [cell.strip(" \t'\";") for cell in cells]
        if filled := [at for at, cell in enumerate(cells) if cell]:
            rows.append((number, cells[filled[0] : filled[-1] + 1]))
    return rows


def _below_headings(rows: list[Row]) -> list[Row]:
    start = next((at for at, (_, cells) in enumerate(rows) if any(map(_parse, cells))), None)
    if start is None:
        raise InputError("it has no numbers")
    return rows[start:]


def _refuse_thousands(cells: list[str], separator: str) -> None:
    """1,400 has two readings, and so has 1.400 among whole numbers where commas are decimal."""
    for mark in ",." if separator == ";" else ",":
        marked = [cell for cell in cells if mark in cell]
        is_fixed_point = mark == "." and len(marked) == len(cells)
        if marked and not is_fixed_point and all(map(_THOUSANDS.fullmatch, marked)):
            raise InputError(
                f"'{marked[0]}' may hold a decimal mark or a thousands mark; "
                "part the cells with commas, and use points for decimals alone"
            )


def _numbers(rows: list[Row]) -> Array:
    table = []
    for number, cells in rows:
        parsed = [_parse(cell) for cell in cells]
        if None in parsed:
            cell = cells[parsed.index(None)]
            problem = f"'{cell[:30]}', which is not a number" if cell else "an empty cell"
            raise InputError(f"line {number} has {problem}")
        if len(cells) != len(rows[0][1]):
            raise InputError(
                f"line {number} has {len(cells)} numbers and line {rows[0][0]} has "
                f"{len(rows[0][1])}; keep only the PSF's values, and put # before anything else"
            )
        table.append([float(each[1]) / float(each[2] or 1) for each in parsed if each])
    values = np.array(table)
    _refuse_labels(values)
    return values


def _parse(cell: str) -> re.Match[str] | None:
    return _NUMBER.fullmatch(cell.replace(",", "."))


def _refuse_labels(values: Array) -> None:
    """pandas and R number rows and columns unless told not to, which would pass for weights."""
    for table, what in [(values, "row"), (values.T, "column")]:
        labels = table[0]
        counts = labels[0] in (0, 1) and (np.diff(labels) == 1).all()
        if counts and len(labels) >= 3 and len(table) > len(labels):
            raise InputError(
                f"its first {what} counts {labels[0]:g}, {labels[1]:g}, … like labels; remove it, "
                "or save the PSF as .npy if those are its values"
            )
