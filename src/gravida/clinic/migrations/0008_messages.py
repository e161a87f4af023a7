"""Messages, written advice as a contact, and the templates for both."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import gravida.clinic.models.service


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0007_languages"),
    ]

    operations = [
        migrations.AddField(
            model_name="clinic",
            name="message_templates",
            field=models.JSONField(default=gravida.clinic.models.service.usual_message_templates),
        ),
        migrations.AddField(
            model_name="contact",
            name="is_unconfirmed",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField("contact", "message", models.TextField(blank=True, default="")),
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
    ]
