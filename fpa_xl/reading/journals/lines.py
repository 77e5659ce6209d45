"""A journal's lines, each with what its voucher says."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import looked_up, tuples
from fpa_xl.core.keys import Vocabulary, empty_cells, text_of
from fpa_xl.core.party import stable_part
from fpa_xl.reading.journals.counters import TAX
from fpa_xl.reading.journals.vouchers import FEWEST_VOUCHERS, balances, vouchers_of
from fpa_xl.reading.roles.roles import JournalLayout, Roles
from fpa_xl.reading.table import Table, set_aside

SIDE = "Side in voucher"
COUNTER_ACCOUNT = "Counter account"
DERIVED = (SIDE, COUNTER_ACCOUNT)


@dataclass(frozen=True, eq=False)
class Completed:
    """Every array has one entry for each of the table's rows."""

    table: Table  # with what each row's voucher says
    voucher: Array  # -1 for none
    counter: Array  # which are counter lines
    amount: Array  # as it goes to the account that the row has in this table


def completed(table: Table, roles: Roles, amount: Array, names: Iterable[str]) -> Completed:
    """`names` are the columns to fill in from the vouchers."""
    if roles.journal:
        return _by_vouchers(table, roles, roles.journal, amount, names)
    no_voucher = np.broadcast_to(np.int32(-1), len(amount))
    if not roles.contra or not {roles.account, roles.contra.heading} <= table.columns.keys():
        return Completed(with_bills(table, roles), no_voucher, np.zeros(len(amount), bool), amount)
    # Each row is a whole entry. Where only its other account is a chosen one, the two change places.
    own, other = table.columns[roles.account], table.columns[roles.contra.heading]
    is_counter, faces_counter = (Vocabulary(list(roles.counters)).codes(side) >= 0 for side in (own, other))
    is_turned = is_counter & ~faces_counter
    rows = np.flatnonzero(is_turned)
    columns = dict(table.columns)
    columns[roles.account] = own.put(rows, other.take(rows)).merged()
    columns[roles.contra.heading] = other.put(rows, own.take(rows)).merged()
    amount = np.where(is_turned, -amount, amount)
    return Completed(replace(table, columns=columns), no_voucher, is_counter & faces_counter, amount)


def with_bills(table: Table, roles: Roles) -> Table:
    """A list of bills may give each one's date and party, and perhaps its number, on its first line only."""
    if not roles.date or not (is_further := empty_cells(table.column(roles.date)) & table.open_rows()).any():
        return table
    first = np.maximum.accumulate(np.where(is_further, 0, np.arange(len(is_further))))
    heads = [n for n in (roles.date, roles.id, roles.party) if empty_cells(table.column(n))[is_further].all()]
    if roles.party not in table.present(*heads) or len(np.unique(first[is_further])) < FEWEST_VOUCHERS:
        return table
    return replace(table, columns={**table.columns, **{n: table.columns[n].take(first) for n in table.present(*heads)}})


def _by_vouchers(table: Table, roles: Roles, journal: JournalLayout, amount: Array, names: Iterable[str]) -> Completed:
    listed = table.open_rows()
    voucher = np.full(len(amount), -1, np.int32)
    voucher[listed] = vouchers_of(table.columns_at(listed), amount[listed], journal)
    account = table.column(roles.account)
    counter = Vocabulary(list(journal.counters)).codes(account)
    is_counter = listed & (counter >= 0)
    is_tax = looked_up(np.array([kind == TAX for kind in journal.counters.values()], bool), counter, False)
    # Who and when are the voucher's wherever they stand. A cost centre on one expense line is that line's alone.
    of_voucher = {*journal.key, roles.party, roles.date, roles.id, roles.currency, *roles.text}
    columns = {
        SIDE: _sides(voucher, amount, is_counter),
        COUNTER_ACCOUNT: _of_voucher(account, voucher, is_counter & ~is_tax),
        **table.columns,
    }
    of_line = {roles.account, roles.amount, roles.credit, roles.side, *roles.also}
    for name in set(names) & table.columns.keys() - of_line:
        columns[name] = spread(columns[name], voucher, is_counter | (name in of_voucher))
    if {roles.account, roles.amount} <= table.columns.keys():
        table = set_aside(table, np.isnan(amount) & empty_cells(account), "a heading, with no account and no amount")
    return Completed(replace(table, columns=columns), voucher, is_counter, amount)


def with_stand_in(party: Column, table: Table, stand_in: str, heading: str) -> Column:
    """A line with no party, such as a bank charge or depreciation, is known by its text and its side."""
    is_the_text = stand_in == heading
    rows = np.flatnonzero(empty_cells(party) | is_the_text)
    text = party if is_the_text else table.column("" if stand_in == SIDE else stand_in).take(rows).map(stable_part)
    pairs = tuples([text, table.column(SIDE).take(rows)])
    names = [f"{text_of(said)} ({side})".strip() if side else said for said, side in pairs.values]
    return party.put(rows, Column(pairs.codes, names)).merged()


def spread(column: Column, voucher: Array, may_give: Array) -> Column:
    """Empty cells get their voucher's value, where the lines that may give one agree on it."""
    empty = np.flatnonzero(empty_cells(column))
    if not len(empty):
        return column
    return column.put(empty, _of_voucher(column, voucher, may_give).take(empty)).merged()


def _of_voucher(column: Column, voucher: Array, may_give: Array) -> Column:
    """For each line, the one value that its voucher's giving lines have; else ""."""
    giving = np.flatnonzero(may_give & (voucher >= 0) & ~empty_cells(column))
    code = np.full(int(voucher.max(initial=-1)) + 1, -1, np.int32)
    code[voucher[giving]] = column.codes[giving]
    code[voucher[giving[code[voucher[giving]] != column.codes[giving]]]] = -1
    return Column(looked_up(code, voucher, -1) + 1, ["", *column.values]).merged()


def _sides(voucher: Array, amount: Array, is_counter: Array) -> Column:
    """The side of a line whose voucher has chosen accounts on both sides, as depreciation has.

    Elsewhere it is left empty, so that a credit note is the same business as its invoice.
    """
    chosen = ~is_counter & (voucher >= 0) & balances(voucher, amount)
    size = int(voucher.max(initial=-1)) + 1
    debits, credits = (np.bincount(voucher[chosen & side], minlength=size) for side in (amount > 0, amount < 0))
    has_both = looked_up((debits > 0) & (credits > 0), voucher, False)
    return Column(np.select([~has_both, amount < 0], [0, 2], 1).astype(np.int8), ["", "debit", "credit"])
