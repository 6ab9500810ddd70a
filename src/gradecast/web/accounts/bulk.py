"""Accounts in bulk: students from the register, and anyone from a list."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
from django.db import transaction

from gradecast.intake.account_lists import split_list
from gradecast.messages import InputError, Message
from gradecast.web.accounts.codes import no_password
from gradecast.web.accounts.models import ADVISERS, COUNSELLOR, OFFICE, STUDENT, TEACHER, Account
from gradecast.web.accounts.names import PERSON, everyone_in, tight
from gradecast.web.accounts.scope import USERNAME, counselled_by, doubtful_courses
from gradecast.web.imports.records import Records

DETAILS = ("name", "college", "email", "sees_aid", "assigned")


def students_without_accounts(students: pl.DataFrame) -> pl.DataFrame:
    taken = pl.Series(list(Account.objects.values_list("username", flat=True)), dtype=pl.String)
    return students.filter(pl.col("present").fill_null(True), ~USERNAME.is_in(taken.implode()))


def add_students(students: pl.DataFrame, lang: str) -> int:
    new = students_without_accounts(students).select(USERNAME, pl.col("name").fill_null("").str.head(100))
    accounts = [
        Account(username=username, name=name, role=STUDENT, language=lang, password=no_password())
        for username, name in new.filter(pl.col("student").str.len_chars() <= 100).iter_rows()
    ]
    # In short transactions, so that the site goes on meanwhile. Doing it again adds whoever is still missing.
    for start in range(0, len(accounts), 2000):
        Account.objects.bulk_create(accounts[start : start + 2000], ignore_conflicts=True)
    return len(accounts)


def staff_without_accounts(records: Records) -> pl.DataFrame:
    """The counsellors and teachers whom the files name, as the start of a list of accounts."""
    students = records.transcript.students.filter(pl.col("present").fill_null(True))
    recent = records.classes.filter(pl.col("term") >= records.last_finished)
    named = [
        students.select(name="counsellor", account_role=pl.lit(str(COUNSELLOR)), college="college"),
        recent.select(name="teacher", account_role=pl.lit(str(TEACHER))),
    ]
    taken = list(Account.objects.exclude(role=STUDENT).values_list("name", flat=True))
    name = pl.col("name")
    staff = pl.concat(named, how="diagonal").unique().with_columns(name.str.normalize("NFKC").str.extract_all(PERSON))
    staff = staff.explode("name").with_columns(name.str.strip_chars()).unique()
    staff = staff.filter(name.str.contains(r"[^\d\s]"), ~name.is_in(taken))
    blank = pl.lit(None, pl.String)
    return staff.sort("account_role", "college", "name").select(
        blank.alias("username"), pl.all(), assigned=blank, email=blank
    )


def planned(people: pl.DataFrame, by: Account) -> list[tuple[str, Account]]:
    """Each person of a list as their account would be, unsaved, and whether that is `added`, `changed` or `same`."""
    accounts, plans, problems = Account.objects.in_bulk(field_name="username"), [], []
    for row in people.iter_rows(named=True):
        known = accounts.get(row["username"])
        account = known or Account(password=no_password(), language=by.language)
        wanted = dict(_fields(row))
        if known and (known.role == STUDENT) != (row["role"] == STUDENT):
            problems.append(Message("account.other_kind", username=known.username))
        if known == by and (row["role"] != OFFICE or wanted.get("college")):
            problems.append(Message("account.own_role", username=by.username))
        changed = any(getattr(account, name) != value for name, value in wanted.items())
        vars(account).update(wanted)
        plans.append(("changed" if known and changed else "same" if known else "added", account))
    if problems:
        raise InputError(*problems[:20])
    return plans


def unmatched(records: Records, changed: Iterable[Account] = ()) -> dict[str, str]:
    """The counsellors and teachers whom the files do not pick out, by user name: their name is `unclear`, or `absent`.

    `changed` are accounts as they are about to be.
    """
    staff = {one.username: one for one in (*Account.objects.exclude(role=STUDENT), *changed)}.values()
    counsellors, teachers = [one for one in staff if one.role == COUNSELLOR], [one for one in staff if one.teaches]
    found = {}

    named, shared = everyone_in(records.classes["teacher"]), set(records.shared_teachers["name"])
    counts = Counter(tight(one.name) for one in teachers)
    for one in (one for one in teachers if not one.assigned and one.username not in named):
        if (name := tight(one.name)) not in named:
            found[one.username] = "absent"
        elif counts[name] > 1 or (name in shared and doubtful_courses(one, records)):
            found[one.username] = "unclear"

    students = records.transcript.students.select("college", "class", "counsellor").unique()
    named = everyone_in(students["counsellor"])
    for one in (one for one in counsellors if not one.assigned and one.username not in named):
        if counselled_by(one, students, counsellors).is_empty():
            found[one.username] = "unclear" if tight(one.name) in named else "absent"
    return found


@transaction.atomic
def carry_out(plans: list[tuple[str, Account]]) -> None:
    Account.objects.bulk_create(account for change, account in plans if change == "added")
    for change, account in plans:
        if change == "changed":
            account.save(update_fields=["role", "also_teaches", *DETAILS])


def _fields(row: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A blank cell leaves what the account has: above all, it does not turn one college into the whole school."""
    for name, value in row.items():
        if value not in (None, ""):
            yield name, split_list(value) if name == "assigned" else value
    if row["role"] not in ADVISERS:
        yield "sees_aid", False
