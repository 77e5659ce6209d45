"""FPA Journal: draft reclassification entries, as a sheet or a flat table."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Cell
from fpa_xl.core.keys import key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.reading.roles.headings import meanings, words
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.reading.table import Table
from fpa_xl.review import identity
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.journal import Entry, Journal, LeftOut
from fpa_xl.review.lines import Line
from fpa_xl.review.proofs import ACCOUNT, Coding
from fpa_xl.sheets.common.lines import stand_ins
from fpa_xl.sheets.common.marker import JOURNAL, marker, sheet_name
from fpa_xl.sheets.layout.page import Field, Page, Run, counted, fitted, sums
from fpa_xl.sheets.layout.sheet import Sheet

LEADING = ("ENTRY", "POSTING_DATE", "ACCOUNT", "ACCOUNT_NAME", "DEBIT", "CREDIT", "CURRENCY")  # on the sheet
WIDEST, MONEY_WIDTH = 36, 16  # characters; longer texts wrap
TEXT_COLUMNS = 8  # that the running text spans
JOURNAL_WORDS = {"journal", "daybook", "dagboek", "diario", "giornale"}


class JournalLine(NamedTuple):
    number: int
    entry: Entry
    coding: Coding
    debit: float
    credit: float

    def cell(self, name: str) -> Cell:
        """As this line is coded, or else as the wrong row has it."""
        return self.coding[name] if name in self.coding else self.entry.error.line.cell(name)


def debit_and_credit(entry: Entry, number: int = 0) -> tuple[JournalLine, JournalLine]:
    source, target, cents = entry.move
    debited, credited = (target, source) if cents > 0 else (source, target)
    amount = abs(cents) / 100
    return JournalLine(number, entry, debited, amount, 0), JournalLine(number, entry, credited, 0, amount)


def journal_fields(journal: Journal, period: ReviewedLedger, roles: Roles, table: Table) -> list[Field]:
    """Columns are only ever added at the end, because an import may read them by position."""
    lines = [line for number, entry in enumerate(journal.entries, 1) for line in debit_and_credit(entry, number)]
    accounts = [line.coding[ACCOUNT] for line in lines]
    fields = [
        Field("ENTRY", [line.number for line in lines], "row"),
        Field("ACCOUNT", accounts, "wrapped"),
        Field("DEBIT", [line.debit for line in lines], "net money"),
        Field("CREDIT", [line.credit for line in lines], "net money"),
        Field("CURRENCY", [line.entry.error.currency for line in lines]),
        Field("VOUCHER", [line.cell(identity.ID) for line in lines]),
        Field("VOUCHER_DATE", [line.cell(identity.DATE) for line in lines], "date"),
        Field("ROW", [line.entry.error.line.sheet_row + 1 or "" for line in lines], "row"),
        Field("MEMO", [memo(line.entry, period.ledger) for line in lines], "wrapped"),
        Field("POSTING_DATE", [line.entry.posting_date for line in lines], "date"),
        Field("ACCOUNT_NAME", [period.ledger.chart.name(account) for account in accounts], "wrapped"),
        Field("REMARK", [line.entry.remark for line in lines], "wrapped"),
    ]
    reference = Field("REFERENCE", [line.entry.error.reference for line in lines])
    is_ours = stand_in_test(table, roles)
    taken = {field.heading.lower() for field in (*fields, reference)}
    for heading in _coding_columns(period, roles):
        is_kept = heading in period.ledger.also or not _names_the_journal(heading)
        cells = [one.cell(heading) if is_kept and not is_ours(one.entry.error.line, heading) else "" for one in lines]
        fields.append(Field(f"{heading} (ledger)" if heading.lower() in taken else heading, cells, "wrapped"))
    return [*fields, reference]


def stand_in_test(table: Table, roles: Roles) -> Callable[[Line, str], bool]:
    """Whether a line's cell under a heading is of our making, and so must not be posted."""
    in_table = cache(lambda recorded: stand_ins(recorded, table, roles))
    return lambda line, heading: heading == roles.party and in_table(line.recorded)[line.at]


def _coding_columns(period: ReviewedLedger, roles: Roles) -> list[str]:
    """What both lines must carry so that the cost centre, the fund and the supplier keep their totals."""
    not_posted = (*roles.numeric, *roles.derived, roles.stemmed, roles.currency)
    features = [name for name in period.ledger.features if name not in not_posted]
    return list(dict.fromkeys([*period.ledger.also, *features, *period.dimensions]))


def _names_the_journal(heading: str) -> bool:
    """Such as JournalCode or Voucher type. A correction belongs in the general journal, wherever its row came from."""
    said, spelled = meanings(heading), words(heading)
    return bool(JOURNAL_WORDS.intersection(spelled)) or {"kind", "id"} <= said or spelled in (["type"], ["source"])


def changed_columns(entry: Entry) -> list[str]:
    source, target, _ = entry.move
    return [column for column, old in source.items() if key_of(old) != key_of(target[column])]


def memo(entry: Entry, ledger: Ledger) -> str:
    """The reference comes first, since accounting systems cut a long memo short."""
    error, (source, target, _) = entry.error, entry.move
    if error.accrual:
        party = error.line.cell(ledger.party or next(iter(ledger.texts), ""))
        return f"{error.reference} {error.accrual}: {text_of(party)}".rstrip(": ")
    changes = [
        f"{column} from {text_of(source[column]) or 'empty'} to {text_of(target[column]) or 'empty'}".lstrip()
        for column in changed_columns(entry)
    ]
    voucher = text_of(error.line.cell(identity.ID)).strip()
    return f"{error.reference} Reclassify {', and '.join(changes)}" + (f" ({voucher})" if voucher else "")


def journal_headline(journal: Journal) -> str:
    cents: Counter[str] = Counter()
    for entry in journal.entries:
        cents[entry.error.currency] += abs(entry.move.cents)
    totals = sums([(currency, total / 100) for currency, total in cents.most_common()], most=len(cents))
    entries = counted(len(journal.entries), "entry")
    sentences = [f"{entries}: debits equal credits at {totals}." if cents else f"{entries}."]
    if remarked := sum(1 for entry in journal.entries if entry.remark):
        sentences.append(f"Read the REMARK on {remarked:,} of them before posting.")
    if journal.left_out:
        sentences.append(f"No entry for {counted(len(journal.left_out), 'confirmed row')}.")
    return " ".join(sentences)


def journal_sheet(journal: Journal, ledger: Ledger, fields: Sequence[Field], notes: Sequence[str], run: Run) -> Sheet:
    by_heading = {field.heading: field for field in fields}
    remark = by_heading.pop("REMARK")
    ordered = [*map(by_heading.pop, LEADING), *([remark] if any(remark.column.values) else []), *by_heading.values()]
    shown = [field for field in ordered if field.heading != "ACCOUNT_NAME" or ledger.chart.has_names]
    widths = [max(fitted(field, WIDEST), MONEY_WIDTH if field.style == "net money" else 0) for field in shown]
    page = Page(sheet_name(JOURNAL, ledger.name), widths, landscape=True)
    page.right = TEXT_COLUMNS - 1
    page.title(f"Draft journal for {ledger.name}")
    made = f"Made from the confirmed errors on {run}. Nothing has been posted, and the ledger is unchanged."
    page.text(" ".join([made, *notes]), "note")
    page.text(journal_headline(journal), "headline")
    page.row += 1
    page.sheet.frozen = (page.row + 1, 0)
    page.table(shown)
    if journal.left_out:
        page.section("Confirmed, but with no entry")
        page.table(_left_out(journal.left_out))
    if net := journal.net_effect():
        page.section("Net effect by account")
        page.table(_net_effect(net, ledger.chart))
    return page.finished(marker(JOURNAL, sheet=ledger.name))


def _left_out(left_out: Sequence[LeftOut]) -> list[Field]:
    return [
        Field("Row", [one.line.sheet_row + 1 or "" for one in left_out], "row"),
        Field("Voucher", [one.line.cell(identity.ID) for one in left_out]),
        Field("Why", [one.why for one in left_out], "wrapped", span=TEXT_COLUMNS - 2),
    ]


def _net_effect(net: Sequence[tuple[str, Cell, int]], chart: Chart) -> list[Field]:
    span = LEADING.index("DEBIT") - (not chart.has_names)  # so that the amounts stand under the entries' own
    return [
        Field("Account", [chart.shown(account) for _, account, _ in net], "wrapped", span=span),
        Field("Net debit", [max(cents, 0) / 100 for *_, cents in net], "net money"),
        Field("Net credit", [max(-cents, 0) / 100 for *_, cents in net], "net money"),
        Field("Currency", [currency for currency, *_ in net]),
    ]
