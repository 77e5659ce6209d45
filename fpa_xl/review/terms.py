"""The words of a review: what a line asks, the verdicts and scopes that answer it, and its status."""

from enum import StrEnum
from typing import NamedTuple

PREDICTION_RIGHT = "Prediction is right"
CORRECTED = "Already corrected"  # an error, which was put right by an entry that we did not draft
RULE_UNCLEAR = "Rule is unclear"
BOOKS_RIGHT = "Books are right"
QUERIED = "Queried"
ALERT_RIGHT = "Alert is right"
ACCRUE = "Accrue it"
CODING_VERDICTS = (PREDICTION_RIGHT, RULE_UNCLEAR, BOOKS_RIGHT, QUERIED, CORRECTED)
ALERT_VERDICTS = (ALERT_RIGHT, BOOKS_RIGHT, QUERIED)
MISSING_VERDICTS = (ACCRUE, BOOKS_RIGHT, QUERIED)
VERDICTS = (*CODING_VERDICTS, ALERT_RIGHT, ACCRUE)
CONFIRMING = (PREDICTION_RIGHT, CORRECTED)  # the row's coding is wrong
ACCEPTING = (RULE_UNCLEAR, BOOKS_RIGHT)  # the row stays as it is
DECIDING = (*CONFIRMING, *ACCEPTING)

SCOPES = THIS_ROW, WHOLE_CASE, ALWAYS = "This row", "Whole case", "Always"


class Status(StrEnum):
    """What STATUS says of a line. "corrected to" and "carried from" are followed by an account or a sheet."""

    CORRECTED = "corrected to"
    GONE = "row gone or changed"
    OTHER_PERIOD = "in another period"
    NOT_AUDITED = "column not audited"
    REOPENED = "reopened"
    NO_LONGER_FLAGGED = "no longer flagged"
    CARRIED = "carried from"
    IN_DOUBT = "may be corrected"
    HAS_COME = "has come since"
    SMALL = "under materiality"
    REVERSED = "reversed"


class Subject(NamedTuple):
    """What a line asks: whether a coding column is right, or whether an alert is."""

    column: str = ""  # its heading
    alert: str = ""  # its label

    def __str__(self) -> str:
        return self.column or self.alert

    @property
    def verdicts(self) -> tuple[str, ...]:
        """Those that answer it. The first says that something is wrong."""
        return MISSING_VERDICTS if self == MISSING_BILL else ALERT_VERDICTS if self.alert else CODING_VERDICTS


MISSING_BILL = Subject(alert="missing bill")  # its line has the bill that was expected, in place of a row
