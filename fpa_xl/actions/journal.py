"""Draft the correcting entries for the confirmed errors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import cache, partial
from itertools import chain, count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from fpa_xl.alerts.dates import OUT_OF_PERIOD
from fpa_xl.books.book import Book
from fpa_xl.books.files.results import write_file
from fpa_xl.core.column import Cell
from fpa_xl.core.days import date_of, day_number
from fpa_xl.core.keys import Vocabulary, text_of
from fpa_xl.core.references import REFERENCE
from fpa_xl.errors import Refusal
from fpa_xl.exports.journal import FORMATS, ImportFormat, ImportWriter
from fpa_xl.options import Options
from fpa_xl.reading.direction import chosen_direction
from fpa_xl.reading.parsing import with_side
from fpa_xl.review import identity
from fpa_xl.review.journal import Journal, draft
from fpa_xl.review.lines import Line
from fpa_xl.review.proofs import ACCOUNT
from fpa_xl.review.register import Register
from fpa_xl.review.terms import ACCRUE, PREDICTION_RIGHT
from fpa_xl.review.verdicts import objections
from fpa_xl.runs.audited import Audited, as_audited
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.decisions import other_sheets, period_of, postings_in, register_of
from fpa_xl.runs.outcome import Outcome
from fpa_xl.runs.output import Job, apply, write_rows
from fpa_xl.sheets.common.marker import MODEL
from fpa_xl.sheets.journal import journal_fields, journal_headline, journal_sheet
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.register import register_sheet

MOST_SHOWN = 13  # lines of a message, when the sheet has them all


def run(book: Book, options: Options, pick: Callable[[str], str] | None = None) -> Outcome:
    """`pick` is given a name for the file to import, and says where to save it. By default it goes beside the book."""
    contents = BookContents(book)
    audited = as_audited(contents, options.sheet)
    options = options.over(contents.settings.choices)
    if not audited.roles.amount:
        raise Refusal("A journal needs amounts. Choose the amount column, and audit again.")
    notes: list[str] = []
    register = _register(contents, audited, options.sign, options.positive, notes)
    ledger = register.period.ledger
    posting_date = _posting_date(options, audited, register, notes) or contents.run.time.date()
    in_history = cache(lambda: _values_in_history(contents))

    def was_used(column: str, value: Cell) -> bool:
        return register.values[column].code(value) >= 0 or in_history().get(column, Vocabulary([])).code(value) >= 0

    accruals = ledger.chart.account_in(options.accruals)
    journal = draft(register, posting_date, contents.run.time.date(), was_used, accruals)
    fields = journal_fields(journal, register.period, audited.roles, audited.parsed.table)
    lines = [journal_headline(journal), f'For the sheet "{ledger.name}", to be posted on {posting_date}.', *notes]
    job = Job("journal", book.path, sheet=ledger.name)
    if options.system:
        form = FORMATS[options.system]
        writer = ImportWriter(form, ledger, audited.roles, options.details, options.date_order, audited.parsed.table)
        imports = list(writer.files(journal.entries, audited.parsed.table.grid.row(0), contents.run.time))
        name = f"{form.prefix}{Path(book.name).stem}-{options.system}-{posting_date}.csv"
        if path := options.output or (pick(name) if pick and imports else book.path and book.path.with_name(name)):
            lines += _write_imports(Path(path), form, imports, job)
        by_hand = list(filter(None, map(writer.left_out, journal.entries)))
        lines += by_hand
        notes += by_hand
    lines += _details(journal)
    log = replace(journal.log, accepted=contents.log.accepted)
    noted = [sheet] if repr(log) != repr(contents.log) and (sheet := register_sheet(log, ())) else []
    answers: dict[str, Any] = {name: options.given[name] for name in ("sign", "positive") if name in options.given}
    if answers:
        noted.append(contents.settings_sheet(contents.settings.answering(answers)))  # the next audit needs them too
    if options.output:
        if not options.system:
            headings = [field.heading for field in fields]
            lines.append(write_rows(options.output, job, headings, [field.column for field in fields]))
        try:
            if noted:
                apply(contents, Change(noted))
        except Refusal as refusal:
            lines.append(
                f"The workbook does not know that these entries were drafted, so run this again later. {refusal}"
            )
    else:
        made = journal_sheet(journal, ledger, fields, notes, contents.run)
        apply(contents, Change([made, *noted], active=made.name))
        lines[MOST_SHOWN:] = [f'See the sheet "{made.name}"{" for the rest" if lines[MOST_SHOWN:] else ""}.']
    figures = {
        "sheet": ledger.name,
        "entries": len(journal.entries),
        "left_out": len(journal.left_out),
        "remarks": sum(1 for entry in journal.entries if entry.remark),
    }
    return Outcome("\n".join(lines), figures)


def _write_imports(path: Path, form: ImportFormat, contents: Sequence[bytes], job: Job) -> list[str]:
    """The first file has the name of `path`, and further ones are numbered. Returns what to tell the user."""
    if path.suffix.lower() != ".csv" or not path.name.startswith(form.prefix):
        raise Refusal(f'{form.name} does not import "{path.name}". Give it a name such as "{form.prefix}journal.csv".')

    def numbered(number: int) -> Path:
        return path.with_stem(f"{path.stem}-part{number}") if number > 1 else path

    def references(content: bytes) -> set[str]:
        return set(REFERENCE.findall(content.decode("latin-1")))

    ours = references(b"".join(contents))
    told = [
        write_file(numbered(number), job, content, lambda earlier: not ours.isdisjoint(references(earlier)))
        for number, content in enumerate(contents, 1)
    ]
    left_over = takewhile(Path.exists, map(numbered, count(len(contents) + 1)))
    return [
        *told,
        *([form.how] if told else []),
        *(f'Do not import "{old}": it is not of this run.' for old in left_over),
    ]


def _register(
    contents: BookContents, audited: Audited, sign: str, positive: Mapping[str, str], notes: list[str]
) -> Register:
    """As the audit left it, with what has been typed and posted since."""
    ledger, roles = audited.ledger, audited.roles
    review = contents.review(ledger.name)
    assert review  # its marker said how to read the ledger
    notes += [one.note for one in objections(review.lines, review.name, review.account, ledger.chart)]
    # With the answers in the roles, a row whose sign they turn is not taken for one that was edited.
    conventions = chosen_direction(roles, sign) if sign else roles.conventions
    roles = replace(roles, conventions=replace(conventions, positive=positive))
    sided = partial(with_side, audited.parsed, audited.roles, sign, positive)
    if sign or positive:
        ledger = replace(ledger, amount=sided(rows=np.zeros(0)).amount)
    # As a rule the audit left no posting out, and then its sheet need not be read again for the search.
    sheets = [ledger] if audited.parsed.kept[audited.parsed.listed].all() else []
    if review.is_part:
        ledger = ledger.take(~((ledger.day < review.span.first) | (ledger.day > review.span.last)))
    period = period_of(ledger, roles, review.span if review.is_part else None)
    register = register_of(period, contents, contents.settings.policy(roles.account), read_as=(roles, audited.reading))
    register = (register.turned() if sign or positive else register).followed()
    if wrong := [line.row for line in register.lines if line.verdict in (PREDICTION_RIGHT, ACCRUE)]:
        # This asks where a side is not known. For an entry with no row here, any row of the file serves.
        is_open = not (roles.conventions.is_sure or roles.conventions.side_by)
        sided(rows=None if is_open and max(wrong) < 0 else ledger.rows[[row for row in wrong if row >= 0]])
    tables = contents.tables([*([] if sheets else [ledger.name]), *other_sheets(contents, ledger)], roles.used())
    others = postings_in(tables, audited.parsed.table, roles, audited.reading, notes)
    return register.proven(lambda: chain(sheets, others), sees_history=False)


def _posting_date(options: Options, audited: Audited, register: Register, notes: list[str]) -> date | None:
    """The one that was asked for, or else the last of the audited rows. A date that is out of period does not count."""
    chosen, first = options.posting_date, register.period.span.first
    if chosen and ("posting_date" in options.given or not day_number(chosen) < first):
        return chosen
    if chosen:
        notes.append(f"The Posting date in FPA Settings, {chosen}, is before this period, so it was not used.")
    within = ~np.isnan(audited.ledger.day)
    if (findings := audited.our_column("FINDING")) is not None:
        within &= findings.array(bool, bool)
    if (alerts := audited.our_column("ALERT")) is not None:
        within &= alerts.array(lambda cell: OUT_OF_PERIOD.label not in text_of(cell), bool)
    return date_of(audited.ledger.day[within].max()) if within.any() else None


def _values_in_history(contents: BookContents) -> dict[str, Vocabulary]:
    """By column, as the stored model has them."""
    if not contents.ours(MODEL):
        return {}
    model = contents.model()
    return {ACCOUNT: model.accounts} | {feature.name: feature.vocabulary for feature in model.columns}


def _details(journal: Journal) -> Iterator[str]:
    if not journal.entries and not journal.left_out:
        yield f'Entries come from the rows whose VERDICT is "{PREDICTION_RIGHT}" and that are not corrected yet.'
    for one in journal.left_out:
        yield f"{_named(one.line)}: {one.why}"
    for entry in journal.entries:
        if entry.remark:
            yield f"{_named(entry.error.line)} is entered, with a remark. {entry.remark}"


def _named(line: Line) -> str:
    return f"Row {line.sheet_row + 1}" if line.sheet_row >= 0 else text_of(line.cell(identity.ID)) or "An earlier row"
