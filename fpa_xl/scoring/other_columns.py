"""The other coding columns, such as the cost centre: auditing each, and blaming a slip on the right one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Array, BadCell, Column
from fpa_xl.core.groups import group
from fpa_xl.core.keys import empty_cells, key_of
from fpa_xl.core.ledger import MAX_FEATURES, Ledger
from fpa_xl.errors import Refusal
from fpa_xl.model.history import MAX_ACCOUNTS, history_of
from fpa_xl.scoring.audit import Audit, Auditor
from fpa_xl.scoring.findings import LIKELY_FROM, Finding
from fpa_xl.scoring.judgement import Judgement
from fpa_xl.scoring.judging import HIGHEST_RISK

NONE = "(none)"  # stands for an empty cell in a column that may rightly be empty, such as a project
ACCOUNT_FIRST = 3  # another column needs this many times the account's odds, since a wrong account costs the most

# Which columns are worth auditing.
SAMPLE = 10_000  # rows
ROWS_PER_VALUE = 10  # with fewer, a column numbers the rows and does not code them
PREDICTABLE = 0.6  # of the rows; below this, a wrong value hardly stands out
BETTER_THAN_COMMONEST = 0.3  # the share of the commonest value's misses that the other columns must put right
MOST_SUGGESTED = 4  # each takes about as long as the account's audit


class ColumnAuditor:
    """Audits one column against the history of the account's auditor. It learns on first use."""

    def __init__(self, of_account: Auditor, heading: str) -> None:
        self._of_account = of_account
        self._heading = heading

    def audit(self, ledger: Ledger, accounts: Column, wanted: Array | None = None) -> Audit:
        """`accounts` are the ledger's, with a prediction in place of each empty one."""
        is_own_history = ledger is self._of_account.history.ledgers[0]
        turned = self._auditor.history.ledgers[0] if is_own_history else self._turned(ledger, accounts)
        return self._auditor.audit(turned, wanted)

    @cached_property
    def _auditor(self) -> Auditor:
        model = self._of_account.model
        ledgers = [self._turned(ledger, ledger.account) for ledger in self._of_account.history.ledgers]
        values = len({key_of(value) for ledger in ledgers for value in ledger.account.values})
        if values > MAX_ACCOUNTS:
            raise Refusal(
                f'"{self._heading}" has {values:,} different values, and the limit for a coding column is '
                f"{MAX_ACCOUNTS:,}. Audit without it."
            )
        numeric = [feature.name for feature in model.columns if feature.edges is not None]
        history = history_of(ledgers, model.policy.about(self._heading, model.account), numeric)
        turned = history.model(self._heading, model.date, model.layout, model.amounts)
        return Auditor(history, turned, tree_only=self._of_account.tree_only)

    @cached_property
    def _may_be_empty(self) -> bool:
        return any(_left_empty(self._column(ledger), ledger).any() for ledger in self._of_account.history.ledgers)

    def _column(self, ledger: Ledger) -> Column:
        column = {**ledger.features, **ledger.also}.get(self._heading)
        if column is None:
            raise Refusal(
                f'"{ledger.name}" has no column "{self._heading}", so that cannot be audited too. '
                "Use a history and a ledger that both have it, or audit without it."
            )
        return column

    def _turned(self, ledger: Ledger, accounts: Column) -> Ledger:
        column = self._column(ledger)
        if self._may_be_empty:
            empty = np.flatnonzero(_left_empty(column, ledger))
            column = column.put(empty, Column.constant(NONE, len(empty)))
        bad = np.flatnonzero(column.array(lambda cell: isinstance(cell, BadCell), bool) & ledger.readable())
        said = column.take(bad).map(lambda cell: f"{self._heading} holds {cell}. Correct that cell, and try again.")
        features = [(name, feature) for name, feature in ledger.features.items() if name != self._heading]
        return replace(
            ledger,
            account=column,
            features=dict([*features[: MAX_FEATURES - 1], (self._of_account.model.account, accounts)]),
            problem=ledger.problem.put(bad, said) if len(bad) else ledger.problem,
            also={},
            held=None,
            party="" if ledger.party == self._heading else ledger.party,
            chart=Chart(),
        )


def _left_empty(column: Column, ledger: Ledger) -> Array:
    """(rows,) empty by choice. A row that has no account either is simply not coded yet."""
    return np.asarray(empty_cells(column) & ~ledger.is_uncoded() & ~ledger.is_counter())


def blamed_once(audits: Sequence[Audit]) -> list[Audit]:
    """The audits of the same rows, the account's first, with the risk lowered where another column explains it.

    The risk that remains is the chance that this column is wrong while that other one is right after all.
    """
    risks = [_estimated_risk(audit.judgement) for audit in audits]
    odds = [risk / (1 - risk) for risk in risks]
    odds[0] = odds[0] * ACCOUNT_FIRST
    lowered = []
    for place, audit in enumerate(audits):
        explained = np.zeros(len(risks[place]))
        for rival_place, rival in enumerate(audits):
            if rival.model.account not in audit.model.features:
                continue
            # A rival that never looked at this column cannot have been misled by it.
            wins = np.greater_equal if rival_place < place else np.greater
            rows = wins(odds[rival_place], odds[place]) | (audit.model.account not in rival.model.features)
            np.maximum(explained, risks[rival_place], out=explained, where=rows)
        lowered.append(replace(audit, judgement=_lowered(audit.judgement, explained)))
    return lowered


def _estimated_risk(judgement: Judgement) -> Array:
    """(rows,) 0 where there is no risk, or where an own rule set it: a broken rule says nothing of other columns."""
    return np.where(judgement.finding == Finding.BREAKS_RULE, 0, np.nan_to_num(judgement.risk).clip(max=HIGHEST_RISK))


def _lowered(judgement: Judgement, explained: Array) -> Judgement:
    """`explained` is (rows,): the chance that the fault lies in another column."""
    estimated = judgement.finding != Finding.BREAKS_RULE
    risk = np.where(estimated, (judgement.risk * (1 - explained)).round(4), judgement.risk)
    cleared = (judgement.finding == Finding.LIKELY) & (risk < LIKELY_FROM)
    milder = np.where(judgement.mismatch, np.int8(Finding.DEPARTS), np.int8(Finding.AGREES))
    return replace(judgement, risk=risk, finding=np.where(cleared, milder, judgement.finding))


def worth_auditing(ledger: Ledger, headings: Iterable[str]) -> list[str]:
    """Those of these columns that the rest of a row predicts well, the most varied first.

    Give the headings that may name a coding column; they can be features or have no role.
    """
    rows = np.random.default_rng(0).choice(len(ledger), min(len(ledger), SAMPLE), replace=False)
    columns = {**ledger.others, **ledger.features, **ledger.also}
    offered = [name for name in headings if name in columns and name != ledger.party]
    if not offered or not len(ledger):
        return []
    codes = {name: _codes(columns[name].take(rows)) for name in dict.fromkeys([*offered, *ledger.features])}
    account = _codes(ledger.account.take(rows))
    varied = [name for name in offered if 1 < _values(codes[name]) <= len(account) / ROWS_PER_VALUE]
    varied.sort(key=lambda name: -_values(codes[name]))
    worth: list[str] = []
    for name in varied:
        # A column that follows from a finer one, as a division does from its cost centre, is filled in by the system.
        if any(group([codes[finer], codes[name]])[1] == _values(codes[finer]) for finer in worth):
            continue
        clues = [codes[other] for other in ledger.features if other != name]
        joined = [group([account, *some])[0] for some in (clues, *([clue] for clue in clues))]
        if _is_predictable(codes[name], [account, *clues, *joined]):
            worth.append(name)
    return worth[:MOST_SUGGESTED]


def _codes(column: Column) -> Array:
    return column.map(key_of).merged().codes


def _values(codes: Array) -> int:
    return int(codes.max()) + 1


def _is_predictable(codes: Array, clues: list[Array]) -> bool:
    """Half the rows are predicted from the others, by the clue whose like rows are most of one mind."""
    known = codes[::2]
    asked = codes[1::2]
    guess = np.full(len(asked), np.bincount(known).argmax())
    missed_by_commonest = np.mean(guess != asked)
    best = np.zeros(len(asked))
    for clue in clues:
        like = clue[::2]
        pair, _ = group([like, known])
        agreeing = np.bincount(pair)[pair]
        rising = np.argsort(agreeing, kind="stable")  # so that each clue's commonest value is written last
        usual, unanimity = np.zeros(_values(clue), int), np.zeros(_values(clue))
        usual[like[rising]] = known[rising]
        unanimity[like[rising]] = (agreeing / (np.bincount(like)[like] + 1))[rising]
        guess = np.where(unanimity[clue[1::2]] > best, usual[clue[1::2]], guess)
        best = np.maximum(best, unanimity[clue[1::2]])
    return bool(np.mean(guess != asked) <= min(1 - PREDICTABLE, (1 - BETTER_THAN_COMMONEST) * missed_by_commonest))
