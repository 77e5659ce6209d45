"""The Python API. Whatever cannot be done raises `fpa_xl.Refusal`, and writes nothing."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd

from fpa_xl import actions
from fpa_xl.books.files.opening import open_book
from fpa_xl.core.column import Array, Column
from fpa_xl.core.grid import Grid, require_size
from fpa_xl.core.keys import cell_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.errors import Refusal
from fpa_xl.options import Options
from fpa_xl.reading.ours import distinct_heading, is_chance
from fpa_xl.reading.table import Table, table_of
from fpa_xl.runs.alignment import matches_told, parse_as_learned
from fpa_xl.runs.checking.checker import Checker
from fpa_xl.runs.contents import BookContents
from fpa_xl.scoring.audit import SUGGESTIONS
from fpa_xl.sheets.ledger.columns import Results
from fpa_xl.sheets.settings.reader import Settings

File = str | PathLike[str]


class Model:
    """What was learned from a history. Results have the frame's own index."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    @property
    def features(self) -> list[str]:
        return self._checker.stored.model.features

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """Every row of the frame gets an answer, even one whose features are all empty."""
        ledger = self._ledger(_table(frame, "to predict", every_row=True), every_row=True)
        accounts = self._checker.examiner_for(ledger).auditor.predict(ledger)
        unreadable = np.flatnonzero(~ledger.readable())
        columns = {"PREDICTED_ACCOUNT": accounts.put(unreadable, Column.constant("", len(unreadable)))}
        return _frame(columns, ledger.rows, frame.index)["PREDICTED_ACCOUNT"]

    def explain(self, frame: pd.DataFrame) -> pd.Series:
        ledger = self._ledger(_table(frame, "to explain", every_row=True), every_row=True)
        uncoded = replace(ledger, account=Column.constant("", len(ledger)))
        audit = self._checker.examiner_for(ledger).auditor.audit(uncoded)
        return _frame({"REASON": audit.judgement.reason}, ledger.rows, frame.index)["REASON"]

    def audit(self, frame: pd.DataFrame, suggestions: bool = False) -> pd.DataFrame:
        """A copy of the frame with our columns."""
        table = _table(frame, "to audit")
        ledger = self._ledger(table, every_row=False)
        examination = self._checker.examine(self._checker.with_holding(ledger)).examination
        columns = dict(Results.of(examination, self._checker.options.review_from).columns)
        for place in range(SUGGESTIONS if suggestions else 0):
            account, confidence = examination.audit.suggested(np.arange(len(ledger)), place)
            columns |= {f"SUGGESTION_{place + 1}": account, f"CONFIDENCE_{place + 1}": confidence}
        theirs = frame.iloc[:, [at for at in range(frame.shape[1]) if at not in table.ours.values()]]
        ours = _frame(columns, ledger.rows, frame.index)
        taken = [str(heading) for heading in theirs.columns]
        return theirs.assign(**{distinct_heading(name, taken): ours[name].array for name in ours.columns})

    check = audit  # a frame has no report sheets to leave out

    def _ledger(self, table: Table, every_row: bool) -> Ledger:
        stored = self._checker.stored
        reading = replace(stored.reading, only={}, max_empty=None) if every_row else stored.reading
        told = matches_told(self._checker.options, self._checker.settings)
        return parse_as_learned(table, stored.roles, reading, stored.known_columns(), told, every_row=every_row).ledger


def train(history: pd.DataFrame, account: str | None = None, **options: Any) -> Model:
    """Options are those of `audit_workbook` that concern columns: features, text, amount, date, id, count and so on."""
    given = Options(account=account, **options)
    if isinstance(history, pd.DataFrame) and history.empty:
        raise Refusal("The history is empty: the frame has no rows.")
    return Model(Checker.of_table(_table(history, "the history"), given, Settings(), is_history=True))


def load_model(path: File) -> Model:
    """The model of an audited workbook or a team model, with its own rules. It refuses frames of other books."""
    contents = BookContents(open_book(fspath(path)))
    checker = Checker.of(contents, Options())
    checker.lender = contents.book.name
    return Model(checker)


def audit_workbook(path: File, **options: Any) -> dict[str, Any]:
    """What `fpa-xl audit` does. Options have the command's names, and the result is its JSON."""
    given = Options(**options)
    return actions.audit.run(open_book(fspath(path), given.encoding), given).figures


def check_workbook(path: File, model: File | None = None, fill: bool = False, **options: Any) -> dict[str, Any]:
    """What `fpa-xl check` does. With `fill`, the sure predictions go into empty account cells."""
    given = Options(**options)
    model_book = open_book(fspath(model)) if model else None
    run = actions.fill.run if fill else actions.check.run
    return run(open_book(fspath(path), given.encoding), given, model_book).figures


def save_model(history: File | list[File], output: File | None = None, **options: Any) -> dict[str, Any]:
    """What `fpa-xl train` does: a team model of these files, folders or patterns."""
    given = Options(train=history, output=output, **options)
    return actions.train.from_files(given.train, given.replace(train=None)).figures


def draft_journal(path: File, sheet: str | None = None, output: File | None = None, **options: Any) -> dict[str, Any]:
    return actions.journal.run(open_book(fspath(path)), Options(sheet=sheet, output=output, **options)).figures


def draw_sample(
    path: File, sheet: str | None = None, size: int | None = None, seed: int | None = None, **options: Any
) -> dict[str, Any]:
    return actions.sample.run(open_book(fspath(path)), Options(sheet=sheet, size=size, seed=seed, **options)).figures


def _table(frame: pd.DataFrame, name: str, every_row: bool = False) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise Refusal(f"The frame {name} must be a pandas DataFrame, and is a {type(frame).__name__}.")
    require_size(f"The {name}", *frame.shape)
    columns = []
    for place, heading in enumerate(frame.columns):
        codes, values = pd.factorize(frame.iloc[:, place])
        cells = [str(heading), "", *map(cell_of, values.tolist())]  # pandas' -1 for a missing value becomes ""
        columns.append(Column(np.append(0, codes + 2).astype(np.int32), cells))
    return table_of(Grid(name, columns, header=0, kind="Frame"), every_row=every_row)


def _frame(columns: Mapping[str, Column], rows: Array, index: pd.Index) -> pd.DataFrame:
    """`rows` count the headings as row 0. Rows that are empty or set aside get missing values."""
    found = {}
    for name, column in columns.items():
        whole = Column.constant("", len(index)).put(rows - 1, column)
        cells = np.array([None if value == "" else value for value in whole.values], object)[whole.codes]
        if name == "MISMATCH":
            found[name] = pd.array(cells, "boolean" if pd.isna(cells).any() else bool)
        elif is_chance(name):
            found[name] = pd.array(cells.astype(float), float)
        else:
            found[name] = pd.array(cells, object)
    return pd.DataFrame(found).set_axis(index)
