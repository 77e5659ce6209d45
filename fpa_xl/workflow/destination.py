"""Where results go: into the book itself, a new workbook, or a flat file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

from fpa_xl.books.book import Book, EditableBook
from fpa_xl.books.files import EDITABLE, open_book, write_table
from fpa_xl.books.replace import require_writable
from fpa_xl.books.xlsx import XlsxBook, new_workbook
from fpa_xl.engine.column import Array
from fpa_xl.engine.findings import Judgement
from fpa_xl.errors import Refusal
from fpa_xl.report import columns
from fpa_xl.report.sheet import Change
from fpa_xl.tables.parsing import Parsed
from fpa_xl.tables.roles import Roles
from fpa_xl.workflow.stored import Stored

FLAT = (".csv", ".parquet")


def editable(book: Book) -> EditableBook:
    if not hasattr(book, "write"):
        raise Refusal(
            f'"{book.name}" is not an .xlsx or .xlsm workbook. Audit it first, and use the workbook that this makes.'
        )
    return cast(EditableBook, book)


def apply(stored: Stored, change: Change) -> None:
    stored.require_free(sheet.name for sheet in change.sheets)
    editable(stored.book).write(change)


class Destination:
    """Settled before the work starts, so that a refusal comes at once."""

    def __init__(self, stored: Stored, output: Path | None, ending: str, inputs: Sequence[str] = ()) -> None:
        book, source = stored.book, getattr(stored.book, "path", None)
        self.stored = self.state = stored
        self.can_edit = hasattr(book, "write")
        if output is None and source and not self.can_edit:
            output = source.with_name(f"{source.stem}-{ending}.xlsx")
        if output and self.can_edit and _same(output, source):
            output = None
        self.path = output
        self.is_flat = bool(output and output.suffix.lower() in FLAT)
        if target := output or (source if isinstance(book, XlsxBook) else None):
            require_writable(target)
        if output:
            self._require_safe(output, source, inputs)

    def _require_safe(self, output: Path, source: Path | None, inputs: Sequence[str]) -> None:
        # A workbook's kind is written inside it, and Excel refuses one under the other kind's name.
        workbook = source.suffix.lower() if source and source.suffix.lower() in EDITABLE else ".xlsx"
        if output.suffix.lower() not in (*FLAT, workbook):
            raise Refusal(f'The output "{output.name}" must end in {workbook}, .csv or .parquet.')
        if any(_same(output, path) for path in (source, *map(Path, inputs))):
            raise Refusal(f'The output "{output.name}" is one of the inputs, which would be lost. Choose another name.')
        if not self.is_flat and output.exists() and output.stat().st_size:
            # The reviewer works in the output, so on a rerun the verdicts and settings are the ones there.
            before = Stored(open_book(output))
            ours = [name.lower() for name in map(columns.legal_name, self.stored.users_sheets())]
            if lost := [name for name in before.users_sheets() if name.lower() not in ours]:
                raise Refusal(f'"{output.name}" exists, and its sheet "{lost[0]}" would be lost. Choose another name.')
            if before.our_sheets():
                self.state = before
            elif not any(
                grid.marked or "FINDING" in grid.row(0) for grid in before.grids(before.users_sheets()) if grid.height
            ):
                raise Refusal(f'"{output.name}" exists, and fpa-xl did not make it. Choose another name, or delete it.')

    def holds_ledger(self, parsed: Parsed) -> bool:
        return self.can_edit or parsed.table.grid.height <= columns.SHEET_ROWS

    def overflow(self) -> Path:
        """Where the rows go that a worksheet cannot hold."""
        assert self.path
        return self.path.with_name(f"{self.path.stem}-rows.csv")

    def write(
        self, parsed: Parsed, roles: Roles, judgement: Judgement, change: Change, only: Array | None = None
    ) -> None:
        if self.is_flat or not self.holds_ledger(parsed):
            write_table(self.path if self.is_flat and self.path else self.overflow(), *columns.flat(parsed, judgement))
        if self.is_flat:
            return
        written = {sheet.name.lower() for sheet in change.sheets}
        if self.state is not self.stored and (
            lost := [n for n in self.state.our_sheets() if n.lower() not in written and self.state.holds_work(n)]
        ):
            raise Refusal(
                f'"{self.state.book.name}" exists, and its sheet "{lost[0]}" would be lost. Audit that file in place, or choose another name.'
            )
        if self.can_edit:
            if self.path:
                cast(XlsxBook, self.stored.book).output = self.path
            apply(self.stored, replace(change, additions=[columns.additions(parsed, judgement, only)]))
        elif self.path:
            self.stored.require_free(sheet.name for sheet in change.sheets)
            sheets = [
                columns.audited_copy(parsed, roles, columns.additions(parsed, judgement))
                if grid.file or grid.name == parsed.ledger.name
                else columns.copy_of(grid)
                for grid in self.stored.grids(self.stored.users_sheets())
                if self.holds_ledger(parsed)
            ]
            if sheets or change.sheets:
                new_workbook(self.path, [*sheets, *change.sheets], Change(names=change.names, active=change.active))

    def where(self) -> str:
        return f'Written to "{self.path}".' if self.path else ""


def _same(one: Path, other: Path | None) -> bool:
    return other is not None and one.exists() and other.exists() and one.samefile(other)
