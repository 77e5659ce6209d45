"""A bank file that names some payees only by their number, which then tells them apart in every step."""

from datetime import date

import pytest

import fpa_xl
from tests.ledgers import add_setting, records, type_on, write_book

HEADER = ["Date", "Description", "Amount", "Account"]
SHOPS = [("ESSO YORK", "Fuel"), ("TESCO", "Food"), ("PAPER LTD", "Office"), ("HOTEL INN", "Travel")]
STANDING_ORDERS = [(40112233, 1200, "Rent"), (55667788, 450, "Rent"), (60001111, 50, "Rent"), (77889900, 300, "Loan")]


def transfer(number, amount, account, day=date(2021, 1, 5)):
    return [day, f"TRANSFER TO {number} ON {day:%d%b}".upper(), -amount, account]


def month(year, number, orders=STANDING_ORDERS):
    cards = [
        [date(year, number, 1 + 3 * n), f"CARD {shop} {1000 + 10 * number + n}", -20.5 - number - 3 * n, account]
        for n, (shop, account) in enumerate(SHOPS * 2)
    ]
    return cards + [transfer(*order, date(year, number, 5)) for order in orders]


@pytest.fixture
def feed(tmp_path):
    def written(current, more_history=()):
        history = [row for number in range(1, 13) for row in month(2020, number)]
        sheets = {"2020": [HEADER, *history, *more_history], "2021": [HEADER, *current]}
        return write_book(tmp_path / "book.xlsx", sheets)

    return written


def test_a_verdict_on_one_payee_decides_no_other(files, feed):
    files.audit(path := feed([*month(2021, 1), transfer(11110000, 300, "Food"), transfer(22220000, 310, "Food")]))
    type_on(path, "FPA Review 2021", lambda line: "11110000" in str(line["Description"]), VERDICT="Books are right")
    files.audit(path)
    first, second = sorted(records(path, "FPA Review 2021", "VERDICT"), key=lambda line: line["ROW"])
    assert first["CASE"] != second["CASE"] and second["TO_DO"] and not first["TO_DO"]
    assert second["REASON"].startswith("TRANSFER TO 22220000 ON is new.")


def test_a_zero_too_many_is_judged_by_the_payees_own_amounts(files, feed):
    orders = [(number, 500 if amount == 50 else amount, account) for number, amount, account in STANDING_ORDERS]
    files.audit(path := feed(month(2021, 1, orders)))
    assert [(row["Amount"], row["ALERT"]) for row in records(path, "2021") if row["ALERT"]] == [
        (-500, "unusual amount")
    ]


def test_a_new_number_is_not_taken_for_the_transfers_that_have_none(feed):
    plain = [[date(2020, number, 9), "TRANSFER TO ON", -80.0, "Wages"] for number in range(1, 13)]
    fpa_xl.check_workbook(path := feed([transfer(11110000, 80, "")], plain))
    assert records(path, "2021")[0]["CONFIDENCE"] < 0.9


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        ("TRANSFER TO ON", [True, True]),
        ("TRANSFER TO 40112233 ON", [True, False]),
        ("TRANSFER TO 11110000 ON", [False, True]),
        ("TRANSFER TO 11110000 ON 05JAN", [False, True]),
    ],
)
def test_an_own_rule_names_one_payee_or_all_with_the_same_words(files, feed, named, expected):
    files.audit(path := feed([transfer(40112233, 1200, "Rent"), transfer(11110000, 300, "Rent")]))
    add_setting(path, "ACCOUNT", {"ACCOUNT": "Loan", "Description": named})
    files.audit(path)
    assert [row["FINDING"] == "breaks own rule" for row in records(path, "2021")] == expected
