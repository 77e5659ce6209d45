"""What the history and own rules say of each row of a period."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np

from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.groups import first_rows, group, looked_up
from fpa_xl.core.keys import Vocabulary
from fpa_xl.core.ledger import Ledger
from fpa_xl.model.history import require_few_accounts
from fpa_xl.model.model import AccountModel
from fpa_xl.model.own_rules import RowDetails, Ruling
from fpa_xl.model.precedent import is_practice


@dataclass(frozen=True, eq=False)
class CodedPeriod:
    """The rows to be judged, in the history's encoding. Values that it lacks get codes after its own."""

    ledger: Ledger
    values: Sequence[Vocabulary]  # of each feature
    businesses: Array  # (the period's businesses, features)
    business: Array  # (rows,) in `businesses`
    accounts: Vocabulary
    known_accounts: int  # so many of them come from the history and own rules
    booked: Array  # (rows,) in `accounts`; -1 for an uncoded row

    @classmethod
    def of(cls, ledger: Ledger, model: AccountModel, accounts: Vocabulary) -> "CodedPeriod":
        """`accounts` are the model's, followed by the history's counter accounts."""
        values, coded = zip(*(f.vocabulary.extended(f.categories(ledger.features[f.name])) for f in model.columns))
        business, size = group(coded, sort=True)
        first = first_rows(business, size)
        known = len(accounts)
        accounts, booked = accounts.extended(ledger.account, apart=True)
        require_few_accounts(int(np.count_nonzero(np.bincount(booked))))
        return cls(
            ledger=ledger,
            values=values,
            businesses=np.column_stack([codes[first] for codes in coded]).astype(np.int32),
            business=business,
            accounts=accounts,
            known_accounts=known,
            booked=np.where(ledger.is_uncoded(), np.int32(-1), booked),
        )


@dataclass(frozen=True, eq=False)
class Situations:
    """A situation is the rows that share business, booked account and own rules in force.

    Every array but `of_row` is (situations,), and accounts are codes in `period.accounts`.
    """

    model: AccountModel
    period: CodedPeriod
    source: str  # what the history is called; "" where the sheet is its own
    of_row: Array  # (rows,) each row's situation
    business: Array  # in the period's businesses
    booked: Array  # -1 if uncoded
    rows: Array  # how many postings
    is_counter: Array
    ruling: Ruling
    own_rule: Array  # the place of the rule that forbids or allows the booked account, or else decides; or -1
    allowed: Array  # an own rule says that the booked account is right
    precedent: Array  # the business in the model's precedent, or -1
    total: Array  # the history's rows of the business
    in_booked: Array  # those of them in the booked account
    usual: Array  # the account with most of them, or -1
    account_rows: Array  # the history's rows of any business in the booked account
    lone_guesses: Callable[[], Array] | None = None  # see `without_own_row`

    @classmethod
    def of(cls, model: AccountModel, period: CodedPeriod) -> "Situations":
        details = RowDetails(period.ledger)
        is_counter = period.ledger.is_counter()
        distinctions = chain([period.business, period.booked, is_counter], model.own_rules.distinctions(details))
        of_row, size = group(distinctions, sort=True)
        first = first_rows(of_row, size)
        business = period.business[first]
        booked = period.booked[first]
        is_counter = is_counter[first]

        codes = period.businesses[business]
        precedent = np.where(is_counter, -1, model.precedent.find(period.businesses)[business])
        ruling = model.own_rules.apply(codes, details, first, period.accounts)
        own_rule, allowed = _on_booked(ruling, booked, period.accounts)

        rows_by_account = np.pad(model.history_rows, (0, len(period.accounts) - len(model.accounts)))
        return cls(
            model=model,
            period=period,
            source=model.source,
            of_row=of_row,
            business=business,
            booked=booked,
            rows=np.bincount(of_row, period.ledger.count, size),
            is_counter=is_counter,
            ruling=ruling,
            own_rule=own_rule,
            allowed=allowed,
            precedent=precedent,
            total=model.precedent.totals[precedent],
            in_booked=model.precedent.rows_in(precedent, booked),
            usual=model.precedent.ranked(precedent, 0)[0],
            account_rows=looked_up(rows_by_account, booked, 0),
        )

    def without_own_row(self, lone_guesses: Callable[[], Array]) -> "Situations":
        """Leave-one-out, for a sheet that is its own history.

        The tree gives a business its usual account, so only one with no other row needs a guess: (businesses,).
        """
        learned = self.in_booked > 0
        total = self.total - learned
        in_booked = self.in_booked - learned
        second, in_second = self.model.precedent.ranked(self.precedent, 1)
        voted_for_usual = learned & (self.usual == self.booked)
        # Where two accounts share a business evenly, each row would be outvoted by taking it away.
        outvoted = voted_for_usual & (in_second > in_booked) & ~is_practice(in_booked, total)
        return replace(
            self,
            source="",
            total=total,
            in_booked=in_booked,
            usual=np.where(outvoted, second, self.usual),
            account_rows=self.account_rows - learned,
            lone_guesses=lone_guesses,
        )

    @cached_property
    def tree_rule(self) -> Array:
        return self.model.tree.rules(self.period.businesses[self.business])

    @cached_property
    def predicted(self) -> Array:
        """By an own rule, or else the tree. Neither speaks of a counter line, which keeps its account."""
        account = self.model.decide_under(self.ruling, self.tree_rule, self.precedent)
        if self.lone_guesses:
            guess = np.where(self.total > 0, self.usual, self.lone_guesses()[self.precedent])
            is_learned = self.model.precedent.rows_in(self.precedent, self.booked) > 0
            is_free = is_learned & ~self.decided & ~self.allowed & ~self.ruling.barred(slice(None), guess)
            account = np.where(is_free, guess, account)
        return np.where(self.is_counter, self.booked, account)

    @cached_property
    def on_known_ground(self) -> Array:
        """`predicted` for the history's businesses, and the commonest account for others.

        A full tree gives each business its usual account, so this need not wait for the tree to grow.
        """
        if self.ruling.bars.any():  # only the tree knows what stands in for a forbidden account
            return self.predicted
        usual = np.where(self.total > 0, self.usual, self.model.precedent.commonest)
        return np.select([self.is_counter, self.decided], [self.booked, self.ruling.account], usual)

    @property
    def decided(self) -> Array:
        """An own rule fixes the predicted account."""
        return self.ruling.rule >= 0

    @cached_property
    def breaks_rule(self) -> Array:
        return np.asarray(self.retired | ((self.own_rule >= 0) & ~self.allowed))

    @cached_property
    def is_readable(self) -> Array:
        """(rows,)"""
        return self.period.ledger.readable()

    @cached_property
    def retired(self) -> Array:
        """The booked account has been closed or replaced."""
        return self._by_booked(self.model.policy.is_retired)

    @cached_property
    def outside_chart(self) -> Array:
        """The chart of accounts has no such account as the booked one."""
        return self._by_booked(self.period.ledger.chart.lacks)

    @cached_property
    def unused(self) -> Array:
        """The history never used the booked account, not even for an accrual that was then reversed."""
        accrued = Vocabulary(self.model.reversed_accounts)
        was_accrued = self._by_booked(lambda label: accrued.code(label) >= 0)
        is_counter_account = (self.booked >= len(self.model.accounts)) & (self.booked < self.period.known_accounts)
        return np.asarray((self.account_rows == 0) & ~was_accrued & ~is_counter_account & ~self.is_counter)

    def _by_booked(self, holds: Callable[[Cell], bool]) -> Array:
        labels = self.period.accounts.labels
        return Column.of_array(self.booked).array(lambda code: code >= 0 and holds(labels[code]), bool)


def _on_booked(ruling: Ruling, booked: Array, accounts: Vocabulary) -> tuple[Array, Array]:
    """`Situations.own_rule` and `Situations.allowed`."""
    own_rule = ruling.rule.copy()
    allowed = (ruling.rule >= 0) & (ruling.account == booked)
    forbidden = ruling.barred(slice(None), booked)
    explained = allowed.copy()
    for rule, fit in ruling.fitting:
        if not rule.stated.decides:
            named = looked_up(rule.covers(accounts), booked[fit], False)
            fit = fit[named & ~explained[fit] & (forbidden[fit] == rule.stated.never)]
            own_rule[fit] = rule.place
            allowed[fit] = rule.stated.allows
            explained[fit] = True
    return own_rule, allowed
