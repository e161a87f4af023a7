"""A clinic may not have said when its women test, and a pregnancy has the day that it was added."""

from typing import Any

from django.db import migrations, models


def forget_the_default_hour(apps: Any, _: Any) -> None:
    """One hour was the default, so only two hours, or a change back from two, was an answer."""
    for clinic in apps.get_model("clinic", "Clinic").objects.filter(hours_after_meal=1):
        if not clinic.earlier_hours:
            clinic.hours_after_meal = None
            clinic.save(update_fields=["hours_after_meal"])


class Migration(migrations.Migration):
    dependencies = [("clinic", "0003_call")]

    operations = [
        migrations.AddField("pregnancy", "registered_on", models.DateField(null=True)),
        migrations.AddField("pregnancy", "has_untold_dose", models.BooleanField(default=False)),
        migrations.AlterField(
            "clinic", "hours_after_meal", models.PositiveSmallIntegerField(null=True)
        ),
        migrations.RunPython(forget_the_default_hour),
    ]
