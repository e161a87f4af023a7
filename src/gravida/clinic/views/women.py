"""Every woman on record, and adding one."""

from django.core.paginator import Paginator
from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render

from gravida.clinic.access import Request, needs
from gravida.clinic.forms.details import DetailsForm
from gravida.clinic.ledger import writing
from gravida.clinic.models import LogEntry, Pregnancy, Role
from gravida.clinic.views import saving


def women(request: Request) -> HttpResponse:
    found = Pregnancy.objects.select_related("woman").order_by(
        F("ended_on").desc(nulls_first=True), "woman__name", "pk"
    )
    for word in request.GET.get("q", "").replace("\0", "").split()[:10]:
        found = found.filter(
            Q(woman__name__icontains=word)
            | Q(woman__hospital_number__icontains=word)
            | Q(woman__retired_numbers__icontains=word)
            | Q(woman__national_number__icontains=word)
            | Q(woman__phone__contains=word)
        )
    LogEntry.write(request.user, "looked through the women")
    return render(
        request,
        "clinic/women.html",
        {"page": Paginator(found, 50).get_page(request.GET.get("page"))},
    )


@needs(Role.CLINICIAN)
@saving.saves_once("woman")
def add(request: Request) -> HttpResponse:
    form = DetailsForm(request.POST or None, request.clinic, None)
    if not form.is_valid():
        return render(request, "clinic/add.html", {"form": form})
    proposal = saving.proposal(form.number, "added a pregnancy", form.facts())
    effect = writing.submit(proposal, request.user, saving.once(request)).effect
    key = effect.after.pregnancy_of[effect.entries[0].id]
    return redirect("pathway" if form.cleaned_data["awaiting_diagnosis"] else "woman", key)
