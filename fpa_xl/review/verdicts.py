"""What verdicts mean beyond their own rows: the rules that `Always` makes, and what cannot be acted on as typed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Cell
from fpa_xl.core.keys import is_empty, key_of, text_of
from fpa_xl.model.policy import OwnRule
from fpa_xl.review import identity
from fpa_xl.review.lines import Line, deciders
from fpa_xl.review.terms import ACCEPTING, ALWAYS, DECIDING, PREDICTION_RIGHT, SCOPES, VERDICTS

NAMED_ROWS = 5
DISSENTING = "differs from its case"


def own_rules(lines: Sequence[Line]) -> list[OwnRule]:
    """A rule for each business that a verdict of `Always` covers, in the features that it was given under."""
    rules: dict[tuple[Cell, ...], OwnRule] = {}
    always = [line for line in lines if line.ruling.scope == ALWAYS and line.verdict in DECIDING]
    for line in sorted(always, key=lambda line: line.typed.verdict == ""):  # a deciding line speaks for its business
        features = line.basis.features
        # A verdict whose features are not all on the sheet any more made its rule while they were.
        has_values = line.recorded.alike[line.at] and features and set(features) <= set(line.recorded.content)
        if line.subject.alert or is_empty(line.right) or not has_values:
            continue
        conditions = {identity.heading_of(name): line.cell(name) for name in features}
        rule = OwnRule(
            conditions=conditions,
            account=line.right,
            allows=line.verdict in ACCEPTING,
            author=str(line.ruling.reviewer),
            made=line.ruling.date,
            column=line.subject.column,
        )
        rules.setdefault((line.case, line.subject, *map(key_of, conditions.values())), rule)
    return list(rules.values())


@dataclass(frozen=True)
class Objection:
    """Something typed that needs a second look."""

    places: list[int]  # among the lines
    status: str  # for those lines
    note: str  # for the summary and the message


def objections(lines: Sequence[Line], sheet: str, account: str, chart: Chart) -> list[Objection]:
    decider_of = deciders(lines)
    places_by_fault = defaultdict(list)
    for place, line in enumerate(lines):
        for fault in _faults(line, decider_of.get(line.case, line), account, chart) if line.is_touched else ():
            places_by_fault[fault].append(place)
    return [
        Objection(places, status, f"In the review of {sheet}, {_rows([lines[place] for place in places])}: {sentence}")
        for (status, sentence), places in places_by_fault.items()
    ]


def _faults(line: Line, decider: Line, account: str, chart: Chart) -> Iterator[tuple[str, str]]:
    """Each as a status and a sentence."""
    typed = line.typed
    verdicts = line.subject.verdicts
    if typed.verdict not in ("", *verdicts):
        why = "is for another kind of line" if typed.verdict in VERDICTS else "is not in the list"
        sentence = f'the verdict "{text_of(typed.verdict)}" {why}, so it decides nothing.'
        yield "verdict not in the list", f"{sentence} Choose one of: {', '.join(verdicts)}."
    elif typed.verdict not in ("", decider.verdict):
        yield DISSENTING, f'the row\'s own verdict, "{typed.verdict}", holds. Its case says "{decider.verdict}".'
    if typed.scope not in ("", *SCOPES):
        sentence = f'the scope "{text_of(typed.scope)}" is not in the list, so the verdict holds for one row.'
        yield "scope not in the list", f"{sentence} Choose one of: {', '.join(SCOPES)}."
    if line.subject.column == account and chart.lacks(chart.account_in(typed.correct_account)):
        sentence = f'CORRECT_ACCOUNT "{text_of(typed.correct_account)}" is not in the chart of accounts.'
        yield "account not in the chart", sentence
    if line.verdict == "" and not is_empty(typed.correct_account):
        yield "no verdict", f'CORRECT_ACCOUNT moves nothing without a verdict. Choose "{PREDICTION_RIGHT}" beside it.'
    is_confirmed = typed.verdict == PREDICTION_RIGHT and line.is_error
    if is_confirmed and (is_empty(line.right) or key_of(line.right) == key_of(line.booked)):
        yield "no other account named", "an error is confirmed, but not where it belongs. Fill in CORRECT_ACCOUNT."


def _rows(lines: Sequence[Line]) -> str:
    rows = sorted({line.sheet_row + 1 for line in lines if line.sheet_row >= 0})
    if not rows:
        return "on a line whose row is not in this period"
    more = f" and {len(rows) - NAMED_ROWS:,} more" if len(rows) > NAMED_ROWS else ""
    return f"ledger row{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:NAMED_ROWS]))}{more}"
