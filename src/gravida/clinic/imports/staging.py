"""A file that waits for its preview to be confirmed. It may name her, so it is not kept."""

import re
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings

from gravida.clinic import register
from gravida.clinic.models import Clinic
from gravida.errors import InputError
from gravida.intake.options import ReadOptions
from gravida.intake.readings.records import Records, read_records
from gravida.intake.tables.columns import quoted

LARGEST_BYTES = 250_000_000
_KEPT_SECONDS = 3_600
_NOBODY = "(not known)"


def waiting_room() -> Path:
    return settings.CLINIC_HOME / "uploads"


def hold(name: str, chunks: Iterable[bytes], owner: int) -> str:
    sweep()
    token = secrets.token_hex(16)
    folder = waiting_room() / f"{owner}-{token}"
    folder.mkdir(parents=True, mode=0o700)
    with (folder / (re.sub(r"[^\w .()+-]", "_", name)[-60:].strip(". ") or "file")).open(
        "wb"
    ) as file:
        file.writelines(chunks)
    return token


def held(token: str, owner: int) -> Path | None:
    return next((waiting_room() / f"{owner}-{token}").glob("*"), None)


def discard(token: str, owner: int) -> None:
    shutil.rmtree(waiting_room() / f"{owner}-{token}", ignore_errors=True)


def sweep() -> None:
    for folder in waiting_room().glob("*"):
        with suppress(OSError):
            if time.time() - folder.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(folder)


def options_for(clinic: Clinic, **answers: Any) -> ReadOptions:
    given = {name: answer for name, answer in answers.items() if answer}
    given.setdefault("timezone", clinic.timezone)
    return ReadOptions.checked(**given)


def readings_in(path: Path, whose: str, options: ReadOptions, now: datetime) -> Records:
    """A file with no ids needs `whose`, unless it is named after a known hospital number."""
    records = read_records([path], None, replace(options, id=_NOBODY), now)
    ids = sorted({*records.readings["id"].unique(), *(p.id for p in records.problems if p.id)})
    if ids == [_NOBODY] and not whose:
        if not register.is_known(path.stem):
            raise InputError("The file does not say whose readings these are. Set --id.")
        whose = path.stem
    if not whose:
        return records
    if not register.is_known(whose):
        raise InputError(f"No woman has the hospital number {quoted(whose)}. Check --id.")
    if len(ids) > 1 or (ids[0].casefold() != whose.casefold() and register.is_known(ids[0])):
        raise InputError(
            f"The file holds readings of someone other than {quoted(whose)}. Check --id."
        )
    notes = [f"The file gives her id as {quoted(ids[0])}."] * (
        ids[0].casefold() not in (_NOBODY, whose.casefold())
    )
    problems = tuple(replace(problem, id=problem.id and whose) for problem in records.problems)
    return replace(
        records,
        readings=records.readings.assign(id=whose),
        problems=problems,
        notes=(*notes, *records.notes),
    )
