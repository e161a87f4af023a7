"""Turning a language on, and what a woman and the staff then see."""

from dataclasses import replace

import pytest
from django.test import Client
from pages import form_on
from phoning import joined

from gravida.clinic.languages import approvals, catalogue, choosing, proof
from gravida.clinic.languages.catalogue import LANGUAGES, Phrase
from gravida.clinic.messaging import delivery, gateways, notification_texts, outbox
from gravida.clinic.models import Clinic, LogEntry, Notification, Role

LOW_IN_URDU, LOW_IN_POLISH = "آپ کی شوگر کم ہے", "Masz niski cukier"
DEFAULT_IN_POLISH = "5 tabletek glukozy"


@pytest.fixture
def administrator(ward):
    Clinic.objects.update(urgent_phone="020 7946 0999", team_phone="020 7946 0123")
    ward.register(due_date="2025-05-01", language="Urdu", phone="07400 123456")
    return ward.staff("ada", Role.ADMINISTRATOR)


@pytest.fixture
def upgrade(monkeypatch):
    """Gives a function that changes how a line is translated, as a new release might."""
    shipped = catalogue.phrases

    def change(english, *translated):
        def phrases(language):
            return tuple(
                replace(each, translated=translated) if each.english == (english,) else each
                for each in shipped(language)
            )

        monkeypatch.setattr(catalogue, "phrases", phrases)
        catalogue.fingerprint.cache_clear()

    yield change
    catalogue.fingerprint.cache_clear()


def approval(client, code):
    return form_on(client, f"/settings/languages/{code}/", "approval")


def turn_on(client, code):
    assert approval(client, code)(read_by="Nadia Khan", is_right="on").status_code == 302


def test_a_language_is_off_until_it_has_been_read_and_turned_on(ward, administrator):
    phone = joined(ward)
    phone.cookies["gravida_language"] = "ur"
    assert '<html lang="en" dir="ltr"' in phone.get("/me/", headers={"Accept-Language": "ur"}).text
    assert phone.post("/me/language", {"language": "ur"}).status_code == 400

    page = administrator.get("/settings/languages/ur/").text
    assert "Model-translated" in page
    assert f'Your sugar is low</th>\n<td lang="ur" dir="rtl">{LOW_IN_URDU}<' in page
    assert approval(administrator, "ur")(read_by="Nadia Khan").status_code == 200
    assert ward.staff().post("/settings/languages/ur/", {"form": "off"}).status_code == 403
    assert LOW_IN_URDU not in phone.get("/me/").text

    turn_on(administrator, "ur")
    page = phone.get("/me/").text
    assert '<html lang="ur" dir="rtl"' in page
    assert LOW_IN_URDU in page
    assert "Polski" not in page
    assert LogEntry.objects.get(action="turned a language on").detail == "Urdu, read by Nadia Khan"

    administrator.post("/settings/languages/ur/", {"form": "off"})
    assert LOW_IN_URDU not in phone.get("/me/").text
    for code in ("en", "fr"):
        assert administrator.get(f"/settings/languages/{code}/").status_code == 404


def test_her_choice_comes_before_her_record_and_that_before_her_browser(ward, administrator):
    polish, phone = {"Accept-Language": "so, pl-PL;q=0.8, en;q=0.5"}, joined(ward)
    turn_on(administrator, "pl")
    assert LOW_IN_POLISH in phone.get("/me/", headers=polish).text
    assert "Twoja data urodzenia" in Client().get("/me/join", headers=polish).text
    turn_on(administrator, "ur")
    assert LOW_IN_URDU in phone.get("/me/", headers=polish).text
    phone.post("/me/language", {"language": "en"})
    assert "Your sugar is low" in phone.get("/me/", headers=polish).text


def test_staff_pages_stay_in_english(ward, administrator):
    turn_on(administrator, "ur")
    assert LOW_IN_URDU in joined(ward).get("/me/").text
    sent = {"form": "team", "name": ""}
    page = administrator.post("/settings/", sent, headers={"Accept-Language": "ur"}).text
    assert "This field is required." in page


def test_an_upgrade_that_changes_a_line_turns_the_language_off(ward, administrator, upgrade):
    phone, opened_before = joined(ward), approval(administrator, "ur")
    turn_on(administrator, "ur")
    assert "now see English" not in administrator.get("/").text
    upgrade("Drink water.", "پانی")
    assert LOW_IN_URDU not in phone.get("/me/").text
    assert "Women who chose Urdu now see English" in ward.staff().get("/").text
    changed = proof.sections(approvals.standing(LANGUAGES["ur"]))[proof.Section.CHANGED]
    assert [line.english for line in changed] == [["Drink water."]]
    assert "out of date" in opened_before(read_by="Nadia Khan", is_right="on").text
    assert LOW_IN_URDU not in phone.get("/me/").text
    turn_on(administrator, "ur")
    assert LOW_IN_URDU in phone.get("/me/").text


def test_a_language_that_lacks_a_line_cannot_be_turned_on(administrator, upgrade):
    upgrade("Drink water.")
    page = approval(administrator, "ur")(read_by="Nadia Khan", is_right="on").text
    assert "Not translated" in page
    assert "cannot be turned on" in page


def test_the_proof_shows_each_plural_form(ward, monkeypatch):
    forms = ("%(num)s dzień", "%(num)s dni (2)", "%(num)s dni (5)")
    phrase = Phrase(("%(num)s day", "%(num)s days"), forms, "", "", ("a.html",))
    monkeypatch.setattr(catalogue, "phrases", lambda _: (phrase,))
    (lines,) = proof.sections(approvals.standing(LANGUAGES["pl"])).values()
    assert [(*line.english, *line.translated) for line in lines] == [
        ("1 day", "1 dzień"),
        ("2 days", "2 dni (2)"),
        ("5 days", "5 dni (5)"),
    ]


def test_the_clinics_own_advice(ward, administrator):
    Clinic.objects.update(advice_low="Eat 4 jelly babies.\nRing us.")
    turn_on(administrator, "pl")
    phone = joined(ward)
    assert "5 glucose tablets" not in phone.get("/me/").text
    phone.post("/me/language", {"language": "pl"})
    page = phone.get("/me/").text
    assert DEFAULT_IN_POLISH in page
    assert 'lang="en" dir="ltr"><li><span>Eat 4 jelly babies.' in page

    translate = form_on(administrator, "/settings/languages/pl/", "advice")
    assert "2 in all" in translate(low="Zjedz 4 żelki.").text
    assert translate(low="Zjedz 4 <żelki>.\r\n\r\nZadzwoń.").status_code == 302
    page = phone.get("/me/").text
    assert "Zjedz 4 &lt;żelki&gt;." in page
    assert DEFAULT_IN_POLISH not in page
    assert "jelly" not in page

    # The translation is of the old advice, and so is the page that is still open.
    Clinic.objects.update(advice_low="Eat 5 jelly babies.\nRing us.")
    assert "changed the English" in translate().text
    page = phone.get("/me/").text
    assert "Zjedz 4" not in page
    assert "Eat 5 jelly babies." in page
    assert translate(low="Zjedz 5 żelków.\nZadzwoń.").status_code == 302
    assert "Zjedz 5 żelków." in phone.get("/me/").text


def test_a_number_to_ring_stays_in_order_in_the_clinics_own_urdu(ward, administrator):
    Clinic.objects.update(advice_low="Ring 020 7946 0999.")
    turn_on(administrator, "ur")
    translate = form_on(administrator, "/settings/languages/ur/", "advice")
    assert "each telephone number" in translate(low="فون 0999 7946 020").text
    assert translate(low="فون 020 7946 0999").status_code == 302
    assert "فون \u200e020 7946 0999\u200e" in joined(ward).get("/me/").text


def test_a_low_in_other_digits_is_urgent(ward, administrator):
    assert joined(ward).send(value="\u0662\u066b\u0668")["status"] == "stored"
    assert ward.reading().value == 2.8
    assert ward.group() == "urgent"


def test_her_texts_follow_her_choice(ward, administrator):
    def invitation():
        outbox.notify(ward.record().pk, "invitation")
        delivery.send_due(gateways.of(Clinic.objects.get()))
        return Notification.objects.latest("pk").words

    # A simulated clinic sends nothing.
    Clinic.objects.update(simulated=True)
    ward.register(date_of_birth="1990-02-03")
    phone = joined(ward)
    phone.post("/me/consent", {"texts": "on"})
    assert invitation().startswith("Your care team invites you")
    turn_on(administrator, "ur")
    assert invitation().startswith("آپ کی طبی ٹیم")
    turn_on(administrator, "pl")
    phone.post("/me/language", {"language": "pl"})
    phone.get("/me/")
    assert invitation().startswith("Twój zespół opieki zaprasza")
    assert "She chose Polish" in administrator.get(ward.page()).text
    with choosing.speaking("ur"):
        reminder = notification_texts.text(Notification.Kind.TEST_DUE, "", "020 7946 0123")
    assert reminder.endswith("\n\u200e020 7946 0123\u200e")
