"""Which classes can be asked, who is in them, and whose they are."""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

import polars as pl
from django.db.models import QuerySet

from gradecast.reports.names import course_title
from gradecast.web.accounts.models import ADVISERS, OFFICE, TEACHER, Account, username_of
from gradecast.web.accounts.scope import USERNAME, namesakes, taught_by
from gradecast.web.feedback.models import TaughtClass
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import CLASS, TAKING, records_of
from gradecast.web.pages.lists import frame_of
from gradecast.web.pages.visit import Visit

DETAILS = (*CLASS, "title", "college")
Key = tuple[str, ...]


class Roster:
    """The classes of the terms under way. `classes` has the `DETAILS`, and each one's `students` and `address`."""

    def __init__(self, folder: str) -> None:
        records = records_of(Snapshot(folder=folder))
        terms, students = records.terms.filter(~pl.col("finished"))["term"], records.transcript.students
        present = students.filter(pl.col("present").fill_null(True)).select("student", "college")
        places = records.sittings(TAKING, pl.col("term").is_in(terms.to_list())).join(present, on="student")
        title = [course_title(pl.col("course"), records.transcript), pl.col("section")]
        classes = (
            places.group_by(CLASS)
            .agg(pl.col("college").mode().min(), members=USERNAME.unique())
            .with_columns(title=pl.concat_str(title, separator=" · ", ignore_nulls=True))
            .sort("term", "title", "teacher")
        )
        keys = classes.select(pl.col(CLASS).fill_null("")).rows()
        self.members: dict[Key, frozenset[str]] = dict(
            zip(keys, map(frozenset, classes["members"].to_list()), strict=True)
        )
        self.classes = classes.with_columns(
            students=pl.col("members").list.len(),
            address=pl.Series([taught.address for taught in as_rows(classes)], dtype=pl.String),
        ).drop("members")

    def students_of(self, taught: TaughtClass) -> frozenset[str]:
        """Their usernames."""
        return self.members.get(taught.key, frozenset())

    def classes_of(self, username: str) -> list[Key]:
        return [key for key, members in self.members.items() if username in members]


_roster = lru_cache(maxsize=2)(Roster)
# A class scans its code all at once, and only the first should do the reading.
_reading = threading.Lock()


def roster_of(snapshot: Snapshot) -> Roster:
    with _reading:
        return _roster(snapshot.folder)


def as_rows(classes: pl.DataFrame) -> list[TaughtClass]:
    """Unsaved."""
    return [TaughtClass(**row) for row in classes.select(pl.col(DETAILS).fill_null("")).iter_rows(named=True)]


def as_frame(classes: Iterable[TaughtClass]) -> pl.DataFrame:
    rows = [(taught.pk, *(text or None for text in taught.key)) for taught in classes]
    return pl.DataFrame(rows, {"id": pl.Int64, **dict.fromkeys(CLASS, pl.String)}, orient="row")


def teaches(account: Account, taught: TaughtClass) -> bool:
    """Judged by the class as it was when first asked, so that results stay with their teacher if the roster changes."""
    return account.teaches and not taught_by(account, as_frame([taught]), namesakes(account)).is_empty()


def oversees(account: Account, taught: TaughtClass) -> bool:
    return account.role == OFFICE and account.college in ("", taught.college)


def overseen(account: Account) -> QuerySet[TaughtClass]:
    return TaughtClass.objects.filter(college=account.college) if account.college else TaughtClass.objects.all()


def own_classes(visit: Visit) -> list[TaughtClass]:
    """A teacher's classes that have had a round, and then those that could have one. The latest term comes first."""
    account, others = visit.account, namesakes(visit.account)
    stored = frame_of(TaughtClass.objects.all(), id=pl.Int64, **dict.fromkeys(CLASS, pl.String))
    asked = TaughtClass.objects.filter(pk__in=taught_by(account, stored, others)["id"].to_list())
    current = as_rows(taught_by(account, roster_of(visit.snapshot).classes, others))
    classes = sorted({taught.key: taught for taught in (*current, *asked)}.values(), key=lambda taught: taught.title)
    return sorted(classes, key=lambda taught: taught.term, reverse=True)


def teachers_of(classes: Sequence[TaughtClass]) -> dict[int, list[Account]]:
    """By the class's number."""
    staff = Account.objects.filter(role=TEACHER) | Account.objects.filter(role__in=ADVISERS, also_teaches=True)
    frame, named = as_frame(classes), _tight(",".join(taught.teacher for taught in classes))
    found = defaultdict(list)
    for account in staff:
        # Most of a university's teachers can be passed over without the full test.
        if account.assigned or _tight(account.name) in named or _tight(account.username) in named:
            for number in taught_by(account, frame, namesakes(account))["id"]:
                found[number].append(account)
    return found


def _tight(text: str) -> str:
    return "".join(username_of(text).split())
