"""Which changes of dose are asked about."""

import pytest

from gravida.clinical.pregnancies import Treatment
from gravida.clinical.regimens import Dose, DoseChange, DoseTime, DoseUnit


@pytest.mark.parametrize(
    ("treatment", "before", "after", "is_asked"),
    [
        ("insulin", 10, 120, True),
        ("insulin", 10, 14, False),
        ("insulin", 10, 15, True),
        ("insulin", 40, 52, False),
        ("insulin", 40, 53, True),
        ("insulin", 40, 4, True),
        ("insulin", None, 20, False),
        ("insulin", None, 21, True),
        ("insulin", 2, None, True),
        ("metformin", 500, 1000, False),
        ("metformin", 500, 1500, True),
        ("metformin", 1000, 100, True),
        ("sulfonylurea", 2.5, 25, True),
    ],
)
def test_a_large_change(treatment, before, after, is_asked):
    kind = Treatment(treatment)
    old, new = (
        amount and Dose("a drug", kind, amount, DoseUnit.of(kind), DoseTime.BEDTIME)
        for amount in (before, after)
    )
    assert DoseChange(old, new).is_large is is_asked
