"""The kinds of value that options take. Each is read alike from a command line, a cell and a Python call."""

import calendar
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import Any

POINT_IN_TIME = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?")


@dataclass(frozen=True)
class Reader:
    read: Callable[[Any], Any]  # raises ValueError or TypeError; reading its own result changes nothing
    expects: str  # ends the sentence '"x" is not ...'
    metavar: str | None = None  # what --help calls the value
    words: Callable[[Any], Sequence[str]] = lambda value: [str(value)]  # a value as command-line words, one a flag
    repeats: bool = False
    choices: Sequence[str] = ()  # for a drop-down
    is_number: bool = False  # so that a cell may spell it as people write amounts


@dataclass(frozen=True)
class DateRange:
    """A run of days, both ends included."""

    name: str
    first: date
    last: date

    def __str__(self) -> str:
        return self.name


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float | PathLike):
        raise ValueError(value)
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _texts(value: Any) -> list[str]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return [_text(one) for one in (value if several else [value])]


def _number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def _size(value: Any) -> float:
    if (number := _number(value)) < 0:
        raise ValueError(value)
    return number


def _whole(value: Any) -> int:
    if not (number := _number(value)).is_integer():
        raise ValueError(value)
    return value if type(value) is int else int(number)


def _share(value: Any) -> float:
    text = str(value).strip().replace(",", ".")
    share = _size(text[:-1]) / 100 if text.endswith("%") else _size(text)
    if share > 1:
        raise ValueError(value)
    return share


def _pairs(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, Mapping):
        return [(_text(name), given) for name, given in value.items()]
    split = [text.partition("=") for text in _texts(value)]
    if not all(sign for _, sign, _ in split):
        raise ValueError(value)
    return [(name, given) for name, _, given in split]


def _values_by_column(value: Any) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, given in _pairs(value):
        found.setdefault(name, []).extend(_texts(given))
    return found


def _days(text: str) -> tuple[date, date]:
    """The first and the last day of a year, a month or a day."""
    if not (found := POINT_IN_TIME.fullmatch(text.strip())):
        raise ValueError(text)
    year, month, day = found.groups()
    first = date(int(year), int(month or 1), int(day or 1))
    last_month = int(month or 12)
    return first, date(first.year, last_month, int(day or calendar.monthrange(first.year, last_month)[1]))


def _period(value: Any) -> DateRange:
    if isinstance(value, DateRange):
        return value
    # Excel takes 2021-04, typed into a plain cell, for the first of April.
    name = f"{value:%Y-%m}" if isinstance(value, date) and value.day == 1 else _text(value).strip()
    start, _, end = name.partition("..")
    period = DateRange(name, _days(start)[0], _days(end or start)[1])
    if period.last < period.first:
        raise ValueError(value)
    return period


def _date(value: Any) -> date:
    if isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    first, last = _days(_text(value))
    if first != last:
        raise ValueError(value)
    return first


def one_of(choices: Sequence[str] | Mapping[str, str]) -> Reader:
    """A word in any letter case. With a mapping, each word stands for a value, which may be given in its place."""
    values = dict(choices) if isinstance(choices, Mapping) else {word: word for word in choices}
    known = values | {value: value for value in values.values()}

    def read(value: Any) -> str:
        if (word := " ".join(re.split(r"[\s_-]+", str(value).lower().strip()))) not in known:
            raise ValueError(value)
        return known[word]

    return Reader(read, "one of: " + ", ".join(f'"{word}"' for word in known), choices=list(values))


def _digits(number: float) -> list[str]:
    return [f"{number:.15g}"]


def pairs(form: str) -> Reader:
    """Names, each with a value. `form` is such as OLD=NEW."""
    return Reader(
        lambda value: {name: _text(other) for name, other in _pairs(value)},
        f"of the form {form}",
        form,
        words=lambda pairs: [f"{name}={other}" for name, other in pairs.items()],
        repeats=True,
    )


TEXT = Reader(_text, "a name", "NAME")
TEXTS = Reader(_texts, "a name or a list of names", words=list, repeats=True)
PATH = Reader(lambda value: Path(_text(value)), "a file's name", "FILE")
NUMBER = Reader(_number, "a plain number, such as 1250.5", "SUM", _digits, is_number=True)
SIZE = Reader(_size, "a plain number of 0 or more, such as 1250.5", "SUM", _digits, is_number=True)
WHOLE = Reader(_whole, "a whole number", "N", is_number=True)
COUNT = Reader(lambda value: _whole(_size(value)), "a whole number of 0 or more", "N", is_number=True)
SHARE = Reader(_share, "a share, such as 5% or 0.05", "RISK", _digits)
DATE = Reader(_date, "a date, such as 2021-12-31", "DATE")
PERIOD = Reader(_period, "a period, such as 2021, 2021-04 or 2021-04..2021-06")
VALUES_BY_COLUMN = Reader(
    _values_by_column,
    "of the form COLUMN=VALUE",
    "COLUMN=VALUE",
    words=lambda only: [f"{name}={value}" for name, values in only.items() for value in values],
    repeats=True,
)
