"""What a midwife enters on the clinic's pages, for its tests."""

import re
from datetime import date
from html import unescape

from pages import form_on

from gravida.clinic.ledger import writing
from gravida.clinic.models import Channel, InboxItem
from gravida.clinical.pregnancies import Treatment
from gravida.records.facts import Prescribed


def prescribe(ward, client, treatment, since, dose="", id="007"):
    """No form takes a `dose` in free text now, so that is stored as an older release left it."""
    if not dose:
        saved = form_on(client, ward.page(id), "treatment")(treatment=treatment, since=since)
        assert saved.status_code == 302
        return
    day, about = date.fromisoformat(str(since)), ward.record(id).anchor
    fact = Prescribed(Treatment(treatment), day, dose, about=about)
    writing.submit(writing.Proposal(Channel.FORM, "recorded her treatment", [(id, fact)]), "amy")


def answer(ward, client, words):
    page = client.get("/inbox/").text
    value = unescape(re.search(rf'name="answer" value="([^"]+)">{words}', page)[1])
    item = InboxItem.objects.first()
    client.post(f"/inbox/{item.pk}/", {"answer": value, "up_to": item.up_to})


def merge(ward, client, other, into="007"):
    client.post(ward.page(into), {"form": "merge", "merge-number": other, "confirmed": ""})
