import secrets
from datetime import datetime, timedelta

import pandas as pd
import pytest
from django.test import Client

from gravida.api import clinics
from gravida.clinic.models import Clinic, Pregnancy, Role, User
from gravida.clinic.worklist import cache


class Ward:
    """A clinic whose clock the test sets."""

    def __init__(self):
        self.now = datetime(2025, 3, 11, 9)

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
        return clinics.import_files(
            [pd.DataFrame(rows, columns=["id", "time", "glucose (mmol/L)", "slot"])]
        )

    def register(self, id="007", **facts):
        return clinics.import_files([], pd.DataFrame([{"id": id, **facts}]))

    def entries(self):
        return {e.id: e for e in cache.current(Clinic.objects.get()).worklist.pregnancies}

    def group(self, id="007"):
        return self.entries()[id].group

    def record(self, id="007"):
        return Pregnancy.objects.filter(woman__hospital_number=id).latest("pk")

    def page(self, id="007"):
        return f"/pregnancies/{self.record(id).pk}/"


@pytest.fixture
def ward(db, monkeypatch, settings, tmp_path):
    ward, settings.CLINIC_HOME = Ward(), tmp_path
    monkeypatch.setattr(Clinic, "now", lambda _: ward.now)
    Clinic.objects.create(timezone="Europe/London", epoch=secrets.token_hex(8))
    return ward
