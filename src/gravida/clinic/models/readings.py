"""Readings, and the imports that brought them."""

import zlib

import numpy as np
from django.db import models
from numpy.typing import ArrayLike, NDArray

from gravida.clinic.models.women import Pregnancy


class Import(models.Model):
    """With what undoing it needs.

    Each `held` field has the keys of rows that it had too, but an earlier import brought;
    `held_fields` has, under a field's name, the pregnancies whose value it gave, and
    `passed_over`, under a pregnancy's key, a treatment that did not count, or a loss.
    `retagged` has a held reading's key, new slot and old tagging, and `changes` each record's
    fields before and after.
    """

    name = models.CharField(max_length=255)
    by = models.CharField(max_length=150)
    at = models.DateTimeField(db_index=True)
    summary = models.TextField()
    added = models.PositiveIntegerField(default=0)
    held = models.BinaryField(default=b"")
    held_problems = models.BinaryField(default=b"")
    held_visits = models.BinaryField(default=b"")
    held_fields = models.JSONField(default=dict)
    passed_over = models.JSONField(default=dict)
    retagged = models.JSONField(default=list)
    changes = models.JSONField(default=list)
    undone_at = models.DateTimeField(null=True)

    @property
    def added_pregnancies(self) -> set[int]:
        return {made["pregnancy"] for made in self.changes if made.get("added")}

    def is_repeat(self) -> bool:
        """One that adds nothing is kept for what it had too, once since the last that added any."""
        standing = Import.objects.filter(undone_at=None)
        is_idle = models.Q(added=0, retagged=[], changes=[], visits=None)
        since = standing.exclude(is_idle).aggregate(key=models.Max("pk"))["key"] or 0
        held = ("held", "held_problems", "held_visits", "held_fields", "passed_over")
        return standing.filter(
            pk__gt=since, **{name: getattr(self, name) for name in held}
        ).exists()


class Reading(models.Model):
    """As in the readings table. `slot_as_read` stays when `slot` is corrected."""

    pregnancy = models.ForeignKey(
        Pregnancy, models.PROTECT, db_index=False, related_name="readings"
    )
    source = models.ForeignKey(Import, models.PROTECT, related_name="readings")
    time = models.DateTimeField()
    timed = models.BooleanField()
    value = models.FloatField(null=True)
    unit = models.CharField(max_length=6)
    censored = models.CharField(max_length=4, blank=True)
    kind = models.CharField(max_length=6)
    tag = models.TextField(blank=True)
    slot = models.CharField(max_length=15)
    slot_as_read = models.CharField(max_length=15)
    slot_inferred = models.BooleanField()
    hours_after_meal = models.PositiveSmallIntegerField()
    arrived = models.DateTimeField()
    excluded = models.CharField("reason for leaving it out", max_length=200, blank=True)

    class Meta:
        indexes = [models.Index(fields=["pregnancy", "time"])]


class UnreadRow(models.Model):
    """A problem in an imported file."""

    source = models.ForeignKey(Import, models.PROTECT, related_name="unread")
    pregnancy = models.ForeignKey(Pregnancy, models.PROTECT, null=True, related_name="unread")
    place = models.TextField()
    cause = models.TextField()
    remedy = models.TextField()
    time = models.DateTimeField(null=True)
    arrived = models.DateTimeField()
    may_hide_risk = models.BooleanField()


def packed(keys: ArrayLike) -> bytes:
    steps = np.diff(np.sort(np.asarray(keys, np.int64)), prepend=0)
    return zlib.compress(steps.astype("<i8").tobytes())


def unpacked(keys: bytes | memoryview) -> NDArray[np.int64]:
    return np.frombuffer(zlib.decompress(keys) if keys else b"", "<i8").cumsum()
