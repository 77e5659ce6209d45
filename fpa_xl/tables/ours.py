"""Telling our columns from the user's. A heading alone never does: a ledger may have its own REASON."""

from collections.abc import Sequence

from fpa_xl.engine.findings import FINDINGS
from fpa_xl.tables.grid import Grid

OUR_COLUMNS = ("PREDICTED_ACCOUNT", "MISMATCH", "FINDING", "RISK", "REASON")


def distinct_heading(name: str, taken: Sequence[str]) -> str:
    lowered = {heading.lower() for heading in taken}
    return next(heading for n in range(len(taken) + 1) if (heading := f"{'FPA_' * n}{name}").lower() not in lowered)


def _stem(heading: str) -> str:
    while heading.startswith("FPA_"):
        heading = heading[4:]
    return heading


def our_columns(grid: Grid, header: int, headings: Sequence[str]) -> dict[str, int]:
    """Positions by our name. A fresh export pasted over a column takes its heading away, and so makes it the user's."""
    stems = [_stem(heading) for heading in headings]
    found = {name: at for name, at in grid.marked.items() if stems[at : at + 1] == [name] and name in OUR_COLUMNS}
    # A CSV file or a copied sheet has no markers, but all five side by side, with only our words as findings, are ours.
    for at in range(len(stems)):
        if tuple(stems[at : at + len(OUR_COLUMNS)]) == OUR_COLUMNS:
            findings = grid.columns[at + OUR_COLUMNS.index("FINDING")].take(slice(header + 1, None))
            if set(findings.values) <= {"", *FINDINGS}:
                return dict(zip(OUR_COLUMNS, range(at, at + len(OUR_COLUMNS))))
    return found
