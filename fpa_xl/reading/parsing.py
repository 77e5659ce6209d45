"""A table with known roles as a Ledger, with every other row accounted for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

import numpy as np
import pandas as pd

from fpa_xl.core.chart import names_in
from fpa_xl.core.column import Array, BadCell, Cell, Column
from fpa_xl.core.days import dates_of, day_number
from fpa_xl.core.groups import tuples
from fpa_xl.core.keys import Vocabulary, empty_cells, is_empty, key_of, matcher, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import payee_in
from fpa_xl.errors import Question, Refusal
from fpa_xl.options import AS_WRITTEN, DAY_FIRST, REVERSED
from fpa_xl.reading.amounts import Unclear, amount_of, currency_signs
from fpa_xl.reading.dates import date_order, day_of, days_in
from fpa_xl.reading.direction import as_debits, chosen_direction, direction, turned
from fpa_xl.reading.journals.lines import completed, with_stand_in
from fpa_xl.reading.journals.vouchers import ROUNDING, balances
from fpa_xl.reading.postings import CORRECTION, VOID, posted_corrections, postings_of
from fpa_xl.reading.proof import TieOut, proof_of
from fpa_xl.reading.roles.headings import MONEY_WORDS, meanings
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.reading.table import Table, set_aside

NAMED_CELLS = 6
ANSWERED_SIDES = {"debit": 1, "credit": -1}
ALL_DEBITS = {"*=debit": "every positive amount that I have not answered for is a debit"}
CODE_WORDS = frozenset({"account", "code", "id", "kind", "name", "date", "feature"})


@dataclass(frozen=True)
class Reading:
    """How the user wants a ledger read."""

    decimal: str = ""
    date_order: str = ""
    max_empty: int | None = None
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the values to audit, by heading; * matches any


@dataclass(frozen=True, eq=False)
class Parsed:
    """A table and its ledger. Every array and column has one entry for each of the table's rows."""

    table: Table
    ledger: Ledger
    kept: Array  # which are the ledger's
    corrections: Array  # which are our own entries as posted: postings, but not the ledger's
    listed: Array  # which are postings, chosen for the audit or not: all but totals, remarks and headings
    amount: Array  # net, with the table's own sign, so that it ties to the export. The ledger's may be reversed
    currency: Column
    day: Array
    notes: list[str]
    proof: TieOut
    as_written: Mapping[str, Array]  # by heading, the numbers or dates that the cells spell; else NaN or NaT

    @property
    def postings(self) -> Array:
        """Which of the table's rows are postings: the ledger's rows and our own entries."""
        return self.kept | self.corrections

    @property
    def amount_total(self) -> float:
        """The net sum of the postings, which is 0 for a journal that balances."""
        return round(float(pd.Series(self.amount[self.postings]).sum()), 6) or 0.0  # pandas sums with compensation


def parse(
    table: Table, roles: Roles, reading: Reading, *, every_row: bool = False, corrections: bool = False
) -> Parsed:
    """The table's postings as a `Ledger`, with debits positive. Each other row gets its reason in `Table.aside`.

    With `every_row`, no row is taken for a total or a remark.
    With `corrections`, the correcting entries that we drafted and the user posted stay in the ledger.
    """
    found = postings_of(table, roles, reading.decimal, every_row)
    table, size = found.table, len(table.rows)
    lines = completed(table, roles, found.net, roles.used())
    listed = lines.table.open_rows()
    proof = proof_of(lines.table, roles, found.net, lines.voucher, found.totals)

    chosen = _with_chosen_values(lines.table, roles, reading)
    posted = np.zeros(size, bool) if corrections or every_row else posted_corrections(chosen, roles)
    chosen = _with_enough_features(set_aside(chosen, posted, CORRECTION), roles, reading)
    kept = chosen.open_rows()

    money = table.present(roles.amount, roles.credit)
    numeric = table.present(*money, *roles.numeric, roles.count, roles.net)
    number_notes = [note for name in numeric for note in _on_unread(table, name, kept | posted)]
    day, date_notes = _days(chosen, roles, reading.date_order)
    currency = chosen.columns.get(roles.currency) or currency_signs([table.columns[name] for name in money], size)
    booked = lines.amount
    if roles.net in table.columns:
        untaxed = table.numbers(roles.net)
        booked = np.where(np.nan_to_num(untaxed) == 0, booked, np.copysign(untaxed, booked))

    account = chosen.column(roles.account)
    used = set(roles.used()) - {roles.side}  # an own rule may name the side's column
    ledger = Ledger(
        name=table.grid.name,
        rows=table.rows,
        account=account,
        features=_features(chosen, roles),
        amount=as_debits(booked, account, roles.conventions),
        day=day,
        count=_counts(table, roles.count, kept),
        problem=_problems(chosen, [roles.account, *roles.features, *money]),
        currency=currency,
        voucher=lines.voucher,
        id=chosen.columns.get(roles.id),
        texts={name: chosen.column(name) for name in (*roles.text, roles.stemmed) if name},
        others={name: column for name, column in table.columns.items() if name not in used},
        also={name: chosen.column(name) for name in roles.also},
        party=roles.party,
        held=Vocabulary(roles.holding).codes(account) >= 0 if roles.holding else None,
        counter=lines.counter if roles.counters else None,
        chart=names_in(*(table.column(name).take(listed) for name in (roles.account, roles.name))),
    )
    parsed = Parsed(
        table=replace(table, aside=chosen.aside),
        ledger=ledger.take(slice(None) if kept.all() else kept),
        kept=kept,
        corrections=posted,
        listed=listed,
        amount=found.net,
        currency=currency,
        day=day,
        notes=[*date_notes, *_on_void(table), *proof.notes, *number_notes],
        proof=proof,
        as_written=_as_written(table, roles, day),
    )
    # Apply the sides that the user has already given. With no `rows`, `with_side` asks no question.
    told = roles.conventions.positive
    return replace(parsed, ledger=with_side(parsed, roles, "", told, rows=np.zeros(0))) if told else parsed


def within(parsed: Parsed, first: date, last: date) -> Parsed:
    """With the rows dated outside these days set aside. A row with no date stays."""
    outside = (parsed.day < day_number(first)) | (parsed.day > day_number(last))
    rows = np.flatnonzero(outside & parsed.postings)
    aside = parsed.table.aside.put(rows, Column.constant("outside the period", len(rows)))
    return replace(
        parsed,
        table=replace(parsed.table, aside=aside),
        ledger=parsed.ledger.take(~outside[parsed.kept]),
        kept=parsed.kept & ~outside,
        corrections=parsed.corrections & ~outside,
    )


def with_side(
    parsed: Parsed, roles: Roles, sign: str, positive: Mapping[str, str] = {}, rows: Array | None = None
) -> Ledger:
    """The ledger with amounts from which entries can be drafted for these `rows` of the sheet, or else a question.

    The user's word is `sign` for the whole file, and `positive` for the rows of one account or type.
    """
    ledger, conventions = parsed.ledger, roles.conventions
    written = turned(parsed.amount[parsed.kept], ledger.account, roles.credit_positive)  # turning twice undoes it
    if sign:
        conventions = chosen_direction(roles, sign)
        as_read = as_debits(ledger.amount, ledger.account, roles.conventions)
        ledger = replace(ledger, amount=as_debits(as_read, ledger.account, conventions))
    columns = parsed.table.columns_at(parsed.kept)
    if not (conventions.is_sure or conventions.side_by):  # this period may bear out what the history left open
        shown = direction(columns, parsed.amount[parsed.kept], roles)
        conventions = replace(shown, is_sure=shown.is_sure and shown.reversed == conventions.reversed)
    side_by = [name for name in conventions.side_by if name in columns]
    is_unproved = (np.abs(ledger.amount) > 0) & ~ledger.is_counter() & ~empty_cells(ledger.account)
    if conventions.is_sure:
        if not roles.credit_positive or abs(parsed.amount_total) < ROUNDING:
            return ledger
        # Each account is signed in its own way, so only a voucher that balances proves the sides of its lines.
        side_by, is_unproved = [roles.account], is_unproved & ~balances(ledger.voucher, ledger.amount)

    kinds = tuples([columns[name] for name in side_by] or [Column.constant("", len(ledger))])
    kinds = kinds.map(lambda cells: " / ".join(text_of(cell).strip() for cell in cells) or "(empty)")
    told = {key_of(kind): ANSWERED_SIDES.get(key_of(side), 0) for kind, side in positive.items()}
    side = kinds.array(lambda kind: told.get(key_of(kind), told.get("*", 0)), int)
    for row in np.flatnonzero(is_unproved & (side == 0) & (rows is None or np.isin(ledger.rows, rows))).tolist():
        first, second = ("debit", "credit") if written[row] > 0 else ("credit", "debit")
        account = text_of(ledger.chart.shown(ledger.account[row]))
        asked = f"Is the {written[row]:,.2f} in row {ledger.rows[row] + 1} a debit or a credit to {account}?"
        if not side_by:
            raise Question(asked, "sign", {AS_WRITTEN: f"a {first}", REVERSED: f"a {second}"})
        name = kinds[row]
        raise Question(asked, "positive", {f"{name}=debit": f"a {first}", f"{name}=credit": f"a {second}"} | ALL_DEBITS)
    is_told = is_unproved & (side != 0)
    return replace(ledger, amount=np.where(is_told, np.copysign(ledger.amount, side * written), ledger.amount))


def _on_void(table: Table) -> list[str]:
    if not len(rows := np.flatnonzero(table.aside.array(lambda why: why.startswith(VOID), bool))):
        return []
    first = f"{table.grid.title}, row {table.rows[rows[0]] + 1} is {table.aside[rows[0]]}."
    return [f"{first} Void rows left out: {len(rows):,}."]


def _as_written(table: Table, roles: Roles, day: Array) -> dict[str, Array]:
    """The date, and each column of money in which nothing but the number would be lost."""
    found = {}
    for name in table.positions:
        is_money = meanings(name) & {*MONEY_WORDS, "side amount"} and not meanings(name) & CODE_WORDS
        if name == roles.date:
            has_date = ~empty_cells(table.grid.columns[table.positions[name]].take(table.rows))
            found[name] = dates_of(np.where(has_date, day, np.nan))
        elif is_money or name in (roles.amount, roles.credit, roles.net):
            is_plain = roles.currency or currency_signs([table.columns[name]], len(day)).values == [""]
            if is_plain and (name in (roles.amount, roles.credit) or name not in roles.used()):
                found[name] = table.numbers(name)
    return found


def _days(table: Table, roles: Roles, told_order: str) -> tuple[Array, list[str]]:
    """(rows,) days since 1970, NaN where there is none; and a note on those that cannot be read."""
    if roles.date not in table.columns:
        return np.broadcast_to(np.float32("nan"), len(table.rows)), []
    column = table.columns[roles.date]
    order = told_order or date_order([column]) or roles.conventions.date_order
    day = days_in(column, order, (cell for row in range(table.header) for cell in table.grid.row(row)))
    unread = np.flatnonzero(np.isnan(day) & ~empty_cells(column) & table.open_rows())
    if not len(unread):
        return day, []
    if not order and not np.isnan(day_of(column[unread[0]], DAY_FIRST)):
        cause = "may have the day or the month first. Say which with --date-order, or in FPA Settings"
    else:
        cause = "is not one that can be read"
    place = table.naming(unread[0], roles.date, "date")
    return day, [f"{place} {cause}. Rows audited without their date: {len(unread):,}."]


def _features(table: Table, roles: Roles) -> dict[str, Column]:
    features = {name: table.column(name) for name in roles.features}
    for name in table.present(*roles.numeric):
        features[name] = Column.of_array(table.numbers(name, is_money=False))
    if roles.stemmed:
        numbered = set(roles.numbered)
        features[roles.stemmed] = features[roles.stemmed].map(lambda text: payee_in(text, numbered)).merged()
    if roles.journal and roles.journal.stand_in:
        features[roles.party] = with_stand_in(features[roles.party], table, roles.journal.stand_in, roles.party)
    return features


def _with_chosen_values(table: Table, roles: Roles, reading: Reading) -> Table:
    for name in table.present(*reading.only):
        uncoded = [""] if name == roles.account else []  # such a row may yet belong
        column = table.columns[name]
        inside = column.array(matcher([*reading.only[name], *uncoded]), bool) | column.array(_is_bad, bool)
        table = set_aside(table, ~inside, f"outside the chosen values of {name}")
    return table


def _with_enough_features(table: Table, roles: Roles, reading: Reading) -> Table:
    if reading.max_empty is None:
        return table
    own = [name for name in table.present(*roles.features) if name not in roles.derived]
    empty = sum((table.columns[name].array(is_empty, np.int16) for name in own), np.zeros(len(table.rows), np.int16))
    return set_aside(table, empty > reading.max_empty, f"more than {reading.max_empty} empty features")


def _on_unread(table: Table, name: str, among: Array) -> list[str]:
    """A note on words such as n/a in a column of numbers. Other text stops the run. `among` marks the postings."""
    rows = np.flatnonzero(among & np.isnan(table.numbers(name, is_money=False)))
    cells = table.columns[name].take(rows)
    faults = cells.array(_fault, object)

    if len(unclear := rows[faults == "unclear"]):
        answers = {"point": "as in 1,234.50", "comma": "as in 1.234,50"}
        asked = f"{table.naming(unclear[0], name)} can be read two ways. Which is the decimal mark?"
        raise Question(asked, "decimal", answers)
    if len(wrong := rows[faults == "wrong"]):
        more = ", ".join(table.cell(row, name) for row in wrong[1:NAMED_CELLS])
        also = f" The same goes for {more}{' and more' * (len(wrong) > NAMED_CELLS)}." if more else ""
        remedy = "Correct it, or choose another amount column."
        raise Refusal(f"{table.naming(wrong[0], name)} is not a number. {remedy}{also}")
    if len(words := rows[faults == "word"]):
        return [f"{table.naming(words[0], name)} is taken as none. Rows with no amount there: {len(words):,}."]
    return []


def _fault(cell: Cell) -> str:
    try:
        amount_of(cell)
    except ValueError as fault:
        return "unclear" if isinstance(fault, Unclear) else "wrong"
    return "word" if isinstance(cell, str) and any(map(str.isalpha, cell)) else ""


def _counts(table: Table, name: str, kept: Array) -> Array:
    """How many postings each row stands for."""
    if name not in table.columns:
        return np.broadcast_to(np.int32(1), len(kept))
    count = table.numbers(name, is_money=False)
    if len(wrong := np.flatnonzero(kept & ~((count >= 0) & (count % 1 == 0) & (count < 2**31)))):
        raise Refusal(f"{table.grid.title}, cell {table.cell(wrong[0], name)}: this is no count of rows.")
    return np.where(kept, count, 0).astype(np.int32)


def _is_bad(cell: Cell) -> bool:
    return isinstance(cell, BadCell)


def _problems(table: Table, needed: Sequence[str]) -> Column:
    """Why each row is unreadable, or "". The first of the needed columns that holds an error is named."""
    problem = Column.constant("", len(table.rows))
    for name in reversed(table.present(*needed)):
        column = table.columns[name]
        if BadCell in set(map(type, column.values)):
            rows = np.flatnonzero(column.array(_is_bad, bool))
            bad = column.take(rows)
            said = [f"{name} holds {cell}. Correct that cell, and try again." for cell in bad.values]
            problem = problem.put(rows, Column(bad.codes, said))
    return problem
