"""The cell functions. Their VBA (addin/FpaFunctions.bas) reads the cells, and calls these through fpa_xl/server.py."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

from fpa_xl.books.files.opening import open_book
from fpa_xl.books.live.reading import live_cell, rows_of
from fpa_xl.core.column import Cell
from fpa_xl.core.grid import Grid, columns_of
from fpa_xl.errors import Refusal
from fpa_xl.install.home import ModelChoice
from fpa_xl.options import Options
from fpa_xl.runs.checking import cells, ranges
from fpa_xl.runs.checking.checker import Checker
from fpa_xl.runs.checking.memory import Memory
from fpa_xl.runs.checking.ranges import Cells
from fpa_xl.runs.contents import BookContents
from fpa_xl.sheets.common.marker import MODEL, REVIEW, SETTINGS

PROBLEM = "#FPA: "
SEND = f"{PROBLEM}FPA needs to read the sheet "  # addin/FpaLearning.bas answers by sending that sheet, and asking again
MODELS_KEPT = 8  # of known rows, and as many of workbooks
MAX_TEXT, MAX_TEXT_IN_ARRAY = 32_767, 255  # one longer text turns a whole array from VBA into #VALUE!

_memory = Memory()
_sent: dict[tuple[str, str], Any] = {}  # by workbook and sheet, until the question that needed them is answered
_learned_at: dict[str, dict[str, str]] = {}  # by workbook, its sheets' stamps at its first call, or since a refusal


class _SheetNeeded(Exception):
    pass


def calculate(function: str, arguments: Sequence[Any]) -> Any:
    """What the calling cell shows: one value, or rows to spill. A problem is text too."""
    try:
        rows = FUNCTIONS[function](*arguments)
    except _SheetNeeded as sheet:
        return f"{SEND}{sheet}"
    except Refusal as refusal:
        rows = [[f"{PROBLEM}{refusal} Then press Ctrl+Alt+F9 if this message stays."]]
    except Exception as error:
        rows = [[f"{PROBLEM}This failed unexpectedly ({error!r}). Run fpa-xl doctor."]]
    _sent.clear()
    if len(rows) == len(rows[0]) == 1:
        return _shown(rows[0][0], MAX_TEXT)
    return [[_shown(cell, MAX_TEXT_IN_ARRAY) for cell in row] for row in rows]


def from_stored_model(job: str, rows: Any, headings: Any, extra: Any, about: str, settings: Any, sheet: Any) -> Cells:
    """`about` has a line each for the workbook's path, the range's sheet, its first row, and every sheet.

    `settings` is what is typed on that sheet. `sheet` is the name and cells of the one that the last answer asked for.
    """
    book_path, range_sheet, first_row, *sheets = about.split("\n")
    if sheet is not None:
        _sent[book_path, sheet[0]] = sheet[1]
    stamps = {sheet: stamp for sheet, _, stamp in (line.partition(":") for line in sheets)}
    try:
        checker = _checker(_CallingBook(book_path, stamps, settings), range_sheet)
        place = "" if checker.lender else range_sheet, int(first_row) - 1
        if job == "check":
            return cells.check(checker, _rows(rows), _rows(extra), _headings(headings), *place)
        if job == "suggest":
            return cells.suggest(checker, _rows(rows), _headings(headings), _count(extra), *place)
        return (cells.explain if job == "explain" else cells.predict)(checker, _rows(rows), _headings(headings), *place)
    except Refusal:
        del _learned_at[book_path]  # the remedy may be an edit of the ledger, which must then count
        raise


def predict_from(rows: Any, headings: Any, known: Any, known_headings: Any, known_accounts: Any) -> Cells:
    return cells.predict(_fitted(known, known_headings, known_accounts), _rows(rows), _headings(headings))


FUNCTIONS: dict[str, Callable[..., Cells]] = {"from_stored_model": from_stored_model, "predict_from": predict_from}


@lru_cache(MODELS_KEPT)
def _fitted(known: Any, headings: Any, known_accounts: Any) -> Checker:
    return ranges.fit(_rows(known), _rows(known_accounts), _headings(headings))


class _CallingBook:
    """The workbook that has the formula. Typing in a ledger starts no training: only verdicts and settings do."""

    path = None

    def __init__(self, full_name: str, stamps: dict[str, str], settings: Hashable) -> None:
        self.full_name, self.name = full_name, PureWindowsPath(full_name).name
        learned_at = _learned_at.setdefault(full_name, stamps)
        self._stamps: dict[str, Hashable] = {
            sheet: stamp if sheet.startswith((MODEL, REVIEW)) else learned_at.get(sheet)
            for sheet, stamp in stamps.items()
        }
        if SETTINGS in stamps:
            self._stamps[SETTINGS] = settings
        self.state: Hashable = (full_name, *self._stamps.items())

    def sheet_names(self) -> list[str]:
        return list(self._stamps)

    def stamp(self, name: str) -> Hashable:
        return self._stamps[name]

    def read(self, names: Sequence[str]) -> list[Grid]:
        return list(map(self._grid, names))

    def _grid(self, name: str) -> Grid:
        if (self.full_name, name) not in _sent:
            raise _SheetNeeded(name)
        columns = columns_of(_rows(_sent[self.full_name, name]), name)
        return Grid(name, [column.map(_without_problem).merged() for column in columns])


def _without_problem(cell: Cell) -> Cell:
    """A cell of ours that waits for this very sheet says so, which is nothing to learn from."""
    return "" if isinstance(cell, str) and cell.startswith(PROBLEM) else cell


def _checker(book: _CallingBook, sheet: str) -> Checker:
    """For rows on this sheet: with the model that the user has picked, or else the workbook's own."""
    choice = ModelChoice.load()
    is_borrowed = choice.applies_to(book.full_name, MODEL in book.sheet_names())

    def make() -> Checker | str:
        """A refusal is remembered too, which spares each further cell from sending the sheets again."""
        contents = BookContents(book)
        try:
            if not is_borrowed:
                return Checker.of(contents, Options())
            checker = Checker.borrowing(BookContents(open_book(choice.path)), Options(), contents.settings)
            checker.take_chart(contents, sheet)
            return checker
        except Refusal as refusal:
            return str(refusal)

    checker = _memory.recall("checker", (book.state, is_borrowed and (sheet, _saved(choice.path))), make, MODELS_KEPT)
    if isinstance(checker, str):
        raise Refusal(checker)
    return checker


def _saved(path: str) -> Hashable:
    try:
        status = Path(path).stat()
    except OSError as error:
        raise Refusal(f'"{path}" cannot be read. Click Use model from... to choose again.') from error
    return path, status.st_size, status.st_mtime_ns


def _rows(values: Any) -> Cells:
    return [[cell if type(cell) in (str, float) else live_cell(cell) for cell in row] for row in rows_of(values)]


def _headings(blocks: Any) -> Cells:
    """The sheet's first rows, then the row just above the range; either may be missing."""
    return [row for block in blocks or () if block is not None for row in _rows(block)]


def _count(value: Any) -> int:
    if type(value) not in (int, float):
        raise Refusal("n must be a number.")
    return int(value)


def _shown(cell: Cell, limit: int) -> str | float | bool:
    if isinstance(cell, bool | int | float):
        return cell if isinstance(cell, bool) else float(cell)
    text = str(cell)
    return text if len(text) <= limit else text[: limit - 3] + "..."
