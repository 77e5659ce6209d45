"""FPA Record: a line for each run, with enough for a stranger to repeat it."""

import base64
import hashlib
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from itertools import chain

import numpy as np
import pandas as pd

from fpa_xl import __version__
from fpa_xl.core.column import Array, Cell, Column
from fpa_xl.core.groups import combined
from fpa_xl.core.keys import text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.money import money
from fpa_xl.model.tree import SEED
from fpa_xl.options import AUDIT
from fpa_xl.sheets.common.lines import StoredTable
from fpa_xl.sheets.common.marker import RECORD, marker
from fpa_xl.sheets.common.result import Result
from fpa_xl.sheets.layout.page import Field, Page, sums
from fpa_xl.sheets.layout.sheet import Sheet
from fpa_xl.sheets.rules import own_rule_sentence
from fpa_xl.sheets.settings.reader import Settings

SIGNED = ("Prepared by", "Reviewed by", "Remarks")
STYLES = {"Time": "time", "Seed": "row", **dict.fromkeys(SIGNED, "input")}
STYLES |= dict.fromkeys(("Rows", "Set aside", "History rows", "Mismatches", "Likely mispostings"), "count")
WIDTHS = {"Time": 18, "Control totals": 34, "Version": 26, "Options": 70, "Own settings": 50}
WIDTHS |= dict.fromkeys(("Data hash", "History hash"), 36) | dict.fromkeys(SIGNED, 20)
CHUNK = 1 << 16  # values that are made into text at a time


def _data_hash(ledgers: Sequence[Ledger]) -> str:
    """Of the cells that the audit used, whatever the order of rows and columns."""
    total = hashlib.sha256()
    for ledger in ledgers:
        total.update(np.sort(row_hashes(ledger)).astype("<u8").tobytes())
    return total.hexdigest()


def row_hashes(ledger: Ledger) -> Array:
    """(rows,) of each row's cells that the audit used."""
    named = sorted({**ledger.features, **ledger.texts}.items())
    columns = [ledger.account, *(column for _, column in named), *([ledger.id] if ledger.id else [])]
    numbers = (np.nan_to_num(n.astype(float), nan=math.inf) for n in (ledger.amount, ledger.day, ledger.count))
    parts = chain(map(_text_hashes, columns), map(pd.util.hash_array, numbers))  # one at a time, to spare memory
    return combined(parts, len(ledger))


def packed_rows(ledger: Ledger) -> str:
    """A short hash of each row, as text."""
    return base64.b64encode(row_hashes(ledger).astype("<u4").tobytes()).decode()


def are_among(ledger: Ledger, packed: str) -> Array:
    """(rows,) which rows are, cell for cell, among the `packed_rows`."""
    return np.isin(row_hashes(ledger).astype("<u4"), np.frombuffer(base64.b64decode(packed), "<u4"))


def _text_hashes(column: Column) -> Array:
    hashed = np.zeros(len(column.values), np.uint64)
    for start in range(0, len(hashed), CHUNK):
        texts = np.array([v if type(v) is str else text_of(v) for v in column.values[start : start + CHUNK]], object)
        hashed[start : start + CHUNK] = pd.util.hash_array(texts, categorize=False)
    return hashed.take(column.codes)


def record_sheet(result: Result, settings: Settings, before: StoredTable | None, renamed: Mapping[str, str]) -> Sheet:
    audit, figures, ledger = result.audit, result.figures(), result.audit.judgement.ledger
    own = [f"{name}: {text_of(value)}" for name, value in settings.choices.items()]
    own += [f"{column or 'account'}: {text_of(old)} is now {text_of(new)}" for column, old, new in settings.changes]
    own += [f"{text_of(account)} is closed" for account in settings.closed]
    own += map(own_rule_sentence, settings.rules)
    line: dict[str, Cell] = {
        "Time": result.run.time,
        "User": result.run.user,
        "Sheet": ledger.name,
        "History": audit.history.name,
        "Rows": figures["rows"],
        "Set aside": figures["set_aside"],
        "History rows": sum(map(len, audit.history.ledgers)),
        "Mismatches": figures["mismatches"],
        "Likely mispostings": figures["findings"]["likely misposting"],
        "Control totals": sums(totals := money(ledger.currency, ledger.amount), most=len(totals)),
        **dict.fromkeys(SIGNED, ""),
        "Version": f"fpa-xl {__version__}, scikit-learn {version('scikit-learn')}, numpy {np.__version__}",
        "Seed": SEED,
        "Options": result.options.command_line(AUDIT),
        "Own settings": "; ".join(own),
        "Data hash": _data_hash([ledger]),
        "History hash": _data_hash(audit.history.ledgers),
    }
    earlier = np.array(before.typed(before.columns) if before else [], int)
    fields = []
    for heading in [*line, *(before.extras(line) if before else ())]:
        above = before[heading].take(earlier) if before else Column.listed([])
        cells = Column.join([above, Column.listed([line.get(heading, "")])])
        style = STYLES.get(heading, "wrapped" if heading in line else "input")
        fields.append(Field(heading, cells, style, WIDTHS.get(heading)))
    page = Page(RECORD, landscape=True)
    page.table(fields, filtered=True)
    page.sheet.frozen = (1, 1)
    return page.finished(marker(RECORD, renamed=renamed))
