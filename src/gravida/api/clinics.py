"""Running a clinic. Django starts once in a process, so one process has one clinic."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from gravida.api.read import ReadingsArguments
from gravida.clinic.ops.home import Home
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake.options import ReadOptions
from gravida.intake.readings.records import read_records
from gravida.intake.tables.table import Source

if TYPE_CHECKING:
    from gravida.clinic.ops.restore.steps import Restored

Folder = str | os.PathLike[str]
COMMAND_LINE = "the command line"


@dataclass(frozen=True)
class Imported:
    summaries: Sequence[str]
    problems: Sequence[Problem]
    notes: Sequence[str]


def open_clinic(home: Folder, public_url: str | None = None) -> Path | None:
    """Open a clinic and upgrade it if need be. Return the backup that an upgrade took first."""
    Home.at(home).start_django(public_url)
    from gravida.clinic.ops import startup, tables, upgrades

    startup.connect()
    if tables.is_empty():
        raise InputError(
            f"The database of {home} is empty. Bring it back with gravida clinic restore."
        )
    return upgrades.upgrade()


def explain(error: Exception) -> str | None:
    """Say what is wrong and what to do, if an error came from a fault in the clinic's storage."""
    from gravida.clinic.ops.faults import Fault, fault_of

    cause = str(error).partition("\n")[0]
    match fault_of(error):
        case Fault.DAMAGED:
            return "The database is damaged. Put a backup in its place with gravida clinic restore."
        case Fault.FULL:
            return "The disk is full or cannot be written to. Free some space, and try again."
        case Fault.BUSY:
            return "The database is busy with another change. Try again when that has finished."
        case Fault.UNREACHABLE:
            return f"The database cannot be reached: {cause}"
        case None:
            return None


def init(
    home: Folder, database: str | None = None, timezone: str | None = None, simulated: bool = False
) -> None:
    """Make an empty clinic. If that fails, it can be tried again in the same folder."""
    # Before Django starts, which puts the process on UTC.
    zone = ReadOptions.checked(timezone=timezone).timezone
    with Home.at(home).creating(database):
        from gravida.clinic.ops import startup

        startup.create(str(zone), simulated)


def add_user(username: str, role: str, name: str = "", password: str | None = None) -> str:
    """Add an account and return its password. A name that is taken is reset and unlocked."""
    from axes.utils import reset as unlock
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError
    from django.db import transaction

    from gravida.clinic.models import LogEntry, Role, User

    if role.upper() not in Role.names:
        raise InputError(f"'{role}' is not a role. Use {', '.join(Role.names).lower()}.")
    user = User.objects.filter(username=username).first() or User(username=username)
    user.name, user.role, user.is_active = name or user.name, Role[role.upper()], True
    try:
        user.full_clean(exclude=["password"])
        if password is not None:
            validate_password(password, user)
    except ValidationError as error:
        raise InputError(" ".join(error.messages)) from None
    with transaction.atomic():
        password = user.give_new_password(password)
        unlock(username=username)
        LogEntry.write(
            COMMAND_LINE, "set up an account", detail=f"{username}, {user.get_role_display()}"
        )
    return password


def add_token(name: str, can_send: bool = True, can_fetch: bool = False) -> str:
    """Make a token for the API, and return its secret, which is stored nowhere."""
    from django.core.exceptions import ValidationError
    from django.db import transaction

    from gravida.clinic.models import LogEntry, Token

    token = Token(name=name.strip(), can_send=can_send, can_fetch=can_fetch)
    try:
        token.full_clean(exclude=["digest", "revoked"])
    except ValidationError as error:
        raise InputError(f"The token's name cannot be used. {' '.join(error.messages)}") from None
    with transaction.atomic():
        secret = token.issue()
        LogEntry.write(COMMAND_LINE, "made a token", detail=token.name)
    return secret


def import_files(
    readings: Sequence[Source],
    pregnancies: Source | None = None,
    add_unknown: bool = True,
    **reader: Unpack[ReadingsArguments],
) -> Imported:
    """All of them or none."""
    from django.db import transaction

    from gravida.clinic.imports import caseload, caseload_sheet, staging
    from gravida.clinic.imports import readings as importing
    from gravida.clinic.models import Clinic

    if not readings and pregnancies is None:
        raise InputError("Name files of readings, or --pregnancies.")
    clinic, both = Clinic.objects.get(), bool(readings) and pregnancies is not None
    options = staging.options_for(clinic, **reader)
    options = options.for_another_file() if both else options
    sheet = (
        None
        if pregnancies is None
        else caseload_sheet.read_sheet(pregnancies, options, clinic.now().date())
    )
    records = read_records(readings, None, options, clinic.now()) if readings else None
    summaries = []
    with transaction.atomic():
        if sheet and pregnancies is not None:
            done = caseload.commit(sheet, _name([pregnancies]), COMMAND_LINE)
            summaries.append(f"The caseload: {done}.")
        if records:
            plan, _ = importing.commit(records, _name(readings), COMMAND_LINE, add_unknown)
            fate = "added as women" if add_unknown else "left out"
            summaries.append(
                f"{plan.summary}."
                + f" Unknown ids, {fate}: {len(plan.unknown):,}." * bool(plan.unknown)
            )
    parts = [part for part in (sheet, records) if part]
    return Imported(
        summaries,
        [p for part in parts for p in part.problems],
        [n for part in parts for n in part.notes],
    )


def import_visits(
    stage: str, sources: Sequence[Source], **reader: Unpack[ReadingsArguments]
) -> Imported:
    from django.db import transaction

    from gravida.clinic.imports import staging, visits
    from gravida.clinic.models import Clinic
    from gravida.questions.visit_tables import read_visits
    from gravida.questions.visits import Stage

    if stage.lower() not in list(Stage) or not sources:
        raise InputError(f"Name a file, and as its --stage one of {', '.join(Stage)}.")
    clinic = Clinic.objects.get()
    options, today = staging.options_for(clinic, **reader), clinic.now().date()
    with transaction.atomic():
        plans = [
            visits.commit(
                read_visits(s, Stage(stage.lower()), options, today), _name([s]), COMMAND_LINE
            )
            for s in sources
        ]
    return Imported(
        [f"{p.summary}." for p in plans],
        [x for p in plans for x in p.problems],
        [x for p in plans for x in p.notes],
    )


def _name(sources: Sequence[Source]) -> str:
    return ", ".join(
        Path(s).name if isinstance(s, str | os.PathLike) else "A table" for s in sources
    )


def back_up(path: Path | None, warn: Callable[[str], None]) -> Path:
    """Take a backup and return its path. A full disk does not prevent one on another disk."""
    from django.db import DatabaseError

    from gravida.clinic.models import LogEntry
    from gravida.clinic.ops import backups
    from gravida.clinic.ops.faults import Fault, fault_of

    try:
        LogEntry.write(COMMAND_LINE, "took a backup")
    except DatabaseError as error:
        if fault_of(error) is not Fault.FULL:
            raise
        warn("The database's disk is full, so this backup is not in the audit log.")
    return backups.back_up(path or backups.backup_path("backup"))


def restore(home: Folder, path: Path) -> "Restored":
    """Put a backup in place of the database. A folder with no clinic gets one, on SQLite."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    folder = Home.at(home)
    if not folder.file.exists():
        with folder.creating(None):
            return _restore(path)
    folder.start_django()
    return _restore(path)


def _restore(path: Path) -> "Restored":
    from django.db import connection

    from gravida.clinic.ops.restore import postgres, sqlite

    restore_from = sqlite.restore if connection.vendor == "sqlite" else postgres.restore
    try:
        return restore_from(path, COMMAND_LINE)
    except OSError as error:
        raise InputError(f"The restore failed, and nothing was changed: {error}") from None


def serve(
    host: str, port: int, public_url: str | None, proxy: str, on_ready: Callable[[str], None]
) -> None:
    """Serve the clinic until interrupted. `on_ready` is given its address."""
    from gravida.clinic.ops import server

    server.serve(host, port, public_url, proxy, on_ready)
