"""The register: every decision once, with its state and the amount that it has still to move.

The review, the summary, the journal, the next period and the learning all read it, and none works these out itself.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache, cached_property

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.days import Span
from fpa_xl.core.keys import Vocabulary, encode, is_empty
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import cents_of
from fpa_xl.core.references import next_reference
from fpa_xl.model.policy import Policy
from fpa_xl.review import proofs
from fpa_xl.review.carrying import Acceptance
from fpa_xl.review.corrections import Correction, Draft, Move
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.identity import Fate
from fpa_xl.review.lines import Line, Review, as_cell
from fpa_xl.review.proofs import ACCOUNT, ACCRUAL, ACCRUALS, RELEASE, Misposting, Proof
from fpa_xl.review.terms import ACCEPTING, ACCRUE, BOOKS_RIGHT, CORRECTED, MISSING_BILL, QUERIED, Subject
from fpa_xl.scoring.findings import Finding


class State(StrEnum):
    OPEN = "open"  # with no verdict, or under a rule that is unclear
    QUERIED = "queried"
    CLEARED = "cleared"
    CONFIRMED = "confirmed"
    DRAFTED = "drafted"
    POSTED = "posted"


@dataclass(frozen=True)
class Log:
    """The part of the register that no review shows. Drafts and proofs are by a row's reference."""

    drafts: Mapping[str, Draft] = field(default_factory=dict)
    proofs: Mapping[str, Sequence[Proof]] = field(default_factory=dict)
    accepted: Sequence[Acceptance] = ()  # in periods whose reviews are in other workbooks

    @classmethod
    def joined(cls, logs: Sequence["Log"]) -> "Log":
        """Give the oldest first."""
        known: dict[str, dict[str, Proof]] = defaultdict(dict)
        for log in logs:
            for reference, found in log.proofs.items():
                known[reference] |= {proof.posting: proof for proof in found}
        drafts = sorted((pair for log in logs for pair in log.drafts.items()), key=lambda pair: pair[1].date)
        return cls(
            drafts=dict(drafts),
            proofs={reference: list(found.values()) for reference, found in known.items()},
            accepted=[one for log in logs for one in log.accepted],
        )


@dataclass(frozen=True, eq=False)
class Register:
    period: ReviewedLedger  # the one at hand
    lines: Sequence[Line] = ()
    log: Log = Log()
    policy: Policy = Policy()
    before: Span = Span()  # the days of the period's last audit

    @classmethod
    def of(
        cls, period: ReviewedLedger, earlier: Sequence[Review], own: Review | None, log: Log, policy: Policy
    ) -> "Register":
        """From the reviews of earlier periods, the oldest first, and the period's own."""
        lines: dict[Hashable, Line] = {}
        reviews = [*earlier, *([own] if own else [])]
        for review in reviews:
            today = cache(lambda column, then=review.account: column and period.heading(column, then))
            on_review: Counter[Hashable] = Counter()
            for line in review.lines:
                if (heading := today(line.subject.column)) != line.subject.column:
                    line = line._replace(subject=Subject(heading))
                key: Hashable = line.basis.reference, line.subject
                on_review[key] += 1  # a person may have copied a line
                key = key, on_review[key]
                if key not in lines or _supersedes(line, lines[key]):
                    is_copy = review is not own
                    lines[key] = line.having(origin=line.basis.origin or review.name, is_copy=True) if is_copy else line
        # What a review at hand has accepted is worked out afresh, so that it follows a change of mind.
        accepted = [one for one in log.accepted if not any(review.covers(one.source, one.day) for review in reviews)]
        return cls(
            period=period,
            lines=list(lines.values()),
            log=replace(log, accepted=accepted),
            policy=policy.in_codes_of(period.ledger.chart),
            before=own.span if own else Span(),
        )

    def state(self, line: Line) -> State:
        if line.is_error and line.verdict == CORRECTED:
            return State.POSTED
        if line.verdict != line.subject.verdicts[0]:
            return {QUERIED: State.QUERIED, BOOKS_RIGHT: State.CLEARED}.get(line.verdict, State.OPEN)
        corrections = self._corrections_of(line)
        if waiting := [one for one in corrections if one.moves]:
            return State.DRAFTED if all(one.is_drafted for one in waiting) else State.CONFIRMED
        is_proven = any(one.proof(proofs.ENTRY, proofs.REVERSAL, proofs.REBOOKED) for one in corrections)
        return State.POSTED if is_proven else State.CONFIRMED

    def to_move(self, line: Line) -> list[Move]:
        """For the line's row, whichever of its columns are wrong."""
        return [move for correction in self._corrections_of(line) for move in correction.moves]

    def _corrections_of(self, line: Line) -> list[Correction]:
        if line.verdict == "":
            return []
        own = line.basis.reference
        found = map(self.corrections.get, (own, next_reference(own)) if line.subject == MISSING_BILL else (own,))
        return [one for one in found if one and any(its.subject == line.subject for its in one.error.lines.values())]

    def is_in_doubt(self, line: Line) -> bool:
        """Whether a posting may have corrected the line's error, though nothing proves it."""
        return any(one.moves and one.proof(proofs.DOUBT) for one in self._corrections_of(line))

    def is_open_item(self, line: Line) -> bool:
        """Whether later periods must go on showing it."""
        return line.verdict == QUERIED or bool(self.to_move(line))

    @cached_property
    def corrections(self) -> dict[str, Correction]:
        """By reference, in the order of the lines."""
        errors = {error.reference: error for error in self._mispostings}
        return {key: Correction(errors[key], self.log.proofs.get(key, ()), self.log.drafts.get(key)) for key in errors}

    @cached_property
    def _mispostings(self) -> list[Misposting]:
        """With those that were cleared after their entry was drafted, since that may have to be taken back."""
        period = self.period
        audited = {period.account: ACCOUNT} | {heading: heading for heading in period.ledger.also}
        by_row: dict[str, dict[str, Line]] = defaultdict(dict)
        for line in self.lines:
            is_withdrawn = line.verdict in ACCEPTING and line.basis.reference in self.log.drafts
            if (line.is_error or is_withdrawn) and line.subject.column in audited:
                by_row[line.basis.reference][audited[line.subject.column]] = line
        errors = []
        for lines in by_row.values():
            first = next(iter(lines.values()))
            booked = {name: first.cell(heading) for heading, name in audited.items()}
            booked |= {name: as_cell(line.booked) for name, line in lines.items()}
            right = {name: self._right(name, line) for name, line in lines.items()}
            cents = cents_of(first.amount)
            cents = -cents if cents * first.basis.sign < 0 else cents  # it keeps the direction it was decided under
            booked = {name: self.spelled(name, cell) for name, cell in booked.items()}
            errors.append(Misposting(lines, booked, right, cents, first.basis.reference))
        return errors + [entry for line in self.lines if line.verdict == ACCRUE for entry in self._accrual(line)]

    def _accrual(self, line: Line) -> list[Misposting]:
        """The entry and its reversal. Once the bill has come, only those that were drafted still matter."""
        is_past = line.basis.has_lapsed or line.basis.is_copy
        if line.subject != MISSING_BILL or (is_past and line.basis.reference not in self.log.drafts):
            return []
        named = line.ruling.correct_account
        cost = self.spelled(ACCOUNT, line.booked if is_empty(named) else self.period.ledger.chart.account_in(named))
        others = {heading: line.cell(heading) for heading in self.period.ledger.also}
        own = line.basis.reference
        lines, cents = {ACCOUNT: line}, cents_of(line.amount)
        return [
            Misposting(lines, {ACCOUNT: ACCRUALS, **others}, {ACCOUNT: cost}, cents, own, ACCRUAL),
            Misposting(lines, {ACCOUNT: cost, **others}, {ACCOUNT: ACCRUALS}, cents, next_reference(own), RELEASE),
        ]

    def _right(self, column: str, line: Line) -> Cell:
        """The value that the verdict names, or the one that a chart change has put in its place."""
        if not line.is_error or is_empty(line.right):
            return self.spelled(column, as_cell(line.booked))
        if column != ACCOUNT:
            return self.spelled(column, self.policy.renaming(column).latest(as_cell(line.right)))
        return self.spelled(column, self.policy.accounts.latest(self.period.ledger.chart.account_in(line.right)))

    def spelled(self, column: str, value: Cell) -> Cell:
        """As the books spell it: a typed 610 may be their 0610."""
        known = self.values[column]
        return known.labels[code] if (code := known.code(value)) >= 0 else value

    @cached_property
    def values(self) -> dict[str, Vocabulary]:
        """Those that each coding column is known to have."""
        ledger = self.period.ledger

        def of(heading: str, *columns: Column) -> Vocabulary:
            about = [line for line in self.lines if line.is_touched and line.subject.column == heading]
            listed = Column.of(as_cell(cell) for line in about for cell in (line.booked, line.predicted))
            return encode([*columns, listed], apart=True)[0]

        charted = Column.of(account for account, _ in ledger.chart.entries)
        accounts = of(self.period.account, ledger.account, charted)
        return {ACCOUNT: accounts} | {heading: of(heading, column) for heading, column in ledger.also.items()}

    def followed(self, suspects: Mapping[Subject, Array] | None = None) -> "Register":
        """With each line's row found in the period, and recorded afresh. See `find_own` for the `suspects`."""
        period = self.period
        # Once a sheet holds another period, a row that looks like an edit of last month's is this month's.
        has_moved_on = period.span.first > self.before.last or period.span.last < self.before.first
        is_own = [not line.basis.origin for line in self.lines]
        found = period.find(self.lines, is_own, None if has_moved_on else suspects)
        rows = np.array([row for row, _ in found if row >= 0], int)
        recorded = period.recorded(rows) if len(rows) else None
        places = iter(range(len(rows)))
        lines: dict[Hashable, Line] = {}
        for number, (line, (row, fate)) in enumerate(zip(self.lines, found)):
            if recorded is None or row < 0:
                lines[number] = line
                continue
            line = line._replace(recorded=recorded, at=next(places), row=row, fate=fate)
            if fate == Fate.SAME and (booked := period.booked(line.subject)) and not is_empty(booked[row]):
                line = line._replace(booked=booked[row])  # a line that a person added has only its row's number
            if line.basis.origin:
                line = line.having(origin="")
            rival = lines.get((row, line.subject))
            if rival is None or _supersedes(line, rival):
                if rival and rival.basis.reference in self.log.drafts:  # its entry may have been posted already
                    line = line.having(reference=rival.basis.reference)
                lines[row, line.subject] = line
        return replace(self, lines=list(lines.values()))

    def turned(self) -> "Register":
        """With each entry's direction as its row is read now. That is for when the user has said which way is right."""
        return replace(self, lines=[line.having(sign=0) if line.basis.sign else line for line in self.lines])

    def proven(self, sheets: Callable[[], Iterable[Ledger]], sees_history: bool) -> "Register":
        """With what the postings of these sheets show. They are read only if some error is confirmed.

        Without the history, a refund of an older bill could pass for a reversal, so what is known of a posting stands.
        """
        if not self._mispostings:
            return self
        periods = (ReviewedLedger(ledger, self.period.account) for ledger in sheets())
        found, searched = proofs.search(self._mispostings, periods, self.period)
        known = dict(self.log.proofs)
        for error in self._mispostings:
            stored = {proof.posting: proof for proof in known.get(error.reference, ())}
            unsearched = {key: proof for key, proof in stored.items() if not proof.is_in(searched)}
            seen = {proof.posting: proof for proof in found.get(error.reference, ())}
            doubted = {key: stored[key] for key in seen if key in stored and stored[key].kind == proofs.DOUBT}
            known[error.reference] = list((unsearched | seen | ({} if sees_history else doubted)).values())
        return replace(self, log=replace(self.log, proofs=known))

    def taught(self, ledger: Ledger, name: str, withhold_open: bool) -> tuple[Ledger, int]:
        """A sheet of the history with its confirmed errors put right, and their number.

        With `withhold_open`, its undecided likely mispostings lose their account, so that they vouch for no repeat.
        """
        account = self.period.account

        def is_withheld(line: Line) -> bool:
            is_likely = line.finding == Finding.LIKELY.label and line.subject.column == account
            return withhold_open and is_likely and line.verdict not in ACCEPTING

        lines = [line for line in self.lines if line.is_error or is_withheld(line)]
        # With no dates to go by, the audited sheet's rows are also looked for where last year's were pasted.
        is_own = [
            (line.basis.origin or self.period.ledger.name) == name
            or (not line.basis.origin and np.isnan(line.day) and not np.isnan(line.amount))
            for line in lines
        ]
        right: dict[str, dict[int, Cell]] = defaultdict(dict)  # by heading and row
        errors = set()
        for line, (row, fate) in zip(lines, ReviewedLedger(ledger, account).find(lines, is_own)):
            heading = line.subject.column
            if fate == Fate.SAME and line.is_error and not is_empty(line.right):
                right[heading][row] = ledger.chart.account_in(line.right) if heading == account else as_cell(line.right)
                errors.add((heading, row))
            elif fate == Fate.SAME and not line.is_error:
                right[heading].setdefault(row, "")

        def put_right(heading: str, column: Column) -> Column:
            cells = right.get(heading)
            return column.put(np.array(list(cells)), Column.of(cells.values())) if cells else column

        corrected = replace(
            ledger,
            account=put_right(account, ledger.account),
            features={heading: put_right(heading, column) for heading, column in ledger.features.items()},
            also={heading: put_right(heading, column) for heading, column in ledger.also.items()},
        )
        return (corrected if right else ledger), len(errors)


def _supersedes(later: Line, earlier: Line) -> bool:
    """Of two versions of one decision: what was typed last holds, and a mere copy yields to its original."""
    if later.basis.answers != earlier.basis.answers:
        return later.basis.answers > earlier.basis.answers
    is_persons = later.is_touched and not later.basis.carried
    return not later.basis.is_copy and (is_persons or not earlier.is_touched)
