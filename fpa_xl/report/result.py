"""All that one audit found, as the sheets and the fronts report it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fpa_xl.engine import findings as f
from fpa_xl.engine.audit import Audit
from fpa_xl.engine.cases import money
from fpa_xl.engine.evaluation import Quality
from fpa_xl.report.page import Run, counted, sums
from fpa_xl.tables.parsing import Parsed, Reading
from fpa_xl.tables.roles import Roles


@dataclass(frozen=True, eq=False)
class Result:
    audit: Audit
    parsed: Parsed
    roles: Roles
    reading: Reading
    random_test: Quality | None
    latest_test: Quality | None
    notes: Sequence[str]
    control_total: float | None
    materiality: float
    run: Run

    @property
    def amount_total(self) -> float | None:
        return round(float(pd.Series(self.parsed.ledger.amount).sum()), 6) if self.roles.amount else None

    def figures(self) -> dict[str, Any]:
        roles = self.roles
        columns = {"account": roles.account, "features": list(roles.features), "text": list(roles.text)}
        return row_figures(self.audit.judgement, self.parsed) | {
            "amount_total": self.amount_total,
            "holdout_accuracy": self.random_test and round(self.random_test.accuracy, 4),
            "columns": columns
            | {r: getattr(roles, r) or None for r in ("amount", "date", "id")}
            | {"ignored": roles.ignored()},
            "notes": list(self.notes),
        }


def row_figures(judgement: f.Judgement, parsed: Parsed) -> dict[str, Any]:
    return {
        "rows": len(judgement.ledger),
        "set_aside": int((~parsed.kept).sum()),
        "mismatches": int(judgement.mismatch.sum()),
        "findings": judgement.counts(),
    }


def cases_in(judgement: f.Judgement, finding: int) -> int:
    rows = judgement.finding == finding
    return len(np.unique(judgement.facts.period.business[rows].astype(np.int64) << 32 | judgement.booked[rows] + 1))


def what_to_do(judgement: f.Judgement) -> str:
    counts, ledger, sentences = judgement.counts(), judgement.ledger, []
    likely = judgement.finding == f.LIKELY
    if likely.any():
        worth = sums(money(ledger.currency.take(likely), np.abs(ledger.amount[likely])))
        cases = counted(cases_in(judgement, f.LIKELY), "case")
        sentences.append(
            f"{counted(int(likely.sum()), 'likely misposting')}{f', worth {worth},' if worth else ''} in {cases}."
        )
    else:
        sentences.append("No likely mispostings.")
    for finding, words in (
        (f.BREAKS_RULE, "against your own rules"),
        (f.UNREADABLE, "unreadable"),
        (f.UNCODED, "with no account yet"),
    ):
        if rows := counts[f.FINDINGS[finding]]:
            sentences.append(f"{counted(rows, 'row')} {words}.")
    return " ".join(sentences)


def agreement(judgement: f.Judgement) -> str:
    compared, differing = int(judgement.compared.sum()), int(judgement.mismatch.sum())
    if not compared:
        return "No row has an account to compare with its prediction."
    return (
        f"{compared - differing:,} of {compared:,} rows ({1 - differing / compared:.2%}) are booked to the predicted "
        f"account; {differing:,} {'is' if differing == 1 else 'are'} not."
    )
