"""Fill in the empty accounts that are all but sure or that the user has chosen, and list the payees that are left."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from fpa_xl.actions import check
from fpa_xl.books.book import Book
from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import looked_up
from fpa_xl.core.keys import empty_cells, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.errors import Refusal
from fpa_xl.options import Options
from fpa_xl.reading.journals.vouchers import balances
from fpa_xl.reading.ours import FILLED
from fpa_xl.runs.checking.checker import NOT_CODED, Checked
from fpa_xl.runs.checking.filling import AccountCells
from fpa_xl.runs.checking.lines import LinesToCheck
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.outcome import Outcome
from fpa_xl.runs.output import Destination, destination
from fpa_xl.scoring.audit import SUGGESTIONS
from fpa_xl.sheets.common.marker import TO_CODE, sheet_name
from fpa_xl.sheets.layout.page import counted
from fpa_xl.sheets.layout.sheet import Change, Sheet
from fpa_xl.sheets.ledger.columns import SURE
from fpa_xl.sheets.ledger.to_code import Payee, read_choices, to_code_sheet

WORTH_SUGGESTING = 0.02  # the least confidence
LIKELY_AMONG = 0.8  # the confidence in all suggestions together, from which a drop-down lists only those


def run(book: Book, options: Options, model_book: Book | None = None, rows: Sequence[int] | None = None) -> Outcome:
    """`rows` are the selected sheet rows, counted from 0. On FPA To Code, all the rows of its ledger are meant."""
    contents = BookContents(book)
    if (marker := contents.marker(options.sheet or "")) and marker.facts["kind"] == TO_CODE:
        options, rows = options.replace(sheet=contents.ledger_behind(options.sheet)), None
    target = destination(contents, options.output, "checked", [model_book.path if model_book else None])
    lines = LinesToCheck.read(contents, options, model_book)
    cells, ledger = AccountCells(lines), lines.parsed.ledger
    selected = lines.selected(rows)
    is_open = selected & cells.is_free(cells.heading)
    is_fillable = is_open & ledger.readable() & ~_lack_their_counter_lines(lines)

    listed = target.state.table(sheet_name(TO_CODE, ledger.name))
    choices = read_choices(listed) if listed else []
    payees = _payees(ledger)
    chosen = _chosen_accounts(lines, payees, choices)
    # What we filled in earlier is no evidence until it is accepted. What the user chose is.
    undecided = np.flatnonzero(is_fillable | ~empty_cells(cells.marks()))
    checked = lines.with_accounts(undecided, chosen.take(undecided)).examine(selected)
    accounts = _sure_accounts(checked, chosen)

    filled = np.flatnonzero(is_fillable & ~empty_cells(accounts))
    after, fillings, marks = cells.fill(filled, accounts.take(filled))
    left = np.flatnonzero(is_fillable & empty_cells(accounts) & ~empty_cells(payees))
    sheets = [_to_code(lines, checked, payees, left, choices)] if target.has_sheets and (len(left) or listed) else []
    change = Change(sheets, fillings=fillings, active=ledger.name if marker and not len(left) else None)
    outcome = check.finish(after, target, rows, change, marks)

    if len(filled):
        marked = f"The column {FILLED} marks them until you accept them or take them back."
        said = [f"Filled in {counted(len(filled), 'account')}. {marked}"]
    else:
        said = ["No account was sure enough to fill in." if is_open.any() else "No account is empty."]
    if (in_use := selected & ledger.is_uncoded() & ~is_open).any():
        said.append(f"Not filled: {counted(int(in_use.sum()), 'row')} to code. Empty the account cell there first.")
    if sheets and len(left):
        said.append(f'Choose the rest on the sheet "{sheets[0].name}", one for each payee, and fill again.')
    to_do, _, rest = outcome.message.partition("\n")
    figures = outcome.figures | {"filled": len(filled), "left": int(is_open.sum()) - len(filled)}
    return Outcome("\n".join([to_do, *said, rest]), figures)


def accept(
    book: Book, options: Options, model_book: Book | None, rows: Sequence[int], take_back: bool = False
) -> Outcome:
    """Remove the marks of the filled accounts in these sheet rows. With `take_back`, empty those cells again too."""
    contents = BookContents(book)
    lines = LinesToCheck.read(contents, options, model_book)
    cells = AccountCells(lines)
    marks = cells.marks()
    marked = np.flatnonzero(lines.selected(rows) & ~empty_cells(marks))
    if not len(marked):
        return Outcome("No selected row has an account that was filled in and is still marked. Nothing was changed.")
    lines, fillings = cells.take_back(marked) if take_back else (lines, [])
    marks = marks.put(marked, Column.constant("", len(marked)))
    check.finish(lines, Destination(contents), rows, Change(fillings=fillings), marks)
    return Outcome(f"{'Took back' if take_back else 'Accepted'} {counted(len(marked), 'account')}.")


def _payees(ledger: Ledger) -> Column:
    """(ledger rows,) whom each row is for: its party, or else all its features together."""
    party = ledger.parties()
    unnamed = np.flatnonzero(empty_cells(party))
    features = zip(*(feature.take(unnamed).cells() for feature in ledger.features.values()))
    return party.map(text_of).put(unnamed, Column.of("; ".join(filter(None, map(text_of, row))) for row in features))


def _chosen_accounts(lines: LinesToCheck, payees: Column, choices: Sequence[Payee]) -> Column:
    """(ledger rows,) the account that was chosen for each row's payee, or ""."""
    chart = lines.checker.chart
    chosen = {}
    for payee in choices:
        chosen[key_of(payee.name)] = account = chart.account_in(payee.chosen)
        if chart.lacks(account):
            raise Refusal(
                f'"{payee.chosen}", chosen for {payee.name}, is not in the chart of accounts. Choose another.'
            )
    return payees.map(lambda name: chosen.get(key_of(name), ""))


def _sure_accounts(checked: Checked, chosen: Column) -> Column:
    """(ledger rows,) the chosen account, or else the predicted one where that is sure, or else ""."""
    judgement = checked.examination.audit.judgement
    predicted = judgement.labels(judgement.predicted)
    is_usable = predicted.array(
        lambda account: account != NOT_CODED and not judgement.ledger.chart.lacks(account), bool
    )
    is_sure = is_usable & (judgement.confidence.round(2) >= SURE) & empty_cells(chosen)[checked.rows]
    return chosen.put(checked.rows[is_sure], predicted.take(is_sure))


def _to_code(lines: LinesToCheck, checked: Checked, payees: Column, left: Array, choices: Sequence[Payee]) -> Sheet:
    """The payees of the `left` rows, those with most rows first, and then the choices made so far."""
    audit, chart, ledger = checked.examination.audit, lines.checker.chart, lines.parsed.ledger
    labels = audit.judgement.accounts.labels
    rows_of = defaultdict(list)
    for row in left.tolist():
        rows_of[key_of(payees[row])].append(row)

    def listed(rows: list[int]) -> Payee:
        found = audit.suggest(np.searchsorted(checked.rows, rows))
        is_account = found.account >= 0
        support = np.bincount(found.account[is_account], found.confidence[is_account]) / len(rows)
        best = np.argsort(-support, kind="stable")[:SUGGESTIONS].tolist()
        best = [n for n in best if support[n] >= WORTH_SUGGESTING and labels[n] != NOT_CODED]
        return Payee(
            name=payees[rows[0]],
            rows=len(rows),
            amount=abs(float(np.nansum(ledger.amount[rows]))),
            suggestions=[chart.shown(labels[n]) for n in best],
            is_open=bool(support[best].sum() < LIKELY_AMONG),
        )

    waiting = map(listed, sorted(rows_of.values(), key=len, reverse=True))
    accounts = [account for account, _ in chart.entries] or [label for label in labels if label != NOT_CODED]
    return to_code_sheet(ledger.name, [*waiting, *choices], list(map(chart.shown, accounts)))


def _lack_their_counter_lines(lines: LinesToCheck) -> Array:
    """(ledger rows,) in a voucher whose bank or payables line is empty too, nothing says which line is the expense."""
    ledger = lines.parsed.ledger
    if not lines.checker.stored.roles.journal:
        return np.zeros(len(ledger), bool)
    empty = np.where(empty_cells(ledger.account), ledger.voucher, -1)
    several = looked_up(np.bincount(empty[empty >= 0]) > 1, empty, False)
    return several & (balances(ledger.voucher, ledger.amount) | (ledger.voucher < 0))
