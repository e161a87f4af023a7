"""The outbox, quiet hours, and her consent to texts and e-mail."""

import datetime

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0005_phone_settings"),
    ]

    operations = [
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
            model_name="woman",
            name="agrees_to_email",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="woman",
            name="agrees_to_texts",
            field=models.BooleanField(null=True),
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
    ]
