"""The stored model for places where fpa-xl does not run."""

from dataclasses import replace

from fpa_xl.books.book import Book
from fpa_xl.engine.model import Model
from fpa_xl.errors import Refusal
from fpa_xl.report.formula import NAME, formula
from fpa_xl.report.sheet import Change
from fpa_xl.workflow.destination import apply
from fpa_xl.workflow.request import Outcome
from fpa_xl.workflow.stored import Stored


def with_formula(change: Change, model: Model) -> Change:
    sheet, text = formula(model)
    return replace(change, sheets=[*change.sheets, sheet], names={NAME: text})


def export_excel(book: Book) -> Outcome:
    stored = Stored(book)
    model = stored.model(stored.settings_with_verdicts)
    apply(stored, with_formula(Change(), model))
    return Outcome(
        f"={NAME}(row) now works in this workbook with no add-in, in Excel 365, Excel 2024 and on the web. "
        f"Give it one ledger row from its first column, or just these cells: {', '.join(model.features)}."
    )


def export_sql(book: Book, dialect: str, table: str) -> str:
    try:
        from fpa_xl.report.query import query
    except ModuleNotFoundError as error:
        raise Refusal('Writing SQL needs sqlglot. Install fpa-xl with its "sql" extra: pip install ".[sql]"') from error
    stored = Stored(book)
    return query(stored.model(stored.settings_with_verdicts), dialect, table)
