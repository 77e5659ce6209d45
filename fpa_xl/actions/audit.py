"""Audit a sheet against its history."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from fpa_xl.books.book import Book
from fpa_xl.core.background import background, one_blas_thread
from fpa_xl.exports.formula import sign_of_money_out, with_formula
from fpa_xl.model.evaluation import on_latest_months, on_random_rows
from fpa_xl.options import ALL, DECLARED, TREE, Options
from fpa_xl.reading.roles.headings import meanings
from fpa_xl.reading.roles.roles import SINGLE
from fpa_xl.review.examination import Examination, Examiner
from fpa_xl.review.inquiries import inquiries_of
from fpa_xl.review.missing import missing_bills
from fpa_xl.review.worklist import Worklist, worklist
from fpa_xl.runs import outcome as steps
from fpa_xl.runs.alignment import matches_told
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.inputs import Inputs, prepare
from fpa_xl.runs.outcome import Outcome, Progress, quietly
from fpa_xl.runs.output import Destination, JudgedLedger, destination
from fpa_xl.runs.sources import gather
from fpa_xl.scoring.other_columns import worth_auditing
from fpa_xl.sheets.common.marker import ACCOUNTS, FORMULA, MOVEMENTS, RECORD, REGISTER, REVIEW, SAMPLE, sheet_name
from fpa_xl.sheets.common.notes import rule_remarks
from fpa_xl.sheets.common.result import Result, agreement, review_notes, to_do, work_figures
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.ledger.columns import Results
from fpa_xl.sheets.model import model_sheet
from fpa_xl.sheets.movements import movements_of, movements_sheet
from fpa_xl.sheets.record import record_sheet
from fpa_xl.sheets.register import register_sheet
from fpa_xl.sheets.review.writer import review_sheet
from fpa_xl.sheets.rules import rules_sheet
from fpa_xl.sheets.sample.sheet import sample_after_audit, wrong_lines
from fpa_xl.sheets.settings.writer import settings_sheet
from fpa_xl.sheets.summary.tally import Tally
from fpa_xl.sheets.summary.tie_out import control_total
from fpa_xl.sheets.summary.writer import summary_sheet


def run(book: Book, options: Options, progress: Progress = quietly) -> Outcome:
    contents = BookContents(book)
    target = destination(contents, options.output, "audited", [Path(name) for name in options.train])
    with one_blas_thread(), background() as beside:
        loading = beside.submit(import_module, "sklearn.tree")
        progress(steps.READING)
        sources = gather(contents, options, target.state)
        options = sources.options
        progress(steps.SORTING)
        loading.result()
        inputs = prepare(sources)
        progress(steps.LEARNING)
        tree_only = options.method == TREE
        model = inputs.model()
        beside.submit(model.grown)  # only the reports wait for the tree
        tests = (on_random_rows, on_latest_months) if target.has_sheets else (on_random_rows,)
        random_test, *latest_test = (beside.submit(test, inputs.history, tree_only=tree_only) for test in tests)
        examiner = Examiner(inputs.history, model, options.method, inputs.roles.also)
        progress(steps.WEIGHING)
        examination = examiner.examine(inputs.parsed.ledger)
        del examiner  # what it keeps for a next ledger is as large as the history
        work = worklist_of(examination, inputs, target.state)
    result = Result(
        examination=examination,
        parsed=inputs.parsed,
        roles=inputs.roles,
        reading=inputs.reading,
        random_test=random_test.result(),
        latest_test=latest_test[0].result() if latest_test else None,
        notes=[*inputs.notes, *rule_remarks(examination.audit.model), *review_notes(work)],
        options=_to_repeat(inputs),
        run=contents.run,
    )
    if sentence := control_total(result):
        result = replace(result, notes=[sentence, *result.notes])
    progress(steps.WRITING)
    change = reports(result, work, inputs, target) if target.has_sheets else Change()
    where = target.write(JudgedLedger(inputs.parsed, Results.of(examination, options.review_from)), change)
    figures = result.figures() | work_figures(work, examination.audit.judgement)
    first = to_do(work, figures["to_code"], sheet_name(REVIEW, work.ledger.name) if target.has_sheets else "")
    start = f'Start at the sheet "{change.active}".' if change.active else ""
    headline = f'{result.headline(work)} Audited column: "{inputs.roles.account}".'
    doubt = inputs.parsed.proof.doubt
    lines = [doubt, first, headline, agreement(examination.audit.judgement), *result.notes, where, start]
    return Outcome("\n".join(filter(None, lines)), figures)


def _to_repeat(inputs: Inputs) -> Options:
    """The run's options with nothing left to guess. Files lose their folders, whose paths may name a client."""
    sources, roles = inputs.sources, inputs.roles
    here, chart = sources.current.contents, sources.options.chart
    history = (source.name if source.contents is here else source.contents.book.name for source in sources.history)
    return sources.options.replace(
        sheet=inputs.parsed.ledger.name,
        train=list(dict.fromkeys(history)),
        chart=chart if here.spelled(chart) else Path(chart).name,
        features=[name for name in roles.features if name not in roles.derived],
        text=roles.text,
        also=roles.also,
        only=inputs.reading.only,
        match=matches_told(sources.options, sources.settings),
        **{role: getattr(roles, role) for role in SINGLE if role in DECLARED},
    )


def worklist_of(examination: Examination, inputs: Inputs, state: BookContents) -> Worklist:
    """The review's lines. `state` is the book with the verdicts and settings: this one, or an earlier output."""
    options, period = inputs.sources.options, inputs.register.period
    history = [ledger for ledger in inputs.history.ledgers if ledger is not period.ledger]
    books = dict.fromkeys([*(source.reviewed_in for source in inputs.sources.history), state])
    samples = (book.table(sample) for book in books for sample in book.reports(SAMPLE).values())
    return worklist(
        inputs.register.turned() if options.sign else inputs.register,
        inquiries_of(examination, options.review_from, every_flagged=options.review == ALL),
        inputs.postings,
        [wrong_lines(table) for table in samples if table],
        options.materiality,
        missing_bills(history, period.ledger, *period.span),
    )


def reports(result: Result, work: Worklist, inputs: Inputs, target: Destination) -> Change:
    state, audit = target.state, result.audit
    name, model = result.parsed.ledger.name, audit.model
    overflow = target.overflow(result.parsed)
    rest = f'the file "{overflow.name}"' if overflow else f'the sheet "{name}", by its FINDING column'
    if overflow:
        result = replace(result, notes=[f"A worksheet is too short for this ledger: it is in {rest}.", *result.notes])
    stored = inputs.stored(model)
    tally = Tally(result, work)
    extras = before.extras if (before := state.review(name)) else ()
    extras = list(dict.fromkeys([*extras, *(extra for line in work.lines for extra in line.typed.extras)]))
    review = review_sheet(result, work, extras, tally.fields, [] if overflow else [name, *stored.origin.history])
    conclusion, sample = sample_after_audit(state.ours(state.report(SAMPLE, name)), result, work)
    register = register_sheet(work.register.log, [*state.audited(), name])
    guessed = replace(inputs.guessed, worth_auditing=_worth_auditing(inputs))
    moved = movements_of(inputs.booked, result.parsed, result.roles, inputs.register.period.span)
    commented = state.table(state.report(MOVEMENTS, name))
    sheets = [
        summary_sheet(result, tally, review, rest, conclusion, moved),
        *review.sheets,
        *([movements_sheet(moved, work.ledger, commented)] if tally.has_amounts else []),
        rules_sheet(model, audit.history, audit, result.run),
        settings_sheet(inputs.settings, guessed, result.run, model, result.examination),
        record_sheet(result, inputs.settings, state.table(RECORD), state.renamed),
        model_sheet(stored, result.run),
        *sample,
        *([register] if register else []),
    ]
    state.require_not_renamed(sheet.name for sheet in sheets)
    accounts = state.report(ACCOUNTS, name)
    unneeded = [*([] if review.accounts else [accounts]), *([] if register else [REGISTER])]
    removed = list(filter(state.marker, unneeded))
    change = state.superseded(Change(sheets, removed, active=sheets[0].name))
    if state.marker(FORMULA):
        return with_formula(change, model, inputs.roles.worked_out, sign_of_money_out(inputs.roles))
    return change


def _worth_auditing(inputs: Inputs) -> list[str]:
    """The other coding columns that follow rules of their own."""
    ledger = inputs.history.ledgers[-1]
    coding = [name for name in ledger.features if "dimension" in meanings(name) and name not in inputs.roles.also]
    return list(worth_auditing(ledger, coding))
