"""The reason for each row's predicted account, in the row's own values and with counts that an accountant can check."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Column
from fpa_xl.core.groups import first_rows, group
from fpa_xl.core.keys import text_of
from fpa_xl.scoring.estimate.encoding import BUSINESS, FEATURES, Encoder, Grouping, TextColumn, is_telling
from fpa_xl.scoring.estimate.likeness import EVERY_ROW
from fpa_xl.scoring.estimate.scorer import Batch
from fpa_xl.scoring.findings import GUESS, NOTABLE_RISK, WITNESSES, Finding
from fpa_xl.scoring.judging import Decided
from fpa_xl.scoring.situations import Situations

MOSTLY = 0.7  # the share of like rows from which they "usually" go to an account
NAMED_VALUES = 3  # of a row's features, in one sentence
ONE_SIDED_ROWS = 10  # an account with so many rows, all on one side, makes the other side worth a word
_QUALIFIERS = {"text": "this description", "amount": "this amount", "band": "an amount of about this size"}
# What can be cited, and how much each counts. The plainer to a reader, the more.
CITABLE: dict[Grouping | str, float] = {
    ("party",): 1.25,
    ("business",): 1.2,
    ("party", "second"): 1,
    ("party", "text"): 0.95,
    ("party", "amount"): 0.9,
    ("party", "band"): 0.9,
    ("second",): 0.8,
    ("others",): 0.75,
    ("others", "band"): 0.7,
    "text": 0.85,
    "name": 0.75,
}
IMAGINED_ROWS = 2.5  # against every group, so that a few rows say less than many
OF_PERIOD = 0.7  # the period's other rows count for less, since nobody has checked them
LEAST_SHARE = 0.5  # of rows of other parties, below which they do not speak for an account
LEAST_LIFT = 1.5  # and they must favour it so much more than all rows do


class _Citation(NamedTuple):
    """The like rows that a reason counts."""

    kind: int  # its place in CITABLE; -1 where there is nothing to go by
    term: int  # in a bag: the word's place in its wording's terms
    is_of_period: int  # or else of the history
    total: int
    in_predicted: int
    in_booked: int
    in_commonest: int


class _Case(NamedTuple):
    """All that a reason depends on besides its `Citation`. No case of the review: `reasons` fills it by position."""

    situation: int
    finding: int
    predicted: int
    mistyped: int
    is_guess: int
    is_ordinary: int  # it agrees, at a low risk
    now: int  # for a changed practice: the business's rows in the period, and those in the booked account
    moved: int
    is_new_party: int
    odd_side: int  # 1 for a debit and -1 for a credit, on an account that never had one; else 0


def reasons(batch: Batch, situations: Situations, decided: Decided, encoder: Encoder) -> Column:
    """Rows that differ in nothing that a reason can cite are looked up once, and each sentence is written once."""
    rows, finding, predicted = batch.rows, decided.finding, decided.account[:, 0]
    is_ordinary = (finding == Finding.AGREES) & (decided.risk < NOTABLE_RISK)
    is_guess = decided.confidence[:, 0] < GUESS
    table = [situations.of_row[batch.at], finding, predicted, decided.mistyped, is_guess, is_ordinary]
    table = [values.astype(np.int64) for values in table]
    content = rows.profiles() + rows.part("band") + rows.part("amount") * ~is_ordinary
    alike, size = group([*table, pd.factorize(content)[0]])
    first = first_rows(alike, size)
    some, predicted = batch.take(first), predicted[first]
    present = some.like(BUSINESS).present
    now_and_moved = np.array([present.total, present.rows_in(np.arange(size), some.rows.account)], np.int64) + 1
    now_and_moved *= finding[first] == Finding.CHANGED
    is_new_party = some.rows.is_filled[:, 0] & (some.like(("party",)).past.total == 0)
    cases = np.array([*(values[first] for values in table), *now_and_moved, is_new_party, _odd_side(some, predicted)])
    citations = _cite(some, predicted, is_ordinary[first], encoder.parties is not None)

    sentence, size = group([*cases, *citations])
    first = first_rows(sentence, size)
    write = _Writer(batch, situations, encoder).reason
    distinct = zip(cases.T[first].tolist(), citations.T[first].tolist())
    written = Column(sentence[alike], [write(_Case(*case), _Citation(*cited)) for case, cited in distinct])
    unreadable = np.flatnonzero(finding == Finding.UNREADABLE)
    return written.put(unreadable, situations.period.ledger.problem.take(batch.at[unreadable]))


def _odd_side(batch: Batch, predicted: Array) -> Array:
    every, booked = np.arange(len(batch.rows)), batch.rows.account
    in_account, on_this_side = (batch.like(by).past.rows_in(every, booked) for by in (EVERY_ROW, ("side",)))
    amounts = batch.likeness.history.rows.amount
    is_known = np.isnan(amounts).sum() <= len(amounts) / ONE_SIDED_ROWS  # a stored model may hold no amounts
    is_odd = is_known & (predicted != booked) & (in_account >= ONE_SIDED_ROWS) & (on_this_side == 0)
    return np.asarray(np.sign(np.nan_to_num(batch.rows.amount)) * is_odd, np.int64)


class _Writer:
    def __init__(self, batch: Batch, situations: Situations, encoder: Encoder) -> None:
        period, model = situations.period, situations.model
        self._batch, self._situations = batch, situations
        self._chart = period.ledger.chart if period.ledger.chart.has_names else model.chart
        self._accounts = [*(text_of(self._chart.shown(label)) for label in period.accounts.labels), ""]
        self._before = f"in {situations.source}" if situations.source else "elsewhere on this sheet"
        self._names_party = encoder.parties is not None
        # Each business's values, as "Department Sales", or "" for none. The party's name stands alone.
        columns = []
        for n, feature in enumerate(encoder.features):
            place = model.features.index(feature.name)
            heading = "" if self._names_party and n == 0 else f"{feature.name} "
            shown = [f"{heading}{text}" if text else "" for text in map(text_of, period.values[place].labels)]
            columns.append(Column(period.businesses[:, place], shown).cells())
        self._values = list(zip(*columns))
        self._headings = [feature.name for feature in encoder.features]

    def reason(self, case: _Case, cited: _Citation) -> str:
        situations = self._situations
        if situations.retired[case.situation] or situations.own_rule[case.situation] >= 0:
            return self._by_own_rule(case)
        if case.predicted < 0:
            return "Your own rules forbid every account that similar rows went to."
        booked = self._accounts[situations.booked[case.situation]]
        values = self._values[situations.business[case.situation]]
        if self._batch.is_counter and case.is_ordinary:
            return f"This line balances or taxes its voucher, as lines on {booked} usually do."
        evidence = self._evidence(case, cited, values, "" if case.finding == Finding.NEW_ACCOUNT else booked)
        if case.finding == Finding.NEW_ACCOUNT:
            is_outside = situations.outside_chart[case.situation]
            why = "is not an account" if is_outside else f"was not used {self._before}"
            hint = f"Did you mean {self._accounts[case.mistyped]}? " if case.mistyped >= 0 else ""
            return f"{booked} {why}. {hint}{'' if case.is_guess else evidence + '.'}".strip()
        if case.finding == Finding.CHANGED:
            return f"{evidence}, but now {case.moved:,} of {case.now:,} go to {booked}."
        if case.odd_side:
            side = "debit" if case.odd_side > 0 else "credit"
            return f"This is a {side}, and {booked} had none {self._before}. {evidence}."
        if case.finding == Finding.AGREES and not case.is_ordinary:
            return f"{evidence}, but this row is not typical of {booked}."
        if case.finding == Finding.LIKELY and cited.kind < 0:
            return f"This row is not typical of {booked}. {evidence}."
        is_news = case.is_new_party and not (cited.is_of_period and values[0] in evidence)
        return f"{values[0]} is new. {evidence}." if is_news else f"{evidence}."

    def _by_own_rule(self, case: _Case) -> str:
        situations, policy = self._situations, self._situations.model.policy
        code, place = situations.booked[case.situation], situations.own_rule[case.situation]
        booked = self._accounts[code]
        if situations.retired[case.situation]:
            successor = text_of(self._chart.shown(policy.accounts.latest(situations.period.accounts.labels[code])))
            return f"You closed {booked}." if successor == booked else f"You replaced {booked} with {successor}."
        rule = policy.rules[place]
        if rule.never or rule.allows:
            return f"Your own rule {place + 1} {'forbids' if rule.never else 'allows'} {booked} here."
        return f"Your own rule {place + 1} sends this to {self._accounts[case.predicted]}."

    def _evidence(self, case: _Case, cited: _Citation, values: tuple[str, ...], booked: str) -> str:
        predicted = self._accounts[case.predicted]
        if cited.kind < 0:
            upshot = f"it is only a guess that {booked} is right" if predicted == booked else f"{predicted} is a guess"
            return f"There is {'nothing' if case.is_guess else 'little'} to go by, so {upshot}"
        rows = f"{'Lines like this one' if self._batch.is_counter else 'Rows'} {self._likeness(cited, values)}"
        where = "others on this sheet" if cited.is_of_period or not self._situations.source else self._before
        count = f"{cited.in_predicted:,} of {cited.total:,} {where}"
        if cited.total == 1:
            which = "other" if where != self._before else "earlier"
            said = f"The only {which} row {self._likeness(cited, values)} went to {predicted}"
        elif cited.in_predicted >= MOSTLY * cited.total:
            said = f"{rows} {'go' if cited.in_predicted == cited.total else 'usually go'} to {predicted} ({count})"
        elif cited.in_predicted >= max(cited.in_commonest, 2):
            said = f"{rows} go to several accounts, most often to {predicted} ({count})"
        elif case.is_guess:
            return f"{rows} go to several accounts, so {predicted} is only a guess ({count})"
        else:
            said = f"{rows} go to several accounts, and {predicted} fits this one best ({count})"
        if cited.in_predicted < cited.total and booked not in ("", predicted):
            return f"{said}; {f'{cited.in_booked:,}' if cited.in_booked else 'none'} went to {booked}"
        sounds_sure = case.is_new_party or cited.in_predicted >= MOSTLY * cited.total
        has_own_but = case.finding == Finding.CHANGED or case.finding == Finding.AGREES and not case.is_ordinary
        needs_doubt = case.is_guess and sounds_sure and not has_own_but
        return f"{said}, but for this row that is only a guess" if needs_doubt else said

    def _likeness(self, cited: _Citation, values: tuple[str, ...]) -> str:
        """Such as "for Cab Co with Department Sales and an amount of about this size"."""
        by = list(CITABLE)[cited.kind]
        if isinstance(by, str):
            word = getattr(self._batch.rows, by).terms[cited.term]
            return f'that mention "{word}"' if by == "text" else f'with "{word}" in the name'
        party = values[0] if "party" in by or "business" in by else ""
        shared = range(1, len(values)) if "business" in by or "others" in by else [1] if "second" in by else []
        places = [n for n in [*([0] if party and not self._names_party else []), *shared] if values[n]]
        named = [values[n] for n in places]
        if len(places) + bool(party and self._names_party) > NAMED_VALUES:
            named = [f"the same {self._headings[places[0]]}", self._headings[places[1]]]
            named.append(self._headings[places[2]] if len(places) == 3 else f"{len(places) - 2} other columns")
        named += [_QUALIFIERS[part] for part in by if part in _QUALIFIERS]
        listed = " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
        whose = f"for {party}" if self._names_party and party else ""
        return f"{whose} with {listed}".strip() if listed else whose


def _cite(batch: Batch, predicted: Array, is_ordinary: Array, names_party: bool) -> Array:
    """(fields of `_Citation`, rows) the like rows that speak most plainly for each predicted account."""
    rows = batch.rows
    everyone, every = batch.like(EVERY_ROW), np.arange(len(rows))
    in_account = sum(counts.rows_in(every, predicted) for counts in everyone)
    lifted = LEAST_LIFT * in_account / (everyone.past.total + everyone.present.total + 1)
    least_share = lifted.clip(LEAST_SHARE, 0.9)
    is_mismatch = predicted != rows.account
    best = np.zeros(len(rows))
    cited = np.zeros((len(_Citation._fields), len(rows)), np.int64)
    cited[0] = -1
    for kind, (by, worth) in enumerate(CITABLE.items()):
        if by == ("party",) and not names_party:
            worth = CITABLE["second",]
        like = batch.like(by)
        member, term, member_worth = _members(batch, by)
        row = like.row[member]
        may_be_cited = ~is_ordinary[row] if "amount" in by else True  # an ordinary row needs no such detail
        is_own_party = "business" in by or "party" in by
        for is_of_period, counts in enumerate(like):
            total = counts.total[member]
            in_predicted, in_booked = (counts.rows_in(member, account[row]) for account in (predicted, rows.account))
            speaks = may_be_cited & (is_own_party | (in_predicted >= least_share[row] * total))
            # A row or two are cited only where the history has no more, and never for a mere word.
            is_all_there_is = not isinstance(by, str) and (not is_of_period or like.past.total[member] == 0)
            speaks &= (total >= WITNESSES) | is_all_there_is
            lead = np.maximum(in_predicted - in_booked * is_mismatch[row], in_predicted / 4) / (total + IMAGINED_ROWS)
            score = speaks * lead * worth * member_worth * (OF_PERIOD if is_of_period else 1)
            better = np.flatnonzero(score > best[row])
            better = better[np.argsort(score[better], kind="stable")] if isinstance(by, str) else better
            best[row[better]] = score[better]  # of a row's several terms, the best is written last
            counted = (values[better] for values in (total, in_predicted, in_booked, counts.most[member]))
            cited[:, row[better]] = np.broadcast_arrays(kind, term[better], is_of_period, *counted)
    return cited


def _members(batch: Batch, by: Grouping | str) -> tuple[Array, Array, Array | float]:
    """The members that may be cited, their terms, and their worth. What a row lacks is never cited."""
    rows = batch.rows
    if isinstance(by, str):
        wording: TextColumn = getattr(rows, by)
        term = wording.row_terms()[1]
        member = np.flatnonzero(np.fromiter(map(is_telling, wording.terms), bool, len(wording.terms))[term])
        letters = np.fromiter(map(len, wording.terms), float, len(wording.terms))
        return member, term[member], 1 - 0.2 / letters[term[member]]  # of two equal words, the longer says more
    filled = [rows.is_filled[:, FEATURES[part]].any(axis=1) for part in by if part in FEATURES]
    member = np.flatnonzero(np.all(filled, axis=0))
    return member, np.zeros(len(member), int), 1.0
