"""Which columns hold the money, its side and its currency. The reading that ties is preferred; headings come next."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array
from fpa_xl.core.keys import empty_cells
from fpa_xl.core.money import CURRENCY_CODES
from fpa_xl.reading.amounts import numbers_of
from fpa_xl.reading.direction import MOST_KINDS, SOME_ROWS, credit_flag, holds_documents, holds_flags, net_amounts
from fpa_xl.reading.journals.vouchers import ROUNDING, balances
from fpa_xl.reading.proof import TIES, balance_column, balance_steps
from fpa_xl.reading.roles.headings import CREDIT_WORDS, DEBIT_WORDS, MONEY_WORDS, SIDE_WORDS
from fpa_xl.reading.roles.profile import MANY, MOST, NEARLY_ALL, SOME, Survey
from fpa_xl.reading.roles.roles import Conventions, Roles

MOST_COMPARED = 12  # columns of money
ROWS_TRIED = 5_000  # from the top, since vouchers and balances need their neighbours
CURRENCY_MARK = re.compile(r"[$€£¥₹₩₽]|\b[A-Z]{3}\b")


class MoneyColumns:
    """The columns that may hold money, on the first rows of one period. A reading is Roles with only its money."""

    def __init__(self, survey: Survey, names: Collection[str], account: str, stamps: Sequence[str]) -> None:
        """`stamps` are the columns that the lines of a voucher may share."""
        self.survey = survey
        named_first = sorted(names, key=lambda name: (not survey.said[name] & MONEY_WORDS, name))
        period = survey.history if all(name in survey.history for name in names) else survey.current
        self.columns = {name: column.take(slice(ROWS_TRIED)) for name, column in period.items()}
        compared = {name: self.columns[name] for name in named_first[:MOST_COMPARED]}
        self.written = {name: numbers_of(one.values, "", ".")[one.codes] for name, one in compared.items()}
        self.sizes = {name: np.abs(np.nan_to_num(numbers)) for name, numbers in self.written.items()}
        self.account = account
        self.stamps = [name for name in stamps if name in self.columns]

    def best_readings(self, amounts: Sequence[str], flags: Sequence[str]) -> list[Roles]:
        """The best with one of these columns for the amount and perhaps one of those for its side; then any that are
        just as good, but give other sums."""
        singles = [Roles(self.account, (), amount=name) for name in amounts if name in self.written]
        flagged = [reading for single in singles for reading in self._flagged(single, flags)]
        found = [replace(one, net=self._net_of(one)) for one in (*self._pairs(amounts), *flagged, *singles)]
        if not found:
            return [Roles(self.account, ())]
        found.sort(key=lambda one: (-self.survey.profiles[one.amount].distinct, one.amount))
        ranks = list(map(self._rank, found))
        best, *equals = (reading for reading, rank in zip(found, ranks) if rank == max(ranks))
        sizes = np.abs(self._amount(best))
        return [best, *(one for one in equals if np.isclose(np.abs(self._amount(one)), sizes).mean() < NEARLY_ALL)]

    def _rank(self, reading: Roles) -> tuple[bool | np.bool, ...]:
        """Greater for a likelier reading. Each test counts only among readings that are equal in those before it."""
        said = self.survey.said[reading.amount]
        amount = self._amount(reading)
        is_the_lines_own = "side amount" not in said or "net" in said or bool(reading.net)
        return (
            np.count_nonzero(amount) >= len(amount) / 3,
            is_the_lines_own and self._ties(amount),
            # Where arithmetic does not decide, the headings do:
            is_the_lines_own,
            bool(said & {"amount", *SIDE_WORDS} or reading.net),
            bool(reading.credit or reading.side or (amount < 0).any()),  # a bare size would make receipts payments
            not reading.net,  # the net itself before its gross
            not said & CREDIT_WORDS,
            bool(reading.credit) or "main amount" in said,
            "net" in said,
            "settlement" not in said or bool(reading.credit),  # Amount before Amount paid
            bool(_currency_named(reading.amount)),  # and the books' own currency before any other
            "foreign" not in said,
            "home" in said,
            self.survey.profiles[reading.amount].fractions > SOME,
        )

    def _amount(self, reading: Roles) -> Array:
        return np.nan_to_num(net_amounts(self.written, self.columns, reading))

    def _ties(self, amount: Array) -> bool:
        """Whether the amounts add up to nothing, by voucher or all together, or a balance moves by them."""
        if np.count_nonzero(amount) < MANY / 3:
            return False
        groupings = [np.zeros(len(amount), int), *(self.columns[name].codes for name in self.stamps)]
        if any(balances(voucher, amount)[amount != 0].mean() > TIES for voucher in groupings):
            return True
        balance = self.written.get(balance_column(self.written))
        account = self.columns[self.account].codes if self.account in self.columns else groupings[0]
        agrees = amount[:0] if balance is None else balance_steps(amount, balance, account)[1]
        return bool(len(agrees) and np.mean(agrees) > TIES)

    def _pairs(self, amounts: Sequence[str]) -> Iterator[Roles]:
        """Two columns of which a row fills only one. Debits stand on the left, unless the headings say otherwise."""
        said = self.survey.said
        sides = {name: bool(said[name] & DEBIT_WORDS) - bool(said[name] & CREDIT_WORDS) for name in self.written}
        place = list(self.columns).index
        for debit, credit in permutations(self.written, 2):
            left, right = (self.sizes[name] > 0 for name in (debit, credit))
            if sides[debit] > sides[credit] and sides[debit] + sides[credit] == 0:
                is_alike = not (said[debit] ^ said[credit]) & {"amount", "side amount", "home"}
                fits = is_alike and _currency_named(debit) == _currency_named(credit)
                # A row that is a whole entry gives its amount for both its accounts.
                fits &= 2 * int(np.sum(left & (self.sizes[debit] == self.sizes[credit]))) <= len(left)
            else:
                is_plain = not (said[debit] | said[credit]) & {"side amount", "main amount"}
                is_turned = max(left.mean(), right.mean()) > 0.75 if len(left) else False  # payments outnumber receipts
                is_first = left.sum() > right.sum() if is_turned else place(debit) < place(credit)
                is_debit = sides[debit] > sides[credit] or sides[debit] == sides[credit] == 0 and is_first
                fits = is_plain and is_debit and left.any() and right.any() and (left != right).mean() > NEARLY_ALL
                fits &= not (left & right).any()
            if fits and debit in amounts:
                yield Roles(self.account, (), amount=debit, credit=credit)

    def _flagged(self, single: Roles, flags: Sequence[str]) -> Iterator[Roles]:
        """Flags that we know; kinds of document, if amounts have no sign; or any two values that make them tie."""
        survey = self.survey
        is_unsigned = (self.written[single.amount] < 0).sum() <= SOME_ROWS * len(self.sizes[single.amount])
        for name in sorted(flags, key=lambda name: ("side" not in survey.said[name], name)):
            said = survey.said[name]
            if "feature" in said or not 0 < survey.profiles[name].distinct <= MOST_KINDS or name not in self.columns:
                continue
            # A history may happen to have no credits, so this period's values count too.
            periods = [period[name] for period in (survey.history, survey.current) if name in period]
            is_named_so = {"debit", "credit"} <= said or "side" in said
            is_known = any(holds_flags(one, is_named_so) or is_unsigned and holds_documents(one) for one in periods)
            if is_known or is_unsigned and survey.profiles[name].distinct == 2:
                flag = credit_flag(self.columns[name], self.columns.get(self.account) or self.columns[name])
                reading = replace(single, side=name, conventions=Conventions(credit_flag=flag))
                is_varied = survey.profiles[single.amount].distinct >= MANY  # a few round sums may tie by chance
                if is_known or is_named_so or is_varied and self._ties(self._amount(reading)):
                    yield reading

    def _net_of(self, reading: Roles) -> str:
        """The column that adds up, with one of tax, to this amount. That net is what goes to the row's account."""
        gross = np.abs(self._amount(reading))
        for net, tax in permutations(self.sizes.keys() - {reading.amount, reading.credit}, 2):
            before, added = self.sizes[net], self.sizes[tax]
            is_named = "tax" in self.survey.said[tax] or "net" in self.survey.said[net] and not self.survey.said[tax]
            is_tax = is_named and before.sum() > 2 * added.sum() > 0
            if is_tax and (np.abs(before + added - gross) < ROUNDING).mean() > NEARLY_ALL:
                return net
        return ""

    def currency_of(self, amount: str, currencies: Sequence[str]) -> str:
        """Of these columns, the amount's own. Only that one keeps sums apart."""
        said = self.survey.said
        place = list(self.survey.columns).index

        def nearness(currency: str, money: str) -> tuple[bool, float]:
            is_alike = said[currency] & {"home", "foreign"} == said[money] & {"home", "foreign"}
            return is_alike, -abs(place(currency) - place(money) - 0.25)

        def is_own(currency: str) -> bool:
            named = _currency_named(amount)
            content = self.survey.profiles[currency]
            if content.distinct == 1 and content.filled > NEARLY_ALL:
                return len(named) != 3 or named.lower() in self.survey.keys(currency).values
            if named or "home" in said[amount] - said[currency]:
                return False
            twin = next((name for name in self.sizes if self._is_converted(amount, name, currency)), "")
            if not twin or "foreign" in said[amount] or _currency_named(twin) or "home" in said[twin]:
                return not twin or "home" not in said[currency]
            is_twins = "foreign" in said[twin] | said[currency] or self.survey.profiles[twin].filled < NEARLY_ALL
            return not is_twins and nearness(currency, amount) > nearness(currency, twin)

        if amount not in self.sizes:
            return next(iter(currencies), "")
        return max(filter(is_own, currencies), key=lambda currency: nearness(currency, amount), default="")

    def _is_converted(self, amount: str, other: str, currency: str) -> bool:
        """Whether another column is the same money in another currency: their ratio goes by the currency."""
        named = self.columns.get(currency)
        if other == amount or not named:
            return False
        both = (self.sizes[amount] > 0) & (self.sizes[other] > 0) & ~empty_cells(named)
        rates = pd.Series(np.log(self.sizes[other][both] / self.sizes[amount][both]))
        usual = rates.groupby(named.codes[both]).transform("median")
        # Gross and net have a steady ratio too, but the same one in every currency, and on every row.
        varies = usual.max() - usual.min() > 0.01 and usual.abs().min() < 0.001 or both.mean() < NEARLY_ALL
        is_named_so = self.survey.said[other] & {"home", "foreign", "currency"} or _currency_named(other)
        is_plain = not self.survey.said[other] & {"tax", "settlement"}
        return bool(((rates - usual).abs() < 0.15).mean() > TIES and (varies and is_plain or is_named_so))


def holds_currencies(survey: Survey, name: str) -> bool:
    content = survey.profiles[name]
    if not 0 < content.distinct < len(CURRENCY_CODES) or content.numbers >= MOST:
        return False
    values = {str(value).strip().upper() for value in survey.columns[name].values} - {""}
    known = values & (CURRENCY_CODES - {"ALL", "TOP"} | set("$€£¥"))
    return "currency" in survey.said[name] or 2 * len(known) > len(values)


def _currency_named(heading: str) -> str:
    """As in "Amount (GBP)"."""
    marks = CURRENCY_MARK.findall(heading.replace("_", " "))
    return next((mark for mark in marks if len(mark) == 1 or mark in CURRENCY_CODES), "")
