"""Her sensor's report on a screen, on a phone and on paper, in Chromium."""

import re

from browsing import browser, check, day, needs_chromium
from playwright.sync_api import expect
from serving import clinic, new_clinic, serving

HEADER = (
    "Device Timestamp,Record Type,Historic Glucose mmol/L,Carbohydrates (grams),"
    "Rapid-Acting Insulin (units),Notes"
)
SMALLEST_LABEL = "labels => Math.min(...labels.map(own => own.getBoundingClientRect().height))"


def busy_day(on):
    """A low at 03:00, a note, and a dose with each of three meals."""
    for hour in range(24):
        for minute in range(0, 60, 15):
            yield f"{on} {hour:02}:{minute:02},0,{2.8 if hour == 3 else 5 + hour % 6},,,"
    yield f"{on} 03:20,6,,,,woke up shaky"
    for hour in ("08", "13", "19"):
        yield from (f"{on} {hour}:01,5,,45,,", f"{on} {hour}:02,4,,,6,")


@needs_chromium
def test_the_report_is_legible_on_a_phone_and_prints_on_one_page(tmp_path, save):
    rows = [row for back in range(1, 15) for row in busy_day(day(-back))]
    with new_clinic(tmp_path / "home", amy="clinician") as home:
        clinic(home, "import", save("\n".join([HEADER, *rows]), "007.csv"))
        with serving(home) as (_, address), browser(address) as window:
            amy = window("amy", 390)
            amy.goto("/pregnancies/1/")
            report = amy.locator("#sensor")
            report.get_by_text("Percentiles as a table").press("Enter")
            expect(report.get_by_role("row", name="04:00")).to_be_visible()
            check(amy)
            assert report.locator("svg text").evaluate_all(SMALLEST_LABEL) >= 11
            report.get_by_role("link", name="Earlier days").press("Enter")
            expect(report).to_contain_text("Too little wear")
            amy.goto("/pregnancies/1/sheet/")
            assert len(re.findall(rb"/Type /Page\b", amy.pdf(prefer_css_page_size=True))) == 2
