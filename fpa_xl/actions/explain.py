"""Say why one row has its predicted account."""

import numpy as np

from fpa_xl.books.book import Book
from fpa_xl.core.keys import text_of
from fpa_xl.options import Options
from fpa_xl.runs.checking.lines import LinesToCheck
from fpa_xl.runs.contents import BookContents
from fpa_xl.runs.outcome import Outcome
from fpa_xl.scoring.findings import Finding
from fpa_xl.sheets.rules import Wording


def run(book: Book, options: Options, model_book: Book | None, row: int) -> Outcome:
    lines = LinesToCheck.read(BookContents(book), options, model_book)
    selected = lines.selected([row])
    checked = lines.examine(selected)
    at = int(np.flatnonzero(selected[checked.rows])[0])
    cells = {name: column[int(checked.rows[at])] for name, column in lines.results(checked).columns.items()}
    audit = checked.examination.audit
    if audit.judgement.finding[at] == Finding.UNREADABLE or checked.is_unknown()[at]:
        return Outcome(f"Row {row + 1}: {cells['REASON']}")
    situations, model = audit.judgement.situations, audit.model
    situation = situations.of_row[at]
    wording = Wording(model)
    risk = "" if cells["RISK"] == "" else f", with a RISK of {cells['RISK']:.0%}"
    confidence = "" if cells["CONFIDENCE"] == "" else f", with a CONFIDENCE of {cells['CONFIDENCE']:.0%}"
    said = [
        f"Row {row + 1}: {cells['FINDING']}{risk}.",
        f"Predicted account: {text_of(model.chart.shown(cells['PREDICTED_ACCOUNT']))}{confidence}.",
        cells["REASON"],
    ]
    if not situations.is_counter[situation]:
        said.append(f"Rows with the same details: {wording.precedent(int(situations.precedent[situation]))}.")
    if (own_rule := int(situations.own_rule[situation])) >= 0:
        said.append(wording.decision(own_rule, rule=-1))
    return Outcome("\n".join(said))
