"""Searching the postings for what has become of confirmed errors.

Only two things prove that an error is dealt with: an entry that carries its reference, and an exact reversal of the
row. Any other posting that might be its correction is a doubt, which a person must look at.
"""

import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Cell, Column, coder
from fpa_xl.core.groups import group
from fpa_xl.core.keys import bare, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import cents_of, sizes
from fpa_xl.core.party import party_key
from fpa_xl.core.references import has_reference, old_memo, reference_in
from fpa_xl.review import identity
from fpa_xl.review.following import ReviewedLedger, is_among
from fpa_xl.review.identity import Fate
from fpa_xl.review.lines import Line, code_key
from fpa_xl.review.terms import CORRECTED

ACCOUNT = ""  # stands for the account among the headings of coding columns
ENTRY, REVERSAL, REBOOKED, GONE, DOUBT = "entry", "reversal", "rebooked", "gone", "doubt"  # the kinds of proof
ACCRUALS = "(accruals)"  # stands for the account that FPA Settings names
ACCRUAL, RELEASE = "Accrual", "Reversal of accrual"
SHORTEST_VOUCHER = 4  # characters; a shorter number turns up in descriptions by chance
TOKEN = re.compile(r"\w(?:[\w/.-]*\w)?")

Coding = Mapping[str, Cell]  # by ACCOUNT, and by the heading of each other audited column
Searched = list[tuple[str, frozenset[int]]]  # each sheet's name, and the months that it has in full


@dataclass(frozen=True, eq=False)
class Misposting:
    """A row that was confirmed as wrong in one coding column or more."""

    lines: Mapping[str, Line]  # by the column that each has decided
    booked: Coding
    right: Coding  # for those columns
    cents: int  # positive for a debit
    reference: str
    accrual: str = ""  # ACCRUAL or RELEASE, where it is no row but one of the two entries for a missing bill

    @property
    def line(self) -> Line:
        return next(iter(self.lines.values()))

    @property
    def is_marked_corrected(self) -> bool:
        return any(line.verdict == CORRECTED for line in self.lines.values())

    @property
    def currency(self) -> str:
        return text_of(self.line.cell(identity.CURRENCY)).strip().upper()


class Proof(NamedTuple):
    """A posting that bears on a misposting. The register stores it, since later runs may lack its sheet."""

    kind: str
    sheet: str
    row: int  # from 0
    day: float  # NaN where there is none
    posting: str  # tells the posting from others, in whichever export it stands
    coding: Mapping[str, str]
    cents: int = 0  # of an entry's line: positive on the wrong row's own side, whichever way signs are read

    def is_in(self, searched: Searched) -> bool:
        return any(self.sheet == sheet and is_among(self.day, months) for sheet, months in searched)


Proofs = dict[str, list[Proof]]  # by reference


@dataclass(eq=False)
class Posting:
    """Texts are keys, so that two spellings of one value are equal."""

    sheet: str
    row: int
    day: float
    voucher: str
    coding: Mapping[str, str]
    cents: int
    currency: str
    party: Hashable
    texts: list[str]
    reference: str = ""  # of ours, on a posted entry
    error: Misposting | None = None  # if it is that very row
    twin: int = 0  # how many equal postings stand before it on its sheet
    is_explained: bool = False

    @property
    def key(self) -> str:
        return f"{self.day}|{self.voucher}|{self.coding[ACCOUNT]}|{abs(self.cents)}|{self.twin}"

    @cached_property
    def place(self) -> tuple[str, ...]:
        """Its currency, its account, and then its other coding columns."""
        return self.currency, *map(bare, self.coding.values())

    @property
    def account(self) -> tuple[str, ...]:
        """With its currency."""
        return self.place[:2]

    def proving(self, kind: str, cents: int = 0) -> Proof:
        return Proof(kind, self.sheet, self.row, self.day, self.key, self.coding, cents)


def _names(texts: Iterable[str]) -> set[str]:
    """What might be a voucher's number in these texts: each word, and each two."""
    names = (name for words in map(TOKEN.findall, texts) for name in (*words, *map(" ".join, pairwise(words))))
    return {name for name in names if len(name) >= SHORTEST_VOUCHER}


def search(
    errors: Sequence[Misposting], sheets: Iterable[ReviewedLedger], own: ReviewedLedger
) -> tuple[Proofs, Searched]:
    """The time grows with the number of errors and postings, and never with their product."""
    proofs: Proofs = defaultdict(list)
    postings: dict[Hashable, Posting] = {}
    turned: set[str] = set()  # the errors whose amounts are now read with the other sign
    covered = []
    for sheet in sheets:
        covered.append((sheet.ledger.name, sheet.months))
        rows = _own_rows(errors, sheet, own.ledger.name, proofs)
        turned |= {error.reference for row, error in rows.items() if sheet.ledger.amount[row] * error.cents < 0}
        twins: Counter[Hashable] = Counter()
        for posting in _postings(sheet.ledger, errors, rows):
            # A backup copy, or a later export from the start of the year, holds the same postings again.
            content = posting.key, posting.cents, *posting.coding.values(), posting.party, posting.reference
            posting.twin = twins[content]
            twins[content] += 1
            postings.setdefault((content, posting.twin), posting)

    wrong = {error.reference: _as_posting(error, own.ledger, error.reference in turned) for error in errors}
    others = sorted((posting for posting in postings.values() if not posting.reference), key=_in_time)
    for posting in postings.values():
        if (row := wrong.get(posting.reference)) and row.error:
            # An entry that comes back in the books' own currency has moved the whole of the foreign amount.
            is_converted = posting.currency not in ("", row.currency) and row.currency
            size = abs(row.cents if is_converted else posting.cents)
            proofs[posting.reference].append(posting.proving(ENTRY, size if posting.cents * row.cents > 0 else -size))
    rows_in_time = sorted((wrong[error.reference] for error in errors if not error.accrual), key=_in_time)
    for kind, step in ((REVERSAL, _reversed_by_number), (REVERSAL, _reversed_by_party), (DOUBT, _doubts)):
        for row, posting in step(rows_in_time, others):
            if row.error:
                proofs[row.error.reference].append(posting.proving(kind))
    return proofs, covered


def _in_time(posting: Posting) -> tuple[float, bool, int]:
    """A row that is no longer at hand has no place on a sheet, and counts as the first of its day."""
    return 0 if math.isnan(posting.day) else posting.day, posting.row >= 0, posting.row


def _own_rows(errors: Sequence[Misposting], sheet: ReviewedLedger, own: str, proofs: Proofs) -> dict[int, Misposting]:
    """Finds the errors' rows in one sheet, and adds a proof for each that has been rebooked or removed there."""
    ledger = sheet.ledger
    decided = [(error, column, line) for error in errors if not error.accrual for column, line in error.lines.items()]
    is_home = [(line.basis.origin or own) == ledger.name and is_among(line.day, sheet.months) for *_, line in decided]
    rows = {}
    found = sheet.find([line for *_, line in decided], is_home)
    for (error, column, line), at_home, (row, fate) in zip(decided, is_home, found):
        if row >= 0:
            rows[row] = error
        if fate == Fate.REBOOKED and (booked := sheet.booked(line.subject)):
            now = {column: text_of(booked[row])}
            proofs[error.reference].append(Proof(REBOOKED, ledger.name, int(ledger.rows[row]), line.day, column, now))
        elif row < 0 and at_home:
            proofs[error.reference].append(Proof(GONE, ledger.name, -1, line.day, GONE, {}))
    return rows


def _may_bear(ledger: Ledger, errors: Sequence[Misposting]) -> Array:
    """(rows,) whether a posting passes a rough test for a reversal or a doubt, or might cancel one that does."""
    numbers = coder()
    account = ledger.account.array(lambda cell: numbers[code_key(cell)], np.int64)
    booked = np.array([numbers[code_key(error.booked[ACCOUNT])] for error in errors])
    right = [numbers[code_key(error.right.get(ACCOUNT, ""))] for error in errors]
    amounts = np.array([error.line.amount for error in errors])
    size, error_size = np.split(pd.factorize(sizes(np.append(ledger.amount, amounts)))[0], [len(ledger)])
    in_account = size * len(numbers) + account  # one number for a size and an account
    is_debit = ledger.amount > 0
    against = np.where(is_debit, np.isin(account, booked[amounts < 0]), np.isin(account, booked[amounts > 0]))
    against &= np.abs(ledger.amount) > 0

    bears = np.isin(in_account, error_size * len(numbers) + booked)
    vouchers = {key_of(error.line.cell(identity.ID)) for error in errors}
    for column in (*ledger.features.values(), *ledger.texts.values()):
        bears[against] |= column.take(against).array(lambda cell: bool(vouchers & _names([key_of(cell)])), bool)
    # The two lines of a transfer to a right account share their day, and their size or their voucher.
    arriving, day = np.isin(account, right), pd.factorize(ledger.day)[0]
    for link in (size, ledger.vouchers()):
        alike, _ = group([day, link])
        leaves, arrives = 2 * alike + is_debit, 2 * alike + ~is_debit
        bears |= (link >= 0) & against & np.isin(leaves, arrives[arriving])
        bears |= (link >= 0) & arriving & np.isin(arrives, leaves[against])
    return np.isin(in_account, in_account[bears])


def _postings(ledger: Ledger, errors: Sequence[Misposting], own_rows: Iterable[int]) -> Iterator[Posting]:
    """The few rows that could bear on an error, and those that carry a reference of ours."""
    searched = [*identity.headed_columns(ledger).values(), *([ledger.id] if ledger.id else [])]
    references = Column.constant("", len(ledger))
    for column in searched:
        if len(rows := np.flatnonzero(has_reference(column))):
            references = references.put(rows, column.take(rows).map(reference_in))
    near = _may_bear(ledger, errors)
    near[list(own_rows)] = False
    columns = {ACCOUNT: ledger.account, **ledger.also}
    for row in np.flatnonzero(near | references.array(bool, bool)).tolist():
        cells = {name: column[row] for name, column in {**ledger.features, **ledger.texts}.items()}
        yield Posting(
            sheet=ledger.name,
            row=int(ledger.rows[row]),
            day=float(ledger.day[row]),
            voucher=key_of(ledger.id[row]) if ledger.id else "",
            coding={name: key_of(column[row]) for name, column in columns.items()},
            cents=cents_of(float(ledger.amount[row])),
            currency=key_of(ledger.currency[row]),
            party=_party(ledger, cells),
            texts=[key_of(cell) for cell in cells.values() if isinstance(cell, str)],
            reference=references[row],
        )


def _party(ledger: Ledger, cells: Mapping[str, Cell]) -> Hashable:
    """Where no party is named, a reversal must repeat all that the row says."""
    return party_key(cells.get(ledger.party, "")) or tuple(map(code_key, cells.values()))


def _as_posting(error: Misposting, ledger: Ledger, is_turned: bool) -> Posting:
    line = error.line
    return Posting(
        sheet=line.basis.origin or ledger.name,
        row=line.sheet_row,
        day=line.day,
        voucher=key_of(line.cell(identity.ID)),
        coding={name: key_of(error.booked.get(name, "")) for name in (ACCOUNT, *ledger.also)},
        cents=-error.cents if is_turned else error.cents,
        currency=key_of(error.currency),
        party=_party(ledger, {name: line.cell(name) for name in {**ledger.features, **ledger.texts}}),
        texts=[],
        error=error,
    )


Pairs = Iterator[tuple[Posting, Posting]]  # a wrong row, and the posting that bears on it


def _reversed_by_number(rows: Sequence[Posting], others: Sequence[Posting]) -> Pairs:
    """A posting of the opposite amount that names the row's voucher, or that has the memo of release 0.2.0."""
    waiting: dict[Hashable, deque[Posting]] = defaultdict(deque)
    for row in rows:
        waiting[row.voucher, row.place, -row.cents].append(row)
    for posting in others:
        names = _names(posting.texts) | {memo["voucher"] or "" for memo in map(old_memo, posting.texts) if memo}
        for name in sorted(names):
            queue = waiting.get((name, posting.place, posting.cents))
            is_another_partys = queue and isinstance(posting.party, str) and posting.party != queue[0].party
            if queue and not posting.day < queue[0].day and not (is_another_partys and name not in str(posting.party)):
                row = queue.popleft()
                row.is_explained = posting.is_explained = True
                yield row, posting
                break


def _reversed_by_party(rows: Sequence[Posting], others: Sequence[Posting]) -> Pairs:
    """Each posting cancels its party's latest of the opposite amount.

    That proves nothing while the party has equal postings of which only some were confirmed as wrong.
    """
    standing: dict[Hashable, list[Posting]] = defaultdict(list)
    confirmed: Counter[Hashable] = Counter()  # among those
    for posting in sorted((one for one in (*rows, *others) if not one.is_explained and one.cents), key=_in_time):
        alike = posting.party, posting.place, abs(posting.cents)
        if not standing[alike] or standing[alike][-1].cents == posting.cents:
            standing[alike].append(posting)
            confirmed[alike] += bool(posting.error)
            continue
        is_plain = confirmed[alike] in (0, len(standing[alike]))
        cancelled = standing[alike].pop()
        confirmed[alike] -= bool(cancelled.error)
        if is_plain:
            cancelled.is_explained = posting.is_explained = True
            yield from ((cancelled, posting), (posting, cancelled))


def _doubts(rows: Sequence[Posting], others: Sequence[Posting]) -> Pairs:
    """A later posting against the row's account that names it, has its amount, or leads to the right account."""
    others = [posting for posting in others if not posting.is_explained]
    targets = defaultdict(set)  # by the account that errors are in
    for row in rows:
        if row.error:
            targets[row.account].add(code_key(row.error.right.get(ACCOUNT, "")))

    def links(posting: Posting) -> list[Hashable]:
        day = str(posting.day)
        return [(day, abs(posting.cents)), *([(day, posting.voucher)] if posting.voucher else [])]

    arrivals = {(posting.account, posting.cents > 0, link) for posting in others for link in links(posting)}
    latest: dict[Hashable, Posting] = {}
    for posting in (one for one in others if one.account in targets):
        is_debit = posting.cents > 0
        clues: list[Hashable] = [abs(posting.cents), *(("names", name) for name in _names(posting.texts))]
        for target in targets[posting.account]:
            if any(((posting.currency, target), not is_debit, link) in arrivals for link in links(posting)):
                clues.append(("to", target))
        latest |= {(posting.account, is_debit, clue): posting for clue in clues}
    for row in rows:
        if row.error and not row.is_explained:
            clues = [("names", row.voucher), abs(row.cents), ("to", code_key(row.error.right.get(ACCOUNT, "")))]
            found = (latest.get((row.account, row.cents < 0, clue)) for clue in clues)
            if doubt := next((posting for posting in found if posting and not posting.day < row.day), None):
                yield row, doubt
