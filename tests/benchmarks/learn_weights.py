"""Learn the weights that fpa-xl ships, from many ledgers. docs/method.md lists those that were used.

usage: python -m tests.benchmarks.learn_weights LEDGER... [--output FILE]
A ledger is a folder with history.csv.gz, current.csv.gz, and a meta.json that names the columns' roles.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from fpa_xl.core.column import Column
from fpa_xl.core.keys import Vocabulary
from fpa_xl.core.ledger import Ledger
from fpa_xl.core.party import Parties
from fpa_xl.model.features import Feature
from fpa_xl.scoring.estimate import network
from fpa_xl.scoring.estimate.encoding import EncodedRows, Encoder, TextColumn
from fpa_xl.scoring.estimate.estimator import examples_of
from fpa_xl.scoring.estimate.likeness import GroupCounts
from fpa_xl.scoring.estimate.network import BATCH, Examples, Weights

HIDDEN = (48, 24)
STEPS, RATE, DECAY = 15_000, 4e-3, 0.25
VIEWS, ROWS_A_VIEW = 130, 500  # of each ledger
INVENTED_BOOKS, ROWS_A_BOOK = 2400, 140
MOST_BATCHES = 3  # of a few rows each, in one view
REPEATED_ROWS, REPEATED_IN_INVENTED = 0.025, 0.08  # small books would else show hardly any repeated slip
LEFT_OUT = 0.2  # how often a view lacks a column
DETAILS = ["text", "amount", "day", "voucher"]
Periods = tuple[EncodedRows, EncodedRows]


def read(folder: Path) -> Periods:
    history, current = (
        pd.read_csv(folder / f"{period}.csv.gz", dtype=str, keep_default_na=False) for period in ("history", "current")
    )
    return encoded(history, current, json.loads((folder / "meta.json").read_text(encoding="utf-8")))


def encoded(history: pd.DataFrame, current: pd.DataFrame, meta: dict) -> Periods:
    names = sorted(meta["features"], key=lambda name: -history[name].nunique())
    ledgers = []
    for rows in (history, current):
        ledger = Ledger.plain("", Column.of(rows[meta["target"]]), {name: Column.of(rows[name]) for name in names})
        dates = pd.to_datetime(rows[meta["date"]] if meta["date"] else pd.Series(pd.NaT, rows.index), errors="coerce")
        ledger = replace(
            ledger,
            texts={name: Column.of(rows[name]) for name in meta["text"]},
            amount=pd.to_numeric(rows[meta["amount"]], errors="coerce").to_numpy(float),
            day=(dates - pd.Timestamp(0)).dt.days.to_numpy(float),
            id=Column.of(rows[meta["id"]]) if meta["id"] else None,
            party=names[0],
        )
        ledgers.append(ledger)
    encoder = Encoder([Feature(name, Vocabulary([])) for name in names], meta["text"], Parties(ledgers[:1]))
    both = Ledger.join(ledgers)
    rows = encoder.encode(both, both.account.merged().codes, both.count)
    return rows.take(slice(len(history))), rows.take(slice(len(history), None))


def invented(rng: np.random.Generator) -> Periods:
    """Tidy books that go by rule, with few exceptions or none. Public ledgers have hardly any that are so."""
    size, parties, accounts = (int(2 ** rng.uniform(*powers)) for powers in ((5.5, 13), (1.5, 7), (1.6, 5)))
    party = rng.choice(parties, size, p=rng.dirichlet(np.full(parties, rng.choice([0.3, 1, 20]))))
    is_stranger = rng.random(size) < rng.choice([0, 0.01, 0.05])  # a party that comes only once
    party = np.where(is_stranger, parties + is_stranger.cumsum() - 1, party)
    parties += is_stranger.sum()
    department = np.where(rng.random(size) < rng.choice([0, 0.02, 0.5]), rng.integers(4, size=size), party % 4)
    # A few parties sell two things, which the department, the amount or the words may tell apart.
    is_other = (rng.random(parties) < rng.choice([0, 0.1, 0.3]))[party] & rng.choice(
        [department == 0, rng.random(size) < 0.3]
    )
    thing = 2 * party + is_other if rng.random() < 0.8 else department  # or the department alone decides
    account = rng.integers(accounts, size=2 * parties)[thing]
    meaning = account % (2 * parties)  # a word that other parties with this account use too
    is_exception = rng.random(size) < rng.choice([0, 0, 0, 0, 0, 0.002, 0.01])
    account[is_exception] = rng.integers(accounts + 1, size=is_exception.sum())
    words = np.array(["".join(rng.choice(list("abcdefghiklmnoprstu"), 6)) for _ in range(3 * parties + 4)], object)
    usual_amount = rng.normal(5, rng.choice([0, 1.5]), 2 * parties)
    # Prices may be fixed, round, and raised now and then.
    raised = rng.choice([0, 0.1]) * np.floor(np.linspace(0, rng.integers(2, 5), size) + rng.random(2 * parties)[thing])
    amount = np.exp(rng.normal(usual_amount[thing] + raised, rng.choice([0, 0.1, 0.5, 1])))
    rows = pd.DataFrame(
        {
            "party": words[2 * parties + party],
            "department": department,
            "text": words[np.where(rng.random(2 * parties)[thing] < rng.random(), meaning, thing)]
            + " "
            + rng.choice(words[-4:], size),
            "amount": amount.round(rng.choice([2, 2, 0, -1])),
            "date": np.sort(np.datetime64("2020-01-01") + rng.integers(730, size=size)),
            "id": np.arange(size),
            "account": account,
        }
    )
    # Further columns: some follow from the party, as a division does, and some have nothing to do with the account.
    further = [f"further {n}" for n in range(rng.choice([0, 0, 1, 3, 7]))]
    for name in further:
        values = rng.integers(2, 9)
        is_free = rng.random(size) < rng.choice([0, 0, 0.1, 1])
        rows[name] = np.where(is_free, rng.integers(values, size=size), rng.integers(values, size=parties)[party])
    meta = {"target": "account", "features": ["party", "department"][: rng.integers(1, 3)] + further}
    meta |= {"text": ["text"][: rng.integers(2)], "amount": "amount", "date": "date", "id": "id"}
    return encoded(rows[: size // 2], rows[size // 2 :], meta)


def view(
    history: EncodedRows, period: EncodedRows, size: int, repeated: float, rng: np.random.Generator
) -> Iterator[Examples]:
    """As one user might bring the ledger: with a short history or none, a part of the period, and fewer columns."""
    is_kept = rng.random(history.features.shape[1]) > LEFT_OUT
    is_kept[0] |= rng.random() > LEFT_OUT or not is_kept.any()
    lacking = [name for name in DETAILS if rng.random() < LEFT_OUT / 2] if rng.random() > LEFT_OUT / 4 else DETAILS
    history, period = (_without(replace(r, features=r.features[:, is_kept]), lacking) for r in (history, period))
    if not is_kept[0]:
        history, period = (_without(rows, ["name"]) for rows in (history, period))
    if rng.random() < LEFT_OUT / 4:  # a stored model that holds counts alone
        history = _without(history, DETAILS)
    if rng.random() < LEFT_OUT / 2:  # lines that are checked before they are complete
        period = _without(period, [name for name in DETAILS if rng.random() < 0.7])

    past = rng.choice([0, 40, 300, 1500, len(history)], p=[0.12, 0.05, 0.16, 0.27, 0.4])  # long ones are adapted to
    is_coded = bool(past == 0 or rng.random() < 0.6)
    present = rng.choice([5, 30, 200, 1500, len(period)], p=[0.1, 0.08, 0.15, 0.12, 0.55]) if is_coded else len(period)
    tallies = GroupCounts.of_history(history.take(slice(max(len(history) - past, 0), None)))
    present = min(present, max(4 * past, 200)) if past else max(present, 30)
    for _ in range(min(1 + size // (2 * present), MOST_BATCHES)):
        start = rng.integers(max(min(len(period) - present, 4 * past), 0) + 1)
        yield examples_of(tallies, period.take(slice(start, start + present)), is_coded, size, repeated, rng)


def _without(rows: EncodedRows, names: list[str]) -> EncodedRows:
    nothing = np.full(len(rows), np.nan)
    no_words = TextColumn.of(Column.constant("", len(rows)))
    blank = {"name": no_words, "text": no_words, "amount": nothing, "day": nothing, "voucher": np.full(len(rows), -1)}
    if {"amount", "voucher"} & set(names):
        rows = replace(rows, proportion=nothing, standing=nothing)
    return replace(rows, **{name: blank[name] for name in names})


def all_examples(folders: list[Path], rng: np.random.Generator) -> Iterator[Examples]:
    for folder in folders:
        history, period = (rows.in_order() for rows in read(folder))
        for _ in range(VIEWS):
            yield from view(history, period, min(ROWS_A_VIEW, len(period) // 3), REPEATED_ROWS, rng)
    for _ in range(INVENTED_BOOKS):
        yield from view(*invented(rng), ROWS_A_BOOK, REPEATED_IN_INVENTED, rng)


def learned(examples: Examples, rng: np.random.Generator) -> Weights:
    start = []
    for inputs, outputs in pairwise([examples.pairs.inputs.shape[1], *HIDDEN, 2]):
        start += [rng.normal(0, inputs**-0.5, (inputs, outputs)).astype(np.float32), np.zeros(outputs, np.float32)]
    draws = rng.integers(examples.weight.shape[1], size=(STEPS, BATCH))
    return network.fit(start, [0 * layer for layer in start], examples, draws, RATE, DECAY)


def save(weights: Weights, path: Path) -> None:
    layers = (json.dumps(layer.astype(float).round(4).tolist(), separators=(",", ":")) for layer in weights)
    path.write_text("[\n" + ",\n".join(layers) + "\n]\n", encoding="ascii")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ledgers", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, default=Path(network.__file__).with_name("weights.json"))
    chosen = parser.parse_args()
    random = np.random.default_rng(0)
    save(learned(Examples.joined(list(all_examples(chosen.ledgers, random))), random), chosen.output)
