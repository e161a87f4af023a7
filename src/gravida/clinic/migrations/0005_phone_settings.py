"""The numbers, hours and advice that women's phones show."""

from datetime import time

from django.db import migrations, models

from gravida.clinic.models.service import monday_to_friday


class Migration(migrations.Migration):
    dependencies = [("clinic", "0004_rules")]

    operations = [
        migrations.AddField("clinic", "urgent_phone", models.CharField(default="", max_length=30)),
        migrations.AddField("clinic", "team_phone", models.CharField(default="", max_length=30)),
        migrations.AddField("clinic", "reading_days", models.JSONField(default=monday_to_friday)),
        migrations.AddField("clinic", "reading_from", models.TimeField(default=time(9))),
        migrations.AddField("clinic", "reading_until", models.TimeField(default=time(16))),
        migrations.AddField("clinic", "advice_low", models.TextField(blank=True, default="")),
        migrations.AddField("clinic", "advice_very_high", models.TextField(blank=True, default="")),
        migrations.AddField("clinic", "advice_ketones", models.TextField(blank=True, default="")),
    ]
