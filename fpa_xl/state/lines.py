"""Reading back a table of ours: the review, the sample or the record."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from fpa_xl.engine.column import Array, Column
from fpa_xl.engine.identity import Lines
from fpa_xl.engine.keys import is_empty, text_of
from fpa_xl.state.marker import Marker
from fpa_xl.tables.grid import Grid, letters

ROW, BOOKED = "ROW", "BOOKED_ACCOUNT"
KEY = re.compile(r"k([0-9a-f]{1,8})-(\d{1,9})")


def key_text(rest: int, alike: int) -> str:
    return f"k{rest:x}-{alike}"


@dataclass(frozen=True, eq=False)
class StoredTable:
    """The marker is the heading of a hidden column, so that sorting the table keeps each line's key with it."""

    columns: Mapping[str, Column]
    keys: Column
    marker: Marker

    @classmethod
    def of(cls, grid: Grid, marker: Marker) -> "StoredTable":
        body, columns = slice(marker.row + 1, None), {}
        for at, heading in enumerate(map(text_of, grid.row(marker.row))):
            if at != marker.column:
                name = heading if heading and heading not in columns else f"{heading or 'Column'} {letters(at)}"
                column = grid.columns[at].take(body)
                if heading or not all(map(is_empty, column.values)):
                    columns[name] = column
        return cls(columns, grid.columns[marker.column].take(body), marker)

    def __getitem__(self, heading: str) -> Column:
        return self.columns.get(heading) or Column.constant("", len(self.keys))

    def numbers(self, heading: str) -> Array:
        return self[heading].array(lambda cell: cell if type(cell) in (int, float) else 0, np.int64)

    def extras(self, ours: Collection[str]) -> list[str]:
        """Columns that the user has added."""
        known = {*ours, *self.marker.facts.get("content", {}).values()}
        return [heading for heading in self.columns if heading not in known]

    def typed(self, headings: Collection[str]) -> list[int]:
        filled = [~self[heading].array(is_empty, bool) for heading in headings]
        return np.flatnonzero(np.any(filled, axis=0)).tolist()

    def lines(self) -> Lines:
        keys = self.keys.map(lambda cell: (int(m[1], 16), int(m[2])) if (m := KEY.fullmatch(str(cell))) else (0, 0))
        content = {
            name: self[heading] for name, heading in self.marker.facts["content"].items() if heading in self.columns
        }
        rest, alike = keys.array(lambda key: key[0], np.uint64), keys.array(lambda key: key[1], np.int64)
        return Lines(content, self[BOOKED], self.numbers(ROW) - 1, rest, alike)
