"""A small neural network that scores each pair of a row and an account, and how it learns.

A softmax of the first output over a row's candidates gives P(account | row). All other accounts together score 0.
The second output is the log of how readily a slip lands on the account. By Bayes' rule, the odds that a booked
account is wrong are that, times (1 - P) / P.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from fpa_xl.core.column import Array
from fpa_xl.core.groups import spans
from fpa_xl.scoring.estimate.evidence import Pairs

SLIP_WEIGHT = 0.1  # of a slip against a right row in learning, and so the odds of a slip that the outputs assume
RISK_WEIGHT = 20  # of telling slips from right rows, against naming the right account
BATCH = 256  # rows
MOMENTUM, SCALE_MOMENTUM = 0.9, 0.99  # Adam's
HIGHEST_SCORE = 30  # keeps the exponentials finite

Weights = list[Array]  # each layer's matrix, and then its bias


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows to learn from. Each was asked about twice: with its right account, and with a wrong one."""

    pairs: Pairs
    weight: Array  # (2, rows) of each of the two in learning the risk

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        pairs = [part.pairs for part in parts]
        first_row = np.cumsum([0, *(some.asked.shape[1] for some in pairs)])
        first_pair = np.cumsum([0, *(len(some.row) for some in pairs)])
        inputs = np.empty((first_pair[-1], pairs[0].inputs.shape[1]), np.float32)  # a pair's inputs side by side
        joined = Pairs(
            row=np.concatenate([some.row + first for some, first in zip(pairs, first_row)]),
            account=np.concatenate([some.account for some in pairs]),
            is_candidate=np.concatenate([some.is_candidate for some in pairs]),
            inputs=np.concatenate([some.inputs for some in pairs], out=inputs),
            asked=np.hstack([some.asked + first for some, first in zip(pairs, first_pair)]),
        )
        return cls(joined, np.hstack([part.weight for part in parts]))


@cache
def shipped() -> Weights:
    """Learned from many ledgers by tests/benchmarks/learn_weights.py."""
    layers = json.loads(files(__package__).joinpath("weights.json").read_bytes())
    return [np.array(layer, np.float32) for layer in layers]


def chances(weights: Weights, pairs: Pairs) -> tuple[Array, Array]:
    """(pairs,) P(account | row), 0 for no candidate; and (times asked, rows) the log odds that each is a slip."""
    chance, _, log_odds = _read_out(_layers(weights, pairs.inputs)[-1], pairs)
    return chance, log_odds - np.log(SLIP_WEIGHT)


def fit(start: Weights, anchor: Weights, examples: Examples, draws: Array, rate: float, decay: float) -> Weights:
    """AdamW, on the rows in `draws` (steps, BATCH). The weights decay towards `anchor`."""
    weights = [layer.copy() for layer in start]
    mean, square = ([np.zeros_like(layer) for layer in start] for _ in range(2))
    starts = examples.pairs.row.searchsorted(np.arange(examples.weight.shape[1] + 1))
    for step, rows in enumerate(draws, 1):
        slowed = rate * min(1, 2.02 - 2 * step / len(draws)) / (1 - MOMENTUM**step)
        for n, gradient in enumerate(_gradients(weights, _batch(examples, starts, rows))):
            weights[n] -= slowed * decay * (weights[n] - anchor[n])
            mean[n] += (1 - MOMENTUM) * (gradient - mean[n])
            square[n] += (1 - SCALE_MOMENTUM) * (gradient**2 - square[n])
            weights[n] -= slowed * mean[n] / (np.sqrt(square[n] / (1 - SCALE_MOMENTUM**step)) + 1e-4)
    return weights


def _batch(examples: Examples, starts: Array, rows: Array) -> Examples:
    pairs = examples.pairs
    row, pair = spans(starts, rows)
    asked = pairs.asked[:, rows] - starts[rows] + row.searchsorted(np.arange(len(rows)))
    inputs = pairs.inputs.take(pair, axis=0)
    return Examples(Pairs(row, pairs.account[pair], pairs.is_candidate[pair], inputs, asked), examples.weight[:, rows])


def _layers(weights: Weights, inputs: Array) -> list[Array]:
    """The inputs, each hidden layer's values, and the (pairs, 2) outputs."""
    layers = [inputs]
    for n in range(0, len(weights), 2):
        values = layers[-1] @ weights[n]
        values += weights[n + 1]
        layers.append(np.maximum(values, 0, out=values) if n + 2 < len(weights) else values)
    return layers


def _read_out(outputs: Array, pairs: Pairs) -> tuple[Array, Array, Array]:
    """Each pair's chance; and for each asked pair the chance of all other accounts, and the log odds of a slip."""
    score = np.minimum(outputs[:, 0], HIGHEST_SCORE, dtype=float)
    odds = np.exp(score) * pairs.is_candidate
    total = 1 + np.bincount(pairs.row, odds)
    against = np.maximum(total - odds[pairs.asked], 1)
    return odds / total[pairs.row], against / total, np.log(against) - score[pairs.asked] + outputs[pairs.asked, 1]


def _gradients(weights: Weights, batch: Examples) -> Weights:
    """Of the cross-entropy of the right account, plus that of telling it from the wrong one."""
    pairs = batch.pairs
    layers = _layers(weights, pairs.inputs)
    chance, against, log_odds = _read_out(layers[-1], pairs)
    error = np.column_stack([chance, np.zeros(len(chance))])  # by pair and output
    error[pairs.asked[0], 0] -= pairs.is_candidate[pairs.asked[0]]
    for is_slip, asked in enumerate(pairs.asked):
        risk = (1 + np.tanh(log_odds[is_slip] / 2)) / 2
        missed = RISK_WEIGHT * batch.weight[is_slip] * (risk - is_slip)
        of_others = (missed / against[is_slip])[pairs.row] * chance
        of_others[asked] = -missed
        error[:, 0] += of_others
        error[asked, 1] += missed

    gradients: Weights = []
    error = (error / len(against[0])).astype(np.float32)
    for n in reversed(range(len(layers) - 1)):
        gradients = [layers[n].T @ error, error.sum(axis=0), *gradients]
        if n:
            error = (error @ weights[2 * n].T) * (layers[n] > 0)
    return gradients
