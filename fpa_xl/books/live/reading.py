"""Reading an open workbook, in as few calls to Excel as it can bear. addin/FpaRead.bas and FpaAdded.bas answer."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from itertools import groupby
from typing import Any
from urllib.parse import unquote

import numpy as np

from fpa_xl.books.book import COLUMN_MARKER, marked_by
from fpa_xl.books.files.spreadsheet import require_cells
from fpa_xl.books.live.link import ExcelFailed, calling_excel, request
from fpa_xl.books.xlsx.refs import address, reference
from fpa_xl.core.column import BY_NUMBER, BadCell, Cell, Column
from fpa_xl.core.days import SHEET_DAY_ZERO
from fpa_xl.core.grid import Area, Grid, columns_of, require_size
from fpa_xl.sheets.layout.sheet import CHART_NAME, Place
from fpa_xl.sheets.layout.styles import OUR_BACKGROUNDS

CELLS_PER_CALL = 250_000  # more risks a time-out on a Mac, and the memory of a 32-bit Excel
SPELLED_PER_CALL = 10_000  # these come as one text, which Excel holds several times over as it joins them
# XlFileFormat, for the formats that hold all that we write. Any other loses sheets or features when it is saved.
ENDINGS = {50: ".xlsb", 51: ".xlsx", 52: ".xlsm", 53: ".xltm", 54: ".xltx", 61: ".xlsx"}
MILLISECONDS_A_DAY = 86_400_000
ERROR_NUMBERS = range(2000, 2100)
COM_ERRORS = -2146828288  # over COM an error value is this plus its number


@dataclass(frozen=True)
class SheetFacts:
    """What the add-in says of a sheet. Rows and columns are counted from 0."""

    # All but its name, values and markers. Formulas, links and shapes are listed only on our sheets and columns.
    grid: Grid
    height: int
    width: int
    markers: Mapping[str, int]  # the column of each, by its defined name; -1 where the column was deleted
    awkward: frozenset[int]  # columns that Excel cannot hand over as they are: with error values or impossible dates

    @classmethod
    def parse(cls, description: str) -> "SheetFacts":
        facts: dict[str, list[list[int]]] = defaultdict(list)
        markers = {}
        shapes = []
        for line in description.split("\n"):
            kind, *words = line.split()
            if kind == "shape":
                name, _, title = line.removeprefix("shape ").partition("\t")
                if not name.startswith(CHART_NAME):
                    shapes.append(title)
            elif kind != "name":
                facts[kind].append([int(word) - 1 for word in words])
            elif words[0].startswith(COLUMN_MARKER):
                markers[words[0]] = int(words[1]) - 1

        def areas(kind: str) -> list[Area]:
            return [Area(*corners) for corners in facts[kind]]

        bottom, right = facts["size"][0]
        in_tables = {column for table in areas("table") for column in range(table.left, table.right + 1)}
        grid = Grid(
            name="",
            columns=[],
            hidden="hidden" in facts,
            merged=areas("merged"),
            tables=areas("table"),
            totals=areas("totals"),
            busy=frozenset(column for (column,) in facts["busy"]) | in_tables,
            formulas={place for area in areas("formulas") for place in area.places()},
            annotated={place for area in areas("annotated") for place in area.places()},
            shapes=shapes,
        )
        return cls(grid, bottom + 1, right + 1, markers, frozenset(column for (column,) in facts["awkward"]))


class OpenWorkbook:
    """All that we ask Excel about a workbook. Nothing here changes it."""

    def __init__(self, book: Any) -> None:
        """`book` is an xlwings Book, in an Excel whose add-in is serving a button."""
        self.book = book
        self.app = book.app
        self.name: str = book.name

    def sheet_names(self) -> list[str]:
        with calling_excel():
            return list(self.book.sheet_names)

    def _fact(self, name: str) -> str:
        return dict(line.split(" ", 1) for line in request(self.app, "workbook", self.name).split("\n"))[name]

    def full_name(self) -> str:
        """Its path or web address; only its name if it has never been saved."""
        return self._fact("path")

    def ending(self) -> str | None:
        """Such as ".xlsx"; None for a format that would lose our results, such as CSV."""
        return ENDINGS.get(int(self._fact("format")))

    def dates_from_1904(self) -> bool:
        return self._fact("date1904") != "0"

    def autosaves(self) -> bool:
        """Whether Excel saves each change at once, as it does for a workbook in the cloud."""
        return self._fact("autosave") != "0"

    def stamp(self, name: str) -> str:
        """Text that is the same as last time only if the sheet has not changed since."""
        return request(self.app, "stamp", self.name, name)

    def layout(self, name: str) -> SheetFacts:
        return SheetFacts.parse(request(self.app, "describe", self.name, name))

    def formula_at(self, name: str, place: Place) -> str:
        """Empty for a cell that has none."""
        return request(self.app, "formula", self.name, name, address(place))

    def highlights(self, name: str) -> dict[Place, int]:
        """The colours that a person gave to a sheet's cells."""
        ours = "".join(f" {colour_number(colour)} " for colour in OUR_BACKGROUNDS)
        colours: dict[Place, int] = {}
        for line in request(self.app, "highlights", self.name, name, ours).split("\n")[1:]:
            top, column, bottom, _, colour = map(int, line.split())
            colours |= {(row, column - 1): colour for row in range(top - 1, bottom)}
        return colours

    def skim(self, name: str, rows: int) -> Grid:
        width, *lines = request(self.app, "skim", self.name, name, str(rows)).split("\n")
        columns: list[list[Cell]] = [[""] * rows for _ in range(int(width))]
        for row, column, text in (line.split(" ", 2) for line in lines):
            columns[int(column) - 1][int(row) - 1] = unquote(text)
        return Grid(name, list(map(Column.of, columns)))


def colour_number(colour: str) -> int:
    """A colour such as "#1F3A5F" as Excel has it: a number with red in its lowest byte."""
    return int.from_bytes(bytes.fromhex(colour.removeprefix("#")), "little")


def read_grid(book: Any, name: str, layout: SheetFacts) -> Grid:
    """`book` is an xlwings Book."""
    require_cells(name, layout.height, layout.width)
    require_size(f'Sheet "{name}"', layout.height, layout.width)
    columns: list[Column] = []
    for awkward, positions in groupby(range(layout.width), layout.awkward.__contains__):
        areas = [Area(0, position, layout.height - 1, position) for position in positions]
        if awkward:
            columns += [_spelled(book, name, area) for area in areas]
        else:
            with calling_excel():
                columns += _values(book.sheets[name], areas)
    marked = marked_by({marker: at for marker, at in layout.markers.items() if at >= 0}, columns)
    return replace(layout.grid, name=name, columns=columns, marked=marked)


def _spelled(book: Any, name: str, area: Area) -> Column:
    """One column, which the add-in spells out as text."""
    lines: list[str] = []
    for part in _parts(area, SPELLED_PER_CALL):
        # VBA gets no array for a single cell, so that is read with the one below.
        wanted = replace(part, bottom=max(part.bottom, part.top + 1))
        text = request(book.app, "cells", book.name, name, reference(wanted))
        lines += text.split("\n")[: part.bottom - part.top + 1]
    return Column.of(lines).map(_spelled_cell)


def _values(sheet: Any, areas: list[Area]) -> list[Column]:
    """Neighbouring columns, read together."""
    parts = _parts(Area(0, areas[0].left, areas[0].bottom, areas[-1].right), CELLS_PER_CALL)
    rows = (row for part in parts for row in _shaped(sheet.range(reference(part)).raw_value, part))
    columns = []
    for area, column in zip(areas, columns_of(rows, f'Sheet "{sheet.name}"')):
        # Only Windows gives decimals: for cells in a currency format, rounded to four places.
        rounded = np.flatnonzero(column.array(lambda value: isinstance(value, Decimal), bool))
        if len(rounded):
            blocks = (sheet.range(reference(part)).api.Value2 for part in _parts(area, CELLS_PER_CALL))
            exact = (row[0] for block in blocks for row in rows_of(block))
            column = column.put(rounded, Column.of(exact).take(rounded)).take(slice(None))
        columns.append(column.map(live_cell).merged())
    return columns


def _parts(area: Area, cells: int) -> Iterator[Area]:
    step = cells // (area.right - area.left + 1)
    for top in range(area.top, area.bottom + 1, step):
        yield Area(top, area.left, min(top + step - 1, area.bottom), area.right)


def _shaped(values: Any, area: Area) -> Sequence[Sequence[Any]]:
    rows = rows_of(values)
    if len(rows) != area.bottom - area.top + 1 or set(map(len, rows)) != {area.right - area.left + 1}:
        raise ExcelFailed(f"Excel left cells out when asked for {reference(area)}.")
    return rows


def rows_of(values: Any) -> Sequence[Sequence[Any]]:
    """One cell comes bare, and one row may come flat."""
    if not isinstance(values, list | tuple):
        return [[values]]
    return values if isinstance(values[0], list | tuple) else [values]


def live_cell(value: Any) -> Cell:
    if value is None:
        return ""
    if isinstance(value, datetime):
        return _moment(value)
    if type(value) is int and value - COM_ERRORS in ERROR_NUMBERS:
        return _error(value - COM_ERRORS)
    return float(value) if type(value) is int or isinstance(value, Decimal) else value


def _spelled_cell(text: str) -> Cell:
    """One line from CellsAsText in addin/FpaRead.bas."""
    kind, rest = text[0], text[1:]
    if kind == "s":
        return unquote(rest)
    if kind == "e":
        return _error(int(rest))
    if kind == "b":
        return rest == "1"
    rounded, remainder = map(float, rest.split())
    number = rounded + remainder
    if kind == "d":
        return _moment(SHEET_DAY_ZERO + timedelta(milliseconds=round(number * MILLISECONDS_A_DAY)))
    return number


def _error(number: int) -> BadCell:
    return BadCell(BY_NUMBER.get(number, "an error value"))


def _moment(value: datetime) -> Cell:
    """COM labels every date UTC, though a cell has no time zone."""
    if value.date() == SHEET_DAY_ZERO.date():
        return value.time()
    return value.date() if value.time() == time() else datetime.combine(value.date(), value.time())
