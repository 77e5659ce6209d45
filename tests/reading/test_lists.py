"""Bank files, lists and grouped reports give each bill once, as a debit to its account."""

import numpy as np
import pytest

from fpa_xl import Refusal
from fpa_xl.actions import fill, preview
from fpa_xl.errors import Question
from fpa_xl.options import Options
from fpa_xl.reading.parsing import Reading, parse, with_side
from fpa_xl.runs.alignment import align, settle_roles
from fpa_xl.sheets.common.recipe import from_recipe
from fpa_xl.sheets.settings.reader import Settings
from tests.ledgers import write_book
from tests.reading.books import NAMES, assert_gives_the_bills, bills, chosen, read, sides, table_in, written


def listed(headings, cells):
    return lambda bills: [headings.split(","), *(cells(bill) for bill in bills)]


def flag(headings, debit, credit, signed=abs):
    def cells(bill):
        return [bill.day, bill.supplier, bill.name, signed(bill.net), debit if bill.net > 0 else credit]

    return listed(f"Date,Supplier,Account,Amount,{headings}", cells)


def bank_text(bill):
    return f"CARD {bill.number % 977:04} {bill.supplier.upper()} {bill.day:%d%b} REF{bill.number}"


def grouped(section, before=lambda account: [], after=lambda account, total: []):
    def rows(bills):
        made = [["Date", "Ref", "Supplier", "Details", "Debit", "Credit", "Balance"]]
        for account in NAMES:
            own = [bill for bill in bills if bill.account == account]
            made += [section(account), *before(account)]
            made += [
                [b.day, f"R{b.number}", b.supplier, b.text, *sides(b.net), f"{sum(a.net for a in own[: n + 1]):.2f}"]
                for n, b in enumerate(own)
            ]
            made += after(account, f"{sum(bill.net for bill in own):.2f}")
        return made

    return rows


LAYOUTS = {
    "D and C": flag("Type", "D", "C"),
    "Dr and Cr": flag("Dr/Cr", "Dr.", "Cr."),
    "words": flag("Posting", "Debit", "Credit"),
    "only credits marked": flag("D/C", "", "C"),
    "Dutch": flag("Af Bij", "Af", "Bij"),
    "Czech": flag("Strana", "MD", "D"),
    "Chinese": flag("方向", "借", "贷"),
    "ISO 20022": flag("CdtDbtInd", "DBIT", "CRDT"),
    "plus and minus": flag("Sign", "+", "-"),
    "flags beside signs": flag("S/H", "S", "H", signed=float),
    "flags beside a bank's signs": flag("Type", "DEBIT", "CREDIT", signed=lambda net: -net),
    "kinds of document": flag("Document type", "Invoice", "Credit note"),
    "side after the amount": listed(
        "Datum,Empfänger,Kategorie,Betrag",
        lambda b: [b.day, b.supplier, b.name, f"{abs(b.net):.2f} {'S' if b.net > 0 else 'H'}".replace(".", ",")],
    ),
    "money in first": listed(
        "Date,Payee,Money in,Money out,Category", lambda b: [b.day, b.supplier, *sides(-b.net), b.name]
    ),
    "withdrawals and deposits": listed(
        "Date,Description,Withdrawals,Deposits,Balance,Category",
        lambda b: [b.day, bank_text(b), *sides(b.net), b.net + 9000.5, b.name],
    ),
    "unknown words for in and out": listed(
        "Date,Payee,Tulot,Menot,Category", lambda b: [b.day, b.supplier, *sides(-b.net), b.name]
    ),
    "bank text alone": listed("Date,Description,Amount,Category", lambda b: [b.day, bank_text(b), -b.net, b.name]),
    "bank text, coded to accounts": listed(
        "Date,Narrative,Amount,Nominal code", lambda b: [b.day, bank_text(b), -b.net, b.account]
    ),
    "bank text beside a type": listed(
        "Date,Time,Transaction ID,Type,Description,Amount,Balance,Account Name,Account Number,Category",
        lambda b: [
            *(b.day, f"{b.number % 24}:{b.number % 7}0", f"tx_{b.number}", ["POS", "D/D"][b.number % 3 % 2]),
            *(bank_text(b), -b.net, b.net + 9000.5, "Main", "601613-31926819", b.name),
        ],
    ),
    "a card statement": listed("Date,Merchant,Amount,Category", lambda b: [b.day, b.supplier, b.net, b.name]),
    "a budget with groups": listed(
        "Account,Date,Payee,Category Group,Category,Outflow,Inflow,Cleared",
        lambda b: [
            ["Joint", "Mine"][b.number % 3 % 2],
            b.day,
            b.supplier,
            b.account < "63",
            b.name,
            *sides(b.net),
            "y",
        ],
    ),
    "a bank's register with the split": listed(
        "Date,Name,Account,Split,Amount", lambda b: [b.day, b.supplier, "Checking", b.name, -b.net]
    ),
    "a cash book with the other account": listed(
        "Date,Supplier,Account,Contra account,Debit,Credit",
        lambda b: [b.day, b.supplier, "1200", b.account, *sides(-b.net)],
    ),
    "the supplier's account first": listed(
        "Umsatz,Soll/Haben,Konto,Gegenkonto,Datum",
        lambda b: [abs(b.net), "H" if b.net > 0 else "S", f"7000{b.party}", b.account, b.day],
    ),
    "a creditor headed Account": listed(
        "Date,Account,GL code,Net", lambda b: [b.day, f"{b.supplier[:3].upper()}001", b.account, b.net]
    ),
    "a row for each entry, with both its accounts": listed(
        "Date,Description,Debit account,Credit account,Amount",
        lambda b: [b.day, b.supplier, *[b.account, "1200"][:: 1 if b.net > 0 else -1], abs(b.net)],
    ),
    "the amount given for both accounts": listed(
        "日付,借方勘定科目,借方金額,貸方勘定科目,貸方金額,摘要",
        lambda b: [b.day, b.name, b.net, "現金", b.net, b.supplier],
    ),
    "a cash book, whose credits are payments": listed(
        "Date,Payee,Category,Bank Debit,Bank Credit", lambda b: [b.day, b.supplier, b.name, *sides(-b.net)]
    ),
    "a card's local amount": listed(
        "Date,Name,Category,Amount,Currency,Local amount,Local currency",
        lambda b: [b.day, b.supplier, b.name, -b.net, "GBP", *([-b.net, "GBP"] if b.party else [-b.net * 2, "USD"])],
    ),
    "each payee on its own card": listed(
        "Date,Payee,Amount,Category,Account Name", lambda b: [b.day, b.supplier, b.net, b.name, "AB"[b.party % 2]]
    ),
    "an outline": lambda bills: [
        ["Account", "Supplier", "Amount"],
        *(
            ["" if n else account, bill.supplier, bill.net]
            for account in NAMES
            for n, bill in enumerate(bill for bill in bills if bill.account == account)
        ),
    ],
    "a section with several captions": grouped(lambda account: ["N/C:", account, "Name:", NAMES[account]]),
    "a section in the first column": grouped(lambda account: [f"{account} {NAMES[account]}"]),
    "a section as code and name": grouped(lambda account: [account, NAMES[account]]),
    "a section with a caption": grouped(lambda account: ["Account", account, NAMES[account]]),
    "a section among the details": grouped(lambda account: ["", "", "", NAMES[account]]),
    "a section with its balance": grouped(lambda account: ["", "", NAMES[account], "", "", "", "120.50"]),
    "a section with its sums": grouped(
        lambda account: [f"{NAMES[account]} (12)", "", "", "", "99.50", "1.20", "98.30"]
    ),
    "openings and closings": grouped(
        lambda account: [NAMES[account]],
        before=lambda account: [["2025-01-01", "", "", "Balance b/f", "120.50", "", "120.50"]],
        after=lambda account, total: [["", "", "", "Closing Balance", total, "", total], []],
    ),
    "a line number before each section": lambda bills: [
        [n or "", *row] for n, row in enumerate(grouped(lambda account: [f"Account: {account}"])(bills))
    ],
    "words that are spaced out": lambda bills: [
        ["供 应 商", "科    目", "金    额"],
        *([b.supplier, b.account, b.net] for b in bills),
        ["合    计", "", round(sum(b.net for b in bills), 2)],
    ],
    "stars": grouped(lambda account: [account], after=lambda account, total: [["*", "", "", account, total]]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_bills(tmp_path, layout):
    roles, parsed = read(tmp_path, LAYOUTS[layout])
    assert_gives_the_bills(parsed)
    assert roles.journal is None and "Time" not in roles.features and not parsed.notes


def test_a_bank_files_total_is_the_one_that_its_column_adds_up_to(tmp_path):
    _, parsed = read(tmp_path, LAYOUTS["bank text alone"])
    assert parsed.amount_total == -round(sum(bill.net for bill in bills(2025)), 2)
    assert parsed.ledger.texts["Description"][0] == bank_text(bills(2025)[0])


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Invoice,Customer,Account,Amount", lambda b: [f"S{b.number}", b.supplier, f"4{b.account[1:]}", -abs(b.net)]),
        ("Date,Name,Category,Amount", lambda b: [b.day, b.supplier, f"Sales of {b.name}", -abs(b.net)]),
        ("Date,Name,Category,Amount", lambda b: [b.day, b.supplier, f"Sales of {b.name}", abs(b.net)]),
        ("Invoice,Customer,Account,Amount", lambda b: [f"S{b.number}", b.supplier, b.account, abs(b.net)]),
        ("Type,Payee,Account,Amount", lambda b: ["Credit note", b.supplier, b.account, -abs(b.net)]),
        ("Type,Payee,Account,Amount", lambda b: ["Credit note", b.supplier, b.account, abs(b.net)]),
    ],
)
def test_revenue_and_credit_notes_are_credits(tmp_path, headings, cells):
    assert (read(tmp_path, listed(headings, cells))[1].ledger.amount < 0).all()


def test_a_long_list_of_suppliers_that_is_all_negative_is_spending(tmp_path):
    layout = listed("Date,Supplier,Account,Amount", lambda b: [b.day, b.supplier, b.account, -abs(b.net)])
    assert (read(tmp_path, layout)[1].ledger.amount > 0).all()


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Gross,VAT,Net", lambda b: [b.gross, b.tax, b.net]),
        ("Total,Line amount", lambda b: [b.gross + 7, b.net]),
        ("Amount,Side", lambda b: [abs(b.net), "Wn" if b.net > 0 else "Ma"]),
        ("Amount,Dr/Cr", lambda b: [abs(b.net), "" if b.net > 0 else "CR"]),
    ],
)
def test_the_amount_is_the_lines_own_net(tmp_path, headings, cells):
    layout = listed(f"Date,Supplier,Account,{headings}", lambda b: [b.day, b.supplier, b.account, *cells(b)])
    assert_gives_the_bills(read(tmp_path, layout)[1])


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Paid out,Paid in,VAT,Net", lambda b: [*sides(b.gross), abs(b.tax), abs(b.net)]),
        ("Amount,VAT,Net", lambda b: [-b.gross, abs(b.tax), abs(b.net)]),
    ],
)
def test_a_net_with_no_sign_takes_the_side_of_its_gross(tmp_path, headings, cells):
    layout = listed(f"Date,Payee,Category,{headings}", lambda b: [b.day, b.supplier, b.name, *cells(b)])
    assert read(tmp_path, layout)[1].ledger.amount.tolist() == [bill.net for bill in bills(2025)]


@pytest.mark.parametrize(("memo", "audited"), [("from {} to 6900 (A1)", 0), ("toner from stock to use", 96)])
def test_only_a_memo_that_names_its_own_account_is_our_correction(tmp_path, memo, audited):
    def cells(bill):
        said = f"Reclassify {memo.format(bill.account)}" if bill.day.year == 2025 else bill.text
        return [bill.day, bill.supplier, said, bill.account, bill.net]

    assert len(read(tmp_path, listed("Date,Supplier,Details,Account,Amount", cells))[1].ledger) == audited


def test_a_due_date_is_not_the_date(tmp_path):
    layout = listed("Due date,Invoice date,Supplier,Account,Net", lambda b: [b.paid, b.day, b.supplier, b.name, b.net])
    assert read(tmp_path, layout)[0].date == "Invoice date"


def test_a_month_of_refunds_goes_the_way_of_its_history(tmp_path):
    def refunds_this_year(bills):
        return LAYOUTS["a card statement"]([bill for bill in bills if bill.day.year == 2024 or bill.net < 0])

    assert (read(tmp_path, refunds_this_year)[1].ledger.amount < 0).all()


def test_a_batch_of_reversals_is_not_taken_for_debits_written_negative(tmp_path):
    roles, _ = read(tmp_path, LAYOUTS["withdrawals and deposits"])
    rows = [["Description", "Withdrawals", "Deposits", "Category"], *[["OAK", "-5.10", "", "Rent"]] * 20]
    assert (parse(table_in(written(tmp_path, "new.csv", rows)), roles, Reading()).ledger.amount == -5.1).all()


def test_the_user_overrules_the_sign(tmp_path):
    assert read(tmp_path, LAYOUTS["bank text alone"], sign="as written")[1].ledger.amount[0] < 0
    assert read(tmp_path, LAYOUTS["a card statement"], sign="reversed")[1].ledger.amount[0] < 0


@pytest.mark.parametrize(
    ("layout", "answer"),
    [("Dr and Cr", ("", {"Dr.": "debit", "Cr.": "credit"})), ("a bank's register with the split", ("reversed",))],
)
def test_a_recipe_that_has_no_direction_asks_for_it(tmp_path, layout, answer):
    roles, parsed = read(tmp_path, LAYOUTS[layout])
    old = {"account": roles.account, "features": roles.features, "amount": "Amount", "date": "Date"}
    roles, reading = from_recipe({"roles": old, "reading": {}})
    again = parse(table_in(tmp_path / "2025.csv"), roles, reading)
    with pytest.raises(Question, match="a debit or a credit"):
        with_side(again, roles, "")
    assert np.array_equal(with_side(again, roles, *answer).amount, parsed.ledger.amount)


@pytest.mark.parametrize(
    "headings",
    [
        "Amount (GBP),Currency,Amount in currency",
        "Amount £,Currency,Amount",
        "Base amount,Currency,Amount",
        "Amount,Currency,Original amount",
        "Amount,Transaction currency,Value",
        "Amount in local cur.,Curr.,Amount in doc. curr.",
    ],
)
@pytest.mark.parametrize("at_home", ["both", "empty"])
def test_an_amount_goes_with_its_own_currency(tmp_path, headings, at_home):
    def cells(bill):
        foreign = ["JPY", round(bill.net * 190)] if bill.party % 2 else ["GBP", bill.net]
        return [bill.supplier, bill.account, bill.net, *(foreign if bill.party % 2 or at_home == "both" else ["", ""])]

    ledger = read(tmp_path, listed(f"Supplier,Account,{headings}", cells))[1].ledger
    net = bills(2025)[1].net
    assert (ledger.amount[1], ledger.currency[1]) in [(net, ""), (round(net * 190), "JPY")]
    assert ledger.amount[0] == bills(2025)[0].net


def test_a_first_posting_with_gaps_heads_no_section(tmp_path):
    rows = LAYOUTS["D and C"](bills(2025))
    rows[1][:2], rows[1][4] = ["", "One-off Ltd"], ""
    assert table_in(written(tmp_path, "gaps.csv", rows)).open_rows().all()


def test_an_amount_that_is_a_word_gets_a_note(tmp_path):
    layout = listed("Supplier,Account,Amount", lambda b: [b.supplier, b.account, "n/a" if b.party == 1 else b.net])
    assert 'cell C3: the amount "n/a" is taken as none' in read(tmp_path, layout)[1].notes[0]


def test_dates_with_no_year_take_it_from_the_title(tmp_path):
    def batch(bills):
        rows = listed("Belegdatum,Kreditor,Konto,Umsatz", lambda b: [f"{b.day:%d%m}", b.supplier, b.account, b.net])
        return [["Stapel", f"{bills[0].day:%Y}1231"], *rows(bills)]

    assert read(tmp_path, batch)[1].ledger.day.astype("M8[D]").tolist() == [bill.day for bill in bills(2025)]


def test_a_line_with_more_fields_than_headings_is_refused_by_its_number(tmp_path):
    rows = LAYOUTS["a card statement"](bills(2025))
    rows[2][1] = "two\nlines"
    rows[5].append("")
    assert len(table_in(written(tmp_path, "stray.csv", rows)).rows) == 96
    rows[9][1:2] = ["Smith", " Jones"]
    with pytest.raises(Refusal, match="line 11: it has 5 fields, but there are 4 headings"):
        table_in(written(tmp_path, "shifted.csv", rows))


def test_a_column_of_credits_that_stands_apart_and_is_nearly_empty_counts(tmp_path):
    def cells(bill):
        debit, credit = sides(bill.net)
        return [bill.day, bill.supplier, bill.account, debit, "", credit]

    assert_gives_the_bills(read(tmp_path, listed("Date,Supplier,Account,Debit,,Credit", cells))[1])


def test_credits_count_though_the_history_has_none(tmp_path):
    def cells(bill):
        return [bill.supplier, bill.account, *sides(bill.net if bill.day.year == 2025 else abs(bill.net))]

    assert_gives_the_bills(read(tmp_path, listed("Supplier,Account,Debit Amount,Credit Amount", cells))[1])


@pytest.mark.parametrize(
    ("heading", "is_sure"), [("Cost centre", False), ("Standard cost", False), ("Cost type", True)]
)
def test_only_a_type_of_cost_shows_that_a_list_is_of_purchases(tmp_path, heading, is_sure):
    layout = listed(f"Name,Account,Amount,{heading}", lambda b: [b.supplier, b.account, abs(b.net), b.number % 7])
    assert read(tmp_path, layout)[0].conventions.is_sure == is_sure


def test_revenue_beside_capital_is_no_credit(tmp_path):
    def cells(bill):
        return [bill.supplier, bill.name, abs(bill.net), "Revenue" if bill.party else "Capital"]

    assert (read(tmp_path, listed("Supplier,Account,Amount,Type", cells))[1].ledger.amount > 0).all()


def test_one_minus_among_unsigned_invoices_leaves_the_credit_notes_credits(tmp_path):
    def rows(bills):
        made = LAYOUTS["kinds of document"](bills)
        made[1][3] *= -1
        return made

    assert read(tmp_path, rows)[1].ledger.amount[1:].tolist() == [bill.net for bill in bills(2025)[1:]]


def test_a_feed_with_nothing_coded_is_previewed_and_known_by_its_payees(files, tmp_path):
    layout = listed("Date,Description,Amount,Category", lambda b: [b.day, bank_text(b), -b.net, ""])
    assert len(read(tmp_path, layout)[1].ledger.features["Description"].values) == 8
    assert "96 postings" in files.do(preview.run, tmp_path / "2025.csv", Options()).message


def test_a_profit_and_loss_report_has_its_income_as_credits(tmp_path):
    def rows(bills):
        made = [["", "Date", "Name", "Memo", "Amount"]]
        for title, accounts in (("Income", ["6100"]), ("Expenses", list(NAMES)[1:])):
            made.append([title])
            for account in accounts:
                own = (b for b in bills if b.account == account)
                made += [[account], *(["", b.day, b.supplier, b.text, abs(b.net)] for b in own)]
        return made

    ledger = read(tmp_path, rows)[1].ledger
    assert (ledger.amount < 0).tolist() == [account == "6100" for account in ledger.account.cells()]


BANK_FILES = {
    "its own number": ("Date,Type,Account Number,Description,Amount,Balance", "{day},{kind},12345678,{text},{net},1"),
    "its own categories": ("Date,Description,Category,Amount", "{day},{text},Kind {party},{net}"),
    "two cards": ("Date,Description,Card Member,Account #,Amount", "{day},{text},Holder {kind},-6100{card},{net}"),
    "two texts": ("Date,Description 1,Description 2,Amount", "{day},{kind},{text},{net}"),
    "a text headed Reference": ("Date,Reference,Amount", "{day},{text},{net}"),
    "the payee's number": ("Date,Partner Name,Partner Iban,Amount", "{day},{name},DE02100{party}00202051,{net}"),
    "one product": ("Type,Product,Date,Description,Amount", "Type {half},Current,{day},{name},{net}"),
}


def bank_file(form, lines, coded):
    """As the bookkeeper has it: with her own column, of which the first few lines are filled."""
    headings, cells = BANK_FILES[form]
    rows = [[*headings.split(","), "Account"]]
    for n, bill in enumerate(bills(2025)[:lines]):
        said = {"day": bill.day, "name": bill.supplier, "text": bank_text(bill), "net": -bill.net, "party": bill.party}
        said |= {"kind": ["DEB", "DD"][n % 3 % 2], "card": n % 2, "half": bill.party // 2}
        rows.append([*cells.format(**said).split(","), bill.name if n < coded else ""])
    return rows


def read_alone(path):
    roles = settle_roles(align(table := table_in(path), [], {}), Options(), Settings(), has_current=False)
    return parse(table, roles, Reading())


@pytest.mark.parametrize(("lines", "coded"), [(16, 0), (16, 3), (96, 0), (96, 60)])
@pytest.mark.parametrize("form", BANK_FILES)
def test_a_new_clients_bank_file_is_read_by_her_column_and_its_payees(tmp_path, form, lines, coded):
    rows = bank_file(form, lines, coded)
    ledger = read_alone(written(tmp_path, "bank.csv", rows)).ledger
    assert ledger.account.cells() == [row[-1] for row in rows[1:]]
    assert ledger.amount.tolist() == [bill.net for bill in bills(2025)[:lines]]
    assert len(set(ledger.parties().cells())) == 8 and "OAK LETTINGS" in ledger.parties()[0].upper()


def test_an_exports_unused_fields_are_not_taken_for_her_column(tmp_path):
    rows = [["Datum", "Konto", "Lieferant", "Betrag", "Skontokonto", "Anlagekonto"]]
    rows += [[bill.day, 4900 + bill.party % 3, bill.supplier, bill.net, "", ""] for bill in bills(2025)]
    assert len(set(read_alone(written(tmp_path, "export.csv", rows)).ledger.account.cells())) == 3


def test_a_banks_own_number_is_not_audited_unasked(tmp_path):
    with pytest.raises(Question, match="Which column holds the account"):
        read_alone(written(tmp_path, "bank.csv", [row[:-1] for row in bank_file("its own number", 16, 0)]))


def test_a_column_that_we_have_filled_stays_the_account(files, tmp_path):
    rows = bank_file("its own categories", 96, 95)
    path = write_book(tmp_path / "bank.xlsx", {"Bank": rows})
    assert files.do(fill.run, path, Options()).figures["filled"] == 1
    assert files.do(fill.run, path, Options()).figures["left"] == 0


def test_the_next_export_may_be_pasted_with_its_headings(tmp_path):
    rows = bank_file("two texts", 96, 60)
    assert len(read_alone(written(tmp_path, "bank.csv", [*rows[:61], rows[0][:-1], *rows[61:]])).ledger) == 96


def test_an_uncoded_feed_of_mostly_receipts_has_its_payments_negative(tmp_path):
    layout = listed("Payee,Amount,Account", lambda b: [b.supplier, abs(b.net) * [-1, 1, 1][b.party % 3], ""])
    assert read(tmp_path, layout)[1].ledger.amount[0] > 0


def test_a_credit_card_is_no_credit(tmp_path):
    assert (read(tmp_path, flag("Card funding", "debit", "credit"))[1].ledger.amount > 0).all()


@pytest.mark.parametrize("lines", [1, 3, 8])
@pytest.mark.parametrize("is_journal", [False, True])
def test_bills_under_group_rows_have_their_heads_on_the_first_line(tmp_path, lines, is_journal):
    def rows(bills):
        money = ["Lines/Debit", "Lines/Credit"] if is_journal else ["Lines/Subtotal"]
        made = [["Number", "Partner", "Date", "Tax excluded", "Total", "Lines/Account", *money]]
        for start in range(0, 96, lines):
            own = bills[start : start + lines]
            net = round(sum(bill.net for bill in own), 2)
            head = [f"BILL/{own[0].number}", own[0].supplier, own[0].day, net, round(net * 1.2, 2)]
            made += [[f"{own[0].day:%B %Y} ({24 // lines})", "", "", 9000.5, 10800.6]] * (start % 24 == 0)
            for n, (account, amount) in enumerate([(b.account, b.net) for b in own] + [("2100", -net)] * is_journal):
                made.append([*([""] * 5 if n else head), account, *(sides(amount) if is_journal else [amount])])
        return made

    roles, parsed = read(tmp_path, rows)
    ledger = chosen(parsed)
    assert ("Partner" in roles.worked_out) == (lines > 1)
    assert ledger.amount.tolist() == [bill.net for bill in bills(2025)]
    assert ledger.parties().cells() == [bills(2025)[n - n % lines].supplier for n in range(96)]
    assert list(ledger.features) == ["Partner"] and not np.isnan(ledger.day).any()
