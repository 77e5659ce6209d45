"""Audit, train, and show the settings."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from fpa_xl.books.book import Book
from fpa_xl.engine.audit import audit as audit_ledger
from fpa_xl.engine.evaluation import on_latest_months, on_random_rows
from fpa_xl.engine.model import Model
from fpa_xl.engine.review import worklist
from fpa_xl.errors import Refusal
from fpa_xl.report.notes import rule_remarks
from fpa_xl.report.page import counted
from fpa_xl.report.record import record_sheet
from fpa_xl.report.result import Result, agreement, what_to_do
from fpa_xl.report.review import review_sheet
from fpa_xl.report.rules import model_sheet, rules_sheet
from fpa_xl.report.settings import Guessed, settings_sheet
from fpa_xl.report.sheet import Change
from fpa_xl.report.summary import summary_sheet
from fpa_xl.report.tie_out import control_total
from fpa_xl.report.wording import Wording
from fpa_xl.state import settings as s
from fpa_xl.state.marker import FORMULA, RECORD, REVIEW, RULES, SETTINGS, SUMMARY, sheet_name
from fpa_xl.tables.guesses import Guess
from fpa_xl.tables.roles import UnclearAccount
from fpa_xl.workflow import request as steps
from fpa_xl.workflow.destination import Destination, Judged, apply, destination
from fpa_xl.workflow.exports import with_formula
from fpa_xl.workflow.preparing import Prepared, Sources, aligned_tables, gather, prepare
from fpa_xl.workflow.request import Outcome, Progress, Request, quietly
from fpa_xl.workflow.stored import Stored


def audit(book: Book, request: Request, progress: Progress = quietly) -> Outcome:
    stored = Stored(book)
    target = destination(stored, request.output, "audited", list(map(Path, request.train)))
    # The readers and the tree let go of the interpreter's lock, so a second thread can use that time.
    with ThreadPoolExecutor(1) as beside:
        loading = beside.submit(import_module, "sklearn.tree")
        progress(steps.READING)
        sources = gather(stored, request, target.state.settings_with_verdicts)
        progress(steps.SORTING)
        loading.result()
        prepared = prepare(sources, request)
        progress(steps.LEARNING)
        random_test = beside.submit(on_random_rows, prepared.history)
        latest_test = beside.submit(on_latest_months, prepared.history) if target.has_sheets else None
        model = _model(prepared)
        progress(steps.WEIGHING)
        audited = audit_ledger(prepared.history, model, prepared.parsed.ledger)
    choices = sources.settings.choices
    result = Result(
        audited,
        prepared.parsed,
        prepared.roles,
        prepared.reading,
        random_test.result(),
        latest_test.result() if latest_test else None,
        [*prepared.notes, *rule_remarks(model)],
        choices.get(s.CONTROL_TOTAL) if request.control_total is None else request.control_total,
        choices.get(s.MATERIALITY, 0) if request.materiality is None else request.materiality,
        stored.run,
    )
    if sentence := control_total(result.control_total, result.amount_total):
        result = replace(result, notes=[sentence, *result.notes])
    progress(steps.WRITING)
    change = _reports(result, sources, prepared.guessed, target) if target.has_sheets else Change()
    where = target.write(Judged(prepared.parsed, prepared.roles, audited.judgement), change)
    lines = [what_to_do(audited.judgement), agreement(audited.judgement), *result.notes]
    return Outcome("\n".join(filter(None, [*lines, where, _where_to_start(change)])), result.figures())


def _where_to_start(change: Change) -> str:
    return f'Start at the sheet "{change.active}".' if change.active else ""


def _model(prepared: Prepared) -> Model:
    return prepared.history.model(prepared.roles.account, prepared.roles.date, prepared.parsed.table.layout())


def _reports(result: Result, sources: Sources, guessed: Guessed, target: Destination) -> Change:
    state, audited, parsed = target.state, result.audit, result.parsed
    name, model = parsed.ledger.name, audited.model
    # A ledger sheet that was renamed since its audit leaves a review under the old name.
    orphans = [old for old in state.review_sheets() if not state.spelled(old)] if parsed.table.ours else []
    former = orphans[0] if len(orphans) == 1 and not state.review(name) else name
    work = worklist(audited.judgement, state.review(former), result.materiality)
    wording, overflow = Wording(model), target.overflow(parsed)
    review = review_sheet(result, work, wording, linked=not overflow)
    rest = f'the file "{overflow.name}"' if overflow else f'the sheet "{name}", by its FINDING column'
    if overflow:
        result = replace(result, notes=[f"A worksheet is too short for this ledger: it is in {rest}.", *result.notes])
    sheets = [
        summary_sheet(result, work, review, rest),
        review.sheet,
        rules_sheet(model, wording, audited.history, audited, result.run),
        settings_sheet(sources.settings, guessed, result.run, model, audited.judgement.facts),
        record_sheet(result, sources.settings, sources.names, state.table(RECORD)),
        model_sheet(model),
    ]
    removed = [old for kind in (SUMMARY, REVIEW) if former != name and state.ours(old := sheet_name(kind, former))]
    change = Change(sheets, removed, active=sheets[0].name)
    return with_formula(change, model) if state.ours(FORMULA) else change


def train(book: Book, sheet: str | None, progress: Progress = quietly) -> Outcome:
    """Store the model that an audit of this sheet would use."""
    stored, request = Stored(book), Request(sheet=sheet)
    progress(steps.READING)
    sources = gather(stored, request, stored.settings_with_verdicts)
    prepared = prepare(sources, request, needs_rows=False)
    progress(steps.LEARNING)
    model = _model(prepared)
    progress(steps.WRITING)
    rules = rules_sheet(model, Wording(model), prepared.history, None, stored.run)
    change = Change(
        [rules, settings_sheet(sources.settings, prepared.guessed, stored.run, model), model_sheet(model)], active=RULES
    )
    apply(stored, with_formula(change, model) if stored.ours(FORMULA) else change)
    rows = counted(int(model.history_rows.sum()), "row")
    learned = f"Learned {counted(len(model.tree), 'rule')} from {rows} of {model.source}."
    return Outcome("\n".join([learned, *prepared.notes, *rule_remarks(model)]))


def settings(book: Book, sheet: str | None) -> Outcome:
    """Show FPA Settings, with as much as can be guessed: it is where a user mends what stops an audit."""
    stored, request = Stored(book), Request(sheet=sheet)
    if stored.ours(SETTINGS):
        apply(stored, Change(active=stored.spelled(SETTINGS)))
        return Outcome("Type your choices in the yellow cells, then audit again.")
    guessed = Guessed(stored.users_sheets())
    with suppress(Refusal):
        sources = gather(stored, request, stored.settings)
        headings = aligned_tables(sources, request).main.columns
        guessed = replace(sources.guessed, columns=dict.fromkeys(headings, Guess("", "")))
        try:
            guessed = prepare(sources, request, needs_rows=False).guessed
        except UnclearAccount as unclear:
            guessed = replace(guessed, columns=unclear.guesses)
    apply(stored, Change([settings_sheet(stored.settings, guessed, stored.run)], active=SETTINGS))
    return Outcome("Type your choices in the yellow cells, then audit.")
