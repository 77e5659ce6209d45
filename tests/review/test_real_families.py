"""Families of errors in public books whose bookkeepers later corrected them. Run with -m slow -s for the figures."""

import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

from fpa_xl.review import identity
from fpa_xl.review.families import FAMILY
from fpa_xl.review.terms import PREDICTION_RIGHT, THIS_ROW
from tests.ledgers import SHARED, needs_shared
from tests.review.making import examined, listed, typed


def period(folder, name, meta):
    table = pd.read_csv(folder / f"{name}.csv.gz", dtype=str, keep_default_na=False)
    days = pd.to_datetime(table[meta["date"]]).dt.date if meta["date"] else date(2020, 1, 1)
    return table.assign(Date=days, Amount=pd.to_numeric(table[meta["amount"]])).to_dict("records")


def families(folder):
    """For each real case of several rows: its other rows, and how many are listed before and after one is confirmed."""
    meta = json.loads((folder / "meta.json").read_text(encoding="utf-8"))
    errors = pd.read_csv(folder / "corrected.csv", dtype={"right": str}).query("kind == 'error'")
    cases = [case for _, case in errors.groupby("case") if len(case) > 1]
    if not cases:
        return
    roles = {"features": meta["features"], "texts": meta["text"], "id": meta["id"]}
    examination = examined(period(folder, "current", meta), period(folder, "history", meta), **roles)
    ledger, first = examination.audit.judgement.ledger, listed(examination)
    for case in cases:
        found, added = [], []
        for row, right in zip(case.row, case.right):  # each in turn is the one that is confirmed
            reached = listed(examination, sampled=[identity.recorded(ledger, np.array([row]))])
            verdict = {"verdict": PREDICTION_RIGHT, "scope": THIS_ROW, "correct_account": right}
            work = listed(examination, typed(reached, {row: verdict}))
            found.append(case.row[case.row != row].isin(work.rows).sum())
            added.append(len(set(work.rows) - set(first.rows) - {row}))
        others = len(case) - 1
        before = case.row.isin(first.rows).mean() * others
        yield {"others": others, "before": before, "after": np.mean(found), "added": max(added)}


@pytest.mark.slow
@needs_shared
def test_confirming_one_row_of_a_real_case_lists_half_of_the_others():
    cases = pd.DataFrame(
        case for folder in sorted((SHARED / "data" / "corrected").iterdir()) for case in families(folder)
    )
    by_case = cases[["before", "after"]].div(cases.others, axis=0).mean()
    by_row = cases[["before", "after"]].sum() / cases.others.sum()
    print(cases.round(1), pd.DataFrame({"by case": by_case, "by row": by_row}).round(3), sep="\n")
    assert by_case.after >= 0.5 and by_row.after >= 0.5 and cases.added.max() <= FAMILY
