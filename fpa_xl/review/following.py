"""Finding the rows of review lines in a ledger, which may be their own or another export that has them too."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.days import Span, known, months_of
from fpa_xl.core.keys import empty_cells, heading_key
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import sizes
from fpa_xl.review import identity
from fpa_xl.review.identity import Fate, RecordedRows
from fpa_xl.review.lines import Line, as_cell, recorded_rows
from fpa_xl.review.terms import MISSING_BILL, Subject

Found = tuple[int, Fate]  # a row of the ledger, or -1, and what became of it
NOT_FOUND: Found = -1, Fate.GONE
FULL_MONTH = 0.2  # of a usual month's rows; with fewer, a month has only stray dates or late postings


def is_among(day: float, months: Container[int]) -> bool:
    """Always, for a row with no date."""
    return math.isnan(day) or int(months_of(np.array(day)).astype(int)) in months


@dataclass(frozen=True, eq=False)
class ReviewedLedger:
    """A ledger, with the headings that a review needs to know."""

    ledger: Ledger
    account: str  # the heading of its account column
    dimensions: Sequence[str] = ()  # columns with no role that a correcting entry must carry, such as the fund
    days: Span | None = None  # if the user has named them

    @cached_property
    def span(self) -> Span:
        return self.days or Span.of(self.ledger.day)

    @cached_property
    def months(self) -> frozenset[int]:
        """Those that the ledger has in full, as far as their sizes show: a row that it lacks there is really gone."""
        months, rows = np.unique(months_of(known(self.ledger.day)).astype(int), return_counts=True)
        return frozenset(months[rows >= FULL_MONTH * np.median(rows)].tolist() if len(rows) else ())

    @property
    def salt(self) -> str:
        """Tells the period from others, even where they have no dates and their sheets have one name."""
        return f"{self.ledger.name} {len(self.ledger)} {np.nansum(self.ledger.amount):.2f}"

    def heading(self, column: str, account_then: str) -> str:
        """Today's spelling of a heading. An account column that is gone has been renamed."""
        headings = (self.account, *identity.headed_columns(self.ledger))
        today = next((name for name in headings if heading_key(name) == heading_key(column)), None)
        return today or (self.account if column == account_then else column)

    def booked(self, subject: Subject) -> Column | None:
        """The column that a question is about, whatever role it has now. An alert goes by the account."""
        if subject.alert or subject.column == self.account:
            return self.ledger.account
        return identity.named(identity.headed_columns(self.ledger), subject.column)

    def recorded(self, rows: Array) -> RecordedRows:
        """With all that a rule or an entry needs of these rows once their ledger is no longer at hand."""
        ledger = self.ledger
        lines = identity.recorded(ledger, rows)
        further = {name: ledger.others[name] for name in self.dimensions if name in ledger.others}
        if ledger.also:  # where several columns are audited, each is a feature of the others
            further |= {**ledger.also, self.account: ledger.account}
        if not empty_cells(ledger.currency).all():
            further[identity.CURRENCY] = ledger.currency
        taken = {name: column.take(rows) for name, column in further.items()}
        return replace(lines, content={**lines.content, **identity.stems(ledger, rows), **taken})

    def find_own(self, lines: Sequence[Line], suspects: Mapping[Subject, Array] | None = None) -> list[Found]:
        """For lines that were made from this sheet. An edited row is looked for among the `suspects`, a mask each."""
        found = [NOT_FOUND] * len(lines)
        together = defaultdict(list)
        for place, line in enumerate(lines):
            together[line.recorded, line.subject].append(place)
        for (_, subject), places in together.items():
            if (column := self.booked(subject)) is None:
                continue
            recorded = recorded_rows([lines[place] for place in places])
            asked = recorded.column(str(subject))  # it may have been corrected, so it cannot identify the row
            cells = {name: cells for name, cells in recorded.content.items() if cells is not asked}
            rows, fates = identity.find(
                replace(recorded, content=cells, booked=recorded.booked.map(as_cell)),
                replace(self.ledger, account=column),
                [n for n, place in enumerate(places) if lines[place].is_touched],
                (suspects or {}).get(subject),
            )
            for place, row, fate in zip(places, rows.tolist(), fates.tolist()):
                found[place] = row, Fate(fate)
        return found

    def _find_repeated(self, lines: Sequence[Line]) -> list[Found]:
        """For another sheet's lines, whose rows a year-to-date export repeats. They must have kept date and size."""
        ledger = self.ledger
        near = np.flatnonzero(np.isin(ledger.day, [line.day for line in lines]))
        size = sizes(ledger.amount[near])
        near = near[np.isin(size, [abs(line.amount) for line in lines]) | np.isnan(size)]
        if not len(near):
            return [NOT_FOUND] * len(lines)
        found = replace(self, ledger=ledger.take(near)).find_own(lines)
        return [(int(near[row]), fate) if row >= 0 else NOT_FOUND for row, fate in found]

    def find(
        self, lines: Sequence[Line], is_own: Sequence[bool], suspects: Mapping[Subject, Array] | None = None
    ) -> list[Found]:
        """A row with no date is never looked for on another sheet, where the same rent may well stand again."""
        rows = [place for place, line in enumerate(lines) if line.subject != MISSING_BILL]
        own = [place for place in rows if is_own[place]]
        dated = [place for place in rows if not is_own[place] and not math.isnan(lines[place].day)]
        found = dict(zip(own, self.find_own([lines[place] for place in own], suspects)))
        found |= zip(dated, self._find_repeated([lines[place] for place in dated]))
        return [found.get(place, NOT_FOUND) for place in range(len(lines))]
