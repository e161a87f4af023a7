"""Format 2: the ledger. The projections are left empty, for the upgrade to build."""

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from gravida.clinic.migrations import _format_1


class Migration(migrations.Migration):
    dependencies = [
        ("clinic", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="clinic",
            name="national_numbers",
            field=models.CharField(blank=True, default="gb.nhs", max_length=40),
        ),
        migrations.AddField(
            model_name="clinic",
            name="earlier_hours",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="clinic",
            name="revision",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="clinic",
            name="projected_by",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "channel",
                    models.CharField(
                        choices=[
                            ("form", "Form"),
                            ("file", "File"),
                            ("program", "Program"),
                            ("upgrade", "Upgrade"),
                        ],
                        max_length=10,
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("by", models.CharField(max_length=150)),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("at", models.DateTimeField()),
                ("local", models.DateTimeField()),
                ("once", models.CharField(max_length=64, null=True, unique=True)),
                ("summary", models.TextField(blank=True)),
                ("problems", models.JSONField(default=list)),
                ("ownerless", models.PositiveIntegerField(default=0)),
                ("new_readings", models.PositiveIntegerField(default=0)),
                ("can_be_voided", models.BooleanField(default=True)),
                ("voided_at", models.DateTimeField(null=True)),
                ("voided_by", models.CharField(blank=True, max_length=150)),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["channel", "local"], name="clinic_subm_channel_c07cce_idx"
                    ),
                    models.Index(
                        condition=models.Q(("ownerless__gt", 0)), fields=["local"], name="ownerless"
                    ),
                    models.Index(
                        condition=models.Q(("new_readings__gt", 0)), fields=["id"], name="arrivals"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PartialVoid",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="partial_voids",
                        to="clinic.submission",
                    ),
                ),
                ("number", models.CharField(max_length=192)),
                ("at", models.DateTimeField()),
                ("by", models.CharField(max_length=150)),
            ],
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="facts",
                        to="clinic.submission",
                    ),
                ),
                ("number", models.CharField(max_length=64)),
                ("folder", models.CharField(max_length=192)),
                ("body", models.TextField()),
                ("repeats", models.BigIntegerField(null=True)),
                ("pregnancy", models.BigIntegerField(null=True)),
                ("stamp", models.DateTimeField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["folder", "repeats", "submission"], name="facts_by_folder")
                ],
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("folder", models.CharField(max_length=192)),
                ("token", models.CharField(max_length=200)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["folder"], name="clinic_link_folder_f4067d_idx"),
                    models.Index(fields=["token"], name="clinic_link_token_a311e8_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="RememberedColumns",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("headings", models.CharField(db_index=True, max_length=64)),
                ("roles", models.JSONField()),
                (
                    "submission",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="clinic.submission",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="clinic",
            name="hospital_number_system",
            field=models.CharField(blank=True, default="", max_length=200),
        ),
        migrations.AddField(
            model_name="clinic",
            name="hospital_number_type",
            field=models.CharField(default="MR", max_length=20),
        ),
        migrations.CreateModel(
            name="SentObservation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=60)),
                ("observation", models.CharField(max_length=200)),
                ("number", models.CharField(max_length=200)),
                ("time", models.CharField(max_length=200)),
                ("what", models.CharField(max_length=200)),
                ("value", models.CharField(max_length=200)),
                ("reference", models.CharField(max_length=200)),
                ("edition", models.JSONField()),
            ],
            options={
                "indexes": [
                    models.Index(fields=["observation", "sender"], name="observations_by_id")
                ],
            },
        ),
        migrations.CreateModel(
            name="SentSubject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sender", models.CharField(max_length=60)),
                ("reference", models.CharField(db_index=True, max_length=200)),
                ("number", models.CharField(max_length=64)),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="clinic.submission",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("pregnancy", models.BigIntegerField(primary_key=True, serialize=False)),
                (
                    "by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL
                    ),
                ),
                ("since", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="SentReading",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("number", models.CharField(max_length=192)),
                ("time", models.DateTimeField()),
                ("timed", models.BooleanField()),
                ("value", models.FloatField(null=True)),
                ("unit", models.CharField(max_length=6)),
                ("censored", models.CharField(blank=True, max_length=4)),
                ("kind", models.CharField(max_length=6)),
                ("tag", models.TextField(blank=True)),
                ("slot", models.CharField(max_length=15)),
                ("slot_inferred", models.BooleanField()),
                ("hours_after_meal", models.PositiveSmallIntegerField()),
                ("external_id", models.TextField(blank=True)),
            ],
            options={
                "indexes": [models.Index(fields=["number", "time"], name="readings_by_number")],
            },
        ),
        migrations.CreateModel(
            name="SentRemark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.CharField(max_length=192)),
                ("serial", models.PositiveIntegerField()),
                ("time", models.DateTimeField()),
                ("timed", models.BooleanField()),
                ("kind", models.CharField(max_length=10)),
                ("amount", models.FloatField(null=True)),
                ("unit", models.TextField(blank=True)),
                ("words", models.TextField(blank=True)),
                ("label", models.TextField(blank=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("number", "serial"), name="one_serial")
                ],
            },
        ),
        migrations.RunPython(_format_1.convert),
        migrations.AlterField(
            model_name="prediction",
            name="pregnancy",
            field=models.BigIntegerField(db_column="pregnancy_id"),
        ),
        migrations.DeleteModel(
            name="Reading",
        ),
        migrations.DeleteModel(
            name="UnreadRow",
        ),
        migrations.DeleteModel(
            name="Contact",
        ),
        migrations.DeleteModel(
            name="Visit",
        ),
        migrations.DeleteModel(
            name="Prescription",
        ),
        migrations.DeleteModel(
            name="Import",
        ),
        migrations.DeleteModel(
            name="Pregnancy",
        ),
        migrations.DeleteModel(
            name="Woman",
        ),
        migrations.RenameModel(
            old_name="SentReading",
            new_name="Reading",
        ),
        migrations.CreateModel(
            name="Woman",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("hospital_number", models.CharField(max_length=64)),
                ("key", models.CharField(db_index=True, max_length=192)),
                ("retired_numbers", models.TextField(blank=True)),
                ("name", models.TextField(blank=True)),
                ("phone", models.TextField(blank=True)),
                ("email", models.TextField(blank=True)),
                ("language", models.TextField(blank=True)),
                ("interpreter", models.TextField(blank=True)),
                ("address", models.TextField(blank=True)),
                ("gp", models.TextField(blank=True)),
                ("date_of_birth", models.DateField(null=True)),
                ("national_number", models.TextField(blank=True)),
                ("died_on", models.DateField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Pregnancy",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "woman",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="pregnancies",
                        to="clinic.woman",
                    ),
                ),
                ("is_listed", models.BooleanField(db_index=True)),
                ("awaiting_diagnosis", models.BooleanField()),
                ("ended_on", models.DateField(null=True)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("birth", "Birth"),
                            ("loss", "Loss"),
                            ("moved", "Moved away"),
                            ("error", "Entered in error"),
                            ("unrecorded", "Ended"),
                        ],
                        max_length=12,
                    ),
                ),
                ("treatment", models.CharField(blank=True, max_length=20)),
                ("treatments", models.JSONField()),
                ("own_targets", models.JSONField()),
                ("ceiling", models.JSONField(null=True)),
                ("ceiling_since", models.DateField(null=True)),
                ("ceiling_until", models.DateField(null=True)),
                ("pins", models.JSONField()),
                ("earlier_hours", models.JSONField()),
                ("last_reading", models.DateTimeField(db_index=True, null=True)),
                ("team", models.TextField(blank=True)),
                ("pinned", models.TextField(blank=True)),
                ("twins", models.BooleanField()),
                ("due_date", models.DateField(null=True)),
                ("diagnosed_on", models.DateField(null=True)),
                ("age", models.FloatField(null=True)),
                ("bmi", models.FloatField(null=True)),
                ("steroids_on", models.DateField(null=True)),
                ("planned_birth", models.DateField(null=True)),
                ("hours_after_meal", models.PositiveSmallIntegerField(null=True)),
                ("tests_per_day", models.PositiveSmallIntegerField(null=True)),
                ("inpatient_until", models.DateField(null=True)),
                ("next_review", models.DateField(null=True)),
                ("revision", models.PositiveBigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Prescription",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "pregnancy",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="prescriptions",
                        to="clinic.pregnancy",
                    ),
                ),
                ("order", models.PositiveIntegerField()),
                ("treatment", models.CharField(max_length=20)),
                ("dose", models.TextField(blank=True)),
                ("since", models.DateField(null=True)),
                ("is_dated", models.BooleanField()),
            ],
            options={
                "ordering": ["order"],
            },
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "pregnancy",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="visits",
                        to="clinic.pregnancy",
                    ),
                ),
                ("order", models.PositiveIntegerField()),
                ("position", models.BigIntegerField()),
                ("arrived", models.DateTimeField()),
                ("stage", models.CharField(max_length=20)),
                ("day", models.DateField()),
                ("cells", models.JSONField()),
                ("result", models.CharField(blank=True, max_length=20)),
                ("reasons", models.TextField(blank=True)),
                ("is_undated", models.BooleanField()),
                ("misfit", models.CharField(blank=True, max_length=20)),
                ("is_in_conflict", models.BooleanField()),
            ],
            options={
                "ordering": ["day", "order"],
            },
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "pregnancy",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="contacts",
                        to="clinic.pregnancy",
                    ),
                ),
                ("submission", models.BigIntegerField()),
                ("position", models.BigIntegerField()),
                ("arrived", models.DateTimeField()),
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
                ("at", models.DateTimeField(db_index=True)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("conversation", "Reached her"),
                            ("no_answer", "No answer"),
                            ("message_left", "Left a message"),
                            ("no_call_needed", "Reviewed, no call needed"),
                            ("comment", "Comment"),
                        ],
                        max_length=20,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("next_review", models.DateField(null=True)),
                ("changed_treatment", models.BooleanField()),
                ("seen", models.JSONField(null=True)),
                ("lows_unseen_from", models.DateField(null=True)),
            ],
            options={
                "ordering": ["-at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="UnreadRow",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                (
                    "pregnancy",
                    models.ForeignKey(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="unread",
                        to="clinic.pregnancy",
                    ),
                ),
                ("sent_at", models.BigIntegerField()),
                ("position", models.BigIntegerField()),
                ("arrived", models.DateTimeField()),
                ("place", models.TextField()),
                ("code", models.CharField(max_length=60)),
                ("details", models.JSONField()),
                ("time", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Logbook",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("packed", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="InboxItem",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("number", models.CharField(max_length=64)),
                ("doubt", models.CharField(max_length=30)),
                ("value", models.TextField(blank=True)),
                ("candidates", models.JSONField()),
                ("rows", models.PositiveIntegerField()),
                ("since", models.DateTimeField()),
                ("up_to", models.BigIntegerField()),
                ("readings", models.BinaryField()),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AlterField(
            model_name="prediction",
            name="pregnancy",
            field=models.ForeignKey(
                db_constraint=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="predictions",
                to="clinic.pregnancy",
            ),
        ),
    ]
