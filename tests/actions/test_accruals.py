"""A bill that has not come, from the review to its accrual and back."""

from datetime import date

import pytest

from fpa_xl import Refusal, actions
from fpa_xl.errors import Question
from fpa_xl.options import Options
from tests.ledgers import FULL_HEADER, choose, read_csv, records, replace_rows, text, type_on, write_book, year

REVIEW = "FPA Review Ledger"


def rent(month):
    return [f"R{month}", date(2021, month, 3), "Office", "Landlord Ltd", 1200.0, "6900"]


def bills(path):
    return [line for line in records(path, REVIEW) if line["FINDING"] == "missing bill"]


def journal(files, path, name, **options):
    files.do(actions.journal.run, path, Options(output=path.with_name(name), **options))
    return read_csv(path.with_name(name))


@pytest.fixture
def august(files, tmp_path):
    """With no rent."""
    rows = [*year(2021, 240)[1:], *(rent(month) for month in range(1, 13) if month != 8)]
    path = write_book(tmp_path / "book.xlsx", {"Ledger": [FULL_HEADER, *rows]})
    assert files.audit(path, period="2021-08")["missing"] == [
        {"party": "Landlord Ltd", "account": "6900", "usual_amount": 1200.0}
    ]
    type_on(path, REVIEW, lambda line: line["FINDING"] == "missing bill", VERDICT="Accrue it", NOTE="asked for it")
    return path


def test_an_accrual_and_its_reversal_are_drafted_once_and_stay_open_until_posted(files, august):
    with pytest.raises(Refusal, match="Accruals account"):
        journal(files, august, "none.csv")
    choose(august, "Accruals account", "2300")
    lines = journal(files, august, "august.csv")
    assert [(line["POSTING_DATE"], line["ACCOUNT"], float(line["DEBIT"])) for line in lines] == [
        ("2021-08-31", "6900", 1200),
        ("2021-08-31", "2300", 0),
        ("2021-09-01", "2300", 1200),
        ("2021-09-01", "6900", 0),
    ]

    def post(*posted):
        rows = [
            [
                line["REFERENCE"],
                date.fromisoformat(line["POSTING_DATE"]),
                None,
                None,
                float(line["DEBIT"]) - float(line["CREDIT"]),
                line["ACCOUNT"],
            ]
            for line in posted
        ]
        replace_rows(august, "Ledger", lambda old: old + rows)
        return files.audit(august, period="2021-09")

    assert post(*lines[:2])["open_items"] == 1 and "drafted in 2021-08" in text(august, "FPA Summary Ledger")
    assert journal(files, august, "september.csv") == []
    assert post(*lines[2:])["open_items"] == 0
    assert [line["NOTE"] for line in bills(august)] == ["asked for it"]


def test_a_later_posting_date_leaves_the_accrual_in_its_own_month(files, august):
    lines = journal(files, august, "august.csv", accruals="2300", posting_date="2021-09-03")
    assert [line["POSTING_DATE"] for line in lines] == ["2021-08-31"] * 2 + ["2021-09-01"] * 2


def test_an_accrual_turns_when_the_amounts_are_said_to_be_the_other_way_round(files, august):
    choose(august, "Accruals account", "2300")
    assert journal(files, august, "before.csv", sign="reversed")[0]["ACCOUNT"] == "2300"
    files.audit(august, period="2021-08")
    assert journal(files, august, "after.csv")[0]["ACCOUNT"] == "2300"


def test_an_accrual_asks_for_a_side_that_the_file_does_not_prove(files, tmp_path):
    rows = [*year(2021, 240)[1:], *(rent(month) for month in range(1, 13) if month != 8)]
    path = write_book(tmp_path / "book.xlsx", {"Ledger": [FULL_HEADER, *([*row[:4], -row[4], row[5]] for row in rows)]})
    files.audit(path, period="2021-08")
    type_on(path, REVIEW, lambda line: line["FINDING"] == "missing bill", VERDICT="Accrue it")
    with pytest.raises(Question, match="a debit or a credit"):
        journal(files, path, "none.csv", accruals="2300")
    assert journal(files, path, "august.csv", accruals="2300", sign="reversed")[0]["ACCOUNT"] == "6900"


def test_a_bill_that_comes_after_all_is_not_accrued(files, august):
    choose(august, "Accruals account", "2300")
    replace_rows(august, "Ledger", lambda old: [*old, rent(8)])
    assert files.audit(august, period="2021-08")["missing"] == []
    assert [(line["STATUS"], line["NOTE"]) for line in bills(august)] == [("has come since", "asked for it")]
    assert journal(files, august, "august.csv") == []
