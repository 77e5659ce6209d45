"""A check is the audit without its sheets, and learns from all that the model's workbook holds."""

import zipfile
from datetime import date

import openpyxl
import pandas as pd
import pytest

import fpa_xl
from fpa_xl import Refusal, actions
from fpa_xl.books.files.opening import open_book
from fpa_xl.options import Options
from fpa_xl.review.examination import Examiner
from fpa_xl.runs.checking import cells as functions
from tests.ledgers import (
    FULL_HEADER,
    add_setting,
    checker_of,
    column,
    edit,
    read_csv,
    records,
    sheet_names,
    text,
    type_on,
    write_book,
    write_csv,
    year,
)

OURS = ("PREDICTED_ACCOUNT", "MISMATCH", "FINDING", "RISK", "REASON", "CONFIDENCE", "ALERT")


def lawyer(count, account="7000", start=0):
    return [
        [f"L{n}", date(2021, 1 + n % 12, 3), "Legal", "Law LLP", 50.5 + 7 * n, account]
        for n in range(start, start + count)
    ]


def checked(tmp_path, rows, model):
    fpa_xl.check_workbook(write_csv(tmp_path / "new.csv", [FULL_HEADER, *rows]), model, output=tmp_path / "out.csv")
    return read_csv(tmp_path / "out.csv")


def ours(lines):
    return [[line[name] for name in OURS] for line in lines]


def append(path, sheet, rows):
    edit(path, lambda workbook: [workbook[sheet].append(row) for row in rows])


def test_a_team_model_gives_the_audits_answer(tmp_path):
    history = write_csv(tmp_path / "2020.csv", year(2020, 400))
    rows = [*year(2021, wrong=[3, 7])[1:], *lawyer(1), *lawyer(1, "", start=1)]
    fpa_xl.save_model(history, tmp_path / "team.xlsx")
    by_check = checked(tmp_path, rows, tmp_path / "team.xlsx")
    fpa_xl.audit_workbook(tmp_path / "new.csv", train=history, output=tmp_path / "audit.csv")
    assert ours(by_check) == ours(read_csv(tmp_path / "audit.csv"))
    assert [line["FINDING"] for line in by_check].count("likely misposting") == 2


def test_checking_an_audited_sheet_changes_nothing(files, book):
    files.audit(path := book(year(2020), year(2021, wrong=[3]) + lawyer(2)))
    audited = ours(records(path, "2021"))
    fpa_xl.check_workbook(path)
    assert ours(records(path, "2021")) == audited


def test_a_check_learns_from_the_audited_period_and_its_verdicts(files, book, tmp_path):
    files.audit(path := book(year(2020), year(2021) + lawyer(12)), review="all")
    assert checked(tmp_path, lawyer(1, "", start=50), path)[0]["PREDICTED_ACCOUNT"] == "7000"
    type_on(
        path,
        "FPA Review 2021",
        lambda line: line["Supplier"] == "Law LLP",
        VERDICT="Prediction is right",
        CORRECT_ACCOUNT="6801",
    )
    assert checked(tmp_path, lawyer(1, "", start=50), path)[0]["PREDICTED_ACCOUNT"] == "6801"


def test_new_lines_under_an_audited_sheet_learn_from_the_rows_above(files, book):
    files.audit(path := book(year(2020), year(2021) + lawyer(12)))
    append(path, "2021", lawyer(1, "6601", start=50))
    files.do(actions.check.run, path, Options(sheet="2021"), None, [49])
    line = records(path, "2021")[-1]
    assert (line["PREDICTED_ACCOUNT"], line["FINDING"]) == ("7000", "likely misposting")


@pytest.mark.parametrize("active", ["Ledger", "Lines"])
def test_trained_lines_never_vouch_for_themselves(files, tmp_path, active):
    wrong = [[f"N{n}", date(2021, 1, 5 + n), "Sales", "Cab Co", 20.0 + n, "5001"] for n in range(2)]
    path = write_book(tmp_path / "book.xlsx", {"Ledger": year(2020, 60), "Lines": [FULL_HEADER, *wrong]})
    files.do(actions.train.run, path, active)
    fpa_xl.check_workbook(path, sheet="Lines")
    assert column(path, "Lines", "FINDING") == ["likely misposting"] * 2


def test_lines_that_a_team_model_learned_do_not_vouch_for_themselves(tmp_path):
    lines = year(2021, wrong=[3])
    fpa_xl.save_model(
        [write_csv(tmp_path / "2020.csv", year(2020)), write_csv(tmp_path / "lines.csv", lines)], tmp_path / "team.xlsx"
    )
    assert checked(tmp_path, lines[1:], tmp_path / "team.xlsx")[3]["REASON"].endswith("(12 of 12 in 2020).")


def test_a_cell_function_on_a_sheet_that_is_its_own_history_gives_the_audits_findings(files, tmp_path):
    rows = year(2021, 60, wrong=[3]) + lawyer(1, "6601")
    files.audit(path := write_book(tmp_path / "book.xlsx", {"Ledger": rows}))
    booked = [[row[-1]] for row in rows[1:]]
    found = functions.check(checker_of(open_book(path)), rows[1:], booked, rows[:1], "Ledger", 1)
    assert [finding for (finding,) in found] == column(path, "Ledger", "FINDING")


def test_a_cell_function_under_a_sheet_or_in_a_period_learns_what_a_check_does(files, tmp_path):
    rows = [*year(2020), *year(2021)[1:], *lawyer(12)]
    path = write_book(tmp_path / "book.xlsx", {"Ledger": rows})
    files.audit(path, period="2021")
    append(path, "Ledger", new := [[f"N{n}", date(2021, 12, 1 + n), "Sales", "Zed", 9.5 * n, "5001"] for n in range(9)])
    checker = checker_of(open_book(path))
    for asked, row, booked in ((new, len(rows), "5001"), (rows[-12:], len(rows) - 12, "7000")):
        (reason,), *_ = functions.explain(checker, asked, rows[:1], "Ledger", row)
        assert "new" in reason.lower() and booked not in reason


def test_one_checked_row_gets_what_the_whole_sheets_check_gives_it(files, book):
    files.audit(path := book(year(2020), year(2021, wrong=[3]) + lawyer(5) + lawyer(1, "", start=5)))
    edit(path, lambda workbook: workbook["2021"].cell(39, 6, "6601"))
    for row in (38, 42):
        files.do(actions.check.run, path, Options(sheet="2021"), None, [row])
    singly = ours(records(path, "2021"))
    fpa_xl.check_workbook(path)
    assert [singly[at] for at in (37, 41)] == [ours(records(path, "2021"))[at] for at in (37, 41)]


def test_a_second_check_does_not_learn_again(files, book, tmp_path, monkeypatch):
    files.audit(path := book(year(2020), year(2021)))
    made = []
    monkeypatch.setattr("fpa_xl.runs.checking.checker.Examiner", lambda *given: made.append(1) or Examiner(*given))
    for start in (0, 5):
        checked(tmp_path, lawyer(2, start=start), path)
    assert len(made) == 1
    add_setting(path, "ACCOUNT", {"ACCOUNT": "6801", "Supplier": "Law LLP"})
    assert checked(tmp_path, lawyer(1), path)[0]["FINDING"] == "breaks own rule"


def test_only_lines_worth_reading_are_counted(files, book):
    files.do(actions.train.run, path := book(year(2020), year(2021, wrong=[3])), "2021")
    assert fpa_xl.check_workbook(path)["worth_reading"] == 1


def test_only_a_team_model_stores_an_outside_historys_rows(tmp_path):
    history = write_csv(tmp_path / "2020.csv", year(2020))
    fpa_xl.audit_workbook(write_csv(tmp_path / "2021.csv", year(2021)), train=history)
    fpa_xl.save_model(history, tmp_path / "team.xlsx")

    def holds_a_voucher(name):
        with zipfile.ZipFile(tmp_path / name) as package:
            return any(b"V2020-007" in package.read(part) for part in package.namelist())

    assert holds_a_voucher("team.xlsx") and not holds_a_voucher("2021-audited.xlsx")
    assert sheet_names(tmp_path / "team.xlsx")[0] == "FPA Team Model"
    assert "holds 36 ledger rows" in text(tmp_path / "team.xlsx", "FPA Team Model")
    assert (
        checked(tmp_path, year(2022, wrong=[0])[1:2], tmp_path / "2021-audited.xlsx")[0]["FINDING"]
        == "likely misposting"
    )


def test_training_again_keeps_the_teams_rules_and_replaces_no_other_file(book, tmp_path):
    history, team = write_csv(tmp_path / "2020.csv", year(2020)), tmp_path / "team.xlsx"
    fpa_xl.save_model(history, team)
    add_setting(team, "ACCOUNT", {"ACCOUNT": "6801", "Supplier": "Law LLP"})
    fpa_xl.save_model(tmp_path, team)
    frame = pd.DataFrame(lawyer(1), columns=FULL_HEADER)
    assert fpa_xl.load_model(team).predict(frame).tolist() == ["6801"]
    with pytest.raises(Refusal):
        fpa_xl.save_model(history, book())


def test_a_check_of_a_sheet_audited_earlier_learns_what_that_audit_did(files, tmp_path):
    sheets = {str(number): year(number, wrong=[3, 6] if number > 2020 else []) for number in (2020, 2021, 2022)}
    files.audit(path := write_book(tmp_path / "years.xlsx", sheets), sheet="2021")
    audited = ours(records(path, "2021"))
    files.audit(path, sheet="2022")
    fpa_xl.check_workbook(path, sheet="2021")
    assert ours(records(path, "2021")) == audited


def test_a_check_of_some_rows_leaves_the_others_results(files, book):
    files.audit(path := book(year(2020), year(2021, wrong=[3])))
    fpa_xl.check_workbook(path, only={"Department": "Sales"})
    assert None not in column(path, "2021", "RISK")


def test_a_check_spares_the_rows_that_were_audited_against_another_file(files, tmp_path):
    history = write_csv(tmp_path / "2020.csv", year(2020))
    files.audit(path := write_book(tmp_path / "book.xlsx", {"2021": year(2021, wrong=[3, 7])}), train=str(history))
    audited = ours(records(path, "2021"))
    edit(path, lambda workbook: workbook["2021"].cell(5, 6, "6601"))
    fpa_xl.check_workbook(path)
    checked = ours(records(path, "2021"))
    assert [row for row in range(36) if checked[row] != audited[row]] == [3] and checked[3][2] == "agrees"


@pytest.mark.parametrize("place", [("", 0), ("2021", 1)])
def test_the_cell_functions_tell_alerts(files, book, place):
    rows = year(2021)
    rows.append(["V2021-999", *rows[5][1:]])
    files.audit(path := book(year(2020), rows))
    checker, alerts = checker_of(open_book(path)), column(path, "2021", "ALERT")
    found = functions.check(checker, rows[1:], [row[-1:] for row in rows[1:]], rows[:1], *place)
    assert [said for (said,) in found] == [alert or "agrees" for alert in alerts] and "duplicate" in alerts[-1]
    reasons = [reason for (reason,) in functions.explain(checker, rows[1:], rows[:1], *place)]
    assert reasons[-1].startswith(reasons[1].rstrip(".")[:20]) and reasons[-1].count(". ") > reasons[1].count(". ")


def test_a_cell_function_sees_that_a_rows_words_were_changed(files, book):
    def bills(number):
        kinds = [("train fare to", "6601"), ("printer paper for", "6801")] * 40
        rows = (
            [date(number, 1 + n % 12, 3), "Shop", f"{words} {n}", 10.5 + n, to] for n, (words, to) in enumerate(kinds)
        )
        return [["Date", "Supplier", "Description", "Amount", "Account"], *rows]

    files.audit(path := book(bills(2020), rows := bills(2021)))
    checker, row = checker_of(open_book(path)), rows[1]
    assert functions.check(checker, [row], [row[-1:]], rows[:1], "2021", 1) == [["agrees"]]
    row[2] = "printer paper"
    assert functions.check(checker, [row], [row[-1:]], rows[:1], "2021", 1) != [["agrees"]]


def test_a_row_has_one_thing_to_do_and_a_sheet_has_no_reason_where_there_is_none(files, book, tmp_path):
    rows = [*year(2021, wrong=[3]), *lawyer(3), *lawyer(1, "", start=3)]
    files.audit(path := book(year(2020), rows))
    lines = records(path, "2021")
    assert list(lines[0])[6:11] == ["PREDICTED_ACCOUNT", "MISMATCH", "TO_DO", "REASON", "FINDING"]
    assert [line["TO_DO"] for line in (lines[0], lines[3], lines[-1])] == ["", "Fix", "Code"]
    assert "Check" in [line["TO_DO"] for line in lines[-4:-1]] and lines[3]["REASON"] and not lines[0]["REASON"]
    widths = openpyxl.load_workbook(path)["2021"].column_dimensions
    assert widths["K"].hidden and not widths["J"].hidden
    fpa_xl.check_workbook(path, output=tmp_path / "out.csv")
    assert all(line["REASON"] for line in read_csv(tmp_path / "out.csv"))


def test_a_check_of_some_rows_says_what_the_others_still_have_to_do(files, book):
    fpa_xl.check_workbook(path := book(year(2020), year(2021, wrong=[3, 7])))
    message = files.do(actions.check.run, path, Options(sheet="2021"), None, [5]).message
    assert message.startswith("Nothing to do in the selected rows. Not checked again: 2 other rows with a TO_DO.")


def test_a_check_names_the_sheet_that_it_chose(command, book):
    path = book(year(2020), year(2021))
    assert 'The sheet that was checked is "2021"' in command("check", path)[1]
    assert "--sheet" not in command("check", path, "--sheet", "2021")[1]


@pytest.mark.parametrize(("account", "told"), [("Uncategorised", {}), ("9999", {"holding": "99*"})])
def test_lines_in_a_holding_account_that_the_history_never_used_are_to_code(tmp_path, account, told):
    fpa_xl.save_model(write_csv(tmp_path / "2020.csv", year(2020)), team := tmp_path / "team.xlsx")
    rows = [FULL_HEADER, *lawyer(12, account)]
    figures = fpa_xl.check_workbook(write_book(tmp_path / "new.xlsx", {"Lines": rows}), team, **told)
    assert (figures["to_do"], figures["notes"]) == ({"Fix": 0, "Check": 0, "Code": 12}, [])
    if not told:
        assert set(fpa_xl.load_model(team).check(pd.DataFrame(rows[1:], columns=FULL_HEADER))["TO_DO"]) == {"Code"}
        assert functions.check(checker_of(open_book(team)), rows[1:2], [[account]], rows[:1]) == [["uncoded"]]
