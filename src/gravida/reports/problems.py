"""Problems as JSON has them."""

from typing import Any

from gravida.clinical.problems import Problem


def problem_as_dict(problem: Problem) -> dict[str, Any]:
    """Return the problem's place and message, with the code that a program can rely on."""
    fields = {name: getattr(problem, name) for name in ("file", "row", "column", "id", "message")}
    return fields | {"code": problem.fault.code}
