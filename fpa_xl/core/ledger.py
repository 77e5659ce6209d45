"""One period's rows, with their columns sorted into roles, and which of them cancel each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np

from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import combined, group, hashes, places
from fpa_xl.core.keys import empty_cells, key_of
from fpa_xl.core.money import size_codes, sizes

MAX_FEATURES = 40


@dataclass(frozen=True, eq=False)
class Ledger:
    """A period's postings. Every array and column is (rows,)."""

    name: str
    rows: Array  # where each row stands on its sheet, counted from 0
    account: Column
    features: Mapping[str, Column]
    amount: Array  # positive for a debit to the row's account; NaN where there is none
    day: Array  # days since 1970; NaN where there is none
    count: Array  # how many postings a row stands for
    problem: Column  # why a row is unreadable, or ""
    currency: Column
    voucher: Array  # a number that the lines of one voucher share; -1 for none
    id: Column | None = None
    texts: Mapping[str, Column] = field(default_factory=dict)
    others: Mapping[str, Column] = field(default_factory=dict)  # the columns with no role, which can tell twins apart
    also: Mapping[str, Column] = field(default_factory=dict)  # the other coding columns that are audited
    party: str = ""  # the heading of the feature or text that names the supplier or customer
    chart: Chart = field(default_factory=Chart)
    counter: Array | None = None  # see `is_counter`; None where the ledger is no journal
    held: Array | None = None  # which rows are in a suspense or "uncategorised" account, if any are

    @classmethod
    def plain(cls, name: str, account: Column, features: Mapping[str, Column], count: Array | None = None) -> "Ledger":
        """A ledger of nothing but features and accounts."""
        size = len(account)
        nothing = np.broadcast_to(np.nan, size)
        blank = Column.constant("", size)
        return cls(
            name=name,
            rows=np.arange(size),
            account=account,
            features=features,
            amount=nothing,
            day=nothing,
            count=np.broadcast_to(np.int64(1), size) if count is None else count,
            problem=blank,
            currency=blank,
            voucher=np.broadcast_to(np.int32(-1), size),
        )

    @classmethod
    def join(cls, ledgers: Sequence["Ledger"]) -> "Ledger":
        """Several periods as one, with the features and texts of the last, and no columns of other roles."""
        last = ledgers[-1]
        if len(ledgers) == 1:
            return last

        def array(of: Callable[[Ledger], Array]) -> Array:
            return np.concatenate(list(map(of, ledgers)))

        def column(of: Callable[[Ledger], Column | None]) -> Column:
            return Column.join([of(ledger) or Column.constant("", len(ledger)) for ledger in ledgers])

        def columns(role: str) -> dict[str, Column]:
            return {name: column(lambda one, name=name: getattr(one, role).get(name)) for name in getattr(last, role)}  # type: ignore[misc]

        # Voucher numbers start again each year, so those of two periods are never the same voucher.
        voucher = array(Ledger.vouchers)
        period = np.arange(len(ledgers)).repeat(list(map(len, ledgers)))
        return replace(
            last,
            **{name: array(attrgetter(name)) for name in ("rows", "amount", "day", "count")},  # type: ignore[arg-type]
            **{name: column(attrgetter(name)) for name in ("account", "problem", "currency", "id")},  # type: ignore[arg-type]
            features=columns("features"),
            texts=columns("texts"),
            voucher=np.where(voucher >= 0, group([period, voucher])[0], -1),
            counter=array(Ledger.is_counter),
            held=array(Ledger.is_uncoded),
            others={},
            also={},
        )

    def __len__(self) -> int:
        return len(self.rows)

    def readable(self) -> Array:
        return empty_cells(self.problem)

    def parties(self) -> Column:
        """Each row's supplier or customer, as the model knows it; empty where no column names one."""
        return {**self.texts, **self.features}.get(self.party) or Column.constant("", len(self))

    def is_stemmed(self, heading: str) -> bool:
        """Whether the column is a bank text: whole among the texts, and cut down to its payee among the features."""
        return heading in self.features and heading in self.texts

    def is_counter(self) -> Array:
        """(rows,) the counter lines: those on an account that only balances or taxes a voucher, such as the bank."""
        return np.broadcast_to(False, len(self)) if self.counter is None else self.counter

    def is_uncoded(self) -> Array:
        """(rows,) the account is empty, or only holds the row until somebody codes it."""
        return empty_cells(self.account) if self.held is None else empty_cells(self.account) | self.held

    def vouchers(self) -> Array:
        """(rows,) each row's voucher, or -1. In a list that is no journal, the id is all that there is to go by."""
        if self.id is None or self.voucher.max(initial=-1) >= 0:
            return self.voucher
        return np.where(empty_cells(self.id), np.int32(-1), self.id.codes.astype(np.int32, copy=False))

    def take(self, rows: Array | slice) -> "Ledger":
        """Some rows, given as places in this ledger or as a mask."""

        def taken(part: Any) -> Any:
            if isinstance(part, Mapping):
                return {name: column.take(rows) for name, column in part.items()}
            if isinstance(part, Column):
                return part.take(rows)
            return part[rows] if isinstance(part, np.ndarray) else part

        return Ledger(**{name: taken(part) for name, part in vars(self).items()})


def partners(ledger: Ledger, features: list[Array], account: Array) -> Array:
    """For each row, the row of the same business, account and currency with the opposite amount; or -1."""
    partner = np.full(len(ledger), -1, np.int32)
    negative = ledger.amount < 0
    if not negative.any():
        return partner
    size = sizes(ledger.amount)
    rows = np.flatnonzero(np.isin(size, size[negative]) & (size > 0) & (ledger.count == 1))
    currency = ledger.currency.take(rows).map(key_of).merged().codes
    alike, _ = group([*(codes[rows] for codes in features), account[rows], currency, size_codes(size[rows])])
    # Where there are more on one side, pair by date and content, so that the order of the rows does not choose.
    named = [*([ledger.id] if ledger.id else []), *(ledger.texts[name] for name in sorted(ledger.texts))]
    order = np.lexsort((combined((hashes(column.take(rows)) for column in named), len(rows)), ledger.day[rows]))
    rows, alike = rows[order], alike[order]
    side = np.where(negative[rows], 1, 0)
    # The first debit of a group goes with its first credit, the second with the second.
    pair, pairs = group([alike, places(group([alike, side])[0])])
    members = np.full((2, pairs), -1, np.int32)  # by side and pair
    members[side, pair] = rows
    partner[rows] = members[1 - side, pair]
    return partner
