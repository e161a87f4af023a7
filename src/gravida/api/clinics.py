"""Running a clinic. Django starts once in a process, so one process has one clinic."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from gravida.api.read import ReadingsArguments
from gravida.clinic.ops.home import Home
from gravida.clinical.problems import Problem
from gravida.errors import InputError
from gravida.intake.options import ReadOptions
from gravida.intake.readings.records import read_records
from gravida.intake.tables.table import Source

Folder = str | os.PathLike[str]
COMMAND_LINE = "the command line"


@dataclass(frozen=True)
class Imported:
    summaries: Sequence[str]
    problems: Sequence[Problem]
    notes: Sequence[str]


def _start(home: Folder, public_url: str | None = None) -> None:
    Home.at(home).start_django(public_url)
    from django.db import OperationalError, connection

    try:
        connection.ensure_connection()
    except OperationalError as error:
        raise InputError(f"The database cannot be reached: {str(error).splitlines()[0]}") from None


def open_clinic(home: Folder, public_url: str | None = None) -> Path | None:
    """The backup that was taken, if it had to be upgraded."""
    _start(home, public_url)
    from gravida.clinic.ops import backups

    if backups.is_empty():
        raise InputError(
            f"The database of {home} is empty. Bring it back with gravida clinic restore."
        )
    return backups.upgrade()


def init(
    home: Folder, database: str | None = None, timezone: str | None = None, simulated: bool = False
) -> None:
    # Before Django starts, which puts the process on UTC.
    zone, folder = ReadOptions.checked(timezone=timezone).timezone, Home.at(home)
    folder.create(database)
    try:
        _start(home)
    except InputError:
        folder.file.unlink()
        raise
    from gravida.clinic.models import Clinic
    from gravida.clinic.ops import backups

    backups.upgrade()
    if not Clinic.objects.exists():
        Clinic.objects.create(timezone=str(zone), simulated=simulated)


def add_user(username: str, role: str, name: str = "", password: str | None = None) -> str:
    """Her password. For a name that is taken, this sets a new one and unlocks the account."""
    from axes.utils import reset as unlock
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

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
    password = user.give_new_password(password)
    unlock(username=username)
    LogEntry.write(
        COMMAND_LINE, "set up an account", detail=f"{username}, {user.get_role_display()}"
    )
    return password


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


def back_up(path: Path | None) -> Path:
    from gravida.clinic.models import LogEntry
    from gravida.clinic.ops import backups

    LogEntry.write(COMMAND_LINE, "took a backup")
    return backups.back_up(path or backups.backup_path("backup"))


def restore(home: Folder, path: Path) -> Path | None:
    """The backup of what it replaced. A folder with no clinic gets one, on SQLite."""
    if not Home.at(home).file.exists():
        Home.at(home).create(None)
    _start(home)
    from gravida.clinic.models import LogEntry
    from gravida.clinic.ops import backups

    kept = backups.restore(path)
    LogEntry.write(COMMAND_LINE, "restored a backup", detail=path.name)
    return kept


def serve(
    host: str, port: int, public_url: str | None, proxy: str, on_ready: Callable[[str], None]
) -> None:
    from gravida.clinic.ops import server

    server.serve(host, port, public_url, proxy, on_ready)
