"""What would make Excel repair a workbook."""

import json
import posixpath
import re
import shutil
import subprocess
import zipfile

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from openxml_audit import OpenXmlValidator
from python_calamine import CalamineWorkbook


def parts(path):
    with zipfile.ZipFile(path) as package:
        return {name: package.read(name) for name in package.namelist()}


def rewrite(path, part, change):
    contents = parts(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in contents.items():
            package.writestr(name, change(data) if name == part else data)
    return path


def faults(path, schema=True):
    """The validators' findings, and the kinds that validators miss."""
    found = [f"{e.part_uri}: {e.description}" for e in OpenXmlValidator().validate(path).errors] if schema else []
    if schema and (program := shutil.which("ooxml-validator")):  # Microsoft's Open XML SDK, which CI installs
        report = json.loads(subprocess.run([program, path], capture_output=True, text=True).stdout)
        found += [f"{error.get('description')}" for error in report["errors"]]
    contents = parts(path)
    for name, xml in contents.items():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            found += [f"{name}: {fault}" for fault in _sheet_faults(etree.fromstring(xml))]
        if name.endswith(".rels"):
            for link in etree.fromstring(xml):
                target = posixpath.normpath(posixpath.join("/", posixpath.dirname(name), "..", link.get("Target")))
                if link.get("TargetMode") != "External" and target[1:] not in contents:
                    found.append(f"{name}: {target} is missing")
    overrides = [
        entry.get("PartName") for entry in etree.fromstring(contents["[Content_Types].xml"]).iter("{*}Override")
    ]
    found += [
        f"{name} is declared twice or missing"
        for name in overrides
        if overrides.count(name) > 1 or name[1:] not in contents
    ]
    return found + list(_table_faults(path, contents))


def _sheet_faults(sheet):
    rows = [int(row.get("r")) for row in sheet.iter("{*}row") if row.get("r")]
    if rows != sorted(set(rows)):
        yield "rows out of order"
    for row in sheet.iter("{*}row"):
        places = [coordinate_to_tuple(cell.get("r")) for cell in row.iter("{*}c") if cell.get("r")]
        if places != sorted(set(places)) or any(str(number) != row.get("r", str(number)) for number, _ in places):
            yield f"cells out of order in row {row.get('r')}"
    yield from (f"the number {v.text}" for v in sheet.iter("{*}v") if v.text in ("nan", "inf", "-inf"))
    yield from ("a formula is too long" for formula in sheet.iter("{*}f") if len(formula.text or "") > 8192)
    yield from ("a drop-down is too long" for source in sheet.iter("{*}formula1") if len(source.text) > 257)
    widths = sheet.iterfind("{*}cols/{*}col")
    spans = [number for span in widths for number in range(int(span.get("min")), int(span.get("max")) + 1)]
    if spans != sorted(set(spans)):
        yield "column widths overlap"


def _table_faults(path, contents):
    tables = [etree.fromstring(xml) for name, xml in contents.items() if name.startswith("xl/tables/table")]
    with CalamineWorkbook.from_path(path, load_tables=bool(tables)) as book:
        for table in tables:
            sheet = book.get_sheet_by_name(
                book.get_table_by_name(table.get("displayName")).sheet, load_merged_cells=False
            )
            left, top, right, _ = range_boundaries(table.get("ref"))
            names = [column.get("name") for column in table.iter("{*}tableColumn")]
            if (
                table.get("headerRowCount") != "0"
                and sheet.to_python(skip_empty_area=False)[top - 1][left - 1 : right] != names
            ):
                yield f"table {table.get('name')} disagrees with its header"
