"""RISK: the chance that a row's booked account is wrong."""

from dataclasses import dataclass

import numpy as np

from fpa_xl.engine import suggestions
from fpa_xl.engine.column import Array
from fpa_xl.engine.population import Population

BASE_RATE = 0.01


@dataclass(frozen=True, eq=False)
class Assessment:
    risk: Array  # one per audited row; NaN for an uncoded row
    likely: Array  # the evidence as a whole is strongly against the booked account
    calibration: str
    population: Population

    def suggest(self, rows: Array, allowed: Array, n: int = 3) -> tuple[Array, Array]:
        return suggestions.suggest(self.population, rows, allowed, n)


def assess(population: Population) -> Assessment:
    p = population
    rows = np.flatnonzero(p.audited)
    booked = p.account[rows]
    risk = np.full(len(rows), np.nan)
    if (booked >= 0).any():
        chance = suggestions.chances([f.codes for f in p.features], p.account, p.weight, p.accounts, rows)
        right = chance[np.arange(len(rows)), booked]
        wrong = BASE_RATE * (1 - right) / max(p.accounts - 1, 1)
        risk = np.where(booked >= 0, wrong / (wrong + (1 - BASE_RATE) * right), np.nan).round(4)
    return Assessment(risk, risk >= 0.5, "RISK assumes that 1% of rows are misposted.", p)
