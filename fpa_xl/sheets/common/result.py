"""All that one audit found, as the sheets and the fronts report it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fpa_xl.core.column import Array
from fpa_xl.core.keys import text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import money
from fpa_xl.model.evaluation import Quality
from fpa_xl.options import Options
from fpa_xl.reading.parsing import Parsed, Reading
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.review.examination import Examination
from fpa_xl.review.inquiries import coding_cases
from fpa_xl.review.terms import MISSING_BILL
from fpa_xl.review.worklist import Worklist
from fpa_xl.scoring.audit import Audit
from fpa_xl.scoring.findings import Finding
from fpa_xl.scoring.judgement import Judgement
from fpa_xl.sheets.common.notes import reading_figures
from fpa_xl.sheets.layout.page import Run, counted, sums

# The findings that the headline counts after the likely mispostings, with the words that follow "3 rows".
HEADLINED = {
    Finding.BREAKS_RULE: "against your own rules",
    Finding.CHANGED: "of a changed practice",
    Finding.NEW_ACCOUNT: "in a new account",
    Finding.UNREADABLE: "unreadable",
    Finding.UNCODED: "with no account yet",
}


@dataclass(frozen=True, eq=False)
class Result:
    examination: Examination
    parsed: Parsed
    roles: Roles
    reading: Reading
    random_test: Quality | None
    latest_test: Quality | None
    notes: Sequence[str]
    options: Options  # with every guess filled in, so that they repeat the run
    run: Run

    @property
    def audit(self) -> Audit:
        """The account's."""
        return self.examination.audit

    @property
    def amount_total(self) -> float | None:
        """Debits less credits, counter lines included."""
        return self.parsed.amount_total if self.roles.amount else None

    def figures(self) -> dict[str, Any]:
        """For JSON, with `work_figures`."""
        roles, judgement = self.roles, self.audit.judgement
        return {
            "rows": len(judgement.ledger) + int(self.parsed.corrections.sum()),
            "set_aside": int((~self.parsed.postings).sum()),
            "mismatches": int(judgement.mismatch.sum()),
            "findings": judgement.counts(),
            "also": {heading: audit.judgement.counts() for heading, audit in self.examination.also.items()},
            "alerts": self.examination.alerts.counts(),
            "amount_total": self.amount_total,
            "holdout_accuracy": self.random_test and round(self.random_test.accuracy, 4),
            "columns": {
                "account": roles.account,
                "features": list(roles.features),
                "text": list(roles.text),
                "also": list(roles.also),
                "amount": roles.amount or None,
                "date": roles.date or None,
                "id": roles.id or None,
                "ignored": roles.ignored(),
            },
            "reading": reading_figures(self.parsed, self.roles),
            "notes": list(filter(None, [self.parsed.proof.doubt, *self.notes])),
        }

    def headline(self, work: Worklist) -> str:
        """What was found, the weightiest first."""
        judgement = self.audit.judgement
        likely = judgement.finding == Finding.LIKELY
        amount, cases = worth(judgement.ledger, likely), counted(cases_in(judgement, Finding.LIKELY), "case")
        found = f"{counted(int(likely.sum()), 'likely misposting')}{f', worth {amount},' if amount else ''} in {cases}."
        to_read = f"{counted(_cases_to_read(work), 'case')} to read, and no likely misposting."
        sentences = [found if likely.any() else to_read if work.to_read else "No likely mispostings."]
        counts = judgement.counts()
        sentences += [
            f"{counted(counts[one.label], 'row')} {words}." for one, words in HEADLINED.items() if counts[one.label]
        ]
        for heading, audit in self.examination.also.items():
            if errors := int((audit.judgement.finding == Finding.LIKELY).sum()):
                sentences.append(f"{counted(errors, 'likely error')} in {heading}.")
        alerts = {**self.examination.alerts.counts(), MISSING_BILL.alert: len(work.missing)}
        if raised := [f"{label} ({rows:,})" for label, rows in alerts.items() if rows]:
            sentences.append(f"Alerts: {', '.join(raised)}.")
        return " ".join(sentences)


def work_figures(work: Worklist, judgement: Judgement) -> dict[str, Any]:
    """What is left to do, for JSON. The money at risk is that of the rows to read, by currency."""
    rows = np.unique([line.row for line in work.to_read]).astype(int)
    return {
        "review": work.figures(),
        "to_read": _cases_to_read(work),
        "to_code": int((judgement.finding == Finding.UNCODED).sum()),
        "money_at_risk": dict(money(work.ledger.currency.take(rows), np.abs(work.ledger.amount[rows]))),
        "open_items": len(work.open_items),
        "missing": [
            {
                "party": text_of(bill.party),
                "account": text_of(bill.account),
                "usual_amount": round(bill.usual_amount, 2),
            }
            for bill in work.missing
        ],
    }


def review_notes(work: Worklist) -> Iterator[str]:
    yield from (one.note for one in work.objections)
    if left := [f"{counted(cases, 'case')} in {sheet}" for sheet, cases in work.undecided_before.items()]:
        yield f"Earlier reviews are unfinished: {', '.join(left)}. Give those verdicts there; they are not listed here."


def to_do(work: Worklist, to_code: int, review: str) -> str:
    """One line, whose counts are the review's. `review` is its sheet, or "" where none is written."""
    cases, rows = _cases_to_read(work), len({line.row for line in work.to_read})
    bills = sum(not line.is_answered for line in work.lines[work.asked : work.asked + len(work.missing)])
    on_review = [
        f"read {counted(cases, 'case')} ({counted(rows, 'row')})" if cases else "",
        f"look for {counted(bills, 'missing bill')}" if bills else "",
        f"follow up {counted(len(work.open_items), 'open item')}" if work.open_items else "",
    ]
    where = f' on the sheet "{review}"' if review else ""
    tasks = [", ".join(filter(None, on_review)) + where if any(on_review) else ""]
    tasks += [f"code {counted(to_code, 'row')}"] if to_code else []
    return f"To do: {'; '.join(filter(None, tasks))}." if any(tasks) else "Nothing is left to do."


def _cases_to_read(work: Worklist) -> int:
    return len({line.case for line in work.to_read})


def cases_in(judgement: Judgement, finding: Finding) -> int:
    return len(np.unique(coding_cases(judgement, np.flatnonzero(judgement.finding == finding))))


def worth(ledger: Ledger, rows: Array) -> str:
    """The money in these rows, debits and credits alike; "" where they have no amounts."""
    return sums(money(ledger.currency.take(rows), np.abs(ledger.amount[rows])))


def agreement(judgement: Judgement) -> str:
    compared, differing = int(judgement.compared.sum()), int(judgement.mismatch.sum())
    if not compared:
        return "No row has an account to compare with its prediction."
    return (
        f"{compared - differing:,} of {compared:,} rows ({1 - differing / compared:.2%}) are booked to the predicted "
        f"account; {differing:,} {'is' if differing == 1 else 'are'} not."
    )
