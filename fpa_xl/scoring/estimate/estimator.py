"""P(account | row) for the rows of a period, with the shipped weights adapted to one history."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fpa_xl.core.background import background, in_parallel
from fpa_xl.core.column import Array
from fpa_xl.scoring.estimate.encoding import ACCOUNT_BITS, BUSINESS, EncodedRows
from fpa_xl.scoring.estimate.evidence import pairs_of
from fpa_xl.scoring.estimate.likeness import GroupCounts, Likeness
from fpa_xl.scoring.estimate.network import BATCH, SLIP_WEIGHT, Examples, Weights, chances, fit, shipped

CHUNK_ROWS, CHUNK_CELLS = 2048, 1 << 21  # rows, and rows times accounts, that are scored together
# Adapting: the history's later rows are judged by its earlier ones, as the next period will be by all of them.
ADAPTED_FROM = 120_000  # of the latest rows
LATER = 0.4  # of those
EXAMPLES = 4000  # of the later rows
FEWEST_ROWS = 26  # later rows
FEWEST_OWN_ROWS = 2000  # fewer would be learned by heart, and so vouch for themselves
SHORT = 1500  # so few later rows are asked twice, with other slips
STEPS, PASSES = 125, 12  # so many steps of learning, but no more passes over the examples
ODDEST = 0.007  # of the rows that are their own history
REPEATED = 0.01  # of the later rows get a repeated slip
RATE, DECAY = 2e-3, 3
TRUSTED_BUSINESSES = 400  # among the later rows; fewer move the weights less, since one recoding would sway them

# The slips that are made up to learn from: where one lands, and how often.
KINDS = {
    "any account": 0.19,
    "a common account": 0.19,
    "an account of a row with one feature in common": 0.29,
    "an account of the same party": 0.25,
    "the account of the row before": 0.05,
    "an account that nobody uses": 0.03,
}
TRIES = 3  # to draw an account that is not the right one
LONGEST_RUN = 7
REPEATED_WEIGHT = 10  # of a row with a repeated slip against a single slip, of which every row has one


@dataclass(frozen=True, eq=False)
class Estimate:
    account: Array  # (rows, places) the likeliest first; -1 where there are fewer candidates
    chance: Array  # (rows, places) that it is the right one
    favoured: Array  # (rows,) the chance of the caller's account: in `decide`, an own rule's or the tree's
    slip_odds: Array  # (rows,) how many times more often a slip looks like this row than a right row does

    def take(self, rows: Array) -> "Estimate":
        return Estimate(self.account[rows], self.chance[rows], self.favoured[rows], self.slip_odds[rows])


class Estimator:
    """Counts a history and adapts the weights to it, side by side."""

    def __init__(self, history: EncodedRows, is_own_history: bool) -> None:
        """Rows that are their own history are only adapted to. They are counted as the period."""
        rows = history.take(np.flatnonzero(history.weight))
        with background() as beside:
            weights = beside.submit(_adapted, rows, is_own_history)
            self.history = GroupCounts.of_history(rows.take(slice(0)) if is_own_history else rows)
        self._weights = weights.result()

    def estimate(
        self,
        likeness: Likeness,
        rows: EncodedRows,
        favoured: Array,
        accounts: int,
        places: int,
        is_barred: Callable[[Array, Array], Array],
    ) -> Estimate:
        """Of these rows of the period. `is_barred` says which rows and accounts cannot go together."""
        account = np.full((len(rows), places), -1, np.int32)
        chance = np.zeros((len(rows), places))
        of_favoured, slip_odds = np.zeros((2, len(rows)))

        def score(at: Array) -> None:
            asked = [np.maximum(codes[at], 0) for codes in (rows.account, favoured)]
            pairs = pairs_of(likeness, rows.take(at), asked, accounts)
            pairs = replace(pairs, is_candidate=pairs.is_candidate & ~is_barred(at[pairs.row], pairs.account))
            of_pair, log_odds = chances(self._weights, pairs)
            of_favoured[at], slip_odds[at] = of_pair[pairs.asked[1]], np.exp(log_odds[0])

            ranked = np.argsort(2 * pairs.row - of_pair, kind="stable")
            place = np.arange(len(ranked)) - pairs.row.searchsorted(np.arange(len(at)))[pairs.row]
            kept = (place < places) & pairs.is_candidate[ranked]
            cell = at[pairs.row[kept]], place[kept]
            account[cell], chance[cell] = pairs.account[ranked[kept]], of_pair[ranked[kept]]

        # Rows of one profile share most of the work, so they go in one chunk.
        chunks = 1 + len(rows) // min(CHUNK_ROWS, CHUNK_CELLS // accounts)
        in_parallel(score, np.array_split(rows.profiles().argsort(), chunks))
        return Estimate(account=account, chance=chance, favoured=of_favoured, slip_odds=slip_odds)


def _adapted(rows: EncodedRows, is_own_history: bool) -> Weights:
    rows = rows.in_order().take(slice(-ADAPTED_FROM, None))
    earlier, later = (rows.take(slice(0)), rows) if is_own_history else _earlier_and_later(rows)
    if len(later) < (FEWEST_OWN_ROWS if is_own_history else FEWEST_ROWS):
        return shipped()
    rng, history = np.random.default_rng(0), GroupCounts.of_history(earlier)
    views = (True, is_own_history) * (2 if len(later) < SHORT else 1)  # whether the later rows have accounts
    examples = Examples.joined([examples_of(history, later, coded, EXAMPLES, REPEATED, rng) for coded in views])
    if is_own_history:  # the very slips that are sought are among the examples, and must not be learned as right
        oddness = chances(shipped(), examples.pairs)[1][0] * (examples.weight[0] > 0)
        examples.weight[0, oddness > max(np.quantile(oddness, 1 - ODDEST), 0)] = 0
    size = examples.weight.shape[1]
    draws = rng.integers(size, size=(min(STEPS, size * PASSES // BATCH), BATCH))
    trust = min(len(pd.unique(later.keys(BUSINESS))) / TRUSTED_BUSINESSES, 1)
    return fit(shipped(), shipped(), examples, draws, RATE * trust, DECAY)


def _earlier_and_later(rows: EncodedRows) -> tuple[EncodedRows, EncodedRows]:
    """Of rows in order of date. A row that stands for many postings may be in both."""
    running = rows.weight.cumsum()
    if len(np.unique(rows.day)) > 1:
        later = np.clip(running - np.ceil((1 - LATER) * rows.weight.sum()), 0, rows.weight)
    else:  # dates do not tell earlier from later, so the same share is taken all along
        later = np.diff(np.floor(LATER * running), prepend=0)
    first, second = (replace(rows, weight=part).take(np.flatnonzero(part)) for part in (rows.weight - later, later))
    return first, second


def examples_of(
    history: GroupCounts, period: EncodedRows, is_coded: bool, size: int, repeated: float, rng: np.random.Generator
) -> Examples:
    """Up to `size` of the period's rows, which are in order of date. Unless `is_coded`, they cannot see each other.

    About the share `repeated` of them get a slip that is repeated on like rows, which then vouch for each other.
    """
    pool = history.rows if len(history.rows) else period
    unused = int(max(pool.account.max(), period.account.max())) + 1
    right = period.account
    business = pd.factorize(period.keys(BUSINESS))[0]
    readiness = period.weight / np.sqrt(np.bincount(business)[business])  # so that no one business is all the lesson
    at = np.sort(np.argsort(rng.exponential(size=len(period)) / readiness)[:size])
    rows, first = _runs(period, repeated * is_coded, rng)
    slipped, wrong = np.union1d(at, first), right.copy()
    wrong[slipped] = _wrong_accounts(period, slipped, pool, unused, rng)
    wrong[rows] = wrong[first]
    is_repeated = np.zeros(len(period), bool)
    is_repeated[rows] = wrong[rows] != right[rows]
    seen = replace(period, account=np.where(is_repeated, wrong, right)) if is_coded else period.uncoded()
    pairs = pairs_of(Likeness(history, GroupCounts.of_period(seen)), seen.take(at), [right[at], wrong[at]], unused + 1)
    slip_weight = SLIP_WEIGHT * (wrong != right) * np.where(is_repeated, REPEATED_WEIGHT, 1)
    return Examples(pairs, np.array([~is_repeated, slip_weight])[:, at])


def _wrong_accounts(
    period: EncodedRows, rows: Array, pool: EncodedRows, unused: int, rng: np.random.Generator
) -> Array:
    """A slip for each of these rows, to an account of the `pool`. It is the row's own where no other was found."""
    # Each value of each feature, with its row's account in the lowest bits.
    pooled = np.sort(pool.features.view(np.int64) & ~ACCOUNT_BITS | pool.account[:, None], axis=None)

    def sharing(value: Array) -> Array:
        lowest = value.view(np.int64) & ~ACCOUNT_BITS
        first, end = pooled.searchsorted(lowest), pooled.searchsorted(lowest | ACCOUNT_BITS)
        drawn = first + rng.integers(np.maximum(end - first, 1))
        return np.asarray(pooled[np.where(end > first, drawn, 0)] & ACCOUNT_BITS)

    wrong = period.account.copy()
    for _ in range(TRIES):
        at = rows[wrong[rows] == period.account[rows]]
        by_kind = [
            rng.choice(np.flatnonzero(np.bincount(pool.account)), len(at)),
            rng.choice(pool.account, len(at)),
            sharing(period.features[at, rng.integers(period.features.shape[1], size=len(at))]),
            sharing(period.features[at, 0]),
            period.account[at - 1],
            np.full(len(at), unused),
        ]
        wrong[at] = np.choose(rng.choice(len(KINDS), len(at), p=list(KINDS.values())), by_kind)
    return wrong[rows]


def _runs(rows: EncodedRows, share: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """Runs of rows that follow each other in one business and account: each of those rows, and its run's first."""
    voucher = np.where(rows.voucher >= 0, pd.factorize(rows.voucher)[0], 0)
    voucher *= voucher % 3 == 0  # on a third of the vouchers, a run keeps to its voucher
    habit = rows.keys(BUSINESS) + rows.account + voucher
    order = np.argsort(habit, kind="stable")
    first = np.flatnonzero(rng.random(len(rows)) < share * 2 / LONGEST_RUN)
    length = 1 + rng.geometric(2.5 / LONGEST_RUN, len(first))
    run, step = np.nonzero(np.arange(LONGEST_RUN) < length[:, None])
    row, first_row = order[np.minimum(first[run] + step, len(rows) - 1)], order[first[run]]
    is_like = (habit[row] == habit[first_row]) & (rows.weight[row] == 1)
    return row[is_like], first_row[is_like]
