"""Her pathway, from booking to her yearly tests."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from gravida.clinic import heeding, visiting
from gravida.clinic.access import Request
from gravida.clinic.forms.visit import VisitForm
from gravida.clinic.models import LogEntry, Pregnancy, Visit
from gravida.clinic.pathway import journeys, predictions, recall_lists
from gravida.clinic.registry import approvals
from gravida.clinic.templating import RESULT_NAMES
from gravida.clinic.worklist import cache
from gravida.questions import pathway as rules
from gravida.questions import recall
from gravida.questions.visits import DIAGNOSING, Stage


def _corrected(request: Request, record: Pregnancy, stage: Stage) -> Visit | None:
    own, key = record.visits.filter(stage=stage, withdrawn=None), request.GET.get("visit", "")
    if stage.happens_once:
        return own.last()
    return own.filter(pk=int(key)).first() if key.isdecimal() and len(key) < 18 else None


def pathway(request: Request, key: int) -> HttpResponse:
    get_object_or_404(Pregnancy, pk=key)
    failed = _save(request, key) if request.method == "POST" else None
    if request.method == "POST" and failed is None:
        return redirect("pathway", key)
    clinic, now = request.clinic, request.clinic.now()
    (case,) = journeys.cases(Pregnancy.objects.filter(pk=key))
    record, her = case
    LogEntry.write(request.user, "saw her pathway", record.number)
    corrected = {stage: _corrected(request, record, stage) for stage in Stage}
    forms = {
        stage: VisitForm(None, clinic, record, stage, corrected[stage])
        for stage in Stage
        if request.user.can_edit
    }
    yearly = None if her.diabetes_on else rules.yearly_inputs(her)
    context = {
        "record": record,
        "her": her,
        "now": now,
        "visits": list(record.visits.filter(withdrawn=None)),
        "prescriptions": list(record.prescriptions.all()),
        "forms": forms | ({failed.stage: failed} if failed else {}),
        "corrected": corrected,
        "answers": {
            question: predictions.hers(question, case, clinic) for question in rules.QUESTIONS
        },
        "outcomes": {question: rules.outcome(question, her) for question in rules.QUESTIONS},
        "findrisc": yearly
        and predictions.scored(predictions.published("findrisc"), None, [yearly], explain=True)[0],
        "entry": cache.current(clinic).entries.get(key),
        "forecaster": approvals.forecast_model(clinic)[1],
        "owed": recall.after_birth(her, now.date()),
        "offer": next(iter(recall_lists.offers(clinic, Q(pk=key))), None),
    }
    return render(request, "clinic/pathway.html", context)


@transaction.atomic
def _save(request: Request, key: int) -> VisitForm | None:
    if (name := request.POST.get("form", "")) not in list(Stage):
        raise Http404
    (record,), stage = Pregnancy.locked(key), Stage(name)
    earlier = _corrected(request, record, stage)
    form = VisitForm(request.POST, request.clinic, record, stage, earlier)
    if "visit" in request.GET and earlier is None and form.is_valid():
        form.add_error(None, "A colleague has just changed this visit. Open her pathway again.")
    if not form.is_valid():
        return form
    if earlier and stage is Stage.ACTION and form.visit.values == earlier.values:
        visiting.redate(earlier, form.visit.day, request.user, request.clinic)
        messages.success(request, "Saved.")
        return None
    if earlier:
        Visit.objects.filter(pk=earlier.pk).update(withdrawn=request.clinic.now())
        record.changed()
    with heeding.by_hand(record):
        (visit,) = visiting.add([(record, form.visit)], request.user, request.clinic)
        if earlier and earlier.day == record.diagnosed_on and visit.result in DIAGNOSING:
            standing = record.visits.filter(withdrawn=None, result__in=DIAGNOSING)
            record.diagnosed_on = standing.earliest("day").day
            record.changed()
    tell = messages.success if visit.result in ("", "normal") else messages.warning
    tell(request, f"Saved. The result: {RESULT_NAMES[visit.result]}." if visit.result else "Saved.")
    return None


@require_POST
@transaction.atomic
def withdraw(request: Request, key: int) -> HttpResponse:
    visit = get_object_or_404(Visit, pk=key)
    Pregnancy.locked(visit.pregnancy_id)[0].changed()
    if Visit.objects.filter(pk=key, withdrawn=None).update(withdrawn=request.clinic.now()):
        LogEntry.write(
            request.user,
            f"withdrew her {Stage(visit.stage).label}",
            visit.pregnancy.number,
            f"Of {visit.day}",
        )
    messages.success(
        request, "Withdrawn. Her diagnosis and dates have not changed: check them on her page."
    )
    return redirect("pathway", visit.pregnancy_id)
