"""The languages that a woman is known to want, best first."""

from gravida.clinic.models import Phone, Pregnancy
from gravida.clinic.ops import deferred


def recorded(pregnancy: Pregnancy) -> list[str]:
    """Return the language in her record, and then her interpreter's."""
    return [pregnancy.woman.language, pregnancy.woman.interpreter]


def for_texts(pregnancy: Pregnancy) -> list[str]:
    """Return what she chose on her phones, the one last used first, and then what is recorded."""
    phones = Phone.objects.filter(pregnancy_key=pregnancy.pk, revoked=None).order_by("-last_seen")
    return [*phones.values_list("language", flat=True), *recorded(pregnancy)]


def note_choice(phone: Phone, code: str) -> None:
    """Keep what she chose on a phone, for her texts, without making her wait for the database."""

    def write() -> None:
        Phone.objects.filter(pk=phone.pk).update(language=code)

    if code != phone.language:
        deferred.write(write)
