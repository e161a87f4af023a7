"""The outbox and its reminders. The ward's clock starts at 09:00 on 11 March 2025."""

import re
import time
import uuid
from datetime import datetime, timedelta
from html import unescape

import entering
import pytest
import senders
from django.conf import settings
from django.db import transaction
from django.test import Client
from django.utils import translation
from pages import form_on
from pathways import HBA1C, visit
from phoning import joined
from senders import HANG, twilio_error
from serving import Visitor, clinic, connected, new_clinic, serving

from gravida.clinic import export
from gravida.clinic.languages import catalogue
from gravida.clinic.ledger import writing
from gravida.clinic.messaging import (
    consent,
    delivery,
    gateways,
    notification_texts,
    outbox,
    reminders,
    sender,
)
from gravida.clinic.models import Channel, Clinic, LanguageApproval, Notification, Role
from gravida.clinic.portal import invitations, phones
from gravida.records import facts

MOBILE = "+447700900123"


class Post:
    """A clinic that sends texts through the stand-in for Twilio."""

    def __init__(self, ward, services):
        self.ward, self.services, self.taken = ward, services, services.taken
        self.set_up()
        Clinic.objects.update(urgent_phone="020 7946 0999", team_phone="020 7946 0123")

    def set_up(self, **more):
        senders.configure(settings.CLINIC_HOME, twilio=self.services.settings["twilio"], **more)

    def enrol(self, id="007", texts=True, email=False, **details):
        usual = {"name": "Ann Elm", "phone": "07700 900123", "due_date": "2025-05-01"}
        self.ward.register(id, **usual | {"date_of_birth": "1990-02-03"} | details)
        if texts is not None:
            self.agree(id, texts, email)

    def say(self, fact, *values, id="007"):
        self._submit(id, [fact(*values, about=self.ward.record(id).anchor)])

    def agree(self, id="007", texts=True, email=False):
        self._submit(id, consent.stated(self.ward.record(id), texts, email))

    def _submit(self, id, said):
        writing.submit(writing.Proposal(Channel.FORM, "a test", [(id, f) for f in said]), "amy")

    def write(self, id="007"):
        if not phones.signed_in(self.ward.record(id)):
            phones.add(self.ward.record(id))
        self.say(facts.MessageSent, key := str(uuid.uuid4()), "Raise your insulin", id=id)
        outbox.notify(self.ward.record(id).pk, "waiting")
        return key

    def remind(self):
        return reminders.queue(Clinic.objects.get(), list(Notification.Medium))

    def run(self, **later):
        """Wait, and work through the outbox. Return the state and cause of each row."""
        self.ward.now += timedelta(**later)
        delivery.send_due(gateways.of(Clinic.objects.get()))
        return list(Notification.objects.order_by("pk").values_list("state", "cause"))


@pytest.fixture
def services(monkeypatch):
    senders.stay_on_loopback(monkeypatch)
    with senders.text_services() as server:
        yield server


@pytest.fixture
def post(ward, services, settings):
    settings.PORTAL_URL = "https://care.example.org"
    return Post(ward, services)


def text_of(client, address):
    return unescape(client.get(address).text)


def test_one_text_tells_her_of_several_messages_and_says_nothing_of_them(post, ward):
    post.enrol()
    with transaction.atomic():
        post.write()
        transaction.set_rollback(True)
    assert post.run() == []

    post.write(), post.write()
    assert post.run() == post.run(hours=1) == [("sent", ""), ("withheld", "not_needed")]
    said = "Your care team has sent you a message. Please read it here:"
    assert post.taken == [(MOBILE, f"{said}\nhttps://care.example.org/me/")]
    held = export.as_dict(ward.record().woman, Clinic.objects.get())
    assert (held["agrees_to_texts"], held["notifications"][0]["address"]) == (True, MOBILE)


def test_she_gives_her_own_consent_and_is_told_in_her_phones_language(post, ward, monkeypatch):
    monkeypatch.setattr(notification_texts, "gettext", lambda _: translation.get_language())
    post.enrol(texts=None)
    spanish, phone = catalogue.LANGUAGES["es"], joined(ward)
    LanguageApproval.objects.create(
        language="es", fingerprint=catalogue.fingerprint(spanish), at=ward.now
    )
    phone.post("/me/language", {"language": "es"}), phone.get("/me/")
    phone.post("/me/consent", {"texts": "on"})
    post.write()
    assert post.run() == [("sent", "")]
    assert post.taken[0][1].splitlines()[0] == "es"

    post.write()
    phone.post("/me/consent")
    assert post.run()[1] == ("withheld", "no_consent")


def test_no_text_has_a_clinical_word_or_needs_a_second_part():
    link = "https://care.example.org/me/j/0123456789AB"
    texts = [notification_texts.text(kind, link, "020 7946 0123") for kind in Notification.Kind]
    clinical = "diabet|gluc|sugar|insulin|pregnan|bab|birth|natal|matern|midwi|gravida|reading|dose"
    assert not re.search(clinical, " ".join([*texts, notification_texts.subject()]), re.I)
    assert max(map(len, texts)) <= 160


def test_what_changes_during_the_quiet_hours_is_heeded_in_the_morning(post, ward):
    ward.now = datetime(2025, 3, 11, 20)
    for id in ("stays", "withdraws", "dies", "error", "undone", "revoked", "reads"):
        post.enrol(id)
        message = post.write(id)
        if id == "undone":
            ward.undo()
    post.enrol("unasked", texts=None)
    post.write("unasked")
    assert set(post.run()) == set(post.run(hours=11, minutes=59)) == {("queued", "")}

    post.say(facts.Edited, {"phone": "07700 900456"}, id="stays")
    post.agree("withdraws", texts=False)
    post.say(facts.Edited, {"died_on": ward.now.date()}, id="dies")
    post.say(facts.Ended, facts.Ending.ERROR, ward.now.date(), id="error")
    post.say(facts.MessageRead, message, ward.now, id="reads")
    phones.revoke(*phones.signed_in(ward.record("revoked")), ward.record("revoked"), "amy")
    causes = ["", "no_consent", "died", "gone", *["not_needed"] * 3, "no_consent"]
    assert [cause for _, cause in post.run(minutes=1)] == causes
    assert [to for to, _ in post.taken] == ["+447700900456"]


def test_a_failure_is_tried_again_ever_later_and_shows_on_her_row_until_it_goes(post, ward):
    post.enrol(), post.write()
    amy, tries = ward.staff(), []
    version = re.search(r"version=([^\"]+)", amy.get("/").text)[1]
    post.services.answers += [twilio_error(503, 20503)] * 4
    for minute in range(24):
        before = post.services.requests
        states = post.run(minutes=bool(minute))
        tries += [minute] * (post.services.requests - before)
        if minute == 3:
            shown = "Notice of a message, 11 Mar: not yet sent, as the service is down or busy."
            assert shown in text_of(amy, f"/news/?version={version}")
            assert senders.ACCOUNT not in text_of(amy, "/outbox/") + text_of(amy, ward.page())
    assert (tries, states) == ([0, 1, 3, 8, 23], [("sent", "")])
    assert "not yet sent" not in text_of(amy, "/")


def test_what_cannot_go_is_given_up_and_shown_until_someone_speaks_to_her(post, ward):
    post.enrol("wrong"), post.enrol("down"), post.enrol("landline", phone="020 7946 0000")
    for id in ("wrong", "down", "landline"):
        post.write(id)
    post.services.answers += [twilio_error(400, 21211), twilio_error(401, 20003)]
    assert post.run() == [
        ("failed", "bad_address"),
        ("queued", "refused"),
        ("failed", "no_address"),
    ]
    assert (post.run(days=2, minutes=1)[1], post.taken) == (("failed", "refused"), [])

    amy = ward.staff()
    assert text_of(amy, "/").count(": not sent, as ") == 3
    assert "as her number or address was refused" in text_of(amy, ward.page("wrong"))
    post.say(facts.Contacted, "conversation", facts.Seen(0), id="wrong")
    assert text_of(amy, "/").count(": not sent, as ") == 2


def test_a_hung_service_is_waited_for_once_and_email_goes_in_its_place(post):
    post.enrol("texts"), post.write("texts")
    post.enrol("both", email=True), post.write("both")
    post.say(facts.Edited, {"email": "ann@example.org"}, id="both")
    post.services.answers.append(HANG)
    with senders.smtp_server() as box:
        post.set_up(smtp=box.settings, timeout_seconds=0.5)
        assert post.run() == [("queued", "no_answer"), ("sent", "")]
    assert (post.services.requests, [to for to, _ in box.taken]) == (1, [["ann@example.org"]])


def test_nothing_is_sent_until_it_is_set_up_or_from_a_simulated_clinic(post, ward):
    post.enrol(), post.write()
    (settings.CLINIC_HOME / "notifications.toml").unlink()
    assert post.run() == [("withheld", "not_set_up")]

    post.set_up(), post.write()
    Clinic.objects.update(simulated=True)
    assert (post.run()[1], post.services.requests) == (("simulated", ""), 0)
    page = text_of(ward.staff(role=Role.VIEWER), "/outbox/")
    assert "Would have been sent by text" in page
    assert "has sent you a message" in page


def test_the_demos_link_opens_a_phone_only_in_a_simulated_clinic(post, ward):
    post.enrol()
    browser, link = Client(), f"/me/demo/{phones.add(ward.record())[1]}"
    assert (browser.get(link).status_code, browser.get("/me/state").status_code) == (404, 401)
    Clinic.objects.update(simulated=True)
    assert browser.get("/me/demo/guess").status_code == 404
    assert (browser.get(link).url, browser.get("/me/state").status_code) == ("/me/", 200)


def test_staff_record_consent_and_send_a_link_whose_code_is_not_kept(post, ward, monkeypatch):
    monkeypatch.setattr(sender, "services", lambda: {Notification.Medium.TEXT: "Twilio"})
    post.enrol(texts=None)
    amy, link = ward.staff(), f"{ward.page()}link/"
    assert "Record first that she agrees" in amy.post(link, follow=True).text
    form_on(amy, ward.page(), "consent")(agrees_to_texts="on")
    assert "Agrees to texts: yes" in text_of(amy, f"{ward.page()}history/")

    amy.post(link), amy.post(link)
    assert post.run() == [("sent", "")]
    code = post.taken[0][1].rpartition("https://care.example.org/me/j/")[2]
    assert invitations.is_open(code, Clinic.objects.get())
    assert code not in str(list(Notification.objects.values())) + text_of(amy, "/outbox/")

    # The text fails, so she is shown a QR code, which a later try must not cancel.
    amy.post(link)
    post.services.answers.append(twilio_error(503, 20503))
    post.run()
    ward.now += timedelta(seconds=30)
    shown = invitations.invite(ward.record(), Clinic.objects.get(), "amy")
    assert post.run(minutes=1)[1] == ("withheld", "not_needed")
    assert invitations.is_open(shown, Clinic.objects.get())

    amy.post(link), invitations.cancel(ward.record(), Clinic.objects.get(), "amy")
    assert post.run()[2] == ("withheld", "not_needed")

    # A page from before she changed her mind does not change it back.
    old_page = form_on(amy, ward.page(), "consent")
    post.agree(texts=False)
    old_page(agrees_to_email="on")
    assert consent.media_of(ward.record().woman) == ["email"]


def test_a_merge_keeps_her_refusal_and_a_failed_reminder_shows_after_birth(post, ward):
    post.enrol(texts=False), post.enrol("duplicate")
    entering.merge(ward, amy := ward.staff(), "duplicate")
    assert ward.record().woman.retired_numbers == "duplicate"
    assert consent.media_of(ward.record().woman) == []

    post.enrol("born", phone="", due_date="2024-12-05", diagnosed_on="2024-09-20")
    post.say(facts.Ended, facts.Ending.BIRTH, datetime(2024, 12, 1).date(), id="born")
    assert (post.remind(), post.run()) == (1, [("failed", "no_address")])
    assert "Reminder of her test, 11 Mar: not sent" in text_of(amy, "/lists/follow-up/")


def test_only_an_administrator_sets_the_quiet_hours(post, ward):
    hours = {"quiet-quiet_from": "08:30", "quiet-quiet_until": "10:00"}
    assert ward.staff().post("/outbox/", hours).status_code == 403
    ward.staff("ada", Role.ADMINISTRATOR).post("/outbox/", hours)
    post.enrol(), post.write()
    assert (post.run(), post.run(hours=1)) == ([("queued", "")], [("sent", "")])


def test_two_days_of_silence_bring_one_reminder(post, ward):
    for id, details in {
        "007": {},
        "paper": {},
        "refuses": {"texts": False},
        "inpatient": {"inpatient_until": "2025-03-30"},
        "past-due": {"due_date": "2025-03-12"},
    }.items():
        post.enrol(id, **details)
        ward.send((0, 5.0), id=id)
        if id != "paper":
            joined(ward, id)
    ward.now += timedelta(hours=47, minutes=59)
    assert post.remind() == 0
    ward.now += timedelta(minutes=1)
    assert (post.remind(), post.run(), post.remind()) == (1, [("sent", "")], 0)
    assert Notification.objects.get().pregnancy == ward.record().pk

    for what_then in (
        lambda: ward.send((0, 5.0)),
        lambda: post.say(facts.Ended, facts.Ending.LOSS, ward.now.date()),
    ):
        ward.send((0, 5.0))
        ward.now += timedelta(days=2)
        assert post.remind() == 1
        what_then()
        assert post.run()[-1] == ("withheld", "not_needed")


def test_a_due_test_is_reminded_of_until_its_result_and_again_a_year_on(post, ward):
    born = datetime(2025, 3, 10, 9)
    post.enrol(due_date="2025-03-12")
    post.say(facts.Ended, facts.Ending.BIRTH, born.date())

    def weeks_with_a_text(weeks):
        for week in weeks:
            ward.now, before = born + timedelta(weeks=week), len(post.taken)
            post.remind(), post.run()
            yield from [week] * (len(post.taken) - before)

    # NICE's test falls due six weeks after the birth.
    assert list(weeks_with_a_text([*range(5, 13), 22, 23, 24])) == [6, 8, 10, 23]
    assert post.taken[0][1].endswith("stop these reminders.\n020 7946 0123")
    visit("postnatal-test", str(ward.now.date()), **{HBA1C: 33})
    assert list(weeks_with_a_text([36, 76, 77])) == [77]


def test_no_reminder_follows_a_loss_a_death_or_a_result_even_if_it_was_queued(post, ward):
    born, today = datetime(2024, 12, 1).date(), ward.now.date()
    for id in ("loss", "death", "diabetes"):
        post.enrol(id, due_date="2024-12-05", diagnosed_on="2024-09-20")
        post.say(facts.Ended, facts.Ending.BIRTH, born, id=id)
    assert post.remind() == 3
    post.say(facts.Ended, facts.Ending.LOSS, born, id="loss")
    post.say(facts.Edited, {"died_on": today}, id="death")
    visit("postnatal-test", str(today), "diabetes", **{HBA1C: 60})
    assert [cause for _, cause in post.run()] == ["not_needed", "died", "not_needed"]
    ward.now += timedelta(days=400)
    assert (post.remind(), post.taken) == (0, [])


def test_a_server_that_is_killed_while_sending_sends_it_when_it_is_back(services, tmp_path):
    caseload = tmp_path / "caseload.csv"
    caseload.write_text("id,phone,date_of_birth\n007,07700 900123,1990-02-03\n")
    with new_clinic(tmp_path / "home", amy="clinician") as home, connected(home) as database:
        clinic(home, "import", "--pregnancies", caseload)
        senders.configure(home, twilio=services.settings["twilio"])
        database.execute(
            "UPDATE clinic_clinic SET urgent_phone = '999', team_phone = '111', "
            "quiet_from = quiet_until"
        )
        ((key,),) = database.execute("SELECT id FROM clinic_pregnancy").fetchall()
        services.answers.append(HANG)
        with serving(home) as (process, address):
            amy, page = Visitor(address), f"pregnancies/{key}/"
            seen = '{"agrees_to_texts": false, "agrees_to_email": false}'
            amy.post(
                page, form="consent", **{"consent-agrees_to_texts": "on", "consent-seen": seen}
            )
            assert "is in the outbox" in amy.post(f"{page}link/", page)
            assert services.is_hanging.wait(30)
            # No lock is held while the service hangs. This also stands in for a minute's wait.
            database.execute("UPDATE clinic_notification SET due = queued")
            process.kill()
        with serving(home) as (_, address):
            for _ in range(300):
                if services.taken:
                    break
                time.sleep(0.1)
    ((to, text),) = services.taken
    assert (to, f"{address}me/j/" in text) == (MOBILE, True)
