import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import fpa_xl
from fpa_xl.core.column import Column
from fpa_xl.core.ledger import Ledger
from fpa_xl.model.evaluation import on_random_rows
from fpa_xl.model.history import history_of
from fpa_xl.model.policy import OwnRule, Policy
from fpa_xl.model.precedent import Precedent
from fpa_xl.model.tree import grow
from tests.scoring.making import Row, auditor, ledger


def test_the_folded_rules_predict_what_scikit_learn_does():
    rng = np.random.default_rng(0)
    sizes = [3, 8, 60, 2]
    codes, asked = (np.column_stack([rng.integers(low, size, 2000) for size in sizes]) for low in (0, -1))
    account = (codes[:, 2] + codes[:, 0] * rng.integers(0, 2, 2000)) % 7
    precedent, _ = Precedent.of(list(codes.T), account, np.ones(2000), range(4))
    tree = grow(precedent, precedent.count, range(4))

    def one_hot(rows):
        from scipy.sparse import csc_matrix

        return csc_matrix(np.hstack([rows[:, [n]] == np.arange(size) for n, size in enumerate(sizes)]).astype("f4"))

    expected = DecisionTreeClassifier(random_state=0).fit(one_hot(codes), account).predict(one_hot(asked).tocsr())
    assert (tree.predict(asked) == expected).all()
    conditions = tree.conditions()
    first_that_fits = [
        next(n for n, rule in enumerate(conditions) if all(row[f] == v for f, v in rule)) for row in asked[:200]
    ]
    assert first_that_fits == tree.rules(asked[:200]).tolist() and max(map(len, conditions)) <= 4


ROW = st.tuples(
    st.sampled_from(["a", "A ", "b", "c", ""]),
    st.sampled_from("xyz"),
    st.sampled_from([5.5, -5.5, 80.0]),
    st.sampled_from("123"),
)
COLUMNS = ["Department", "Item", "Amount", "Account"]


@given(
    st.lists(ROW, min_size=2, max_size=60), st.lists(ROW, min_size=1, max_size=20), st.randoms(use_true_random=False)
)
def test_the_order_of_rows_and_columns_never_matters(history, current, rng):
    def audit(*periods):
        model = fpa_xl.train(
            periods[0], "Account", features=[c for c in periods[0] if c in COLUMNS[:2]], amount="Amount"
        )
        result = model.audit(periods[1])[[*COLUMNS, "PREDICTED_ACCOUNT", "FINDING", "RISK"]]
        return sorted(
            map(tuple, result.assign(Department=result["Department"].str.lower().str.strip()).to_numpy().tolist())
        )

    frames = [pd.DataFrame(rows, columns=COLUMNS) for rows in (history, current)]
    shuffled = [frame.loc[rng.sample(range(len(frame)), len(frame)), rng.sample(COLUMNS, 4)] for frame in frames]
    assert audit(*frames) == audit(*shuffled)


def wide_history(rows, suppliers, accounts):
    rng = np.random.default_rng(0)
    supplier = rng.integers(0, suppliers, rows)
    account = np.where(rng.random(rows) < 0.02, rng.integers(0, accounts, rows), supplier % accounts)
    features = {"Supplier": Column.of_array(supplier), "Department": Column.of_array(rng.integers(0, 3, rows))}
    return history_of([Ledger.plain("2020", Column.of_array(account), features)], Policy())


@pytest.mark.parametrize("shape", [(60_000, 12_000, 40), (10_000, 5_000, 5_000)])
def test_a_history_too_wide_for_the_tree_is_learned_and_tested_without_one(shape):
    history = wide_history(*shape)
    quality = on_random_rows(history)
    assert not history.model("Account").has_tree
    assert not quality.by_tree and quality.accuracy > 0.4 and quality.support.sum() == shape[0] // 5


def test_a_tree_that_was_put_off_is_the_same_tree_and_agrees_on_known_businesses(monkeypatch):
    history = wide_history(1_500, 300, 20)
    at_once = history.model("Account")
    monkeypatch.setattr(Precedent, "tree_is_cheap", property(lambda _: False))
    put_off = history.model("Account").with_rules(Policy([OwnRule({"Supplier": "new"}, "X")]))
    assert at_once.has_tree and not put_off.has_tree
    assert put_off.with_tree().tree.conditions() == at_once.tree.conditions()
    assert (put_off.decide(history.ledgers[0]) == at_once.decide(history.ledgers[0])).all()


def test_a_tree_is_grown_once_and_only_when_it_is_read(monkeypatch):
    grown = []
    monkeypatch.setattr("fpa_xl.model.history.grow", lambda *arguments: grown.append(1) or grow(*arguments))
    rows = [Row("Sales", "Acme", "6601"), Row("Plant", "Bolt", "5001")]
    judge = auditor(rows * 10)
    assert judge.predict(ledger(rows)).cells() == ["6601", "5001"] and not grown
    assert judge.model.tree is judge.model.with_rules(Policy()).tree and len(grown) == 1
