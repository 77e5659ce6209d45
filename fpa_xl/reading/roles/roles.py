"""All that is settled about how a ledger is read. It is plain data, so that a workbook can keep it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

SINGLE = ("account", "amount", "credit", "side", "date", "id", "currency", "count", "party", "name")
ROLES = ("account", "also", "feature", "text", *SINGLE[1:], "ignore")


@dataclass(frozen=True)
class Guess:
    """The role that a column seems to have, as FPA Settings shows it."""

    role: str
    why: str
    doubtful: bool = False
    restates: bool = False


EMPTY = Guess("ignore", "Empty in every row.")
A_NUMBER = Guess("ignore", "A number. Name it as a feature to cut it into bands.")
ANSWERED = "Your answer: the file did not settle it."


@dataclass(frozen=True)
class Conventions:
    """How the periods write their values. A table's own values come first where they settle it."""

    decimal: str = ""
    date_order: str = ""
    negative: Mapping[str, bool] = field(default_factory=dict)  # whether each "debit" or "credit" has a minus
    reversed: str = ""  # why a positive amount is a credit; "" if it is a debit
    is_sure: bool = True  # of that direction; if not, the user is asked before an entry is drafted
    side_by: Sequence[str] = ()  # the columns on whose values the side may depend; it is asked for each value
    positive: Mapping[str, str] = field(default_factory=dict)  # the user's answers to that
    reversed_rows: str = ""  # the user's word on whether rows with such a status are "posted" or "void"
    credit_flag: str = ""  # the value that marks a credit in the column of sides
    income: Sequence[str] = ()  # accounts whose credits are positive, in a report that lists them beside the costs


@dataclass(frozen=True)
class JournalLayout:
    """How the lines of a double-entry journal go together."""

    key: Sequence[str] = ()  # the columns that the lines of one voucher share
    filled_down: Sequence[str] = ()  # those of them that stand on its first line only
    number: str = ""  # the one of them that numbers it. With none, a voucher ends where its lines add up to nothing
    counters: Mapping[str, str] = field(default_factory=dict)  # the counter accounts, each with the kind of evidence
    credit_positive: Sequence[str] = ()  # accounts whose credits are positive, where each account has its own sign
    stand_in: str = ""  # the text that a line is known by where it has no party


@dataclass(frozen=True)
class Contra:
    """The other account of entries that take one row each. It is audited where the first is a counter account."""

    heading: str
    counters: Mapping[str, str]  # as in a journal


@dataclass(frozen=True)
class Roles:
    """Headings by role; "" where no column has it."""

    account: str
    features: Sequence[str]
    text: Sequence[str] = ()
    amount: str = ""
    credit: str = ""  # taken off the amount, where debits and credits have a column each
    date: str = ""
    id: str = ""
    currency: str = ""
    count: str = ""
    numeric: Sequence[str] = ()  # features to cut into bands
    also: Sequence[str] = ()  # other coding columns to audit; each may be a feature as well
    side: str = ""  # says whether the amount is a debit or a credit
    net: str = ""  # the amount less its tax, where only the gross shows the side or ties to the balance
    layout: str = ""  # the name of the standard export that the headings belong to
    party: str = ""  # the feature or text that names the supplier or customer
    name: str = ""  # the account's name, which is shown but never learned from
    derived: Sequence[str] = ()  # the features that are worked out from the voucher, and are no column of the table
    stemmed: str = ""  # the feature that is the stable part of a text; the ledger keeps the whole text too
    numbered: Sequence[int] = ()  # the names in it that keep their long number: see `numbered_names`
    worked_out: Sequence[str] = ()  # all features that are not simply the row's own cell, on some row at least
    holding: Sequence[str] = ()  # accounts such as Suspense, whose rows still wait for their real one
    conventions: Conventions = Conventions()
    journal: JournalLayout | None = None
    contra: Contra | None = None
    guesses: Mapping[str, Guess] = field(default_factory=dict)

    def used(self) -> list[str]:
        """The columns that a ledger is made of."""
        single = (getattr(self, role) for role in SINGLE if role != "name")
        contra = self.contra.heading if self.contra else ""
        return list(dict.fromkeys(filter(None, (*single, *self.features, *self.text, *self.also, contra))))

    def needed(self) -> list[str]:
        """The headings that a table must have to be read the same way again."""
        names = (self.account, self.amount, self.credit, self.side, *self.features)
        return [name for name in names if name and name not in self.derived]

    @property
    def counters(self) -> Mapping[str, str]:
        """The counter accounts, each with the kind of its evidence."""
        found = self.journal or self.contra
        return found.counters if found else {}

    @property
    def credit_positive(self) -> Sequence[str]:
        return self.journal.credit_positive if self.journal else ()

    def ignored(self) -> list[str]:
        used = set(self.used())
        return [name for name in self.guesses if name not in used]
