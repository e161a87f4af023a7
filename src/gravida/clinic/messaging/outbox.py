"""Queueing a text or e-mail. `delivery` sends it later, if it should still go then."""

from gravida.clinic.models import Notification
from gravida.clinic.models.service import now


def notify(pregnancy_key: int, kind: str, occasion: str = "") -> Notification:
    """Queue a notification in the caller's transaction. `kind` is a `Notification.Kind`.

    Each call adds a row, since one that is already queued may be on its way at this moment.
    """
    moment = now()
    return Notification.objects.create(
        pregnancy=pregnancy_key,
        kind=Notification.Kind(kind),
        occasion=occasion,
        queued=moment,
        due=moment,
    )
