"""The columns that say which ledger row a line is about, on the review and on the sample."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from fpa_xl.engine import identity
from fpa_xl.engine.column import Array, Column
from fpa_xl.engine.ledger import Ledger
from fpa_xl.report.page import Field, link
from fpa_xl.state.lines import BOOKED, ROW, key_text
from fpa_xl.tables.grid import letters
from fpa_xl.tables.roles import Roles

STYLES = {identity.DATE: "date", identity.AMOUNT: "money"}


@dataclass(frozen=True, eq=False)
class LineFields:
    row: Field
    booked: Field
    content: dict[str, Field]
    keys: Column

    def headings(self) -> dict[str, str]:
        return {name: field.heading for name, field in self.content.items()}

    def links(self, sheet: str, row_column: int) -> Field:
        go = link(sheet, f"{letters(row_column)}{{row}}", "Go to row")
        return Field("LINK", Column(self.row.column.array(bool, np.int8), ["", go]), "link", 11)


def line_fields(
    ledger: Ledger, roles: Roles, rows: Array, before: identity.Lines | None, kept: Array, taken: Collection[str]
) -> LineFields:
    """`rows` are the ledger rows of all the lines. The last of these are the `kept` lines, which stay as they were."""
    current = rows[: len(rows) - len(kept)]
    content, booked = identity.content(ledger, current), ledger.account.take(current)
    rest, alike = identity.rest(ledger, current), identity.alike(ledger)[current]
    if before is not None and len(kept):
        for name, new in content.items():
            old = before.content[name].take(kept) if name in before.content else Column.constant("", len(kept))
            content[name] = Column.join([new, old])
        booked = Column.join([booked, before.booked.take(kept)])
        rest, alike = np.append(rest, before.rest[kept]), np.append(alike, before.alike[kept])
    named = {
        identity.ID: roles.id,
        identity.DATE: roles.date,
        identity.AMOUNT: "Amount" if roles.credit else roles.amount,
    }
    fields, used = {}, {heading.lower() for heading in taken}
    for name, column in content.items():
        heading = named.get(name, name)
        while heading.lower() in used:
            heading += " (ledger)"
        used.add(heading.lower())
        fields[name] = Field(heading, column, STYLES.get(name, "text"))
    numbers = Column.of_array(np.where(rows >= 0, ledger.rows[rows] + 1, 0)).map(lambda number: number or "")
    keys = Column.of(zip(rest.tolist(), alike.tolist())).map(lambda key: key_text(*key))
    return LineFields(Field(ROW, numbers, "row"), Field(BOOKED, booked), fields, keys)
