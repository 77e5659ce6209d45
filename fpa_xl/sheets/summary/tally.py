"""What the summary adds up: the postings by account, and the review's lines.

Each line gets a few numbers in hidden columns of the review, so that every figure that follows the verdicts is a plain
SUMIFS over those.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.days import known, months_of
from fpa_xl.core.groups import first_rows, group
from fpa_xl.core.keys import encode, is_empty, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import DECIMALS, cents_of, currencies
from fpa_xl.reading.parsing import Parsed
from fpa_xl.reading.roles.headings import meanings
from fpa_xl.review import identity
from fpa_xl.review.lines import Line
from fpa_xl.review.proofs import ACCOUNT
from fpa_xl.review.terms import BOOKS_RIGHT, MISSING_BILL, Status, Subject
from fpa_xl.review.worklist import Worklist
from fpa_xl.scoring.findings import Finding
from fpa_xl.sheets.common.result import Result
from fpa_xl.sheets.layout.page import Field

# The hidden columns. Those that number something count from 1, and have 0 on a line that it does not apply to.
SUBJECT = "TALLY_SUBJECT"  # a place in `Tally.subjects`
CURRENCY = "TALLY_CURRENCY"  # in `Tally.currencies`
BOOKED = "TALLY_ACCOUNT"  # in `Tally.accounts`, on lines about the account
PLACE = "TALLY_PLACE"  # in its `Breakdown`, on lines about the account in the main currency
MONTH = "TALLY_MONTH"  # likewise
FOREIGN = "TALLY_FOREIGN"  # 1 outside the main currency
CARRIED = "TALLY_CARRIED"  # 1 where the verdict is an earlier period's
SIZE = "TALLY_SIZE"  # the amount without its sign
EXPECTED = "TALLY_EXPECTED"  # the size times the row's risk; without amounts, the risk
NET = "TALLY_NET"  # the amount, where confirming the line would move just that out of its account

OF_ACCOUNT = 1  # the account's number under SUBJECT
MAIN = 1  # the number of the currency with the most postings
EARLIER = Subject("Open items of earlier periods")
MOST_PLACES, MOST_MONTHS, LONGEST_LABEL = 8, 13, 28  # that a chart half a page wide can show


class Breakdown(NamedTuple):
    """The bars of a chart."""

    by: str
    labels: list[str]
    number: Array  # (charted lines,) a place in `labels`, from 1


class Balance(NamedTuple):
    """An account's postings in one currency. Both are numbered from 1."""

    currency: int
    account: int
    rows: int
    debits: float
    credits: float


class Tally:
    def __init__(self, result: Result, work: Worklist) -> None:
        self.work = work
        self.has_amounts = bool(result.roles.amount)
        self.subjects = [*(inquiry.subject for inquiry in work.inquiries), MISSING_BILL, EARLIER]
        lines = work.lines
        subject = np.array([self._subject_of(place, line) for place, line in enumerate(lines)], int)
        of_account = (subject > 0) & np.array([line.subject.column == work.account for line in lines], bool)
        amount = np.where(subject > 0, np.nan_to_num(work.recorded.amounts), 0)
        size = np.abs(amount) if self.has_amounts else np.minimum(subject, 1)
        self.currencies, posted_in, currency = _number_currencies(result.parsed, work, subject > 0)
        self.columns = {  # each is (lines,)
            SUBJECT: subject,
            CURRENCY: currency,
            FOREIGN: (currency > MAIN).astype(int),
            CARRIED: np.array([bool(line.basis.carried) for line in lines], int),
            SIZE: np.abs(amount),
            EXPECTED: (size * np.nan_to_num([line.risk for line in lines])).round(2),
            NET: np.where(of_account, amount, 0),
        }
        self._add_accounts(result, posted_in, np.flatnonzero(of_account).tolist())
        self.columns[BOOKED] = np.where(of_account, self.accounts.codes(work.recorded.booked) + 1, 0)

        charted = np.flatnonzero((subject == OF_ACCOUNT) & (currency == MAIN))
        is_error, is_cleared = ([line.is_error for line in lines], [line.verdict == BOOKS_RIGHT for line in lines])
        wrong = np.where(is_error, size, np.where(is_cleared, 0, self.columns[EXPECTED]))[charted]
        by_place = _by_place(work.ledger, result.roles.derived, work.rows[charted], wrong)
        self.breakdowns: dict[str, Breakdown] = {}  # by hidden column; only those with something to show
        for column, breakdown in {PLACE: by_place, MONTH: _by_month(work.ledger, work.rows[charted])}.items():
            self.columns[column] = np.zeros(len(lines), int)
            self.columns[column][charted] = breakdown.number
            if len(charted) and (column == PLACE or len(breakdown.labels) > 1):
                self.breakdowns[column] = breakdown

    @property
    def fields(self) -> list[Field]:
        """For the review sheet to hide. Money has no format, so that "precision as displayed" cannot round it."""
        return [
            Field(heading, Column.of_array(values), "text" if heading in (SIZE, EXPECTED, NET) else "row", 0)
            for heading, values in self.columns.items()
        ]

    def shown(self, account: int) -> Cell:
        label = self.accounts.labels[account - 1]
        return "(no account)" if is_empty(label) else self.work.ledger.chart.shown(label)

    def has_accounts_in(self, currency: int) -> bool:
        """Whether some line in this currency is about the account, so that a verdict may move money."""
        return bool(self.columns[BOOKED][self.columns[CURRENCY] == currency].any())

    def _subject_of(self, place: int, line: Line) -> int:
        """A line counts if it doubts a row of this period or has a verdict on one, and if it is an open item."""
        if line.subject == MISSING_BILL:
            return 0 if line.basis.has_lapsed else self.subjects.index(MISSING_BILL) + 1
        if line.row < 0:
            return len(self.subjects) if self.work.register.is_open_item(line) else 0
        is_only_noted = line.status == Status.NO_LONGER_FLAGGED and line.verdict == ""
        is_asked = place < self.work.asked and line.finding != Finding.UNCODED.label and not is_only_noted
        return self.subjects.index(line.subject) + 1 if is_asked or line.status.startswith(Status.CORRECTED) else 0

    def _add_accounts(self, result: Result, posted_in: Array, places: list[int]) -> None:
        """The balances, with one for each account that the lines at these `places` are in or may well move to."""
        changes = [(int(self.columns[CURRENCY][at]), *change) for at in places for change in self._changes(at)]
        parsed = result.parsed
        booked = parsed.table.columns.get(result.roles.account) or Column.constant("", len(parsed.postings))
        named = Column.of(account for _, account, _, _ in changes)
        self.accounts, account = encode([booked.take(parsed.postings), named], apart=True)
        currency = np.append(posted_in, [change[0] for change in changes]).astype(np.int32)
        line, lines = group([currency, account], sort=True)
        first, posted = first_rows(line, lines), line[: len(posted_in)]
        amount = np.nan_to_num(parsed.amount[parsed.postings])
        sides = (np.bincount(posted, np.maximum(sign * amount, 0), lines).round(DECIMALS) for sign in (1, -1))
        figures = currency[first], account[first].astype(int) + 1, np.bincount(posted, minlength=lines), *sides
        self.balances = list(map(Balance._make, zip(*(figure.tolist() for figure in figures))))

        # By currency and account: the cents that are still to be moved, and the part that formulas cannot follow.
        self.effects: Counter[tuple[int, int]] = Counter()
        self.fixed_effects: Counter[tuple[int, int]] = Counter()
        for (unit, _, cents, is_fixed), code in zip(changes, account[len(posted_in) :].tolist()):
            self.effects[unit, code + 1] += cents
            self.fixed_effects[unit, code + 1] += cents if is_fixed else 0

    def _changes(self, place: int) -> list[tuple[Cell, int, bool]]:
        """Each account that a line touches, the cents that its correction has still to add, and if those are fixed.

        Formulas can only move a line's whole amount from its booked account to the right one. What is left of an error
        that was posted in part, or wrongly, is fixed at this audit, and its NET is 0.
        """
        line = self.work.lines[place]
        touched = [(line.booked, 0, False), (line.predicted or line.booked, 0, False)]
        correction = self.work.register.corrections.get(line.basis.reference) if line.is_touched else None
        if not correction or ACCOUNT not in correction.error.right:
            if is_empty(line.booked) or line.status.startswith(Status.CORRECTED):
                self.columns[NET][place] = 0
            return touched
        moves = [(move.source[ACCOUNT], move.target[ACCOUNT], move.cents) for move in correction.moves]
        whole = key_of(line.booked), key_of(line.right), cents_of(line.amount)
        is_fixed = [(key_of(source), key_of(target), cents) for source, target, cents in moves] != [whole]
        self.columns[NET][place] = 0 if is_fixed else cents_of(line.amount) / 100
        for source, target, cents in moves:
            touched += [(source, -cents, is_fixed), (target, cents, is_fixed)]
        return touched


def _number_currencies(parsed: Parsed, work: Worklist, is_counted: Array) -> tuple[list[str], Array, Array]:
    """Their names, the one with the most postings first; each posting's number; and each line's, or 0."""
    posted = parsed.currency.take(parsed.postings)
    listed = work.recorded.cells(identity.CURRENCY)
    named = currencies(Column.join([posted, listed.take(is_counted)]))
    postings = np.bincount(named.codes[: len(posted)], minlength=len(named.values))
    names = [name for _, name in sorted(zip((-postings).tolist(), named.values))]
    number = named.array(names.index, np.int32) + 1
    of_line = np.zeros(len(is_counted), int)
    of_line[is_counted] = number[len(posted) :]
    return names, number[: len(posted)], of_line


def _by_place(ledger: Ledger, derived: Collection[str], rows: Array, wrong: Array) -> Breakdown:
    """By department, or the nearest such column: those with the most `wrong`, found or expected, and the rest."""

    def preference(heading: str) -> tuple[bool, ...]:
        varies = len(ledger.features[heading].values) > 1
        return heading not in derived, varies, "dimension" in meanings(heading), heading == ledger.party

    heading = max(ledger.features, key=preference)
    values, codes = encode([ledger.features[heading].take(rows).map(identity.without_side)])
    ranked = np.argsort(-np.bincount(codes, wrong, len(values)), kind="stable")
    shown = ranked if len(ranked) <= MOST_PLACES else ranked[: MOST_PLACES - 1]
    number = np.full(len(values), MOST_PLACES)
    number[shown] = np.arange(len(shown)) + 1
    names = (text_of(values.labels[code]) or "(empty)" for code in shown.tolist())
    labels = [name if len(name) <= LONGEST_LABEL else f"{name[:LONGEST_LABEL]}…" for name in names]
    rest = [f"{len(ranked) - len(shown):,} others"] if len(shown) < len(ranked) else []
    # A fund or a department goes by its heading. A party's may be as raw as CompAuxLib.
    by = "party" if heading == ledger.party else "kind of business"
    return Breakdown(heading if "dimension" in meanings(heading) else by, [*labels, *rest], number[codes])


def _by_month(ledger: Ledger, rows: Array) -> Breakdown:
    """The months that have the most postings, in order, and the rest."""
    in_ledger, postings = np.unique(months_of(known(ledger.day)), return_counts=True)
    shown = np.sort(in_ledger[np.argsort(-postings, kind="stable")[:MOST_MONTHS]])
    month = months_of(ledger.day[rows])
    number = np.where(np.isin(month, shown), np.searchsorted(shown, month), len(shown)) + 1
    rest = ["other"] if (number > len(shown)).any() else []
    form = "%b" if len({first.year for first in shown.tolist()}) == 1 else "%b %y"
    return Breakdown("month", [*(f"{first:{form}}" for first in shown.tolist()), *rest], number)
