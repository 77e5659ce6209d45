"""A line of the review: one question about one ledger row, with all that a person has typed about it."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.days import Span
from fpa_xl.core.groups import combined, hashes
from fpa_xl.core.keys import bare, is_empty, key_of, text_of
from fpa_xl.core.references import reference
from fpa_xl.review import identity
from fpa_xl.review.identity import Fate, RecordedRows
from fpa_xl.review.terms import ALWAYS, CONFIRMING, QUERIED, WHOLE_CASE, Subject
from fpa_xl.scoring.other_columns import NONE


class Typed(NamedTuple):
    """What a reviewer types on one line, in the review's yellow input cells; and `earlier`, which we fill in."""

    verdict: Cell = ""
    scope: Cell = ""  # never empty beside a verdict
    correct_account: Cell = ""
    note: Cell = ""
    reviewer: Cell = ""
    date: Cell = ""
    earlier: Cell = ""  # in words: a verdict given before the row changed, or in an earlier period
    extras: Mapping[str, Cell] = MappingProxyType({})  # in columns that the reviewer added

    @property
    def decides_case(self) -> bool:
        return self.verdict != "" and self.scope in (WHOLE_CASE, ALWAYS)

    def under(self, decider: "Typed") -> "Typed":
        """These cells under the verdict of their case."""
        account = decider.correct_account if is_empty(self.correct_account) else self.correct_account
        return decider._replace(correct_account=account, note=self.note, earlier=self.earlier, extras=self.extras)

    def in_words(self) -> str:
        said = (self.verdict, self.correct_account, self.reviewer, self.date)
        return ", ".join(text_of(cell) for cell in said if not is_empty(cell))


UNTOUCHED = Typed()


class Basis(NamedTuple):
    """What a decision rests on. The review keeps it in a hidden cell."""

    reference: str = ""  # the row's for good; any correcting entry carries it
    features: tuple[str, ...] = ()  # those that made the case when the verdict was given
    sign: int = 0  # of the row's amount as it was read then; 0 if that is not known
    carried: str = ""  # the period whose verdict we filled in, where nobody has seen this row
    origin: str = ""  # the sheet that has the row, if that is not the review's own
    is_copy: bool = False  # it was decided on another period's review, and has not been touched here
    has_lapsed: bool = False  # of a missing bill: it has come since, or its period is over
    answers: int = 0  # how many later periods have typed on it; of two versions, the one with more holds


class Hint(Enum):
    """What moves a line up or down the list, beside its finding and risk."""

    LIKE_ERROR = auto()
    LIKE_ACCEPTED = auto()
    WRONG_IN_SAMPLE = auto()
    ALERT = auto()  # its reason also tells of an alert on the row


class Line(NamedTuple):
    recorded: RecordedRows  # the row's cells, among those of other lines
    at: int  # its place there
    subject: Subject
    booked: Cell  # in the column in question, when the line was listed
    predicted: Cell = ""
    finding: str = ""
    reason: str = ""
    case: Hashable = None  # equal for the lines of one case
    typed: Typed = UNTOUCHED
    ruling: Typed = UNTOUCHED  # what holds for the row: the same, or with its case's verdict filled in
    basis: Basis = Basis()
    status: str = ""
    # What the run at hand has found:
    row: int = -1  # its row's place in the audited `Ledger`, or -1 if it is not there; on the sheet it is `sheet_row`
    fate: Fate = Fate.GONE  # what has become of that row since the line was recorded
    risk: float = math.nan
    proposed: Cell = ""  # what CORRECT_ACCOUNT starts as
    hints: tuple[Hint, ...] = ()

    @property
    def has_alert(self) -> bool:
        return bool(self.subject.alert) or Hint.ALERT in self.hints

    @property
    def verdict(self) -> Cell:
        return self.ruling.verdict

    @property
    def is_touched(self) -> bool:
        return self.ruling != UNTOUCHED

    @property
    def is_answered(self) -> bool:
        """A query is no answer, and nor is a verdict that is not in the list."""
        return self.verdict != QUERIED and self.verdict in self.subject.verdicts

    @property
    def is_error(self) -> bool:
        """Whether its coding is confirmed as wrong."""
        return self.verdict in CONFIRMING and not self.subject.alert

    @property
    def right(self) -> Cell:
        """Where the row belongs, going by the verdict."""
        if not self.is_error:
            return self.booked
        return self.predicted if is_empty(self.ruling.correct_account) else self.ruling.correct_account

    @property
    def sheet_row(self) -> int:
        """From 0; -1 if the row is not in the review's period."""
        return int(self.recorded.row[self.at])

    def cell(self, name: str) -> Cell:
        """One of the row's cells, named as in `identity.content`."""
        column = self.recorded.column(name)
        return column[self.at] if column else ""

    @property
    def amount(self) -> float:
        return float(self.recorded.amounts[self.at])

    @property
    def day(self) -> float:
        return float(self.recorded.days[self.at])

    def having(self, **basis: Any) -> "Line":
        return self._replace(basis=self.basis._replace(**basis))


@dataclass(frozen=True, eq=False)
class Review:
    """A review as it stands on its sheet."""

    name: str  # of the ledger's sheet
    account: str  # the heading of the column that was audited
    recorded: RecordedRows
    lines: Sequence[Line]
    span: Span = Span()
    is_part: bool = False  # whether the sheet has other periods too
    extras: Sequence[str] = ()  # the headings of the columns that the reviewer added
    recipe: Mapping[str, Any] = field(default_factory=dict)  # how its audit read the ledger
    look_alikes: Sequence[int] = ()  # places in `recorded`; see `Worklist.is_look_alike`

    def covers(self, sheet: str, day: float) -> bool:
        return sheet == self.name and not self.span.excludes(day)

    @property
    def listed(self) -> RecordedRows:
        """The rows that are on it for their own account's risk, and so are not sampled."""
        return self.recorded.take(np.delete(np.arange(len(self.recorded)), list(self.look_alikes)))


def code_key(cell: Cell) -> str:
    """Equal for two spellings of one code, such as 0610 and 610."""
    return bare(key_of(cell))


def as_cell(value: Cell) -> Cell:
    """Where a coding column may rightly be empty, its audit has a word for that."""
    return "" if value == NONE else value


def deciders(lines: Iterable[Line]) -> dict[Hashable, Line]:
    """By case, the first line whose verdict is for the whole case."""
    found: dict[Hashable, Line] = {}
    for line in lines:
        if line.typed.decides_case and line.case is not None:
            found.setdefault(line.case, line)
    return found


def with_rulings(lines: Sequence[Line]) -> list[Line]:
    """A line with no verdict of its own takes its case's."""
    decider_of = deciders(lines)

    def ruled(line: Line) -> Line:
        if line.typed.verdict != "" or not (decider := decider_of.get(line.case)):
            return line._replace(ruling=line.typed) if line.ruling is not line.typed else line
        line = line.having(features=decider.basis.features, carried=decider.basis.carried)
        return line._replace(ruling=line.typed.under(decider.typed))

    return list(map(ruled, lines))


def by_table(lines: Sequence[Line]) -> dict[RecordedRows, list[int]]:
    """The places of the lines whose rows were recorded together."""
    places = defaultdict(list)
    for place, line in enumerate(lines):
        places[line.recorded].append(place)
    return places


def recorded_rows(lines: Sequence[Line], like: RecordedRows | None = None) -> RecordedRows:
    """The lines' rows as one table, with the columns of `like`, or else of the first line's."""
    tables = by_table(lines)
    parts = [table.take(np.array([lines[place].at for place in places])) for table, places in tables.items()]
    order = np.argsort([place for places in tables.values() for place in places])
    if like is not None:
        parts.insert(0, like)
    joined = parts[0] if len(parts) == 1 else RecordedRows.join(parts)
    return replace(joined.take(order), booked=Column.of(line.booked for line in lines))


def with_references(lines: Sequence[Line], salt: str) -> list[Line]:
    """Gives each row that has none a reference, from its cells, so that any workbook gives the row the same one.

    Rows with no date may recur unchanged in the next period, so for them `salt` stands for the period.
    """
    lines = list(lines)
    of_row = {line.sheet_row: line.basis.reference for line in lines if line.basis.reference and line.sheet_row >= 0}
    taken = {line.basis.reference for line in lines}
    twins: dict[int, int] = defaultdict(int)
    for table, places in by_table(lines).items():
        salted = [] if identity.DATE in table.content else [Column.constant(salt, len(table))]
        columns = [*(table.content[name] for name in sorted(table.content)), *salted]
        content = combined(map(hashes, columns), len(table)).tolist()
        for place in sorted(places, key=lambda place: lines[place].sheet_row):
            line = lines[place]
            if line.basis.reference:
                continue
            if not (given := of_row.get(line.sheet_row, "")):
                while (given := reference(content[line.at] + twins[content[line.at]])) in taken:
                    twins[content[line.at]] += 1
                taken.add(given)
                if line.sheet_row >= 0:
                    of_row[line.sheet_row] = given
            lines[place] = line.having(reference=given)
    return lines
