"""What the pages ask of either database."""

from datetime import UTC, date, datetime

import polars as pl

from gradecast.web.accounts.models import Account
from gradecast.web.cases.models import Contact
from gradecast.web.pages.lists import frame_of


def test_a_query_takes_more_values_than_sqlite_has_variables():
    wanted, _ = Account.objects.bulk_create(Account(username=name, role="student") for name in ('o"\\,{张}', "other"))
    assert list(Account.objects.filter(username__among=[*map(str, range(300_000)), wanted.username])) == [wanted]
    assert list(Account.objects.filter(pk__among=range(wanted.pk, -300_000, -1))) == [wanted]
    assert not Account.objects.filter(username__among=[]).exists()


def test_times_are_listed_in_the_sites_zone_and_days_as_they_are():
    by = Account.objects.create(username="c", role="counsellor")
    for microsecond in (0, 250):
        talk = Contact.objects.create(student="1", day=date(2026, 3, 1), by=by)
        Contact.objects.filter(pk=talk.pk).update(created=datetime(2026, 3, 1, 16, 30, 59, microsecond, UTC))
    frame = frame_of(Contact.objects.all(), created=pl.Datetime, day=pl.Date, follow_up=pl.Date)
    assert frame.rows() == [("2026-03-02 00:30", date(2026, 3, 1), None)] * 2
