"""Filling a ledger's empty account cells, and emptying those again that were filled but not yet accepted.

The column FILLED_ACCOUNT is the only record. It repeats what was written into its row, so it follows any sorting, and a
row whose account has been changed since is the user's own.
"""

from dataclasses import replace

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.keys import empty_cells, key_of, text_of
from fpa_xl.errors import Refusal
from fpa_xl.reading.ours import FILLED
from fpa_xl.runs.checking.lines import LinesToCheck
from fpa_xl.sheets.layout.sheet import Filling

EXACT_DIGITS = 15  # a sheet rounds a longer number


class AccountCells:
    """The sheet's own cells of account and account name. Arrays and columns are (ledger rows,)."""

    def __init__(self, lines: LinesToCheck) -> None:
        self.lines = lines
        self.table, self.ledger = lines.parsed.table, lines.parsed.ledger
        roles = lines.checker.stored.roles
        self.heading = self.table.heading(roles.account) or roles.account
        if self.heading not in self.table.positions:
            raise Refusal(
                f'{self.table.grid.title} has no column "{self.heading}" to fill. Add that heading beside the others.'
            )
        self.name_heading = self.table.heading(roles.name) if roles.name else None
        self.accounts = lines.cells(self.table.positions[self.heading])
        self.names = lines.cells(self.table.positions.get(self.name_heading or ""))

    def is_free(self, heading: str | None) -> Array:
        """Which cells of a column are empty, with no formula, and not merged."""
        if (at := self.table.positions.get(heading or "")) is None:
            return np.zeros(len(self.ledger), bool)
        grid = self.table.grid
        taken = [row for row, column in grid.formulas if column == at]
        taken += [
            row for area in grid.merged if area.left <= at <= area.right for row in range(area.top, area.bottom + 1)
        ]
        return empty_cells(self.lines.cells(at)) & ~np.isin(self.ledger.rows, taken)

    def marks(self) -> Column:
        """FILLED_ACCOUNT, where the row still holds what we wrote."""
        marks = self.lines.our_cells(FILLED)
        stale = [
            row
            for row in np.flatnonzero(~empty_cells(marks)).tolist()
            if key_of(marks[row]) not in map(key_of, (self.accounts[row], _both(self.accounts[row], self.names[row])))
        ]
        return marks.put(np.array(stale, int), Column.constant("", len(stale)))

    def fill(self, rows: Array, accounts: Column) -> tuple[LinesToCheck, list[Filling], Column]:
        """The lines as they will stand, the cells to write, and the marks. An empty name cell is filled too."""
        accounts = self._typed_like_column(accounts)
        is_named = self.is_free(self.name_heading)[rows] & ~empty_cells(accounts.map(self.lines.checker.chart.name))
        names = accounts.take(is_named).map(self.lines.checker.chart.name)
        both = Column.of(map(_both, accounts.take(is_named).cells(), names.cells()))
        marks = self.marks().put(rows, accounts).put(rows[is_named], both)
        return *self._written(rows, accounts, rows[is_named], names), marks

    def take_back(self, rows: Array) -> tuple[LinesToCheck, list[Filling]]:
        marks = self.marks()
        named = np.array([row for row in rows.tolist() if key_of(marks[row]) != key_of(self.accounts[row])], int)
        return self._written(rows, Column.constant("", len(rows)), named, Column.constant("", len(named)))

    def _written(
        self, rows: Array, accounts: Column, named: Array, names: Column
    ) -> tuple[LinesToCheck, list[Filling]]:
        table = self.table
        on_sheet, in_table, fillings = list(table.grid.columns), dict(table.columns), []
        for heading, places, cells in ((self.heading, rows, accounts), (self.name_heading, named, names)):
            if heading and len(places):
                at, sheet_rows = table.positions[heading], self.ledger.rows[places]
                on_sheet[at] = on_sheet[at].put(sheet_rows, cells)
                in_table[heading] = in_table[heading].put(np.searchsorted(table.rows, sheet_rows), cells)
                fillings.append(Filling(table.grid.name, at, dict(zip(sheet_rows.tolist(), cells.cells()))))
        table = replace(table, grid=replace(table.grid, columns=on_sheet), columns=in_table)
        lines = self.lines.with_accounts(rows, accounts)
        return replace(lines, parsed=replace(lines.parsed, table=table)), fillings

    def _typed_like_column(self, accounts: Column) -> Column:
        """A lookup finds no text 6601 among numbers, nor the number among texts."""
        present = self.accounts.take(~empty_cells(self.accounts))
        spelled = {key_of(cell): cell for cell in present.values}
        is_numeric = 2 * present.array(lambda cell: isinstance(cell, int | float), bool).sum() > len(present)

        def typed(account: Cell) -> Cell:
            text = text_of(account)
            if key_of(account) in spelled or not len(present):
                return spelled.get(key_of(account), account)
            is_number = text.isdecimal() and not text.startswith("0") and len(text) <= EXACT_DIGITS
            return float(text) if is_numeric and is_number else text

        return accounts.map(typed)


def _both(account: Cell, name: Cell) -> str:
    return f"{text_of(account)} {text_of(name)}"
