"""The verdicts and notes on a review sheet."""

from collections.abc import Sequence
from datetime import date

from fpa_xl.engine.column import Cell
from fpa_xl.engine.keys import is_empty, key_of
from fpa_xl.engine.verdicts import SCOPES, VERDICTS, Entry, Review
from fpa_xl.state.lines import BOOKED, ROW, StoredTable

TYPED = {
    "VERDICT": "verdict",
    "SCOPE": "scope",
    "CORRECT_ACCOUNT": "correct_account",
    "NOTE": "note",
    "REVIEWER": "reviewer",
    "REVIEW_DATE": "date",
    "EARLIER_VERDICT": "earlier",
}
ADVICE = [f"{name}_{place}" for place in (1, 2, 3) for name in ("SUGGESTION", "CONFIDENCE")]
HEADINGS = (
    *("CASE", ROW, "LINK", "FINDING", "RISK", BOOKED, "PREDICTED_ACCOUNT", "REASON", "STATUS", "PRECEDENT"),
    *("DECISION_PATH", "REVERSED_BY_ROW", "ACCOUNT_NUMBER", "LINES_DECIDED", *ADVICE, *TYPED),
)


def spelled(cell: Cell, words: Sequence[str]) -> Cell:
    """One of our words however it was typed; anything else as it was."""
    return next((word for word in words if key_of(word) == key_of(cell)), "" if is_empty(cell) else cell)


def read_review(table: StoredTable, user: str, today: date) -> Review:
    """A verdict that names no reviewer or date gets those of the run that first reads it."""
    extras, entries = table.extras(HEADINGS), {}
    for line in table.typed([*TYPED, *extras]):
        cells = {field: table[heading][line] for heading, field in TYPED.items()}
        cells["verdict"], cells["scope"] = spelled(cells["verdict"], VERDICTS), spelled(cells["scope"], SCOPES)
        if cells["verdict"] != "":
            cells["reviewer"], cells["date"] = cells["reviewer"] or user, cells["date"] or today
        entries[line] = Entry(**cells, extras={name: table[name][line] for name in extras if table[name][line] != ""})
    lines = table.lines()
    features = [name for name in table.marker.facts["roles"]["features"] if name in lines.content]
    return Review(lines, table.numbers("CASE"), table["PREDICTED_ACCOUNT"], table["FINDING"], entries, features, extras)
