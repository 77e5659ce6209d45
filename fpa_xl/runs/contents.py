"""What a book holds of ours. Each sheet is read at most once, and only when it is needed."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from fpa_xl.books.book import Book, SkimmableBook
from fpa_xl.core.grid import Grid
from fpa_xl.core.keys import bare, key_of, text_of
from fpa_xl.errors import Refusal
from fpa_xl.model.history import under
from fpa_xl.model.model import AccountModel
from fpa_xl.reading.table import Table, table_of
from fpa_xl.review.lines import Review
from fpa_xl.review.register import Log
from fpa_xl.review.verdicts import own_rules
from fpa_xl.runs.outcome import this_run
from fpa_xl.sheets import migrate, record
from fpa_xl.sheets.common.lines import StoredTable
from fpa_xl.sheets.common.marker import (
    ACCOUNTS,
    JOURNAL,
    MODEL,
    MOVEMENTS,
    PREFIX,
    RECORD,
    REGISTER,
    REVIEW,
    SAMPLE,
    SEARCHED_ROWS,
    SETTINGS,
    SUMMARY,
    Marker,
    marker_of,
    sheet_name,
)
from fpa_xl.sheets.common.recipe import from_recipe
from fpa_xl.sheets.layout.sheet import Change, Sheet
from fpa_xl.sheets.model import Origin, StoredModel, read_model
from fpa_xl.sheets.movements import COMMENT
from fpa_xl.sheets.register import read_register
from fpa_xl.sheets.review.reader import read_review
from fpa_xl.sheets.review.typed import TYPED
from fpa_xl.sheets.sample import sheet as sample
from fpa_xl.sheets.settings.reader import Settings, read_settings
from fpa_xl.sheets.settings.writer import Guessed, read_guessed, settings_sheet

TYPED_ON = (MOVEMENTS, SETTINGS, REVIEW, SAMPLE, RECORD)


class BookContents:
    def __init__(self, book: Book) -> None:
        self.book, self.run = book, this_run()
        self._names = {name.lower(): name for name in book.sheet_names()}
        self._grids: dict[str, Grid] = {}
        self._markers: dict[str, Marker | None] = {}
        self._reviews: dict[str, Review] = {}

    def spelled(self, name: str) -> str | None:
        """Excel ignores letter case in a sheet's name."""
        return self._names.get(name.lower()) or next(
            (n for n in self._names.values() if n.strip().lower() == name.strip().lower()), None
        )

    def missing(self, name: str) -> Refusal:
        listed = ", ".join(f'"{sheet}"' for sheet in self.users_sheets())
        return Refusal(f'"{self.book.name}" has no sheet "{name}". Its sheets are {listed}.')

    def grids(self, names: Sequence[str]) -> list[Grid]:
        if unread := [name for name in dict.fromkeys(names) if name not in self._grids]:
            self._grids |= zip(unread, self.book.read(unread))
        return [self._grids[name] for name in names]

    def marker(self, name: str) -> Marker | None:
        """None unless the sheet is ours. Only its top is read, where the book can do that."""
        spelled = self.spelled(name) or ""
        return self._marker_on(spelled) if spelled.upper().startswith(PREFIX) else None

    def _marker_on(self, spelled: str) -> Marker | None:
        if spelled not in self._markers:
            if spelled not in self._grids and isinstance(self.book, SkimmableBook):
                self._markers[spelled] = marker_of(self.book.skim(spelled, SEARCHED_ROWS))
            else:
                self._markers[spelled] = marker_of(self.grids([spelled])[0])
        return self._markers[spelled]

    def ours(self, name: str) -> tuple[Grid, Marker] | None:
        spelled = self.spelled(name) or ""
        if not spelled.upper().startswith(PREFIX):
            return None
        (grid,) = self.grids([spelled])  # first, so that the marker needs no reading of its own
        return (grid, marker) if (marker := self.marker(spelled)) else None

    def our_sheets(self) -> list[str]:
        return [name for name in self._names.values() if self.marker(name)]

    def users_sheets(self) -> list[str]:
        return [name for name in self._names.values() if not self.marker(name)]

    def tables(self, names: Sequence[str] | None = None, named: Collection[str] = ()) -> Iterator[Table]:
        """Of the user's sheets, less those that have none, such as notes."""
        for grid in self.grids(self.users_sheets() if names is None else names):
            with suppress(Refusal):
                yield table_of(grid, named)

    def require_free(self, names: Iterable[str]) -> None:
        for name in names:
            if self.spelled(name) and not self.marker(name):
                raise Refusal(f'fpa-xl needs the name of your sheet "{self.spelled(name)}". Rename that sheet.')

    def require_not_renamed(self, names: Iterable[str]) -> None:
        """Before these sheets of ours are made anew: one under another name would leave its typing behind."""
        missing = {name for name in names if name.startswith(TYPED_ON) and not self.spelled(name)}
        for other in self._names.values() if missing and self.our_sheets() else ():
            if (marker := self._marker_on(other)) and "kind" in marker.facts:
                kind, ledger = marker.facts["kind"], marker.facts.get("sheet")
                if (name := sheet_name(kind, ledger) if ledger else kind) in missing:
                    raise Refusal(f'The sheet "{other}" was "{name}". Give it that name again, or delete it.')

    def ledger_behind(self, name: str | None) -> str | None:
        """What a user on this sheet means: the sheet itself, or the ledger that a report of ours is about."""
        if name is None:
            return None
        if marker := self.marker(name):
            return self.name_today(marker.facts.get("sheet", "")) or next(reversed(self.audited()), None)
        if spelled := self.spelled(name):
            return spelled
        raise self.missing(name)

    def table(self, name: str) -> StoredTable | None:
        return StoredTable.of(*found) if (found := self.ours(name)) else None

    def reports(self, kind: str) -> dict[str, str]:
        """Our sheets of one kind, by the ledger that each was made for. A copy that the user has made is theirs."""
        found = ((name, self.marker(name)) for name in self._names.values() if name.upper().startswith(kind.upper()))
        about = ((name, marker.facts.get("sheet", "")) for name, marker in found if marker)
        return {ledger: name for name, ledger in about if name.lower() == sheet_name(kind, ledger).lower()}

    def report(self, kind: str, ledger: str) -> str:
        """The name of a ledger's report of this kind. One made before the ledger was renamed has the old name."""
        if self.spelled(name := sheet_name(kind, ledger)):
            return name
        return next((old for former, old in self.reports(kind).items() if self.name_today(former) == ledger), name)

    def name_today(self, ledger: str) -> str | None:
        """What the sheet that was audited under this name is called now."""
        return self.spelled(ledger) or self.renamed.get(ledger)

    @cached_property
    def renamed(self) -> dict[str, str]:
        """Today's names of audited sheets, by the names that they had."""
        reviews = self.reports(REVIEW)
        orphans = {old: self._review_on(name) for old, name in reviews.items() if not self.spelled(old)}
        found = {}
        if orphans:
            unreviewed = [name for name in self.users_sheets() if not self.spelled(sheet_name(REVIEW, name))]
            found = new_names(orphans, [table for table in self.tables(unreviewed) if table.ours])
        recorded = runs.marker.facts.get("renamed", {}) if (runs := self.table(RECORD)) else {}
        return {old: now for old, new in recorded.items() if (now := self.spelled(new) or found.get(new))} | found

    def superseded(self, change: Change) -> Change:
        """The change, and with it the removal of each report that it redraws under a ledger's new name."""
        drawn = {sheet.name for sheet in change.sheets}
        old = [
            name
            for kind in (SUMMARY, REVIEW, MOVEMENTS, ACCOUNTS, JOURNAL, SAMPLE)
            if any(new.startswith(kind) and not self.spelled(new) for new in drawn)
            for former, name in self.reports(kind).items()
            if name not in drawn and (now := self.name_today(former)) and sheet_name(kind, now) in drawn
        ]
        return replace(change, removed=list(dict.fromkeys([*change.removed, *old])))

    def audited(self) -> list[str]:
        """The audited ledger sheets. The one that was audited last comes last."""
        names = [name for ledger in self.reports(REVIEW) if (name := self.name_today(ledger))]
        if len(names) > 1 and (runs := self.table(RECORD)):
            in_time = sorted(zip(map(str, runs["Time"].cells()), range(len(runs.keys))))  # the record can be sorted
            turn = {self.name_today(text_of(runs["Sheet"][line])): n for n, (_, line) in enumerate(in_time)}
            names.sort(key=lambda name: turn.get(name, -1))
        return names

    def review(self, ledger: str) -> Review | None:
        name = self.report(REVIEW, ledger)
        return self._review_on(name) if self.ours(name) else None

    def _review_on(self, name: str) -> Review:
        if name not in self._reviews:
            table = self.table(name)
            assert table
            accounts = self.table(sheet_name(ACCOUNTS, table.marker.facts["sheet"]))
            self._reviews[name] = read_review(table, accounts, self.run)
        return self._reviews[name]

    @cached_property
    def log(self) -> Log:
        """With the entries under today's names of their sheets."""
        log = read_register(*found) if (found := self.ours(REGISTER)) else Log()
        markers = filter(None, map(self.marker, self.reports(REVIEW).values()))
        accepted = [*(case for marker in markers for case in migrate.remembered(marker)), *log.accepted]
        drafts = {key: one._replace(sheet=self.name_today(one.sheet) or one.sheet) for key, one in log.drafts.items()}
        return replace(log, drafts=drafts, accepted=accepted)

    def last_history(self, ledger: str) -> str:
        """What a sheet was last audited against, if not itself."""
        runs = self.table(RECORD)
        lines = list(zip(runs["Sheet"].cells(), runs["History"].cells())) if runs else []
        for sheet, against in reversed(lines):
            if self.name_today(text_of(sheet)) == ledger:
                return "" if against == sheet else text_of(against)
        return ""

    def holds_work(self, name: str) -> bool:
        """Whether a person has typed something on this sheet of ours."""
        found = self.ours(name)
        kind = found[1].facts["kind"] if found else ""
        if kind == REGISTER:
            return bool(self.log.drafts)
        if kind == SETTINGS:
            return self.settings.has_choices()
        typed = {REVIEW: TYPED, SAMPLE: sample.TYPED, RECORD: record.SIGNED, MOVEMENTS: [COMMENT]}.get(kind)
        return bool(found and typed and StoredTable.of(*found).typed(typed))

    @cached_property
    def settings(self) -> Settings:
        if not (found := self.ours(SETTINGS)):
            return Settings()
        grid, marker = found
        account = marker.facts.get("account", "")
        if marker.format == 1 and (model := self.ours(MODEL)):
            with suppress(Refusal):  # a damaged model is made anew by the audit that asks for the settings
                account = read_model(*model).model.account
        return read_settings(grid, marker, account)

    def guessed(self) -> Guessed:
        """What FPA Settings shows of the last run."""
        return read_guessed(*found) if (found := self.ours(SETTINGS)) else Guessed()

    def settings_sheet(self, settings: Settings, **known: Any) -> Sheet:
        """FPA Settings with other choices. It keeps the guesses of the last run, but for those that are `known` now."""
        guessed = replace(self.guessed(), sheets=self.users_sheets(), account=settings.account)
        return settings_sheet(settings, replace(guessed, **known), self.run)

    @cached_property
    def settings_with_verdicts(self) -> Settings:
        """With an own rule for each verdict of `Always`."""
        reviews = map(self._review_on, self.reports(REVIEW).values())
        return self.settings.adopting([rule for review in reviews for rule in own_rules(review.lines)])

    def stored_model(self) -> StoredModel:
        found = self.ours(MODEL)
        if not found:
            raise Refusal(
                f'"{self.book.name}" has no model yet. Take a team model with "Use model from..." or --model. '
                "Or, if this workbook has your ledger, audit it or click Train."
            )
        stored = read_model(*found)
        return self._with_origin(stored) if found[1].format == 1 else stored

    def _with_origin(self, stored: StoredModel) -> StoredModel:
        """Format 1 names a model's sheets only in words, and has the roles only on the review."""
        source = stored.model.source
        history = [source] if self.spelled(source) else source.split(" and ")
        sheet = next(reversed(self.audited()), history[-1])
        if review := self.ours(self.report(REVIEW, sheet)):
            roles, reading = from_recipe(review[1].facts)
            if (roles.account, list(roles.features)) == (stored.model.account, stored.model.features):
                stored = replace(stored, roles=roles, reading=reading)
        origin = Origin(sheet=sheet, history=[name for name in history if name != sheet], is_whole=True)
        return replace(stored, origin=origin)

    def model(self) -> AccountModel:
        """The stored tree and counts, under today's own rules and chart changes."""
        model = self.stored_model().model
        return under(model, self.settings.policy(model.account))


def new_names(orphans: Mapping[str, Review], candidates: Sequence[Table]) -> dict[str, str]:
    """Today's name for each old one. `candidates` are the sheets that have our columns and no review."""
    pairs = [
        (_likeness(review, table), old, table.grid.name) for old, review in orphans.items() for table in candidates
    ]
    found: dict[str, str] = {}
    for likeness, old, new in sorted(pairs, key=lambda pair: -pair[0]):
        if (likeness > 0 or len(pairs) == 1) and old not in found and new not in found.values():
            found[old] = new
    return found


def _likeness(review: Review, table: Table) -> int:
    """How many of the values that identify the review's rows are on the sheet."""
    on_sheet = {bare(key_of(value)) for column in table.columns.values() for value in column.values}
    return sum(
        bare(key_of(value)) in on_sheet for column in review.recorded.content.values() for value in column.values
    )
