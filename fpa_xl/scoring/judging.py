"""From the estimate of P(account | row) to each row's predicted account, CONFIDENCE, RISK and finding."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array
from fpa_xl.core.groups import first_rows
from fpa_xl.model.precedent import CHANGED_ROWS, CHANGED_SHARE, is_practice, is_settled
from fpa_xl.scoring.estimate.encoding import BUSINESS, EncodedRows
from fpa_xl.scoring.estimate.estimator import Estimate
from fpa_xl.scoring.estimate.likeness import GroupCounts, Likeness, LikeRows
from fpa_xl.scoring.estimate.scorer import Batch
from fpa_xl.scoring.findings import GUESS, LIKELY_FROM, WITNESSES, Finding
from fpa_xl.scoring.situations import Situations

BASE_RATE = 0.01  # of rows that are taken to be misposted
COUNTER_RATE = 0.002  # the same of counter lines, which a program usually posts
MISTYPED_ODDS = 1000  # of four-digit codes, about one in so many is by chance one keystroke from the right account
HIGHEST_RISK, SUREST = 0.9999, 0.99  # only an own rule is certain
SUREST_OF_STRANGER = 0.85  # of a party never seen: British Telecom only sounds like British Gas
CAUTION = 0.88  # shrinks the log odds of a sure prediction: the next period strays further than the history did
DECIMALS = 4
ROUTINE_ROWS = 30  # of a business in the history, all in one account
CLOSE = 0.6  # the tree's account is close if its chance is at least this share of the likeliest account's
ALIKE = 0.85  # of two names' letters: one slip in seven letters passes
# An account is in accepted use when it has so many of a business's rows in the history, and so large a share.
ACCEPTED_ROWS = 2
ACCEPTED_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Decided:
    """What is said of a batch. The arrays are by row."""

    finding: Array
    risk: Array  # NaN where there is none
    account: Array  # (rows, places) the predicted account, and then the other suggestions; -1 where there are fewer
    confidence: Array  # (rows, places) NaN where there is no account
    mistyped: Array  # the account of which the booked one seems a mistyping, or -1


def decide(batch: Batch, situations: Situations, tree_only: bool, places: int) -> Decided:
    """Each row's predicted account, suggestions (`places` accounts in all), RISK and finding.

    An own rule predicts; else the tree, where it has grounds; else the estimate. RISK comes from the estimate, unless
    an own rule or a chart change settles it. Below, `at` is each row's situation, and not its place as in `batch.at`.
    `business` counts the rows of each row's business: `past` in the history, and `present` the period's others.
    """
    at = situations.of_row[batch.at]
    proposed = situations.predicted if tree_only else situations.on_known_ground
    booked, by_tree = situations.booked[at], proposed[at]
    is_readable = situations.is_readable[batch.at]
    business, every = batch.like(BUSINESS), np.arange(len(at))
    total, in_booked, in_tree = business.past.total, *(business.past.rows_in(every, a) for a in (booked, by_tree))

    def estimated(likeness: Likeness, rows: EncodedRows, at: Array) -> Estimate:
        def is_barred(row: Array, account: Array) -> Array:
            return situations.ruling.barred(at[row], account)

        accounts = len(situations.period.accounts)
        return batch.estimator.estimate(likeness, rows, proposed[at], accounts, places + 1, is_barred)

    chosen, stand_in = _stand_ins(batch.rows, at, is_routine=(total >= ROUTINE_ROWS) & (in_booked == total))
    estimate = estimated(batch.likeness, batch.rows.take(chosen), at[chosen]).take(stand_in)
    mistyped, meant = _mistyped(situations, at, estimate)
    risk = _risk(situations, at, estimate.slip_odds * (1 + MISTYPED_ODDS * meant), batch.is_counter)
    # One or two other rows of the period may be mistakes themselves. Short of a likely slip, the history then predicts.
    is_thin = (business.present.total > 0) & (business.present.total < WITNESSES)
    if len(thin := np.flatnonzero(is_thin & (estimate.account[:, 0] != booked) & (risk < LIKELY_FROM))):
        alone = Likeness(batch.likeness.history, GroupCounts.of_period(batch.rows.take(slice(0))))
        again = estimated(alone, batch.rows.take(thin).uncoded(), at[thin])
        estimate.account[thin], estimate.chance[thin] = again.account, again.chance
        estimate.favoured[thin] = again.favoured

    is_ruled = situations.decided[at]
    has_grounds = _has_grounds(estimate, business, in_tree, situations.model.precedent.goes_by_rule)
    tree_stands = is_ruled | tree_only | batch.is_counter | has_grounds
    best, second = estimate.account[:, 0], estimate.account[:, 1]
    predicted = np.where((tree_stands & (by_tree >= 0)) | (best < 0), by_tree, best)
    # An account that is probably wrong is not also the prediction.
    instead = np.where(best == booked, second, best)
    is_overruled = (predicted == booked) & (risk >= LIKELY_FROM) & (instead >= 0) & (batch.is_counter or not tree_only)
    predicted = np.where(is_readable, np.where(is_overruled, instead, predicted), -1)
    is_stranger = sum(counts.total for counts in batch.like(("party",))) == 0
    surest = np.where(is_stranger, SUREST_OF_STRANGER, SUREST)
    account, confidence = _suggestions(estimate, predicted, by_tree, is_ruled, surest)
    risk = np.where(is_readable, risk, np.nan)
    finding = _findings(batch, situations, business, predicted, confidence[:, 0], risk)
    return Decided(finding, risk, account[:, :places], confidence[:, :places], mistyped)


def _findings(
    batch: Batch, situations: Situations, business: LikeRows, predicted: Array, confidence: Array, risk: Array
) -> Array:
    """(rows,) each row's finding. The other rows of its business are counted `before`, in the history, and `now`."""
    at, every = situations.of_row[batch.at], np.arange(len(batch.at))
    booked = situations.booked[at]
    before, now = (counts.total for counts in business)
    before_in_booked, now_in_booked = (counts.rows_in(every, booked) for counts in business)
    agrees = (predicted == booked) | (predicted < 0)
    has_moved = now_in_booked + 1 >= np.maximum(CHANGED_ROWS, CHANGED_SHARE * (now + 1))
    # An auditor's standard of proof, whatever the risk: enough rows speak against the account, and it is not in use.
    is_thin = (before + now > 0) & (before + now - before_in_booked - now_in_booked < WITNESSES)
    is_accepted = before_in_booked >= np.maximum(ACCEPTED_ROWS, ACCEPTED_SHARE * before)
    # A guess that happens to match the books is no assurance, nor is one that the business's other rows all deny.
    is_doubtful = (confidence < GUESS) | (now > 0) & (now_in_booked == 0)
    # The first that fits a row is its finding.
    rules = [
        (Finding.UNREADABLE, ~situations.is_readable[batch.at]),
        (Finding.UNCODED, booked < 0),
        (Finding.BREAKS_RULE, situations.breaks_rule[at]),
        (Finding.AGREES, situations.allowed[at]),
        (Finding.NEW_ACCOUNT, (situations.unused | situations.outside_chart)[at]),
        (Finding.NEW_BUSINESS, agrees & (before == 0) & is_doubtful & (not batch.is_counter)),
        (Finding.AGREES, agrees),
        (Finding.CHANGED, is_settled(business.past.rows_in(every, predicted), before) & has_moved),
        (Finding.LIKELY, (risk >= LIKELY_FROM) & ~is_thin & ~is_accepted),
        (Finding.UNCLEAR, is_practice(before_in_booked, before)),
        (Finding.NEW_BUSINESS, before == 0),
        (Finding.THIN, before < WITNESSES),
    ]
    return np.select([fits for _, fits in rules], [np.int8(finding) for finding, _ in rules], np.int8(Finding.DEPARTS))


def _stand_ins(rows: EncodedRows, situation: Array, is_routine: Array) -> tuple[Array, Array]:
    """The rows to estimate, and for each row the place among them of the one that stands for it.

    A row that is booked as its business always was is in little doubt, so one stands for all of about its amount.
    """
    kind = rows.profiles() + rows.part("band") + (situation.astype(np.int64) << 16)
    by_content = np.argsort(rows.part("amount") + rows.part("day"))  # so that a sheet's order does not choose
    number, distinct = pd.factorize(np.where(is_routine, kind, np.arange(len(rows))))
    return by_content[first_rows(number[by_content], len(distinct))], number


def _has_grounds(estimate: Estimate, business: LikeRows, in_tree: Array, goes_by_rule: bool) -> Array:
    """(rows,) whether the tree's account stands against the estimate. `in_tree` is the business's past rows in it.

    It must be the business's usual account. Besides, the business must be settled there, or the history must have
    hardly any strays (`goes_by_rule`), or the estimate must find the account nearly as likely as its best.
    """
    is_usual = (in_tree > 0) & (in_tree >= business.past.most - (business.past.own is not None))
    is_close = estimate.favoured >= CLOSE * estimate.chance[:, 0]
    return np.asarray(is_usual & (is_settled(in_tree, business.past.total) | goes_by_rule | is_close))


def _mistyped(situations: Situations, at: Array, estimate: Estimate) -> tuple[Array, Array]:
    """(rows,) each: the candidate of which an unused account seems a mistyping, or -1; and its chance, or 0."""
    keys = situations.period.accounts.keys
    seems = cache(lambda typed, meant: meant >= 0 and is_mistyped(keys[typed], keys[meant]))
    account, chance = np.full(len(at), -1), np.zeros(len(at))
    rows = np.flatnonzero(situations.unused[at] & (situations.booked[at] >= 0))
    typed = situations.booked[at[rows]].tolist()
    for place in (1, 0):
        found = rows[np.fromiter(map(seems, typed, estimate.account[rows, place].tolist()), bool, len(rows))]
        account[found], chance[found] = estimate.account[found, place], estimate.chance[found, place]
    return account, chance


def _risk(situations: Situations, at: Array, slip_odds: Array, is_counter: bool) -> Array:
    """(rows,) by Bayes' rule, unless the user has laid the matter down."""
    odds = slip_odds * (COUNTER_RATE if is_counter else BASE_RATE)
    # Raise high odds, up to threefold: some of the oddest rows that were learned as right were undetected slips.
    odds *= 1 + 2 * odds / (1 + odds)
    risk = np.minimum(odds / (1 + odds), HIGHEST_RISK).round(DECIMALS)
    # Where a "never" rule forbids the usual account, precedent says nothing against another.
    usual_barred = situations.ruling.barred(slice(None), situations.usual)
    # The first that fits a row gives its risk.
    cases = [situations.booked < 0, situations.breaks_rule, situations.allowed, usual_barred]
    return np.select([fits[at] for fits in cases], [np.nan, 1, 0, np.minimum(risk, BASE_RATE)], risk)


def _suggestions(
    estimate: Estimate, predicted: Array, by_tree: Array, is_ruled: Array, surest: Array
) -> tuple[Array, Array]:
    """`Decided.account` and `Decided.confidence`. An own rule's account stands alone."""
    is_predicted = estimate.account == predicted[:, None]
    chance = np.where(predicted == by_tree, estimate.favoured, (estimate.chance * is_predicted).sum(axis=1))
    others = np.argsort(is_predicted, axis=1, kind="stable")[:, :-1]
    account = np.column_stack([predicted, np.take_along_axis(estimate.account, others, axis=1)])
    odds_for, odds_against = chance**CAUTION, (1 - chance) ** CAUTION
    chance = np.minimum(chance, odds_for / (odds_for + odds_against))
    confidence = np.column_stack([np.minimum(chance, surest), np.take_along_axis(estimate.chance, others, axis=1)])
    account[is_ruled | (predicted < 0), 1:] = -1
    confidence[is_ruled, 0] = 1
    return account, np.where(account >= 0, confidence, np.nan)


def is_mistyped(typed: str, meant: str) -> bool:
    """7450 for 7540, 66011 for 6601, or "stationary" for "stationery". 6602 for 6601 is not: so new codes are made."""
    typed_digits, meant_digits = ("".join(filter(str.isdecimal, key)) for key in (typed, meant))
    if typed_digits == meant_digits:
        return typed != meant and SequenceMatcher(None, *_differing_words(typed, meant)).ratio() >= ALIKE
    places = range(len(meant))
    swapped = (meant[:n] + meant[n + 1 : n + 2] + meant[n] + meant[n + 2 :] for n in places)
    dropped = (meant[:n] + meant[n + 1 :] for n in places)
    doubled = (meant[: n + 1] + meant[n:] for n in places)
    return typed in {*swapped, *dropped, *doubled}


def _differing_words(one: str, other: str) -> tuple[str, str]:
    """So that a long common path, as in "Expenses:Office:Rent", does not make two names alike."""
    first, second = ("".join(c if c.isalnum() else " " for c in name).split() for name in (one, other))
    return "".join(word for word in first if word not in second), "".join(word for word in second if word not in first)
