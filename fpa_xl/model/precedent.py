"""The history's rows of each business, counted by account."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array
from fpa_xl.core.groups import first_rows, group, looked_up

# A business is settled when so many rows, and so large a share of them, went to one account.
SETTLED_ROWS = 10
SETTLED_SHARE = 0.95
# It has changed its practice when so many rows, and so large a share, go to another. Fewer are a slip, not a decision.
CHANGED_ROWS = 5
CHANGED_SHARE = 0.9
PRACTICE_ROWS = 2  # one row is never a practice
BY_RULE = 0.01  # books go by rule where a smaller share of their rows leave their business's usual account
ROUNDING = 1e-9  # so that exactly 5% is not more than 5%

# scikit-learn's times on the invented ledgers that suit it least. Real ones take a fifth to a tenth of the estimate.
SECONDS_A_LEAF = 50e-6
SECONDS_A_LEAF_AND_ACCOUNT = 0.3e-6  # each node holds a number for every account, so this bounds the memory too
SECONDS_AN_ENTRY = 40e-9  # at each level
SECONDS_A_TRY = 0.6e-9  # of one value against one account
# What the tree is allowed unasked. It grows with the rows, as the rest of an audit does, up to a limit.
TREE_SECONDS_A_ROW = 200e-6
TREE_SECONDS = 15


def is_settled(top: Array, total: Array) -> Array:
    return (total >= SETTLED_ROWS) & (top >= SETTLED_SHARE * total)


def is_practice(count: Array, total: Array) -> Array:
    """Whether an account has more of a business's rows than a stray or two would explain."""
    return (count >= PRACTICE_ROWS) & (count > (1 - SETTLED_SHARE) * total + ROUNDING)


@dataclass(frozen=True, eq=False)
class Precedent:
    """One entry for each business and account, by business and then from the most rows to the fewest."""

    businesses: Array  # (businesses, features) the code of each value
    business: Array  # (entries,)
    account: Array  # (entries,)
    count: Array  # (entries,) history rows

    @classmethod
    def of(
        cls, features: Sequence[Array], account: Array, weight: Array, order: Sequence[int]
    ) -> tuple["Precedent", Array]:
        """The precedent of these rows, and each row's entry in it. Businesses are sorted by the features in `order`."""
        business, businesses = group((features[n] for n in order), sort=True)
        entry, entries = group([business, account], sort=True)
        entry_row = first_rows(entry, entries)
        business_row = first_rows(business, businesses)
        count = np.bincount(entry, weight).astype(np.int64)
        ranked = np.lexsort((account[entry_row], -count, business[entry_row]))
        precedent = cls(
            businesses=np.column_stack([codes[business_row] for codes in features]).astype(np.int32),
            business=business[entry_row[ranked]],
            account=account[entry_row[ranked]].astype(np.int32),
            count=count[ranked],
        )
        return precedent, np.argsort(ranked).astype(np.int32)[entry]

    @property
    def commonest(self) -> int:
        """The account with the most rows."""
        return int(np.bincount(self.account, self.count).argmax())

    @cached_property
    def starts(self) -> Array:
        """(businesses + 1,) each business's first entry, which is its usual account; then the end."""
        return np.searchsorted(self.business, np.arange(len(self.businesses) + 1))

    @cached_property
    def totals(self) -> Array:
        """(businesses + 1,) rows by business, and a last 0 that answers for the business -1."""
        return np.append(np.add.reduceat(self.count, self.starts[:-1]), 0)

    @cached_property
    def values(self) -> Array:
        """(features,) how many values each has."""
        return np.asarray(self.businesses.max(axis=0) + 1)

    @cached_property
    def goes_by_rule(self) -> bool:
        strays = self.count.sum() - self.count[self.starts[:-1]].sum()
        return bool(strays + 1 < BY_RULE * self.totals[self.totals > 1].sum())

    @cached_property
    def tree_seconds(self) -> float:
        """How long CART may take on these counts at worst. It depends on their shape alone, so runs repeat."""
        entries = len(self.count)
        values = int(self.values.sum())
        accounts = int(self.account.max()) + 1
        depth = min(values, entries)  # at worst each level peels off one value, and tries all the others to find it
        leaves = entries * (SECONDS_A_LEAF + accounts * SECONDS_A_LEAF_AND_ACCOUNT)
        return leaves + depth * (entries * SECONDS_AN_ENTRY + values * accounts * SECONDS_A_TRY)

    @cached_property
    def tree_is_cheap(self) -> bool:
        return bool(self.tree_seconds <= min(1 + TREE_SECONDS_A_ROW * self.count.sum(), TREE_SECONDS))

    @cached_property
    def _by_codes(self) -> dict[bytes, int]:
        return {codes: number for number, codes in enumerate(_packed(self.businesses))}

    @cached_property
    def _entries(self) -> pd.Index:
        return pd.Index(_key(self.business, self.account))

    def find(self, codes: Array) -> Array:
        """The business of each row of `codes` (rows, features), or -1."""
        return np.array([self._by_codes.get(row, -1) for row in _packed(codes)], np.int32)

    def rows_in(self, business: Array, account: Array) -> Array:
        """The history rows of each business in each account."""
        return looked_up(self.count, self._entries.get_indexer(_key(business, account)), 0)

    def ranked(self, business: Array, place: int) -> tuple[Array, Array]:
        """The account with the most rows (place 0), or the next most, and those rows; -1 and 0 where there is none."""
        entry = self.starts[business] + place
        exists = (business >= 0) & (entry < self.starts[business + 1])
        entry = np.where(exists, entry, 0)
        return np.where(exists, self.account[entry], -1), np.where(exists, self.count[entry], 0)

    def split(self, business: int) -> list[tuple[int, int]]:
        """A business's accounts with their rows."""
        entries = slice(self.starts[business], self.starts[business + 1]) if business >= 0 else slice(0)
        return list(zip(self.account[entries].tolist(), self.count[entries].tolist()))

    def unclear(self) -> Array:
        """The businesses with a second account in real use, largest first."""
        _, in_second = self.ranked(np.arange(len(self.businesses)), 1)
        found = np.flatnonzero(is_practice(in_second, self.totals[:-1]))
        return found[np.argsort(-self.totals[found], kind="stable")]


def _key(business: Array, account: Array) -> Array:
    return np.asarray((business.astype(np.int64) << 32) + account)


def _packed(codes: Array) -> list[bytes]:
    """Each row's codes as one value that a dict can look up."""
    rows: list[bytes] = np.ascontiguousarray(codes, np.int32).view(f"V{4 * codes.shape[1]}").ravel().tolist()
    return rows
