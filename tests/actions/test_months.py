"""The monthly close: a folder of exports, or one running export."""

import zipfile
from datetime import date

import pytest

from fpa_xl import Refusal, actions
from fpa_xl.options import Options
from tests.ledgers import (
    BUSINESSES,
    FULL_HEADER,
    add_setting,
    choose,
    column,
    edit,
    records,
    text,
    type_on,
    write_book,
    write_csv,
    year,
)


def month(number, wrong=(), extra=()):
    rows = [FULL_HEADER]
    for n in range(18):
        department, supplier, _ = BUSINESSES[n % 3]
        account = BUSINESSES[(n + (n in wrong)) % 3][2]
        rows.append(
            [f"M{number}-{n:02}", date(2021, number, 1 + n), department, supplier, 100.5 * number + 13 * n, account]
        )
    return [*rows, *extra]


@pytest.fixture
def folder(tmp_path):
    for number in range(1, 5):
        write_csv(tmp_path / f"2021-{number}.csv", month(number, wrong=[4] if number == 4 else []))
    return tmp_path


@pytest.mark.parametrize("name", ["", "2021-*.csv"])
def test_a_folder_or_pattern_is_the_history_less_the_audited_file(files, folder, name):
    (folder / "notes.txt").write_text("Ask about the taxis\n")
    write_csv(folder / "payroll.csv", [["Name", "Pay"], ["A", 1], ["B", 2]])
    for _ in range(2):  # the second run finds its own output there
        figures = files.audit(folder / "2021-4.csv", train=str(folder / name))
        assert figures["findings"]["likely misposting"] == 1
        assert column(folder / "2021-4-audited.xlsx", "FPA Record", "History rows")[-1] == 54


def test_a_folder_with_no_other_ledger_is_refused(files, tmp_path):
    with pytest.raises(Refusal, match="no ledger file to learn from"):
        files.audit(write_csv(tmp_path / "only.csv", month(1)), train=str(tmp_path))


def test_rules_and_chart_changes_carry_and_a_deleted_rule_stays_deleted(files, folder):
    def audit(number):
        files.audit(folder / f"2021-{number}.csv", train=[str(folder / f"2021-{n}.csv") for n in range(1, number)])
        return folder / f"2021-{number}-audited.xlsx"

    february = audit(2)
    add_setting(february, "ACCOUNT", {"ACCOUNT": "7000", "Supplier": "Law LLP"})
    add_setting(february, "ACCOUNT", {"ACCOUNT": "7100", "Supplier": "Old Co"})
    add_setting(february, "In column", {"In column": "(account)", "Old value": "6500", "New value": "6601"})
    march = audit(3)

    def delete(workbook):
        sheet = workbook["FPA Settings"]
        sheet.delete_rows(next(row[0].row for row in sheet.iter_rows() if row[0].value == "7100"))

    edit(march, delete)
    april = audit(4)
    assert [rule["ACCOUNT"] for rule in records(april, "FPA Settings", "ROWS DECIDED")] == ["7000"]
    assert "6500 | 6601" in text(april, "FPA Settings")


def test_last_months_confirmed_error_is_learned_as_corrected(files, folder):
    files.audit(folder / "2021-4.csv", train=str(folder))
    type_on(folder / "2021-4-audited.xlsx", "FPA Review 2021-4", lambda line: True, VERDICT="Prediction is right")
    notes = files.audit(write_csv(folder / "2021-5.csv", month(5)), train=str(folder))["notes"]
    assert "Learned as corrected: 1 confirmed error in 2021-4." in notes


def test_last_months_case_with_no_verdict_is_mentioned(files, folder):
    files.audit(folder / "2021-4.csv", train=str(folder))
    files.audit(write_csv(folder / "2021-5.csv", month(5)), train=str(folder))
    summary = text(folder / "2021-5-audited.xlsx", "FPA Summary 2021-5")
    assert "Earlier reviews are unfinished: 1 case in 2021-4. Give those verdicts there" in summary


def test_a_note_that_repeats_for_many_files_is_one(files, tmp_path):
    for number in range(1, 8):
        write_csv(
            tmp_path / f"2021-{number}.csv",
            month(number, extra=[[f"X{number}", f"soon{number}", "Sales", "Cab Co", 5, ""]]),
        )
    notes = files.audit(tmp_path / "2021-7.csv", train=str(tmp_path))["notes"]
    (note,) = (note for note in notes if "soon" in note)
    assert note.endswith("Likewise in 6 more periods.")


@pytest.fixture
def running(tmp_path):
    rows = [row for number in range(1, 6) for row in month(number, wrong=[4] if number > 3 else [])[1:]]
    return write_book(tmp_path / "running.xlsx", {"Ledger": [FULL_HEADER, *rows]})


@pytest.mark.parametrize(("period", "rows", "history"), [("2021-04", 18, 54), ("2021-04..2021-05", 36, 54)])
def test_a_period_is_audited_against_the_earlier_rows(files, running, period, rows, history):
    figures = files.audit(running, period=period)
    assert (figures["rows"], figures["set_aside"], figures["findings"]["likely misposting"]) == (
        rows,
        90 - rows,
        rows / 18,
    )
    assert column(running, "FPA Record", "History rows") == [history]


def test_the_next_period_keeps_the_last_ones_verdict_and_learns_from_it(files, running):
    files.audit(running, period="2021-04")
    type_on(running, "FPA Review Ledger", lambda line: True, VERDICT="Prediction is right", NOTE="April's")
    notes = files.audit(running, period="2021-05")["notes"]
    assert "April's" in column(running, "FPA Review Ledger", "NOTE")
    assert any(note.startswith("Learned as corrected: 1 ") for note in notes)


def test_a_period_with_no_rows_or_no_dates_is_refused(files, running, book):
    with pytest.raises(Refusal, match="no row in the period 2022. Its dates run from 2021-01-01 to 2021-05-18"):
        files.audit(running, period=2022)
    with pytest.raises(Refusal, match="A period needs dates"):
        files.audit(book(), period=2021)


def test_a_history_that_holds_the_audited_rows_does_not_learn_them(files, tmp_path):
    current = year(2021, wrong=[3, 4, 5, 6])
    everything = write_csv(tmp_path / "all.csv", year(2020) + current[1:])
    figures = files.audit(write_csv(tmp_path / "2021.csv", current), train=str(everything))
    assert figures["findings"]["likely misposting"] == 4
    assert "Not learned from: 36 history rows that 2021 has too." in figures["notes"]


def test_a_ledger_may_be_named_as_a_chart_is(files, tmp_path):
    assert files.audit(write_csv(tmp_path / "accounts.csv", year(2021)))["rows"] == 36


def test_a_folders_later_months_are_not_learned_from(files, folder):
    figures = files.audit(folder / "2021-2.csv", train=str(folder))
    assert "Not learned from: 2 files of a later period." in figures["notes"]


def test_a_forgotten_history_is_asked_for(files, folder):
    files.audit(folder / "2021-4.csv", train=str(folder))
    with pytest.raises(Refusal, match="Give it again with --train"):
        files.audit(folder / "2021-4.csv")


def test_a_closed_account_carries_and_can_be_opened_again(files, folder):
    def broken(number):
        return files.audit(folder / f"2021-{number}.csv", train=str(folder))["findings"]["breaks own rule"]

    def reopen(workbook):
        cells = [row[0] for row in workbook["FPA Settings"].iter_rows()]
        cells[[cell.value for cell in cells].index("Closed account") + 1].value = None

    broken(2)
    add_setting(folder / "2021-2-audited.xlsx", "Closed account", {"Closed account": BUSINESSES[0][2]})
    assert broken(3) == 6
    edit(folder / "2021-3-audited.xlsx", reopen)
    assert broken(3) == 0


def test_our_own_correcting_entries_are_not_audited(files, folder):
    def posted(account, amount):
        memo = "Reclassify from 6601 to 5001 (M4-04)"
        return ["JV1", date(2021, 5, 1), *BUSINESSES[1][:2], amount, account, memo]

    rows = [[*row, "Memo" if row is FULL_HEADER else ""] for row in month(5)]
    may = write_csv(folder / "2021-5.csv", [*rows, posted(5001, 454), posted(6601, -454)])
    figures = files.audit(may, train=str(folder))
    assert (figures["rows"], sum(figures["findings"].values()), figures["mismatches"]) == (20, 18, 0)


@pytest.mark.parametrize(("scope", "carried"), [("Whole case", "Books are right"), ("This row", None)])
def test_a_verdict_on_one_row_does_not_clear_next_months_case(files, folder, scope, carried):
    files.audit(folder / "2021-4.csv", train=str(folder))
    type_on(
        folder / "2021-4-audited.xlsx", "FPA Review 2021-4", lambda line: True, VERDICT="Books are right", SCOPE=scope
    )
    files.audit(write_csv(folder / "2021-5.csv", month(5, wrong=[4])), train=str(folder))
    assert [verdict or None for verdict in column(folder / "2021-5-audited.xlsx", "FPA Review 2021-5", "VERDICT")] == [
        carried
    ]


def test_the_first_month_of_a_folder_is_not_judged_by_the_later_ones(files, folder):
    notes = files.audit(folder / "2021-1.csv", train=str(folder))["notes"]
    assert {
        "Not learned from: 3 files of a later period.",
        "There is no history, so each row is judged by the others.",
    } <= set(notes)


def test_no_folder_is_stored_in_a_workbook(files, folder):
    chart = write_csv(
        folder.parent / "chart.csv", [["Account", "Name"], *([code, name] for name, _, code in BUSINESSES)]
    )
    files.audit(folder / "2021-4.csv", train=str(folder), chart=str(chart))
    with zipfile.ZipFile(folder / "2021-4-audited.xlsx") as package:
        assert not any(folder.parent.name.encode() in package.read(part) for part in package.namelist())


def test_last_years_posting_date_is_not_used(files, book):
    files.audit(path := book(year(2020), year(2021, wrong=[1])))
    choose(path, "Posting date", date(2020, 12, 31))
    assert "to be posted on 2021-12-" in files.do(actions.journal.run, path, Options()).message
