"""A worksheet's XML in pieces, since a large one must never be held or parsed whole."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from fpa_xl.books.xlsx.package import Element, Package, parse, serialise
from fpa_xl.books.xlsx.refs import area_of, column_number
from fpa_xl.tables.grid import Area

DATA = re.compile(rb"<((?:[\w.-]+:)?)sheetData\b[^>]*?(/?)>")
LONGEST = 64 << 20  # bytes of one row, or of what comes before the first
REFERENCE = re.compile(rb"""\sr\s*=\s*["']([A-Z]*)(\d*)["']""")


class SheetStream:
    """`head` is what comes before the rows. `tail`, what comes after, is known once `rows()` has run to its end."""

    def __init__(self, package: Package, part: str) -> None:
        self._blocks = package.blocks(part)
        start = b""
        while not (match := DATA.search(start)):
            if len(start) > LONGEST or not (block := next(self._blocks, b"")):
                raise ValueError(f"{part} has no cells")
            start += block
        self.prefix, self._empty = match[1], bool(match[2])
        self.head, self._start, self.tail = start[: match.start()], start[match.end() :], b""
        p = re.escape(self.prefix)
        self.row_pattern = re.compile(rb"(<%brow\b[^>]*?)(?:/>|>(.*?)</%brow>)" % (p, p), re.S)
        self.cell_pattern = re.compile(rb"<%bc\b([^>]*?)(?:/>|>(.*?)</%bc>)" % (p, p), re.S)

    def rows(self) -> Iterator[bytes]:
        """Runs of whole rows."""
        if self._empty:
            self.tail = self._start + b"".join(self._blocks)
            return
        row_start, row_end, end = (tag % self.prefix for tag in (b"<%brow ", b"</%brow>", b"</%bsheetData>"))
        rest = b""
        for block in chain([self._start], self._blocks):
            rest += block
            cut = last + len(row_end) if (last := rest.rfind(row_end)) >= 0 else 0
            if (stop := rest.find(end, cut)) >= 0:
                self.tail = rest[stop + len(end) :] + b"".join(self._blocks)
                yield rest[:stop]
                return
            cut = max(cut, rest.rfind(row_start, cut))  # rows that are only formatted close themselves
            yield rest[:cut]
            if len(rest := rest[cut:]) > LONGEST:
                raise ValueError("a row has no end")
        raise ValueError("a sheet ends in the middle of its rows")

    def split_rows(self, run: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Each row's opening tag, less its ">", and its cells."""
        *closed, rest = run.split(b"</%brow>" % self.prefix)
        for piece in closed:
            tag, _, cells = piece.partition(b">")
            while tag.endswith(b"/"):
                yield tag[:-1], b""
                tag, _, cells = cells.partition(b">")
            yield tag, cells
        yield from self.row_pattern.findall(rest)

    def cells(self, row: bytes) -> Iterator[tuple[int, re.Match[bytes]]]:
        """A row's cells with their columns. One with no reference follows the one before."""
        column = -1
        for cell in self.cell_pattern.finditer(row):
            given = REFERENCE.search(cell[1])
            column = column_number(given[1].decode()) if given else column + 1
            yield column, cell


def row_number(tag: bytes, previous: int) -> int:
    given = REFERENCE.search(tag)
    return int(given[2]) - 1 if given else previous + 1


def around_rows(frame: Element) -> tuple[bytes, bytes]:
    """The XML that goes before and after a sheet's rows."""
    xml = serialise(frame)
    match = DATA.search(xml)
    assert match
    return xml[: match.start()] + b"<%bsheetData>" % match[1], b"</%bsheetData>" % match[1] + xml[match.end() :]


@dataclass(frozen=True)
class Survey:
    """What a reader of values does not tell about a sheet."""

    frame: Element  # the sheet without its rows
    formula_columns: frozenset[int]
    uncalculated: list[tuple[int, int]]  # formulas with no stored result
    cells: int  # at least the rows times the columns that hold something


def survey(package: Package, part: str, limit: int) -> Survey:
    stream = SheetStream(package, part)
    p = re.escape(stream.prefix)
    claimed = re.search(rb'dimension ref="([^"]*)"', stream.head)
    size = _size(area_of(claimed[1].decode())) if claimed and b":" in claimed[1] else limit + 1
    measure = size > limit  # formatting alone makes a sheet claim to be huge
    formula, unnumbered = re.compile(rb"<%bf[ >/]" % p), re.compile(rb'<%bc(?! r=")[ >/]' % p)
    filled = re.compile(rb'<%bc r="([A-Z]+)(\d+)"[^>/]*>\s*<%b(?:v|is|f)\b' % (p, p))
    formulas = re.compile(rb'<%bc r="([A-Z]+)(\d+)"([^>/]*)>\s*(<%bf\b.*?)</%bc>' % (p, p, p), re.S)
    result = re.compile(rb"<%b(?:v[^>/]*>[^<]|is\b)" % p)
    empty_text = re.compile(rb"<%bv\b" % p)
    columns, uncalculated, bottom, right, row = set(), [], 0, 0, -1

    def note(row: int, column: int, attributes: bytes, content: bytes) -> None:
        columns.add(column)
        if not result.search(content) and not (b'"str"' in attributes and empty_text.search(content)):
            uncalculated.append((row, column))

    for run in stream.rows():
        has_formulas = formula.search(run)
        if (has_formulas or measure or row >= 0) and unnumbered.search(run):
            for tag, cells in stream.split_rows(run):
                row = row_number(tag, row)
                for column, cell in stream.cells(cells):
                    if cell[2]:
                        bottom, right = row, max(right, column)
                        if formula.search(cell[2]):
                            note(row, column, cell[1], cell[2])
            continue
        if has_formulas:
            found = formulas.findall(run)
            numbers = {name: column_number(name.decode()) for name in {cell[0] for cell in found}}
            for name, number, attributes, content in found:
                note(int(number) - 1, numbers[name], attributes, content)
        if measure and (found := filled.findall(run)):
            bottom = int(found[-1][1]) - 1
            right = max(right, *(column_number(name.decode()) for name in {name for name, _ in found}))
    frame = parse(stream.head + b"<%bsheetData/>" % stream.prefix + stream.tail)
    return Survey(frame, frozenset(columns), uncalculated, _size(Area(0, 0, bottom, right)) if measure else size)


def _size(area: Area | None) -> int:
    return (area.bottom + 1) * (area.right + 1) if area else 0
