"""FPA Settings: each guess beside the user's choice, then chart changes and own rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np

from fpa_xl.engine.column import Cell, Column
from fpa_xl.engine.findings import Facts
from fpa_xl.engine.keys import heading_key
from fpa_xl.engine.model import Model
from fpa_xl.engine.own_rules import conflicts
from fpa_xl.report.page import Field, Page, Run, column_of, fitted
from fpa_xl.report.sheet import Block, Choice, Sheet
from fpa_xl.state import settings as s
from fpa_xl.state.marker import SETTINGS, marker
from fpa_xl.tables.grid import Area
from fpa_xl.tables.guesses import Guess
from fpa_xl.tables.roles import ROLES

SAMPLE_ROWS, SPARE = 60, 3
MEANINGS = {
    s.HISTORY: "The sheets to learn from. Put ; between several.",
    s.DECIMAL: "For amounts typed as text, such as 2.000, where no other value settles it.",
    s.DATE_ORDER: "For dates typed as text, such as 01/02/2021, where no other value settles it.",
    s.MAX_EMPTY: "Rows with more empty features than this are set aside.",
    s.CONTROL_TOTAL: "What the audited sheet's amounts should add up to, from the trial balance.",
    s.MATERIALITY: "Cases worth less, in their own currency, are ranked lower and summed. None is hidden.",
    s.SAMPLE_SIZE: "How many agreeing rows Sample draws to check by hand.",
    s.SAMPLE_SEED: "Another number draws another sample.",
}
GUESSED = {
    s.DECIMAL: "from the values",
    s.DATE_ORDER: "from the values",
    s.MAX_EMPTY: "no limit",
    s.SAMPLE_SIZE: SAMPLE_ROWS,
    s.SAMPLE_SEED: 0,
}


@dataclass(frozen=True)
class Guessed:
    sheets: Sequence[str] = ()  # that could be history
    history: Sequence[str] = ()
    columns: Mapping[str, Guess] = field(default_factory=dict)
    matched: Mapping[str, str] = field(default_factory=dict)  # the history's heading, where it is spelled otherwise
    features: Sequence[str] = ()


def settings_sheet(
    settings: s.Settings, guessed: Guessed, run: Run, model: Model | None = None, facts: Facts | None = None
) -> Sheet:
    names = list(dict.fromkeys([*guessed.columns, *settings.columns]))
    page = Page(SETTINGS, [max(28, fitted(Field("", names), 45)), *[22] * 6], landscape=True)
    page.title("Settings")
    page.text(
        "Guesses are made afresh on every run. What you type in the yellow cells stays, and beats the guess.", "note"
    )
    page.section(s.GENERAL)
    guesses = GUESSED | {s.HISTORY: "; ".join(guessed.history) or "none"}
    general = page.table(
        [
            Field(s.FIRST_HEADING[s.GENERAL], list(MEANINGS)),
            Field("Guessed", [guesses.get(name, "none") for name in MEANINGS], "wrapped"),
            Field(s.CHOICE, [settings.choices.get(name, "") for name in MEANINGS], "input"),
            Field("What it does", list(MEANINGS.values()), "wrapped", span=4),
        ]
    )
    cell = {name: Area(row, 2, row, 2) for row, name in enumerate(MEANINGS, general.top)}
    page.sheet.choices += [Choice(cell[name], words) for name, words in s.WORDS.items()]
    _columns(page, settings, guessed, names)
    changes = _chart_changes(page, settings)
    _own_rules(page, settings, guessed.features, run, model, facts)
    adopted = [" ".join(settings.adopted[start : start + 1000]) for start in range(0, len(settings.adopted), 1000)]
    sheet = page.finished(marker(SETTINGS), *adopted)
    # Sheet names and headings can hold commas and pass a list's 255 characters, so their drop-downs read hidden cells.
    for area, options in (
        (cell[s.HISTORY], guessed.sheets),
        (column_of(changes, 0), [s.THE_ACCOUNT, *guessed.features]),
    ):
        if options:
            at = max(sheet.widths) + 1
            sheet.blocks.append(Block(0, at, [Column.listed(["", *options])], ["marker"]))
            sheet.widths[at] = 0
            sheet.choices.append(Choice(area, Area(1, at, len(options), at), strict=False))
    return sheet


def _columns(page: Page, settings: s.Settings, guessed: Guessed, names: list[str]) -> None:
    page.section(
        s.COLUMNS,
        f'"{s.ONLY}" limits the audit to rows with those values, such as 6*; 7* for some accounts. '
        f'"{s.SAME_AS}" names the column\'s heading in the history, if it is another there.',
    )
    chosen = [settings.columns.get(name, s.ColumnChoice()) for name in names]
    guesses = [guessed.columns.get(name, Guess("", "Not in this sheet.")) for name in names]
    why = [
        guess.why + (f' Matched to "{guessed.matched[n]}".' if n in guessed.matched else "")
        for n, guess in zip(names, guesses)
    ]
    area = page.table(
        [
            Field(s.FIRST_HEADING[s.COLUMNS], names, "wrapped"),
            Field("Guessed", [guess.role for guess in guesses]),
            Field(s.CHOICE, [choice.role for choice in chosen], "input"),
            Field(s.ONLY, [choice.only for choice in chosen], "input"),
            Field(s.SAME_AS, [choice.same_as for choice in chosen], "input"),
            Field("Why", why, "wrapped", span=2),
        ]
    )
    if names:
        page.sheet.choices.append(Choice(column_of(area, 2), ROLES))


def _inputs(heading: str, cells: Sequence[Cell], style: str = "input") -> Field:
    return Field(heading, [*cells, *[""] * SPARE], style)


def _chart_changes(page: Page, settings: s.Settings) -> Area:
    page.section(
        s.CHANGES, "An account or a feature value that has a new name or number. Insert rows here if you need more."
    )
    headings = s.FIRST_HEADING[s.CHANGES], "Old value", "New value"
    area = page.table(
        [_inputs(heading, [change[n] for change in settings.changes]) for n, heading in enumerate(headings)]
    )
    page.section(s.CLOSED, "These are never predicted or suggested, and a row booked to one is flagged.")
    page.table([_inputs(s.FIRST_HEADING[s.CLOSED], settings.closed)])
    return area


def _own_rules(
    page: Page, settings: s.Settings, features: Sequence[str], run: Run, model: Model | None, facts: Facts | None
) -> None:
    page.section(
        s.OWN_RULES,
        "Rows with these feature values go to this account, whatever the history says. An empty cell fits any value; "
        f'{s.EMPTY} fits only an empty one. KIND "{s.ALSO_RIGHT}" accepts the account beside the predicted one.',
    )
    rules = settings.rules
    asked = [{heading_key(name): value for name, value in rule.conditions.items()} for rule in rules]
    headings = {heading_key(name): name for name in (*features, *(name for rule in rules for name in rule.conditions))}
    # A feature may be called FROM or KIND too. Rules find their features whatever the letter case.
    headings = {key: name.title() if name in s.RULE_HEADINGS else name for key, name in headings.items()}
    remarks = {place: f"Not applied: {why}." for place, why in model.unusable.items()} if model else {}
    for winner, loser in conflicts(model.own_rules) if model else ():
        remarks[loser.place] = (
            f"{remarks.get(loser.place, '')} Conflicts with rule {winner.place + 1}, which wins.".strip()
        )
    decided = (
        np.bincount(facts.own_rule + 1, facts.rows, len(rules) + 1)[1:].astype(int).tolist()
        if facts
        else [""] * len(rules)
    )
    fields = [
        _inputs(s.FIRST_HEADING[s.OWN_RULES], [rule.account for rule in rules]),
        *(
            _inputs(name, [s.EMPTY if rule.get(key) == "" else rule.get(key, "") for rule in asked])
            for key, name in headings.items()
        ),
        _inputs(
            s.FROM,
            [date(1970, 1, 1) + timedelta(r.since) if math.isfinite(r.since) else "" for r in rules],
            "input date",
        ),
        _inputs(s.KIND, [s.ALSO_RIGHT if rule.allows else s.ALWAYS_THIS for rule in rules]),
        _inputs(s.AUTHOR, [rule.author or run.user for rule in rules]),
        _inputs(s.MADE, [rule.made or run.time.date() for rule in rules], "input date"),
        _inputs("RULE", range(1, len(rules) + 1), "row"),
        _inputs("ROWS DECIDED", decided, "count"),
        _inputs("REMARK", [remarks.get(place, "") for place in range(len(rules))], "wrapped"),
    ]
    for at, one in enumerate(fields):  # room for what is yet to be typed
        page.sheet.widths.setdefault(at, 44 if one is fields[-1] else max(16, fitted(one, 30)))
    area = page.table(fields)
    page.sheet.choices.append(Choice(column_of(area, len(headings) + 2), (s.ALWAYS_THIS, s.ALSO_RIGHT)))
