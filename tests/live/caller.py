"""A stand-in for the VBA of FPA_PREDICT, for timing the Python alone."""

from fpa_xl import udfs
from fpa_xl.books.files import open_book


def warm_predict(path, sheet, rows):
    """A call that predicts the first `rows` rows under row 1 of a sheet, with the workbook's stored model loaded."""

    def sent(name):
        grid = open_book(path).read([name])[0]
        return tuple(zip(*([None if cell == "" else cell for cell in column.cells()] for column in grid.columns)))

    ledger, model, settings = sent(sheet), sent("FPA Model"), sent("FPA Settings")
    request = "predict", ledger[1 : rows + 1], (ledger[:1], None), None, model[0][0], settings
    assert len(udfs.from_stored_model(*request, model)) == rows
    return lambda: udfs.from_stored_model(*request, None)
