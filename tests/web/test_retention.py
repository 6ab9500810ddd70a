import json

import polars as pl
import pytest
from django.conf import settings

from gradecast.web.accounts.models import Account
from gradecast.web.cases.models import Case
from gradecast.web.imports.models import Import
from gradecast.web.retention.places import own_models
from tests.web.people import file, records

NAME = "Zyzzyva"


def traces(text):
    """The tables and files in which the text stands."""
    found = [model.__name__ for model in own_models() if text in str(list(model.objects.values_list()))]
    for path in filter(lambda path: path.is_file(), settings.DATA_FOLDER.rglob("*")):
        contents = pl.read_parquet(path).write_json().encode() if path.suffix == ".parquet" else path.read_bytes()
        found += [path.name] * (text.encode() in contents)
    return found


@pytest.fixture
def busy(cast):
    """The cast's student has a name of their own, and has been seen, talked to, uploaded again and quoted."""
    number = cast.number
    cast.office.import_("register", file("r.csv", f"student,name\n{number},{NAME}\n"))
    cast.counsellor.get(f"/students/record/{number}/").press("Save the record", notes=f"{NAME} was ill")
    cast.student.post(f"/notices/{Case.objects.get(student=number).pk}/", action="acknowledge")
    cast.office.upload(
        "marks", file("x.csv", f"student,course,term,grade\n{number},A,2020-1,70\n{number},A,2020-1,80\n")
    )
    return cast


def test_the_export_has_the_students_own_rows_from_everywhere_and_nobody_elses(busy):
    answer = busy.office.get("/settings/retention/").press("Export everything", student=busy.number).response
    document, others = json.loads(answer.content), set(records().transcript.students["student"]) - {busy.number}
    assert document["database"]["cases.contact"][0]["notes"] == f"{NAME} was ill"
    assert {"accounts.account", "accounts.access", "cases.case", "cases.event"} <= set(document["database"])
    assert {part["of"].split()[0] for part in document["files"]} >= {
        "imports.import",
        "imports.snapshot",
        "forecasts.run",
    }
    assert not any(other in answer.text for other in others)
    assert "password" not in answer.text


def test_erasing_takes_the_typed_count_and_leaves_no_trace_even_after_an_undo(busy):
    before, week = records().sittings(pl.col("student") != busy.number), busy.other_counsellor.get("/").rows("week")
    assert len(traces(busy.number)) > 20
    asked = busy.office.get("/settings/retention/").press("Erase…", student=busy.number)
    assert NAME in asked.text
    assert "Type 1 to confirm" in asked.press("Erase for good", count="yes").text
    assert "1 student." in asked.press("Erase for good", count="1").finished().text
    assert (traces(busy.number), traces(NAME)) == ([], [])
    assert records().sittings(pl.lit(True)).equals(before)
    assert busy.other_counsellor.get("/").rows("week") == week
    assert busy.student.get("/").path == "/sign-in/"
    busy.office.get(f"/imports/{Import.objects.latest('pk').pk}/").press("Undo this import").finished()
    assert records().sittings(pl.lit(True)).equals(before)


def test_old_cohorts_go_but_not_someone_who_is_still_studying(office):
    rows = ["old1,2005,A,2005-1", "old2,,A,2006-1", "slow,2005,A,2005-1", "slow,2005,B,2025-1", "young,2025,B,2025-1"]
    office.import_(
        "marks", file("a.csv", "student,cohort,course,term,grade\n" + "".join(f"{row},70\n" for row in rows))
    )
    office.get("/accounts/?students").press("Make their accounts")
    asked = office.get("/settings/retention/").press("See whom this would erase", years="10")
    asked.press("Erase for good", count="2").finished()
    assert records().transcript.students["student"].to_list() == ["slow", "young"]
    assert (traces("old1"), traces("old2"), Account.objects.filter(role="student").count()) == ([], [], 2)
