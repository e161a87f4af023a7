"""A woman's phone, for the clinic's tests."""

import uuid
from zoneinfo import ZoneInfo

from django.test import Client

from gravida.clinic.portal import access, phones


class Handset(Client):
    """A client that sends entries as her pages do."""

    def __init__(self, ward):
        super().__init__()
        self.ward = ward

    def time(self, moment=None):
        return (moment or self.ward.now).replace(tzinfo=ZoneInfo("Europe/London")).isoformat()

    def entry(self, kind="reading", **fields):
        usual = {"unit": "mmol/L", "slot": "fasting"} if kind == "reading" else {}
        return {"id": str(uuid.uuid4()), "kind": kind, "time": self.time(), **usual, **fields}

    def send_all(self, *entries, **more):
        body = {"entries": entries, "now": self.time(), **more}
        answer = self.post("/me/entries", body, "application/json")
        assert answer.status_code == 200, answer.text
        return answer.json()["entries"]

    def send(self, kind="reading", **fields):
        """Send one entry. Return its answer: `id`, `status` and perhaps `code`."""
        return self.send_all(self.entry(kind, **fields))[0]

    def state(self):
        answer = self.get("/me/state")
        assert answer.status_code == 200, answer.text
        return answer.json()


def joined(ward, id="007"):
    """Return a phone that has joined the pregnancy of a woman who is on record."""
    handset = Handset(ward)
    handset.phone, handset.cookies[access.COOKIE] = phones.add(ward.record(id))
    return handset
