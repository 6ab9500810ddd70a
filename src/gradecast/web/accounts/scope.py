"""Whose records an account reaches. Every page gets its students and classes from here."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from django.http import Http404

from gradecast.web.accounts.models import COUNSELLOR, OFFICE, STUDENT, Account, username_of
from gradecast.web.imports.records import Records

# A cell may name several people, and a person by name and number: 张伟(1024)、李娜.
PERSON = r"[^,;/、|()\[\]]+"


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
            return counselled_by(account, students, namesakes(account))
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
        classes = self.records.classes
        return taught_by(self.account, classes, namesakes(self.account)) if self.account.teaches else classes.clear()


USERNAME = pl.col("student").str.to_lowercase()


def namesakes(account: Account) -> list[Account]:
    """Other staff whom the files would name in the same way."""
    staff = Account.objects.filter(role__in=["office", "counsellor", "teacher"]).exclude(pk=account.pk)
    return list(staff.filter(name__iexact=account.name)) if account.name else []


def counselled_by(account: Account, students: pl.DataFrame, others: list[Account]) -> pl.DataFrame:
    """By class, by staff number, or by a name that can mean only this person."""
    students = students.filter(college=account.college) if account.college else students
    by_name = _names(students["counsellor"], account.name)
    rivals = [other for other in others if other.role == COUNSELLOR]
    shared = any(not account.college or other.college in ("", account.college) for other in rivals)
    # 王老师 of one college is seldom 王老师 of another.
    if shared or students.filter(by_name)["college"].n_unique() > 1:
        by_name = pl.lit(False)
    return students.filter(
        by_name | _names(students["counsellor"], account.username) | pl.col("class").is_in(account.assigned)
    )


def taught_by(account: Account, classes: pl.DataFrame, others: list[Account]) -> pl.DataFrame:
    """By section or staff number; by name, unless it is shared; or by course, where the name fits or none is given."""
    by_name, assigned = _names(classes["teacher"], account.name), pl.Series(account.assigned, dtype=pl.String).implode()
    rivals = [other for other in others if other.teaches]
    theirs = pl.Series([item for other in rivals for item in other.assigned], dtype=pl.String).implode()
    by_course = pl.col("course").is_in(assigned) & (
        pl.col("teacher").is_null() | by_name & ~pl.col("course").is_in(theirs)
    )
    mine = by_course | pl.col("section").is_in(assigned) | _names(classes["teacher"], account.username)
    return classes.filter(mine if rivals else mine | by_name)


def _names(cells: pl.Series, person: str) -> pl.Expr:
    """Whether a row's cell in this column names the person."""
    texts = cells.drop_nulls().unique().to_frame("text")
    tight = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s", "")
    wanted = "".join(username_of(person).split())
    naming = texts.filter((tight == wanted) | tight.str.extract_all(PERSON).list.contains(wanted))
    return pl.col(cells.name).is_in(naming["text"].implode())


def counsellors_of(records: Records, students: Collection[str]) -> list[Account]:
    counsellors = list(Account.objects.filter(role=COUNSELLOR))
    everyone, wanted = records.transcript.students, pl.Series(list(students), dtype=pl.String).implode()

    def has_one(account: Account) -> bool:
        others = [other for other in counsellors if other != account and other.name.lower() == account.name.lower()]
        return counselled_by(account, everyone, others)["student"].is_in(wanted).any()

    return list(filter(has_one, counsellors))
