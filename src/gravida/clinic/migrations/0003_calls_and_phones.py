"""Doses, phones, messages and the outbox. A clinic may also not have said when its women test."""

import datetime
from typing import Any

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import gravida.clinic.models.service


def forget_the_default_hour(apps: Any, _: Any) -> None:
    """One hour was the default, so only two hours, or a change back from two, was an answer."""
    for clinic in apps.get_model("clinic", "Clinic").objects.filter(hours_after_meal=1):
        if not clinic.earlier_hours:
            clinic.hours_after_meal = None
            clinic.save(update_fields=["hours_after_meal"])


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0002_ledger"),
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
            name="LanguageApproval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("language", models.CharField(max_length=10, unique=True)),
                ("fingerprint", models.CharField(max_length=64)),
                ("phrases", models.JSONField(default=list)),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="OwnTranslation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("language", models.CharField(max_length=10)),
                ("english", models.TextField()),
                ("text", models.TextField()),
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
                ("language", models.CharField(blank=True, default="", max_length=10)),
                ("joined", models.DateTimeField()),
                ("last_seen", models.DateTimeField()),
                ("revoked", models.DateTimeField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="clinic",
            name="advice_ketones",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="clinic",
            name="advice_low",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="clinic",
            name="advice_very_high",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="clinic",
            name="message_templates",
            field=models.JSONField(default=gravida.clinic.models.service.usual_message_templates),
        ),
        migrations.AddField(
            model_name="clinic",
            name="quiet_from",
            field=models.TimeField(default=datetime.time(20, 0)),
        ),
        migrations.AddField(
            model_name="clinic",
            name="quiet_until",
            field=models.TimeField(default=datetime.time(8, 0)),
        ),
        migrations.AddField(
            model_name="clinic",
            name="reading_days",
            field=models.JSONField(default=gravida.clinic.models.service.monday_to_friday),
        ),
        migrations.AddField(
            model_name="clinic",
            name="reading_from",
            field=models.TimeField(default=datetime.time(9, 0)),
        ),
        migrations.AddField(
            model_name="clinic",
            name="reading_until",
            field=models.TimeField(default=datetime.time(16, 0)),
        ),
        migrations.AddField(
            model_name="clinic",
            name="stock_phrases",
            field=models.TextField(
                blank=True,
                default="Continue as now.\nDiet advice given.\nHypo advice given.\n"
                "Asked to send readings.\nDiscussed with the doctor.",
            ),
        ),
        migrations.AddField(
            model_name="clinic",
            name="team_phone",
            field=models.CharField(default="", max_length=30),
        ),
        migrations.AddField(
            model_name="clinic",
            name="urgent_phone",
            field=models.CharField(default="", max_length=30),
        ),
        migrations.AddField(
            model_name="contact",
            name="in_person",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="contact",
            name="is_unconfirmed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="contact",
            name="message",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="contact",
            name="ring_back",
            field=models.DateTimeField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="pregnancy",
            name="has_untold_dose",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="pregnancy",
            name="registered_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name="prescription",
            name="doses",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="prescription",
            name="prescriber",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="woman",
            name="agrees_to_email",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="woman",
            name="agrees_to_texts",
            field=models.BooleanField(null=True),
        ),
        migrations.AlterField(
            model_name="clinic",
            name="hours_after_meal",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="contact",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("conversation", "Reached her"),
                    ("no_answer", "No answer"),
                    ("message_left", "Left a message"),
                    ("written", "Wrote to her"),
                    ("no_call_needed", "Reviewed, no call needed"),
                    ("comment", "Comment"),
                ],
                max_length=20,
            ),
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
            name="Message",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("submission", models.BigIntegerField()),
                ("key", models.CharField(max_length=64)),
                ("kind", models.CharField(max_length=20)),
                ("at", models.DateTimeField()),
                ("text", models.TextField(blank=True)),
                ("card", models.JSONField(null=True)),
                ("card_state", models.CharField(max_length=20, null=True)),
                ("read_at", models.DateTimeField(null=True)),
                ("confirmed_at", models.DateTimeField(null=True)),
                ("concern", models.CharField(db_index=True, max_length=30, null=True)),
                (
                    "by",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "pregnancy",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="messages",
                        to="clinic.pregnancy",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Notification",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pregnancy", models.BigIntegerField(db_index=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("waiting", "Notice of a message"),
                            ("silence", "Reminder to send readings"),
                            ("test_due", "Reminder of her test"),
                            ("invitation", "Invitation"),
                        ],
                        max_length=12,
                    ),
                ),
                ("occasion", models.CharField(blank=True, max_length=60)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("sent", "Sent"),
                            ("failed", "Failed"),
                            ("withheld", "Not sent"),
                            ("simulated", "Would have been sent"),
                        ],
                        default="queued",
                        max_length=12,
                    ),
                ),
                ("queued", models.DateTimeField()),
                ("due", models.DateTimeField()),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("settled", models.DateTimeField(null=True)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("gone", "the pregnancy is no longer on record"),
                            ("died", "she has died"),
                            ("not_needed", "it was no longer needed"),
                            ("no_consent", "she has not agreed to texts or e-mail"),
                            ("not_set_up", "the clinic has no service set up to send it"),
                            (
                                "no_address",
                                "her record has no usable mobile number or e-mail address",
                            ),
                            ("bad_address", "her number or address was refused"),
                            ("opted_out", "she has told the text service to stop"),
                            ("refused", "the service refused the clinic's request"),
                            ("unavailable", "the service is down or busy"),
                            ("no_answer", "the service did not answer"),
                            ("expired", "it waited too long"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        blank=True,
                        max_length=20,
                        verbose_name="the service's own code for a failure",
                    ),
                ),
                (
                    "medium",
                    models.CharField(
                        blank=True, choices=[("text", "text"), ("email", "e-mail")], max_length=6
                    ),
                ),
                ("address", models.TextField(blank=True)),
                ("words", models.TextField(blank=True)),
            ],
            options={
                "indexes": [models.Index(fields=["state", "due"], name="notifications_by_state")],
            },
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
        migrations.RunPython(forget_the_default_hour),
    ]
