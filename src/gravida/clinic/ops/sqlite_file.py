"""The file in which SQLite keeps the clinic, and the write-ahead log beside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.db import connection

_CHECKPOINT_WAITS_MILLISECONDS = 1_000


def path() -> Path:
    """Return the database's main file."""
    return Path(connection.settings_dict["NAME"])


def companions(main: Path) -> list[Path]:
    """Return the paths of a database's write-ahead log and of that log's index."""
    return [main.with_name(main.name + ending) for ending in ("-wal", "-shm")]


def reading(main: Path) -> closing[sqlite3.Connection]:
    """Open a database read-only, apart from Django's connection and its transaction."""
    return closing(sqlite3.connect(f"{main.resolve().as_uri()}?mode=ro", uri=True))


@contextmanager
def working_on(draft: Path) -> Iterator[None]:
    """Point Django at another file for a while, and leave that file complete and closed."""
    live = path()
    connection.close()
    connection.settings_dict["NAME"] = draft
    try:
        yield
        # Closing would do this too, but would not report a failure.
        connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live


def replace_with(draft: Path) -> None:
    """Make a finished draft the database. Nothing may have the database open."""
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    for companion in companions(path()):
        companion.unlink(missing_ok=True)
    draft.replace(path())


def checkpoint_and_close() -> None:
    """Move the write-ahead log into the main file, so that the main file alone is complete.

    If another process is in the middle of a write, that process does it when it ends.
    """
    if connection.vendor == "sqlite" and connection.connection is not None:
        with suppress(sqlite3.Error):
            connection.connection.execute(f"PRAGMA busy_timeout={_CHECKPOINT_WAITS_MILLISECONDS}")
            connection.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    connection.close()
