"""The forms on a woman's page. Each `save` changes a locked pregnancy and says what it did."""

from dataclasses import astuple
from datetime import date, timedelta
from typing import Any

from django import forms
from django.db.models import Max
from django.http import QueryDict

from gravida.clinic import register, visiting
from gravida.clinic.forms.fields import Day, Form, Glucose, Lines, MergingForm, WatchfulForm
from gravida.clinic.models import Clinic, Ending, Pregnancy, Reading, Team, Woman
from gravida.clinic.models.contacts import COMMENT, OUTCOMES
from gravida.clinic.models.women import TREATMENTS
from gravida.clinic.templating import dated
from gravida.clinical.gestation import UNNOTICED_DAYS, began_after
from gravida.clinical.inputs import TARGET
from gravida.clinical.pregnancies import Outcome, Treatment
from gravida.clinical.slots import SLOTS
from gravida.clinical.targets import CEILING
from gravida.clinical.units import Limit
from gravida.errors import InputError

_WOMANS = ("hospital_number", "name", "phone", "interpreter", "address", "gp")
_DETAILS = (
    "team_id",
    "due_date",
    "diagnosed_on",
    "twins",
    "steroids_on",
    "planned_birth",
    "awaiting_diagnosis",
)
_PLAN = ("hours_after_meal", "tests_per_day", "ceiling_until", "pinned", "inpatient_until")
_TARGETS = {
    "fasting": "Fasting",
    "before_meal": "Before meals",
    "after_meal": "After meals",
    "one_hour": "At 1 hour",
    "two_hour": "At 2 hours",
}
_PREGNANCY_DAYS = 310


def _choice(label: str, choices: list[tuple[int, str]], blank: str) -> forms.Field:
    return forms.TypedChoiceField(
        label=label, choices=[("", blank), *choices], coerce=int, empty_value=None, required=False
    )


def _described(form: MergingForm) -> str:
    return "; ".join(
        f"{form[name].label}: {form.current[name] or 'nothing'} to {value or 'nothing'}"
        for name, value in form.changes.items()
    )


class DetailsForm(MergingForm):
    """With no pregnancy, it adds one: to the woman who has that number, if there is one."""

    hospital_number = forms.CharField(max_length=64)
    name = forms.CharField(max_length=200, required=False)
    phone = forms.CharField(max_length=100, required=False)
    interpreter = forms.CharField(label="Interpreter's language", max_length=60, required=False)

    def __init__(self, data: QueryDict | None, clinic: Clinic, pregnancy: Pregnancy) -> None:
        woman = pregnancy.woman if pregnancy.woman_id else Woman()
        current = {n: getattr(woman, n) for n in _WOMANS} | {
            n: getattr(pregnancy, n) for n in _DETAILS
        }
        super().__init__(data, current, "details")
        self.woman = woman
        self.today = today = clinic.now().date()
        self.fields |= {
            "team_id": _choice("Team", list(Team.objects.values_list("pk", "name")), "None"),
            "due_date": Day(today, _PREGNANCY_DAYS, _PREGNANCY_DAYS, required=False),
            "diagnosed_on": Day(today, _PREGNANCY_DAYS, label="GDM diagnosed on", required=False),
            "planned_birth": Day(today, _PREGNANCY_DAYS, _PREGNANCY_DAYS, required=False),
            "steroids_on": Day(today, _PREGNANCY_DAYS, 14, label="Steroids on", required=False),
            "twins": forms.BooleanField(label="Twins or more", required=False),
            "awaiting_diagnosis": forms.BooleanField(
                label="Booked, with no diagnosis of GDM", required=False
            ),
            **{
                name: Lines(label=label, max_length=500, required=False)
                for name, label in {
                    "address": "Her address",
                    "gp": "Her GP's name and address",
                }.items()
            },
        }

    def clean(self) -> dict[str, Any]:
        if (number := self.cleaned_data.get("hospital_number")) and self.is_new("hospital_number"):
            try:
                self._check_number(number)
            except InputError as error:
                self.add_error("hospital_number", str(error))
        given = {**self.current, **self.changes}
        if given["awaiting_diagnosis"] and given["diagnosed_on"]:
            self.add_error("awaiting_diagnosis", "Untick this, or clear her date of diagnosis.")
        return super().clean()

    def _check_number(self, number: str) -> None:
        other = Woman.objects.filter(key=number.casefold()).exclude(pk=self.woman.pk).first()
        if other is None:
            register.refuse_look_alikes([number], besides=self.woman.key)
        elif self.woman.pk or other.pregnancies.filter(ended_on=None).exists():
            raise InputError(f"{other} already has this number, and is on record.")
        elif other.name and self.cleaned_data.get("name", "").casefold() not in (
            "",
            other.name.casefold(),
        ):
            raise InputError(f"This is {other}'s number. If it is her, leave the name empty.")
        elif same := self._ended_too_lately(other):
            raise InputError(
                f"{other}'s pregnancy that ended on {dated(same)} looks like this one. "
                "Open it again from her page, so that she keeps her readings and treatment."
            )
        else:
            self.woman = other

    def _ended_too_lately(self, woman: Woman) -> date | None:
        over = woman.pregnancies.exclude(ending__in=(Ending.MOVED, Ending.ERROR))
        ended: date | None = over.aggregate(day=Max("ended_on"))["day"]
        if ended is None:
            return None
        due = self.cleaned_data.get("due_date")
        is_new = began_after(due, ended) if due else (self.today - ended).days > UNNOTICED_DAYS
        return None if is_new else ended

    def save(self, pregnancy: Pregnancy) -> str:
        for name, value in self.changes.items():
            setattr(self.woman if name in _WOMANS else pregnancy, name, value)
        self.woman.save()
        pregnancy.woman = self.woman
        return _described(self)


class PlanForm(MergingForm):
    def __init__(self, data: QueryDict | None, clinic: Clinic, pregnancy: Pregnancy) -> None:
        unit, high, self.today = clinic.glucose_unit, clinic.targets.high, clinic.now().date()
        names = [n for n in _TARGETS if n in pregnancy.own_targets or not n.endswith("_hour")]
        pairs = {name: pregnancy.own_targets.get(name) for name in names} | {
            "ceiling": pregnancy.ceiling
        }
        limits = {name: pair and Limit(*pair)[unit] for name, pair in pairs.items()}
        super().__init__(data, limits | {name: getattr(pregnancy, name) for name in _PLAN}, "plan")
        self.unit = unit
        after = (
            high.two_hour
            if pregnancy.for_rules().usual_hours(clinic.targets) == 2
            else high.one_hour
        )
        usual_tests = clinic.targets.plan.tests_per_day
        self.fields |= {
            **{
                n: Glucose(TARGET, unit, f"{_TARGETS[n]}, under", getattr(high, n, after)[unit])
                for n in names
            },
            "hours_after_meal": _choice(
                "She tests after meals",
                [(1, "At 1 hour"), (2, "At 2 hours")],
                f"As usual ({clinic.hours_after_meal} h)",
            ),
            "tests_per_day": _choice(
                "Tests a day",
                [(n, str(n or "None: she wears a sensor")) for n in range(13)],
                f"As usual ({usual_tests})",
            ),
            "ceiling": Glucose(CEILING, unit, "Plan in place: not urgent under"),
            "ceiling_until": Day(self.today, 0, 60, label="Plan in place until", required=False),
            "inpatient_until": Day(self.today, 0, 60, label="An inpatient until", required=False),
            "pinned": forms.CharField(
                label="Keep her on the list, because", max_length=200, required=False
            ),
        }

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("ceiling") and not self.cleaned_data.get("ceiling_until", True):
            self.add_error("ceiling_until", "Say when the plan ends.")
        return super().clean()

    def save(self, pregnancy: Pregnancy) -> str:
        for name, value in self.changes.items():
            if name in _PLAN:
                setattr(pregnancy, name, value)
                continue
            pair = list(astuple(Limit.of(value, self.unit))) if value else None
            register.assign(pregnancy, name if name == "ceiling" else f"{name}_target", pair)
        # A new or renewed plan does not reach back over highs that had none.
        has_lapsed = (self.current["ceiling_until"] or date.min) < self.today
        if "ceiling" in self.changes or ("ceiling_until" in self.changes and has_lapsed):
            pregnancy.ceiling_since = self.today
        return _described(self)


class TreatmentForm(WatchfulForm):
    treatment = forms.ChoiceField(
        label="Strongest treatment", choices=[("", "Choose"), *TREATMENTS]
    )
    dose = forms.CharField(label="Drugs and doses, as prescribed", max_length=200, required=False)

    def __init__(self, data: QueryDict | None, clinic: Clinic, pregnancy: Pregnancy) -> None:
        self.today, latest = clinic.now().date(), pregnancy.prescriptions.last()
        is_dated = latest is not None and latest.treatment == pregnancy.treatment
        state = str(latest) if is_dated else pregnancy.treatment
        super().__init__(data, state, "treatment", treatment=pregnancy.treatment, since=self.today)
        self.fields["since"] = Day(self.today, _PREGNANCY_DAYS, label="From")
        self.undated = "" if is_dated else pregnancy.treatment

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        chosen = given.get("treatment")
        is_weaker = self.undated and chosen and Treatment(self.undated).is_stronger_than(chosen)
        if is_weaker and given.get("since", self.today) < self.today:
            self.add_error(
                "since",
                f"She is on {self.undated}, with no start date. Record when that began first, so "
                "that it is known which came later.",
            )
        return super().clean()

    def save(self, pregnancy: Pregnancy) -> str:
        made = pregnancy.prescriptions.create(**self.cleaned_data)
        pregnancy.awaiting_diagnosis = False
        is_latest = made == pregnancy.prescriptions.last()
        if is_latest and made.treatment != pregnancy.treatment:
            pregnancy.treatment, pregnancy.treatment_since = made.treatment, made.since
        return f"{made}, from {made.since}"


class EndingForm(WatchfulForm):
    ending = forms.ChoiceField(label="Because of", choices=[("", "Choose"), *Ending.choices[:-1]])

    def __init__(self, data: QueryDict | None, clinic: Clinic, pregnancy: Pregnancy) -> None:
        today = clinic.now().date()
        state = f"{pregnancy.ending}, on {pregnancy.ended_on}" if pregnancy.ended_on else ""
        super().__init__(data, state, "ending", ended_on=today)
        self.clinic = clinic
        self.fields["ended_on"] = Day(today, 2 * _PREGNANCY_DAYS, label="On")
        self.diagnosed_on = pregnancy.diagnosed_on or date.min

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("ended_on", date.max) < self.diagnosed_on:
            self.add_error("ended_on", "That is before her diagnosis.")
        return super().clean()

    def save(self, pregnancy: Pregnancy) -> str:
        pregnancy.ending, pregnancy.ended_on = (
            self.cleaned_data["ending"],
            self.cleaned_data["ended_on"],
        )
        visiting.judge_again([pregnancy], self.clinic)
        return f"{pregnancy.ending}, on {pregnancy.ended_on}"


class ReadingForm(MergingForm):
    slot = forms.ChoiceField(
        label="Taken", choices=[(slot.value, slot.label.capitalize()) for slot in SLOTS]
    )
    excluded = forms.CharField(
        label="Leave it out, because",
        max_length=200,
        required=False,
        help_text="It stays on her page, struck out.",
    )

    def __init__(self, data: QueryDict | None, clinic: Clinic, reading: Reading) -> None:
        super().__init__(data, {"slot": reading.slot, "excluded": reading.excluded}, "reading")
        self.reading, self.now = reading, clinic.now()

    def save(self, pregnancy: Pregnancy) -> str:
        """It may now be urgent where it was not, so it counts as new."""
        stated = {"slot_inferred": False} if "slot" in self.changes else {}
        if self.changes:
            arrived = pregnancy.next_stamp(self.now)
            Reading.objects.filter(pk=self.reading.pk).update(
                **self.changes, **stated, arrived=arrived
            )
        return f"The reading of {self.reading.time}. {_described(self)}"


class ContactForm(Form):
    seen = forms.DateTimeField(widget=forms.HiddenInput)
    outcome = forms.ChoiceField(label="What happened", choices=OUTCOMES, widget=forms.RadioSelect)
    note = forms.CharField(max_length=5_000, required=False, widget=forms.Textarea({"rows": 3}))

    def __init__(
        self, data: QueryDict | None, clinic: Clinic, pregnancy: Pregnancy, needs_a_call: bool
    ) -> None:
        super().__init__(data, initial={"seen": pregnancy.stamp.isoformat()}, prefix="contact")
        days, tomorrow = clinic.targets.reviews, clinic.now().date() + timedelta(1)
        usual = (
            f"If empty: in {days.days} days, or {days.days_after_treatment_change} after a change "
            "of treatment today."
        )
        self.fields["next_review"] = Day(
            tomorrow, 0, days.longest_days - 1, required=False, help_text=usual
        )
        self.needs_a_call = needs_a_call

    def clean(self) -> dict[str, Any]:
        outcome = self.cleaned_data.get("outcome")
        if outcome == Outcome.NO_CALL_NEEDED and self.needs_a_call:
            self.add_error("outcome", "She is urgent or has sent no readings, so she needs a call.")
        if outcome == COMMENT and not self.cleaned_data.get("note"):
            self.add_error("note", "Write the comment.")
        return super().clean()
