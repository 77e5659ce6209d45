"""The order of the cases: the most pressing first, by risk and money."""

import math
from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import group
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import currencies
from fpa_xl.review.inquiries import Inquiry
from fpa_xl.review.lines import Hint, Line
from fpa_xl.review.terms import Status
from fpa_xl.scoring.findings import URGENT, Finding

MAX_LINES = 250_000
# The risks that lines with none of their own are ranked with.
LIKE_RISK = 0.5  # of the rows like a known error, somewhat under half are wrong too
ALERT_RISK = 0.25
URGENT_STAKE = 10  # an alert is urgent from this many times the usual amount


class Tier(IntEnum):
    """The parts of the list, from the top."""

    URGENT = 0
    NOTICE = 1  # whole businesses that moved vouch for themselves, so their risk understates them
    OTHER = 2
    UNCODED = 3
    LIKE_ACCEPTED = 4
    DECIDED = 5
    CARRIED = 6


TIER_OF_FINDING = {
    **{finding.label: Tier.URGENT for finding in URGENT},
    Finding.UNREADABLE.label: Tier.NOTICE,
    Finding.CHANGED.label: Tier.NOTICE,
    Finding.UNCODED.label: Tier.UNCODED,
}


def ranked(lines: Sequence[Line], account: Inquiry, ledger: Ledger, materiality: float) -> list[Line]:
    """The lines in their order on the review. Of each case, the first is the one that shows."""
    is_reversed = account.audit.partner >= 0 if account.audit else np.zeros(len(ledger), bool)
    with_alerts = {line.case for line in lines if line.has_alert}
    ordered: list[Line] = []
    for place, is_small in _order(lines, ledger, is_reversed, materiality):
        line = lines[place]
        if not line.status and (is_reversed[line.row] or is_small):
            line = line._replace(status=Status.REVERSED if is_reversed[line.row] else Status.SMALL)
        shows = not ordered or ordered[-1].case != line.case
        if shows and line.case in with_alerts and not line.has_alert:
            line = line._replace(reason=f"{line.reason} Another row of this case has an alert.")
        if len(ordered) < MAX_LINES or line.is_touched:
            ordered.append(line)
    return ordered


def _order(lines: Sequence[Line], ledger: Ledger, is_reversed: Array, materiality: float) -> Iterator[tuple[int, bool]]:
    """From the top of the list, each line's place among those given, and whether its case is under the materiality."""
    rows = np.array([line.row for line in lines], int)
    case = Column.of(line.case for line in lines).codes
    cases = int(case.max(initial=-1)) + 1
    stake = _stakes(ledger, rows)
    tier = np.array(list(map(_tier, lines, stake.tolist())), int)
    risk = np.array(list(map(_risk, lines)), float)
    risk[is_reversed[rows]] = 0  # it leaves no money in a wrong place

    highest_risk = np.zeros(cases)
    np.maximum.at(highest_risk, case, risk)
    score = (highest_risk * np.log(2 + np.bincount(case, risk * stake, cases))).round(9)

    part, parts = group([case, currencies(ledger.currency.take(rows)).codes])
    is_material = ~(np.bincount(part, np.abs(ledger.amount[rows]), parts) < materiality)
    is_small = np.ones(cases, bool)
    is_small[case[is_material[part]]] = False

    case_tier = np.full(cases, max(Tier))
    np.minimum.at(case_tier, case, tier)
    # Materiality orders the urgent cases among themselves, and the next two tiers together.
    band = np.where(case_tier == Tier.NOTICE, Tier.OTHER, case_tier)
    rank = np.argsort(np.lexsort((-score, case_tier, is_small, band)))
    # The line that shows is the one that decides its case, or else the most risky of those still open.
    decides = np.array([line.typed.decides_case for line in lines], bool)
    has_verdict = np.array([line.verdict != "" for line in lines], bool)
    as_listed = np.where(decides, np.arange(len(lines)), len(lines))  # of two deciding lines, the first stays first
    order = np.lexsort((rows, -risk, has_verdict, as_listed, rank[case]))
    return zip(order.tolist(), is_small[case[order]].tolist())


def _tier(line: Line, stake: float) -> Tier:
    if line.basis.carried:
        return Tier.CARRIED
    if line.is_answered:
        return Tier.DECIDED
    if Hint.LIKE_ERROR in line.hints:
        return Tier.URGENT
    tier = Tier.LIKE_ACCEPTED if Hint.LIKE_ACCEPTED in line.hints else TIER_OF_FINDING.get(line.finding, Tier.OTHER)
    return min(tier, Tier.URGENT if stake >= URGENT_STAKE else Tier.OTHER) if line.has_alert else tier


def _risk(line: Line) -> float:
    own = 0 if math.isnan(line.risk) else line.risk
    return max(own, LIKE_RISK * (Hint.LIKE_ERROR in line.hints), ALERT_RISK * line.has_alert)


def _stakes(ledger: Ledger, rows: Array) -> Array:
    """Currencies cannot be added, but each amount can be measured against the usual one of its own currency."""
    amount = np.abs(ledger.amount)
    currency = currencies(ledger.currency).codes
    usual = pd.Series(amount).groupby(currency).median().reindex(currency[rows]).to_numpy()
    stake: Array = np.nan_to_num(amount[rows] / np.where(usual > 0, usual, 1), nan=1)
    return stake
