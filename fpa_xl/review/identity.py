"""Which ledger row a line of ours is about. A row is known by its content, never by its position or id alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Flag, IntEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.days import dates_of, day_number
from fpa_xl.core.groups import combined, group, hashes, places
from fpa_xl.core.keys import empty_cells, heading_key
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import DECIMALS, sizes

ID, DATE, AMOUNT, CURRENCY = ":id", ":date", ":amount", ":currency"
STEM = " (stem)"  # after the heading of a text whose stable part is a feature


class Fate(IntEnum):
    """What became of a line's row."""

    SAME = 0
    REBOOKED = 1  # only its account differs
    CHANGED = 2  # one other cell differs
    GONE = 3


SAME, REBOOKED, CHANGED, GONE = Fate


@dataclass(frozen=True, eq=False)
class RecordedRows:
    """Ledger rows as a sheet of ours recorded them. Every array and column is (lines,)."""

    content: Mapping[str, Column]  # see `content`
    booked: Column
    row: Array  # where the row stood on its sheet; -1 if it was gone
    rest: Array  # a hash of its cells that had no role
    alike: Array  # how many rows shared its content; 0 on a line that a person added
    headings: Mapping[str, str] = field(default_factory=dict)  # of the ledger's columns behind ID, DATE and AMOUNT
    read_otherwise: frozenset[str] = frozenset()  # those of the three that the ledger is now read differently for
    as_exported: bool = False  # amounts may have the other sign, and cells lack what their voucher gives them now

    def __len__(self) -> int:
        return len(self.row)

    def column(self, name: str) -> Column | None:
        return self.content.get(name) or self._by_key.get(_name_key(name))

    def cells(self, name: str) -> Column:
        """Empty where there is no such column."""
        return self.column(name) or Column.constant("", len(self))

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        return {_name_key(name): column for name, column in self.content.items()}

    @cached_property
    def amounts(self) -> Array:
        """NaN where there is none."""
        return self.cells(AMOUNT).array(lambda cell: cell if type(cell) in (int, float) else np.nan, float)

    @cached_property
    def days(self) -> Array:
        """Since 1970; NaN where there is none."""
        return self.cells(DATE).array(lambda cell: day_number(cell) if isinstance(cell, date) else np.nan, float)

    def take(self, lines: Array) -> "RecordedRows":
        return replace(
            self,
            content={name: column.take(lines) for name, column in self.content.items()},
            booked=self.booked.take(lines),
            row=self.row[lines],
            rest=self.rest[lines],
            alike=self.alike[lines],
        )

    @classmethod
    def join(cls, parts: Sequence["RecordedRows"]) -> "RecordedRows":
        """With the first part's columns, which are empty where a later part lacks them."""
        return cls(
            content={name: Column.join([part.cells(name) for part in parts]) for name in parts[0].content},
            booked=Column.join([part.booked for part in parts]),
            row=np.concatenate([part.row for part in parts]),
            rest=np.concatenate([part.rest for part in parts]),
            alike=np.concatenate([part.alike for part in parts]),
        )


def named(columns: Mapping[str, Column], heading: str) -> Column | None:
    """The column under this heading, however an export spells it."""
    return next((column for name, column in columns.items() if _name_key(name) == _name_key(heading)), None)


def _name_key(name: str) -> str:
    return name if name in (ID, DATE, AMOUNT, CURRENCY) else heading_key(name)


def headed_columns(ledger: Ledger) -> dict[str, Column]:
    """All the columns that a ledger knows by heading: not its account, id, date or amount."""
    return {**ledger.others, **ledger.also, **ledger.texts, **ledger.features}


def content(ledger: Ledger, rows: Array) -> dict[str, Column]:
    """All that a row is but its account: id, date, amount, and features and texts by heading."""
    found = {ID: ledger.id.take(rows)} if ledger.id else {}
    if not np.isnan(ledger.day).all():
        found[DATE] = Column.of_array(dates_of(ledger.day[rows]))
    if not np.isnan(ledger.amount).all():
        found[AMOUNT] = Column.of_array(ledger.amount[rows].round(DECIMALS))
    return found | {name: column.take(rows) for name, column in {**ledger.features, **ledger.texts}.items()}


def stems(ledger: Ledger, rows: Array) -> dict[str, Column]:
    """The features that `content` lacks, because it has their whole text under the same heading."""
    return {name + STEM: column.take(rows) for name, column in ledger.features.items() if ledger.is_stemmed(name)}


def feature_name(ledger: Ledger, heading: str) -> str:
    """What a feature is called among `content` and `stems`."""
    return heading + STEM if ledger.is_stemmed(heading) else heading


def heading_of(feature_name: str) -> str:
    return feature_name.removesuffix(STEM)


def without_side(party: Cell) -> Cell:
    """A journal's line with no party is known by its text and its side, as in "Depreciation (debit)"."""
    return party.removesuffix("(debit)").removesuffix("(credit)").strip() if isinstance(party, str) else party


def recorded(ledger: Ledger, rows: Array) -> RecordedRows:
    """Lines for these rows, by which `find` will know them again."""
    columns = [*ledger.features.values(), *ledger.texts.values(), *([ledger.id] if ledger.id else [])]
    near = np.flatnonzero(pd.Series(ledger.amount).isin(ledger.amount[rows]))  # few rows have one of these amounts
    numbers = (pd.factorize(array[near])[0] for array in (ledger.amount, ledger.day))
    same_content, _ = group([*(column.codes[near] for column in columns), *numbers])
    return RecordedRows(
        content=content(ledger, rows),
        booked=ledger.account.take(rows),
        row=ledger.rows[rows],
        rest=_rest(ledger, rows),
        alike=np.bincount(same_content)[same_content[near.searchsorted(rows)]],
    )


def _rest(ledger: Ledger, rows: Array) -> Array:
    """A hash of the columns with no role, in any order. Rows alike in all else may still differ there."""
    total = np.zeros(len(rows), np.uint64)
    for column in ledger.others.values():
        total += hashes(column.take(rows))
    return total >> np.uint64(32)


class Require(Flag):
    """What a pass asks of a line and a row, beyond their agreeing in the cells that it compares."""

    ACCOUNT = auto()  # they have the same account
    REST = auto()  # and the same cells in the columns with no role
    PLACE = auto()  # the row stands where it stood
    SIGN = auto()  # their amounts have the same sign, even where signs may be read otherwise now
    SUSPECT = auto()  # the row is among those in question
    UNEVEN = auto()  # the row has twins, and not each of them has a line, so that their order says nothing
    NONE_DELETED = auto()  # or a sibling that was always in the right account could pass for a correction
    ONE_OFFER = auto()  # no other free row fits as well


Pass = tuple[Fate, Require]
# Each list runs from the surest evidence to the weakest. A line or a row that one pass has paired is out of the next.
BY_ALL_CELLS: list[Pass] = [
    (SAME, Require.ACCOUNT | Require.REST | Require.UNEVEN | Require.PLACE | Require.SUSPECT),
    (SAME, Require.ACCOUNT | Require.REST | Require.UNEVEN | Require.SUSPECT),
    (SAME, Require.ACCOUNT | Require.REST | Require.UNEVEN | Require.PLACE),
    (SAME, Require.ACCOUNT | Require.REST),
    (REBOOKED, Require.NONE_DELETED | Require.REST | Require.PLACE),
    # But for its sign, a counter line looks like the line that it balances, in another account.
    (REBOOKED, Require.NONE_DELETED | Require.REST | Require.SIGN),
    (SAME, Require.ACCOUNT | Require.SUSPECT),
    (SAME, Require.ACCOUNT),
    (REBOOKED, Require.NONE_DELETED | Require.SIGN),
]
# For lines whose cells differ by how they were read, or are empty because a person added the line.
BY_TRUSTED_CELLS: list[Pass] = [
    (SAME, Require.ACCOUNT | Require.PLACE),
    (SAME, Require.ACCOUNT | Require.ONE_OFFER),
    (REBOOKED, Require.NONE_DELETED | Require.PLACE),
]
ONE_EDIT = Require.ACCOUNT | Require.SUSPECT | Require.ONE_OFFER


def find(
    lines: RecordedRows, ledger: Ledger, wanted: Iterable[int] = (), suspects: Array | None = None
) -> tuple[Array, Array]:
    """For each line, its row in the ledger or -1, and its `Fate`.

    An edited row is looked for only for the `wanted` lines, and only among the `suspects`, a mask of the ledger's
    rows. Those are also preferred where a line's row has twins.
    """
    if AMOUNT in lines.content:
        # As a rule no amount has changed, and few rows have one of the lines' amounts, so most need no hashing.
        near = np.flatnonzero(np.isin(sizes(ledger.amount), np.abs(lines.amounts)) | np.isnan(ledger.amount))
        matcher = Matcher(lines, ledger.take(near), True if suspects is None else suspects[near])
        matcher.by_all_cells()
        if (matcher.row >= 0).all():
            return near[matcher.row], matcher.fate
    matcher = Matcher(lines, ledger, True if suspects is None else suspects)
    matcher.by_all_cells()
    matcher.by_trusted_cells()
    if suspects is not None:
        matcher.with_one_edit(np.isin(np.arange(len(lines)), list(wanted)))
    return matcher.row, matcher.fate


class Keys(NamedTuple):
    """Hashes that are equal where a line and a row agree."""

    lines: Array  # (lines,)
    rows: Array  # (ledger rows,)

    @classmethod
    def of(cls, then: Column, now: Column) -> "Keys":
        return cls(hashes(then), hashes(now))


def _unsigned(amounts: Column) -> Column:
    return amounts.map(lambda cell: abs(cell) if isinstance(cell, int | float) else cell)


def _occurrences(keys: Array, among: Array) -> Array:
    """How often each key occurs among the others."""
    ordered = np.sort(among)
    return np.subtract(ordered.searchsorted(keys, "right"), ordered.searchsorted(keys, "left"))


class Matcher:
    """Pairs each line with a ledger row, and no row twice, in passes from the surest evidence to the weakest."""

    def __init__(self, lines: RecordedRows, ledger: Ledger, suspects: Array | bool) -> None:
        self.row = np.full(len(lines), -1)  # (lines,) in the ledger; -1 while it has none
        self.fate = np.full(len(lines), GONE)
        self._lines, self._ledger, self._suspects = lines, ledger, suspects
        self._is_free = np.ones(len(ledger), bool)
        self._further = {  # the keys for each `Require` that is a test of equality
            Require.ACCOUNT: Keys.of(lines.booked, ledger.account),
            Require.PLACE: Keys(lines.row.astype(np.uint64), ledger.rows.astype(np.uint64)),  # unsigned: -1 comes last
        }
        self._cells: dict[str, Keys] = {}  # of each column that both sides have
        self._trusted: list[str] = []  # those that still have their role, so that a difference there is an edit
        in_role, headed = content(ledger, np.arange(len(ledger))), headed_columns(ledger)
        for name, then in lines.content.items():
            same_role, same_heading = named(in_role, name), named(headed, lines.headings.get(name, name))
            has_lost_role = name in lines.headings and same_heading is not None
            if now := same_heading if has_lost_role else same_role or same_heading:
                if lines.as_exported and name == AMOUNT:
                    self._further[Require.SIGN] = Keys.of(then, now)
                    then, now = _unsigned(then), _unsigned(now)
                self._cells[name] = Keys.of(then, now)
            if same_role and not has_lost_role and name not in lines.read_otherwise:
                self._trusted.append(name)

    def by_all_cells(self) -> None:
        if self._cells:
            cells = self._joined(self._cells.values())
            near = np.flatnonzero(np.isin(cells.rows, cells.lines))
            self._further[Require.REST] = Keys(self._lines.rest, np.zeros(len(self._ledger), np.uint64))
            self._further[Require.REST].rows[near] = _rest(self._ledger, near)
            self._run(BY_ALL_CELLS, cells, True)

    def by_trusted_cells(self) -> None:
        lines = self._lines
        is_added = lines.alike == 0
        # A line that outlived its row is empty in the columns that got their role later.
        may_have_gaps = is_added | (lines.row < 0) | lines.as_exported
        waiting = (self.row < 0) & (may_have_gaps | (len(self._trusted) < len(self._cells)))
        if not waiting.any():
            return
        gaps = {name: may_have_gaps & empty_cells(lines.content[name]) for name in self._trusted}
        lacks_account = is_added & empty_cells(lines.booked)
        pattern, _ = group(mask.astype(np.int8) for mask in (lacks_account, *gaps.values()))
        for number in np.unique(pattern[waiting]).tolist():  # the lines that lack the same cells go together
            asking = waiting & (pattern == number)
            first = int(asking.argmax())
            filled = [self._cells[name] for name in self._trusted if not gaps[name][first]]
            if filled or is_added[first]:
                passes = [(SAME, Require.PLACE)] if lacks_account[first] else BY_TRUSTED_CELLS
                self._run(passes, self._joined(filled), asking)

    def with_one_edit(self, wanted: Array) -> None:
        # Rows that differ only in their id, or with no id only in their date, are as a rule two postings.
        tells_apart = ID if ID in self._trusted else DATE
        for edited in self._trusted if len(self._trusted) > 1 else ():
            if (asking := wanted & (self._lines.row >= 0) & (self.row < 0)).any():
                needs_place = edited == tells_apart or self._lines.as_exported
                unedited = self._joined(self._cells[name] for name in self._trusted if name != edited)
                self._run([(CHANGED, ONE_EDIT | Require.PLACE if needs_place else ONE_EDIT)], unedited, asking)

    def _joined(self, parts: Iterable[Keys]) -> Keys:
        parts = list(parts)
        return Keys(
            combined((part.lines for part in parts), len(self._lines)),
            combined((part.rows for part in parts), len(self._ledger)),
        )

    def _keys(self, cells: Keys, tests: Require) -> Keys:
        return self._joined([cells, *(keys for test, keys in self._further.items() if test in tests)])

    def _run(self, passes: Sequence[Pass], cells: Keys, lines: Array | bool) -> None:
        is_near = np.isin(cells.rows, cells.lines)
        for fate, tests in passes:
            asking = (self.row < 0) & lines
            if not asking.any():
                return
            offered = self._is_free & is_near & (self._suspects if Require.SUSPECT in tests else True)
            keys = self._keys(cells, tests)
            if Require.UNEVEN in tests:
                twins = self._keys(cells, tests & ~Require.PLACE)
                asking &= _occurrences(twins.lines, twins.lines) != _occurrences(twins.lines, twins.rows)
            if Require.NONE_DELETED in tests:
                siblings, alike = self._keys(cells, tests & Require.SIGN), self._lines.alike
                asking &= (alike > 0) & (_occurrences(siblings.lines, siblings.rows) >= alike)
            if Require.ONE_OFFER in tests:
                asking &= _occurrences(keys.lines, keys.rows[offered]) == 1
            self._pair(keys, np.flatnonzero(asking), np.flatnonzero(offered), fate)

    def _pair(self, keys: Keys, lines: Array, rows: Array, fate: Fate) -> None:
        """Twins are paired in their order on the sheet."""
        lines = lines[np.argsort(self._further[Require.PLACE].lines[lines], kind="stable")]
        key = pd.factorize(np.concatenate([keys.lines[lines], keys.rows[rows]]))[0]
        slot, slots = group([key, np.concatenate([places(key[: len(lines)]), places(key[len(lines) :])])])
        row_in_slot = np.full(slots, -1)
        row_in_slot[slot[len(lines) :]] = rows
        self.row[lines] = row_in_slot[slot[: len(lines)]]
        paired = lines[self.row[lines] >= 0]
        self.fate[paired] = fate
        self._is_free[self.row[paired]] = False
