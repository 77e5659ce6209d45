"""A sheet described once, for every writer. Rows and columns are counted from 0."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fpa_xl.engine.column import Cell, Column
from fpa_xl.tables.grid import Area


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


@dataclass(frozen=True)
class Block:
    """Columns of one length, side by side, each with a style from styles.py."""

    top: int
    left: int
    columns: Sequence[Column]
    styles: Sequence[str]


@dataclass(frozen=True)
class Choice:
    """A drop-down. Short lists are given as they are; long ones as an area of the same sheet."""

    area: Area
    options: Sequence[str] | Area
    hint: str = ""
    strict: bool = True


@dataclass(frozen=True)
class Highlight:
    """Cells of `area` take `style` where the cell of their row in `column` is one of `values`."""

    area: Area
    column: int
    values: Sequence[str]
    style: str


@dataclass(frozen=True)
class Chart:
    """Stacked bars over cells of the same sheet."""

    title: str
    labels: Area
    series: Sequence[tuple[str, Area, str]]  # name, values, colour
    area: Area


@dataclass
class Sheet:
    name: str
    blocks: list[Block] = field(default_factory=list)
    widths: dict[int, float] = field(default_factory=dict)  # in characters; 0 hides a column
    heights: dict[int, float] = field(default_factory=dict)  # in points
    merged: list[Area] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    highlights: list[Highlight] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    frozen: tuple[int, int] = (0, 0)  # rows, columns
    filter: Area | None = None
    printed: Area | None = None
    landscape: bool = False
    hidden: bool = False


@dataclass(frozen=True)
class AddedColumn:
    name: str  # ours, such as REASON, whatever the heading
    heading: str
    position: int
    cells: Column  # one for each sheet row under the header, down to the last that we or the ledger use
    style: str
    width: float


@dataclass(frozen=True)
class Additions:
    """Our columns beside a ledger. Nothing of the user's lies in them, under the header or above it."""

    sheet: str
    header: int
    table_right: int  # the ledger's last column, whose heading ours are styled like
    columns: Sequence[AddedColumn]
    highlights: Sequence[Highlight] = ()
    removed: Sequence[int] = ()  # columns of ours to empty, with their markers, highlights and place in a filter or Table


@dataclass(frozen=True)
class Change:
    """All that one action does to a book. A book applies the whole of it or none."""

    sheets: Sequence[Sheet] = ()  # each replaces our sheet of that name in its place, or is added at the end
    removed: Sequence[str] = ()  # sheets of ours
    additions: Sequence[Additions] = ()
    names: Mapping[str, str | None] = field(default_factory=dict)  # workbook names, as formulas in file form; None removes
    active: str | None = None  # the sheet to end on
