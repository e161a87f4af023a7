"""The outbox's page, and sending her an invitation by text or e-mail."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from gravida.clinic import drafts
from gravida.clinic.access import Request, atomic_on_post
from gravida.clinic.forms.notifications import QuietHoursForm
from gravida.clinic.ledger import writing
from gravida.clinic.messaging import consent, outbox, sender
from gravida.clinic.models import LogEntry, Notification, Pregnancy
from gravida.clinic.portal import invitations
from gravida.clinic.views import saving

_ON_A_PAGE = 100


@atomic_on_post
def page(request: Request) -> HttpResponse:
    """Show what was sent, what waits and what failed. An administrator sets the quiet hours."""
    if request.method == "POST" and not request.user.is_administrator:
        raise PermissionDenied
    form = QuietHoursForm(request.POST or None, request.clinic)
    if form.is_valid():
        LogEntry.write(request.user, "changed the settings", detail=form.save())
        messages.success(request, "Saved.")
        return redirect("outbox")
    rows, wanted = Notification.objects.order_by("-pk"), request.GET.get("q", "")
    if wanted in Notification.State.values:
        rows = rows.filter(state=wanted)
    shown = Paginator(rows, _ON_A_PAGE).get_page(request.GET.get("page"))
    LogEntry.write(request.user, "saw the outbox")
    context = {
        "page": shown,
        "wanted": wanted,
        "states": Notification.State,
        "media": Notification.Medium,
        "records": Pregnancy.objects.select_related("woman").in_bulk({n.pregnancy for n in shown}),
        "services": sender.services(),
        "form": form,
    }
    return render(request, "clinic/outbox.html", context)


@require_POST
def send_invitation(request: Request, key: int) -> HttpResponse:
    """Queue an invitation, or say why it could not go."""
    with writing.locked() as clinic:
        record, kind = saving.pregnancy(key), Notification.Kind.INVITATION
        if why := invitations.obstacle(record, clinic) or _obstacle(record):
            drafts.refuse(request, f"No invitation was sent. {why}")
            return saving.to_her_page(request, key)
        if not outbox.queued().filter(pregnancy=key, kind=kind).exists():
            outbox.notify(key, kind)
            LogEntry.write(request.user, "queued her invitation", record.number)
    later = f", and will go at {clinic.quiet_until:%H:%M}" if clinic.is_quiet(clinic.now()) else ""
    messages.success(request, f"Her invitation is in the outbox{later}.")
    return saving.to_her_page(request, key)


def _obstacle(record: Pregnancy) -> str:
    agreed = consent.media_of(record.woman)
    if not agreed:
        return "Record first that she agrees to texts or e-mail."
    if not sender.services().keys() & agreed:
        return f"The clinic has no service set up to reach her by {agreed[0].label}."
    return ""
