"""Results in another workbook than the ledger's. On a rerun, that is where the reviewer has been working."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from fpa_xl.books.files.opening import open_book
from fpa_xl.books.files.replace import ABSENT
from fpa_xl.books.files.results import ELSEWHERE, Job, back_up, not_ours, written_to
from fpa_xl.books.xlsx.book import XlsxBook, new_workbook
from fpa_xl.core.column import Array
from fpa_xl.core.grid import Grid
from fpa_xl.errors import Refusal
from fpa_xl.options import AUDIT
from fpa_xl.reading.parsing import Parsed
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.output.flat import SHARED, FlatFile
from fpa_xl.runs.output.in_place import Destination, JudgedLedger, apply
from fpa_xl.runs.typed import added_to, drawn_in, with_kept_typing
from fpa_xl.runs.typed.columns import record_of_results, with_spared_cells
from fpa_xl.runs.typed.finding import EarlierCopy, objects_on, record_of_copy, typing_on_copy
from fpa_xl.runs.typed.placing import kept_on_copy
from fpa_xl.sheets.common.drawn import DRAWN, CopyRecord, Drawing, Drawn, checksums, row_keys
from fpa_xl.sheets.common.marker import MOVEMENTS, RECORD, REGISTER, REVIEW, SETTINGS
from fpa_xl.sheets.layout.sheet import Change, Sheet
from fpa_xl.sheets.ledger import columns, copies

REVIEWERS_WORK = (REVIEW, MOVEMENTS, SETTINGS, RECORD, REGISTER)  # how the names of the sheets that hold it start


class OtherWorkbook(Destination):
    """`earlier` is the file that is there already, `before` its contents, and `drawn` its record of what we drew."""

    def __init__(self, contents: BookContents, path: Path, job: Job) -> None:
        super().__init__(contents)
        job.require_may_write(path)
        self.path = path
        self.job = job
        self.earlier = XlsxBook(path, data) if path.exists() and (data := path.read_bytes()) else None
        self.before = BookContents(self.earlier) if self.earlier else None
        self.drawn = Drawn()
        self._needs_backup = False
        if self.before:
            self.state = self.before
            self.drawn = drawn_in(self.before) if self.before.ours(DRAWN) else Drawn()
            has_results = self.before.our_sheets() or any(table.ours for table in self.before.tables())
            if self.drawn.command not in (job.command, "") or not has_results:
                raise not_ours(path, job)
            # A workbook that does not say what made it may be someone's own, audited in place.
            self._needs_backup = not self.drawn.command

    def require_same_ledger(self, name: str, earlier: EarlierCopy | None) -> None:
        """An output that was made from another file is replaced only if it has mostly this ledger's rows."""
        if self.before and self.drawn.source_key != self.job.source_key:
            has_only_reports = not self.before.users_sheets() and self.before.review(name)
            if not (earlier.shared >= SHARED if earlier else has_only_reports):
                raise Refusal(f'"{self.path.name}" holds the results for another ledger. {ELSEWHERE}')

    def earlier_copy(self, name: str, now: CopyRecord) -> EarlierCopy | None:
        if not self.before or not (spelled := self.before.spelled(name)):
            return None
        return typing_on_copy(self.before.grids([spelled])[0], self.drawn, now)

    def require_rows_as_copied(self, earlier: EarlierCopy, is_certain: bool) -> None:
        """A changed row stops the run if it is certain that a person changed it. If not, the file is backed up."""
        grid = earlier.owners.grid
        if len(earlier.changed_rows) and is_certain:
            raise self.would_lose(f"{grid.title}, row {earlier.changed_rows[0] + 1}")
        self._needs_backup |= bool(len(earlier.changed_rows)) or earlier.has_unrecorded_results

    def would_lose(self, place: str) -> Refusal:
        return Refusal(
            f'In "{self.path.name}", what was typed would be lost: {place}. Make the same change in '
            f'"{self.contents.book.name}", {self.job.command} "{self.path.name}" itself, or give another --output.'
        )

    def signed(self, drawn: Drawn, records: dict[str, CopyRecord]) -> Drawn:
        """With the records of the copied sheets, and the job that the next run must be to replace this output."""
        entries = {name.lower(): record.entry() for name, record in records.items()}
        return replace(drawn, copies=entries, command=self.job.command, source_key=self.job.source_key)

    def backup(self) -> str:
        return back_up(self.path) if self._needs_backup else ""


class WorkbookOfValues(OtherWorkbook):
    """For an export, or a format that we cannot edit. A rerun draws its sheets again in place, and leaves the rest."""

    def overflow(self, parsed: Parsed) -> Path | None:
        return None if copies.fits_a_sheet(parsed.table.grid) else self.path.with_name(f"{self.path.stem}-rows.csv")

    def write(self, judged: JudgedLedger, change: Change) -> str:
        self.contents.require_free(sheet.name for sheet in change.sheets)
        name = judged.parsed.ledger.name
        overflow = self.overflow(judged.parsed)
        rows_file = FlatFile(self.contents, overflow, self.job) if overflow else None
        sheets = []
        records = {}
        if overflow:
            self.require_same_ledger(name, None)
            if self.before and self.before.spelled(name):  # it would go on showing the earlier results
                raise Refusal(f'The ledger has outgrown its sheet in "{self.path.name}". {ELSEWHERE}')
        else:
            for grid in self.contents.grids(self.contents.users_sheets()):
                sheet, records[name if grid.file else grid.name] = self._copy(grid, judged)
                sheets.append(sheet)
        has_sheets = bool(sheets or change.sheets)
        written = {name.lower(): record_of_results(judged.results.in_a_sheet())}
        change = with_kept_typing(self.before, change, self.signed(replace(self.drawn, results=written), records))
        change = replace(change, sheets=[*sheets, *change.sheets], fillings=())  # the copy has the filled cells
        remarks = [rows_file.save(judged) if rows_file else "", self.backup()]
        if self.earlier:
            self.earlier.write(change)
        elif has_sheets:
            new_workbook(self.path, change)
        return written_to([*([self.path] if has_sheets else []), *([overflow] if overflow else [])], *remarks)

    def _copy(self, grid: Grid, judged: JudgedLedger) -> tuple[Sheet, CopyRecord]:
        parsed = judged.parsed
        is_audited = bool(grid.file) or grid.name == parsed.ledger.name
        results = []
        if is_audited:
            additions = columns.additions(parsed, judged.results)
            sheet = copies.audited_copy(parsed, additions)
            results = [column.position for column in additions.columns]
        else:
            sheet = copies.copy_of(grid)
        drawing = Drawing.of(sheet)
        record = record_of_copy(drawing.sums, results)
        earlier = self.earlier_copy(sheet.name, record)
        if is_audited:
            self.require_same_ledger(sheet.name, earlier)
        if earlier:
            self.require_rows_as_copied(earlier, is_certain=sheet.name.lower() in self.drawn.copies)
            sheet = kept_on_copy(sheet, drawing, earlier.owners)
        return sheet, record


class CopiedWorkbook(OtherWorkbook):
    """For a workbook. Each run copies it afresh with all its formatting, and brings over the output's own sheets."""

    def __init__(self, contents: BookContents, path: Path, job: Job, book: XlsxBook) -> None:
        super().__init__(contents, path, job)
        self.book = book
        self._source_work = {
            name: _sheet_checksum(checksums(contents.grids([name])[0]))
            for name in contents.our_sheets()
            if name.startswith(REVIEWERS_WORK) and contents.holds_work(name)
        }
        # Verdicts and settings come from the output, unless only the input's have changed since the last run.
        self._follows_source = not self.before or self._is_as_written(self.before)
        if self.drawn.command == AUDIT and self._source_work and self._source_work != self.drawn.source_work:
            if not self._follows_source:
                raise Refusal(
                    f'Verdicts or settings have changed both in "{book.name}" and in "{path.name}", and a run can take '
                    "only one's. Audit either in place, or choose another name for the output."
                )
            self.state = contents

    def _is_as_written(self, output: BookContents) -> bool:
        """Whether its verdicts and settings are still just those that came from the source."""
        return bool(self.drawn.copied_work) and all(
            not (found := output.ours(name)) or _sheet_checksum(checksums(found[0])) == written
            for name, written in self.drawn.copied_work.items()
        )

    def _copied_work(self, change: Change) -> dict[str, int]:
        """What `_is_as_written` compares with on the next run."""
        sheets = change.sheets if self._follows_source else ()
        return {
            each.name: _sheet_checksum(Drawing.of(each).sums) for each in sheets if each.name.startswith(REVIEWERS_WORK)
        }

    def write(self, judged: JudgedLedger, change: Change) -> str:
        self.contents.require_free(sheet.name for sheet in change.sheets)
        change, in_source, _ = with_spared_cells(self.contents, judged.added_to(change), drawn_in(self.contents))
        table = judged.parsed.table
        # Only the ledger is recorded, since the other sheets may not even have been read.
        record = record_of_copy(checksums(table.grid), list(table.ours.values()), objects_on(table.grid))
        self.require_same_ledger(table.grid.name, self.earlier_copy(table.grid.name, record))
        self._require_nothing_typed()
        taken = self._outputs_own(is_audit=bool(change.sheets))
        lowered = {name.lower() for name in taken}
        drawn = Drawn(
            sheets={name: entry for name, entry in in_source.sheets.items() if name not in lowered}
            | {name: entry for name, entry in self.drawn.sheets.items() if name in lowered},
            results=in_source.results,
            source_fingerprint=self.book.fingerprint,
            source_work=self._source_work,
            copied_work=self._copied_work(change),
        )
        change = with_kept_typing(self.before or self.contents, change, self.signed(drawn, {table.grid.name: record}))
        change = replace(change, removed=[name for name in change.removed if name in taken or self.contents.ours(name)])
        book = self.book.with_sheets_of(self.earlier, taken) if self.earlier else self.book
        remark = self.backup()
        book.save_as(self.path, self.earlier.fingerprint if self.earlier else ABSENT, change)
        return written_to([self.path], remark)

    def _require_nothing_typed(self) -> None:
        """On the sheets that are about to be copied afresh."""
        if not self.before or not self.earlier:
            return
        if added := set(self.earlier.saved.parts("chartsheet")) - set(self.book.saved.sheet_names()):
            raise self.would_lose(f'Chart sheet "{min(added)}"')
        for name in filter(self.before.spelled, self.contents.users_sheets()):
            self._require_as_source(self.contents.grids([name])[0])

    def _require_as_source(self, source: Grid) -> None:
        """The output's copy of this sheet may hold nothing that the source lacks."""
        sums = checksums(source)
        now = record_of_copy(sums, source.marked.values(), objects_on(source))
        then = self.drawn.copy(source.name)
        earlier = self.earlier_copy(source.name, now)
        assert earlier
        owners = earlier.owners
        if not np.array_equal(owners.sums, sums):
            is_source_unchanged = self.drawn.source_fingerprint == self.book.fingerprint
            self.require_rows_as_copied(earlier, is_certain=is_source_unchanged or then is not None)
            in_source = np.isin(owners.sums, sums)
            for place in owners.typed_places():
                if not (place in source.formulas if place in owners.grid.formulas else in_source[place]):
                    raise self.would_lose(owners.grid.place(*place))
        if objects_on(owners.grid) > max(now.objects, then.objects if then else 0):
            raise self.would_lose(f"{owners.grid.title}, a link, comment, Table, chart or picture")

    def _outputs_own(self, is_audit: bool) -> list[str]:
        """The sheets that come from the earlier output, such as the journal. The rest are copied afresh."""
        before = self.before
        if not before:
            return []

        def is_outputs_own(name: str) -> bool:
            if not self.contents.ours(name):
                return not self.contents.spelled(name)
            # Both have it. After an audit the reviewer works in the output; after a check, only maybe.
            if is_audit or before.holds_work(name):
                return True
            return bool((found := added_to(before, name, self.drawn)) and found.first_addition())

        return [name for name in before.book.sheet_names() if is_outputs_own(name)]


def _sheet_checksum(sums: Array) -> int:
    """The same in any order of the rows, and with any number of empty rows or columns at the end."""
    return int(row_keys(sums[:, ::-1]).sum())


class ReportWorkbook:
    """A workbook with only sheets of ours, such as a team model or the overview of several books."""

    def __init__(self, path: Path, job: Job) -> None:
        if path.suffix.lower() != ".xlsx":
            raise Refusal(f'The output "{path.name}" must end in .xlsx.')
        job.require_may_write(path)
        self.path = path
        self.job = job
        self.state = BookContents(open_book(path)) if path.exists() and path.stat().st_size else None
        if self.state and drawn_in(self.state).command != job.command:
            raise not_ours(path, job)

    def write(self, change: Change) -> str:
        if self.state:
            apply(self.state, change)
        else:
            new_workbook(self.path, with_kept_typing(None, change, Drawn(command=self.job.command)))
        return written_to([self.path])
