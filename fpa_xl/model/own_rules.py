"""Own rules in a model's codes: which of them fit a row, and what follows."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import first_rows, group
from fpa_xl.core.keys import Vocabulary, key_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import stable_part
from fpa_xl.model.policy import OwnRule, Pattern, word_key, word_patterns


@dataclass(frozen=True, eq=False)
class CodedRule:
    place: int  # in the user's list
    stated: OwnRule
    values: Mapping[int, int]  # the code that it asks for, by the feature's place in the model
    patterns: Mapping[str, Pattern]  # by the heading of any column
    account: int  # -1 where the account is a pattern

    @cached_property
    def words(self) -> tuple[Pattern, ...]:
        """One of the row's texts must fit one of these, if there are any."""
        return word_patterns(self.stated.words)

    @property
    def priority(self) -> tuple[int, int, float, int]:
        """Lowest wins: most conditions, then most exact values, then the later start, then the higher in the list."""
        others = [self.stated.limits_amount, bool(self.words), bool(self.stated.direction)].count(True)
        return -(len(self.values) + len(self.patterns) + others), -len(self.values), -self.stated.since, self.place

    @cached_property
    def beyond_business(self) -> tuple[object, ...]:
        """What it asks that two rows of one business may answer differently; empty if there is nothing."""
        stated = self.stated
        if not (math.isfinite(stated.since) or stated.needs_amount or self.patterns or self.words):
            return ()
        return stated.since, stated.amount_from, stated.amount_to, stated.direction, self.words, *self.patterns.items()

    def covers(self, accounts: Vocabulary) -> Array:
        """(accounts,) whether the rule names each."""
        if isinstance(self.stated.account, Pattern):
            return np.fromiter(map(self.stated.account.fits, accounts.keys), bool, len(accounts))
        return np.asarray(np.arange(len(accounts)) == self.account)


class RowDetails:
    """A ledger's dates, amounts and wording, as rules ask about them. A pattern is tried once a distinct value."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.is_counter = ledger.is_counter()  # no rule is about such a line
        self._stable = cache(lambda column: column.map(stable_part))
        self._keys: dict[Hashable, list[str]] = {}
        self._fits: dict[Hashable, Array] = {}

    def meet(self, rule: CodedRule, rows: Array | slice) -> Array:
        """Whether each of these rows meets all of the rule but its exact values."""
        ledger, stated = self._ledger, rule.stated
        met: Array = ~(ledger.day[rows] < stated.since)  # a row with no date counts as today's
        if stated.limits_amount:
            size = np.abs(ledger.amount[rows])
            met &= (size >= stated.amount_from) & (size <= stated.amount_to)
        if stated.direction:
            met &= ledger.amount[rows] * stated.direction > 0
        for heading, pattern in rule.patterns.items():
            met &= np.any([self._fitting(column, pattern, rows) for column in self._forms(heading, pattern)], axis=0)
        if rule.words:
            texts = ledger.texts.values()
            met &= np.any([self._fitting(text, word, rows, word_key) for text in texts for word in rule.words], axis=0)
        return met

    def _forms(self, heading: str, pattern: Pattern) -> list[Column]:
        """A value with no wildcard may name a bank text whole, by its payee, or by the words alone."""
        ledger = self._ledger
        if ledger.is_stemmed(heading) and len(pattern.pieces) == 1:
            return [ledger.texts[heading], ledger.features[heading], self._stable(ledger.features[heading])]
        whole = {**ledger.others, **ledger.also, **ledger.features, **ledger.texts}.get(heading)
        return [whole] if whole else []

    def _fitting(self, column: Column, pattern: Pattern, rows: Array | slice, key: Callable[[str], str] = str) -> Array:
        if (column, key) not in self._keys:
            self._keys[column, key] = [key(key_of(cell)) for cell in column.values]
        if (column, pattern, key) not in self._fits:
            self._fits[column, pattern, key] = np.array(list(map(pattern.fits, self._keys[column, key])), bool)
        return np.asarray(self._fits[column, pattern, key][column.codes[rows]])


@dataclass(frozen=True, eq=False)
class Ruling:
    """What own rules say of some rows."""

    fitting: Sequence[tuple[CodedRule, Array]]  # each rule that fits, by priority, with its rows
    rule: Array  # (rows,) the place of the rule that decides the account, or -1
    account: Array  # (rows,) that account, or -1
    bar: Array  # (rows,) the row's line in `bars`
    bars: Array  # (kinds of row, accounts + 1) whether a "never" rule forbids the account; the last is for account -1

    def barred(self, rows: Array | slice, accounts: Array | int) -> Array:
        """Whether a "never" rule forbids each account in each row. The two are broadcast."""
        return np.asarray(self.bars[self.bar[rows], accounts])


class RuleBook:
    """A model's usable rules, by priority."""

    def __init__(self, rules: Sequence[CodedRule] = ()) -> None:
        self._rules = sorted(rules, key=lambda rule: rule.priority)
        # A row is tried only against the rules that are filed under one of its values, or under none.
        self._unfiled = [rule for rule in self._rules if not rule.values]
        self._filed: dict[int, dict[int, list[CodedRule]]] = defaultdict(lambda: defaultdict(list))
        for rule in self._rules:
            if rule.values:
                feature = max(rule.values, key=rule.values.__getitem__)  # a high code hints at a wide feature
                self._filed[feature][rule.values[feature]].append(rule)

    def __len__(self) -> int:
        return len(self._rules)

    def __iter__(self) -> Iterator[CodedRule]:
        return iter(self._rules)

    @cached_property
    def headings(self) -> list[str]:
        """The columns whose cells a pattern is tried on. They need have no role."""
        return list(dict.fromkeys(heading for rule in self._rules for heading in rule.patterns))

    def distinctions(self, details: RowDetails) -> Iterator[Array]:
        """(rows,) arrays such that rows of one business that are equal in all of them fall under the same rules."""
        for rule in {rule.beyond_business: rule for rule in self._rules if rule.beyond_business}.values():
            yield details.meet(rule, slice(None))

    def apply(self, codes: Array, details: RowDetails, rows: Array, accounts: Vocabulary) -> Ruling:
        """`codes` is (rows, features), and `rows` are their places in the ledger of the `details`."""
        fitting = list(self._fitting(codes, details, rows))
        bar, bars = _bars([(rule, fit) for rule, fit in fitting if rule.stated.never], len(rows), accounts)
        deciding = np.full(len(rows), -1, np.int32)
        account = np.full(len(rows), -1, np.int32)
        for rule, fit in reversed(fitting):
            if rule.stated.decides:
                free = fit[~bars[bar[fit], rule.account]]  # "never" beats every other rule
                deciding[free] = rule.place
                account[free] = rule.account
        return Ruling(fitting=fitting, rule=deciding, account=account, bar=bar, bars=bars)

    def _fitting(self, codes: Array, details: RowDetails, rows: Array) -> Iterator[tuple[CodedRule, Array]]:
        candidates = list(self._unfiled)
        for feature, by_value in self._filed.items():
            for value in set(codes[:, feature].tolist()):
                candidates += by_value.get(value, ())
        chosen = np.flatnonzero(~details.is_counter[rows])
        for rule in sorted(candidates, key=lambda rule: rule.priority):
            fit = chosen
            for feature, value in rule.values.items():
                fit = fit[codes[fit, feature] == value]
            if rule.beyond_business and len(fit):
                fit = fit[details.meet(rule, rows[fit])]
            if len(fit):
                yield rule, fit


def _bars(nevers: Sequence[tuple[CodedRule, Array]], size: int, accounts: Vocabulary) -> tuple[Array, Array]:
    """`Ruling.bar` and `Ruling.bars`. Rows under the same "never" rules are of one kind."""
    if not nevers:
        return np.zeros(size, np.int32), np.zeros((1, len(accounts) + 1), bool)
    fits = np.zeros((len(nevers), size), bool)
    covered = np.zeros((len(nevers), len(accounts) + 1), bool)
    for n, (rule, fit) in enumerate(nevers):
        fits[n, fit] = True
        covered[n, :-1] = rule.covers(accounts)
    kind, kinds = group(fits)
    return kind, fits[:, first_rows(kind, kinds)].T @ covered


def conflicts(rules: RuleBook) -> list[tuple[CodedRule, CodedRule]]:
    """Pairs, winner first, that send some row to two accounts. A rule that starts later is a change, not a conflict."""
    deciding = [rule for rule in rules if rule.stated.decides]
    features = sorted({feature for rule in deciding for feature in rule.values})
    asked = np.array([[rule.values.get(feature, -1) for feature in features] for rule in deciding], int)
    found = []
    for n, winner in enumerate(deciding):
        later = asked[n + 1 :]
        compatible = ((later == asked[n]) | (later < 0) | (asked[n] < 0)).all(axis=1)
        losers = (deciding[place] for place in (n + 1 + np.flatnonzero(compatible)).tolist())
        found += [(winner, loser) for loser in losers if _conflict(winner, loser)]
    return found


def _conflict(one: CodedRule, other: CodedRule) -> bool:
    """Of a winner and a loser whose exact values agree. Different patterns or words are taken to mean other rows."""
    return (
        one.account != other.account
        and one.stated.since <= other.stated.since
        and one.stated.amount_from <= other.stated.amount_to
        and other.stated.amount_from <= one.stated.amount_to
        and one.stated.direction * other.stated.direction >= 0
        and one.patterns == other.patterns
        and one.words == other.words
    )
