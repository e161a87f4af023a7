"""The pages that look back: audit figures, predictions beside outcomes, and past lists."""

from contextlib import suppress
from datetime import date

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from gravida.clinic.access import Request
from gravida.clinic.models import LogEntry, Morning
from gravida.clinic.pathway import figures
from gravida.clinic.registry import performance
from gravida.clinic.worklist import snapshots


@require_safe
def service(request: Request) -> HttpResponse:
    """Show the service's audit figures, by quarter and by ethnicity."""
    women = figures.diagnosed_women(request.clinic.now().date())
    tables = {by: {"Everyone": women} | figures.grouped(women, by) for by in figures.GROUPINGS}
    context = {
        "tables": tables,
        "figures": figures,
        "in_care": sum(w.record.ended_on is None for w in women),
    }
    return render(request, "clinic/service.html", context)


@require_safe
def behind_a_figure(request: Request) -> HttpResponse:
    """List the women who count towards one figure, and those who do not."""
    by, level, name = (request.GET.get(key, "") for key in ("by", "level", "figure"))
    if by not in figures.GROUPINGS or name not in figures.FIGURES:
        raise Http404
    women = figures.diagnosed_women(request.clinic.now().date())
    women = women if level == "Everyone" else figures.grouped(women, by).get(level, [])
    LogEntry.write(request.user, "saw the women behind a figure", detail=f"{name}, {by}")
    counting = sorted(
        (w for w in women if getattr(w, name) is not None),
        key=lambda w: getattr(w, name),
        reverse=name == "first_review",
    )
    context = {
        "women": counting,
        "others": [w for w in women if getattr(w, name) is None],
        "name": name,
        "level": level,
        "figures": figures,
    }
    return render(request, "clinic/figure.html", context)


@require_safe
def predictions(request: Request) -> HttpResponse:
    """Show each scorer's predictions beside their outcomes."""
    return render(
        request, "clinic/outcomes.html", {"comparisons": performance.comparisons(request.clinic)}
    )


@require_safe
def morning(request: Request) -> HttpResponse:
    """Show a past day's worklist as it was shown then."""
    day = request.clinic.now().date()
    with suppress(ValueError):
        day = date.fromisoformat(request.GET.get("day", ""))
    kept = list(Morning.objects.filter(at__date=day).defer("rows").order_by("pk"))
    shown = next((m for m in kept if str(m.pk) == request.GET.get("at")), next(iter(kept), None))
    LogEntry.write(request.user, "saw a past list", detail=str(day))
    return render(
        request,
        "clinic/morning.html",
        {"day": day, "kept": kept, "shown": shown, "rows": snapshots.rows(shown) if shown else []},
    )
