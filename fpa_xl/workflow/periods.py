"""Which sheet is audited, and which are its history."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from fpa_xl.engine.keys import is_empty
from fpa_xl.errors import Refusal
from fpa_xl.state.marker import marker_of
from fpa_xl.tables.dates import DAY_FIRST, day_of
from fpa_xl.tables.matching import match
from fpa_xl.tables.profile import profile
from fpa_xl.tables.table import Table, table_of
from fpa_xl.workflow.stored import Stored

YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_. ]?\d\d(?:\d\d)?)?(?!\d)|(?<=fy)[ _]?\d\d(?!\d)")
EARLIER = re.compile(r"hist|last|prior|prev|old|earlier|past|train|vorjahr|上年|去年|历史")
LATER = re.compile(r"current|this|new|audit|aktuell|本年|今年")


def year_named(names: Sequence[str], like: str | None = None) -> list[str]:
    """Sheets whose names differ only in the year, in order of time: those named `like` one, or else the most such."""
    families = defaultdict(list)
    for name in names:
        if found := YEAR.search(name.lower()):
            digits = re.sub(r"\D", "", found[0])
            families[YEAR.sub("#", name.lower().strip(), 1)].append(
                (digits if len(digits) > 2 else f"20{digits}", name)
            )
    own = [family for family in families.values() if any(name == like for _, name in family)]
    best = max(families.items(), key=lambda item: (len(item[1]), -len(item[0])), default=("", []))[1]
    return [name for _, name in sorted(own[0] if own else best)]


def choose(
    stored: Stored, sheet: str | None, history: Sequence[str] | None, named: Collection[str]
) -> tuple[str, list[str]]:
    """`history` is None where the user has named none. Sheets are read only where their names do not tell."""
    names = [name for name in stored.users_sheets() if name not in (history or ()) or name == sheet]
    if not names:
        raise Refusal(f'"{stored.book.name}" has no other sheet to audit. Name one with --sheet.')
    if len(names) == 1:
        return names[0], []
    years = year_named(names, sheet)
    if len(years) > 1 or years and history:
        if sheet is None:
            sheet = next((name for name in reversed(years) if _has_cells(stored, years, name)), years[-1])
        if sheet in years:
            return sheet, years[: years.index(sheet)]
    if sheet and history is not None:
        return sheet, []
    tables = _ledger_like(stored, names, named)
    if sheet is None:
        sheet = _latest(stored, tables)
    if sheet not in tables or history is not None:
        return sheet, []
    alike = [name for name in tables if name != sheet and _alike(tables[sheet], tables[name])]
    start = _middle_day(tables[sheet])
    earlier = [
        name
        for name in alike
        if not _middle_day(tables[name]) > start and not (EARLIER.search(sheet.lower()) and LATER.search(name.lower()))
    ]
    return sheet, [name for name in years if name in earlier] or earlier


def _has_cells(stored: Stored, together: Sequence[str], name: str) -> bool:
    return stored.grids(together)[together.index(name)].height > 0


def _ledger_like(stored: Stored, names: Sequence[str], named: Collection[str]) -> dict[str, Table]:
    tables = {}
    for grid in stored.grids(names):
        try:
            table = table_of(grid, named)
        except Refusal:
            continue  # notes, or an empty sheet
        if len(table.columns) > 1 and not marker_of(grid):
            tables[grid.name] = table
    return tables


def _alike(one: Table, other: Table) -> bool:
    return len(match(one.columns, other.columns).sure) >= max(
        2, 0.7 * min(len(one.columns), len(other.columns)), 0.5 * len(one.columns)
    )


def _middle_day(table: Table) -> float:
    for column in table.columns.values():
        if profile(column).dates > 0.8:
            return float(
                np.nanmedian(column.array(lambda cell: np.nan if is_empty(cell) else day_of(cell, DAY_FIRST), float))
            )
    return np.nan


def _latest(stored: Stored, tables: dict[str, Table]) -> str:
    if not tables:
        raise Refusal(f'"{stored.book.name}" has no sheet with a table: a row of headings, and rows under it.')
    days = {name: _middle_day(table) for name, table in tables.items()}
    for found in (
        list(tables),
        [name for name in tables if LATER.search(name.lower())],
        [name for name in tables if not EARLIER.search(name.lower())],
        [name for name in tables if name in stored.audited()],
        [name for name, day in days.items() if day == np.nanmax([-np.inf, *days.values()])],
    ):
        if len(found) == 1:
            return found[0]
    listed = ", ".join(f'"{name}"' for name in tables)
    raise Refusal(
        f"It is not clear which sheet to audit: {listed}. Name it with --sheet, and its history with --train."
    )
