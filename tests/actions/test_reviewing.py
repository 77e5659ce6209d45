"""The review in a workbook: typing on it, auditing again, and going on from month to month."""

import random
import shutil
from datetime import date
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fpa_xl import Refusal, actions
from fpa_xl.options import Options
from tests.conftest import Files
from tests.ledgers import (
    BUSINESSES,
    FULL_HEADER,
    cells,
    column,
    edit,
    records,
    replace_rows,
    sheet_names,
    text,
    through_libreoffice,
    type_on,
    write_book,
    write_csv,
    year,
)

REVIEW = "FPA Review 2021"
RIGHT, UNCLEAR, BOOKS = "Prediction is right", "Rule is unclear", "Books are right"


def outcomes(path, sheet=REVIEW):
    """The verdict in force on each row of the audited period that has one."""
    lines = [line for line in records(path, sheet) if line["ROW"]]
    return {line["ROW"]: line["OUTCOME"] for line in lines if line["OUTCOME"]}


def at_row(number):
    return lambda line: line["ROW"] == number


def add_sheet(path, name, rows):
    edit(path, lambda workbook: list(map(workbook.create_sheet(str(name)).append, rows)))


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    sheets = {"2020": year(2020, 90), "2021": year(2021, 90, wrong=[0, 3, 6, 1])}
    path = write_book(tmp_path_factory.mktemp("review") / "book.xlsx", sheets)
    Files().audit(path)
    return path


@pytest.fixture
def reviewed(audited, tmp_path):
    """Rows 2, 5 and 8 are one case, and row 3 is another."""
    return Path(shutil.copy(audited, tmp_path / "book.xlsx"))


def test_a_case_shows_one_line_with_its_count_and_sum(audited):
    sheet, lines = openpyxl.load_workbook(audited)[REVIEW], records(audited, REVIEW)
    visible = [line for number, line in enumerate(lines, 2) if not sheet.row_dimensions[number].hidden]
    assert sorted((line["ROWS"], line["SUM"], line["SCOPE"]) for line in visible) == [
        (1, 1037.25, "Whole case"),
        (3, 3333.75, "Whole case"),
    ]
    assert [line["SCOPE"] for line in lines if line not in visible] == ["This row"] * 2
    assert list(lines[0]).index("REASON") < list(lines[0]).index("VERDICT")
    assert {line["PRECEDENT_1"] for line in lines} == {"2020, row 89", "2020, row 90"}


def test_a_verdict_on_the_visible_line_is_for_the_case_and_on_a_folded_one_for_its_row(files, reviewed):
    type_on(reviewed, REVIEW, lambda line: line["ROWS"] == 3, VERDICT="prediction is right ")
    type_on(reviewed, REVIEW, lambda line: not line["ROWS"], VERDICT=BOOKS, first=True)
    for _ in range(2):
        assert files.audit(reviewed)["review"] == {"cases": 2, "rows": 4}
        assert sorted(outcomes(reviewed).values()) == [BOOKS, RIGHT, RIGHT]


def test_the_formulas_follow_the_typing_as_the_next_audit_does(files, reviewed):
    # Of two verdicts on one whole case, the higher holds for the lines that have none. Row 8's comes first.
    type_on(reviewed, REVIEW, at_row(8), VERDICT=RIGHT, SCOPE=None, CORRECT_ACCOUNT="0700")
    type_on(reviewed, REVIEW, at_row(5), VERDICT="Queried", SCOPE="Whole case")
    type_on(reviewed, REVIEW, at_row(3), VERDICT=RIGHT, SCOPE="This row")

    def results():
        return {line["ROW"]: (line["OUTCOME"], line["MOVES_TO"]) for line in records(reviewed, REVIEW)}

    through_libreoffice(reviewed)
    expected = {2: (RIGHT, "to 0700"), 8: (RIGHT, "to 0700"), 5: ("Queried", ""), 3: (RIGHT, "to 5001")}
    assert results() == expected
    files.audit(reviewed)
    assert results() == expected


def test_a_verdict_that_is_not_in_the_list_stays_and_is_reported(files, reviewed):
    type_on(reviewed, REVIEW, at_row(3), VERDICT="wrong!")
    assert files.audit(reviewed)["to_read"] == 2
    assert any('the verdict "wrong!" is not in the list' in note for note in files.audit(reviewed)["notes"])
    (line,) = filter(at_row(3), records(reviewed, REVIEW))
    assert (line["VERDICT"], line["STATUS"]) == ("wrong!", "verdict not in the list")


def test_an_account_that_is_named_with_no_verdict_is_reported(files, reviewed):
    type_on(reviewed, REVIEW, at_row(3), CORRECT_ACCOUNT="0700")
    told = "ledger row 3: CORRECT_ACCOUNT moves nothing without a verdict"
    assert told in files.do(actions.journal.run, reviewed, Options()).message


def test_a_long_description_gets_a_wider_column_and_a_reason_all_its_room(files, book):
    def described(rows):
        return [[*row, "Description" if row is rows[0] else f"{row[3]} {'bill for the month ' * 6}"] for row in rows]

    years = year(2020, 90), year(2021, 90, wrong=[0])
    for row in (*years[0][1:], *years[1][1:]):
        row[3] += " and Partners of the Northern Counties" * 2
    files.audit(path := book(*map(described, years)), features=["Supplier"], text=["Description"])
    workbook = openpyxl.load_workbook(path)
    assert workbook[REVIEW].row_dimensions[2].height <= 7 * 15
    (reason,) = (cells for cells in workbook["2021"].iter_cols(max_row=2) if cells[0].value == "REASON")
    assert workbook["2021"].column_dimensions[reason[0].column_letter].width > 0.95 * len(reason[1].value) > 100


@pytest.mark.parametrize("heading", ["VERDICT", "SCOPE", "CORRECT_ACCOUNT"])
def test_a_reworded_heading_is_refused_before_it_changes_a_verdict(files, reviewed, heading):
    def reword(workbook):
        next(cell for cell in workbook[REVIEW][1] if cell.value == heading).value = "Mine"

    type_on(reviewed, REVIEW, at_row(2), VERDICT=RIGHT, SCOPE="This row", CORRECT_ACCOUNT="0700")
    edit(reviewed, reword)
    with pytest.raises(Refusal, match=f'"{REVIEW}" has lost its heading "{heading}"'):
        files.audit(reviewed)


def test_a_line_added_with_only_its_row_is_filled_in_and_journalled(files, reviewed):
    def add_line(workbook):
        typed = {"ROW": 10, "VERDICT": RIGHT, "CORRECT_ACCOUNT": "0700"}
        workbook[REVIEW].append([typed.get(cell.value) for cell in workbook[REVIEW][1]])

    edit(reviewed, add_line)
    files.audit(reviewed)
    lines = records(reviewed, REVIEW)
    assert [(line["Voucher"], line["BOOKED_ACCOUNT"]) for line in lines if line["VERDICT"]] == [("V2021-008", "6801")]
    like = [line for line in lines if "Like row 10, which was confirmed wrong" in line["REASON"]]
    assert like and {(line["CORRECT_ACCOUNT"], line["OUTCOME"]) for line in like} == {("0700", "")}
    assert files.do(actions.journal.run, reviewed, Options()).figures["entries"] == 1


def test_rows_that_join_the_review_as_look_alikes_leave_the_sample_standing(files, tmp_path):
    unsettled = range(0, 300, 9)  # a third of one business goes to another account, in both years
    sheets = {str(n): year(n, 300, wrong=unsettled) for n in (2020, 2021)}
    for row in (*sheets["2020"][1:], *sheets["2021"][1:]):
        row[4] = 100  # or the amount would tell which
    path = write_book(tmp_path / "book.xlsx", sheets)
    files.audit(path, review_from=0.9)
    files.do(actions.sample.run, path, Options(size=5))
    typed = {"ROW": 11, "VERDICT": RIGHT}
    edit(path, lambda book: book[REVIEW].append([typed.get(cell.value) for cell in book[REVIEW][1]]))
    files.audit(path, review_from=0.9)
    assert sum(line["FINDING"] == "unclear rule" for line in records(path, REVIEW)) > 1
    assert "have changed" not in text(path, "FPA Sample 2021")
    edit(path, lambda book: book["2021"].delete_rows(3))
    files.audit(path, review_from=0.9)
    assert "have changed" in text(path, "FPA Sample 2021")


def test_a_line_added_for_a_folded_row_decides_that_row(files, reviewed):
    typed = {"ROW": 8, "VERDICT": BOOKS}
    edit(reviewed, lambda book: book[REVIEW].append([typed.get(cell.value) for cell in book[REVIEW][1]]))
    files.audit(reviewed)
    assert outcomes(reviewed) == {8: BOOKS} and len(records(reviewed, REVIEW)) == 4


def test_accounts_are_read_and_picked_with_their_names(files, reviewed):
    chart = [["Account", "Name"], ["6601", "Travel"], ["5001", "Repairs"], ["6801", "Paper"], ["0700", "Equipment"]]
    add_sheet(reviewed, "Chart", chart)
    files.audit(reviewed, chart="Chart")
    assert column(reviewed, "FPA Accounts 2021", "SHOWN")[0] == "0700 Equipment"
    type_on(reviewed, REVIEW, at_row(3), VERDICT=RIGHT, SCOPE="Always", CORRECT_ACCOUNT="0700 Equipment")
    type_on(reviewed, REVIEW, at_row(2), VERDICT=RIGHT, CORRECT_ACCOUNT="0701")
    assert any('"0701" is not in the chart' in note for note in files.audit(reviewed, chart="Chart")["notes"])
    (line,) = filter(at_row(3), records(reviewed, REVIEW))
    assert (line["BOOKED_ACCOUNT"], line["CORRECT_ACCOUNT"]) == ("6801 Paper", "0700 Equipment")
    assert [rule["ACCOUNT"][:4] for rule in records(reviewed, "FPA Settings", "ROWS DECIDED")] == ["0700"]


def test_one_run_with_other_roles_changes_no_verdict_and_no_rule(files, book):
    def with_gross(rows):
        return [[*row, "Gross" if row is rows[0] else round(1.2 * row[4], 2)] for row in rows]

    path = book(with_gross(year(2020, 90)), with_gross(year(2021, 90, wrong=[0, 3, 1])))
    files.audit(path, amount="Amount")
    type_on(path, REVIEW, at_row(2), VERDICT=BOOKS, SCOPE="Always")
    type_on(path, REVIEW, at_row(3), VERDICT=RIGHT)
    for roles in ({"amount": "Gross"}, {"account": "Department", "features": ["Supplier"]}, {"amount": "Amount"}):
        assert files.audit(path, **roles)["findings"]["breaks own rule"] == 0
        assert outcomes(path) == {2: BOOKS, 5: BOOKS, 3: RIGHT}
    assert len(records(path, "FPA Settings", "ROWS DECIDED")) == 1


def test_format_1_verdicts_keep_the_scope_that_they_had(files, tmp_path):
    path = Path(shutil.copy(Path(__file__).parent.parent / "sheets" / "format-1.xlsx", tmp_path / "book.xlsx"))

    def add_column(workbook):
        sheet = workbook[REVIEW]
        sheet.cell(1, sheet.max_column + 1, "OUTCOME")  # a heading that is ours in format 2
        sheet.cell(2, sheet.max_column, "paid")

    type_on(path, REVIEW, at_row(2), SCOPE=None)
    edit(path, add_column)
    for _ in range(2):
        files.audit(path)
        assert outcomes(path) == {2: RIGHT, 4: RIGHT, 3: UNCLEAR}
        assert [line["ROW"] for line in records(path, REVIEW) if line["OUTCOME (yours)"] == "paid"] == [4]


def month(number, odd):
    """30 usual rows, and one for each (business, account) in `odd`, from row 32 on."""
    businesses = [*(BUSINESSES[n % 3] for n in range(30)), *((*BUSINESSES[n][:2], account) for n, account in odd)]
    return [
        [f"V{number}-{n:02}", date(2021, number, 1 + n % 28), department, supplier, 500.25 + 7 * n + number, account]
        for n, (department, supplier, account) in enumerate(businesses)
    ]


CLEARED, SKIPS_A_MONTH, RULED, CONFIRMED = (0, "5001"), (0, "6801"), (1, "6801"), (2, "6601")
MONTHS = {
    1: month(1, [CLEARED, RULED, CONFIRMED, SKIPS_A_MONTH]),
    2: month(2, [CLEARED, RULED, CONFIRMED]),
    3: month(3, [CLEARED, RULED, CONFIRMED, SKIPS_A_MONTH]),
}


def sheet_a_month(front, folder):
    path = write_book(folder / "book.xlsx", {"2020-12": year(2020, 90)})
    for number, rows in MONTHS.items():
        add_sheet(path, f"2021-0{number}", [FULL_HEADER, *rows])
        front.audit(path)
        yield path, f"FPA Review 2021-0{number}", 32


def running_export(front, folder):
    path = write_book(folder / "book.xlsx", {"Ledger": year(2020, 90)})
    for number, rows in MONTHS.items():
        replace_rows(path, "Ledger", lambda old, rows=rows: old + rows)
        front.audit(path, period=f"2021-0{number}")
        yield path, "FPA Review Ledger", len(cells(path, "Ledger")) - len(rows) + 31


def file_a_month(front, folder):
    history = [str(write_csv(folder / "2020.csv", year(2020, 90)))]
    for number, rows in MONTHS.items():
        front.audit(write_csv(folder / f"2021-0{number}.csv", [FULL_HEADER, *rows]), train=history)
        history[1:] = [str(folder / f"2021-0{number}-audited.xlsx")]  # only last month's
        yield Path(history[-1]), f"FPA Review 2021-0{number}", 32


def three_months(months):
    for number, (path, review, first) in enumerate(months, 1):
        cleared, ruled, confirmed, skipping = range(first, first + 4)
        lines = {line["ROW"]: line for line in records(path, review) if line["ROW"]}
        if number > 1:
            assert records(path, review)[len(lines)]["STATUS"].startswith("confirmed in 2021-01")
        if number == 1:
            type_on(path, review, lambda line, rows=(cleared, skipping): line["ROW"] in rows, VERDICT=BOOKS)
            type_on(path, review, at_row(ruled), VERDICT=BOOKS, SCOPE="Always")
            type_on(path, review, at_row(confirmed), VERDICT=RIGHT)
            continue
        assert outcomes(path, review) == dict.fromkeys([cleared] if number == 2 else [cleared, skipping], BOOKS)
        assert lines[cleared]["STATUS"].startswith("carried from")
        (asked,) = [line for line in lines.values() if not line["OUTCOME"]]
        assert asked["ROW"] == confirmed and (number == 3 or "confirmed wrong" in asked["REASON"])
        (rule,) = records(path, "FPA Settings", "ROWS DECIDED")
        assert (rule["ACCOUNT"], rule["Supplier"], rule["ROWS DECIDED"]) == ("6801", "Fix It", 1)
    assert number == 3


@pytest.mark.parametrize("months", [sheet_a_month, running_export])
def test_over_three_months_no_cleared_case_is_asked_afresh_and_no_rule_is_lost(front, months, tmp_path):
    three_months(months(front, tmp_path))


def test_the_same_with_a_file_for_each_month(files, tmp_path):
    three_months(file_a_month(files, tmp_path))


def test_an_own_rule_that_the_user_deletes_stays_deleted(files, reviewed):
    type_on(reviewed, REVIEW, at_row(2), VERDICT=UNCLEAR, SCOPE="Always")
    files.audit(reviewed)
    assert outcomes(reviewed) == dict.fromkeys([2, 5, 8], UNCLEAR)
    number = next(n for n, row in enumerate(cells(reviewed, "FPA Settings"), 1) if "also right" in row)
    edit(reviewed, lambda workbook: workbook["FPA Settings"].delete_rows(number))
    assert files.audit(reviewed)["findings"]["agrees"] == 86
    assert records(reviewed, "FPA Settings", "ROWS DECIDED") == []


def test_confirmed_corrections_are_learned_in_place_of_the_errors(files, book):
    def legal(number, account):
        return [[f"L{number}{n}", date(number, 3, 3), "Legal", "Law", 5.5 + n, account] for n in range(3)]

    path = book(year(2020), year(2021) + legal(2021, "9999"))
    files.audit(path)
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT, SCOPE="Whole case", CORRECT_ACCOUNT="0700", first=True)
    add_sheet(path, 2022, [FULL_HEADER, *legal(2022, "9999")])
    assert "Learned as corrected: 3 confirmed errors in 2021." in files.audit(path)["notes"]
    assert column(path, "2022", "PREDICTED_ACCOUNT") == ["0700"] * 3
    assert column(path, "2021", "Account")[-1] == "9999"


def test_a_reversed_row_is_paired(files, book):
    current = year(2021, 90, wrong=[0, 1])
    path = book(year(2020, 90), [*current, ["R1", date(2021, 2, 2), *current[1][2:4], -current[1][4], current[1][5]]])
    files.audit(path)
    assert {line["ROW"]: line["REVERSED_BY_ROW"] for line in records(path, REVIEW)} == {2: 92, 92: 2, 3: ""}


def test_added_columns_and_notes_survive_new_features_and_a_renamed_sheet(files, reviewed):
    def add_column(workbook):
        sheet = workbook[REVIEW]
        sheet.cell(1, sheet.max_column + 1, "Ticket")
        sheet.cell(2, sheet.max_column, "T-1")
        workbook["2021"].title = "FY"

    row = records(reviewed, REVIEW)[0]["ROW"]
    edit(reviewed, add_column)
    files.audit(reviewed, sheet="FY", train=["2020"], features=["Supplier"])
    assert [line["ROW"] for line in records(reviewed, "FPA Review FY") if line["Ticket"] == "T-1"] == [row]
    assert REVIEW not in sheet_names(reviewed)


def test_a_corrected_row_is_not_taken_for_one_of_its_twins(files, book):
    files.audit(path := book())
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT)
    edit(path, lambda workbook: workbook["2021"].cell(10, 3, "6601"))
    files.audit(path)
    assert [(line["ROW"], line["STATUS"]) for line in records(path, REVIEW)] == [(10, "corrected to 6601")]


def test_an_export_with_a_title_pasted_over_the_sheet_keeps_notes_and_our_columns(files, reviewed):
    def paste(workbook):
        for number, row in enumerate([["Ledger", *[None] * 5], [None] * 6, *year(2021, 90, wrong=[0, 3, 6, 1])], 1):
            for at, value in enumerate(row, 1):
                workbook["2021"].cell(number, at).value = value

    type_on(reviewed, REVIEW, lambda line: line["ROW"] == 3, NOTE="mine")
    edit(reviewed, paste)
    for _ in range(2):
        assert files.audit(reviewed)["columns"]["ignored"] == []
        assert [line["ROW"] for line in records(reviewed, REVIEW) if line["NOTE"]] == [5]
        assert cells(reviewed, "2021")[2][:8] == [*FULL_HEADER, "PREDICTED_ACCOUNT", "MISMATCH"]


@pytest.mark.slow
def test_the_review_of_travel_survives_sorting_late_postings_and_another_program(files, travel):
    verdicts = {"likely misposting": RIGHT, "thin precedent": BOOKS}
    type_on(
        travel,
        REVIEW,
        lambda line: True,
        VERDICT=lambda line: verdicts.get(line["FINDING"].value),
        NOTE=lambda line: f"about {line['Voucher'].value}",
    )
    type_on(travel, REVIEW, lambda line: line["FINDING"] == "unclear rule" and line["ROWS"], VERDICT=UNCLEAR)

    def counted(path):
        return [list(outcomes(path).values()).count(verdict) for verdict in (RIGHT, UNCLEAR, BOOKS)]

    def sort_and_add(rows):
        late = [[f"LATE-{n}", *row[1:11], 1.5 * row[11], row[12]] for n, row in enumerate(rows[:5])]
        return late[:2] + sorted(rows, key=lambda row: row[11]) + late[2:]

    replace_rows(travel, "2021", sort_and_add)
    assert counted(through_libreoffice(travel)) == [116, 47, 3]  # by its formulas, before any rerun
    assert files.audit(travel)["rows"] == 10_743
    assert counted(travel) == [116, 47, 3]
    vouchers, lines = column(travel, "2021", "Voucher"), records(travel, REVIEW)
    lines = [line for line in lines if line["NOTE"]]
    assert len(lines) >= 166 and all(line["NOTE"] == f"about {vouchers[int(line['ROW']) - 2]}" for line in lines)


STEPS = st.lists(
    st.tuples(st.sampled_from(["sort", "insert", "edit", "correct", "delete", "paste", "audit"]), st.integers(0, 999)),
    max_size=6,
)


@pytest.mark.slow
@settings(max_examples=12)
@given(steps=STEPS)
def test_no_sequence_of_changes_loses_or_misplaces_a_verdict(files, tmp_path_factory, steps):
    current = year(2021, 45, wrong=range(0, 45, 7))
    for n, row in enumerate(current[1:]):
        row[0] = f"V{n // 4}"  # voucher numbers repeat
    path = write_book(tmp_path_factory.mktemp("steps") / "book.xlsx", {"2020": year(2020, 90), "2021": current})
    files.audit(path)
    type_on(path, REVIEW, lambda line: True, VERDICT=RIGHT, NOTE=lambda line: f"n{line['ROW'].value}")
    # The test's own account of things: each row with the note that belongs to it, and what has happened to it.
    rows = [
        {"cells": row, "note": f"n{n}" if n % 7 == 2 else None, "fate": set()} for n, row in enumerate(current[1:], 2)
    ]
    notes = {row["note"] for row in rows} - {None}
    for number, (step, seed) in enumerate([*steps, ("audit", 0)]):
        rng = random.Random(seed)
        row = rng.choice([row for row in rows if row["note"]])
        if step == "sort":
            rng.shuffle(rows)
        elif step == "insert":
            rows.insert(
                seed % len(rows),
                {"cells": [f"N{number}", date(2021, 5, 5), "Sales", "Cab Co", 7.5 + number, "6601"], "note": None},
            )
        elif step == "edit":
            row["cells"][4] += 0.5
            row["fate"].add("edited")
        elif step == "correct":
            row["cells"][5] = {"Sales": "6601", "Plant": "5001", "Office": "6801"}[row["cells"][2]]
            row["fate"].add("corrected")
        elif step == "delete":
            rows.remove(row)
        elif step == "paste":
            edit(path, lambda workbook: workbook["2021"].delete_cols(7, 7))
        replace_rows(path, "2021", lambda _: [row["cells"] for row in rows])
        if step == "audit":
            files.audit(path)
    lines = {line["NOTE"]: line for line in records(path, REVIEW) if line["NOTE"]}
    assert sorted(lines) == sorted(notes) == sorted(filter(None, column(path, REVIEW, "NOTE")))
    places = {row["note"]: (number, row["fate"]) for number, row in enumerate(rows, 2) if row["note"]}
    for note, line in lines.items():
        number, fate = places.get(note, ("", None))
        assert line["ROW"] == number or fate == {"edited", "corrected"} and line["ROW"] == ""
        assert RIGHT in line["VERDICT"] + line["EARLIER_VERDICT"]
        if fate == {"edited"}:
            assert (line["STATUS"], line["VERDICT"]) == ("reopened", "")
        if fate == {"corrected"}:
            assert line["STATUS"].startswith("corrected to")
        if fate == set():
            assert (line["STATUS"], line["VERDICT"]) == ("", RIGHT)
