"""Streaming our cells into the rows of a user's sheet, and leaving every other byte as it is."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from fpa_xl.books.xlsx.cells import ROW, Pen, joined
from fpa_xl.books.xlsx.stream import REFERENCE, SheetStream, row_number
from fpa_xl.report.sheet import Additions
from fpa_xl.tables.grid import letters

SPANS = re.compile(rb'\sspans="[^"]*"')
STYLE = re.compile(rb"""\ss\s*=\s*["'](\d+)""")


class RowEditor:
    def __init__(self, stream: SheetStream, additions: Additions, pen: Pen, kept_headings: Collection[int]) -> None:
        self.stream, self.additions, self.kept_headings = stream, additions, kept_headings
        self.pen = replace(pen, prefix=stream.prefix.decode())
        self.columns = sorted(additions.columns, key=lambda column: column.position)
        self.ours = {column.position for column in self.columns} | set(additions.removed)
        self.last_row = additions.header + max((len(column.cells) for column in self.columns), default=0)
        p, first = re.escape(stream.prefix), min(self.ours)
        self._unnumbered = re.compile(rb'<%bc(?! r=")[ >/]' % p)
        self._from_ours = re.compile(rb'<%bc r="(?:%b)\d' % (p, _columns_from(first)))
        self._foreign = re.compile(
            rb'<%b(?:c r="(?!(?:%b)\d)|extLst)' % (p, "|".join(map(letters, self.ours)).encode())
        )

    def rows(self) -> Iterator[bytes]:
        header, end = self.additions.header, b"</%brow>" % self.stream.prefix
        drawn = [self.pen.column(column.position, column.cells, column.style) for column in self.columns]
        below = joined(drawn) if drawn else iter(())
        row = -1

        def absent(rows: range) -> Iterator[bytes]:
            for number in rows:
                if ours := self._cells(number, b"", below):
                    yield b'<%brow r="%d">%b%b' % (self.stream.prefix, number + 1, ours, end)

        for run in self.stream.rows():
            # Most runs have nothing in or beyond our columns, and ours are simply added to the end of each row.
            odd = self._unnumbered.search(run) or b"extLst" in run
            crowded = odd or self._from_ours.search(run)
            out: list[bytes] = []
            for tag, cells in self.stream.split_rows(SPANS.sub(b"", run)):
                previous, row = row, row_number(tag, row)
                if row > previous + 1:
                    out += absent(range(max(previous + 1, header), min(row, self.last_row + 1)))
                if row >= header:
                    ours = self._cells(row, cells, below)
                    cells = self._merge(row, cells, ours, bool(odd)) if crowded else cells + ours
                out += (tag, b">", cells, end)
            yield b"".join(out)
        yield b"".join(absent(range(max(row + 1, header), self.last_row + 1)))

    def _cells(self, row: int, theirs: bytes, below: Iterator[str]) -> bytes:
        """Our cells of one row. Rows are asked for once each, in order."""
        xml = next(below, "") if row > self.additions.header else self._headings(theirs)
        return xml.replace(ROW, str(row + 1)).encode()

    def _headings(self, theirs: bytes) -> str:
        beside = [cell[1] for column, cell in self.stream.cells(theirs) if column <= self.additions.table_right]
        style = STYLE.search(beside[-1]) if beside else None
        pen = replace(self.pen, styles={"heading": int(style[1]) if style else 0})
        return "".join(pen.cell(letters(column.position), column.heading, "heading") for column in self.columns)

    def _merge(self, row: int, theirs: bytes, ours: bytes, odd: bool) -> bytes:
        if not odd and row > self.additions.header:
            first = self._from_ours.search(theirs)
            if not first:
                return theirs + ours
            if not self._foreign.search(theirs, first.start()):
                return theirs[: first.start()] + ours
        replaced = self.ours - set(self.kept_headings) if row == self.additions.header else self.ours
        cells, end = {column: cell[0] for column, cell in self.stream.cells(ours)}, 0
        for column, cell in self.stream.cells(theirs):
            end = cell.end()
            if column not in replaced:
                cells[column] = cell[0]
                if column > min(self.ours) and not REFERENCE.search(cell[1]):  # it can no longer count on its neighbour
                    tag = b"<%bc" % self.stream.prefix
                    cells[column] = cell[0].replace(tag, b'%b r="%b%d"' % (tag, letters(column).encode(), row + 1), 1)
        return b"".join(cells[column] for column in sorted(cells)) + theirs[end:]


def _columns_from(first: int) -> bytes:
    """A pattern for the letters of this column and every later one."""
    name = letters(first)
    later = [f"{name[:n]}[{chr(ord(c) + 1)}-Z][A-Z]{{{len(name) - n - 1}}}" for n, c in enumerate(name) if c < "Z"]
    return "|".join([name, *later, f"[A-Z]{{{len(name) + 1},}}"]).encode()
