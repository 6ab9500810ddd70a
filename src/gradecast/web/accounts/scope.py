"""Whose records an account reaches. Every page gets its students and classes from here."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from django.http import Http404

from gradecast.web.accounts.models import ADVISERS, COUNSELLOR, OFFICE, STUDENT, TEACHER, Account
from gradecast.web.accounts.names import names, tight, with_two_numbers
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import Records, records_of


@dataclass(frozen=True)
class Scope:
    account: Account
    records: Records

    @property
    def everyone(self) -> bool:
        return self.account.runs_the_site

    @cached_property
    def students(self) -> pl.DataFrame:
        """Those whose whole record the account may see."""
        students, account = self.records.transcript.students, self.account
        if account.role == OFFICE:
            return students.filter(college=account.college) if account.college else students
        if account.role == COUNSELLOR:
            return counselled_by(account, students, namesakes(account, self.records).accounts)
        if account.role == STUDENT:
            return students.filter(account.username == USERNAME).head(1)
        return students.clear()

    @property
    def numbers(self) -> pl.Series:
        return self.students["student"]

    def within(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows if self.everyone else rows.filter(pl.col("student").is_in(self.numbers.implode()))

    def student(self, number: str) -> dict[str, str | None]:
        """A student beyond the scope is answered like one who does not exist."""
        found = self.students.filter(student=number)
        if found.is_empty():
            raise Http404
        return found.row(0, named=True)

    @cached_property
    def classes(self) -> pl.DataFrame:
        """The rows of `Records.classes` that the account teaches."""
        account, classes = self.account, self.records.classes
        return taught_by(account, classes, namesakes(account, self.records)) if account.teaches else classes.clear()


USERNAME = pl.col("student").str.to_lowercase()


@dataclass(frozen=True)
class Namesakes:
    """Other staff whom the files would name in the same way: their accounts, and the courses that may be theirs."""

    accounts: list[Account]
    courses: list[str]


def namesakes(account: Account, records: Records | None = None) -> Namesakes:
    # 张 伟 and 张伟 are one name to the files, so the database can only narrow the search.
    staff = Account.objects.filter(role__in=(*ADVISERS, TEACHER), name__icontains=account.name.strip()[-1:])
    accounts = [other for other in staff if _share_a_name(account, other)] if account.name else []
    return Namesakes(accounts, doubtful_courses(account, records or records_of(Snapshot.latest())))


def _share_a_name(one: Account, other: Account) -> bool:
    return one.username != other.username and tight(one.name) == tight(other.name)


def doubtful_courses(account: Account, records: Records) -> list[str]:
    """Where the files show a teacher's name to be shared: its courses, but for those of the account's college alone."""
    shared = records.shared_teachers.filter(name=tight(account.name))
    return shared.filter(pl.col("college").ne_missing(account.college))["course"].unique().to_list()


def counselled_by(account: Account, students: pl.DataFrame, others: list[Account]) -> pl.DataFrame:
    """By class, by staff number, or by a name that can mean only this person."""
    students = students.filter(college=account.college) if account.college else students
    by_name = names(students["counsellor"], account.name)
    named = students.filter(by_name)
    rivals = [other for other in others if other.role == COUNSELLOR and _share_a_name(account, other)]
    shared = any(not account.college or other.college in ("", account.college) for other in rivals)
    # 王老师 of one college is seldom 王老师 of another.
    if shared or named["college"].n_unique() > 1 or tight(account.name) in with_two_numbers(named["counsellor"]):
        by_name = pl.lit(False)
    return students.filter(
        by_name | names(students["counsellor"], account.username) | pl.col("class").is_in(account.assigned)
    )


def taught_by(account: Account, classes: pl.DataFrame, others: Namesakes) -> pl.DataFrame:
    """By section or staff number; by name, unless it is shared; or by course, where the name fits or none is given."""
    by_name, assigned = names(classes["teacher"], account.name), pl.Series(account.assigned, dtype=pl.String).implode()
    rivals = [other for other in others.accounts if other.teaches]
    theirs = pl.Series([item for other in rivals for item in other.assigned], dtype=pl.String).implode()
    by_course = pl.col("course").is_in(assigned) & (
        pl.col("teacher").is_null() | by_name & ~pl.col("course").is_in(theirs)
    )
    mine = by_course | pl.col("section").is_in(assigned) | names(classes["teacher"], account.username)
    return classes.filter(mine if rivals else mine | by_name & ~pl.col("course").is_in(others.courses))


def counsellors_of(records: Records, students: Collection[str]) -> list[Account]:
    counsellors = list(Account.objects.filter(role=COUNSELLOR))
    everyone, wanted = records.transcript.students, pl.Series(list(students), dtype=pl.String).implode()

    def has_one(account: Account) -> bool:
        return account.is_active and counselled_by(account, everyone, counsellors)["student"].is_in(wanted).any()

    return list(filter(has_one, counsellors))
