"""Parsers: each turns a column of text into values of one kind."""
