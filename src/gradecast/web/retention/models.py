from django.db import models
from django.utils import timezone


class Erasure(models.Model):
    """That it was done, and for how many. Whom it was done for is gone with the rest."""

    count = models.PositiveIntegerField()
    # The latest cohort that was purged; blank where one student was named.
    up_to = models.CharField(max_length=4, blank=True)
    by = models.ForeignKey("accounts.Account", models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
