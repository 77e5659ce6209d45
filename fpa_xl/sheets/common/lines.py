"""What the review, the sample and the record share: lines that name a ledger row, and reading them back."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.grid import Grid, letters
from fpa_xl.core.groups import tuples
from fpa_xl.core.keys import Vocabulary, empty_cells, is_empty, key_of, text_of
from fpa_xl.core.party import stable_part
from fpa_xl.errors import Refusal
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.reading.table import Table
from fpa_xl.review import identity
from fpa_xl.review.identity import RecordedRows
from fpa_xl.sheets.common.marker import Marker
from fpa_xl.sheets.layout.page import Field, link
from fpa_xl.sheets.layout.sheet import Styled

ROW, BOOKED = "ROW", "BOOKED_ACCOUNT"
KEY = re.compile(r"k([0-9a-f]{1,8})-(\d{1,9})")  # `RecordedRows.rest` and `RecordedRows.alike`
STYLES = {identity.DATE: "date", identity.AMOUNT: "money"}


def spelled(cell: Cell, words: Sequence[str]) -> Cell:
    """One of our words however it was typed; anything else as it was."""
    return next((word for word in words if key_of(word) == key_of(cell)), "" if is_empty(cell) else cell)


@dataclass(frozen=True, eq=False)
class StoredTable:
    """The marker is the heading of a hidden column, so that sorting the table keeps each line's key with it."""

    columns: Mapping[str, Column]
    keys: Column
    marker: Marker
    title: str  # of the sheet, as a refusal names it

    @classmethod
    def of(cls, grid: Grid, marker: Marker) -> "StoredTable":
        body = slice(marker.row + 1, None)
        columns: dict[str, Column] = {}
        # A person's own Table to the right of ours is no part of it.
        beside = {at for area in grid.tables if area.left > marker.column for at in range(area.left, area.right + 1)}
        for at, heading in enumerate(map(text_of, grid.row(marker.row))):
            if at != marker.column and at not in beside:
                name = heading if heading and heading not in columns else f"{heading or 'Column'} {letters(at)}"
                column = grid.columns[at].take(body)
                if heading or not all(map(is_empty, column.values)):
                    columns[name] = column
        return cls(columns=columns, keys=grid.columns[marker.column].take(body), marker=marker, title=grid.title)

    def __getitem__(self, heading: str) -> Column:
        return self.columns.get(heading) or Column.constant("", len(self.keys))

    def require(self, headings: Iterable[str]) -> None:
        """For columns without which what was typed would mean something else."""
        for heading in headings:
            if heading not in self.columns:
                raise Refusal(f'{self.title} has lost its heading "{heading}". Put it back, with its column.')

    def numbers(self, heading: str) -> Array:
        """Whole numbers, also where they were typed as text; 0 for anything else."""
        keys = self[heading].map(key_of)
        return keys.array(lambda key: int(key) if key.isdecimal() and len(key) < 10 else 0, np.int64)

    def extras(self, ours: Collection[str]) -> list[str]:
        """Columns that the user has added."""
        known = {*ours, *self.marker.facts.get("content", {}).values()}
        return [heading for heading in self.columns if heading not in known]

    def typed(self, headings: Collection[str]) -> list[int]:
        """The lines with something under any of these headings."""
        filled = [~empty_cells(self[heading]) for heading in headings]
        return np.flatnonzero(np.any(filled, axis=0)).tolist()

    def lines(self) -> RecordedRows:
        keys = self.keys.map(lambda cell: KEY.fullmatch(str(cell)))
        facts = self.marker.facts
        roles = facts.get("roles", {})
        return RecordedRows(
            content={name: self[heading] for name, heading in facts["content"].items() if heading in self.columns},
            booked=self[BOOKED],
            row=self.numbers(ROW) - 1,
            rest=keys.array(lambda key: int(key[1], 16) if key else 0, np.uint64),
            alike=keys.array(lambda key: int(key[2]) if key else 0, np.int64),
            headings={f":{role}": roles[role] for role in ("id", "date", "amount") if roles.get(role)},
            as_exported=self.marker.format == 1,
        )


def stand_ins(lines: RecordedRows, table: Table, roles: Roles) -> Array:
    """(lines,) whether the party is of our making: a journal's line with none gets its text and side as one."""
    text = roles.journal.stand_in if roles.journal else ""
    if text in ("", roles.party):
        return np.zeros(len(lines), bool)
    known = Vocabulary(table.column(roles.party).values)

    def is_ours(cells: tuple[Cell, Cell]) -> bool:
        party, said = cells  # an earlier period's party may well be missing from this export
        return known.code(party) < 0 and key_of(identity.without_side(party)) in ("", key_of(stable_part(said)))

    return tuples([lines.cells(roles.party), lines.cells(text)]).array(is_ours, bool)


@dataclass(frozen=True, eq=False)
class LineFields:
    """`RecordedRows` as the columns of a sheet."""

    row: Field
    booked: Field
    content: dict[str, Field]
    keys: Column  # to stand under the marker

    @classmethod
    def of(cls, lines: RecordedRows, table: Table, roles: Roles, taken: Collection[str]) -> "LineFields":
        """A ledger's heading that is `taken` by a column of ours is set apart from it."""
        by_role = {
            identity.CURRENCY: roles.currency or "Currency",
            identity.ID: roles.id,
            identity.DATE: roles.date,
            identity.AMOUNT: "Amount" if roles.credit else roles.amount,
        }
        used = {heading.lower() for heading in taken}
        content: dict[str, Field] = {}
        for name, column in lines.content.items():
            if name == roles.party and len(ours := np.flatnonzero(stand_ins(lines, table, roles))):
                column = column.put(ours, column.take(ours).map(partial(Styled, style="unseen"))).take(slice(None))
            heading = by_role.get(name, name)
            if name == identity.CURRENCY and heading in content:  # it is a feature too, and stands only once
                content[name] = content[heading]
                continue
            while heading.lower() in used:
                heading += " (ledger)"
            used.add(heading.lower())
            content[name] = Field(heading, column, STYLES.get(name, "text"))
        return cls(
            row=Field(ROW, Column.of_array(lines.row + 1).map(lambda number: number or ""), "row"),
            booked=Field(BOOKED, lines.booked),
            content=content,
            keys=Column.of(zip(lines.rest.tolist(), lines.alike.tolist())).map(lambda key: f"k{key[0]:x}-{key[1]}"),
        )

    def headings(self) -> dict[str, str]:
        return {name: field.heading for name, field in self.content.items()}

    def links(self, sheet: str) -> Field:
        """For a table whose first column is ROW."""
        go = link(sheet, "A{row}", "Go to row")
        has_row = self.row.column.array(bool, np.int8)
        return Field("LINK", Column(has_row, ["", go]), "link", 11)
