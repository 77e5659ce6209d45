"""Verdicts teach: confirmed errors bring up their like, and accepted cases are not asked afresh."""

from datetime import date

import numpy as np
import pytest

from fpa_xl.model.policy import OwnRule
from fpa_xl.review import identity
from fpa_xl.review.families import FAMILY
from fpa_xl.review.terms import BOOKS_RIGHT, PREDICTION_RIGHT, QUERIED, RULE_UNCLEAR, THIS_ROW
from tests.review.making import (
    examined,
    line_of,
    listed,
    posting,
    register,
    rows_of,
    statuses,
    typed,
    verdicts_by_row,
)

GOODS = ["copy paper", "staples box", "blue pens", "desk pads", "envelopes"]
TEXTS = {"texts": ["Text"]}


def office(number, laptops=0):
    """Rows 90 and on are laptops, booked by habit to the account for stationery."""
    rows = [row | {"Text": GOODS[n % 5]} for n, row in enumerate(rows_of(number))]
    day = date(number, 6, 15)
    return rows + [
        posting(f"P{n}", "Office", "Paper Ltd", "6801", 900.5 + 70 * n, day, Text=f"laptop {n}") for n in range(laptops)
    ]


@pytest.fixture(scope="module")
def laptops():
    return examined(office(2021, 4), office(2020), **TEXTS)


def sampled(examination, row):
    return [identity.recorded(examination.audit.judgement.ledger, np.array([row]))]


def like(work):
    return [line.row for line in work.lines if "like row" in line.reason.lower()]


def test_a_wrong_sample_row_and_then_its_verdict_bring_up_the_family(laptops):
    assert not len(listed(laptops).rows)
    work = listed(laptops, sampled=sampled(laptops, 90))
    assert (
        line_of(work, 90).reason
        == 'This row was wrong in the sample. Name its CORRECT_ACCOUNT, and choose "Prediction is right".'
    )
    assert set(like(work)) >= {91, 92, 93} and len(work.rows) <= FAMILY
    review = typed(work, {90: {"verdict": PREDICTION_RIGHT, "scope": THIS_ROW, "correct_account": "0700"}})
    again = listed(laptops, review)
    assert line_of(again, 91).reason.startswith("Like row 92, which was confirmed wrong and belongs in 0700.")
    assert "The two are alike in Text" in line_of(again, 91).reason
    assert line_of(again, 91).proposed == "0700"
    assert verdicts_by_row(again) == {90: PREDICTION_RIGHT}


def test_clearing_like_rows_brings_up_no_more(laptops):
    past = {"sampled": sampled(laptops, 90)}
    work = listed(laptops, **past)
    again = listed(laptops, typed(work, dict.fromkeys(work.rows.tolist(), BOOKS_RIGHT)), **past)
    assert set(again.rows) == set(work.rows) and not statuses(again)


def test_last_periods_error_brings_up_this_periods(laptops):
    work = listed(laptops, sampled=sampled(laptops, 90))
    review = typed(work, {90: {"verdict": PREDICTION_RIGHT, "scope": THIS_ROW, "correct_account": "0700"}})
    later = listed(examined(office(2022, 1), office(2020), name="2022", **TEXTS), earlier=[review])
    assert "Like a row of 2021, which was confirmed wrong" in line_of(later, 90).reason


def test_a_slip_casts_no_doubt_on_the_rows_that_belong_in_its_account():
    history = rows_of(2020) + [posting(f"A{n}", "Admin", "Cab Co", "6604", 900.0 + n) for n in range(12)]
    rows = rows_of(2021) + [posting(f"B{n}", "Admin", "Cab Co", "6604", 950.0 + n) for n in range(12)]
    rows[0]["Account"] = "6604"
    examination = examined(rows, history)
    assert listed(examination, typed(listed(examination), {0: PREDICTION_RIGHT})).rows.tolist() == [0]


@pytest.fixture(scope="module")
def years():
    """The same two cases come each year: rows 0 and 3, and row 1."""
    return {number: examined(rows_of(number, wrong=[0, 3, 1]), name=str(number)) for number in (2021, 2022, 2023)}


@pytest.mark.parametrize("verdict", [BOOKS_RIGHT, RULE_UNCLEAR])
def test_next_periods_same_case_shows_the_verdict_and_sinks(years, verdict):
    review = typed(listed(years[2021]), {0: {"verdict": verdict, "reviewer": "AB", "note": "agreed"}})
    work = listed(years[2022], earlier=[review])
    assert verdicts_by_row(work) == {0: verdict, 3: verdict} and work.rows[0] == 1
    assert work.lines[1].typed.earlier == f"{verdict}, AB, in 2021: agreed"
    assert work.lines[1].status == "carried from 2021"
    assert verdicts_by_row(listed(years[2022], typed(work), log=work.register.log)) == {0: verdict, 3: verdict}


@pytest.mark.parametrize(
    "verdicts",
    [
        {0: PREDICTION_RIGHT},
        {0: QUERIED},
        {0: {"verdict": BOOKS_RIGHT, "scope": THIS_ROW}},
        {0: BOOKS_RIGHT, 3: {"verdict": PREDICTION_RIGHT, "scope": THIS_ROW}},
    ],
)
def test_a_case_that_was_not_wholly_accepted_is_asked_again(years, verdicts):
    assert verdicts_by_row(listed(years[2022], earlier=[typed(listed(years[2021]), verdicts)])) == {}


def test_a_verdict_outlasts_a_period_without_its_case(years):
    quiet = listed(examined(rows_of(2022), name="2022"), earlier=[typed(listed(years[2021]), {1: BOOKS_RIGHT})])
    work = listed(years[2023], earlier=[typed(quiet)], log=quiet.register.log)
    assert (verdicts_by_row(work), statuses(work)) == ({1: BOOKS_RIGHT}, {1: "carried from 2021"})


def test_a_carried_verdict_follows_a_change_of_mind_in_either_period(years):
    first = listed(years[2021])
    cleared = typed(first, {1: BOOKS_RIGHT})
    second = listed(years[2022], earlier=[cleared])
    assert verdicts_by_row(listed(years[2022], typed(second), earlier=[typed(first)])) == {}
    taken_away = typed(second, {1: {"earlier": "Books are right, in 2021", "scope": ""}})
    assert statuses(listed(years[2022], taken_away, earlier=[cleared])) == {1: "reopened"}
    assert verdicts_by_row(listed(years[2023], earlier=[cleared, typed(second, {1: PREDICTION_RIGHT})])) == {}


def test_an_accepted_booking_is_asked_again_once_it_breaks_a_rule(years):
    rule = OwnRule(conditions={"Supplier": "Fix It"}, account="5001")
    examination = examined(rows_of(2022, wrong=[1]), rules=[rule], name="2022")
    assert verdicts_by_row(listed(examination, earlier=[typed(listed(years[2021]), {1: BOOKS_RIGHT})])) == {}


def test_rows_like_a_cleared_one_sink_but_are_still_asked(years):
    rows = [*rows_of(2022, wrong=[0]), posting("N", "Office", "Fix It", "6801", 4200.5, date(2022, 5, 5))]
    rows += [posting("M", "Sales", "Fix It", "6801", 4100.5, date(2022, 5, 5))]
    work = listed(examined(rows, name="2022"), earlier=[typed(listed(years[2021]), {1: BOOKS_RIGHT})])
    assert work.rows[0] == 0 and verdicts_by_row(work) == {}
    assert line_of(work, 91).reason.endswith("Like rows were found to be right before.")


def test_another_period_of_the_same_sheet_keeps_its_lines_and_teaches(years):
    work = listed(years[2022], typed(listed(years[2021]), {0: BOOKS_RIGHT, 1: PREDICTION_RIGHT}))
    assert verdicts_by_row(work) == {0: BOOKS_RIGHT, 3: BOOKS_RIGHT}
    assert [line.status for line in work.lines[3:]] == ["confirmed in 2021-02", *["in another period"] * 2]
    back = listed(years[2021], typed(work))
    assert verdicts_by_row(back) == {0: BOOKS_RIGHT, 3: BOOKS_RIGHT, 1: PREDICTION_RIGHT}


@pytest.mark.parametrize(
    ("amount", "words", "why_not"),
    [
        (95.0, "pump repair invoice 88", ""),
        (4800.0, "pump repair invoice 88", "that was for 80.00 at most"),
        (5.0, "pump repair invoice 88", "that was for 80.00 or more"),
        (80.0, "pump purchase invoice 88", "that was described differently"),
        (80.0, "", "that was described differently"),
    ],
)
def test_a_carried_verdict_clears_only_a_posting_of_like_size_and_words(amount, words, why_not):
    def books(number, *more):
        return [*(row | {"Text": f"{row['Department']} invoice"} for row in rows_of(number)), *more]

    def examination(number, size, text):
        odd = posting("X", "Plant", "Fix It", "6801", size, date(number, 6, 15), Text=text)
        return examined(books(number, odd), books(2020), name=str(number), **TEXTS)

    review = typed(listed(examination(2021, 80.0, "pump repair invoice 17")), {90: BOOKS_RIGHT})
    line = line_of(listed(examination(2022, amount, words), earlier=[review]), 90)
    assert line.verdict == ("" if why_not else BOOKS_RIGHT)
    assert not why_not or f"Such a row was accepted in 2021, but {why_not}." in line.reason


def test_a_verdict_is_carried_though_the_export_has_other_headings(years):
    def renamed(rows):
        names = {"Account": "GL code", "Supplier": "Vendor"}
        return [{names.get(name, name): cell for name, cell in row.items()} for row in rows]

    roles = {"account": "GL code", "features": ["Vendor", "Department"]}
    examination = examined(renamed(rows_of(2022, wrong=[0, 1])), renamed(rows_of(2020)), name="2022", **roles)
    work = listed(examination, earlier=[typed(listed(years[2021]), {1: BOOKS_RIGHT})])
    assert verdicts_by_row(work) == {1: BOOKS_RIGHT}


def test_a_carried_verdict_does_not_turn_into_an_open_error_of_another_period(years):
    second = listed(years[2022], earlier=[typed(listed(years[2021]), {1: BOOKS_RIGHT})])
    third = listed(years[2023], typed(second))
    learned, _ = register(third.ledger, typed(third)).taught(second.ledger, "Last year", withhold_open=True)
    assert [row for row in range(4) if learned.account[row] == ""] == [0, 3]
