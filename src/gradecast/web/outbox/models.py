from django.db import models
from django.utils import timezone

from gradecast.messages import Message
from gradecast.web.store import from_json


class Letter(models.Model):
    """A message to one person, with a link to a page. It always appears in the site; `state` is that of its mail."""

    class State(models.TextChoices):
        SITE_ONLY = "site_only"
        WAITING = "waiting"
        SENDING = "sending"
        SENT = "sent"
        FAILED = "failed"
        # The worker or the connection died while it was being sent. Only a person may send it again.
        UNSURE = "unsure"

    to = models.ForeignKey("accounts.Account", models.CASCADE, related_name="letters")
    # What it is about. One person gets one letter for each.
    key = models.CharField(max_length=100)
    message = models.JSONField()
    path = models.CharField(max_length=300)
    read = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=10, choices=State, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    # When to try next; or, once it is being sent, when that began.
    due = models.DateTimeField(default=timezone.now)
    failure = models.JSONField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("to", "key"), name="one_letter_for_each_matter"),)

    @property
    def body(self) -> Message:
        message: Message = from_json(self.message)
        return message

    @property
    def subject(self) -> Message:
        return Message(f"{self.body.code}_subject", **self.body.params)
