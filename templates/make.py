"""Make the two templates: python templates/make.py FOLDER

FOLDER holds history.csv.gz and current.csv.gz of the synthetic travel ledger. With no FOLDER, the rows are taken from
the travel.xlsx that is here.
"""

import sys
from datetime import datetime
from pathlib import Path

import pandas as pd
import xlsxwriter

HERE = Path(__file__).parent
HEADING = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3A5F"}
FORMATS = {"Date": {"num_format": "yyyy-mm-dd", "align": "left"}, "Amount": {"num_format": "#,##0.00", "indent": 1}}
BLANK = ["Voucher", "Date", "Department", "Supplier", "Project", "Description", "Amount", "Account"]
INSTRUCTIONS = [
    "How to audit a ledger",
    '1. Paste last year\'s lines, with their accounts, into the sheet "Last year".',
    '2. Paste this year\'s lines into "This year". Lines with no account yet get a prediction.',
    "3. Your own headings are fine. Keep the columns that a clerk knows before choosing the account.",
    '4. On "This year", press Audit sheet on the ribbon. Or close this file and run: fpa-xl audit FILE.xlsx',
    "5. Read the summary, then work down the review sheet. Your own cells are never changed.",
]
ABOUT = [
    "A synthetic travel ledger",
    "Every row is invented. The counts are those of a published case study:",
    '"A Full Population Auditing Method Based on Machine Learning".',
    "2021 holds 116 mispostings, 47 rows under an unclear rule, and 3 rows that rest on a single 2020 row.",
]


def write(path: Path, title: str, notes: list[str], ledgers: dict[str, pd.DataFrame], active: str) -> None:
    with xlsxwriter.Workbook(path) as book:
        book.set_properties({"created": datetime(2027, 1, 1)})  # so that making them again changes nothing
        page = book.add_worksheet(title)
        page.hide_gridlines(2)
        page.set_column(0, 0, 120)
        page.write(0, 0, notes[0], book.add_format({"bold": True, "font_size": 16, "font_color": "#1F3A5F"}))
        page.write_column(2, 0, notes[1:])
        heading = book.add_format(HEADING)
        for name, rows in ledgers.items():
            sheet = book.add_worksheet(name)
            for at, column in enumerate(rows):
                width = max([len(column) + 4, 14, *rows[column].astype(str).str.len() + 1])
                sheet.set_column(
                    at, at, width, book.add_format(FORMATS.get(column, {"num_format": "@"} if rows.empty else {}))
                )
                sheet.write(0, at, column, heading)
                sheet.write_column(1, at, rows[column].tolist())
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(rows), rows.shape[1] - 1)
        book.get_worksheet_by_name(active).activate()


def travel(folder: str | None) -> dict[str, pd.DataFrame]:
    if not folder:
        return pd.read_excel(HERE / "travel.xlsx", ["2020", "2021"], engine="calamine", keep_default_na=False)
    files = {"2020": "history.csv.gz", "2021": "current.csv.gz"}
    return {
        year: pd.read_csv(Path(folder, name), keep_default_na=False, parse_dates=["Date"])
        for year, name in files.items()
    }


if __name__ == "__main__":
    write(HERE / "travel.xlsx", "About", ABOUT, travel(next(iter(sys.argv[1:]), None)), "2021")
    empty = pd.DataFrame(columns=BLANK)
    write(HERE / "blank.xlsx", "Instructions", INSTRUCTIONS, {"Last year": empty, "This year": empty}, "Instructions")
