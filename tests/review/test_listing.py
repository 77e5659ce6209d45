"""Which rows the review lists, for the account, other coding columns and alerts."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from fpa_xl.core.chart import Chart
from fpa_xl.review import inquiries
from fpa_xl.review.inquiries import precedents
from fpa_xl.review.terms import ALERT_RIGHT, ALWAYS, BOOKS_RIGHT, PREDICTION_RIGHT, THIS_ROW
from fpa_xl.review.verdicts import objections, own_rules
from tests.review.making import (
    examined,
    ledger,
    line_of,
    listed,
    posting,
    register,
    rights,
    rows_of,
    statuses,
    typed,
    verdicts_by_row,
)

ROWS = rows_of(2021, wrong=[0, 3, 6, 1, 2])
DUPLICATE = "possible duplicate"


@pytest.fixture(scope="module")
def examination():
    """With risks that make row 1 worth reading, and then row 2 more risky than the case of rows 0, 3 and 6."""
    found = examined(ROWS)
    risk = np.zeros(len(ROWS))
    risk[[1, 2, 0, 3, 6]] = 0.9, 0.04, 0.01, 0.02, 0.01
    return replace(found, audit=replace(found.audit, judgement=replace(found.audit.judgement, risk=risk)))


@pytest.mark.parametrize(
    ("few", "options", "rows"),
    [
        (4, {}, [1]),
        (5, {}, [1, 2, 3, 0, 6]),
        (4, {"review_from": 0.03}, [1, 2]),
        (4, {"review_from": 0.015}, [1, 2, 3, 0, 6]),
        (4, {"every": True}, [1, 2, 3, 0, 6]),
    ],
)
def test_it_lists_the_cases_worth_reading_and_all_mismatches_where_they_are_few(
    examination, monkeypatch, few, options, rows
):
    monkeypatch.setattr(inquiries, "FEW_ROWS", few)
    work = listed(examination, **options)
    assert work.rows.tolist() == rows
    assert set(np.flatnonzero(work.left_out)) == {0, 1, 2, 3, 6} - set(rows)


def test_a_typed_line_always_stays(examination, monkeypatch):
    review = typed(listed(examination), {6: {"note": "mine", "scope": ""}})
    monkeypatch.setattr(inquiries, "FEW_ROWS", 0)
    work = listed(examination, review)
    assert work.rows.tolist() == [1, 6] and work.figures() == {"cases": 2, "rows": 2}


def test_a_case_under_the_materiality_is_ranked_lower(examination):
    work = listed(examination, materiality=2000)
    assert (work.rows.tolist(), statuses(work)) == ([3, 0, 6, 1, 2], dict.fromkeys([1, 2], "under materiality"))


def test_a_new_account_is_one_case_whose_rows_each_keep_their_prediction():
    work = listed(examined([row | {"Account": "7777"} if n < 3 else row for n, row in enumerate(rows_of(2021))]))
    assert work.figures() == {"cases": 1, "rows": 3}
    review = typed(work, {0: {"verdict": PREDICTION_RIGHT, "scope": ALWAYS}})
    assert sorted(rule.account for rule in own_rules(review.lines)) == ["5001", "6601", "6801"]


def test_uncoded_rows_are_listed_only_with_all_the_rest_and_come_last():
    examination = examined([row | {"Account": ""} if n == 9 else row for n, row in enumerate(ROWS)])
    assert 9 not in listed(examination).rows and listed(examination, every=True).rows[-1] == 9


def test_precedent_rows_are_the_latest_of_the_business_in_the_predicted_account(examination):
    _, rows = precedents(examination.audit, np.array([0, 1, 9]), "Supplier")
    assert rows.tolist() == [[88, 85, 82], [89, 86, 83], [-1, -1, -1]]


def test_an_account_outside_the_chart_is_told_from_an_unused_one(examination):
    chart = Chart([("6601", "Travel"), ("5001", "Repairs"), ("7000", "Unused")], is_full=True)
    picked = {row: {"verdict": PREDICTION_RIGHT, "correct_account": to} for row, to in [(1, "7000 Unused"), (2, 7001)]}
    (remark,) = objections(typed(listed(examination), picked).lines, "2021", "Account", chart)
    assert remark.note.endswith('ledger row 4: CORRECT_ACCOUNT "7001" is not in the chart of accounts.')


def with_centres(rows, wrong=()):
    centres = {"Sales": "C1", "Plant": "C2", "Office": ""}
    return [row | {"Centre": "C2" if n in wrong else centres[row["Department"]]} for n, row in enumerate(rows)]


def test_another_coding_column_has_cases_verdicts_and_rules_of_its_own():
    rows, history = with_centres(rows_of(2021, wrong=[1]), wrong=[0, 2]), with_centres(rows_of(2020))
    work = listed(examined(rows, history, also=["Centre"]))
    assert sorted((line.row, str(line.subject)) for line in work.lines) == [
        (0, "Centre"),
        (1, "Account"),
        (2, "Centre"),
    ]
    review = typed(work, {0: {"verdict": PREDICTION_RIGHT, "scope": ALWAYS}, 2: PREDICTION_RIGHT}, "Centre")
    assert [(rule.column, rule.account, rule.conditions["Account"]) for rule in own_rules(review.lines)] == [
        ("Centre", "C1", "6601")
    ]
    wrong = ledger(rows, also=["Centre"])
    right, _ = register(wrong, review).taught(wrong, "2021", False)
    assert right.also["Centre"].cells()[:3] == ["C1", "C2", ""] and right.account.cells() == wrong.account.cells()
    rows[0]["Centre"] = "C1"
    assert statuses(listed(examined(rows, history, also=["Centre"]), review)) == {0: "corrected to C1"}


def test_an_alert_gets_its_own_line_once_the_coding_is_cleared_and_moves_nothing():
    bill = posting("B1", "Sales", "Cab Co", "5001", 4321.87)
    examination = examined([*rows_of(2021), bill, bill | {"Voucher": "B2", "Date": date(2021, 6, 17)}])
    work = listed(examination)
    assert work.rows.tolist() == [90, 91] and "Possibly entered twice: row 92" in work.lines[1].reason
    assert work.lines[0].reason.endswith("Another row of this case has an alert.")
    work = listed(examination, typed(work, {91: BOOKS_RIGHT}))
    assert [(line.row, line.subject.alert) for line in work.lines] == [(91, DUPLICATE), (91, ""), (90, "")]
    again = listed(examination, typed(work, {91: {"verdict": ALERT_RIGHT, "scope": ALWAYS}}, DUPLICATE))
    assert verdicts_by_row(again, DUPLICATE) == {91: ALERT_RIGHT}
    assert not rights(again) and not own_rules(again.lines) and not again.objections
    unsuited = listed(examination, typed(work, {91: {"verdict": PREDICTION_RIGHT, "scope": THIS_ROW}}, DUPLICATE))
    assert not unsuited.register.corrections
    assert (
        f"another kind of line, so it decides nothing. Choose one of: {ALERT_RIGHT}, {BOOKS_RIGHT}, Queried."
        in unsuited.objections[0].note
    )


def test_alerts_are_ranked_in_by_money():
    small, large = (posting(f"B{n}", "Sales", "Cab Co", "6601", n + 0.87) for n in (1203, 4321))
    twice = [bill | {"Voucher": f"{bill['Voucher']}9", "Date": date(2021, 6, 17)} for bill in (small, large)]
    work = listed(examined([*rows_of(2021, wrong=[1]), small, large, *twice]))
    assert line_of(work, 93, DUPLICATE).at < line_of(work, 92, DUPLICATE).at > line_of(work, 1).at
