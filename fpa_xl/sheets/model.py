"""FPA Model: the tree, the precedent counts, and how the ledger is read. Only a team model has the rows too."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from fpa_xl.alerts.postings import INVOICE_NUMBER
from fpa_xl.core.chart import Chart
from fpa_xl.core.column import Cell, Column
from fpa_xl.core.days import date_of, known
from fpa_xl.core.grid import Grid
from fpa_xl.core.keys import Vocabulary, heading_key, text_of
from fpa_xl.core.ledger import Ledger
from fpa_xl.errors import Refusal
from fpa_xl.model.features import Feature
from fpa_xl.model.model import AccountModel
from fpa_xl.model.precedent import Precedent
from fpa_xl.model.tree import Tree
from fpa_xl.options import BEST
from fpa_xl.reading.parsing import Reading
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.sheets import migrate
from fpa_xl.sheets.common.marker import MODEL, SETTINGS, TEAM_MODEL, Marker, json_sheet, json_text, marker
from fpa_xl.sheets.common.recipe import from_recipe, recipe
from fpa_xl.sheets.layout.page import Field, Page, Run, counted
from fpa_xl.sheets.layout.sheet import Sheet

# Attributes that are stored under their own names.
HEADINGS = ("source", "account", "date", "layout", "amounts", "texts")
TREE_ARRAYS, PRECEDENT_ARRAYS = ("parent", "feature", "value", "account"), ("business", "account", "count")
LEDGER_ARRAYS, LEDGER_ROLES = ("rows", "count", "voucher"), ("features", "texts", "also", "others")


@dataclass(frozen=True)
class Origin:
    """Where in its own workbook a model's rows are. Checks learn from those sheets, so they are not stored twice."""

    sheet: str = ""  # that was audited
    history: Sequence[str] = ()
    is_whole: bool = False  # whether these sheets are all of the history
    heights: Mapping[str, int] = field(default_factory=dict)  # each sheet's rows then; later ones are new lines
    period: str = ""
    audited_rows: str = ""  # where the history is elsewhere: a hash of each audited row, packed, for a check to spare


@dataclass(frozen=True, eq=False)
class StoredModel:
    model: AccountModel
    roles: Roles
    reading: Reading
    method: str = BEST
    origin: Origin = field(default_factory=Origin)
    ledgers: Sequence[Ledger] = ()  # a team model's rows

    def known_columns(self) -> dict[str, Column]:
        """What the model knows of each column's content, to recognise it under another heading."""
        model = self.model
        columns = {name: Column.of([]) for name in model.layout if name}
        for place, feature in enumerate(model.columns):
            columns[feature.name] = Column(model.precedent.businesses[:, place], feature.vocabulary.labels)
        return columns | {model.account: Column(model.precedent.account, model.accounts.labels)}


def model_sheet(stored: StoredModel, run: Run) -> Sheet:
    model, precedent = stored.model, stored.model.precedent
    # What own rules added to the vocabularies comes last, and is added again from the settings.
    features = [
        {"name": feature.name, "values": _plain(feature.vocabulary.labels[:size]), "edges": feature.edges}
        for feature, size in zip(model.columns, model.known)
    ]
    data = {
        **{name: getattr(model, name) for name in HEADINGS},
        "features": features,
        "accounts": _plain(model.accounts.labels[: int(precedent.account.max()) + 1]),
        "reversed_accounts": _plain(model.reversed_accounts),
        "chart": {"entries": list(map(_plain, model.chart.entries)), "is_full": model.chart.is_full},
        "tree": {name: getattr(model.tree, name).tolist() for name in TREE_ARRAYS},
        "businesses": precedent.businesses.T.tolist(),
        "precedent": {name: getattr(precedent, name).tolist() for name in PRECEDENT_ARRAYS},
        **recipe(stored.roles, stored.reading),
        "method": stored.method,
        "origin": asdict(stored.origin),
        "ledgers": list(map(_ledger_data, stored.ledgers)),
    }
    # With the time, so that cell functions read the ledger again even where its counts are as before.
    return json_sheet(MODEL, data, made=run.time.isoformat())


def read_model(grid: Grid, marker: Marker) -> StoredModel:
    if (text := json_text(grid, marker)) is None:
        raise Refusal(f"The model in {grid.name} has been edited or damaged. Train or audit again to make it anew.")
    data = migrate.model(json.loads(text), marker)
    counts = {name: np.array(data["precedent"][name], np.int64) for name in PRECEDENT_ARRAYS}
    tree = Tree(**{name: np.array(data["tree"][name], np.int32) for name in TREE_ARRAYS})
    model = AccountModel(
        **{name: data[name] for name in HEADINGS},
        columns=[Feature(entry["name"], Vocabulary(entry["values"]), entry["edges"]) for entry in data["features"]],
        accounts=Vocabulary(data["accounts"]),
        reversed_accounts=data["reversed_accounts"],
        chart=Chart(**data["chart"]),
        grown=lambda: tree,
        precedent=Precedent(np.array(data["businesses"], np.int32).T, **counts),
    )
    ledgers = [_ledger(ledger, model.chart) for ledger in data["ledgers"]]
    return StoredModel(model, *from_recipe(data), data["method"], Origin(**data["origin"]), ledgers)


def _ledger_data(ledger: Ledger) -> dict[str, Any]:
    def data(column: Column) -> dict[str, Any]:
        return {"values": _plain(column.values), "codes": column.codes.tolist()}

    ledger = replace(ledger, others=_invoice_numbers(ledger)).take(ledger.readable() & ~ledger.is_uncoded())
    return {
        "name": ledger.name,
        "party": ledger.party,
        "account": data(ledger.account),
        "currency": data(ledger.currency),
        "id": None if ledger.id is None else data(ledger.id),
        "amount": data(Column.of_array(ledger.amount)),
        "day": data(Column.of_array(ledger.day)),
        "counter": np.flatnonzero(ledger.is_counter()).tolist(),
        **{name: getattr(ledger, name).tolist() for name in LEDGER_ARRAYS},
        **{role: {name: data(column) for name, column in getattr(ledger, role).items()} for role in LEDGER_ROLES},
    }


def _ledger(data: Mapping[str, Any], chart: Chart) -> Ledger:
    def column(stored: Mapping[str, Any]) -> Column:
        return Column(np.array(stored["codes"], np.int32), stored["values"])

    parts: dict[str, Any] = {name: np.array(data[name], np.int32) for name in LEDGER_ARRAYS}
    parts |= {role: {name: column(stored) for name, stored in data[role].items()} for role in LEDGER_ROLES}
    return Ledger(
        name=data["name"],
        party=data["party"],
        account=column(data["account"]),
        currency=column(data["currency"]),
        id=data["id"] and column(data["id"]),
        amount=column(data["amount"]).array(lambda cell: np.nan if cell == "" else cell, float),
        day=column(data["day"]).array(lambda cell: np.nan if cell == "" else cell, np.float32),
        counter=np.isin(np.arange(len(data["rows"])), data["counter"]),
        problem=Column.constant("", len(data["rows"])),
        chart=chart,
        **parts,
    )


def _plain(cells: Sequence[Cell]) -> list[Cell]:
    """As JSON can hold them."""
    return [cell if isinstance(cell, str | int | float) else text_of(cell) for cell in cells]


def _invoice_numbers(ledger: Ledger) -> dict[str, Column]:
    """Of the columns with no role, those that tell a duplicate from a second bill."""
    return {name: column for name, column in ledger.others.items() if INVOICE_NUMBER.fullmatch(heading_key(name))}


def team_model_sheet(stored: StoredModel, run: Run) -> Sheet:
    """What a person sees of a workbook whose FPA Model has the rows."""
    ledgers, days = stored.ledgers, [known(ledger.day) for ledger in stored.ledgers]
    page = Page(TEAM_MODEL, [50, 14, 16, 16])
    page.title("Team model")
    page.text(f"Made on {run}.", "note")
    page.text(
        f"This workbook holds {counted(sum(map(len, ledgers)), 'ledger row')} on a hidden sheet. "
        "Share it only with people who may see that ledger.",
        "headline",
    )
    headings = dict.fromkeys([*stored.roles.used(), *(name for one in ledgers for name in _invoice_numbers(one))])
    page.text(f"It has these columns of each row, and no others: {', '.join(headings)}.")
    page.section("What it learned from")
    page.table(
        [
            Field("Sheet or file", [ledger.name for ledger in ledgers], "wrapped"),
            Field("Rows", [len(ledger) for ledger in ledgers], "count"),
            Field("From", [date_of(one.min()) if len(one) else "" for one in days], "date"),
            Field("To", [date_of(one.max()) if len(one) else "" for one in days], "date"),
        ]
    )
    page.section("How to use it")
    page.text("In Excel, click Use model from... on the FPA tab, and pick this workbook. You do this once.")
    page.text(f'Own rules that you type in "{SETTINGS}" here hold for everyone, as soon as you save.')
    page.text("To bring it up to date, save the team model again under the same name. The rules stay.")
    return page.finished(marker(TEAM_MODEL))
