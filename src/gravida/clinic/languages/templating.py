"""What templates and scripts need in order to speak her language."""

from functools import cache
from typing import Any

from django.utils import translation
from jinja2 import Environment

from gravida.clinic.languages import approvals, choosing
from gravida.clinic.languages.catalogue import ENGLISH, Language, phrases, plural_forms


def install(environment: Environment) -> None:
    """Give templates `_`, `ngettext`, `{% trans %}`, the `ltr` filter and the language."""
    environment.add_extension("jinja2.ext.i18n")
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translation, newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {
        "current_language": choosing.current,
        "language_standings": approvals.standings,
        "offered_languages": choosing.offered,
        "script_words": lambda: script_words(choosing.current()),
    }
    environment.filters["ltr"] = ltr


def ltr(text: object) -> str:
    """Keep a number, a time or a telephone number left to right among right-to-left words."""
    return f"\u2066{text}\u2069" if choosing.current().direction == "rtl" else str(text)


@cache
def script_words(language: Language) -> dict[str, Any]:
    """Return what `words.js` reads: the strings of scripts, and the plural form of each count."""
    strings = {
        phrase.english[0]: phrase.translated if len(phrase.english) > 1 else phrase.translated[0]
        for phrase in (() if language == ENGLISH else phrases(language))
        if phrase.translated and any(file.endswith(".js") for file in phrase.files)
    }
    plurals = "".join(str(form) for form in plural_forms(language))
    return {"locale": language.locale, "strings": strings, "plurals": plurals}
