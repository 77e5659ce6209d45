"""The accounts that a row most probably belongs to."""

import numpy as np
from scipy import sparse

from fpa_xl.engine.column import Array, Column
from fpa_xl.engine.groups import group
from fpa_xl.engine.population import Population


def chances(features: list[Array], account: Array, weight: Array, accounts: int, rows: Array) -> Array:
    """For each of `rows`, a chance per account, from the other rows that share its values."""
    weight = np.where(account >= 0, weight, 0).astype(float)
    account = np.maximum(account, 0)
    share = (np.bincount(account, weight, accounts) + 0.5) / (weight.sum() + 0.5 * accounts)
    score = np.tile(np.log(share), (len(rows), 1))
    for columns, trust in [(features, 1.0), *(([f], 0.7 / len(features)) for f in features)]:
        numbers, size = group(columns)
        counts = sparse.csr_array((weight, (numbers, account)), (size, accounts))[numbers[rows]].toarray()
        counts[np.arange(len(rows)), account[rows]] -= weight[rows]
        score += trust * np.log1p(counts / share)
    chance = np.exp(score - score.max(axis=1, keepdims=True))
    return chance / chance.sum(axis=1, keepdims=True)


def best(chance: Array, allowed: Array, n: int) -> tuple[Array, Array]:
    chance = np.pad(np.where(allowed, chance.clip(0, 0.99).round(4), 0), ((0, 0), (0, n)))
    order = np.argsort(-chance, axis=1, kind="stable")[:, :n]
    confidence = np.take_along_axis(chance, order, axis=1)
    return np.where(confidence > 0, order, -1), confidence


def suggest(population: Population, rows: Array, allowed: Array, n: int = 3) -> tuple[Array, Array]:
    """The best `n` accounts for these audited rows, and the confidence in each; -1 where there are fewer."""
    p = population
    chance = chances([f.codes for f in p.features], p.account, p.weight, p.accounts, np.flatnonzero(p.audited)[rows])
    return best(chance, allowed, n)


class Suggester:
    """Suggestions from a stored model: one entry per business and account."""

    def __init__(self, features: list[Column], account: Array, weight: Array, accounts: int) -> None:
        self.features, self.account, self.weight, self.accounts = features, account, weight, accounts

    def suggest(self, codes: Array, allowed: Array, n: int = 3) -> tuple[Array, Array]:
        features = [np.r_[f.codes, codes[:, i]] for i, f in enumerate(self.features)]
        account, weight = np.r_[self.account, np.full(len(codes), -1)], np.r_[self.weight, np.zeros(len(codes))]
        rows = len(self.account) + np.arange(len(codes))
        return best(chances(features, account, weight, self.accounts, rows), allowed, n)
