"""Connecting to a clinic's database, and making a new one."""

from django.db import DatabaseError, connection, transaction

from gravida.clinic.models import Clinic
from gravida.clinic.models.service import FOLD_VERSION
from gravida.clinic.ops import disk, sqlite_file, upgrades
from gravida.clinic.ops.faults import Fault, fault_of
from gravida.errors import InputError


def connect() -> None:
    """Open the database. On a full disk, the reserved space is given up to make that possible."""
    try:
        _read_schema()
    except DatabaseError as error:
        if fault_of(error) is not Fault.FULL:
            raise
        connection.close()
        disk.release_reserve()
        _read_schema()


def _read_schema() -> None:
    connection.introspection.table_names()


def create(**settings: object) -> None:
    """Make the clinic's tables: all of them or none, so that a failure can be retried."""
    from gravida.clinic.ops import scratch

    if connection.vendor != "sqlite":
        connect()
        try:
            with transaction.atomic():
                _fill(settings)
        except DatabaseError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"The clinic's tables could not be made: {cause}") from None
    elif sqlite_file.path().exists():
        _fill(settings)
    else:
        with scratch.folder_in(sqlite_file.path().parent) as folder:
            with sqlite_file.working_on(folder / "draft"):
                _fill(settings)
            sqlite_file.replace_with(folder / "draft")


def _fill(settings: dict[str, object]) -> None:
    """Make what is missing. A clinic that is already in the database is kept."""
    upgrades.upgrade()
    if not Clinic.objects.exists():
        Clinic.objects.create(**settings, projected_by=FOLD_VERSION)
