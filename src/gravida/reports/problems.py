"""Problems as JSON has them."""

from typing import Any

from gravida.clinical.problems import Problem


def problem_as_dict(problem: Problem) -> dict[str, Any]:
    return {name: getattr(problem, name) for name in ("file", "row", "column", "id", "message")}
