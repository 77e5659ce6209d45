"""Verdicts from one audit of a sheet to the next."""

from datetime import date

import pytest

from fpa_xl.review.terms import ALWAYS, BOOKS_RIGHT, PREDICTION_RIGHT, QUERIED, RULE_UNCLEAR, THIS_ROW, WHOLE_CASE
from fpa_xl.review.verdicts import own_rules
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

ROWS = rows_of(2021, wrong=[0, 3, 6, 1])  # rows 0, 3 and 6 are one case, and row 1 is another
CASE = dict.fromkeys([0, 3, 6], PREDICTION_RIGHT)


@pytest.fixture(scope="module")
def examination():
    return examined(ROWS)


@pytest.fixture(scope="module")
def work(examination):
    return listed(examination)


def edited(place, rows=ROWS, **cells):
    return [row | cells if at == place else row for at, row in enumerate(rows)]


def test_one_verdict_decides_the_case_unless_a_row_has_its_own(examination, work):
    again = listed(examination, typed(work, {3: PREDICTION_RIGHT, 6: {"verdict": BOOKS_RIGHT, "scope": THIS_ROW}}))
    assert verdicts_by_row(again) == {0: PREDICTION_RIGHT, 3: PREDICTION_RIGHT, 6: BOOKS_RIGHT}
    assert again.rows[:2].tolist() == [1, 3]  # the open case first, and the deciding line on top of its own
    assert [line.case for line in again.lines] == [1, 2, 2, 2]


def test_of_two_verdicts_on_a_case_the_first_on_the_sheet_wins_also_after_sorting(work):
    first, second, third = (line.row for line in work.lines if line.row != 1)
    review = typed(work, {second: PREDICTION_RIGHT, third: BOOKS_RIGHT})
    for rows in (ROWS, ROWS[::-1], ROWS[::-1]):
        again = listed(examined(rows), review)
        review = typed(again)
    assert verdicts_by_row(again) == {
        89 - first: PREDICTION_RIGHT,
        89 - second: PREDICTION_RIGHT,
        89 - third: BOOKS_RIGHT,
    }
    assert line_of(again, 89 - third).status == "" and again.objections[0].status == "differs from its case"


def test_a_partly_decided_case_shows_a_row_that_is_still_open(examination, work):
    again = listed(examination, typed(work, {0: {"verdict": BOOKS_RIGHT, "scope": THIS_ROW}}))
    assert [line.row for line in again.lines if line.case == line_of(again, 0).case][-1] == 0


def test_a_queried_case_stays_among_the_open_ones(examination, work):
    first, last = work.rows[0], work.rows[-1]
    again = listed(examination, typed(work, {first: {"verdict": QUERIED, "note": "asked"}, last: BOOKS_RIGHT}))
    assert (again.rows[0], again.lines[0].typed.note) == (first, "asked")
    assert not again.register.corrections


def test_a_case_stays_decided_when_its_deciding_row_is_corrected(work):
    review, examination = typed(work, {0: PREDICTION_RIGHT}), examined(edited(0, Account="6601"))
    for _ in range(2):
        again = listed(examination, review)
        review = typed(again)
        assert (verdicts_by_row(again), statuses(again)) == (CASE, {0: "corrected to 6601"})
        assert [again.register.state(line_of(again, row)) for row in (0, 3)] == ["posted", "confirmed"]


def test_an_edited_row_is_reopened_and_a_deleted_one_is_kept(work):
    review = typed(work, {0: {"verdict": PREDICTION_RIGHT, "note": "mine", "reviewer": "AB"}, 1: BOOKS_RIGHT})
    rows = edited(0, Amount=999.0)
    del rows[1]
    again = listed(examined(rows), review)
    entry = line_of(again, 0).typed
    assert (entry.verdict, entry.note, entry.earlier) == ("", "mine", "Prediction is right, AB")
    assert statuses(again) == {0: "reopened", -1: "row gone or changed"}
    assert verdicts_by_row(again) == {2: PREDICTION_RIGHT, 5: PREDICTION_RIGHT}
    assert verdicts_by_row(listed(examined(ROWS), typed(again)))[1] == BOOKS_RIGHT  # the row has come back


def test_a_verdict_stays_about_the_prediction_that_it_saw(work):
    history = [row | {"Account": row["Account"].replace("6601", "6609")} for row in rows_of(2020)]
    again = listed(examined(ROWS, history), typed(work, {0: PREDICTION_RIGHT}))
    assert line_of(again, 3).predicted == "6609"
    assert list(rights(again).values()) == ["6601"] * 3


def test_late_postings_join_a_decided_case_but_not_one_confirmed_row(work):
    late = [posting("L1", "Sales", "Cab Co", "5001", 2000.5), posting("L2", "Plant", "Fix It", "6801", 2100.5)]
    examination = examined(ROWS + late)
    assert verdicts_by_row(listed(examination, typed(work, {0: BOOKS_RIGHT, 1: BOOKS_RIGHT}))).keys() >= {90, 91}
    confirmed = verdicts_by_row(listed(examination, typed(work, {0: PREDICTION_RIGHT, 1: PREDICTION_RIGHT})))
    assert 90 in confirmed and 91 not in confirmed


@pytest.mark.parametrize("cells", [{"Amount": 48_000.0}, {"Date": date(2022, 1, 15)}])
def test_a_far_larger_or_later_posting_is_never_confirmed_unseen(work, cells):
    late = posting("L1", "Sales", "Cab Co", "5001", 1100.5) | cells
    again = listed(examined([*ROWS, late]), typed(work, {0: PREDICTION_RIGHT}))
    assert verdicts_by_row(again) == CASE and line_of(again, 90).verdict == ""


def test_a_dropped_feature_neither_widens_a_verdict_nor_doubles_its_rule():
    history = rows_of(2020) + [posting(f"A{n}", "Admin", "Cab Co", "6604", 900.0 + n) for n in range(12)]
    rows = [*ROWS, posting("A", "Admin", "Cab Co", "5001", 950.0)]
    review = typed(listed(examined(rows, history)), {0: {"verdict": PREDICTION_RIGHT, "scope": ALWAYS}})
    rules = {rule.signature() for rule in own_rules(review.lines)}
    for features in (["Supplier"], ["Supplier"], ["Department", "Supplier"]):
        again = listed(examined(rows, history, features=features), review)
        review = typed(again)
        assert verdicts_by_row(again) == CASE
        assert {rule.signature() for rule in own_rules(review.lines)} <= rules
    assert len(own_rules(review.lines)) == 1


def test_an_added_feature_does_not_split_a_decided_case():
    rows, history = ([row | {"Site": f"S{n % 2}"} for n, row in enumerate(one)] for one in (ROWS, rows_of(2020)))
    review = typed(listed(examined(rows, history)), {0: {"verdict": PREDICTION_RIGHT, "scope": ALWAYS}})
    again = listed(examined(rows, history, features=["Department", "Supplier", "Site"]), review)
    assert verdicts_by_row(again) == CASE and again.figures() == {"cases": 2, "rows": 4}
    assert [list(rule.conditions) for rule in own_rules(again.lines)] == [["Department", "Supplier"]]


def test_auditing_another_column_for_one_run_leaves_the_verdicts_as_they_were(examination, work):
    roles = {"account": "Department", "features": ["Supplier"]}
    review = typed(work, {0: {"verdict": PREDICTION_RIGHT, "scope": ALWAYS}})
    by_department = ledger(ROWS, **roles)
    turned, errors = register(by_department, review, account="Department").taught(by_department, "2021", False)
    assert turned.account.cells() == [row["Department"] for row in ROWS] and errors == 3
    other = listed(examined(ROWS, **roles), review)
    assert set(statuses(other).values()) == {"column not audited"} and not other.asked
    back = listed(examination, typed(other))
    assert (verdicts_by_row(back), statuses(back)) == (CASE, {})
    assert line_of(back, 0).typed.scope == ALWAYS


def test_a_renamed_account_column_is_still_the_account(work):
    def renamed(rows):
        return [{"GL" if name == "Account" else name: cell for name, cell in row.items()} for row in rows]

    again = listed(examined(renamed(ROWS), renamed(rows_of(2020)), account="GL"), typed(work, {0: PREDICTION_RIGHT}))
    assert verdicts_by_row(again) == CASE


@pytest.mark.parametrize(
    ("verdict", "account", "allows"),
    [(PREDICTION_RIGHT, "6601", False), (BOOKS_RIGHT, "5001", True), (RULE_UNCLEAR, "5001", True)],
)
def test_always_makes_one_rule_that_names_its_column(work, verdict, account, allows):
    (rule,) = own_rules(typed(work, {3: {"verdict": verdict, "scope": ALWAYS}}).lines)
    assert (rule.column, rule.account, rule.allows) == ("Account", account, allows)
    assert rule.conditions == {"Department": "Sales", "Supplier": "Cab Co"}


@pytest.mark.parametrize(
    "entry", [{"verdict": QUERIED, "scope": ALWAYS}, {"verdict": BOOKS_RIGHT, "scope": WHOLE_CASE}]
)
def test_nothing_else_makes_a_rule(work, entry):
    assert own_rules(typed(work, {3: entry}).lines) == []


def test_what_cannot_be_acted_on_is_reported(examination, work):
    review = typed(work, {0: "OK", 1: {"verdict": PREDICTION_RIGHT, "scope": "all", "correct_account": 6801}})
    notes = "\n".join(one.note for one in listed(examination, review).objections)
    assert 'ledger row 2: the verdict "OK" is not in the list' in notes
    assert 'ledger row 3: the scope "all" is not in the list' in notes and "Fill in CORRECT_ACCOUNT" in notes


def test_a_likely_misposting_that_is_still_open_is_not_learned(work):
    review = typed(work, {0: QUERIED, 3: {"verdict": BOOKS_RIGHT, "scope": THIS_ROW}, 1: PREDICTION_RIGHT})
    learned, corrections = register(ledger(ROWS), review).taught(ledger(ROWS), "2021", withhold_open=True)
    assert ([learned.account[row] for row in (0, 3, 6, 1)], corrections) == (["", "5001", "", "5001"], 1)
    later = listed(examined(rows_of(2022)), typed(work))  # the same sheet, rolled over
    learned, _ = register(later.ledger, typed(later)).taught(ledger(ROWS), "Last year", withhold_open=True)
    assert [row for row in range(len(ROWS)) if learned.account[row] == ""] == [0, 1, 3, 6]
