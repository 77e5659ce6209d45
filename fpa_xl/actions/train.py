"""Learn from the history and store the model, with no audit: in the workbook itself, or as a team model."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fpa_xl.books.book import Book
from fpa_xl.errors import Refusal
from fpa_xl.exports.formula import sign_of_money_out, with_formula
from fpa_xl.model.model import AccountModel
from fpa_xl.options import TRAIN, Options
from fpa_xl.runs import outcome as steps
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.inputs import Inputs, prepare
from fpa_xl.runs.outcome import Outcome, Progress, quietly, this_run
from fpa_xl.runs.output import Job, ReportWorkbook, apply
from fpa_xl.runs.sources import Sources, files_named, gather, gather_files
from fpa_xl.sheets.common.marker import FORMULA, RULES, TEAM_MODEL
from fpa_xl.sheets.common.notes import rule_remarks
from fpa_xl.sheets.layout.page import counted
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.model import Origin, model_sheet, team_model_sheet
from fpa_xl.sheets.rules import rules_sheet
from fpa_xl.sheets.settings.reader import Settings
from fpa_xl.sheets.settings.writer import settings_sheet

DEFAULT_NAME = "fpa-model.xlsx"
MAX_TEAM_ROWS = 3_000_000  # each colleague's Excel must hold and learn them


def run(book: Book, sheet: str | None, progress: Progress = quietly) -> Outcome:
    """Store the model that an audit of this sheet would use."""
    contents = BookContents(book)
    progress(steps.READING)
    inputs = prepare(gather(contents, Options(sheet=sheet)), needs_rows=False)
    progress(steps.LEARNING)
    model = inputs.model()
    progress(steps.WRITING)
    sheets = [
        rules_sheet(model, inputs.history, None, contents.run),
        settings_sheet(inputs.settings, inputs.guessed, contents.run, model),
        model_sheet(inputs.stored(model), contents.run),
    ]
    contents.require_not_renamed(sheet.name for sheet in sheets)
    change = Change(sheets, active=RULES)
    if contents.marker(FORMULA):
        change = with_formula(change, model, inputs.roles.worked_out, sign_of_money_out(inputs.roles))
    apply(contents, change)
    return _outcome(inputs, model)


def from_files(history: Sequence[str], options: Options, progress: Progress = quietly) -> Outcome:
    """A team model of these files, folders or patterns."""
    output = options.output or Path(DEFAULT_NAME)
    named = [file.path for name in history for file in files_named(name) if file.is_named]
    target = ReportWorkbook(output, Job(TRAIN, inputs=named))
    progress(steps.READING)
    settings = target.state.settings if target.state else Settings()
    return _team_model(gather_files(history, options.replace(output=output), settings), target.write, progress)


def from_book(book: Book, sheet: str | None, output: Path, progress: Progress = quietly) -> Outcome:
    """A team model of this sheet and its history."""
    target = ReportWorkbook(output, Job(TRAIN, inputs=[book.path]))
    progress(steps.READING)
    sources = gather(BookContents(book), Options(sheet=sheet))
    if target.state:
        sources = replace(sources, settings=target.state.settings.inheriting(sources.settings))
    return _team_model(sources, target.write, progress)


def _team_model(sources: Sources, write: Callable[[Change], str], progress: Progress) -> Outcome:
    inputs = prepare(sources, needs_rows=False, learns_current=True)
    ledgers = inputs.history.ledgers
    if (rows := sum(map(len, ledgers))) > MAX_TEAM_ROWS:
        raise Refusal(f"A team model holds up to {MAX_TEAM_ROWS:,} rows, and these are {rows:,}. Leave out the oldest.")
    progress(steps.LEARNING)
    model = inputs.model()
    progress(steps.WRITING)
    stored = replace(inputs.stored(model), origin=Origin(), ledgers=ledgers)
    made = this_run()
    sheets = [
        team_model_sheet(stored, made),
        rules_sheet(model, inputs.history, None, made),
        settings_sheet(inputs.settings.lasting(), replace(inputs.guessed, sheets=(), history=()), made, model),
        model_sheet(stored, made),
    ]
    return _outcome(inputs, model, write(Change(sheets, active=TEAM_MODEL)))


def _outcome(inputs: Inputs, model: AccountModel, *where: str) -> Outcome:
    rows = int(model.history_rows.sum())
    notes = [*inputs.notes, *rule_remarks(model)]
    learned = f'Learned how "{model.account}" is chosen from {counted(rows, "row")} of {model.source}.'
    return Outcome("\n".join([learned, *notes, *where]), {"rows": rows, "notes": notes})
