"""One stage's facts and results."""

import re
from typing import Any

from django import forms
from django.http import QueryDict

from gravida.clinic import visiting
from gravida.clinic.forms.fields import Day, MergingForm
from gravida.clinic.models import Clinic, Pregnancy, Visit
from gravida.clinic.templating import sentence
from gravida.clinical.inputs import InputSpec
from gravida.clinical.quantities import split_unit
from gravida.questions import visits
from gravida.questions.visits import FIELDS, RESULTS, TESTS, Stage

_LONGEST_AGO = 40 * 365
_NUMBER = re.compile(r"(\d{1,6}(?:[.,]\d{1,6})?) ?(.*)")


class Amount(forms.CharField):
    """In the unit of its label, unless another is typed after it."""

    def __init__(self, spec: InputSpec, unit: str) -> None:
        self.spec, self.unit = spec, unit
        label = sentence(spec.shown) + f" ({unit})" * bool(unit)
        super().__init__(
            label=label, required=False, widget=forms.TextInput({"autocomplete": "off"})
        )

    def to_python(self, value: Any) -> str:
        if not (text := super().to_python(value)):
            return ""
        typed = _NUMBER.fullmatch(text)
        unit = typed and (split_unit(typed[2])[1] if typed[2] else self.unit)
        if typed is None or unit is None or unit not in self.spec.ranges:
            raise forms.ValidationError("Write one number.")
        number = float(typed[1].replace(",", "."))
        if objection := self.spec.objection(number, unit):
            raise forms.ValidationError(
                f"{objection}." + " If so, type the unit too." * ("may be" in objection)
            )
        return visits.as_text(self.spec, number, unit)


class VisitForm(MergingForm):
    """With `earlier`, it corrects that visit."""

    def __init__(
        self,
        data: QueryDict | None,
        clinic: Clinic,
        pregnancy: Pregnancy,
        stage: Stage,
        earlier: Visit | None,
    ) -> None:
        today, values = clinic.now().date(), earlier.values if earlier else {}
        criteria = visiting.criteria_for(stage, clinic)
        wanted = {*criteria.inputs, *values, "fasting", "hba1c"}
        specs = [spec for spec in FIELDS[stage] if spec.name in wanted or spec.name not in RESULTS]
        usual_day = (pregnancy.ended_on if stage is Stage.BIRTH else None) or today
        current = {"day": earlier.day if earlier else usual_day} | {
            s.name: values.get(s.name, "") for s in specs
        }
        super().__init__(data, current, stage.value)
        self.pregnancy, self.stage = pregnancy, stage
        self.fields["day"] = Day(today, _LONGEST_AGO, label="Date")
        for spec in specs:
            if spec.choices:
                choices = [
                    ("", "Not known"),
                    *((choice, sentence(choice)) for choice in spec.choices),
                ]
                self.fields[spec.name] = forms.ChoiceField(
                    label=sentence(spec.shown), choices=choices, required=stage is Stage.ACTION
                )
            else:
                self.fields[spec.name] = Amount(
                    spec, clinic.unit if spec.quantity == "glucose" else spec.unit
                )

    @property
    def visit(self) -> visits.Visit:
        given = {**self.current, **self.changes}
        return visits.Visit(
            self.stage, given.pop("day"), {name: text for name, text in given.items() if text}
        )

    def clean(self) -> dict[str, Any]:
        super().clean()
        if not self.errors and (
            why := visiting.objection(self.pregnancy, self.stage, self.visit.day)
        ):
            self.add_error("day", f"{why}.")
        elif not self.errors and self.stage in TESTS and not self.visit.values.keys() & RESULTS:
            self.add_error(None, "Give at least one result.")
        return self.cleaned_data
