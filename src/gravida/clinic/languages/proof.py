"""A language laid out beside the English, for someone who reads both to check."""

import re
from collections import defaultdict
from dataclasses import dataclass
from enum import IntEnum

from gravida.clinic.languages import catalogue
from gravida.clinic.languages.approvals import Standing
from gravida.clinic.languages.catalogue import Language, Phrase

_PLACEHOLDER = re.compile(r"\u2068?%\((\w+)\)[sd]\u2069?")


class Section(IntEnum):
    """Where a line is used, with what most needs reading first."""

    CHANGED = 1
    ADVICE = 2
    PAGES = 3
    TEXTS = 4


@dataclass(frozen=True)
class Line:
    """A row of the proof. Each text is split so that every second part names a placeholder."""

    english: list[str]
    translated: list[str]
    note: str


def sections(standing: Standing) -> dict[Section, list[Line]]:
    """Return every line of a language, by section."""
    lines: dict[Section, list[Line]] = defaultdict(list)
    for phrase in catalogue.phrases(standing.language):
        section = Section.CHANGED if standing.has_changed(phrase) else _section(phrase)
        lines[section] += _lines(phrase, standing.language)
    return dict(sorted(lines.items()))


def _section(phrase: Phrase) -> Section:
    if "portal/advice.py" in phrase.files:
        return Section.ADVICE
    is_text = all(file.startswith("messaging/") for file in phrase.files)
    return Section.TEXTS if is_text else Section.PAGES


def _lines(phrase: Phrase, language: Language) -> list[Line]:
    """Return a phrase's line, or one for each plural form with a count that takes that form."""
    note = phrase.note or phrase.context
    if len(phrase.english) == 1 or not phrase.translated:
        return [Line(_parts(phrase.english[0]), _parts("".join(phrase.translated)), note)]
    form_of = catalogue.plural_forms(language)
    counts = sorted(
        next(count for count in (*range(1, len(form_of)), 0) if form_of[count] == form)
        for form in set(form_of)
    )
    return [
        Line(
            _parts(phrase.english[count != 1].replace("%(num)s", str(count))),
            _parts(phrase.translated[form_of[count]].replace("%(num)s", str(count))),
            note,
        )
        for count in counts
    ]


def _parts(text: str) -> list[str]:
    return _PLACEHOLDER.split(text.replace("%%", "%")) if text else []
