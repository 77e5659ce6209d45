"""What a person adds on and around our sheets and columns outlasts a rerun."""

import shutil
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart as UsersChart
from openpyxl.chart import Reference
from openpyxl.comments import Comment
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from fpa_xl import Refusal, actions
from fpa_xl.books.files.opening import open_book
from fpa_xl.books.xlsx.book import new_workbook
from fpa_xl.core.column import Column
from fpa_xl.core.grid import Area
from fpa_xl.options import Options
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.output import apply
from fpa_xl.runs.typed import added_to, drawn_in
from fpa_xl.sheets.common.drawn import checksum
from fpa_xl.sheets.common.marker import marker
from fpa_xl.sheets.layout.page import Field, Page, link
from fpa_xl.sheets.layout.sheet import BarChart, Block, Change, Formula, Sheet
from fpa_xl.sheets.layout.styles import BLUE
from tests.books.validity import faults, parts, rewrite
from tests.ledgers import cells, column, edit, replace_rows, sheet_names, text, through_libreoffice, write_csv, year

REPORT = "FPA Report"
FORMAT_1 = Path(__file__).parents[1] / "sheets" / "format-1.xlsx"
GREEN = PatternFill("solid", fgColor="FF00B050")


def report(rows):
    """A title, a line of text, and from row 5 down a table with these rows by account."""
    page = Page(REPORT, [20, 12, 12, 12])
    page.title("Report")
    page.text(link(REPORT, "5", "Go to the table"), "link line")
    page.row += 1
    doubled = [Formula("2*B{row}", 2 * number) for number in rows.values()]
    fields = [
        Field("Account", list(rows)),
        Field("Rows", list(rows.values()), "count"),
        Field("Twice", doubled, "count"),
    ]
    area = page.table(fields, ["Total", sum(rows.values())])
    labels = Area(area.top, 0, area.bottom, 0)
    page.sheet.charts.append(BarChart("Ours", labels, [("Rows", labels, BLUE)], Area(20, 0, 30, 3)))
    return page.finished(marker(REPORT))


def draw(path, **rows):
    apply(BookContents(open_book(path)), Change([report(rows)]))
    assert faults(path, schema=False) == []
    return openpyxl.load_workbook(path)[REPORT]


@pytest.fixture
def drawn(tmp_path):
    new_workbook(path := tmp_path / "book.xlsx", Change([Sheet("Mine", [Block(0, 0, [Column.of(["a"])], ["text"])])]))
    draw(path, Rent=1, Fuel=2, Wages=3)
    return path


def type_in(path, sheet, **typed):
    edit(path, lambda book: [book[sheet].__setitem__(cell, value) for cell, value in typed.items()])


def where(sheet, value):
    return [cell.coordinate for row in sheet.iter_rows() for cell in row if cell.value == value]


def additions(path):
    """What would be taken for a person's, on each sheet of ours."""
    contents = BookContents(open_book(path))
    found = filter(None, (added_to(contents, name, drawn_in(contents)) for name in contents.our_sheets()))
    return [each.grid.columns[column][row] for each in found for row, column in each.typed_places()]


def test_notes_stay_where_they_were_typed_while_nothing_moves(drawn):
    notes = {"H5": "beside", "D6": "inside", "A3": "between", "B12": "under", "J1": 2, "K7": "Wages"}
    type_in(drawn, REPORT, **notes)
    for _ in range(2):
        sheet = draw(drawn, Rent=1, Fuel=2, Wages=3)
        assert {cell: sheet[cell].value for cell in notes} == notes
        assert len(additions(drawn)) == len(notes)


def test_a_note_follows_its_line_and_never_comes_to_stand_beside_another(drawn):
    type_in(drawn, REPORT, H5="on rent", H6="on fuel", B10="under")
    sheet = draw(drawn, Ads=5, Tax=6, Wages=7, Rent=8)
    assert (where(sheet, "Rent"), where(sheet, "on rent"), where(sheet, "under")) == (["A8"], ["H8"], ["B11"])
    assert where(sheet, "on fuel") == ["H13"] and "Fuel" in sheet["I13"].value


def test_inserted_rows_and_columns_and_a_reworded_title_are_kept(drawn):
    def change(book):
        sheet = book[REPORT]
        sheet.unmerge_cells("A2:D2")
        sheet.insert_rows(6)
        sheet.insert_cols(2)
        sheet["A1"], sheet["A6"], sheet["B7"] = "Our report", "inserted row", "inserted column"

    edit(drawn, change)
    sheet = draw(drawn, Rent=1, Fuel=2, Wages=3)
    assert sorted(additions(drawn)) == ["Our report", "inserted column", "inserted row"]
    assert [cell.value for cell in sheet[6][:2]] == ["Fuel", 2] and where(sheet, "inserted column")[0][1:] == "6"


def test_a_formula_keeps_its_format_and_points_at_the_same_lines(drawn):
    type_in(drawn, REPORT, H5='=IF(B5>0,"B5",SUM($B$5:$B$7))+Mine!B5')
    edit(drawn, lambda book: setattr(book[REPORT]["H5"], "font", Font(italic=True)))
    cell = draw(drawn, Ads=5, Wages=7, Fuel=1, Rent=8)["H8"]
    assert (cell.value, cell.font.italic) == ('=IF(B8>0,"B5",SUM($B$6:$B$8))+Mine!B5', True)


def test_a_formula_that_was_filled_down_survives_the_loss_of_its_first_line(drawn):
    type_in(drawn, REPORT, H5="=B5+1", H6="=B6+1")
    shared = {b"<f>B5+1</f>": b'<f t="shared" ref="H5:H6" si="0">B5+1</f>', b"<f>B6+1</f>": b'<f t="shared" si="0"/>'}
    for typed, saved in shared.items():
        rewrite(drawn, "xl/worksheets/sheet2.xml", lambda xml, pair=(typed, saved): xml.replace(*pair))
    assert draw(drawn, Fuel=2)["H5"].value == "=B5+1"


@pytest.mark.slow
def test_links_comments_highlights_and_rules_follow_their_line(drawn):
    def change(book):
        sheet = book[REPORT]
        sheet["A5"].hyperlink = "file:///scans/rent.pdf"
        sheet["B5"].comment = Comment("ask", "AB")
        sheet["A6"].fill = GREEN
        sheet.conditional_formatting.add("B5", CellIsRule("greaterThan", ["1"], fill=GREEN))
        sheet.add_data_validation(DataValidation("list", '"yes,no"', sqref="H5"))

    edit(drawn, change)
    known = set(faults(drawn))  # openpyxl's own
    for _ in range(2):
        sheet = draw(drawn, Fuel=2, Wages=3, Rent=1)
        assert (sheet["A7"].hyperlink.target, sheet["B7"].comment.text) == ("file:///scans/rent.pdf", "ask")
        assert [sheet[cell].fill.fgColor.rgb == "FF00B050" for cell in ("A5", "A6")] == [True, False]
        rules = (*sheet.conditional_formatting, *sheet.data_validations.dataValidation)
        assert [str(rule.sqref) for rule in rules] == ["B7", "H7"]
    assert set(faults(drawn)) <= known


def test_a_persons_chart_and_table_stay_and_ours_is_not_doubled(drawn):
    def change(book):
        sheet = book[REPORT]
        chart = UsersChart()
        chart.title = "Mine"
        chart.add_data(Reference(sheet, 2, 5, 2, 7))
        sheet.add_chart(chart, "M2")
        sheet["H4"], sheet["H5"], sheet["H6"] = "Todo", "one", "two"
        sheet.add_table(Table(displayName="Todo", ref="H4:H6"))

    edit(drawn, change)
    for _ in range(2):
        sheet = draw(drawn, Ads=1, Wages=3, Fuel=2, Rent=1)
        assert [chart.title.tx.rich.p[0].r[0].t for chart in sheet._charts] == ["Mine", "Ours"]
        assert sheet._charts[0].series[0].val.numRef.f == f"'{REPORT}'!$B$6:$B$8"
        assert (sheet.tables["Todo"].ref, sheet["H5"].value, sheet["H6"].value) == ("H4:H6", "one", "two")
    assert sum(name.startswith("xl/charts/chart") for name in parts(drawn)) == 2


def test_a_table_over_our_cells_stays_if_its_headings_do(drawn):
    edit(drawn, lambda book: book[REPORT].add_table(Table(displayName="Lines", ref="A4:B7")))
    assert draw(drawn, Rent=4, Fuel=5, Wages=6).tables["Lines"].ref == "A4:B7"
    with pytest.raises(Refusal, match="cell A4: a Table starts here"):
        apply(BookContents(open_book(drawn)), Change([Page(REPORT, [9]).finished(marker(REPORT))]))


def test_a_sheet_with_a_note_is_not_removed_unasked(drawn):
    type_in(drawn, REPORT, H5="keep")
    with pytest.raises(Refusal, match="cell H5"):
        apply(BookContents(open_book(drawn)), Change(removed=[REPORT]))


def test_a_cell_has_one_checksum_however_a_program_saves_it():
    alike = [(date(2021, 1, 1), datetime(2021, 1, 1), 44197.0), (6601, 6601.0, "6601"), (1 / 3, 0.333333333333333)]
    assert [len(set(map(checksum, cells))) for cells in alike] == [1, 1, 1]
    assert len({checksum(cells[0]) for cells in alike} | {checksum(""), checksum(Formula("A1"))}) == 5


@pytest.fixture
def audited(files, book):
    files.audit(path := book(year(2020), year(2021, wrong=[4, 8])))
    return path


@pytest.fixture
def reviewed(files, audited):
    for action in (actions.journal.run, actions.sample.run):
        files.do(action, audited, Options())
    return audited


def cell_on_line(sheet, voucher, heading):
    rows = list(sheet.iter_rows())
    at = next(cell.column for row in rows for cell in row if cell.value == heading)
    return next(row[at - 1] for row in rows if voucher in [cell.value for cell in row])


def test_nothing_of_ours_is_taken_for_typing(reviewed):
    assert additions(reviewed) == []
    edit(reviewed, lambda book: None)
    assert additions(reviewed) == []


@pytest.mark.slow
def test_nothing_of_ours_is_taken_for_typing_after_libreoffice(files, reviewed):
    type_in(reviewed, "FPA Summary 2021", P13="mine")
    assert additions(through_libreoffice(reviewed)) == ["mine"]
    files.audit(reviewed)
    assert additions(reviewed) == ["mine"] and faults(reviewed, schema=False) == []


def test_notes_all_over_our_sheets_are_each_kept_once(files, reviewed):
    def seen():
        sheets = openpyxl.load_workbook(reviewed)
        return sorted(cell for sheet in sheets for row in sheet.values for cell in row if str(cell).startswith("note "))

    def scatter(book):
        for sheet in book.worksheets[2:]:
            if sheet.sheet_state == "visible" and sheet.title != "FPA Settings":  # there it would be an own rule
                under, beside = sheet.max_row + 1, sheet.max_column + 1
                for place in ((under, 1), (under + 2, 3), (2, beside), (under - 1, beside + 2), (under + 3, beside)):
                    sheet.cell(*place, f"note {sheet.title} {place}")

    edit(reviewed, scatter)
    notes = seen()
    for _ in range(2):
        files.audit(reviewed)
        for action in (actions.journal.run, actions.sample.run):
            files.do(action, reviewed, Options())
    assert len(notes) == 35 and seen() == notes


def test_a_persons_drop_down_stays_in_a_column_that_has_ours_and_ours_are_not_doubled(files, reviewed):
    def drop_downs():
        return openpyxl.load_workbook(reviewed)["FPA Settings"].data_validations.dataValidation

    ours = drop_downs()
    cell = f"{str(ours[0].sqref)[0]}900"
    edit(reviewed, lambda book: book["FPA Settings"].add_data_validation(DataValidation("list", '"a,b"', sqref=cell)))
    for _ in range(2):
        files.audit(reviewed)
    assert sorted(rule.formula1 for rule in drop_downs()) == sorted(['"a,b"', *(rule.formula1 for rule in ours)])


@pytest.mark.parametrize("release", ["format-1.xlsx", "format-2.xlsx"])
@pytest.mark.parametrize("save", [lambda path: path, through_libreoffice], ids=["as it is", "saved elsewhere"])
def test_an_earlier_releases_drop_downs_go_and_a_persons_in_their_columns_stay(files, tmp_path, release, save):
    hers = ['"Ask Finance,Books are right"', "$CA$2:$CA$4"]

    def change(book):
        for sheet in book["FPA Settings"], book["FPA Review 2021"]:
            letter = str(sheet.data_validations.dataValidation[0].sqref)[0]
            for row, source in enumerate(hers, 900):
                sheet.add_data_validation(DataValidation("list", source, sqref=f"{letter}{row}"))

    edit(path := shutil.copy(FORMAT_1.with_name(release), tmp_path / "book.xlsx"), change)
    files.audit(path := save(path))
    rules = [rule for sheet in openpyxl.load_workbook(path) for rule in sheet.data_validations.dataValidation]
    kept = [rule.formula1 for rule in rules if rule.errorTitle != "fpa-xl" and "Wrong" not in rule.formula1]
    assert len(kept) == 4 and kept.count(hers[0]) == 2  # a list of cells follows those cells


def test_a_link_in_a_note_follows_its_row_through_a_sort(front, reviewed):
    def change(book):
        cell = cell_on_line(book["FPA Review 2021"], "V2021-004", "NOTE")
        cell.value, cell.hyperlink = "see scan", "file:///scans/4.pdf"

    edit(reviewed, change)
    replace_rows(reviewed, "2021", lambda rows: rows[::-1])
    front.audit(reviewed)
    cell = cell_on_line(openpyxl.load_workbook(reviewed)["FPA Review 2021"], "V2021-004", "NOTE")
    assert (cell.value, cell.hyperlink.target.endswith("/scans/4.pdf"), additions(reviewed)) == ("see scan", True, [])


def test_a_table_over_the_whole_review_grows_with_it_and_one_beside_it_stays(files, reviewed):
    def change(book):
        sheet = book["FPA Review 2021"]
        sheet.auto_filter.ref = None
        sheet.add_table(Table(displayName="Cases", ref=f"A1:D{sheet.max_row}"))
        sheet["CA2"], sheet["CA3"] = "Todo", "one"
        sheet.add_table(Table(displayName="Todo", ref="CA2:CA3"))
        book["2021"]["F2"] = "5001"

    edit(reviewed, change)
    for _ in range(2):
        files.audit(reviewed)
    sheet = openpyxl.load_workbook(reviewed)["FPA Review 2021"]
    assert (sheet.tables.items(), sheet.auto_filter.ref) == ([("Cases", "A1:D4"), ("Todo", "CA2:CA3")], None)
    assert where(sheet, "one") == ["CA3"] and faults(reviewed, schema=False) == []


def test_the_first_rerun_over_format_1_keeps_notes_and_nothing_else(files, tmp_path):
    path = Path(shutil.copy(FORMAT_1, tmp_path))
    assert additions(path) == []
    notes = {"FPA Summary 2021": {"P13": "a", "A200": "b"}, "FPA Rules": {"H5": "c"}, "FPA Settings": {"Z4": "d"}}
    for sheet, typed in notes.items():
        type_in(path, sheet, **typed)
    files.audit(path)
    assert sorted(note for note in additions(path) if len(note) == 1) == list("abcd")
    assert all(len(note) == 1 or "no longer here" in note for note in additions(path))


def test_notes_and_totals_under_our_columns_stay_and_old_results_go(front, book):
    front.audit(path := book(year(2020), year(2021)))
    type_in(path, "2021", G45="checked", H46="=COUNTA(H2:H37)")
    edit(path, lambda book: [setattr(cell, "value", None) for cell in book["2021"][37][:6]])
    front.audit(path)
    sheet = openpyxl.load_workbook(path)["2021"]
    assert (sheet["G45"].value, sheet["H46"].value, sheet["I37"].value) == ("checked", "=COUNTA(H2:H37)", None)
    front.do(actions.clear.run, path, bool)
    assert [cell for row in cells(path, "2021") for cell in row[6:] if cell] == ["checked"]


def test_typing_over_a_result_stops_the_run(files, book, tmp_path):
    files.audit(audited := book(year(2020), year(2021)))
    for cell in ("G5", "H5", "K5", "L5", "M5"):
        type_in(path := shutil.copy(audited, tmp_path / "typed.xlsx"), "2021", **{cell: "Please ask Bob."})
        with pytest.raises(Refusal, match=f'cell {cell}: "Please ask Bob." was typed'):
            files.audit(path)


def result_cell(book, heading, row=6):
    return next(book["2021"].cell(row, cell.column) for cell in book["2021"][1] if cell.value == heading)


def type_over(path, heading, typed, row=6):
    def change(book):
        cell = result_cell(book, heading, row)
        cell.value = typed(cell.value)

    edit(path, change)


@pytest.mark.parametrize(
    ("heading", "typed"),
    [
        ("REASON", lambda ours: f"{ours} Bob has 2 rows on this."),
        ("REASON", lambda ours: "The 3 rows of May went to 6601."),
        ("PREDICTED_ACCOUNT", lambda ours: "6601" if ours != "6601" else "5001"),
        ("MISMATCH", lambda ours: not ours),
        ("FINDING", lambda ours: "agrees"),
        ("RISK", lambda ours: 0),
    ],
)
def test_typing_that_reads_like_a_result_stops_the_run_after_a_sort(files, audited, heading, typed):
    def turn_over(book):
        rows = list(book["2021"].values)
        book["2021"].delete_rows(2, len(rows))
        for row in reversed(rows[1:]):
            book["2021"].append(row)

    type_over(audited, heading, typed)
    edit(audited, turn_over)
    cell = result_cell(openpyxl.load_workbook(audited), heading, 33).coordinate
    with pytest.raises(Refusal, match=f"cell {cell}: .* or delete it.$"):
        files.audit(audited)


def test_rows_and_columns_may_come_and_go_and_the_ledger_be_renamed(front, audited):
    def change(book):
        sheet = book["2021"]
        sheet.delete_rows(3, 4)
        sheet.append([cell.value for cell in sheet[6]])
        sheet.insert_rows(9)
        sheet["F12"] = "5001"
        for row in range(2, 9):  # as Excel's "precision as displayed" leaves them
            risk = result_cell(book, "RISK", row)
            risk.value = float(Decimal(str(risk.value)).quantize(Decimal("0.01"), ROUND_HALF_UP))
        result_cell(book, "REASON").value = None
        sheet.title = "Year 2021"

    edit(audited, change)
    front.audit(audited, sheet="Year 2021", train=["2020"])
    assert not [name for name in sheet_names(audited) if name.startswith("FPA Earlier")]


def test_a_check_of_other_rows_does_not_make_a_note_ours(files, audited):
    type_over(audited, "REASON", lambda ours: "Asked on 3 May.")
    files.do(actions.check.run, audited, Options(sheet="2021"), None, [2, 10])
    with pytest.raises(Refusal, match='6: "Asked on 3 May." was typed .* or delete it.$'):
        files.audit(audited)


@pytest.mark.parametrize("version", [1, 2])
def test_results_with_no_record_are_kept_on_a_sheet_once(front, tmp_path, version):
    path = Path(shutil.copy(FORMAT_1.with_stem(f"format-{version}"), tmp_path))
    type_over(path, "REASON", lambda ours: f"{ours} See 2 rows of May.")
    reasons = column(path, "2021", "REASON")
    assert '"FPA Earlier 2021"' in front.do(actions.audit.run, path, Options()).message
    assert "FPA Earlier" not in front.do(actions.audit.run, path, Options()).message
    kept = text(path, "FPA Earlier 2021") + text(path, "2021")
    assert "See 2 rows of May." in kept and all(reason in kept for reason in reasons)


def test_a_note_over_a_result_in_the_copy_of_an_export_moves_beside_it(files, tmp_path):
    source = write_csv(tmp_path / "2021.csv", year(2021, wrong=[4]))
    options = Options(train=[str(write_csv(tmp_path / "2020.csv", year(2020)))])
    files.do(actions.audit.run, source, options)
    type_over(output := tmp_path / "2021-audited.xlsx", "REASON", lambda ours: "The 3 rows of May went to 6601.")
    for _ in range(2):
        files.do(actions.audit.run, source, options)
        assert cells(output, "2021")[5][-1] == "The 3 rows of May went to 6601."
    assert not list(tmp_path.glob("*.bak"))


def test_clear_asks_before_it_loses_a_side_note(files, reviewed):
    type_in(reviewed, "FPA Rules", M3="mine")
    asked = []
    assert files.do(actions.clear.run, reviewed, asked.append).message == "Nothing was removed."
    assert '"FPA Rules", cell M3' in asked[0]
