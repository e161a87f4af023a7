"""The clinic's translations of texts that it wrote itself, such as its advice."""

from gravida.clinic.languages.catalogue import Language
from gravida.clinic.models import OwnTranslation


def translation_of(english: str, language: Language) -> str:
    """Return the clinic's translation of exactly this English, or nothing."""
    known = OwnTranslation.objects.filter(language=language.code, english=english).first()
    return known.text if known else ""


def keep(english: str, language: Language, text: str) -> None:
    """Store a translation. An empty one removes what was there."""
    OwnTranslation.objects.filter(language=language.code, english=english).delete()
    if text:
        OwnTranslation.objects.create(language=language.code, english=english, text=text)
