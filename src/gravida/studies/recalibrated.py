"""A scorer with a recalibration added, and what may be claimed for it."""

from gravida.models.fingerprints import Fingerprint
from gravida.models.scorers import Scorer
from gravida.models.steps import Calibrate
from gravida.stats.assessment import Assessment
from gravida.stats.updating import Update


def recalibrated(
    scorer: Scorer,
    name: str,
    update: Update,
    assessment: Assessment,
    fingerprint: Fingerprint,
    *,
    simulated: bool,
    on_its_own_rows: bool,
) -> Scorer:
    """Return the scorer with the update as its last step. `assessment` judged it under `name`."""
    evaluation = assessment.models[name]
    held_out = {key: value for key, value in evaluation.headline.items() if value}
    # Recalibration mends a published score's level. It cannot mend a fitted model's leak.
    unfit = None if scorer.origin == "published" else scorer.unfit
    if evaluation.auc.low <= 0.5:
        unfit = "it was not shown to rank women better than chance where it was recalibrated"
    if on_its_own_rows:
        # A model looks too sure on its own rows, so their correction lowers low risks further.
        held_out = {}
        unfit = unfit or "it was recalibrated on rows that it had been fitted to, not on new women"
    return scorer.model_copy(
        update={
            "name": name,
            "title": f"{scorer.title}, recalibrated",
            "source": (
                f"{scorer.source}. Recalibrated on {assessment.n:,} "
                f"{'simulated' if simulated else 'local'} rows"
            ),
            "origin": "simulated" if simulated else "local",
            "unfit": unfit,
            "held_out": held_out,
            "steps": (*scorer.steps, Calibrate(map=update.map)),
            "fingerprints": (*scorer.fits, fingerprint),
        }
    )
