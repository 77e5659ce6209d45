"""A table's postings and their net amounts: the rows that are not totals, balances, remarks or void.

Rows of one shape, with the same cells missing, are judged together: they are totals if most of them are sums of the
postings beside them. Rows that lack nothing are totals if such sums run through the whole table. A label only decides
for a row that could not be a posting anyway.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.groups import group
from fpa_xl.core.keys import all_text, empty_cells, key_of, text_of
from fpa_xl.core.money import size_codes, units
from fpa_xl.core.references import old_memo
from fpa_xl.reading.amounts import is_amount
from fpa_xl.reading.dates import is_date
from fpa_xl.reading.direction import net_amounts
from fpa_xl.reading.journals.vouchers import ROUNDING
from fpa_xl.reading.proof import agreement, balance_column
from fpa_xl.reading.roles.headings import is_label, listed, meanings, mentions, words
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.reading.table import UNHEADED, Table, set_aside

CORRECTION = "a correcting entry from the draft journal"
VOID = "void"
TOLERANCE = 150  # units (1.5 cents), by which rounding may put a printed total out
FEWEST_AMOUNTS = 10  # among fewer different ones, a sum may come out by chance


@dataclass(frozen=True, eq=False)
class Postings:
    """The arrays that it is made of have one entry for each of the table's rows."""

    table: Table  # with all other rows set aside
    net: Array  # debits less credits, as the table has them
    totals: Array  # 1 for a printed total that adds up, -1 for one that does not
    undecided: str = ""  # the first row that is marked as reversed, where nothing shows whether it counts

    @cached_property
    def rows(self) -> Array:
        return self.table.open_rows()

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Each (postings,)."""
        return self.table.columns_at(self.rows)

    @property
    def amount(self) -> Array:
        """(postings,)"""
        return self.net[self.rows]


def postings_of(table: Table, roles: Roles, told_mark: str, every_row: bool = False) -> Postings:
    """Rows that their status calls void or reversed count if the balance or the totals tie better with them."""
    table = replace(table, decimal_marks=(told_mark, roles.conventions.decimal))
    written = table.money(roles.amount, roles.credit)
    net = net_amounts(written, table.columns, roles)
    if every_row:
        return Postings(table, net, np.zeros(len(net), np.int8))
    read = _only_postings(table, roles, net, list(written.values()))
    undecided = ""
    for rows, status, is_void in _marked(table, roles.account, net):
        fewer = set_aside(table, rows, f"{VOID}: {status}")
        without = _only_postings(fewer, roles, net, list(written.values()))
        if (ties := agreement(*read, roles, net)) != (ties_without := agreement(*without, roles, net)):
            is_void = ties_without > ties
        elif not is_void:
            undecided = undecided or f"In row {table.rows[rows][0] + 1} of {table.grid.title}, {status}"
            is_void = roles.conventions.reversed_rows == VOID
        if is_void:
            table, read = fewer, without
    return Postings(read[0], net, read[1], undecided)


def _marked(table: Table, account: str, net: Array) -> Iterator[tuple[Array, str, bool]]:
    """For each status that says void or reversed: its rows, how they are marked, and whether it says void.

    A row that offsets a posting of its account is a reversal or its original. It is in the books, and is not listed.
    """
    for name, column in table.columns.items():
        said = meanings(name)
        for code, value in enumerate(column.values if said & {"status", "side", "voided", "reversed"} else ()):
            is_ticked = key_of(value) in listed("yes")
            is_void = any(word in listed(VOID) for word in words(value)[:1]) or "voided" in said and is_ticked
            if is_void or mentions(value, "reversed") or "reversed" in said and is_ticked:
                is_marked = column.codes == code
                alike, _ = group([table.columns.get(account, column).codes, size_codes(net)])
                debits, credits = (np.bincount(alike, side & ~(is_marked & is_void)) > 0 for side in (net > 0, net < 0))
                offsets = (net > 0) & credits[alike] | (net < 0) & debits[alike]
                if (rows := is_marked & ~offsets & table.open_rows()).any():
                    yield rows, f'"{name}" is {text_of(value)}', is_void


def posted_corrections(table: Table, roles: Roles) -> Array:
    """(rows,) which of the open rows have one of our references, or the memo that entries had before those.

    They break every habit on purpose, so they are not judged.
    """
    found = table.drafted.copy()
    headings = {key_of(name): name for name in table.columns}
    for name, column in table.columns.items():
        is_text = name in (*roles.text, roles.party) or "text" in meanings(name)
        if is_text and "reclassify" in all_text(column.values).lower():  # far quicker than cell by cell
            for row in np.flatnonzero(column.array(old_memo, bool)).tolist():
                # Anyone may write "Reclassify". Our memo names the row's own value, as the old or the new one.
                memo = old_memo(column[row])
                if memo and (heading := headings.get(key_of(memo["column"] or roles.account))):
                    own = key_of(table.columns[heading][row]) or "empty"
                    found[row] |= own == key_of(memo["old"]) or key_of(memo["new"]).startswith(own)
    return found & table.open_rows()


def _is_total_word(cell: Cell) -> bool:
    return is_label(cell) and " ".join(words(cell)) in ("", *listed("total"))


def likely_postings(table: Table) -> Array:
    """The rows to guess roles from: all but those that can be seen to be no postings before any role is known."""
    likely = table.open_rows()
    usual = table.usual_cells()
    short = np.flatnonzero(likely & (table.filled < usual - 1))
    likely[short] = ~table.having(short, is_label)
    return table.users_own(likely & (table.filled > 1) if usual > 2 else likely)


class _Shapes:
    """Which of a posting's cells each row has, and what its labels say. Every array is (rows,).

    A short row has fewer cells than most, and a bare one under half of them. A familiar one names an account or a
    party that whole rows name too. A stamped one has a date or a number.
    """

    def __init__(self, table: Table, roles: Roles) -> None:
        size = len(table.rows)
        text = next((name for name in table.positions if "text" in meanings(name) and name != roles.name), "")
        named = {role: getattr(roles, role) for role in ("account", "date", "id", "party", "side")} | {"text": text}
        if roles.id.startswith(UNHEADED):
            named["id"] = ""  # a line number, which totals and remarks have too
        self.has = {role: _filled(table, name) for role, name in named.items()}
        self.headings = {role: name for role, name in named.items() if self.has[role].any()}
        # A dated, numbered line with its account is a posting, whatever its text.
        self.is_open = table.open_rows() & ~(self.has["account"] & self.has["date"] & self.has["id"])
        lacks_two = ~self.has["account"] & (table.filled < table.filled.max(initial=0) - 1)
        self.is_short = self.is_open & ((table.filled < table.usual_cells()) | lacks_two)
        self.is_bare = self.is_short & (2 * table.filled < table.usual_cells() + bool(roles.date or named["id"]))
        short = np.flatnonzero(self.is_short)
        labelled = short[table.having(short, is_label)]
        self.is_labelled, self.has_total_word, self.is_balance, self.is_familiar = np.zeros((4, size), bool)
        self.is_labelled[labelled] = True
        self.is_balance[labelled] = table.having(labelled, lambda cell: mentions(cell, "balance"))
        self.has_total_word[labelled] = table.having(labelled, _is_total_word)
        for role, name in self.headings.items():  # a label in one of these columns does not fill it
            column = table.columns[name]
            self.has[role][labelled] &= ~column.take(labelled).array(is_label, bool)
            if role == "date":
                self.has[role][short] &= column.take(short).array(lambda cell: is_date(cell) or is_amount(cell), bool)
            elif role in ("party", "text"):
                self.is_labelled[self.is_open] |= column.take(self.is_open).array(_is_total_word, bool)
        for name in {roles.account, roles.party, *roles.features} & table.positions.keys() if len(short) else ():
            column = table.columns[name]  # a supplier may be called Total
            is_known = np.isin(column.codes[short], column.codes[table.open_rows() & ~self.is_short])
            self.is_familiar[short] |= is_known & ~empty_cells(column.take(short))
        self.cells = sum(self.has.values(), np.zeros(size, np.int8))
        self.is_stamped = self.has["date"] | self.has["id"]


def _filled(table: Table, name: str) -> Array:
    """A column that is made of section rows does not count."""
    return ~empty_cells(table.column(name if name in table.positions else ""))


def _only_postings(table: Table, roles: Roles, amount: Array, written: Sequence[Array]) -> tuple[Table, Array]:
    """With all other rows set aside; and 1 for each printed total that adds up, -1 for each that does not.

    `amount` is each row's net, and `written` are the numbers in the money columns. All are (rows,).
    """
    shapes = _Shapes(table, roles)
    series = [amount, *(numbers for numbers in written if numbers is not amount)]
    has_money = np.any([np.abs(numbers) > 0 for numbers in series], axis=0)
    table = set_aside(table, _balances(table, shapes, has_money), "an opening or closing balance")
    heads_voucher = shapes.is_stamped & (table.filled > 1)
    is_remark = shapes.is_bare & np.isnan(amount) & ~(shapes.is_labelled | shapes.is_familiar | heads_voucher)
    table = set_aside(table, is_remark, "a remark, not a posting")

    lacks_stamp = np.any([~shapes.has[role] for role in ("date", "id") if role in shapes.headings], axis=0)
    # These could be no postings, and so are totals even if they do not add up.
    is_unbooked = ~(shapes.has["account"] | shapes.is_familiar | shapes.is_stamped)
    is_certain = shapes.is_labelled & shapes.is_short & (is_unbooked | ~has_money & ~shapes.has["id"])
    is_certain |= shapes.has_total_word & lacks_stamp & (shapes.has["account"] | ~shapes.is_familiar)
    is_certain |= shapes.is_bare & (shapes.cells == 0) & ~shapes.is_familiar & has_money
    for area in table.grid.totals:  # of Excel Tables
        is_certain |= (table.rows == area.top) & any(area.left <= at <= area.right for at in table.positions.values())
    is_total, adds_up = _totals(table, shapes, series, is_certain & table.open_rows())
    chained = _chain_of_sums(amount, table.open_rows() & ~is_total)
    is_total[chained] = adds_up[chained] = True
    checked = np.where(is_total & has_money, np.where(adds_up, 1, -1), 0).astype(np.int8)
    return _without_split_parents(set_aside(table, is_total, "a total or subtotal"), shapes, amount), checked


def _balances(table: Table, shapes: _Shapes, has_money: Array) -> Array:
    """Labelled so, or with a balance and no more. One that was posted has a number, a kind or an other side."""
    is_posted = shapes.has["id"].copy()
    for name in table.positions if shapes.is_balance.any() else ():
        if meanings(name) & {"kind", "contra"}:
            is_posted |= shapes.has["date"] & _filled(table, name) & ~table.columns[name].array(is_label, bool)
    is_described = shapes.is_labelled | (shapes.cells > shapes.has["account"].astype(np.int8) + shapes.has["date"])
    has_balance_alone = shapes.is_short & _filled(table, balance_column(table.positions)) & ~has_money & ~is_described
    found: Array = shapes.is_balance & ~(is_posted & has_money) | has_balance_alone
    return found


def _totals(table: Table, shapes: _Shapes, series: Sequence[Array], is_certain: Array) -> tuple[Array, Array]:
    """Which rows are totals, and which of those add up.

    At first every row that lacks a cell is taken for one. Then the shape that is most like a posting's, of those that
    do not add up, joins the postings, until all that are left add up.
    """
    is_open = table.open_rows()
    may_be = shapes.is_open & ~shapes.has["side"] & ((shapes.cells < len(shapes.headings)) | shapes.is_labelled)
    rows = np.flatnonzero(is_open & may_be | is_certain)
    shape, count = group(flag[rows].astype(np.int8) for flag in (*shapes.has.values(), shapes.is_labelled, is_certain))
    likeness = np.zeros(count)
    likeness[shape] = np.where(is_certain[rows], -np.inf, shapes.cells[rows] - 0.5 * shapes.is_labelled[rows])
    has_money = np.any([np.abs(numbers[rows]) > 0 for numbers in series], axis=0)
    left = np.ones(count, bool)
    while True:
        is_total = np.zeros(len(is_open), bool)
        is_total[tried := rows[left[shape]]] = True
        summed = np.zeros(len(rows), int)
        summed[left[shape]] = _sums(table, series, is_open & ~is_total, tried)
        # A row that only repeats the one above proves nothing, so some must be the sum of several.
        holds = 2 * np.bincount(shape, summed > 0, count) >= np.bincount(shape, has_money, count)
        holds &= np.bincount(shape, summed > 1, count) > 0
        failing = np.flatnonzero(left & ~holds & np.isfinite(likeness))
        if not len(failing):
            break
        left[failing[likeness[failing] == likeness[failing].max()]] = False
    adds_up = np.zeros(len(is_open), bool)
    adds_up[rows] = summed > 0
    return is_total, adds_up


def _sums(table: Table, series: Sequence[Array], is_posting: Array, rows: Array) -> Array:
    """For each of these rows, of how many postings it is the sum, or 0.

    They stand together, straight above or below it, and reach to a gap, to an end, or to a row that is no posting.
    """
    found = np.zeros(len(rows), int)
    if not len(rows):
        return found
    breaks = np.flatnonzero(np.r_[True, ~is_posting[:-1] | (np.diff(table.rows) > 1), True])  # a run may start here
    for whole in map(units, series):
        before = np.r_[0, np.cumsum(whole * is_posting)]  # (rows + 1,) the sum of the postings above each place
        counted = np.r_[0, np.cumsum(is_posting & (whole != 0))]
        by_sum = breaks[np.argsort(before[breaks], kind="stable")]
        for way in (-1, 1):
            wanted = before[rows] + way * whole[rows]
            slack = TOLERANCE + np.abs(whole[rows]) // 10**6  # the longer the sum, the more roundings it has
            end = by_sum[np.searchsorted(before[by_sum], wanted - slack).clip(max=len(by_sum) - 1)]
            fits = (np.abs(before[end] - wanted) <= slack) & (np.abs(whole[rows]) > TOLERANCE)
            found = np.maximum(found, fits * way * (counted[end] - counted[rows]))
    return found


def _chain_of_sums(amount: Array, is_open: Array) -> list[int]:
    """The rows that each add up those since the one before, if the last row is one and they reach back to the first."""
    rows = np.flatnonzero(is_open & (np.abs(amount) > 0))
    whole = units(amount[rows].round(2))
    before = np.cumsum(whole) - whole
    if len(rows) <= FEWEST_AMOUNTS or before[-1] != 2 * whole[-1] and before[-1] - whole[-1] not in before[:-1]:
        return []
    places = {total: at for at, total in reversed(list(enumerate(before.tolist())))}
    found = [len(rows) - 1] if before[-1] == 2 * whole[-1] else []  # a grand total, after subtotals
    end = len(rows) - 1 - len(found)
    while end > 0 and (start := places.get(int(before[end] - whole[end]), end)) < end:
        found.append(end)
        end = start - 1
    reaches_start = end < 0 and len(rows) > 3 * len(found) and len(np.unique(whole)) >= FEWEST_AMOUNTS
    return list(rows[found].tolist()) if reaches_start else []


def _without_split_parents(table: Table, shapes: _Shapes, amount: Array) -> Table:
    """A split payment may be written whole, and then again in parts, which lack its party and date or repeat them."""
    shared = {role: name for role, name in shapes.headings.items() if role in ("party", "date")}
    lacks = np.any([~shapes.has[role] for role in shared], axis=0)
    repeats = np.all([np.diff(table.columns[name].codes, prepend=-1) == 0 for name in shared.values()], axis=0)
    for is_part, fewest in ((lacks & table.open_rows(), 1), (repeats & table.open_rows(), 3)) if shared else ():
        parent = np.maximum.accumulate(np.where(is_part, 0, np.arange(len(amount))))
        sums = np.bincount(parent[is_part], np.nan_to_num(amount[is_part]), len(amount))
        may_be = (np.bincount(parent[is_part], minlength=len(amount)) > 1) & table.open_rows() & (amount != 0)
        is_parent = may_be & (np.abs(sums - amount) < ROUNDING)
        if is_parent.sum() >= max(fewest, may_be.sum() // 2 + 1):
            columns = dict(table.columns)
            for role, name in shared.items():
                source = np.where(is_parent[parent] & ~shapes.has[role], parent, np.arange(len(amount)))
                columns[name] = columns[name].take(source)
            return set_aside(replace(table, columns=columns), is_parent, "the sum of the split lines under it")
    return table
