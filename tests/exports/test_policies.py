"""Rules with amounts, words, patterns and "never" give the same accounts in Python, the formula and the query."""

import random
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from fpa_xl.books.files.opening import open_book
from fpa_xl.core.column import Column
from fpa_xl.core.ledger import Ledger
from fpa_xl.exports.formula import with_formula
from fpa_xl.exports.query import query
from fpa_xl.model.history import history_of
from fpa_xl.model.model import AccountModel
from fpa_xl.model.policy import OwnRule, Policy, value_or_pattern
from fpa_xl.model.tree import Tree
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.output import apply
from fpa_xl.scoring.situations import CodedPeriod, Situations
from fpa_xl.sheets.layout.sheet import Change
from tests.exports.formulas import by_formula
from tests.ledgers import write_book

ROLES = Roles(account="Account", features=[])

HEADER = ["Date", "Department", "Supplier", "Memo", "Note", "Debit", "Credit", "Account"]
SUPPLIERS = [
    "Amazon EU",
    "AMAZON*MKTP",
    "Not amazon",
    "50% off",
    "50 pc off",
    "a_b",
    "axb",
    "Straße 1",
    "c\\d!",
    "[x]?",
]
TEXTS = [
    "2 Laptops",
    "laptop, bag",
    "Import VAT/duty",
    "private",
    "docking  station",
    "购买电脑两台",
    "it's a gift!",
    "",
]
ACCOUNTS = ["0400", "6100", "6110", "6600", "7000"]
PATTERNS = ["amazon*", "*AMAZON", "amazon~**", "50%*", "a_*", "strasse*", "*\\d!", "[x]?*", "*o*f", "a_b", "[x]?"]
WORDS = ["laptop", "laptop*", "vat; gift", "docking station", "电脑"]
JANUARY = 18628  # 2021-01-01


@dataclass
class Case:
    model: AccountModel
    rows: list
    expected: list


def random_row(rng):
    amount = rng.choice([None, 99.99, 100.0, 4999.99, 5000.0, -5000.0, 12000.5])
    sides = rng.choice([(amount, None), (None, amount)])
    day = rng.choice([None, date(2021, 1, 1) + timedelta(rng.choice([0, 99, 100, 200]))])
    names = rng.choice(["IT", "Sales", ""]), rng.choice(SUPPLIERS), rng.choice(TEXTS), rng.choice(TEXTS)
    return [day, *names, *sides, rng.choice(ACCOUNTS)]


def random_rule(rng):
    def sometimes(**options):
        return {name: rng.choice(values) for name, values in options.items() if rng.random() < 0.35}

    conditions = sometimes(Department=["IT", ""], Supplier=PATTERNS) | rng.choice([{}, {}, sometimes(Memo=["*p*", ""])])
    asked = sometimes(since=[JANUARY + 100], amount_from=[100, 5000], amount_to=[5000], words=WORDS)
    never = rng.random() < 0.5
    account = value_or_pattern(rng.choice([*ACCOUNTS, "61*" if never else "only here"]))
    return OwnRule({name: value_or_pattern(v) for name, v in conditions.items()}, account, never=never, **asked)


def as_ledger(rows):
    day, department, supplier, memo, note, debit, credit, account = zip(*rows)
    features = {"Department": Column.of(department), "Supplier": Column.of(supplier)}
    return replace(
        Ledger.plain("2020", Column.of(account), features),
        texts={"Memo": Column.of(memo), "Note": Column.of(note)},
        day=np.array([np.nan if one is None else (one - date(1970, 1, 1)).days for one in day], float),
        amount=np.array([-b if b else a for a, b in zip(debit, credit)], float),
    )


@pytest.fixture(params=range(3))
def case(request):
    rng = random.Random(request.param)
    history, rows = ([random_row(rng) for _ in range(size)] for size in (60, 200))
    policy = Policy([random_rule(rng) for _ in range(12)])
    model = history_of([as_ledger(history)], policy).model("Account", "Date", HEADER, ["Debit", "Credit"])
    found = Situations.of(model, CodedPeriod.of(as_ledger(rows), model, model.accounts))
    assert found.ruling.bars.any() and found.decided.any()
    predicted = found.predicted[found.of_row]
    return Case(model, rows, [model.accounts.labels[code] if code >= 0 else "" for code in predicted])


def frame_of(rows):
    frame = pd.DataFrame(rows, columns=HEADER)
    return frame.assign(Date=[day and day.isoformat() for day in frame["Date"]], Memo=frame["Memo"].replace("", None))


def test_the_formula(case, tmp_path):
    cells = [["" if cell is None else cell for cell in row] for row in case.rows]
    path = write_book(tmp_path / "book.xlsx", {"2021": [HEADER, *cells]})
    apply(BookContents(open_book(path)), with_formula(Change(), case.model))
    assert by_formula(path, "A", "H", range(2, len(cells) + 2)) == case.expected


def test_the_query(case, database):
    answers = database.answers(frame_of(case.rows), query(case.model, database.dialect, "ledger", ROLES))
    assert answers == [(account or None, account != row[-1]) for account, row in zip(case.expected, case.rows)]


def depth(node):
    return max((depth(child) for child in node.iter_expressions()), default=0) + isinstance(node, exp.Case)


def as_duckdb(t_sql):
    """No SQL Server is at hand, so its query is translated back."""

    def plain(node):
        if isinstance(node, exp.Case) and isinstance(node.args["ifs"][0].args["true"], exp.NumberToStr):
            return node.args["default"]  # DuckDB has no CONVERT styles, and its CAST keeps a float's digits
        if isinstance(node, exp.National):
            return exp.Literal.string(node.this)
        if isinstance(node, exp.Cast) and node.to.is_type("bit"):
            return exp.cast(node.this.transform(plain), "boolean")
        return node.this.transform(plain) if isinstance(node, exp.Collate) else node

    return t_sql.transform(plain).sql("duckdb").replace(" + ", " || ").replace("FLOAT", "DOUBLE")


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
def test_t_sql_has_unicode_texts_and_no_column_of_truth_values(case, database):
    parsed = sqlglot.parse_one(query(case.model, "tsql", "ledger", ROLES), "tsql")
    assert all(literal.this[:4] == "2021" for literal in parsed.find_all(exp.Literal) if literal.is_string)
    assert not any(isinstance(one.unalias(), exp.Predicate) for s in parsed.find_all(exp.Select) for one in s.selects)
    answers = database.answers(frame_of(case.rows), as_duckdb(parsed))
    assert [account or "" for account, _ in answers] == case.expected


@pytest.mark.parametrize("database", ["duckdb"], indirect=True)
def test_a_tree_of_many_features_nests_no_deeper_than_sql_server_allows(database):
    rows = [["y"] * size + ["n"] * (14 - size) for size in range(15)]
    frame = pd.DataFrame(rows, columns=[f"F{n}" for n in range(14)]).assign(Account=[f"A{n}" for n in range(15)])
    features = {name: Column.of(frame[name]) for name in frame.columns[:-1]}
    model = history_of([Ledger.plain("2020", Column.of(frame["Account"]), features)], Policy()).model("Account")
    # Each rule is the one exception of the next: "y" in one more feature.
    chain = Tree(
        parent=np.array([*range(1, 15), -1]),
        feature=np.arange(13, -2, -1),
        value=np.array([1] * 14 + [-1]),
        account=model.accounts.codes(Column.of(frame["Account"]))[::-1],
    )
    model = replace(model, grown=lambda: chain)
    assert (
        max(map(len, model.tree.conditions()))
        > 10
        >= depth(sqlglot.parse_one(query(model, "tsql", "t", ROLES), "tsql"))
    )
    assert database.answers(frame, query(model, "duckdb", "ledger", ROLES)) == [
        (name, False) for name in frame["Account"]
    ]
