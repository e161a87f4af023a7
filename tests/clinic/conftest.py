import secrets
from datetime import datetime, timedelta
from html import unescape

import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from pages import form_on

from gravida.api import clinic_record
from gravida.clinic.ledger import checking, readings, writing
from gravida.clinic.models import Clinic, Pregnancy, Role, Submission, Token, User
from gravida.clinic.worklist import cache


class Ward:
    """A clinic whose clock the test sets."""

    def __init__(self):
        self.now = datetime(2025, 3, 11, 9)
        self.uploader = self.program = None

    def staff(self, name="amy", role=Role.CLINICIAN):
        client = Client()
        client.force_login(
            User.objects.create(username=name, role=role),
            "django.contrib.auth.backends.ModelBackend",
        )
        return client

    def send(self, *readings, id="007"):
        """Each is hours ago, a value and perhaps a slot."""
        rows = [
            (id, self.now - timedelta(hours=hours), value, "".join(slot))
            for hours, value, *slot in readings
        ]
        return clinic_record.import_files(
            [pd.DataFrame(rows, columns=["id", "time", "glucose (mmol/L)", "slot"])]
        )

    def register(self, id="007", **facts):
        return clinic_record.import_files([], pd.DataFrame([{"id": id, **facts}]))

    def upload(self, text, holds="readings", name="a.csv", **ticks):
        """Upload a file and confirm it. Return its preview."""
        self.uploader = self.uploader or self.staff("uploader")
        file = SimpleUploadedFile(name, text.encode())
        address = self.uploader.post("/uploads/", {"file": file, "holds": holds}).url
        preview = self.uploader.get(address).text
        self.uploader.post(address, {"add_unknown": "on", **ticks})
        return unescape(preview)

    def sign_in_a_program(self):
        if self.program is None:
            self.program = Client(headers={"Authorization": f"Bearer {Token(name='app').issue()}"})

    def post(self, *readings):
        """Send readings as a program does. Return the receipt."""
        self.sign_in_a_program()
        usual = {"id": "007", "time": "2025-03-11T07:00", "unit": "mmol/L"}
        sent = {"readings": [usual | reading for reading in readings]}
        answer = self.program.post("/api/readings", sent, "application/json")
        assert answer.status_code == 200, answer.text
        return answer.json()

    def last(self):
        return Submission.objects.latest("pk").pk

    def undo(self, key=None):
        return writing.void(key or self.last(), "a test")

    def reasons(self, id="007"):
        return {reason.code: reason.text for reason in self.entries()[id].reasons}

    def entries(self):
        return {e.id: e for e in cache.current(Clinic.objects.get()).worklist.pregnancies}

    def group(self, id="007"):
        return self.entries()[id].group

    def record(self, id="007"):
        hers = Pregnancy.objects.filter(woman__hospital_number=id)
        return hers.filter(ended_on=None).first() or hers.latest("ended_on", "pk")

    def readings(self, id="007"):
        """Those that count in her latest pregnancy, oldest first."""
        return list(readings.counted([self.record(id)], Clinic.objects.get()).itertuples())

    def reading(self, id="007"):
        (only,) = self.readings(id)
        return only

    def correct(self, client, reading, id="007"):
        return form_on(client, f"{self.page(id)}?reading={reading.key}", "reading")

    def page(self, id="007"):
        return f"/pregnancies/{self.record(id).pk}/"


@pytest.fixture
def ward(db, monkeypatch, settings, tmp_path):
    ward, settings.CLINIC_HOME = Ward(), tmp_path
    monkeypatch.setattr(Clinic, "now", lambda _: ward.now)
    Clinic.objects.create(timezone="Europe/London", hours_after_meal=1, epoch=secrets.token_hex(8))
    yield ward
    assert checking.check() == []
