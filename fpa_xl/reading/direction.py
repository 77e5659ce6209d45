"""Debits and credits: one net amount a row, and whether a positive one is a debit to the row's account.

The side may be a sign, a column for each side, a flag, or a kind of document.

Costs are debits and income is a credit. So the question is what the file's accounts are, and which sign they have.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.groups import first_rows, looked_up
from fpa_xl.core.keys import Vocabulary, empty_cells, key_of, text_of
from fpa_xl.options import REVERSED
from fpa_xl.reading.amounts import names_its_side
from fpa_xl.reading.roles.headings import (
    CREDIT_WORDS,
    DEBIT_WORDS,
    LAYOUTS,
    listed,
    meanings,
    mentioning,
    mentions,
    unaccented,
)
from fpa_xl.reading.roles.profile import SAMPLE, scattered
from fpa_xl.reading.roles.roles import Conventions, Roles
from fpa_xl.reading.table import Table

TELLING_ROWS = 10  # from so many on, a table's own rows show how it writes a side
DEBIT, UNSAID, CREDIT = 1, 0, -1
MOST_KINDS = 40
FLAG_PAIRS = [tuple(pair.split("/")) for pair in listed("flags")]  # each a debit's flag and a credit's
SIGNS = frozenset({"+", "-", "1", "+1", "-1"})  # these stand for the amount's plus and minus, not for a side
FLAGS = {flag: side for pair in reversed(FLAG_PAIRS) for flag, side in zip(pair, (DEBIT, CREDIT))}
DEBIT_KINDS = dict.fromkeys(listed("debit kind") + listed("invoice"), DEBIT)
SIDES = DEBIT_KINDS | dict.fromkeys(listed("credit kind"), CREDIT) | FLAGS  # by flag or kind of document

SPENDING = "Spending is negative, as in a bank file."
INCOME = "Income is positive, as in a list of sales."
OTHER_SIDE = "They are stated for the account on the other side."
CLEAR = 0.5  # the mean of the accounts' signs where three in four agree
TELLING = 0.2  # the share of rows whose words show what kind of list it is
MOST_UNNAMED_KINDS = 4  # values of a column whose heading we cannot read, if it is to be one of types
NOT_OF_DOCUMENTS = frozenset({"cost", "feature", "account", "status", "category"})  # what else has types
COST_TYPE = frozenset({"cost", "cost kind"})  # what a heading such as "Expense type" says
SOME_ROWS = 0.05  # a share that is more than the odd refund


def _by_side(written: Mapping[str, Array], columns: Mapping[str, Column], roles: Roles) -> dict[str, Array]:
    """The numbers of the money columns under "debit", "credit" and, where the side is not said, "signed"."""
    if roles.credit in written:
        sides = {"debit": roles.amount, "credit": roles.credit}
        return {side: written[name] for side, name in sides.items() if name in written}
    if roles.side not in columns or roles.amount not in written:
        return {"signed": written[roles.amount]} if roles.amount in written else {}
    side = _sides_of(columns[roles.side], roles.conventions.credit_flag)
    named = {"debit": DEBIT, "credit": CREDIT, "signed": UNSAID}
    return {name: np.where(side == which, written[roles.amount], np.nan) for name, which in named.items()}


def _signs_shown(written: Array) -> tuple[int, int]:
    """How many of the numbers are negative, and how many positive."""
    return int(np.count_nonzero(written < 0)), int(np.count_nonzero(written > 0))


def net_amounts(written: Mapping[str, Array], columns: Mapping[str, Column], roles: Roles) -> Array:
    """(rows,) debits less credits; NaN where a row has neither."""
    sides = _by_side(written, columns, roles)
    if set(sides) == {"signed"}:
        return turned(sides["signed"], columns.get(roles.account), roles.credit_positive)
    net: Array = np.broadcast_to(np.nan, len(next(iter(columns.values()), ())))
    has_both = all(side in sides and any(_signs_shown(sides[side])) for side in ("debit", "credit"))
    for side, numbers in sides.items():
        signed = numbers if side == "signed" else _side_as_debits(side, numbers, roles.conventions.negative, has_both)
        net = np.where(np.isnan(signed), net, np.nan_to_num(net) + signed)
    return net


def negative_sides(tables: Sequence[Table], postings: Sequence[Array], roles: Roles) -> dict[str, bool]:
    """Whether these periods mostly write a "debit", and a "credit", with a minus. `postings` mark each one's rows."""
    shown = {"debit": np.zeros(2, int), "credit": np.zeros(2, int)}
    for table, rows in zip(tables, postings):
        sides = _by_side(table.money(roles.amount, roles.credit), table.columns, roles)
        for side in shown.keys() & sides.keys():
            shown[side] += _signs_shown(sides[side][rows])
    return {side: bool(below > above) for side, (below, above) in shown.items() if below or above}


def turned(amount: Array, account: Column | None, accounts: Sequence[str]) -> Array:
    """With the other sign on the rows of these accounts, whose credits are written as positive."""
    return np.where(Vocabulary(accounts).codes(account) >= 0, -amount, amount) if account and accounts else amount


def _side_as_debits(side: str, written: Array, negative: Mapping[str, bool], has_both: bool) -> Array:
    """Some programs write all of one side with a minus. An odd minus among the others is a reversal, and stays."""
    below, above = _signs_shown(written)
    # One export may differ from the others. But a batch with one side only may be nothing but reversals.
    is_plain = has_both and max(below, above) >= max(TELLING_ROWS, 0.9 * (below + above))
    is_negative = below > above if is_plain or side not in negative else negative[side]
    size = -written if is_negative else written
    return size if side == "debit" else -size


def _key(cell: Cell) -> str:
    return unaccented(key_of(cell)).rstrip(".")


def _shares_of(column: Column) -> dict[str, float]:
    """Each value's share of the filled rows."""
    keys = column.map(_key).merged()
    rows = {key: count for key, count in zip(keys.values, keys.counts().tolist()) if key and count}
    return {key: count / sum(rows.values()) for key, count in rows.items()}


def _sides_of(column: Column, credit_flag: str) -> Array:
    """(rows,) DEBIT, CREDIT or UNSAID. Where only the credits are marked, the rest are debits."""
    keys = column.map(_key)
    flag = _key(credit_flag) or next((pair[1] for pair in FLAG_PAIRS if set(pair) == set(keys.values) - {""}), "")
    side = keys.array(lambda key: CREDIT if key == flag != "" else SIDES.get(key, UNSAID), np.int8)
    return side if (side == DEBIT).any() else np.where(side == CREDIT, CREDIT, DEBIT)


def holds_flags(column: Column, is_named_so: bool) -> bool:
    """Whether the values are one pair of flags. One flag alone needs a heading that says so, or is a rare CR."""
    shares = _shares_of(column)
    if set(shares) <= SIGNS:
        return is_named_so and {FLAGS[key] for key in shares} == {DEBIT, CREDIT}
    if len(shares) == 1 and FLAGS.get(flag := next(iter(shares))) == CREDIT and len(flag) > 1:
        return is_named_so or column.array(_key, bool).mean() < 0.5
    pairs = (pair for pair in FLAG_PAIRS if is_named_so or set(pair) <= shares.keys() - SIGNS)
    return any(sum(shares.get(flag, 0) for flag in pair) >= 0.98 for pair in pairs)


def holds_documents(column: Column) -> bool:
    """Whether the values are kinds of document, some of which turn an amount round."""
    shares = _shares_of(column)
    sides = {key: SIDES[key] for key in shares if key in SIDES and len(key) > 1}
    has_credits = CREDIT in sides.values() or bool(_sales_invoice(shares))
    # Revenue beside Capital is a kind of spending, and SI may be a code for anything.
    is_spelled_out = DEBIT in sides.values() or all(len(key) > 3 and key in sides for key in shares)
    return has_credits and is_spelled_out and sum(shares[key] for key in sides) >= 0.8


def _sales_invoice(shares: dict[str, float]) -> str:
    """Books that call a purchase a bill keep the word invoice for a sale."""
    return next((key for key in listed("invoice") if key in shares), "") if shares.keys() & set(listed("bill")) else ""


def credit_flag(column: Column, account: Column) -> str:
    """Of two flags that we have no words for, the debit's goes to more accounts, and comes first in a voucher."""
    shares = _shares_of(column)
    if len(shares) != 2 or holds_documents(column):
        return _sales_invoice(shares)
    keys = column.array(_key, object)

    def like_a_debit(key: str) -> tuple[int, ...]:
        is_first_of_pair = any(pair[0] == key and pair[1] in shares for pair in FLAG_PAIRS)
        accounts = len(np.unique(account.codes[keys == key]))
        return is_first_of_pair, FLAGS.get(key, UNSAID), accounts, -int(np.argmax(keys == key))

    return min(shares, key=like_a_debit)


def as_debits(amount: Array, account: Column, conventions: Conventions) -> Array:
    return 0 - amount if conventions.reversed else turned(amount, account, conventions.income)


def chosen_direction(roles: Roles, sign: str) -> Conventions:
    """By the user's word."""
    why = "You chose so." if sign == REVERSED else ""
    return replace(roles.conventions, reversed=why, is_sure=True, side_by=(), income=())


def direction(columns: Mapping[str, Column], amount: Array, roles: Roles) -> Conventions:
    """With which way the amounts of these postings point, and what must be asked before an entry is drafted."""
    known = np.flatnonzero(np.nan_to_num(amount))
    if not len(known) or roles.account not in columns:
        return roles.conventions

    def found(why: str, is_sure: object, side_by: Sequence[str] = ()) -> Conventions:
        return replace(roles.conventions, reversed=why, is_sure=bool(is_sure and not side_by), side_by=side_by)

    if (stated := LAYOUTS.get(roles.layout, {}).get("sign")) and not (roles.credit or roles.side):
        return found(SPENDING if stated == REVERSED else "", True)
    account = columns[roles.account].take(known)
    first = known[first_rows(account.codes, len(account.values))]
    # One vote an account: a shop's statement has more receipts than payments, but its payments go to more accounts.
    sign = np.sign(np.bincount(account.codes, np.sign(amount[known])))  # (accounts,)
    kind = columns.get(roles.name, columns[roles.account]).take(first).array(_kind, int)  # (accounts,)
    votes = (sign * kind)[kind != 0]
    by_names = float(votes.mean()) if len(votes) else 0.0  # 1 where positive is a debit, and -1 a credit
    names_say_credit = by_names < -CLEAR and len(votes) > 1
    usual_sign = float(sign.mean()) or float(np.sign(amount[known]).mean())
    if empty_cells(account).mean() > 0.5:  # too few accounts to vote; but a list of costs has few refunds
        usual_sign = -1 if (amount[known] < 0).mean() > TELLING else 1
    sample = {name: column.take(known[scattered(len(known), SAMPLE)]) for name, column in columns.items()}

    knows_the_words = _states_its_side(sample, roles)
    if roles.journal:  # its debits are positive, unless its accounts' names speak against that
        is_guessed = knows_the_words is False or roles.credit_positive or names_say_credit
        return found("", by_names > CLEAR or not is_guessed)
    if knows_the_words is not None:
        # Debit and credit may be those of the bank, as in a cash book. Paid out and paid in need no turning.
        is_paid_out = "out" in meanings(roles.amount)
        if "contra" in meanings(roles.account) and not is_paid_out or names_say_credit and (amount > 0).any():
            return found(OTHER_SIDE, True)
        return found("", by_names > CLEAR or knows_the_words and (usual_sign > 0 or roles.layout or is_paid_out))
    if any(mentioning(column, "credit note").mean() > 0.5 for column in sample.values()):
        return found("", usual_sign < 0)
    # Where income has the same sign as costs, as in a profit and loss report, no one direction is right.
    is_mixed = account.counts()[(kind < 0) & (sign * usual_sign > 0)].sum() > SOME_ROWS * len(known)
    side_by = [roles.account] if is_mixed and (kind >= 0).any() else []
    if roles.conventions.positive or not (amount < 0).any():
        side_by += [name for name in columns if name != roles.account and _may_give_sides(name, columns[name])]
    if abs(by_names) > CLEAR and (len(votes) > 1 or len(sign) == 1) and not (is_mixed and (kind > 0).any()):
        return found("" if by_names > 0 else SPENDING if (kind > 0).any() else INCOME, True, side_by)
    side = _side_by_headings(sample, roles, usual_sign)
    why = "" if (side or 1) * usual_sign >= 0 else INCOME if side < 0 else SPENDING
    return found(why, side and not is_mixed, side_by)


def _may_give_sides(heading: str, column: Column) -> bool:
    """Whether it may hold types in words that we do not know. Beside amounts with no sign, one may mean a refund."""
    said = meanings(heading)
    is_type = (said & {"kind", "side"} or {"debit", "credit"} <= said) and not said & NOT_OF_DOCUMENTS
    if len(column.values) > (MOST_KINDS if is_type else 0 if said else MOST_UNNAMED_KINDS):
        return False
    kinds = _shares_of(column)
    if sum(mentions(kind, "bought") for kind in kinds) > 1:  # they say what was bought, in a language that we know
        return any(mentions(kind, "credit kind") for kind in kinds)
    return len(kinds) + int(empty_cells(column).any()) > 1 and any(SIDES.get(kind) != DEBIT for kind in kinds)


def _kind(name: object) -> int:
    """1 for an account that is named as a cost, -1 as income. The cost of sales is a cost."""
    return 1 if mentions(name, "cost") else -1 if mentions(name, "income") else int(mentions(name, "bought"))


def _states_its_side(sample: Mapping[str, Column], roles: Roles) -> bool | None:
    """None for a signed amount. Otherwise whether we know the words for the sides, or had to guess which is which."""
    if roles.credit:
        return bool(meanings(roles.amount) & DEBIT_WORDS or meanings(roles.credit) & CREDIT_WORDS)
    if roles.side in sample and not _shares_of(sample[roles.side]).keys() <= SIGNS:
        return holds_flags(sample[roles.side], is_named_so=True) or holds_documents(sample[roles.side])
    return any(map(names_its_side, sample[roles.amount].values)) or None


def _side_by_headings(sample: Mapping[str, Column], roles: Roles, usual: float) -> int:
    """1 where the rows with the usual sign are debits, as purchases are; -1 for credits; 0 where nothing says."""
    own = meanings(roles.account) | meanings(roles.amount)
    party = meanings(roles.party)
    if own & {"income", *CREDIT_WORDS} and not own & {"cost", *DEBIT_WORDS}:
        return -1
    if "customer" in party and "supplier" not in party and "cost" not in own:
        return -1 if usual < 0 or any(mentions(name, "invoice") for name in sample) else 0
    said = {meaning for name in sample for meaning in meanings(name)}

    def tells_of(meaning: str) -> bool:
        return any(mentioning(sample[name], meaning).mean() > TELLING for name in sample if name != roles.account)

    if usual > 0:
        # A list of sales may have a unit cost or a cost centre too, but no type of cost.
        has_cost_type = any(meanings(name) & {"cost", "cost kind", "feature"} == COST_TYPE for name in sample)
        if own & {"cost", *DEBIT_WORDS} or "supplier" in said or has_cost_type:
            return 1
        return int(usual > CLEAR and ("payee" in party or tells_of("bought")))
    is_bank = own & {"category", "contra"} or said & {"bank", "payee", "balance"}
    return int(bool(is_bank) or tells_of("payment"))


def income_in_report(table: Table, postings: Array, amount: Array, account: str) -> Sequence[str]:
    """The accounts under a profit and loss report's income titles, where those are positive as its costs are.

    `postings` marks rows of the table, and `amount` has an entry for each of those.
    """
    lone = np.flatnonzero(~postings & (table.filled == 1)).tolist()
    titles = {row: "".join(map(text_of, table.grid.row(int(table.rows[row])))) for row in lone}
    # A group's title has another title under it, where an account's has its postings.
    kinds = {row: _kind(title) for row, title in titles.items() if row + 1 in titles and _kind(title)}
    if len(set(kinds.values())) < 2 or account not in table.columns:
        return []
    group = np.searchsorted(list(kinds), np.flatnonzero(postings)) - 1
    is_income = looked_up(np.array(list(kinds.values())), group, 0) < 0
    if min(np.nansum(amount[is_income]), np.nansum(amount[~is_income])) <= 0:
        return []
    return [text_of(value) for value in table.columns[account].take(postings).take(is_income).values if value != ""]
