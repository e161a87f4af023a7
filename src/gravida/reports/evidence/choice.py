"""The choice among a study's models, in words and as a table."""

from gravida.reports.evidence.numbers import decimal, interval
from gravida.reports.evidence.verdicts import Verdict
from gravida.results.blocks import Table
from gravida.results.study import Studied


def method(done: Studied) -> str:
    """Say how the model was chosen."""
    return (
        f"{len(done.assessment.models)} models were compared, each on women whom it had not seen. "
        "The one kept is the simplest whose log loss is within one standard error of the best."
    )


def nothing_found(done: Studied) -> Verdict:
    """Word the verdict on a study in which no model beats chance."""
    return Verdict(
        "no model that can be saved ranks women better than chance, allowing for the "
        f"{len(done.assessment.models)} compared. The model is marked unfit."
    )


def as_dict(done: Studied) -> dict[str, object]:
    """Return the choice's keys in a study's JSON."""
    standings = done.choice.standings
    return {
        "chosen": done.choice.name,
        "failed": {name: s.remark for name, s in standings.items() if s.loss is None},
    }


def standings(done: Studied, brief: bool = False) -> Table:
    rows = []
    for name, s in done.choice.standings.items():
        model = done.assessment.models.get(name)
        marks = ["chosen"] * (name == done.choice.name) + ["best"] * (name == done.choice.best)
        behind = "" if model is None else f"{decimal(s.behind, 3)} ({decimal(s.error, 3)})"
        figures = [interval(model.auc if model else None), decimal(s.loss, 3), behind]
        remark = ", ".join(marks) or s.remark
        about = f"{s.description}; {s.validation}"
        rows.append([name, *figures, remark] if brief else [name, about, remark, *figures])
    header = ["AUC", "Log loss", "Behind the best (error)"]
    header = ["", *header, ""] if brief else ["", "What it is", "", *header]
    return Table("The models compared, simplest first.", header, rows, labels=3)
