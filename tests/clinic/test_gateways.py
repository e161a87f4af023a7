"""Each service, as it takes, refuses, fails and hangs, and the file that sets them up."""

import shutil
import socket
import ssl
import subprocess
import tomllib

import pytest
import senders
from aiosmtpd.smtp import AuthResult
from senders import HANG, configure, notify_error, twilio_error

from gravida.api import notifications
from gravida.clinic.messaging import addresses, configuration, gateways
from gravida.clinic.messaging.gateways import Envelope, NotSentError
from gravida.clinic.models import Clinic
from gravida.errors import InputError

TEXT = Envelope("+447700900123", "From your care team", "مرحبا <b>\nhttps://a.example/me/", "g-1")
MAIL = Envelope("ann@example.org", TEXT.subject, TEXT.text, "g-1")
SMTP = {"host": "mail.example.org", "sender": "a@example.org"}


@pytest.fixture
def services(monkeypatch):
    senders.stay_on_loopback(monkeypatch)
    with senders.text_services() as server:
        yield server


@pytest.fixture
def gateway(settings, tmp_path):
    def of(medium, **sections):
        settings.CLINIC_HOME = tmp_path
        configure(tmp_path, **sections)
        return gateways.of(Clinic()).by_medium[medium]

    return of


def failure(gateway, envelope):
    with pytest.raises(NotSentError) as raised:
        gateway.send(envelope)
    return raised.value.cause, raised.value.status, raised.value.is_final


ANSWERS = {
    "notify": [
        (notify_error(400, "ValidationError", "phone_number Too many digits"), "bad_address", 400),
        (notify_error(400, "BadRequestError", "Template not found"), "refused", 400),
        (notify_error(429, "RateLimitError", "Exceeded rate limit"), "unavailable", 429),
        (notify_error(500, "Exception", "Internal server error"), "unavailable", 500),
        ((200, "<html>A proxy's page"), "unavailable", 200),
    ],
    "twilio": [
        (twilio_error(400, 21211), "bad_address", 21211),
        (twilio_error(400, 21610), "opted_out", 21610),
        (twilio_error(429, 20429), "unavailable", 20429),
        ((502, "<html>Bad gateway"), "unavailable", 502),
        ((200, "<html>A proxy's page"), "unavailable", ""),
    ],
}


@pytest.mark.parametrize(
    ("name", "wrong_key", "code"),
    [
        ("notify", {"api_key": f"k-{senders.SERVICE}-{senders.SERVICE}"}, "403"),
        ("twilio", {"token": "another"}, "20003"),
    ],
)
def test_a_text_service_takes_refuses_fails_and_hangs(gateway, services, name, wrong_key, code):
    own = services.settings[name]
    service = gateway("text", **{name: own})
    service.send(TEXT)
    assert services.taken == [(TEXT.address, TEXT.text)]

    for answer, cause, status in ANSWERS[name]:
        services.answers.append(answer)
        assert failure(service, TEXT) == (cause, str(status), cause in ("bad_address", "opted_out"))
    assert failure(gateway("text", **{name: own | wrong_key}), TEXT) == ("refused", code, False)

    services.answers.append(HANG)
    impatient = gateway("text", timeout_seconds=0.1, **{name: own})
    assert failure(impatient, TEXT) == ("no_answer", "", False)
    assert len(services.taken) == 1


def test_notify_sends_email_with_its_own_template(gateway, services):
    own = services.settings["notify"] | {"email_template": senders.EMAIL_TEMPLATE}
    gateway("email", notify=own).send(MAIL)
    assert services.taken == [(MAIL.address, MAIL.text)]


def test_smtp_takes_refuses_fails_and_hangs(gateway):
    with senders.smtp_server() as box:
        smtp = gateway("email", smtp=box.settings)
        smtp.send(MAIL)
        ((recipients, message),) = box.taken
        assert (recipients, message["Subject"]) == (["ann@example.org"], "From your care team")
        assert message.get_content_type() == "text/plain"
        assert message.get_content().splitlines() == MAIL.text.splitlines()

        box.refusals += ["550 5.1.1 No such user", "550 5.7.1 Relaying denied", "451 Try later"]
        assert failure(smtp, MAIL) == ("bad_address", "550", True)
        assert failure(smtp, MAIL) == ("refused", "550", False)
        assert failure(smtp, MAIL) == ("unavailable", "451", False)

        # This server has no TLS, and by default nothing goes without it.
        careful = {name: value for name, value in box.settings.items() if name != "security"}
        assert failure(gateway("email", smtp=careful), MAIL)[0] == "refused"
        assert len(box.taken) == 1
    with socket.create_server(("127.0.0.1", 0)) as mute:
        own = box.settings | {"port": mute.getsockname()[1]}
        assert failure(gateway("email", timeout_seconds=0.1, smtp=own), MAIL)[0] == "no_answer"


@pytest.mark.skipif(not shutil.which("openssl"), reason="OpenSSL is not installed")
@pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")
def test_smtp_signs_in_only_over_tls_to_a_server_that_it_trusts(gateway, tmp_path, monkeypatch):
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        "-subj /CN=tests -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    with senders.smtp_server(
        tls_context=tls,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *given: AuthResult(
            success=given[-1].password == b"ours", handled=False
        ),
    ) as box:
        own = box.settings | {"security": "starttls", "username": "gravida", "password": "ours"}
        assert failure(gateway("email", smtp=own), MAIL) == ("refused", "TLS or sign-in", False)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
        wrong = own | {"password": "another"}
        assert failure(gateway("email", smtp=wrong), MAIL) == ("refused", "535", False)
        gateway("email", smtp=own).send(MAIL)
    assert len(box.taken) == 1


def test_an_engineer_can_check_the_services_and_send_a_trial(ward, services, tmp_path):
    assert notifications.services() == {"text": None, "e-mail": None}
    with pytest.raises(InputError, match="No text service is set up"):
        notifications.send_trial("07700 900123", "amy")
    configure(tmp_path, twilio=services.settings["twilio"])
    assert notifications.send_trial("07700 900123", "amy") == "Twilio"
    assert [to for to, _ in services.taken] == ["+447700900123"]
    services.answers.append(twilio_error(401, 20003))
    with pytest.raises(InputError, match=r"refused the clinic's request \(20003\)"):
        notifications.send_trial("07700 900123", "amy")


def test_a_wrong_setting_is_named_and_no_secret_is_quoted(tmp_path):
    twilio = {"account": senders.ACCOUNT, "token": "hunter2", "sender": "Care"}
    notify = {"api_key": "hunter2" * 11, "text_template": senders.TEXT_TEMPLATE}
    signed_in = SMTP | {"username": "a", "password": "hunter2"}
    for sections, said in [
        ({"smtp": SMTP | {"pasword": "hunter2"}}, "smtp.pasword: is not a setting"),
        ({"smtp": signed_in | {"security": "none"}}, "unencrypted"),
        ({"smtp": SMTP | {"sender": "Diabetes <a@example.org>"}}, "with no name"),
        ({"twilio": twilio | {"url": "http://texts.example.org"}}, "https"),
        ({"notify": notify | {"api_key": "hunter2"}}, "too short"),
        ({"notify": notify, "twilio": twilio}, "Keep one"),
        ({"country": "UK"}, "country"),
    ]:
        configure(tmp_path, **sections)
        with pytest.raises(InputError, match=said) as raised:
            configuration.load(tmp_path)
        assert "hunter2" not in str(raised.value)
    configure(tmp_path, smtp=signed_in, twilio=twilio)
    assert "hunter2" not in repr(configuration.load(tmp_path))
    assert (
        tomllib.loads(configuration.EXAMPLE).keys()
        < configuration.Configuration.model_fields.keys()
    )


def test_only_one_plain_mobile_number_is_texted():
    for written, country, expected in [
        ("07700 900123", "GB", "+447700900123"),
        ("+44 (0)7700-900123", "GB", "+447700900123"),
        ("+48 512 345 678", "GB", "+48512345678"),
        ("(202) 555-0143", "US", "+12025550143"),
        ("020 7946 0123", "GB", None),
        ("07700 90012", "GB", None),
        ("07700 900123 (husband)", "GB", None),
        ("07700 900123 / 07700 900124", "GB", None),
        ("07700900123 07700900124", "GB", None),
        ("", "GB", None),
    ]:
        assert addresses.mobile(written, country) == expected, written
    assert addresses.email("ann@example.org\nBcc: bob@example.org") is None
