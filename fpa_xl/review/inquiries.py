"""What an audit has to say on each question, row by row, and which rows the review lists for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fpa_xl.alerts.raised import Raised
from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import group, looked_up
from fpa_xl.review import identity
from fpa_xl.review.examination import Examination
from fpa_xl.review.following import ReviewedLedger
from fpa_xl.review.lines import Line
from fpa_xl.review.terms import Subject
from fpa_xl.scoring.audit import Audit
from fpa_xl.scoring.findings import LABELS, Finding
from fpa_xl.scoring.judgement import Judgement

# Mismatches are few, and so all listed, up to this many or up to this share of the rows.
FEW_ROWS = 10
FEW_SHARE = 0.02
SHOWN = 3  # precedents on a line


@dataclass(frozen=True, eq=False)
class Inquiry:
    """One question, put to every row. Each column and array is (ledger rows,)."""

    subject: Subject
    features: tuple[str, ...]  # that make its cases, named as a line records them
    booked: Column
    predicted: Column
    finding: Column
    reason: Column
    risk: Array  # NaN where there is none
    flagged: Array  # whether the audit has anything against the row
    listed: Array  # whether this audit puts it on the review: it is worth reading, or is in a case with such a row
    cases: Callable[[Array], Array]  # of some rows, a number that those of one case share
    audit: Audit | None = None  # of the coding column; an alert has none


def inquiries_of(examination: Examination, review_from: float, every_flagged: bool) -> list[Inquiry]:
    """The account's comes first, and the alerts last."""
    account = examination.audit
    audits = {account.model.account: account, **examination.also}
    # A row that is wrong in one column looks odd in the others, which is no reason to ask about it twice.
    blamed = np.any([audit.judgement.worth_reading(review_from) for audit in audits.values()], axis=0)
    inquiries = []
    for heading, audit in audits.items():
        judgement = audit.judgement
        listed = judgement.worth_reading(review_from)
        if every_flagged:
            # Only the account must be filled in: many rows rightly have no project or fund.
            listed = listed | judgement.flagged | ((judgement.finding == Finding.UNCODED) & (audit is account))
        elif judgement.mismatch.sum() <= max(FEW_ROWS, FEW_SHARE * len(listed)):
            listed = listed | (judgement.mismatch & judgement.flagged & ~blamed)
        if audit is account:
            listed = listed & ~examination.alerts.explain_the_account()  # a block pasted one row off is one case
        inquiries.append(_of_column(heading, audit, listed))
    return inquiries + [_of_alert(one.label, raised, inquiries[0]) for one, raised in examination.alerts.raised.items()]


def _of_column(heading: str, audit: Audit, listed: Array) -> Inquiry:
    judgement = audit.judgement
    candidates = np.flatnonzero(listed | judgement.flagged)
    case = coding_cases(judgement, candidates)
    whole_cases = np.zeros(len(listed), bool)
    whole_cases[candidates] = np.isin(case, case[listed[candidates]])
    return Inquiry(
        subject=Subject(column=heading),
        features=tuple(identity.feature_name(judgement.ledger, name) for name in audit.model.features),
        booked=judgement.ledger.account,
        predicted=judgement.labels(judgement.predicted),
        finding=Column(judgement.finding, LABELS),
        reason=judgement.reason,
        risk=judgement.risk,
        flagged=judgement.flagged,
        listed=whole_cases,
        cases=partial(coding_cases, judgement),
        audit=audit,
    )


def _of_alert(label: str, raised: Raised, account: Inquiry) -> Inquiry:
    size = len(account.booked)
    flagged = np.zeros(size, bool)
    flagged[raised.rows] = True
    blank = Column.constant("", size)
    return Inquiry(
        subject=Subject(alert=label),
        features=account.features,
        booked=account.booked,
        predicted=blank,
        finding=Column.constant(label, size),
        reason=blank.put(raised.rows, Column.listed(raised.reasons)) if len(raised.rows) else blank,
        risk=np.broadcast_to(np.nan, size),
        flagged=flagged,
        listed=flagged,
        cases=raised.cases,
    )


def party_feature(judgement: Judgement) -> str:
    """The feature that names the supplier; where none is known to, the one with the most values."""
    model = judgement.situations.model
    return judgement.ledger.party if judgement.ledger.party in model.features else model.features[model.known.argmax()]


def coding_cases(judgement: Judgement, rows: Array) -> Array:
    """A case is the rows that share business, booked account, predicted account and finding.

    New businesses have no precedent to set them apart, so those of one party go together. A new account is one case.
    """
    period = judgement.situations.period
    finding = judgement.finding[rows]
    business = period.business[rows]
    features: Sequence[str] = judgement.situations.model.features
    party = period.businesses[business, features.index(party_feature(judgement))]
    is_new_account = finding == Finding.NEW_ACCOUNT
    whose = np.select([is_new_account, finding == Finding.NEW_BUSINESS], [-1, party], business)
    predicted = np.where(is_new_account, -1, judgement.predicted[rows])
    return group([finding, whose, judgement.booked[rows], predicted], sort=True)[0]


def new_lines(inquiry: Inquiry, rows: Array, period: ReviewedLedger) -> Iterator[Line]:
    """A line for each of these ledger rows, with nothing typed on it yet."""
    if not len(rows):
        return
    recorded = period.recorded(rows)
    said = (inquiry.booked, inquiry.predicted, inquiry.finding, inquiry.reason)
    booked, predicted, finding, reason = (column.take(rows).cells() for column in said)
    for at, (row, risk) in enumerate(zip(rows.tolist(), inquiry.risk[rows].tolist())):
        cells = booked[at], predicted[at], finding[at], reason[at]
        yield Line(recorded, at, inquiry.subject, *cells, row=row, fate=identity.SAME, risk=risk)


def precedents(audit: Audit, rows: Array, party: str) -> tuple[Array, Array]:
    """The latest rows in the predicted account: of the same business, or failing that of the same party.

    Gives each one's place among the history's ledgers, and its row on that sheet: (rows, SHOWN), with -1 for none.
    """
    history, judgement = audit.history, audit.judgement
    situations = judgement.situations
    predicted = np.where(judgement.mismatch[rows] | (judgement.booked[rows] < 0), judgement.predicted[rows], -1)
    found = _latest(history.business, history.account, situations.precedent[situations.of_row[rows]], predicted)
    if party in audit.model.features:
        feature = list(audit.model.features).index(party)
        parties = situations.period.businesses[situations.period.business[rows], feature]
        of_party = _latest(history.precedent.businesses[history.business, feature], history.account, parties, predicted)
        found = np.where(found[:, :1] >= 0, found, of_party)
    place = looked_up(history.learned, found, -1)
    ends = np.cumsum([len(ledger) for ledger in history.ledgers])
    sheet_rows = np.concatenate([ledger.rows for ledger in history.ledgers])
    return np.where(place >= 0, ends.searchsorted(place, "right"), -1), looked_up(sheet_rows, place, -1)


def _latest(their_key: Array, their_account: Array, key: Array, account: Array) -> Array:
    """(len(key), SHOWN) the places of the last learned rows with each key and account; -1 where there are fewer."""
    near = np.flatnonzero(np.isin(their_key, key))
    pair, _ = group([np.append(their_key[near], key), np.append(their_account[near], account)])
    theirs, wanted = pair[: len(near)], pair[len(near) :]
    order = np.argsort(theirs, kind="stable")
    start = theirs[order].searchsorted(wanted, "left")
    end = theirs[order].searchsorted(wanted, "right")
    place = end[:, None] - 1 - np.arange(SHOWN)
    return looked_up(near[order], np.where(place >= start[:, None], place, -1), -1)
