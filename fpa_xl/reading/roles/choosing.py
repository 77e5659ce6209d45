"""Which column plays which part: the user's word first, then a known layout, then a guess, or else a question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.keys import matcher, text_of
from fpa_xl.core.ledger import MAX_FEATURES
from fpa_xl.core.party import numbered_names
from fpa_xl.errors import Question, Refusal
from fpa_xl.reading.dates import is_compact_date
from fpa_xl.reading.journals.counters import CHOSEN
from fpa_xl.reading.roles import account, descriptions
from fpa_xl.reading.roles.headings import layout_of
from fpa_xl.reading.roles.money import MoneyColumns, holds_currencies
from fpa_xl.reading.roles.profile import DATED, FEW, LISTED, MANY, MOST, NEARLY_ALL, REPEATING, SAMPLE, UNIQUE, Survey
from fpa_xl.reading.roles.roles import A_NUMBER, ANSWERED, SINGLE, Guess, Roles

OTHER_ID = Guess("ignore", "An identifier.")
OTHER_CURRENCY = Guess("feature", "The currency of another column than the amount.")
WHY = {
    "account": "What the rows are booked to.",
    "amount": "It holds sums of money.",
    "credit": "Credits, or money paid in. They are taken off the debits.",
    "side": "It says whether the amount is a debit or a credit.",
    "date": "It holds dates.",
    "id": "It numbers the postings.",
    "currency": "Sums are kept apart by it. It is a feature too.",
}
MOST_OFFERED = 8  # columns that a question shows; the rest can be chosen too


@dataclass(frozen=True)
class Overrides:
    """The user's word on how a ledger is read."""

    pairs: Sequence[tuple[str, str]]  # each a role and a heading
    guess_features: bool = True
    works_out: bool = True  # whether a feature may be made from cells; the published method takes them as they are
    decimal: str = ""
    sign: str = ""
    positive: Mapping[str, str] = field(default_factory=dict)
    reversed_rows: str = ""
    counter: Sequence[str] = ()
    not_counter: Sequence[str] = ()
    holding: Sequence[str] = ()

    def names(self, *roles: str) -> list[str]:
        return list(dict.fromkeys(name for role, name in self.pairs if role in roles))

    def but(self, *roles: str) -> set[str]:
        """The headings that have been given any other role than these."""
        return {name for role, name in self.pairs if role not in roles}

    def counters(self, found: Mapping[str, str], accounts: Sequence[Cell]) -> dict[str, str]:
        """The counter accounts that were found among these, with the user's added and taken out."""
        added = map(text_of, filter(matcher(self.counter), accounts))
        is_removed = matcher(self.not_counter)
        kept = {account: why for account, why in found.items() if not is_removed(account)}
        return {account: CHOSEN for account in added if account.strip()} | kept

    def single(self, role: str) -> str:
        if len(chosen := self.names(role)) > 1:
            raise Refusal(f'Both "{chosen[0]}" and "{chosen[1]}" are chosen as the {role}. Choose one.')
        return next(iter(chosen), "")


def roles_of(columns: Mapping[str, Column], account: str) -> Roles:
    """The roles of bare columns, each row by itself."""
    survey = Survey([columns])
    told = Overrides([("account", account)])
    return described(survey, framed(survey, told, may_ask=False), told)


def framed(survey: Survey, told: Overrides, may_ask: bool = True, was_filled: bool = False) -> Roles:
    """The first step: the account, money, date and id, by which rows can be told to be postings and vouchers."""
    layout, known = layout_of([name for name in survey.current if name not in told.names("ignore")])
    known = {role: n for role, n in known.items() if n not in told.but(role, "also") and survey.profiles[n].rows}
    if told.single("amount") not in ("", known.get("amount")):
        known = {role: name for role, name in known.items() if role not in ("credit", "side", "currency")}
    single = {role: told.single(role) or known.get(role, "") for role in SINGLE}
    guesses: dict[str, Guess] = {}

    def free(*roles: str) -> list[str]:
        """The columns that are neither guessed at yet, nor given a role other than these."""
        taken = told.but("also", *roles) | {name for role, name in single.items() if role not in roles}
        return [name for name in survey.current if name not in taken and name not in guesses]

    def take(role: str, likeliest_first: Sequence[str], others: Guess) -> None:
        single[role] = single[role] or next(iter(likeliest_first), "")
        guesses.update(dict.fromkeys(likeliest_first, others))

    taken = told.but("feature", "account")
    found = [known["account"]] if "account" in known else account.accounts(survey, taken, was_filled)
    single["account"] = single["account"] or (found[0] if len(found) == 1 else "")
    take("date", _dates(survey, free("date")), Guess("ignore", "Another date."))
    sums = [name for name in free("amount", "credit", "feature") if survey.holds_money(name)]
    guesses |= dict.fromkeys(sums, A_NUMBER)
    take("id", ids := _ids(survey, free("id")), OTHER_ID)
    if not single["account"]:
        raise _question(survey, "account", found or account.candidates(survey, free("feature")))
    if single["account"] in told.names("feature", "text", "party"):
        raise Refusal(f'"{single["account"]}" is the account, so it cannot be a feature too: every row would agree.')

    chosen = [name for name in (single["amount"], single["credit"]) if name in survey.current]
    money = MoneyColumns(survey, {*chosen, *sums}, single["account"], [*ids[:MOST_OFFERED], single["date"]])
    best, *rivals = money.best_readings([single["amount"]] if single["amount"] else sums, free("side", "feature"))
    if rivals and may_ask and told.guess_features and not single["amount"]:
        raise _question(survey, "amount", [reading.amount for reading in (best, *rivals)])
    if not (single["credit"] or single["side"]):
        single |= {"credit": best.credit, "side": best.side}
    single["amount"] = single["amount"] or best.amount
    currencies = sorted(name for name in free("currency", "feature") if holds_currencies(survey, name))
    guesses |= dict.fromkeys(currencies, OTHER_CURRENCY)
    single["currency"] = single["currency"] or money.currency_of(single["amount"], currencies)
    single["party"] = single["party"] or next((name for name in survey.parties() if name != single["account"]), "")

    why = WHY | ({} if len(found) == 1 else {"account": ANSWERED})
    why |= {role: f"As in the layout {layout}." for role in known.keys() & WHY.keys() if known[role] == single[role]}
    guesses |= {single[role]: Guess(role, why[role]) for role in why if single[role]}
    return Roles(features=(), guesses=guesses, net=best.net, layout=layout, **single)  # type: ignore[arg-type]


def _question(survey: Survey, role: str, likely: Sequence[str]) -> Question:
    answers = {name: survey.examples(name) for name in dict.fromkeys([*likely[:MOST_OFFERED], *survey.columns])}
    shown = {name: answers.pop(name) for name in dict.fromkeys(likely[:MOST_OFFERED])}
    return Question(f"Which column holds the {role}?", role, shown, answers)


def _dates(survey: Survey, free: Sequence[str]) -> list[str]:
    """The likeliest to be the posting's first. Ties go by the heading, so that the columns' order does not choose."""

    def fits(name: str) -> bool:
        content, said = survey.about(name)
        if "date" in said and not said & {"measure", "amount", "feature", "kind"}:
            return content.digits > MOST and content.moments < MOST
        if said & {"code", "feature"} and "date" not in said:
            return False
        is_compact = content.numbers > NEARLY_ALL and all(map(is_compact_date, survey.columns[name].values[:SAMPLE]))
        return content.dates > DATED or is_compact and not said & {"id", "account", "amount"}

    def rank(name: str) -> tuple[float, ...]:
        content, said = survey.about(name)
        by_heading = "other date" not in said, "main date" in said, "usual date" in said, said == {"date"}
        return content.distinct > 1, content.filled > MOST, *by_heading, content.distinct

    return sorted(sorted(filter(fits, free)), key=rank, reverse=True)


def numbering(survey: Survey, names: Sequence[str]) -> list[str]:
    """Those that may number postings or vouchers, the likeliest first."""

    def fits(name: str) -> bool:
        content, said = survey.about(name)
        # "Supplier invoice no" numbers invoices, though its heading names the supplier.
        is_invoice = {"id", "party"} <= said and content.variety > UNIQUE and content.rows >= MANY
        is_described = said & {"kind", "feature", "text", "account", "period"} and not is_invoice
        is_money = said & {"balance", "amount"} and not said & {"id", "number"}
        is_varied = content.distinct >= min(FEW, content.rows / 4) or said & {"main id", "number"}
        is_short = content.digits >= MOST and content.words <= 2.5 and content.moments < MOST
        return bool(is_varied and is_short and not is_described and not is_money)

    def rank(name: str) -> tuple[float, ...]:
        content, said = survey.about(name)
        return "main id" in said, content.filled > NEARLY_ALL, "id" in said, "serial" not in said, content.distinct

    return sorted(sorted(filter(fits, names)), key=rank, reverse=True)


def _ids(survey: Survey, free: Sequence[str]) -> list[str]:
    def fits(name: str) -> bool:
        content, said = survey.about(name)
        if said & {"id", "serial"}:
            # A "Transaction code" with a handful of values says what kind a posting is, and not which.
            is_varied = content.distinct >= min(FEW, content.rows / 4)
            return "number" in said or is_varied and ("main id" in said or content.variety > LISTED)
        if content.rows < MANY:
            return content.rows > 3 and content.variety == 1 and ("number" in said or survey.recurs(name) == 0)
        is_unique = content.variety > (REPEATING if "code" in said else UNIQUE)
        return is_unique or content.distinct >= MANY and survey.recurs(name) < 0.1

    return list(filter(fits, numbering(survey, free)))


def described(survey: Survey, frame: Roles, told: Overrides) -> Roles:
    """The second step: features and texts. In a journal, `survey` has only the lines on which an account is chosen."""
    guesses = dict(frame.guesses)
    guesses |= descriptions.descriptions(survey, [name for name in survey.columns if name not in guesses], frame)
    guesses = {name: guesses[name] for name in survey.columns}
    spoken_for = told.but("also", "currency", "party")
    told = replace(told, pairs=[(role, name) for role, name in told.pairs if name in guesses])

    def guessed(*kinds: str) -> list[str]:
        free = (name for name in guesses if name not in spoken_for and name in survey.history)
        return [name for name in free if told.guess_features and guesses[name].role in kinds]

    wanted = [*told.names("feature"), *(name for name in told.names("party") if name not in told.names("text"))]
    # A kind of document says more than a flag does: an invoice and a card payment are both debits.
    kinds = [name for name in guessed("side") if survey.profiles[name].distinct > 2]
    spare = [name for name in (*guessed("feature", "currency"), *kinds) if name not in wanted]
    spare.sort(key=lambda name: not survey.said[name] & {"feature", "party"})
    wanted += spare[: max(0, MAX_FEATURES - len(wanted))]
    features = [name for name in guesses if name in wanted]
    if not features:
        listed = ", ".join(f'"{name}"' for name in guesses)
        raise Refusal(
            "No column says what kind of business a row is, so there is nothing to learn from. "
            f'Name one with --feature, or choose "feature" beside it in FPA Settings. The columns are {listed}.'
        )
    text = [*told.names("text"), *(name for name in guessed("text") if name not in features)]
    party = told.single("party") or (frame.party if frame.layout and frame.party in features else "")
    party = party or descriptions.party_among(survey, [*features, *text], guesses)
    is_stemmed = told.works_out and party in features and descriptions.needs_stemming(survey, party, frame.account)
    numeric = [n for n in told.names("feature") if n == frame.amount or survey.is_quantity(n)]
    return replace(
        frame,
        features=features,
        text=text,
        numeric=numeric,
        also=[name for name in told.names("also") if name != frame.account],
        party=party,
        name=frame.name or next((n for n in guesses if guesses[n].role == "name" and n not in spoken_for), ""),
        stemmed=party if is_stemmed else "",
        numbered=numbered_names(survey.columns[party]) if is_stemmed else [],
        worked_out=[party] if is_stemmed else [],
        guesses=guesses,
    )
