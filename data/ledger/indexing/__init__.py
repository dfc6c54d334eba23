"""Bringing the ledger up to date with a home: scan, read, derive."""
