"""Rows under the header that are no postings: totals, subtotals and remarks."""

from collections.abc import Sequence

import numpy as np

from fpa_xl.engine.column import Array
from fpa_xl.engine.keys import is_empty, key_of
from fpa_xl.tables.amounts import is_amount
from fpa_xl.tables.table import TOTAL_LABEL, TOTAL_PHRASE, Table, set_aside

TOTAL, REMARK = "a total or subtotal", "a remark, not a posting"


def without_totals(table: Table, amount: Array, described_by: Sequence[str], stamped_by: Sequence[str]) -> Table:
    """`described_by` are the account, features and texts; `stamped_by` the id and date, which a total lacks."""
    open_rows = table.aside.array(is_empty, bool)
    if not open_rows.any():
        return table
    usual = np.quantile(table.filled[open_rows], 0.6, method="higher")
    has = {name: ~table.columns[name].array(is_empty, bool) for name in (*described_by, *stamped_by)}
    described = sum((has[name] for name in described_by), np.zeros(len(amount), np.int16))
    stamped = sum((has[name] for name in stamped_by), np.zeros(len(amount), np.int16))
    # A supplier may be called Total, so only a row that lacks what postings have can be one.
    short = open_rows & (table.filled < usual) & (described + stamped <= 2)
    running = np.cumsum(np.where(open_rows & ~short, np.nan_to_num(amount), 0))
    totals, remarks, block_start, kept = [], [], -1, 0.0
    sums_so_far = [0.0]  # the running sum at each total before: a total may cover the rows since any of them
    breaks = np.flatnonzero(~open_rows)
    full = (
        {
            name: set(column.take(open_rows & ~short).values)
            for name, column in table.columns.items()
            if name in described_by
        }
        if short.any()
        else {}
    )
    for row in np.flatnonzero(short).tolist():
        cells = {
            name: column[row]
            for name, column in table.columns.items()
            if name in table.positions and not is_empty(column[row])
        }
        labels = [key_of(cell) for cell in cells.values() if isinstance(cell, str) and not is_amount(cell)]
        so_far = running[row] + kept
        last_break = breaks[breaks.searchsorted(row) - 1] if len(breaks) and breaks[0] < row else -1
        starts = [
            sums_so_far[0],
            *sums_so_far[-50:],
            *([running[last_break] + kept] if last_break > block_start else []),
        ]
        adds_up = any(abs(so_far - start - amount[row]) < 0.005 for start in starts) and amount[row] != 0
        familiar = any(cell in full.get(name, ()) for name, cell in cells.items())
        bare = 2 * table.filled[row] <= usual or not stamped[row] and bool(stamped_by)
        if (
            any(map(TOTAL_LABEL.fullmatch, labels)) and (adds_up or bare or not familiar)
            or any(map(TOTAL_PHRASE.fullmatch, labels)) and (adds_up or bare and not familiar)
            or not described[row] and not stamped[row] and not labels and (adds_up or not np.isnan(amount[row]) and usual > 3 or np.isnan(amount[row]))
            or adds_up and bare and described[row] <= 1 and row - max(block_start, last_break) > 2
        ):  # fmt: skip
            totals.append(row)
            sums_so_far.append(so_far)
            block_start = row
        elif np.isnan(amount[row]) and not familiar and (2 * table.filled[row] < usual or not described[row]):
            remarks.append(row)
        else:
            kept += np.nan_to_num(amount[row])
    return set_aside(set_aside(table, totals, TOTAL), remarks, REMARK)
