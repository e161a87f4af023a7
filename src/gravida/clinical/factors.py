"""Which predictors a woman can change."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from gravida.clinical.definitions import Definition
from gravida.clinical.inputs import InputSpec


class Factor(Definition):
    """One with no advice cannot be changed."""

    pattern: str
    advice: str = ""
    in_pregnancy: str = ""


@cache
def _factors() -> list[Factor]:
    text = (files("gravida.clinical") / "factors.toml").read_text(encoding="utf-8")
    return list(map(Factor.model_validate, tomllib.loads(text)["factors"]))


def factor_of(spec: InputSpec) -> Factor | None:
    """None where its name does not say."""
    name = spec.shown.replace("_", " ").casefold()
    return next((factor for factor in _factors() if re.search(factor.pattern, name)), None)
