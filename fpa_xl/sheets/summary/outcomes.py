"""The summary's figures that follow the verdicts as they are typed. Each formula comes with today's result."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fpa_xl.core.column import Array, Cell
from fpa_xl.core.grid import Area, letters
from fpa_xl.core.keys import text_of
from fpa_xl.core.money import DECIMALS
from fpa_xl.review.terms import BOOKS_RIGHT, CONFIRMING, PREDICTION_RIGHT, RULE_UNCLEAR
from fpa_xl.sheets.layout.page import Field, Page, column_of, counted
from fpa_xl.sheets.layout.sheet import BarChart, Formula, in_words, literal, plain, quoted, sentence, unit_in
from fpa_xl.sheets.layout.styles import BLUE, ORANGE
from fpa_xl.sheets.review.typed import MOVES_PREFIX, MOVES_TO, OUTCOME
from fpa_xl.sheets.review.writer import ReviewSheet
from fpa_xl.sheets.summary.tally import (
    BOOKED,
    CARRIED,
    CURRENCY,
    EXPECTED,
    FOREIGN,
    MAIN,
    MONTH,
    NET,
    OF_ACCOUNT,
    SIZE,
    SUBJECT,
    Tally,
)

HIDDEN = dict(zip("IJKL", range(8, 12)))  # the columns to the right of the page
LARGEST = 4  # net effects on the first page
LARGEST_ROWS = LARGEST + 2  # with the headings, and a line for the rest
GROWTH = 30  # characters that a sentence of sums may gain
LONGEST_CRITERION = 125  # characters, so that it stays within Excel's 255 when every one is escaped
ELSEWHERE = "Other accounts named in the review"
NOTHING_TO_MOVE = "No amount is waiting to be moved to another account."

Where = Mapping[str, int]  # by hidden column, the number that a line must have there


class Split(NamedTuple):
    """Rows or money on the review, by what has become of them."""

    confirmed: Formula
    open: Formula  # with no verdict, queried, or under a rule that is unclear
    cleared: Formula


class Sums:
    """Over the review's lines. `of` is the hidden column to add up, or None to count lines."""

    def __init__(self, tally: Tally, review: ReviewSheet) -> None:
        self.tally = tally
        # The review's columns end at its last line: some programs would walk a million rows of a whole one.
        name, last = quoted(review.sheet.name), len(tally.work.lines) + 1
        self._cells = {one: f"{name}!${letters(at)}$1:${letters(at)}${last}" for at, one in enumerate(review.headings)}
        self.size = SIZE if tally.has_amounts else None
        verdicts = {place: text_of(line.verdict) for place, line in enumerate(tally.work.lines) if line.verdict != ""}
        self._decided = np.array(list(verdicts), int)  # few, so that a sum for each account stays cheap
        self._verdict = np.array(list(verdicts.values()), object)

    def listed(self, of: str | None, where: Where) -> float:
        """Whatever the verdict, so no typing changes it."""
        return self._total(of, where, np.arange(len(self.tally.work.rows)))

    def decided(self, of: str | None, where: Where, *verdicts: str) -> Formula:
        value = self._total(of, where, self._decided[np.isin(self._verdict, verdicts)])
        return Formula("+".join(self._text(of, where, OUTCOME, literal(verdict)) for verdict in verdicts), value)

    def split(self, of: str | None, where: Where, confirming: Sequence[str] = CONFIRMING) -> Split:
        listed = self.listed(of, where)
        wrong, right = self.decided(of, where, *confirming), self.decided(of, where, BOOKS_RIGHT)
        rest = Formula(f"ROUND({listed}-({wrong.text}+{right.text}),2)", round(listed - wrong.value - right.value, 2))
        return Split(confirmed=wrong, open=rest, cleared=right)

    def net_effect(self, currency: int, account: int, criteria: Iterable[str]) -> Formula:
        """What the confirmed errors bring to an account, less what they take from it.

        `criteria` are the cells that hold `_moving_to` for each way of writing the account.
        """
        into = "+".join(self._text(NET, {CURRENCY: currency}, MOVES_TO, cell) for cell in criteria)
        out = self._text(NET, {BOOKED: account, CURRENCY: currency}, MOVES_TO, literal(f"{MOVES_PREFIX}*"))
        fixed = self.tally.fixed_effects[currency, account] / 100
        text = f"ROUND({into}-{out}{f'{fixed:+.2f}' if fixed else ''},2)"
        return Formula(text, self.tally.effects[currency, account] / 100)

    def _total(self, of: str | None, where: Where, lines: Array) -> float:
        for heading, wanted in where.items():
            lines = lines[self.tally.columns[heading][lines] == wanted]
        return round(float(self.tally.columns[of][lines].sum()), DECIMALS) if of else len(lines)

    def _text(self, of: str | None, where: Where, typed: str, criterion: str) -> str:
        tests = ",".join(f"{self._cells[heading]},{wanted}" for heading, wanted in {typed: criterion, **where}.items())
        return f"SUMIFS({self._cells[of]},{tests})" if of else f"COUNTIFS({tests})"


def headline(page: Page, sums: Sums) -> None:
    """The result for the account: in money of the main currency, or in rows where there are no amounts."""
    about = {SUBJECT: OF_ACCOUNT}
    if not sums.listed(None, about):
        return page.text("No row's account is questioned.", "headline")
    page.hide(sums.tally.currencies[:1], page.row, HIDDEN["I"])
    unit = unit_in(f"I{page.row + 1}", sums.tally.currencies[0]) if sums.size else ""
    main = about | {CURRENCY: MAIN}
    confirmed, still_open, _ = sums.split(sums.size, main)
    cleared, carried = (sums.decided(sums.size, main | {CARRIED: flag}, BOOKS_RIGHT) for flag in (0, 1))
    lead = "Confirmed in the wrong account" if sums.size else "Rows confirmed in the wrong account"
    figures = {lead: confirmed, " Open": still_open, " Cleared": cleared}
    figures |= {" Cleared by earlier verdicts": carried} if carried.value else {}
    parts: list[str | Formula] = []
    for label, figure in figures.items():
        parts += [f"{label}: ", unit, in_words(figure, 2 if sums.size else 0), "."]
    if listed := int(sums.listed(None, about | {FOREIGN: 1})):
        confirmed = in_words(sums.decided(None, about | {FOREIGN: 1}, *CONFIRMING))
        parts += [" Confirmed in other currencies: ", confirmed, f" of {counted(listed, 'row')}."]
    said = sentence(*parts)
    return page.text(said, "headline", longest=len(said.value) + GROWTH)


def by_subject(page: Page, sums: Sums, every_currency: bool) -> None:
    """A line for the account, each other audited column and each alert; in the main currency and the rest, or each."""
    names = sums.tally.currencies
    units = [({CURRENCY: n}, name or ("no currency" if len(names) > 1 else "")) for n, name in enumerate(names, 1)]
    if not every_currency:
        units[1:] = [({FOREIGN: 1}, "other currencies")]
    lines = []
    for label, where, confirming in _subjects(sums, units):
        rows, money = (sums.split(of, where, confirming) for of in (None, SIZE))
        # Several currencies have no sum.
        figures = (cell for pair in zip(rows, money if CURRENCY in where else [""] * len(money)) for cell in pair)
        lines.append((label, sums.listed(None, where), *figures))
    if lines:
        labels, listed, *columns = zip(*lines)
        fields = [Field("Questioned", labels, "wrapped"), Field("Rows listed", listed, "count")]
        for state, counts, amounts in zip(Split._fields, columns[::2], columns[1::2]):
            fields.append(Field(f"{state.capitalize()} rows", counts, "count"))
            fields += [Field(f"{state.capitalize()} amount", amounts, "money")] if sums.size else []
        page.table(fields)


def _subjects(sums: Sums, units: Sequence[tuple[dict[str, int], str]]) -> Iterator[tuple[str, Where, Sequence[str]]]:
    """Each line's label, its lines of the review, and the verdicts that say that something is wrong."""
    for subject, about in enumerate(sums.tally.subjects, 1):
        confirming = about.verdicts[:1] if about.alert else CONFIRMING
        name = "Account" if subject == OF_ACCOUNT else about.column or about.alert.capitalize()
        for in_unit, unit in units:
            for carried, unseen in enumerate(["", "by earlier verdicts, not looked at"]):
                if sums.listed(None, where := {SUBJECT: subject, CARRIED: carried, **in_unit}):
                    yield ", ".join(filter(None, [name, unit, unseen])), where, confirming


def by_booked_account(page: Page, sums: Sums) -> None:
    """The study's table of review results."""
    listed = np.bincount(sums.tally.columns[BOOKED] * (sums.tally.columns[SUBJECT] == OF_ACCOUNT))[1:]
    order = np.argsort(-listed, kind="stable")[: np.count_nonzero(listed)]
    if not len(order):
        return
    accounts = (order + 1).tolist()
    verdicts = {PREDICTION_RIGHT: CONFIRMING, RULE_UNCLEAR: [RULE_UNCLEAR], BOOKS_RIGHT: [BOOKS_RIGHT]}
    given = {
        heading: [sums.decided(None, {SUBJECT: OF_ACCOUNT, BOOKED: account}, *alike) for account in accounts]
        for heading, alike in verdicts.items()
    }
    still_open = listed[order] - np.sum([[cell.value for cell in cells] for cells in given.values()], axis=0)
    page.section("Review results", "The listed rows by their booked account. A queried row is still open.")
    page.totalled_table(
        [
            Field("Booked account", list(map(sums.tally.shown, accounts)), "wrapped"),
            Field("Flagged", listed[order].tolist(), "count"),
            *(Field(verdict, cells, "count") for verdict, cells in given.items()),
            Field("Still open", [Formula("B{row}-SUM(C{row}:E{row})", rows) for rows in still_open.tolist()], "count"),
        ]
    )


def breakdowns(page: Page, sums: Sums, chart_places: Iterable[Area]) -> None:
    """Their tables here, and their charts in those places."""
    style, unit = ("money", sums.tally.currencies[0]) if sums.size else ("count", "rows")
    for (column, breakdown), place in zip(sums.tally.breakdowns.items(), chart_places):
        bars = [{column: number + 1} for number in range(len(breakdown.labels))]
        confirmed, still_open, cleared = zip(*(sums.split(sums.size, where) for where in bars))
        fields = [
            Field(breakdown.by[0].upper() + breakdown.by[1:], breakdown.labels, "wrapped"),
            Field("Confirmed wrong", confirmed, style),
            # Most open rows are right, and at their full amounts they would dwarf the errors.
            Field("Open, weighted by risk", [sums.split(EXPECTED, where).open for where in bars], "money"),
            Field("Open", still_open, style),
            Field("Cleared", cleared, style),
        ]
        page.section(title := f"By {breakdown.by}{f', in {unit}' if unit else ''}")
        table = page.table(fields)
        series = [(fields[at].heading, column_of(table, at), colour) for at, colour in ((1, ORANGE), (2, BLUE))]
        chart = BarChart(title, column_of(table, 0), series, place, stacked=True, upright=column == MONTH)
        page.sheet.charts.append(chart)


def amounts_by_account(page: Page, sums: Sums, currency: int) -> Area:
    """The table for one currency. Its columns A and E to G have the account, its net, the effect and their sum."""
    tally, first = sums.tally, page.row + 2
    balances = [balance for balance in tally.balances if balance.currency == currency]
    accounts = [tally.shown(one.account) for one in balances]
    figures = [(one.rows, one.debits, one.credits, round(one.debits - one.credits, DECIMALS)) for one in balances]
    effects: list[Cell] = [0] * len(balances)
    if tally.has_accounts_in(currency):
        # A reviewer may type the bare code, or pick the account with its name.
        labels = [tally.accounts.labels[one.account - 1] for one in balances]
        page.hide(list(map(_moving_to, labels)), first - 1, HIDDEN["I"])
        page.hide(list(map(_moving_to, accounts)), first - 1, HIDDEN["J"])
        effects = [
            sums.net_effect(currency, one.account, ["I{row}"] if shown == label else ["I{row}", "J{row}"])
            for one, label, shown in zip(balances, labels, accounts)
        ]
        # She can also name any other account, and the effects must still add up to nothing.
        effects.append(Formula(f"-ROUND(SUM(F{first}:F{first + len(balances) - 1}),2)", 0))
        accounts.append(Formula(f'IF(F{{row}}=0,"","{ELSEWHERE}")'))
        figures.append((0, 0, 0, 0))
    rows, debits, credits, nets = zip(*figures) if figures else [()] * 4
    after = [Formula("E{row}+F{row}", round(net + plain(effect), DECIMALS)) for net, effect in zip(nets, effects)]
    money = {"Debits": debits, "Credits": credits, "Net as booked": nets, "Net effect": effects, "Corrected net": after}
    name = tally.currencies[currency - 1]
    return page.totalled_table(
        [
            Field(f"Account, in {name}" if name else "Account", accounts, "wrapped"),
            Field("Rows", [count or "" for count in rows], "count"),
            *(Field(heading, cells, "net money") for heading, cells in money.items()),
        ]
    )


def _moving_to(account: Cell) -> str:
    """The criterion by which SUMIFS finds the lines that move to an account written so, and no others."""
    text = MOVES_PREFIX + text_of(account)
    return re.sub(r"[*?~]", r"~\g<0>", text[:LONGEST_CRITERION]) + ("*" if len(text) > LONGEST_CRITERION else "")


def largest_effects(page: Page, amounts: Area) -> None:
    """From the main currency's `amounts_by_account`. It takes `LARGEST_ROWS` rows."""

    def cells(letter: str) -> str:
        return f"${letter}${amounts.top + 1}:${letter}${amounts.bottom + 1}"

    values = {letter: page.sheet.values(column_of(amounts, "ABCDEFG".index(letter))) for letter in "AEFG"}
    sizes = np.abs(values["F"])
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
    # Beside the amounts, K has each effect's size, and L its rank from 1, or 0 for no effect.
    ranks = {line: rank for rank, line in enumerate(ranked, 1)}
    rank = f"IF(K{{row}}=0,0,RANK(K{{row}},{cells('K')})+COUNTIF($K${amounts.top + 1}:K{{row}},K{{row}})-1)"
    page.hide([Formula("ABS(F{row})", size) for size in sizes.tolist()], amounts.top, HIDDEN["K"])
    page.hide([Formula(rank, ranks.get(line, 0)) for line in range(len(sizes))], amounts.top, HIDDEN["L"])

    def largest(letter: str) -> Iterator[Formula]:
        for place in range(LARGEST):
            otherwise = NOTHING_TO_MOVE if (letter, place) == ("A", 0) else ""
            text = f"IFERROR(INDEX({cells(letter)},MATCH({place + 1},{cells('L')},0)),{literal(otherwise)})"
            yield Formula(text, values[letter][ranked[place]] if place < len(ranked) else otherwise)

    others = "All other accounts, together"
    rest = [values["F"][line] for line in ranked[LARGEST:]]
    rest_label = Formula(f'IF(MAX({cells("L")})>{LARGEST},"{others}","")', others if rest else "")
    rest_text = f'IF(A{{row}}="","",-ROUND(SUM(G{page.row + 2}:G{page.row + 1 + LARGEST}),2))'
    page.table(
        [
            Field("Account affected", [*largest("A"), rest_label], span=5),
            Field("Net as booked", [*largest("E"), ""], "money"),
            Field("Net effect", [*largest("F"), Formula(rest_text, round(sum(rest), 2) if rest else "")], "money"),
            Field("Corrected net", [*largest("G"), ""], "money"),
        ]
    )
