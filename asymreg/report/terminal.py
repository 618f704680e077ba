"""Blocks as lines of text."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, zip_longest

from asymreg.report import blocks as b

WIDTH = 88
_GAP = "  "
_ALIGN = {"l": "<", "r": ">"}
_NARROWEST_PROSE = 24
_ANSI = {"strong": 1, "muted": 2, "code": 0, "good": 32, "doubt": 33, "bad": 31}
# A file's name may hold an escape sequence, which a terminal would obey.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_NO_BREAK = "\N{NO-BREAK SPACE}"


def render(
    blocks: Iterable[b.Block], *, width: int = WIDTH, colour: bool = False, unfold: bool = False
) -> str:
    return "\n\n".join(_Terminal(width, colour, unfold).parts(blocks))


def _printable(words: str) -> str:
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", words)


def _wrapped(text: b.Text, width: int, lead: str = "") -> list[str]:
    """Lines that break between words, and never inside a formula."""
    words = "".join(
        piece.plain.replace(" ", _NO_BREAK) if isinstance(piece, b.Formula) else b.plain(piece)
        for piece in b.pieces(text)
    )
    wrapper = textwrap.TextWrapper(
        max(width, 1), lead, " " * len(lead), break_long_words=False, break_on_hyphens=False
    )
    return [line.replace(_NO_BREAK, " ") for line in wrapper.wrap(_printable(words))] or [""]


@dataclass(frozen=True)
class _Terminal:
    width: int
    colour: bool
    unfold: bool

    def parts(self, blocks: Iterable[b.Block]) -> Iterator[str]:
        for block in b.shown_in("terminal", blocks):
            match block:
                case b.Heading(text, level):
                    lines = _wrapped(text, self.width)
                    rule = ["═" * max(map(len, lines))] if level == 1 else []
                    yield "\n".join([*self.toned(lines, b.Mark(b.plain(text))), *rule])
                case b.Paragraph(text):
                    yield self.prose(text)
                case b.Listing(lines):
                    yield _printable(lines)
                case b.Formula(plain):
                    yield _printable(plain)
                case b.Bullets(items, numbered) if items:
                    yield "\n".join(
                        self.prose(item, f"{number}. " if numbered else "- ")
                        for number, item in enumerate(items, 1)
                    )
                case b.Table(rows=rows, caption=caption) if rows:
                    yield "\n".join(line.rstrip() for line in self.table(block))
                    if caption:
                        yield self.prose(caption)
                case b.Folded(title, inner) if self.unfold:
                    yield from self.parts([b.Heading(title, 2), *inner])

    def toned(self, lines: Sequence[str], text: b.Text) -> list[str]:
        """Wrapping and padding change only white space, so the rest is `text`, in its order."""
        tones = (
            _ANSI[piece.tone] if isinstance(piece, b.Mark) and self.colour else 0
            for piece in b.pieces(text)
            for _ in "".join(_printable(b.plain(piece)).split())
        )
        return [
            "".join(
                f"\x1b[{tone}m{''.join(run)}\x1b[0m" if tone else "".join(run)
                for tone, run in groupby(
                    line, lambda letter: 0 if letter.isspace() else next(tones)
                )
            )
            for line in lines
        ]

    def prose(self, text: b.Text, lead: str = "") -> str:
        return "\n".join(self.toned(_wrapped(text, self.width, lead), (lead, text)))

    def table(self, table: b.Table) -> Iterator[str]:
        widths = self.column_widths(table)

        def lines(row: Sequence[b.Text]) -> Iterator[str]:
            wrapped = zip_longest(*map(_wrapped, row, widths), fillvalue="")
            cells = zip(zip(*wrapped, strict=True), widths, table.sides, row, strict=True)
            columns = (
                self.toned([f"{part:{_ALIGN[side]}{width}}" for part in parts], cell)
                for parts, width, side, cell in cells
            )
            return map(_GAP.join, zip(*columns, strict=True))

        spans = [(label, _span(widths, columns)) for label, columns in _group_columns(table)]
        if spans:
            yield _GAP.join(label.center(span) for label, span in spans)
            yield _GAP.join(("─" if label else " ") * span for label, span in spans)
        if table.header:
            yield from lines(table.header)
            yield ("──" if spans else _GAP).join("─" * width for width in widths)
        for row in table.rows:
            yield from lines(row)

    def column_widths(self, table: b.Table) -> list[int]:
        columns = list(zip(*filter(None, [table.header, *table.rows]), strict=True))
        widths = [max(len(b.plain(cell)) for cell in column) for column in columns]
        for label, spanned in _group_columns(table):
            widths[spanned[0]] += max(0, len(label) - _span(widths, spanned))
        for k in sorted(range(len(widths)), key=lambda k: -widths[k]):
            excess = _span(widths, range(len(widths))) - self.width
            if excess > 0 and table.sides[k] == "l" and widths[k] > _NARROWEST_PROSE:
                room = max(widths[k] - excess, _NARROWEST_PROSE)
                widths[k] = max(len(line) for cell in columns[k] for line in _wrapped(cell, room))
        return widths


def _span(widths: Sequence[int], columns: range) -> int:
    return sum(widths[k] for k in columns) + len(_GAP) * (len(columns) - 1)


def _group_columns(table: b.Table) -> Iterator[tuple[str, range]]:
    start = 0
    for label, count in table.groups:
        yield _printable(label), range(start, start + count)
        start += count
