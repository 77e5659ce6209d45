"""Rows as numbers, and the keys by which they are grouped with like rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import chain
from zlib import crc32

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import group, hashes, mixed, spans, text_hashes, tuples
from fpa_xl.core.keys import empty_cells, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import ENDINGS, Parties, bare_name
from fpa_xl.model.features import Feature

MOST_WORDS = 12  # read from one text
STEM = 4  # letters that "amazon" shares with "amazonmktplace", and "hotel" with "hotels"
NO_WORDS = 0  # the wording of an empty text
PART = "*"  # ends a term that is only a part of a word

FEATURES = {
    "party": slice(1),
    "second": slice(1, 2),
    "third": slice(2, 3),
    "others": slice(1, None),
    "business": slice(None),
}
BANDS_PER_DOUBLING = {"band": 1, "narrow band": 5}  # of the amount
ROUND_AMOUNTS = (1, 10, 100)  # a fee or a grant is a multiple of these, and a till receipt is not
PROPORTIONS_PER_DOUBLING = 8
TIMES_AVERAGE = (0.2, 0.6, 1.7)  # the limits of a very small, a small, an ordinary and a large line of a voucher
SMALL_PART = 0.3  # of a voucher's side
MOST_FEATURES = 12  # that are counted apart, which bounds the time; the least varied of more count as one
MONTH = 30  # days
LARGEST = 1e13  # larger amounts count as this, so that their hundredths fit an integer
NO_KEY = 0  # of a row that lacks what a grouping goes by, such as a date
ACCOUNT_BITS = 0xFFFF  # are 0 in a group's key, to make room for an account

BAGS = ("name", "text", "values")  # in which a row has several terms, each with like rows of its own
Grouping = tuple[str, ...]  # rows are in one group when they are equal in all these parts; see `EncodedRows.part`
BUSINESS: Grouping = ("business",)

_LITTLE_WORDS = frozenset(("the", "and", "for", "from", "with", "www", "und", "der", "les", "des", "公司", "有限"))
_DIGITS_TO_SPACES = str.maketrans("0123456789", " " * 10)
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese put no spaces between words
# Naming what is no letter keeps the vowel signs of Indic scripts, which `\w` would drop.
_NO_LETTER = "\0-@\\[-`{-\xbf\u2000-\u2bff\u3000-\u303f\ud800-\udfff"
_WORD = re.compile(f"[{_UNSPACED}]+|[^{_NO_LETTER}{_UNSPACED}]{{2,}}")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A column of text. Texts with the same words in the same order have one wording."""

    of_row: Array  # (rows,) each row's wording
    key: Array  # (wordings,) a hash, or 0 where there is no word
    starts: Array  # (wordings + 1,) where each wording's terms begin
    terms: Sequence[str]  # the words of each wording in turn, and their parts
    term_key: Array  # (terms,) a hash

    @classmethod
    def of(cls, column: Column) -> "TextColumn":
        shapes = Column.of(text_of(cell).translate(_DIGITS_TO_SPACES) for cell in column.values)
        wordings = Column.of(" ".join(_WORD.findall(key_of(shape))[:MOST_WORDS]) for shape in ["", *shapes.values])
        terms = [_terms(wording) for wording in wordings.values]
        every_term = list(chain.from_iterable(terms))
        return cls(
            of_row=wordings.codes[1:][shapes.codes][column.codes],
            key=text_hashes(wordings.values),
            starts=np.cumsum([0, *map(len, terms)]),
            terms=every_term,
            term_key=text_hashes(every_term),
        )

    def __getitem__(self, rows: Array | slice) -> "TextColumn":
        return replace(self, of_row=self.of_row[rows])

    def row_terms(self) -> tuple[Array, Array]:
        """For each term of each row in turn: the row, and the term's place in `terms`."""
        return spans(self.starts, self.of_row)


def is_telling(term: str) -> bool:
    """Whether a person would point at this term: it is a whole word, and not "uk", "ltd" or half a Chinese word."""
    is_long = len(term) >= (2 if _IS_UNSPACED.match(term) else 3)
    return is_long and not term.endswith(PART) and not ENDINGS.fullmatch(term) and term not in _LITTLE_WORDS


def _terms(wording: str) -> list[str]:
    terms = wording.split()
    for word in wording.split():
        if _IS_UNSPACED.match(word):  # most Chinese words have two characters
            terms += [word[start : start + 2] for start in range(min(len(word) - 1, MOST_WORDS))]
        elif len(word) >= STEM:
            terms.append(word[:STEM] + PART)
    return list(dict.fromkeys(terms))[: 2 * MOST_WORDS]


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Arrays are (rows,) unless they say otherwise."""

    features: Array  # (rows, features) hashes. The party comes first, and then the others from the most varied
    is_filled: Array  # (rows, features) whether the cell has a value
    name: TextColumn  # of the party
    text: TextColumn  # of all the descriptions
    amount: Array  # NaN where there is none
    day: Array  # days since 1970; NaN where there is none
    voucher: Array  # -1 where there is none
    proportion: Array  # see `_proportions`; NaN where there is none
    standing: Array  # see `_standings`; likewise
    place: Array  # its place in the voucher, where only rows in the same place are alike; else 0
    account: Array  # -1 for an uncoded row
    weight: Array  # how many postings the row stands for; 0 for one that is no evidence for others

    def __len__(self) -> int:
        return len(self.account)

    def take(self, rows: Array | slice) -> "EncodedRows":
        return EncodedRows(*(getattr(self, field.name)[rows] for field in fields(self)))

    def uncoded(self) -> "EncodedRows":
        return replace(self, account=np.full(len(self), -1), weight=np.zeros(len(self)))

    def with_features_only(self, rows: Array) -> "EncodedRows":
        """With the amounts and descriptions of these rows taken out."""
        numbers = {name: getattr(self, name).copy() for name in ("amount", "proportion", "standing")}
        for values in numbers.values():
            values[rows] = np.nan
        text = self.text.of_row.copy()
        text[rows] = NO_WORDS
        return replace(self, text=replace(self.text, of_row=text), **numbers)

    def in_order(self) -> "EncodedRows":
        """By date and then by content, so that what is drawn from them never depends on a sheet's order."""
        parts = map(self.part, ("business", "amount", "side", "text", "proportion", "standing"))
        content = _hashed(sum(parts) + _hashed(_hashed(self.account) + self.weight.astype(np.int64)))
        of_voucher = np.zeros(self.voucher.max(initial=0) + 2, np.int64)
        np.add.at(of_voucher, self.voucher, _hashed(content + self.part("day")))
        order = np.argsort(content + np.where(self.voucher >= 0, of_voucher[self.voucher], 0))
        return self.take(order[np.argsort(np.nan_to_num(self.day[order], nan=-np.inf), kind="stable")])

    def keys(self, grouping: Grouping) -> Array:
        """(rows,) equal for the rows of one group, and for no group of another grouping."""
        keys, is_grouped = self.part("place"), np.True_
        for name in grouping:
            keys, is_grouped = keys + self.part(name), is_grouped & (self.part(name) != NO_KEY)
        return np.asarray((keys & ~ACCOUNT_BITS) * is_grouped)

    def members(self, by: Grouping | str | list[Grouping]) -> tuple[Array, Array]:
        """The row of each member, and its group's key; for a list of groupings, (groupings, members) keys.

        Under a grouping each row is a member. Under a bag each of its terms is; those of "values" are its features.
        """
        row = np.arange(len(self))
        if not isinstance(by, str):
            return row, np.array(list(map(self.keys, by))) if isinstance(by, list) else self.keys(by)
        if by == "values":
            row, keys = row.repeat(self.features.shape[1]), self.features.ravel()
        else:
            wording: TextColumn = getattr(self, by)
            row, term = wording.row_terms()
            keys = wording.term_key[term]
        return row, (keys.view(np.int64) + _hashed(self.part("place"), crc32(by.encode())).take(row)) & ~ACCOUNT_BITS

    def profiles(self) -> Array:
        """(rows,) equal for rows that differ only in the size of their amount, their date or their voucher."""
        return np.asarray(sum(map(self.part, ("place", "business", "name", "text", "side"))) + self.own)

    @property
    def own(self) -> Array:
        """(rows,) the account in which each row is counted, or -1."""
        return np.where(self.weight > 0, self.account, -1)

    def part(self, name: str) -> Array:
        """(rows,) keys of one thing that rows can have in common. A sum of parts is the key of their grouping."""
        if name not in self._parts:
            keys = self._unhashed(name)
            if keys.dtype == float:
                keys = np.where(np.isnan(keys), NO_KEY, 2 * keys + 1).astype(np.int64)
            self._parts[name] = _hashed(keys, crc32(name.encode())) * (keys != NO_KEY)
        return self._parts[name]

    @cached_property
    def _parts(self) -> dict[str, Array]:
        return {}

    def _unhashed(self, name: str) -> Array:
        """Hashes, which are 0 where a row lacks the part; or whole numbers as floats, which are then NaN."""
        if name in FEATURES:
            return np.asarray(self.features[:, FEATURES[name]].sum(axis=1) | 1)
        if name in BANDS_PER_DOUBLING:
            size = np.minimum(np.abs(self.amount), LARGEST)
            return np.asarray(np.sign(self.amount) * np.floor(1 + BANDS_PER_DOUBLING[name] * np.log2(1 + size)))
        makers: dict[str, Callable[[], Array]] = {
            "name": lambda: self.name.key[self.name.of_row],
            "text": lambda: self.text.key[self.text.of_row],
            "side": lambda: np.sign(self.amount),
            # Unsigned, so that a credit note meets its invoice.
            "amount": lambda: np.rint(100 * np.minimum(np.abs(self.amount), LARGEST)),
            "roundness": lambda: sum((self.amount % step == 0 for step in ROUND_AMOUNTS), 0 * self.amount),
            "proportion": lambda: self.proportion,
            "standing": lambda: self.standing,
            "day": lambda: np.floor(self.day),
            "month": lambda: np.floor(self.day / MONTH),
            "voucher": lambda: np.where(self.voucher >= 0, self.voucher, np.nan),
            "place": lambda: self.place.astype(float),
        }
        return makers[name]()


def _hashed(numbers: Array, salt: int = 1) -> Array:
    return mixed(numbers.view(np.uint64), np.full(1, salt << 32, np.uint64)).view(np.int64)


def _proportions(business: Array, voucher: Array, amount: Array) -> Array:
    """The band of each amount as a part of its business's largest on the voucher: a tax keeps its rate."""
    lines, count = group([pd.factorize(business)[0], voucher])
    size = np.abs(amount) + 0.01
    largest = np.zeros(count)
    np.fmax.at(largest, lines, size)
    band = np.rint(PROPORTIONS_PER_DOUBLING * np.log2(size / largest[lines]))
    return np.where((voucher < 0) | (np.bincount(lines)[lines] == 1), np.nan, band)


def _standings(voucher: Array, amount: Array) -> Array:
    """One number for about how many lines each row's voucher has, and how large the row is against their average."""
    size = np.abs(np.nan_to_num(amount)) + 0.01
    lines, total = (np.bincount(voucher + 1, of_line)[voucher + 1] for of_line in (None, size))
    standing = (len(TIMES_AVERAGE) + 1) * np.ceil(np.log2(lines)) + np.digitize(size * lines / total, TIMES_AVERAGE)
    return np.where((voucher < 0) | np.isnan(amount), np.nan, standing)


@dataclass(frozen=True, eq=False)
class Encoder:
    """Encodes the history and every later ledger alike."""

    features: Sequence[Feature]  # in the order of `EncodedRows.features`
    texts: Sequence[str]
    parties: Parties | None  # None where the first feature is no party: "Sales UK" and "Sales US" are two things

    def encode(self, ledger: Ledger, account: Array, weight: Array, place: Array | None = None) -> EncodedRows:
        columns = [feature.categories(ledger.features[feature.name]) for feature in self.features]
        if self.parties:
            named = columns[0].map(self.parties.key)
            keys = [text_hashes(named.values)[named.codes], *map(hashes, columns[1:])]
        else:
            keys = list(map(hashes, columns))
        keys = [mixed(np.full(1, n + 1, np.uint64), key) for n, key in enumerate(keys)]
        if len(keys) > MOST_FEATURES:
            keys[MOST_FEATURES - 1 :] = [np.sum(keys[MOST_FEATURES - 1 :], axis=0)]
        features = np.column_stack(keys)
        voucher = np.asarray(ledger.vouchers())
        return EncodedRows(
            features=features,
            is_filled=~np.column_stack(list(map(empty_cells, columns))),
            name=TextColumn.of(columns[0].map(bare_name) if self.parties else columns[0]),
            text=TextColumn.of(self._text(ledger)),
            amount=ledger.amount.astype(float, copy=False),
            day=ledger.day.astype(float, copy=False),
            voucher=voucher,
            proportion=_proportions(features.sum(axis=1), voucher, ledger.amount),
            standing=_standings(voucher, ledger.amount),
            place=np.zeros(len(ledger), np.int8) if place is None else place,
            account=account.astype(np.int64),
            weight=weight.astype(float),
        )

    def _text(self, ledger: Ledger) -> Column:
        """All of a row's descriptions as one."""
        columns = [ledger.texts[name] for name in self.texts if name in ledger.texts]
        if len(columns) < 2:
            return columns[0] if columns else Column.constant("", len(ledger))
        return tuples(columns).map(lambda cells: " ".join(map(text_of, cells)))


def places_in_voucher(ledger: Ledger) -> Array:
    """(rows,) each line's place by its side and its share of the voucher, whichever account it has. 0 is unknown."""
    size = np.nan_to_num(np.abs(ledger.amount))
    side = 2 * (ledger.voucher.astype(np.int64) + 1) + (ledger.amount < 0)
    totals, lines = (np.bincount(side, of_line, side.max(initial=0) + 2) for of_line in (size, size > 0))
    # The first that fits a line is its place. Only the last two go by the side, so a credit note is like its invoice.
    places = {
        "on no whole voucher": (ledger.voucher < 0) | ~np.isclose(totals[side], totals[side ^ 1], rtol=0.01),
        "a small part, as tax is": size < SMALL_PART * totals[side],
        "a large part": lines[side] > 1,
        "the sum of several lines": lines[side ^ 1] > 1,
        "the debit of two lines": ledger.amount > 0,
        "the credit of two lines": np.ones(len(ledger), bool),
    }
    return np.select(list(places.values()), list(np.arange(len(places), dtype=np.int8)))
