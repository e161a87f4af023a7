"""What templates and scripts need in order to speak her language."""

from functools import cache
from gettext import c2py
from typing import Any

from babel.messages.plurals import get_plural
from django.utils import translation
from jinja2 import Environment

from gravida.clinic.languages import choosing
from gravida.clinic.languages.catalogue import ENGLISH, Language, phrases

# In each language, a count from 200 takes the form of the one from 100 with its last two digits.
_COUNTS = range(200)


def install(environment: Environment) -> None:
    """Give templates `_`, `ngettext`, `{% trans %}`, the `ltr` filter and the language."""
    environment.add_extension("jinja2.ext.i18n")
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translation, newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {
        "current_language": choosing.current,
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


def plural_forms(language: Language) -> list[int]:
    """Return the index of the plural form that each count from 0 to 199 takes."""
    form_of = c2py(get_plural(language.code).plural_expr)
    return [form_of(count) for count in _COUNTS]
