"""The ribbon's buttons. The add-in calls `run` with a button's tag from addin/ribbon.xml."""

import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import xlwings as xw

from fpa_xl import __version__, actions
from fpa_xl.books.book import Book
from fpa_xl.books.live.book import LiveBook, book_at, offer_copy
from fpa_xl.books.live.link import ExcelFailed, request
from fpa_xl.errors import Question, Refusal
from fpa_xl.install.home import LAST_ERROR, ModelChoice, own_file
from fpa_xl.options import Options
from fpa_xl.runs.checking.own_books import OtherBooks
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.outcome import Outcome
from fpa_xl.sheets.common.marker import MODEL, TO_CODE

MAX_MESSAGE = 1000  # a message box cuts off what is longer
HELP = f"""fpa-xl {__version__}

To check rows before posting: select them and click Check selection. It goes by the workbook's own coded rows, or by \
the model that you pick with Use model from... Then filter the column TO_DO.

To audit: go to the period's sheet and click Audit sheet. Earlier years on other sheets are the history. \
For one month of a running ledger, click Audit period. Give your verdicts on the review sheet, then click Draft journal.

Preview reading shows which columns are read as what. If one is wrong, or to write your own rules, click Settings.

In cells, on Windows:
=FPA_PREDICT(rows)
=FPA_CHECK(rows, booked)
=FPA_EXPLAIN(rows)
=FPA_SUGGEST(rows, n)
Anywhere, after Store rules as formula: =FPA_ACCOUNT(row)

If something does not work, run fpa-xl doctor in a terminal."""


class Click:
    """One click of a button. Each action gives the message to end on, if any."""

    def __init__(self, book: LiveBook) -> None:
        self.book = book
        self.sheet, active, *self._runs = request(book.app, "selection", book.name).splitlines()
        self.row = int(active) - 1
        self.options = Options(sheet=self.sheet)

    def check(self) -> str:
        return self._with_model(lambda model: actions.check.run(self.book, self.options, model, self._selected()))

    def fill(self) -> str:
        def filled(model: Book | None) -> Outcome:
            question = f'Fill in with the model in "{model.name}"?' if model else ""
            if question and not self._ask(f"{question}\n\nChoose No if that is another company's."):
                raise Refusal("Nothing was filled in. Click Use model from... to pick another model, or none.")
            rows = None if self.sheet.startswith(TO_CODE) else self._selected()
            return actions.fill.run(self.book, self.options, model, rows)

        return self._with_model(filled)

    def accept(self, take_back: bool = False) -> str:
        rows = self._selected()
        return self._with_model(lambda model: actions.fill.accept(self.book, self.options, model, rows, take_back))

    def take_back(self) -> str:
        return self.accept(take_back=True)

    def explain(self) -> str:
        return self._with_model(lambda model: actions.explain.run(self.book, self.options, model, self.row))

    def make_rule(self) -> str:
        return self._with_model(
            lambda model: actions.settings.make_rule(self.book, self.options, model, self.row, self._ask)
        )

    def use_model(self) -> str:
        now = ModelChoice.load().path
        if now and self._ask(f'You use the model in "{now}". Stop using it?\n\nChoose No to pick another workbook.'):
            ModelChoice().save()
            return "Each workbook now uses its own model."
        if not (path := request(self.book.app, "pick", "Choose a team model, or a workbook that has been audited")):
            return ""
        BookContents(book_at(self.book.app, path)).stored_model()  # so that a workbook with no model is refused now
        ModelChoice(path, self.book.full_name()).save()
        return (
            f'The buttons under Before posting and the cell functions now use the model in "{Path(path).name}": '
            "in this workbook, and in any that has no model of its own."
        )

    def audit(self) -> str:
        return self._audit(self.options)

    def audit_period(self) -> str:
        prompt = "Which dates? Type a month (2021-04), a year (2021) or a range (2021-04..2021-06)."
        period = request(self.book.app, "input", prompt).strip()
        return self._audit(self.options.replace(period=period)) if period else ""

    def journal(self) -> str:
        def pick(name: str) -> str:
            return request(self.book.app, "pick new", "Save the journal to import", name)

        return actions.journal.run(self.book, self.options, pick).message

    def sample(self) -> str:
        return actions.sample.run(self.book, self.options).message

    def clear(self) -> str:
        if self.book.autosaves() and not self._ask("AutoSave is on, so it saves the removal at once. Clear the audit?"):
            return "Nothing was removed."
        return actions.clear.run(self.book, self._ask).message

    def train(self) -> str:
        return self._retrained(actions.train.run(self.book, self.sheet, self._progress).message)

    def save_model(self) -> str:
        path = request(self.book.app, "pick new", "Save the team model", actions.train.DEFAULT_NAME)
        return actions.train.from_book(self.book, self.sheet, Path(path), self._progress).message if path else ""

    def preview(self) -> str:
        return actions.preview.run(self.book, self.options).message

    def settings(self) -> str:
        actions.settings.run(self.book, self.sheet)
        return ""

    def export_excel(self) -> str:
        return actions.export.to_excel(self.book).message

    def help(self) -> str:
        return HELP

    def _audit(self, options: Options) -> str:
        def into_copy(copy: Book, output: Path) -> str:
            return actions.audit.run(copy, options.replace(output=output), self._progress).message

        try:
            known = actions.settings.columns_known(self.book)
            outcome = actions.audit.run(self.book, options, self._progress)
        except ExcelFailed as failure:
            return offer_copy(self.book, failure, into_copy)
        reading = outcome.figures.get("reading")
        if not reading or {reading["columns"][role] for role in ("account", "amount", "date")} <= {None, *known}:
            return self._retrained(outcome.message)
        # A layout that is new to this workbook. The reading stands before the notes, which a long message loses.
        headline, _, rest = outcome.message.partition("\n")
        return self._retrained("\n".join([headline, "", *reading["lines"], "", rest]))

    def _selected(self) -> list[int]:
        rows = {row for first, last in map(str.split, self._runs) for row in range(int(first) - 1, int(last))}
        if not rows:
            raise Refusal("Select the ledger rows to check, then try again.")
        return sorted(rows)

    def _progress(self, step: str) -> None:
        self.book.app.status_bar = f"FPA: {step}..."

    def _ask(self, question: str) -> bool:
        return bool(request(self.book.app, "ask", question[:MAX_MESSAGE]))

    def _retrained(self, message: str) -> str:
        """A model just trained here is the one that the user means."""
        if (choice := ModelChoice.load()).was_made_in(self.book.full_name()):
            ModelChoice(choice.path).save()
        return message

    def _with_model(self, action: Callable[[Book | None], Outcome]) -> str:
        choice = ModelChoice.load()
        if not choice.applies_to(self.book.full_name(), MODEL in self.book.sheet_names()):
            return action(None).message
        try:
            other = book_at(self.book.app, choice.path)
        except Refusal as refusal:
            raise Refusal(f"{refusal} Click Use model from... to choose again.") from refusal
        try:
            return f'{action(other).message}\n\nThe model is in "{other.name}".'
        except OtherBooks as refusal:
            if choice.was_made_in(self.book.full_name()):
                raise
            return f"{action(None).message}\n\n{refusal.why} It was not used."


ACTIONS: dict[str, Callable[[Click], str]] = {name: action for name, action in vars(Click).items() if name[0] != "_"}


def run(action: str) -> None:
    book = LiveBook(xw.Book.caller())
    try:
        book.app.status_bar = "FPA: working..."
        if action not in ACTIONS:
            raise Refusal("The add-in does not match this version of fpa-xl. Close Excel and run fpa-xl addin install.")
        verb, message = "tell", _with_answers(ACTIONS[action], Click(book))
    except Refusal as refusal:
        verb, message = "warn", str(refusal)
    except Exception as error:
        verb, message = "warn", _unexpected(error)
    book.app.status_bar = False
    if message:
        request(book.app, verb, message if len(message) <= MAX_MESSAGE else message[:MAX_MESSAGE] + "...")
    request(book.app, "done")


def _with_answers(action: Callable[[Click], str], click: Click) -> str:
    """Each question is offered as a list. Its answer goes into FPA Settings, and the action starts again."""
    answered = set()
    while True:
        try:
            return action(click)
        except Question as question:
            if question.asked in answered:
                raise
            answered.add(question.asked)
            labels = [f"{value}: {shown}" if shown else value for value, shown in question.answers.items()]
            if not (number := request(click.book.app, "choose", question.asked, "\n".join(labels))):
                return ""
            actions.settings.answer(click.book, question.option, list(question.answers)[int(number) - 1])


def _unexpected(error: Exception) -> str:
    message = f"FPA stopped unexpectedly ({type(error).__name__}). Try again, or run fpa-xl doctor."
    with suppress(OSError):
        log = own_file(LAST_ERROR)
        log.parent.mkdir(exist_ok=True)
        log.write_text("".join(traceback.format_exception(error)), encoding="utf-8")
        message += f' The details, for a bug report, are in "{log}".'
    return message


if __name__ == "__main__":  # how a Mac starts it
    status = 1
    try:
        run(sys.argv[1])
        status = 0
    finally:
        os._exit(status)  # xlwings' exit handler would run any macro named CleanUp in the user's workbook
