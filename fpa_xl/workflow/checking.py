"""Check rows against a stored model, with no refit and no report sheets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.engine import checking
from fpa_xl.engine import findings as f
from fpa_xl.engine.column import Column
from fpa_xl.engine.model import Model
from fpa_xl.errors import Refusal
from fpa_xl.report.copies import legal_name
from fpa_xl.report.page import counted
from fpa_xl.report.result import row_figures
from fpa_xl.report.sheet import Change
from fpa_xl.report.wording import Wording, own_path
from fpa_xl.state.settings import Settings
from fpa_xl.tables.headings import account_rank
from fpa_xl.tables.parsing import Parsed, parse
from fpa_xl.tables.roles import Roles
from fpa_xl.tables.table import Table, table_of
from fpa_xl.workflow import periods
from fpa_xl.workflow.columns import align, fitted_to, matches_told, question, reading_of
from fpa_xl.workflow.destination import Judged, destination
from fpa_xl.workflow.request import Outcome, Request
from fpa_xl.workflow.stored import Stored


def model_columns(model: Model) -> dict[str, Column]:
    """What the model knows of each column's content, to recognise it under another heading."""
    codes = model.precedent.businesses
    columns = {feature.name: Column(codes[:, n], feature.vocabulary.labels) for n, feature in enumerate(model.columns)}
    columns[model.account] = Column(model.precedent.account, model.accounts.labels)
    return {name: Column.of([]) for name in model.layout if name} | columns


def under_model(table: Table, model: Model, told: Mapping[str, str], with_accounts: bool = True) -> tuple[Table, Roles]:
    fitted, found = fitted_to(table, model_columns(model), model.features, told)
    if with_accounts and model.account not in fitted.columns:  # rightly so, if the lines have no accounts yet
        maybe = found.unsure.get(model.account) or next(
            (n for n in table.columns if n not in found.sure and account_rank(n) > 1), None
        )
        if maybe:
            raise question(maybe, table.grid.title, model.account, "the model")
    numeric = [feature.name for feature in model.columns if feature.edges is not None]
    return fitted, Roles(model.account * with_accounts, model.features, date=model.date, numeric=numeric)


def _read(stored: Stored, sheet: str | None, model_book: Book | None, request: Request) -> tuple[Model, Parsed, Roles]:
    source = Stored(model_book) if model_book else stored
    settings: Settings = stored.settings.inheriting(source.settings) if model_book else stored.settings
    model = source.model(settings)
    if sheet and stored.ours(sheet):
        raise Refusal(f'"{sheet}" is a report. Select rows on a ledger sheet.')
    named = [model.account, *model.features]
    (grid,) = stored.grids([stored.ledger_behind(sheet) or periods.choose(stored, None, None, named)[0]])
    table = table_of(replace(grid, name=legal_name(grid.name)) if grid.file else grid, named)
    fitted, roles = under_model(table, model, matches_told(request, source.settings) | matches_told(request, settings))
    parsed = parse(fitted, roles, reading_of(align(fitted, [], {}), request, source.settings))
    if not len(parsed.ledger):
        raise Refusal(f"{grid.title} has no rows to check under its headings.")
    return model, replace(parsed, table=replace(table, aside=parsed.table.aside)), roles


def check(
    book: Book, sheet: str | None, rows: Sequence[int] | None, model_book: Book | None, request: Request | None = None
) -> Outcome:
    stored, request = Stored(book), request or Request()
    target = destination(stored, request.output, "checked", [model_book.path if model_book else None])
    model, parsed, roles = _read(stored, sheet, model_book, request)
    only = None if rows is None else np.isin(parsed.ledger.rows, rows)
    if only is not None and not only.any():
        raise Refusal("The selection has no ledger row. Select some rows under the headings.")
    judgement = checking.check(model, parsed.ledger)
    where = target.write(Judged(parsed, roles, judgement, only), Change())
    findings = np.bincount(judgement.finding if only is None else judgement.finding[only], minlength=len(f.FINDINGS))
    said = ", ".join(f"{rows:,} {name}" for name, rows in zip(f.FINDINGS, findings.tolist()) if rows)
    lines = [
        f"Checked {counted(int(findings.sum()), 'row')} against {model.source}: {said}.",
        *parsed.notes,
        where,
    ]
    return Outcome("\n".join(filter(None, lines)), row_figures(judgement, parsed) | {"notes": parsed.notes})


def explain(book: Book, sheet: str, row: int, model_book: Book | None) -> str:
    model, parsed, _ = _read(Stored(book), sheet, model_book, Request())
    if not len(found := np.flatnonzero(parsed.ledger.rows == row)):
        raise Refusal(f"Row {row + 1} is not a ledger row. Select a cell in a row under the headings.")
    judgement, wording = checking.check(model, parsed.ledger), Wording(model)
    cells = {name: column[found[0]] for name, column in judgement.columns().items()}
    facts, at = judgement.facts, judgement.facts.situation[found[0]]
    if judgement.finding[found[0]] == f.UNREADABLE:
        return f"Row {row + 1}: {cells['REASON']}"
    own_rule = int(facts.own_rule[at])
    return "\n".join(
        [
            f"Row {row + 1}: {cells['FINDING']}, going by precedent alone.",
            f"Predicted account: {cells['PREDICTED_ACCOUNT']}",
            cells["REASON"],
            f"Precedent: {wording.precedent(int(facts.precedent[at]))}.",
            own_path(model.policy.rules, own_rule) if own_rule >= 0 else wording.path(int(facts.tree_rule[at])),
        ]
    )
