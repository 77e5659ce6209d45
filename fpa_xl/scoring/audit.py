"""Auditing or checking rows against the history and each other; and the history's own rows that stand alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fpa_xl.core.background import one_blas_thread
from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import group, looked_up
from fpa_xl.core.keys import Vocabulary
from fpa_xl.core.ledger import Ledger, partners
from fpa_xl.errors import Refusal
from fpa_xl.model.history import History
from fpa_xl.model.model import AccountModel, Spellings
from fpa_xl.scoring.estimate.scorer import Batch, Scorer
from fpa_xl.scoring.findings import Finding
from fpa_xl.scoring.judgement import Judgement
from fpa_xl.scoring.judging import BASE_RATE, Decided, decide
from fpa_xl.scoring.reasons import reasons
from fpa_xl.scoring.situations import CodedPeriod, Situations

SUGGESTIONS = 3
FOLDS = 3  # trees that are grown to judge a sheet's lone businesses by its other rows
# A lone row is a stray where its business has so many other rows, and so large a share of them agree.
OTHER_ROWS = 4
AGREEMENT = 0.9


@dataclass(frozen=True, eq=False)
class Suggestions:
    """The most probable accounts of each row. The first is its predicted account."""

    account: Array  # (rows, places) -1 where there are fewer
    confidence: Array  # (rows, places) the chance that the account is the right one; NaN where there is none


@dataclass(frozen=True, eq=False)
class Audit:
    history: History
    model: AccountModel
    judgement: Judgement
    suggestions: Suggestions
    partner: Array  # (rows,) each row's exact reversal, or -1
    is_own_history: bool
    calibration = f"RISK is the chance that the booked account is wrong, if {BASE_RATE:.0%} of all rows are misposted."

    def suggest(self, rows: Array) -> Suggestions:
        return Suggestions(self.suggestions.account[rows], self.suggestions.confidence[rows].astype(float))

    def suggested(self, rows: Array, place: int) -> tuple[Column, Column]:
        """The account in this place for each of these rows, and the confidence in it. A row that agrees has none."""
        is_advised = self.judgement.finding[rows] != Finding.AGREES
        found = self.suggest(rows)
        account = np.where(is_advised, found.account[:, place], -1)
        confidence = np.where(is_advised, found.confidence[:, place], np.nan)
        return self.judgement.labels(account), Column.of_array(confidence.round(2))


class Auditor:
    """Learns from one history once, when first asked, and then answers for any number of ledgers."""

    def __init__(self, history: History, model: AccountModel, *, tree_only: bool = False) -> None:
        self.history = history
        self.tree_only = tree_only  # the published method: own rules and the tree decide every row
        self.model = model.with_tree() if tree_only else model
        self._scorer = Scorer(history)

    def predict(self, ledger: Ledger) -> Column:
        """Each row's predicted account from the history alone. No booked account is looked at."""
        account = self.model.decide(ledger) if self.tree_only else self.suggest(ledger, 1).account[:, 0]
        return Column(account + 1, ["", *self.model.accounts.labels])

    def suggest(self, ledger: Ledger, n: int = SUGGESTIONS) -> Suggestions:
        """Likewise. The accounts are the model's."""
        nothing = Column.constant("", len(ledger))
        uncoded = replace(ledger, account=nothing, problem=nothing, counter=None)
        found = Suggestions(np.full((len(ledger), n), -1), np.full((len(ledger), n), np.nan))
        with one_blas_thread():
            for batch, decided in self._decided(self._situations(uncoded), np.zeros(len(ledger), bool), n):
                found.account[batch.at], found.confidence[batch.at] = decided.account, decided.confidence
        return found

    def audit(self, ledger: Ledger, wanted: Array | None = None) -> Audit:
        """`ledger` may be the history's own, and each row is then judged by the others.

        With `wanted`, a (rows,) mask, the other rows are only evidence, and their results mean nothing.
        """
        is_own_history = ledger is self.history.ledgers[0]
        situations = self._situations(ledger)
        if is_own_history:
            situations = self._by_the_others(situations)
        partner = partners(ledger, [situations.period.business], situations.period.booked)

        size = len(ledger)
        finding, risk, sentence = np.zeros(size, np.int8), np.zeros(size), np.zeros(size, np.int32)
        found = Suggestions(np.zeros((size, SUGGESTIONS), np.int16), np.zeros((size, SUGGESTIONS), np.float32))
        sentences = [""]
        with one_blas_thread():
            for batch, decided in self._decided(situations, partner >= 0, SUGGESTIONS, wanted):
                said = reasons(batch, situations, decided, self._scorer.encoder)
                finding[batch.at], risk[batch.at] = decided.finding, decided.risk
                found.account[batch.at], found.confidence[batch.at] = decided.account, decided.confidence
                sentence[batch.at] = said.codes + len(sentences)
                sentences += said.values
        judgement = Judgement(
            situations=situations,
            finding=finding,
            reason=Column(sentence, sentences).merged(),
            risk=risk,
            predicted=found.account[:, 0].astype(np.int32),
            confidence=found.confidence[:, 0].astype(float),
        )
        return Audit(self.history, self.model, judgement, found, partner, is_own_history)

    def _decided(
        self, situations: Situations, is_reversed: Array, places: int, wanted: Array | None = None
    ) -> Iterator[tuple[Batch, Decided]]:
        """The period in batches, each with what `decide` says of it. `places` is how many accounts to suggest a row.

        A row that is reversed, unreadable, uncoded, outside the chart or against a rule is judged, but has weight 0,
        and so is no evidence for others.
        """
        period = situations.period
        is_sound = (situations.booked >= 0) & ~situations.breaks_rule & ~situations.outside_chart
        weight = period.ledger.count * (is_sound[situations.of_row] & situations.is_readable & ~is_reversed)
        for batch in self._scorer.batches(period, weight, is_own_history=not situations.source):
            if wanted is not None:
                batch = batch.take(np.flatnonzero(wanted[batch.at]))
            if len(batch.at):
                yield batch, decide(batch, situations, self.tree_only, places)

    def _situations(self, ledger: Ledger) -> Situations:
        if self._spellings is None:
            return Situations.of(self.model, CodedPeriod.of(ledger, self.model, self._accounts))
        model = self._spellings.model
        period = CodedPeriod.of(self._spellings.known(ledger), model, self._accounts)
        return Situations.of(model, replace(period, ledger=ledger))  # patterns see the names as they were typed

    @cached_property
    def _accounts(self) -> Vocabulary:
        return self.model.accounts.extended(self._scorer.counter_accounts, apart=True)[0]

    @cached_property
    def _spellings(self) -> Spellings | None:
        encoder = self._scorer.encoder
        if self.tree_only or encoder.parties is None:
            return None
        return Spellings(self.model, encoder.features[0].name, encoder.parties)

    def _by_the_others(self, situations: Situations) -> Situations:
        """Leave-one-out, for a sheet that is its own history."""
        history = self.history
        if history.precedent.count.sum() < 2:
            raise Refusal(
                f'"{history.name}" has one row with an account and no history, so there is nothing to judge it by.'
            )
        return situations.without_own_row(partial(_lone_guesses, history, self.tree_only))


def _lone_guesses(history: History, tree_only: bool) -> Array:
    """(businesses,) for each that has just one row, the account by a tree of other rows."""
    precedent = history.precedent
    # Where no tree is grown, the estimate replaces this guess.
    guess = np.full(len(precedent.businesses), precedent.commonest)
    if tree_only or precedent.tree_is_cheap:
        lone = np.flatnonzero(precedent.totals[precedent.business] == 1)
        for fold in range(min(FOLDS, len(lone))):
            count = precedent.count.copy()
            count[lone[fold::FOLDS]] = 0
            businesses = precedent.business[lone[fold::FOLDS]]
            guess[businesses] = history.grow(count).predict(precedent.businesses[businesses])
    return guess


@dataclass(frozen=True, eq=False)
class LoneRows:
    """History rows, each against `rows` of `total` other rows of its business. Each array is (lone rows,)."""

    row: Array  # among the learned rows
    account: Array  # where those others went, in the period's accounts
    rows: Array
    total: Array
    later: Array  # the other rows are the audited period's, since the history has none


def lone_rows(history: History, situations: Situations) -> LoneRows:
    """The best contradicted first."""
    precedent = history.precedent
    row = np.flatnonzero((precedent.count == 1)[history.entry])
    business = precedent.business[history.entry[row]]
    booked = precedent.account[history.entry[row]]
    usual, in_usual = precedent.ranked(business, 0)
    others = precedent.totals[business] - 1
    stray = (others >= OTHER_ROWS) & (in_usual >= AGREEMENT * others)

    # The only row of a business decides its prediction, and only the next period can contradict it.
    next_account, next_rows = _unanimous(situations, business)
    later = (others == 0) & (next_account >= 0) & (next_account != booked)
    rows = np.where(later, next_rows, in_usual)
    found = np.flatnonzero(stray | later)
    found = found[np.argsort(-rows[found], kind="stable")]
    return LoneRows(
        row=row[found],
        account=np.where(later, next_account, usual)[found],
        rows=rows[found],
        total=np.where(later, next_rows, others)[found],
        later=later[found],
    )


def _unanimous(situations: Situations, business: Array) -> tuple[Array, Array]:
    """For these businesses of the history: the one account of all their rows in the period, and the rows; or -1, 0."""
    rows = np.where((situations.booked >= 0) & ~situations.is_counter, situations.rows, 0)
    pair, _ = group([situations.business, situations.booked])
    total, in_booked = (np.bincount(like, rows)[like].astype(int) for like in (situations.business, pair))
    unanimous = np.flatnonzero((situations.precedent >= 0) & (situations.booked >= 0) & (in_booked == total))
    situation = np.full(len(situations.model.precedent.businesses), -1)
    situation[situations.precedent[unanimous]] = unanimous
    return looked_up(situations.booked, situation[business], -1), looked_up(in_booked, situation[business], 0)
