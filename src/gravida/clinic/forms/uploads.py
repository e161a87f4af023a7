"""A file, and the answers to whatever it leaves in doubt."""

from collections.abc import Collection
from typing import Any

from django import forms

from gravida.clinical.units import Unit
from gravida.questions.visits import Stage

READINGS, CASELOAD = "readings", "caseload"
HOLDS = {
    READINGS: "Readings: an export, a meter's file or a diary",
    CASELOAD: "The caseload: a row for each woman",
    **{
        stage.value: f"{stage.label.capitalize()}s: a row for each, with its date"
        for stage in Stage
    },
}
_COLUMNS = {
    "id": "her hospital number",
    "time": "the date and time",
    "glucose": "the glucose",
    "ignore": "something to pass over",
}


class FileForm(forms.Form):
    file = forms.FileField()
    holds = forms.ChoiceField(
        label="It holds",
        choices=HOLDS,
        initial=READINGS,
        widget=forms.RadioSelect,
    )
    id = forms.CharField(
        label="Her hospital number, if it is one woman's", required=False, max_length=64
    )


class AnswersForm(forms.Form):
    """Each is named after the option that settles the same doubt on the command line."""

    holds = forms.ChoiceField(choices=HOLDS, widget=forms.HiddenInput)
    id = forms.CharField(label="Whose readings are these? Give her hospital number", required=False)
    dates = forms.ChoiceField(
        label="How are its dates written?",
        choices={
            "dmy": "Day first: 03/04 is 3 April",
            "mdy": "Month first: 03/04 is 4 March",
            "ymd": "Year first",
        },
        required=False,
        widget=forms.RadioSelect,
    )
    unit = forms.ChoiceField(
        label="Which units are its readings in?",
        choices={unit.value: unit.value for unit in Unit},
        required=False,
        widget=forms.RadioSelect,
    )
    sheet = forms.CharField(label="Which sheet should be read?", required=False)
    encoding = forms.CharField(label="Which text encoding does it have?", required=False)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for name, what in _COLUMNS.items():
            self.fields[f"column_{name}"] = forms.CharField(
                label=f"Which heading is over {what}?", required=False
            )

    def asked(self, options: Collection[str]) -> list[forms.BoundField]:
        """Return the fields for these options, and those already answered."""
        return [
            field
            for field in self.visible_fields()
            if field.data or field.name.partition("_")[0] in options
        ]

    @property
    def options(self) -> dict[str, Any]:
        given = self.cleaned_data
        columns = {name: given[f"column_{name}"] for name in _COLUMNS if given[f"column_{name}"]}
        return {name: given[name] for name in ("dates", "unit", "sheet", "encoding")} | {
            "columns": columns
        }
