"""The count of failed sign-ins, with its writes deferred.

Signing in then works while the database is busy or full, and five failures still lock the account.
"""

import copy
import threading
from datetime import datetime
from functools import partial
from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.helpers import get_client_username, get_failure_limit
from django.db import transaction

from gravida.clinic.ops import deferred

Credentials = dict[str, Any] | None

# The times of the failures that are not yet in the database, by username.
_unwritten: dict[str, list[datetime]] = {}
_changing = threading.Lock()


class Handler(AxesDatabaseHandler):  # type: ignore[misc]
    """The handler for django-axes. Outside the server it is just the usual one."""

    def get_failures(self, request: Any, credentials: Credentials = None) -> int:
        with _changing:
            times = list(_unwritten.get(get_client_username(request, credentials), ()))
        recent = sum(time >= get_cool_off_threshold(request) for time in times)
        return recent + int(super().get_failures(request, credentials))

    def user_login_failed(
        self, sender: Any, credentials: Credentials, request: Any = None, **_: Any
    ) -> None:
        record = partial(super().user_login_failed, sender, credentials)
        if request is None or not deferred.is_running():
            return record(request)  # type: ignore[no-any-return]
        if self.get_failures(request, credentials) + 1 >= get_failure_limit(request, credentials):
            request.axes_locked_out, request.axes_credentials = True, credentials
        username, time = get_client_username(request, credentials), request.axes_attempt_time
        with _changing:
            _unwritten.setdefault(username, []).append(time)

        def write() -> None:
            # A copy, because axes marks the request, which may have been answered by then.
            record(copy.copy(request))
            transaction.on_commit(lambda: _forget(username, up_to=time))

        return deferred.write(write)

    def user_logged_in(self, sender: Any, request: Any, user: Any, **_: Any) -> None:
        _forget(user.get_username(), up_to=request.axes_attempt_time)
        deferred.write(partial(super().user_logged_in, sender, _with_its_session(request), user))

    def user_logged_out(self, sender: Any, request: Any, user: Any, **_: Any) -> None:
        deferred.write(partial(super().user_logged_out, sender, _with_its_session(request), user))


def _forget(username: str, up_to: datetime) -> None:
    """Stop counting failures in memory: they have been written, or she has since signed in."""
    with _changing:
        if later := [time for time in _unwritten.pop(username, ()) if time > up_to]:
            _unwritten[username] = later


def _with_its_session(request: Any) -> Any:
    """Copy a request so that it keeps its session's key, which signing out is about to clear."""
    kept = copy.copy(request)
    kept.session = copy.copy(request.session)
    return kept
