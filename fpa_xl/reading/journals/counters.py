"""Which accounts only balance or tax a voucher, told by how they behave and by no country's chart."""

import numpy as np

from fpa_xl.core.column import Array
from fpa_xl.core.groups import distinct_in_groups, first_rows, group, places
from fpa_xl.core.money import size_codes

# Why an account is one of counter lines.
TAX = "tax"
GROSS = "gross"
CLEARED = "cleared"
BALANCING = "balancing"
SETTLING = "settling"
CHOSEN = "chosen"
WHY = {
    TAX: "A set share of the line beside it, as tax is.",
    GROSS: "Carries the gross amount of taxed vouchers.",
    CLEARED: "What some vouchers put in, others take out.",
    BALANCING: "Balances the lines of several other accounts.",
    SETTLING: "Pays off what stands in another counter account.",
    CHOSEN: "Your choice.",
}

LOWEST_RATE, HIGHEST_RATE = 0.02, 0.3  # of tax on sales, anywhere
RATES = 3  # so many rates cover most lines of one tax account
EVIDENCE = 3  # vouchers, or different amounts; fewer may be chance
TAXED_ACCOUNTS = 5  # a small line beside so many accounts is tax, even at mixed rates
CLOSED_TOGETHER = 3  # accounts on one side of a voucher, against a single one on the other
FEWEST_CHOSEN = 3  # accounts that must be left to choose from


class Legs:
    """The lines of balanced vouchers, with those of one account and side added up. Every array is (legs,)."""

    def __init__(self, voucher: Array, account: Array, amount: Array, party: Array) -> None:
        """All are (lines,). No amount is 0, and `party` is -1 where none is named."""
        leg, size = group([voucher, account, (amount < 0).astype(np.int8)])
        first = first_rows(leg, size)
        self.voucher, self.vouchers = group([voucher[first]])
        self.account = account[first].astype(np.int32)
        self.accounts = int(account.max()) + 1
        self.party = party[first]
        self.is_credit = amount[first] < 0
        self.size = np.abs(np.bincount(leg, amount))
        self.side = np.where(self.is_credit, self.vouchers + self.voucher, self.voucher)
        self.other_side = np.where(self.is_credit, self.voucher, self.vouchers + self.voucher)
        largest = np.zeros(2 * self.vouchers, np.int64)
        by_size = np.argsort(self.size, kind="stable")
        largest[self.side[by_size]] = by_size
        self.leading = largest[self.side]  # the largest leg of the same side
        self.facing = largest[self.other_side]  # the largest leg of the other side
        self.faced = self.account[self.facing]  # and its account
        self.rest = self.on_side(self.size)[self.side] - self.size  # the sum of the other legs of the same side

    def on_side(self, values: Array) -> Array:
        """(2 * vouchers,) sums, indexed by `side`."""
        return np.bincount(self.side, values, 2 * self.vouchers)

    def count(self, marked: Array) -> Array:
        """(accounts,) how many of each one's legs are marked."""
        return np.bincount(self.account[marked], minlength=self.accounts)

    def share(self, marked: Array) -> Array:
        """(accounts,)"""
        return self.count(marked) / np.maximum(np.bincount(self.account, minlength=self.accounts), 1)

    def distinct(self, marked: Array, values: Array) -> Array:
        """(accounts,) how many different codes each one's marked legs have."""
        return distinct_in_groups(self.account[marked], values[marked], self.accounts)


def counter_accounts(legs: Legs) -> dict[int, str]:
    """The accounts of counter lines, each with the kind of its evidence."""
    is_tax = _taxes(legs)
    is_gross, is_net = _gross_and_net(legs, is_tax)
    found = _with_the_rest(legs, {TAX: is_tax, GROSS: is_gross, CLEARED: _cleared(legs, is_tax) & ~is_net}, is_net)
    if len(np.unique(legs.account)) - len(found) < FEWEST_CHOSEN <= list(found.values()).count(CLEARED):
        # Books that are closed account by account make every one of them look cleared.
        found = _with_the_rest(legs, {TAX: is_tax, GROSS: is_gross}, is_net)
    return found


def _with_the_rest(legs: Legs, known: dict[str, Array], is_net: Array) -> dict[int, str]:
    """`known` are (accounts,) masks by kind."""
    balancers = np.any([marked for kind, marked in known.items() if kind != TAX], axis=0) & ~known[TAX]
    hubs = _hubs(legs, balancers, known[TAX])
    is_settling = _settling(legs, balancers | hubs, is_net[legs.faced]) & ~is_net
    kinds = {**known, BALANCING: hubs, SETTLING: is_settling}
    return {account: kind for kind in reversed(kinds) for account in np.flatnonzero(kinds[kind]).tolist()}


def _taxes(legs: Legs) -> Array:
    """(accounts,) small legs that ride beside larger ones, at a few set rates or beside many accounts."""
    rate = legs.size / np.maximum(legs.rest, 1e-9)
    rides = (legs.leading != np.arange(len(rate))) & (rate >= LOWEST_RATE) & (rate <= HIGHEST_RATE)
    per_mille = np.rint(np.minimum(rate, 1) * 1000).astype(np.int32)
    pair, pairs = group([legs.account[rides], per_mille[rides]])
    of_pair = legs.account[rides][first_rows(pair, pairs)]
    times = np.bincount(pair, minlength=pairs)
    # The same two amounts every month, such as rent and a service charge, are no rate.
    varies = distinct_in_groups(pair, size_codes(legs.size[rides]), pairs) >= EVIDENCE
    order = np.lexsort((-times, of_pair))
    commonest = order[places(of_pair[order]) < RATES]
    at_set_rate = np.zeros(len(rate), bool)
    at_set_rate[rides] = np.isin(pair, commonest[varies[commonest]])
    beside_many = legs.distinct(rides, legs.account[legs.leading]) >= TAXED_ACCOUNTS
    # Bills with mixed rates give odd ones, but so do freight and other small items, which never have a set rate.
    is_mixed = beside_many & (legs.share(rides) >= 0.6) & (legs.share(at_set_rate) >= 0.25)
    return (legs.share(at_set_rate) >= 0.5) | is_mixed


def _gross_and_net(legs: Legs, is_tax: Array) -> tuple[Array, Array]:
    """(accounts,) each: those that as a rule stand opposite the tax, and those that are often what is taxed."""
    taxes = is_tax[legs.account]
    tax = legs.on_side(legs.size * taxes)
    net = legs.on_side(legs.size * ~taxes)
    # Tax that is withheld, or taken off wages, also stands on the credit side, but is a rate of the gross.
    is_of_net = np.abs(tax - (tax / np.maximum(net, 1e-9)).round(3) * net) < 0.02
    is_of_gross = np.abs(tax - (200 * tax / np.maximum(net + tax, 1e-9)).round() / 200 * (net + tax)) < 0.02
    is_debit_side = np.arange(len(tax)) < legs.vouchers
    is_taxed = (tax > 0) & (is_debit_side | is_of_net & ~is_of_gross)
    is_gross = ~taxes & is_taxed[legs.other_side] & (tax[legs.side] == 0)
    is_net = ~taxes & is_taxed[legs.side] & (tax[legs.other_side] == 0)
    # Payables have as many payments as invoices, and not every invoice is taxed.
    return (legs.share(is_gross) >= 0.25) & (legs.count(is_gross) > 3 * legs.count(is_net)), legs.share(is_net) >= 0.3


def _cleared(legs: Legs, is_tax: Array) -> Array:
    """(accounts,) debited against some accounts and credited against others. A reversal has the same partner."""
    # A closing entry empties many expense accounts into one. Any other voucher shows what its accounts are for.
    is_one_of_many = legs.on_side(~is_tax[legs.account])[legs.side] >= CLOSED_TOGETHER
    faces_one = legs.size[legs.facing] >= 0.8 * (legs.size + legs.rest)
    is_simple = ~(legs.is_credit & is_one_of_many & faces_one)
    is_usual = _is_usual_side(legs)
    credits = legs.count(is_usual & is_simple & legs.is_credit)
    debits = legs.count(is_usual & ~legs.is_credit)
    credits[2 * credits < legs.count(is_usual & legs.is_credit)] = 0
    fewer = np.minimum(credits, debits)
    balance = np.bincount(legs.account, np.where(legs.is_credit, -legs.size, legs.size), legs.accounts)
    is_emptied = np.abs(balance) <= 0.5 * np.bincount(legs.account, legs.size, legs.accounts)
    return is_emptied & (fewer >= EVIDENCE) & (fewer >= 0.1 * legs.count(is_simple))


def _is_usual_side(legs: Legs) -> Array:
    """(legs,) whether the leg's account mostly stands on this side against that partner, unlike a credit note."""
    pair, _ = group([legs.account, legs.faced])
    credits = np.bincount(pair, legs.is_credit)[pair]
    debits = np.bincount(pair, ~legs.is_credit)[pair]
    return np.where(legs.is_credit, credits > 2 * debits, debits > 2 * credits)


def _hubs(legs: Legs, balancers: Array, is_tax: Array) -> Array:
    """(accounts,) every voucher has a counter line. Where it is not yet known, it is the one that faces most others."""
    is_explained = np.bincount(legs.voucher, balancers[legs.account]) > 0
    is_open = ~is_explained[legs.voucher] & ~is_tax[legs.account] & ~is_tax[legs.faced] & (legs.faced != legs.account)
    open_legs = np.flatnonzero(is_open)
    open_legs = open_legs[np.argsort(legs.faced[open_legs], kind="stable")]
    accounts, starts = np.unique(legs.faced[open_legs], return_index=True)
    facing = dict(zip(accounts.tolist(), np.split(open_legs, starts[1:])))  # each account's partners' legs
    partners = {account: len(np.unique(legs.account[opposite])) for account, opposite in facing.items()}
    uses = np.bincount(legs.account, minlength=legs.accounts)
    is_hub = np.zeros(legs.accounts, bool)
    for account in sorted(facing, key=lambda account: (-partners[account], -len(facing[account]))):
        opposite = facing[account][~is_explained[legs.voucher[facing[account]]]]
        vouchers = np.unique(legs.voucher[opposite])
        faces_several = len(np.unique(legs.account[opposite])) >= 2
        if faces_several and len(vouchers) >= EVIDENCE and len(opposite) >= uses[account] / 3:
            is_hub[account] = True
            is_explained[legs.voucher[legs.account == account]] = True
    return is_hub


def _settling(legs: Legs, balancers: Array, faces_net: Array) -> Array:
    """(accounts,) such as a bank that is seen only paying invoices: it is the one way out of payables."""
    same_amount = _on_both_sides(legs, size_codes(legs.size))
    same_party = _on_both_sides(legs, legs.party) & (legs.party >= 0)
    is_usual = _is_usual_side(legs)
    credit_partners = legs.distinct(is_usual & legs.is_credit, legs.faced)
    debit_partners = legs.distinct(is_usual & ~legs.is_credit, legs.faced)
    # Bills come from many accounts, or with tax. They are paid from few, and without.
    taxed = np.bincount(legs.account, np.where(legs.is_credit, 1, -1) * faces_net, legs.accounts)
    billed_side = np.sign(np.where(taxed != 0, taxed, credit_partners - debit_partners))[legs.account]
    is_settled = balancers[legs.account] & (same_amount | same_party) & (billed_side == np.where(legs.is_credit, -1, 1))
    settles = is_settled[legs.facing]
    return (legs.share(settles) >= 0.5) & (legs.count(settles) >= EVIDENCE)


def _on_both_sides(legs: Legs, codes: Array) -> Array:
    """(legs,) whether the leg's account has both a debit and a credit with the leg's code."""
    pair, _ = group([legs.account, codes])
    on_both: Array = (np.bincount(pair, legs.is_credit) > 0) & (np.bincount(pair, ~legs.is_credit) > 0)
    return on_both[pair]
