"""The pages that list OGTTs to offer, new diagnoses and tests after birth, and their letters."""

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from gravida.clinic.access import Request
from gravida.clinic.models import LogEntry, Pregnancy
from gravida.clinic.pathway import recall_lists
from gravida.clinic.pathway.recall_lists import Line
from gravida.clinic.search import Search
from gravida.questions.recall import Status

_LISTS = {
    "offers": ("Tolerance tests to offer", recall_lists.offers),
    "newly-diagnosed": ("Newly diagnosed, and not on medication", recall_lists.newly_diagnosed),
    "follow-up": ("Tests after birth", recall_lists.recalls),
}
_ON_A_PAGE = 200


def _chosen(request: Request, name: str) -> tuple[list[Line], list[Line]]:
    """Everyone on the list, and those asked for: by default, all but those not yet due."""
    if name not in _LISTS:
        raise Http404
    everyone, wanted = _LISTS[name][1](request.clinic), request.GET.get("q")
    usual = (Status.ABNORMAL, Status.OVERDUE, Status.DUE)
    if not (search := Search(request.GET.get("find", ""))).is_empty:
        return everyone, [line for line in everyone if search.finds(line.record.woman)]
    return everyone, [
        line
        for line in everyone
        if not line.owed or line.owed.status in ((wanted,) if wanted else usual)
    ]


@require_safe
def listing(request: Request, name: str) -> HttpResponse:
    """Show one page of a list, and store the predictions on it."""
    everyone, lines = _chosen(request, name)
    page = Paginator(lines, _ON_A_PAGE).get_page(request.GET.get("page"))
    recall_lists.keep(page, everyone, request.clinic)
    LogEntry.write(request.user, "saw a list", detail=_LISTS[name][0])
    counts = {
        status: sum(bool(line.owed and line.owed.status is status) for line in everyone)
        for status in Status
    }
    context = {
        "name": name,
        "title": _LISTS[name][0],
        "page": page,
        "counts": counts,
        "has_fallbacks": any(
            line.answer.fallback and not line.answer.score.unscored for line in page
        ),
        "now": request.clinic.now(),
    }
    return render(request, "clinic/listing.html", context)


@require_safe
def letters(request: Request, name: str) -> HttpResponse:
    """Show printable letters for the women on a list."""
    return _letters(request, _chosen(request, name)[1])


@require_safe
def her_letters(request: Request, key: int) -> HttpResponse:
    """Show the printable letters that are due for one pregnancy."""
    hers = Q(woman=get_object_or_404(Pregnancy, pk=key).woman)
    lines = [
        *recall_lists.offers(request.clinic, hers),
        *recall_lists.recalls(request.clinic, hers),
    ]
    return _letters(request, [line for line in lines if line.record.pk == key])


def _letters(request: Request, lines: list[Line]) -> HttpResponse:
    owed = [line for line in lines if line.owed and line.owed.has_letter]
    bereaved = [line for line in owed if line.her.is_bereaved]
    written, now = [line for line in owed if not line.her.is_bereaved], request.clinic.now()
    LogEntry.write_all(
        LogEntry.of(request.user, "printed her letters", line.record.number, "", now)
        for line in written
    )
    unwritten = [line for line in lines if line.owed and not line.owed.has_letter]
    context = {"lines": written, "bereaved": bereaved, "unwritten": unwritten, "now": now}
    return render(request, "clinic/letters.html", context)
