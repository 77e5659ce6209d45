"""A ledger as the alerts' tests read it: with keys that are equal from one sheet to the next."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import hashes, mixed, text_hashes
from fpa_xl.core.keys import text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import party_key

SMALLEST = 0.001  # anything less is a formula's rounding error
# The heading key of a column that may hold the supplier's own number for a bill. With `invoice`, it surely does.
INVOICE_NUMBER = re.compile(
    r"(supplier|vendor|their|external|no|num|numero)?(de)?"
    r"((?P<invoice>invoice|inv|bill|rechnungs?|factur[ae]|fattura|factuur|faktura|发票)"
    r"|ref|r[eé]f[eé]rence|referenz|referencia|document|pieceref|belegfeld1)"
    r"(no|nr|num|number|nummer|ref|reference|id|号码?)?"
)
_party_key = lru_cache(maxsize=2**16, typed=True)(party_key)  # most names are on every sheet


@dataclass(frozen=True, eq=False)
class KeyedLedger:
    """Its keys are 64-bit hashes. They are kept by distinct value, and made by row only for the rows asked for."""

    ledger: Ledger
    party_heading: str
    _by_value: dict[Column, Array] = field(default_factory=dict, init=False)

    @cached_property
    def with_money(self) -> Array:
        """The rows that are one readable posting of some amount, and no counter line."""
        ledger = self.ledger
        plain = (np.abs(ledger.amount) >= SMALLEST) & (ledger.count == 1) & ledger.readable() & ~ledger.is_counter()
        return np.flatnonzero(plain).astype(np.int32)

    @cached_property
    def names(self) -> Column:
        """The party key of each row; "" where it names nobody."""
        return self._spelled.map(_party_key)

    def whose(self, row: int) -> str:
        """The row's party as a sentence names it, or ""."""
        name = text_of(self._spelled[row]).strip()
        speaks_for_itself = self.ledger.party and any(map(str.isalpha, name))
        return name if speaks_for_itself or not name else f"{self.party_heading} {name}"

    def party(self, rows: Array) -> Array:
        """For a row that names nobody, its features stand in."""
        keys: Array = self._parties[self.names.codes[rows]]
        unnamed = keys == 0
        keys[unnamed] = self.features(rows[unnamed])
        return keys

    def initial(self, rows: Array) -> Array:
        """The first letter of the party, which a slip in a name is taken to leave alone. 0 for no party."""
        return np.asarray(self._initials[self.names.codes[rows]])

    def features(self, rows: Array) -> Array:
        """One key for all the features but the party."""
        names = sorted(self.ledger.features.keys() - {self.party_heading})
        return joint((self._keys(self.ledger.features[name], rows) for name in names), len(rows))

    def account(self, rows: Array) -> Array:
        return self._keys(self.ledger.account, rows)

    def currency(self, rows: Array) -> Array:
        return self._keys(self.ledger.currency, rows)

    @cached_property
    def _spelled(self) -> Column:
        return replace(self.ledger, party=self.party_heading).parties()

    @cached_property
    def _parties(self) -> Array:
        return text_hashes(self.names.values)

    @cached_property
    def _initials(self) -> Array:
        return np.array([ord(name[:1] or "\0") for name in self.names.values], np.uint64)

    def _keys(self, column: Column, rows: Array) -> Array:
        if column not in self._by_value:
            self._by_value[column] = hashes(Column.listed(column.values))
        return np.asarray(self._by_value[column][column.codes[rows]])


def joint(keys: Iterable[Array], size: int) -> Array:
    """(size,) one key for each row's several."""
    return reduce(mixed, keys, np.zeros(size, np.uint64))
