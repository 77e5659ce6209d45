"""Each account's net for the period, against its usual range and the same period last year."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.groups import first_rows, group
from fpa_xl.core.keys import empty_cells, encode, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import DECIMALS, currencies
from fpa_xl.core.party import party_key
from fpa_xl.review.identity import without_side
from fpa_xl.review.missing import known_to, month_of

YEAR = 12  # months; also how many of the latest say what is usual
FEWEST_MONTHS = 3
STRAY_SHARE = 0.1  # a month with less than this share of the usual postings, at either end, holds only stray dates
DEVIATIONS = 2  # the usual range is so many standard deviations either way
LEAST_CHANGE = 0.05  # and at least this share of the usual amount
TRIFLE = 0.001  # a change under this share of all accounts' nets together is not unusual
NAMED = 3  # parties or rows in a sentence, at most
LONGEST_NAME = 40  # characters
EXPLAINED = 0.7  # no more are named once they make up this share of the change


@dataclass(frozen=True)
class Movement:
    """One account in one currency. What cannot be known is NaN."""

    account: Cell
    currency: str
    net: float = 0
    usual: float = np.nan
    low: float = np.nan
    high: float = np.nan
    last_year: float = np.nan
    by_month: Sequence[float] = ()  # the earlier months, and then the period's
    reason: str = ""  # only an unusual one has one


@dataclass(frozen=True, eq=False)
class Movements:
    accounts: list[Movement]  # the unusual ones first; then the main currency first, and the largest change
    earlier: Array  # the months that say what is usual, counted from January 1970
    months: Array  # the period's
    is_cut_short: bool  # the export stops in the middle of its last month


def movements(history: Sequence[Ledger], ledger: Ledger, first_day: float, last_day: float) -> Movements:
    """The net is that of all the ledger's rows, whatever their dates. The history counts only before `first_day`."""
    ledgers = [ledger, *history]
    size = len(ledger)
    day = np.concatenate([one.day for one in ledgers])
    amount = np.nan_to_num(np.concatenate([one.amount for one in ledgers]))
    is_dated = np.concatenate([(day[:size] >= first_day) & (day[:size] <= last_day), day[size:] < first_day])
    month = month_of(np.where(is_dated, day, 0))
    earlier, months = _months(month[size:][is_dated[size:]], month[:size][is_dated[:size]])
    charted = np.concatenate([earlier, months])
    rows = np.flatnonzero((np.arange(len(day)) < size) | is_dated & np.isin(month, earlier))  # the ledger's come first
    amount, place = amount[rows], np.where(is_dated[rows], charted.searchsorted(month[rows]), len(charted))

    accounts, account = encode([one.account for one in ledgers], apart=True)
    currency = currencies(Column.join([one.currency for one in ledgers]))
    line, lines = group([currency.codes[rows], account[rows]], sort=True)
    first = rows[first_rows(line, lines)]
    width = len(charted) + 1  # the last place takes the rows dated outside the period
    by_month = np.bincount(line * np.int64(width) + place, amount, lines * width).reshape(lines, width)[:, :-1]
    net = np.bincount(line[:size], amount[:size], lines).round(DECIMALS)
    is_cut_short = bool(len(months)) and known_to(ledger.day, last_day) < last_day
    usual, low, high = _usual_range(by_month[:, : len(earlier)], len(months), is_cut_short)
    last_year = np.full(lines, np.nan)
    if len(months) and np.isin(months - YEAR, earlier).all():
        last_year = by_month[:, earlier.searchsorted(months - YEAR)].sum(axis=1).round(DECIMALS)

    unit = currency.codes[first]
    is_large = np.abs(net - usual).round(2) > TRIFLE * np.bincount(unit, np.abs(net))[unit]
    is_seasonal = np.abs(net - last_year) < LEAST_CHANGE * np.abs(last_year)
    is_unusual = ((net < low) | (net > high)) & is_large & ~is_seasonal
    rank = -np.bincount(currency.codes[:size], minlength=len(currency.values))[unit]
    found = [
        Movement(accounts.labels[account[row]], currency[row], *figures)
        for row, *figures in zip(*(array.tolist() for array in (first, net, usual, low, high, last_year, by_month)))
    ]

    behind = np.flatnonzero(is_unusual[line])  # the postings of the unusual accounts, account by account
    behind = behind[np.argsort(line[behind], kind="stable")]
    names = Column.join([one.parties() for one in ledgers]).take(rows[behind]).map(without_side)
    keys = names.map(party_key).merged()
    party = np.where(empty_cells(keys), -1, keys.codes)
    ends = line[behind].searchsorted(np.arange(lines + 1))
    for n in np.flatnonzero(is_unusual).tolist():
        own = slice(ends[n], ends[n + 1])
        postings = rows[behind[own]], party[own], amount[behind[own]]
        reason = _reason(found[n], postings, len(months) / len(earlier), ledger, names.take(own))
        found[n] = replace(found[n], reason=reason)
    order = np.lexsort((-np.abs(net - np.nan_to_num(usual)), rank, ~is_unusual))
    return Movements([found[n] for n in order.tolist()], earlier, months, is_cut_short)


def _months(before: Array, within: Array) -> tuple[Array, Array]:
    """From each row's month, the latest months of the history, and those of the period. All have postings."""
    months, postings = np.unique(within, return_counts=True)
    earlier, counts = np.unique(before, return_counts=True)
    full = np.flatnonzero(counts >= STRAY_SHARE * np.median(postings)) if len(months) else months
    return earlier[full[0] : full[-1] + 1][-YEAR:] if len(full) else earlier[:0], months


def _usual_range(earlier: Array, months: int, is_cut_short: bool) -> Array:
    """(3, lines) the usual net of so many months, with its low and high end. `earlier` is (lines, earlier months)."""
    known = earlier.shape[1]
    if known < FEWEST_MONTHS:
        return np.full((3, len(earlier)), np.nan)
    mean = earlier.mean(axis=1)
    # The coming months vary, and so does a mean of few earlier ones.
    deviation = earlier.std(axis=1, ddof=1) * np.sqrt(months + months**2 / known)
    margin = np.maximum(DEVIATIONS * deviation, LEAST_CHANGE * np.abs(mean) * months)
    # Of an unfinished month, nothing may have come yet, or everything.
    expected = np.outer([months - is_cut_short, months], mean)
    low, high = expected.min(axis=0) - margin, expected.max(axis=0) + margin
    low = np.where(earlier.min(axis=1) >= 0, np.maximum(low, 0), low)
    high = np.where(earlier.max(axis=1) <= 0, np.minimum(high, 0), high)
    return np.round([mean * months, low, high], 2)


def _reason(movement: Movement, postings: Sequence[Array], scale: float, ledger: Ledger, names: Column) -> str:
    """`scale` is the period's length over the history's, and `names` has each posting's party."""
    rows, party, amount = postings  # rows are counted through the ledger and then the history; -1 is no party
    is_now, total = rows < len(ledger), movement.net - movement.usual
    change = np.where(is_now, amount, -scale * amount)
    if movement.net * movement.usual < 0:
        side, opening = 1, f"{movement.net:,.2f}, where {movement.usual:,.2f} is usual"
    else:  # an account of credits is spoken of without its minus signs
        side = np.sign(movement.net or movement.usual)
        opening = f"{abs(total):,.2f} {'more' if total * side > 0 else 'less'} than usual"

    # A row that names nobody is a source of change by itself.
    is_unnamed = party < 0
    source, sources = group([party, np.where(is_unnamed & is_now, rows, -1)])
    first = first_rows(source, sources)
    share = np.where(is_unnamed[first] & ~is_now[first], 0, np.bincount(source, change, sources) / total)
    leading = np.argsort(-share, kind="stable")[: min(NAMED, (share > 0).sum())]
    leading = leading[: share[leading].cumsum().searchsorted(EXPLAINED) + 1]
    parts = []
    for n in leading.tolist():
        row, own = rows[first[n]], is_now & (source == n)
        now = change[own].sum()
        if is_unnamed[first[n]]:
            parts.append(f"row {ledger.rows[row] + 1} ({_money(side * now)})")
        else:
            where = f" in row {ledger.rows[row] + 1}" if own.sum() == 1 else ""
            usual = _money(side * (now - share[n] * total))
            parts.append(f"{_party(names[first[n]])} ({_money(side * now)}{where}, usually {usual})")
    if not parts:
        return f"{opening}, from {is_now.sum():,} postings against the usual {scale * (~is_now).sum():,.0f}."
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
    return f"{opening}, {'mainly' if share[leading].sum() >= 1 / 2 else 'partly'} from {listed}."


def _party(name: Cell) -> str:
    """A bare number would read as an amount."""
    text = text_of(name).strip()
    return f"no. {text}" if text.isdecimal() else text if len(text) <= LONGEST_NAME else f"{text[:LONGEST_NAME]}..."


def _money(amount: float) -> str:
    return f"{amount:,.2f}" if round(amount, 2) else "nothing"
