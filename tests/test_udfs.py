"""The cell functions from their VBA on, in pyOpenVBA's model of Excel. On Windows they cross the real COM server."""

import sys
from pathlib import Path

import pytest
from pyopenvba.apps.excel import Application, ExcelApplication
from pyopenvba.interpreter._objects import MemberSpec

import fpa_xl
from fpa_xl import actions, udfs
from fpa_xl.books.files.opening import open_book
from fpa_xl.install.home import ModelChoice
from fpa_xl.install.starting import started_server
from tests.live import vba
from tests.live.server import Server
from tests.live.trips import CURRENT, FINDINGS, HEADINGS, PREDICTED, trips
from tests.windows.com import registered, to_com

REORDERED = [["Trips to check"], [], ["Trip", "Remark", "Department"], *[[r[1], "x", r[0]] for r in CURRENT] * 10]
OTHER_BOOKS = [[*row[:3], account] for row, account in zip(CURRENT, ("420", "473", "461"))]
MORE = {
    "Reordered": REORDERED,
    "Bare": [row[:2] for row in CURRENT],
    "Other": [["Colour", "Size", "Age"], ["a", "b", 1]],
}


class Counting(Server):
    def __init__(self, real):
        self.real, self.calls = real, 0

    def Attach(self, *_):
        """The fixture has done that."""

    def Calculate(self, function, arguments):
        self.calls += 1
        if self.real is None:
            return super().Calculate(function, arguments)
        return self.real.Calculate(function, to_com(arguments))


class Excel:
    def __init__(self, real):
        self.app, self.server = ExcelApplication(), Counting(real)
        Application.vba_add_member(MemberSpec("Caller", "property", lambda application: application.caller))
        Application.vba_add_member(MemberSpec("Hwnd", "property", lambda _: 0))
        vba.add_modules(self.app.interpreter, self.server)

    def open(self, path):
        self.book = self.app.open_workbook(path)
        return self.book

    def cells(self, reference):
        sheet, _, address = reference.partition("!")
        return self.book.vba_get("Worksheets", [sheet]).vba_get("Range", [address])

    def formula(self, function, *arguments, at="2021!H2"):
        """The spilled rows, or the one value."""
        self.app.application.caller = self.cells(at)
        given = [self.cells(text) if isinstance(text, str) else vba.to_vba(text) for text in arguments]
        result = self.app.interpreter.run(function, given)
        if "Learning" in str(result):  # the formula is not really in its cell, so the add-in cannot have it calculated
            self.app.interpreter.run("Host_AfterCalculate")
            result = self.app.interpreter.run(function, given)
        return vba.from_vba(result)

    def column(self, *arguments, **place):
        return [cell for (cell,) in self.formula(*arguments, **place)]


def trained(path, **options):
    actions.train.run(open_book(trips(path, more=MORE, **options)), "2021", lambda step: None)
    return path


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("udfs") / "trips.xlsx")


@pytest.fixture(scope="module")
def server():
    if sys.platform == "win32":
        with registered():
            yield started_server()
    else:
        yield None


@pytest.fixture
def excel(server, book):
    excel = Excel(server)
    excel.open(book)
    return excel


def test_predict_takes_a_row_or_a_block_and_keeps_zeros(excel):
    assert excel.formula("FPA_PREDICT", "2021!A4:D4") == "0620"
    excel.cells("2021!A9:B9").vba_set("Value", vba.to_vba([["Plant", "Taxi"]]))
    assert excel.column("FPA_PREDICT", "2021!A2:D9") == [*PREDICTED, "", "", "0510"]


def test_columns_are_matched_by_heading_or_else_by_order(excel):
    assert excel.column("FPA_PREDICT", "Reordered!A4:C8") == PREDICTED
    assert excel.column("FPA_PREDICT", "Reordered!A44:C48") == PREDICTED
    assert excel.column("FPA_PREDICT", "Bare!A1:B5") == PREDICTED
    assert excel.formula("FPA_PREDICT", [["Plant", "Hotel"]]) == "0520"


def test_whole_columns_and_rows_cost_only_their_data_and_line_up(excel):
    assert excel.column("FPA_PREDICT", "2021!A:D") == PREDICTED
    assert excel.column("FPA_CHECK", "2021!A:D", "2021!D:D", at="2021!H3") == FINDINGS[1:]
    assert excel.formula("FPA_PREDICT", "2021!3:3") == "0520"


def test_check_explain_and_suggest(excel):
    assert excel.column("FPA_CHECK", "2021!A2:B6", "2021!D2:D6") == FINDINGS
    reason = excel.formula("FPA_EXPLAIN", "2021!A4:D4")
    assert "15" in reason and "0620" in reason
    suggested = excel.formula("FPA_SUGGEST", "2021!A2:D6", 2)
    assert [row[0] for row in suggested] == PREDICTED and {len(row) for row in suggested} == {4}
    assert len(excel.formula("FPA_SUGGEST", "2021!A2:D2")[0]) == 6
    assert "n must be" in excel.formula("FPA_SUGGEST", "2021!A2:D2", "2021!A1")


def test_an_error_value_is_not_taken_for_a_category(excel):
    excel.cells("2021!A2").vba_set("Formula", "=NA()")
    assert excel.column("FPA_CHECK", "2021!A2:B3", "2021!D2:D3") == ["unreadable", "agrees"]


def test_known_rows_are_learned_from_and_an_edit_shows(excel):
    arguments = "FPA_PREDICT", "Reordered!A4:C8", "2020!A2:B61", "2020!D2:D61"
    assert excel.column(*arguments) == PREDICTED
    assert excel.column("FPA_PREDICT", "2021!A:B", "2020!A:B", "2020!D:D") == PREDICTED
    excel.cells("2020!D2:D61").vba_set("Value", 7000)
    assert excel.column(*arguments) == [7000] * 5
    assert "both known_rows and known_accounts" in excel.formula(*arguments[:3])


def test_known_rows_are_fitted_once():
    known = (("Sales",), ("Plant",)), None, ((6601.0,), (5001.0,))
    udfs._fitted.cache_clear()
    assert [udfs.predict_from(row, None, *known) for row in ("Sales", "Plant")] == [[[6601]], [[5001]]]
    assert udfs._fitted.cache_info().misses == 1


def test_each_workbook_answers_from_its_own_model_whichever_is_active(excel, tmp_path):
    first, second = excel.book, excel.open(trained(tmp_path / "second.xlsx", prefix="B"))
    for excel.book, account in ((first, "0610"), (second, "B0610"), (first, "0610")):
        assert excel.formula("FPA_PREDICT", "2021!A2:D2") == account


def test_the_model_is_sent_once(excel):
    excel.formula("FPA_PREDICT", "2021!A2:D2")
    excel.server.calls = 0
    assert excel.formula("FPA_PREDICT", "2021!A3:D3") == "0520" and excel.server.calls == 1


def test_the_cell_says_what_to_do(excel, tmp_path):
    wrong = excel.formula("FPA_PREDICT", "Other!A2:C2")
    assert wrong.startswith("#FPA: ") and "Department" in wrong
    assert 'no column "Trip". Give whole rows, or just these cells: Department, Trip.' in excel.formula(
        "FPA_PREDICT", "2021!A2"
    )
    assert "one block" in excel.formula("FPA_PREDICT", "2021!A2,C2")
    excel.open(trips(tmp_path / "untrained.xlsx"))
    assert excel.formula("FPA_EXPLAIN", "2021!A2:D2").startswith('#FPA: "untrained.xlsx" has no model yet')
    excel.open(trips(tmp_path / "foreign.xlsx", more={"FPA Model": [["my own sheet"]]}))
    assert excel.formula("FPA_PREDICT", "2021!A2:D2").startswith("#FPA: ")


def test_long_text_is_cut_to_what_an_array_from_vba_can_hold():
    known = (("Sales",),), None, (("x" * 300,),)
    assert {len(cell) for (cell,) in udfs.calculate("predict_from", ((("Sales",),) * 2, None, *known))} == {255}


def test_a_team_model_serves_a_workbook_with_none_of_its_own(excel, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    fpa_xl.save_model(trips(tmp_path / "source.xlsx", prefix="B", more={"2021": [HEADINGS]}), tmp_path / "team.xlsx")
    ModelChoice(str(tmp_path / "team.xlsx")).save()
    if sys.platform == "win32":
        pytest.skip("the server is another process, with the real home folder")
    assert excel.formula("FPA_PREDICT", "2021!A2:D2") == "0610"
    excel.open(trips(tmp_path / "lines.xlsx", history=False))
    assert excel.formula("FPA_PREDICT", "2021!A2:D2") == "B0610"
    excel.open(trips(tmp_path / "other books.xlsx", history=False, more={"Bare": [HEADINGS, *OTHER_BOOKS]}))
    assert excel.formula("FPA_PREDICT", "Bare!A2:D2") == "B0610"  # one row cannot tell
    for refused in (excel.formula("FPA_PREDICT", "Bare!A2:D4"), excel.formula("FPA_CHECK", "Bare!A2:B4", "Bare!D2:D4")):
        assert refused.startswith('#FPA: The model in "team.xlsx" seems to be for other books')
    chart = [["Code", "Name"], *([str(400 + n), f"Cost {n}"] for n in range(9))]
    excel.open(trips(tmp_path / "other chart.xlsx", history=False, more={"Chart of accounts": chart}))
    assert "only 0% of its accounts" in excel.formula("FPA_PREDICT", "2021!A2:D2")


@pytest.mark.skipif(sys.platform == "win32", reason="the server is another process, with the real home folder")
def test_a_model_picked_in_one_workbook_does_not_beat_a_namesakes_own(excel, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    team = str(trained(tmp_path / "team.xlsx", prefix="B"))
    here = excel.book.vba_get("FullName")
    for chosen_in, account in ((here, "B0610"), (str(tmp_path / "trips.xlsx"), "0610"), ("trips.xlsx", "B0610")):
        ModelChoice(team, chosen_in).save()
        assert excel.formula("FPA_PREDICT", "2021!A2:D2") == account
