"""Save and load a mapping: the options that make an unknown layout readable."""

from pathlib import Path
from typing import Any

import tomli_w

from gravida.clinical.definitions import Definition, checked, read_toml


class SavedMapping(Definition):
    """The contents of a mapping file."""

    unit: tuple[str, ...] = ()
    dates: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    columns: dict[str, tuple[str, ...]] = {}


def load_mapping(path: Path) -> SavedMapping:
    """Read and check a mapping file."""
    settings = read_toml(path, "Make one with gravida read --save-mapping")
    return checked(SavedMapping, settings, path.name, "gravida read --help")


def as_toml(given: dict[str, Any]) -> str:
    """Return a mapping file's text: these options, over those of any mapping that was used."""
    earlier = (
        load_mapping(given["mapping"]).model_dump(exclude_defaults=True)
        if given.get("mapping")
        else {}
    )
    own = {name: given[name] for name in SavedMapping.model_fields if given.get(name)}
    own["columns"] = earlier.get("columns", {}) | dict(own.get("columns", {}))
    return f"# Use this with --mapping.\n{tomli_w.dumps(earlier | own)}"
