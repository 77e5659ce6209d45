"""The fpa-xl command. Each action imports what it needs, so that --help and --version answer at once."""

import argparse
import gc
import json
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fpa_xl import __version__, actions
from fpa_xl.bundle import bundled
from fpa_xl.errors import Refusal
from fpa_xl.options import AUDIT, CHECK, DECLARED, JOURNAL, PREVIEW, SAMPLE, TRAIN, Options

if TYPE_CHECKING:
    from fpa_xl.books.book import Book
    from fpa_xl.runs.outcome import Outcome

Action = Callable[[argparse.Namespace], int | None]  # gives the exit code, if that may be other than 0


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a Windows pipe cannot spell every heading
            stream.reconfigure(errors="backslashreplace")
    # A ledger is millions of small objects with no cycles, and searching them again and again costs a fifth of a run.
    gc.disable()
    sys.setswitchinterval(0.0005)  # a thread that returns from numpy or zlib would wait 5 ms for each turn
    try:
        arguments = _parser().parse_args(words)
        action: Action = arguments.action
        return action(arguments) or 0
    except Refusal as refusal:
        problem = str(refusal)
    except KeyboardInterrupt:
        problem = "Stopped."
    except MemoryError:
        problem = "There is not enough memory for this ledger. Split it, or close other programs."
    except OSError as error:
        problem = f"{error.filename or ''} {error.strerror or error}".strip()
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        problem = f"A fault in fpa-xl stopped the run ({error!r}). To see where, run it as: python -X dev -m fpa_xl ..."
    finally:
        gc.freeze()  # or the interpreter searches them all once more as it exits
        gc.enable()
    print(f"fpa-xl: {problem}", file=sys.stderr)
    return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="fpa-xl", description="Audit the account of every row in a ledger.")
    parser.add_argument("--version", action="version", version=f"fpa-xl {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Action, help: str, book: str = "") -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=help, description=help[0].upper() + help[1:] + ".")
        added.set_defaults(action=action)
        if book:
            added.add_argument("book", type=Path, metavar="BOOK", help=book)
        for option in DECLARED.values():
            if name in option.commands:
                added.add_argument(
                    option.flag,
                    dest=option.name,
                    action="append" if option.reader.repeats else "store",
                    metavar=option.metavar,
                    help=option.help.replace("%", "%%"),
                )
        return added

    audit = command(AUDIT, _audit, "audit every row of a sheet against its history")
    audit.add_argument(
        "books", nargs="+", metavar="BOOK", help="a workbook, CSV or Parquet file; several, or a pattern"
    )
    audit.add_argument("--overview", type=Path, metavar="FILE.xlsx", help="write a linked line for each book")
    check = command(CHECK, _check, "check rows before posting, as an audit would", "the file with the new rows")
    check.add_argument(
        "--model", type=Path, metavar="BOOK", help="a team model or an audited workbook; by default BOOK"
    )
    check.add_argument("--fill", action="store_true", help="also write the sure predictions into empty account cells")
    for judging in (audit, check):
        judging.add_argument("--json", action="store_true", help="print the summary as JSON, and nothing else")
        judging.add_argument(
            "--fail-on",
            action="append",
            default=[],
            type=_finding,
            metavar="FINDING",
            help="exit with 1 on this finding or alert; repeats",
        )
    preview = command(PREVIEW, _preview, "say how a file is read, and whether that ties; writes nothing", "a ledger")
    preview.add_argument("--json", action="store_true", help="print the reading as JSON, and nothing else")
    train = command(TRAIN, _train, "save a team model, for check --model and Use model from... in Excel")
    train.add_argument("history", nargs="+", metavar="HISTORY", help="a file, a folder or a pattern such as 2020-*.csv")
    command(JOURNAL, _journal, "draft correcting entries for the confirmed errors", "a reviewed workbook")
    command(SAMPLE, _sample, "draw agreeing rows to check by hand", "an audited workbook")
    export = command(
        "export", _export, "store the model as an Excel formula, or write it as SQL", "an audited workbook"
    )
    export.add_argument("--to", choices=("excel", "sql"), required=True)
    export.add_argument("--dialect", help="for SQL: duckdb, postgres, spark, or another of sqlglot's")
    export.add_argument("--table", help="for SQL: the ledger's table")
    export.add_argument("--output", type=Path, help="for SQL: a file, instead of standard output")
    demo = command("demo", _demo, "write the travel example and audit it")
    demo.add_argument("book", type=Path, nargs="?", metavar="BOOK", help="where to write it (fpa-demo.xlsx)")
    new = command("new", _new, "write a blank workbook with instructions")
    new.add_argument("book", type=Path, nargs="?", metavar="BOOK", help="where to write it (fpa-ledger.xlsx)")
    addin = command("addin", _addin, "install, remove or build the Excel add-in").add_subparsers(
        dest="step", required=True
    )
    addin.add_parser("install", help="put it in Excel's start-up folder")
    addin.add_parser("uninstall", help="take it out again")
    addin.add_parser("build", help="only write the .xlam").add_argument("path", type=Path, metavar="OUT.xlam")
    doctor = command("doctor", _doctor, "check the add-in's set-up")
    doctor.add_argument("--excel", action="store_true", help="start Excel and try every button on the demo")
    return parser


def _options(arguments: argparse.Namespace) -> Options:
    return Options(**{name: value for name, value in vars(arguments).items() if name in DECLARED})


def _open(path: Path, encoding: str | None = None) -> "Book":
    from fpa_xl.books.files.opening import open_book

    return open_book(path, encoding)


def _finding(text: str) -> str:
    from fpa_xl.alerts.screen import ALERT_LABELS
    from fpa_xl.scoring.findings import LABELS

    label = " ".join(text.lower().replace("-", " ").replace("_", " ").split())
    if label not in (known := (*LABELS, *ALERT_LABELS)):
        raise Refusal(f'"{label}" is not a finding or an alert. Those are: {", ".join(known)}.')
    return label


def _report(outcome: "Outcome", arguments: argparse.Namespace) -> int:
    print(json.dumps(outcome.figures, indent=1) if arguments.json else outcome.message)
    books = outcome.figures.get("books", [outcome.figures])
    if any(book.get("error") for book in books):
        return 2
    counts = [found for book in books for found in (book["findings"], book["alerts"], *book["also"].values())]
    return 1 if any(found.get(label) for found in counts for label in arguments.fail_on) else 0


@contextmanager
def _progress() -> Iterator[Callable[[str], object]]:
    """A bar that shows only in a terminal, and only once the work has taken a second."""
    from tqdm import tqdm

    from fpa_xl.runs.outcome import STEPS

    with tqdm(
        total=len(STEPS), disable=None, delay=1, leave=False, mininterval=0, miniters=0, bar_format="{bar:20} {desc}"
    ) as bar:

        def show(step: str) -> None:
            bar.set_description_str(step, refresh=False)
            bar.update(STEPS.index(step) - bar.n)

        yield show


def _audit(arguments: argparse.Namespace) -> int:
    options = _options(arguments)
    book = Path(arguments.books[0])
    is_pattern = not book.exists() and bool(set("*?[") & set(str(book)))  # Windows leaves patterns to the program
    if len(arguments.books) > 1 or is_pattern or arguments.overview:
        return _report(actions.several.run(arguments.books, options, arguments.overview), arguments)
    if book.is_dir():
        raise Refusal(f'"{book}" is a folder. Name the file to audit, and give the folder to --train.')
    with _progress() as progress:
        outcome = actions.audit.run(_open(book, options.encoding), options, progress)
    return _report(outcome, arguments)


def _check(arguments: argparse.Namespace) -> int:
    options = _options(arguments)
    model_book = _open(arguments.model) if arguments.model else None
    action = actions.fill if arguments.fill else actions.check
    return _report(action.run(_open(arguments.book, options.encoding), options, model_book), arguments)


def _preview(arguments: argparse.Namespace) -> None:
    options = _options(arguments)
    outcome = actions.preview.run(_open(arguments.book, options.encoding), options)
    print(json.dumps(outcome.figures, indent=1) if arguments.json else outcome.message)


def _train(arguments: argparse.Namespace) -> None:
    with _progress() as progress:
        outcome = actions.train.from_files(arguments.history, _options(arguments), progress)
    print(outcome.message)


def _journal(arguments: argparse.Namespace) -> None:
    print(actions.journal.run(_open(arguments.book), _options(arguments)).message)


def _sample(arguments: argparse.Namespace) -> None:
    print(actions.sample.run(_open(arguments.book), _options(arguments)).message)


def _export(arguments: argparse.Namespace) -> None:
    from fpa_xl.books.files.results import Job, write_file

    if arguments.to == "excel":
        if arguments.output:
            raise Refusal("--to excel stores the formula in the workbook itself, and takes no --output.")
        print(actions.export.to_excel(_open(arguments.book)).message)
        return
    if not arguments.dialect or not arguments.table:
        raise Refusal("--to sql needs --dialect and --table, such as: --dialect postgres --table ledger")
    query = f"{actions.export.to_sql(_open(arguments.book), arguments.dialect, arguments.table)}\n".encode()
    if arguments.output:
        job = Job("export", arguments.book)
        write_file(arguments.output, job, query, lambda old: b"PREDICTED_ACCOUNT" in old and b"fpa_results" in old)
    else:
        sys.stdout.buffer.write(query)  # in UTF-8 whatever the console's own encoding


def _from_template(name: str, path: Path | None, default: str) -> Path:
    if path is None:
        path = next(p for n in range(1, 1000) if not (p := Path(f"{default}{f'-{n}' * (n > 1)}.xlsx")).exists())
    if path.exists() or path.suffix.lower() != ".xlsx":
        raise Refusal(f'"{path}" exists already, or does not end in .xlsx. Choose another name.')
    shutil.copyfile(bundled("templates") / name, path)
    return path


def _demo(arguments: argparse.Namespace) -> None:
    path = _from_template("travel.xlsx", arguments.book, "fpa-demo")
    _audit(_parser().parse_args(["audit", "--", str(path)]))
    print(f'The workbook is "{path}". Its ledger is synthetic.')


def _new(arguments: argparse.Namespace) -> None:
    print(f'Wrote "{_from_template("blank.xlsx", arguments.book, "fpa-ledger")}". Its first sheet says what to do.')


def _addin(arguments: argparse.Namespace) -> None:
    from fpa_xl import install

    if arguments.step == "build":
        install.build(arguments.path)
        print(f'Wrote "{arguments.path}".')
    else:
        print(install.install() if arguments.step == "install" else install.uninstall())


def _doctor(arguments: argparse.Namespace) -> int:
    from fpa_xl import install
    from fpa_xl.install import selftest

    well, report = selftest.run() if arguments.excel else install.doctor()
    print(report)
    return 0 if well else 2
