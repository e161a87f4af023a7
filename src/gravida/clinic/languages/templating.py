"""What templates need in order to speak her language."""

from django.utils import translation
from jinja2 import Environment

from gravida.clinic.languages import approvals, choosing


def install(environment: Environment) -> None:
    """Give templates `_`, `ngettext`, `{% trans %}` and the languages."""
    environment.add_extension("jinja2.ext.i18n")
    environment.policies["ext.i18n.trimmed"] = True
    environment.install_gettext_translations(translation, newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {
        "current_language": choosing.current,
        "language_named": choosing.named,
        "language_standings": approvals.standings,
        "offered_languages": choosing.offered,
    }
