"""Laying out a sheet from the top down. Widths are in digits of the default font, and heights in points."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.grid import Area, letters
from fpa_xl.core.money import DECIMALS
from fpa_xl.sheets.layout.sheet import LINE, Block, Formula, Sheet, Styled, literal, plain, quoted, seen
from fpa_xl.sheets.layout.styles import NUMERIC

LETTER, CAPITAL = 0.95, 1.2  # their usual widths
WIDEST = 250  # Excel allows 255
INDENT = 2  # what a cell's indent and edges take from the room for wrapped text
CELL_MARGIN = 2.5
HEADING_MARGIN = 4.5  # it is bold, and may have a filter's button
LINE_FILLED = 0.95  # words wrap whole, and so leave some of each line empty
MEASURED_TEXTS = 20  # the widest text is among those with the most characters

TITLE_HEIGHT, SECTION_HEIGHT = 28, 20
TEXT_PADDING, HEADLINE_PADDING = 2, 8
HEADLINE_SCALE = 1.2  # its letters are larger, and bold
MOST_LINES = 21  # a row is at most 409 points high
PAGE_HEIGHT = 7.5  # points that an upright A4 page holds, for each digit of the width that it is scaled to


@dataclass(frozen=True)
class Run:
    """Who ran us, and when."""

    time: datetime
    user: str

    def __str__(self) -> str:
        return f"{self.time:%Y-%m-%d %H:%M} by {self.user}"


@dataclass(frozen=True)
class Field:
    """A column of a table."""

    heading: str
    cells: Column | Sequence[Cell]
    style: str = "text"
    width: float | None = None  # None fits the content; 0 hides the column
    span: int = 1  # of the sheet's columns

    @property
    def column(self) -> Column:
        return self.cells if isinstance(self.cells, Column) else Column.listed(self.cells)


class Page:
    def __init__(self, name: str, widths: Sequence[float] = (), landscape: bool = False) -> None:
        self.sheet = Sheet(name, widths=dict(enumerate(widths)), landscape=landscape)
        self.right = len(widths) - 1  # the last column of running text
        self.row = 0  # the next to be written
        self.section_rows: list[int] = []

    def put(self, cell: Cell, style: str, column: int = 0) -> None:
        self.sheet.blocks.append(Block(self.row, column, [Column.listed([cell])], [style]))

    def hide(self, cells: Sequence[Cell], top: int, column: int) -> None:
        """Cells that only we and our formulas read, down a hidden column."""
        self.sheet.blocks.append(Block(top, column, [Column.listed(cells)], ["marker"]))
        self.sheet.widths[column] = 0

    def reserve(self, rows: int) -> int:
        """Skips some rows, and returns the first."""
        self.row += rows
        return self.row - rows

    def title(self, text: str) -> None:
        self.put(text, "title")
        self.sheet.heights[self.reserve(1)] = TITLE_HEIGHT

    def text(self, text: Cell, style: str = "line", longest: int = 0) -> None:
        """A row does not grow with its formula's result, so that is given room for the `longest` in characters."""
        self.put(text, style)
        scale, padding = (HEADLINE_SCALE, HEADLINE_PADDING) if style == "headline" else (1, TEXT_PADDING)
        self._span(self.row, 0, self.right, seen(text).ljust(longest), scale)
        self.sheet.heights[self.reserve(1)] += padding

    def section(self, title: str, note: str = "") -> None:
        self.row += 1
        self.put(title, "section")
        self.section_rows.append(self.row)
        self.sheet.heights[self.reserve(1)] = SECTION_HEIGHT
        if note:
            self.text(note, "note")

    def table(self, fields: Sequence[Field], *totals: Sequence[Cell], filtered: bool = False) -> Area:
        """Returns the area of the lines, without headings and totals."""
        size = len(fields[0].column)
        columns: list[Column] = []
        styles: list[str] = []
        headings: list[Cell] = []
        for field in fields:
            self._make_room(field, left=len(columns))
            spanned = field.span - 1  # further columns, which stay empty
            columns += [field.column, *[Column.constant("", size)] * spanned]
            styles += [field.style] * field.span
            headings += [Styled(text, _heading_style(field)) for text in (field.heading, *[""] * spanned)]
        self.sheet.heights[self.row] += LINE if filtered else TEXT_PADDING  # a filter's buttons get their own line
        self._line(headings, styles)
        area = Area(self.row, 0, self.row + size - 1, len(columns) - 1)
        self.sheet.blocks.append(Block(self.row, 0, columns, styles))
        self._fit_rows(fields, self.reserve(size), size)
        if filtered:
            self.sheet.filter = Area(area.top - 1, 0, area.bottom, area.right)
        total_styles = [f"total {style}" if style in NUMERIC else "total" for style in styles]
        for total in totals:
            self._line([*total, *[""] * (len(styles) - len(total))], total_styles)
        return area

    def totalled_table(self, fields: Sequence[Field]) -> Area:
        """With a formula for the sum of each column but the first."""
        first, last = self.row + 2, self.row + 1 + len(fields[0].column)
        totals = [
            Formula(
                f"ROUND(SUM({letters(at)}{first}:{letters(at)}{last}),{DECIMALS})",
                round(sum(plain(cell) or 0 for cell in field.column.cells()), DECIMALS) or 0,
            )
            for at, field in enumerate(fields[1:], 1)
        ]
        return self.table(fields, ["Total", *totals])

    def end_first_page(self) -> None:
        """All that stands above prints on one page. Printing scales to the width, so a long page is made wider."""
        sheet, columns = self.sheet, range(self.right + 1)
        height = sum(sheet.heights.get(row) or sheet.wrapped.get(row, LINE) for row in range(self.row + 1))
        stretch = max(1, height / PAGE_HEIGHT / sum(sheet.widths[column] for column in columns))
        sheet.widths |= {column: round(sheet.widths[column] * stretch, 1) for column in columns}
        sheet.page_breaks.append(self.row + 1)

    def finished(self, *marker: str, printed_right: int | None = None, printed_rows: int | None = None) -> Sheet:
        """The marker, and any cells to go under it, stand in a hidden column beside all else."""
        extent = self.sheet.extent()
        right = max(extent.right, self.right)
        bottom = extent.bottom if printed_rows is None else printed_rows - 1
        self.sheet.printed = Area(0, 0, bottom, right if printed_right is None else printed_right)
        if marker:
            self.hide(marker, 0, right + 1)
        return self.sheet

    def _line(self, cells: Sequence[Cell], styles: Sequence[str]) -> None:
        self.sheet.blocks.append(Block(self.reserve(1), 0, [Column.listed([cell]) for cell in cells], styles))

    def _span(self, row: int, left: int, right: int, text: str, scale: float = 1) -> None:
        """Excel does not fit a row's height to merged cells, so we do."""
        if right > left:
            self.sheet.merged.append(Area(row, left, row, right))
        room = sum(self.sheet.widths[column] for column in range(left, right + 1)) - INDENT
        height = LINE * scale * _lines_needed(text, room / scale)
        self.sheet.heights[row] = max(self.sheet.heights.get(row, 0), height)

    def _make_room(self, field: Field, left: int) -> None:
        """Its column's width, and the merged cells and heights that its heading and a span need."""
        right = left + field.span - 1
        if field.width is not None or left not in self.sheet.widths:
            self.sheet.widths[left] = fitted(field) if field.width is None else field.width
        if self.sheet.widths[left]:
            self._span(self.row, left, right, field.heading)
        if right > left:
            for row, cell in enumerate(field.column.cells(), self.row + 1):
                self._span(row, left, right, seen(cell))

    def _fit_rows(self, fields: Sequence[Field], top: int, size: int) -> None:
        needed = np.ones(size, int)
        left = 0
        for field in fields:
            if field.style in ("wrapped", "input") and field.span == 1:
                room = self.sheet.widths[left] - INDENT
                by_value = [_lines_needed(seen(cell), room) for cell in field.column.values]
                needed = np.maximum(needed, np.array(by_value, int)[field.column.codes])
            left += field.span
        tall = np.flatnonzero(needed > 1)
        self.sheet.wrapped.update(zip((top + tall).tolist(), (LINE * needed[tall]).tolist()))


def _heading_style(field: Field) -> str:
    if field.style.startswith("input"):
        return "heading input"
    return "heading right" if field.style in NUMERIC else "heading"


def length(text: str) -> float:
    """Its width. Chinese and Japanese letters take twice the room."""
    double_width = [] if text.isascii() else [letter for letter in text if unicodedata.east_asian_width(letter) in "WF"]
    return len(text) * (CAPITAL if text.isupper() else LETTER) + len(double_width)


def _lines_needed(text: str, room: float) -> int:
    if 2 * len(text) <= room and "\n" not in text:  # it fits even in double width
        return 1
    sizes = map(length, text.split("\n"))
    return min(MOST_LINES, sum(1 if size <= room else math.ceil(size / room / LINE_FILLED) for size in sizes))


def fitted(field: Field, limit: float = 60) -> float:
    """A width for its column."""
    values = field.column.values
    if field.style in NUMERIC:
        largest = max((abs(value) for value in map(plain, values) if isinstance(value, int | float)), default=0)
        widest: float = len(f"-{largest:,.2f}" if field.style.endswith("money") else f"-{largest:,.0f}")
    else:
        texts = (value if type(value) is str else seen(value) for value in values)
        widest = max(map(length, sorted(texts, key=len)[-MEASURED_TEXTS:]), default=0)
    return round(min(limit, max(widest + CELL_MARGIN, length(field.heading) + HEADING_MARGIN)), 1)


def column_of(area: Area, column: int) -> Area:
    return Area(area.top, column, area.bottom, column)


def link(sheet: str, row: str, label: str) -> Formula:
    """A formula, because a sheet holds only 65,530 real links. `row` is a number or a cell's address."""
    target = literal(f"#{quoted(sheet)}!A")
    return Formula(f'HYPERLINK({target}&{row},"{label}")', label)


def dated(column: Column, style: str) -> Column:
    """For cells of any kind: a date with no date format would show as a number."""
    return column.map(lambda cell: Styled(cell, style) if isinstance(cell, date) else cell)


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith(("ry", "cy")) else f"{noun}es" if noun.endswith("s") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def sums(totals: Sequence[tuple[str, float]], most: int = 3) -> str:
    """Money by currency, in words."""
    parts = [f"{currency} {total:,.2f}".strip() for currency, total in totals[:most]]
    if len(totals) > most:
        parts.append(f"sums in {counted(len(totals) - most, 'more currency')}")
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
