"""Remove all that we added to a workbook."""

from collections.abc import Callable

from fpa_xl.books.book import Book
from fpa_xl.errors import Refusal
from fpa_xl.exports.formula import NAME
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.outcome import Outcome
from fpa_xl.runs.output import editable
from fpa_xl.runs.typed import added_to, drawn_in
from fpa_xl.runs.typed.columns import EARLIER_RESULTS, with_spared_cells
from fpa_xl.sheets.common.drawn import DRAWN, Drawn
from fpa_xl.sheets.common.marker import FORMULA
from fpa_xl.sheets.layout.page import counted
from fpa_xl.sheets.layout.sheet import Additions, Change


def run(book: Book, confirm: Callable[[str], bool]) -> Outcome:
    """Remove all that we added. What a person typed in our columns stays; what is on our sheets goes only if agreed."""
    contents = BookContents(book)
    sheets = contents.our_sheets()
    additions = [
        Additions(
            sheet=table.grid.name,
            header=table.header,
            table_right=max(table.positions.values()),
            columns=[],
            present=table.ours,
            removed=sorted(table.ours.values()),
        )
        for table in contents.tables()
        if table.ours
    ]
    if not sheets and not additions:
        return Outcome("There is nothing of fpa-xl's in this workbook.")
    if not contents.users_sheets():
        raise Refusal("This workbook has only fpa-xl's sheets. Delete the file instead.")
    change = Change(
        removed=sheets,
        additions=additions,
        names={NAME: None} if contents.ours(FORMULA) else {},
        active=additions[-1].sheet if additions else None,
    )
    change, drawn, unrecorded = with_spared_cells(contents, change, drawn_in(contents))
    if (losses := _losses(contents, drawn, bool(unrecorded))) and not confirm(f"{losses} Clear the audit anyway?"):
        return Outcome("Nothing was removed.")
    editable(contents).write(change)
    reports = counted(len(set(sheets) - {DRAWN}), "sheet")
    return Outcome(f"Removed {reports}, and our columns from {counted(len(additions), 'ledger')}.")


def _losses(contents: BookContents, drawn: Drawn, has_unrecorded_results: bool) -> str:
    sheets, sentences = contents.our_sheets(), []
    if has_unrecorded_results or any(name.startswith(EARLIER_RESULTS) for name in sheets):
        sentences.append("If you typed over results that an earlier version of fpa-xl wrote, that will be lost.")
    if worked_on := ", ".join(f'"{name}"' for name in sheets if contents.holds_work(name)):
        sentences.append(f"The verdicts, notes or settings typed in {worked_on} will be lost.")
    found = filter(None, (added_to(contents, name, drawn) for name in sheets))
    if places := "; ".join(filter(None, (each.first_addition() for each in found))):
        sentences.append(f"What was added to our sheets will be lost: {places}.")
    return " ".join(sentences)
