"""Making the new review: steps over one list of lines, from the register and this audit's inquiries."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fpa_xl.core.column import Array, Cell, Column, coder
from fpa_xl.core.days import date_of
from fpa_xl.core.groups import looked_up
from fpa_xl.core.keys import key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.review import carrying, families
from fpa_xl.review.carrying import SeenRows
from fpa_xl.review.identity import Fate, RecordedRows
from fpa_xl.review.inquiries import Inquiry, new_lines
from fpa_xl.review.lines import UNTOUCHED, Basis, Hint, Line, Typed, code_key, deciders, recorded_rows, with_references
from fpa_xl.review.missing import MissingBill, bill_lines
from fpa_xl.review.ranking import ranked
from fpa_xl.review.register import Register, State
from fpa_xl.review.terms import ACCEPTING, ACCRUE, MISSING_BILL, THIS_ROW, Status
from fpa_xl.review.verdicts import Objection, objections
from fpa_xl.scoring.findings import Finding

UNCODED = Finding.UNCODED.label


@dataclass(frozen=True, eq=False)
class Worklist:
    """The new review. Its lines come in four parts: this period's rows, missing bills, open items, and the rest."""

    register: Register  # its lines are the review's, with their cases numbered from 1
    inquiries: Sequence[Inquiry]
    asked: int  # how many lines are about this period's rows
    missing: Sequence[MissingBill]  # each has one of the lines that follow those
    recorded: RecordedRows  # the lines' rows
    undecided_before: Mapping[str, int]  # by earlier sheet, its review's cases that have no verdict

    @property
    def lines(self) -> Sequence[Line]:
        return self.register.lines

    @property
    def ledger(self) -> Ledger:
        return self.register.period.ledger

    @property
    def account(self) -> str:
        return self.register.period.account

    @cached_property
    def rows(self) -> Array:
        """(lines,) in the ledger; -1 for a row that is not."""
        return np.array([line.row for line in self.lines], int)

    @cached_property
    def is_look_alike(self) -> Array:
        """(lines,) whether the row is on the review for another reason than its own account's risk."""
        return (self.rows >= 0) & ~looked_up(self.inquiries[0].listed, self.rows, False)

    @cached_property
    def open_items(self) -> list[Line]:
        """Earlier periods' queries, and their errors that are not yet posted."""
        rest = self.lines[self.asked + len(self.missing) :]
        return [line for line in rest if line.row < 0 and self.register.is_open_item(line)]

    @cached_property
    def left_out(self) -> Array:
        """(ledger rows,) whether the row's account is flagged, and yet no line asks about it."""
        left_out = self.inquiries[0].flagged.copy()
        left_out[[line.row for line in self.lines if line.subject.column == self.account and line.row >= 0]] = False
        return left_out

    @cached_property
    def objections(self) -> list[Objection]:
        return objections(self.lines, self.ledger.name, self.account, self.ledger.chart)

    @cached_property
    def to_read(self) -> list[Line]:
        """This period's lines that no verdict has answered."""
        return [line for line in self.lines[: self.asked] if not line.is_answered]

    def figures(self) -> dict[str, int]:
        asked = self.lines[: self.asked]
        return {"cases": len({line.case for line in asked}), "rows": len({line.row for line in asked})}

    def column(self, cell: Callable[[Line], Cell]) -> Column:
        return Column.of(map(cell, self.lines))

    def shown(self, line: Line, value: Cell) -> Cell:
        """An account with its name. Other columns have no names."""
        chart = self.ledger.chart
        return chart.shown(value) if chart.has_names and line.subject.column in ("", self.account) else value


def worklist(
    register: Register,
    inquiries: Sequence[Inquiry],
    postings: Callable[[], Iterable[Ledger]],
    wrong_in_sample: Sequence[RecordedRows] = (),
    materiality: float = 0,
    missing: Sequence[MissingBill] = (),
) -> Worklist:
    """The new review's lines, in order.

    For each inquiry: keep the lines that were typed on, add a line for each other listed row and for rows like a known
    error, carry earlier verdicts over, and form cases. Then rank the cases, and append the missing bills and the lines
    that ask nothing of this period. `postings` gives every sheet at hand, to be searched for posted corrections.
    """
    period = register.period
    suspects = {one.subject: one.flagged | one.finding.array(lambda label: label == UNCODED, bool) for one in inquiries}
    register = register.followed(suspects)  # an edited row is looked for only among those
    earlier = [carrying.without_carried_verdict(line) for line in register.lines]
    seen_rows = SeenRows(period.ledger)
    accepted = carrying.acceptances(earlier, register.log.accepted, seen_rows, period.ledger.name)

    asked: list[Line] = []  # about this period's rows
    expected, lapsed = bill_lines(missing, [line for line in earlier if line.subject == MISSING_BILL], period)
    # These ask nothing of this period, and stay for what is typed on them.
    kept = [*(line for line in earlier if line.row < 0 and line.subject != MISSING_BILL), *lapsed]
    by_subject = defaultdict(list)
    for line in earlier:
        by_subject[line.subject].append(line)
    for inquiry in inquiries:
        known = by_subject.pop(inquiry.subject, [])
        touched = [_restated(line, inquiry) for line in known if line.row >= 0 and line.is_touched]
        kept += [line for line in touched if line.status.startswith(Status.CORRECTED)]
        rows = np.setdiff1d(np.flatnonzero(inquiry.listed), [line.row for line in touched]).astype(int)
        if inquiry.subject.alert:
            asked, rows = _told_on_coding_lines(asked, inquiry, rows)
        lines = [line for line in touched if not line.status.startswith(Status.CORRECTED)]
        lines += new_lines(inquiry, rows, period)
        listed_before = {line.row for line in known}
        is_new = [line.row not in listed_before for line in lines]
        lines = carrying.with_late_rows(lines, is_new, inquiry, register.before, seen_rows)
        sampled = wrong_in_sample if inquiry is inquiries[0] else ()
        lines = families.with_relatives(lines, inquiry, known, sampled, period)
        lines = carrying.with_earlier_verdicts(lines, inquiry, known, accepted, seen_rows, period.ledger)
        asked += _in_cases(lines, inquiry)
    unasked = (line for lines in by_subject.values() for line in lines if line.row >= 0 and line.is_touched)
    kept += [line._replace(status=Status.NOT_AUDITED) for line in unasked]

    asked = ranked(asked, inquiries[0], period.ledger, materiality)
    lines = _referenced([*asked, *expected, *kept], period.salt)
    current = len(asked) + len(expected)
    register = replace(register, lines=lines, log=replace(register.log, accepted=accepted))
    register = register.proven(postings, sees_history=True)
    lines = _as_written([*lines[:current], *_kept_in_order(lines[current:], register)])
    recorded = recorded_rows(lines, like=period.recorded(np.zeros(0, int)))
    recorded = replace(recorded, row=np.where([line.row >= 0 for line in lines], recorded.row, -1).astype(int))
    lines = [line._replace(recorded=recorded, at=at) for at, line in enumerate(lines)]
    left = {line.case: line.basis.origin for line in earlier if line.verdict == "" and line.sheet_row >= 0}
    undecided = Counter(filter(None, left.values()))
    return Worklist(replace(register, lines=lines), inquiries, len(asked), missing, recorded, undecided)


def _restated(line: Line, inquiry: Inquiry) -> Line:
    """A line that was typed on, with what this audit says of its row."""
    row, booked = line.row, inquiry.booked[line.row]
    is_same = line.fate == Fate.SAME or (line.fate == Fate.REBOOKED and line.subject.alert)  # as to this question
    if not is_same and line.fate == Fate.REBOOKED:
        right = inquiry.audit.judgement.ledger.chart.account_in(line.right) if inquiry.audit else line.right
        if inquiry.finding[row] == Finding.AGREES.label or code_key(booked) == code_key(right):
            return line._replace(status=f"{Status.CORRECTED} {text_of(booked)}")
    if not is_same and line.verdict != "":
        earlier = "; ".join(filter(None, [line.ruling.in_words(), text_of(line.typed.earlier)]))
        typed = Typed(note=line.typed.note, earlier=earlier, extras=line.typed.extras)
        line = line._replace(typed=typed, ruling=typed, basis=Basis(line.basis.reference, answers=line.basis.answers))
    elif line.is_error:  # the verdict was about the prediction of its day, and a new one must not slip into the journal
        line = line._replace(ruling=line.ruling._replace(correct_account=line.right))
    status, reason = "", inquiry.reason[row]
    if line.verdict == "" and line.typed.earlier != "":
        status = Status.REOPENED
    elif not inquiry.flagged[row] and inquiry.finding[row] != UNCODED:
        if line.finding not in ("", Finding.AGREES.label) or line.status == Status.NO_LONGER_FLAGGED:
            status = Status.NO_LONGER_FLAGGED
        else:  # it never was flagged, and keeps the reason that brought it here
            reason = line.reason or reason
    return line._replace(
        booked=booked,
        predicted=inquiry.predicted[row],
        finding=inquiry.finding[row],
        reason=reason,
        risk=float(inquiry.risk[row]),
        status=status,
    )


def _told_on_coding_lines(asked: Sequence[Line], alert: Inquiry, rows: Array) -> tuple[list[Line], Array]:
    """Append the alert's reason to each coding line on its rows, unless that line's verdict accepts the row.

    Returns the lines, and those of `rows` that still need a line of their own for the alert.
    """
    lines, told = list(asked), []
    for place, line in enumerate(lines if len(rows) else ()):
        if alert.flagged[line.row] and not line.subject.alert and line.verdict not in ACCEPTING:
            reason = f"{line.reason} {alert.reason[line.row]}"
            lines[place] = line._replace(reason=reason, hints=(*line.hints, Hint.ALERT))
            told.append(line.row)
    return lines, np.setdiff1d(rows, told).astype(int)


def _in_cases(lines: Sequence[Line], inquiry: Inquiry) -> list[Line]:
    """A decided case keeps its rows, however today's features would group them."""
    decided = deciders(line for line in lines if not line.basis.carried)
    number = inquiry.cases(np.array([line.row for line in lines], int)).tolist() if lines else []

    def cased(line: Line, number: int) -> Line:
        if line.case in decided and line.verdict != "":
            return line
        apart = key_of(line.proposed), line.basis.carried, Hint.WRONG_IN_SAMPLE in line.hints
        return line._replace(case=(inquiry.subject, number, *apart))

    in_order = sorted(range(len(lines)), key=lambda place: -1 if lines[place].is_touched else number[place])
    return [cased(lines[place], number[place]) for place in in_order]


def _referenced(lines: Sequence[Line], salt: str) -> list[Line]:
    """A row that has just joined a decided case has no reference yet."""
    referenced = iter(with_references([line for line in lines if line.is_touched], salt))
    return [next(referenced) if line.is_touched else line for line in lines]


def _kept_in_order(lines: Sequence[Line], register: Register) -> list[Line]:
    """The lines that ask nothing of this period's rows: first the open items, then what stays for its typing."""
    kept: list[tuple[bool, Line]] = []
    for line in lines:
        is_away = line.row < 0 and bool(line.basis.origin or register.period.span.excludes(line.day))
        is_item = register.is_open_item(line) if is_away else line.basis.has_lapsed and bool(register.to_move(line))
        # An undecided likely misposting stays on its own sheet's review, since later periods must not learn from it.
        is_withheld = is_away and line.finding == Finding.LIKELY.label
        if is_item:
            period = line.basis.origin or f"{date_of(line.day):%Y-%m}"
            line = line._replace(status=f"{register.state(line)} in {period}")
        elif line.basis.is_copy and line.row < 0 or not (line.is_touched or is_withheld):
            continue
        elif is_away:
            line = line._replace(status=Status.OTHER_PERIOD)
        elif line.row < 0:
            line = line._replace(status=Status.HAS_COME if line.subject == MISSING_BILL else Status.GONE)
        kept.append((not is_item, line._replace(case=(line.case or len(kept), line.status))))
    turn = coder()  # numbers the cases as they first appear
    kept.sort(key=lambda pair: (pair[0], turn[pair[1].case], not pair[1].typed.decides_case))
    return [line for _, line in kept]


def _as_written(lines: Sequence[Line]) -> list[Line]:
    """Numbers the cases, and makes each line's yellow cells say what holds for it in the case that it now has."""
    written: list[Line] = []
    numbers = coder()
    decider_of: dict[int, Typed] = {}
    for line in lines:
        case = numbers[line.case] + 1
        if line.ruling is UNTOUCHED:
            written.append(line._replace(case=case))
            continue
        typed, decider = line.typed, decider_of.get(case)
        if decider and line.basis.carried:  # one line shows the verdict for all
            typed = Typed(note=typed.note, extras=typed.extras)
        if typed.verdict == "" and line.verdict != (decider.verdict if decider else ""):
            typed = line.ruling._replace(scope=THIS_ROW, correct_account=typed.correct_account)
        ruling = typed.under(decider) if decider and typed.verdict == "" else typed
        if line.is_error and key_of(line._replace(ruling=ruling).right) != key_of(line.right):
            typed = typed._replace(correct_account=line.right)
            ruling = ruling._replace(correct_account=line.right)
        if typed.decides_case:
            decider_of.setdefault(case, typed)
        written.append(line._replace(case=case, typed=typed, ruling=ruling))
    return written


def status_of(line: Line, register: Register) -> str:
    """What has become of an error comes before all else that there is to say of a row in this period."""
    if not (line.is_error or line.verdict == ACCRUE) or line.status not in ("", Status.SMALL, Status.NO_LONGER_FLAGGED):
        return line.status
    if register.is_in_doubt(line):
        return Status.IN_DOUBT
    return line.status if (state := register.state(line)) == State.CONFIRMED else state
