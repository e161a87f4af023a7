"""Placing a table's columns: saying what each holds, by its heading, its cells or an answer."""
