"""The summary: its first page, its amounts, and the headline."""

import re
import shutil
import subprocess
import zipfile
from datetime import date

import openpyxl
import pytest

from fpa_xl import actions
from fpa_xl.options import Options
from tests.ledgers import FULL_HEADER, cells, edit, records, replace_rows, text, through_libreoffice, type_on, year

SUMMARY, REVIEW, RIGHT = "FPA Summary 2021", "FPA Review 2021", "Prediction is right"


def amounts(path, heading="Account"):
    """By account: net as booked, and net effect."""
    rows = cells(path, SUMMARY)
    top = next(n for n, row in enumerate(rows) if row[0] == heading and row[2] == "Debits")
    end = next(n for n in range(top, len(rows)) if rows[n][0] == "Total")
    return {row[0]: (row[4], row[5]) for row in rows[top + 1 : end] if row[0]}


def first_page(path):
    with zipfile.ZipFile(path) as package:
        parts = (package.read(name) for name in package.namelist() if name.startswith("xl/worksheets/"))
        first_break = next(found for part in parts if (found := re.search(rb'<brk id="(\d+)"', part)))
    return "\n".join(text(path, SUMMARY).split("\n")[: int(first_break[1])])


def decide(path, verdicts):
    def typed(heading):
        return lambda line: verdicts[line["ROW"].value].get(heading)

    cells = {heading: typed(heading) for heading in ("VERDICT", "CORRECT_ACCOUNT")}
    type_on(path, REVIEW, lambda line: line["ROW"] in verdicts, SCOPE="This row", **cells)


def test_the_formulas_follow_the_typing_and_give_what_the_next_audit_stores(files, book):
    odd = {"6601": "0610", "5001": "610", "6801": "Office*"}  # which SUMIFS would confuse
    history, current = (
        [[*FULL_HEADER, "Currency"], *([*row[:5], odd[row[5]], "USD" if n % 10 == 9 else "EUR"] for n, row in rows)]
        for rows in (enumerate(year(2020, 120)[1:]), enumerate(year(2021, 120, wrong=[0, 1, 2, 3, 4, 5, 7, 9])[1:]))
    )
    current[2][4] *= -1
    path = book(history, current)
    files.audit(path)
    decide(
        path,
        {
            2: {"VERDICT": RIGHT},
            3: {"VERDICT": RIGHT},
            4: {"VERDICT": RIGHT, "CORRECT_ACCOUNT": "Office supplies"},
            5: {"VERDICT": "Books are right"},
            6: {"VERDICT": "Queried"},
            11: {"VERDICT": RIGHT},
        },
    )
    typed = through_libreoffice(shutil.copy(path, path.with_name("typed.xlsx")))
    sheet = openpyxl.load_workbook(path)[SUMMARY]
    assert sum(chart.anchor.to.row < sheet.row_breaks.brk[0].id for chart in sheet._charts) == 2
    said = "account: EUR 3,111.75. Open: EUR 3,592.75. Cleared: EUR 1,111.25. Confirmed in other currencies: 1 of 1"
    effects = {"0610": -74, "610": -2037.5, "Office*": 1037.25}
    assert said in first_page(typed)
    found = {account: effect for account, (_, effect) in amounts(typed, "Account, in EUR").items()}
    assert found == effects | {"Other accounts named in the review": 1074.25}
    assert amounts(typed, "Account, in USD")["0610"][1] == 1333.25

    files.audit(path)
    stored = cells(path, SUMMARY)
    assert said in first_page(path) and amounts(path, "Account, in EUR")["Office supplies"] == (0, 1074.25)
    edit(path, lambda workbook: None)  # drops every stored result
    calculated = cells(through_libreoffice(path), SUMMARY)
    assert [row[:8] for row in calculated] == [pytest.approx(row[:8]) for row in stored]


def test_the_first_page_of_travel_stands_alone(audited_travel):
    page = first_page(audited_travel[0])
    assert "\n116 likely mispostings, worth CNY 242,702.67, " in page
    for part in (
        "The postings net to CNY 20,529,677.35",
        "wrong account: CNY 0.00",
        "No sample has been",
        "It misses an",
    ):
        assert part in page
    assert "By Level-1 Department, in CNY" in text(audited_travel[0], SUMMARY)
    booked = amounts(audited_travel[0], "Account, in CNY")
    assert sum(net for net, _ in booked.values()) == pytest.approx(20_529_677.35)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler to read the printed pages")
def test_a_crowded_first_page_prints_on_one_page(files, book):
    files.audit(path := book(year(2020, 90), year(2021, 90, wrong=range(8))))
    type_on(path, REVIEW, lambda line: True, VERDICT="Queried", NOTE="Asked the branch for the voucher. " * 8)
    edit(path, lambda workbook: list(map(workbook.create_sheet("2022").append, year(2022, 90, wrong=[10]))))
    files.audit(path, organisation="Example Group")
    printed = subprocess.check_output(["pdftotext", through_libreoffice(path, "pdf"), "-"], text=True)
    (page,) = [page for page in printed.split("\f") if "Organisation: Example Group" in page]
    assert all(part in page for part in ("Period: 2022", "What moved", "queried in 2021", "Reviewed by"))


def test_an_error_that_was_posted_in_part_counts_with_the_rest(files, book):
    files.audit(path := book(year(2020, 90), year(2021, 90, wrong=[1])))
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT)
    files.do(actions.journal.run, path, Options(sign="as written"))
    reference = records(path, "FPA Journal 2021", "ENTRY")[0]["REFERENCE"]
    entry = [[reference, date(2021, 12, 31), None, None, sign * 1000, to] for sign, to in ((1, "5001"), (-1, "6801"))]
    replace_rows(path, "2021", lambda rows: [*rows, *entry])
    files.audit(path)
    assert ": 1 row, worth 37.25. Left open" in first_page(path) and amounts(path)["5001"][1] == 37.25


def test_an_error_that_the_ledger_has_moved_stays_confirmed_but_has_no_effect_left(front, book):
    path = book(year(2020, 90), year(2021, 90, wrong=[0, 1, 2]))
    front.audit(path)
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT)
    edit(path, lambda workbook: workbook["2021"].cell(2, 6, "6601"))
    entry = [["JV", date(2021, 12, 31), None, "Fix It", sign * 1037.25, to] for sign, to in ((1, "5001"), (-1, "6801"))]
    replace_rows(path, "2021", lambda rows: [*rows, *entry])
    front.audit(path)
    assert "Confirmed in the wrong account: 3,111.75." in text(path, SUMMARY)
    assert {account: effect for account, (_, effect) in amounts(path).items()} == {
        "5001": 0,
        "6601": -1074.25,
        "6801": 1074.25,
    }


def test_a_correction_that_is_not_proven_is_named_until_the_verdict_says_so(files, book):
    entry = [["JV", date(2021, 12, 31), None, None, sign * 1037.25, to] for sign, to in ((1, "5001"), (-1, "6801"))]
    files.audit(path := book(year(2020, 90), [*year(2021, 90, wrong=[1]), *entry]))
    for verdict, status, effect in ((RIGHT, "may be corrected", 1037.25), ("Already corrected", "posted", 0)):
        type_on(path, REVIEW, lambda line: line["ROW"] == 3, VERDICT=verdict)
        files.audit(path)
        assert [line["STATUS"] for line in records(path, REVIEW) if line["ROW"] == 3] == [status]
        assert amounts(path)["5001"][1] == effect and ("may have been corrected" in first_page(path)) == bool(effect)


def test_money_that_an_earlier_verdict_cleared_stands_apart(files, book):
    files.audit(path := book(year(2020, 90), year(2021, 90, wrong=[1])))
    type_on(path, REVIEW, lambda line: True, VERDICT="Books are right")
    edit(path, lambda workbook: list(map(workbook.create_sheet("2022").append, year(2022, 90, wrong=[1]))))
    files.audit(path)
    assert "Open: 0.00. Cleared: 0.00. Cleared by earlier verdicts: 1,037.25." in text(path, "FPA Summary 2022")


def test_no_text_of_the_ledger_enters_a_formula(files, book):
    def marked(rows):
        return [
            [*FULL_HEADER, "Currency"],
            *([*row[:2], f"QQ{row[2]}", *row[3:5], f"QQ{row[5]}", "QQQ"] for row in rows[1:]),
        ]

    path = book(marked(year(2020)), marked(year(2021, wrong=[1])))
    files.audit(path, currency="Currency")
    files.do(actions.sample.run, path, Options())
    formulas = [
        cell.value for sheet in openpyxl.load_workbook(path) for row in sheet for cell in row if cell.data_type == "f"
    ]
    assert "QQQ 0.00" in first_page(path) and len(formulas) > 100
    assert not [formula for formula in formulas if "QQ" in formula]


def test_without_amounts_it_counts_rows(files, book):
    files.audit(path := book())
    assert "Rows confirmed in the wrong account: 0. Open: 1. Cleared: 0." in first_page(path)
    assert "Net effect" not in text(path, SUMMARY)
    assert records(path, SUMMARY, "Still open")[-1]["Still open"] == 1


def test_the_message_leads_with_what_to_do_in_the_reviews_own_counts(files, book):
    current = year(2021, 90, wrong=[0, 3, 1])
    current[9][5] = ""
    path = book(year(2020, 90), current)

    def first_line():
        return files.do(actions.audit.run, path, Options()).message.splitlines()[0]

    assert first_line() == f'To do: read 2 cases (3 rows) on the sheet "{REVIEW}"; code 1 row.'
    assert [line["TO_DO"] for line in records(path, REVIEW)] == ["Fix"] * 3
    type_on(path, REVIEW, lambda line: True, VERDICT="Books are right")
    assert first_line() == "To do: code 1 row."
