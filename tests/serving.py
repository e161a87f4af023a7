"""A real clinic in its own process, on the database under test."""

import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

PASSWORD = "a long test password"
# A zone where it is midday, so that no test runs into tomorrow.
MIDDAY = ZoneInfo(f"Etc/GMT{datetime.now(UTC).hour - 12:+}")
POSTGRES = os.environ.get("GRAVIDA_TEST_DATABASE")


def command(*arguments):
    return [sys.executable, "-m", "gravida", *map(str, arguments)]


def clinic(home, *arguments, status=0, given=None):
    ran = subprocess.run(
        command("clinic", *arguments, "--home", home), capture_output=True, text=True, input=given
    )
    assert ran.returncode == status, ran.stderr
    return ran.stdout + ran.stderr


@contextmanager
def new_clinic(home, **roles):
    with _database() as options:
        clinic(home, "init", "--timezone", MIDDAY.key, *options)
        for username, role in roles.items():
            clinic(home, "adduser", username, "--role", role, "--password-stdin", given=PASSWORD)
        yield home


@contextmanager
def _database():
    if not POSTGRES:
        yield ()
        return
    import psycopg

    name = f"gravida_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield "--database", urlsplit(POSTGRES)._replace(path=name).geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running(*arguments):
    """The process, and the address that it printed."""
    with subprocess.Popen(command(*arguments), stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def serving(home, *options):
    return running("clinic", "serve", "--home", home, "--port", 0, *options)
