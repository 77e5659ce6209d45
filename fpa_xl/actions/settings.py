"""Show FPA Settings, or write an answer or an own rule there."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.core.keys import is_empty, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.errors import Refusal
from fpa_xl.model.policy import OwnRule
from fpa_xl.options import Options
from fpa_xl.reading.roles.roles import Guess
from fpa_xl.runs.checking.lines import LinesToCheck
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.inputs import aligned_tables, prepare
from fpa_xl.runs.outcome import Outcome
from fpa_xl.runs.output import apply
from fpa_xl.runs.sources import gather
from fpa_xl.sheets.common.marker import SETTINGS
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.rules import own_rule_text
from fpa_xl.sheets.settings.writer import Guessed, settings_sheet


def run(book: Book, sheet: str | None) -> None:
    """Show FPA Settings, with as much as can be guessed: it is where a user mends what stops an audit."""
    contents = BookContents(book)
    if contents.ours(SETTINGS):
        apply(contents, Change(active=contents.spelled(SETTINGS)))
        return
    guessed = Guessed(contents.users_sheets())
    with suppress(Refusal):
        sources = gather(contents, Options(sheet=sheet))
        headings = aligned_tables(sources)[1].main.columns
        guessed = replace(sources.guessed, columns=dict.fromkeys(headings, Guess("", "")))
        guessed = prepare(sources, needs_rows=False).guessed
    apply(contents, Change([settings_sheet(contents.settings, guessed, contents.run)], active=SETTINGS))


def answer(book: Book, option: str, value: str) -> None:
    """Keep the answer to a question, so that it is not asked again."""
    contents = BookContents(book)
    settings = contents.settings.answering(Options(**{option: value}).given)
    apply(contents, Change([contents.settings_sheet(settings)]))


def columns_known(book: Book) -> list[str]:
    """The headings that FPA Settings lists, which are those of the last run."""
    return [name for name, guess in BookContents(book).guessed().columns.items() if guess.role]


def make_rule(
    book: Book, options: Options, model_book: Book | None, row: int, confirm: Callable[[str], bool]
) -> Outcome:
    """An own rule that sends rows like this one to its account."""
    contents = BookContents(book)
    lines = LinesToCheck.read(contents, options, model_book)
    ledger, model = lines.parsed.ledger, lines.checker.stored.model
    at = int(np.flatnonzero(lines.selected([row]))[0])
    if is_empty(ledger.account[at]) or not ledger.readable()[at]:
        raise Refusal(f"Row {row + 1} has no account, or an error value. Type the right account first.")
    account = text_of(lines.checker.chart.shown(ledger.account[at]))
    offers = list(_rules(ledger, at, model.account))
    # The model's workbook is what next week's workbook will use too.
    home = BookContents(model_book) if model_book and lines.checker.lender else contents
    for_whom = (
        f'\n\nThe rule is kept in "{home.book.name}", for everyone who uses that model.' if lines.checker.lender else ""
    )
    for rule in offers:
        narrower = "" if rule is offers[-1] else "\n\nChoose No for a narrower rule."
        if confirm(f"Always book to {account} where {own_rule_text(rule)}?{for_whom}{narrower}"):
            break
    else:
        return Outcome("No rule was made.")

    def store_in(book: BookContents) -> None:
        sheet = book.settings_sheet(book.settings.with_rule(rule), features=model.features, account=model.account)
        apply(book, Change([sheet]))

    try:
        store_in(home)
    except Refusal as refusal:
        if home is contents:
            raise
        store_in(contents)
        return Outcome(f'{refusal} So the rule is in "{SETTINGS}" of this workbook, and holds only here.')
    kept = f'The rule is in "{SETTINGS}" of "{home.book.name}", where you can change or delete it.'
    unsaved = " Save that workbook to pass it on." if home is not contents and not home.book.path else ""
    return Outcome(f"{kept}{unsaved} Check the rows again to see what it changes.")


def _rules(ledger: Ledger, at: int, column: str) -> Iterator[OwnRule]:
    """The widest first: on the supplier alone, then on all the row's features."""
    values = {name: feature[at] for name, feature in ledger.features.items()}
    if len(values) > 1 and not is_empty(values.get(ledger.party, "")):
        yield OwnRule({ledger.party: values[ledger.party]}, ledger.account[at], column=column)
    yield OwnRule(values, ledger.account[at], column=column)
