"""A simulated clinic, filled through the ordinary import, and gone when it stops."""

import tempfile
from collections.abc import Callable
from datetime import date, timedelta

from gravida.api import clinics
from gravida.api.simulate import simulate
from gravida.simulation.pathways import simulate_pathways
from gravida.simulation.sensors import with_sensors
from gravida.simulation.women import HOURS_AFTER_MEAL

ACCOUNTS = {
    "midwife": ("clinician", "Demo Midwife"),
    "admin": ("administrator", "Demo Administrator"),
}
PASSWORD = "simulated-clinic"


def demo(size: int, seed: int, port: int, on_ready: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="gravida-demo-", ignore_cleanup_errors=True) as home:
        clinics.init(home, simulated=True, hours_after_meal=HOURS_AFTER_MEAL)
        fill(size, seed)
        clinics.serve("127.0.0.1", port, None, "", on_ready)


def fill(size: int, seed: int) -> None:
    from gravida.api import clinic_record
    from gravida.clinic.models import Clinic
    from gravida.clinic.pathway import predictions

    clinic = Clinic.objects.get()
    today = clinic.now().date()
    made = simulate("clinic", size=size, seed=seed, until=today - timedelta(1))
    pathways = simulate_pathways(made.pregnancies, today, seed)
    worn = with_sensors(made.readings, made.pregnancies, today - timedelta(1), seed)
    clinic_record.import_files([worn.finger_pricks, *worn.exports], pathways.caseload)
    for stage, table in pathways.visits.items():
        if len(table):
            clinic_record.import_visits(stage, [table])
    predictions.backdate(clinic)
    _tick_checklists(today)
    for username, (role, name) in ACCOUNTS.items():
        clinics.add_user(username, role, name, PASSWORD)


def _tick_checklists(today: date) -> None:
    """Have the team take one step of the checklist each day, from two days after a diagnosis."""
    from gravida.clinic.ledger import writing
    from gravida.clinic.models import Channel, Pregnancy
    from gravida.questions.visits import Stage, Step
    from gravida.records.facts import VisitRecorded

    steps = [
        (own.number, VisitRecorded(Stage.ACTION, day, {"action": str(step)}, about=own.anchor))
        for own in Pregnancy.objects.filter(ended_on=None).select_related("woman")
        for days, step in enumerate(Step, 2)
        if own.diagnosed_on and (day := own.diagnosed_on + timedelta(days)) < today
    ]
    writing.submit(writing.Proposal(Channel.FORM, "ticked her checklist", steps), "the demo")
