"""Which of a database's tables are the clinic's."""

from django.apps import apps
from django.db import connection

from gravida.clinic.models import Clinic


def is_empty() -> bool:
    """Return whether the database holds no clinic."""
    return Clinic._meta.db_table not in connection.introspection.table_names()


def prefixes() -> tuple[str, ...]:
    """Return the beginnings, such as `clinic_`, that mark a table of any format as the clinic's."""
    return tuple(sorted({f"{m._meta.db_table.partition('_')[0]}_" for m in apps.get_models()}))
