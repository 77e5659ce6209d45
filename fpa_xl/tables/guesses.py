"""Guessing each column's role, with the reason."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from fpa_xl.engine.column import Column
from fpa_xl.tables.headings import account_rank, meanings, words
from fpa_xl.tables.ours import OUR_COLUMNS
from fpa_xl.tables.profile import categories, determines, is_quantity, overlap, profile

CURRENCIES = frozenset(
    ["usd", "eur", "gbp", "cny", "rmb", "jpy", "chf", "cad", "aud", "hkd", "sgd", "inr", "krw", "sek", "nok", "dkk", "czk", "pln", "nzd", "mxn", "brl", "zar"]
)
MANY = 30  # rows or values; with fewer, a column in which none repeats proves nothing


@dataclass(frozen=True)
class Guess:
    role: str
    why: str
    doubtful: bool = False
    restates: bool = False


class Guesser:
    def __init__(self, history: Mapping[str, Column], current: Mapping[str, Column] | None) -> None:
        self.history, self.current = history, current
        columns = {
            name: history.get(name, column) for name, column in (history if current is None else current).items()
        }
        self.columns = columns | {name: column for name, column in history.items() if name not in columns}
        self.profiles = {name: profile(column) for name, column in self.columns.items()}
        self.said = {name: meanings(name) for name in self.columns}

    def _in_both(self, name: str) -> bool:
        return name in self.history and (self.current is None or name in self.current)

    def candidates(self) -> list[str]:
        plausible = [
            name
            for name, content in self.profiles.items()
            if name in self.history and content.filled > 0.5 and content.dates < 0.5 and not is_quantity(content, self.said[name])
            and (content.rows < MANY or content.distinct > 1 and content.variety < 0.5)
        ]  # fmt: skip
        return sorted(plausible or self.columns, key=lambda name: -account_rank(name))

    def accounts(self, taken: Collection[str]) -> list[str]:
        """One heading if it is clear, or several that are equally likely, or none."""
        free = [
            name
            for name in self.history
            if name not in taken and name not in OUR_COLUMNS and self.profiles[name].dates < 0.5
        ]
        best = max(map(account_rank, free), default=0)
        if best >= 2:
            found = [name for name in free if account_rank(name) == best]
            if len(found) == 2 and self._one_to_one(*found):  # a code and its name
                return [max(found, key=lambda name: (self.profiles[name].digits, name))]
            return found
        # Lines that wait for their account leave just that column empty.
        waiting = [
            n
            for n in free
            if self.current
            and n in self.current
            and self.profiles[n].filled > 0.95
            and not profile(self.current[n]).rows
        ]
        return waiting if len(waiting) == 1 else []

    def _one_to_one(self, one: str, other: str) -> bool:
        a, b = categories(self.history[one]), categories(self.history[other])
        return min(determines(a, b), determines(b, a)) > 0.95

    def guesses(self, account: str) -> dict[str, Guess]:
        found = {account: Guess("account", "The heading or the empty cells say so, or you did.")} if account else {}
        for pick in (self._dates, self._amounts, self._currency, self._ids):
            found |= pick(
                [name for name in self.columns if name not in found and (self.current is None or name in self.current)]
            )
        others = [name for name in self.columns if name not in found]
        found |= {name: self._other(name) for name in others}
        kept = [name for name in others if found[name].role in ("feature", "text")]
        if account and self.profiles[account].rows:
            found |= self._restatements(account, kept)
        if not any(guess.role == "feature" for guess in found.values()):
            spare = kept or [
                n
                for n in others
                if self._in_both(n)
                and self.profiles[n].numbers < 0.9
                and n not in OUR_COLUMNS
                and self.profiles[n].variety <= 0.5
            ]
            if spare:
                last = min(
                    spare,
                    key=lambda name: (bool(self.said[name] & {"account", "cost"}), self.profiles[name].variety, name),
                )
                found[last] = Guess(
                    "feature", f"The only column left to learn from. Otherwise: {found[last].why}", True
                )
        return {name: found[name] for name in self.columns}

    def _best(
        self, names: list[str], role: str, why: str, other: str, rank: Callable[[str], tuple]
    ) -> dict[str, Guess]:
        found = dict.fromkeys(names, Guess("ignore", other))
        return found | {max(sorted(names), key=rank): Guess(role, why)} if names else {}

    def _dates(self, free: list[str]) -> dict[str, Guess]:
        def fits(name: str) -> bool:
            content, said = self.profiles[name], self.said[name]
            if "date" in said and not said & {"measure", "amount", "feature", "kind"}:
                return content.digits > 0.5 or content.dates > 0.5
            return content.dates > 0.8 and not said & {"code", "feature"}

        def rank(name: str) -> tuple:
            return self.profiles[name].distinct > 1, "main date" in self.said[name], self.profiles[name].distinct

        return self._best(list(filter(fits, free)), "date", "It holds dates.", "Another date.", rank)

    def _amounts(self, free: list[str]) -> dict[str, Guess]:
        def fits(name: str) -> bool:
            content, said = self.profiles[name], self.said[name]
            if said & {"amount", "debit", "credit"} and not said & {"account", "code", "kind"}:
                return content.numbers >= 0.5 or not content.rows and "amount" not in said
            return (
                is_quantity(content, said)
                and (content.fractions > 0.2 or content.variety > 0.3)
                and not said & {"measure", "serial", "period"}
                and (content.fractions > 0 or content.variety < 1)
                or content.numbers > 0.9
                and content.fractions > 0.5
                and not content.even_width
                and not said & {"code", "account", "id", "feature", "measure"}
            )

        def rank(name: str) -> tuple:
            said, content = self.said[name], self.profiles[name]
            plain = "side amount" not in said or "net" in words(name)
            return (
                plain,
                bool(said & {"amount", "debit"}),
                "main amount" in said,
                "net" in words(name),
                content.fractions > 0.2,
                content.distinct,
            )

        names = list(filter(fits, free))
        found = self._best(
            names,
            "amount",
            "It holds sums of money.",
            "Another number. Name it as a feature to cut it into bands.",
            rank,
        )
        sides = [
            [name for name in names if self.said[name] & {"debit", "credit"} == {side}] for side in ("debit", "credit")
        ]
        if all(sides) and any(found[name].role == "amount" for side in sides for name in side):
            debit, credit = (max(sorted(side), key=rank) for side in sides)
            found |= {debit: Guess("amount", "Debits."), credit: Guess("credit", "Credits, taken off the debits.")}
        return found

    def _currency(self, free: list[str]) -> dict[str, Guess]:
        for name in sorted(free):
            content = self.profiles[name]
            if content.rows and content.distinct < 200 and content.numbers < 0.5:
                keys = set(categories(self.columns[name]).values) - {""}
                if "currency" in self.said[name] or 2 * len(keys & CURRENCIES) > len(keys):
                    return {name: Guess("currency", "Sums are kept apart by it. It is a feature too.")}
        return {}

    def _ids(self, free: list[str]) -> dict[str, Guess]:
        def fits(name: str) -> bool:
            content, said = self.profiles[name], self.said[name]
            if said & {"kind", "feature", "text", "account", "period"} or content.digits < 0.5 or content.words > 2.5:
                return False
            if said & {"id", "serial"} and (said & {"code", "main id"} or content.variety > 0.05):
                return True
            return (
                content.rows >= MANY
                and content.variety > 0.8
                or content.distinct >= MANY
                and self._recurs(name) < 0.1
                or content.rows > 3
                and content.variety == 1
                and self._recurs(name) == 0
            )

        def rank(name: str) -> tuple:
            said, content = self.said[name], self.profiles[name]
            return "main id" in said, content.filled > 0.9, "id" in said, "serial" not in said, content.distinct

        return self._best(list(filter(fits, free)), "id", "It numbers the postings.", "An identifier.", rank)

    def _recurs(self, name: str) -> float:
        if self.current is None or not self._in_both(name):
            return 1
        return overlap(self.current[name], [self.history[name]]) if profile(self.current[name]).rows else 1

    def _other(self, name: str) -> Guess:
        content, said = self.profiles[name], self.said[name]
        if not self._in_both(name):
            return Guess("ignore", "Only one of the periods has it.")
        if name.removeprefix("FPA_") in OUR_COLUMNS[:3]:
            return Guess("ignore", "The result of an audit.")
        if not content.rows:
            return Guess("ignore", "Empty in every row.")
        if (
            "period" in said
            and not said & {"feature", "kind"}
            or content.digits > 0.9
            and not said
            and content.distinct <= 60
            and content.variety < 0.2
            and self._recurs(name) == 0
        ):
            return Guess("ignore", "It says when, not what.")
        if "account" in said and "other account" in said:
            return Guess("ignore", "The other side of the posting.")
        if "feature" in said and not (
            said & {"amount", "side amount"}
            and content.numbers > 0.9
            and "code" not in said
            and is_quantity(content, frozenset({"amount"}))
            and (content.fractions or content.distinct < 2)
        ):
            return Guess("feature", "Known before the account is chosen.")
        if content.distinct == 1 and content.filled == 1:
            return Guess("ignore", "The same in every row.")
        if is_quantity(content, said) and (
            said & {"amount", "measure"} or content.fractions > 0.2 or content.variety > 0.3
        ):
            return Guess("ignore", "A number. Name it as a feature to cut it into bands.")
        if "text" in said or content.rows >= MANY and content.variety > 0.5 and content.words >= 2:
            return Guess("text", "Free text: its words count as evidence.")
        if content.rows >= MANY and content.variety > 0.8:
            return Guess("ignore", "Hardly a value repeats.")
        return Guess("feature", "Its values repeat, as categories do.")

    def _restatements(self, account: str, names: list[str]) -> dict[str, Guess]:
        """A column that restates the account makes every row agree, and so blinds the audit."""
        booked, found = categories(self.history[account]), {}
        topic = {word for word in words(account) if not meanings(word) & {"code", "debit", "name", "kind"}}
        follows, leads = {}, {}
        for name in names:
            column = categories(self.history[name])
            follows[name], leads[name] = determines(booked, column), determines(column, booked)
        for name in names:
            said, varied = self.said[name], self.profiles[name].variety > 0.5
            hinted = bool(said & {"account", "cost"} or topic & set(words(name))) and "feature" not in said
            vague = bool(said & {"name", "parent"}) and not said & {"feature", "kind", "text"}
            twin = min(follows[name], leads[name]) > 0.95 and len(booked.values) >= 4 and not varied
            if (
                hinted
                and (follows[name] > 0.7 or leads[name] > 0.9 and not varied or "account" in said)
                or vague
                and follows[name] > 0.95
                or self._spells(name, account)
            ):
                found[name] = Guess("ignore", f'It restates "{account}", so every row would agree.', restates=True)
            elif twin and not said & {"feature", "kind"} and any(leads[other] < 0.95 for other in names):
                found[name] = Guess(
                    "ignore", f'It changes exactly as "{account}" does, so it seems to restate it.', True, True
                )
            elif (
                follows[name] > 0.95
                and "feature" not in said
                and "text" not in said
                and self.profiles[name].rows >= MANY
            ):
                found[name] = Guess(
                    "feature", f'"{account}" nearly fixes it. Ignore it if it is filled in from the account.', True
                )
        return found

    def _spells(self, name: str, account: str) -> bool:
        """Whether the column holds the account's code, or the start of it."""
        step = 1 + len(self.history[name]) // 200
        cells = (categories(self.history[n].take(slice(None, None, step))).cells() for n in (name, account))
        pairs = [(value, booked) for value, booked in zip(*cells) if value and booked]
        inside = sum(
            booked.startswith(value) or booked.endswith(value) and len(value) > 3 or booked in value and len(booked) > 2
            for value, booked in pairs
        )
        coded = self.profiles[account].digits > 0.9
        return (
            coded
            and "feature" not in self.said[name]
            and len({value for value, _ in pairs}) > 1
            and inside > 0.9 * len(pairs)
        )
