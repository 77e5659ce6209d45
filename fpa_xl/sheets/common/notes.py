"""What a reader should know about how the ledgers were taken."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fpa_xl.core.days import dates_of, known
from fpa_xl.core.keys import empty_cells, is_empty, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import money
from fpa_xl.model.history import History
from fpa_xl.model.model import AccountModel
from fpa_xl.model.own_rules import conflicts
from fpa_xl.reading.journals.lines import DERIVED
from fpa_xl.reading.parsing import Parsed
from fpa_xl.reading.roles.roles import EMPTY, Roles
from fpa_xl.sheets.layout.page import counted, sums

SHOWN_ROLES = ("account", "amount", "credit", "side", "net", "date", "party", "id", "currency")
EXAMPLES = 3
NAMED = 12  # of a longer list
MOST_CONFLICTS = 20  # the rest are in FPA Settings


def reading_figures(parsed: Parsed, roles: Roles) -> dict[str, Any]:
    """For JSON. `lines` say the same to a person."""
    return {
        "layout": roles.layout or None,
        "columns": {role: getattr(roles, role) or None for role in SHOWN_ROLES} | {"features": list(roles.features)},
        "rows": int(parsed.postings.sum()),
        "set_aside": int((~parsed.postings).sum()),
        "amount_total": parsed.amount_total if roles.amount else None,
        "side_is_sure": roles.conventions.is_sure,
        "ties": False if parsed.proof.doubt else True if parsed.proof.tied_to else None,
        "tied_to": list(parsed.proof.tied_to),
        "lines": list(_lines(parsed, roles)),
    }


def _lines(parsed: Parsed, roles: Roles) -> Iterator[str]:
    ledger = parsed.ledger
    if roles.layout:
        yield f"Layout: {roles.layout}."
    chosen = ledger.account.take(~ledger.is_counter())
    commonest = (chosen.values[code] for code in np.argsort(-chosen.counts())[:EXAMPLES])
    yield f'Account: "{roles.account}", such as {"; ".join(filter(None, map(text_of, commonest))) or "(empty)"}.'
    yield f"Amount: {_amount_and_side(roles)}"
    days = dates_of(known(ledger.day))
    span = f", from {days.min()} to {days.max()}" if len(days) else ""
    yield f'Date: "{roles.date}"{span}.' if roles.date else "Date: none found."
    yield f'Party: "{roles.party}".' if roles.party else "Party: none found."
    reasons = parsed.table.aside.take(~parsed.postings).merged()
    aside = "; ".join(f"{why} ({rows:,})" for why, rows in zip(reasons.values, reasons.counts().tolist()))
    yield f"{counted(int(parsed.postings.sum()), 'posting')}." + (f" Set aside: {aside}." if aside else "")
    if roles.amount:
        total = sums(money(parsed.currency.take(parsed.postings), parsed.amount[parsed.postings]), EXAMPLES)
        yield f"Total: {total or 'none'}. {tie(parsed)}"


def _amount_and_side(roles: Roles) -> str:
    conventions = roles.conventions
    if not roles.amount:
        return "none found."
    if roles.credit:
        said = f'"{roles.amount}" less "{roles.credit}".'
    elif roles.side:
        said = f'"{roles.amount}", on the side that "{roles.side}" gives.'
    else:
        said = f'"{roles.amount}". A positive amount is a {"credit" if conventions.reversed else "debit"}.'
    more = [
        conventions.reversed,
        conventions.income and "In the income accounts it is a credit.",
        roles.journal and roles.journal.credit_positive and "In accounts that grow by credits it is a credit.",
        roles.net and f'Entries move "{roles.net}", which is without tax.',
        conventions.side_by and f"The side may depend on {_several(conventions.side_by)}.",
        not conventions.is_sure and "The file does not prove the side, so you are asked before an entry is drafted.",
    ]
    return " ".join([said, *(sentence for sentence in more if isinstance(sentence, str) and sentence)])


def tie(parsed: Parsed) -> str:
    if parsed.proof.tied_to:
        return f"It ties to {' and to '.join(parsed.proof.tied_to)}."
    return "It does not tie." if parsed.proof.doubt else "The file has no totals, balances or vouchers to tie it to."


def remarks(
    history: History, current: Ledger, roles: Roles, respelled: Mapping[str, str], earlier: Sequence[Parsed]
) -> Iterator[str]:
    if respelled:
        yield "Headings matched: " + "; ".join(f'"{old}" is "{new}"' for new, old in respelled.items()) + "."
    yield from _on_journal(roles, current)
    yield from _on_columns(roles)
    yield from _on_values(history, current)
    if history.reversed_rows:
        yield f"{history.reversed_rows:,} history rows cancel each other in pairs, and were not learned from."
    yield from _on_history(roles, earlier)


def _several(names: Sequence[str], most: int = NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _on_history(roles: Roles, earlier: Sequence[Parsed]) -> Iterator[str]:
    """One note of each kind, however many files there are."""
    yield from (one.proof.doubt for one in earlier if one.proof.doubt)
    skipped: dict[str, int] = {}
    for one in earlier:
        unusable = empty_cells(one.ledger.account) | ~one.ledger.readable()
        if rows := int((one.listed & ~one.postings).sum() + unusable.sum()):
            skipped[one.ledger.name] = skipped.get(one.ledger.name, 0) + rows
    if skipped:
        rows_said = counted(sum(skipped.values()), "row")
        yield f"Not learned from in {_several(list(skipped))}: {rows_said} set aside, uncoded or unreadable."
    for name in roles.features:
        lacking = [one.ledger.name for one in earlier if name not in one.table.columns]
        if lacking and name not in roles.derived:
            yield f'There is no column "{name}" in {_several(lacking)}, so it counts as empty there.'


def how_it_was_read(roles: Roles) -> Iterator[str]:
    if roles.amount:
        yield f"Amount: {_amount_and_side(roles)}"
    if roles.conventions.income:
        yield f"The income accounts are {_several(roles.conventions.income)}."
    if roles.stemmed:
        yield f'Rows are compared by "{roles.stemmed}" without its receipt numbers and dates.'
    if roles.journal:
        shared = " and ".join(f'"{name}"' for name in roles.journal.key)
        voucher = f"share {shared}" if roles.journal.number else "add up to nothing"
        yield f"The lines of a voucher {voucher}, and each line gets the voucher's party and text."


def _on_journal(roles: Roles, current: Ledger) -> Iterator[str]:
    if roles.conventions.reversed:
        yield f"Negative amounts are taken as debits. {roles.conventions.reversed}"
    if contra := roles.contra:
        yield f'Where "{roles.account}" holds a counter account, "{contra.heading}" is audited in its place.'
    elif roles.counters:
        names = _several([text_of(current.chart.shown(account)) for account in roles.counters], EXAMPLES)
        yield f"This is read as a journal. Lines on these accounts are checked by their place in the voucher: {names}."


def _on_columns(roles: Roles) -> Iterator[str]:
    ignored = set(roles.ignored())
    restating = []
    for name, guess in roles.guesses.items():
        if (guess.role in ("ignore", "name")) != (name in ignored):
            continue  # the user has decided otherwise
        if guess.doubtful:
            yield f'Check the column "{name}", which is {"left out" if name in ignored else "used"}. {guess.why}'
        elif guess.restates:
            restating.append(f'"{name}"')
        elif guess is EMPTY and not name.startswith("Column "):
            yield f'"{name}" is empty in every history row, so it is left out.'
    if restating:
        verb = "repeats the account, so it is" if len(restating) == 1 else "repeat the account, so they are"
        yield f"{', '.join(restating)} only {verb} not used as evidence."


def _on_values(history: History, current: Ledger) -> Iterator[str]:
    for feature in history.features:
        if feature.name in DERIVED:
            continue
        is_always_filled = feature.vocabulary.code("") < 0
        if all(map(is_empty, feature.vocabulary.labels)):
            yield f'"{feature.name}" is empty in every history row, so it tells nothing.'
        elif is_always_filled and len(current) and all(map(is_empty, current.features[feature.name].values)):
            yield f'"{feature.name}" is empty in every row of {current.name}, but never in the history. Is it missing?'
        if feature.edges is not None:
            yield f'"{feature.name}" is a number, and is cut into {counted(len(feature.edges) + 1, "band")}.'
    booked = [cell for cell in current.account.values if not is_empty(cell)]
    if len(booked) > 2 and all(history.accounts.code(cell) < 0 for cell in booked):
        yield "No account of this period is in the history. If the chart changed, list the changes in FPA Settings."
    if len(history.accounts) == 1:
        yield "The history has only one account, so every row is predicted to go there."


def rule_remarks(model: AccountModel) -> Iterator[str]:
    for place, why in model.unusable.items():
        yield f"Own rule {place + 1} is not applied: {why}."
    for winner, loser in conflicts(model.own_rules)[:MOST_CONFLICTS]:
        yield f"Own rules {winner.place + 1} and {loser.place + 1} conflict; rule {winner.place + 1} wins."
