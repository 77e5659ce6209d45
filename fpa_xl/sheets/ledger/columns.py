"""Our columns beside a ledger: what each says, their order, and how they are placed and styled."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.grid import SHEET_COLUMNS, Area, letters
from fpa_xl.core.keys import empty_cells, text_of
from fpa_xl.errors import Refusal
from fpa_xl.reading.ours import FILLED, TO_DO, distinct_heading, is_chance, stem
from fpa_xl.reading.parsing import Parsed
from fpa_xl.reading.table import Table
from fpa_xl.review.examination import Examination
from fpa_xl.scoring.findings import URGENT, Finding
from fpa_xl.sheets.layout.page import WIDEST, Field, counted, fitted
from fpa_xl.sheets.layout.sheet import AddedColumn, Additions, Styled

FIX, CHECK, CODE = "Fix", "Check", "Code"
SURE = 0.9  # the confidence from which an empty account may be filled in; see docs/method.md
IN_VIEW = ("PREDICTED_ACCOUNT", "PREDICTED_NAME", "MISMATCH", TO_DO, FILLED, "REASON")  # the rest follow, folded away
WIDTHS = {"MISMATCH": 13, TO_DO: 10, "FINDING": 23, "RISK": 8, "CONFIDENCE": 14}
WIDEST_NAME = 45
LEAST_REASON = 100  # a width is set only once, so REASON has room for what later checks will say
COLOURS: dict[Cell, str] = {FIX: "ledger urgent", CHECK: "ledger notice", CODE: "ledger to code"}


@dataclass(frozen=True, eq=False)
class Results:
    columns: Mapping[str, Column]  # by our name, in order; each has a cell for every row of the ledger

    @classmethod
    def of(cls, examination: Examination, review_from: float) -> "Results":
        return cls(in_order(examination.columns() | {TO_DO: _to_do(examination, review_from)}))

    def in_a_sheet(self) -> dict[str, Column]:
        """People read a sheet, so a row that agrees and needs nothing has no REASON there."""
        columns = dict(self.columns)
        agrees = columns["FINDING"].array(lambda finding: finding == Finding.AGREES.label, bool)
        quiet = np.flatnonzero(agrees & empty_cells(columns[TO_DO]))
        columns["REASON"] = columns["REASON"].put(quiet, Column.constant("", len(quiet))).take(slice(None))
        return columns


def in_order(columns: Mapping[str, Column]) -> dict[str, Column]:
    return {name: columns[name] for name in (*IN_VIEW, *columns) if name in columns}


def _to_do(examination: Examination, review_from: float) -> Column:
    """Fix what is likely wrong, Code what has no account, and Check what else is worth reading."""
    judgements = [audit.judgement for audit in (examination.audit, *examination.also.values())]
    tasks: dict[str, Array] = {
        FIX: np.any([np.isin(judgement.finding, URGENT) for judgement in judgements], axis=0),
        CODE: judgements[0].finding == Finding.UNCODED,
        CHECK: examination.worth_reading(review_from),
    }
    return Column(np.select(list(tasks.values()), np.arange(1, len(tasks) + 1, dtype=np.int8), 0), ["", *tasks])


def additions(parsed: Parsed, results: Results, only: Array | None = None) -> Additions:
    """With `only`, a mask of the ledger's rows, the other rows keep what they have."""
    table = parsed.table
    first = table.header + 1
    chosen: Array | slice = slice(None) if only is None else only
    rows = parsed.ledger.rows[chosen]
    cells = {}
    for name, column in results.in_a_sheet().items():
        before = Column.constant("", table.grid.height - first)
        if only is not None and name in table.ours:
            before = table.grid.columns[table.ours[name]].take(slice(first, None))
        cells[name] = before.put(rows - first, column.take(chosen))
    if FILLED in table.ours and FILLED not in cells:  # it stays until the user accepts or takes back
        cells[FILLED] = table.grid.columns[table.ours[FILLED]].take(slice(first, None))
    positions = _positions(table, cells, is_whole=only is None)
    headings = _headings(table, cells)
    # To wrap REASON would change the height of the user's rows. It comes last, and can be as wide as it needs.
    widths = WIDTHS | {"REASON": max(LEAST_REASON, fitted(Field("", cells["REASON"]), WIDEST))}
    columns = [
        AddedColumn(
            name=name,
            heading=headings[name],
            position=positions[name],
            cells=_coloured(name, column),
            style="ledger risk" if is_chance(name) else "ledger",
            width=widths.get(name) or fitted(Field(headings[name], column), WIDEST_NAME),
            folded=name not in IN_VIEW,
        )
        for name, column in cells.items()
    ]
    return Additions(
        sheet=table.grid.name,
        header=table.header,
        table_right=max(table.positions.values()),
        columns=columns,
        present=table.ours,
        changed=None if only is None else range(rows[0], rows[-1] + 1),
        removed=[at for at in table.ours.values() if at not in positions.values() and only is None],
    )


def _coloured(name: str, column: Column) -> Column:
    """Only what asks for something stands out, so that many mismatches are no wall of colour."""
    if name == TO_DO:
        return column.map(lambda cell: Styled(cell, COLOURS[cell]) if cell in COLOURS else cell)
    if name == FILLED:
        return column.map(lambda cell: cell if cell == "" else Styled(cell, COLOURS[CODE]))
    return column


def _headings(table: Table, names: Collection[str]) -> dict[str, str]:
    cells = [text_of(cell).strip() for cell in table.grid.row(table.header)]
    theirs = [heading for at, heading in enumerate(cells) if at not in table.ours.values()]
    kept = {name: cells[at] for name, at in table.ours.items() if stem(cells[at]) == name}
    return {name: kept.get(name) or distinct_heading(name, theirs) for name in names}


def _positions(table: Table, names: Collection[str], is_whole: bool) -> dict[str, int]:
    """Where ours are already, or the first run of columns in which the user has nothing at all."""
    grid = table.grid
    positions = {name: at for name, at in table.ours.items() if name in names}
    needed = [name for name in names if name not in positions]
    # A column of ours that is no longer written lies inside the ledger's filter or Table, and so is the best place.
    dropped = sorted(at for name, at in table.ours.items() if name not in names and is_whole)
    positions |= zip(needed, dropped)
    needed = needed[len(dropped) :]
    excel_table = _excel_table(table)
    below = slice(table.header if excel_table else 0, None)  # a title's cells do not keep a Table from growing
    taken = {*grid.busy, *table.ours.values()}
    taken |= {at for at, column in enumerate(grid.columns) if any(cell != "" for cell in column.take(below).values)}
    taken |= {at for area in grid.merged if area.bottom >= table.header for at in range(area.left, area.right + 1)}
    # Columns that an earlier audit left outside the Table are written where they are.
    if needed and excel_table and all(at <= excel_table.right for at in table.ours.values()):
        beside = range(excel_table.right + 1, excel_table.right + 1 + len(needed))
        if in_the_way := taken.intersection(beside):
            raise Refusal(
                f"{grid.title}: the results must join the ledger's Table, or sorting it would part them from their "
                f"rows, but column {letters(min(in_the_way))} is in use. Move or delete what is there, take it into "
                f"the Table, or insert {counted(len(needed), 'empty column')} after column {letters(beside[0] - 1)}."
            )
    for start in range(max(table.positions.values()) + 1, SHEET_COLUMNS - len(needed)):
        if taken.isdisjoint(range(start, start + len(needed))):
            return positions | {name: at for at, name in enumerate(needed, start)}
    raise Refusal(f"{grid.title} has no {len(needed)} free columns beside its table.")


def _excel_table(table: Table) -> Area | None:
    """The Excel Table that holds most of the ledger's columns, if there is one."""
    positions = table.positions.values()
    on_header = (area for area in table.grid.tables if area.top == table.header)
    held = {area: sum(area.left <= at <= area.right for at in positions) for area in on_header}
    return next((area for area, columns in held.items() if 2 * columns > len(positions)), None)


def flat(parsed: Parsed, results: Results) -> tuple[list[str], list[Column]]:
    """The input's columns, then ours, for every posting. Ours are empty where a posting was not audited."""
    listed = parsed.listed
    theirs = [column if listed.all() else column.take(listed) for column in parsed.table.columns.values()]
    ours = list(results.columns.values())
    if not (audited := parsed.kept[listed]).all():
        ours = [Column.constant("", len(audited)).put(np.flatnonzero(audited), column) for column in ours]
    headings = list(parsed.table.columns)
    return [*headings, *(distinct_heading(name, headings) for name in results.columns)], [*theirs, *ours]
