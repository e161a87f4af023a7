"""Her pages as the server gives them, and the settings behind them."""

import re
from datetime import date

import pytest
from phoning import joined

from gravida.clinic.models import Clinic, Role

SETTINGS = {
    "urgent_phone": "+44 20 7946 0999",
    "team_phone": "020 7946 0123",
    "reading_days": [0, 2],
    "reading_from": "08:30",
    "reading_until": "17:00",
}


@pytest.fixture
def phone(ward):
    ward.register(name="Ada Alder", due_date=date(2025, 5, 1), treatment="diet")
    return joined(ward)


def save_settings(administrator, **changes):
    seen = re.search(
        r'name="phones-seen" value="([^"]+)', administrator.get("/settings/phones/").text
    )
    fields = SETTINGS | changes | {"seen": seen[1].replace("&#34;", '"').replace("&quot;", '"')}
    return administrator.post("/settings/phones/", {f"phones-{n}": v for n, v in fields.items()})


def test_her_page_has_the_clinics_numbers_and_advice_as_text_and_nothing_of_hers(ward, phone):
    advice = "Drink <b>juice</b>.\r\n\r\nRing us."
    assert save_settings(ward.staff(role=Role.ADMINISTRATOR), advice_low=advice).status_code == 302
    page = phone.get("/me/").text
    assert 'href="tel:+442079460999"' in page
    assert "from 08:30 to 17:00" in page
    assert 'data-days="0,2"' in page
    assert "Drink &lt;b&gt;juice&lt;/b&gt;." in page
    assert "Have sugar now" not in page
    assert "Wash and dry your hands" in page
    assert "Ada" not in page


def test_settings_that_would_mislead_her_are_refused(ward):
    administrator = ward.staff(role=Role.ADMINISTRATOR)
    for changes in (
        {"urgent_phone": ""},
        {"urgent_phone": "020 7946 0999 ext 12"},
        {"urgent_phone": "+44 (0)20 7946 0999"},
        {"team_phone": "020 7946 0123 020 7946 0124"},
        {"reading_days": []},
        {"reading_until": "08:00"},
    ):
        assert 'role="alert" id=' in save_settings(administrator, **changes).text, changes
    assert not Clinic.objects.get().can_invite
    assert ward.staff("bea").get("/settings/phones/").status_code == 403


def test_the_page_is_sent_again_only_when_it_has_changed(phone):
    edition = re.search(r'data-edition="(\w+)"', phone.get("/me/").text)[1]
    held = {"If-None-Match": f'"{edition}"'}
    assert phone.get("/me/", headers=held).status_code == 304
    Clinic.objects.update(advice_ketones="Come in.")
    assert phone.get("/me/", headers=held).status_code == 200


def test_only_her_own_files_of_this_version_are_served(phone):
    folder = re.search(r"/me/files/\w+/", phone.get("/me/").text)[0]
    assert "immutable" in phone.get(f"{folder}app.js")["Cache-Control"]
    for address in (f"{folder}clinic.css", f"{folder}..", "/me/files/older/app.js"):
        assert phone.get(address).status_code == 404


def test_she_gives_and_takes_back_her_consent(ward, phone):
    assert phone.state()["consent"] == {"texts": None, "email": None}
    phone.post("/me/consent", {"texts": "on"})
    assert phone.state()["consent"] == {"texts": True, "email": False}
    phone.post("/me/consent")
    assert ward.record().woman.agrees_to_texts is False


def test_a_language_that_is_off_cannot_be_chosen(phone):
    assert phone.post("/me/language", {"language": "ur"}).status_code == 400
    chosen = phone.post("/me/language", {"language": "en", "code": "//AB-12"})
    assert chosen.url == "/me/j/AB12"
    assert '<html lang="en"' in phone.get("/me/", headers={"Accept-Language": "ur"}).text


def test_ketones_alone_are_in_her_diary_until_she_removes_them(phone):
    sent = phone.send("ketones", ketones=0.2)
    assert [entry["ketones"] for entry in phone.state()["other_entries"]] == [0.2]
    phone.send("correction", corrects=sent["id"], withdrawn=True)
    assert phone.state()["other_entries"] == []


@pytest.mark.parametrize(("born", "test"), [("2025-02-01", "fasting"), ("2024-10-01", "hba1c")])
def test_after_birth_she_is_told_which_test_nice_asks_for(ward, born, test):
    ward.register(due_date=born, treatment="diet", ended_on=born, ending="birth")
    assert joined(ward).state()["test_due"]["blood_test"] == test
