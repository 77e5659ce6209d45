"""Drafting the entries that the register's errors still need, and saying why an error has none."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

from fpa_xl.core.column import Cell
from fpa_xl.core.days import date_of, day_number
from fpa_xl.core.keys import is_empty, key_of, text_of
from fpa_xl.errors import Refusal
from fpa_xl.review import proofs
from fpa_xl.review.corrections import Correction, Draft, Move
from fpa_xl.review.lines import Line, code_key, deciders
from fpa_xl.review.proofs import ACCOUNT, ACCRUALS, RELEASE, Misposting, Proof
from fpa_xl.review.register import Log, Register
from fpa_xl.review.terms import CORRECTED, PREDICTION_RIGHT


@dataclass(frozen=True)
class Entry:
    """Two lines, which move one amount."""

    error: Misposting
    move: Move
    posting_date: date
    remark: str  # what to look at before posting it, or ""


@dataclass(frozen=True)
class LeftOut:
    line: Line
    why: str


@dataclass(frozen=True)
class Journal:
    entries: list[Entry]
    left_out: list[LeftOut]
    log: Log  # the register's, with these entries noted as drafted

    def net_effect(self) -> list[tuple[str, Cell, int]]:
        """Currency, account and net debit in cents."""
        net: Counter[tuple[str, str]] = Counter()
        accounts: dict[str, Cell] = {}
        for entry in self.entries:
            source, target, cents = entry.move.source[ACCOUNT], entry.move.target[ACCOUNT], entry.move.cents
            for account, debit in ((source, -cents), (target, cents)) if key_of(source) != key_of(target) else ():
                accounts.setdefault(key_of(account), account)
                net[entry.error.currency, key_of(account)] += debit
        return [(currency, accounts[key], cents) for (currency, key), cents in sorted(net.items())]


def draft(
    register: Register, posting_date: date, today: date, was_used: Callable[[str, Cell], bool], accruals: Cell = ""
) -> Journal:
    """`was_used` says whether a coding column has ever had a value. `accruals` is the account for missing bills."""
    period = register.period
    now = Draft(period.ledger.name, f"{period.span.first}..{period.span.last}", today.isoformat(), "")
    last_day = date.max if math.isnan(period.span.last) else date_of(period.span.last)
    decider_of = deciders(register.lines)
    entries, left_out, drafts = [], [], dict(register.log.drafts)
    for reference, correction in register.corrections.items():
        error, line = correction.error, correction.error.line
        if not correction.moves:
            is_earlier = line.row < 0 and (line.basis.origin or period.span.excludes(line.day))
            why = _settled(correction, now.sheet) if correction.proofs else _obstacle(register, correction)
            left_out += [LeftOut(line, why)] if why and line.is_error and not is_earlier else []
        elif why := _elsewhere(correction, now) or _obstacle(register, correction):
            left_out.append(LeftOut(line, why))
        else:
            remarks = [*_on_postings(correction, now)]
            if not error.accrual:
                remarks += _on_accounts(register, correction, was_used)
                remarks += _on_the_verdict(error, decider_of.get(line.case, line), posting_date)
            day = min(posting_date, last_day) if error.accrual else posting_date  # a cost belongs to its own period
            entries += [_entry(error, move, day, " ".join(remarks), accruals) for move in correction.moves]
            if not correction.is_drafted:
                drafts[reference] = now._replace(moves=correction.wording)
    for line in register.lines:
        if line.verdict == PREDICTION_RIGHT and line.subject.column not in ("", period.account, *period.ledger.also):
            left_out.append(LeftOut(line, f"{line.subject} is no longer audited. Audit again with that column."))
    entries.sort(key=lambda entry: (bool(entry.error.accrual), entry.error.line.sheet_row))
    left_out.sort(key=lambda one: (one.line.sheet_row < 0, one.line.sheet_row))
    return Journal(entries, left_out, replace(register.log, drafts=drafts))


def _entry(error: Misposting, move: Move, posting_date: date, remark: str, accruals: Cell) -> Entry:
    """An accrual is dated at the end of its month, and reversed on the first day of the next."""
    if not error.accrual:
        return Entry(error, move, posting_date, remark)
    if is_empty(accruals):
        raise Refusal('To accrue a missing bill, name the "Accruals account" in FPA Settings, or with --accruals.')
    source, target = (
        {**coding, ACCOUNT: accruals} if coding[ACCOUNT] == ACCRUALS else coding
        for coding in (move.source, move.target)
    )
    next_month = (posting_date.replace(day=1) + timedelta(days=31)).replace(day=1)
    day = next_month if error.accrual == RELEASE else next_month - timedelta(days=1)
    return Entry(error, Move(source, target, move.cents), day, remark)


def _where(proof: Proof, sheet: str) -> str:
    return f"Row {proof.row + 1}" + ("" if proof.sheet == sheet else f' of "{proof.sheet}"')


def _settled(correction: Correction, sheet: str) -> str:
    """Why an error has nothing left to move; "" where that needs no word."""
    if correction.proof(proofs.GONE):
        return "It has been deleted or changed since the verdict. Audit again, and decide it afresh."
    if entry := correction.proof(proofs.ENTRY):
        return f"{_where(entry, sheet)} has already posted its entry, {correction.error.reference}."
    if reversal := correction.proof(proofs.REVERSAL):
        return f"{_where(reversal, sheet)} already reverses it."
    if rebooked := correction.proof(proofs.REBOOKED):
        ((column, value),) = rebooked.coding.items()
        if code_key(value) != code_key(correction.error.right.get(column, value)):
            return f"It has been rebooked to {value} since the verdict."
    return ""


def _elsewhere(correction: Correction, now: Draft) -> str:
    """Why the entry belongs in another period's journal, which keeps it from being drafted twice."""
    line, draft = correction.error.line, correction.draft
    if draft and correction.is_drafted:
        is_this_journals = draft.sheet == now.sheet and (line.row >= 0 or draft.period == now.period)
        if not is_this_journals:
            entry = f"Its entry, {correction.error.reference}, was drafted on {draft.date}"
            return f'{entry} in the journal of "{draft.sheet}", and has not come back in an export yet.'
    elif line.basis.is_copy and line.row < 0 and not draft:
        return f'It was confirmed in "{line.basis.origin}". Draft that period\'s journal.'
    return ""


def _obstacle(register: Register, correction: Correction) -> str:
    """Why an error can have no entry, or ""."""
    error, chart = correction.error, register.period.ledger.chart
    right = error.right.get(ACCOUNT, "")
    if error.is_marked_corrected:
        return ""
    if is_empty(error.booked[ACCOUNT]):
        return "It has no account yet, so there is nothing to reclassify."
    if not error.cents:
        return "It has no amount."
    if not correction.moves:
        return f"No other {next(iter(error.right)) or 'account'} is named: fill in CORRECT_ACCOUNT."
    if register.policy.is_closed(right):
        return f"The account {text_of(chart.shown(right))} is closed. Name another in CORRECT_ACCOUNT."
    if chart.lacks(right) and right != ACCRUALS:
        return f"The account {text_of(right)} is not in the chart of accounts. Name another in CORRECT_ACCOUNT."
    return ""


def _on_accounts(register: Register, correction: Correction, was_used: Callable[[str, Cell], bool]) -> Iterator[str]:
    error = correction.error
    for column, value in error.right.items():
        if not is_empty(value) and not was_used(column, value):
            yield f"The {column or 'account'} {text_of(value)} has never been used: check that it exists."
    booked = error.booked[ACCOUNT]
    if register.policy.is_retired(booked):
        yield f"The account {text_of(booked)} is closed or replaced, and must be open for this entry."
    elif register.period.ledger.chart.lacks(booked):
        yield f"The account {text_of(booked)} is not in the chart of accounts."


def _on_postings(correction: Correction, now: Draft) -> Iterator[str]:
    line, draft = correction.error.line, correction.draft
    if entry := correction.proof(proofs.ENTRY):
        yield f"{_where(entry, now.sheet)} posted this reference, in part or wrongly. This moves the rest."
    elif draft and (not correction.is_drafted or draft.period != now.period):
        yield f"An entry with this reference was drafted on {draft.date}. Post only one of the two."
    elif line.basis.is_copy and not draft:
        yield "It was confirmed on an earlier review. If that period's journal has this reference, post it only once."
    if doubt := correction.proof(proofs.DOUBT):
        yield f'{_where(doubt, now.sheet)} may have corrected it. If so, give it the verdict "{CORRECTED}".'


def _on_the_verdict(error: Misposting, decider: Line, posting_date: date) -> Iterator[str]:
    line = error.line
    if decider.verdict != line.verdict:
        yield f'The verdict on this row differs from its case\'s, "{decider.verdict}".'
    if line.amount * error.cents < 0:
        yield "Amounts are now read with the other sign than when this was decided. The entry keeps its direction."
    if day_number(posting_date) < line.day:
        yield f"The posting date, {posting_date}, is before the voucher's."
