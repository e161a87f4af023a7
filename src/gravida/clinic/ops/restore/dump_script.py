"""Reading the SQL script that pg_restore makes from a backup.

Only the statements that make and fill tables are given. The rest depends on the client's version
(`SET transaction_timeout`) or needs an owner's rights (schemas, extensions and comments on them).
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

_ABOUT_A_TABLE = re.compile(
    r"""(?:
        (?:CREATE|ALTER)\ (?:TABLE|SEQUENCE)\ (?:ONLY\ )?
        | CREATE\ (?:UNIQUE\ )?INDEX\ \S+\ ON\ +
        | COPY\ +
        | SELECT\ pg_catalog\.setval\('
    )(?P<schema>\w+|"[^"]+")\.(?P<table>\w+)""",
    re.VERBOSE,
)
_ENCODING = re.compile(r"SET client_encoding = ('\w+');")


@dataclass(frozen=True)
class Statement:
    """One statement about a table or its sequence. A COPY has `rows`, to be read before the next.

    `sql` names no schema, so it acts on the schema in which the user's tables belong.
    """

    table: str
    sql: str
    rows: Iterator[bytes] | None = None


def statements(script: Iterable[bytes]) -> Iterator[Statement]:
    """Yield the statements that make and fill tables, in order."""
    lines, encoding = iter(script), "'UTF8'"
    while sql := _next_sql(lines):
        is_copy = sql.startswith("COPY ") and sql.endswith("FROM stdin;")
        rows = takewhile(lambda line: line.rstrip(b"\r\n") != b"\\.", lines) if is_copy else None
        if setting := _ENCODING.fullmatch(sql):
            encoding = setting[1]
        elif subject := _ABOUT_A_TABLE.match(sql):
            sql = re.sub(rf"(?<!\w){re.escape(subject['schema'])}\.", "", sql)
            if is_copy:
                sql = f"{sql.removesuffix(';')} WITH (ENCODING {encoding})"
            yield Statement(subject["table"], sql, rows)
        # Pass over any rows that were not wanted. Once exhausted, `rows` reads no further.
        deque(rows or (), maxlen=0)


def _next_sql(lines: Iterator[bytes]) -> str:
    """Read one statement, passing over comments and psql's own commands. It is "" at the end."""
    gathered: list[str] = []
    for line in lines:
        text = line.decode(errors="replace").rstrip()
        if gathered or (text and not text.startswith(("--", "\\"))):
            gathered.append(text)
            if text.endswith(";"):
                break
    return "\n".join(gathered)
