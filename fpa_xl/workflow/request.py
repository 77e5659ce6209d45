"""What a front asks for, and what it gets back."""

import getpass
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from fpa_xl.report.page import Run

Progress = Callable[[str], object]
STEPS = READING, SORTING, LEARNING, WEIGHING, WRITING = (
    "Reading",
    "Finding the columns",
    "Learning the rules",
    "Weighing each row",
    "Writing",
)


def quietly(step: str) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Request:
    """Options for one run. Each beats the choice in FPA Settings, which beats the guess."""

    sheet: str | None = None
    train: Sequence[str] = ()  # sheets or files
    output: Path | None = None
    account: str | None = None
    features: Sequence[str] = ()
    text: Sequence[str] = ()
    amount: str | None = None
    credit: str | None = None
    date: str | None = None
    id: str | None = None
    currency: str | None = None
    count: str | None = None
    match: Mapping[str, str] = field(default_factory=dict)
    only: Mapping[str, Sequence[str]] = field(default_factory=dict)
    max_empty: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    encoding: str | None = None
    control_total: float | None = None
    materiality: float | None = None


@dataclass(frozen=True)
class Outcome:
    message: str
    figures: dict[str, Any] = field(default_factory=dict)


def this_run() -> Run:
    try:
        user = getpass.getuser()
    except (OSError, KeyError, ImportError):  # a container may run under a number with no name
        user = "unknown"
    return Run(datetime.now().replace(microsecond=0), user)
