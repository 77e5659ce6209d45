"""Rules as people type them in FPA Settings, through an audit, a check and both exports."""

import random
import shutil
from datetime import date

import pytest

from fpa_xl import Refusal, actions
from fpa_xl.core.keys import text_of
from fpa_xl.model.precedent import Precedent
from fpa_xl.options import Options
from tests.exports.formulas import by_formula
from tests.ledgers import ROOT, add_setting, cells, column, edit, records, text

HEADER = ["Voucher", "Date", "Cost Centre", "Supplier", "Description", "Amount", "Account", "Account name"]
SUPPLIERS = {
    "Dell": ("IT", "laptop", "6100", "Small equipment"),
    "Server Co": ("IT", "server", "0400", "Computers"),
    "Amazon EU": ("Office", "paper", "6300", "Supplies"),
    "SQ *CAFE": ("Sales", "gift of flowers", "6600", "Travel"),
}


def year(number, rows=80):
    rng = random.Random(number)
    lines = [HEADER]
    for n in range(rows):
        supplier, (centre, what, *account) = list(SUPPLIERS.items())[n % 4]
        amount = 4000 + 25.0 * n + number % 2
        day = date(number, 1 + n % 12, 5)
        lines.append([f"V{number}-{n}", day, centre, supplier, f"{what} {rng.randrange(10**5)}", amount, *account])
    return lines


@pytest.fixture
def audited(files, book):
    files.audit(path := book(year(2020), year(2021)))
    return path


def predicted(path):
    return list(map(text_of, column(path, "2021", "PREDICTED_ACCOUNT")))


def test_a_policy_holds_on_every_front(files, audited, database):
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "6100", "KIND": "Never", "AMOUNT FROM": "£5,000"})
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "6810", "TEXT CONTAINS": "gift*; flowers"})
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "Travel", "Supplier": "amazon*", "AMOUNT UP TO": 4500})
    files.do(actions.check.run, audited, Options(sheet="2021"))
    checked = column(audited, "2021", "FINDING"), predicted(audited)
    assert files.audit(audited)["findings"]["breaks own rule"] == 10 + 20 + 5
    assert (column(audited, "2021", "FINDING"), predicted(audited)) == checked
    rows = records(audited, "2021")
    large = [row for row in rows if row["Amount"] >= 5000 and row["Supplier"] == "Dell"]
    assert all(row["PREDICTED_ACCOUNT"] != "6100" and "forbids 6100 Small equipment" in row["REASON"] for row in large)
    assert [rule["ROWS DECIDED"] for rule in records(audited, "FPA Settings", "ROWS DECIDED")] == [10, 20, 5]
    assert "The amount is 5,000 or more | never 6100 Small equipment" in text(audited, "FPA Rules")

    files.audit(audited, method="tree")
    files.do(actions.export.to_excel, audited)
    assert by_formula(audited, "A", "H", range(2, 82)) == predicted(audited)
    assert by_formula(audited, "C", "D", [2])[0].startswith("Give one row")  # the rules need more than the features
    found, expected = database(audited)
    assert found == expected


@pytest.mark.parametrize("spent", [1, -1])
def test_a_rule_for_money_in_holds_on_every_front(files, book, database, spent):
    years = [year(2020), year(2021)]
    for rows in years:
        for n, row in enumerate(rows[1:]):
            row[5] *= -spent if n in (0, 1) else spent  # two refunds
    files.audit(path := book(*years), method="tree")
    add_setting(path, "ACCOUNT", {"ACCOUNT": "4900", "Supplier": "Dell", "MONEY": "in"})
    assert files.audit(path, method="tree")["findings"]["breaks own rule"] == 1
    assert predicted(path)[:5] == ["4900", "0400", "6300", "6600", "6100"]
    files.do(actions.export.to_excel, path)
    assert by_formula(path, "A", "H", range(2, 82)) == predicted(path)
    found, expected = database(path)
    assert found == expected


def test_a_rule_keeps_its_meaning_when_its_feature_is_dropped(files, audited, database):
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "7000", "Cost Centre": "it", "AMOUNT UP TO": 4500})
    assert files.audit(audited, features=["Supplier"], method="tree")["findings"]["breaks own rule"] == 10
    files.do(actions.export.to_excel, audited)
    assert by_formula(audited, "A", "H", range(2, 82)) == predicted(audited)
    found, expected = database(audited)
    assert found == expected


def test_a_rule_stays_with_its_column(files, audited):
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "Shop", "Supplier": "Dell", "IN COLUMN": "cost centre"})
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "0400", "Supplier": "Amazon EU"})
    files.audit(audited, account="Cost Centre", features=["Supplier"])
    assert set(predicted(audited)) == {"Shop", "IT", "Office", "Sales"}
    assert 'Not applied: "Account" was not audited.' in text(audited, "FPA Settings")
    files.audit(audited, also=["Cost Centre"])
    assert predicted(audited)[:3] == ["6100", "0400", "0400"]
    assert column(audited, "2021", "PREDICTED_Cost Centre")[0] == "Shop"


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ({"AMOUNT FROM": "large"}, "is not an amount"),
        ({"AMOUNT FROM": -5}, "with no sign"),
        ({"AMOUNT FROM": 9, "AMOUNT UP TO": 5}, "Swap the two"),
        ({"TEXT CONTAINS": ";"}, "has no word in it"),
        ({"ACCOUNT": "6*", "Supplier": "Dell"}, "Name one account"),
        ({}, "at least one"),
    ],
)
def test_a_rule_that_makes_no_sense_is_refused_with_its_cell(files, audited, typed, problem):
    add_setting(audited, "ACCOUNT", {"ACCOUNT": "6100", **typed})
    with pytest.raises(Refusal, match=f"FPA Settings.*cell.*{problem}"):
        files.audit(audited)


def test_a_star_in_a_rule_of_format_1_stays_a_star(files, tmp_path):
    path = shutil.copy(ROOT / "tests" / "sheets" / "format-1.xlsx", tmp_path / "old.xlsx")
    rows = cells(path, "FPA Settings")
    top = next(n for n, row in enumerate(rows) if row[0] == "ACCOUNT")
    edit(path, lambda book: book["FPA Settings"].cell(top + 2, 2, "SQ *CAFE"))
    for _ in range(2):
        files.audit(path)
        assert records(path, "FPA Settings", "ROWS DECIDED")[0][rows[top][1]] == "SQ ~*CAFE"


def test_an_export_grows_the_tree_that_a_wide_history_put_off(files, book, monkeypatch):
    monkeypatch.setattr(Precedent, "tree_is_cheap", property(lambda _: False))
    unseen = [[*row[:3], "Unheard of", *row[4:]] for row in year(2021)[1:9]]
    files.audit(path := book(year(2020), [*year(2021), *unseen]))
    assert "No tree was grown" in text(path, "FPA Rules")
    files.do(actions.export.to_excel, path)
    exported = by_formula(path, "A", "H", range(2, 90))
    files.audit(path, method="tree")
    assert exported == predicted(path) and "Anything else" in text(path, "FPA Rules")


def bank_feed(number):
    rows = year(number)[1:]
    lines = [[row[1], f"CARD 4421 {row[3]} {number}{n} 05JAN", -row[5], row[7]] for n, row in enumerate(rows)]
    return [["Date", "Description", "Amount", "Category"], *lines]


def test_features_that_are_not_the_rows_own_cells_are_never_exported(files, book):
    files.audit(path := book(bank_feed(2020), bank_feed(2021)), method="tree")
    files.do(actions.export.to_excel, path)
    assert by_formula(path, "A", "D", [2]) == predicted(path)[:1]
    files.audit(path)
    assert "Export again" in by_formula(path, "A", "D", [2])[0]
    with pytest.raises(Refusal, match='works out "Description"'):
        files.do(actions.export.to_sql, path, "duckdb", "ledger")


def journal(number):
    lines = [HEADER[:-1]]
    for row in year(number)[1:]:
        lines += [row[:-1], [*row[:5], -row[5], "2100"]]
    return lines


def test_the_query_leaves_a_journals_counter_lines_unjudged(files, book, database):
    files.audit(path := book(journal(2020), journal(2021)), method="tree")
    found, expected = database(path)
    assert found[::2] == expected[::2] and set(found[1::2]) == {(None, None)}
