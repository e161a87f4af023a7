"""A page's incidental writes, such as the audit log, made without holding the page up.

In the server one thread makes them in order, and keeps trying while the database is busy with an
import, full or unreachable. Anywhere else they are made at once.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from gravida.clinic.ops import disk
from gravida.clinic.ops.faults import Fault, fault_of

Action = Callable[[], None]

_PAGE_WAITS_SECONDS = 0.2
_LOCK_WAITS_MILLISECONDS = 500
_RETRY_AFTER_SECONDS = 0.2
_STOP_WAITS_SECONDS = 5
_log = logging.getLogger(__name__)


def write(action: Action) -> None:
    """Run `action` now if the database allows it, and otherwise as soon as it does.

    It may run in another thread, in a transaction of its own, and again if that is rolled back.
    So work out beforehand what depends on the moment, and make model instances inside it.
    Inside a transaction it runs directly, as part of that transaction.
    """
    if _writer is None or connection.in_atomic_block:
        action()
    else:
        _writer.add(action)


def is_running() -> bool:
    """Return whether writes can be deferred in this process, which is so only in the server."""
    return _writer is not None


@contextmanager
def running() -> Iterator[None]:
    """Defer writes while the server runs, and try to finish those that are waiting as it stops."""
    global _writer
    _writer = writer = _Writer()
    threading.Thread(target=writer.run, name="deferred-writes", daemon=True).start()
    try:
        yield
    finally:
        if disk.is_full():
            disk.release_reserve()
        if unwritten := writer.finish():
            _log.error("Stopped with %d writes waiting: the database is busy or full.", unwritten)
        _writer = None


class _Writer:
    """The queue of actions, and the loop that works through it."""

    def __init__(self) -> None:
        self._waiting: deque[Action] = deque()
        self._changed = threading.Condition()
        self._finished = 0
        self._is_behind = False

    def add(self, action: Action) -> None:
        """Queue an action and wait briefly for it, so that the next page usually sees its effect.

        Once one page has waited in vain, no page waits until the queue has emptied.
        """
        with self._changed:
            self._waiting.append(action)
            turn = self._finished + len(self._waiting)
            self._changed.notify_all()
            if not self._changed.wait_for(
                lambda: self._is_behind or self._finished >= turn, _PAGE_WAITS_SECONDS
            ):
                self._is_behind = True

    def finish(self) -> int:
        """Wait while the queue is getting shorter, and return how many actions are left."""
        with self._changed:
            while self._waiting and self._changed.wait(_STOP_WAITS_SECONDS):
                pass
            return len(self._waiting)

    def run(self) -> None:
        """Run each action in turn, for as long as the process lives."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                action = self._waiting[0]
            while not _attempt(action):
                time.sleep(_RETRY_AFTER_SECONDS)
            with self._changed:
                self._waiting.popleft()
                self._finished += 1
                self._is_behind &= bool(self._waiting)
                self._changed.notify_all()


def _attempt(action: Action) -> bool:
    """Run an action in a transaction, and return False if it must be tried again."""
    try:
        if connection.vendor == "sqlite":
            connection.cursor().execute(f"PRAGMA busy_timeout={_LOCK_WAITS_MILLISECONDS}")
        with transaction.atomic():
            if connection.vendor == "postgresql":
                # Shorter than the time to detect a deadlock, so that an import never loses one.
                connection.cursor().execute(f"SET LOCAL lock_timeout={_LOCK_WAITS_MILLISECONDS}")
            action()
    except Exception as error:
        fault = fault_of(error)
        if fault is Fault.FULL:
            disk.write_failed.set()
        elif fault is Fault.UNREACHABLE:
            connection.close()
        elif fault is not Fault.BUSY:
            _log.exception("A deferred write failed, and was dropped.")
            return True
        return False
    disk.write_failed.clear()
    return True


_writer: _Writer | None = None
