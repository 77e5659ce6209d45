"""Coding new lines: filling, choosing for a payee, accepting, taking back, and never with other books' model."""

import shutil
from datetime import date

import openpyxl
import pytest

import fpa_xl
from fpa_xl import Refusal, actions
from fpa_xl.books.files.opening import open_book
from fpa_xl.options import Options
from tests.ledgers import FULL_HEADER, add_setting, column, edit, read_csv, records, write_book, write_csv, year

LINES = Options(sheet="Lines")
CHART = [
    ["Code", "Name"],
    *(["5001", "Repairs"], ["6601", "Travel"], ["6801", "Stationery"], ["7000", "Legal fees"], ["4000", "Sales"]),
]


def line(n, supplier="Cab Co", account="", department="Sales", amount=None):
    return [f"N{n}", date(2021, 2, 1 + n % 28), department, supplier, amount or 1100.5 + 13 * n, account]


def lawyer(n, account=""):
    return line(n, "Law LLP", account, "Legal")


def choose(path, sheet, chosen):
    def change(book):
        for row in book[f"FPA To Code {sheet}"].iter_rows():
            if row[0].value in chosen:
                row[3].value = chosen[row[0].value]

    edit(path, change)


@pytest.fixture
def team(tmp_path):
    fpa_xl.save_model(write_csv(tmp_path / "2020.csv", year(2020, 150)), tmp_path / "team.xlsx")
    return tmp_path / "team.xlsx"


def test_a_sheet_with_coded_rows_is_filled_with_no_training(tmp_path):
    path = write_book(tmp_path / "book.xlsx", {"Lines": [*year(2021, 90), line(1), lawyer(2)]})
    figures = fpa_xl.check_workbook(path, fill=True)
    assert (figures["filled"], figures["left"], figures["to_do"]) == (1, 1, {"Fix": 0, "Check": 0, "Code": 1})
    found = [(row["Account"], row["FILLED_ACCOUNT"], row["TO_DO"]) for row in records(path, "Lines")[-3:]]
    assert found == [("6801", "", ""), ("6601", "6601", ""), ("", "", "Code")]


def test_an_earlier_year_is_learned_with_no_training(book):
    assert fpa_xl.check_workbook(path := book(year(2020), year(2021, 6, wrong=[3])))["to_do"]["Fix"] == 1
    assert [bool(reason) for reason in column(path, "2021", "REASON")] == [False] * 3 + [True] + [False] * 2


def test_one_choice_fills_all_of_a_payees_rows(front, tmp_path, team):
    rows = [FULL_HEADER, lawyer(1), line(2), lawyer(3), line(4, "Zed Ltd", department="Legal")]
    path = write_book(tmp_path / "book.xlsx", {"Lines": rows, "Chart of accounts": CHART})
    front.do(actions.fill.run, path, LINES, open_book(team))
    listed = records(path, "FPA To Code Lines", "PAYEE")
    assert [(payee["PAYEE"], payee["ROWS"]) for payee in listed[:2]] == [("Law LLP", 2), ("Zed Ltd", 1)]
    assert listed[0]["SUGGESTION_1"] in ("5001 Repairs", "6601 Travel", "6801 Stationery")
    assert openpyxl.load_workbook(path)["FPA To Code Lines"].data_validations.count == 2

    choose(path, "Lines", {"Law LLP": "7001"})
    with pytest.raises(Refusal, match='"7001", chosen for Law LLP, is not in the chart'):
        front.do(actions.fill.run, path, LINES, open_book(team))
    choose(path, "Lines", {"Law LLP": "7000 Legal fees"})
    front.do(actions.fill.run, path, Options(sheet="FPA To Code Lines"), open_book(team))
    assert column(path, "Lines", "Account") == ["7000", "6601", "7000", ""]


def test_filled_cells_have_their_columns_type_and_can_be_taken_back(front, tmp_path, team):
    rows = [[*FULL_HEADER, "Account name"], [*line(1, "Fix It", 5001, "Plant"), "Repairs"]]
    names = {"5001": "Repairs", "6601": "Travel", "6801": "Stationery"}
    history = [rows[0], *([*row, names[row[-1]]] for row in year(2020, 150)[1:])]
    fpa_xl.save_model(write_csv(tmp_path / "named.csv", history), team)
    rows += [[*line(2), ""], [*line(3), "Travel"], [*line(4), ""], [*line(5), ""]]
    front.do(actions.fill.run, path := write_book(tmp_path / "book.xlsx", {"Lines": rows}), LINES, open_book(team))
    assert column(path, "Lines", "Account") == [5001, *[6601] * 4]
    assert column(path, "Lines", "Account name") == ["Repairs", *["Travel"] * 4]

    front.do(actions.fill.accept, path, LINES, open_book(team), [4])
    edit(path, lambda book: book["Lines"].cell(6, 6, 6801))
    front.do(actions.check.run, path, LINES, open_book(team))
    message = front.do(actions.fill.accept, path, LINES, open_book(team), range(1, 6), True).message
    assert message == "Took back 2 accounts."
    assert column(path, "Lines", "Account") == [5001, "", "", 6601, 6801]
    assert column(path, "Lines", "Account name") == ["Repairs", "", "Travel", "Travel", "Travel"]
    assert column(path, "Lines", "TO_DO")[1:3] == ["Code", "Code"] and not any(column(path, "Lines", "FILLED_ACCOUNT"))


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
@pytest.mark.parametrize("source", ["new.csv", "new.xlsx"])
def test_the_command_fills_its_output_and_leaves_its_input(command, tmp_path, team, source, output):
    rows, source, output = [FULL_HEADER, line(1), lawyer(2)], tmp_path / source, tmp_path / output
    write_csv(source, rows) if source.suffix == ".csv" else write_book(source, {"new": rows})
    before = source.read_bytes()
    for _ in range(2):
        code, out, problem = command("check", source, "--model", team, "--fill", "--output", output)
        assert (code, problem) == (0, "") and out.startswith("To do: code 1 row.")
    found = read_csv(output) if output.suffix == ".csv" else records(output, "new")
    assert [row["Account"] for row in found] == ["6601", ""] and source.read_bytes() == before
    if output.suffix == ".xlsx":
        choose(output, "new", {"Law LLP": "7000"})
        for _ in range(2):
            assert command("check", source, "--model", team, "--fill", "--output", output)[2] == ""
            assert column(output, "new", "Account") == ["6601", "7000"]


def test_books_with_nothing_coded_start_from_choices_and_rules(files, tmp_path):
    rows = [FULL_HEADER, *(line(n) for n in range(6)), *(lawyer(n) for n in range(6, 10)), line(10, "Zed", "", "Plant")]
    path = write_book(tmp_path / "book.xlsx", {"Lines": rows, "Chart of accounts": CHART})
    assert files.do(actions.fill.run, path, LINES).figures["to_do"] == {"Fix": 0, "Check": 0, "Code": 11}
    assert not any(column(path, "Lines", "PREDICTED_ACCOUNT"))

    by_rule = shutil.copy(path, tmp_path / "rule.xlsx")
    edit(by_rule, lambda book: book["Lines"].cell(2, 6, "6601"))
    files.do(actions.settings.make_rule, by_rule, LINES, None, 1, bool)
    files.do(actions.fill.run, by_rule, LINES)
    choose(path, "Lines", {"Cab Co": "6601 Travel"})
    files.do(actions.fill.run, path, LINES)
    assert column(path, "Lines", "Account") == column(by_rule, "Lines", "Account") == ["6601"] * 6 + [""] * 5


def test_a_check_with_no_model_takes_the_answer_to_its_question(command, tmp_path, team):
    rows = [[*FULL_HEADER[:5], "Pot"], *year(2021, 90)[1:], line(1)]
    code, _, asked = command("check", path := write_book(tmp_path / "book.xlsx", {"Lines": rows}), "--fill")
    assert code == 2 and '--account "Pot"' in asked and 'add an empty column headed "Account"' in asked
    assert command("check", path, "--fill", "--account", "Pot")[0] == 0 and column(path, "Lines", "Pot")[-1] == "6601"
    lines = write_csv(tmp_path / "new.csv", year(2021))
    assert "--account was not used" in command("check", lines, "--model", team, "--account", "Supplier")[1]


def test_other_books_model_is_refused(tmp_path, team):
    coded = [[*row[:5], {"6601": "420", "5001": "473", "6801": "461"}[row[5]]] for row in year(2021, 6)[1:]]
    other_chart = [["Code", "Name"], *([str(400 + n), f"Cost {n}"] for n in range(9))]
    swapped = {"6601": "5001", "5001": "6801", "6801": "6601"}
    strangers = [[*row[:3], row[3][::-1], row[4], swapped[row[5]]] for row in year(2021, 60)[1:]]
    for why, sheets in {
        "hardly any Supplier": {"Lines": [FULL_HEADER, *strangers, line(1)]},
        "few of the accounts": {"Lines": [FULL_HEADER, *coded, line(1)]},
        'column "Department"': {"Lines": [["Payee", "Account"], ["Zed", ""], ["Zed", ""]]},
        "only 0% of its accounts": {"Lines": [FULL_HEADER, line(1)], "Chart of accounts": other_chart},
    }.items():
        before = (path := write_book(tmp_path / "book.xlsx", sheets)).read_bytes()
        with pytest.raises(Refusal, match=f'"team.xlsx" seems to be for other books.*{why}'):
            fpa_xl.check_workbook(path, team, fill=True)
        assert path.read_bytes() == before


def test_a_batch_full_of_mistakes_is_not_taken_for_other_books(tmp_path, team):
    path = write_book(tmp_path / "book.xlsx", {"Lines": year(2021, 30, wrong=range(30))})
    assert fpa_xl.check_workbook(path, team)["mismatches"] == 30


def test_emptying_a_mark_accepts_its_account(tmp_path, team):
    path = write_book(tmp_path / "book.xlsx", {"Lines": [FULL_HEADER, line(1), line(2)]})
    fpa_xl.check_workbook(path, team, fill=True)
    at = list(records(path, "Lines")[0]).index("FILLED_ACCOUNT")
    edit(path, lambda book: setattr(book["Lines"][2][at], "value", None))
    fpa_xl.check_workbook(path, team, fill=True)
    assert column(path, "Lines", "Account") == ["6601"] * 2 and column(path, "Lines", "FILLED_ACCOUNT") == ["", "6601"]


def test_a_check_takes_a_chart(tmp_path, team):
    lines = write_csv(tmp_path / "new.csv", [FULL_HEADER, line(1, account="6610")])
    fpa_xl.check_workbook(lines, team, chart=str(write_csv(tmp_path / "coa.csv", CHART)), output=tmp_path / "out.csv")
    (row,) = read_csv(tmp_path / "out.csv")
    assert row["PREDICTED_NAME"] == "Travel" and row["TO_DO"] and "6610 is not" in row["REASON"]


def test_a_rule_made_from_a_row_holds_in_next_weeks_workbook(files, tmp_path, team):
    this_week = write_book(tmp_path / "1.xlsx", {"Lines": [FULL_HEADER, lawyer(1, "7000")]})
    files.do(actions.settings.make_rule, this_week, LINES, open_book(team), 1, bool)
    fpa_xl.check_workbook(path := write_book(tmp_path / "2.xlsx", {"Lines": [FULL_HEADER, lawyer(2)]}), team, fill=True)
    assert column(path, "Lines", "Account") == ["7000"]


def test_a_rule_can_ask_for_money_in(tmp_path, team):
    add_setting(team, "ACCOUNT", {"ACCOUNT": "4000", "Supplier": "Cab Co", "MONEY": "In"})
    path = write_book(tmp_path / "book.xlsx", {"Lines": [FULL_HEADER, line(1), line(2, amount=-900.0)]})
    fpa_xl.check_workbook(path, team, fill=True)
    assert column(path, "Lines", "Account") == ["6601", "4000"]


def test_a_holding_account_and_a_formula_are_not_filled_over(command, tmp_path, team):
    path = write_book(tmp_path / "book.xlsx", {"Lines": [FULL_HEADER, line(1, account="Suspense"), line(2), line(3)]})
    edit(path, lambda book: book["Lines"].cell(3, 6, '=IF(1,"","")'))
    assert "Not filled: 1 row to code" in command("check", path, "--model", team, "--fill")[1]
    accounts = [cell.value for cell in openpyxl.load_workbook(path)["Lines"]["F"]]
    assert accounts[1:] == ["Suspense", '=IF(1,"","")', "6601"]


def test_a_row_that_was_corrected_in_the_output_is_checked_there(command, tmp_path, team):
    lines, output = (
        write_csv(tmp_path / "new.csv", [FULL_HEADER, line(1, account="5001")]),
        tmp_path / "new-checked.xlsx",
    )
    command("check", lines, "--model", team)
    edit(output, lambda book: book["new"].cell(2, 6, "6601"))
    assert 'check "new-checked.xlsx" itself' in command("check", lines, "--model", team)[2]
    assert command("check", output, "--model", team)[1].startswith("Nothing to do.")
