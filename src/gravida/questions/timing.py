"""When a column's value becomes known, as far as its header shows.

Only the exact name of one of a question's own inputs shows that a column is known in time. Words
such as "Apgar" show that it is not. Any other header shows nothing, however harmless it looks.
"""

import re
from functools import cache

from gravida.clinical.catalogue import known_inputs
from gravida.clinical.inputs import InputSpec
from gravida.clinical.quantities import split_header
from gravida.clinical.timing import KnownBy
from gravida.intake.tables.columns import Column
from gravida.intake.tables.headers import LEVEL, key, words
from gravida.models.published import load_score
from gravida.questions import first_week
from gravida.questions.pathway import AT_BOOKING, AT_DIAGNOSIS
from gravida.questions.question import Question
from gravida.questions.visits import FIELDS, Stage

_WHEN_RECORDED = {
    **dict.fromkeys(("insulin", "breastfed"), KnownBy.BIRTH),
    **dict.fromkeys(first_week.names(), KnownBy.FIRST_WEEK),
    **dict.fromkeys(AT_DIAGNOSIS, KnownBy.DIAGNOSIS),
    **dict.fromkeys(AT_BOOKING, KnownBy.BOOKING),
}
# Among a birth's outcomes these mean this baby, and at follow-up they may mean the outcome itself.
_DOUBLE_MEANINGS = (
    "macrosomia",
    "large baby",
    "high glucose",
    "high blood glucose",
    "high blood sugar",
    "active",
)
_EARLIER = re.compile(
    r"\b(?:prev\w*|prior|past|last|earlier|history|hx|h o|ever|booking|baseline|pre ?preg\w*|"
    r"famil\w*|own|expected|estimated|planned|ovulation|(?:maternal|mother s) birth|births)\b"
)
_LATER_WORDS = {
    KnownBy.FOLLOW_UP: (
        r"post ?(?:natal|partum)(?! (?:ha?em|bleed))|after (?:birth|delivery)|follow ?up"
    ),
    KnownBy.BIRTH: (
        r"ca?esar[ei]an|c ?section|[el]{0,2}lscs|e[ml]cs|induc(?:tion|ed)|iol|forceps|ventouse|"
        r"labou?r(?! force)|epidural|episiotomy|perineal|oasi|blood loss|pph|post ?partum|"
        r"mode of (?:birth|delivery)|type of (?:birth|delivery)|deliver(?:y|ed)|at birth|"
        r"(?:birth|baby|infant) ?(?:weight|wt|length|centile|sex)|sex of (?:the )?baby|baby born|"
        r"(?:live|still) ?(?:birth|born)|pre ?term|premature|for gestational age|[sl]ga|"
        r"macrosom\w+|apgar|dystocia|scbu|nicu|nnu|neonat\w*|newborn|cord (?:ph|blood)|"
        r"pre ?eclampsia|breast ?(?:fed|feeding)"
    ),
    KnownBy.FIRST_WEEK: r"week 1 (?:all|fasting|after|before)",
}
_LATER = {stage: re.compile(rf"\b(?:{text})\b") for stage, text in _LATER_WORDS.items()}


def own_input(question: Question, header: str) -> str | None:
    """Return the name of the question's own input that a header is, with at most a unit beside it.

    "BMI (36 weeks)" is not the BMI.
    """
    bare = LEVEL.sub("", header)
    names = _own_names(question.input_names, question.day_one)
    return names.get(key(bare)) or names.get(key(split_header(bare)[0]))


def recorded_by(question: Question, name: str) -> KnownBy | None:
    """Return when an input that Gravida knows by name is known, if that is certain."""
    is_repeated = name in (spec.name for spec in FIELDS[Stage.YEARLY_TEST])
    if question.known_by is KnownBy.FOLLOW_UP and is_repeated:
        return KnownBy.FOLLOW_UP
    is_own = name in _own_names(question.input_names, question.day_one).values()
    return _WHEN_RECORDED.get(name, question.known_by if is_own else None)


def seems_earlier(header: str) -> bool:
    """Return whether a header speaks of her past or her family, and not of this pregnancy."""
    return bool(_EARLIER.search(words(header)))


def seems_later(question: Question, column: Column, moment: KnownBy) -> KnownBy | None:
    """Return when a column seems to become known, if its header puts that after the moment."""
    header = words(column.header)
    for stage, pattern in _LATER.items():
        if stage.is_after(moment) and pattern.search(header) and not seems_earlier(header):
            return stage
    # "Insulin" is a treatment where it holds yes and no, and else a blood level.
    described = column.header + " yes/no" * bool(column.matches("^(?:y|n|yes|no|[01]|)$").all())
    return KnownBy.LATER if question.too_late.search(described) else None


@cache
def _own_names(input_names: tuple[str, ...], day_one: str) -> dict[str, str]:
    """Return the name of each of a question's inputs, by the key of every header that it has."""
    recorded = known_inputs() | {spec.name: spec for spec in FIELDS[Stage.BOOKING]}
    specs = [
        *load_score(day_one).inputs,
        *(recorded.get(name, InputSpec(name)) for name in input_names),
    ]
    return {
        key(header): spec.name
        for spec in specs
        for header in (spec.name, spec.label, *spec.synonyms)
        if header and header not in _DOUBLE_MEANINGS
    }
