"""Imports: each turns a file into a submission to the ledger."""
