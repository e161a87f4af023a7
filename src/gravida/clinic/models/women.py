"""Women, their pregnancies and their treatment."""

from datetime import date, datetime, timedelta
from typing import Any

from django.db import models

from gravida.clinic.models.accounts import User
from gravida.clinic.models.service import Team
from gravida.clinical import pregnancies
from gravida.clinical.pregnancies import Ceiling, Treatment
from gravida.clinical.units import Limit

TREATMENTS = [(treatment.value, treatment.capitalize()) for treatment in Treatment]
_RINGING_LAPSES = timedelta(minutes=30)


class Woman(models.Model):
    """`key` is her hospital number with letter case set aside."""

    hospital_number = models.CharField(max_length=64)
    key = models.CharField(max_length=192, unique=True)
    name = models.CharField(max_length=200, blank=True)
    phone = models.CharField(max_length=100, blank=True)
    interpreter = models.CharField("interpreter's language", max_length=60, blank=True)
    address = models.TextField(blank=True, default="")
    gp = models.TextField("GP", blank=True, default="")

    def __str__(self) -> str:
        return self.name or self.hospital_number

    def save(self, *arguments: Any, **options: Any) -> None:
        self.key = self.hospital_number.casefold()
        super().save(*arguments, **options)


class Ending(models.TextChoices):
    BIRTH = "birth"
    LOSS = "loss"
    MOVED = "moved", "Moved away"
    ERROR = "error", "Entered in error"
    UNRECORDED = "unrecorded", "Ended"


class Pregnancy(models.Model):
    """`revision` rises with any change to her records. Limits are pairs, in mmol/L and mg/dL.

    `overruled` has, under a field's name, the values that people have replaced.
    """

    woman = models.ForeignKey(Woman, models.PROTECT, related_name="pregnancies")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True)
    due_date = models.DateField(null=True, blank=True)
    diagnosed_on = models.DateField(null=True, blank=True)
    awaiting_diagnosis = models.BooleanField(default=False)
    ended_on = models.DateField(null=True, blank=True, db_index=True)
    ending = models.CharField(max_length=12, choices=Ending.choices, blank=True)
    age = models.FloatField(null=True, blank=True)
    bmi = models.FloatField("BMI", null=True, blank=True)
    twins = models.BooleanField("twins or more", default=False)
    steroids_on = models.DateField("steroids given on", null=True, blank=True)
    planned_birth = models.DateField(null=True, blank=True)

    treatment = models.CharField(max_length=20, choices=TREATMENTS, blank=True)
    treatment_since = models.DateField(null=True, blank=True)
    hours_after_meal = models.PositiveSmallIntegerField(null=True, blank=True)
    tests_per_day = models.PositiveSmallIntegerField(null=True, blank=True)
    own_targets = models.JSONField(default=dict)
    ceiling = models.JSONField(null=True)
    ceiling_since = models.DateField(null=True)
    ceiling_until = models.DateField(null=True, blank=True)
    pinned = models.CharField(max_length=200, blank=True)
    inpatient_until = models.DateField(null=True, blank=True)
    next_review = models.DateField(null=True)
    overruled = models.JSONField(default=dict)

    first_arrival = models.DateTimeField(null=True)
    ringing_by = models.ForeignKey(User, models.SET_NULL, null=True)
    ringing_since = models.DateTimeField(null=True)
    revision = models.PositiveBigIntegerField(default=0)
    stamp = models.DateTimeField(default=datetime(2000, 1, 1), db_index=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                "woman", condition=models.Q(ended_on=None), name="one_open_pregnancy"
            )
        ]

    @classmethod
    def locked(cls, *keys: int) -> list["Pregnancy"]:
        """As they are now. Nobody else can change them until this transaction ends."""
        rows = cls.objects.select_for_update(of=["self"]).select_related("woman")
        return list(rows.filter(pk__in=keys).order_by("pk"))

    @property
    def number(self) -> str:
        return self.woman.hospital_number

    @property
    def tick(self) -> str:
        return f"{self.pk}-{self.stamp:%Y%m%d%H%M%S}"

    def changed(self) -> None:
        self.revision += 1
        self.save()

    def next_stamp(self, now: datetime) -> datetime:
        """Arrivals and reviews never share a second, so it is always known which came first."""
        self.stamp = max(now, self.stamp + timedelta(seconds=1))
        return self.stamp

    def next_arrival(self, now: datetime) -> datetime:
        arrived = self.next_stamp(now)
        self.first_arrival = self.first_arrival or arrived
        return arrived

    def ringer(self, now: datetime) -> User | None:
        is_live = self.ringing_since and now - self.ringing_since < _RINGING_LAPSES
        return self.ringing_by if is_live else None

    def for_rules(self) -> pregnancies.Pregnancy:
        until = self.ceiling_until
        return pregnancies.Pregnancy(
            self.number,
            name=self.woman.name or None,
            phone=self.woman.phone or None,
            treatment=Treatment(self.treatment) if self.treatment else None,
            own_targets={name: Limit(*pair) for name, pair in self.own_targets.items()},
            ceiling=Ceiling(Limit(*self.ceiling), until, self.ceiling_since or date.min)
            if self.ceiling and until
            else None,
            pinned=self.pinned or None,
            **{name: getattr(self, name) for name in (*SAME_IN_RULES, "treatment_since")},
        )


SAME_IN_RULES = (
    "due_date",
    "diagnosed_on",
    "ended_on",
    "hours_after_meal",
    "tests_per_day",
    "inpatient_until",
    "next_review",
    "age",
    "bmi",
)


class Prescription(models.Model):
    """A dated change of drug or dose, as a prescriber made it."""

    pregnancy = models.ForeignKey(Pregnancy, models.CASCADE, related_name="prescriptions")
    treatment = models.CharField(max_length=20, choices=TREATMENTS)
    dose = models.CharField("drugs and doses", max_length=200, blank=True)
    since = models.DateField("from")

    class Meta:
        ordering = ["since", "pk"]

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.treatment.capitalize(), self.dose)))
