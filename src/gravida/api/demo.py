"""A simulated clinic, filled through the ordinary import, and gone when it stops."""

import tempfile
from collections.abc import Callable
from datetime import timedelta

from gravida.api import clinics
from gravida.api.simulating import simulate
from gravida.simulation.people import with_people

ACCOUNTS = {
    "midwife": ("clinician", "Demo Midwife"),
    "admin": ("administrator", "Demo Administrator"),
}
PASSWORD = "simulated-clinic"


def demo(size: int, seed: int, port: int, on_ready: Callable[[str], None]) -> None:
    with tempfile.TemporaryDirectory(prefix="gravida-demo-", ignore_cleanup_errors=True) as home:
        clinics.init(home, simulated=True)
        fill(size, seed)
        clinics.serve("127.0.0.1", port, None, "", on_ready)


def fill(size: int, seed: int) -> None:
    from gravida.clinic.models import Clinic

    made = simulate(
        "clinic", size=size, seed=seed, until=Clinic.objects.get().now().date() - timedelta(1)
    )
    clinics.import_files([made.readings], with_people(made.pregnancies, seed))
    for username, (role, name) in ACCOUNTS.items():
        clinics.add_user(username, role, name, PASSWORD)
