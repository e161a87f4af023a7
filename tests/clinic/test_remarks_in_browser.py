"""Her ketones, doses and notes on her page and her sheet, in Chromium."""

import re
import subprocess
import sys

from browsing import browser, check, day, needs_chromium
from playwright.sync_api import expect
from serving import clinic, new_clinic, serving

SEND = """
import sys
from datetime import datetime, timedelta

from gravida.api import clinics
from gravida.clinical.quantities import Quantity
from gravida.clinical.remarks import Remark, RemarkKind

clinics.open_clinic(sys.argv[1])
from gravida.clinic.ledger import writing

today = datetime.fromisoformat(sys.argv[2])
remarks = [
    Remark(today + timedelta(hours=hour), True, RemarkKind(kind), value, label)
    for hour, kind, value, label in [
        (7, "ketones", Quantity(3.2, "mmol/L"), ""),
        (-41, "ketones", Quantity(0.8, "mmol/L"), ""),
        (-89, "ketones", Quantity(0.1, "mmol/L"), ""),
        (8, "note", "baby moving less", ""),
        (-100, "note", "ate late at my sister's wedding, and forgot to take the meter", ""),
        *[(-hour, "insulin", Quantity(2.5, "units"), "bolus") for hour in range(1, 240, 2)],
        *[(-hour, "insulin", Quantity(14, "units"), "long-acting") for hour in range(2, 330, 24)],
    ]
]
writing.submit(writing.Proposal("file", "export", remarks=[("007", r) for r in remarks]), "a test")
"""


@needs_chromium
def test_a_midwife_sees_ketones_and_a_note_without_scrolling(tmp_path, save):
    rows = [f"007,{day(-back)},5.0,7.{back % 10},6.4,6.9" for back in range(1, 14)]
    diary = save("\n".join(["id,date,fasting (mmol/L),breakfast,lunch,dinner", *rows]))
    with new_clinic(tmp_path / "home", amy="clinician") as home:
        clinic(home, "import", diary)
        subprocess.run([sys.executable, "-c", SEND, home, str(day(0))], check=True)
        with serving(home) as (_, address), browser(address) as window:
            for width in (1366, 390):
                amy = window("amy", width)
                amy.goto("/pregnancies/1/")
                check(amy)
                expect(amy.get_by_text("High ketones: 3.2").first).to_be_in_viewport()
                expect(amy.get_by_text("baby moving less").first).to_be_in_viewport()
                expect(amy.locator(".logbook")).to_contain_text("Ketones 0.8 mmol/L")
                amy.get_by_role("link", name="Print her sheet").click()
                check(amy)
                assert len(re.findall(rb"/Type /Page\b", amy.pdf(prefer_css_page_size=True))) == 1
