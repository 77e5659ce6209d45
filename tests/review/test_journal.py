"""The journal is right, or says what it left out."""

from collections import Counter
from dataclasses import replace
from datetime import date

import numpy as np
import openpyxl
import pytest

from fpa_xl import actions
from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Column
from fpa_xl.core.ledger import Ledger
from fpa_xl.errors import Question
from fpa_xl.model.policy import Policy, Renaming
from fpa_xl.options import Options
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.journal import draft
from fpa_xl.review.lines import Basis, Line, Review, Typed, with_rulings
from fpa_xl.review.register import Log, Register
from fpa_xl.review.terms import BOOKS_RIGHT, CORRECTED, Subject
from tests.ledgers import FULL_HEADER, add_setting, edit, read_csv, records, text, type_on, write_book, year
from tests.reading.books import bills
from tests.reading.test_journals import plain

REVIEW, RIGHT = "FPA Review 2021", "Prediction is right"
ERROR = ("V-100", 10, "Cab Co", "taxi", 80.0, "5001")  # voucher, day, supplier, text, amount, account


def ledger_of(rows, name="2021", funds=None):
    ids, days, suppliers, texts, amounts, accounts = zip(*rows)
    return replace(
        Ledger.plain(name, Column.of(accounts), {"Supplier": Column.of(suppliers)}),
        id=Column.of(ids),
        day=np.array(days, float),
        amount=np.array(amounts, float),
        texts={"Text": Column.of(texts)},
        also={"Fund": Column.of(funds)} if funds else {},
        party="Supplier",
    )


def reference(row):
    return f"FPA-{row:010X}"


def drafted(ledger, errors=((0, "Account", "6601"),), later=(), policy=None, unknown=(), log=None, verdict=RIGHT):
    """`errors` are rows, each with its wrong column and the right value."""
    period = ReviewedLedger(ledger, "Account")
    recorded = period.recorded(np.arange(len(ledger)))
    lines = [
        Line(
            recorded,
            row,
            Subject(column),
            period.booked(Subject(column))[row],
            right,
            typed=Typed(verdict, "This row"),
            basis=Basis(reference(row)),
        )
        for row, column, right in errors
    ]
    review = Review(ledger.name, "Account", recorded, with_rulings(lines))
    register = Register.of(period, [], review, log or Log(), policy or Policy()).followed()
    register = register.proven(lambda: [ledger, *later], sees_history=True)
    return draft(register, date(2021, 12, 31), date(2022, 1, 5), lambda column, value: value not in unknown)


def moved(voucher="JV-1", day=20, supplier="", amount=80.0, to="6601", words=""):
    return [(voucher, day, supplier, words, -amount, "5001"), (voucher, day, supplier, words, amount, to)]


def moves(journal):
    return [(entry.move.source[""], entry.move.target[""], entry.move.cents) for entry in journal.entries]


@pytest.mark.parametrize(
    "later",
    [
        moved(words=f"Umbuchung/{reference(0).lower().replace('-', '')}/März"),
        moved(voucher=reference(0)),
        moved(words=reference(0))[:1],
        moved(words=reference(0))[1:],
        moved(supplier="CAB CO LTD"),
        moved(supplier="Cab Co", to="6700"),
        moved(supplier="Cab Co")[:1],
        moved(words="corrects v-100."),
        moved(words="Reclassify from 5001 to 6601 (V-100)"),
    ],
)
def test_our_reference_or_an_exact_reversal_proves_that_an_error_is_dealt_with(later):
    here = drafted(ledger_of([ERROR, *later]))
    assert not here.entries and here.left_out[0].why.startswith("Row 2 ")
    next_year = drafted(ledger_of([ERROR]), later=[ledger_of(later, "2022")])
    assert not next_year.entries and 'Row 1 of "2022"' in next_year.left_out[0].why
    assert not drafted(ledger_of([ERROR]), log=next_year.log).entries  # and that is remembered


@pytest.mark.parametrize(
    ("others", "is_remarked"),
    [
        (moved(day=5), False),
        ([("V-101", 30, "Cab Co", "", 80, "6601")], False),
        ([("V-7", 1, "Cab Co", "", 80, "5001"), ("C-7", 2, "Cab Co", "", -80, "5001")], False),
        ([("V-7", 20, "Fix It", "", 80, "5001"), ("C-7", 20, "Fix It", "", -80, "5001")], False),
        (moved(supplier="Cab Co", words=f"{reference(7)} (V-100)"), False),
        (moved(), True),
        (moved(amount=500.0), True),
        ([("JV-1", 20, "Journal", "", -200, "5001"), ("JV-1", 20, "Journal", "", 80, "6601")], True),
        ([("JV-1", 20, "Cab Co", "part of V-100", -30, "5001")], True),
        ([("C-1", 20, "Fix It", "", -80, "5001")], True),
        ([("V-7", 1, "Cab Co", "", 80, "5001"), ("C-7", 20, "Cab Co", "", -80, "5001")], True),
    ],
)
def test_anything_less_leaves_the_entry_with_at_most_a_remark(others, is_remarked):
    journal = drafted(ledger_of([ERROR, *others]))
    assert moves(journal) == [("5001", "6601", 8000)]
    assert ("may have corrected it" in journal.entries[0].remark) == is_remarked
    assert not drafted(ledger_of([ERROR, *others]), verdict=CORRECTED).entries


@pytest.mark.parametrize(
    ("posted", "verdict", "needed"),
    [
        (moved(amount=30.0), RIGHT, ("5001", "6601", 5000)),
        ([*moved(), *moved()], RIGHT, ("5001", "6601", -8000)),
        (moved(to="6700"), RIGHT, ("6700", "6601", 8000)),
        (moved(), BOOKS_RIGHT, ("6601", "5001", 8000)),
    ],
    ids=["in part", "twice", "to another account", "before a change of mind"],
)
def test_an_entry_that_was_posted_otherwise_gets_the_difference(posted, verdict, needed):
    ours = [(*row[:3], reference(0), *row[4:]) for row in posted]
    journal = drafted(ledger_of([ERROR, *ours]), log=drafted(ledger_of([ERROR])).log, verdict=verdict)
    assert moves(journal) == [needed] and "in part or wrongly" in journal.entries[0].remark


def test_one_posting_settles_one_of_two_equal_errors_though_the_sheet_has_a_copy():
    both = [(0, "Account", "6601"), (1, "Account", "6601")]
    rows = [ERROR, ("V-101", *ERROR[1:]), *moved(words="Reclassify (V-101)")]
    journal = drafted(ledger_of(rows), both, later=[ledger_of(rows, "2021 (2)")])
    assert [entry.error.line.row for entry in journal.entries] == [0] and len(journal.left_out) == 1


def test_a_correcting_line_that_was_confirmed_with_its_case_is_not_moved_back():
    journal = drafted(ledger_of([ERROR, *moved(supplier="Cab Co")]), [(0, "Account", "6601"), (1, "Account", "6601")])
    assert [one.why for one in journal.left_out] == ["Row 2 already reverses it.", "Row 1 already reverses it."]


def test_a_row_wrong_in_two_columns_gets_one_entry_for_what_is_still_wrong():
    both = [(0, "Account", "6601"), (0, "Fund", "Grant")]
    (entry,) = drafted(ledger_of([ERROR], funds=["General"]), both).entries
    assert entry.move[:2] == ({"": "5001", "Fund": "General"}, {"": "6601", "Fund": "Grant"})
    (entry,) = drafted(ledger_of([ERROR, *moved(words=reference(0))], funds=["General", "", ""]), both).entries
    assert entry.move[:2] == ({"": "6601", "Fund": "General"}, {"": "6601", "Fund": "Grant"})
    posted = ledger_of([ERROR, *moved(to="5001", words=reference(0))], funds=["General", "General", "Grant"])
    assert not drafted(posted, both[1:]).entries


def test_no_entry_goes_to_a_closed_or_unknown_account_unremarked():
    ledger = ledger_of([ERROR])
    assert "6601 is closed" in drafted(ledger, policy=Policy(closed=["6601"])).left_out[0].why
    assert "5001 is closed" in drafted(ledger, policy=Policy(closed=["5001"])).entries[0].remark
    assert moves(drafted(ledger, policy=Policy(accounts=Renaming([("6601", "6610")])))) == [("5001", "6610", 8000)]
    assert "6601 has never been used" in drafted(ledger, unknown=["6601"]).entries[0].remark
    charted = replace(ledger, chart=Chart([("5001", "Repairs")], is_full=True))
    assert "6601 is not in the chart" in drafted(charted).left_out[0].why


def confirm(files, path, where=lambda line: True, **typed):
    files.audit(path)
    type_on(path, REVIEW, where, VERDICT=RIGHT, **typed)


def journal(files, path, **options):
    """The message, and the lines."""
    output = path.with_name(f"journal{len(list(path.parent.iterdir()))}.csv")
    return files.do(actions.journal.run, path, Options(output=output, **options)).message, read_csv(output)


def sides(lines):
    return [(line["ACCOUNT"], float(line["DEBIT"]), float(line["CREDIT"])) for line in lines]


def as_vouchers(row):
    voucher, day, department, supplier, amount, account = row
    return [[voucher, day, department, supplier, amount, "", account], [voucher, day, "", "", "", amount, "1600"]]


LAYOUTS = {
    "journal": ([*FULL_HEADER[:4], "Debit", "Credit", "Account"], as_vouchers),
    "flags": ([*FULL_HEADER[:5], "D/C", "Account"], lambda row: [[*row[:5], "C" if row[4] < 1040 else "D", row[5]]]),
    "bank": (
        ["Date", "Payee", "Amount", "Balance", "Category"],
        lambda row: [[row[1], row[3], -row[4], 200_000 - sum(np.arange(1000.25, row[4] + 1, 37)), row[5]]],
    ),
    "credit note": (FULL_HEADER, lambda row: [[*row[:4], -row[4] if row[4] < 1040 else row[4], row[5]]]),
}


@pytest.mark.parametrize(
    ("layout", "debited", "credited"),
    [("journal", "5001", "6801"), ("bank", "5001", "6801"), ("flags", "6801", "5001"), ("credit note", "6801", "5001")],
)
def test_the_entry_has_the_right_direction(files, book, layout, debited, credited):
    header, reshaped = LAYOUTS[layout]
    years = year(2020, 60), year(2021, 60, wrong=[1])
    path = book(*([header, *(line for row in rows[1:] for line in reshaped(row))] for rows in years))
    confirm(files, path)
    assert sides(journal(files, path)[1]) == [(debited, 1037.25, 0), (credited, 0, 1037.25)]


@pytest.mark.parametrize("has_text", [True, False])
def test_the_party_that_we_give_a_line_with_none_is_neither_shown_nor_posted(files, book, has_text):
    def with_depreciation(number):
        rows = plain(bills(number))
        for month in range(1, 7):
            start = [f"GJ{number}-{month}", date(number, month, 28), "", "Depreciation"]
            rows += [[*start, "6900", 50, ""], [*start, "0190", "", 50]]
        return rows if has_text else [[*row[:3], *row[4:]] for row in rows]

    files.audit(path := book(with_depreciation(2020), current := with_depreciation(2021)))
    typed = {"ROW": len(current) - 1, "VERDICT": RIGHT, "CORRECT_ACCOUNT": "6950"}
    edit(path, lambda book: book[REVIEW].append([typed.get(cell.value) for cell in book[REVIEW][1]]))
    files.audit(path)
    headings, *lines = openpyxl.load_workbook(path)[REVIEW].rows
    (line,) = (line for line in lines if line[0].value == typed["ROW"])
    party = line[[cell.value for cell in headings].index("Supplier")]
    assert party.value.endswith("(debit)") and party.number_format == ";;;"
    lines = journal(files, path)[1]
    assert [(line["ACCOUNT"], line["Supplier"]) for line in lines] == [("6950", ""), ("6900", "")]


def test_the_journal_can_be_posted_and_is_then_not_drafted_again(files, book):
    names = {"6601": "Travel", "5001": "Repairs", "6801": "Stationery"}
    years = year(2020, 60), year(2021, 60, wrong=[1])
    header = [*FULL_HEADER, "Account name", "Fund"]
    path = book(*([header, *([*row, names[row[5]], "General"] for row in rows[1:])] for rows in years))
    confirm(files, path)
    message, (debit, credit) = journal(files, path)
    assert 'For the sheet "2021", to be posted on 2021-12-28.' in message
    assert [debit[name] for name in ("ACCOUNT_NAME", "Department", "Fund")] == ["Repairs", "Plant", "General"]
    assert (credit["ACCOUNT_NAME"], credit["MEMO"]) == (
        "Stationery",
        f"{debit['REFERENCE']} Reclassify from 6801 to 5001 (V2021-001)",
    )
    assert journal(files, path, posting_date="2022-01-31")[1][0]["POSTING_DATE"] == "2022-01-31"

    def post(workbook):
        sheet = workbook.create_sheet("2022")
        sheet.append(header)
        for account, debited, credited in sides([debit, credit]):
            sheet.append([debit["REFERENCE"], date(2022, 1, 31), None, None, debited - credited, account])

    edit(path, post)
    message, lines = journal(files, path)
    assert not lines and 'Row 3: Row 2 of "2022" has already posted its entry' in message


def test_a_confirmed_row_that_has_changed_is_named(files, book):
    path = book(year(2020, 60), year(2021, 60, wrong=[0, 1, 2, 3, 4]))
    confirm(files, path)

    def change(workbook):
        sheet = workbook["2021"]
        sheet["F2"], sheet["E3"], sheet["F4"] = "6601", 5.5, "5001"
        sheet.delete_rows(6)

    edit(path, change)
    message, lines = journal(files, path)
    assert [line["VOUCHER"] for line in lines] == ["V2021-003"] * 2 and "Row 2" not in message
    for told in (
        "Row 3: It has been deleted or changed",
        "Row 4: It has been rebooked to 5001",
        "Row 6: It has been deleted",
    ):
        assert told in message


def test_a_reversed_row_has_no_entry_and_cents_are_rounded(files, book):
    current = year(2021, 90, wrong=[0, 1])
    current[2][4] = -0.125
    path = book(year(2020, 90), [*current, ["R1", date(2021, 2, 2), *current[1][2:4], -current[1][4], current[1][5]]])
    confirm(files, path)
    message, lines = journal(files, path)
    assert "Row 2: Row 92 already reverses it." in message
    assert sides(lines) == [("6801", 0.13, 0), ("5001", 0, 0.13)]


def test_the_sheet_says_what_to_look_at_and_what_it_left_out(front, book):
    path = book(year(2020, 60), year(2021, 60, wrong=[0, 1]))
    confirm(front, path, CORRECT_ACCOUNT=lambda line: "66011" if line["ROW"].value == 2 else None)
    add_setting(path, "Closed account", {"Closed account": "5001"})
    assert front.do(actions.journal.run, path, Options()).figures["remarks"] == 1
    debit, _ = records(path, "FPA Journal 2021", "DEBIT")
    assert debit["ACCOUNT"] == "66011" and "66011 has never been used" in debit["REMARK"]
    assert "V2021-001 | The account 5001 is closed." in text(path, "FPA Journal 2021")


def test_with_no_sheet_it_is_for_the_one_audited_last(files, tmp_path):
    path = write_book(tmp_path / "book.xlsx", {"2020": year(2020), "2021": year(2021, wrong=[1]), "2022": year(2022)})
    files.audit(path)
    files.audit(path, sheet="2021")
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT)
    assert len(journal(files, path)[1]) == 2


def test_another_coding_column_is_corrected_within_its_account_and_an_alert_is_not(files, book):
    funds = {"Sales": "Trade", "Plant": "Works", "Office": "General"}
    years = ([[*FULL_HEADER, "Fund"], *([*row, funds[row[2]]] for row in year(n, 90)[1:])] for n in (2020, 2021))
    history, current = years
    current[1][6] = "Works"
    path = book(history, [*current, current[50]])
    files.audit(path, also=["Fund"])
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT)
    lines = journal(files, path)[1]
    assert sides(lines) == [("6601", 1000.25, 0), ("6601", 0, 1000.25)]
    assert [line["Fund"] for line in lines] == ["Trade", "Works"]


@pytest.mark.slow
def test_each_entry_of_travel_balances_in_its_own_currency(files, travel):
    type_on(travel, REVIEW, lambda line: line["FINDING"] == "likely misposting", VERDICT=RIGHT)
    lines = journal(files, travel)[1]
    balance = Counter()
    for line in lines:
        balance[line["ENTRY"], line["CURRENCY"]] += float(line["DEBIT"]) - float(line["CREDIT"])
    assert len(balance) == 116 and not any(balance.values())
    assert sum(float(line["DEBIT"]) for line in lines if line["CURRENCY"] == "CNY") == pytest.approx(242_702.67)


def test_the_entry_for_a_type_that_is_said_to_be_a_credit_goes_the_other_way(files, book):
    years = year(2020, 60), year(2021, 60, wrong=[1])
    kinds = ["Lasku", "Hyvitys", *["Lasku"] * 5] * 9
    path = book(*([[*FULL_HEADER, "Type"], *([*row, kind] for row, kind in zip(rows[1:], kinds))] for rows in years))
    confirm(files, path)
    with pytest.raises(Question, match="Hyvitys=credit"):
        journal(files, path)
    as_credit = sides(journal(files, path, positive={"Hyvitys": "credit"})[1])
    assert sides(journal(files, path)[1]) == as_credit  # the answer is kept
    as_debit = sides(journal(files, path, positive={"Hyvitys": "debit"})[1])
    booked = str(years[1][2][5])
    assert as_credit[0] == (booked, 1037.25, 0) and as_debit[1] == (booked, 0, 1037.25)
