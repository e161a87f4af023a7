import datetime

import django.contrib.auth.models
import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import gravida.clinic.models.service


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="Clinic",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(default="Diabetes in pregnancy", max_length=100)),
                ("unit", models.CharField(default="mmol/L", max_length=6)),
                ("target_set", models.CharField(default="nice", max_length=20)),
                ("own_targets", models.TextField(blank=True, max_length=20000)),
                ("hours_after_meal", models.PositiveSmallIntegerField(default=1)),
                ("timezone", models.CharField(max_length=60)),
                ("capacity", models.PositiveSmallIntegerField(default=30)),
                ("idle_minutes", models.PositiveSmallIntegerField(default=15)),
                ("criteria", models.CharField(default="nice", max_length=40)),
                ("postnatal_criteria", models.CharField(default="nice-postnatal", max_length=40)),
                ("letter_contact", models.TextField(blank=True, default="")),
                ("simulated", models.BooleanField(default=False)),
                ("epoch", models.CharField(default="", max_length=16)),
            ],
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("by", models.CharField(max_length=150)),
                ("at", models.DateTimeField(db_index=True)),
                ("summary", models.TextField()),
                ("added", models.PositiveIntegerField(default=0)),
                ("held", models.BinaryField(default=b"")),
                ("held_problems", models.BinaryField(default=b"")),
                ("held_visits", models.BinaryField(default=b"")),
                ("held_fields", models.JSONField(default=dict)),
                ("passed_over", models.JSONField(default=dict)),
                ("retagged", models.JSONField(default=list)),
                ("changes", models.JSONField(default=list)),
                ("undone_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="LocalModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("question", models.CharField(max_length=20)),
                ("name", models.CharField(max_length=200)),
                ("content", models.BinaryField()),
                ("digest", models.CharField(max_length=64)),
                ("uploaded", models.DateTimeField()),
                ("approved", models.DateTimeField(null=True)),
                ("approved_by", models.CharField(blank=True, max_length=150)),
                ("rolled_back", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="LogEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=gravida.clinic.models.service.now)),
                ("who", models.CharField(max_length=150)),
                ("action", models.CharField(max_length=100)),
                ("hospital_number", models.CharField(blank=True, db_index=True, max_length=64)),
                ("detail", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Morning",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("imports", models.CharField(max_length=16)),
                ("forecaster", models.CharField(max_length=250)),
                ("rows", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Team",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=60, verbose_name="the program's name")),
                ("can_send", models.BooleanField(default=True, verbose_name="may send readings")),
                (
                    "can_fetch",
                    models.BooleanField(default=False, verbose_name="may fetch the list"),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("made", models.DateTimeField(default=gravida.clinic.models.service.now)),
                ("revoked", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Woman",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hospital_number", models.CharField(max_length=64)),
                ("key", models.CharField(max_length=192, unique=True)),
                ("name", models.CharField(blank=True, max_length=200)),
                ("phone", models.CharField(blank=True, max_length=100)),
                (
                    "interpreter",
                    models.CharField(
                        blank=True, max_length=60, verbose_name="interpreter's language"
                    ),
                ),
                ("address", models.TextField(blank=True, default="")),
                ("gp", models.TextField(blank=True, default="", verbose_name="GP")),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text=(
                            "Designates that this user has all permissions without explicitly "
                            "assigning them."
                        ),
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text=(
                            "Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only."
                        ),
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "first_name",
                    models.CharField(blank=True, max_length=150, verbose_name="first name"),
                ),
                (
                    "last_name",
                    models.CharField(blank=True, max_length=150, verbose_name="last name"),
                ),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="email address"),
                ),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text=(
                            "Designates whether this user should be treated as active. Unselect "
                            "this instead of deleting accounts."
                        ),
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="date joined"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=100, verbose_name="full name")),
                (
                    "role",
                    models.PositiveSmallIntegerField(
                        choices=[(1, "Viewer"), (2, "Clinician"), (3, "Administrator")], default=1
                    ),
                ),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text=(
                            "The groups this user belongs to. A user will get all permissions "
                            "granted to each of their groups."
                        ),
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Pregnancy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("due_date", models.DateField(blank=True, null=True)),
                ("diagnosed_on", models.DateField(blank=True, null=True)),
                ("awaiting_diagnosis", models.BooleanField(default=False)),
                ("ended_on", models.DateField(blank=True, db_index=True, null=True)),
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
                ("age", models.FloatField(blank=True, null=True)),
                ("bmi", models.FloatField(blank=True, null=True, verbose_name="BMI")),
                ("twins", models.BooleanField(default=False, verbose_name="twins or more")),
                (
                    "steroids_on",
                    models.DateField(blank=True, null=True, verbose_name="steroids given on"),
                ),
                ("planned_birth", models.DateField(blank=True, null=True)),
                (
                    "treatment",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("diet", "Diet"),
                            ("metformin", "Metformin"),
                            ("sulfonylurea", "Sulfonylurea"),
                            ("insulin", "Insulin"),
                        ],
                        max_length=20,
                    ),
                ),
                ("treatment_since", models.DateField(blank=True, null=True)),
                ("hours_after_meal", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("tests_per_day", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("own_targets", models.JSONField(default=dict)),
                ("ceiling", models.JSONField(null=True)),
                ("ceiling_since", models.DateField(null=True)),
                ("ceiling_until", models.DateField(blank=True, null=True)),
                ("pinned", models.CharField(blank=True, max_length=200)),
                ("inpatient_until", models.DateField(blank=True, null=True)),
                ("next_review", models.DateField(null=True)),
                ("overruled", models.JSONField(default=dict)),
                ("first_arrival", models.DateTimeField(null=True)),
                ("ringing_since", models.DateTimeField(null=True)),
                ("revision", models.PositiveBigIntegerField(default=0)),
                (
                    "stamp",
                    models.DateTimeField(
                        db_index=True, default=datetime.datetime(2000, 1, 1, 0, 0)
                    ),
                ),
                (
                    "ringing_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        to="clinic.team",
                    ),
                ),
                (
                    "woman",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="pregnancies",
                        to="clinic.woman",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Prediction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("question", models.CharField(max_length=20)),
                ("version", models.CharField(max_length=250)),
                ("inputs", models.JSONField()),
                ("risk", models.FloatField(null=True)),
                ("points", models.FloatField(null=True)),
                ("band", models.CharField(blank=True, max_length=200)),
                ("shown", models.DateTimeField()),
                (
                    "model",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="clinic.localmodel",
                    ),
                ),
                (
                    "pregnancy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="predictions",
                        to="clinic.pregnancy",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Contact",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(db_index=True)),
                ("entered", models.DateTimeField()),
                ("covers", models.DateTimeField()),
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
                ("note", models.TextField(blank=True, max_length=5000)),
                ("next_review", models.DateField(blank=True, null=True)),
                ("changed_treatment", models.BooleanField(default=False)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="contacts",
                        to="clinic.import",
                    ),
                ),
                (
                    "pregnancy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="contacts",
                        to="clinic.pregnancy",
                    ),
                ),
            ],
            options={
                "ordering": ["-at", "-pk"],
            },
        ),
        migrations.CreateModel(
            name="Prescription",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "treatment",
                    models.CharField(
                        choices=[
                            ("diet", "Diet"),
                            ("metformin", "Metformin"),
                            ("sulfonylurea", "Sulfonylurea"),
                            ("insulin", "Insulin"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "dose",
                    models.CharField(blank=True, max_length=200, verbose_name="drugs and doses"),
                ),
                ("since", models.DateField(verbose_name="from")),
                (
                    "pregnancy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="prescriptions",
                        to="clinic.pregnancy",
                    ),
                ),
            ],
            options={
                "ordering": ["since", "pk"],
            },
        ),
        migrations.CreateModel(
            name="UnreadRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("place", models.TextField()),
                ("cause", models.TextField()),
                ("remedy", models.TextField()),
                ("time", models.DateTimeField(null=True)),
                ("arrived", models.DateTimeField()),
                ("may_hide_risk", models.BooleanField()),
                (
                    "pregnancy",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="unread",
                        to="clinic.pregnancy",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="unread",
                        to="clinic.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Visit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stage", models.CharField(max_length=20)),
                ("day", models.DateField()),
                ("values", models.JSONField()),
                ("result", models.CharField(blank=True, max_length=20)),
                ("reasons", models.TextField(blank=True)),
                ("by", models.CharField(max_length=150)),
                ("entered", models.DateTimeField()),
                ("withdrawn", models.DateTimeField(null=True)),
                (
                    "pregnancy",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="visits",
                        to="clinic.pregnancy",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="visits",
                        to="clinic.import",
                    ),
                ),
            ],
            options={
                "ordering": ["day", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField()),
                ("timed", models.BooleanField()),
                ("value", models.FloatField(null=True)),
                ("unit", models.CharField(max_length=6)),
                ("censored", models.CharField(blank=True, max_length=4)),
                ("kind", models.CharField(max_length=6)),
                ("tag", models.TextField(blank=True)),
                ("slot", models.CharField(max_length=15)),
                ("slot_as_read", models.CharField(max_length=15)),
                ("slot_inferred", models.BooleanField()),
                ("hours_after_meal", models.PositiveSmallIntegerField()),
                ("arrived", models.DateTimeField()),
                (
                    "excluded",
                    models.CharField(
                        blank=True, max_length=200, verbose_name="reason for leaving it out"
                    ),
                ),
                (
                    "pregnancy",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="readings",
                        to="clinic.pregnancy",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="readings",
                        to="clinic.import",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["pregnancy", "time"], name="clinic_read_pregnan_0a93e2_idx"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="pregnancy",
            constraint=models.UniqueConstraint(
                models.F("woman"), condition=models.Q(("ended_on", None)), name="one_open_pregnancy"
            ),
        ),
    ]
