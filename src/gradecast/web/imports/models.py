from django.db import models
from django.utils import timezone


class Import(models.Model):
    """Files that were uploaded together. They are deleted once it is decided; what was read stays in `folder`."""

    class State(models.TextChoices):
        DRAFT = "draft"
        APPLIED = "applied"
        UNDONE = "undone"

    FOLDERS = ("upload", "folder")

    kind = models.CharField(max_length=10)
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    files = models.JSONField()
    upload = models.CharField(max_length=32)
    # What a person said of how to read them: column roles, the term, the scale.
    options = models.JSONField(default=dict)
    folder = models.CharField(max_length=32, default="")
    # The snapshot that its preview was compared with; 0 for none.
    compared_with = models.PositiveBigIntegerField(default=0)
    counts = models.JSONField(default=dict)
    differences = models.CharField(max_length=12, default="corrections")
    job = models.ForeignKey("jobs.Job", models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey("accounts.Account", models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    decided = models.DateTimeField(null=True)

    @property
    def simulated(self) -> bool:
        """The demo gives all its files such names."""
        return any(name.startswith("simulated-") for name in self.files)


class Confirmation(models.Model):
    """The office has said that this is the school's own regulation."""

    regulation = models.JSONField()
    by = models.ForeignKey("accounts.Account", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Snapshot(models.Model):
    """The school's records after some imports, in their order, under some settings. The latest one is in force.

    An older one keeps its `folder` only for a while, since its imports can make it again.
    """

    FOLDERS = ("folder",)

    imports = models.JSONField(default=list)
    settings_text = models.TextField(default="")
    # The regulation that was chosen on its page, in place of the one in the settings.
    regulation = models.JSONField(null=True)
    folder = models.CharField(max_length=32, default="")
    simulated = models.BooleanField(default=False)
    # Each snapshot has one successor at most, so two jobs cannot both build on it.
    follows = models.PositiveBigIntegerField(unique=True)
    created = models.DateTimeField(default=timezone.now)

    @classmethod
    def latest(cls) -> "Snapshot":
        """Before any, an empty one with the number 0."""
        return cls.objects.order_by("pk").last() or cls(pk=0)
