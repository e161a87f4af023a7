"""The period that the service's figures cover."""

from datetime import date, timedelta
from functools import partial
from typing import Any

from django import forms

_Day = partial(
    forms.DateField,
    required=False,
    input_formats=["%Y-%m-%d"],
    widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
)


class PeriodForm(forms.Form):
    """The first and last days of diagnosis. Either may be left open."""

    since = _Day(label="Diagnosed from")
    until = _Day(label="To")

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", "The period ends before it starts.")
        return self.cleaned_data

    @property
    def query(self) -> dict[str, date]:
        """The period as an address carries it."""
        return {name: day for name, day in self.cleaned_data.items() if day}


def presets(today: date) -> dict[str, dict[str, date]]:
    """Return the usual periods by name, each as its query."""
    year = today.year
    return {
        "All time": {},
        "Last 12 months": {"since": today - timedelta(days=364)},
        "Last 3 years": {"since": today - timedelta(days=3 * 365)},
        str(year - 1): {"since": date(year - 1, 1, 1), "until": date(year - 1, 12, 31)},
    }
