"""Audit entries that are waiting for the database, kept in files to outlast the server."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings

Entries = Sequence[dict[str, str]]


def keep(entries: Entries) -> Path:
    """Write entries to a new file, if the disk has room, and return its path."""
    path = _folder() / f"{time.time_ns()}-{secrets.token_hex(4)}.json"
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(entries), "utf-8")
    return path


def discard(path: Path) -> None:
    """Remove a file whose entries are now in the database."""
    with suppress(OSError):
        path.unlink()


def left_over() -> Iterator[tuple[Path, Entries]]:
    """Yield the files that an earlier server left, oldest first, with their entries."""
    for path in sorted(_folder().glob("*.json")):
        try:
            yield path, json.loads(path.read_text("utf-8"))
        except ValueError:
            # The disk had no room for its contents.
            discard(path)


def _folder() -> Path:
    return settings.CLINIC_HOME / "unwritten-log"
