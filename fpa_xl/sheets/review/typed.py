"""The review's yellow cells, the hidden columns that follow what is typed there, and the accounts to pick from."""

import json
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Cell, Column
from fpa_xl.core.grid import Area, letters
from fpa_xl.core.keys import is_empty, key_of, text_of
from fpa_xl.review.lines import Basis, Line, Typed
from fpa_xl.review.terms import ALWAYS, MISSING_BILL, PREDICTION_RIGHT, WHOLE_CASE
from fpa_xl.review.worklist import Worklist
from fpa_xl.scoring.judgement import Judgement
from fpa_xl.sheets.common.lines import StoredTable
from fpa_xl.sheets.common.marker import ACCOUNTS, marker, sheet_name
from fpa_xl.sheets.layout.page import Field, Page
from fpa_xl.sheets.layout.sheet import Choice, Formula, Sheet

VERDICT, SCOPE, CORRECT, NOTE = "VERDICT", "SCOPE", "CORRECT_ACCOUNT", "NOTE"
# With their widths, in the order of `Typed`.
HEADINGS = {VERDICT: 18, SCOPE: 12, CORRECT: 20, NOTE: 22, "REVIEWER": 16, "REVIEW_DATE": 17, "EARLIER_VERDICT": 60}
TYPED = tuple(heading for heading in HEADINGS if heading != SCOPE)  # we fill in SCOPE, so it shows no one's work
AS_WRITTEN, CASE, PREDICTED = "AS_WRITTEN", "CASE", "PREDICTED_ACCOUNT"
# Hidden formulas. On a line whose verdict is for its whole case, these have the case, that verdict and its account.
DECIDES, CASE_VERDICT, CASE_ACCOUNT = "DECIDES_CASE", "CASE_VERDICT", "CASE_ACCOUNT"
OUTCOME, MOVES_TO = "OUTCOME", "MOVES_TO"  # the verdict that holds for the row, and where it sends the money
LIVE = DECIDES, CASE_VERDICT, CASE_ACCOUNT, OUTCOME, MOVES_TO
MOVES_PREFIX = "to "  # keeps SUMIFS from taking 0610 and 610 for one number
ACCOUNT_HINT = "Only where the row belongs somewhere else than predicted. Pick an account, or type its code."


class AsWritten(NamedTuple):
    """What we left in a line's yellow cells."""

    verdict: str = ""
    scope: str = ""
    proposed: str = ""  # a CORRECT_ACCOUNT of ours
    ruling: int = 0  # the `checksum` of all that held for the row
    basis: Basis = Basis()

    @classmethod
    def of(cls, line: Line, our_scope: str, proposed: Cell) -> "AsWritten":
        if not line.is_touched:
            # A missing bill's reference cannot be worked out from its cells.
            basis = line.basis if line.subject == MISSING_BILL else Basis()
            return cls(scope=our_scope, proposed=text_of(proposed), basis=basis)
        typed = line.typed
        scope = text_of(typed.scope) if typed.verdict != "" else "" if typed.scope else our_scope
        return cls(text_of(typed.verdict), scope, text_of(proposed), checksum(line.ruling), line.basis)

    def text(self) -> str:
        facts = self._asdict() | self.basis._asdict() | {"basis": None}
        return json.dumps({name: value for name, value in facts.items() if value}, ensure_ascii=False)

    @classmethod
    def read(cls, cell: Cell) -> "AsWritten":
        """A line that a person added has none."""
        try:
            facts = json.loads(cell)
            basis = Basis(**{name: facts.pop(name) for name in Basis._fields if name in facts})
            return cls(**facts, basis=basis._replace(features=tuple(basis.features)))
        except (TypeError, ValueError):
            return cls()


def checksum(ruling: Typed) -> int:
    cells = (ruling.verdict, ruling.correct_account, ruling.note, *ruling.extras.values())
    return zlib.crc32("\n".join(map(key_of, cells)).strip().encode("utf-8", "replace"))


def live_fields(work: Worklist, before: Sequence[str]) -> list[Field]:
    """`before` are the headings to their left.

    People may sort the lines, so a case is looked up. A line that is a case by itself looks at no other, and none
    at it, so that typing there recalculates nothing else.
    """
    sizes = Counter(line.case for line in work.lines)
    is_shared = [sizes[line.case] > 1 for line in work.lines]
    alone, shared = _formulas([*before, *LIVE], len(work.lines))
    nothing = ("",) * len(LIVE)
    results = [_results(work, line) if line.verdict != "" else nothing for line in work.lines]

    def field(place: int, heading: str) -> Field:
        def cell(pair: tuple[bool, Cell]) -> Cell:
            text = (shared if pair[0] else alone).get(heading)
            return Formula(text, pair[1]) if text else ""

        return Field(heading, Column.of(zip(is_shared, (result[place] for result in results))).map(cell), "text", 0)

    return [field(place, heading) for place, heading in enumerate(LIVE)]


def _formulas(headings: Sequence[str], lines: int) -> tuple[dict[str, str], dict[str, str]]:
    """For a line that is a case by itself, and for one that shares its case."""
    own = {heading: f"{letters(place)}{{row}}" for place, heading in enumerate(headings)}
    verdict, account = f"TRIM({own[VERDICT]})", f"TRIM({own[CORRECT]})"
    cases = f"${letters(headings.index(DECIDES))}$2:${letters(headings.index(CASE_ACCOUNT))}${lines + 1}"

    def moves_to(otherwise: str) -> str:
        return f'IF({own[OUTCOME]}="{PREDICTION_RIGHT}","{MOVES_PREFIX}"&IF({account}<>"",{account},{otherwise}),"")'

    scopes = ",".join(f'TRIM({own[SCOPE]})="{scope}"' for scope in ("", WHOLE_CASE, ALWAYS))
    its_account = f'IF({verdict}<>"","",VLOOKUP({own[CASE]},{cases},3,0))'
    alone = {OUTCOME: verdict, MOVES_TO: moves_to(own[PREDICTED])}
    shared = {
        DECIDES: f'IF(AND({verdict}<>"",OR({scopes})),{own[CASE]},"")',
        CASE_VERDICT: verdict,
        CASE_ACCOUNT: account,
        OUTCOME: f'IF({verdict}<>"",{verdict},IFERROR(VLOOKUP({own[CASE]},{cases},2,0),""))',
        MOVES_TO: moves_to(f'IF({its_account}<>"",{its_account},{own[PREDICTED]})'),
    }
    return alone, shared


def _results(work: Worklist, line: Line) -> tuple[Cell, ...]:
    """For readers that do not calculate."""
    moves_to = MOVES_PREFIX + text_of(work.shown(line, line.right)) if line.verdict == PREDICTION_RIGHT else ""
    typed = line.typed
    account = text_of(work.shown(line, typed.correct_account))
    return line.case if typed.decides_case else "", typed.verdict, account, line.verdict, moves_to


def accounts_sheet(judgement: Judgement, picked_in: Area) -> tuple[Sheet, Choice] | None:
    """With the drop-down for an area of the review. Bare codes are quicker typed than picked, so they get none."""
    ledger, policy = judgement.ledger, judgement.situations.model.policy
    chart = ledger.chart
    if not chart.has_names and not chart.is_full:
        return None
    used = [] if chart.is_full else [(label, chart.name(label)) for label in judgement.accounts.labels]
    entries = [entry for entry in Chart([*used, *chart.entries]).entries if not is_empty(entry[0])]
    entries.sort(key=lambda entry: (policy.is_retired(entry[0]), key_of(entry[0])))
    offered = sum(not policy.is_retired(account) for account, _ in entries)
    page = Page(sheet_name(ACCOUNTS, ledger.name))
    area = page.table(
        [
            Field("SHOWN", [chart.shown(account) for account, _ in entries]),
            Field("ACCOUNT", [account for account, _ in entries]),
            Field("NAME", [name for _, name in entries]),
            Field(marker(ACCOUNTS, sheet=ledger.name, is_full=chart.is_full), [""] * len(entries), "text", 0),
        ]
    )
    page.sheet.hidden = True
    options = Area(area.top, 0, area.top + max(offered, 1) - 1, 0)
    return page.finished(), Choice(picked_in, options, ACCOUNT_HINT, strict=False, source=page.sheet.name)


def read_accounts(table: StoredTable | None) -> Chart:
    if table is None:
        return Chart()
    names = table["NAME"].map(text_of)
    return Chart(zip(table["ACCOUNT"].cells(), names.cells()), is_full=table.marker.facts["is_full"])
