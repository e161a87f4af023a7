"""What templates need in order to speak her language."""

from django.utils import translation
from jinja2 import Environment

from gravida.clinic.languages import approvals, choosing


def install(environment: Environment) -> None:
    """Give templates `_`, `ngettext`, `{% trans %}`, the `ltr` filter and the language."""
    environment.add_extension("jinja2.ext.i18n")
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translation, newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {
        "current_language": choosing.current,
        "language_standings": approvals.standings,
        "offered_languages": choosing.offered,
    }
    environment.filters["ltr"] = ltr


def ltr(text: object) -> str:
    """Keep a number, a time or a telephone number left to right among right-to-left words."""
    return f"\u2066{text}\u2069" if choosing.current().direction == "rtl" else str(text)
