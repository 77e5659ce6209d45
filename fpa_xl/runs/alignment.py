"""From tables to ledgers: match the periods' headings, settle the roles, read the values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from fpa_xl.core.column import Column
from fpa_xl.core.keys import heading_key
from fpa_xl.errors import Question
from fpa_xl.options import TREE, Options
from fpa_xl.options.option import listed
from fpa_xl.reading.journals.lines import DERIVED
from fpa_xl.reading.parsing import Parsed, Reading, parse
from fpa_xl.reading.roles.choosing import Overrides
from fpa_xl.reading.roles.headings import account_rank, meanings
from fpa_xl.reading.roles.profile import DATED, NEARLY_ALL, SOME, VARIED, categories, profile, usual_headings
from fpa_xl.reading.roles.roles import ANSWERED, SINGLE, Roles
from fpa_xl.reading.settling import settled
from fpa_xl.reading.table import Table
from fpa_xl.sheets.settings.reader import Settings

# A pair of columns scores up to 1 for its headings, and up to SAME_VALUES for its content.
SAME_VALUES = 1.3  # so that many shared values are proof enough under any heading
SURE = 1.25  # more than like headings alone can give
LIKELY = 0.7  # related headings: worth a question
MARGIN = 0.15  # over the next best pair
MOST_COMPARED = 60  # unmatched columns on either side
ROLE_WORDS = frozenset({"account", "amount", "date", "text", "currency", "id"})


@dataclass(frozen=True)
class HeadingMatch:
    sure: dict[str, str]  # their heading to ours
    unsure: dict[str, str]  # our heading to the one of theirs that it may be


def match(ours: Mapping[str, Column], theirs: Mapping[str, Column], told: Mapping[str, str] = {}) -> HeadingMatch:
    """`told` pairs headings that the user says are the same, in either direction.

    One that is paired with itself is a column of its own, and matches no other.
    """
    by_key = {heading_key(name): name for name in reversed(list(ours))}
    pairs = {heading_key(one): heading_key(other) for one, other in told.items()}
    pairs |= {other: one for one, other in pairs.items()}
    sure: dict[str, str] = {}
    for find in (
        lambda name: by_key.get(pairs.get(heading_key(name), "")),
        lambda name: name if name in ours else None,
        lambda name: by_key.get(heading_key(name)),
    ):
        for name in theirs:
            if name not in sure and (found := find(name)) and found not in sure.values():
                sure[name] = found
    apart = {one for one, other in pairs.items() if one == other}
    open_ours = [name for name in ours if name not in sure.values() and heading_key(name) not in apart][:MOST_COMPARED]
    open_theirs = [name for name in theirs if name not in sure and heading_key(name) not in apart][:MOST_COMPARED]
    if not open_ours or not open_theirs:
        return HeadingMatch(sure, {})
    left = {n: _Content(ours[n]) for n in open_ours}
    right = {n: _Content(theirs[n]) for n in open_theirs}
    scores = {(a, b): _likeness(a, b) + left[a].likeness(right[b]) for a in open_ours for b in open_theirs}
    unsure: dict[str, str] = {}
    while scores and (best := max(scores.values())) >= LIKELY:
        a, b = min(pair for pair, score in scores.items() if score == best)
        rival = max((score for pair, score in scores.items() if (pair[0] == a) != (pair[1] == b)), default=0)
        if best >= SURE and best - rival >= MARGIN:
            sure[b] = a
        else:
            unsure[a] = b
        scores = {pair: score for pair, score in scores.items() if pair[0] != a and pair[1] != b}
    return HeadingMatch(sure, unsure)


def _likeness(one: str, other: str) -> float:
    """From 0 to 1, for two headings."""
    a, b = heading_key(one), heading_key(other)
    if re.findall(r"\d+", a) != re.findall(r"\d+", b) and re.sub(r"\d", "", a) == re.sub(r"\d", "", b):
        return 0  # Level 1 is not Level 2
    spelling = SequenceMatcher(None, a, b).ratio()
    short, long = sorted((a, b), key=len)
    in_order = ".*".join(map(re.escape, short[:12]))  # as Dept is in Department
    is_abbreviated = len(short) >= 3 and re.match(in_order, long[:40])
    related = is_abbreviated or short in long or meanings(one) & meanings(other) & ROLE_WORDS
    return max(spelling if spelling >= 0.5 else 0, LIKELY if related else 0)


class _Content:
    def __init__(self, column: Column) -> None:
        self.profile = profile(column)
        keys = categories(column)
        self.rows = {key: rows for key, rows in zip(keys.values, keys.counts().tolist()) if key and rows}

    def likeness(self, other: "_Content") -> float:
        a, b = self.profile, other.profile
        if not a.rows or not b.rows:
            return 0.35
        are_sums = min(a.numbers, b.numbers) > NEARLY_ALL and max(a.fractions, b.fractions) > SOME
        if are_sums or min(a.dates, b.dates) > DATED:
            return 0.6
        shared = self.rows.keys() & other.rows.keys()
        share = max(sum(side.rows[key] for key in shared) / max(sum(side.rows.values()), 1) for side in (self, other))
        fresh_each_time = 0.5 if min(a.variety, b.variety) > VARIED and abs(a.digits - b.digits) < 0.2 else 0
        return max(share * (SAME_VALUES if len(shared) >= 3 and a.numbers < NEARLY_ALL else 1), fresh_each_time)


@dataclass(frozen=True, eq=False)
class Aligned:
    """The periods under one set of headings: the current one's, or else the first history's."""

    main: Table
    others: list[Table]
    respelled: dict[str, str]  # main's headings, to the others' spelling
    unsure: dict[str, tuple[str, Table]]

    def heading(self, name: str) -> str | None:
        return next(filter(None, (table.heading(name) for table in (self.main, *self.others))), None)

    def required(self, name: str) -> str:
        if heading := self.heading(name):
            return heading
        raise self.main.missing(name)


def named_in(options: Options, settings: Settings) -> list[str]:
    return [name for _, name in _options(options)] + list(settings.columns)


def _options(options: Options) -> list[tuple[str, str]]:
    single = [(role, options.given[role]) for role in SINGLE if options.given.get(role)]
    several = {"feature": options.features, "text": options.text, "also": options.also}
    return [*single, *((role, name) for role, names in several.items() for name in names)]


def matches_told(options: Options, settings: Settings) -> dict[str, str]:
    return {name: choice.same_as for name, choice in settings.columns.items() if choice.same_as} | dict(options.match)


def align(main: Table, others: Sequence[Table], told: Mapping[str, str]) -> Aligned:
    aligned = Aligned(main, [], {}, {})
    for table in others:
        found = match(main.columns, table.columns, told)
        aligned.others.append(table.renamed(found.sure))
        pairs = ((ours, theirs) for theirs, ours in found.sure.items())
        aligned.respelled.update((ours, theirs) for ours, theirs in pairs if heading_key(theirs) != heading_key(ours))
        aligned.unsure.update((ours, (theirs, table)) for ours, theirs in found.unsure.items())
    return aligned


def _question(ours: str, here: str, theirs: str, there: str) -> Question:
    answers = {f"{theirs}={ours}": "yes, it is the same column", f"{ours}={ours}": "no, it is another"}
    return Question(f'Is "{ours}" in {here} the same column as "{theirs}" in {there}?', "match", answers)


def with_answers(settings: Settings, options: Options, roles: Roles) -> Settings:
    """With the options that say how this layout is read, so that the next period's export needs them no more.

    An account that the file settles by itself is left out: naming another column audits that one just once.
    """
    names = ["match", "decimal", "date_order", "sign", "reversed_rows", "amount", "credit", "side", "date"]
    answers = {name: options.given[name] for name in names if name in options.given}
    answers |= {name: getattr(roles, name) for name in answers if name in SINGLE}
    if "account" in options.given and roles.guesses[roles.account].why == ANSWERED:
        answers["account"] = roles.account
    return settings.answering(answers)


def settle_roles(aligned: Aligned, options: Options, settings: Settings, has_current: bool) -> Roles:
    """Which column is the account, amount, date and so on: as the user said, or else guessed from all the periods.

    It raises a `Question` where a heading that matters may have been renamed.
    Without `has_current`, the main table is history too.
    """
    told = _told(aligned, options, settings)
    ignored = set(told.names("ignore"))
    needed = set(told.names("account", "feature", "text"))
    for ours, (theirs, table) in aligned.unsure.items():
        if {ours, theirs} & needed or told.guess_features and not {ours, theirs} & ignored:
            raise _question(ours, aligned.main.grid.title, theirs, table.grid.title)
    histories = aligned.others if has_current else [aligned.main, *aligned.others]
    shared = usual_headings([table.columns for table in histories])
    for name in told.names("feature", "party", "also", "account", "count"):
        if name not in shared and name not in DERIVED:
            raise next(table for table in histories if name not in table.columns).missing(name)
    for name in told.names("feature", "party"):  # but new lines may lack the account
        if name not in aligned.main.columns and name not in DERIVED:
            raise aligned.main.missing(name)
    roles = settled([aligned.main, *aligned.others], has_current, told)
    if lacking := [name for name in told.names("feature", "party") if name not in roles.guesses]:
        raise aligned.main.missing(lacking[0])
    return roles


def _each(typed: Sequence[str]) -> list[str]:
    return [value for text in typed for value in listed(text)]


def _told(aligned: Aligned, options: Options, settings: Settings) -> Overrides:
    """An option beats FPA Settings, both for its role and for its column."""

    def heading(name: str) -> str | None:
        return aligned.heading(name) or (name if name in DERIVED else None)

    pairs = [(role, heading(name) or aligned.required(name)) for role, name in _options(options)]
    overruled = {role for role, _ in pairs if role in SINGLE} | ({"feature", "text"} if options.features else set())
    named = {name for role, name in pairs if role != "also"}
    for name, choice in settings.columns.items():
        if choice.role and choice.role not in overruled and (found := heading(name)) and found not in named:
            pairs.append((choice.role, found))
    chosen = options.over(settings.choices)
    return Overrides(
        pairs,
        guess_features=not options.features,
        works_out=chosen.method != TREE,
        decimal=chosen.decimal,
        sign=chosen.sign,
        positive=chosen.positive,
        reversed_rows=chosen.reversed_rows,
        counter=_each(chosen.counter),
        not_counter=_each(chosen.not_counter),
        holding=_each(chosen.holding),
    )


def reading_of(aligned: Aligned, options: Options, settings: Settings) -> Reading:
    typed = ((aligned.heading(name), choice.only) for name, choice in settings.columns.items())
    only = {heading: listed(values) for heading, values in typed if heading and values}
    only |= {aligned.required(name): list(values) for name, values in options.only.items()}
    chosen = options.over(settings.choices)
    return Reading(decimal=chosen.decimal, date_order=chosen.date_order, max_empty=chosen.max_empty, only=only)


def parse_as_learned(
    table: Table,
    roles: Roles,
    reading: Reading,
    known: Mapping[str, Column],
    told: Mapping[str, str],
    every_row: bool = False,
) -> Parsed:
    """A table read by a stored recipe, with no history at hand.

    `known` is what is known of the content of the recipe's columns, which finds them under other headings.
    """
    expected = dict.fromkeys(roles.used(), Column.of([])) | dict(known)
    found = match({name: expected[name] for name in expected if name not in roles.derived}, table.columns, told)
    for name in roles.features:
        if name in found.unsure:
            raise _question(found.unsure[name], table.grid.title, name, "the model")
        if name not in (*found.sure.values(), *roles.derived):
            raise table.missing(name)
    fitted = table.renamed(found.sure)
    if roles.account and roles.account not in fitted.columns:  # rightly so, if the lines have no accounts yet
        unmatched = (name for name in table.columns if name not in found.sure and account_rank(name) > 1)
        if maybe := found.unsure.get(roles.account) or next(unmatched, None):
            raise _question(maybe, table.grid.title, roles.account, "the model")
    parsed = parse(fitted, roles, reading, every_row=every_row)
    # What is written back keeps the table's own headings.
    theirs = dict(zip(fitted.columns, table.columns))
    as_written = {theirs[name]: values for name, values in parsed.as_written.items() if name in theirs}
    return replace(parsed, table=replace(table, aside=parsed.table.aside), as_written=as_written)
