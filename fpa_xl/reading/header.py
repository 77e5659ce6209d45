"""Finding the headings among a sheet's titles and data."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fpa_xl.core.column import Array, Cell
from fpa_xl.core.grid import Grid
from fpa_xl.core.keys import heading_key, is_empty, key_of, text_of
from fpa_xl.errors import Refusal
from fpa_xl.reading.amounts import is_amount
from fpa_xl.reading.dates import is_date
from fpa_xl.reading.roles.headings import meanings

SPACED_OUT = re.compile(r"^([^\W\d] ){3,}\w$")  # as printed reports have it: T o t a l
LOOKED_AT = 200  # rows that hold something
LONGEST_HEADING = 50  # characters


@dataclass(frozen=True)
class Header:
    row: int  # the lower, if the headings take two rows
    headings: list[str]  # for every column of the grid; "" where there is none
    aliases: list[str]  # a second name by which the user may know each


class _Top:
    """The first rows of a sheet, and how much each looks like headings."""

    def __init__(self, grid: Grid, rows: list[int]) -> None:
        self.cells = {row: grid.row(row) for row in rows}
        self.keys = {row: tuple(map(key_of, cells)) for row, cells in self.cells.items()}
        self.filled = {row: {n for n, key in enumerate(keys) if key} for row, keys in self.keys.items()}
        self.typed = {row: {n for n in self.filled[row] if _is_typed(cells[n])} for row, cells in self.cells.items()}
        self.worded = {row: self.filled[row] - self.typed[row] for row in rows}
        # Titles can outnumber the rows of a short table, so the wider rows say which columns it has.
        widest = sorted(map(len, self.filled.values()))[-min(2, len(rows))]
        wide = [row for row in rows if 2 * len(self.filled[row]) > widest]
        filled = Counter(n for row in wide for n in self.filled[row])
        typed = Counter(n for row in wide for n in self.typed[row])
        self.dense = {n for n in filled if 2 * filled[n] >= len(wide)}
        self.numeric = {n for n in typed if 2 * typed[n] >= len(wide) - 2}
        self.seen = Counter(pair for keys in set(self.keys.values()) for pair in enumerate(keys))
        self.repeats = Counter(self.keys.values())

    def is_wide(self, row: int) -> bool:
        return len(self.filled[row] & self.dense) >= max(min(2, len(self.dense)), len(self.dense) / 2)

    def is_data(self, row: int) -> bool:
        """A third of its cells are numbers, dates or values that recur below, and few are words for headings."""
        recurring = sum(self.seen[n, self.keys[row][n]] > 1 for n in self.worded[row])
        cells = len(self.filled[row])
        return 3 * (len(self.typed[row]) + recurring) > cells and 2 * self.known(row) <= cells

    def known(self, row: int) -> int:
        short = (self.cells[row][n] for n in self.worded[row] if len(self.keys[row][n]) < LONGEST_HEADING)
        return sum(bool(meanings(cell)) and not text_of(cell).rstrip().endswith(":") for cell in short)

    def contrast(self, row: int) -> int:
        """Words over numbers or dates are the surest sign of a heading."""
        return len(self.numeric & self.worded[row])

    def score(self, row: int) -> float:
        return len(self.filled[row] & self.dense) + self.contrast(row) - len(self.typed[row]) + self.known(row) / 2

    def is_second_line(self, upper: int, lower: int) -> bool:
        if upper not in self.cells or lower not in self.cells or self.typed[upper] or self.typed[lower]:
            return False
        if min(len(self.filled[upper]), len(self.filled[lower])) < 2 or self.is_data(lower):
            return False
        # With no numbers to go by, only gaps in the upper row show that the lower one is not the first of the data.
        completes = 2 * self.known(lower) > len(self.filled[lower]) and not self.dense <= self.filled[upper]
        return self.contrast(lower) > 0 or completes


@lru_cache(4096, typed=True)  # the top rows repeat the same few categories
def _is_typed(cell: Cell) -> bool:
    return is_amount(cell) or is_date(cell)


def find_header(grid: Grid, filled: Array, named: Collection[str] = ()) -> Header:
    """`filled` counts each row's cells; `named` are headings that the user has mentioned."""
    rows = np.flatnonzero(filled)[:LOOKED_AT].tolist()
    if not rows:
        raise Refusal(f"{grid.title} is empty.")
    if grid.header is not None:
        return Header(grid.header, _texts(grid, grid.header), _texts(grid, grid.header))
    top = _Top(grid, rows)
    wanted = {heading_key(name) for name in named}
    candidates = {}
    data_rows = 0
    for row in filter(top.is_wide, rows):
        mentioned = len(wanted & set(map(heading_key, top.cells[row])))
        if mentioned or not top.is_data(row):
            candidates[row] = top.score(row) + 2 * mentioned
        # In a table of words alone, a row that looks like headings may be the first of many such.
        data_rows = data_rows + 1 if top.is_data(row) or top.repeats[top.keys[row]] > 1 else 0
        if data_rows == 3 and candidates:
            break
    if not candidates:
        raise Refusal(f"{grid.title} has no row of headings above its data. Add one that names each column.")
    best = max(candidates.values())
    # Among words alone, the first full row with rows right under it wins unless a later one is clearly better.
    full = [row for row in candidates if not top.numeric and top.dense <= top.filled[row] and row + 1 in top.cells]
    row = next(row for row, score in candidates.items() if score >= (best - 1 if row in full else best))
    if top.is_second_line(row, row + 1):
        row += 1
    lower = _texts(grid, row)
    if not top.is_second_line(row - 1, row) or any(text_of(cell).rstrip().endswith(":") for cell in top.cells[row - 1]):
        return Header(row, lower, lower)
    if top.dense <= top.filled[row - 1] and top.known(row - 1) > top.known(row) + 1:  # the lower row gives units
        return Header(row, _texts(grid, row - 1), _texts(grid, row - 1))
    return _two_rows(grid, row, lower)


def _texts(grid: Grid, row: int) -> list[str]:
    return [SPACED_OUT.sub(lambda word: word[0][::2], " ".join(text_of(cell).split())) for cell in grid.row(row)]


def _two_rows(grid: Grid, row: int, lower: list[str]) -> Header:
    """The lower heading stands alone where it can; the upper one fills a gap or tells two apart."""
    upper = _texts(grid, row - 1)
    for n in range(1, len(upper)):
        if not upper[n] and not is_empty(lower[n]) and not is_empty(lower[n - 1]):
            upper[n] = upper[n - 1]  # a caption over several columns, merged or not
    both = [" ".join(dict.fromkeys(filter(None, pair))) for pair in zip(upper, lower)]
    times = Counter(map(heading_key, lower))
    vague = {"", *(name for name in lower if set() < meanings(name) <= {"code", "name", "kind", "parent", "cost kind"})}
    names = [full if times[heading_key(name)] > 1 or name in vague else name for full, name in zip(both, lower)]
    return Header(row, names, both)
