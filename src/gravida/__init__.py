"""Gravida tells a maternity service who needs attention, and why.

Decision support, not a certified medical device.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gravida.errors import InputError

if TYPE_CHECKING:
    from gravida.api.diagnosing import diagnose
    from gravida.api.reading import read
    from gravida.api.scoring import score
    from gravida.api.simulating import simulate
    from gravida.api.sizing import samplesize
    from gravida.api.studying import study
    from gravida.api.triaging import triage
    from gravida.api.validating import validate

__all__ = [
    "InputError",
    "diagnose",
    "read",
    "samplesize",
    "score",
    "simulate",
    "study",
    "triage",
    "validate",
]

# Loaded on first use, so that no command pays for another's imports.
_MODULES = {
    "diagnose": "diagnosing",
    "read": "reading",
    "samplesize": "sizing",
    "score": "scoring",
    "simulate": "simulating",
    "study": "studying",
    "triage": "triaging",
    "validate": "validating",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'gravida' has no attribute '{name}'")
    return getattr(import_module(f"gravida.api.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
