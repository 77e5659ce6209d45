"""Checking: rows against the stored model alone."""

import numpy as np

from fpa_xl.engine.findings import Facts, Judgement, Period
from fpa_xl.engine.ledger import Ledger
from fpa_xl.engine.model import Model
from fpa_xl.engine.reasons import reasons


def check(model: Model, ledger: Ledger) -> Judgement:
    period = Period.of(ledger, model)
    facts = Facts.of(model, period)
    finding = facts.findings(facts.breaks_settled[facts.situation], np.zeros(len(facts.booked), bool))
    guessing = np.flatnonzero((facts.total == 0) & (facts.own_rule < 0))
    suggested = np.full(len(facts.booked), -1)
    if len(guessing):
        suggested[guessing] = model.suggest(period.businesses[facts.business[guessing]], 1)[0][:, 0]
    return Judgement(facts, finding, reasons(facts, finding, suggested[facts.situation]), np.full(len(ledger), np.nan))
