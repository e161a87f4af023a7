"""Every woman on record, and adding one."""

from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from gravida.clinic import register
from gravida.clinic.access import Request, needs
from gravida.clinic.forms.woman import DetailsForm
from gravida.clinic.models import Clinic, LogEntry, Pregnancy, Role


def women(request: Request) -> HttpResponse:
    found = Pregnancy.objects.select_related("woman", "team").order_by(
        F("ended_on").desc(nulls_first=True), "woman__name", "pk"
    )
    for word in request.GET.get("q", "").replace("\0", "").split()[:10]:
        found = found.filter(
            Q(woman__name__icontains=word)
            | Q(woman__hospital_number__icontains=word)
            | Q(woman__phone__contains=word)
        )
    LogEntry.write(request.user, "looked through the women")
    return render(
        request,
        "clinic/women.html",
        {"page": Paginator(found, 50).get_page(request.GET.get("page"))},
    )


@needs(Role.CLINICIAN)
@transaction.atomic
def add(request: Request) -> HttpResponse:
    pregnancy = Pregnancy()
    form = DetailsForm(request.POST or None, Clinic.objects.select_for_update().get(), pregnancy)
    if not form.is_valid():
        return render(request, "clinic/add.html", {"form": form})
    detail = form.save(pregnancy)
    if not pregnancy.awaiting_diagnosis:
        pregnancy.diagnosed_on = pregnancy.diagnosed_on or request.clinic.now().date()
    pregnancy.changed()
    register.claim_readings(pregnancy, request.clinic.now())
    LogEntry.write(request.user, "added a pregnancy", pregnancy.number, detail)
    return redirect("pathway" if pregnancy.awaiting_diagnosis else "woman", pregnancy.pk)
