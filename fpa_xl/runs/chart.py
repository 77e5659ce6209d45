"""Finding and reading the chart of accounts."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from fpa_xl.books.files.opening import open_book
from fpa_xl.core.chart import Chart, has_value, without_code
from fpa_xl.core.column import Cell, Column
from fpa_xl.core.grid import Grid
from fpa_xl.core.keys import Vocabulary, encode, is_empty, text_of
from fpa_xl.errors import Refusal
from fpa_xl.options import Options
from fpa_xl.reading.parsing import Parsed
from fpa_xl.reading.roles.headings import meanings, mentions
from fpa_xl.reading.roles.profile import MOST, NEARLY_ALL, profile
from fpa_xl.runs.contents import BookContents

RECOGNISED = 0.6  # the share of the accounts in use that a sheet must list to be taken for their chart unasked
LEADING_CODE = re.compile(r"\s*(\S*\d\S*)\s+\S")  # of 6601 Travel, in one cell


def chart_of(contents: BookContents, options: Options, periods: Sequence[Parsed]) -> Chart:
    """The chosen chart, or else a sheet that is named like one, or else the names in the ledgers' own rows.

    `periods` are the audited one first, and then its history.
    """
    own = Chart(entry for parsed in periods for entry in parsed.ledger.chart.entries)
    if not (grids := chart_grids(contents, options, {parsed.table.grid.name for parsed in periods})):
        return own
    accounts, _ = encode(parsed.ledger.account for parsed in periods)
    chart, share = max((listed_in(grid, accounts.labels) for grid in grids), key=lambda found: found[1])
    if (chosen := options.chart) and not share:
        raise Refusal(f'"{chosen}" lists none of the ledger\'s accounts. Choose the sheet or file with their codes.')
    if not chosen and share < RECOGNISED:
        return own
    return Chart(((account, name or own.name(account)) for account, name in chart.entries), is_full=True)


def chart_grids(contents: BookContents, options: Options, ledgers: Collection[str]) -> list[Grid]:
    """The sheets that may be the chart. Only an option may name a file: a path inside a workbook is never opened."""
    if not options.chart:
        return contents.grids([n for n in contents.users_sheets() if mentions(n, "chart") and n not in ledgers])
    if (sheet := contents.spelled(options.chart)) and not contents.ours(sheet):
        return contents.grids([sheet])
    is_given = "chart" in options.given
    if not is_given or not Path(options.chart).is_file():
        raise Refusal(f"{contents.missing(options.chart)}{' There is no such file either.' if is_given else ''}")
    other = BookContents(open_book(Path(options.chart), options.encoding))
    return other.grids([name for name in other.users_sheets() if mentions(name, "chart")] or other.users_sheets())


def _code_in(cell: Cell) -> Cell:
    match = LEADING_CODE.match(cell) if isinstance(cell, str) else None
    return match[1] if match else cell


def listed_in(grid: Grid, used: Sequence[Cell]) -> tuple[Chart, float]:
    """A list of accounts as a chart, and the share of the `used` accounts that it has.

    Its column of accounts is the one that has most of them, so it needs no headings. Either side may have code and
    name in one cell.
    """
    used = [account for account in used if not is_empty(account)]
    known = Vocabulary(list(map(_code_in, used)))
    places = [column.array(lambda cell: known.code(_code_in(cell)), np.int32) for column in grid.columns]
    found = [len(np.unique(place[place >= 0])) for place in places]
    if not any(found):
        return Chart(), 0
    at = int(np.argmax(found))
    codes = grid.columns[at]
    place = places[at]
    first = int((place >= 0).argmax())
    # An account such as "Bank account" has a heading's words, but a heading has nothing above it in its column.
    top = next(row for row in range(first + 1) if not is_empty(codes[row]))
    headed = [row for row in range(first) if _is_heading(grid, row, at, is_top=row == top)]
    start = headed[-1] + 1 if headed else top
    names = _name_column(grid, at, start, is_headed=bool(headed))
    has_numbers = profile(Column.listed(known.labels)).digits > NEARLY_ALL
    entries = []
    for row in range(start, grid.height):
        code = _code_in(codes[row])
        if place[row] < 0 and (not has_value(code) or has_numbers and not any(map(str.isdigit, text_of(code)))):
            continue  # a title or a group's heading
        name = without_code(code, codes[row]) or (without_code(code, names[row]) if names and has_numbers else "")
        entries.append((used[place[row]] if place[row] >= 0 else _spelled_like(used[0], code, name, codes[row]), name))
    return Chart(entries, is_full=True), found[at] / len(set(known.keys))


def _is_heading(grid: Grid, row: int, at: int, is_top: bool) -> bool:
    cells = [cell for cell in grid.row(row) if not is_empty(cell)]
    said = [meanings(cell) & {"account", "code", "name", "kind", "category"} for cell in cells if isinstance(cell, str)]
    is_worded = isinstance(grid.columns[at][row], str) and not any(map(str.isdigit, grid.columns[at][row]))
    return is_worded and sum(map(bool, said)) >= (1 if is_top else 2)


def _name_column(grid: Grid, at: int, start: int, is_headed: bool) -> Column | None:
    """The column of words that differ from row to row: the one that is headed so, or else the nearest."""
    content = {other: profile(column.take(slice(start, None))) for other, column in enumerate(grid.columns)}
    worded = [other for other, c in content.items() if other != at and c.rows and c.numbers < MOST and c.dates < MOST]

    def rank(other: int) -> tuple[bool, bool, float]:
        is_varied = 2 * content[other].distinct > content[at].distinct
        return is_varied, is_headed and "name" in meanings(grid.columns[other][start - 1]), -abs(other - at - 0.25)

    return grid.columns[max(worded, key=rank)] if worded else None


def _spelled_like(model: Cell, code: Cell, name: str, listed: Cell) -> Cell:
    """An account that is not in use, as the ledger would write it: with its name, if the ledger has both in a cell."""
    model_code = _code_in(model)
    if model_code == model:
        return code if any(map(str.isdigit, text_of(model))) else listed
    separator = re.match(r"\W*", model.strip().removeprefix(model_code))
    return f"{text_of(code)}{separator[0] if separator else ' '}{name}".strip()
