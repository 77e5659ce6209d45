"""Which of the remaining columns say what kind of business a row is: the features, the texts and the party."""

from collections.abc import Mapping, Sequence

from fpa_xl.core.party import stable_part
from fpa_xl.reading.ours import OUR_COLUMNS
from fpa_xl.reading.roles.headings import SECTION, meanings, words
from fpa_xl.reading.roles.profile import FIXED, FOLLOWS, MANY, MOST, NEARLY_ALL, REPEATING, SOME, UNIQUE, VARIED, Survey
from fpa_xl.reading.roles.roles import A_NUMBER, EMPTY, Guess, Roles

FEWEST_CREDITORS = 5
CLEAR_GAIN, GREAT_GAIN = 0.1, 0.5  # in the share of accounts that a column predicts

CREDITOR = Guess("feature", "The supplier's own account.")
PAYEE_IN_TEXT = Guess("feature", "No column names the supplier or payee, and this text does.")
ACCOUNT_NAME = Guess("name", "The account's name. It is shown, but not learned from.", restates=True)


def descriptions(survey: Survey, free: Sequence[str], frame: Roles) -> dict[str, Guess]:
    account = frame.account
    found = {name: _by_itself(survey, name, frame.journal is not None) for name in free}
    if SECTION in found and frame.id in survey.history and survey.determines(SECTION, frame.id) > FIXED:
        found[SECTION] = Guess("ignore", f'It says the same as "{frame.id}".')
    kept = [name for name in free if found[name].role in ("feature", "text")]
    if survey.profiles[account].rows:
        found |= {name: _beside_the_account(survey, name, found[name], account, kept) for name in kept}
        name = frame.name or _account_name(survey, account, [name for name in kept if found[name].restates])
        found |= {name: ACCOUNT_NAME} if name in found else {}
    found |= _payee_in_text(survey, account, found)
    if not any(guess.role == "feature" for guess in found.values()):
        usable = {n: survey.profiles[n] for n in free if survey.is_shared(n) and n not in OUR_COLUMNS}
        spare = kept or [
            n for n, content in usable.items() if content.numbers < NEARLY_ALL and 0 < content.variety <= REPEATING
        ]
        for name in sorted(spare, key=lambda name: (found[name].restates, survey.profiles[name].variety, name))[:1]:
            found[name] = Guess("feature", f"It is the only column left to learn from. {found[name].why}", True)
    return found


def _by_itself(survey: Survey, name: str, is_journal: bool) -> Guess:
    content, said = survey.about(name)
    if not survey.is_shared(name):
        is_missed = "feature" in said or name in survey.history
        return Guess("ignore", "Only one of the periods has it.", doubtful=is_missed)
    if name.removeprefix("FPA_") in OUR_COLUMNS[:3]:
        return Guess("ignore", "The result of an audit.")
    if not content.rows:
        return EMPTY
    unnamed_period = not said and content.digits > NEARLY_ALL and content.variety < 0.2 and survey.recurs(name) == 0
    if unnamed_period or content.moments > NEARLY_ALL or "period" in said and not said & {"feature", "kind"}:
        return Guess("ignore", "It says when, not what.")
    if "clearing" in said:
        return Guess("ignore", "It is filled in after the posting.")
    if "party" not in said and ("contra" in said or {"account", "other account"} <= said):
        # In a journal it would show each line its own voucher's accounts.
        names_suppliers = content.distinct >= FEWEST_CREDITORS and content.variety < REPEATING and "contra" in said
        is_needed = names_suppliers and not is_journal and not survey.parties()
        return CREDITOR if is_needed else Guess("ignore", "The other side of the posting.")
    if content.numbers > NEARLY_ALL and all(meanings(word) & {"amount", "side amount"} for word in words(name)):
        return A_NUMBER
    if said & {"feature", "party"}:
        return Guess("feature", "Known before the account is chosen.")
    if content.distinct == content.filled == 1 < content.rows or content.rows >= MANY and content.odd_ones < 2:
        return Guess("ignore", "The same in every row, or all but one.")
    is_measured = said & {"amount", "measure"} or content.fractions > SOME or content.variety > VARIED
    if is_measured and survey.is_quantity(name):
        return A_NUMBER
    is_list_of_codes = content.words < 1.2 and content.variety < 0.01
    if "text" in said and not is_list_of_codes or content.rows >= MANY and content.is_prose:
        return Guess("text", "Free text: its words count as evidence.")
    if content.rows >= MANY and content.variety > UNIQUE:
        return Guess("ignore", "Hardly a value repeats.")
    return Guess("feature", "Its values repeat, as categories do.")


def _beside_the_account(survey: Survey, name: str, guess: Guess, account: str, kept: Sequence[str]) -> Guess:
    """A column that restates the account, such as its name or its parent, makes every row agree and blinds the audit.

    Content alone cannot tell it from a feature that merely predicts well, so headings count as evidence.
    """
    said = survey.said[name]
    codes = survey.profiles[account]
    restates = Guess("ignore", f'It only repeats "{account}", so it is not used as evidence.', restates=True)
    shared_words = {*words(account)} & {*words(name)}
    shares_topic = any(not meanings(word) & {"code", "debit", "name", "kind"} for word in shared_words)
    if "feature" in said:
        is_its_name = shares_topic and "name" in said and "party" not in said and survey.mirrors(name, account)
        return restates if is_its_name else guess
    # In tidy books each account has one payee, which is still the evidence. And an account in words needs no name.
    is_only_description = not any(survey.said[other] & {"party", "text"} for other in kept if other != name)
    is_payee = said & {"party", "text"} and "account" not in said and not shares_topic
    if is_payee and (is_only_description or codes.digits < MOST):
        return guess
    if "contra" in said:
        return CREDITOR

    def leading(name: str) -> float:
        # A column whose values hardly repeat fixes the account only because it fixes the row.
        return survey.determines(name, account) if survey.profiles[name].variety <= REPEATING else 0

    follows = survey.determines(account, name)
    leads = leading(name)
    is_spelled = codes.digits > NEARLY_ALL and survey.spells(name, account)
    if "account" in said or name == SECTION:  # its name, a subaccount, the supplier's account or the bank's
        if follows > FOLLOWS or is_spelled or codes.distinct == 1 or said & {"finer", "name", "parent", "ledger"}:
            return restates
        parties = survey.parties()
        is_subaccount = leads > FIXED and parties and not any(survey.mirrors(name, party) for party in parties)
        return restates if is_subaccount else CREDITOR if leads > MOST else guess
    labels_something = said & {"name", "parent"} and not said & {"kind", "text"}
    # "Expense type" beside "Account" is as a rule what the claimant chose; beside "Expense code" it is its name.
    is_about_it = shares_topic or "cost" in said and ("name" in said or labels_something)
    if is_about_it and (follows > 0.7 or leads > NEARLY_ALL) or labels_something and follows > FIXED or is_spelled:
        return restates
    if min(follows, leads) > FIXED and codes.distinct >= 4 and "kind" not in said and min(map(leading, kept)) < FIXED:
        return Guess("ignore", f'It changes exactly as "{account}" does, so it seems to repeat it.', True, True)
    if max(follows, leads) > FIXED and survey.profiles[name].rows >= MANY and not said & {"party", "text", "kind"}:
        return Guess(guess.role, f'It goes closely with "{account}". Ignore it if it is filled in from that.', True)
    return guess


def _account_name(survey: Survey, account: str, restating_it: Sequence[str]) -> str:
    """A name goes with one code. A group's name goes with many."""
    codes = survey.profiles[account]
    if codes.digits < MOST or codes.words > 1.5:  # an account in words needs no name
        return ""
    worded = [name for name in sorted(restating_it) if survey.profiles[name].numbers < MOST]
    varied = [name for name in worded if survey.profiles[name].distinct >= 0.7 * codes.distinct]
    names = [name for name in varied if codes.distinct == 1 or survey.determines(account, name) > FOLLOWS]
    best = max(names, key=lambda name: ("parent" not in survey.said[name], survey.profiles[name].distinct), default="")
    return best if best and survey.said[best] else ""


def _payee_in_text(survey: Survey, account: str, found: Mapping[str, Guess]) -> dict[str, Guess]:
    """A bank feed has no column for the payee. Its text is a feature if it tells more than any other does."""
    features = [name for name, guess in found.items() if guess.role == "feature"]
    texts = [name for name, guess in found.items() if guess.role == "text"]
    # A ledger that codes its rows by department or project has features of its own, which should not give way easily.
    has_own = any("feature" in survey.said[name] and survey.profiles[name].distinct > 1 for name in features)
    is_new = survey.profiles[account].rows < MANY  # too few rows are coded to tell by
    texts += [name for name in features if is_new and survey.profiles[name].is_prose]
    if not texts or is_new and has_own or party_among(survey, features, found):
        return {}
    if is_new:
        return {max(sorted(texts), key=lambda name: survey.distinct(name, stable_part)): PAYEE_IN_TEXT}
    best, told = max(((n, survey.predicts(n, account, stable_part)) for n in sorted(texts)), key=lambda pair: pair[1])
    # While a feed is being coded, its payees stay the same, however well the bank's types and categories predict.
    is_waiting = survey.profiles[account].filled < 1 and all(survey.said[name] for name in features)
    rival = max((survey.predicts(name, account) for name in features), default=-1)
    is_better = told > rival + GREAT_GAIN if has_own else is_waiting or told > rival + CLEAR_GAIN
    return {best: PAYEE_IN_TEXT} if is_better else {}


def party_among(survey: Survey, names: Sequence[str], guesses: Mapping[str, Guess]) -> str:
    by_heading = (name for name in survey.parties() if name in names)
    by_content = (name for kind in (PAYEE_IN_TEXT, CREDITOR) for name in names if guesses.get(name) == kind)
    return next(by_heading, "") or next(by_content, "")


def needs_stemming(survey: Survey, party: str, account: str) -> bool:
    """Whether the party's cells carry receipt numbers or dates, without which they tell more. Shop 1 is not Shop 2."""
    content = survey.profiles[party]
    if content.digits < SOME or content.variety < 0.1 or content.words < 1.5:
        return False
    if survey.profiles[account].rows < MANY:  # too few are coded to tell by, as on a new client's first day
        return survey.distinct(party, stable_part) < (1 - CLEAR_GAIN) * survey.distinct(party)
    return survey.predicts(party, account, stable_part) > survey.predicts(party, account) + CLEAR_GAIN
