"""Workbooks in Excel's own file format."""

from fpa_xl.books.xlsx.book import XlsxBook, new_workbook

__all__ = ["XlsxBook", "new_workbook"]
