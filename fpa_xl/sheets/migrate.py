"""What formats 1 and 2 stored, turned into what today's readers expect. docs/architecture.md says what each had."""

import base64
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from fpa_xl.alerts.screen import ALERT_LABELS
from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.days import Span
from fpa_xl.core.grid import Grid
from fpa_xl.core.keys import empty_cells, text_of
from fpa_xl.model.policy import OwnRule, as_typed
from fpa_xl.options import BEST, BY_ROW
from fpa_xl.reading.parsing import Reading
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.review.carrying import Acceptance
from fpa_xl.review.terms import THIS_ROW, Subject
from fpa_xl.sheets.common.drawn import EMPTY, FORMULA
from fpa_xl.sheets.common.lines import StoredTable
from fpa_xl.sheets.common.marker import RECORD, SETTINGS, Marker
from fpa_xl.sheets.common.recipe import recipe

_REVIEW_HEADINGS = [
    *("CASE", "ROW", "LINK", "FINDING", "RISK", "BOOKED_ACCOUNT", "PREDICTED_ACCOUNT", "REASON", "STATUS"),
    *("VERDICT", "SCOPE", "CORRECT_ACCOUNT", "NOTE", "REVIEWER", "REVIEW_DATE", "EARLIER_VERDICT"),
    *(f"{name}_{place}" for place in (1, 2, 3) for name in ("SUGGESTION", "CONFIDENCE")),
    *("PRECEDENT", "DECISION_PATH", "REVERSED_BY_ROW"),
]
_REVIEW_HEADINGS_1 = [*_REVIEW_HEADINGS, "ACCOUNT_NUMBER", "LINES_DECIDED"]
_REVIEW_HEADINGS_2 = [
    *_REVIEW_HEADINGS,
    *("ROWS", "SUM", "PRECEDENT_1", "PRECEDENT_2", "PRECEDENT_3", "BOOKED_CODE", "PREDICTED_CODE", "AS_WRITTEN"),
    *("DECIDES_CASE", "DECIDED_ON_LINE", "OUTCOME", "MOVES_TO"),
]
_SAMPLE_NOTE_1 = re.compile(r"of the ([\d,]+) agreeing rows, drawn with seed (-?\d+)")
_HASH_DIGITS = 12  # of each case that a review of format 2 remembers


def review(table: StoredTable) -> StoredTable:
    marker, columns = table.marker, dict(table.columns)
    facts = dict(marker.facts)
    if marker.format >= 3:
        return table
    if marker.format == 1:
        facts |= {"ours": _REVIEW_HEADINGS_1, "features": {facts["roles"]["account"]: facts["roles"]["features"]}}
        if "SCOPE" in columns:  # an empty one meant this row, and no case
            unscoped = np.flatnonzero(empty_cells(table["SCOPE"]) & ~empty_cells(table["VERDICT"]))
            columns["SCOPE"] = table["SCOPE"].put(unscoped, Column.constant(THIS_ROW, len(unscoped)))
    else:
        facts["ours"] = [*_REVIEW_HEADINGS_2, *facts["ours"]]
        columns["AS_WRITTEN"] = table["AS_WRITTEN"].map(_as_written)
    in_period = table["STATUS"].array(lambda status: status != "in another period", bool)
    facts |= {"span": Span.of(table.lines().days[in_period]), "is_part": False, "salt": facts["sheet"]}
    # Of two verdicts on a whole case, the one higher in the ledger won. Now it is the one higher on the review.
    order = np.argsort(table.numbers("ROW"), kind="stable")
    return replace(
        table,
        columns={heading: column.take(order) for heading, column in columns.items()},
        keys=table.keys.take(order),
        marker=replace(marker, facts=facts),
    )


def _as_written(cell: Cell) -> Cell:
    try:
        written: dict[str, Any] = json.loads(cell)
        written.pop("partial", None)
    except (TypeError, ValueError, AttributeError):
        return ""
    return json.dumps(written | {"carried": "an earlier period"} if written.get("carried") else written)


def remembered(review_marker: Marker) -> list[Acceptance]:
    """Format 2 kept the accepted cases on the review, and not their amounts or words."""

    def cases(one: Mapping[str, Any]) -> list[Acceptance]:
        subject = Subject(alert=one["about"]) if one["about"] in ALERT_LABELS else Subject(column=one["about"])
        digits = (one["cases"][at : at + _HASH_DIGITS] for at in range(0, len(one["cases"]), _HASH_DIGITS))
        return [
            Acceptance(subject, tuple(one["features"]), int(case, 16), one["verdict"], one["source"]) for case in digits
        ]

    return [case for one in review_marker.facts.get("remembered", ()) for case in cases(one)]


def sample(table: StoredTable, grid: Grid) -> StoredTable:
    """Format 1 always drew by row, and gave its population and seed only in the note above the table."""
    facts = {"undrawn": "", **table.marker.facts}
    if "plan" not in facts:
        drawn = table["DRAWN"].cells().count("yes")
        note = " ".join(text_of(cell) for row in range(table.marker.row) for cell in grid.row(row))
        found = _SAMPLE_NOTE_1.search(note)
        rows, seed = (int(found[1].replace(",", "")), int(found[2])) if found else (drawn, 0)
        plan, strata = {"by": BY_ROW, "size": drawn, "seed": seed}, [{"currency": "", "rows": rows}]
        facts |= {"plan": plan, "strata": strata, "only_agreeing": True, "months": ""}
    return replace(table, marker=replace(table.marker, facts=facts))


def model(data: dict[str, Any], marker: Marker) -> dict[str, Any]:
    """Format 1 stored only the features, the tree and the counts. Format 2's team model had no counter lines."""
    if marker.format > 1:
        return data | {"ledgers": [{"counter": [], **ledger} for ledger in data["ledgers"]]}
    names = [one["name"] for one in data["features"]]
    numeric = [one["name"] for one in data["features"] if one["edges"] is not None]
    roles = Roles(account=data["account"], features=names, date=data["date"], numeric=numeric)
    empty: dict[str, Any] = {"amounts": [], "texts": [], "reversed_accounts": [], "ledgers": [], "chart": {}}
    return empty | data | recipe(roles, Reading()) | {"method": BEST, "origin": {}}


def own_rule(cells: Mapping[str, Cell], marker: Marker) -> dict[str, Cell]:
    """A line of own rules, by heading. Before format 3, a column MONEY was the ledger's.

    In format 1 a star was a star, as in the merchant "SQ *CAFE". A rule that was in use then keeps its meaning.
    """
    is_literal = marker.format == 1 and cells.get("RULE", "") != ""
    renamed = {"MONEY": "Money"} if marker.format < 3 else {}
    return {renamed.get(heading, heading): as_typed(cell) if is_literal else cell for heading, cell in cells.items()}


def earlier_forms(rule: OwnRule) -> tuple[OwnRule, OwnRule]:
    """As format 1 may have adopted it: with no column; and, after "Books are right", as the only right account."""
    return replace(rule, column=""), replace(rule, column="", allows=False)


def drawn_json(text: str) -> str:
    """Format 2 packed the whole of FPA Drawn."""
    return text if text.startswith("{") else zlib.decompress(base64.b64decode(text)).decode()


# All that format 1 drew outside its lines of running text. None of this can change any more.
_TITLE_1 = re.compile(
    r"(Audit of|Draft journal for|Sample of) .+|Coding rules|Settings"
    r"|Findings|Notes|Tie-out|Comparison|Review results|Features|Accounts|Model quality|Rows set aside"
    r"|Unclear rules|Lone rows in the history|Rules|General|Columns|Chart changes|Closed accounts|Own rules"
    r"|Net effect by account|Confirmed, but with no entry"
)
_CONTENTS_1 = "Further down:"  # followed by links
_TABLE_WIDTHS_1 = {  # by first heading; None reaches to the marker
    "Finding": 4,
    "Rows under the headings": 4,
    "Booked account": 6,
    "Feature": 4,
    "Account": 5,
    "Why": 4,
    "No.": 5,
    "Row": 3,
    "Rule": 5,
    "ENTRY": 9,
    "Setting": 4,
    "Column": 6,
    "In column": 3,
    "Closed account": 1,
    "ACCOUNT": None,
}
CHARTS_1 = [
    "Rows by booked account",
    *(f"The {number} accounts with the most inconsistent rows" for number in range(14)),
]
_HIDDEN_LISTS = 3  # of the drop-downs in FPA Settings, in the columns after the marker


def cells_drawn_unrecorded(grid: Grid, marker: Marker, sums: Array) -> Array:
    """A mask of the (rows, columns) checksums. Format 1 had no FPA Drawn, so only its layout shows what we drew."""
    filled = sums != EMPTY
    ours = np.zeros(sums.shape, bool)
    is_list = "content" in marker.facts  # each of its lines has a key under the marker
    _mark_page(ours[: marker.row if is_list else grid.height, : marker.column], grid, marker, sums)
    if is_list:
        ours[marker.row :, : marker.column + 1] = filled[marker.row :, marker.column, None]
    elif marker.facts["kind"] == SETTINGS:
        ours[:, marker.column] = True
        for column in range(marker.column + 1, min(marker.column + 1 + _HIDDEN_LISTS, sums.shape[1])):
            ours[marker.row + 1 :, column] = np.logical_and.accumulate(filled[marker.row + 1 :, column])
    ours[marker.row, marker.column] = True
    return ours


def _mark_page(ours: Array, grid: Grid, marker: Marker, sums: Array) -> None:
    """A page has titles, text that is merged across it, and tables, all from its first column."""
    height, width = ours.shape
    if not width:
        return
    text_rows = {area.top for area in grid.merged if area.left == 0 and area.right >= min(width - 1, 3)}
    table_width = 0
    for row in range(height):
        first = text_of(grid.columns[0][row])
        filled = sums[row, :width] != EMPTY
        if table_width and filled[:table_width].sum() >= min(2, table_width) and row not in text_rows:
            ours[row, :table_width] = True
            continue
        table_width = 0
        if row in text_rows or _TITLE_1.fullmatch(first):
            ours[row, 0] = True
        elif first == _CONTENTS_1:
            ours[row] = (sums[row, :width] == FORMULA) if grid.formulas else True
            ours[row, 0] = True
        elif marker.format == 1 and marker.facts["kind"] != RECORD:
            table_width = (_TABLE_WIDTHS_1[first] or width) if first in _TABLE_WIDTHS_1 else 0
        elif filled[0] and filled.sum() > 1:
            table_width = width
        ours[row, :table_width] = True
