"""A round of calls on a 1366 x 768 screen, with every click and key counted."""

import hashlib
import re

import pytest
from browsing import add_dose, answered, browser, check, day, needs_chromium, press
from playwright.sync_api import expect
from serving import clinic, connected, new_clinic, serving

pytestmark = needs_chromium
SLOTS = {
    "fasting": "07:00",
    "after breakfast": "09:00",
    "before lunch": "12:00",
    "after lunch": "13:30",
    "before dinner": "18:00",
    "after dinner": "19:30",
}
DOSES = [
    ("Levemir", "10", "bedtime"),
    ("NovoRapid", "4", "breakfast"),
    ("NovoRapid", "4", "dinner"),
    ("Metformin", "1000", "breakfast"),
    ("Metformin", "1000", "dinner"),
]
COUNTER = """() => {
    for (const kind of ["pointerdown", "keydown"]) {
        sessionStorage[kind] ??= 0;
        addEventListener(kind, () => sessionStorage[kind]++, true);
    }
}"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("call")
    women = {"1": ("Ada Alder", 3.1), "2": ("Bea Birch", 3.4), "3": ("Cy Cedar", 3.7)}
    caseload = ["id,name,phone,due_date,treatment,treatment_since,ceiling,ceiling_until"]
    readings = ["id,time,slot,glucose (mmol/L)"]
    for id_, (name, low) in women.items():
        caseload.append(f"{id_},{name},07700 90000{id_},{day(20)},insulin,{day(-30)},15,{day(4)}")
        readings.append(f"{id_},{day(0)} 06:00,fasting,{low}")
        readings += [
            f"{id_},{day(-back)} {time},{slot},{(10.2 if 'after' in slot else 7.1) - back % 4:.1f}"
            for back in range(1, 14)
            for slot, time in SLOTS.items()
        ]
    for name, rows in {"caseload.csv": caseload, "readings.csv": readings}.items():
        (folder / name).write_text("\n".join(rows))
    with new_clinic(folder / "home", amy="administrator", bea="clinician") as home:
        clinic(home, "import", folder / "readings.csv", "--pregnancies", folder / "caseload.csv")
        yield home


@pytest.fixture(scope="module")
def window(home):
    with serving(home) as (_, address), browser(address) as window:
        yield window


@pytest.fixture(scope="module")
def amy(window):
    """She has put Bea on five doses."""
    page = window("amy", width=1366, height=768)
    page.on("dialog", lambda dialog: dialog.accept())
    page.add_init_script(f"({COUNTER})()")
    page.get_by_role("link", name="Bea Birch").click()
    for row, dose in enumerate(DOSES, 1):
        add_dose(page, row, *dose)
    page.get_by_label("From", exact=True).first.fill(str(day(-5)))
    page.get_by_label("Comment", exact=True).check()
    press(page, "Save contact")
    return page


def effort(page):
    """Return the clicks and the keys since this was last asked."""
    return page.evaluate("""() => ["pointerdown", "keydown"].map(kind => {
        const count = Number(sessionStorage[kind]);
        sessionStorage[kind] = 0;
        return count;
    })""")


def test_a_round_of_calls(amy):
    amy.goto("/?group=urgent")
    effort(amy)
    amy.get_by_role("button", name="I'm ringing her: Ada Alder").click()
    amy.get_by_text("Reached her").click()
    amy.get_by_role("button", name="Save and next").click()
    expect(amy.locator("h1")).to_contain_text("Bea Birch")
    assert effort(amy) == [3, 0]

    amy.get_by_role("button", name="I'm ringing her").click()
    answered(amy)
    amy.get_by_label("Amount, row 1", exact=True).click()
    amy.keyboard.type("8")
    amy.get_by_role("button", name="Hypo advice given.").click()
    amy.get_by_text("Reached her").click()
    for part in ("#status", "#why", "#logbook", "#call"):
        expect(amy.locator(part)).to_be_in_viewport(ratio=1)
    assert amy.evaluate("scrollY") == 0
    expect(amy.locator("#why")).to_contain_text(f"under 15.0 mmol/L until {day(4).day}")
    check(amy)
    amy.get_by_role("button", name="Save and next").click()
    expect(amy.locator("h1")).to_contain_text("Cy Cedar")
    assert effort(amy) == [5, 1]
    expect(amy.locator(".notice.success")).to_contain_text(
        "Saved for Bea Birch. Levemir at bedtime from 10 to 8 units."
    )

    expect(amy.get_by_label("Note")).to_have_value("")
    for key in ("Tab", "Tab", "Enter", "Tab", "ArrowDown"):
        amy.keyboard.press(key)
    expect(amy.get_by_label("Seen in clinic")).to_be_checked()
    press(amy, "Save and finish")
    amy.wait_for_url("/?group=urgent")
    expect(amy.locator("#count-urgent b")).to_have_text("0")


def test_a_message_and_a_dose_card_fit_on_the_calls_screen(amy, home):
    with connected(home) as database:
        identity = hashlib.sha256(b"None []").hexdigest()
        database.execute(
            "INSERT INTO clinic_phone "
            "(pregnancy_key, identity, digest, device, language, joined, last_seen) "
            f"VALUES (2, '{identity}', 'a', '', '', '{day(0)} 06:00', '{day(0)} 06:00')"
        )
    amy.goto("/pregnancies/2/")
    message = amy.locator("#call").get_by_label("Message to her phone")
    expect(message).to_be_hidden()
    amy.get_by_label("Wrote to her").check()
    for title in ("In target", "New dose"):
        amy.locator("#call").get_by_label("Add a template").select_option(label=title)
    expect(message).to_have_value(re.compile("^We have changed your dose"))
    amy.get_by_label("Amount, row 1", exact=True).fill("9")
    expect(amy.locator("#call")).to_be_in_viewport(ratio=1)
    assert amy.evaluate("scrollY") == 0
    # What she has typed will be sent whatever she chooses, so it stays in sight.
    amy.get_by_label("No answer").check()
    expect(message).to_be_visible()
    press(amy, "Save contact")
    expect(amy.locator("#thread")).to_contain_text("Levemir at bedtime from 8 to 9 units")
    amy.goto("/messages/")
    expect(amy.get_by_label("Send to her: Bea Birch")).to_be_visible()
    check(amy)


def test_a_colleagues_dose_reaches_the_summary_and_a_draft_keeps_its_rows(amy):
    amy.goto("/pregnancies/2/")
    amy.get_by_label("Amount, row 1", exact=True).fill("120")
    colleague = amy.context.browser.new_page(storage_state={"cookies": amy.context.cookies()})
    colleague.goto(amy.url)
    add_dose(colleague, 6, "Fiasp", "6", "lunch")
    colleague.get_by_label("Reached her").check()
    press(colleague, "Save contact")
    colleague.close()
    expect(amy.locator("#summary")).to_contain_text("Fiasp 6 units at lunch")

    # Fiasp is now the first row, and her 120 was for Levemir.
    amy.get_by_role("link", name="Show it").click()
    answered(amy)
    expect(amy.get_by_label("Drug, row 1", exact=True)).to_have_value("Levemir")
    amy.get_by_label("Reached her").check()
    press(amy, "Save contact")
    expect(amy.get_by_text("A colleague has just changed this")).to_be_in_viewport()
    expect(amy.locator(".confirmation")).to_contain_text("to 120 units")
    expect(amy.get_by_label("Drug, row 1", exact=True)).to_have_value("Fiasp")
    check(amy)


def test_save_and_next_stays_while_her_diary_is_unsaved(amy):
    amy.goto("/?group=waiting")
    amy.get_by_role("link", name="Ada Alder").first.click()
    amy.get_by_text("Type in a paper diary").click()
    amy.locator("#diary td input").first.fill("2.8")
    amy.get_by_label("Reached her").check()
    press(amy, "Save and next")
    expect(amy.locator("h1")).to_contain_text("Ada Alder")
    expect(amy.get_by_text("Something else that you typed")).to_be_in_viewport()


def test_her_chart_and_logbook_can_be_read_on_a_phone(amy):
    amy.set_viewport_size({"width": 390, "height": 800})
    amy.goto("/pregnancies/2/")
    check(amy)
    assert amy.locator(".chart:visible text").first.bounding_box()["height"] >= 11
    assert amy.evaluate("""() => [...document.querySelectorAll("#logbook :is(.scrolls, th, td)")]
        .every(box => box.scrollWidth <= box.clientWidth)""")
