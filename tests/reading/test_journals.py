"""Double-entry journals, as programs write them, give the lines on which someone chose an account."""

import json

import numpy as np
import pytest

from fpa_xl.reading.parsing import Reading
from fpa_xl.reading.roles.roles import JournalLayout, Roles
from fpa_xl.runs.alignment import parse_as_learned
from fpa_xl.sheets.common.recipe import from_recipe, recipe
from tests.reading.books import (
    NAMES,
    OTHER_NAMES,
    assert_gives_the_bills,
    bills,
    chosen,
    read,
    sides,
    table_in,
    written,
)

HEAD = ["Voucher", "Date", "Supplier", "Description", "Account", "Debit", "Credit"]
ALL_NAMES = NAMES | OTHER_NAMES


def invoice(bill):
    return [(bill.account, bill.net), ("1400", bill.tax), ("2100", -bill.gross)]


def untaxed(bill):
    return [(bill.account, bill.net), ("2100", -bill.net)]


def lines(bill, legs, day=None, number=None, text=None):
    start = [number or f"PI{bill.number}", day or bill.day, bill.supplier, text or bill.text]
    return [[*start, account, *sides(amount)] for account, amount in legs]


def plain(bills, legs=invoice):
    return [HEAD, *(line for bill in bills for line in lines(bill, legs(bill)))]


def with_payments(bills, legs=invoice):
    rows = plain(bills, legs)
    for bill in bills:
        owed, amount = legs(bill)[-1]
        rows += lines(bill, [(owed, -amount), ("1200", amount)], bill.paid, f"BP{bill.number}", "payment")
    return rows


def blanked(rows, columns, kept):
    """These columns stand on one line of each voucher of three."""
    body = [
        ["" if at in columns and n % 3 != kept else c for at, c in enumerate(row)] for n, row in enumerate(rows[1:])
    ]
    return [rows[0], *body]


def without(rows, *columns):
    return [[cell for at, cell in enumerate(row) if at not in columns] for row in rows]


def by_account(rows):
    return [rows[0], *sorted(rows[1:], key=lambda row: row[rows[0].index("Account")])]


def own_accounts(bills):
    """Each supplier has an account, and no column names it."""
    return without(with_payments(bills, lambda b: [*invoice(b)[:2], (f"4100{b.party}", -b.gross)]), 2, 3)


def numbered_by_daybook(bills):
    rows = [["Daybook", *HEAD]]
    for n, bill in enumerate(bills):
        rows += [["AB"[n % 2], *line] for line in lines(bill, invoice(bill), number=str(1 + n % 8 // 2))]
    return [rows[0], *blanked(rows, {3}, 2)[1:]]


def closed_each_month(bills):
    rows = plain(bills, lambda bill: [(bill.account, bill.net), ("1200", -bill.net)])
    for month in range(1, 13):
        own = [bill for bill in bills if bill.day.month == month]
        sums = {account: round(sum(b.net for b in own if b.account == account), 2) for account in NAMES}
        legs = [*((account, -amount) for account, amount in sums.items()), ("3900", sum(sums.values()))]
        rows += [[f"CL{month}", own[0].day.replace(day=28), "", "closing", a, *sides(amount)] for a, amount in legs]
    return rows


def signed_by_account(bills):
    """A report in which a bill adds to payables, and a payment takes off both payables and bank."""
    rows = [["", "Date", "Transaction Type", "Num", "Name", "Memo", "Split", "Amount", "Balance"]]
    entries = [(b, b.day, "Bill", a, b.net) for b in bills for a in (b.account, "2100")]
    entries += [(b, b.paid, "Bill Payment", a, -b.net) for b in bills for a in ("2100", "1200")]
    for account in sorted({entry[3] for entry in entries}):
        own = [entry for entry in entries if entry[3] == account]
        rows += [[ALL_NAMES[account]], ["", "Beginning Balance", *[""] * 6, "10.00"]]
        rows += [["", day, kind, "", b.supplier, b.text, "-Split-", amount, "1.50"] for b, day, kind, _, amount in own]
        rows.append([f"Total for {ALL_NAMES[account]}", *[""] * 6, f"{sum(entry[4] for entry in own):.2f}"])
    return rows


def flagged(bills):
    head = ["Asiento", "Fecha", "Proveedor", "Concepto", "Cuenta", "Importe", "D/H"]
    return [head, *([*row[:5], row[5] or row[6], "D" if row[5] else "H"] for row in plain(bills)[1:])]


def with_voucher_totals(bills):
    rows = [HEAD]
    for bill in bills:
        rows += [*lines(bill, invoice(bill)), ["", "", "", "", "", abs(bill.gross), abs(bill.gross)], []]
    return rows


def with_voucher_headings(bills):
    """The voucher's own row has no account and no amount."""
    rows = [HEAD]
    for bill in bills:
        rows += [lines(bill, invoice(bill))[0][:4], *([""] * 4 + line[4:] for line in lines(bill, invoice(bill)))]
    return rows


LAYOUTS = {
    "plain": plain,
    "no tax": lambda bills: plain(bills, untaxed),
    "with payments": with_payments,
    "no tax, with payments": lambda bills: with_payments(bills, untaxed),
    "sorted by account": lambda bills: by_account(with_payments(bills)),
    "sorted by account, with no number": lambda bills: by_account(without(plain(bills), 0)),
    "heads on the first line": lambda bills: blanked(plain(bills), {0, 1, 2, 3}, 0),
    "a footer where dates stand": lambda bills: [*without(blanked(plain(bills), {0, 1, 2, 3}, 0), 3), ["", "The end"]],
    "heads on the last line": lambda bills: blanked(plain(bills), {0, 1, 2, 3}, 2),
    "no number, heads on the first line": lambda bills: without(blanked(plain(bills), {1, 2, 3}, 0), 0),
    "heads in a row of their own": with_voucher_headings,
    "supplier on the payables line": lambda bills: blanked(plain(bills), {2}, 2),
    "no number, supplier on one line": lambda bills: without(blanked(plain(bills), {2, 3}, 2), 0),
    "numbers start again in each month and daybook": numbered_by_daybook,
    "an account for each supplier": own_accounts,
    "reverse charge": lambda bills: plain(bills, lambda b: [*untaxed(b), ("1400", b.tax), ("2200", -b.tax)]),
    "tax withheld": lambda bills: plain(bills, lambda b: [untaxed(b)[0], ("2300", -b.tax), ("2100", b.tax - b.net)]),
    "two banks": lambda bills: plain(bills, lambda b: [untaxed(b)[0], (f"120{b.number % 3 // 2}", -b.net)]),
    "credits with a minus": lambda bills: [HEAD, *([*r[:6], r[6] and f"-{r[6]}"] for r in plain(bills)[1:])],
    "zeros on the other side": lambda bills: [
        HEAD,
        *([*r[:5], r[5] or "0.00", r[6] or "0.00"] for r in plain(bills)[1:]),
    ],
    "flags": flagged,
    "a total under each voucher": with_voucher_totals,
    "each account signed its own way": signed_by_account,
    "unknown headings": lambda bills: [["Tosite", "Pvm", "Supplier", "Selite", "Tili", "Per", "An"], *plain(bills)[1:]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_bills_and_nets_to_nothing(tmp_path, layout):
    _, parsed = read(tmp_path, LAYOUTS[layout])
    assert_gives_the_bills(parsed)
    assert parsed.amount_total == 0 and len(np.unique(chosen(parsed).voucher)) == 96
    assert not np.isnan(parsed.ledger.day).any()


def test_closing_entries_do_not_make_expenses_counter_accounts(tmp_path):
    roles, _ = read(tmp_path, closed_each_month)
    assert sorted(roles.journal.counters) == ["1200", "3900"]


def test_sales_are_audited_and_receivables_are_not(tmp_path):
    def with_sales(bills):
        rows = with_payments(bills)
        for bill in bills:
            start = [bill.day, f"Buyer {'AB'[bill.party % 2]}", "goods sold"]
            sale = [("1100", bill.gross), ("4000", -bill.net), ("2200", -bill.tax)]
            rows += [[f"SI{bill.number}", *start, account, *sides(amount)] for account, amount in sale]
            receipt = [("1200", bill.gross), ("1100", -bill.gross)]
            rows += [[f"BR{bill.number}", *start, account, *sides(amount)] for account, amount in receipt]
        return rows

    roles, parsed = read(tmp_path, with_sales)
    assert sorted(roles.journal.counters) == ["1100", "1200", "1400", "2100", "2200"]
    assert_gives_the_bills(parsed, others=["4000"])


def test_lines_with_no_party_are_known_by_their_text_and_side(tmp_path):
    def with_depreciation(bills):
        entries = [(bill, account, amount) for bill in bills[::8] for account, amount in (("6900", 50), ("0190", -50))]
        rows = [[f"GJ{b.number}", b.day, "", f"Depreciation {b.day:%m/%y}", a, *sides(n)] for b, a, n in entries]
        return [*plain(bills), *rows]

    ledger = read(tmp_path, with_depreciation)[1].ledger
    known_as = dict(zip(ledger.account.cells(), ledger.features["Supplier"].cells()))
    assert (known_as["6900"], known_as["0190"]) == ("Depreciation (debit)", "Depreciation (credit)")


def test_a_cost_centre_on_one_expense_line_is_not_the_others(tmp_path):
    def split(bills):
        rows = plain(bills, lambda bill: [(bill.account, bill.net), ("6400", 900), ("2100", -bill.net - 900)])
        return [[*HEAD, "Cost centre"], *([*row, "" if n % 3 else "North"] for n, row in enumerate(rows[1:]))]

    assert chosen(read(tmp_path, split)[1]).features["Cost centre"].cells()[:2] == ["North", ""]


def test_accruals_and_their_reversals_are_no_journal(tmp_path):
    def reversed_lines(bills):
        return plain(bills, lambda bill: [(bill.account, bill.net), (bill.account, -bill.net)])

    assert read(tmp_path, reversed_lines)[0].journal is None


def test_a_few_vouchers_that_do_not_balance_change_nothing(tmp_path):
    assert_gives_the_bills(read(tmp_path, lambda bills: [r for n, r in enumerate(plain(bills)) if n % 90 != 2])[1])


def test_the_user_overrules_the_counter_accounts(tmp_path):
    _, parsed = read(tmp_path, plain, counter=["61*"], not_counter=["1400"])
    assert set(chosen(parsed).account.cells()) == {"1400", *NAMES} - {"6100"}
    assert not read(tmp_path, plain, not_counter=["*"])[1].ledger.is_counter().any()


def test_only_some_accounts_keeps_the_vouchers_party(tmp_path):
    _, parsed = read(tmp_path, LAYOUTS["supplier on the payables line"], only={"Account": ["6*"]})
    assert_gives_the_bills(parsed)
    assert parsed.amount_total == round(sum(bill.net for bill in bills(2025)), 2) and parsed.listed.all()


@pytest.mark.parametrize("layout", ["heads on the first line", "flags", "an account for each supplier"])
def test_one_new_voucher_is_read_by_the_stored_recipe(tmp_path, layout):
    roles, whole = read(tmp_path, LAYOUTS[layout])
    stored, reading = from_recipe(json.loads(json.dumps(recipe(roles, Reading()))))
    batch = table_in(written(tmp_path, "new.csv", LAYOUTS[layout](bills(2025)[10:11])))
    ledger = chosen(parse_as_learned(batch, stored, reading, {}, {}))
    assert ledger.amount.tolist() == [bills(2025)[10].net]
    assert ledger.features[roles.party][0] == chosen(whole).features[roles.party][10]


def test_thousands_of_counter_accounts_fit_one_cell():
    roles = Roles("Account", ["Supplier"], journal=JournalLayout(counters={f"41{n:05}": "gross" for n in range(5000)}))
    stored = json.dumps(recipe(roles, Reading()))
    assert len(stored) < 25_000 and from_recipe(json.loads(stored))[0].journal.counters == roles.journal.counters


def test_an_account_under_either_of_two_headings_is_read_as_one(tmp_path):
    def rows(bills):
        lines = [(b, account, amount) for b in bills for account, amount in ((b.account, b.net), ("2100", -b.net))]
        cells = ([b.number, b.supplier, *([a, ""] if n > 0 else ["", a]), *sides(n)] for b, a, n in lines)
        return [["Voucher", "Supplier", "Debit Account", "Credit Account", "Debit", "Credit"], *cells]

    assert_gives_the_bills(read(tmp_path, rows)[1])


def test_headings_that_repeat_beside_a_line_number_are_set_aside(tmp_path):
    def rows(bills):
        head, *lines = plain(bills)
        return [["", *head], *([n, *line] for n, line in enumerate([*lines[:30], head, *lines[30:]]))]

    assert read(tmp_path, rows)[1].postings.sum() == len(plain(bills(2025))) - 1


def test_a_line_number_does_not_make_a_narration_a_posting(tmp_path):
    def rows(bills):
        made = [HEAD[1:]]
        for bill in bills:
            made += [*without(lines(bill, untaxed(bill)), 0), ["", "", f"Being bill {bill.number}"], []]
        return [[n or "", *row] for n, row in enumerate(made)]

    assert read(tmp_path, rows)[1].postings.sum() == 2 * 96


@pytest.mark.parametrize("lines_each", [16, 64])
def test_few_long_vouchers_under_their_own_headings_are_a_journal(tmp_path, lines_each):
    def rows(bills):
        made = [["Journal Entry", *HEAD[1:]]]
        for start in range(0, 192, lines_each):
            own = (bills * 2)[start : start + lines_each]
            number, total = f"PAY/{own[0].day.year}/{start}", round(sum(bill.net for bill in own), 2)
            made += [[f"{number} ({lines_each + 1})"], *lines(own[0], [("2100", -total)], number=number)]
            made += [line for b in own for line in lines(b, [(b.account, b.net)], own[0].day, number)]
        return made

    roles, _ = read(tmp_path, rows)
    assert (roles.id, roles.features, list(roles.counters)) == ("Journal Entry", ["Supplier"], ["2100"])
