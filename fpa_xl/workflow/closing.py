"""After the review: the journal, the sample, and clearing up."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.books.files import write_table
from fpa_xl.engine import findings as f
from fpa_xl.engine.journal import journal as draft
from fpa_xl.engine.sample import draw
from fpa_xl.engine.verdicts import PREDICTION_RIGHT
from fpa_xl.errors import Refusal
from fpa_xl.report.formula import NAME
from fpa_xl.report.journal import journal_fields, journal_headline, journal_sheet
from fpa_xl.report.page import counted
from fpa_xl.report.sample import sample_sheet
from fpa_xl.report.settings import SAMPLE_ROWS
from fpa_xl.report.sheet import Additions, Change
from fpa_xl.state import settings as s
from fpa_xl.state.marker import FORMULA, REVIEW, SAMPLE, sheet_name
from fpa_xl.state.recipe import read_recipe
from fpa_xl.tables.parsing import Parsed, parse
from fpa_xl.tables.roles import Roles
from fpa_xl.tables.table import table_of
from fpa_xl.workflow.destination import FLAT, apply
from fpa_xl.workflow.request import Outcome
from fpa_xl.workflow.stored import Stored


def _as_audited(stored: Stored, sheet: str | None) -> tuple[Parsed, Roles]:
    """A ledger as it stands now, read as its last audit read it."""
    name = stored.ledger_behind(sheet) or next(reversed(stored.audited()), None)
    if not name or not (found := stored.ours(sheet_name(REVIEW, name))):
        raise Refusal(f"{f'The sheet {name}' if name else stored.book.name} has not been audited yet. Audit it first.")
    roles, reading = read_recipe(found[1])
    table = table_of(stored.grids([name])[0], roles.used())
    table = table.renamed({heading: used for used in roles.used() if (heading := table.heading(used))})
    for needed in filter(None, (roles.account, roles.amount, *roles.features)):
        if needed not in table.columns:
            raise Refusal(f"{table.missing(needed)} Audit it again first.")
    return parse(table, roles, reading), roles


def journal(book: Book, sheet: str | None, output: Path | None = None) -> Outcome:
    stored = Stored(book)
    if output and output.suffix.lower() not in FLAT:
        raise Refusal(f'The output "{output.name}" must end in .csv or .parquet.')
    parsed, roles = _as_audited(stored, sheet)
    ledger, review = parsed.ledger, stored.review(parsed.ledger.name)
    if not roles.amount:
        raise Refusal("A journal needs amounts. Choose the amount column, and audit again.")
    drafted = draft(ledger, review.corrections(ledger) if review else {})
    lines = [journal_headline(drafted), *(f"Row {ledger.rows[row] + 1}: {why}" for row, why in drafted.left_out[:10])]
    if not drafted.entries and not drafted.left_out:
        lines.append(
            f'Entries come from the rows whose VERDICT is "{PREDICTION_RIGHT}" and that are not corrected yet.'
        )
    if output:
        fields = journal_fields(drafted, ledger)
        write_table(output, [field.heading for field in fields], [field.column for field in fields])
    else:
        made = journal_sheet(drafted, ledger, stored.run)
        apply(stored, Change([made], active=made.name))
    return Outcome("\n".join(lines), {"entries": len(drafted.entries), "left_out": len(drafted.left_out)})


def sample(book: Book, sheet: str | None, size: int | None = None, seed: int | None = None) -> Outcome:
    stored = Stored(book)
    parsed, roles = _as_audited(stored, sheet)
    table, ledger, choices = parsed.table, parsed.ledger, stored.settings.choices
    if "FINDING" not in table.ours:
        raise Refusal(f"{table.grid.title} no longer has its FINDING column. Audit it again first.")
    findings = table.grid.columns[table.ours["FINDING"]].take(ledger.rows)
    agreeing = np.flatnonzero(findings.array(lambda cell: cell == f.FINDINGS[f.AGREES], bool))
    size = int(choices.get(s.SAMPLE_SIZE, SAMPLE_ROWS)) if size is None else size
    seed = int(choices.get(s.SAMPLE_SEED, 0)) if seed is None else seed
    if not len(agreeing) or size < 1:
        raise Refusal("There is nothing to draw: no row agrees, or the sample size is under 1.")
    drawn = draw(ledger, agreeing, size, seed)
    made = sample_sheet(
        ledger, roles, drawn, len(agreeing), seed, stored.table(sheet_name(SAMPLE, ledger.name)), stored.run
    )
    apply(stored, Change([made], active=made.name))
    return Outcome(
        f'Drew {len(drawn):,} of {counted(len(agreeing), "agreeing row")} into "{made.name}".', {"rows": len(drawn)}
    )


def clear(book: Book, confirm: Callable[[str], bool]) -> Outcome:
    """Remove all that we added, and nothing else."""
    stored = Stored(book)
    sheets = stored.our_sheets()
    additions = [
        Additions(table.grid.name, table.header, max(table.positions.values()), [], removed=sorted(table.ours.values()))
        for table in stored.tables()
        if table.ours
    ]
    if not sheets and not additions:
        return Outcome("There is nothing of fpa-xl's in this workbook.")
    worked_on = ", ".join(f'"{name}"' for name in sheets if stored.holds_work(name))
    if worked_on and not confirm(
        f"The verdicts, notes or settings typed in {worked_on} will be lost. Clear the audit anyway?"
    ):
        return Outcome("Nothing was removed.")
    if not stored.users_sheets():
        raise Refusal("This workbook has only fpa-xl's sheets. Delete the file instead.")
    names: dict[str, str | None] = {NAME: None} if stored.ours(FORMULA) else {}
    apply(
        stored,
        Change(removed=sheets, additions=additions, names=names, active=additions[-1].sheet if additions else None),
    )
    return Outcome(
        f"Removed {counted(len(sheets), 'sheet')}, and our columns from {counted(len(additions), 'ledger')}."
    )
