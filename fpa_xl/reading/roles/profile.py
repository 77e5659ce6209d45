"""The evidence for a column's role: what its content looks like, and how it goes with the other columns."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from fpa_xl.core.column import Array, BadCell, Cell, Column
from fpa_xl.core.groups import first_rows, group
from fpa_xl.core.keys import bare, empty_cells, empty_values, key_of, text_of
from fpa_xl.reading.amounts import is_amount
from fpa_xl.reading.dates import is_date, is_moment
from fpa_xl.reading.roles.headings import FIRST_UNSPACED, MONEY_WORDS, SIDE_WORDS, meanings

SAMPLE = 400
EXAMPLES = 3
GOLDEN_RATIO = (1 + 5**0.5) / 2
MANY = 30  # rows or values; with fewer, a column in which none repeats proves nothing
FEW = 20  # values, as a list of kinds has
FOLLOWS, FIXED = 0.8, 0.95  # how well one column determines another that goes with it, and one that it fixes
SOME, MOST, DATED, NEARLY_ALL = 0.2, 0.5, 0.8, 0.9  # shares of a column's cells; DATED makes it one of dates
LISTED, VARIED, REPEATING, UNIQUE = 0.05, 0.3, 0.5, 0.8  # steps of `variety`, from a short list of codes to ids
COMPARED, REWORDED = 200_000, 20_000  # rows that tell how two columns go together; fewer where cells are changed first


@dataclass(frozen=True)
class Profile:
    """`rows` and `distinct` leave out empty cells. The shares are of cells from the whole length of the column."""

    rows: int
    distinct: int
    odd_ones: int  # rows without the commonest value, an empty one included
    filled: float
    numbers: float
    fractions: float
    dates: float
    moments: float  # times of day, and months
    digits: float
    words: float  # to a cell
    letters: float  # to a cell, digits included
    even_width: bool  # as codes have, and quantities do not
    padded: bool

    @property
    def variety(self) -> float:
        return self.distinct / max(self.rows, 1)

    @property
    def is_prose(self) -> bool:
        return self.variety > REPEATING and self.words >= 2


def scattered(size: int, wanted: int) -> Array:
    """So many places below `size`, in order. Even steps would fall on the same line of every voucher."""
    if size <= wanted:
        return np.arange(size)
    return np.unique((np.arange(wanted) * GOLDEN_RATIO % 1 * size).astype(np.int64))


def profile(column: Column) -> Profile:
    counts = column.counts()
    blank = empty_values(column.values)
    if BadCell in set(map(type, column.values)):
        blank |= [type(value) is BadCell for value in column.values]
    codes = column.codes[~blank[column.codes]] if counts[blank].any() else column.codes
    sampled, times = np.unique(codes[scattered(len(codes), SAMPLE)], return_counts=True)
    cells = [column.values[code] for code in sampled.tolist()]
    texts = [text_of(cell).strip() for cell in cells]
    numbers = [is_amount(cell) for cell in cells]

    def mean(of_each_value: Iterable[float]) -> float:
        return float(np.fromiter(of_each_value, float, len(cells)) @ times / max(times.sum(), 1))

    widths = np.bincount(np.array([len(text.partition(".")[0]) for text in texts], int), times, minlength=1)
    return Profile(
        rows=len(codes),
        distinct=int(np.count_nonzero(counts[~blank])),
        odd_ones=len(column) - int(counts.max(initial=0)),
        filled=len(codes) / max(len(column), 1),
        numbers=mean(numbers),
        fractions=mean(number and not text.removesuffix(".0").isdecimal() for number, text in zip(numbers, texts)),
        dates=mean(map(is_date, cells)),
        moments=mean(map(is_moment, cells)),
        digits=mean(any(map(str.isdigit, text)) for text in texts),
        words=mean(map(_word_count, texts)),
        letters=mean(map(len, texts)),
        even_width=bool(widths.max() >= NEARLY_ALL * times.sum()),
        padded=any(text[:1] == "0" and text[1:2].isdecimal() for text in texts),
    )


def _word_count(text: str) -> int:
    """Chinese and Japanese have no spaces, and about three characters to a word."""
    spaced = len(text.split())
    return spaced if text.isascii() else max(spaced, sum(letter > FIRST_UNSPACED for letter in text) // 3)


def categories(column: Column) -> Column:
    """Keys for an evenly spread part of the rows."""
    part = column if len(column) <= COMPARED else column.take(scattered(len(column), COMPARED))
    return part.map(lambda cell: bare(key_of(cell))).merged()


class Survey:
    """What each column's heading says, and what its content looks like."""

    def __init__(self, periods: Sequence[Mapping[str, Column]], has_current: bool = False) -> None:
        """With `has_current`, the first period is the audited one. All others are history."""
        self.history = history = _joined(periods[has_current:])
        self.current = periods[0] if has_current else history
        self.columns = {**self.current, **history}  # in the current order, with the history's content
        self.profiles = {name: profile(column) for name, column in self.columns.items()}
        self.said = {name: meanings(name) for name in self.columns}
        self.keys = cache(lambda name: categories(self.columns[name]))

    def about(self, name: str) -> tuple[Profile, frozenset[str]]:
        return self.profiles[name], self.said[name]

    def is_shared(self, name: str) -> bool:
        return name in self.history and name in self.current

    def determines(self, cause: str, effect: str) -> float:
        """From 0 to 1: how much of the error in guessing one column of the history is gone once another is known."""
        known, guessed = self.keys(cause), self.keys(effect)
        pair, pairs = group([known.codes, guessed.codes])
        most = np.zeros(len(known.values), np.int64)
        np.maximum.at(most, known.codes[first_rows(pair, pairs)], np.bincount(pair))
        blind = guessed.counts().max(initial=0)
        return float((most.sum() - blind) / max(len(guessed) - blind, 1))

    def predicts(self, cause: str, effect: str, change: Callable[[Cell], Cell] = str) -> float:
        """Like `determines`, on the rows that have the effect, and with the cause's cells so changed.

        Each row is left out of its own guess, so rare values score nothing.
        """
        rows = np.flatnonzero(~empty_cells(self.history[effect]))
        rows = rows[scattered(len(rows), REWORDED)]
        known, guessed = map(categories, (self.history[cause].take(rows).map(change), self.history[effect].take(rows)))
        pair, _ = group([known.codes, guessed.codes])
        agreeing = float(np.mean((np.bincount(pair)[pair] - 1) / np.maximum(known.counts()[known.codes] - 1, 1)))
        by_chance = float(np.sum((guessed.counts() / len(rows)) ** 2))
        return max(0, agreeing - by_chance) / max(1 - by_chance, 1e-9)

    def distinct(self, name: str, change: Callable[[Cell], Cell] = str) -> int:
        """How many different values a column of the history has, once its cells are so changed."""
        return len(set(map(change, self.history[name].take(scattered(len(self.history[name]), REWORDED)).values)))

    def mirrors(self, one: str, other: str) -> bool:
        """Whether each value of one goes with one value of the other, as a code does with its name."""
        return min(self.determines(one, other), self.determines(other, one)) > FIXED

    def spells(self, name: str, account: str) -> bool:
        """Whether a column holds the account's code, or one end of it."""
        rows = scattered(len(self.keys(name)), SAMPLE)
        pairs = [pair for pair in zip(*(self.keys(one).take(rows).cells() for one in (name, account))) if all(pair)]
        inside = sum(
            code.startswith(value) or (len(value) > 3 and code.endswith(value)) or (len(code) > 2 and code in value)
            for value, code in pairs
        )
        return len({value for value, _ in pairs}) > 1 and inside > NEARLY_ALL * len(pairs)

    def is_quantity(self, name: str) -> bool:
        """Whether a column's numbers measure something. Codes are numbers too, but their order means nothing."""
        content, said = self.about(name)
        if content.numbers < FIXED or content.padded or said & {"code", "account", "id"} and "amount" not in said:
            return False
        # Codes with a point, such as 6601.10, are of one width and repeat.
        is_fractional = content.fractions > VARIED and content.variety > REPEATING
        is_spread = content.distinct > FEW and (is_fractional or not content.even_width and "feature" not in said)
        return bool(said & {"amount", "measure"}) or is_spread

    def holds_money(self, name: str) -> bool:
        content, said = self.about(name)
        if {"debit", "credit"} <= said and content.distinct <= 2:
            return False  # a flag, such as 40 or 50
        if said & {"account", "code", "kind"} and not (said & MONEY_WORDS and content.fractions > SOME):
            return False
        if said & {"amount", "debit", "credit"} or said & {"in", "out"} and not said & {"feature", "period", "date"}:
            # A history may happen to have no credits, where this period has some.
            may_be_empty = bool(said & SIDE_WORDS or "main amount" not in said) and not said & {"currency", "id"}
            return content.numbers >= MOST if content.rows else may_be_empty
        if said & {"id", "serial", "feature", "measure", "period", "date"} or content.numbers < NEARLY_ALL:
            return False
        # Whole numbers that never repeat are more likely a running number.
        is_whole_money = self.is_quantity(name) and VARIED < content.variety < 1
        return content.fractions > SOME and content.variety > LISTED or is_whole_money

    def recurs(self, name: str) -> float:
        """The share of this period's rows whose value the history has too; 1 where that cannot be told."""
        if self.current is self.history or not self.is_shared(name):
            return 1
        keys = categories(self.current[name])
        seen = set(self.keys(name).values) - {""}
        filled = keys.array(bool, bool).sum()
        return float(keys.array(seen.__contains__, bool).sum() / filled) if filled else 1

    def examples(self, name: str) -> str:
        """A few of the column's commonest values, to show in a question."""
        column = self.columns[name]
        commonest = (text_of(column.values[code]).strip() for code in np.argsort(-column.counts())[: EXAMPLES + 1])
        return ", ".join([" ".join(text.split())[:30] for text in commonest if text][:EXAMPLES])

    def parties(self) -> list[str]:
        """The history's columns whose heading names a supplier, customer or payee, the most telling first."""

        def fits(name: str) -> bool:
            content, said = self.about(name)
            is_about_one = said & {"kind", "parent", "date", "amount", "currency", "dimension"}
            is_their_number = "id" in said and content.variety > UNIQUE
            return "party" in said and bool(content.rows) and not is_about_one and not is_their_number

        def rank(name: str) -> tuple[bool, bool, bool, int]:
            content = self.profiles[name]
            is_name = content.numbers < MOST and not self.said[name] & {"code", "bank"}
            return content.distinct > 1, is_name, "customer" not in self.said[name], content.distinct

        return sorted(sorted(filter(fits, self.history)), key=rank, reverse=True)


def _height(columns: Mapping[str, Column]) -> int:
    return len(next(iter(columns.values()), ()))


def usual_headings(periods: Sequence[Mapping[str, Column]]) -> list[str]:
    """The columns that at least half of all rows have. One odd file does not take a column from all."""
    rows = {name: sum(len(one[name]) for one in periods if name in one) for columns in periods for name in columns}
    return [name for name in rows if 2 * rows[name] >= sum(map(_height, periods))]


def _joined(periods: Sequence[Mapping[str, Column]]) -> dict[str, Column]:
    """Several periods as one. A column is empty in those that lack it."""
    if len(periods) == 1:
        return dict(periods[0])
    blanks = [Column.constant("", size) for size in map(_height, periods)]
    return {
        name: Column.join([columns.get(name, blank) for columns, blank in zip(periods, blanks)]).merged()
        for name in usual_headings(periods)
    }
