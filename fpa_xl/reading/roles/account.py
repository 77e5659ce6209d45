"""Which column holds the account. Where the headings and the content leave more than one, or none, the user says."""

import re
from collections.abc import Collection, Sequence

from fpa_xl.core.keys import empty_cells
from fpa_xl.reading.ours import OUR_COLUMNS
from fpa_xl.reading.roles.headings import SECTION, account_rank, mentions
from fpa_xl.reading.roles.profile import FIXED, FOLLOWS, MANY, MOST, NEARLY_ALL, REPEATING, UNIQUE, Survey

MOST_BANK_ACCOUNTS = 1000  # with those of the payees
FEWEST_ACCOUNTS = 4  # books are hardly kept in so few
MOST_LINES = 5  # that a voucher has on average
# The ranks of what may be the account where no heading says so. Those of `account_rank` begin at 2.
CONTRA, WORDED_SECTION, CATEGORY, CODED_SECTION = 1.2, 1.4, 1.6, 1.8
PLAINLY_ACCOUNT = frozenset({"account", "ledger", "code"})  # all that a heading such as "Nominal code" says
BANK_NUMBER = re.compile(r"^[a-z]{2}\d\d[a-z\d ]{11,}$|[*x•.]{3}\d{4}")  # an IBAN, or the end of a card's number


def accounts(survey: Survey, taken: Collection[str], was_filled: bool) -> list[str]:
    """One heading if it is clear, or several that compete, or none. With `was_filled`, we have filled some in."""
    free = [name for name in survey.history if name not in (*taken, *OUR_COLUMNS) and _may_hold_codes(survey, name)]
    named = [name for name in free if _rank(survey, name)]
    # A bookkeeper adds her column to the bank's own account number and categories, and fills it bit by bit.
    # Several empty ones are an export's unused fields.
    empty = [name for name in named if not survey.profiles[name].rows]
    for name in (name for name in named if name in survey.current and survey.said[name] <= PLAINLY_ACCOUNT):
        has_gaps = name == named[-1] and (was_filled or empty_cells(survey.current[name]).any())
        is_hers = survey.current is survey.history and empty == [name] if name in empty else has_gaps
        is_alone = not any(_holds_a_chart(survey, other) for other in named if other != name)
        if is_hers and is_alone and not _is_other_party(survey, name, rivals=[]):
            return [name]
    if found := _best(survey, [name for name in named if survey.profiles[name].rows] or named):
        return found
    # Lines that wait for their account leave just that column empty.
    full = [name for name in free if name in survey.current and survey.profiles[name].filled > FIXED]
    waiting = [name for name in full if empty_cells(survey.current[name]).all()]
    return waiting if len(waiting) == 1 else []


def candidates(survey: Survey, free: Collection[str]) -> list[str]:
    """The columns to offer first where no heading names the account. `free` are those with no other role."""
    otherwise_named = {"party", "text", "currency", "period", "date", "clearing", "serial", "measure", "side amount"}
    varied = [name for name in free if survey.profiles[name].distinct > 1 and _may_hold_codes(survey, name)]
    likely = [name for name in varied if account_rank(name) or not survey.said[name] & otherwise_named]
    return sorted(likely or varied or survey.columns, key=lambda name: -account_rank(name))


def _may_hold_codes(survey: Survey, name: str) -> bool:
    content = survey.profiles[name]
    is_money = (
        content.fractions > MOST and content.variety > REPEATING and (content.rows >= MANY or not account_rank(name))
    )
    return content.dates + content.moments < MOST and not is_money


def _holds_a_chart(survey: Survey, name: str) -> bool:
    content, said = survey.about(name)
    return _rank(survey, name) > CATEGORY and content.distinct > (0 if "ledger" in said else FEWEST_ACCOUNTS)


def _rank(survey: Survey, name: str) -> float:
    """As `account_rank`, with the lesser headings in their order between 1 and 2; 0 for one that is no candidate."""
    content, said = survey.about(name)
    is_coded = content.numbers < MOST or content.even_width and not content.fractions
    is_repeated = content.filled > FIXED and FEWEST_ACCOUNTS <= content.distinct < content.rows / 2
    if said == {"debit"} and is_coded and is_repeated:
        return 3  # each row is an entry, with its two accounts under Debit and Credit
    if name == SECTION:
        if content.numbers > NEARLY_ALL and content.rows < MOST_LINES * content.distinct > MANY * MOST_LINES:
            return 0  # so many short sections, each under a bare number, are vouchers
        return CODED_SECTION if content.digits > MOST else WORDED_SECTION
    if account_rank(name) > 1:
        return account_rank(name)
    if "category" in said and not said & {"feature", "side amount", "id"}:
        return CATEGORY
    return CONTRA if "contra" in said and "party" not in said else 0


def _best(survey: Survey, names: Sequence[str]) -> list[str]:
    """Of the columns with the best heading, those that their content leaves in the running."""
    profiles = survey.profiles
    best = max((_rank(survey, name) for name in names), default=0)
    found = [name for name in names if _rank(survey, name) == best]
    own = [name for name in found if not _is_other_party(survey, name, names)]
    if not own:
        return _best(survey, [name for name in names if name not in found]) if found else []
    found = [name for name in own if profiles[name].distinct > 1 and profiles[name].filled > MOST] or own
    found = [name for name in found if not any(survey.mirrors(name, party) for party in survey.parties())] or found
    fine = max(found, key=lambda name: (profiles[name].distinct, profiles[name].digits, name))
    coarser = [name for name in found if name != fine]

    def is_within(coarse: str) -> bool:
        is_subdivided = "category" in survey.said[fine] or survey.spells(fine, coarse)
        return is_subdivided and survey.determines(fine, coarse) > FIXED

    if all(survey.mirrors(name, fine) for name in coarser):  # a code and its name
        found = [max(found, key=lambda name: (profiles[name].digits, name))]
    elif all(map(is_within, coarser)):
        found = [fine]
    if len(found) == 1 and profiles[found[0]].digits < FIXED and "account" in survey.said[found[0]]:
        # Accounts in words, beside categories that cut across them, may be wallets or cards.
        rivals = (name for name in names if _rank(survey, name) == CATEGORY and profiles[name].filled > MOST)
        found += [name for name in rivals if survey.determines(found[0], name) < FOLLOWS]
    return found


def _is_other_party(survey: Survey, name: str, rivals: Sequence[str]) -> bool:
    """Whether the column holds the bank accounts that paid, or the suppliers' own accounts."""
    content, said = survey.about(name)
    if content.filled <= MOST:
        return False  # those are on nearly every row, and a column that is being coded is not
    is_statement = any(words & {"bank", "balance"} for words in survey.said.values())
    if is_statement and content.distinct == 1 and content.filled > FIXED and "account" in said and "ledger" not in said:
        return True
    keys = survey.keys(name)
    if content.distinct <= MOST_BANK_ACCOUNTS:
        is_bank = keys.array(lambda key: mentions(key, "bank account") or bool(BANK_NUMBER.search(key)), bool)
        if is_bank.sum() > 0.8 * keys.array(bool, bool).sum():
            return True
    for rival in (rival for rival in rivals if rival != name):
        other = survey.profiles[rival]
        if "ledger" in said and "account" in survey.said[rival] and "contra" not in survey.said[rival]:
            continue
        # More categories than accounts, cutting across them: the accounts are wallets or cards.
        cuts_across = survey.determines(rival, name) < FIXED and "category" not in said
        is_wallet = content.distinct <= FEWEST_ACCOUNTS and content.numbers < NEARLY_ALL and cuts_across
        if other.distinct > 1.5 * content.distinct and other.variety <= UNIQUE and (content.distinct == 1 or is_wallet):
            return True
        # Where both sides of an entry stand in one row, the suppliers' accounts have longer numbers.
        if "contra" in survey.said[rival] and other.numbers > NEARLY_ALL and content.letters > other.letters + 0.5:
            return other.distinct >= 3
    return False
