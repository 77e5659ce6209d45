"""Real errors come in families: the rows that are most like one that is known to be wrong."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.keys import is_empty, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.review import identity
from fpa_xl.review.carrying import WORD
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.identity import Fate, RecordedRows
from fpa_xl.review.inquiries import Inquiry, new_lines
from fpa_xl.review.lines import Hint, Line, code_key
from fpa_xl.review.terms import PREDICTION_RIGHT
from fpa_xl.scoring.findings import URGENT
from fpa_xl.scoring.judgement import Judgement

FAMILY = 10  # rows that one known error may add to the list
LEAST_LIKENESS = 0.3  # on books with real corrections, less finds no more of a family, and more loses some
MOST_ERRORS = 1_000  # each is compared with a whole account, so only the latest teach
SLIPS = tuple(finding.label for finding in URGENT)
EARLIER_PERIOD = "an earlier period"


@dataclass(frozen=True, eq=False)
class KnownError:
    """A case that was confirmed as wrong, or a wrong row of the sample."""

    cells: Mapping[str, Cell]  # of one of its rows, as in `identity.content`
    amount: float  # NaN where there is none
    booked: Cell
    right: Cell  # "" where nobody has said
    told: str  # how a reason names it
    is_slip: bool = False  # the history spoke strongly against it, so it was no habit
    row: int = -1  # in the audited ledger, if it still stands there with no verdict


@dataclass(frozen=True)
class Relative:
    error: KnownError
    likeness: float
    shared: tuple[str, ...]  # the columns in which the two agree most tellingly

    def reason(self, row: int, ledger: Ledger) -> str:
        error = self.error
        if error.row == row:
            return f'This row was wrong in the sample. Name its CORRECT_ACCOUNT, and choose "{PREDICTION_RIGHT}".'
        names = ("voucher" if name == identity.ID else identity.heading_of(name) for name in self.shared)
        shared = " and ".join(dict.fromkeys(names))
        right = ledger.chart.shown(ledger.chart.account_in(error.right))
        belongs = "" if is_empty(right) else f" and belongs in {text_of(right)}"
        return f"Like {error.told}{belongs}." + (f" The two are alike in {shared}." if shared else "")


def with_relatives(
    lines: Sequence[Line],
    inquiry: Inquiry,
    known: Sequence[Line],
    sampled: Sequence[RecordedRows],
    period: ReviewedLedger,
) -> list[Line]:
    """Adds the undecided rows that are like a known error. Decided ones take up room too, so that the list ends."""
    if not inquiry.audit:
        return list(lines)
    ledger = inquiry.audit.judgement.ledger
    errors = [*_confirmed_errors(known, ledger)]
    errors += [error for wrong in sampled for error in _sampled_errors(wrong, ledger)]
    if not errors:
        return list(lines)
    confirmed = np.zeros(len(ledger), bool)
    confirmed[[line.row for line in (*known, *lines) if line.is_error and line.row >= 0]] = True
    found = _relatives(inquiry.audit.judgement, errors, inquiry.listed, confirmed)
    unlisted = np.setdiff1d(list(found), [line.row for line in (*lines, *(one for one in known if one.is_touched))])

    def related(line: Line) -> Line:
        if line.verdict != "" or not (relative := found.get(line.row)):
            return line
        against = inquiry.reason[line.row] if inquiry.flagged[line.row] else ""
        right = relative.error.right
        is_proposed = code_key(line.predicted) == code_key(line.booked) != code_key(right)
        return line._replace(
            reason=f"{relative.reason(line.row, ledger)} {against}".strip(),
            proposed=right if is_proposed else "",
            hints=(Hint.LIKE_ERROR, *([Hint.WRONG_IN_SAMPLE] if relative.error.row == line.row else [])),
        )

    return list(map(related, [*lines, *new_lines(inquiry, unlisted.astype(int), period)]))


def _confirmed_errors(lines: Sequence[Line], ledger: Ledger) -> Iterator[KnownError]:
    """One for each confirmed case."""
    first = {line.case or place: line for place, line in reversed(list(enumerate(lines))) if line.is_error}
    for line in reversed(first.values()):
        where = f"row {line.sheet_row + 1}" if line.row >= 0 else f"a row of {line.basis.origin or EARLIER_PERIOD}"
        yield KnownError(
            cells=_cells(ledger, line.recorded, line.at, same_period=line.row >= 0),
            amount=line.amount,
            booked=line.booked,
            right=line.right,
            told=f"{where}, which was confirmed wrong",
            is_slip=line.finding in SLIPS,
        )


def _sampled_errors(wrong: RecordedRows, ledger: Ledger) -> Iterator[KnownError]:
    rows, fates = identity.find(wrong, ledger)
    for at, (row, fate) in enumerate(zip(rows.tolist(), fates.tolist())):
        where = f"row {ledger.rows[row] + 1}" if row >= 0 else f"a row of {EARLIER_PERIOD}"
        yield KnownError(
            cells=_cells(ledger, wrong, at, same_period=row >= 0),
            amount=wrong.amounts[at],
            booked=wrong.booked[at],
            right=ledger.account[row] if fate == Fate.REBOOKED else "",
            told=f"{where}, which was wrong in the sample",
            row=row if fate == Fate.SAME else -1,
        )


def _cells(ledger: Ledger, recorded: RecordedRows, at: int, same_period: bool) -> dict[str, Cell]:
    """By the ledger's own headings. Voucher numbers start again, so another period's say nothing."""
    features = [identity.feature_name(ledger, name) for name in ledger.features]
    names = [*features, *ledger.texts, *([identity.ID] if same_period else [])]
    return {name: column[at] for name in names if (column := recorded.column(name))}


def _relatives(judgement: Judgement, errors: list[KnownError], listed: Array, confirmed: Array) -> dict[int, Relative]:
    """By ledger row. Of the two masks, `listed` has the rows that the review holds anyway."""
    by_account = defaultdict(list)
    for error in errors[-MOST_ERRORS:]:
        by_account[judgement.accounts.code(error.booked)].append(error)
    by_account.pop(-1, None)
    found: dict[int, Relative] = {}
    for account, its_errors in by_account.items():
        rows = np.flatnonzero((judgement.booked == account) & ~confirmed)
        columns = _compared(judgement.ledger, rows) if len(rows) else {}
        for error in its_errors if columns else ():
            weight, alike = {}, {}
            for name, column in columns.items():
                weight[name], alike[name] = column.compare(error.cells.get(name))
            if identity.ID in alike and not alike[identity.ID].any():  # a voucher of one line is like no other
                weight[identity.ID] = 0
            score = np.sum([weight[name] * alike[name] for name in columns], axis=0) / (sum(weight.values()) or 1)
            if error.is_slip:
                score *= _could_be_the_same_slip(judgement, error, rows, alike)
            for place in _family(score, np.abs(judgement.ledger.amount[rows] - error.amount), listed[rows]).tolist():
                row = int(rows[place])
                if row not in found or found[row].likeness < score[place]:
                    telling = {name: weight[name] * alike[name][place] for name in columns if error.cells.get(name)}
                    shared = sorted(filter(telling.__getitem__, telling), key=telling.__getitem__, reverse=True)[:2]
                    found[row] = Relative(error=error, likeness=float(score[place]), shared=tuple(shared))
    return found


def _could_be_the_same_slip(judgement: Judgement, error: KnownError, rows: Array, alike: Mapping[str, Array]) -> Array:
    """A row that strayed into an account casts no doubt on the business that belongs there."""
    situations = judgement.situations
    ledger = judgement.ledger
    same_business = np.all([alike[identity.feature_name(ledger, name)] > 0 for name in ledger.features], axis=0)
    same_party = alike.get(identity.feature_name(ledger, ledger.party), np.zeros(len(rows))) > 0
    unvouched = situations.in_booked[situations.of_row[rows]] == 0
    same_way = judgement.predicted[rows] == judgement.accounts.code(error.right)
    could_be: Array = same_business | (judgement.flagged[rows] & same_way) | (same_party & unvouched)
    return could_be


def _family(score: Array, amount_gap: Array, listed: Array) -> Array:
    """The places of the most alike, up to the last that there is room for. Of equals, the nearest in amount."""
    near = np.flatnonzero(score >= LEAST_LIKENESS)
    near = near[np.lexsort((amount_gap[near], -score[near].round(9)))]
    family: Array = near[np.cumsum(~listed[near]) <= FAMILY]
    return family


def _words(cell: Cell) -> list[str]:
    return sorted(set(WORD.findall(key_of(cell))))


class _Terms:
    """One column of an account's rows as TF-IDF vectors, in which a rare value or word counts for more."""

    def __init__(self, column: Column, terms_of: Callable[[Cell], list[str]]) -> None:
        self._column, self._terms_of = column, terms_of
        by_value = list(map(terms_of, column.values))
        terms = Column.of(chain.from_iterable(by_value))
        self._number = {term: number for number, term in enumerate(terms.values)}
        # The vectors are sparse. These three arrays have an entry for each term of each value.
        self._value, self._term = np.arange(len(by_value)).repeat(list(map(len, by_value))), terms.codes
        rows_with = np.bincount(self._term, column.counts()[self._value], len(terms.values) + 1)
        # The inverse document frequency, with the known error counted among the rows. The last is an unknown term's.
        self._rarity = np.log(1 + (len(column) + 1) / (rows_with + 1))
        rarity = self._rarity[self._term]
        self._share = rarity / np.sqrt(np.bincount(self._value, rarity**2))[self._value]

    def compare(self, cell: Cell | None) -> tuple[float, Array]:
        """How much agreeing with this cell says, and (rows,) the cosine of each row's cell with it."""
        terms = [] if cell is None else [self._number.get(term, -1) for term in self._terms_of(cell)]
        rarity, vector = self._rarity[terms], np.zeros(len(self._rarity))
        vector[terms] = rarity / math.hypot(*rarity)
        cosine = np.bincount(self._value, self._share * vector[self._term], len(self._column.values))
        return rarity.max(initial=0), cosine[self._column.codes]


def _compared(ledger: Ledger, rows: Array) -> dict[str, _Terms]:
    features = {identity.feature_name(ledger, name): column for name, column in ledger.features.items()}
    columns = {name: _Terms(column.take(rows), lambda cell: [code_key(cell)]) for name, column in features.items()}
    columns |= {name: _Terms(column.take(rows), _words) for name, column in ledger.texts.items()}
    if ledger.id:  # as it is spelled, since it is only compared within one export
        columns[identity.ID] = _Terms(ledger.id.take(rows), lambda cell: [] if is_empty(cell) else [text_of(cell)])
    return columns
