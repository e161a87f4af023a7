"""Doses, prescriptions and changes of dose in words."""

from collections.abc import Sequence
from itertools import groupby

from gravida.clinical.regimens import Dose, DoseChange


def amount(dose: Dose) -> str:
    """Write how much: "10 units", "1 unit" or "500 mg"."""
    return f"{dose.amount:g} {dose.unit.removesuffix('s') if dose.amount == 1 else dose.unit}"


def regimen(doses: Sequence[Dose]) -> str:
    """Write each drug once: "Levemir 10 units at bedtime; Metformin 500 mg at lunch, ..."."""
    return "; ".join(
        f"{drug} {', '.join(f'{amount(dose)} at {dose.time}' for dose in own)}"
        for drug, own in groupby(doses, lambda dose: dose.drug)
    )


def prescription(treatment: str, in_words: str, doses: Sequence[Dose]) -> str:
    """Write a treatment, with its doses or with the words that stand for them."""
    if regimen(doses).casefold().startswith(treatment.casefold()):
        return regimen(doses)
    return ": ".join(filter(None, (treatment, regimen(doses) or in_words)))


def change(own: DoseChange) -> str:
    """Write one change: "Levemir at bedtime from 10 to 12 units"."""
    if own.before and own.after:
        what = f"{own.after.drug} at {own.after.time}"
        return f"{what} from {own.before.amount:g} to {amount(own.after)}"
    if own.after:
        return f"{regimen([own.after])} started"
    assert own.before is not None
    return f"{regimen([own.before])} stopped"
