"""Which lines make one voucher. They are found by what makes them one: their amounts add up to nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import first_rows, group, looked_up
from fpa_xl.core.keys import empty_cells, text_of
from fpa_xl.core.money import size_codes, units
from fpa_xl.reading.roles.headings import meanings
from fpa_xl.reading.roles.roles import JournalLayout

ROUNDING = 0.025  # by so much a voucher may be out, since its lines are rounded one by one
BALANCED = 0.6  # the share of lines in balanced vouchers from which a table is a journal
FEWEST_VOUCHERS = 3
MOST_LINES = 50  # to a voucher, on average; larger groups are days or batches, unless their heading says otherwise
SPLIT_AT_MOST = 0.01  # the share of lines whose vouchers a further key column may cut in two
MOST_RESTARTS = 24  # of the vouchers' numbers: each month, for two years
FEW_VALUES = 50  # a journal's code, a company or a month, within which numbers start again


def may_balance(amount: Array) -> bool:
    """The quick test that spares a list of expenses the search for vouchers."""
    signs = [np.count_nonzero(amount > 0), np.count_nonzero(amount < 0)]
    is_even = abs(np.nansum(amount)) <= 0.5 * np.nansum(np.abs(amount))
    return bool(min(signs) >= FEWEST_VOUCHERS and is_even)


def vouchers_of(columns: Mapping[str, Column], amount: Array, journal: JournalLayout) -> Array:
    """(lines,) each line's voucher, or -1."""
    parts = [_codes(columns[name], name in journal.filled_down) for name in journal.key if name in columns]
    voucher, _ = group([np.zeros(len(amount), np.int8), *parts])
    is_numbered = np.zeros(len(amount), bool)
    if journal.number in columns:
        is_numbered = _codes(columns[journal.number], journal.number in journal.filled_down) >= 0
        if is_numbered.all():
            return voucher
    voucher, _ = group([np.where(is_numbered, voucher, -1), np.where(is_numbered, -1, _balancing(voucher, amount))])
    return np.where(is_numbered | balances(voucher, amount), voucher, -1)


def balances(voucher: Array, amount: Array) -> Array:
    """(lines,) whether the line's voucher adds up to nothing."""
    known = voucher >= 0
    sums = np.bincount(voucher[known], np.nan_to_num(amount[known]))
    return looked_up(np.abs(sums) < ROUNDING, voucher, False)


def _codes(column: Column, is_filled_down: bool) -> Array:
    """(lines,) -1 for an empty cell, or else the code of the last cell above it that holds something."""
    is_filled = ~empty_cells(column)
    if not is_filled_down:
        return np.where(is_filled, column.codes, -1)
    above = np.maximum.accumulate(np.where(is_filled, np.arange(len(column)), -1))
    return looked_up(column.codes, above, -1)


def _balancing(groups: Array, amount: Array) -> Array:
    """Each group cut wherever its running sum comes back to nothing."""
    order = np.argsort(groups, kind="stable")
    whole = units(amount[order])
    before = np.cumsum(whole) - whole
    is_first = np.diff(groups[order], prepend=-1) != 0
    at_start = before[is_first][np.cumsum(is_first) - 1]
    pieces = np.empty(len(groups), np.int32)
    pieces[order] = np.cumsum(before == at_start) - 1
    return pieces


class _Grouping:
    """Lines grouped by some columns, and how much the groups look like vouchers."""

    def __init__(self, parts: Sequence[Array], amount: Array, account: Array) -> None:
        self.groups, size = group(parts)
        differs = account != account[first_rows(self.groups, size)][self.groups]
        # An entry and its reversal add up to nothing too, but within one account.
        is_voucher = (np.bincount(self.groups, differs) > 0)[self.groups] & balances(self.groups, amount)
        self.share = float(is_voucher.mean())
        self.vouchers = int(np.count_nonzero(np.bincount(self.groups[is_voucher])))


def find_key(
    columns: Mapping[str, Column], amount: Array, account: Array, numbers: Sequence[str], date: str
) -> JournalLayout | None:
    """The columns that tell the vouchers apart; None if the lines are no journal.

    `numbers` are the columns that may number the vouchers, the likeliest first. Each column in turn joins the key if
    it gives more vouchers and cuts none in two.
    """
    whole = best = _Grouping([np.zeros(len(amount), np.int8)], amount, account)
    journal = JournalLayout()
    is_all_numbered = False
    for name in dict.fromkeys([*numbers, *filter(columns.__contains__, [date]), *columns]):
        column = columns[name]
        if is_all_numbered and name != date and len(column.values) > FEW_VALUES:
            continue
        is_filled_down, finer = _with_column(best, column, amount, account)
        if finer.share < max(BALANCED, best.share - SPLIT_AT_MOST) or finer.vouchers <= max(best.vouchers, 1):
            continue
        if name in numbers and best is whole:
            if "number" not in meanings(name) and not _numbers_vouchers(finer, columns.get(date), amount, account):
                continue
            journal = replace(journal, number=name)
            is_all_numbered = (_codes(column, is_filled_down) >= 0).mean() > 0.9
        filled_down = [*journal.filled_down, name] if is_filled_down else journal.filled_down
        journal = replace(journal, key=[*journal.key, name], filled_down=filled_down)
        best = finer
    found = _Grouping([vouchers_of(columns, amount, journal)], amount, account)
    are_vouchers = found.vouchers >= len(amount) / MOST_LINES or "main id" in meanings(journal.number)
    return journal if are_vouchers and found.share >= BALANCED and found.vouchers >= FEWEST_VOUCHERS else None


def _with_column(coarser: _Grouping, column: Column, amount: Array, account: Array) -> tuple[bool, _Grouping]:
    """Whether the column is to be filled down, as one that stands on a voucher's first line only, and the groups."""
    codes = _codes(column, is_filled_down=False)
    plain = _Grouping([coarser.groups, codes], amount, account)
    if (codes >= 0).all():
        return False, plain
    filled = _Grouping([coarser.groups, _codes(column, is_filled_down=True)], amount, account)
    return (True, filled) if filled.share > plain.share + SPLIT_AT_MOST else (False, plain)


def _numbers_vouchers(by_number: _Grouping, date: Column | None, amount: Array, account: Array) -> bool:
    """A number may start again each month, but one that comes back more often is a code of something."""
    if date is None:
        return True
    by_day = _Grouping([by_number.groups, _codes(date, is_filled_down=True)], amount, account)
    return by_day.vouchers <= MOST_RESTARTS * by_number.vouchers


def credit_positive(amount: Array, account: Column, keys: Sequence[Array]) -> list[str]:
    """The accounts whose credits are positive, in a report where a bill adds to both the expense and payables.

    Where one line of a voucher is as large as all the others together, it stands opposite them. So their signs say
    whether two accounts are signed alike. Lines are taken for a voucher if they share all `keys`, or else the first
    of those and their size.
    """
    size = np.abs(np.nan_to_num(amount))
    by_size = np.argsort(size, kind="stable")
    facing = np.full(len(size), -1)  # the line that each stands opposite
    for voucher, vouchers in (group([keys[0], size_codes(size)]), group(keys)):
        largest = np.zeros(vouchers, np.int64)
        largest[voucher[by_size]] = by_size
        is_plain = (np.abs(np.bincount(voucher, size) - 2 * size[largest]) < ROUNDING)[voucher] & (size > 0)
        facing = np.where(is_plain, largest[voucher], facing)
    lines = np.flatnonzero((facing >= 0) & (account.codes != account.codes[facing]))
    if len(lines) <= BALANCED / 4 * len(size):
        return []
    one, other = account.codes[np.r_[lines, facing[lines]]], account.codes[np.r_[facing[lines], lines]]
    vote = np.tile(-np.sign(amount[lines] * amount[facing[lines]]), 2)  # 1 where the two accounts are signed alike
    # From the busiest account outwards, each takes the sign that its settled partners vote for.
    sign = np.zeros(len(account.values))
    sign[account.counts().argmax()] = 1
    while (newly := (sign == 0) & ((voted := np.sign(np.bincount(one, vote * sign[other], len(sign)))) != 0)).any():
        sign[newly] = voted[newly]
    is_turned = sign == (-1 if sign.sum() >= 0 else 1)  # books have more expense accounts than all others
    # A whole report adds up to nothing. If it would with just one account's sign changed, that one was misjudged.
    sums = np.bincount(account.codes, np.nan_to_num(amount), len(sign)) * np.where(is_turned, -1, 1)
    if np.count_nonzero(mends := np.abs(sums.sum() - 2 * sums) < ROUNDING) == 1 and abs(sums.sum()) > ROUNDING:
        is_turned ^= mends
    return sorted(text_of(account.values[code]) for code in np.flatnonzero(is_turned).tolist())
