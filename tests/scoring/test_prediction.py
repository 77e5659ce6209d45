"""The one predicted account, its confidence, the other suggestions and the reason."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Column
from fpa_xl.core.party import party_key, stable_part
from fpa_xl.model.policy import OwnRule, Policy
from tests.scoring.making import LIKELY, Row, audited, auditor, by_itself, invented, ledger, table

TAXI = Row("Sales", "Acme", "6601", "taxi to airport", 30)
HOTEL = Row("Sales", "Acme", "6603", "hotel night", 900)
REPAIR = Row("Plant", "Bolt", "5001", "机器修理", 200)
AMAZON = Row("Office", "Amazon UK Ltd", "6801", "paper", 20)
HISTORY = [TAXI, TAXI, HOTEL, REPAIR, AMAZON] * 20


def predicted(*rows, history=HISTORY, **method):
    return auditor(history, **method).predict(ledger(rows)).cells()


def test_amounts_and_words_tell_the_accounts_of_one_business_apart():
    rows = [Row("Sales", "Acme", amount=28), Row("Sales", "Acme", amount=850), Row("Sales", "Acme", text="hotel")]
    assert predicted(*rows) == ["6601", "6603", "6603"]


def test_the_tree_alone_gives_a_business_its_usual_account():
    assert predicted(HOTEL, tree_only=True) == ["6601"]
    found = audited(HISTORY, [HOTEL], tree_only=True).iloc[0]
    assert (found.PREDICTED_ACCOUNT, found.FINDING) == ("6601", "unclear rule") and found.CONFIDENCE < 0.5


def test_words_place_a_new_supplier_and_the_reason_cites_them():
    rows = [Row("IT", "New", text=text) for text in ("late taxi", "hotel \ud83d, 2 nights", "修理")]
    found = audited(HISTORY, rows)
    assert found.PREDICTED_ACCOUNT.tolist() == ["6601", "6603", "5001"]
    assert found.REASON[0].startswith('New is new. Rows that mention "taxi" go to 6601 (40 of 40 in 2020)')


def test_the_other_amounts_of_a_voucher_tell_a_tax_from_a_fee():
    def invoice(n, net):
        lines = (("Fee", net), ("Tax", net / 5))
        return [Row("Legal", "Firm", account, amount=amount, day=n, voucher=n) for account, amount in lines]

    sizes = np.random.default_rng(0).uniform(1, 12, 120)
    rows = [line for n, size in enumerate(sizes) for line in invoice(n, 2**size)]
    assert predicted(*rows[200:], history=rows[:200]) == ["Fee", "Tax"] * 20


@pytest.mark.parametrize("spelling", ["Amazon UK Ltd.", "AMAZON.CO.UK", "amazon u.k. limited", "Amazon UK 4421 03JAN"])
def test_a_supplier_is_known_by_any_spelling(spelling):
    found = audited(HISTORY, [Row("Office", spelling, "5001")]).iloc[0]
    assert (found.PREDICTED_ACCOUNT, found.FINDING) == ("6801", LIKELY)
    assert found.REASON == "Rows for Amazon UK Ltd go to 6801 (20 of 20 in 2020)."


def test_names_that_differ_stay_apart():
    names = ["Shop 1", "Shop 2", "Co", "Co-op", "1.10", "11.0", "Amazon", "Amazon Web Services"]
    assert len(set(map(party_key, names))) == len(names)


@pytest.mark.parametrize(
    ("text", "stable"),
    [
        ("CARD 4421 ESSO YORK 01JAN", "CARD ESSO YORK"),
        ("Cabwell - Slip 175021 on 07 September 2025", "Cabwell - Slip on"),
        ("May Gurney, March 3", "May Gurney,"),
        ("AMAZON.CO.UK*R8RBE", "AMAZON.CO.UK"),
        ("INV4641", "INV"),
        ("4641", "4641"),
    ],
)
def test_the_stable_part_of_a_bank_text(text, stable):
    assert stable_part(text) == stable


def test_an_even_split_with_nothing_to_tell_it_by_keeps_its_usual_account():
    history = [Row("HR", "Coach", "Training" if day < 6 else "Travel", day=day) for day in range(10)]
    found = audited([*history, *[REPAIR] * 30], [Row("HR", "Coach", "Training"), Row("HR", "Coach", "Travel")])
    assert found.FINDING.tolist() == ["agrees", "unclear rule"]
    assert (
        found.REASON[1]
        == "Rows for Coach go to several accounts, most often to Training (6 of 10 in 2020); 4 went to Travel."
    )
    assert 0.3 < found.CONFIDENCE[0] < 0.8


def test_a_reason_names_the_columns_that_like_rows_share():
    def wide(rows, name):
        plain = ledger(rows, name)
        further = {heading: Column.constant("x", len(rows)) for heading in ("Fund", "Site", "Team")}
        return replace(plain, features=plain.features | further)

    history = [Row("Sales", "Acme", "6601"), Row("Plant", "Acme", "5001"), Row("Sales", "Bolt", "5001")] * 20
    (reason,) = table(auditor(wide(history, "2020")).audit(wide([Row("Sales", "Acme", "5001")], "2021"))).REASON
    assert reason == "Rows for Acme with the same Department, Fund and 2 other columns go to 6601 (20 of 20 in 2020)."


@pytest.mark.parametrize("moved", [8, 15, 40])
def test_a_changed_practice_is_told_in_one_turn(moved):
    found = audited([*HISTORY, *[Row("HR", "Lab", "7001")] * 12], [Row("HR", "Lab", "6601")] * moved)
    assert found.REASON[0] == f"Rows for Lab go to 7001 (12 of 12 in 2020), but now {moved} of {moved} go to 6601."


def test_a_row_like_nothing_is_not_presented_as_safe():
    stranger = Row("Legal", "Unheard Of", text="zzz")
    found = audited(HISTORY, [stranger._replace(account=predicted(stranger)[0])]).iloc[0]
    assert (found.FINDING, found.MISMATCH) == ("new business", False)
    assert found.CONFIDENCE < 0.5 and "guess" in found.REASON


def test_uncoded_rows_get_the_answers_of_the_functions_and_confidence_holds():
    history, _ = invented(2000)
    rows, right = invented(400, seed=2, first_day=360)
    rows = [row._replace(voucher="", account="") for row in rows]
    learner = auditor(history)
    found = table(learner.audit(ledger(rows)))
    suggestions = learner.suggest(ledger(rows), 20)
    assert learner.predict(ledger(rows)).cells() == found.PREDICTED_ACCOUNT.tolist()
    assert [learner.predict(ledger([row]))[0] for row in rows[:50]] == found.PREDICTED_ACCOUNT[:50].tolist()
    assert suggestions.confidence[:, 0].round(2).tolist() == found.CONFIDENCE.tolist()
    assert np.nansum(suggestions.confidence, axis=1).max() <= 1 + 1e-9
    is_right = right == found.PREDICTED_ACCOUNT
    assert is_right.mean() > 0.97 and is_right[found.CONFIDENCE >= 0.9].mean() > 0.98


def test_an_own_rule_stands_alone_and_a_forbidden_account_is_never_named():
    rules = [OwnRule({"Supplier": "Bolt"}, "5999"), OwnRule({"Supplier": "Acme"}, "6603", never=True)]
    learner = auditor(HISTORY, Policy(rules))
    found = learner.suggest(ledger([REPAIR, HOTEL]), 4)
    named = [[learner.model.accounts.labels[code] for code in row if code >= 0] for row in found.account]
    assert named[0] == ["5999"] and found.confidence[0, 0] == 1
    assert named[1][0] == "6601" and "6603" not in named[1]
    assert table(learner.audit(ledger([HOTEL]))).REASON[0] == "Your own rule 2 forbids 6603 here."


def test_a_likely_misposting_of_a_new_business_goes_where_the_period_puts_it():
    rows = [Row("Sales", "Newco", "5001", "gear", 77)] * 30 + [Row("Sales", "Newco", "6801", "gear", 77)]
    found = audited(HISTORY, rows).iloc[-1]
    assert (found.FINDING, found.PREDICTED_ACCOUNT) == (LIKELY, "5001")
    assert found.REASON.endswith("Rows for Newco go to 5001 (30 of 30 others on this sheet).")


def test_in_a_sheet_that_is_its_own_history_no_row_vouches_for_itself():
    lone = Row("Sales", "Cabs", text="taxi home", amount=31)
    found = [by_itself([*HISTORY, lone._replace(account=account)]).iloc[-1] for account in ("5001", "6601", "9999")]
    assert len({(row.PREDICTED_ACCOUNT, row.CONFIDENCE) for row in found}) == 1


def test_reasons_name_accounts_as_the_chart_does():
    rows = replace(ledger([REPAIR]), chart=Chart([("5001", "Repairs")]))
    assert table(auditor(HISTORY).audit(rows)).REASON[0] == "Rows for Bolt go to 5001 Repairs (20 of 20 in 2020)."


def test_no_rows_get_no_answers():
    nothing = ledger([TAXI]).take(slice(0))
    learner = auditor(HISTORY)
    assert learner.predict(nothing).cells() == [] and learner.suggest(nothing).account.shape == (0, 3)
    assert table(learner.audit(nothing)).empty


def test_predicting_does_not_wait_for_scikit_learn():
    code = "import sys, fpa_xl.scoring.audit; print('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "False"


def test_a_banks_own_words_are_no_part_of_a_name_and_a_new_supplier_is_neither_sure_nor_suspect():
    shops = {"Amazon UK Ltd": "Office", "British Gas": "Heat", "Esso": "Fuel", "Tesco": "Food", "Ringgo": "Parking"}
    history = [Row("DEB", f"{shop} CD", account, day=day) for day in range(40) for shop, account in shops.items()]
    rows = [Row("DEB", "AMAZON.CO.UK*2K4", "Fuel"), Row("DEB", "British Telecom CD"), Row("DEB", "Halfords CD", "Heat")]
    found = audited(history, rows)
    assert (found.FINDING[0], found.PREDICTED_ACCOUNT[0]) == (LIKELY, "Office")
    assert found.CONFIDENCE[1] < 0.9
    assert found.FINDING[2] == "new business" and found.RISK[2] < 0.25
