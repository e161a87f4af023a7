"""Putting a backup in place of the database: all of it or none, on either kind of database."""
