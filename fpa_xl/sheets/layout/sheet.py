"""A sheet and its formulas described once, for every writer. Rows and columns are counted from 0."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.grid import Area
from fpa_xl.core.keys import text_of

Place = tuple[int, int]  # a cell's row and column
LAST_ROW = 1_048_575
LINE = 15  # points: the height of a row with one line of text
FIRST_YEAR = 1904  # an earlier date is written as text, since not every workbook can count so far back
CHART_NAME = "FPA chart"  # ours are called this and a number, which tells them from a person's


@dataclass(frozen=True)
class Formula:
    """Ours, never a user's text. `{row}` stands for the cell's own row number."""

    text: str
    value: Cell = ""  # the result, for readers that do not calculate


@dataclass(frozen=True)
class Styled:
    """One cell that differs in style from its column."""

    value: Cell
    style: str


def quoted(sheet: str) -> str:
    """A sheet's name as a formula spells it."""
    return "'" + sheet.replace("'", "''") + "'"


def plain(cell: Cell) -> Cell:
    """Its value, with no style or formula."""
    return plain(cell.value) if isinstance(cell, Styled | Formula) else cell


def seen(cell: Cell) -> str:
    """The text that a cell needs room for."""
    return "" if isinstance(cell, Styled) and cell.style == "unseen" else text_of(plain(cell))


def sentence(*parts: str | Formula) -> Formula:
    """Words and live figures, joined."""
    texts = [f"({part.text})" if isinstance(part, Formula) else literal(part) for part in parts if part != ""]
    return Formula("&".join(texts), "".join(str(part.value) if isinstance(part, Formula) else part for part in parts))


def literal(words: str) -> str:
    """Our own words, or a sheet's name, as a constant in a formula. Excel allows it 255 characters."""
    return '"' + words.replace('"', '""').replace("{row}", '{"&"row}') + '"'


def in_words(number: Formula, decimals: int = 0) -> Formula:
    """With thousands separators. FIXED, because the pattern that TEXT takes depends on the user's locale."""
    return Formula(f"FIXED({number.text},{decimals})", f"{number.value:,.{decimals}f}")


def unit_in(cell: str, currency: str) -> Formula:
    """What stands before a sum. A user's text stays in its cell, and out of the formula."""
    return Formula(f'IF({cell}="","",{cell}&" ")', f"{currency} ".lstrip())


def either(condition: Formula, then: Formula, otherwise: Formula) -> Formula:
    return Formula(f"IF({condition.text},{then.text},{otherwise.text})", (then if condition.value else otherwise).value)


@dataclass(frozen=True)
class Block:
    """Columns of one length, side by side, each with a style from styles.py."""

    top: int
    left: int
    columns: Sequence[Column]
    styles: Sequence[str]


@dataclass(frozen=True)
class Choice:
    """A drop-down. Short lists are given as they are; long ones as an area of cells."""

    area: Area
    options: Sequence[str] | Area
    hint: str = ""
    strict: bool = True
    source: str = ""  # the sheet that the area of options is on, if it is another of ours in the same change


@dataclass(frozen=True)
class BarChart:
    """Bars over cells of the same sheet."""

    title: str
    labels: Area
    series: Sequence[tuple[str, Area, str]]  # name, values, colour
    area: Area
    stacked: bool = False
    upright: bool = False  # columns instead of bars, as for months


@dataclass(frozen=True)
class Kept:
    """What a person added to the earlier drawing of a sheet. Each mapping leads from there to the new drawing."""

    sheet: str  # the earlier sheet's name; another than the new one's only if the ledger was renamed
    cells: Mapping[Place, Place]  # each moves whole: its value or formula, format, link and comment
    annotations: Mapping[Place, Place]  # the new drawing fills these cells, so only the link and the comment move
    tables: Mapping[Area, Area]
    rows: Mapping[int, int]  # only those that move; for whatever points at cells
    columns: Mapping[int, int]
    gone: Collection[int]  # rows whose lines the new drawing lacks
    our_charts: Collection[str]  # their titles, since some programs drop a chart's name. Any other is a person's

    def place(self, place: Place) -> Place:
        """Where a cell of the earlier drawing is in the new one."""
        row, column = place
        on_its_line = self.rows.get(row, row), self.columns.get(column, column)
        return self.cells.get(place) or self.annotations.get(place) or on_its_line

    def area(self, area: Area) -> Area:
        """The least area that holds all the rows of an earlier one, which may be in another order now."""
        rows, columns = map(list, zip(self.place((area.top, area.left)), self.place((area.bottom, area.right))))
        if len(between := self._new_rows[area.top + 1 : area.bottom]):
            rows += [int(between.min()), int(between.max())]
        return Area(min(rows), min(columns), min(max(rows), LAST_ROW), max(columns))

    @cached_property
    def _new_rows(self) -> Array:
        """Of each earlier row, down to the last that moves."""
        return np.array([self.rows.get(row, row) for row in range(max(self.rows, default=-1) + 1)], int)


@dataclass
class Sheet:
    name: str
    blocks: list[Block] = field(default_factory=list)
    widths: dict[int, float] = field(default_factory=dict)  # in characters; 0 hides a column
    heights: dict[int, float] = field(default_factory=dict)  # in points
    wrapped: dict[int, float] = field(default_factory=dict)  # heights that fit today's text, and may grow with typing
    folded: list[range] = field(default_factory=list)  # runs of rows, each collapsed under the line above it
    folded_columns: list[range] = field(default_factory=list)  # likewise, with the button on the column after
    merged: list[Area] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    charts: list[BarChart] = field(default_factory=list)
    frozen: tuple[int, int] = (0, 0)  # rows, columns
    filter: Area | None = None
    printed: Area | None = None
    page_breaks: list[int] = field(default_factory=list)  # rows that start a printed page
    print_titles: range | None = None  # rows repeated on each printed page; None takes the last frozen row
    landscape: bool = False
    hidden: bool = False
    kept: Kept | None = None

    def extent(self) -> Area:
        filled = [block for block in self.blocks if block.columns]
        bottom = max((block.top + len(block.columns[0]) - 1 for block in filled), default=0)
        return Area(0, 0, bottom, max((block.left + len(block.columns) - 1 for block in filled), default=0))

    def values(self, area: Area) -> list[Cell]:
        """The plain values of an area that lies in one column of one block."""
        for block in self.blocks:
            rows = range(area.top - block.top, area.bottom - block.top + 1)
            if 0 <= area.left - block.left < len(block.columns) and 0 <= rows.start < len(block.columns[0]):
                return [plain(block.columns[area.left - block.left][row]) for row in rows]
        return []


@dataclass(frozen=True)
class AddedColumn:
    name: str  # ours, such as REASON, whatever the heading
    heading: str
    position: int
    cells: Column  # one for each sheet row under the header, down to the last that we or the ledger use
    style: str
    width: float
    folded: bool = False  # when it is first added; after that the user opens and closes it


@dataclass(frozen=True)
class Additions:
    """Our columns beside a ledger, from the header down."""

    sheet: str
    header: int
    table_right: int  # the ledger's last column, whose heading ours are styled like
    columns: Sequence[AddedColumn]
    present: Mapping[str, int] = field(default_factory=dict)  # where our columns stand before the change, by name
    changed: range | None = None  # if the cells of only some sheet rows are new, so that a writer can spare the rest
    removed: Sequence[int] = ()  # columns of ours to empty, with their markers and their place in a filter or Table
    spared: Collection[Place] = ()  # a person's cells in these columns, such as a note under the table; they stay

    @property
    def positions(self) -> set[int]:
        """Of the columns that are filled or emptied."""
        return {*self.removed, *(column.position for column in self.columns)}


@dataclass(frozen=True)
class Filling:
    """Values for empty cells of a user's column. A book refuses the change if any of them holds something.

    The value "" is the exception: it empties a cell that we filled.
    """

    sheet: str
    column: int
    cells: Mapping[int, Cell]  # by sheet row. Text stays text, and each cell keeps its format


@dataclass(frozen=True)
class Change:
    """All that one action does to a book. A book applies the whole of it or none."""

    sheets: Sequence[Sheet] = ()  # each replaces our sheet of that name in its place, or is added at the end
    removed: Sequence[str] = ()  # sheets of ours
    additions: Sequence[Additions] = ()
    fillings: Sequence[Filling] = ()
    names: Mapping[str, str | None] = field(default_factory=dict)  # of the workbook, in file form; None removes
    active: str | None = None  # the sheet to end on
