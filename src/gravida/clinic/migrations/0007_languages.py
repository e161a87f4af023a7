"""A clinic turns languages on, and translates the texts that it wrote."""

from django.db import migrations, models


def key() -> tuple[str, models.BigAutoField]:
    return "id", models.BigAutoField(
        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
    )


class Migration(migrations.Migration):
    dependencies = [("clinic", "0006_outbox")]

    operations = [
        migrations.CreateModel(
            "LanguageApproval",
            [
                key(),
                ("language", models.CharField(max_length=10, unique=True)),
                ("fingerprint", models.CharField(max_length=64)),
                ("phrases", models.JSONField(default=list)),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            "OwnTranslation",
            [
                key(),
                ("language", models.CharField(max_length=10)),
                ("english", models.TextField()),
                ("text", models.TextField()),
            ],
        ),
    ]
