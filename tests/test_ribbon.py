"""Every button, from its VBA callback through Book.caller() and back into the stand-in for Excel."""

import re
import shutil
from pathlib import Path

import pytest

from fpa_xl import actions, ribbon
from fpa_xl.books.files.opening import open_book
from fpa_xl.books.live.book import LiveBook
from fpa_xl.bundle import bundled
from fpa_xl.exports.journal import FORMATS
from fpa_xl.install.home import LAST_ERROR, ModelChoice, own_file
from fpa_xl.options import Options
from fpa_xl.runs import contents
from tests.ledgers import choose, edit, sheet_names, text, type_on, write_book, year
from tests.live.excel import AUTOMATIC
from tests.live.excel_range import Range
from tests.live.office import NO, YES
from tests.live.trips import CURRENT, FINDINGS, HEADINGS, PREDICTED, trips

pytestmark = pytest.mark.slow
JOURNAL_DETAILS = {
    "xero": "tax rate=No VAT",
    "quickbooks": "6601=Travel; 5001=Repairs",
    "sage50": "Sales=7",
    "netsuite": "subsidiary=Tern Ltd",
    "datev": "Berater=29098; Mandant=55003; WJ-Beginn=2021-01-01; Sachkontenlänge=4; Automatikkonten=none",
}
REPORTS = {
    f"FPA {name}" for name in ("Summary 2021", "Review 2021", "Movements 2021", "Rules", "Settings", "Model", "Record")
}


@pytest.fixture
def excel(office, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    yield office
    office.close_all()
    app = office.excel
    assert (app.StatusBar, app.Calculation) == (False, AUTOMATIC)
    assert app.ScreenUpdating and app.EnableEvents and app.DisplayAlerts


@pytest.fixture
def book(excel, tmp_path):
    return excel.open(trips(tmp_path / "trips.xlsx"))


def cells(book):
    """Each sheet's columns, from an xlwings book or one of ours."""
    book = book if hasattr(book, "read") else LiveBook(book)
    return {grid.name: [column.cells() for column in grid.columns] for grid in book.read(book.sheet_names())}


def under(book, sheet, heading):
    """The cells under a heading, and a function that gives the range of one of them."""
    columns = cells(book)[sheet]
    position, row = next((n, column.index(heading)) for n, column in enumerate(columns) if heading in column)
    return columns[position][row + 1 :], lambda n: book.sheets[sheet].range((row + 2 + n, position + 1))


def select(book, *areas):
    book.sheets["2021"].activate()
    Range(book.sheets["2021"].api, *areas).Select()


def confirm_first_error(book):
    under(book, "FPA Review 2021", "VERDICT")[1](0).value = "Prediction is right"


def test_audit_needs_no_set_up_sees_unsaved_edits_and_ends_on_the_summary(excel, book):
    book.sheets["2021"].range("D6").value = "'0610"
    excel.statuses.clear()
    (message,) = excel.click("audit", book)
    assert set(book.sheet_names) - {"FPA Drawn"} == {"2020", "2021", *REPORTS}, message
    assert book.sheets.active.name == "FPA Summary 2021"
    assert under(book, "2021", "PREDICTED_ACCOUNT")[0] == PREDICTED
    assert under(book, "2021", "FINDING")[0] == [*FINDINGS[:4], "agrees"]
    assert len(excel.statuses) > 2 and all(text.startswith("FPA: ") for text in excel.statuses[:-1])


def travel(folder):
    return shutil.copy(bundled("templates") / "travel.xlsx", folder)


def vouchers(folder):
    """A double-entry journal with two slips, whose supplier stands only on the payables line."""

    def lines(rows):
        yield ["Voucher", "Date", "Supplier", "Account", "Debit", "Credit"]
        for voucher, day, _, supplier, amount, account in rows[1:]:
            tax = round(amount / 5, 2)
            yield [voucher, day, None, account, amount, None]
            yield [voucher, day, None, "1400", tax, None]
            yield [voucher, day, supplier, "2100", None, round(amount + tax, 2)]

    years = {"2020": year(2020), "2021": year(2021, wrong=[4, 9])}
    return write_book(folder / "vouchers.xlsx", {name: list(lines(rows)) for name, rows in years.items()})


@pytest.mark.parametrize(("make", "likely"), [(travel, 116), (vouchers, 2)])
def test_the_live_audit_equals_the_file_audit(excel, tmp_path, monkeypatch, make, likely):
    run = contents.this_run()
    monkeypatch.setattr(contents, "this_run", lambda: run)  # one time of day for both
    (tmp_path / "file").mkdir()
    paths = [make(folder) for folder in (tmp_path, tmp_path / "file")]
    book = excel.open(paths[0])
    book.sheets["2021"].activate()
    excel.click("audit", book)
    actions.audit.run(open_book(paths[1]), Options(sheet="2021"), lambda step: None)
    live, file = cells(book), cells(open_book(paths[1]))
    assert set(live) == set(file) >= REPORTS
    differing = [
        (name, row, a, b)
        for name in file
        for ours, theirs in zip(live[name], file[name], strict=True)
        for row, (a, b) in enumerate(zip(ours, theirs, strict=True))
        if a != b
    ]
    assert differing == []
    assert under(book, "2021", "FINDING")[0].count("likely misposting") == likely


def test_verdicts_survive_a_failed_audit_and_a_good_one(excel, book):
    excel.click("audit", book)
    book.sheets["FPA Review 2021"].activate()
    confirm_first_error(book)
    before = cells(book)
    with excel.failing("Range.Clear", 2):
        (message,) = excel.click("audit", book)
    assert "could not be written" in message and cells(book) == before
    excel.click("audit", book)
    assert "Prediction is right" in under(book, "FPA Review 2021", "VERDICT")[0]


def test_a_persons_drop_down_among_ours_is_not_lost_unasked(excel, book):
    excel.click("audit", book)
    assert len(excel.click("audit", book)) == 1
    rule = under(book, "FPA Review 2021", "VERDICT")[1](0).api.Validation
    rule.Delete()
    rule.Add(3, "='2020'!$A$2:$A$3")
    assert "has a drop-down of yours" in excel.click("audit", book, [NO, NO])[0]


@pytest.mark.parametrize("release", [1, 2])
def test_an_earlier_releases_drop_downs_are_told_from_a_persons(excel, tmp_path, release):
    stored = Path(__file__).parent / "sheets" / f"format-{release}.xlsx"
    book = excel.open(shutil.copy(stored, tmp_path / "plain.xlsx"))
    book.sheets["2021"].activate()
    assert len(excel.click("audit", book)) == 1
    book = excel.open(shutil.copy(stored, tmp_path / "own.xlsx"))
    book.sheets["2021"].activate()
    rule = under(book, "FPA Review 2021", "VERDICT")[1](0).api.Validation
    rule.Delete()
    rule.Add(3, "='2021'!$A$2:$A$3")
    assert 'Review 2021" has a drop-down of yours' in excel.click("audit", book, [NO, NO])[0]


def test_journal_and_sample(excel, book):
    excel.click("audit", book)
    confirm_first_error(book)
    excel.click("journal", book)
    journal = book.sheets.active.name
    assert "Journal" in journal and 80.75 in under(book, journal, "DEBIT")[0]
    excel.click("sample", book)
    assert "Sample" in book.sheets.active.name


@pytest.mark.parametrize("system", FORMATS)
def test_the_journal_to_import_equals_the_commands(excel, files, command, tmp_path, monkeypatch, system):
    run = contents.this_run()
    monkeypatch.setattr(contents, "this_run", lambda: run)  # DATEV's file has the time of day
    files.audit(path := write_book(tmp_path / "book.xlsx", {"2020": year(2020), "2021": year(2021, wrong=[3])}))
    type_on(path, "FPA Review 2021", lambda line: line["ROW"], VERDICT="Prediction is right")
    asked = {"Journal for": system, "Journal details": JOURNAL_DETAILS[system], "Date order": "day first"}
    for setting, value in (asked | {"Sign of amounts": "as written"}).items():
        choose(path, setting, value)
    by_ribbon, by_command = (tmp_path / f"{FORMATS[system].prefix}{front}.csv" for front in ("ribbon", "command"))
    excel.excel.picked = str(by_ribbon)
    book = excel.open(shutil.copy(path, tmp_path / "open.xlsx"))
    book.sheets["2021"].activate()
    (message,) = excel.click("journal", book)
    assert command("journal", path, "--output", by_command)[0] == 0 and by_ribbon.exists(), message
    assert by_ribbon.read_bytes() == by_command.read_bytes() and b"6601" in by_ribbon.read_bytes()


def test_check_covers_only_the_visible_selected_rows(excel, book):
    excel.click("train", book)
    sheets = book.sheet_names
    book.sheets["2021"].range("A1:D6").api.AutoFilter()
    book.sheets["2021"].range("A1:D6").api.AutoFilter(1, "Sales")
    select(book, "B3:B4", "A6")
    excel.click("check", book)
    assert under(book, "2021", "FINDING")[0] == ["", "", "likely misposting", "", "uncoded"]
    assert book.sheet_names == sheets and book.sheets.active.name == "2021"
    select(book, "A100")
    assert excel.click("check", book) == ["Select the ledger rows to check, then try again."]


def test_explain_changes_nothing(excel, book):
    excel.click("train", book)
    select(book, "C4")
    before = cells(book)
    (message,) = excel.click("explain", book)
    assert "0620" in message and cells(book) == before


def test_another_workbooks_model_is_remembered_for_the_user(excel, book, tmp_path):
    source = trips(tmp_path / "source.xlsx")
    edit(source, lambda other: [other["2020"].cell(row, 4, "B0610") for row in range(2, 62, 4)])
    new = excel.open(trips(tmp_path / "new.xlsx", history=False))

    def predicted(book):
        select(book, "A2")
        (message,) = excel.click("check", book)
        return under(book, "2021", "PREDICTED_ACCOUNT")[0][0], "source.xlsx" in message

    excel.excel.picked = False  # Cancel
    assert excel.click("use_model", new) == []
    excel.excel.picked = str(source)
    assert "model" in excel.click("use_model", new)[0] and ModelChoice.load().path == ""
    actions.train.run(open_book(source), "2021", lambda step: None)
    excel.click("use_model", new)
    assert predicted(new) == predicted(book) == ("B0610", True) and new.sheet_names == ["2021", "FPA Drawn"]

    excel.click("train", book)
    assert predicted(book) == ("0610", False)
    excel.click("use_model", book, [NO])
    assert predicted(book) == ("B0610", True)
    excel.click("train", book)
    assert predicted(book) == ("0610", False)
    excel.click("use_model", book, [NO])
    book.api.FullName = str(tmp_path / "another client" / book.name)
    assert predicted(book) == ("0610", False)

    source.unlink()
    assert "Use model from... to choose again" in excel.click("check", new)[0]
    excel.click("use_model", new, [YES])
    assert ModelChoice.load().path == ""


def test_other_books_model_gives_way_to_the_workbooks_own_rows(excel, book, tmp_path):
    actions.train.run(open_book(other := trips(tmp_path / "other.xlsx", prefix="B")), "2021")
    ModelChoice(str(other), "another.xlsx").save()
    select(book, "A2:A6")
    assert "Nothing was filled in" in excel.click("fill", book, [NO])[-1]
    question, message = excel.click("fill", book, [YES])
    assert "other.xlsx" in question and "other books" in message and under(book, "2021", "Account")[0][4] == "0610"


def test_cell_functions_are_recalculated_and_never_stale(excel, book):
    sheet = book.sheets["2021"]
    book.sheets.add("Mine").api.uno.getCellByPosition(7, 1).Formula = "=FPA_PREDICT(A2)"
    sheet.activate()

    def recalculated(action):
        book.api.calculated.clear()
        action()
        return bool(book.api.calculated)

    def changed(name):
        return recalculated(lambda: excel.vba.run("Host_SheetChange", [book.sheets[name].api, sheet.range("A1").api]))

    assert not recalculated(lambda: excel.vba.run("Host_WorkbookOpen", [book.api]))
    excel.click("train", book)
    assert excel.formula(sheet.range("H2"), "FPA_PREDICT", sheet.range("A2:D2")) == "0610"
    for row in range(2, 62, 4):
        book.sheets["2020"].range((row, 4)).value = "'0611"
    sheet.activate()
    assert recalculated(lambda: excel.click("train", book))
    assert excel.formula(sheet.range("H2"), "FPA_PREDICT", sheet.range("A2:D2")) == "0611"
    assert changed("FPA Settings") and not changed("2021")
    assert recalculated(lambda: excel.vba.run("Host_WorkbookOpen", [book.api]))


def test_only_empty_accounts_are_filled_and_only_where_sure(excel, book):
    sheet = book.sheets["2021"]
    sheet.range("A7").value = [["Legal", "Fee", 12.5]]
    excel.click("train", book)
    select(book, "A2:A7")
    (message,) = excel.click("fill", book)
    assert under(book, "2021", "Account")[0] == [*(row[3] for row in CURRENT[:4]), "0610", ""], message
    assert under(book, "2021", "FINDING")[0][4:] == ["agrees", "uncoded"]
    assert "Filled in 1 account" in message and "code 1 row" in message

    book.sheets["2021"].activate()
    select(book, "A2:A7")
    assert excel.click("take_back", book) == ["Took back 1 account."]
    assert under(book, "2021", "Account")[0][4:] == ["", ""]
    excel.click("fill", book)
    assert excel.click("accept", book) == ["Accepted 1 account."]
    assert "Nothing was changed" in excel.click("take_back", book)[0]


def test_a_rule_made_from_a_row_holds_at_once(excel, book):
    excel.click("train", book)
    select(book, "A4")
    assert excel.click("make_rule", book, [NO, NO])[-1] == "No rule was made."
    excel.click("make_rule", book, [YES])
    select(book, "A4")
    excel.click("check", book)
    assert under(book, "2021", "FINDING")[0][2] == "agrees"


def test_a_rule_for_the_team_reaches_the_cell_functions(excel, book, tmp_path):
    excel.excel.picked = str(tmp_path / "team.xlsx")
    excel.click("save_model", book)
    excel.click("use_model", book)
    cell = book.sheets.add("Mine").range("A1")
    cell.formula = "=FPA_PREDICT('2021'!A4:D4)"
    assert cell.value == "0620"
    select(book, "A4")
    excel.click("make_rule", book, [YES])
    assert cell.value == CURRENT[2][3] != "0620"


def test_a_team_model_is_saved_and_says_what_it_holds(excel, book, tmp_path):
    excel.excel.picked = str(tmp_path / "team.xlsx")
    excel.click("save_model", book)
    assert sheet_names(tmp_path / "team.xlsx")[0] == "FPA Team Model" and book.sheet_names == ["2020", "2021"]
    assert "holds 65 ledger rows" in text(tmp_path / "team.xlsx", "FPA Team Model")


def test_one_month_of_a_running_ledger_is_audited(excel, tmp_path):
    book = excel.open(write_book(tmp_path / "running.xlsx", {"Ledger": year(2020) + year(2021, wrong=[3])[1:]}))
    excel.excel.typed = "2021-04"
    (message,) = excel.click("audit_period", book)
    found = [finding for finding in under(book, "Ledger", "FINDING")[0] if finding]
    assert found == ["likely misposting", "agrees", "agrees"], message


def test_settings_opens_the_sheet(excel, book):
    assert excel.click("settings", book) == []
    assert book.sheets.active.name == "FPA Settings"


def test_rules_are_stored_as_a_formula(excel, book):
    excel.click("train", book)
    excel.click("export_excel", book)
    formula, visible = book.api.typed_names["FPA_ACCOUNT"]
    assert formula.startswith("=LAMBDA(") and visible


def test_clear_asks_before_verdicts_go_and_leaves_the_users_cells(excel, book):
    before = cells(book)
    excel.click("audit", book)
    confirm_first_error(book)
    audited = cells(book)
    assert "verdict" in excel.click("clear", book, [NO])[0] and cells(book) == audited
    excel.click("clear", book, [YES])
    assert cells(book) == before and not book.sheets["2021"].api.Names


def test_help_fits_its_message_box(excel, book):
    assert excel.click("help", book) == [ribbon.HELP]


def test_a_failure_is_one_plain_message(excel, book, monkeypatch):
    book.sheets["2021"].api.uno.protect("")
    assert excel.click("audit", book) == ['Sheet "2021" is protected. Click Review, Unprotect Sheet, then try again.']
    assert "addin install" in excel.click("_ask", book)[0]
    monkeypatch.setattr(actions.audit, "run", lambda *_: 1 / 0)
    (message,) = excel.click("audit", book)
    assert "Traceback" not in message and "last-error.txt" in message
    assert "ZeroDivisionError" in own_file(LAST_ERROR).read_text()
    with excel.failing("Server.Click"):
        assert "fpa-xl doctor" in excel.click("audit", book)[0]


def test_the_calls_of_an_audit_do_not_grow_with_the_rows(excel, tmp_path):
    counts = []
    for times in (10, 400):
        book = excel.open(trips(tmp_path / f"{times}.xlsx", more={"2021": [HEADINGS, *CURRENT * times]}))
        excel.calls.clear()
        excel.click("audit", book)
        counts.append(sum(call.startswith("xlwings") for call in excel.calls))
        assert len(under(book, "2021", "FINDING")[0]) == 5 * times
    assert counts[0] == counts[1] < 30


def test_a_question_is_a_choice_from_a_list_and_is_asked_once(excel, tmp_path):
    head, *rows = year(2021)
    book = excel.open(write_book(tmp_path / "pots.xlsx", {"2021": [[*head[:5], "Pot"], *rows]}))
    (asked,) = excel.click("preview", book, answers=[""])
    assert "Which column holds the account?" in asked and "FPA Settings" not in cells(book)
    number = re.search(r"(\d+)\W+Pot: ", asked)[1]
    assert 'Account: "Pot"' in excel.click("preview", book, answers=[number])[-1]
    (message,) = excel.click("audit", book)
    assert 'Account: "Pot"' in message  # the first audit of a layout shows its reading
    assert 'Account: "Pot"' not in excel.click("audit", book)[0]
