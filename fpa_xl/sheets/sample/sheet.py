"""FPA Sample: rows to check by hand. Writing the sheet, and reading it back."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np

from fpa_xl.core.column import Array, Cell
from fpa_xl.core.grid import Grid, letters
from fpa_xl.core.groups import looked_up
from fpa_xl.core.ledger import Ledger
from fpa_xl.options import BY_MONEY
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.reading.table import Table
from fpa_xl.review import identity
from fpa_xl.review.sample.checklist import RESULTS, WRONG, Checklist, Population, Sample, StoredSample, reassessed
from fpa_xl.review.sample.sampling import Plan, Stratum
from fpa_xl.review.worklist import Worklist
from fpa_xl.sheets import migrate
from fpa_xl.sheets.common.lines import BOOKED, ROW, LineFields, StoredTable, spelled
from fpa_xl.sheets.common.marker import SAMPLE, Marker, marker, sheet_name
from fpa_xl.sheets.common.result import Result
from fpa_xl.sheets.layout.page import Field, Page, Run, column_of, counted, fitted
from fpa_xl.sheets.layout.sheet import Choice, Formula, Sheet
from fpa_xl.sheets.sample import formulas
from fpa_xl.sheets.sample.formulas import COUNTS, DRAWN, EARLIER, RESULT, SIZE, STRATUM, WORKINGS, WRONG_AMOUNT

NOTE, ABOVE, ACCOUNT_NAME = "NOTE", "ABOVE_INTERVAL", "BOOKED_NAME"
TYPED = {RESULT: 14, WRONG_AMOUNT: 20, NOTE: 26}  # the columns that people fill, and their widths
HEADINGS = (ROW, "LINK", BOOKED, ACCOUNT_NAME, DRAWN, ABOVE, *TYPED, *WORKINGS)
MARKER_FACTS = ("only_agreeing", "months", "undrawn")  # of a Checklist, stored beside its plan and strata
TEXT_COLUMNS = 9  # that the running text spans
MOST_FROZEN_ROWS = 9  # more would leave no room to scroll on a laptop
WIDEST = 32  # characters, of a ledger's text


def read_sample(grid: Grid, marker: Marker) -> StoredSample:
    table = migrate.sample(StoredTable.of(grid, marker), grid)
    table.require([DRAWN, RESULT])
    facts = table.marker.facts
    plan, strata = Plan(**facts["plan"]), [Stratum(**stratum) for stratum in facts["strata"]]

    def numbers(heading: str) -> Array:
        return table[heading].array(lambda cell: cell if type(cell) in (int, float) else np.nan, float)

    counts = table[DRAWN].array(lambda cell: cell == COUNTS, bool)
    number = np.abs(np.nan_to_num(numbers(STRATUM)) if plan.by == BY_MONEY else counts).astype(int)
    checklist = Checklist(
        plan=plan,
        strata=strata,
        **{name: facts[name] for name in MARKER_FACTS},
        stratum=np.where(number <= len(strata), number - 1, -1),
        size=np.nan_to_num(numbers(SIZE)),
        result=_results(table),
        wrong_amount=numbers(WRONG_AMOUNT),
    )
    return StoredSample(checklist, table.lines(), typed=np.array(table.typed([*TYPED, *table.extras(HEADINGS)]), int))


def wrong_lines(table: StoredTable) -> identity.RecordedRows:
    """The rows that are marked wrong, as they were when they were drawn."""
    return table.lines().take(np.flatnonzero([result == WRONG for result in _results(table)]))


def _results(table: StoredTable) -> list[Cell]:
    return table[RESULT].map(lambda cell: spelled(cell, RESULTS)).cells()


def drawn_from(checklist: Checklist) -> str:
    """Such as "60 of 10,572 agreeing rows"."""
    rows = sum(stratum.rows for stratum in checklist.strata)
    return f"{checklist.counted.sum():,} of {rows:,} {formulas.population_words(checklist)}"


def size_and_coverage(sample: Sample, roles: Roles) -> Iterator[str]:
    """Sentences on what set the size and what the bound leaves out, where there is something to say."""
    if not (plan := sample.checklist.plan).size:
        yield f"The number of rows follows from the materiality of {plan.materiality:,.2f}."
    if roles.counters:
        yield "Lines that only balance or tax a voucher, such as the bank's, are not sampled."
    if sample.uncovered:
        yield f"The bound does not cover {counted(sample.uncovered, 'row')} with no amount, or in a very rare currency."


def sample_after_audit(
    found: tuple[Grid, Marker] | None, result: Result, work: Worklist
) -> tuple[Formula, list[Sheet]]:
    """The summary's sentence, and the sample's sheet if there is one, which says so if the audit has outdated it."""
    ledger, name = work.ledger, sheet_name(SAMPLE, work.ledger.name)
    if not found:
        return formulas.conclusion_for_summary(name), []
    listed = work.rows[~work.is_look_alike]  # a look-alike of an error stays in the population, and the bound holds
    sample = reassessed(ledger, Population.of(ledger, work.inquiries[0].finding, listed), read_sample(*found))
    sheet, said = sample_sheet(ledger, result.parsed.table, result.roles, sample, StoredTable.of(*found), result.run)
    return formulas.conclusion_for_summary(name, said), [sheet]


def sample_sheet(
    ledger: Ledger, table: Table, roles: Roles, sample: Sample, before: StoredTable | None, run: Run
) -> tuple[Sheet, str]:
    """The sheet, and its conclusion."""
    checklist = sample.checklist
    by_money = checklist.plan.by == BY_MONEY
    taken = [*HEADINGS, *(before.extras(HEADINGS) if before else ())]
    recorded = identity.recorded(ledger, sample.rows[: len(sample.rows) - len(sample.kept)])
    if before and len(sample.kept):
        recorded = identity.RecordedRows.join([recorded, before.lines().take(sample.kept)])
    lines = LineFields.of(replace(recorded, row=looked_up(ledger.rows, sample.rows, -1)), table, roles, taken)
    leading = _leading(ledger, roles, lines)
    printed = _printed_fields(ledger, sample, lines, leading, before)
    fields = [*printed, *(field for name, field in lines.content.items() if name not in leading)]
    headings = [*(field.heading for field in fields), *WORKINGS]

    widths = [field.width or fitted(field, WIDEST) for field in fields]
    page = Page(sheet_name(SAMPLE, ledger.name), widths, landscape=True)
    page.right = min(page.right, TEXT_COLUMNS - 1)
    page.title(f"Sample of {ledger.name}" + (f" ({checklist.months})" if checklist.months not in ledger.name else ""))
    page.text(_introduction(sample, roles, run), "note")
    headline_row = page.row
    # Under the headline: an empty row; by money also headings, a row for each currency and another empty row.
    heading_row = headline_row + 2 + (len(checklist.strata) + 2 if by_money else 0)
    at = formulas.SampleCells(
        letters={heading: letters(place) for place, heading in enumerate(headings)},
        first=heading_row + 2,
        last=heading_row + 1 + len(sample.rows),
        first_stratum=headline_row + 4,
    )
    page.text(conclusion := formulas.conclusion(checklist, at), "headline", formulas.LONGEST_CONCLUSION)
    if by_money:
        page.row += 1
        strata = formulas.strata_fields(checklist, at)
        for place, field in enumerate(strata):
            page.sheet.widths[place] = max(page.sheet.widths[place], fitted(field))
        page.table(strata)

    page.row = heading_row
    design = {"plan": asdict(checklist.plan), "strata": list(map(asdict, checklist.strata))}
    design |= {name: getattr(checklist, name) for name in MARKER_FACTS}
    facts = marker(SAMPLE, sheet=ledger.name, content=lines.headings(), **design)
    hidden = [*(formulas.workings(checklist, at) if by_money else ()), Field(facts, lines.keys, "text", 0)]
    area = page.table([*fields, *hidden], filtered=True)
    page.sheet.choices.append(Choice(column_of(area, headings.index(RESULT)), RESULTS))
    page.sheet.print_titles = range(heading_row, area.top)
    if area.top <= MOST_FROZEN_ROWS:
        page.sheet.frozen = (area.top, 0)
    return page.finished(printed_right=max(len(printed) - 1, page.right)), conclusion.value


def _printed_fields(
    ledger: Ledger, sample: Sample, lines: LineFields, leading: list[str], before: StoredTable | None
) -> list[Field]:
    checklist = sample.checklist
    by_money = checklist.plan.by == BY_MONEY

    def typed(heading: str, style: str = "input") -> Field:
        cells = [before[heading][line] if before and line >= 0 else "" for line in sample.source.tolist()]
        return Field(heading, cells, style, TYPED.get(heading, TYPED[NOTE]))

    fields = [
        lines.row,
        lines.links(ledger.name),
        Field(DRAWN, np.where(checklist.counted, COUNTS, EARLIER).tolist()),
        Field(RESULT, checklist.result, "input", TYPED[RESULT]),
    ]
    if by_money or (before and before.typed([WRONG_AMOUNT])):
        fields.append(typed(WRONG_AMOUNT, "input money"))
    fields += [*map(typed, [NOTE, *(before.extras(HEADINGS) if before else ())]), lines.booked]
    if ledger.chart.has_names:
        fields.append(Field(ACCOUNT_NAME, lines.booked.column.map(ledger.chart.name)))
    fields += [lines.content[name] for name in leading]
    fields = [replace(field, style="wrapped") if field.style == "text" else field for field in fields]
    if by_money:
        fields.append(Field(ABOVE, np.where(formulas.is_above_interval(checklist), "yes", "").tolist()))
    return fields


def _leading(ledger: Ledger, roles: Roles, lines: LineFields) -> list[str]:
    """The row's cells by which a person finds and checks its voucher. Only these are printed."""
    wanted = [identity.ID, identity.DATE, identity.AMOUNT, roles.currency, ledger.party, *ledger.texts]
    leading = [name for name in dict.fromkeys(wanted) if name in lines.content]
    return leading if ledger.party or ledger.texts else list(lines.content)


def _introduction(sample: Sample, roles: Roles, run: Run) -> str:
    plan = sample.checklist.plan
    sentences = [
        f"{drawn_from(sample.checklist)}, drawn by {plan.by} with seed {plan.seed}. Last updated on {run}.",
        "Check each against its voucher, since an error that is made every time looks right in the books.",
        f"If only part of a row is misposted, give that part under {WRONG_AMOUNT}." if plan.by == BY_MONEY else "",
        "A row marked No voucher counts as wrong.",
        *size_and_coverage(sample, roles),
    ]
    return " ".join(filter(None, sentences))
