"""A short recipe for each action: read, parse, audit, describe sheets, write."""

from fpa_xl.workflow.auditing import audit, settings, train
from fpa_xl.workflow.checking import check, explain
from fpa_xl.workflow.closing import clear, journal, sample
from fpa_xl.workflow.exports import export_excel, export_sql
from fpa_xl.workflow.request import Outcome, Request
from fpa_xl.workflow.stored import stored_model

__all__ = [
    "Outcome",
    "Request",
    "audit",
    "check",
    "clear",
    "explain",
    "export_excel",
    "export_sql",
    "journal",
    "sample",
    "settings",
    "stored_model",
    "train",
]
