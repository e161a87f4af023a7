"""Django's database sessions, with their writes deferred so that no page waits for one.

Until a change is in the database, this process answers from memory. A clinic has one server.
"""

import threading
from datetime import datetime
from typing import Any, NamedTuple

from django.contrib.sessions.backends import db
from django.contrib.sessions.backends.base import UpdateError
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from gravida.clinic.ops import deferred


class _State(NamedTuple):
    """A session's row. One that has been deleted has expired."""

    session_data: str
    expire_date: datetime


_DELETED = _State("", datetime.min)
_unwritten: dict[str, _State] = {}
_changing = threading.Lock()


class SessionStore(db.SessionStore):
    """The session engine. Outside the server it is just Django's."""

    def load(self) -> dict[str, Any]:
        state = _unwritten.get(self.session_key or "")
        if state is None:
            return super().load()
        if state.expire_date <= timezone.now():
            self._session_key = None
            return {}
        return self.decode(state.session_data)

    def exists(self, session_key: str) -> bool:
        state = _unwritten.get(session_key)
        return super().exists(session_key) if state is None else state is not _DELETED

    def save(self, must_create: bool = False) -> None:
        key = self.session_key
        if key is None or not deferred.is_running():
            return super().save(must_create)
        data = self._get_session(no_load=must_create)  # type: ignore[attr-defined]
        state = _State(self.encode(data), self.get_expiry_date())
        with _changing:
            # A page that was slow to finish must not undo her signing out.
            if not must_create and not self.exists(key):
                raise UpdateError
            _unwritten[key] = state
        return deferred.write(lambda: _write_latest(key, must_create))

    def delete(self, session_key: str | None = None) -> None:
        key = session_key or self.session_key
        if key is None or not deferred.is_running():
            return super().delete(key)
        with _changing:
            _unwritten[key] = _DELETED
        return deferred.write(lambda: _write_latest(key, is_new=False))


def _write_latest(key: str, is_new: bool) -> None:
    """Write a session as it now is. Only a new one is inserted, so a restore's sign-out stands."""
    state = _unwritten.get(key)
    if state is None:
        return
    if state is _DELETED:
        Session.objects.filter(pk=key).delete()
    elif is_new:
        Session.objects.update_or_create(pk=key, defaults=state._asdict())
    else:
        Session.objects.filter(pk=key).update(**state._asdict())

    def forget() -> None:
        with _changing:
            if _unwritten.get(key) is state:
                del _unwritten[key]

    transaction.on_commit(forget)
