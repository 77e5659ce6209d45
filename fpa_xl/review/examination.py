"""What every front calls: the account's audit, those of the other coding columns, and the alerts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fpa_xl.alerts.raised import Alerts, appended
from fpa_xl.alerts.screen import Screen
from fpa_xl.core.background import background
from fpa_xl.core.column import Array, Column
from fpa_xl.core.ledger import Ledger
from fpa_xl.model.history import History
from fpa_xl.model.model import AccountModel
from fpa_xl.options import TREE
from fpa_xl.scoring.audit import Audit, Auditor
from fpa_xl.scoring.findings import NOTABLE_RISK, Finding
from fpa_xl.scoring.judgement import Judgement
from fpa_xl.scoring.other_columns import ColumnAuditor, blamed_once

SIDE_BY_SIDE = range(10_000, 1_000_000)  # rows; fewer gain nothing from a second thread, and more need the memory


@dataclass(frozen=True, eq=False)
class Examination:
    """All that is said of one ledger's rows."""

    audit: Audit  # the account's
    also: Mapping[str, Audit]  # by heading; in each, "account" means that column
    alerts: Alerts

    @cached_property
    def reason(self) -> Column:
        """The account's reason, followed by those of other columns in doubt, and of the row's alerts.

        An alert stands alone where the account agrees.
        """
        judgement = self.audit.judgement
        agrees = (judgement.finding == Finding.AGREES) & (judgement.risk < NOTABLE_RISK)
        alone = np.flatnonzero(self.alerts.has() & agrees)
        reason = judgement.reason.put(alone, Column.constant("", len(alone)))
        for heading, audit in self.also.items():
            rows = np.flatnonzero(audit.judgement.worth_reading(NOTABLE_RISK) & judgement.ledger.readable())
            said = audit.judgement.reason.take(rows).cells()
            reason = appended(reason, rows, [f"{heading}: {sentence}" for sentence in said])
        return self.alerts.explained(reason)

    def columns(self) -> dict[str, Column]:
        """All the columns that we add to a ledger, by name and in order."""
        judgement = self.audit.judgement
        columns = judgement.columns() | {"REASON": self.reason}
        if judgement.ledger.chart.has_names:
            columns["PREDICTED_NAME"] = columns["PREDICTED_ACCOUNT"].map(judgement.ledger.chart.name)
        columns["ALERT"] = self.alerts.labels()
        for heading, audit in self.also.items():
            predicted, risk = also_names(heading)
            columns[predicted] = audit.judgement.labels(audit.judgement.predicted)
            columns[risk] = Column.of_array(audit.judgement.risk)
        return columns

    def worth_reading(self, review_from: float) -> Array:
        """(rows,) whether a row is worth reading for its account, for another coding column, or for an alert."""
        worth = self.alerts.has()
        for audit in (self.audit, *self.also.values()):
            worth |= audit.judgement.worth_reading(review_from)
        return worth


def also_names(heading: str) -> tuple[str, str]:
    """Our two columns for another coding column. Headings in Excel ignore case, and two such names are taken."""
    apart = f"{heading}_2" if heading.upper() in ("ACCOUNT", "NAME") else heading
    return f"PREDICTED_{apart}", f"RISK_{apart}"


class Examiner:
    """Examines ledgers against one history. It learns on first use, so keep it for the next."""

    def __init__(self, history: History, model: AccountModel, method: str, also: Sequence[str] = ()) -> None:
        self.history = history
        self.auditor = Auditor(history, model, tree_only=method == TREE)  # the account's
        self._also = {heading: ColumnAuditor(self.auditor, heading) for heading in also}
        self._screen = Screen(history.ledgers)

    @property
    def model(self) -> AccountModel:
        return self.auditor.model

    def examine(self, ledger: Ledger, wanted: Array | None = None) -> Examination:
        """Audit the account and the other coding columns, and raise the alerts. For `wanted`, see `Auditor.audit`."""
        if wanted is not None:
            wanted = wanted | ledger.is_uncoded()
        with background() as beside:
            # The alerts on a row with no account must wait for its prediction.
            is_early = len(ledger) in SIDE_BY_SIDE and not ledger.is_uncoded().any()
            early = beside.submit(self._screen.alerts, ledger) if is_early else None
            audit = self.auditor.audit(ledger, wanted)
        accounts = _booked_or_predicted(audit.judgement)
        also = [heading for heading in self._also if heading != self.model.account]
        others = [self._also[heading].audit(ledger, accounts, wanted) for heading in also]
        if others:
            audit, *others = blamed_once([audit, *others])
        coded = ledger if accounts is ledger.account else replace(ledger, account=accounts)
        alerts = early.result() if early else self._screen.alerts(coded)
        return Examination(audit=audit, also=dict(zip(also, others)), alerts=alerts)


def _booked_or_predicted(judgement: Judgement) -> Column:
    """A row that has no account yet is compared with the rows of the account that it will probably get."""
    uncoded = np.flatnonzero(judgement.finding == Finding.UNCODED)
    booked = judgement.ledger.account
    return booked.put(uncoded, judgement.labels(judgement.predicted[uncoded])) if len(uncoded) else booked
