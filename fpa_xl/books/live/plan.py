"""A Change as a scratch workbook: the new cells, drawn as in a file, and the steps for the add-in to take."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from fpa_xl.books.book import marker_name
from fpa_xl.books.live.reading import OpenWorkbook, SheetFacts, colour_number
from fpa_xl.books.xlsx.refs import address, qualified, redirected, reference
from fpa_xl.core.column import Cell, Column
from fpa_xl.core.grid import Area
from fpa_xl.sheets.layout.sheet import (
    CHART_NAME,
    Additions,
    BarChart,
    Block,
    Change,
    Filling,
    Formula,
    Sheet,
    Styled,
    quoted,
)

Step = tuple[str, ...]  # a verb of addin/writing/FpaPlan.bas or FpaLook.bas, a sheet's name, and up to four arguments
STEP_LENGTH = 6
QUOTED = r""""[^"]*"|'[^']*'"""
FILE_PREFIX = re.compile(rf"({QUOTED})|(?:_xl(?:fn|pm|ws)\.)+(\w+)")
FOLDS_PER_STEP = 1000  # their addresses must fit in one cell
# XlChartType, by whether the chart is upright and whether it is stacked.
CHART_TYPES = {(True, False): 51, (True, True): 52, (False, False): 57, (False, True): 58}
DAYS_1900_TO_1904 = timedelta(1462)


def plan(change: Change, present: OpenWorkbook) -> list[Sheet]:
    """The scratch workbook's sheets, of which the first lists the steps.

    What is likeliest to fail comes first, then what cannot be undone, and last what may fail at no cost but looks.
    """
    existing = present.sheet_names()
    layouts = {additions.sheet: present.layout(additions.sheet) for additions in change.additions}
    # A sheet whose ledger was renamed is renamed too, so that it keeps its pictures and whatever points at it.
    renamed = {
        sheet.kept.sheet: sheet.name
        for sheet in change.sheets
        if sheet.kept and sheet.kept.sheet in change.removed and sheet.name not in existing
    }
    refilled = [sheet for sheet in change.sheets if sheet.name in (*existing, *renamed.values())]
    removed = [name for name in change.removed if name in existing and name not in renamed]
    emptied = [*renamed, *(sheet.name for sheet in change.sheets if sheet.name in existing)]

    steps = list(_checks(change, emptied, removed))
    old_names = {new: old for old, new in renamed.items()}
    steps += [_own_formats_step(sheet, old_names.get(sheet.name, sheet.name)) for sheet in refilled]
    drawn: list[Sheet] = []
    for additions in change.additions:
        drawn.append(_columns_sheet(additions, _scratch_name(drawn)))
        steps += _column_steps(additions, layouts[additions.sheet], drawn[-1].name)
    for filling in (filling for filling in change.fillings if filling.cells):
        drawn.append(_filling_sheet(filling, _scratch_name(drawn)))
        steps += [("put", filling.sheet, address((row, filling.column)), drawn[-1].name) for row in filling.cells]
    steps += [("rename", old, new) for old, new in renamed.items()]
    for sheet in change.sheets:
        drawn.append(_scratch_drawing(sheet, _scratch_name(drawn)))
        steps += _placing_steps(sheet, drawn[-1].name)
    steps += [step for sheet in change.sheets for step in _formula_steps(sheet, present)]
    steps += [("name", "", name, _as_typed(formula) if formula else "") for name, formula in change.names.items()]
    steps += [("remove", name) for name in removed]
    steps += [step for sheet in change.sheets for step in _drop_down_steps(sheet)]
    for additions in change.additions:
        steps += _folding_steps(additions, layouts[additions.sheet])
    steps += [step for sheet in refilled for step in _look_steps(sheet, present)]
    if change.active:
        steps.append(("show", change.active))
    return [_listing(steps), *(map(_dated_from_1904, drawn) if present.dates_from_1904() else drawn)]


def _scratch_name(drawn: list[Sheet]) -> str:
    return f"FPA new {len(drawn)}"


def _checks(change: Change, emptied: list[str], removed: list[str]) -> Iterator[Step]:
    if change.sheets or removed:
        yield ("need structure",)
    ledgers = [edit.sheet for edits in (change.additions, change.fillings) for edit in edits]
    yield from (("need sheet", name) for name in (*ledgers, *emptied, *removed))
    yield from (("need no tables", name) for name in emptied)
    for filling in change.fillings:
        rows = (row for row, value in filling.cells.items() if value != "")
        yield from (("need empty", filling.sheet, address((row, filling.column))) for row in rows)
    if any("LAMBDA(" in formula for formula in change.names.values() if formula):
        yield ("lambda",)


def _listing(steps: list[Step]) -> Sheet:
    rows = [*steps, ("end",) * STEP_LENGTH]  # the last gives the list its full width
    columns = [Column.of(step[n] if n < len(step) else "" for step in rows) for n in range(STEP_LENGTH)]
    return Sheet("FPA steps", [Block(0, 0, columns, ["ledger"] * STEP_LENGTH)])


def _dated_from_1904(sheet: Sheet) -> Sheet:
    """A copy keeps the day's number, and the scratch workbook counts from 1900."""
    return _with_values(sheet, lambda value: value - DAYS_1900_TO_1904 if isinstance(value, date) else value)


def _columns_sheet(additions: Additions, name: str) -> Sheet:
    """Our columns, at the places that they will have beside the ledger."""
    blocks = []
    header = additions.header
    for column in additions.columns:
        cells = Column.join([Column.of([Styled(column.heading, "ledger heading")]), column.cells])
        for rows in _written_rows(additions, bottom=header + len(column.cells)):
            run = cells.take(slice(rows.start - header, rows.stop - header))
            blocks.append(Block(rows.start, column.position, [run], [column.style]))
    return Sheet(name, blocks)


def _written_rows(additions: Additions, bottom: int) -> list[range]:
    rows = range(additions.header, bottom + 1)
    return [rows] if additions.changed is None else [rows[:1], additions.changed]


def _column_steps(additions: Additions, layout: SheetFacts, source: str) -> Iterator[Step]:
    """`source` is the scratch sheet that `_columns_sheet` drew."""
    sheet = additions.sheet
    header = additions.header
    bottom = max([layout.height - 1, *(header + len(column.cells) for column in additions.columns)])
    staying = [column.position for column in additions.columns]
    going = [position for position in additions.removed if position not in staying]
    last_heading = address((header, additions.table_right))
    spared = set(additions.spared)
    annotated = set(layout.grid.annotated) - spared

    def parts(position: int, runs: list[range]) -> tuple[list[str], list[str]]:
        """The ranges to paste over, and the cells to write one by one, since pasting would wipe a comment or link."""
        singly = sorted(row for row, at in annotated if at == position and any(row in r for r in runs))
        left_out = {*singly, *(row for row, at in spared if at == position)}
        pasted = (Area(part.start, position, part[-1], position) for run in runs for part in _without(run, left_out))
        return list(map(reference, pasted)), [address((row, position)) for row in singly]

    for column in additions.columns:
        heading = (header, column.position)
        marker = marker_name(column.name)
        pasted, singly = parts(column.position, _written_rows(additions, bottom))
        yield "style", sheet, address(heading), source, last_heading
        yield from ((verb, sheet, span, source) for span in pasted for verb in ("keep", "paste"))
        yield from (("put", sheet, cell, source, "with format") for cell in singly)
        if layout.markers.get(marker) != column.position:  # after that, the width is the user's to choose
            yield "width", sheet, address(heading), str(column.width)
        yield "marker", sheet, marker, f"={qualified(sheet, Area(*heading, *heading))}"
    # A Table takes the names of new columns from their cells, and must let go of a column before it is emptied.
    yield "stretch", sheet, last_heading, _column_numbers(staying), _column_numbers(going)
    for position in going:
        pasted, singly = parts(position, [range(header, bottom + 1)])
        yield from ((verb, sheet, span) for span in pasted for verb in ("keep", "empty"))
        yield from (("put", sheet, cell, source, "with format") for cell in singly)
        yield "width", sheet, address((header, position)), ""
    if additions.changed is not None:  # only some rows were checked, and our other columns stay ours
        yield from (("marker", sheet, marker) for marker, position in layout.markers.items() if position in going)
        return
    markers = {marker_name(column.name) for column in additions.columns}
    yield from (("marker", sheet, marker) for marker in layout.markers if marker not in markers)


def _folding_steps(additions: Additions, layout: SheetFacts) -> Iterator[Step]:
    """A column is folded when it is first added. After that the user opens and closes it."""
    staying = {column.position for column in additions.columns}
    for position in sorted(set(additions.removed) - staying):
        yield "column groups", additions.sheet, address((0, position)), "none"
    for column in additions.columns:
        if column.folded and layout.markers.get(marker_name(column.name)) != column.position:
            yield "column groups", additions.sheet, address((0, column.position)), "folded"


def _without(rows: range, left_out: Collection[int]) -> Iterator[range]:
    start = rows.start
    for stop in [*sorted(row for row in left_out if row in rows), rows.stop]:
        if start < stop:
            yield range(start, stop)
        start = stop + 1


def _filling_sheet(filling: Filling, name: str) -> Sheet:
    """The values, at the places that they will have in the ledger."""
    top = min(filling.cells)
    cells = Column.of(filling.cells.get(row, "") for row in range(top, max(filling.cells) + 1))
    return Sheet(name, [Block(top, filling.column, [cells], ["ledger"])])


def _scratch_drawing(sheet: Sheet, name: str) -> Sheet:
    """The sheet with nothing that names another sheet: copied from the scratch workbook, that would link to it."""
    choices = [choice for choice in sheet.choices if not choice.source]
    unlinked = _with_values(sheet, lambda value: value.value if _linked(value) else value)
    return replace(unlinked, name=name, choices=choices, hidden=False, kept=None)


def _with_values(sheet: Sheet, change: Callable[[Cell], Cell]) -> Sheet:
    def changed(cell: Cell) -> Cell:
        return Styled(change(cell.value), cell.style) if isinstance(cell, Styled) else change(cell)

    blocks = [replace(block, columns=[column.map(changed) for column in block.columns]) for block in sheet.blocks]
    return replace(sheet, blocks=blocks)


def _linked(cell: Cell) -> Formula | None:
    value = cell.value if isinstance(cell, Styled) else cell
    return value if isinstance(value, Formula) and "!" in re.sub(QUOTED, "", value.text) else None


def _own_formats_step(sheet: Sheet, present_name: str) -> Step:
    """Asks before a person's conditional formats and drop-downs go.

    Our drop-downs have a title. Release 0.2.0 gave none, so the step lists the columns and options that its may have.
    """
    ours = {column for choice in sheet.choices for column in range(choice.area.left, choice.area.right + 1)}
    moving = {old for old, new in sheet.kept.columns.items() if new in ours} if sheet.kept else set()
    options = (option for choice in sheet.choices if not isinstance(choice.options, Area) for option in choice.options)
    return "own formats", present_name, _column_numbers(ours | moving), f",{','.join(options)},"


def _placing_steps(sheet: Sheet, source: str) -> Iterator[Step]:
    filtered = reference(sheet.filter) if sheet.filter else ""
    yield "sheet", sheet.name, source, "hidden" if sheet.hidden else "", filtered
    if sheet.kept:
        for kind, moves in (("whole", sheet.kept.cells), ("annotation", sheet.kept.annotations)):
            yield from (("carry", sheet.name, *map(address, move), kind) for move in moves.items())


def _formula_steps(sheet: Sheet, present: OpenWorkbook) -> Iterator[Step]:
    """These come once every sheet is in place."""
    for block in sheet.blocks:
        for position, column in enumerate(block.columns, block.left):
            linked = {code: formula for code, value in enumerate(column.values) if (formula := _linked(value))}
            for offset in np.flatnonzero(np.isin(column.codes, list(linked))).tolist():
                row = block.top + offset
                text = linked[column.codes[offset]].text.replace("{row}", str(row + 1))
                yield "formula", sheet.name, address((row, position)), _as_typed(text)
    if kept := sheet.kept:
        # A copy shifts every relative reference in a person's formula, also those to cells that have not moved.
        for old, new in kept.cells.items():
            if theirs := present.formula_at(kept.sheet, old):
                moved = redirected(theirs, kept.sheet, sheet.name, kept.area)
                yield "own formula", sheet.name, address(new), moved


def _drop_down_steps(sheet: Sheet) -> Iterator[Step]:
    for choice in sheet.choices:
        if choice.source and isinstance(choice.options, Area):
            options, strict = f"={qualified(choice.source, choice.options)}", "strict" if choice.strict else ""
            yield "drop-down", sheet.name, reference(choice.area), options, choice.hint, strict


def _look_steps(sheet: Sheet, present: OpenWorkbook) -> Iterator[Step]:
    """What a new sheet brings with it, and a refilled one does not."""
    name = sheet.name
    if not sheet.hidden:
        yield "panes", name, *map(str, sheet.frozen)
    # Charts come before folds, since a chart takes the height of its rows.
    old_titles = sheet.kept.our_charts if sheet.kept else [chart.title for chart in sheet.charts]
    yield "old charts", name, CHART_NAME, str(len(sheet.charts)), "\n".join(old_titles)
    for number, chart in enumerate(sheet.charts, 1):
        yield from _chart_steps(name, chart, f"{CHART_NAME} {number}")
    folds = [f"A{rows.start + 1}:A{rows.stop}" for rows in sheet.folded]
    if folds or sheet.folded_columns:
        yield "old folds", name
    for start in range(0, len(folds), FOLDS_PER_STEP):
        yield "folds", name, " ".join(folds[start : start + FOLDS_PER_STEP])
    for columns in sheet.folded_columns:
        yield "column groups", name, reference(Area(0, columns.start, 0, columns[-1])), "folded"
    if sheet.printed:
        yield "print range", name, "Print_Area", f"={qualified(name, sheet.printed)}"
        if titles := sheet.print_titles or range(sheet.frozen[0])[-1:]:
            yield "print range", name, "Print_Titles", f"={quoted(name)}!${titles.start + 1}:${titles.stop}"
    if sheet.page_breaks:
        yield "page breaks", name, " ".join(str(row + 1) for row in sheet.page_breaks)
    if (kept := sheet.kept) and not sheet.hidden:
        # People tick off lines by colouring them. A cell that moves whole has brought its colour.
        for place, colour in present.highlights(kept.sheet).items():
            if place not in kept.cells and place[0] not in kept.gone:
                yield "highlighting", name, address(kept.place(place)), str(colour)


def _chart_steps(sheet: str, chart: BarChart, name: str) -> Iterator[Step]:
    def series(label: str, values: Area, number: int) -> str:
        ranges = ",".join(qualified(sheet, area) for area in (chart.labels, values))
        text = " ".join(label.split()).replace('"', '""')
        return f'=SERIES("{text}",{ranges},{number})'

    formulas = [series(label, values, number) for number, (label, values, _) in enumerate(chart.series, 1)]
    colours = [str(colour_number(colour)) for _, _, colour in chart.series]
    yield "chart", sheet, name, reference(chart.area), chart.title, str(CHART_TYPES[chart.upright, chart.stacked])
    yield "chart bars", sheet, name, "\n".join(formulas), " ".join(colours)


def _column_numbers(positions: Iterable[int]) -> str:
    """Columns counted from 0 as a list that the add-in can search, such as " 14  15 "."""
    return "".join(f" {position + 1} " for position in positions)


def _as_typed(formula: str) -> str:
    """A formula in file form, as it is typed."""
    called = set(re.findall(r"_xlpm\.(\w+)\(", formula))

    def typed(found: re.Match[str]) -> str:
        # Without its prefix, a LET variable that is called could be taken for a function of Excel's, such as STEP.
        text, name = found.groups()
        return text or (f"{name}_" if name in called else name)

    return "=" + FILE_PREFIX.sub(typed, formula)
