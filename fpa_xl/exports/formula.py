"""The model as a named LAMBDA over a hidden sheet, for Excel with no add-in.

A formula may be 8,192 characters long and recurse only so far, so the tree lies in cells and the formula only walks
it: one step for each "yes", with no recursion. Inside it an account is its code plus 1, and 0 is none.
`@name` is a parameter of LAMBDA or LET, which a file spells `_xlpm.name`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from fpa_xl.core.column import Cell, Column
from fpa_xl.core.days import date_of, serial
from fpa_xl.core.grid import letters
from fpa_xl.core.keys import text_of
from fpa_xl.errors import Refusal
from fpa_xl.model.features import Feature, band_names
from fpa_xl.model.model import AccountModel
from fpa_xl.model.own_rules import CodedRule
from fpa_xl.model.policy import PUNCTUATION, Pattern
from fpa_xl.reading.roles.roles import Roles
from fpa_xl.sheets.common.marker import FORMULA, marker
from fpa_xl.sheets.layout.sheet import Block, Change, Sheet, quoted

NAME = "FPA_ACCOUNT"
LONGEST = 8192  # characters in a formula
OUT_OF_USE = '_xlfn.LAMBDA(_xlpm.row,"The model now needs more than one row\'s own cells. Export again to see why.")'
ADVICE = "Give one row from its first column on. Its {} feature cells alone will do, if no own rule needs others."
FIRST_DAY = -int(serial(date_of(0)))  # that a sheet can hold
LAST_DAY = 3_000_000  # of a row with no date, which falls under every rule
NO_AMOUNT = -1  # the size of a row with none, which is under every limit
LARGEST = 1e300
OPEN, CLOSE = "⟦", "⟧"  # around a text and a pattern, since SEARCH cannot ask for the start or the end


class _Workings:
    """The hidden sheet that the formula reads, and the steps of its LET."""

    def __init__(self, model: AccountModel, out_sign: int = 0) -> None:
        self.model = model
        self.out_sign = out_sign
        self.sheet = Sheet(FORMULA, [Block(0, 0, [Column.listed([marker(FORMULA)])], ["ledger plain"])], hidden=True)
        self.steps: dict[str, str] = {}  # by name, each after those that it uses
        self._firsts = list(accumulate((len(feature.vocabulary) for feature in model.columns), initial=1))
        self.values = self._firsts[-1]  # more than any value's number

    def number(self, feature: int, code: int) -> int:
        """Every value of every feature has a number of its own, from 1. A value never seen has 0."""
        return self._firsts[feature] + code

    def range(self, cells: Sequence[Cell]) -> str:
        """Lays a list beside the others, and gives its address."""
        at = len(self.sheet.blocks)
        self.sheet.blocks.append(Block(0, at, [Column.listed(cells)], ["ledger plain"]))
        return f"{quoted(FORMULA)}!${letters(at)}$1:${letters(at)}${max(len(cells), 1)}"

    def of_row(self, heading: str) -> str:
        """The row's cell under this heading. A row of features alone is empty in every other column."""
        features, layout = self.model.features, self.model.layout
        alone = f"COLUMNS(@row)={len(features)}"
        if heading in features:
            place = features.index(heading)
            in_ledger = layout.index(heading) if heading in layout else place
            picked = f"INDEX(@row,1,IF({alone},{place + 1},{in_ledger + 1}))"
            return f"IF({alone},@row,{picked})" if len(features) == 1 else picked
        if heading not in layout:
            return '""'
        return f'IF({alone},"",IFERROR(INDEX(@row,1,{layout.index(heading) + 1}),""))'


def sign_of_money_out(roles: Roles) -> int:
    """The sign of a row's amount, less any credit, where money goes out; 0 if those cells do not show it."""
    conventions = roles.conventions
    by_account = conventions.income or conventions.positive or roles.credit_positive
    if roles.side or by_account or any(conventions.negative.values()):
        return 0
    return -1 if conventions.reversed else 1


def asks_direction(model: AccountModel) -> bool:
    return any(rule.stated.direction and not rule.stated.allows for rule in model.own_rules)


def with_formula(change: Change, model: AccountModel, worked_out: Sequence[str] = (), out_sign: int = 0) -> Change:
    """Where a row lacks what is needed, the formula says so rather than answer wrongly.

    That is so with features that are `worked_out`, and with a rule on money in or out but no `out_sign`.
    """
    is_out_of_use = worked_out or asks_direction(model) and not out_sign
    sheet, text = (_Workings(model).sheet, OUT_OF_USE) if is_out_of_use else _formula(model, out_sign)
    return replace(change, sheets=[*change.sheets, sheet], names={**change.names, NAME: text})


def _formula(model: AccountModel, out_sign: int) -> tuple[Sheet, str]:
    """The sheet, and the name's formula as a file spells it."""
    work = _Workings(model.with_tree(), out_sign)
    work.steps |= _value_steps(work) | _tree_steps(work)
    work.steps["account"] = _account(work)
    label = f'IF(@account>0,INDEX({work.range(model.accounts.labels)},@account),"")'
    body = f"_xlfn.LET({','.join(f'@{name},{text}' for name, text in work.steps.items())},{label})"

    size = len(model.columns)
    needed = [model.layout.index(name) + 1 for name in headings_needed(model) if name in model.layout]
    alone = f"COLUMNS(@row)={size}," if set(headings_needed(model)) <= set(model.features) else ""
    fits = f"AND(ROWS(@row)=1,OR({alone}COLUMNS(@row)>={max([size, *needed])}))"
    text = f'_xlfn.LAMBDA(@row,IF({fits},IF(COUNTA(@row)=0,"",{body}),"{ADVICE.format(size)}"))'
    if len(text.replace("_xlfn.", "").replace("@", "")) > LONGEST:
        raise Refusal(
            f"With {size} features the formula would pass Excel's {LONGEST:,} characters. Use fewer features."
        )
    return work.sheet, text.replace("@", "_xlpm.")


def _value_steps(work: _Workings) -> dict[str, str]:
    """`v_n` is the number of the row's value of feature n."""
    features = work.model.columns
    spellings = {
        f"{n}{kind}{text}": work.number(n, code)
        for n, feature in enumerate(features)
        for kind, known in (("=", feature.spellings()), ("#", feature.bare_spellings()))
        for text, code in known.items()
    }
    table = f"{work.range(list(spellings))},{work.range(list(spellings.values()))}"
    exact = f'_xlfn.XLOOKUP(@n&"="&@text,{table},0)'
    as_number = '_xlfn.NUMBERVALUE(IF(@text="","x",@text),"."," ")'
    loose = f'_xlfn.XLOOKUP(@n&"#"&{as_number},{table},0)'
    lookup = f"_xlfn.LET(@text,{_key('@cell')},@found,{exact},IF(@found>0,@found,IFERROR({loose},0)))"
    values = {f"v_{n}": f"@number({n},{_banded(f, work.of_row(f.name))})" for n, f in enumerate(features)}
    return {"number": f"_xlfn.LAMBDA(@n,@cell,{lookup})"} | values


def _banded(feature: Feature, cell: str) -> str:
    if feature.edges is None:
        return cell
    place = "+".join(["1", *(f"(@amount>{text_of(float(edge))})" for edge in feature.edges)])
    names = ",".join(f'"{name}"' for name in band_names(feature.edges))
    return f"_xlfn.LET(@amount,{cell},IF(ISNUMBER(@amount),CHOOSE({place},{names}),@amount))"


def _tree_steps(work: _Workings) -> dict[str, str]:
    """`leaf` is the tree's rule that decides the row, counted from 1, and `usual` its account."""
    tree = work.model.tree
    exceptions = zip(tree.parent[:-1].tolist(), tree.feature[:-1].tolist(), tree.value[:-1].tolist())
    # A rule and a value make one key, which is sorted for a binary search.
    moves = sorted(
        ((parent + 1) * work.values + work.number(feature, value), rule)
        for rule, (parent, feature, value) in enumerate(exceptions, 1)
    )
    table = f"{work.range([0, *(asked for asked, _ in moves)])},{work.range([0, *(rule for _, rule in moves)])}"
    asks = ",".join(f"@ask(@at,@v_{n})" for n in range(len(work.model.columns)))
    depth = max(map(len, tree.conditions()))
    return {
        "ask": f"_xlfn.LAMBDA(@rule,@value,_xlfn.XLOOKUP(@rule*{work.values}+@value,{table},@rule,0,2))",
        "step": f"_xlfn.LAMBDA(@at,MIN({asks}))",
        "leaf": f"{'@step(' * depth}{len(tree)}{')' * depth}",
        "usual": f"INDEX({work.range((tree.account + 1).tolist())},@leaf)",
    }


def _key(cell: str) -> str:
    """As near to `key_of` as Excel's functions come."""
    spaced = f'{cell}&""'
    for space in ("_xlfn.UNICHAR(160)", "CHAR(9)", "CHAR(10)", "CHAR(13)"):
        spaced = f'SUBSTITUTE({spaced},{space}," ")'
    return f"LOWER(TRIM({spaced}))"


class _RuleLine(NamedTuple):
    """A rule has a line for each of its words and each of its accounts."""

    rule: CodedRule
    word: Pattern | None
    account: int


def headings_needed(model: AccountModel) -> list[str]:
    """The columns that a whole ledger row must reach."""
    rules = [rule for rule in model.own_rules if not rule.stated.allows]
    return [
        *model.features,
        *(heading for rule in rules for heading in rule.patterns),
        *(model.texts if any(rule.words for rule in rules) else ()),
        *(model.amounts if any(rule.stated.needs_amount for rule in rules) else ()),
    ]


def _account(work: _Workings) -> str:
    """The formula of the row's account: the tree's, unless an own rule says otherwise.

    Own rules lie in cells, a line each, and the formula tries the row against all lines at once.
    """
    model = work.model
    never = _lines([rule for rule in model.own_rules if rule.stated.never], model)
    always = _lines([rule for rule in model.own_rules if rule.stated.decides], model)[::-1]  # the winner comes last
    account = "@usual"
    if never:
        work.steps["never"] = _fits(work, never)
        barred = work.range([line.account + 1 for line in never])
        work.steps["barred"] = f"_xlfn.LAMBDA(@code,SUM(@never*({barred}=@code))>0)"
        second, third = (f"INDEX({work.range((codes + 1).tolist())},@leaf)" for codes in model.substitutes)
        account = f"IF(@barred(@usual),IF(@barred({second}),{third},{second}),@usual)"
    if always:
        fits = _fits(work, always)
        accounts = work.range([line.account + 1 for line in always])
        if never:
            fits = f"_xlfn.MAP({fits},{accounts},_xlfn.LAMBDA(@fit,@target,IF(@fit=0,0,IF(@barred(@target),0,1))))"
        work.steps["own"] = f"MAX({fits}*{work.range(range(1, len(always) + 1))})"
        account = f"IF(@own>0,INDEX({accounts},@own),{account})"
    return account


def _lines(rules: Sequence[CodedRule], model: AccountModel) -> list[_RuleLine]:
    return [
        _RuleLine(rule, word, account)
        for rule in rules
        for word in rule.words or [None]
        for account in np.flatnonzero(rule.covers(model.accounts)).tolist()
    ]


def _fits(work: _Workings, lines: Sequence[_RuleLine]) -> str:
    """A column with 1 for each line that fits the row, and else 0. It adds the steps that it needs."""
    model = work.model
    rules = [line.rule for line in lines]
    tests = [f"({work.range([1] * len(lines))}*1)"]
    for n in sorted({feature for rule in rules for feature in rule.values}):
        wanted = work.range([work.number(n, rule.values[n]) if n in rule.values else 0 for rule in rules])
        tests.append(f"({wanted}*({wanted}-@v_{n})=0)")  # it asks for no value, or for the row's
    if any(math.isfinite(rule.stated.since) for rule in rules):
        work.steps["serial"] = f"IFERROR({work.of_row(model.date)}+0,0)"
        # A date is counted from the workbook's own epoch, which may be 1900 or 1904.
        work.steps["day"] = f"IF(@serial>0,INT(@serial)-DATE(1970,1,1),{LAST_DAY})"
        tests.append(f"({work.range([max(rule.stated.since, FIRST_DAY) for rule in rules])}<=@day)")
    amounts = [work.of_row(heading) for heading in model.amounts] or ['""']
    net = "-".join(f"IFERROR({cell}+0,0)" for cell in amounts)
    if any(rule.stated.limits_amount for rule in rules):
        has_amount = ",".join(f'IF({cell}="",FALSE,ISNUMBER({cell}+0))' for cell in amounts)
        work.steps["size"] = f"IF(OR({has_amount}),ABS({net}),{NO_AMOUNT})"
        least = [max(rule.stated.amount_from, 0) if rule.stated.limits_amount else NO_AMOUNT for rule in rules]
        most = [min(rule.stated.amount_to, LARGEST) for rule in rules]
        tests += [f"({work.range(least)}<=@size)", f"({work.range(most)}>=@size)"]
    if any(rule.stated.direction for rule in rules):
        work.steps["sign"] = f"SIGN({net})"
        wanted = work.range([rule.stated.direction * work.out_sign for rule in rules])
        tests.append(f"({wanted}*({wanted}-@sign)=0)")  # it asks for no sign, or for the row's
    for heading in dict.fromkeys(heading for rule in rules for heading in rule.patterns):
        tests.append(_search(work, [rule.patterns.get(heading) for rule in rules], [_text_step(work, heading)]))
    if any(line.word for line in lines):
        texts = [_words_step(work, heading) for heading in model.texts]
        tests.append(_search(work, [line.word for line in lines], texts))
    return "*".join(tests)


def _text_step(work: _Workings, heading: str) -> str:
    """The step that holds the key of the row's cell."""
    work.steps["folded"] = f'_xlfn.LAMBDA(@cell,SUBSTITUTE(SUBSTITUTE({_key("@cell")},"ß","ss"),"ς","σ"))'
    name = f"t_{[*work.model.own_rules.headings, *work.model.texts].index(heading)}"
    work.steps[name] = f"@folded({work.of_row(heading)})"
    return f"@{name}"


def _words_step(work: _Workings, heading: str) -> str:
    """The step that holds `word_key` of the row's cell."""
    text = _text_step(work, heading)
    name = f"w{text[2:]}"
    if name not in work.steps:
        marks = work.range(list(map(ord, PUNCTUATION)))
        to_space = '_xlfn.LAMBDA(@rest,@mark,SUBSTITUTE(@rest,_xlfn.UNICHAR(@mark)," "))'
        work.steps[name] = f'" "&TRIM(_xlfn.REDUCE({text},{marks},{to_space}))&" "'
    return f"@{name}"


def _search(work: _Workings, patterns: Sequence[Pattern | None], texts: Sequence[str]) -> str:
    """A column with 1 for each pattern that one of the texts fits."""
    typed = ["*".join(re.sub(r"[~*?]", r"~\g<0>", piece) for piece in (p or Pattern("*")).pieces) for p in patterns]
    listed = work.range([f"{OPEN}{pattern}{CLOSE}" for pattern in typed])
    found = ",".join(f'ISNUMBER(SEARCH(@pattern,"{OPEN}"&{text}&"{CLOSE}"))' for text in texts)
    return f"_xlfn.MAP({listed},_xlfn.LAMBDA(@pattern,IF(OR({found}),1,0)))"
