"""Folders for unfinished copies of the database, which hold patients' data and must not stay."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".gravida-unfinished-"
_ABANDONED_AFTER_SECONDS = 3_600
# Its input closes when this process ends, however that happens.
_CLEANER = "import shutil, sys; sys.stdin.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def folder_in(parent: Path) -> Iterator[Path]:
    """Make a private folder that is removed afterwards, even if this process is killed."""
    _remove_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        with subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _CLEANER, folder],
            stdin=subprocess.PIPE,
            start_new_session=True,
        ):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    """Remove what a power cut left. A newer folder may belong to a command that is running."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            last_written = max(path.stat().st_mtime for path in [folder, *folder.iterdir()])
            if time.time() - last_written > _ABANDONED_AFTER_SECONDS:
                shutil.rmtree(folder)
