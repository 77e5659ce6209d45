"""FPA Register: the drafted entries, the postings that bear on them, and what other workbooks have accepted."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from fpa_xl.core.grid import Grid
from fpa_xl.errors import Refusal
from fpa_xl.review.carrying import Acceptance, Seen
from fpa_xl.review.corrections import Draft
from fpa_xl.review.proofs import Proof
from fpa_xl.review.register import Log
from fpa_xl.review.terms import Subject
from fpa_xl.sheets.common.marker import REGISTER, Marker, json_sheet, json_text
from fpa_xl.sheets.layout.sheet import Sheet

MOST_ACCEPTED = 20_000  # cases; the oldest are forgotten


def register_sheet(log: Log, reviewed_here: Collection[str]) -> Sheet | None:
    """None while there is nothing to store. What the sheets `reviewed_here` have accepted is on their reviews."""
    accepted = [one for one in log.accepted if not (one.said and one.source in reviewed_here)]
    data = {
        "drafts": {reference: draft._asdict() for reference, draft in log.drafts.items()},
        "proofs": {reference: [proof._asdict() for proof in found] for reference, found in log.proofs.items() if found},
        "accepted": list(map(_acceptance_data, accepted[-MOST_ACCEPTED:])),
    }
    return json_sheet(REGISTER, data) if any(data.values()) else None


def _acceptance_data(one: Acceptance) -> dict[str, Any]:
    """Without who said what, so that the workbook names nobody of another period."""
    data = one._asdict() | {"subject": one.subject._asdict(), "seen": one.seen._asdict()}
    del data["said"]
    return data


def read_register(grid: Grid, marker: Marker) -> Log:
    if (text := json_text(grid, marker)) is None:
        raise Refusal(
            f"{grid.title} has been edited or damaged. Undo that, or delete the sheet: fpa-xl then forgets which "
            "entries were drafted, and looks for the posted ones again."
        )
    data = json.loads(text)
    return Log(
        drafts={reference: Draft(**draft) for reference, draft in data["drafts"].items()},
        proofs={reference: [Proof(**proof) for proof in found] for reference, found in data["proofs"].items()},
        accepted=list(map(_acceptance, data["accepted"])),
    )


def _acceptance(data: Mapping[str, Any]) -> Acceptance:
    seen = Seen(**{**data["seen"], "words": tuple(data["seen"]["words"])})
    return Acceptance(
        **{**data, "subject": Subject(**data["subject"]), "features": tuple(data["features"]), "seen": seen}
    )
