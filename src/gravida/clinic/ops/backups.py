"""Upgrading the database, backing it up and restoring it."""

import os
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Least

from gravida.clinic.models import Clinic, Token, User
from gravida.clinic.models.service import new_epoch
from gravida.errors import InputError

_NEWER = "was written by a newer Gravida. Upgrade Gravida to open it."


def is_empty() -> bool:
    return Clinic._meta.db_table not in connection.introspection.table_names()


def upgrade() -> Path | None:
    """The backup that was taken first, if there was anything to upgrade."""
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations.keys() - executor.loader.disk_migrations.keys():
        raise InputError(f"The database {_NEWER}")
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return None
    kept = None if is_empty() else back_up(backup_path("before-upgrade"))
    call_command("migrate", verbosity=0)
    return kept


def backup_path(name: str) -> Path:
    ending = "sqlite3" if connection.vendor == "sqlite" else "dump"
    return settings.CLINIC_HOME / "backups" / f"{name}-{datetime.now():%Y%m%d-%H%M%S-%f}.{ending}"


def back_up(path: Path) -> Path:
    """One consistent moment, even while the clinic is being written to."""
    if path.exists():
        raise InputError(f"{path} exists. Choose another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "draft")
            if connection.vendor == "sqlite":
                connection.cursor().execute("VACUUM INTO %s", [str(draft)])
            else:
                _postgres("pg_dump", "--format=custom", "--no-owner", "--no-acl", f"--file={draft}")
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    return path


def restore(path: Path) -> Path | None:
    """All of it or none, but access that has been taken away since does not come back.

    Gives the backup of what it replaced.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    accounts, revoked = ([], []) if is_empty() else _access()
    kept = _restore_sqlite(path) if connection.vendor == "sqlite" else _restore_postgres(path)
    upgrade()
    Session.objects.all().delete()
    for username, password, role, is_active in accounts:
        user = User.objects.filter(username=username)
        user.update(password=password, role=Least("role", role))
        user.filter(is_active=True).update(is_active=is_active)
    for digest, when in revoked:
        Token.objects.filter(digest=digest).update(revoked=when)
    # So that a running server keeps nothing that it worked out before.
    Clinic.objects.update(epoch=new_epoch())
    return kept


def _access() -> tuple[list[tuple[str, str, int, bool]], list[tuple[str, datetime | None]]]:
    return (
        list(User.objects.values_list("username", "password", "role", "is_active")),
        list(Token.objects.exclude(revoked=None).values_list("digest", "revoked")),
    )


def _keep_present() -> Path | None:
    return None if is_empty() else back_up(backup_path("before-restore"))


def _restore_sqlite(path: Path) -> Path | None:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as backup:
        try:
            applied = set(backup.execute("SELECT app, name FROM django_migrations"))
            is_whole = backup.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        except sqlite3.Error:
            applied, is_whole = set(), False
        if not is_whole or ("clinic", "0001_initial") not in applied:
            raise InputError(f"{path.name} is damaged, or is not a clinic's SQLite backup.")
        if applied - MigrationLoader(None).disk_migrations.keys():
            raise InputError(f"{path.name} {_NEWER}")
        kept = _keep_present()
        backup.backup(connection.connection)
    return kept


def _restore_postgres(path: Path) -> Path | None:
    with tempfile.TemporaryDirectory(dir=settings.CLINIC_HOME) as folder:
        script = Path(folder, "restore.sql")
        _postgres("pg_restore", "--no-owner", "--no-acl", f"--file={script}", str(path.resolve()))
        with script.open("rb") as lines:
            if not any(
                line.startswith(b"CREATE TABLE") and b"clinic_clinic" in line for line in lines
            ):
                raise InputError(f"{path.name} is not a clinic's backup.")
        kept = _keep_present()
        tables = [*connection.introspection.django_table_names(), "django_migrations"]
        drop = f"DROP TABLE IF EXISTS {', '.join(map(connection.ops.quote_name, tables))} CASCADE"
        connection.close()
        _postgres(
            "psql",
            "--no-psqlrc",
            "--single-transaction",
            "--set=ON_ERROR_STOP=1",
            f"--command={drop}",
            f"--file={script}",
        )
    return kept


def _postgres(program: str, *arguments: str) -> None:
    """The password goes in the environment, where other users cannot see it."""
    given = connection.settings_dict | {
        k.upper(): v for k, v in connection.settings_dict["OPTIONS"].items()
    }
    names = ("HOST", "PORT", "USER", "PASSWORD", "SSLMODE", "SSLROOTCERT")
    address = {f"PG{name}": str(given[name]) for name in names if given.get(name)}
    try:
        environment = os.environ | address | {"PGDATABASE": given["NAME"]}
        done = subprocess.run(
            [program, *arguments], env=environment, capture_output=True, text=True
        )
    except FileNotFoundError:
        raise InputError(
            f"Install PostgreSQL's client programs: {program} was not found."
        ) from None
    if done.returncode:
        raise InputError(
            f"{program} failed, and nothing was changed: {done.stderr.partition(chr(10))[0]}"
        )
