"""Invitations, phones, and the entries that phones have sent."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0008_messages"),
    ]

    operations = [
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pregnancy_key", models.BigIntegerField(db_index=True)),
                ("identity", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("made", models.DateTimeField()),
                ("by", models.CharField(max_length=150)),
                ("expires", models.DateTimeField()),
                ("tries", models.PositiveSmallIntegerField(default=0)),
                ("used", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Phone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pregnancy_key", models.BigIntegerField(db_index=True)),
                ("identity", models.CharField(max_length=64)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("device", models.CharField(blank=True, max_length=40)),
                ("joined", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                ("revoked", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AlterField(
            model_name="submission",
            name="channel",
            field=models.CharField(
                choices=[
                    ("form", "Form"),
                    ("file", "File"),
                    ("program", "Program"),
                    ("phone", "Phone"),
                    ("upgrade", "Upgrade"),
                ],
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="PhoneEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pregnancy_key", models.BigIntegerField()),
                ("entry_id", models.UUIDField()),
                ("first", models.UUIDField()),
                ("time", models.DateTimeField()),
                ("fields", models.JSONField()),
                ("refusal", models.CharField(blank=True, max_length=40)),
                ("is_replaced", models.BooleanField(default=False)),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="clinic.submission",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("pregnancy_key", "entry_id"), name="one_entry")
                ],
            },
        ),
    ]
