"""Small ledgers, their reviews and typed verdicts, with no workbook in between."""

from dataclasses import replace
from datetime import date

import numpy as np

from fpa_xl.core.column import Column
from fpa_xl.core.ledger import Ledger
from fpa_xl.model.history import history_of
from fpa_xl.model.policy import Policy
from fpa_xl.options import BEST
from fpa_xl.review.examination import Examiner
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.inquiries import inquiries_of
from fpa_xl.review.lines import Basis, Line, Review, Typed, with_references, with_rulings
from fpa_xl.review.register import Log, Register
from fpa_xl.review.terms import WHOLE_CASE
from fpa_xl.review.worklist import worklist
from tests.ledgers import FULL_HEADER, year

FEATURES = ("Department", "Supplier")


def rows_of(number, rows=90, wrong=()):
    return [dict(zip(FULL_HEADER, row)) for row in year(number, rows, wrong)[1:]]


def posting(voucher, department, supplier, account, amount=500.0, day=date(2021, 6, 15), **more):
    return dict(zip(FULL_HEADER, [voucher, day, department, supplier, amount, account])) | more


def ledger(rows, name="2021", features=FEATURES, account="Account", amount="Amount", texts=(), also=(), id="Voucher"):
    """Every column that is given no role is among its `others`."""
    columns = {heading: Column.of(row[heading] for row in rows) for heading in rows[0]}
    used = {account, amount, id, "Date", *features, *texts, *also}
    return replace(
        Ledger.plain(name, columns[account], {heading: columns[heading] for heading in features}),
        rows=np.arange(len(rows)) + 1,
        amount=np.array([row[amount] for row in rows], float),
        day=np.array([(row["Date"] - date(1970, 1, 1)).days for row in rows], float),
        id=columns.get(id),
        texts={heading: columns[heading] for heading in texts},
        also={heading: columns[heading] for heading in also},
        others={heading: column for heading, column in columns.items() if heading not in used},
        party="Supplier" if "Supplier" in features else "",
    )


def examined(rows, history=None, rules=(), name="2021", **roles):
    learned = history_of([ledger(history or rows_of(2020), "2020", **roles)], Policy(rules))
    examiner = Examiner(learned, learned.model(roles.get("account", "Account")), BEST, roles.get("also", ()))
    return examiner.examine(ledger(rows, name, **roles))


def register(now, before=None, earlier=(), log=None, account="Account"):
    return Register.of(ReviewedLedger(now, account), earlier, before, log or Log(), Policy())


def listed(examination, before=None, earlier=(), log=None, sampled=(), review_from=0.05, every=False, materiality=0):
    now = examination.audit.judgement.ledger
    known = register(now, before, earlier, log, examination.audit.model.account)
    return worklist(known, inquiries_of(examination, review_from, every), lambda: [now], sampled, materiality)


def line_of(work, row, about=None):
    (line,) = [line for line in work.lines if line.row == row and str(line.subject) == (about or work.account)]
    return line


def typed(work, verdicts=None, about=None):
    """The review as it is read back, with a verdict, or several cells, typed on each of these rows."""
    features = next(one.features for one in work.inquiries if str(one.subject) == (about or work.account))
    lines = []
    for line in work.lines:
        cells, basis = line.typed, line.basis
        if (given := (verdicts or {}).get(line.row)) and str(line.subject) == (about or work.account):
            cells = Typed(**{"scope": WHOLE_CASE} | (given if isinstance(given, dict) else {"verdict": given}))
            basis = Basis(basis.reference, features)
        as_read = Line(*line[:7], case=(work.recorded, line.case), typed=cells, basis=basis, status=line.status)
        lines.append(as_read)
    lines = with_references(with_rulings(lines), work.register.period.salt)
    return Review(work.ledger.name, work.account, work.recorded, lines, work.register.period.span)


def verdicts_by_row(work, about=None):
    """Those in force, of the rows that are in the ledger."""
    lines = (line for line in work.lines if str(line.subject) == (about or work.account))
    return {line.row: line.verdict for line in lines if line.verdict and line.row >= 0}


def statuses(work):
    return {line.row: line.status for line in work.lines if line.status}


def rights(work):
    """By row, where each confirmed error belongs."""
    return {line.row: line.right for line in work.lines if line.is_error}
