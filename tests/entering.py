"""What a midwife enters on the clinic's pages, for its tests."""

import re
from html import unescape

from pages import form_on

from gravida.clinic.models import InboxItem


def prescribe(ward, client, treatment, since, dose="", id="007"):
    saved = form_on(client, ward.page(id), "treatment")(treatment=treatment, since=since, dose=dose)
    assert saved.status_code == 302


def answer(ward, client, words):
    page = client.get("/inbox/").text
    value = unescape(re.search(rf'name="answer" value="([^"]+)">{words}', page)[1])
    item = InboxItem.objects.first()
    client.post(f"/inbox/{item.pk}/", {"answer": value, "up_to": item.up_to})


def merge(ward, client, other, into="007"):
    client.post(ward.page(into), {"form": "merge", "merge-number": other, "confirmed": ""})
