"""The step of the upgrade that moves a format 1 database's records into the ledger."""

from typing import Any

import msgspec

from gravida.clinic.migrations._format_1.ledger import Ledger, values_of
from gravida.clinic.migrations._format_1.verification import verify

_READING = "time, timed, value, unit, censored, kind, tag, {}, slot_inferred, hours_after_meal"


def convert(apps: Any, schema_editor: Any) -> None:
    """Fill the ledger from format 1's tables. Raise, so that nothing changes, unless they agree."""
    clinic = apps.get_model("clinic", "Clinic").objects.first()
    if clinic is None:
        return
    ledger = Ledger(apps, clinic)
    verify(ledger)
    ledger.save()
    schema_editor.execute(
        f"INSERT INTO clinic_sentreading (id, number, {_READING.format('slot')}, external_id) "
        f"SELECT r.id, w.key, {_READING.format('slot_as_read').replace('hours', 'r.hours')}, '' "
        "FROM clinic_reading r JOIN clinic_pregnancy p ON p.id = r.pregnancy_id "
        "JOIN clinic_woman w ON w.id = p.woman_id"
    )
    predictions = list(apps.get_model("clinic", "Prediction").objects.only("inputs"))
    for prediction in predictions:
        prediction.inputs = msgspec.to_builtins(values_of(prediction.inputs))
    apps.get_model("clinic", "Prediction").objects.bulk_update(predictions, ["inputs"], 200)
    # PostgreSQL will not alter a table whose foreign keys are still waiting to be checked.
    schema_editor.connection.check_constraints()
