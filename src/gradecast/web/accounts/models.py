import unicodedata
from collections.abc import Iterable
from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

import gradecast.web.lookups  # noqa: F401 (it registers `__among`)
from gradecast.messages import Language


class Role(models.TextChoices):
    OFFICE = "office"
    COUNSELLOR = "counsellor"
    TEACHER = "teacher"
    STUDENT = "student"
    RESEARCHER = "researcher"


OFFICE, COUNSELLOR, TEACHER, STUDENT, RESEARCHER = Role
# Those who follow whole students, and not just one course.
ADVISERS = (OFFICE, COUNSELLOR)
STAFF = (*ADVISERS, TEACHER, RESEARCHER)
EVERYONE = tuple(Role)


def username_of(typed: str) -> str:
    """One spelling for a staff or student number, however it was typed."""
    return unicodedata.normalize("NFKC", typed).strip().lower()


class Account(AbstractBaseUser):
    """A student's `username` is their number. Without a `college`, an office account reaches every student.

    `assigned` lists a counsellor's classes, or a teacher's sections and courses, beyond what the files say.
    """

    username = models.CharField(max_length=100, unique=True)
    name = models.CharField(max_length=100, blank=True)
    role = models.CharField(max_length=12, choices=Role, db_index=True)
    college = models.CharField(max_length=100, blank=True)
    assigned = models.JSONField(default=list)
    also_teaches = models.BooleanField(default=False)
    sees_aid = models.BooleanField(default=False)
    email = models.EmailField(blank=True)
    language = models.CharField(max_length=2, default="zh")
    is_active = models.BooleanField(default=True)
    # The digest of a one-time activation code.
    code = models.CharField(max_length=64, blank=True)
    code_expires = models.DateTimeField(null=True)

    USERNAME_FIELD = "username"
    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    def __str__(self) -> str:
        return self.name or self.username

    @property
    def lang(self) -> Language:
        return "en" if self.language == "en" else "zh"

    @property
    def runs_the_site(self) -> bool:
        """Imports and settings change what everyone sees, so they are for the whole school's office."""
        return self.role == OFFICE and not self.college

    @property
    def teaches(self) -> bool:
        return self.role == TEACHER or (self.also_teaches and self.role in ADVISERS)


class Token(models.Model):
    """A program's key to the REST API. It reaches what its account does, for the `uses` given."""

    USES = ("read", "import", "run")

    account = models.ForeignKey(Account, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    uses = models.JSONField()
    created = models.DateTimeField(default=timezone.now)
    last_used = models.DateField(null=True)


class School(models.Model):
    """The one row of what holds for the whole site."""

    name = models.CharField(max_length=100, blank=True)
    # With it, a student's address is their number at this domain.
    student_mail_domain = models.CharField(max_length=100, blank=True)
    # The digest of the link for making the first account.
    setup_code = models.CharField(max_length=64, blank=True)
    # Also written in the data folder, so that a database is never run with another site's files.
    identity = models.CharField(max_length=32, blank=True)
    demo = models.BooleanField(default=False)

    @classmethod
    def get(cls) -> "School":
        return cls.objects.first() or cls(pk=1)


class Access(models.Model):
    """Someone saw or exported records. `students` has their numbers, each between line breaks."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=10)
    page = models.CharField(max_length=40)
    count = models.PositiveIntegerField()
    students = models.TextField()


def student_accounts(students: Iterable[str]) -> dict[str, Account]:
    """The accounts of those who have one, by student number."""
    numbers = {username_of(student): student for student in students}
    # Asked for the role too, SQLite would go through every student's account.
    return {
        numbers[one.username]: one
        for one in Account.objects.filter(username__among=list(numbers))
        if one.role == STUDENT
    }
