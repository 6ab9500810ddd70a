from django.db import models
from django.utils import timezone


class Sheet(models.Model):
    """A person's own table. The file is deleted after a day, and `columns` are its headers once it has been read."""

    FOLDERS = ("upload",)

    owner = models.ForeignKey("accounts.Account", models.CASCADE, related_name="+")
    file = models.TextField()
    upload = models.CharField(max_length=32)
    sheet = models.TextField(blank=True)
    columns = models.JSONField(default=list)
    rows = models.PositiveIntegerField(default=0)
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)


class Study(models.Model):
    """A run of one of the lab's commands. A prediction has the training that is its `model`.."""

    FOLDERS = ("folder",)

    sheet = models.ForeignKey(Sheet, models.CASCADE, related_name="studies")
    model = models.ForeignKey("self", models.CASCADE, null=True, related_name="predictions")
    target = models.TextField()
    options = models.JSONField(default=dict)
    folder = models.CharField(max_length=32, default="")
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    @property
    def command(self) -> str:
        return "predict" if self.model_id else str(self.options.get("command", "train"))
