"""Check rows: the audit's columns, with no report sheets."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.core.column import Array, Column
from fpa_xl.core.keys import empty_cells
from fpa_xl.options import DECLARED, Options
from fpa_xl.reading.ours import TO_DO
from fpa_xl.reading.roles.roles import SINGLE
from fpa_xl.runs.checking.checker import Checked
from fpa_xl.runs.checking.lines import LinesToCheck
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.outcome import Outcome
from fpa_xl.runs.output import Destination, JudgedLedger, destination
from fpa_xl.scoring.findings import Finding
from fpa_xl.sheets.layout.page import counted
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.ledger.columns import CHECK, CODE, FIX, SURE

# Options that a stored model has settled. They serve a check that learns from the workbook's own rows.
SETTLED = (*SINGLE, "features", "text", "also", "sign", "reversed_rows", "counter", "not_counter")


def run(book: Book, options: Options, model_book: Book | None = None, rows: Sequence[int] | None = None) -> Outcome:
    """`rows` are the selected sheet rows, counted from 0. The others keep what they have in our columns."""
    contents = BookContents(book)
    target = destination(contents, options.output, "checked", [model_book.path if model_book else None])
    return finish(LinesToCheck.read(contents, options, model_book), target, rows, Change())


def finish(
    lines: LinesToCheck, target: Destination, rows: Sequence[int] | None, change: Change, marks: Column | None = None
) -> Outcome:
    """Check the lines, and write their results together with the `change`. `marks` is a new FILLED_ACCOUNT."""
    selected = lines.selected(rows)
    checked = lines.examine(selected)
    results = lines.results(checked, marks)
    only = None if rows is None and selected.all() and not lines.checker.options.only else selected
    notes = [*lines.notes, *checked.notes]
    if lines.checker.held and (unused := [name for name in lines.checker.options.given if name in SETTLED]):
        notes.append(f"{DECLARED[unused[0]].flag} was not used: the model has settled that. Train again to change it.")
    in_place = target.state is target.contents and target.has_sheets
    if in_place and marks is None and (spared := selected & lines.as_audited_elsewhere()).any():
        only = selected & ~spared
        notes.append(
            f"{counted(int(spared.sum()), 'row')} kept the results of the audit, whose history is not in this workbook."
        )
    judged = JudgedLedger(lines.parsed, results, only)
    where = target.write(judged, change) if only is None or only.any() else ""
    tasks = results.columns[TO_DO].take(selected).cells()
    to_do = {task: tasks.count(task) for task in (FIX, CHECK, CODE)}
    figures = _figures(lines, checked, selected[checked.rows]) | {"to_do": to_do, "notes": notes}
    against = f"Checked {counted(len(tasks), 'row')} against {checked.against}."
    first = _what_to_do(to_do, lines.our_cells(TO_DO).take(~selected))
    return Outcome("\n".join(filter(None, [first, against, *notes, where])), figures)


def _what_to_do(to_do: Mapping[str, int], unselected: Column) -> str:
    """`unselected` is TO_DO on the other rows. After an edit and Enter, the selection is only the next row."""
    tasks = ", ".join(f"{task.lower()} {counted(rows, 'row')}" for task, rows in to_do.items() if rows)
    nothing = "Nothing to do in the selected rows." if len(unselected) else "Nothing to do."
    said = f"To do: {tasks}. The column {TO_DO} shows which." if tasks else nothing
    waiting = int(np.count_nonzero(~empty_cells(unselected)))
    return f"{said} Not checked again: {counted(waiting, 'other row')} with a {TO_DO}." if waiting else said


def _figures(lines: LinesToCheck, checked: Checked, selected: Array) -> dict[str, Any]:
    """`selected` is a mask of the examined rows."""
    examination = checked.examination
    judgement = examination.audit.judgement
    is_uncoded = judgement.finding == Finding.UNCODED
    is_all = np.count_nonzero(selected) == len(lines.parsed.ledger)
    return {
        "rows": int(np.count_nonzero(lines.parsed.postings if is_all else selected)),
        "set_aside": int(np.count_nonzero(~lines.parsed.postings)),
        "mismatches": int(judgement.mismatch[selected].sum()),
        "findings": judgement.counts(selected),
        "alerts": {
            alert.label: int(examination.alerts.has(alert)[selected].sum()) for alert in examination.alerts.raised
        },
        "also": {heading: audit.judgement.counts(selected) for heading, audit in examination.also.items()},
        "to_code": int(
            (is_uncoded & (checked.is_unknown() | ~(judgement.confidence.round(2) >= SURE)))[selected].sum()
        ),
        "worth_reading": int(examination.worth_reading(lines.checker.options.review_from)[selected].sum()),
    }
