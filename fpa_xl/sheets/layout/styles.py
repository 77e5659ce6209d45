"""The named styles of our cells. Blue and orange stay apart for colour-blind readers, and bold survives printing."""

from typing import Any

NAVY = "#1F3A5F"
BLUE = "#9DBBD9"
ORANGE = "#D9660B"
GREY = "#595959"
RULING = "#E3E3E3"

_CELL = {"valign": "top", "bottom": 1, "bottom_color": RULING}
_TEXT = _CELL | {"align": "left", "indent": 1}
_HEADING = {"bold": True, "font_color": "#FFFFFF", "bg_color": NAVY, "valign": "top", "text_wrap": True}
_TOTAL = {"bold": True, "top": 1}
_YELLOW = "#FFFBE6"
_INPUT = _TEXT | {"bg_color": _YELLOW}
_URGENT = {"bold": True, "bg_color": "#FBD5B5", "font_color": "#6B2A00"}
_NOTICE = {"bg_color": "#DEE9F5"}
_BESIDE = {"align": "left", "indent": 1}  # so that an amount on its left does not run into an account
_NUMBERS = {
    "count": "#,##0",
    "money": "#,##0.00",
    "net money": '#,##0.00;-#,##0.00;""',  # a zero shows as nothing
    "share": "0.00%",
    "score": "0.00",
    "chance": "0%",
    "row": "0",
}

STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16, "font_color": NAVY, "valign": "vcenter"},
    "headline": _NOTICE | {"bold": True, "font_size": 12, "text_wrap": True, "valign": "vcenter", "indent": 1},
    "section": {"bold": True, "font_size": 13, "font_color": NAVY},
    "note": {"font_color": GREY, "text_wrap": True, "valign": "top"},
    "aside": {"font_color": GREY, "italic": True, "valign": "top"},
    "line": {"text_wrap": True, "valign": "top"},
    "link line": {"font_color": "#0B5CAD", "underline": 1, "valign": "top"},
    "marker": {"num_format": ";;;"},
    "heading": _HEADING | {"align": "left", "indent": 1},
    "heading right": _HEADING | {"align": "right"},
    "heading input": _HEADING | {"align": "left", "indent": 1, "bg_color": "#7A5C00"},
    "text": _TEXT,
    "wrapped": _TEXT | {"text_wrap": True},
    "unseen": _CELL | {"num_format": ";;;"},  # for a value that only we read, in a column that people read too
    "bars": _TEXT | {"font_color": NAVY},
    "urgent": _TEXT | _URGENT,
    "notice": _TEXT | _NOTICE,
    "wrapped notice": _TEXT | _NOTICE | {"text_wrap": True},
    "link": _TEXT | {"font_color": "#0B5CAD", "underline": 1},
    "date": _TEXT | {"num_format": "yyyy-mm-dd"},
    "time": _TEXT | {"num_format": "yyyy-mm-dd hh:mm"},
    # Text format, so that a typed code keeps its zeros and a typed "=" starts no formula.
    "input": _INPUT | {"num_format": "@", "text_wrap": True},
    "input date": _INPUT | {"num_format": "yyyy-mm-dd"},
    "input money": _CELL | {"bg_color": _YELLOW, "num_format": _NUMBERS["money"]},
    "total": _TOTAL | {"align": "left", "indent": 1},
    **{name: _CELL | {"num_format": form} for name, form in _NUMBERS.items()},
    **{f"total {name}": _TOTAL | {"num_format": _NUMBERS[name]} for name in _NUMBERS},
    # Beside a user's ledger, which has its own look.
    "ledger": _BESIDE,
    "ledger heading": {"bold": True},
    "ledger date": {"align": "left", "num_format": "yyyy-mm-dd"},
    "ledger plain": {"valign": "bottom"},
    "ledger risk": {"num_format": "0%", "align": "center"},
    "ledger urgent": _BESIDE | _URGENT,
    "ledger notice": _BESIDE | _NOTICE,
    "ledger to code": _BESIDE | {"bg_color": "#FDF0B0"},
}
NUMERIC = frozenset(_NUMBERS)
# Other programs keep these colours, but renumber our styles. So any other background is a person's highlight.
OUR_BACKGROUNDS = {style["bg_color"].lstrip("#") for style in STYLES.values() if "bg_color" in style}
