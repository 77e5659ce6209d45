"""Examining some rows with a model, so that they get the audit's answer and never vouch for themselves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.keys import matcher
from fpa_xl.core.ledger import Ledger
from fpa_xl.model.history import History, history_of
from fpa_xl.model.policy import Policy
from fpa_xl.options import Options
from fpa_xl.options.option import listed
from fpa_xl.reading.parsing import parse
from fpa_xl.reading.roles.headings import mentioning
from fpa_xl.reading.table import Table
from fpa_xl.review.examination import Examination, Examiner
from fpa_xl.runs.alignment import align, reading_of, settle_roles
from fpa_xl.runs.checking.held import HeldSheets
from fpa_xl.runs.checking.memory import Memory, fingerprint
from fpa_xl.runs.checking.own_books import chart_for, require_same_books
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.inputs import model_of, not_repeated
from fpa_xl.sheets.model import StoredModel
from fpa_xl.sheets.settings.reader import Settings

EXAMINERS_KEPT = 3  # for the audited sheet, for new lines under it, and for lines elsewhere
NOT_CODED = "(not coded yet)"  # the one account of a model that has had nothing to learn from
FEWEST_CODED = 2  # rows, for each to be judged by the others


@dataclass(frozen=True, eq=False)
class Checked:
    examination: Examination  # only what it says of the selected rows holds
    rows: Array  # (examined rows,) their places in the ledger that was given
    notes: Sequence[str]
    against: str  # what was learned from, in words

    def is_unknown(self) -> Array:
        """(examined rows,) those for which there is nothing to go by yet: no coded rows, and no own rule."""
        judgement = self.examination.audit.judgement
        return judgement.labels(judgement.predicted).array(lambda account: account == NOT_CODED, bool)


class Checker:
    """Wherever a method takes a `sheet`, that is where the rows stand, or "" outside the model's own workbook."""

    def __init__(
        self,
        stored: StoredModel,
        settings: Settings,
        options: Options,
        held: HeldSheets | None = None,
        lender: str = "",
    ) -> None:
        """`lender` names the model's workbook, if the rows come from elsewhere and so may be of other books."""
        self.stored, self.settings, self.held, self.lender = stored, settings, held, lender
        self.options = options.over(settings.choices)
        self.method = self.options.method if self.options.has("method") else stored.method
        self.memory = held.memory if held else Memory()
        self.chart = stored.model.chart
        self._needs_counts = bool(held and held.needs_counts)

    @classmethod
    def of(cls, contents: BookContents, options: Options) -> "Checker":
        """With the workbook's own model."""
        held = HeldSheets(contents)
        return cls(held.stored, held.settings, options, held)

    @classmethod
    def borrowing(cls, lender: BookContents, options: Options, own: Settings) -> "Checker":
        """With another workbook's model, under the `own` settings of the workbook that has the rows."""
        held = HeldSheets(lender)
        return cls(held.stored, own.inheriting(held.settings), options, held, lender.book.name)

    @classmethod
    def of_table(cls, table: Table, options: Options, settings: Settings, is_history: bool) -> "Checker":
        """With a model of this table. Unless it `is_history`, these are lines to check, and may all be uncoded."""
        aligned = align(table, [], {})
        roles = settle_roles(aligned, options, settings, has_current=False)
        reading = reading_of(aligned, options, settings)
        ledger = parse(aligned.main, roles, reading).ledger
        history = history_of([ledger if is_history else _to_learn_from(ledger)], Policy(), roles.numeric)
        method = options.over(settings.choices).method
        model = model_of(history, roles, table.layout(), method)
        stored = StoredModel(model, roles, reading, method, ledgers=[ledger] if is_history else [])
        return cls(stored, settings, options)

    def take_chart(self, contents: BookContents, sheet: str) -> None:
        """Go by the chart of accounts that comes with the lines on this sheet, if there is one."""
        accounts = [account for account in self.stored.model.accounts.labels if account != NOT_CODED]
        self.chart = chart_for(accounts, self.chart, contents, self.options, sheet, self.lender)

    def with_holding(self, ledger: Ledger) -> Ledger:
        """New lines may wait in a holding account, such as Uncategorised, that the history never used."""
        if told := [pattern for text in self.options.holding for pattern in listed(text)]:
            is_held = ledger.account.array(matcher(told), bool)
        else:
            names = ledger.account.map(lambda account: ledger.chart.name(account) or account)
            is_held = mentioning(names, "holding") & (self.stored.model.accounts.codes(ledger.account) < 0)
        return replace(ledger, held=is_held if told or ledger.held is None else is_held | ledger.held)

    def holds(self, sheet: str) -> bool:
        return bool(self.held and sheet in self.held.names)

    def in_period(self, sheet: str, ledger: Ledger) -> Array:
        """(rows,) all, unless the sheet was audited by period."""
        return self.held.in_period(sheet, ledger) if self.held else np.ones(len(ledger), bool)

    def examine(self, ledger: Ledger, sheet: str = "", selected: Array | None = None) -> Checked:
        """The `selected` rows of a whole sheet, by default all. The rows around them are evidence, as in an audit."""
        ledger = replace(ledger, chart=self.chart)
        selected = np.ones(len(ledger), bool) if selected is None else selected
        new = self.held.is_new(sheet, ledger.rows) if self.held else np.zeros(len(ledger), bool)
        is_new = bool(new.any() and new[selected].all())
        examined = new if is_new else self.in_period(sheet, ledger) | selected
        periods = self.history(sheet, is_new, ledger.take(~examined))
        ledger = ledger if examined.all() else ledger.take(examined)
        notes: list[str] = []
        if not is_new:  # a new line that repeats a row above it was entered twice, which is for an alert
            periods = not_repeated(periods, ledger, notes)
        if periods or self._needs_counts:
            examiner = self._examiner(periods, ledger)
            against = examiner.history.name
        elif (stand_in := _to_learn_from(ledger)) is not ledger:
            examiner = self._examiner([stand_in], ledger)
            against = "any own rules, as too few are coded yet to learn from"
        else:
            examiner, against = self._examiner([ledger], ledger), "each other"
            ledger = examiner.history.ledgers[0]  # by which it knows to leave each row out of its own evidence
        return Checked(examiner.examine(ledger, selected[examined]), np.flatnonzero(examined), notes, against)

    def history(self, sheet: str, is_new: bool = False, rest: Ledger | None = None) -> list[Ledger]:
        """A team model's rows, and those that its workbook's sheets give to rows in this place."""
        return [*self.stored.ledgers, *(self.held.history(sheet, is_new, self.method, rest) if self.held else ())]

    def examiner_for(self, ledger: Ledger, sheet: str = "") -> Examiner:
        """For rows that come without the rest of their sheet: a cell function's, or a frame's."""
        periods = self.history(sheet, bool(self.held and self.held.is_new(sheet, ledger.rows[:1]).any()))
        # Not for a single row, since learning again for each cell in a column of formulas would stall Excel.
        if len(ledger) > 1 and not self.holds(sheet):
            periods = not_repeated(periods, ledger, [])
        return self._examiner(periods if periods or self._needs_counts else self.history(""), ledger)

    def _examiner(self, periods: Sequence[Ledger], ledger: Ledger) -> Examiner:
        """One that has learned these periods, and may judge this ledger."""
        stamp = self.stored, self._policy_stamp, self.method, self._needs_counts, *map(fingerprint, periods)
        examiner = self.memory.recall("examiner", stamp, lambda: self._learn(periods), EXAMINERS_KEPT)
        if self.lender:
            require_same_books(self.stored.model, examiner.auditor, ledger, self.lender)
        return examiner

    @cached_property
    def _policy_stamp(self) -> str:
        return repr((self.settings.rules, self.settings.changes, self.settings.closed, self.chart.entries))

    def _learn(self, periods: Sequence[Ledger]) -> Examiner:
        stored, roles = self.stored, self.stored.roles
        policy = self.settings.policy(roles.account)
        periods = [replace(one, chart=self.chart) for one in not_repeated(periods, None, [])]
        if self._needs_counts:
            history = History.of_counts(replace(stored.model, chart=self.chart), policy, periods)
        else:
            history = history_of(periods, policy, roles.numeric)
        model = model_of(history, roles, stored.model.layout, self.method)
        return Examiner(history, model, self.method, () if self._needs_counts else roles.also)


def _to_learn_from(ledger: Ledger) -> Ledger:
    """The ledger itself or, with too few coded rows, one stand-in row, so that own rules have a model to work in."""
    if np.count_nonzero(~ledger.is_uncoded()) >= FEWEST_CODED:
        return ledger
    features = {name: Column.of([""]) for name in ledger.features}
    stand_in = Ledger.plain(ledger.name, Column.of([NOT_CODED]), features)
    texts, also = (dict.fromkeys(names, Column.of([""])) for names in (ledger.texts, ledger.also))
    return replace(stand_in, texts=texts, also=also, party=ledger.party, chart=ledger.chart)
