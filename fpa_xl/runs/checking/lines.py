"""Checking the lines of a sheet or file: what Check selection, Explain row and the clerk's other buttons share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.books.files.replace import same_file
from fpa_xl.core.column import Array, Column
from fpa_xl.core.keys import empty_cells
from fpa_xl.errors import Question, Refusal
from fpa_xl.options import Options
from fpa_xl.reading.ours import FILLED
from fpa_xl.reading.parsing import Parsed, Reading
from fpa_xl.reading.table import Table, table_of
from fpa_xl.runs import periods
from fpa_xl.runs.alignment import align, matches_told, named_in, parse_as_learned, reading_of
from fpa_xl.runs.checking.checker import Checked, Checker
from fpa_xl.runs.checking.own_books import require_same_columns
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.inputs import prepare
from fpa_xl.runs.sources import gather
from fpa_xl.sheets.common.marker import MODEL
from fpa_xl.sheets.ledger.columns import Results, in_order
from fpa_xl.sheets.ledger.copies import legal_name
from fpa_xl.sheets.record import are_among

NO_ACCOUNTS = 'If no line has an account yet, add an empty column headed "Account".'
NOTHING_TO_GO_BY = "There is nothing to go by yet. Choose its account, and later rows will follow."


@dataclass(frozen=True, eq=False)
class LinesToCheck:
    checker: Checker
    parsed: Parsed
    sheet: str  # "" unless it is in the model's own workbook
    notes: Sequence[str]

    @classmethod
    def read(cls, contents: BookContents, options: Options, model_book: Book | None) -> "LinesToCheck":
        if options.sheet and contents.marker(options.sheet):
            raise Refusal(f'"{options.sheet}" is a report. Select rows on a ledger sheet.')
        if model_book and not _is_same(model_book, contents.book):
            checker = Checker.borrowing(BookContents(model_book), options, contents.settings)
        else:
            checker = Checker.of(contents, options) if contents.marker(MODEL) else _untrained(contents, options)
        stored = checker.stored
        named = stored.roles.used()
        name = contents.ledger_behind(options.sheet) or periods.choose(contents, None, None, named)[0]
        (grid,) = contents.grids([name])
        table = table_of(replace(grid, name=legal_name(grid.name)) if grid.file else grid, named)
        sheet = "" if checker.lender else grid.name
        told = matches_told(options, checker.settings)
        if checker.lender:
            require_same_columns(stored, table, told, checker.lender)
        parsed = parse_as_learned(table, stored.roles, _reading(checker, table, sheet), stored.known_columns(), told)
        if not len(parsed.ledger):
            raise Refusal(f"{grid.title} has no rows to check under its headings.")
        checker.take_chart(contents, grid.name)
        is_guessed = not options.sheet and len(contents.users_sheets()) > 1
        which = [f'The sheet that was checked is "{name}". Name another with --sheet.'] if is_guessed else []
        return cls(checker, replace(parsed, ledger=checker.with_holding(parsed.ledger)), sheet, [*which, *parsed.notes])

    def cells(self, position: int | None) -> Column:
        """(ledger rows,) what the sheet holds in this column; all empty for None."""
        ledger, grid = self.parsed.ledger, self.parsed.table.grid
        return Column.constant("", len(ledger)) if position is None else grid.columns[position].take(ledger.rows)

    def our_cells(self, name: str) -> Column:
        return self.cells(self.parsed.table.ours.get(name))

    def with_accounts(self, rows: Array, accounts: Column) -> "LinesToCheck":
        ledger = self.parsed.ledger
        ledger = replace(ledger, account=ledger.account.put(rows, accounts).take(slice(None)))
        return replace(self, parsed=replace(self.parsed, ledger=ledger))

    def selected(self, rows: Sequence[int] | None) -> Array:
        """(ledger rows,) which are among these sheet rows. None selects all that an audit would."""
        ledger = self.parsed.ledger
        selected = self.checker.in_period(self.sheet, ledger) if rows is None else np.isin(ledger.rows, rows)
        if not selected.any():
            aside = self.parsed.table.aside.take(np.isin(self.parsed.table.rows, rows or ())).values
            why = f" It is set aside: {aside[0]}." if len(aside) else ""
            raise Refusal(f"The selection has no row to check.{why} Select some ledger rows under the headings.")
        return selected

    def as_audited_elsewhere(self) -> Array:
        """(ledger rows,) which are unchanged since an audit against another file, which knew more than a check does."""
        ledger, held = self.parsed.ledger, self.checker.held
        if not (held and held.origin.audited_rows and self.sheet == held.origin.sheet):
            return np.zeros(len(ledger), bool)
        return np.logical_and(~empty_cells(self.our_cells("FINDING")), are_among(ledger, held.origin.audited_rows))

    def examine(self, selected: Array) -> Checked:
        return self.checker.examine(self.parsed.ledger, self.sheet, selected)

    def results(self, checked: Checked, marks: Column | None = None) -> Results:
        """Our columns, with a cell for every row of the ledger. Only those of the selected rows are to be shown."""
        columns = dict(Results.of(checked.examination, self.checker.options.review_from).columns)
        if len(unknown := np.flatnonzero(checked.is_unknown())):
            said = dict.fromkeys(("PREDICTED_ACCOUNT", "MISMATCH", "RISK", "CONFIDENCE"), "")
            for name, cell in (said | {"REASON": NOTHING_TO_GO_BY}).items():
                columns[name] = columns[name].put(unknown, Column.constant(cell, len(unknown)))
        if len(checked.rows) < (size := len(self.parsed.ledger)):
            columns = {name: Column.constant("", size).put(checked.rows, column) for name, column in columns.items()}
        return Results(columns if marks is None else in_order(columns | {FILLED: marks}))


def _untrained(contents: BookContents, options: Options) -> Checker:
    """A workbook with no model learns on the spot, from what an audit of the sheet would."""
    sources = gather(contents, options)
    if not sources.history:
        table = table_of(sources.current.grid, named_in(options, sources.settings))
        try:
            return Checker.of_table(table, options, sources.settings, is_history=False)
        except Question as question:
            if question.option == "account":
                question.asked, question.args = f"{NO_ACCOUNTS} {question.asked}", (f"{NO_ACCOUNTS} {question}",)
            raise
    inputs = prepare(sources)
    return Checker(replace(inputs.stored(inputs.model()), ledgers=inputs.history.ledgers), inputs.settings, options)


def _is_same(model_book: Book, book: Book) -> bool:
    if model_book.path and book.path:
        return same_file(model_book.path, book.path)
    return model_book.path == book.path and model_book.name == book.name


def _reading(checker: Checker, table: Table, sheet: str) -> Reading:
    """As the model's ledger was read, unless told otherwise.

    A limit to some accounts holds for any lines. A limit by another column, such as the month, was for its own sheets.
    """
    stored = checker.stored.reading
    told = reading_of(align(table, [], {}), checker.options, checker.settings)
    account = checker.stored.roles.account
    only = {name: values for name, values in stored.only.items() if name == account or checker.holds(sheet)}
    return replace(
        stored,
        decimal=told.decimal or stored.decimal,
        date_order=told.date_order or stored.date_order,
        max_empty=stored.max_empty if told.max_empty is None else told.max_empty,
        only={**only, **told.only},
    )
