"""Reading a review back, as people have left it."""

import json
from dataclasses import replace

import numpy as np

from fpa_xl.alerts.screen import ALERT_LABELS
from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Cell, Column
from fpa_xl.core.days import Span
from fpa_xl.core.keys import empty_cells, is_empty, key_of, text_of
from fpa_xl.reading.direction import as_debits
from fpa_xl.reading.parsing import Reading
from fpa_xl.reading.roles.roles import Conventions, Roles
from fpa_xl.review import identity
from fpa_xl.review.lines import UNTOUCHED, Line, Review, Typed, with_references, with_rulings
from fpa_xl.review.terms import CONFIRMING, MISSING_BILL, SCOPES, THIS_ROW, VERDICTS, WHOLE_CASE, Subject
from fpa_xl.sheets import migrate
from fpa_xl.sheets.common.lines import BOOKED, ROW, StoredTable, spelled
from fpa_xl.sheets.common.recipe import recipe
from fpa_xl.sheets.layout.page import Run
from fpa_xl.sheets.review.typed import (
    AS_WRITTEN,
    CASE,
    CORRECT,
    HEADINGS,
    PREDICTED,
    SCOPE,
    TYPED,
    VERDICT,
    AsWritten,
    checksum,
    read_accounts,
)
from fpa_xl.sheets.review.writer import BOOKED_CODE, COLUMN, FINDING, LOOK_ALIKE, PREDICTED_CODE, REASON, STATUS

ESSENTIAL = (CASE, ROW, COLUMN, BOOKED, PREDICTED, VERDICT, SCOPE, CORRECT)  # what a verdict means rests on these
# The parts of a recipe that decide these cells of a row.
READ_BY = {
    identity.ID: ("id",),
    identity.DATE: ("date", "date_order"),
    identity.AMOUNT: ("amount", "credit", "decimal"),
}
# Those that only choose among columns and rows. Any other may turn an amount's sign, or fill an empty cell.
CHOOSE_COLUMNS = ("account", "features", "text", "also", "party", "numeric", "currency", "count", "only", "max_empty")


def read_review(table: StoredTable, accounts: StoredTable | None, run: Run) -> Review:
    """A verdict that names no reviewer or date gets those of the run that first reads it."""
    table = migrate.review(table)
    facts, chart = table.marker.facts, read_accounts(accounts)
    account = facts["roles"]["account"]
    extras = table.extras(facts["ours"])
    ours = replace(table, columns={name: table.columns[name] for name in facts["ours"] if name in table.columns})
    written = ours[AS_WRITTEN].map(AsWritten.read).cells()
    lines = _as_listed(ours, table.lines(), account, chart)

    scopes = ours[SCOPE].map(lambda cell: spelled(cell, SCOPES)).cells()
    touched = {*ours.typed(TYPED), *(table.typed(extras) if extras else ())}
    touched |= {at for at, scope in enumerate(scopes) if scope not in ("", written[at].scope)}
    if touched:
        table.require(heading for heading in ESSENTIAL if heading in facts["ours"])
    for at in touched:
        line = lines[at]
        typed = Typed(*(ours[name][at] for name in HEADINGS))
        typed = typed._replace(extras={name: table[name][at] for name in extras if table[name][at] != ""})
        lines[at] = _with_typing(line, typed, written[at], tuple(facts["features"].get(str(line.subject), ())), run)
        if line.subject.column == account and (named := lines[at].typed.correct_account) != "":
            lines[at] = lines[at]._replace(typed=lines[at].typed._replace(correct_account=chart.account_in(named)))
    lines = [_with_basis(line, written[line.at]) for line in with_rulings(_on_listed_lines(lines))]
    return Review(
        name=facts["sheet"],
        account=account,
        recorded=lines[0].recorded if lines else table.lines(),
        lines=with_references(lines, facts["salt"]),
        span=Span(*facts["span"]),
        is_part=facts["is_part"],
        extras=extras,
        recipe={**facts["roles"], **facts["reading"]},
        look_alikes=ours.typed([LOOK_ALIKE]),
    )


def _as_listed(table: StoredTable, recorded: identity.RecordedRows, account: str, chart: Chart) -> list[Line]:
    def code(heading: str, hidden: str) -> Column:
        """Where accounts are shown with their names, the bare code stands in a hidden column."""
        has_code = np.flatnonzero(~empty_cells(table[hidden]))
        return table[heading].map(chart.account_in).put(has_code, table[hidden].take(has_code))

    def subject_of(column: Cell, finding: Cell) -> Subject:
        is_alert = finding in (*ALERT_LABELS, MISSING_BILL.alert)
        return Subject(alert=finding) if is_alert else Subject(text_of(column) or account)

    recorded = replace(recorded, booked=code(BOOKED, BOOKED_CODE))
    subjects = Column.of(zip(table[COLUMN].cells(), table[FINDING].cells())).map(lambda pair: subject_of(*pair))
    said = (subjects, recorded.booked, code(PREDICTED, PREDICTED_CODE), table[FINDING], table[REASON].map(text_of))
    rest = table.numbers(CASE).tolist(), table[STATUS].map(text_of).cells()
    return [
        Line(recorded, at, subject, booked, predicted, finding, reason, (recorded, case or -1 - at), status=status)
        for at, (subject, booked, predicted, finding, reason, case, status) in enumerate(
            zip(*(column.cells() for column in said), *rest)
        )
    ]


def _with_typing(line: Line, typed: Typed, written: AsWritten, features: tuple[str, ...], run: Run) -> Line:
    verdict, scope = spelled(typed.verdict, VERDICTS), spelled(typed.scope, SCOPES)
    # An account that we proposed is a person's only once they confirm the error.
    is_ours = key_of(typed.correct_account) == key_of(written.proposed) and verdict not in CONFIRMING
    account = "" if is_ours or is_empty(typed.correct_account) else typed.correct_account
    typed = typed._replace(verdict=verdict, scope=scope, correct_account=account)
    if verdict == "":
        return line._replace(typed=typed._replace(scope="" if scope == written.scope else scope))
    typed = typed._replace(scope=scope or WHOLE_CASE)
    is_as_written = (text_of(verdict), text_of(typed.scope)) == (written.verdict, written.scope)
    line = line.having(features=written.basis.features if is_as_written else features)
    if is_as_written and written.basis.carried and typed.reviewer == typed.date == account == "":
        return line._replace(typed=typed).having(carried=written.basis.carried)
    return line._replace(typed=typed._replace(reviewer=typed.reviewer or run.user, date=typed.date or run.time.date()))


def _on_listed_lines(lines: list[Line]) -> list[Line]:
    """A person may add a line for a row that has one already, folded out of sight. An empty line is no line."""
    is_listed = [line.recorded.alike[line.at] > 0 for line in lines]
    added = {(line.sheet_row, line.subject): line for line in lines if not is_listed[line.at] and line.sheet_row >= 0}
    merged = set()
    for place, line in enumerate(lines if added else ()):
        if is_listed[line.at] and line.typed == UNTOUCHED and (other := added.get((line.sheet_row, line.subject))):
            typed = other.typed._replace(scope=THIS_ROW) if other.typed.scope == WHOLE_CASE else other.typed
            lines[place] = line._replace(typed=typed, basis=other.basis)
            merged.add(other.at)
    return [line for line in lines if is_listed[line.at] or (line.typed != UNTOUCHED and line.at not in merged)]


def _with_basis(line: Line, written: AsWritten) -> Line:
    """What was kept with the decision. One that has been typed on since is now this review's own."""
    if not line.is_touched and not written.basis.reference:
        return line
    kept = written.basis
    is_answered = kept.is_copy and checksum(line.ruling) != written.ruling
    sign = 0 if line.recorded.as_exported or np.isnan(line.amount) else int(np.sign(line.amount))
    return line.having(
        reference=kept.reference,
        sign=(kept.sign or sign) if line.is_error else 0,
        origin=kept.origin,
        has_lapsed=kept.has_lapsed,
        is_copy=kept.is_copy and not is_answered,
        answers=kept.answers + is_answered,
    )


def as_read_now(review: Review, roles: Roles, reading: Reading) -> Review:
    """For an audit that reads the ledger otherwise than the review's did: what differs for that reason is no edit."""
    stored = json.loads(json.dumps(recipe(roles, reading)))
    now = {**stored["roles"], **stored["reading"]}
    changed = {name for name, value in review.recipe.items() if now.get(name) != value}
    if not changed:
        return review
    recorded = replace(
        review.recorded,
        read_otherwise=frozenset(name for name, settings in READ_BY.items() if changed.intersection(settings)),
        as_exported=review.recorded.as_exported or bool(changed.difference(CHOOSE_COLUMNS, *READ_BY.values())),
    )
    if "conventions" in changed and identity.AMOUNT in recorded.content and not review.recorded.as_exported:
        # An accrual or an open item has no row here that could be read again, so its own amount is turned.
        written = as_debits(recorded.amounts, recorded.booked, Conventions(**review.recipe["conventions"]))
        amounts = Column.of_array(as_debits(written, recorded.booked, roles.conventions))
        recorded = replace(recorded, content={**recorded.content, identity.AMOUNT: amounts})
    return replace(review, recorded=recorded, lines=[line._replace(recorded=recorded) for line in review.lines])
