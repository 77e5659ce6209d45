"""Rounding money, and its sums, which are never added across currencies."""

import math
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd

from fpa_xl.core.column import Array, Column
from fpa_xl.core.keys import text_of

DECIMALS = 4  # the most that money has. Amounts are compared at these, which takes off the noise of floats
LARGEST = 1e14  # amount whose units fit 64 bits
# ISO 4217, and RMB, which is how people write CNY.
CURRENCY_CODES = frozenset(
    """AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD CAD CDF
    CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD
    HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD
    MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN
    PYG QAR RMB RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SYP SZL THB TJS TMT TND TOP TRY
    TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER ZAR ZMW ZWG""".split()  # noqa: SIM905
)


def cents_of(amount: float) -> int:
    """Whole cents, with halves rounded as Excel does, so that an entry balances exactly. 0 where there is no amount."""
    return 0 if math.isnan(amount) else int((Decimal(f"{amount:.15g}") * 100).to_integral_value(ROUND_HALF_UP))


def sizes(amount: Array) -> Array:
    """Amounts without their signs. Two postings can reverse each other only if these are equal."""
    return np.abs(amount).round(DECIMALS)


def size_codes(amount: Array) -> Array:
    """A number that the amounts of one size share."""
    return np.unique(sizes(amount), return_inverse=True)[1]


def units(amount: Array) -> Array:
    """In whole units of the last decimal, which add up exactly. 0 where there is no amount."""
    whole: Array = np.rint(np.clip(np.nan_to_num(amount), -LARGEST, LARGEST) * 10**DECIMALS).astype(np.int64)
    return whole


def currencies(column: Column) -> Column:
    """Spelled alike, and without a prefix such as CURRENCY::."""
    return column.map(lambda cell: text_of(cell).rpartition(":")[2].strip().upper()).merged()


def money(currency: Column, amount: Array) -> list[tuple[str, float]]:
    """Sums by currency, the one with the most rows first. They are never added across currencies."""
    known = ~np.isnan(amount)
    currency = currencies(currency.take(known))
    totals = pd.Series(amount[known]).groupby(currency.codes).agg(["sum", "size"])  # pandas sums with compensation
    ranked = sorted(totals.itertuples(), key=lambda total: (-total[2], currency.values[total[0]]))
    return [(currency.values[code], round(total, 6) or 0.0) for code, total, _ in ranked]
