"""How an audit read its ledger, kept with the review so that the journal and the sample read it the same way."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from fpa_xl.state.marker import Marker
from fpa_xl.tables.parsing import Reading
from fpa_xl.tables.roles import SINGLE, Roles


def recipe(roles: Roles, reading: Reading) -> dict[str, Any]:
    named = asdict(replace(roles, guesses={}))
    del named["guesses"]
    return {"roles": named, "reading": asdict(reading)}


def read_recipe(marker: Marker) -> tuple[Roles, Reading]:
    return Roles(**marker.facts["roles"]), Reading(**marker.facts["reading"])


def as_options(sheet: str, history: Sequence[str], roles: Roles, reading: Reading) -> str:
    """The options that repeat a run with nothing left to guess."""
    options = [
        ("sheet", sheet),
        *(("train", name) for name in history),
        *((role, getattr(roles, role)) for role in SINGLE),
    ]
    options += [*(("feature", name) for name in roles.features), *(("text", name) for name in roles.text)]
    options += [("decimal", reading.decimal), ("date-order", reading.date_order)]
    options += [("max-empty", "" if reading.max_empty is None else str(reading.max_empty))]
    options += [("only", f"{name}={value}") for name, values in reading.only.items() for value in values]
    return " ".join(f"--{option} {_quoted(value)}" for option, value in options if value)


def _quoted(value: str) -> str:
    # Double quotes work in every shell, but only single ones keep a Unix shell from running $(...) in a heading.
    return shlex.quote(value) if set(value) & set('"$`\\!%') else f'"{value}"'
