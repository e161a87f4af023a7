"""Which languages a clinic offers, and which one a page or a text is written in."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils import translation
from django.utils.translation.trans_real import parse_accept_lang_header

from gravida.clinic.languages.approvals import standings
from gravida.clinic.languages.catalogue import ENGLISH, LANGUAGES, Language


def offered() -> list[Language]:
    """Return English, and each language that an administrator turned on as it now reads."""
    return [ENGLISH, *(each.language for each in standings() if each.is_on)]


def choose(*wishes: str | None, accepted: str = "") -> Language:
    """Return the first wish that is offered, else the first that her browser accepts, else English.

    A wish is a code or a name, such as `ur` or the `Urdu` of her record. `accepted` is an
    Accept-Language header.
    """
    codes = [code.partition("-")[0] for code, _ in parse_accept_lang_header(accepted)]
    wanted = [language for wish in (*wishes, *codes) if wish and (language := named(wish))]
    if not wanted or wanted[0] == ENGLISH:
        return ENGLISH
    on_offer = offered()
    return next((language for language in wanted if language in on_offer), ENGLISH)


def named(name: str) -> Language | None:
    """Return the language that has a code or a name, whether or not it is offered."""
    wanted = name.strip().casefold()
    for language in LANGUAGES.values():
        if wanted in (language.code, language.name.casefold(), language.own_name.casefold()):
            return language
    return None


@contextmanager
def speaking(*wishes: str | None, accepted: str = "") -> Iterator[Language]:
    """Translate into the language that `choose` gives, until the block ends."""
    language = choose(*wishes, accepted=accepted)
    with translation.override(language.code):
        yield language


def current() -> Language:
    """Return the language that is being spoken."""
    return LANGUAGES.get(translation.get_language() or "", ENGLISH)
