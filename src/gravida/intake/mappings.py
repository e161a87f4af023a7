"""The options that make an unknown layout readable, kept in a file for next time."""

from pathlib import Path
from typing import Any

import tomli_w

from gravida.clinical.definitions import Definition, checked, read_toml


class SavedMapping(Definition):
    unit: tuple[str, ...] = ()
    dates: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: dict[str, tuple[str, ...]] = {}


def load_mapping(path: Path) -> SavedMapping:
    settings = read_toml(path, "Make one with gravida read --save-mapping")
    return checked(SavedMapping, settings, path.name, "gravida read --help")


def as_toml(given: dict[str, Any]) -> str:
    earlier = (
        load_mapping(given["mapping"]).model_dump(exclude_defaults=True)
        if given.get("mapping")
        else {}
    )
    own = {name: given[name] for name in SavedMapping.model_fields if given.get(name)}
    own["columns"] = earlier.get("columns", {}) | dict(own.get("columns", {}))
    return f"# Use this with --mapping.\n{tomli_w.dumps(earlier | own)}"
