"""An output replaces only the same job's earlier result, and keeps what was typed into that."""

import shutil
import threading
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.table import Table

from fpa_xl import Refusal, actions
from fpa_xl.books.files.opening import open_book
from fpa_xl.books.files.replace import fingerprint_of, replacing
from fpa_xl.books.files.results import Job, write_file
from fpa_xl.core.column import Column
from fpa_xl.options import Options
from fpa_xl.runs.output import ReportWorkbook, write_rows
from fpa_xl.sheets.common.marker import RULES, marker
from fpa_xl.sheets.layout.page import Page
from fpa_xl.sheets.layout.sheet import Change
from tests.books.validity import faults
from tests.ledgers import (
    cells,
    column,
    edit,
    read_csv,
    records,
    sheet_names,
    text,
    through_libreoffice,
    type_on,
    write_csv,
    year,
)


@pytest.fixture(autouse=True)
def receipts(tmp_path, monkeypatch):
    """Calling it forgets every receipt, as if the outputs came from another computer or an earlier version."""
    folder = tmp_path / "state"
    monkeypatch.setattr("platformdirs.user_state_path", lambda *_, **__: folder)
    return lambda: shutil.rmtree(folder)


@pytest.fixture
def export(files, tmp_path):
    history = write_csv(tmp_path / "2020.csv", year(2020))

    def audit(output, rows=None, name="2021.csv"):
        source = write_csv(tmp_path / name, rows or year(2021, wrong=[4]))
        options = Options(train=[str(history)], output=tmp_path / output)
        return files.do(actions.audit.run, source, options).message

    return audit


def stays(path, message, run):
    before = path.read_bytes()
    with pytest.raises(Refusal, match=message):
        run()
    assert path.read_bytes() == before


def is_query(content):
    return content.startswith(b"SELECT")


def test_a_file_is_replaced_only_as_its_own_job_left_it(tmp_path, receipts):
    path = tmp_path / "check.sql"
    job = Job("export", tmp_path / "book.xlsx")
    path.write_bytes(b"DROP")
    stays(path, "did not make it", lambda: write_file(path, job, b"SELECT 1", is_query))
    path.unlink()
    for content in (b"SELECT 1", b"SELECT 2"):
        write_file(path, job, content, is_query)
    stays(path, "result of fpa-xl export", lambda: write_file(path, Job("addin"), b"PK", is_query))
    path.write_bytes(b"SELECT 2 -- mine")
    stays(path, "was changed after", lambda: write_file(path, job, b"SELECT 3", is_query))
    receipts()
    assert "check.sql.bak" in write_file(path, job, b"SELECT 3", is_query)
    assert (path.read_bytes(), (tmp_path / "check.sql.bak").read_bytes()) == (b"SELECT 3", b"SELECT 2 -- mine")


def test_of_two_runs_at_once_one_is_refused(tmp_path):
    (path := tmp_path / "file").write_text("start")
    expected = fingerprint_of(path)
    together = threading.Barrier(2)
    outcomes = {}

    def run(name):
        try:
            with replacing(path, expected) as temporary:
                temporary.write_text(name)
                together.wait()
            outcomes[name] = "written"
        except Refusal:
            outcomes[name] = "refused"

    threads = [threading.Thread(target=run, args=[name]) for name in ("one", "two")]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert sorted(outcomes.values()) == ["refused", "written"] and outcomes[path.read_text()] == "written"
    assert [each.name for each in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_a_flat_output_takes_a_changed_input_but_not_another_ledger(export, tmp_path, name):
    (tmp_path / name).write_text("name,pay\nA,1\n")
    stays(tmp_path / name, "did not make it", lambda: export(name))
    (tmp_path / name).unlink()
    export(name)
    export(name, year(2022))
    export(name, year(2022, wrong=[1]), "2022 (1).csv")
    stays(tmp_path / name, "result for another file", lambda: export(name, year(2023), "other.csv"))
    assert not list(tmp_path.glob("*.bak"))


def test_a_csv_with_no_receipt_is_judged_by_its_content(export, tmp_path, receipts):
    export(out := tmp_path / "out.csv")
    receipts()
    assert "out.csv.bak" in export(out, year(2021, wrong=[5]))
    lines = read_csv(out)
    write_csv(out, [[*lines[0], "Mine"], *([*line.values(), "x"] for line in lines)])
    stays(out, "was changed after", lambda: export(out))
    receipts()
    stays(out, "did not make it", lambda: export(out))


def test_a_journal_file_replaces_only_a_journal(export, tmp_path, receipts):
    def journal(path, debit):
        return write_rows(path, Job("journal"), ["DEBIT", "CREDIT"], [Column.of([debit]), Column.of([0])])

    export(out := tmp_path / "out.csv")
    stays(out, "result of fpa-xl audit", lambda: journal(out, 1))
    journal(path := tmp_path / "journal.csv", 1)
    journal(path, 2)
    receipts()
    stays(out, "did not make it", lambda: journal(out, 1))
    assert "journal.csv.bak" in journal(path, 3) and read_csv(path)[0]["DEBIT"] == "3"


def test_another_sheets_result_is_another_job(files, book, tmp_path):
    path, out = book(year(2020), year(2021)), tmp_path / "out.csv"
    files.audit(path, output=out)
    stays(out, "another file or sheet", lambda: files.audit(path, sheet="2020", output=out))

    def journal(sheet, debits):
        return write_rows(out, Job("journal", path, sheet=sheet), ["DEBIT", "CREDIT"], [Column.of(debits)] * 2)

    out.unlink()
    journal("2020", [1])
    for debits in ([], [2]):
        stays(out, "another file or sheet", lambda debits=debits: journal("2021", debits))
    journal("2020", [])


def test_the_rows_of_a_long_ledger_replace_no_other_file(export, tmp_path, monkeypatch):
    monkeypatch.setattr("fpa_xl.sheets.ledger.copies.SHEET_BYTES", 10_000)
    (rows := tmp_path / "out-rows.csv").write_text("mine")
    stays(rows, "did not make it", lambda: export("out.xlsx"))
    rows.unlink()
    for _ in range(2):
        export("out.xlsx")
    assert len(read_csv(rows)) == 36


def test_parquet_columns_come_back_as_they_went_in(files, tmp_path):
    table = pa.table({name: list(values) for name, *values in zip(*year(2021))})
    extras = {
        "Key": pa.array([Decimal(12345678901234567890 + n) for n in range(36)], pa.decimal128(38, 0)),
        "Long": pa.array(range(10**17, 10**17 + 36)),
        "Tags": pa.array([["a"]] * 36),
        "Raw": pa.array([b"\xff"] * 36),
        "Nothing": pa.nulls(36),
    }
    for name, values in extras.items():
        table = table.append_column(name, values)
    pq.write_table(table, source := tmp_path / "in.parquet")
    for name in ("out.parquet", "out.xlsx"):
        files.audit(source, output=tmp_path / name)
    assert pq.read_table(tmp_path / "out.parquet").select(table.column_names).equals(table)
    line = records(tmp_path / "out.xlsx", "in")[1]
    assert (line["Key"], line["Long"]) == ("12345678901234567891", "100000000000000001")


def test_a_rerun_over_an_export_keeps_sheets_and_notes_beside_their_rows(files, export, tmp_path):
    export(out := tmp_path / "out.xlsx")
    files.do(actions.sample.run, out, Options())

    def change(book):
        book["2021"]["T6"], book["2021"]["A45"] = "rebook", "seen"
        book["2021"]["E3"].comment = Comment("why?", "AB")
        book.create_sheet("Mine")["A1"] = "mine"

    edit(out, change)
    names = sheet_names(out)
    header, *rows = year(2021)
    for _ in range(2):
        export(out, [header, *rows[::-1]])
        sheet = openpyxl.load_workbook(out)["2021"]
        assert (sheet["A33"].value, sheet["T33"].value, sheet["A45"].value) == ("V2021-004", "rebook", "seen")
        assert (sheet["E36"].comment.text, sheet_names(out)) == ("why?", names)
    assert faults(out, schema=False) == []


def test_a_changed_cell_of_the_copy_stops_the_rerun_until_the_export_has_it_too(export, tmp_path):
    export(out := tmp_path / "out.xlsx")
    edit(out, lambda book: book["2021"].cell(6, 6, "5001"))
    stays(out, '"2021", row 6', lambda: export(out))
    export(out, year(2021))


def test_a_workbook_output_replaces_no_other_ledgers(files, export, book, tmp_path):
    files.audit(other := book(year(2020), year(2021), name="other.xlsx"))
    stays(other, "did not make it", lambda: export(other))
    stays(other, "did not make it", lambda: files.audit(book(year(2020), year(2021)), output=other))
    export(out := tmp_path / "out.xlsx")
    (tmp_path / "b").mkdir()
    stays(out, "another ledger", lambda: export(out, year(2022), "b/2021.csv"))


def test_an_output_that_does_not_say_what_made_it_is_backed_up_once(export, tmp_path):
    export(out := tmp_path / "out.xlsx")
    edit(out, lambda book: book.remove(book["FPA Drawn"]))
    assert "out.xlsx.bak" in export(out, year(2021, wrong=[5]))
    assert ".bak" not in export(out)


def test_a_copied_workbook_keeps_the_outputs_own_sheets(files, book, tmp_path):
    out = tmp_path / "out.xlsx"
    files.audit(book(year(2020), year(2021, wrong=[4])), output=out)
    files.do(actions.sample.run, out, Options())

    def change(book):
        book["FPA Rules"]["M3"] = "on rules"
        book["FPA Sample 2021"]["Z2"] = "on sample"
        book.create_sheet("Mine")["A1"] = "mine"
        book["Mine"]["A1"].comment = Comment("why?", "AB")
        book["Mine"]["A1"].number_format = "0.000"

    edit(out, change)
    files.audit(source := book(year(2020), year(2021, wrong=[5])), output=out)
    assert "on rules" in text(out, "FPA Rules") and "on sample" in text(out, "FPA Sample 2021")
    cell = openpyxl.load_workbook(out)["Mine"]["A1"]
    assert (cell.value, cell.comment.text, cell.number_format) == ("mine", "why?", "0.000")
    assert faults(out, schema=False) == [] and cells(out, "2021")[6][5] == "6601"
    edit(out, lambda book: book["2020"].cell(3, 12, "typed"))
    stays(out, '"2020", cell L3', lambda: files.audit(source, output=out))


def test_formats_and_tables_in_a_copied_workbook_keep_their_look(files, book, tmp_path):
    source, out = book(year(2020), year(2021, wrong=[4])), tmp_path / "out.xlsx"
    edit(source, lambda book: book["2020"].add_table(Table(displayName="Old", ref="A1:F37")))
    files.audit(source, output=out)
    green = PatternFill("solid", fgColor="FF00B050")

    def change(book):
        book["FPA Review 2021"]["B2"].fill = green
        for sheet in (book["FPA Rules"], book.create_sheet("Mine")):
            sheet["M3"], sheet["M4"], sheet["N4"] = "Todo", "a & <b>", '=M4&"!"'
            sheet["M4"].font = Font(italic=True)
            sheet.add_table(Table(displayName=sheet.title[-4:], ref="M3:M4"))
            sheet.conditional_formatting.add("N4", CellIsRule("equal", ["1"], font=Font(strike=True)))

    edit(out, change)
    for _ in range(2):
        files.audit(source, output=out)
    after = openpyxl.load_workbook(out)
    for sheet in (after["FPA Rules"], after["Mine"]):
        assert (sheet["M4"].value, sheet["M4"].font.italic, sheet["N4"].value) == ("a & <b>", True, '=M4&"!"')
        assert [rule.dxf.font.strike for each in sheet.conditional_formatting for rule in each.rules] == [True]
    assert len({table.id for sheet in after for table in sheet.tables.values()}) == 3
    assert after["FPA Review 2021"]["B2"].fill.fgColor.rgb == "FF00B050" and faults(out, schema=False) == []


def test_verdicts_come_from_whichever_of_input_and_output_was_typed_in(files, book, tmp_path):
    def note(path, words):
        type_on(path, "FPA Review 2021", lambda line: True, NOTE=words)

    out = tmp_path / "out.xlsx"
    files.audit(source := book(year(2020), year(2021, wrong=[4])))
    files.audit(source, output=out)
    for path, words in ((source, "first"), (source, "second"), (out, "third")):
        note(path, words)
        files.audit(source, output=out)
        assert column(out, "FPA Review 2021", "NOTE") == [words]
    note(source, "fourth")
    stays(out, "changed both", lambda: files.audit(source, output=out))


def test_a_model_workbook_replaces_only_a_model_workbook(files, book, tmp_path):
    change = Change([Page(RULES, [9]).finished(marker(RULES))])
    ReportWorkbook(path := tmp_path / "model.xlsx", Job("train")).write(change)
    edit(path, lambda book: book.create_sheet("Mine"))
    ReportWorkbook(path, Job("train")).write(change)
    assert "Mine" in open_book(path).sheet_names()
    files.audit(other := book())
    stays(other, "did not make it", lambda: ReportWorkbook(other, Job("train")))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["ods", "xls"])
def test_a_hidden_sheet_stays_hidden_in_a_copy(files, book, tmp_path, kind):
    def hide(book):
        book.create_sheet("Salaries", 0).sheet_state = "hidden"
        book["Salaries"]["A1"] = "secret"
        book.active = 1

    edit(path := book(), hide)
    source = through_libreoffice(path, kind)
    for _ in range(2):
        files.audit(source)
        assert openpyxl.load_workbook(tmp_path / "book-audited.xlsx")["Salaries"].sheet_state == "hidden"
