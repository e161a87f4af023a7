"""A real SMTP server, and stand-ins for GOV.UK Notify and Twilio, all on loopback.

The stand-ins' requests and answers follow those services' documents and their own clients. Each
gives the `settings` that point Gravida at it, since the clients default to the live services.
"""

import base64
import json
import socket
import threading
from contextlib import contextmanager
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import jwt
import tomli_w
from aiosmtpd.controller import Controller

HANG = "hang"
SERVICE, SECRET = "26785a09-ab16-4eb0-8407-a37497a57506", "3d844edf-8d35-48ac-975b-e847b4f122b0"
TEXT_TEMPLATE = "f33517ff-2a88-4f6e-b855-c550268ce08a"
EMAIL_TEMPLATE = "9d751e0e-f929-4891-82a1-a3e1c3c18ee3"
ACCOUNT, TOKEN = "AC" + "0" * 32, "a-token-for-tests"


def configure(home, **sections):
    (home / "notifications.toml").write_text(tomli_w.dumps(sections), "utf-8")


def stay_on_loopback(monkeypatch):
    """Keep a proxy, or Twilio's choice of region, from changing where a request goes."""
    monkeypatch.setenv("no_proxy", "*")
    for name in ("TWILIO_EDGE", "TWILIO_REGION"):
        monkeypatch.delenv(name, raising=False)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Mailbox:
    """`refusals` are given to the next recipients, one each."""

    def __init__(self):
        self.taken, self.refusals, self.port = [], [], free_port()
        self.settings = {
            "host": "127.0.0.1",
            "port": self.port,
            "security": "none",
            "sender": "no-reply@example.org",
        }

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if self.refusals:
            return self.refusals.pop(0)
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.taken.append((envelope.rcpt_tos, message))
        return "250 OK"


@contextmanager
def smtp_server(**options):
    box = Mailbox()
    server = Controller(box, "127.0.0.1", box.port, server_hostname="localhost", **options)
    server.start()
    try:
        yield box
    finally:
        server.stop()


class TextServices(ThreadingHTTPServer):
    """`answers` are given to the next requests: HANG, or a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.taken, self.answers, self.requests = [], [], 0
        self.is_hanging, self.closing = threading.Event(), threading.Event()
        url = f"http://127.0.0.1:{self.server_port}"
        key = f"tests-{SERVICE}-{SECRET}"
        self.settings = {
            "notify": {"url": url, "api_key": key, "text_template": TEXT_TEMPLATE},
            "twilio": {"url": url, "account": ACCOUNT, "token": TOKEN, "sender": "+447700900000"},
        }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests += 1
        if not self.server.answers:
            answer = self._notify(body) if self.path.startswith("/v2/") else self._twilio(body)
        elif (answer := self.server.answers.pop(0)) == HANG:
            self.server.is_hanging.set()
            self.server.closing.wait()
            return
        status, said = answer
        content = (said if isinstance(said, str) else json.dumps(said)).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def _notify(self, body):
        sent, token = json.loads(body), self.headers["Authorization"].removeprefix("Bearer ")
        try:
            jwt.decode(token, SECRET, ["HS256"], issuer=SERVICE, leeway=30)
        except jwt.InvalidTokenError:
            return notify_error(403, "AuthError", "Invalid token: API key not found")
        field, template = {
            "/v2/notifications/sms": ("phone_number", TEXT_TEMPLATE),
            "/v2/notifications/email": ("email_address", EMAIL_TEMPLATE),
        }[self.path]
        if sent["template_id"] != template:
            return notify_error(400, "BadRequestError", "Template not found")
        self.server.taken.append((sent[field], sent["personalisation"]["text"]))
        return 201, {"id": "740e5834-3a29-46b4-9a6f-16142fde533a", "reference": sent["reference"]}

    def _twilio(self, body):
        credentials = base64.b64encode(f"{ACCOUNT}:{TOKEN}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {credentials}":
            return twilio_error(401, 20003)
        if self.path != f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json":
            return twilio_error(404, 20404)
        sent = dict(parse_qsl(body))
        self.server.taken.append((sent["To"], sent["Body"]))
        return 201, {"sid": "SM" + "0" * 32, "status": "queued", "from": sent["From"]}

    def log_message(self, *_):
        pass


def notify_error(status, error, message):
    return status, {"status_code": status, "errors": [{"error": error, "message": message}]}


def twilio_error(status, code):
    return status, {"status": status, "code": code, "message": f"It quotes {ACCOUNT}"}


@contextmanager
def text_services():
    with TextServices() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
