"""Reading a cell function's ranges: the rows that it asks about, and any known rows to learn from."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.grid import Grid
from fpa_xl.core.keys import heading_key, is_empty, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.errors import Refusal
from fpa_xl.model.history import history_of
from fpa_xl.model.model import AccountModel
from fpa_xl.model.policy import Policy
from fpa_xl.options import BEST, Options
from fpa_xl.reading.header import find_header
from fpa_xl.reading.ours import is_ours
from fpa_xl.reading.parsing import Reading, parse
from fpa_xl.reading.roles.choosing import roles_of
from fpa_xl.reading.roles.headings import meanings
from fpa_xl.reading.roles.profile import Survey
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.reading.table import Table, table_of
from fpa_xl.runs.alignment import match
from fpa_xl.runs.checking.checker import Checker
from fpa_xl.runs.inputs import model_of
from fpa_xl.scoring.findings import Finding
from fpa_xl.sheets.model import StoredModel
from fpa_xl.sheets.settings.reader import Settings

Cells = list[list[Cell]]
ACCOUNT = "known account"  # the heading of the known accounts, where they are no column of the known rows
HEADING_SAMPLE = 200  # known rows, among which and above which their headings are looked for

_key = lru_cache(4096)(heading_key)


@dataclass(frozen=True, eq=False)
class Range:
    """Empty rows, and the headings if the range includes them, are not in the ledger."""

    ledger: Ledger
    top: int  # its first row on the sheet, counted from 0
    height: int

    @classmethod
    def of(cls, checker: Checker, rows: Cells, headings: Cells, top: int, booked: Sequence[Cell] = ()) -> "Range":
        """`headings` are the rows above the range that may be its header."""
        stored = checker.stored
        ruled = [heading for rule in checker.settings.rules for heading in rule.conditions]
        cells = list(zip(*rows))
        found = _places(stored, cells, [*(row for row in headings if not all(map(is_empty, row))), rows[0]])
        first_feature = next(name for name in stored.model.features if name in found)
        corner = rows[0][found[first_feature]]
        start = 1 if type(corner) is str and _key(corner) == _key(first_feature) else 0
        kept = [n for n in range(start, len(rows)) if not all(map(is_empty, rows[n])) or booked and booked[n] != ""]
        used = {name: cells[found[name]] for name in (*stored.roles.used(), *ruled) if name in found}
        if booked:
            used[stored.roles.account] = tuple(booked)
        table = _table("given", {name: [column[n] for n in kept] for name, column in used.items()}, every_row=True)
        ledger = parse(table, stored.roles, replace(stored.reading, only={}, max_empty=None), every_row=True).ledger
        on_sheet = top + np.array(kept, int)[ledger.rows - 1]
        return cls(replace(checker.with_holding(ledger), rows=on_sheet, chart=checker.chart), top, len(rows))

    def answer(self, columns: Sequence[Column]) -> Cells:
        """A row for each of the range's, from columns that have a cell for each of the ledger's."""
        rows: Cells = [[""] * len(columns)] * self.height
        places = self.ledger.rows - self.top
        for place, cells in zip(places.tolist(), zip(*(column.cells() for column in columns))):
            rows[place] = list(cells)
        for place in places[~self.ledger.readable()].tolist():
            rows[place] = [Finding.UNREADABLE.label, *[""] * (len(columns) - 1)]
        return rows


def _table(name: str, cells: dict[str, list[Cell]], every_row: bool = False) -> Table:
    columns = [Column.of([heading, *column]) for heading, column in cells.items()]
    return table_of(Grid(name, columns, header=0, kind="The range"), every_row=every_row)


def accounts_of(rows: Cells, accounts: Cells, which: str) -> list[Cell]:
    cells = [cell for row in accounts for cell in row]
    if len(cells) != len(rows):
        raise Refusal(f"Give one {which} account for each row, not {len(cells):,} accounts for {len(rows):,} rows.")
    return cells


def _places(stored: StoredModel, cells: Sequence[Sequence[Cell]], headings: Cells) -> dict[str, int]:
    """Where the model's columns are in the range: by the headings above it, or else in the model's order."""
    model = stored.model
    known = {_key(name): name for name in (*model.layout, *model.features) if name}
    features = [name for name in model.features if name not in stored.roles.derived]
    wanted = set(features)
    header = headings[0]
    best: dict[str, int] = {}
    for row in headings:
        found = {
            known[key]: at
            for at, cell in reversed(list(enumerate(row)))
            if type(cell) is str and (key := _key(cell)) in known
        }
        if wanted <= found.keys():
            return found
        if len(found) > len(best):
            best, header = found, row
    if best:
        theirs = {text_of(name): Column.of(column) for name, column in zip(header, cells) if not is_empty(name)}
        names = list(map(text_of, header))
        best |= {ours: names.index(name) for name, ours in match(stored.known_columns(), theirs).sure.items()}
        if wanted <= best.keys():
            return best
    elif len(cells) == len(model.layout) != len(wanted) and not any(map(meanings, model.layout)):
        return {name: at for at, name in enumerate(model.layout)}
    elif len(cells) == len(wanted) and (len(headings) == 1 or _has_known_value(model, cells, headings)):
        return {name: at for at, name in enumerate(features)}
    missing = next(name for name in features if name not in best)
    raise Refusal(f'The range has no column "{missing}". Give whole rows, or just these cells: {", ".join(features)}.')


def _has_known_value(model: AccountModel, cells: Sequence[Sequence[Cell]], above: Cells) -> bool:
    """Columns under foreign headings, with no value that the model knows in its place, are the wrong ones."""
    columns = [
        Column.of(filter(lambda cell: not is_empty(cell), (*column, *top))) for column, top in zip(cells, zip(*above))
    ]
    return any(
        (feature.vocabulary.codes(feature.categories(c)) >= 0).any() for feature, c in zip(model.columns, columns)
    )


def fit(known_rows: Cells, known_accounts: Cells, headings: Cells) -> Checker:
    """A model of two ranges, as TREND makes one."""
    names, start = _known_headings(known_rows, headings)
    accounts = accounts_of(known_rows, known_accounts, "known")[start:]
    cells = {name: list(column) for name, column in zip(names, zip(*known_rows[start:])) if not is_ours(name)}
    columns = {name: Column.of(column) for name, column in cells.items()}
    if account := next((name for name, column in cells.items() if column == accounts), None):
        # These are whole ledger rows, with ids, dates and amounts.
        roles = roles_of(columns, account)
    else:
        numeric = list(filter(Survey([columns]).is_quantity, columns))
        roles = Roles(account=ACCOUNT, features=list(columns), numeric=numeric)
        cells[ACCOUNT] = accounts
    ledger = parse(_table("the known rows", cells), roles, Reading()).ledger
    model = model_of(history_of([ledger], Policy(), roles.numeric), roles, names, BEST)
    return Checker(StoredModel(model, roles, Reading(), ledgers=[ledger]), Settings(), Options())


def _known_headings(rows: Cells, above: Cells) -> tuple[list[str], int]:
    """The columns' names, and 1 if the range begins with them."""
    numbered = [f"column {at + 1}" for at in range(len(rows[0]))]
    top = [*above, *rows[:HEADING_SAMPLE]]
    grid = Grid("", [Column.of(cells) for cells in zip(*top)])
    with suppress(Refusal):
        header = find_header(grid, np.array([sum(not is_empty(cell) for cell in row) for row in top]))
        names = [name or number for name, number in zip(header.headings, numbered)]
        is_inside = header.row == len(above) and any(map(meanings, names))
        if len(set(names)) == len(names) and (header.row < len(above) or is_inside):
            return names, int(is_inside)
    return numbered, 0
