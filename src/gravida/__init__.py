"""Gravida tells a maternity service who needs attention, and why.

Decision support, not a certified medical device.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gravida.errors import InputError

if TYPE_CHECKING:
    from gravida.api.reading import read
    from gravida.api.simulating import simulate
    from gravida.api.triaging import triage

__all__ = ["InputError", "read", "simulate", "triage"]

# Loaded on first use, so that no command pays for another's imports.
_MODULES = {"read": "reading", "simulate": "simulating", "triage": "triaging"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'gravida' has no attribute '{name}'")
    return getattr(import_module(f"gravida.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
