"""FPA Summary: one page for an audit committee; then the tie-out and the amounts; and the method's tables, folded."""

from collections.abc import Iterator, Sequence

import numpy as np

from fpa_xl.core.column import Column
from fpa_xl.core.days import date_of, known
from fpa_xl.core.grid import Area
from fpa_xl.core.keys import text_of
from fpa_xl.core.money import money
from fpa_xl.review import identity
from fpa_xl.review.lines import Line
from fpa_xl.review.movements import Movements
from fpa_xl.review.register import Register, State
from fpa_xl.review.terms import CORRECTED, Status
from fpa_xl.review.worklist import Worklist
from fpa_xl.sheets.common.marker import SUMMARY, marker, sheet_name
from fpa_xl.sheets.common.result import Result, agreement, worth
from fpa_xl.sheets.layout.page import Field, Page, counted, fitted, sums
from fpa_xl.sheets.layout.sheet import Formula, Sheet
from fpa_xl.sheets.movements import largest_movements
from fpa_xl.sheets.review.writer import ReviewSheet
from fpa_xl.sheets.sample.formulas import LONGEST_CONCLUSION
from fpa_xl.sheets.summary import method, outcomes, tie_out
from fpa_xl.sheets.summary.tally import FOREIGN, MAIN, Tally

CHART_ROWS = 12
SIGNATURE_HEIGHT = 40  # points
MOST_OPEN_ITEMS = 5  # the review has them all
BLANK = "_" * 20  # to be filled in by hand
STATES_IN_WORDS = {
    State.CONFIRMED: "Confirmed, and still to be drafted",
    State.DRAFTED: "Drafted, but not posted",
    State.POSTED: "Corrected",
}
WHAT_IS_FOUND = (
    "This audit finds slips: rows that are coded unlike the same business elsewhere in these books. It misses an error "
    "that is made every time, and most rows that went to the usual account where an exception applied. In real books, "
    "most later corrections were of that last kind. Only a check against vouchers, such as the sample, finds those."
)


def summary_sheet(
    result: Result, tally: Tally, review: ReviewSheet, rest_are_in: str, sample: Formula, moved: Movements
) -> Sheet:
    """`review` must hide `tally.fields`. `rest_are_in` names the place that has the rows which it leaves out."""
    work, live = tally.work, outcomes.Sums(tally, review)
    page = Page(sheet_name(SUMMARY, work.ledger.name), _widths(result, tally))
    _heading(page, result, work, tally.currencies)
    _scope(page, result)
    page.section("Results of the review")
    outcomes.headline(page, live)
    outcomes.by_subject(page, live, every_currency=False)
    # The effects and the charts refer to tables further down, so they only get their places here.
    if has_effects := tally.has_amounts and tally.has_accounts_in(MAIN):
        page.section("Net effect on accounts" + (f", in {tally.currencies[0]}" if tally.currencies[0] else ""))
    effects_row = page.reserve(outcomes.LARGEST_ROWS if has_effects else 0)
    chart_places = _chart_places(page, len(tally.breakdowns))
    if tally.has_amounts:
        largest_movements(page, moved, work.ledger)
    _open_items(page, work)
    page.section("Sample and limits")
    page.text(sample, longest=LONGEST_CONCLUSION)
    page.text(" ".join([*_not_reviewed(result, work), WHAT_IS_FOUND]))
    _signatures(page)
    page.end_first_page()

    tie_out.notes(page, result, rest_are_in if work.left_out.any() else "")
    tie_out.findings(page, result)
    tie_out.totals(page, result)
    amounts = _amounts(page, live) if tally.has_amounts else []
    if tally.columns[FOREIGN].any():
        page.section("Results by currency")
        outcomes.by_subject(page, live, every_currency=True)
    printed_rows = page.row
    outcomes.breakdowns(page, live, chart_places)

    page.section("Further tables", "Click + in the margin for the method's tables, and the rows that were not audited.")
    first_folded = page.row
    outcomes.by_booked_account(page, live)
    for table in (method.comparison, method.features, method.accounts, method.quality):
        table(page, result)
    tie_out.counter_accounts(page, result)
    tie_out.rows_set_aside(page, result.parsed)
    page.sheet.folded = [range(first_folded, page.row)]

    if has_effects:
        page.row = effects_row
        outcomes.largest_effects(page, amounts[0])
    page.sheet.widths |= dict.fromkeys(outcomes.HIDDEN.values(), 0)
    return page.finished(marker(SUMMARY, sheet=work.ledger.name), printed_right=page.right, printed_rows=printed_rows)


def _widths(result: Result, tally: Tally) -> list[float]:
    """One column for names, and seven that each hold the largest sum."""
    names = Field("", [*(tally.shown(one.account) for one in tally.balances), *result.roles.features])
    largest = sum(one.debits + one.credits for one in tally.balances)
    return [max(32, fitted(names, 44)), *[max(15, len(f"{-largest:,.2f}") + 1)] * 7]


def _heading(page: Page, result: Result, work: Worklist, currencies: Sequence[str]) -> None:
    days = known(work.ledger.day)
    others = f", and {counted(len(currencies) - 1, 'other')}" if len(currencies) > 1 else ""
    facts = {
        "Organisation": result.options.organisation or BLANK,
        "Period": f"{date_of(days.min())} to {date_of(days.max())}" if len(days) else work.ledger.name,
        "Currency": (currencies[0] or result.options.details.get("currency") or BLANK) + others,
    }
    page.title("Audit of the account coding")
    page.text("      ".join(f"{name}: {fact}" for name, fact in facts.items()))
    page.text(f"Made with fpa-xl on {result.run}.", "note")
    for headline in filter(None, [result.parsed.proof.doubt, result.headline(work)]):
        page.text(headline, "headline")


def _scope(page: Page, result: Result) -> None:
    audit, parsed = result.audit, result.parsed
    ledger, postings = audit.judgement.ledger, parsed.postings
    learned = counted(sum(map(len, audit.history.ledgers)), "row")
    against = "each other" if audit.is_own_history else f'{learned} of "{audit.history.name}"'
    others = f", and {counted(len(also), 'other coding column')}," if (also := result.examination.also) else ""
    rows, aside = counted(len(ledger), "row"), int((~postings).sum())
    said = [
        f'The accounts{others} of {rows} of "{ledger.name}" were audited against {against}.',
        agreement(audit.judgement),
        f"Set aside: {aside:,} of the {counted(len(postings), 'row')} read." if aside else "No row was set aside.",
    ]
    currency, amount = parsed.currency.take(postings), parsed.amount[postings]
    if net := money(currency, amount):
        is_balanced = not any(round(total, 2) for _, total in net)
        debits = sums(money(currency, np.maximum(amount, 0))) if is_balanced else ""
        said.append(f"Debits equal credits, at {debits}." if is_balanced else f"The postings net to {sums(net)}.")
    if ours := int(parsed.corrections.sum()):
        said.append(f"That includes {counted(ours, 'line')} of posted corrections.")
    said.append(tie_out.control_total(result) or "No control total was given.")
    page.section("Scope and tie-out")
    page.text(" ".join(said))


def _chart_places(page: Page, charts: int) -> list[Area]:
    if not charts:
        return []
    page.section("Where errors gather")
    top = page.reserve(CHART_ROWS)
    spans = [(0, page.right)] if charts == 1 else [(0, 3), (4, page.right)]
    return [Area(top, left, page.row - 1, right) for left, right in spans]


def _open_items(page: Page, work: Worklist) -> None:
    """What had become of the confirmed errors at this audit, and what earlier periods have left open."""
    register = work.register
    counted_here = (one.error.line for one in register.corrections.values() if one.error.line.row >= 0 or one.moves)
    errors = [line for line in counted_here if line.is_error]
    said = []
    for state, words in STATES_IN_WORDS.items():
        if lines := [line for line in errors if register.state(line) == state]:
            said.append(f"{words}: {_rows_and_worth(lines, register)}.")
    if doubted := list(filter(register.is_in_doubt, errors)):
        said.append(
            f'Some may have been corrected by hand, and count twice above until they are marked "{CORRECTED}": '
            f"{_rows_and_worth(doubted, register)}."
        )
    shown = work.open_items[:MOST_OPEN_ITEMS]
    more = f" The first {len(shown)} are below." if len(work.open_items) > len(shown) else ""
    left_open = _rows_and_worth(work.open_items, register) if shown else "nothing"
    said.append(f"Left open by earlier periods: {left_open}.{more}")
    page.section("Corrections and open items, as of this audit")
    page.text(" ".join(said))
    if shown:
        naming = identity.DATE, identity.ID, identity.feature_name(work.ledger, work.ledger.party)
        rows = [" ".join(text_of(line.cell(name)) for name in naming).strip() for line in shown]
        notes = [line.typed.note or (line.basis.reference if line.is_error else "") for line in shown]
        page.table(
            [
                Field("Left open", [line.status for line in shown], "wrapped"),
                Field("Row", rows, "wrapped", span=3),
                Field("Amount", [line.cell(identity.AMOUNT) for line in shown], "money"),
                Field("Note, or the entry's reference", notes, "wrapped", span=3),
            ]
        )


def _worth(lines: Sequence[Line], register: Register) -> str:
    """An error that was posted in part counts with what is left of it."""

    def size(line: Line) -> float:
        correction = register.corrections.get(line.basis.reference)
        return max((abs(move.cents) / 100 for move in correction.moves), default=0) if correction else 0

    currency = Column.of(line.cell(identity.CURRENCY) for line in lines)
    return sums(money(currency, np.array([size(line) or abs(line.amount) for line in lines])))


def _rows_and_worth(lines: Sequence[Line], register: Register) -> str:
    return ", worth ".join(filter(None, [counted(len(lines), "row"), _worth(lines, register)]))


def _not_reviewed(result: Result, work: Worklist) -> Iterator[str]:
    judgement = result.audit.judgement
    if work.left_out.any():
        rows, amount = counted(int(work.left_out.sum()), "flagged row"), worth(judgement.ledger, work.left_out)
        slips = float(np.nansum(judgement.risk[work.left_out]))
        yield f"The review leaves out {rows} of lower risk{f', worth {amount}' if amount else ''}."
        yield f"Errors expected among them: {f'about {slips:,.0f}' if slips >= 1 else 'less than one'}."
    if small := [line for line in work.lines if line.status == Status.SMALL]:
        cases, materiality = counted(len({line.case for line in small}), "case"), result.options.materiality
        yield f"Ranked lower, under the materiality of {materiality:,.2f}: {cases} of {counted(len(small), 'row')}."
        yield f"Together they are worth {_worth(small, work.register)}."


def _signatures(page: Page) -> None:
    page.sheet.heights[page.reserve(1)] = SIGNATURE_HEIGHT
    for column, label in {0: "Prepared by", 1: "", 2: "Date", 4: "Reviewed by", 5: "", 6: "", 7: "Date"}.items():
        page.put(label, "total", column)  # which has a line above it
    page.row += 1


def _amounts(page: Page, live: outcomes.Sums) -> list[Area]:
    """A table for each currency."""
    page.section(
        "Amounts by account",
        "Every posting, to compare with the trial balance. Debits are positive. The net effect is that of the "
        "confirmed errors whose entries are not yet posted, those of earlier periods included. It follows the verdicts "
        "as they are typed, as the first page does; with calculation set to Manual, press F9.",
    )
    tables = []
    for currency in range(MAIN, MAIN + len(live.tally.currencies)):
        page.row += currency > MAIN
        tables.append(outcomes.amounts_by_account(page, live, currency))
    return tables
