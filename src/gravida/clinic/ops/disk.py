"""Whether the disk is full, and a little space that is kept back for when it is."""

import shutil
import threading
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection

_RESERVE_BYTES = 4_000_000
# With less free than this, hardly a write succeeds.
_LEAST_FREE_BYTES = 64_000

# Set while the latest attempt to write has failed for lack of space.
write_failed = threading.Event()


def is_full() -> bool:
    """Return whether a write has just failed for lack of space, or SQLite's disk has none."""
    if write_failed.is_set():
        return True
    is_local = connection.vendor == "sqlite"
    return is_local and shutil.disk_usage(settings.CLINIC_HOME).free < _LEAST_FREE_BYTES


def keep_reserve() -> None:
    """Set space aside, if there is plenty. SQLite needs some even to open a database."""
    with suppress(OSError):
        has_plenty = shutil.disk_usage(settings.CLINIC_HOME).free > 2 * _RESERVE_BYTES
        if connection.vendor == "sqlite" and has_plenty and not _reserve().exists():
            _reserve().write_bytes(bytes(_RESERVE_BYTES))


def release_reserve() -> None:
    """Give up the space that was set aside."""
    _reserve().unlink(missing_ok=True)


def _reserve() -> Path:
    return settings.CLINIC_HOME / "reserved-space"
