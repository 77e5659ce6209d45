"""Carrying a verdict to rows that nobody has seen. It holds only for a row like those that were, in size and words."""

import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.days import Span
from fpa_xl.core.groups import combined, hashes
from fpa_xl.core.keys import heading_key, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import party_key
from fpa_xl.review import identity
from fpa_xl.review.inquiries import Inquiry, party_feature
from fpa_xl.review.lines import Hint, Line, Typed, by_table, deciders, recorded_rows
from fpa_xl.review.terms import ACCEPTING, BOOKS_RIGHT, MISSING_BILL, PREDICTION_RIGHT, WHOLE_CASE, Status, Subject
from fpa_xl.scoring.findings import Finding

HASH_BITS = 48  # a false match among a million rows and a thousand cases has a chance of 1 in 280,000
SIZE_RATIO = 3  # a like amount is up to this many times larger or smaller than one that was seen
COMMON_ACCOUNTS = 3  # a word that stands with so many accounts, such as "invoice" or "March", tells nothing
SAMPLED_ROWS = 5_000  # that are read to find those words
# Digits are references and dates, which no two rows share. Chinese and Japanese go by the character.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]{2,}")
NEVER_CARRIED = (Finding.UNREADABLE.label, Finding.UNCODED.label)
LIKE_ACCEPTED = "Like rows were found to be right before."


class Seen(NamedTuple):
    """The sizes and words of the rows that a verdict was given on. Words are checksums, which name nobody."""

    smallest: float = math.nan
    largest: float = math.nan
    currency: str = ""
    words: tuple[int, ...] = ()


class Acceptance(NamedTuple):
    """A case whose booking a reviewer let stand."""

    subject: Subject
    features: tuple[str, ...]
    case: int  # a hash of its values in those, and of its booked account
    verdict: str
    source: str  # the sheet that it was on
    day: float = math.nan  # of one of its rows
    seen: Seen = Seen()
    said: str = ""  # who, when and why; only while that review is at hand


class SeenRows:
    """Compares the rows of one ledger with those that were seen."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def _words(self, cells: Sequence[Cell]) -> set[int]:
        return {zlib.crc32(word.encode()) for cell in cells for word in WORD.findall(key_of(cell))}

    def _words_of(self, line: Line) -> set[int]:
        return self._words([line.cell(name) for name in self._ledger.texts])

    @cached_property
    def _common(self) -> set[int]:
        ledger = self._ledger
        rows = range(0, len(ledger), 1 + len(ledger) // SAMPLED_ROWS)
        texts = ((ledger.account.codes[row], [text[row] for text in ledger.texts.values()]) for row in rows)
        uses = {(word, account) for account, cells in texts for word in self._words(cells)}
        return {word for word, accounts in Counter(word for word, _ in uses).items() if accounts >= COMMON_ACCOUNTS}

    def seen(self, lines: Sequence[Line]) -> Seen:
        sizes = [abs(line.amount) for line in lines if not math.isnan(line.amount)] or [math.nan]
        words = tuple(sorted(set().union(*map(self._words_of, lines))))
        return Seen(min(sizes), max(sizes), key_of(lines[0].cell(identity.CURRENCY)), words)

    def difference(self, line: Line, seen: Seen) -> str:
        """How the row differs, as the end of a sentence; "" if it is alike."""
        size, currency = abs(line.amount), key_of(line.cell(identity.CURRENCY))
        if math.isnan(seen.largest) and not math.isnan(size):
            return "it is not known for what amount"
        if size > SIZE_RATIO * seen.largest:
            return f"that was for {seen.largest:,.2f} at most"
        if size < seen.smallest / SIZE_RATIO:
            return f"that was for {seen.smallest:,.2f} or more"
        if seen.currency not in ("", currency) and currency:
            return f"that was in {seen.currency.upper()}"
        words = self._words_of(line)
        telling = words - self._common or words
        is_alike = 2 * len(telling.intersection(seen.words)) > len(telling) or not (words or seen.words)
        return "" if is_alike else "that was described differently"


def acceptances(
    lines: Sequence[Line], remembered: Sequence[Acceptance], seen_rows: SeenRows, sheet: str
) -> list[Acceptance]:
    """The cases that stand accepted. A later period's verdict on a case replaces an earlier one's."""
    standing = {(one.subject, one.features, one.case): one for one in remembered}
    decided = [line for line in lines if line.verdict != "" and not line.basis.carried and line.subject != MISSING_BILL]
    whole_cases = deciders(decided)
    cases: dict[tuple[Subject, tuple[str, ...], int], list[Line]] = defaultdict(list)
    for line, features, case in _cases_as_decided(decided):
        cases[line.subject, features, case].append(line)
    turn = {origin: turn for turn, origin in enumerate([*(line.basis.origin for line in lines), ""])}
    for key, members in cases.items():
        origin = max((line.basis.origin for line in members), key=turn.__getitem__)
        latest = [line for line in members if line.basis.origin == origin]
        # One row that was found wrong, or is still queried, outweighs those that were accepted.
        if any(line.verdict not in ACCEPTING for line in latest):
            standing.pop(key, None)
        elif accepted := [line for line in latest if line.case in whole_cases]:
            decider, source = whole_cases[accepted[0].case], origin or sheet
            said = ": ".join(filter(None, [f"{decider.typed.in_words()}, in {source}", text_of(decider.typed.note)]))
            standing[key] = Acceptance(*key, decider.verdict, source, decider.day, seen_rows.seen(accepted), said)
    return list(standing.values())


def _cases_as_decided(lines: Sequence[Line]) -> Iterator[tuple[Line, tuple[str, ...], int]]:
    """Each line with the features that its verdict was given under, and its case's hash in those."""
    for places in by_table(lines).values():
        together = defaultdict(list)
        for line in map(lines.__getitem__, places):
            together[line.subject, line.basis.features].append(line)
            if line.finding == Finding.NEW_ACCOUNT.label and line.basis.features:  # one case, whatever the business
                together[line.subject, ()].append(line)
        for (subject, features), members in together.items():
            recorded = recorded_rows(members)
            columns = [recorded.column(name) for name in _telling(features, subject)]
            yield from ((line, features, case) for line, case in zip(members, _hashes(columns, members)))


def _telling(features: Sequence[str], subject: Subject) -> list[str]:
    """To accept an alert is not to accept it on any amount."""
    return [*features, *([identity.AMOUNT] if subject.alert else [])]


def _hashes(columns: Sequence[Column | None], lines: Sequence[Line]) -> list[int]:
    """What makes a case the same in another period, where its prediction and finding may differ.

    To accept a booking is not to accept it against an own rule. Gives nothing if a column is missing.
    """
    present = [column for column in columns if column is not None]
    if len(present) < len(columns):
        return []
    booked = Column.of(line.booked for line in lines)
    breaks_rule = Column.of(line.finding == Finding.BREAKS_RULE.label for line in lines)
    whole = combined(map(hashes, [*present, booked, breaks_rule]), len(lines))
    cases: list[int] = (whole >> np.uint64(64 - HASH_BITS)).tolist()
    return cases


def without_carried_verdict(line: Line) -> Line:
    """It is filled in afresh, so that it follows any change of mind in the period that it came from."""
    if not line.basis.carried:
        return line
    typed = Typed(note=line.typed.note, extras=line.typed.extras)
    return line._replace(typed=typed, ruling=typed, finding="").having(carried="", features=())


def with_earlier_verdicts(
    lines: Sequence[Line],
    inquiry: Inquiry,
    known: Sequence[Line],
    accepted: Sequence[Acceptance],
    seen_rows: SeenRows,
    ledger: Ledger,
) -> list[Line]:
    """An open line takes the verdict of a case that was accepted before.

    Failing that, it moves down the list if another row of its party was found right in the same account.
    """
    party = ""
    if inquiry.audit:
        party = identity.feature_name(ledger, ledger.party or party_feature(inquiry.audit.judgement))
    found_right = (line for line in known if line.verdict == BOOKS_RIGHT and not line.subject.alert)
    cleared = {_party_and_account(line, party) for line in found_right if line.cell(party) != ""}
    cannot_sink = (Finding.BREAKS_RULE.label, Finding.UNREADABLE.label)
    found = []
    for line, acceptance in zip(lines, _accepted_as(lines, inquiry, accepted, ledger)):
        can_sink = cleared and not line.hints and line.finding not in cannot_sink
        # Whoever has taken a carried verdict away wants to be asked.
        if line.verdict != "" or line.status == Status.REOPENED or Hint.WRONG_IN_SAMPLE in line.hints:
            pass
        elif acceptance:
            line = _carried(line, acceptance, seen_rows)
            if line.basis.carried and not inquiry.listed[line.row] and line.typed.note == "" and not line.typed.extras:
                continue  # it came only for being like an error, and has been answered
        elif can_sink and _party_and_account(line, party) in cleared:
            line = line._replace(reason=f"{line.reason} {LIKE_ACCEPTED}", hints=(Hint.LIKE_ACCEPTED,))
        found.append(line._replace(status=f"{Status.CARRIED} {line.basis.carried}") if line.basis.carried else line)
    return found


def _accepted_as(
    lines: Sequence[Line], inquiry: Inquiry, accepted: Sequence[Acceptance], ledger: Ledger
) -> list[Acceptance | None]:
    """For each of these lines of one inquiry, the acceptance of its case, if there is one."""
    by_features: dict[tuple[str, ...], dict[int, Acceptance]] = defaultdict(dict)
    asked = heading_key(inquiry.subject.column), inquiry.subject.alert
    for one in accepted:
        if (heading_key(one.subject.column), one.subject.alert) == asked:
            by_features[one.features][one.case] = one
    found: list[Acceptance | None] = [None] * len(lines)
    if not lines or not by_features:
        return found
    rows = np.array([line.row for line in lines])
    cells = {name: column.take(rows) for name, column in ledger.others.items()} | dict(recorded_rows(lines).content)
    for features, known in by_features.items():
        columns = [identity.named(cells, name) for name in _telling(features, inquiry.subject)]
        new = [name for name in inquiry.features if heading_key(name) not in map(heading_key, features)]
        if columns.count(None) == len(new) == 1:  # just one column is missing and one is new: it was renamed
            columns[columns.index(None)] = cells[new[0]]
        for place, (line, case) in enumerate(zip(lines, _hashes(columns, lines))):
            fits = features or line.finding == Finding.NEW_ACCOUNT.label  # only that is accepted with no features
            if fits and case in known and line.finding not in NEVER_CARRIED:
                found[place] = known[case]
    return found


def _carried(line: Line, acceptance: Acceptance, seen_rows: SeenRows) -> Line:
    """An open line under an earlier verdict, or with a word on why that does not hold for it."""
    if difference := seen_rows.difference(line, acceptance.seen):
        return line._replace(reason=f"{line.reason} Such a row was accepted in {acceptance.source}, but {difference}.")
    said = acceptance.said or f"{acceptance.verdict}, in {acceptance.source}"
    typed = line.typed._replace(verdict=acceptance.verdict, scope=WHOLE_CASE, earlier=said)
    return line._replace(typed=typed, ruling=typed).having(carried=acceptance.source, features=acceptance.features)


def _party_and_account(line: Line, party: str) -> Hashable:
    return line.subject, party_key(line.cell(party)), key_of(line.booked)


def with_late_rows(
    lines: Sequence[Line], new: Sequence[bool], inquiry: Inquiry, before: Span, seen_rows: SeenRows
) -> list[Line]:
    """A row that was posted late to the reviewed months joins its confirmed case. `new` marks such lines.

    An error confirmed on a single row shows no pattern, and so sends no unseen row to the journal.
    """
    members = defaultdict(list)
    for line in lines:
        if line.verdict == PREDICTION_RIGHT and line.ruling.decides_case:
            members[line.case].append(line)
    confirmed = [
        decider
        for case, decider in deciders(lines).items()
        if len(members[case]) > 1 and set(decider.basis.features) == set(inquiry.features)
    ]
    late = [place for place, line in enumerate(lines) if new[place] and not before.excludes(line.day)]
    lines = list(lines)
    if confirmed and late:
        case = inquiry.cases(np.array([line.row for line in (*confirmed, *map(lines.__getitem__, late))])).tolist()
        decided = {number: (decider, seen_rows.seen(members[decider.case])) for number, decider in zip(case, confirmed)}
        for place, number in zip(late, case[len(confirmed) :]):
            if number in decided and not seen_rows.difference(lines[place], decided[number][1]):
                decider = decided[number][0]
                line = lines[place].having(features=decider.basis.features)
                lines[place] = line._replace(case=decider.case, ruling=line.typed.under(decider.ruling))
    return lines
