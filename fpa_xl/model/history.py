"""A history in codes, and the model learned from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fpa_xl.core.background import once
from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.keys import Vocabulary, encode, key_of, restricted
from fpa_xl.core.ledger import MAX_FEATURES, Ledger, partners
from fpa_xl.errors import Refusal
from fpa_xl.model.features import Feature, canonical_order, cut
from fpa_xl.model.model import AccountModel
from fpa_xl.model.policy import Policy
from fpa_xl.model.precedent import Precedent
from fpa_xl.model.tree import Tree, grow

MAX_ACCOUNTS = 5_000
Edges = Mapping[str, Sequence[float]]  # of the bands of numeric features, by heading


@dataclass(frozen=True, eq=False)
class History:
    """The rows that are learned from."""

    ledgers: Sequence[Ledger]
    learned: Array  # (learned rows,) their places among all the ledgers' rows
    features: list[Feature]
    accounts: Vocabulary
    precedent: Precedent
    entry: Array  # (learned rows,) in the precedent
    weight: Array  # (learned rows,) how many postings each stands for
    reversed_rows: int  # that cancel each other in pairs, and so are not learned from
    reversed_accounts: Sequence[Cell]  # that only those rows used
    policy: Policy

    @classmethod
    def of_counts(cls, model: AccountModel, policy: Policy | None = None, ledgers: Sequence[Ledger] = ()) -> "History":
        """A stored model's counts, and any further ledgers, under `policy` or else the model's own.

        The counts are its first ledger: a row for each business and account, with no date, amount or text.
        """
        edges = {feature.name: feature.edges for feature in model.columns if feature.edges is not None}
        history = history_of([_counts_ledger(model, ledgers), *ledgers], policy or model.policy, edges=edges)
        successors = map(history.policy.accounts.latest, model.reversed_accounts)
        return replace(history, reversed_accounts=list(dict.fromkeys([*successors, *history.reversed_accounts])))

    @property
    def name(self) -> str:
        names = [ledger.name for ledger in self.ledgers]
        return " and ".join(names) if len(names) < 3 else f"{names[0]} to {names[-1]}"

    @property
    def business(self) -> Array:
        """(learned rows,)"""
        return self.precedent.business[self.entry]

    @property
    def account(self) -> Array:
        """(learned rows,)"""
        return self.precedent.account[self.entry]

    def joined(self, arrays: Sequence[Array]) -> Array:
        """An array for each ledger as one for the learned rows."""
        return np.concatenate(arrays)[self.learned]

    def grow(self, count: Array) -> Tree:
        """The tree of `count` rows of each entry of the precedent, whatever it costs."""
        return grow(self.precedent, count, canonical_order(self.features))

    def model(
        self, account: str, date: str = "", layout: Sequence[str] = (), amounts: Sequence[str] = ()
    ) -> AccountModel:
        """The arguments are headings, as `AccountModel` describes them."""
        precedent = self.precedent
        stump = Tree.stump(precedent.commonest)
        # Not `self.grow`, or the model would keep the history's rows in memory.
        growing = partial(grow, precedent, precedent.count, canonical_order(self.features))
        model = AccountModel(
            source=self.name,
            account=account,
            date=date,
            layout=layout,
            columns=self.features,
            accounts=self.accounts,
            grown=once(growing) if precedent.tree_is_cheap else lambda: stump,
            precedent=precedent,
            amounts=[name for name in amounts if name],
            texts=list(self.ledgers[-1].texts),
            reversed_accounts=self.reversed_accounts,
            chart=self.ledgers[-1].chart,
        )
        return model.with_rules(self.policy)


def history_of(
    ledgers: Sequence[Ledger], policy: Policy, numeric: Collection[str] = (), edges: Edges | None = None
) -> History:
    """The `numeric` features are cut into bands. Those in `edges` have theirs already."""
    if len(ledgers[0].features) > MAX_FEATURES:
        raise Refusal(f"There are {len(ledgers[0].features)} features, and the limit is {MAX_FEATURES}. Choose fewer.")
    policy = policy.in_codes_of(ledgers[-1].chart)
    accounts, account = encode((policy.accounts.applied(ledger.account) for ledger in ledgers), apart=True)
    is_open = np.array([not policy.is_closed(label) for label in accounts.labels], bool)
    is_coded = np.concatenate([ledger.readable() & ~ledger.is_counter() & ~ledger.is_uncoded() for ledger in ledgers])
    weight = np.where(is_coded & is_open[account], np.concatenate([ledger.count for ledger in ledgers]), 0)
    if not weight.any():
        names = " and ".join(f'"{ledger.name}"' for ledger in ledgers)
        raise Refusal(f"The history is empty: {names} has no readable row with an account to learn from.")
    require_few_accounts(len(accounts))

    features, codes = [], []
    for name in ledgers[0].features:
        columns = [ledger.features[name] for ledger in ledgers]
        bands = cut(Column.join(columns), account, weight) if name in numeric else (edges or {}).get(name)
        feature = Feature(name=name, vocabulary=Vocabulary([]), edges=bands, renaming=policy.renaming(name))
        vocabulary, feature_codes = encode(feature.categories(column) for column in columns)
        features.append(replace(feature, vocabulary=vocabulary))
        codes.append(feature_codes)

    # Postings and their exact reversals say nothing about the rule, unless nothing else does.
    taken_back = (partners(Ledger.join(ledgers), list(codes), account) >= 0) & (weight > 0)
    taken_back &= weight[~taken_back].any()
    learned = np.flatnonzero((weight > 0) & ~taken_back).astype(np.int32)
    reversed_accounts = [accounts.labels[code] for code in np.unique(account[taken_back]).tolist()]
    accounts, account = restricted(accounts, account[learned])
    for n, feature in enumerate(features):
        vocabulary, codes[n] = restricted(feature.vocabulary, codes[n][learned])
        features[n] = replace(feature, vocabulary=vocabulary)
    weight = weight[learned]
    precedent, entry = Precedent.of(codes, account, weight, canonical_order(features))
    return History(
        ledgers=ledgers,
        learned=learned,
        features=features,
        accounts=accounts,
        precedent=precedent,
        entry=entry,
        weight=weight,
        reversed_rows=int(taken_back.sum()),
        reversed_accounts=[label for label in reversed_accounts if accounts.code(label) < 0],
        policy=policy,
    )


def require_few_accounts(accounts: int) -> None:
    if accounts > MAX_ACCOUNTS:
        raise Refusal(
            f"The account column has {accounts:,} different values, and the limit is {MAX_ACCOUNTS:,}. "
            "Check that it is the right column."
        )


def _counts_ledger(model: AccountModel, others: Sequence[Ledger]) -> Ledger:
    """It has the columns of the `others`, empty where the model keeps nothing of them."""
    precedent = model.precedent
    codes = precedent.businesses[precedent.business]
    features = {f.name: Column(codes[:, n], f.vocabulary.labels) for n, f in enumerate(model.columns)}
    ledger = Ledger.plain(model.source, Column(precedent.account, model.accounts.labels), features, precedent.count)
    blank = Column.constant("", len(ledger))
    like = others[0] if others else ledger
    return replace(
        ledger,
        texts=dict.fromkeys([*model.texts, *like.texts], blank),
        also={name: features.get(name, blank) for name in like.also},
        party=like.party,
        chart=model.chart,
    )


def under(model: AccountModel, policy: Policy) -> AccountModel:
    """A stored model under today's policy. A chart change that it has not learned needs a new tree, from its counts."""
    policy = policy.in_codes_of(model.chart)
    renamed = any(
        key_of(policy.renaming(feature.name).latest(label)) != key
        for feature in model.columns
        if policy.renaming(feature.name).pairs
        for label, key in zip(feature.vocabulary.labels, feature.vocabulary.keys)
    )
    if not renamed and not any(map(policy.is_retired, model.accounts.labels)):
        return model.with_rules(policy)
    return History.of_counts(model, policy).model(model.account, model.date, model.layout, model.amounts)
