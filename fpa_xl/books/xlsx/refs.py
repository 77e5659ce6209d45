"""A1 references."""

import re

from fpa_xl.tables.grid import Area, letters


def column_number(name: str) -> int:
    number = 0
    for letter in name:
        number = number * 26 + ord(letter) - 64
    return number - 1


def area_of(reference: str) -> Area | None:
    """The area of "B2:D9" or "$B$2"; None for anything else, such as #REF!."""
    match = re.fullmatch(r"([A-Z]+)(\d+)(?::([A-Z]+)(\d+))?", reference.replace("$", ""))
    if not match:
        return None
    left, top, right, bottom = match.groups()
    return Area(int(top) - 1, column_number(left), int(bottom or top) - 1, column_number(right or left))


def reference(area: Area, fixed: bool = False) -> str:
    sign = "$" if fixed else ""
    corners = [(area.left, area.top), (area.right, area.bottom)]
    return ":".join(dict.fromkeys(f"{sign}{letters(column)}{sign}{row + 1}" for column, row in corners))
