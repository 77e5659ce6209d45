"""Auditing: a period against the history, weighing amounts, text and the period's other rows too."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from fpa_xl.engine import findings as f
from fpa_xl.engine.column import Array, Column, narrow
from fpa_xl.engine.history import History
from fpa_xl.engine.identity import combined
from fpa_xl.engine.keys import is_empty, key_of, text_of
from fpa_xl.engine.ledger import Ledger
from fpa_xl.engine.model import Model, Prediction, canonical_order
from fpa_xl.engine.population import Population
from fpa_xl.engine.reasons import against, reasons
from fpa_xl.engine.reversals import partners
from fpa_xl.engine.risk import assess
from fpa_xl.errors import Refusal

SUGGESTIONS = 3
FOLDS = 3
CHANGED_RISK = 0.1  # a floor: rows that moved together vouch for each other, which would put their risk near 0


@dataclass(frozen=True, eq=False)
class Audit:
    history: History
    judgement: f.Judgement
    advised: Array  # the rows with suggestions, in order
    suggestions: Array  # by those rows
    confidence: Array
    partner: Array  # each row's exact reversal, or -1
    calibration: str

    @property
    def model(self) -> Model:
        return self.judgement.facts.model

    @property
    def is_own_history(self) -> bool:
        return self.judgement.ledger is self.history.ledgers[0]

    def suggested(self, rows: Array, place: int) -> tuple[Column, Column]:
        """The account in this place for each of these rows, and the confidence in it."""
        found = np.searchsorted(self.advised, rows)
        found = np.where(np.append(self.advised, -1)[found] == rows, found, -1)
        account = np.append(self.suggestions[:, place], -1)[found]
        confidence = np.where(account >= 0, np.append(self.confidence[:, place], 0)[found], np.nan)
        return self.judgement.labels(account), Column.of_array(confidence.round(2))


@threadpool_limits.wrap(1, "blas")  # its matrices are small, and idle threads would spin
def audit(history: History, model: Model, ledger: Ledger) -> Audit:
    """`ledger` may be the history's own, and each row is then judged by the others."""
    period = f.Period.of(ledger, model)
    facts = f.Facts.of(model, period)
    own = ledger is history.ledgers[0]
    if own:
        facts = _by_the_others(history, facts)
    features = [period.businesses[:, n][period.business] for n in range(len(model.columns))]
    partner = partners(ledger, features, period.booked)
    population = _population(history, period, features, partner, own)
    del features
    assessment = assess(population)
    finding = facts.findings(assessment.likely, facts.changed_practice & (not own))
    estimate = np.where(finding == f.CHANGED, np.maximum(assessment.risk, CHANGED_RISK), assessment.risk)
    # What the user has laid down is not a matter of chance.
    risk = np.select(
        [finding <= f.UNCODED, finding == f.BREAKS_RULE, facts.allowed[facts.situation]],
        [np.nan, 1, 0],
        estimate,
    )
    advised = np.flatnonzero((finding != f.AGREES) & (finding != f.UNREADABLE))
    allowed = np.array([not is_empty(label) and not model.policy.is_retired(label) for label in period.accounts.labels])
    suggestions, confidence = assessment.suggest(advised, allowed, SUGGESTIONS)
    at = facts.situation[advised]
    Prediction(facts.predicted[at], facts.tree_rule[at], facts.own_rule[at]).overrule(suggestions, confidence)
    best = np.full(len(ledger), -1, np.int32)
    best[advised] = suggestions[:, 0]
    judgement = f.Judgement(facts, finding, reasons(facts, finding, best), risk)
    judgement = replace(judgement, reason=_with_partial_matches(judgement, population, best))
    return Audit(history, judgement, advised, suggestions, confidence, partner, assessment.calibration)


def _by_the_others(history: History, facts: f.Facts) -> f.Facts:
    precedent = history.precedent
    if precedent.count.sum() < 2:
        raise Refusal(
            f'"{history.name}" has one row with an account and no history, so there is nothing to judge it by.'
        )
    lone = np.flatnonzero(precedent.totals[precedent.business] == 1)
    guess = np.full(len(precedent.businesses), -1)
    for fold in range(min(FOLDS, len(lone))):
        count = precedent.count.copy()
        count[lone[fold::FOLDS]] = 0
        businesses = precedent.business[lone[fold::FOLDS]]
        guess[businesses] = history.grow(count).predict(precedent.businesses[businesses])
    return facts.without_own_row(facts.in_booked > 0, guess[facts.precedent])


def _population(history: History, period: f.Period, features: list[Array], partner: Array, own: bool) -> Population:
    ledger, ledgers = period.ledger, [period.ledger] if own else [*history.ledgers, period.ledger]
    learned = slice(0 if own else None)
    rows = np.zeros(sum(map(len, ledgers)), bool)
    rows[history.learned[learned]] = rows[-len(ledger) :] = True
    business, columns = history.business[learned], []
    for n in canonical_order(history.features):
        keys = period.vocabularies[n].keys
        codes = [history.precedent.businesses[:, n][business], features[n]]
        columns.append(Column(np.concatenate(codes, dtype=narrow(len(keys))), keys))
    texts = [Column.join([one.texts[name] for one in ledgers]) for name in sorted(ledger.texts)]
    texts = [text.take(rows).map(key_of).merged() for text in texts]
    account = np.concatenate([history.account[learned], np.where(ledger.readable(), period.booked, np.int32(-1))])
    amount, day = (np.concatenate([getattr(one, name) for one in ledgers])[rows] for name in ("amount", "day"))
    content = (*(column.codes for column in columns), account, amount, day)
    bits = (np.nan_to_num(values.astype(float) + 0.0, copy=False).view(np.uint64) for values in content)
    fingerprint = combined(bits, len(account))
    weight = np.concatenate([history.weight[learned], ledger.count * (partner < 0)])
    audited, accounts = np.arange(len(account)) >= len(business), len(period.accounts)
    vouchers = _vouchers(ledgers)[rows]
    return Population(audited, columns, texts, account, accounts, weight, amount, day, vouchers, fingerprint)


def _vouchers(ledgers: list[Ledger]) -> Array:
    """Voucher numbers start again each year, so those of two periods are never the same voucher."""
    parts, start = [], 0
    for ledger in ledgers:
        ids = ledger.id or Column.constant("", len(ledger))
        parts.append(np.where(ids.array(is_empty, bool), np.int32(-1), ids.codes.astype(np.int32) + start))
        start += len(ids.values)
    return np.concatenate(parts)


def _with_partial_matches(judgement: f.Judgement, population: Population, best: Array) -> Column:
    facts = judgement.facts
    condemned = (facts.total > f.THIN_ROWS) & (facts.in_usual >= 0.7 * facts.total) & (facts.usual != facts.booked)
    rows = np.flatnonzero((judgement.finding == f.LIKELY) & ~condemned[facts.situation])
    if not len(rows):
        return judgement.reason
    headings = [facts.model.features[n] for n in canonical_order(facts.model.columns)] + sorted(judgement.ledger.texts)
    accounts = [text_of(label) for label in judgement.accounts.labels]
    sentences = against(population, rows + len(population.account) - len(judgement.ledger), headings, accounts)
    for n, row in enumerate(rows.tolist()):
        if not sentences[n]:
            sentences[n] = judgement.reason[row]
        elif not facts.total[facts.situation[row]] and best[row] >= 0:
            sentences[n] += f" The prediction is a guess; the best suggestion is {accounts[best[row]]}."
    return judgement.reason.put(rows, Column.of(sentences))
