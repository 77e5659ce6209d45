"""What the user has chosen in FPA Settings."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from fpa_xl.engine.column import Cell
from fpa_xl.engine.keys import heading_key, is_empty, key_of, text_of
from fpa_xl.engine.policy import OwnRule, Policy, Renaming
from fpa_xl.errors import Refusal
from fpa_xl.state.marker import Marker, digest
from fpa_xl.tables.amounts import amount_of
from fpa_xl.tables.dates import DAY_FIRST, MONTH_FIRST, day_of
from fpa_xl.tables.grid import Grid
from fpa_xl.tables.roles import ROLES

HISTORY, DECIMAL, DATE_ORDER, MAX_EMPTY = "History sheets", "Decimal mark", "Date order", "Most empty features"
CONTROL_TOTAL, MATERIALITY, SAMPLE_SIZE, SAMPLE_SEED = "Control total", "Materiality", "Sample size", "Sample seed"
NUMBERS = (MAX_EMPTY, CONTROL_TOTAL, MATERIALITY, SAMPLE_SIZE, SAMPLE_SEED)
MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
WORDS = {DECIMAL: ("point", "comma"), DATE_ORDER: (DAY_FIRST, MONTH_FIRST)}
SECTIONS = GENERAL, COLUMNS, CHANGES, CLOSED, OWN_RULES = (
    "General",
    "Columns",
    "Chart changes",
    "Closed accounts",
    "Own rules",
)
FIRST_HEADING = dict(zip(SECTIONS, ("Setting", "Column", "In column", "Closed account", "ACCOUNT")))
CHOICE, ONLY, SAME_AS = "Your choice", "Only these values", "Same as"
FROM, KIND, AUTHOR, MADE = "FROM", "KIND", "AUTHOR", "MADE"
RULE_HEADINGS = (FIRST_HEADING[OWN_RULES], FROM, KIND, AUTHOR, MADE, "RULE", "ROWS DECIDED", "REMARK")
ALWAYS_THIS, ALSO_RIGHT = "always", "also right"
EMPTY, THE_ACCOUNT = "(empty)", "(account)"


@dataclass(frozen=True)
class ColumnChoice:
    role: str = ""
    only: str = ""
    same_as: str = ""


@dataclass(frozen=True)
class Settings:
    choices: Mapping[str, Cell] = field(default_factory=dict)
    columns: Mapping[str, ColumnChoice] = field(default_factory=dict)
    changes: Sequence[tuple[str, Cell, Cell]] = ()  # column, old value, new value
    closed: Sequence[Cell] = ()
    rules: Sequence[OwnRule] = ()
    adopted: Sequence[str] = ()  # rules once made from verdicts, so that one the user has deleted stays deleted

    def has_choices(self) -> bool:
        return any((self.choices, self.columns, self.changes, self.closed, self.rules))

    def policy(self, account: str) -> Policy:
        pairs = defaultdict(list)
        for column, old, new in self.changes:
            is_account = column in ("", THE_ACCOUNT) or heading_key(column) in (heading_key(account), "account")
            pairs[None if is_account else heading_key(column)].append((_value(old), _value(new)))
        accounts = Renaming(pairs.pop(None, ()))
        return Policy(self.rules, accounts, {str(key): Renaming(found) for key, found in pairs.items()}, self.closed)

    def adopting(self, rules: Sequence[OwnRule]) -> "Settings":
        present = {rule.signature() for rule in self.rules}
        new = {key: rule for rule in rules if (key := "r" + digest(rule.signature())[:12]) not in self.adopted}
        added = [rule for rule in new.values() if rule.signature() not in present]
        # A new decision on the same business goes first, where it beats the old one.
        replaces = [rule for rule in added if any(rule.conditions == old.conditions for old in self.rules)]
        rules = [*replaces, *self.rules, *(rule for rule in added if rule not in replaces)]
        return replace(self, rules=rules, adopted=[*self.adopted, *new])

    def inheriting(self, earlier: "Settings") -> "Settings":
        """With the own rules and chart changes of a history that is a workbook of its own."""
        changes = list(dict.fromkeys([*self.changes, *earlier.changes]))
        return replace(
            self.adopting(earlier.rules), changes=changes, closed=list(dict.fromkeys([*self.closed, *earlier.closed]))
        )


def listed(cell: Cell) -> list[str]:
    return [part.strip() for part in text_of(cell).split(";") if part.strip()]


def _value(cell: Cell) -> Cell:
    return "" if key_of(cell) == EMPTY else cell


@dataclass(frozen=True)
class _Line:
    grid: Grid
    row: int
    columns: Mapping[str, int]

    def __getitem__(self, heading: str) -> Cell:
        cell = self.grid.columns[self.columns[heading]][self.row] if heading in self.columns else ""
        return cell.strip() if isinstance(cell, str) else cell

    def fault(self, heading: str, problem: str) -> Refusal:
        return Refusal(f"{self.grid.place(self.row, self.columns.get(heading, 0))}: {problem}")

    def word(self, heading: str, allowed: Sequence[str]) -> str:
        if (word := key_of(self[heading])) and word not in allowed:
            raise self.fault(heading, f'"{self[heading]}" is not one of: {", ".join(allowed)}.')
        return word


def _sections(grid: Grid, marker: Marker) -> Iterator[tuple[str, _Line]]:
    section, columns = "", None
    rows = [grid.row(row) for row in range(grid.height)]
    for row, cells in enumerate(rows):
        cells[marker.column] = ""
        first = next((cell for cell in cells if not is_empty(cell)), None)
        if first in SECTIONS and any(FIRST_HEADING[first] in later for later in rows[row + 1 : row + 4]):
            section, columns = first, None
        elif columns is None and section and first == FIRST_HEADING[section]:
            columns = {text_of(cell): at for at, cell in enumerate(cells) if not is_empty(cell)}
        elif columns and first is not None:
            yield section, _Line(grid, row, columns)


def read_settings(grid: Grid, marker: Marker) -> Settings:
    choices, columns, changes, closed, rules = {}, {}, [], [], []
    for section, line in _sections(grid, marker):
        name = line[FIRST_HEADING[section]]
        if section == GENERAL and line[CHOICE] != "":
            choices[name] = _choice(name, line)
        elif section == COLUMNS:
            choice = ColumnChoice(line.word(CHOICE, ROLES), text_of(line[ONLY]), text_of(line[SAME_AS]))
            if choice != ColumnChoice():
                columns[text_of(name)] = choice
        elif section == CHANGES:
            if "" in (line["Old value"], line["New value"]):
                raise line.fault("Old value", f"a chart change needs an old and a new value. Write {EMPTY} for none.")
            changes.append((text_of(name), line["Old value"], line["New value"]))
        elif section == CLOSED and name != "":
            closed.append(name)
        elif section == OWN_RULES and (rule := _own_rule(line)):
            rules.append(rule)
    adopted = [str(cell) for cell in grid.columns[marker.column].cells()[marker.row + 1 :] if cell != ""]
    return Settings(choices, columns, changes, closed, rules, " ".join(adopted).split())


def _choice(name: str, line: _Line) -> Cell:
    if name in WORDS:
        return line[CHOICE] if name == DECIMAL and line[CHOICE] in MARKS else line.word(CHOICE, WORDS[name])
    if name in NUMBERS:
        try:
            number = amount_of(line[CHOICE])
        except ValueError:
            number = math.nan
        if math.isnan(number) or number < 0 and name != CONTROL_TOTAL:
            raise line.fault(CHOICE, f'"{line[CHOICE]}" is not a plain number. Write one such as 1250.5.')
        return number
    return text_of(line[CHOICE])


def _own_rule(line: _Line) -> OwnRule | None:
    account = line[FIRST_HEADING[OWN_RULES]]
    features = [heading for heading in line.columns if heading not in RULE_HEADINGS]
    conditions = {heading: _value(line[heading]) for heading in features if line[heading] != ""}
    if account == "" and not conditions:
        return None
    if account == "" or not conditions:
        raise line.fault(FIRST_HEADING[OWN_RULES], "an own rule needs an account and at least one feature value.")
    since = day_of(line[FROM], "") if line[FROM] != "" else -math.inf
    if math.isnan(since):
        raise line.fault(FROM, f'"{line[FROM]}" is not a clear date. Write one such as 2021-07-01.')
    allows = line.word(KIND, (ALWAYS_THIS, ALSO_RIGHT)) == ALSO_RIGHT
    return OwnRule(conditions, account, since, allows, text_of(line[AUTHOR]), line[MADE])
