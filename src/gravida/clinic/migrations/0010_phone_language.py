"""A phone has the language that she chose on it."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("clinic", "0009_portal")]

    operations = [
        migrations.AddField(
            "phone", "language", models.CharField(blank=True, default="", max_length=10)
        )
    ]
