"""Small ledgers with their right results, on a file and in a live spreadsheet."""

import random
import re

import openpyxl
import pytest

from fpa_xl import Refusal
from fpa_xl.books.files.opening import open_book
from fpa_xl.runs.checking import cells as functions
from tests.ledgers import (
    CURRENT,
    HEADER,
    HISTORY,
    add_setting,
    cells,
    checker_of,
    column,
    edit,
    read_csv,
    records,
    replace_rows,
    text,
    through_libreoffice,
    type_on,
    write_book,
    write_csv,
)


def test_a_mapped_account_is_never_predicted_and_breaks_the_rule(front, book):
    path = book(HISTORY, [HEADER, ["Sales", "Taxi", "6710"], ["Sales", "Taxi", "6601"]])
    front.audit(path)
    assert column(path, "2021", "FINDING") == ["new account", "agrees"]
    add_setting(path, "In column", {"In column": "(account)", "Old value": "6601", "New value": "6710"})
    front.audit(path)
    assert column(path, "2021", "FINDING") == ["agrees", "breaks own rule"]
    assert column(path, "2021", "PREDICTED_ACCOUNT") == ["6710", "6710"]


def test_each_workbook_uses_its_own_current_history(front, book):
    def taxi(account):
        return [HEADER, *[["Sales", "Taxi", account]] * 3, ["Plant", "Repair", "5001"]]

    a, b = book(taxi("6601"), taxi("6601")[:2], name="a.xlsx"), book(taxi("6602"), taxi("6601")[:2], name="b.xlsx")
    for path, account in ((a, "6601"), (b, "6602"), (a, "6601")):
        front.audit(path)
        assert column(path, "2021", "PREDICTED_ACCOUNT") == [account]
    replace_rows(a, "2020", lambda rows: taxi("6603")[1:])
    front.audit(a)
    assert column(a, "2021", "PREDICTED_ACCOUNT") == ["6603"]


@pytest.mark.parametrize("features", [(), ("Department", "Item")])
def test_an_empty_feature_gets_a_note(front, book, features):
    rows = [HEADER] + [["Sales", "", "6601"], ["Plant", "", "5001"]] * 5
    figures = front.audit(book(rows, rows), features=features)
    assert (figures["rows"], figures["mismatches"]) == (10, 0)
    assert any('"Item" is empty' in note for note in figures["notes"])


def test_a_history_of_one_account_gets_a_note(front, book):
    rows = [HEADER] + [["Sales", "Taxi", "6601"], ["Plant", "Repair", "6601"]] * 5
    assert any("only one account" in note for note in front.audit(book(rows, rows))["notes"])


@pytest.mark.parametrize("history", [[], [HEADER], [HEADER, ["Sales", "Taxi", ""], ["Plant", "Repair", ""]]])
def test_an_empty_history_is_an_error(front, book, history):
    with pytest.raises(Refusal, match="history is empty"):
        front.audit(book(history, CURRENT))


def test_a_split_supplier_is_an_unclear_rule_until_an_own_rule_settles_it(front, book):
    header, training, travel = ["Supplier", "Account"], ["Academy", "Training"], ["Academy", "Travel"]
    path = book([header, *[training] * 6, *[travel] * 4], [header, training, travel])
    front.audit(path)
    assert column(path, "2021", "FINDING") == ["agrees", "unclear rule"]
    assert "Supplier: Academy | 6 to Training; 4 to Travel" in text(path, "FPA Rules")
    add_setting(path, "ACCOUNT", {"ACCOUNT": "Travel", "Supplier": "academy"})
    front.audit(path)
    assert column(path, "2021", "FINDING") == ["breaks own rule", "agrees"]
    assert column(path, "2021", "PREDICTED_ACCOUNT") == ["Travel", "Travel"]
    assert "6 to Training; 4 to Travel" in text(path, "FPA Rules")


def test_identical_twins_keep_a_note_each(front, book):
    header = ["Voucher", *HEADER, "Amount"]
    history = [header] + [[f"A{n}", *row, 11.5 + n] for n, row in enumerate(HISTORY[1:])]
    fare = ["V7", "Sales", "Taxi", "5001", 20]
    path = book(
        history, [header, ["V9", "Plant", "Repair", "5001", 90], fare, fare, ["V1", "Sales", "Taxi", "6601", 8]]
    )
    front.audit(path)
    type_on(path, "FPA Review 2021", lambda line: True, NOTE=lambda line: f"note {line['ROW'].value}")
    replace_rows(path, "2021", lambda rows: [rows[3], rows[0], rows[1], rows[2]])
    front.audit(path)
    lines = records(path, "FPA Review 2021")
    assert [(line["ROW"], line["NOTE"]) for line in lines] == [(4, "note 3"), (5, "note 4")]
    assert sum(line["Amount"] for line in lines) == 40


def test_a_decimal_comma_is_read_from_the_column_or_asked_for(front, book):
    def rows(*amounts):
        return [[*HEADER, "Amount"], *(["Sales", "Taxi", "6601", amount] for amount in amounts)]

    assert front.audit(book(rows("3,5", "4"), rows("2.000", "1.250,50")))["amount_total"] == 3250.5
    unclear = book(rows("1.000", "3.000"), rows("2.000", "1.250"), name="unclear.xlsx")
    with pytest.raises(Refusal, match=r'cell D2: the amount "2.000".*decimal mark'):
        front.audit(unclear)
    assert front.audit(unclear, decimal=",")["amount_total"] == 3250


def test_codes_that_differ_in_zeros_are_distinct_accounts(front, book):
    codes = ["0610", "610", "6601.10", "6601.1"]
    rows = [["Item", "Account"], *([item, code] for item, code in zip("ABCD", codes))]
    path = book(rows + rows[1:], rows)
    assert front.audit(path)["mismatches"] == 0
    assert column(path, "2021", "PREDICTED_ACCOUNT") == codes


def test_a_code_is_the_same_as_number_and_as_text(front, book):
    history = [["Item", "Account"], *[["Agency", "008"], ["Taxi", 6601], ["Taxi", "6601"]] * 3]
    path = book(history, [["Item", "Account"], ["Agency", 8], ["Taxi", "6601"], ["Taxi", 6601.0]])
    assert front.audit(path)["findings"]["agrees"] == 3


def test_the_region_na_is_not_an_empty_region(front, book):
    rows = [["Region", "Account"], *[["NA", "6601"], ["", "6602"]] * 4]
    path = book(rows, rows)
    assert front.audit(path)["findings"]["agrees"] == 8
    assert len(records(path, "FPA Rules", "Then book to")) == 2


def test_rows_hidden_by_a_filter_are_audited_and_stay_hidden(front, book):
    def hide(_, sheet):
        sheet.autofilter(0, 0, 5, 2)
        sheet.filter_column_list(0, ["Sales"])
        for row in (1, 2):
            sheet.set_row(row, options={"hidden": True})

    taxi, repair = HISTORY[1:3]
    path = book(HISTORY, [HEADER, repair, repair, ["Sales", "Taxi", "5001"], taxi, taxi], hide)
    front.audit(path)
    assert column(path, "2021", "MISMATCH") == [False, False, True, False, False]
    sheet = openpyxl.load_workbook(path)["2021"]
    assert [number for number, row in sheet.row_dimensions.items() if row.hidden] == [2, 3]
    assert sheet.auto_filter.filterColumn[0].filters.filter == ["Sales"]


def test_a_tie_is_broken_alike_in_any_order(front, book):
    rows, predicted = [["Sales", "Fair", "6601"], ["Plant", "Repair", "5001"]] * 3, set()
    for seed in range(4):
        shuffle, order = random.Random(seed).sample, [(0, 1, 2), (1, 0, 2), (2, 1, 0), (1, 2, 0)][seed]
        history = [HEADER, *shuffle(rows, 6)]
        current = [HEADER, ["Sales", "Repair", "6601"], ["Sales", "Repair", "5001"]]
        path = book(
            *([[row[at] for at in order] for row in sheet] for sheet in (history, current)), name=f"{seed}.xlsx"
        )
        front.audit(path)
        predicted |= set(column(path, "2021", "PREDICTED_ACCOUNT"))
        assert sorted(column(path, "2021", "MISMATCH")) == [False, True]
        assert column(path, "2021", "FINDING") == ["new business"] * 2  # a lucky guess is no assurance
    assert len(predicted) == 1


def test_a_new_department_is_never_shown_as_certain(front, book):
    path = book(HISTORY, [HEADER, ["Legal", "Taxi", ""]])
    front.audit(path, review="all")
    (line,) = records(path, "FPA Review 2021")
    assert line["FINDING"] == "uncoded" and line["CONFIDENCE_1"] < 0.99
    assert "Department Legal is new." in line["REASON"]
    assert functions.suggest(checker_of(open_book(path)), [["Legal", "Taxi"]], [], 1)[0][1] < 0.99


def test_a_cell_function_on_the_wrong_columns_says_so(files, book):
    files.audit(path := book())
    model = files.do(checker_of, path)
    assert functions.predict(model, [["Sales", "Taxi"]], [["Abteilung", "Posten"]]) == [["6601"]]
    with pytest.raises(Refusal, match='no column "Department".*Department, Item'):
        functions.predict(model, [["red", "large"]], [["Colour", "Size"]])


def test_a_users_own_reason_column_is_never_overwritten(front, book):
    path = book(HISTORY, [[*HEADER, "Reason"], *([*row, "mine"] for row in CURRENT[1:])])
    for _ in range(2):
        front.audit(path)
        assert cells(path, "2021")[0][3:] == [
            "Reason",
            "PREDICTED_ACCOUNT",
            "MISMATCH",
            "TO_DO",
            "FPA_REASON",
            "FINDING",
            "RISK",
            "CONFIDENCE",
            "ALERT",
        ]
        assert set(column(path, "2021", "Reason")) == {"mine"}


def test_a_users_sheet_with_our_name_is_a_refusal(front, tmp_path):
    path = write_book(tmp_path / "book.xlsx", {"2020": HISTORY, "2021": CURRENT, "fpa rules": [["mine"]]})
    before = path.read_bytes()
    with pytest.raises(Refusal, match='"fpa rules".*Rename'):
        front.audit(path)
    assert path.read_bytes() == before


def test_a_rare_account_is_named_as_too_rare_to_test(front, book):
    path = book([*HISTORY, ["Legal", "Court", "7777"]], HISTORY[:2])
    front.audit(path)
    assert "Too rare to test: 7777." in text(path, "FPA Summary 2021")


def test_a_currency_format_does_not_round_the_amount(front, book):
    def as_currency(workbook, sheet):
        sheet.write_number(1, 3, 12.345, workbook.add_format({"num_format": '"$"#,##0.00'}))

    rows = [[*HEADER, "Amount"], ["Sales", "Taxi", "6601", 1], ["Plant", "Repair", "5001", 1]]
    assert front.audit(book(rows, rows, as_currency))["amount_total"] == 13.345


FORMULAS = ["=1+1", "@SUM(A1)", "-2+3", "+A1"]
RISKY = [["Supplier", "Amount", "Account"], *([name, -5.5, name] for name in FORMULAS)]


def test_text_that_looks_like_a_formula_stays_text_in_every_sheet(front, book):
    path = book(RISKY + RISKY[1:], [RISKY[0], *([name, -5.5, "=2+2"] for name in FORMULAS)])
    front.audit(path)
    assert column(path, "2021", "PREDICTED_ACCOUNT") == FORMULAS
    assert sorted(column(path, "FPA Review 2021", "Supplier")) == sorted(FORMULAS)
    formulas = [c.value for sheet in openpyxl.load_workbook(path) for row in sheet for c in row if c.data_type == "f"]
    theirs = re.compile("|".join(rf"(?<![\w$]){re.escape(name)}(?!\d)" for name in [*FORMULAS, "2+2"]))
    assert formulas and not list(filter(theirs.search, formulas))


def test_our_csv_opens_with_no_formula_and_with_numbers(files, tmp_path):
    history, out = write_csv(tmp_path / "history.csv", RISKY + RISKY[1:]), tmp_path / "out.csv"
    files.audit(write_csv(tmp_path / "current.csv", RISKY), train=[str(history)], output=out)
    assert [line["Supplier"] for line in read_csv(out)] == [f"'{name}" for name in FORMULAS]
    sheet = openpyxl.load_workbook(through_libreoffice(out)).active
    assert not [cell for row in sheet for cell in row if cell.data_type == "f"]
    assert sheet["B2"].value == -5.5


def test_an_error_value_is_unreadable_and_never_empty(front, book):
    path = book(HISTORY, CURRENT, lambda _, sheet: sheet.write_formula("B2", "=NA()", None, "#N/A"))
    assert front.audit(path)["findings"]["unreadable"] == 1
    assert records(path, "2021")[0]["REASON"].startswith("Item holds #N/A")


def test_a_formula_with_no_stored_result_is_unreadable(files, book):
    path = book()
    edit(path, lambda workbook: workbook["2021"].cell(2, 1, '="Sales"'))
    assert files.audit(path)["findings"]["unreadable"] == 1
    assert "no stored result" in records(path, "2021")[0]["REASON"]
