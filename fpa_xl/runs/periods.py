"""Which sheet is audited, and which are its history."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from fpa_xl.errors import Refusal
from fpa_xl.options import DAY_FIRST
from fpa_xl.reading.dates import date_order, day_of
from fpa_xl.reading.roles.headings import mentions
from fpa_xl.reading.roles.profile import DATED, profile
from fpa_xl.reading.table import Table
from fpa_xl.runs.alignment import match
from fpa_xl.runs.contents import BookContents
from fpa_xl.sheets.common.marker import marker_of

YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?:[-_. ]?\d\d(?:\d\d)?)?(?!\d)|(?<=fy)[ _]?\d\d(?!\d)")
EARLIER = re.compile(r"hist|(?<![a-z])(last|prior|prev|old|earlier|past|train(?!ing ))|vorjahr|上年|去年|历史")
LATER = re.compile(r"(?<![a-z])(current|this|new|audit)|aktuell|本年|今年")


def period_in(name: str) -> str:
    """The year in a name, with any month and day, as digits that sort in order of time; or ""."""
    digits = re.sub(r"\D", "", found[0]) if (found := YEAR.search(name.lower())) else ""
    return f"20{digits}" if len(digits) == 2 else digits


def year_named(names: Sequence[str], like: str | None = None) -> list[str]:
    """Sheets whose names differ only in the year, in order of time: those named `like` one, or else the most such."""
    families = defaultdict(list)
    for name in sorted(filter(period_in, names), key=period_in):
        families[YEAR.sub("#", name.lower().strip(), 1)].append(name)
    best = max(families, key=lambda form: (like in families[form], len(families[form]), -len(form)), default="")
    return families[best]


def choose(
    contents: BookContents, sheet: str | None, history: Sequence[str] | None, named: Collection[str]
) -> tuple[str, list[str]]:
    """The audited sheet, and the guess at its history. `history` is None where the user has named none."""
    names = [name for name in contents.users_sheets() if name == sheet or name not in (history or ())]
    # A lone ledger may be called "Accounts".
    names = [name for name in names if name == sheet or not mentions(name, "chart")] or names
    if not names and len(history or ()) != 1:
        raise Refusal(f'"{contents.book.name}" has no other sheet to audit. Name one with --sheet.')
    names = names or list(history or ())  # the only sheet, as its own history
    if len(names) == 1:
        return names[0], []
    years = year_named(names, sheet)
    if len(years) > 1 or years and history:
        # A sheet for next year may be there already, and empty.
        sheet = sheet or [years[0], *(grid.name for grid in contents.grids(years) if grid.height)][-1]
        if sheet in years:
            return sheet, years[: years.index(sheet)]
    if sheet and history is not None:
        return sheet, []
    found = contents.tables(names, named)
    tables = {table.grid.name: table for table in found if len(table.columns) > 1 and not marker_of(table.grid)}
    days = {name: middle_day(table) for name, table in tables.items()}
    sheet = sheet or _latest(contents, days)
    if sheet not in tables or history is not None:
        return sheet, []
    earlier = [name for name in tables if name != sheet and _may_precede(name, sheet, days)]
    earlier = [name for name in earlier if is_alike(tables[sheet], tables[name])]
    return sheet, [name for name in years if name in earlier] or earlier


def _may_precede(name: str, sheet: str, days: Mapping[str, float]) -> bool:
    if period_in(name) and period_in(sheet):
        return period_in(name) < period_in(sheet)
    if EARLIER.search(name.lower()) and not EARLIER.search(sheet.lower()):
        return True
    if EARLIER.search(sheet.lower()) and LATER.search(name.lower()):
        return False
    # A copy of the audited sheet has its very dates, and as history would make every row agree.
    return not days[name] >= days[sheet] and not re.fullmatch(rf"{re.escape(sheet)} ?\(\d+\)", name)


def is_alike(one: Table, other: Table) -> bool:
    sizes = len(one.columns), len(other.columns)
    return len(match(one.columns, other.columns).sure) >= max(2, 0.7 * min(sizes), 0.5 * sizes[0])


def middle_day(table: Table) -> float:
    dates = next((column for column in table.columns.values() if profile(column).dates > DATED), None)
    if dates is None:
        return np.nan
    order = date_order([dates]) or DAY_FIRST  # either will do to tell two periods apart
    return float(np.nanmedian(dates.array(lambda cell: day_of(cell, order), float)))


def _latest(contents: BookContents, days: Mapping[str, float]) -> str:
    if not days:
        raise Refusal(f'"{contents.book.name}" has no sheet with a table: a row of headings, and rows under it.')
    for found in (
        list(days),
        [name for name in days if all(map(period_in, days)) and period_in(name) == max(map(period_in, days))],
        [name for name in days if LATER.search(name.lower())],
        [name for name in days if not EARLIER.search(name.lower())],
        [name for name in days if name in contents.audited()],
        [name for name, day in days.items() if day == np.nanmax([-np.inf, *days.values()])],
    ):
        if len(found) == 1:
            return found[0]
    listed = ", ".join(f'"{name}"' for name in days)
    raise Refusal(
        f"It is not clear which sheet to audit: {listed}. Name it with --sheet, and its history with --train."
    )
