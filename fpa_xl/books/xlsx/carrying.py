"""Carrying what a person has added, from a sheet of ours to its new drawing or from one workbook to another."""

import copy
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import count

from lxml import etree

from fpa_xl.books.xlsx.drawing import OUR_DROP_DOWN
from fpa_xl.books.xlsx.frame import child, column_span, merged_areas, put_child, set_column, set_selected, shapes
from fpa_xl.books.xlsx.package import Element, Package, add, parse
from fpa_xl.books.xlsx.refs import address, area_of, redirected, reference, shifted
from fpa_xl.books.xlsx.stream import REFERENCE, STYLE, reprefixed, sheet_xml
from fpa_xl.books.xlsx.styles import Styles
from fpa_xl.books.xlsx.survey import SavedWorkbook
from fpa_xl.books.xlsx.workbook import Workbook, is_on
from fpa_xl.core.column import Array
from fpa_xl.core.grid import Area
from fpa_xl.errors import Refusal
from fpa_xl.sheets.layout.sheet import Place, Sheet

# Each is tied to other parts of the workbook in ways that only Excel should change.
NOT_CARRIED = {
    "pivotTable": "a pivot table",
    "slicer": "a slicer",
    "timeline": "a timeline",
    "ctrlProp": "a button or another control",
    "control": "a button or another control",
    "oleObject": "an embedded object",
    "package": "an embedded object",
}
FORMULA = re.compile(rb"<f\b[^>]*?(?:/>|>.*?</f>)", re.S)
OUR_STYLE = re.compile(r'(?<= s=")\d+')
METADATA = re.compile(rb"""\s[cv]m\s*=\s*["']\d+["']""")  # of a cell; it points into its own workbook
DRAWING_TYPE = "application/vnd.openxmlformats-officedocument.drawing+xml"
# A comment's box, in a language that need not be well-formed XML.
BOX = re.compile(rb"<(\w+):ClientData\b.*?</\1:ClientData>", re.S)
BOX_ROW = re.compile(rb"(:Row>)\s*(\d+)")
BOX_COLUMN = re.compile(rb"(:Column>)\s*(\d+)")
BOX_CORNERS = re.compile(rb"(:Anchor>)([\d,\s]*\d)")


class Carrier:
    """Adds what `sheet.kept` lists, as it is in the `saved` workbook, to the sheet's new drawing in `book`."""

    def __init__(self, saved: SavedWorkbook, book: Workbook, sheet: Sheet, frame: Element) -> None:
        assert sheet.kept
        _require_can_carry(saved, sheet.kept.sheet)
        self.sheet, self.kept = sheet, sheet.kept
        self.saved, self.old_package, self.old_part = saved, saved.package, saved.sheet_part(self.kept.sheet)
        self.book, self.package, self.part = book, book.package, book.sheet_part(sheet.name)
        self.old, self.frame = saved.survey(self.kept.sheet).frame, frame
        self._old_links = self.old_package.link_elements(self.old_part)
        self._has_titled_choices = self.old.find(f".//*[@errorTitle='{OUR_DROP_DOWN}']") is not None
        self._filled_from: dict[str, tuple[Place, str]] = {}  # the first cell and text of each shared formula

    def carry_cells(self, cells: Array, styles: Styles) -> None:
        """Into the (rows, columns) XML of ours. A person's cells go in whole, and ours keep the colour she gave."""
        kept, filled, taken = self.kept, cache(styles.filled), set(self.kept.cells.values())
        for place, attributes, content in self._old_cells(styles):
            content = FORMULA.sub(partial(self._moved_formula, place), content)
            style = STYLE.search(attributes)
            row, column = target = kept.place(place)
            if place in kept.cells:
                rest = REFERENCE.sub(b"", attributes) + b">" + content
                cells[target] = f'<c r="{address(target)}"{rest.decode()}</c>'
            elif style and (fill := styles.highlights.get(style[1].decode())) and place[0] not in kept.gone:
                is_ours = row < len(cells) and column < cells.shape[1] and target not in taken
                if is_ours and (ours := OUR_STYLE.search(cells[target])):
                    cells[target] = OUR_STYLE.sub(filled(ours[0], fill), cells[target], count=1)

    def _old_cells(self, styles: Styles) -> Iterator[tuple[Place, bytes, bytes]]:
        """The place, attributes and content of each cell on a row that may have something to carry."""
        rows = {row for row, _ in self.kept.cells}
        telling = re.compile(rb'shared| s="(?:%b)"' % "|".join(styles.highlights).encode())
        stream = self.saved.stream(self.kept.sheet)
        for row, xml in stream.all_rows() if rows or styles.highlights else ():
            for column, cell in stream.cells(xml) if row in rows or telling.search(xml) else ():
                yield (row, column), cell[1], reprefixed(cell[2] or b"", stream.prefix, b"")

    def _moved_formula(self, place: Place, xml: re.Match[bytes]) -> bytes:
        """A formula that was filled down has its text only in its first cell, which may not be carried."""
        formula = parse(xml[0])
        if formula.get("t") == "shared":
            (top, left), text = self._filled_from.setdefault(formula.get("si"), (place, formula.text or ""))
            formula.attrib.clear()
            formula.text = shifted(text, place[0] - top, place[1] - left)
        self._redirect(formula)
        return etree.tostring(formula)

    def _redirect(self, tree: Element) -> None:
        """Point each formula and each list of areas in it at the cells' new places."""

        def moved(areas: str) -> str:
            return " ".join(reference(self.kept.area(a)) if (a := area_of(each)) else each for each in areas.split())

        for formula in tree.iter("{*}f", "{*}formula", "{*}formula1", "{*}formula2"):
            if formula.text:
                formula.text = redirected(formula.text, self.kept.sheet, self.sheet.name, self.kept.area)
        for listed in tree.iter("{*}sqref"):
            listed.text = moved(listed.text)
        for element in tree.iter("{*}*"):
            element.attrib.update({key: moved(element.get(key)) for key in ("ref", "sqref") if element.get(key)})

    def carry_objects(self) -> None:
        """All that is not a cell."""
        self._widths_and_merges()
        self._rules()
        self._comments()
        self._shapes()
        self._tables()
        for link in self.old.iterfind("{*}hyperlinks/{*}hyperlink"):
            child(self.frame, "hyperlinks").append(self._copied(link))
        if any(text.text for text in self.old.iterfind("{*}headerFooter/{*}oddHeader")):  # we set only a footer
            etree.strip_elements(self.frame, "{*}headerFooter")
            self._copy_children("headerFooter", "legacyDrawingHF")
        self._copy_children("picture")
        for settings in self.old.iterfind("{*}sheetPr[@codeName]"):  # it ties the sheet to its macros
            child(self.frame, "sheetPr").set("codeName", settings.get("codeName"))
        for listed in self.frame.iter("{*}mergeCells", "{*}dataValidations", "{*}tableParts"):
            listed.set("count", str(len(listed)))

    def _copied(self, element: Element) -> Element:
        """With what it links to, and pointing at the cells' new places."""
        element = copy.deepcopy(element)
        self._redirect(element)
        etree.strip_attributes(element, "{*}uid")  # for co-authoring, in a namespace that our sheet does not declare
        for linking in element.iter("{*}*"):
            if linking.get(self.book.link_key) in self._old_links:
                linking.set(self.book.link_key, self._take(linking.get(self.book.link_key)))
        return element

    def _take(self, link_id: str) -> str:
        return self.package.take_link(self.old_package, self.old_part, self._old_links[link_id], self.part)

    def _taken_part(self, link_id: str) -> tuple[str, str]:
        """The new link's id, and the copy that it leads to."""
        new_id = self._take(link_id)
        return new_id, self.package.links(self.part)[new_id][1]

    def _copy_children(self, *names: str) -> None:
        for element in self.old.iterchildren(*(f"{{*}}{name}" for name in names)):
            put_child(self.frame, self._copied(element))

    def _widths_and_merges(self) -> None:
        columns = {old: new for (_, old), (_, new) in self.kept.cells.items() if new not in self.sheet.widths}
        for column, target in columns.items():
            if (span := column_span(self.old, column)) is not None and column_span(self.frame, target) is None:
                width = {key: span.get(key) for key in ("width", "customWidth") if span.get(key)}
                set_column(self.frame, target, width)
        right = self.sheet.extent().right
        taken = set(self.kept.cells.values())
        for area in merged_areas(self.old):
            top, left = self.kept.cells.get((area.top, area.left), (0, 0))
            moved = Area(top, left, top + area.bottom - area.top, left + area.right - area.left)
            if left > right and sum(place in taken for place in moved.places()) == 1:
                taken |= set(moved.places())
                add(child(self.frame, "mergeCells"), "mergeCell", ref=reference(moved))

    def _rules(self) -> None:
        """Every conditional format and sparkline is a person's, since we draw none. Some drop-downs are ours."""
        self._copy_children("conditionalFormatting")
        for rule in self.old.iterfind("{*}dataValidations/{*}dataValidation"):
            if not self._is_our_choice(rule):
                child(self.frame, "dataValidations").insert(0, self._copied(rule))
        for kind in ("conditionalFormattings", "sparklineGroups"):
            for extension in self.old.iterfind(f"{{*}}extLst/{{*}}ext[{{*}}{kind}]"):
                child(self.frame, "extLst").append(self._copied(extension))
        for extension in map(copy.deepcopy, self.old.iterfind("{*}extLst/{*}ext[{*}dataValidations]")):
            rules = extension.find("{*}dataValidations")
            rules[:] = [rule for rule in rules if not self._is_our_choice(rule)]
            if len(rules):
                child(self.frame, "extLst").append(self._copied(extension))

    def _is_our_choice(self, rule: Element) -> bool:
        """Ours have a title. Release 0.2.0 gave none, so its are known by what they offer."""
        if self._has_titled_choices:
            return bool(rule.get("errorTitle") == OUR_DROP_DOWN)
        source = "".join(text for formula in rule.iterfind("{*}formula1") for text in formula.itertext())
        if "!" not in source and (area := area_of(source)) and (span := column_span(self.old, area.left)) is not None:
            return is_on(span, "hidden") and area.top == 1
        offered = set(source.strip('"').split(","))
        listed = (choice.options for choice in self.sheet.choices if not isinstance(choice.options, Area))
        return source.lstrip("$").startswith("'FPA Accounts ") or any(map(offered.issubset, listed))

    def _comments(self) -> None:
        for link_id, (kind, _) in self.old_package.links(self.old_part).items():
            if kind in ("comments", "threadedComment"):
                self._redirect(self.package.edit(self._taken_part(link_id)[1]))
        for boxes in self.old.iterfind("{*}legacyDrawing"):
            link_id, part = self._taken_part(boxes.get(self.book.link_key))
            child(self.frame, "legacyDrawing").set(self.book.link_key, link_id)
            original = self.old_package.links(self.old_part)[boxes.get(self.book.link_key)][1]
            self.package.put(part, [BOX.sub(self._moved_box, self.old_package.zip.read(original))])

    def _moved_box(self, box: re.Match[bytes]) -> bytes:
        row = BOX_ROW.search(box[0])
        column = BOX_COLUMN.search(box[0])
        if not row or not column:
            return box[0]
        top, left = self.kept.place((int(row[2]), int(column[2])))
        # Two corners, each a column, an offset, a row and an offset.
        shift = [left - int(column[2]), 0, top - int(row[2]), 0] * 2

        def corners(found: re.Match[bytes]) -> bytes:
            return found[1] + b", ".join(b"%d" % max(0, int(n) + by) for n, by in zip(found[2].split(b","), shift))

        moved = BOX_COLUMN.sub(rb"\g<1>%d" % left, BOX_ROW.sub(rb"\g<1>%d" % top, box[0]))
        return BOX_CORNERS.sub(corners, moved)

    def _shapes(self) -> None:
        """Charts, pictures and shapes stay where they are. A sheet has one drawing, so they join our charts' part."""
        old = self.old_package
        for old_drawing, anchor, title in shapes(old, self.old_part):
            if title in self.kept.our_charts:
                continue
            part = self._drawing(anchor.getparent())
            drawing = self.package.edit(part)
            links = old.link_elements(old_drawing)
            anchor = copy.deepcopy(anchor)
            for element in anchor.iter("{*}*"):
                for key, value in element.items():
                    if etree.QName(key).namespace == self.book.link_namespace and value in links:
                        element.set(key, link_id := self.package.take_link(old, old_drawing, links[value], part))
                        kind, target = self.package.links(part).get(link_id, ("", ""))
                        if kind == "chart":
                            self._redirect(self.package.edit(target))
            drawing.append(anchor)
        for part in self.package.linked(self.part, "drawing"):
            _number_apart(self.package.edit(part), len(self.sheet.charts))

    def _drawing(self, like: Element) -> str:
        if not self.package.linked(self.part, "drawing"):
            part = self.package.free_name("xl/drawings/drawing.xml")
            self.package.put(part, [etree.tostring(etree.Element(like.tag, nsmap=like.nsmap))], DRAWING_TYPE)
            child(self.frame, "drawing").set(self.book.link_key, self.book.link(self.part, "drawing", part))
        return self.package.linked(self.part, "drawing")[0]

    def _tables(self) -> None:
        for link_id, (kind, old_part) in self.old_package.links(self.old_part).items():
            if kind != "table" or not (old := area_of(self.old_package.look(old_part).get("ref"))):
                continue
            new_id, part = self._taken_part(link_id)
            table = self.package.edit(part)
            area = self.kept.tables[old]
            table.set("ref", reference(area))
            etree.strip_elements(table, "{*}sortState", "{*}filterColumn")  # the rows are in our order, and all shown
            for found in table.iterfind("{*}autoFilter"):
                bottom = area.bottom - int(table.get("totalsRowCount", 0))
                found.set("ref", reference(Area(area.top, area.left, bottom, area.right)))
            add(child(self.frame, "tableParts"), "tablePart").set(self.book.link_key, new_id)


def _number_apart(drawing: Element, our_charts: int) -> None:
    """Give our charts ids above all others. A person's shapes keep theirs, because connectors refer to them."""
    named = list(drawing.iter("{*}cNvPr"))
    last = max((int(each.get("id", 0)) for each in named[our_charts:]), default=0)
    for number, each in enumerate(named[:our_charts] if last else (), last + 1):
        each.set("id", str(number))


def _require_can_carry(book: Workbook, sheet: str) -> None:
    for kind, _ in book.package.links(book.sheet_part(sheet)).values():
        if kind in NOT_CARRIED:
            raise Refusal(
                f'Sheet "{sheet}" has {NOT_CARRIED[kind]}, which drawing it again would lose. '
                "Move that to a sheet of your own."
            )


def with_sheets(saved: SavedWorkbook, other: SavedWorkbook, sheets: Sequence[str]) -> Package:
    """The workbook with these whole sheets of another, each in place of any of its name."""
    book = Workbook(Package(saved.package.data))
    styles = Styles(book, other)
    tables = [table for part in saved.parts("worksheet").values() for table in saved.package.linked(part, "table")]
    table_numbers = count(max((int(saved.package.look(table).get("id")) for table in tables), default=0) + 1)
    for sheet in sheets:
        _require_can_carry(other, sheet)
        if book.has(sheet):
            book.empty_sheet(sheet)
        original, part = other.sheet_part(sheet), book.new_sheet(sheet, other.is_hidden(sheet))
        book.package.put(part, _restyled_sheet(other, sheet, styles))
        for link_id, link in other.package.link_elements(original).items():
            # Here a thread would lack its authors. The plain comment beside it has all its text.
            if not link.get("Type").endswith("/threadedComment"):
                book.package.take_link(other.package, original, link, part, link_id)
        for table in map(book.package.edit, book.package.linked(part, "table")):
            _restyle(table, styles)
            table.set("id", str(next(table_numbers)))
        for name, element in other.names(sheet).items():
            book.set_name(name, element.text, sheet, hidden=is_on(element, "hidden"))
        for name, element in other.names().items():
            if name not in book.names() and sheet in (element.text or ""):
                book.set_name(name, element.text)
    return book.package


def _restyled_sheet(other: SavedWorkbook, sheet: str, styles: Styles) -> Iterator[bytes]:
    """The sheet's XML with nothing that counts on its own workbook's styles or strings."""
    stream, cell_style = other.stream(sheet), cache(styles.cell_style)
    row_or_cell = stream.pattern(rb"<~(?:row|c)\s[^>]*>")

    def restyled(tag: re.Match[bytes]) -> bytes:
        return STYLE.sub(lambda style: f' s="{cell_style(style[1].decode())}"'.encode(), METADATA.sub(b"", tag[0]))

    runs = [stream.cell_pattern.sub(other.inlined, row_or_cell.sub(restyled, run)) for run in stream.runs()]
    frame = stream.frame()
    _restyle(frame, styles)
    for span in frame.iterfind("{*}cols/{*}col[@style]"):
        span.set("style", cell_style(span.get("style")))
    set_selected(frame, False)
    return sheet_xml(frame, runs)


def _restyle(tree: Element, styles: Styles) -> None:
    """Renumber the styles that conditional formats and Tables name."""
    for element in tree.iter(etree.Element):
        for key, number in element.items():
            if key.lower().endswith("dxfid"):
                element.set(key, styles.take("dxfs", number))
            elif key.endswith("CellStyle"):  # a named style, which this workbook may lack
                del element.attrib[key]
