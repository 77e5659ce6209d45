"""Rows counted by group and account, so that any row finds its like rows in one look-up. It never counts for itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array
from fpa_xl.core.groups import first_rows, spans
from fpa_xl.scoring.estimate.encoding import ACCOUNT_BITS, BAGS, BUSINESS, NO_KEY, EncodedRows, Grouping

EVERY_ROW: Grouping = ()
# The shipped weights were learned for these lists. After a change to any, they must be learned again.
BY_PROFILE: list[Grouping] = [
    EVERY_ROW,
    BUSINESS,
    ("party",),
    ("second",),
    ("third",),
    ("others",),
    ("side",),
    ("text",),
    ("party", "second"),
    ("party", "third"),
    ("party", "side"),
    ("party", "text"),
]
BY_AMOUNT: list[Grouping] = [
    ("amount",),
    ("party", "amount"),
    ("party", "band"),
    ("party", "proportion"),
    ("party", "standing"),
    ("business", "narrow band"),
    ("second", "narrow band"),
    ("others", "band"),
    ("band", "roundness"),
]
LASTING = [*BY_PROFILE, *BY_AMOUNT]  # from one period to the next
# Likeness in when, and on which voucher, rows were booked. It holds only among the rows of one period.
PASSING: list[Grouping] = [
    ("voucher",),
    ("business", "voucher"),
    ("amount", "voucher"),
    ("business", "day"),
    ("second", "day"),
    ("party", "day"),
    ("business", "month"),
]

HALVINGS = 4  # a row's recency halves so many times from the latest row back to the first
# An account leads in a group with so large a part of the commonest account's rows, and of all the group's rows.
LEADING, LEADING_SHARE = 0.12, 0.03
CLEAR_ROWS, CLEAR_SHARE = 4, 0.8  # of a business in one account


class GroupCounts:
    """The groups of some rows, under all groupings at once. An entry is the rows of one group in one account.

    An entry's key is its group's, with the account in the lowest bits. Group -1 and entry -1 are empty.
    """

    def __init__(self, rows: EncodedRows, keys: Array, counts: Array) -> None:
        """`keys` are the entries', in order. `counts` is (kinds of weight, entries), and the first is of postings."""
        self.rows = rows
        entries = np.append(keys, NO_KEY)
        self.counts = np.pad(counts, ((0, 0), (0, 1)))  # (kinds of weight, entries)
        self.account = (entries & ACCOUNT_BITS).astype(np.int32)  # (entries,)

        groups = entries & ~ACCOUNT_BITS
        starts = np.flatnonzero(np.append(True, groups[1:] != groups[:-1]))
        self.totals = np.add.reduceat(self.counts, starts, axis=1)  # (kinds of weight, groups)
        self.most = np.maximum.reduceat(self.counts[0], starts)  # (groups,) the rows of the commonest account
        # A bit for each account of a group, which spares most look-ups of accounts that it lacks.
        self.account_bits = np.bitwise_or.reduceat(_bit(self.account), starts)
        self.groups, self.entries = _index(groups[starts]), _index(entries)

        fewest = np.maximum(LEADING * self.most, LEADING_SHARE * self.totals[0])
        is_leading = self.counts[0] > fewest.repeat(np.diff(starts, append=len(entries)))
        self.leaders = np.flatnonzero(is_leading).astype(np.int32)  # entries, group by group
        self.leader_starts = np.append(0, np.add.reduceat(is_leading, starts).cumsum()).astype(np.int32)

    @classmethod
    def of_period(cls, rows: EncodedRows) -> "GroupCounts":
        """Only the period's own rows look here, so a group of just one posting would tell nobody anything."""
        groupings: list[Grouping | str] = [*LASTING, *PASSING, *BAGS] if rows.weight.any() else [BUSINESS]
        return cls(rows, *_entries(rows, rows.weight[None], groupings, with_lone=False))

    @classmethod
    def of_history(cls, rows: EncodedRows) -> "GroupCounts":
        """With a second weight, by which later rows count for more."""
        recency = 2 ** (HALVINGS * pd.Series(rows.day).rank(pct=True, na_option="top").to_numpy())
        weights = np.array([rows.weight, rows.weight * recency * len(rows) / recency.sum()])
        return cls(rows, *_entries(rows, weights, [*LASTING, *BAGS], with_lone=True))

    def like(self, keys: Array, own: Array | None = None) -> "Counts":
        """The arguments are those of `Counts`."""
        group = self.groups.get_indexer(keys.ravel()).reshape(keys.shape)
        group[group < 0] = len(self.most) - 1
        totals = self.totals.take(group, axis=1)
        if own is not None:
            own = np.where(totals[0] > 0, own, -1)
            totals -= own >= 0
        return Counts(self, keys, group, totals, own)

    @cached_property
    def strays(self) -> Array:
        """(2, 2) the rows outside their business's usual account, and all its rows.

        First summed over the businesses with several rows, and then over those with one clear account.
        """
        business = self.like(pd.unique(self.rows.keys(BUSINESS)))
        rows = np.array([business.total - business.most, business.total])
        is_clear = (business.most >= CLEAR_ROWS) & (business.most >= CLEAR_SHARE * business.total)
        return np.array([rows[:, among].sum(axis=1) for among in (business.total > 1, is_clear)])


def _entries(
    rows: EncodedRows, weights: Array, groupings: Sequence[Grouping | str], with_lone: bool
) -> tuple[Array, Array]:
    """The `keys` and `counts` of a tally. `weights` is (kinds of weight, rows)."""
    rows = replace(rows)  # a copy, whose parts are not kept
    # Most groupings need not tell the rows of a profile apart, and profiles are far fewer.
    profile, distinct = pd.factorize(rows.profiles())
    profiles = rows.take(first_rows(profile, len(distinct)))
    profile_weights = np.array([np.bincount(profile, weight) for weight in weights])
    found = []
    for by in groupings:
        some, their_weights = (profiles, profile_weights) if by in (*BY_PROFILE, *BAGS) else (rows, weights)
        row, keys = some.members(by)
        keys = keys | np.maximum(some.account, 0).take(row)
        order = keys.argsort()
        keys, counts = keys.take(order), their_weights.take(row.take(order), axis=1)
        groups = keys & ~ACCOUNT_BITS
        is_kept = (groups != NO_KEY) & (counts[0] > 0)
        if not with_lone:
            has_next = np.append(groups[1:] == groups[:-1], False)
            is_kept &= has_next | np.roll(has_next, 1) | (counts[0] > 1)
        found.append(_summed(keys.compress(is_kept), counts.compress(is_kept, axis=1)))
    keys, counts = (np.hstack(parts) for parts in zip(*found))
    order = keys.argsort()  # so that two groups whose keys are equal by chance become one
    return _summed(keys.take(order), counts.take(order, axis=1))


def _summed(keys: Array, weights: Array) -> tuple[Array, Array]:
    """Of keys in order: the distinct ones, and the sums of their (kinds of weight, keys) weights."""
    starts = np.flatnonzero(keys != np.append(NO_KEY, keys[:-1]))
    return keys.take(starts), np.add.reduceat(weights, starts, axis=1).astype(np.float32)


def _index(keys: Array) -> pd.Index:
    index = pd.Index(keys, copy=False)
    index.get_indexer(keys[:1])  # builds its hash table now, which two threads must not do at once
    return index


def _bit(account: Array) -> Array:
    return np.asarray(np.int32(1) << (account & 31).astype(np.int32))


@dataclass(frozen=True, eq=False)
class Counts:
    """The like rows of some members, in either the history or the period. A member is a row, or one of its terms.

    The members may have a leading axis of groupings, and every result then has it too.
    """

    tally: GroupCounts
    keys: Array  # (members,) of their groups
    group: Array  # (members,)
    totals: Array  # (kinds of weight, members)
    own: Array | None  # (members,) the account in which each is itself counted, or -1; None in the history

    @property
    def total(self) -> Array:
        return np.asarray(self.totals[0])

    @property
    def most(self) -> Array:
        """(members,) the rows of the commonest account, which may include the member's own."""
        return self.tally.most.take(self.group)

    def weights_in(self, member: Array, account: Array) -> Array:
        """(kinds of weight, pairs) the like rows of each member in each account."""
        is_possible = self.tally.account_bits.take(self.group).take(member, axis=-1) & _bit(account) != 0
        possible = np.flatnonzero(is_possible)
        found = self.tally.entries.get_indexer((self.keys.take(member, axis=-1) | account).take(possible))
        weights = np.zeros((len(self.totals), *is_possible.shape), np.float32)
        for of_pairs, of_entries in zip(weights, self.tally.counts):
            of_pairs.ravel()[possible] = of_entries.take(found)
        if self.own is not None:
            weights -= self.own.take(member, axis=-1) == account
        return weights

    def rows_in(self, member: Array, account: Array) -> Array:
        """(pairs,) the same as a count of rows, which is 0 in account -1."""
        return np.asarray(self.weights_in(member, np.maximum(account, 0))[0] * (account >= 0))

    def votes(self, voters: Array) -> tuple[Array, Array, Array]:
        """Places in `voters`, which are members; accounts; and the support of each for each.

        A small group that is of one mind gives the most.
        """
        voter, leader = spans(self.tally.leader_starts, self.group.take(voters))
        entry, total = self.tally.leaders.take(leader), self.total.take(voters)
        account, count = self.tally.account.take(entry), self.tally.counts[0].take(entry)
        if self.own is not None:
            count -= self.own.take(voters).take(voter) == account
        return voter, account, count * np.sqrt(count) * ((total + 1) ** -1.5 / np.log(3 + total)).take(voter)


@dataclass(frozen=True, eq=False)
class LikeRows:
    row: Array  # (members,) among the rows asked about
    past: Counts
    present: Counts

    def __iter__(self) -> Iterator[Counts]:
        return iter((self.past, self.present))


class Likeness(NamedTuple):
    """Where like rows are sought. Rows that are asked about are among the period's, unless they have no weight."""

    history: GroupCounts
    period: GroupCounts

    def like(self, rows: EncodedRows, by: Grouping | str | list[Grouping]) -> LikeRows:
        row, keys = rows.members(by)
        return LikeRows(row, self.history.like(keys), self.period.like(keys, rows.own.take(row)))
