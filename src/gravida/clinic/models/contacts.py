"""A call, a review at the desk, or a comment."""

from django.db import models

from gravida.clinic.models.accounts import User
from gravida.clinic.models.readings import Import
from gravida.clinic.models.women import Pregnancy
from gravida.clinical.pregnancies import Outcome, Review

COMMENT = "comment"
OUTCOMES = {
    Outcome.CONVERSATION.value: "Reached her",
    Outcome.NO_ANSWER.value: "No answer",
    Outcome.MESSAGE_LEFT.value: "Left a message",
    Outcome.NO_CALL_NEEDED.value: "Reviewed, no call needed",
    COMMENT: "Comment",
}


class Contact(models.Model):
    """It `covers` what had arrived before that moment.

    One from a caseload has a `source`, and is `entered`, for audit, later than it took place.
    """

    pregnancy = models.ForeignKey(Pregnancy, models.PROTECT, related_name="contacts")
    by = models.ForeignKey(User, models.PROTECT, null=True)
    source = models.ForeignKey(Import, models.PROTECT, null=True, related_name="contacts")
    at = models.DateTimeField(db_index=True)
    entered = models.DateTimeField()
    covers = models.DateTimeField()
    outcome = models.CharField(max_length=20, choices=OUTCOMES)
    note = models.TextField(blank=True, max_length=5_000)
    next_review = models.DateField(null=True, blank=True)
    changed_treatment = models.BooleanField(default=False)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-at", "-pk"]

    def for_rules(self, id_: str) -> Review:
        return Review(
            id_, self.covers, Outcome(self.outcome), self.next_review, self.changed_treatment
        )
