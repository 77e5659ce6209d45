"""Settling how a ledger is read, from all its periods: its roles, conventions, vouchers and counter accounts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, combinations

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import distinct_in_groups
from fpa_xl.core.keys import Vocabulary, empty_cells, encode, is_empty, matcher, text_of
from fpa_xl.errors import Question
from fpa_xl.reading.amounts import decimal_mark
from fpa_xl.reading.dates import date_order
from fpa_xl.reading.direction import chosen_direction, credit_flag, direction, income_in_report, negative_sides, turned
from fpa_xl.reading.journals.counters import BALANCING, EVIDENCE, Legs, counter_accounts
from fpa_xl.reading.journals.lines import COUNTER_ACCOUNT, DERIVED, SIDE, completed, spread, with_bills
from fpa_xl.reading.journals.vouchers import balances, credit_positive, find_key, may_balance, vouchers_of
from fpa_xl.reading.ours import FILLED
from fpa_xl.reading.postings import VOID, Postings, likely_postings, postings_of
from fpa_xl.reading.roles.choosing import OTHER_ID, Overrides, described, framed, numbering
from fpa_xl.reading.roles.descriptions import CREDITOR, FEWEST_CREDITORS, PAYEE_IN_TEXT
from fpa_xl.reading.roles.headings import SECTION, meanings, mentioning
from fpa_xl.reading.roles.profile import SAMPLE, Survey
from fpa_xl.reading.roles.roles import Contra, Conventions, Guess, JournalLayout, Roles
from fpa_xl.reading.table import Table

VOUCHER = Guess("id", "It numbers the vouchers: the lines of each add up to nothing.")
OWN_SIDE = Guess("feature", "From the voucher: the line's side, where accounts are chosen on both sides.")
OTHER_SIDE = 0.2  # the share of an account's entries in the other column from which they are no mere refunds


def settled(tables: Sequence[Table], has_current: bool, told: Overrides) -> Roles:
    """With `has_current`, the first table is the audited one. All others are history."""
    likely = [likely_postings(table) for table in tables]
    survey = Survey([table.columns_at(rows) for table, rows in zip(tables, likely)], has_current)
    roles = framed(survey, told, was_filled=FILLED in tables[0].ours)
    for table in tables[has_current:]:
        if lacking := [name for name in (roles.account, roles.count) if name and name not in table.columns]:
            raise table.missing(lacking[0])
    roles = replace(roles, conventions=_conventions(roles, tables, likely, told))

    # Now that the money is known, arithmetic says which rows are postings. All else is settled on those.
    periods = [postings_of(table, roles, told.decimal) for table in tables]
    if not told.reversed_rows and (place := max(period.undecided for period in periods)):
        answers = {"posted": "they count, as their other half is in another period", VOID: "they never took effect"}
        raise Question(f"{place}, but no row offsets it. Do such rows count?", "reversed_rows", answers)
    if any((period.rows != guessed).any() for period, guessed in zip(periods, likely)):
        survey = Survey([period.columns for period in periods], has_current)
    unused = [name for name in survey.columns if name == roles.id or roles.guesses.get(name, OTHER_ID) == OTHER_ID]
    account = _of_all(periods, roles.account)
    journal = _journal_in(periods, roles, told.names("id") + numbering(survey, unused))
    if journal and journal.credit_positive:
        periods = [postings_of(table, replace(roles, journal=journal), told.decimal) for table in tables]
    if not journal and told.works_out and (contra := _contra_in(survey.history, roles, told)):
        roles = described(survey, replace(roles, contra=contra), told)
        roles = replace(roles, worked_out=[*roles.worked_out, roles.account])
    elif journal or told.counter:  # the user's word makes a journal even of lines that do not balance
        found = _counters_in(periods, roles, journal) if journal else {}
        journal = replace(journal or JournalLayout(), counters=told.counters(found, encode([account])[0].labels))
        roles = _journal_roles(roles, journal, periods, has_current, told)
    else:
        roles = described(survey, roles, told)
        if any(with_bills(period.table, roles) is not period.table for period in periods):
            roles = replace(roles, worked_out=[roles.party])

    names = _of_all(periods, roles.name) if roles.name else account
    is_held = account.array(matcher(told.holding), bool) if told.holding else mentioning(names, "holding")
    roles = replace(roles, holding=sorted(set(map(text_of, account.take(is_held).values))))
    return replace(roles, conventions=_direction(roles, periods, has_current, told.sign))


def _direction(roles: Roles, periods: Sequence[Postings], has_current: bool, sign: str) -> Conventions:
    if sign:
        return chosen_direction(roles, sign)
    reports = () if roles.journal or roles.credit or roles.side else periods
    if income := {name for one in reports for name in income_in_report(one.table, one.rows, one.amount, roles.account)}:
        return replace(roles.conventions, income=sorted(income))
    # The history decides, so that a month of nothing but credit notes is not taken for a bank file.
    history = max(periods[has_current:], key=lambda period: period.rows.sum())
    rows = history.table.users_own(history.rows)
    return direction(history.table.columns_at(rows), history.net[rows], roles)


def _conventions(roles: Roles, tables: Sequence[Table], likely: Sequence[Array], told: Overrides) -> Conventions:
    money = [table.columns[name] for table in tables for name in table.present(roles.amount, roles.credit)]
    marks = (decimal_mark(chain(*(column.values[:most] for column in money))) for most in (SAMPLE, None))
    conventions = Conventions(
        positive=told.positive,
        reversed_rows=told.reversed_rows,
        decimal=next(filter(None, marks), ""),
        date_order=date_order(table.columns[roles.date] for table in tables if roles.date in table.columns),
    )
    if {roles.side, roles.account} <= tables[-1].columns.keys():
        flag = credit_flag(*(tables[-1].columns[name].take(likely[-1]) for name in (roles.side, roles.account)))
        conventions = replace(conventions, credit_flag=flag)
    marked = [replace(table, decimal_marks=(told.decimal, conventions.decimal)) for table in tables]
    return replace(conventions, negative=negative_sides(marked, likely, replace(roles, conventions=conventions)))


def _journal_in(periods: Sequence[Postings], roles: Roles, numbers: Sequence[str]) -> JournalLayout | None:
    """Its counter accounts are not yet known. `numbers` are the columns that may number vouchers, likeliest first."""
    of_lines = {roles.account, roles.amount, roles.credit, roles.side}
    # The largest period has the most to show. The audited one comes first, and may be the only journal.
    for period in dict.fromkeys([max(periods, key=lambda period: period.rows.sum()), periods[0]]):
        if not (account := period.columns.get(roles.account)):
            continue
        columns = {name: column for name, column in period.columns.items() if name not in of_lines}
        # Only a report by account, with one column of amounts, signs each account in its own way.
        is_report = SECTION in period.columns or any("contra" in meanings(name) for name in columns)
        credits = _credit_positive(periods, roles) if is_report and not (roles.credit or roles.side) else []
        amount = turned(period.amount, account, credits)
        numbering = [name for name in numbers if name in columns]
        if may_balance(amount) and (journal := find_key(columns, amount, account.codes, numbering, roles.date)):
            return replace(journal, credit_positive=credits)
    return None


def _credit_positive(periods: Sequence[Postings], roles: Roles) -> list[str]:
    keys = [_of_all(periods, name).codes for name in (roles.date, roles.id, roles.party) if name]
    amount = np.concatenate([period.amount for period in periods])
    return credit_positive(amount, _of_all(periods, roles.account), keys) if keys else []


def _counters_in(periods: Sequence[Postings], roles: Roles, journal: JournalLayout) -> dict[str, str]:
    """As the balanced vouchers of all periods show them."""
    periods = [period for period in periods if roles.account in period.columns]
    own = [vouchers_of(period.columns, period.amount, journal) for period in periods]
    starts = np.cumsum([0, *map(len, own)])  # so that no two periods share a voucher
    voucher = np.concatenate([np.where(numbers >= 0, numbers + start, -1) for numbers, start in zip(own, starts)])
    amount = np.concatenate([period.amount for period in periods])
    if not (telling := balances(voucher, amount) & (np.abs(amount) > 0)).any():
        return {}
    accounts, codes = encode([_of_all(periods, roles.account).take(telling)])
    party = spread(_of_all(periods, roles.party), voucher, telling).take(telling)
    legs = Legs(voucher[telling], codes, amount[telling], np.where(empty_cells(party), -1, party.codes))
    found = sorted(counter_accounts(legs).items())
    return {text_of(accounts.labels[code]): kind for code, kind in found if accounts.keys[code]}


def _of_all(periods: Sequence[Postings], name: str) -> Column:
    return Column.join([period.table.column(name).take(period.rows) for period in periods]).merged()


def _journal_roles(
    frame: Roles, journal: JournalLayout, periods: Sequence[Postings], has_current: bool, told: Overrides
) -> Roles:
    """As they show on the lines where an account is chosen. With `has_current`, the first period is the audited one."""
    frame = _with_voucher_number(replace(frame, journal=journal), journal, told)
    chosen = []
    filled_in = set()
    for period in periods:
        whole = completed(period.table, frame, period.net, period.columns)
        chosen.append(whole.table.columns_at(rows := period.rows & ~whole.counter))
        gaps = {name: empty_cells(column)[rows] for name, column in period.table.columns.items()}
        filled_in |= {name for name in gaps if (gaps[name] & ~empty_cells(chosen[-1][name])).any()}
    survey = Survey(chosen, has_current)
    has_sides = not all(map(is_empty, survey.history[SIDE].values))
    derived = [name for name in DERIVED if all(name not in period.columns for period in periods)]
    offered = {}
    if told.works_out and not survey.parties() and survey.profiles[COUNTER_ACCOUNT].distinct >= FEWEST_CREDITORS:
        offered[COUNTER_ACCOUNT] = CREDITOR
    for name in set(derived) - offered.keys() - told.but():
        survey.columns.pop(name, None)
    roles = described(survey, replace(frame, guesses={**frame.guesses, **offered}), told)
    roles = _without_repeats(survey, roles, told)

    worked_out = {*roles.worked_out, *filled_in, *derived}
    if told.works_out and roles.party in roles.features:
        is_the_text = roles.guesses[roles.party] == PAYEE_IN_TEXT or "text" in survey.said[roles.party]
        stand_in = roles.party if is_the_text else next(iter(roles.text), SIDE)
        roles = replace(roles, journal=replace(journal, stand_in=stand_in))
        if has_sides if is_the_text else survey.profiles[roles.party].filled < 1:
            worked_out.add(roles.party)
    elif told.works_out and told.guess_features and has_sides and SIDE not in told.but():
        roles = replace(roles, features=[SIDE, *roles.features], guesses={SIDE: OWN_SIDE, **roles.guesses})
    return replace(
        roles,
        derived=[name for name in roles.features if name in derived],
        worked_out=[name for name in roles.features if name in worked_out],
    )


def _with_voucher_number(frame: Roles, journal: JournalLayout, told: Overrides) -> Roles:
    if not journal.number or told.names("id") or journal.number in told.but("also"):
        return frame
    guesses = {name: OTHER_ID if guess.role == "id" else guess for name, guess in frame.guesses.items()}
    return replace(frame, id=journal.number, guesses=guesses | {journal.number: VOUCHER})


def _without_repeats(survey: Survey, roles: Roles, told: Overrides) -> Roles:
    """Journals give the supplier, or the daybook, by both code and name. Counted twice, it would outweigh the rest."""
    repeats: dict[str, Guess] = {}
    party_first = sorted(roles.features, key=lambda name: (name != roles.party, name))
    for kept, other in combinations(party_first, 2):
        values = [survey.profiles[name].distinct for name in (kept, other)]
        may_mirror = min(values) >= max(3, 0.9 * max(values)) and kept not in repeats and other not in told.but()
        if may_mirror and other != roles.currency and survey.mirrors(kept, other):
            repeats[other] = Guess("ignore", f'It says the same as "{kept}".')
    features = [name for name in roles.features if name not in repeats]
    return replace(roles, features=features, guesses={**roles.guesses, **repeats})


def _contra_in(columns: Mapping[str, Column], roles: Roles, told: Overrides) -> Contra | None:
    """None unless a counter account, such as the bank, now and then stands in the audited column."""
    heading = _other_column(list(columns), roles.account)
    if not heading or roles.account not in columns:
        return None
    accounts, codes = encode([Column.join([columns[roles.account], columns[heading]]).merged()])
    own, other = np.split(codes.astype(np.int32), 2)
    facing = np.concatenate([other, own])
    partners = distinct_in_groups(codes, facing, len(accounts))
    here, there = (np.bincount(side, minlength=len(accounts)) for side in (own, other))
    # It faces more accounts than those that it faces do.
    outnumbers = np.bincount(codes, partners[codes] > partners[facing], len(accounts)) > 0.5 * (here + there)
    is_counter = outnumbers & (partners >= EVIDENCE) & (there >= np.maximum(EVIDENCE, OTHER_SIDE * (here + there)))
    found = {text_of(accounts.labels[code]): BALANCING for code in np.flatnonzero(is_counter) if accounts.keys[code]}
    found = told.counters(found, accounts.labels)
    return Contra(heading, found) if (Vocabulary(list(found)).codes(columns[roles.account]) >= 0).any() else None


def _other_column(headings: Sequence[str], account: str) -> str:
    own = meanings(account)

    def fits(name: str) -> bool:
        said = meanings(name)
        is_other_side = "credit" in said and "debit" in own and ("account" in said) == ("account" in own)
        return name != account and ("contra" in said or is_other_side) and ("name" in said) == ("name" in own)

    return next(filter(fits, sorted(headings)), "")
