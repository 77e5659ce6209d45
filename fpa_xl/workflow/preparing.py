"""All that comes before learning: find the sheets, read them, and correct the history by its review."""

from dataclasses import dataclass, replace
from pathlib import Path

from fpa_xl.books.files import open_book
from fpa_xl.books.replace import same_file
from fpa_xl.engine.history import History, history_of
from fpa_xl.engine.ledger import Ledger
from fpa_xl.engine.verdicts import corrected
from fpa_xl.errors import Refusal
from fpa_xl.report.copies import legal_name
from fpa_xl.report.notes import remarks
from fpa_xl.report.page import counted
from fpa_xl.report.settings import Guessed
from fpa_xl.state import settings as s
from fpa_xl.tables.grid import Grid
from fpa_xl.tables.parsing import Parsed, Reading, parse
from fpa_xl.tables.roles import Roles
from fpa_xl.tables.table import table_of
from fpa_xl.workflow import periods
from fpa_xl.workflow.columns import Aligned, align, matches_told, named_in, reading_of, settle_roles
from fpa_xl.workflow.request import Request
from fpa_xl.workflow.stored import Stored


@dataclass(frozen=True, eq=False)
class Sources:
    current: Grid
    history: list[tuple[Stored, Grid]]
    names: list[str]  # of the history, as --train would give them
    settings: s.Settings
    guessed: Guessed
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Prepared:
    parsed: Parsed
    history: History
    roles: Roles
    reading: Reading
    guessed: Guessed
    notes: list[str]


def gather(stored: Stored, request: Request, settings: s.Settings) -> Sources:
    named = named_in(request, settings)
    own, files = _named_history(stored, request, settings)
    sheet, guess = periods.choose(stored, stored.ledger_behind(request.sheet), own if own or files else None, named)
    names = [name for name in dict.fromkeys(own if own or files else guess) if name != sheet]
    if not (own or files or guess) and (lost := stored.last_history(sheet)):
        raise Refusal(
            f'"{sheet}" was audited against "{lost}", which is not in this workbook. Give it again with --train, or '
            f'copy it into a sheet. To judge each row by the others instead, choose "{sheet}" as its own history.'
        )
    current, *grids = stored.grids([sheet, *names])
    history, books = [(stored, grid) for grid in grids], [stored.book]
    for path in files:
        if not same_file(path, stored.book.path):  # as its own history, every row would vouch for itself
            other = Stored(open_book(path, request.encoding))
            latest, earlier = periods.choose(other, None, None, named)
            history += [(other, grid) for grid in other.grids([*earlier, latest])]
            settings = settings.inheriting(other.settings_with_verdicts)
            books.append(other.book)
    if current.file:
        current = replace(current, name=legal_name(current.name))
    years = periods.year_named(stored.users_sheets(), sheet)
    guessed = Guessed(stored.users_sheets(), years[: years.index(sheet)] if sheet in years and own else guess)
    notes = [
        f'"{book.name}" was read as {encoding}. If its letters look wrong, use --encoding.'
        for book in books
        if (encoding := getattr(book, "guessed_encoding", ""))
    ]
    return Sources(current, history, [*names, *(path.name for path in files)], settings, guessed, notes)


def _named_history(stored: Stored, request: Request, settings: s.Settings) -> tuple[list[str], list[Path]]:
    """Sheets and files. Only an option may name a file: a path found inside a workbook is never opened."""
    chosen = settings.choices.get(s.HISTORY, "")
    sheets, files = [], []
    for name in request.train or ([chosen] if stored.spelled(chosen) else s.listed(chosen)):
        if (spelled := stored.spelled(name)) and not stored.ours(name):
            sheets.append(spelled)
        elif request.train and Path(name).is_file():
            files.append(Path(name))
        else:
            raise Refusal(f"{stored.missing(name)}{' There is no such file either.' * bool(request.train)}")
    return sheets, files


def aligned_tables(sources: Sources, request: Request) -> Aligned:
    named = named_in(request, sources.settings)
    tables = []
    for _, grid in sources.history:
        if not grid.height:
            raise Refusal(f"The history is empty: {grid.title} has no cells.")
        tables.append(table_of(grid, named))
    return align(table_of(sources.current, named), tables, matches_told(request, sources.settings))


def prepare(sources: Sources, request: Request, needs_rows: bool = True) -> Prepared:
    settings, aligned = sources.settings, aligned_tables(sources, request)
    learned = aligned.others or [aligned.main]
    if not any(len(table.rows) for table in learned):
        raise Refusal(f"The history is empty: {learned[0].grid.title} has headings, but no rows under them.")
    roles = settle_roles(aligned, request, settings, has_current=bool(aligned.others))
    reading, tables = reading_of(aligned, request, settings), [aligned.main, *aligned.others]
    parsed, *earlier = (parse(table, roles, reading, tables) for table in tables)
    if needs_rows and not len(parsed.ledger):
        raise Refusal(f"{sources.current.title} has no rows to audit under its headings.")
    notes = [*sources.notes, *(note for one in (parsed, *earlier) for note in one.notes)]
    ledgers = [_reviewed(stored, one, notes) for (stored, _), one in zip(sources.history, earlier)]
    history = history_of(ledgers or [parsed.ledger], settings.policy(roles.account), roles.numeric)
    notes += remarks(history, parsed.ledger, roles, aligned.respelled, earlier)
    guessed = replace(sources.guessed, columns=roles.guesses, matched=aligned.respelled, features=roles.features)
    return Prepared(parsed, history, roles, reading, guessed, notes)


def _reviewed(stored: Stored, parsed: Parsed, notes: list[str]) -> Ledger:
    """A history with its confirmed errors put right, so that they are not learned."""
    ledger = parsed.ledger
    # A sheet that was renamed after its audit still has our columns, and its rows are known by their content.
    for name, review in stored.reviews().items():
        renamed = parsed.table.ours and not stored.review(ledger.name)
        if (name == ledger.name or renamed) and (corrections := review.corrections(ledger)):
            ledger = corrected(ledger, corrections)
            notes.append(f"Learned as corrected: {counted(len(corrections), 'confirmed error')} in {ledger.name}.")
    return ledger
