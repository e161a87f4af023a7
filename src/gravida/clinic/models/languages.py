"""What a clinic has said of the languages of her pages."""

from django.db import models


class LanguageApproval(models.Model):
    """An administrator turned a language on. It is on while its text has this fingerprint.

    `phrases` has a digest of each line that was read, to show which ones an upgrade changed.
    """

    language = models.CharField(max_length=10, unique=True)
    fingerprint = models.CharField(max_length=64)
    phrases = models.JSONField(default=list)
    by = models.CharField(max_length=150)
    at = models.DateTimeField()


class OwnTranslation(models.Model):
    """The clinic's translation of a text that it wrote. It holds only for that very English."""

    language = models.CharField(max_length=10)
    english = models.TextField()
    text = models.TextField()
