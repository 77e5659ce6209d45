"""What is learned from a history, as plain data that is enough to predict; and own rules put into its codes."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from fpa_xl.core.background import once
from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.keys import Vocabulary, heading_key, key_of, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import Parties, stable_part
from fpa_xl.model.features import Feature, canonical_order
from fpa_xl.model.own_rules import CodedRule, RowDetails, RuleBook, Ruling
from fpa_xl.model.policy import OwnRule, Pattern, Policy, as_typed
from fpa_xl.model.precedent import Precedent
from fpa_xl.model.tree import Tree, grow, substitutes


@dataclass(frozen=True, eq=False)
class AccountModel:
    source: str  # what the history is called
    account: str  # the heading
    date: str
    layout: Sequence[str]  # the ledger's headings from its first column on, for formulas that are given a whole row
    columns: Sequence[Feature]
    accounts: Vocabulary  # the history's, and after them any that only own rules name
    grown: Callable[[], Tree]  # on first use, since a check or a cell function seldom needs it
    precedent: Precedent
    amounts: Sequence[str] = ()  # the heading of the amount, or of the debit and the credit
    texts: Sequence[str] = ()  # the headings of descriptions
    reversed_accounts: Sequence[Cell] = ()  # which the history used only in postings that were taken back
    chart: Chart = field(default_factory=Chart)
    policy: Policy = field(default_factory=Policy)
    own_rules: RuleBook = field(default_factory=RuleBook)
    unusable: Mapping[int, str] = field(default_factory=dict)  # why an own rule cannot be applied, by its place

    @property
    def features(self) -> list[str]:
        return [feature.name for feature in self.columns]

    @property
    def tree(self) -> Tree:
        """A stump where none is grown: see `has_tree`."""
        return self.grown()

    @cached_property
    def history_rows(self) -> Array:
        """By account."""
        return np.bincount(self.precedent.account, self.precedent.count, len(self.accounts)).astype(np.int64)

    @property
    def known(self) -> Array:
        """How many values of each feature the history has. Own rules and later periods number theirs after these."""
        return self.precedent.values

    @cached_property
    def has_tree(self) -> bool:
        """A tree that is not cheap is grown only on demand. Without it, only the history's businesses are predicted."""
        nothing_to_split = len(self.precedent.businesses) == 1 or not self.precedent.account.any()
        return len(self.tree) > 1 or nothing_to_split

    def with_tree(self) -> "AccountModel":
        """This model with the published method's tree, however long that takes to grow."""
        learned = [
            replace(feature, vocabulary=Vocabulary(feature.vocabulary.labels[:size]))
            for feature, size in zip(self.columns, self.known)
        ]
        growing = partial(grow, self.precedent, self.precedent.count, canonical_order(learned))
        return replace(self, grown=once(lambda: self.tree if self.has_tree else growing()))

    def with_rules(self, policy: Policy) -> "AccountModel":
        """This model under a policy whose chart changes it has already learned."""
        return _RuleCoder(self, policy).model()

    def decide(self, ledger: Ledger) -> Array:
        """(rows,) an own rule's account, else the tree's; -1 where "never" rules leave none."""
        codes = np.column_stack([f.vocabulary.codes(f.categories(ledger.features[f.name])) for f in self.columns])
        ruling = self.own_rules.apply(codes, RowDetails(ledger), np.arange(len(ledger)), self.accounts)
        return self.decide_under(ruling, self.tree.rules(codes), self.precedent.find(codes))

    def decide_under(self, ruling: Ruling, tree_rule: Array, business: Array) -> Array:
        account = self.tree.account[tree_rule]
        if not self.has_tree:  # a full tree gives each business of the history its usual account
            account = np.where(business >= 0, self.precedent.ranked(business, 0)[0], account)
        for substitute in self.substitutes if ruling.bars.any() else ():  # for an account that a "never" rule forbids
            account = np.where(ruling.barred(slice(None), account), substitute[tree_rule], account)
        return np.where(ruling.rule >= 0, ruling.account, account)

    @cached_property
    def substitutes(self) -> tuple[Array, Array]:
        """By the tree's rule: its runner-up account, and its best account that no "never" rule names; or -1."""
        named = np.zeros(len(self.accounts), bool)
        for rule in self.own_rules:
            if rule.stated.never:
                named |= rule.covers(self.accounts)
        return substitutes(self.tree, self.precedent, named)


class _RuleCoder:
    """Puts own rules into a model's codes, or says why one cannot be applied."""

    def __init__(self, model: AccountModel, policy: Policy) -> None:
        self._features = [replace(feature, renaming=policy.renaming(feature.name)) for feature in model.columns]
        self._accounts = model.accounts
        self._model = model
        self._policy = policy
        self._places = {heading_key(name): place for place, name in enumerate(model.features)}
        # A rule outlives its columns' roles: one that is no longer a feature is still read, as a text is.
        others = [name for name in model.layout if name and name not in (model.account, model.date, *model.amounts)]
        self._headings = {heading_key(name): name for name in (*others, *model.texts, *model.features)}

    def model(self) -> AccountModel:
        """With the usable rules, and with the values and accounts that only those name."""
        rules = self._policy.rules_about(self._model.account)
        unusable = {place: why for place, rule in rules.items() if (why := self._obstacle(rule))}
        usable = {place: rule for place, rule in rules.items() if place not in unusable}
        asked = {place: self._conditions(rule) for place, rule in usable.items()}
        for at, feature in enumerate(self._features):
            named = [values[at] for values, _ in asked.values() if at in values]
            self._features[at] = replace(feature, vocabulary=_including(feature.vocabulary, named))
        targets = {place: self._target(rule) for place, rule in usable.items() if not isinstance(rule.account, Pattern)}
        self._accounts = _including(self._accounts, list(targets.values()))
        coded = [
            CodedRule(
                place=place,
                stated=usable[place],
                values={at: self._features[at].vocabulary.code(value) for at, value in values.items()},
                patterns=patterns,
                account=self._accounts.code(targets[place]) if place in targets else -1,
            )
            for place, (values, patterns) in asked.items()
        ]
        model = replace(self._model, columns=self._features, accounts=self._accounts, policy=self._policy)
        return replace(model, own_rules=RuleBook(coded), unusable=unusable)

    def _obstacle(self, rule: OwnRule) -> str:
        # A rule is applied whole or not at all: less one condition, it would cover rows that nobody meant.
        if unknown := [name for name in rule.conditions if heading_key(name) not in self._headings]:
            return f'"{unknown[0]}" is not a column that a rule can ask about'
        if rule.words and not self._model.texts:
            return 'no column has the role "text". To look in a feature, write *word* under its heading'
        if rule.needs_amount and not self._model.amounts:
            return 'no column has the role "amount"'
        if isinstance(rule.account, Pattern):
            return "it names more than one account" if rule.decides else ""
        target = self._target(rule)
        if self._policy.is_closed(target):
            return "its account is closed"
        if self._model.chart.lacks(target):
            return f"{text_of(target)} is not in the chart of accounts"
        return ""

    def _target(self, rule: OwnRule) -> Cell:
        """People may type an account with its name, or the name alone."""
        is_known = self._accounts.code(rule.account) >= 0
        return self._policy.accounts.latest(rule.account if is_known else self._model.chart.account_in(rule.account))

    def _conditions(self, rule: OwnRule) -> tuple[dict[int, Cell], dict[str, Pattern]]:
        """The exact values that it asks of features, by their place; and the rest as patterns, by heading."""
        values, patterns = {}, {}
        for name, value in rule.conditions.items():
            heading = self._headings[heading_key(name)]
            at = self._places.get(heading_key(name))
            if isinstance(value, Pattern):
                patterns[heading] = value
            elif at is None or heading in self._model.texts and not self._is_one_payee(value, self._model.columns[at]):
                patterns[heading] = Pattern(as_typed(key_of(value)))  # texts have no codes
            else:
                values[at] = self._features[at].categories(Column.of([value]))[0]
        return values, patterns

    def _is_one_payee(self, value: Cell, bank_text: Feature) -> bool:
        """Not so a whole text with its receipt number, nor "TRANSFER TO" where each number names another payee."""
        if re.search(r"[\d*]", text_of(value)):
            return bank_text.vocabulary.code(value) >= 0
        return key_of(value) not in self._numbered_names

    @cached_property
    def _numbered_names(self) -> set[str]:
        bank_texts = (feature for feature in self._model.columns if feature.name in self._model.texts)
        payees = [key for feature in bank_texts for key in feature.vocabulary.keys]
        return {name for payee in payees if (name := stable_part(payee)) != payee}


def _including(vocabulary: Vocabulary, cells: Sequence[Cell]) -> Vocabulary:
    return vocabulary.plus(list({key_of(cell): cell for cell in cells if vocabulary.code(cell) < 0}.values()))


class Spellings:
    """Makes all the spellings of a party one to a model, whose feature `heading` names the parties."""

    def __init__(self, model: AccountModel, heading: str, parties: Parties) -> None:
        place = model.features.index(heading)
        self._feature = model.columns[place]
        self._parties = parties
        labels, precedent = self._feature.vocabulary.labels, model.precedent
        rows = np.bincount(precedent.businesses[:, place], precedent.totals[:-1], len(labels))
        self._codes: dict[str, list[int]] = defaultdict(list)  # of each party's spellings, the commonest first
        for code in np.argsort(-rows, kind="stable").tolist():
            self._codes[parties.key(labels[code])].append(code)

        rules = [rule for rule in model.own_rules if place not in rule.values]
        for rule in model.own_rules:
            if place in rule.values:
                spellings = self._codes[parties.key(labels[rule.values[place]])]
                rules += [replace(rule, values={**rule.values, place: code}) for code in spellings]
        self.model = replace(model, own_rules=RuleBook(rules))  # a rule about one spelling holds for them all

    def known(self, ledger: Ledger) -> Ledger:
        """The ledger with each spelling that the model lacks replaced by one that it has."""
        heading = self._feature.name
        return replace(ledger, features={**ledger.features, heading: ledger.features[heading].map(self._known)})

    def _known(self, cell: Cell) -> Cell:
        vocabulary = self._feature.vocabulary
        if not isinstance(cell, str) or vocabulary.code(self._feature.renaming.latest(cell)) >= 0:
            return cell
        codes = self._codes.get(self._parties.key(cell))
        return vocabulary.labels[codes[0]] if codes else cell
