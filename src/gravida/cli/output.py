"""Results go to standard output or a file; everything else goes to standard error."""

import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gravida.clinical.problems import Problem
from gravida.errors import InputError

_PROBLEMS_SHOWN = 20


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    HTML = "html"


FormatOption = Annotated[Format | None, Option("--format", case_sensitive=False)]
_BY_ENDING = {f".{name}": name for name in Format} | {".txt": Format.TABLE, ".htm": Format.HTML}


def deliver(
    writers: Mapping[Format, Callable[[], str]],
    chosen: Format | None,
    out: Path | None,
    default: Format = Format.TABLE,
) -> None:
    if out and not chosen:
        chosen = _BY_ENDING.get(out.suffix.lower(), None if out.suffix else default)
        if chosen is None:
            raise InputError(f"Cannot write {out.suffix}. Use .csv, or name one with --format.")
    chosen = chosen or default
    if chosen not in writers:
        raise InputError(f"This command has no {chosen} output. Use {', '.join(writers)}.")
    text = writers[chosen]()
    if out:
        # Without the mark, Excel garbles accented names.
        write_file(
            out, text, "utf-8-sig" if chosen is Format.CSV and not text.isascii() else "utf-8"
        )
    else:
        print(text, end="", flush=True)


def as_json(result: Any) -> str:
    return json.dumps(result, ensure_ascii=False, allow_nan=False) + "\n"


def refuse_to_overwrite(out: Path | None, inputs: Iterable[Path | None]) -> None:
    if out and out.exists() and any(p and p.exists() and out.samefile(p) for p in inputs):
        raise InputError(f"--out would overwrite the input {out}. Choose another name.")


def write_file(path: Path, text: str, encoding: str = "utf-8") -> None:
    """Whole or not at all: half a list would look like a short one."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding)
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(text, encoding, errors="replace", newline="")
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path.resolve())
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from None


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def tell_findings(notes: Iterable[str], problems: Sequence[Problem]) -> None:
    for note in notes:
        tell(f"Note: {note}")
    for problem in problems[:_PROBLEMS_SHOWN]:
        tell(f"Problem: {problem}")
    if len(problems) > _PROBLEMS_SHOWN:
        tell(f"...and {len(problems) - _PROBLEMS_SHOWN:,} more. --format json lists them all.")
