"""Bills that come every month, quarter or year, and have not come."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.days import STRAY_DATES, date_of, first_days, months_of
from fpa_xl.core.groups import combined, first_rows, group, hashes
from fpa_xl.core.keys import empty_cells, encode, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import currencies
from fpa_xl.core.party import Parties, party_key
from fpa_xl.core.references import reference
from fpa_xl.review import identity
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.lines import Basis, Line
from fpa_xl.review.terms import ACCRUE, MISSING_BILL


class Rhythm(NamedTuple):
    """A bill is expected once it has come so many `times` running, for amounts within a factor of `spread`."""

    every: str
    months: int
    times: int
    spread: float


# The steadier the amount, the fewer bills it takes. The first rhythm that fits describes the bill.
RHYTHMS = (
    Rhythm("month", 1, 12, 4),
    Rhythm("month", 1, 6, 2),
    Rhythm("month", 1, 4, 1.05),
    Rhythm("quarter", 3, 4, 1.5),
    Rhythm("quarter", 3, 3, 1.05),
    Rhythm("year", 12, 3, 1.5),
    Rhythm("year", 12, 2, 1.05),
)
DRIFT = 10  # days by which a quarterly or yearly bill may be off its date
CLOSED_DAYS = 4  # so many days without a posting may be a long weekend, and not the end of the export
EXTRA_BILL = 1.5  # a month with so many times the usual amount also holds the bill of the month beside it
LIKE_AMOUNT = 0.25  # a bill under another account or name is within this share of the usual amount
SAME_AMOUNT = 0.01  # under a wholly new name, within this
LIKE_NAME = 0.75  # the share of letters that two spellings have in common
MONTH_DAYS = 365.25 / 12


@dataclass(frozen=True, eq=False)
class MissingBill:
    party: Cell  # as the ledger spells it
    account: Cell
    usual_amount: float  # positive for a debit
    due_day: float  # days since 1970
    every: str  # "month", "quarter" or "year"
    ledger: Ledger  # which holds the last such bill
    row: int  # its place there

    @property
    def reason(self) -> str:
        account = text_of(self.ledger.chart.shown(self.account))
        last_day, due = date_of(self.ledger.day[self.row]), date_of(self.due_day)
        return (
            f"{text_of(self.party) or 'An entry'} is booked to {account or 'no account'} every {self.every}, usually "
            f"for {abs(self.usual_amount):,.2f} and last on {last_day}, but nothing came in {due:%B %Y}."
        )


@dataclass(frozen=True, eq=False)
class Bills:
    """A line for each series and month, in that order. A series is a party's postings to one account, in one currency.

    Every array is (lines,).
    """

    series: Array
    party: Column  # its key
    account: Array
    currency: Array
    month: Array
    amount: Array  # the month's net
    day: Array  # of the month's last posting
    row: Array  # that posting, counted through all the ledgers
    gap: Array  # months until the series' next line; infinite after its last
    fresh: Mapping[tuple[int, int, int], Array]  # by month, account and currency: lines with none in the month before


def month_of(days: Array | float) -> Array:
    """Months since January 1970."""
    return months_of(np.asarray(days)).astype(np.int32)


def missing_bills(history: Sequence[Ledger], ledger: Ledger, first_day: float, last_day: float) -> list[MissingBill]:
    """Those that fell due between these days, the largest first. One that has ended falls due only once."""
    if not ledger.party or not (ledger.day <= last_day).any():
        return []
    ledgers = [*history, ledger]
    bills = _bills(ledgers, last_day)
    due_by = known_to(ledger.day, last_day)
    starts = np.cumsum([0, *map(len, ledgers)])
    found: dict[int, MissingBill] = {}
    for rhythm in RHYTHMS:
        for line, usual, due_day in _overdue(bills, rhythm, first_day, due_by):
            sought = bills, line, usual, int(month_of(due_day))
            if line in found or _came_in_another_account(*sought) or _came_under_another_name(*sought):
                continue
            place = int(starts.searchsorted(bills.row[line], "right")) - 1
            source, row = ledgers[place], int(bills.row[line] - starts[place])
            party = identity.without_side({**source.features, **source.texts}[source.party][row])
            found[line] = MissingBill(party, source.account[row], usual, due_day, rhythm.every, source, row)
    return sorted(found.values(), key=lambda bill: (-abs(bill.usual_amount), text_of(bill.party), bill.due_day))


def known_to(days: Array, last_day: float) -> float:
    """The period's last day or, if the export stops well before that, the last day whose bills it must hold."""
    days = days[days <= last_day]
    in_last_month = days[days >= first_days(month_of(days.max()))]
    exported_to = float(np.quantile(in_last_month, 1 - STRAY_DATES, method="higher"))  # a few may be dated ahead
    return last_day if last_day - exported_to <= CLOSED_DAYS else exported_to - CLOSED_DAYS


def _bills(ledgers: Sequence[Ledger], last_day: float) -> Bills:
    party = Column.join([one.parties() for one in ledgers]).map(Parties(ledgers).key).merged()
    account = encode(one.account for one in ledgers)[1]
    currency = currencies(Column.join([one.currency for one in ledgers])).codes
    day = np.concatenate([np.where(one.is_counter(), np.nan, one.day) for one in ledgers])
    amount = np.concatenate([one.amount for one in ledgers])
    rows = np.flatnonzero((day <= last_day) & (np.abs(amount) > 0))
    month = month_of(day[rows])
    line, lines = group([party.codes[rows], account[rows], currency[rows], month - month.min(initial=0)], sort=True)
    latest = np.full(lines, -np.inf)
    np.maximum.at(latest, line, day[rows])
    is_latest = day[rows] == latest[line]
    row = rows[is_latest][first_rows(line[is_latest], lines)]
    series = np.diff([party.codes[row], account[row], currency[row]], prepend=-1).any(axis=0).cumsum()
    month = month_of(latest)
    gap = np.where(np.diff(series, append=-1) == 0, np.diff(month, append=0), np.inf)
    return Bills(
        series=series,
        party=Column(party.codes[row], party.values),
        account=account[row],
        currency=currency[row],
        month=month,
        amount=np.bincount(line, amount[rows], lines).round(2),
        day=latest,
        row=row,
        gap=gap,
        fresh=pd.Series(row).groupby([np.where(np.roll(gap, 1) > 1, month, -1), account[row], currency[row]]).indices,
    )


def _overdue(bills: Bills, rhythm: Rhythm, first_day: float, due_by: float) -> Iterator[tuple[int, float, float]]:
    """For each run in this rhythm whose next bill did not come: its last line, its usual amount, and the day due."""
    if rhythm.months == 1:
        is_followed = bills.gap == 1
    else:
        drift = np.abs(np.diff(bills.day, append=0) - rhythm.months * MONTH_DAYS)
        is_followed = np.isfinite(bills.gap) & (drift <= DRIFT)
    is_broken = bills.gap >= 2 * rhythm.months
    last = np.flatnonzero(is_broken & np.roll(is_followed, 1) & (bills.month + rhythm.months >= month_of(first_day)))
    last = last[last >= rhythm.times - 1]
    run = last[:, None] + np.arange(1 - rhythm.times, 1)  # (runs, times)
    usual = np.median(bills.amount[run], axis=1).round(2)
    sizes = bills.amount[run] * np.sign(usual)[:, None]
    is_regular = is_followed[run[:, :-1]].all(axis=1) & (sizes.max(axis=1) < rhythm.spread * sizes.min(axis=1))
    last, run, usual = last[is_regular], run[is_regular], usual[is_regular]

    due_month = bills.month[last] + rhythm.months
    days_in = bills.day[run] - first_days(bills.month[run])
    due_day, latest_day = (
        np.minimum(first_days(due_month) + days, first_days(due_month + 1) - 1)
        for days in (np.median(days_in, axis=1).round(), days_in.max(axis=1))
    )
    came_early = bills.amount[last] / usual >= EXTRA_BILL
    came_late = np.isfinite(bills.gap[last]) & (bills.amount.take(last + 1, mode="clip") / usual >= EXTRA_BILL)
    # Some bills pause at the same time each year, such as a school's in summer.
    stamp = (bills.series << 32) + bills.month  # one number for a series and a month, in rising order
    year_before = stamp.searchsorted(stamp[last] - 12)
    paused = (stamp[year_before] == stamp[last] - 12) & is_broken[year_before]
    is_missing = (latest_day <= due_by) & ~(came_early | came_late | paused | empty_cells(bills.party.take(last)))
    return zip(last[is_missing].tolist(), usual[is_missing].tolist(), due_day[is_missing].tolist())


def _came_in_another_account(bills: Bills, line: int, usual: float, month: int) -> bool:
    """Whether the party's other accounts, or one of them, rose by about this amount from the month before."""
    # The lines are in the order of their parties, so one party's stand together.
    own = np.arange(*bills.party.codes.searchsorted(bills.party.codes[line] + np.arange(2, dtype=np.int32)))
    own = own[(bills.month[own] == month) & (bills.currency[own] == bills.currency[line])]
    rise = bills.amount[own] - np.where(bills.gap[own - 1] == 1, bills.amount[own - 1], 0)
    return bool((np.abs(np.append(rise, rise.sum()) / usual - 1) <= LIKE_AMOUNT).any())


def _came_under_another_name(bills: Bills, line: int, usual: float, month: int) -> bool:
    """Whether its account had a like amount from a like name, or the same amount from a newcomer."""
    fresh = bills.fresh.get((month, bills.account[line], bills.currency[line]), np.zeros(0, int))
    difference = np.abs(bills.amount[fresh] / usual - 1)
    if ((difference <= SAME_AMOUNT) & np.isinf(bills.gap[fresh - 1])).any():
        return True
    name, names = bills.party[line], [bills.party[other] for other in fresh[difference <= LIKE_AMOUNT].tolist()]
    is_part = any(other in name or name in other for other in filter(None, names))
    return name.isalpha() and bool(is_part or get_close_matches(name, names, 1, LIKE_NAME))  # Shop 1 is not Shop 2


def bill_lines(
    bills: Sequence[MissingBill], known: Sequence[Line], period: ReviewedLedger
) -> tuple[list[Line], list[Line]]:
    """A line for each, with what was typed on it before; and the typed lines of bills that are missing no longer."""
    typed_on = {line.basis.reference: line for line in known if line.is_touched}
    lines = []
    expected: dict[MissingBill, Line] = {}
    for ledger in {bill.ledger for bill in bills}:
        expected |= _expected([bill for bill in bills if bill.ledger is ledger], replace(period, ledger=ledger))
    for bill in bills:
        line = expected[bill]
        if before := typed_on.pop(line.basis.reference, None):
            line = line._replace(typed=before.typed, ruling=before.ruling, basis=before.basis)
            if before.verdict == ACCRUE:  # the amount that was accrued stands
                line = line._replace(recorded=before.recorded, at=before.at)
        lines.append(line.having(has_lapsed=False, origin=""))
    return lines, [line.having(has_lapsed=True) for line in typed_on.values()]


def _expected(bills: Sequence[MissingBill], source: ReviewedLedger) -> Iterator[tuple[MissingBill, Line]]:
    """The last such bills, with the dates and the amounts that are expected now. A reference is that of its month."""
    rows, due = np.array([bill.row for bill in bills]), [date_of(bill.due_day) for bill in bills]
    last = source.recorded(rows)
    amounts = [round(bill.usual_amount, 2) for bill in bills]
    cells: dict[str, list[Cell]] = {identity.DATE: due, identity.AMOUNT: amounts, identity.ID: [""] * len(bills)}
    content = {**last.content, **{name: Column.listed(some) for name, some in cells.items()}}
    recorded = replace(last, content=content, row=np.full(len(bills), -1))
    parties, months = Column.of(party_key(bill.party) for bill in bills), Column.of(f"{day:%Y-%m}" for day in due)
    telling = parties, last.booked, source.ledger.currency.take(rows), months
    for at, (bill, own) in enumerate(zip(bills, map(reference, combined(map(hashes, telling), len(bills)).tolist()))):
        said = bill.account, "", MISSING_BILL.alert, bill.reason
        yield bill, Line(recorded, at, MISSING_BILL, *said, case=own, basis=Basis(own))
