"""Drawing the review. `review_sheet` lists its columns; the marker names them, so the reader needs no list."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise, starmap

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.groups import looked_up
from fpa_xl.core.money import DECIMALS, currencies, money
from fpa_xl.reading.ours import TO_DO
from fpa_xl.review import identity
from fpa_xl.review.inquiries import SHOWN, party_feature, precedents
from fpa_xl.review.terms import SCOPES, THIS_ROW, WHOLE_CASE, Subject
from fpa_xl.review.verdicts import DISSENTING
from fpa_xl.review.worklist import Worklist, status_of
from fpa_xl.scoring.audit import SUGGESTIONS, Audit
from fpa_xl.scoring.findings import URGENT, Finding
from fpa_xl.sheets.common.lines import BOOKED, ROW, LineFields
from fpa_xl.sheets.common.marker import REVIEW, marker, sheet_name
from fpa_xl.sheets.common.recipe import recipe
from fpa_xl.sheets.common.result import Result
from fpa_xl.sheets.layout.page import WIDEST, Field, Page, column_of, dated, fitted, length, link, sums
from fpa_xl.sheets.layout.sheet import Choice, Sheet, Styled
from fpa_xl.sheets.ledger.columns import CHECK, FIX
from fpa_xl.sheets.review.typed import (
    AS_WRITTEN,
    CASE,
    CORRECT,
    HEADINGS,
    LIVE,
    NOTE,
    PREDICTED,
    SCOPE,
    VERDICT,
    AsWritten,
    accounts_sheet,
    live_fields,
)
from fpa_xl.sheets.rules import Wording

COLUMN, FINDING, REASON, STATUS = "COLUMN", "FINDING", "REASON", "STATUS"
BOOKED_CODE, PREDICTED_CODE, LOOK_ALIKE = "BOOKED_CODE", "PREDICTED_CODE", "LOOK_ALIKE"
NARROW = 16  # characters; longer texts wrap
USUAL_LINES, WIDE = 5, 32  # a column grows, up to this width, until its texts take no more lines than a reason
REASON_WIDTH = 41  # so that VERDICT is still on a laptop's screen
TO_DO_BY_FINDING = {finding.label: Styled(FIX, "urgent") for finding in URGENT}
TO_CHECK = Styled(CHECK, "notice")
SCOPE_HINT = "Whole case (also when empty), This row, or Always, which makes an own rule in FPA Settings."


@dataclass(frozen=True, eq=False)
class ReviewSheet:
    sheet: Sheet
    headings: list[str]
    accounts: Sheet | None  # the hidden list behind a drop-down

    @property
    def sheets(self) -> list[Sheet]:
        return [self.sheet, *([self.accounts] if self.accounts else [])]


def review_sheet(
    result: Result, work: Worklist, extras: Sequence[str], hidden: Sequence[Field], linkable: Collection[str]
) -> ReviewSheet:
    """`extras` head the reviewer's own columns, and `hidden` serve the summary. Only `linkable` sheets get links."""
    name = work.ledger.name
    starts = np.flatnonzero(np.diff([line.case for line in work.lines], prepend=0))  # the first line of each case
    typed = _typed_fields(work, starts)
    line_fields = partial(LineFields.of, work.recorded, result.parsed.table, result.roles)
    row = line_fields(())
    to_do = work.column(lambda line: "" if line.is_answered else TO_DO_BY_FINDING.get(line.finding, TO_CHECK))
    first = [replace(row.row, width=7), Field(TO_DO, to_do, "text", 8)]
    count, *total = _sizes(work, starts)
    in_question = work.column(lambda line: line.subject.column)
    deciding = [
        count,
        *([_narrow(Field(COLUMN, in_question))] if set(in_question.values) - {"", work.account} else []),
        Field(BOOKED, work.column(lambda line: work.shown(line, line.booked)), "wrapped", 18),
        Field(PREDICTED, work.column(lambda line: work.shown(line, line.predicted)), "wrapped", 20),
        Field(REASON, work.column(lambda line: line.reason), "wrapped", REASON_WIDTH),
        *(typed.pop(heading) for heading in (VERDICT, SCOPE, CORRECT, NOTE)),
        _status(work),
        *total,
    ]
    booked, predicted = work.column(lambda line: line.booked), work.column(lambda line: line.predicted)
    codes = [Field(BOOKED_CODE, booked, "text", 0), Field(PREDICTED_CODE, predicted, "text", 0)]
    further = [
        Field(CASE, work.column(lambda line: line.case), "row", 7),
        Field(FINDING, work.column(lambda line: line.finding)),
        Field("RISK", Column.of_array(np.array([line.risk for line in work.lines])), "chance", 7),
        *([row.links(name)] if name in linkable else []),
        *_precedent_fields(work, linkable),
        *_suggestion_fields(work),
        *_method_fields(work),
        *typed.values(),
        *(codes if work.ledger.chart.has_names else []),  # so that reading an account back never depends on its name
        Field(LOOK_ALIKE, Column(work.is_look_alike.astype(np.int8), ["", "yes"]), "text", 0),
        *hidden,
    ]
    ours = [*(field.heading for field in (*first, *deciding, *further)), *LIVE]

    # A heading of the ledger's or the reviewer's that we need is set apart from ours.
    theirs = []
    for extra in extras:
        entered = dated(Column.of(line.typed.extras.get(extra, "") for line in work.lines), "input date")
        theirs.append(Field(f"{extra} (yours)" if extra in ours else extra, entered, "input"))
    row = line_fields([*ours, COLUMN, *(field.heading for field in theirs)])
    cells = {field.heading: field for field in row.content.values()}
    shown = dict.fromkeys(row.content[name].heading for name in _leading(work) if name in row.content)
    leading = [_narrow(cells.pop(heading)) for heading in shown]
    in_sight = [*first, *leading, *deciding, *theirs]
    fields = [*in_sight, *cells.values(), *further]
    folded = range(len(in_sight), sum(field.width != 0 for field in fields))
    fields += live_fields(work, [field.heading for field in fields])
    period = work.register.period
    facts = {
        "sheet": name,
        "span": period.span,
        "is_part": period.days is not None,
        "salt": period.salt,
        "materiality": result.options.materiality,
        "ours": ours,
        "content": row.headings(),
        "features": {str(inquiry.subject): inquiry.features for inquiry in work.inquiries},
        **recipe(result.roles, result.reading),
    }
    return _drawn(work, result, [*fields, Field(marker(REVIEW, **facts), row.keys, "text", 0)], starts, folded)


def _drawn(work: Worklist, result: Result, fields: Sequence[Field], starts: Array, folded: range) -> ReviewSheet:
    names = [field.heading for field in fields]
    page = Page(sheet_name(REVIEW, work.ledger.name), landscape=True)
    area = page.table(fields, filtered=True)
    # A line that contradicts its case's verdict stays in sight.
    dissenting = [place for one in work.objections if one.status == DISSENTING for place in one.places]
    shown = sorted({*starts.tolist(), *dissenting, len(work.lines)})
    page.sheet.folded = [range(area.top + top + 1, area.top + end) for top, end in pairwise(shown) if top + 1 < end]
    page.sheet.folded_columns = [folded]
    page.sheet.frozen = (1, names.index(ROW) + 1)
    accounts = accounts_sheet(result.audit.judgement, column_of(area, names.index(CORRECT)))
    if work.lines:
        subjects = dict.fromkeys([Subject(work.account), *(line.subject for line in work.lines)])
        verdicts = list(dict.fromkeys(verdict for subject in subjects for verdict in subject.verdicts))
        page.sheet.choices += [
            Choice(column_of(area, names.index(VERDICT)), verdicts),
            Choice(column_of(area, names.index(SCOPE)), SCOPES, SCOPE_HINT),
            *([accounts[1]] if accounts else []),
        ]
    sheet = page.finished(printed_right=names.index(NOTE))
    return ReviewSheet(sheet, names, accounts[0] if accounts else None)


def _leading(work: Worklist) -> list[str]:
    """The row's cells that a person decides by: date, party, description and amount."""
    ledger, audit = work.ledger, work.inquiries[0].audit
    party = ledger.party or (party_feature(audit.judgement) if audit else "")
    description = max(ledger.texts, key=lambda name: len(ledger.texts[name].values), default=identity.ID)
    currency = identity.CURRENCY if len(currencies(ledger.currency).values) > 1 else ""
    return [identity.DATE, party, description, identity.AMOUNT, currency]


def _narrow(field: Field) -> Field:
    """As wide as its cells and the longest word of its heading need."""
    longest_word = max(field.heading.split(), key=len, default="")
    unwrapped = fitted(replace(field, heading=""), USUAL_LINES * WIDE)
    width = max(min(unwrapped, NARROW), round(unwrapped / USUAL_LINES), min(length(longest_word) + 4, NARROW))
    return replace(field, style="wrapped" if field.style == "text" else field.style, width=width)


def _sizes(work: Worklist, starts: Array) -> list[Field]:
    """Each case's rows and sum, on its visible line. Amounts in several currencies are given side by side."""
    blank = Column.constant("", len(work.lines))
    rows = np.diff(starts, append=len(work.lines))
    count = Field("ROWS", blank.put(starts, Column.of_array(rows)), "count", 7)
    if identity.AMOUNT not in work.recorded.content:
        return [count]
    amount, currency = work.recorded.amounts, currencies(work.recorded.cells(identity.CURRENCY))
    totals = blank.put(starts, Column.of_array(np.add.reduceat(np.nan_to_num(amount), starts).round(DECIMALS)))
    is_mixed = np.minimum.reduceat(currency.codes, starts) != np.maximum.reduceat(currency.codes, starts)
    cases = [slice(start, start + size) for start, size in zip(starts[is_mixed], rows[is_mixed])]
    worded = [Styled(sums(money(currency.take(case), amount[case])), "wrapped") for case in cases]
    return [count, _narrow(Field("SUM", totals.put(starts[is_mixed], Column.listed(worded)), "money"))]


def _status(work: Worklist) -> Field:
    status = work.column(lambda line: str(status_of(line, work.register)))
    for one in work.objections:
        status = status.put(np.array(one.places), Column.constant(Styled(one.status, "urgent"), len(one.places)))
    return Field(STATUS, status.take(slice(None)))


def _typed_fields(work: Worklist, starts: Array) -> dict[str, Field]:
    """By heading. On the one visible line of a case, a verdict is for the whole case."""
    lines = work.lines
    our_scope = np.full(len(lines), THIS_ROW, object)
    our_scope[starts] = WHOLE_CASE
    is_proposed = (line.proposed != "" and line.typed.correct_account == "" for line in lines)
    proposed = [work.shown(line, line.proposed) if ours else "" for line, ours in zip(lines, is_proposed)]
    cells = {heading: [line.typed[place] for line in lines] for place, heading in enumerate(HEADINGS)}
    cells[SCOPE] = [typed or ours for typed, ours in zip(cells[SCOPE], our_scope)]
    accounts = zip(lines, cells[CORRECT], proposed)
    cells[CORRECT] = [ours if typed == "" else work.shown(line, typed) for line, typed, ours in accounts]
    styles = {"REVIEW_DATE": "input date", "EARLIER_VERDICT": "text"}
    fields = {name: Field(name, Column.of(cells[name]), styles.get(name, "input"), HEADINGS[name]) for name in cells}
    written = Column.of(map(AsWritten.of, lines, our_scope, proposed)).map(AsWritten.text)
    return fields | {AS_WRITTEN: Field(AS_WRITTEN, written, "text", 0)}


def _by_audit(work: Worklist) -> Iterator[tuple[Audit, Array]]:
    """Each coding column's audit, with the places of the lines that ask about it."""
    for inquiry in work.inquiries:
        places = np.flatnonzero([line.subject == inquiry.subject for line in work.lines[: work.asked]])
        if inquiry.audit and len(places):
            yield inquiry.audit, places


def _precedent_fields(work: Worklist, linkable: Collection[str]) -> list[Field]:
    """Only where a row is, so that no more of an outside history gets into the workbook."""
    cells = [Column.constant("", len(work.lines))] * SHOWN
    for audit, lines in _by_audit(work):
        ledger, row = precedents(audit, work.rows[lines], party_feature(audit.judgement))
        cell = partial(_precedent_cell, [ledger.name for ledger in audit.history.ledgers], linkable)
        for place in range(SHOWN):
            rows = Column.of(zip(ledger[:, place].tolist(), row[:, place].tolist()))
            cells[place] = cells[place].put(lines, rows.map(cell))
    return [Field(f"PRECEDENT_{place}", column) for place, column in enumerate(cells, 1)]


def _precedent_cell(sheets: list[str], linkable: Collection[str], found: tuple[int, int]) -> Cell:
    ledger, row = found
    if ledger < 0:
        return ""
    label = f"{sheets[ledger]}, row {row + 1}"
    # A label is part of its formula, where these would have a meaning.
    if sheets[ledger] not in linkable or set(label) & set('"{'):
        return label
    return Styled(link(sheets[ledger], str(row + 1), label), "link")


def _suggestion_fields(work: Worklist) -> list[Field]:
    accounts = [Column.constant("", len(work.lines))] * SUGGESTIONS
    confidences = list(accounts)
    for audit, lines in _by_audit(work):
        readable = lines[audit.judgement.finding[work.rows[lines]] != Finding.UNREADABLE]
        found = audit.suggest(work.rows[readable])
        for place in range(SUGGESTIONS):
            account = audit.judgement.labels(found.account[:, place]).take(slice(None))
            accounts[place] = accounts[place].put(readable, account.map(partial(work.shown, work.lines[lines[0]])))
            confidences[place] = confidences[place].put(readable, Column.of_array(found.confidence[:, place].round(2)))
    fields = []
    for place, (account, confidence) in enumerate(zip(accounts, confidences), 1):
        fields += [Field(f"SUGGESTION_{place}", account), Field(f"CONFIDENCE_{place}", confidence, "chance")]
    return fields


def _method_fields(work: Worklist) -> list[Field]:
    """The row that cancels the line's own, the counts of its business, and the rule of the published method."""
    counts = paths = partners = Column.constant("", len(work.lines))
    for audit, lines in _by_audit(work):
        wording = Wording(audit.model)
        situations = audit.judgement.situations
        at = situations.of_row[work.rows[lines]]
        counts = counts.put(lines, Column.of_array(situations.precedent[at]).map(wording.precedent))
        rules = Column.of(zip(situations.own_rule[at].tolist(), situations.tree_rule[at].tolist()))
        paths = paths.put(lines, Column(rules.codes, list(starmap(wording.decision, rules.values))))
        partner = looked_up(work.ledger.rows, audit.partner[work.rows[lines]], -1) + 1
        partners = partners.put(lines, Column.of_array(partner).map(lambda row: row or ""))
    texts = (Field("PRECEDENT", counts), Field("DECISION_PATH", paths))
    return [Field("REVERSED_BY_ROW", partners, "row"), *(replace(one, width=fitted(one, WIDEST)) for one in texts)]
