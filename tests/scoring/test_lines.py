"""Counter lines, parties under several spellings, mistyped accounts, and what a calling program is left with."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fpa_xl.core.column import Column
from fpa_xl.core.party import numbered_names, party_key, payee_in
from fpa_xl.model.history import history_of
from fpa_xl.model.policy import OwnRule, Policy
from fpa_xl.scoring.estimate import network
from fpa_xl.scoring.estimate.estimator import examples_of
from fpa_xl.scoring.estimate.likeness import GroupCounts
from fpa_xl.scoring.judging import is_mistyped
from tests.scoring.making import LIKELY, Row, audited, auditor, by_itself, invented, ledger, table

COSTS = {"Cabs": "Travel", "Bolt": "Repairs", "Inkwell": "Office", "Volt": "Energy"}
COUNTERS = ("VAT", "Payables", "Bank")


def bills(suppliers=COSTS, times=30, first_day=0):
    rng = np.random.default_rng(first_day)
    return [
        Row("Plant", supplier, account, amount=round(rng.uniform(20, 400), 2), day=first_day + 12 * n)
        for n in range(times)
        for supplier, account in suppliers.items()
    ]


def journal(name, first_day, first_cost=""):
    """Each bill with its tax and its payment. The first bill's cost may go to another account."""
    rows = []
    for n, bill in enumerate(bills(first_day=first_day)):
        tax = round(bill.amount / 5, 2)
        gross = bill.amount + tax
        cost = first_cost if first_cost and n == 0 else bill.account
        lines = [(cost, bill.amount), ("VAT", tax), ("Payables", -gross), ("Payables", gross), ("Bank", -gross)]
        rows += [
            bill._replace(account=a, amount=money, voucher=2 * n + (at > 2)) for at, (a, money) in enumerate(lines)
        ]
    is_counter = np.isin([row.account for row in rows], COUNTERS)
    return replace(ledger(rows, name), voucher=np.array([row.voucher for row in rows]), counter=is_counter)


@pytest.mark.parametrize("account", COUNTERS)
def test_a_cost_on_a_counter_account_is_found_and_ordinary_counter_lines_stay_quiet(account):
    found = table(auditor(journal("2020", 0)).audit(journal("2021", 365, account)))
    assert (found.FINDING[0], found.PREDICTED_ACCOUNT[0]) == (LIKELY, "Travel")
    assert set(found.FINDING[1:]) == {"agrees"} and not found.MISMATCH[1:].any() and found.RISK[1:].max() < 0.05


def test_the_tree_and_own_rules_say_nothing_of_counter_lines():
    learner = auditor(journal("2020", 0), Policy([OwnRule({"Supplier": "Cabs"}, "Travel")]))
    assert set(learner.model.accounts.labels) == set(COSTS.values())
    assert set(table(learner.audit(journal("2021", 365))).FINDING) == {"agrees"}


def test_one_slip_under_another_spelling_is_outweighed_and_found():
    history = [*bills(), Row("Plant", "INKWELL.CO.UK", "Travel", amount=50, day=100)]
    found = audited(history, [history[-1]._replace(day=400), history[-1]._replace(account="Office", day=401)])
    assert found.PREDICTED_ACCOUNT.tolist() == ["Office"] * 2 and found.MISMATCH.tolist() == [True, False]
    assert by_itself(history).FINDING.iloc[-1] == LIKELY


def test_a_rule_holds_for_every_spelling_of_its_party():
    history = [*bills(), Row("Plant", "Cabs Ltd", "Travel")]
    rows = [Row("Plant", spelling, "Travel") for spelling in ("Cabs", "Cabs Ltd", "CABS LIMITED")]
    found = audited(history, rows, Policy([OwnRule({"Supplier": "Cabs plc"}, "Taxis")]))
    assert set(found.FINDING) == {"breaks own rule"}


def test_chinese_legal_forms_are_no_part_of_a_name():
    assert (
        len({party_key(f"广州白云纸业{form}") for form in ("", "公司", "有限公司", "股份有限公司", "有限责任公司")})
        == 1
    )


def test_a_number_that_recurs_is_part_of_the_name_and_a_receipt_number_is_not():
    numbered = numbered_names(Column.of(["GIRO 55501234"] * 4 + [f"ESSO {900100 + n}" for n in range(4)]))
    texts = ["GIRO 55501234", "Giro 66609876 3 JAN", "ESSO 900100", "ESSO 123456"]
    assert [payee_in(text, numbered) for text in texts] == ["GIRO 55501234", "Giro 66609876", "ESSO", "ESSO"]


@pytest.mark.parametrize(
    ("typed", "meant", "expected"),
    [
        ("6150", "6510", True),
        ("65100", "6510", True),
        ("6511", "6510", False),
        ("expenses:stationary", "expenses:stationery", True),
        ("expenses:operating:rent", "expenses:operating:food", False),
        ("events 2025", "events 2024", False),
    ],
)
def test_mistyped_accounts(typed, meant, expected):
    assert is_mistyped(typed, meant) == expected


def test_a_mistyped_account_is_risky_and_the_reason_names_the_right_one():
    found = audited(bills(), [Row("Plant", "Bolt", "Repiars", amount=90, day=400)]).iloc[0]
    assert found.RISK > 0.5 and found.REASON.startswith("Repiars was not used in 2020. Did you mean Repairs?")


def test_like_slips_in_one_batch_do_not_clear_each_other():
    rows = bills(times=12, first_day=365)
    wrong = range(0, 20, 4)
    found = audited(bills(), [row._replace(account="Energy") if n in wrong else row for n, row in enumerate(rows)])
    assert np.flatnonzero(found.RISK >= 0.05).tolist() == list(wrong)


def test_money_in_on_a_cost_account_is_named():
    history = [*bills(), *(row._replace(amount=-row.amount) for row in bills({"Client": "Sales"}))]
    found = audited(history, [Row("Plant", "Client", "Repairs", amount=-120, day=400)]).iloc[0]
    assert found.FINDING == LIKELY and found.REASON.startswith("This is a credit, and Repairs had none in 2020.")


def test_a_reversal_in_a_later_file_takes_back_its_posting():
    posting = Row("Plant", "Cabs", "Accruals", amount=500)
    files = [ledger([*bills(), posting], "May"), ledger([posting._replace(amount=-500)], "June")]
    assert history_of(files, Policy()).reversed_rows == 2


def test_learning_lowers_the_risk_of_right_rows_and_raises_that_of_slips():
    learner = auditor(invented(600)[0])
    rows = learner._scorer._chosen_lines()
    rng = np.random.default_rng(0)
    examples = examples_of(
        GroupCounts.of_history(rows.take(slice(300))), rows.take(slice(300, None)), True, 300, 0.02, rng
    )
    start = [rng.normal(0, 0.05, layer.shape).astype(np.float32) for layer in network.shipped()]
    learned = network.fit(start, start, examples, rng.integers(300, size=(100, 64)), rate=5e-3, decay=0)
    chance, (of_right, of_wrong) = network.chances(learned, examples.pairs)
    assert chance[examples.pairs.asked[0]].mean() > 0.6 and np.median(of_right) < 0 < np.median(of_wrong)


def test_a_calling_program_keeps_its_threads_and_warning_filters():
    code = """
import warnings, sklearn.tree, threadpoolctl
threadpoolctl.threadpool_limits(2)
state = lambda: (list(warnings.filters), [pool["num_threads"] for pool in threadpoolctl.threadpool_info()])
before = state()
from tests.scoring.making import Row, audited
warnings.simplefilter("error")
audited([Row("A", f"S{n}", f"A{n}") for n in range(40)], [Row("A", "S1", "A2")])
del warnings.filters[0]
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_new_account_is_one_question():
    rows = [Row("Plant", f"Caterer {name}", "Canteen", amount=50, day=400) for name in "ABCDEFGH"]
    judgement = auditor(bills()).audit(ledger(rows)).judgement
    assert judgement.counts()["new account"] == 8 and judgement.worth_reading(0.9).sum() == 1


def test_a_row_in_a_holding_account_is_uncoded_and_teaches_nothing():
    def with_suspense(rows, name):
        return replace(ledger(rows, name), held=np.array([row.account == "Suspense" for row in rows]))

    waiting = bills({"Bolt": "Suspense"}, times=50)
    found = table(auditor(with_suspense(bills() + waiting, "2020")).audit(with_suspense(waiting, "2021")))
    assert set(zip(found.FINDING, found.PREDICTED_ACCOUNT)) == {("uncoded", "Repairs")}


def test_a_transposed_code_is_risky_even_in_books_that_open_new_accounts():
    history = [Row("Plant", f"S{n % 4}", f"754{n % 4}", amount=20 + n, day=2 * n) for n in range(160)]
    history += [Row("Plant", "S1", "8100", amount=90 + n, day=300 + n) for n in range(3)]
    found = audited(history, [Row("Plant", "S0", "7450", amount=75, day=400)]).iloc[0]
    assert found.RISK > 0.5 and found.PREDICTED_ACCOUNT == "7540"
