"""Who may open what. Each module has `stops(cast)`, which sets its scene and yields a `Stop` for each address."""

from typing import NamedTuple

OFFICES = {"office", "college", "other_college"}
ADVISERS = OFFICES | {"counsellor", "other_counsellor"}
TEACHERS = {"teacher", "other_teacher"}
STAFF = ADVISERS | TEACHERS | {"researcher", "other_researcher"}
STUDENTS = {"student", "other_student"}
SIGNED_IN = STAFF | STUDENTS
ANYONE = SIGNED_IN | {"nobody"}
# Those who are responsible for `cast.student`.
THEIR_ADVISERS = {"office", "college", "counsellor"}


class Stop(NamedTuple):
    """`allowed` are names in the cast. Each of `actions` is posted by everyone else, and must change nothing."""

    path: str
    allowed: set[str]
    actions: tuple[str, ...] = ()
