import math

from django.db import models
from django.utils import timezone

from gradecast.messages import Message
from gradecast.web.store import from_json


class Job(models.Model):
    """`task` names its function, which gets `params`. Each attempt writes into a `folder` of its own."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    task = models.CharField(max_length=40)
    params = models.JSONField(default=dict)
    owner = models.ForeignKey("accounts.Account", models.SET_NULL, null=True, related_name="+")
    # The page to show when it has ended.
    back = models.CharField(max_length=200, default="/")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    worker = models.CharField(max_length=32, default="")
    folder = models.CharField(max_length=32, default="")
    created = models.DateTimeField(default=timezone.now)
    # When its worker was last heard from; or, while it is queued, when it may start.
    heartbeat = models.DateTimeField(default=timezone.now)
    stage = models.JSONField(null=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0)
    # The epoch and training loss at each report of progress, where the stage gives one.
    losses = models.JSONField(default=list)
    failure = models.JSONField(default=list)

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)

    @property
    def doing(self) -> Message:
        return from_json(self.stage) if self.stage else Message("job.waiting")

    @property
    def curve(self) -> str:
        """The points of an SVG line in a box of 100 by 30, with the loss on a logarithmic scale."""
        epochs, heights = [epoch for epoch, _ in self.losses], [math.log(loss) for _, loss in self.losses]
        if len(set(heights)) < 2:
            return ""
        top, span = max(heights), max(heights) - min(heights)
        return " ".join(
            f"{100 * x / max(*epochs, 1):.1f},{30 * (top - y) / span:.1f}" for x, y in zip(epochs, heights, strict=True)
        )

    @property
    def problems(self) -> tuple[Message, ...]:
        return tuple(from_json(self.failure))
