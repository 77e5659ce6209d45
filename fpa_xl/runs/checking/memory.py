"""What a long-lived process, such as Excel's, remembers from one check to the next."""

import hashlib
from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from fpa_xl.core.ledger import Ledger

T = TypeVar("T")
BOOKS_KEPT = 4

_fingerprints: WeakKeyDictionary[Ledger, bytes] = WeakKeyDictionary()


class Memory:
    def __init__(self) -> None:
        self._slots: dict[Hashable, dict[Hashable, Any]] = {}

    def recall(self, slot: Hashable, stamp: Hashable, make: Callable[[], T], kept: int = 1) -> T:
        """What `make` gave for this stamp, if that is among the slot's last `kept` stamps. Else it is called."""
        values = self._slots.setdefault(slot, {})
        value: T = values.pop(stamp) if stamp in values else make()
        values[stamp] = value
        if len(values) > kept:
            del values[next(iter(values))]
        return value


@lru_cache(BOOKS_KEPT)
def memory_of(book: Hashable) -> Memory:
    return Memory()


def fingerprint(ledger: Ledger) -> bytes:
    """Equal for two readings of the same rows, so that reading a sheet again need not mean learning it again."""
    if ledger not in _fingerprints:
        columns = [ledger.account, ledger.problem, ledger.currency, *([] if ledger.id is None else [ledger.id])]
        columns += [*ledger.features.values(), *ledger.texts.values(), *ledger.also.values()]
        total = hashlib.sha256(ascii([ledger.name, *(list(column.values) for column in columns)]).encode())
        for array in (ledger.rows, ledger.amount, ledger.day, ledger.count, ledger.voucher, ledger.is_uncoded()):
            total.update(array.tobytes())
        for column in columns:
            total.update(column.codes.tobytes())
        _fingerprints[ledger] = total.digest()
    return _fingerprints[ledger]
