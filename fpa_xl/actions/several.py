"""Audit several sets of books, each by itself."""

import gc
import os
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from fpa_xl.books.files.opening import EDITABLE, open_book
from fpa_xl.books.files.replace import same_file
from fpa_xl.core.background import in_parallel
from fpa_xl.errors import Refusal
from fpa_xl.options import Options
from fpa_xl.runs.outcome import Outcome, this_run
from fpa_xl.runs.output import Job, ReportWorkbook
from fpa_xl.runs.sources import AUDITED, files_named
from fpa_xl.sheets.layout.sheet import Change
from fpa_xl.sheets.overview import OVERVIEW, BookLine, overview_headline, overview_sheet

JOB = Job("overview")


def run(names: Sequence[str], options: Options, overview: Path | None = None) -> Outcome:
    """`names` are files or patterns. The figures have each book's own under `books`, or else its `error`."""
    if options.output:
        raise Refusal("--output is for one book. With several, each keeps its own results, and --overview lists them.")
    books = _books(names, overview)
    _require_apart(books, options.train, overview)
    if overview:
        ReportWorkbook(overview, JOB)  # so that another's file is refused before the work starts
    lines = in_parallel(lambda book: _in_own_process(book, options), books, os.cpu_count() or 1)
    told = [*map(_in_words, lines), overview_headline(lines)]
    if overview:
        sheet = overview_sheet(lines, overview.parent, this_run())
        told.append(ReportWorkbook(overview, JOB).write(Change([sheet], active=OVERVIEW)))
    figures = [{"book": str(line.book), "error": line.problem or None, **line.figures} for line in lines]
    return Outcome("\n".join(told), {"books": figures})


def _books(names: Sequence[str], overview: Path | None) -> list[Path]:
    """Each once, without our own results, which a pattern finds on the second run. A name that finds nothing stays."""
    found = [path for name in names for path in [file.path for file in files_named(name)] or [Path(name)]]
    by_place = {path.resolve(): path for path in found if not same_file(path, overview)}
    results = {_result(path) for path in by_place if _result(path) != path}
    return [path for place, path in by_place.items() if place not in results]


def _result(book: Path) -> Path:
    return book if book.suffix.lower() in EDITABLE else book.with_name(f"{book.stem}{AUDITED}.xlsx")


def _require_apart(books: Sequence[Path], history: Sequence[str], overview: Path | None) -> None:
    """Nothing may pass from one book to another, through its history or through a file that both write."""
    learned = {file.path.resolve() for name in history for file in files_named(name)}
    writers = {overview.resolve(): overview} if overview else {}
    for book in books:
        if book.resolve() in learned and len(books) > 1:
            raise Refusal(f'"{book}" is also named by --train, so the other books would learn from it. Leave one out.')
        if (other := writers.setdefault(_result(book).resolve(), book)) is not book:
            raise Refusal(f'"{other}" and "{book}" would both be written to "{_result(book)}". Rename one of them.')


def _in_own_process(book: Path, options: Options) -> BookLine:
    """A fresh process knows nothing of the other books, and stops none of them if it dies."""
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return BookLine(book, _result(book), process.submit(_audit, book, options).result())
    except (MemoryError, BrokenExecutor):
        problem = "Its audit was cut short, probably for lack of memory. Audit it alone."
    except (Refusal, OSError) as error:
        problem = str(error)
    except Exception as error:
        problem = f"A fault in fpa-xl stopped its audit ({error!r})."
    return BookLine(book, book, {}, problem)


def _audit(book: Path, options: Options) -> dict[str, object]:
    from fpa_xl.actions import audit  # here, since the process that only waits has no use for its libraries

    gc.disable()  # as the command does, for speed
    try:
        return audit.run(open_book(book, options.encoding), options).figures
    except Refusal as refusal:
        raise Refusal(str(refusal)) from None  # a Question cannot be rebuilt in the waiting process


def _in_words(line: BookLine) -> str:
    if line.problem:
        return f'"{line.book}" could not be audited. {line.problem}'
    return '"{}": {rows:,} rows, {to_code:,} to code, {to_read:,} to read.'.format(line.book, **line.figures)
