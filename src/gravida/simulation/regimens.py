"""Made-up doses for simulated women who are on medication. They are not clinical advice."""

import numpy as np

from gravida.clinical.pregnancies import Treatment
from gravida.clinical.regimens import Dose, DoseTime, DoseUnit, Regimen, regimen

_MEALS = (DoseTime.BREAKFAST, DoseTime.LUNCH, DoseTime.DINNER)


def simulated_regimen(treatment: Treatment, rng: np.random.Generator) -> Regimen:
    """Return doses whose strongest drug is this treatment. Diet has none."""

    def doses(drug: str, kind: Treatment, amounts: range, *times: DoseTime) -> list[Dose]:
        return [Dose(drug, kind, float(rng.choice(amounts)), DoseUnit.of(kind), t) for t in times]

    if treatment is Treatment.DIET:
        return ()
    twice = DoseTime.BREAKFAST, DoseTime.DINNER
    taken = doses("Metformin", Treatment.METFORMIN, range(500, 1_001, 500), *twice)
    if treatment is Treatment.INSULIN:
        taken += doses("Humulin I", treatment, range(6, 21, 2), DoseTime.BEDTIME)
        taken += doses("NovoRapid", treatment, range(4, 9, 2), *_MEALS[: rng.integers(4)])
    elif treatment is not Treatment.METFORMIN:
        taken += doses("Glibenclamide", treatment, range(5, 6), DoseTime.BREAKFAST)
    return regimen(taken)
