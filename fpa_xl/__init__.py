"""Audit the account of every row in a ledger."""

__version__ = "0.1.0"
