"""Errors for the server's own log, with nothing that could name a woman."""

import logging
import traceback
from typing import Any


class WithoutValues(logging.Formatter):
    def formatException(self, ei: Any) -> str:  # noqa: N802
        """An error's message may quote a record, so only its kind and place are kept."""
        kind, _, where = ei
        return "".join([*traceback.format_tb(where), getattr(kind, "__name__", "")])
