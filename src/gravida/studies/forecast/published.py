"""The forecast paper's own rules: its targets, four slots, exclusions and 80:20 split."""

from dataclasses import replace

import numpy as np

from gravida.clinical.pregnancies import Treatment
from gravida.clinical.slots import AFTER_MEALS, SLOTS, Slot
from gravida.clinical.targets import load_targets
from gravida.errors import InputError
from gravida.intake.records import Records
from gravida.questions import forecast
from gravida.reports.evidence.forecast import AsPublished, Step
from gravida.reports.evidence.study import AS_PUBLISHED
from gravida.stats.arrays import Flags, Floats
from gravida.stats.folds import stratified_folds
from gravida.stats.regression import accuracies
from gravida.studies.fitting import Material, Run
from gravida.studies.forecast.learners import candidates
from gravida.studies.forecast.pairs import Caseload, Pairs
from gravida.studies.splitting import Splits

_SLOTS = (Slot.FASTING, *AFTER_MEALS)
_FEWEST_READINGS = 36
_FEWEST_PREGNANCIES, _FEWEST_WINDOWS = 25, 200


def as_published(records: Records, run: Run, seed: int) -> AsPublished:
    readings = records.readings
    readings = readings[readings["slot"].isin(_SLOTS) & ~readings["slot_inferred"]]
    if readings.empty:
        raise InputError(
            "--as-published needs readings tagged as fasting or after a meal. There are none."
        )
    pairs = Pairs.of(Caseload.of(replace(records, readings=readings), load_targets("paper")))
    features = pairs.features(np.full(len(pairs.woman), np.nan))
    # The paper's "medication" is at any time in the pregnancy.
    ever = [p.treatment and p.treatment is not Treatment.DIET for p in pairs.caseload.pregnancies]
    features[:, forecast.POSITION["medicated"]] = np.array(ever, float)[pairs.woman]
    kept, flow = _exclusions(pairs, features)
    if flow[-1].pregnancies < _FEWEST_PREGNANCIES or kept.sum() < _FEWEST_WINDOWS:
        raise InputError(
            "--as-published keeps only windows with all four of the paper's slots "
            "(fasting and after "
            f"each meal), which leaves {flow[-1].windows:,} of {flow[0].windows:,}, from "
            f"{flow[-1].pregnancies:,} pregnancies. It needs {_FEWEST_WINDOWS} from "
            f"{_FEWEST_PREGNANCIES}. Without --as-published, every window is used."
        )
    share, women = pairs.after.share_high[kept], pairs.woman[kept]
    fifths = stratified_folds(np.zeros(len(women), int), 5, seed, women)
    splits = Splits("80:20 by pregnancy", np.where(fifths == 0, 0, -1))
    tried = run(
        candidates(features[kept], splits, seed, as_published=True),
        Material(features[kept], share, women),
    )
    test = fifths == 0
    shares = {name: trial.risk[test] for name, trial in tried.items() if not trial.failure}
    # It resamples windows, as though each were another woman.
    found = accuracies(
        share[test], shares, f"xgboost:tags{AS_PUBLISHED}", np.arange(test.sum()), seed
    )
    return AsPublished(found, tuple(flow))


def _exclusions(pairs: Pairs, features: Floats) -> tuple[Flags, list[Step]]:
    slots = [SLOTS.index(slot) for slot in _SLOTS]
    facts = features[:, forecast.columns("ehr")]
    rules = {
        "With a test in one of the four slots, in this window and the next": np.ones(
            len(features), bool
        ),
        f"And {_FEWEST_READINGS} readings in the pregnancy": (
            np.bincount(pairs.caseload.rows["woman"])[pairs.woman] >= _FEWEST_READINGS
        ),
        "And all four slots, each on two days": ~np.isnan(
            pairs.before.slope_mmol_l_a_day[:, slots]
        ).any(axis=1),
        "And age, gestation and medication, where the table has them": (
            ~(np.isnan(facts) & ~np.isnan(facts).all(axis=0)).any(axis=1)
        ),
    }
    kept, flow = np.ones(len(features), bool), []
    for rule, passes in rules.items():
        kept = kept & passes
        flow.append(Step(rule, len(np.unique(pairs.woman[kept])), int(kept.sum())))
    return kept, flow
