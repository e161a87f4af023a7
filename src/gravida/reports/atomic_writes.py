"""Write files whole or not at all, since half a list would look like a short one."""

import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gravida.errors import InputError


def write_file(path: Path, *pieces: str | bytes) -> None:
    """Write the pieces to a draft, and then put it in the file's place."""

    def write(target: Path) -> None:
        with target.open("wb") as file:
            file.writelines(p.encode(errors="replace") if isinstance(p, str) else p for p in pieces)

    try:
        if path.exists() and not path.is_file():
            write(path)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
            draft = Path(folder, path.name)
            write(draft)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write several files, changing nothing in the folder until every one is ready."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _uninterrupted(), tempfile.TemporaryDirectory(dir=folder, prefix=".") as drafts:
            for name, content in files.items():
                Path(drafts, name).write_bytes(content)
            for name in files:
                Path(drafts, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another place."
        ) from None


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C, or a request to stop, takes effect afterwards."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    stops = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = [signal.signal(stop, lambda number, _: caught.append(number)) for stop in stops]
    try:
        yield
    finally:
        for stop, handler in zip(stops, before, strict=True):
            signal.signal(stop, handler)
        for number in caught:
            signal.raise_signal(number)
