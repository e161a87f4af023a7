"""Readings in, the morning list out. Nothing here reads a clock or a file."""
