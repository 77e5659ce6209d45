"""Where results go: into the book itself, another workbook, or a flat file."""

from collections.abc import Sequence
from pathlib import Path

from fpa_xl.books.book import EditableBook
from fpa_xl.books.files.opening import EDITABLE
from fpa_xl.books.files.replace import require_writable, same_file
from fpa_xl.books.files.results import Job
from fpa_xl.books.xlsx.book import XlsxBook
from fpa_xl.errors import Refusal
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.output.flat import FLAT, FlatFile, write_rows
from fpa_xl.runs.output.in_place import Destination, JudgedLedger, apply, editable
from fpa_xl.runs.output.workbook import CopiedWorkbook, ReportWorkbook, WorkbookOfValues

__all__ = ["Destination", "Job", "JudgedLedger", "ReportWorkbook", "apply", "destination", "editable", "write_rows"]

COMMANDS = {"audited": "audit", "checked": "check"}  # by the ending of their output's name


def destination(
    contents: BookContents, output: Path | None, ending: str, inputs: Sequence[Path | None] = ()
) -> Destination:
    """Settled before the work starts, so that a refusal comes at once."""
    source = contents.book.path
    if source is None:
        return Destination(contents)
    if isinstance(contents.book, EditableBook) and (output is None or same_file(output, source)):
        require_writable(source)
        return Destination(contents)
    output = output or source.with_name(f"{source.stem}-{ending}.xlsx")
    job = Job(COMMANDS[ending], source, inputs)
    if output.suffix.lower() in FLAT:
        return FlatFile(contents, output, job)
    # A workbook's kind is written inside it, and Excel refuses one under the other kind's name.
    workbook = source.suffix.lower() if source.suffix.lower() in EDITABLE else ".xlsx"
    if output.suffix.lower() != workbook:
        raise Refusal(f'The output "{output.name}" must end in {workbook}, .csv or .parquet.')
    if isinstance(contents.book, XlsxBook):
        return CopiedWorkbook(contents, output, job, contents.book)
    return WorkbookOfValues(contents, output, job)
