"""Knowing a supplier or customer by any spelling: with or without legal form, punctuation, receipt number or date."""

import re
import zlib
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache

import numpy as np

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.keys import bare, key_of
from fpa_xl.core.ledger import Ledger

# Legal forms, and the ends of web addresses. They are dropped only from the end of a name.
ENDINGS = re.compile(
    "ltd|limited|plc|llp|lp|llc|inc|incorporated|corp|corporation|co|company|pty|pvt|gmbh|mbh|ag|kg|ug|ohg|"
    "sa|sas|sarl|sl|srl|spa|sro|ltda|bv|nv|ab|as|aps|oy|uk|gb|us|eu|de|fr|nl|ie|com|org|net"
)
BEGINNINGS = frozenset(("the", "www"))
# Chinese and Japanese legal forms, which no space parts from the name.
UNSPACED_FORMS = re.compile(
    "(?<=..)(?:股份)?(?:有限(?:责任|責任)?)?公司$|(?<=..)(?:株式|有限)会社$|^(?:株式|有限)会社(?=..)"
)
# A word in so large a share of the names, and so many, is the bank's and no supplier's: CARD, POS.
COMMON_SHARE = 1 / 3
COMMON_NAMES = 5
RECURRING_ROWS = 3  # a number on so many rows is no receipt's
MOST_NUMBERED = 300  # names; their checksums must fit in the cell that says how a ledger is read

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|[oe]?m?ber)?\b\.?"
_DATE = re.compile(rf"(?<!\S)(?:\d\d?\s+{_MONTH}|{_MONTH}\s+(?=\d))", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
# Longer than a year or a card's last digits, and no date such as 20250131.
_LONG_NUMBER = re.compile(r"(?<!\d)(?!20\d\d[01]\d(?:[0-3]\d)?(?!\d))\d{6,}")
_PUNCTUATION = re.compile(r"[\s!-/:-@\[-`{-~\u2010-\u2027\u3001\u3002]+")
_INITIAL_STOP = re.compile(r"(?<=\b\w)\.(?=\w\b)")


def party_key(cell: Cell, ignoring: Container[str] = ()) -> str:
    """Equal for "Amazon UK Ltd", "Amazon U.K. Ltd." and "AMAZON.CO.UK". Numbers stay: Shop 1 is not Shop 2."""
    return bare_name(cell, ignoring).replace(" ", "")


def bare_name(cell: Cell, ignoring: Container[str] = ()) -> str:
    """The words of a name, without its punctuation and legal form."""
    every = _words(cell)
    if not any(map(str.isalpha, every)):
        return bare(key_of(cell))  # a code, in which punctuation may matter
    words = [word for word in every if word not in ignoring] or list(every)
    while len(words) > 1 and ENDINGS.fullmatch(words[-1]):
        words.pop()
    if len(words) > 1 and words[0] in BEGINNINGS:
        del words[0]
    name = " ".join(words)
    return name if name.isascii() else UNSPACED_FORMS.sub("", name)


def stable_part(text: Cell, kept_number: str = "") -> Cell:
    """What a bank's text says again at the next payment: "CARD 4421 ESSO YORK 01JAN" gives "CARD ESSO YORK"."""
    if not isinstance(text, str):
        return text
    # Card processors put their own name or a reference on one side of a star.
    words = _DATE.sub(" ", text).replace("*", " ").split()
    if kept_number:
        words = [kept_number if kept_number in word else word for word in words]
    kept = " ".join(word for word in words if word == kept_number or not _DIGIT.search(word))
    return kept or " ".join(_DIGIT.sub("", text).split()) or text


def numbered_names(texts: Column) -> list[int]:
    """Checksums of the stable parts, such as "TRANSFER TO", on most of whose rows a long number recurs.

    There the number names the payee. The commonest come first.
    """
    numbers = texts.map(_long_number).merged()
    recurs = (numbers.counts()[numbers.codes] >= RECURRING_ROWS) & numbers.array(bool, bool)
    if not recurs.any():
        return []
    names = texts.map(stable_part).map(_checksum).merged()
    lead = np.bincount(names.codes, np.where(recurs, 1, -1), len(names.values))
    ranked = sorted(zip((-lead).tolist(), names.values))
    return [name for behind, name in ranked[:MOST_NUMBERED] if behind < 0]


def payee_in(text: Cell, numbered: Container[int]) -> Cell:
    """A bank text's stable part, and its long number too where that is among the `numbered_names`."""
    name = stable_part(text)
    number = _long_number(text) if numbered else ""
    return stable_part(text, number) if number and _checksum(name) in numbered else name


def _long_number(cell: Cell) -> str:
    found = _LONG_NUMBER.search(cell) if isinstance(cell, str) else None
    return found[0] if found else ""


@lru_cache(2**16, typed=True)
def _checksum(name: Cell) -> int:
    return zlib.crc32(party_key(name).encode())


class Parties:
    """The parties of some ledgers, which show what one cell cannot: the words that are the bank's own."""

    def __init__(self, ledgers: Sequence[Ledger]) -> None:
        names = {name for ledger in ledgers for name in ledger.parties().values}
        uses = Counter(word for name in names for word in set(_words(name)))
        self._common = {word for word, n in uses.items() if n >= max(COMMON_NAMES, COMMON_SHARE * len(names))}
        self._keys = {name: party_key(name, self._common) for name in names}
        self._known = set(self._keys.values())
        self._is_stemmed = any(ledger.is_stemmed(ledger.party) for ledger in ledgers)

    def key(self, cell: Cell) -> str:
        """The key of a name. A known party stays known with a receipt number or a date after its name."""
        if cell in self._keys:
            return self._keys[cell]
        key = party_key(cell, self._common)
        # What `payee_in` has left of a number belongs to the name.
        if key not in self._known and not self._is_stemmed and isinstance(cell, str) and _DIGIT.search(cell):
            stable = party_key(stable_part(cell), self._common)
            return stable if stable in self._known and stable.isalpha() else key
        return key


@lru_cache(2**16, typed=True)  # several steps of an audit ask for the same names
def _words(cell: Cell) -> Sequence[str]:
    return _PUNCTUATION.sub(" ", _INITIAL_STOP.sub("", key_of(cell)).replace("&", " and ")).split()
