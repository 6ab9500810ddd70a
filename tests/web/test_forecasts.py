import io
import re
from datetime import timedelta

import polars as pl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

import gradecast
from gradecast.demo import DemoFiles
from gradecast.web.cases.models import Case, Contact
from gradecast.web.cases.steps import record_contact
from gradecast.web.forecasts.kept import kept_of
from gradecast.web.forecasts.models import Release, Run
from gradecast.web.forecasts.tasks import keep_current
from gradecast.web.imports.models import Import, Snapshot
from tests.web.people import file, records, work

KEY = ["student", "course"]


def before_the_term():
    """The latest run that was made from earlier terms' marks alone."""
    return Run.objects.filter(overall=True, method="pooled").exclude(figures__has_key="week").latest("pk")


def test_a_run_is_what_the_command_gives_for_the_same_files(cast):
    files = DemoFiles.inside(cast.folder)
    gradecast.forecast(files.grades, roster=files.roster, register=files.register, lang="en").save("command.csv")
    ours = cast.office.get(f"/forecasts/{before_the_term().pk}/download/csv/").response.content
    assert pl.read_csv(io.BytesIO(ours), infer_schema=False).equals(pl.read_csv("command.csv", infer_schema=False))


def test_the_wizard_steps_through_the_published_method_to_the_red_marks_and_the_chart(cast):
    course, home = (
        kept_of(before_the_term()).forecast.courses.filter(course="MA201").row(0, named=True),
        cast.office.get("/").text,
    )
    waiting = cast.office.get("/forecasts/new/").press("Start", course=course["course"], method="course-net")
    assert "Waiting for its turn" in waiting.text
    page, seen = waiting.finished(), {}
    while "→" in page.text:
        seen[page.path.split("/")[-2]], page = page, page.follow("→")
    assert len(seen["data"].rows("net_cleaning")) == 4
    assert seen["related"].rows("net_rules")
    assert re.fullmatch(r"\d-8-1", seen["training"].rows("net_nets")[0]["shape"])
    assert [row["method"] for row in seen["backtest"].rows("backtest")][:2] == ["Course networks", "Pooled networks"]
    low = [cell for cell in seen["forecasts"].tree.find_class("c-predicted")[1:] if float(cell.text) < 60]
    assert {"high" in cell.classes for cell in low} == {True}
    assert '"symbol": "star"' in seen["chart"].response.text
    assert cast.office.get("/").text == home


def test_a_course_that_does_not_exist_is_refused_in_the_form(cast):
    assert 'There is no course "Alchemy"' in cast.office.get("/forecasts/new/").press("Start", course="Alchemy").text


def test_a_run_that_cannot_be_made_says_why(office):
    office.import_("marks", file("a.csv", "student,course,term,grade\n1,A,2023-1,70\n"))
    assert "Import that term's roster" in office.get("/forecasts/new/").press("Start").finished().text
    assert office.get("/forecasts/").rows("runs")[0]["run_state"] == "Failed"


def test_a_run_is_scored_when_the_marks_arrive_and_unscored_when_they_are_undone(cast):
    run = Run.objects.earliest("pk")
    marks = records().sittings(pl.col("attempt") != "resit", pl.col("note").is_null(), term=run.term)
    earlier = records().sittings(pl.col("term") < run.term).group_by("student").len().filter(pl.col("len") >= 3)
    pairs = kept_of(run).forecast.rows.join(marks, on=KEY).join(earlier, on="student")
    scores = cast.office.get(f"/forecasts/{run.pk}/outcome/").rows("backtest")
    assert [row["method"] for row in scores] == ["Pooled networks", "Student + course average", "Course average"]
    assert run.outcome_figures["mae"] == pytest.approx((pairs["predicted"] - pairs["grade"]).abs().mean())
    listed = cast.office.get(f"/forecasts/{run.pk}/")
    assert listed.path.endswith("/students/")
    assert "Let them see" not in listed.text
    assert "only while its term lasts" in cast.office.post(listed.path, action="release", every="1").text
    assert f"to talk to, {run.outcome_figures['right']:.0%} failed a course" in listed.follow("How it did").text
    Run.objects.exclude(pk=run.pk).update(overall=False)
    right, usual = run.outcome_figures["right"], run.outcome_figures["usual"]
    assert re.search(f"{right:.0%} of those listed for .* Against {usual:.0%}", cast.office.get("/").text)
    last_term = Import.objects.filter(kind="marks").latest("pk")
    cast.office.get(f"/imports/{last_term.pk}/").press("Undo this import").finished()
    assert "Once the marks of" in cast.office.get(f"/forecasts/{run.pk}/outcome/").text
    assert f"forecast for {records().transcript.label(run.term)}" in cast.counsellor.get("/").text


def test_a_forecast_from_an_import_that_was_undone_leaves_every_list(cast):
    for upload in Import.objects.filter(kind="register"):
        cast.office.get(f"/imports/{upload.pk}/").press("Undo this import")
    work()
    assert "Make a forecast" in cast.office.get("/").text
    assert "Where your time will count" not in cast.student.get("/").text


def test_a_student_sees_a_forecast_only_while_it_is_released_and_never_a_chance_of_failing(cast):
    Release.objects.all().delete()
    assert not cast.student.get("/").rows("forecasts")
    record = cast.counsellor.get(f"/students/record/{cast.number}/")
    record = record.press("Let the student see this forecast", release_note="Come by")
    home = cast.student.get("/")
    assert "Come by" in home.text
    assert home.exported("forecasts").columns == ["course", "course_name", "advice", "range", "reasons"]
    record.press("Hide it again")
    assert not cast.student.get("/").rows("forecasts")


def test_a_teacher_gets_reasons_without_other_courses_marks_or_aid(cast):
    page = cast.teacher.get("/").follow(cast.teacher.get("/").rows("classes")[0]["course_name"])
    rows = page.exported("class")
    assert rows["reasons"].str.contains("weak").any()
    assert not rows["reasons"].str.contains("so far, where|latest term|a related course \\(").any()
    record = page.follow(rows["student"][0])
    theirs = set(cast.teacher.scope.classes["course"])
    titles = set(records().transcript.courses.filter(pl.col("course").is_in(theirs))["course_name"])
    assert {row["course_name"] for row in record.rows("class")} <= titles
    assert not re.search("Financial aid|GPA|Talk records", page.text + record.text)


def test_aid_is_shown_only_with_that_permission(cast):
    aided = cast.counsellor.scope.students.filter("present", aid="Yes")["student"]
    assert sorted(cast.counsellor.get("/students/aid/").exported("students")["student"]) == aided.to_list() != []
    assert "Financial aid" in cast.counsellor.get(f"/students/record/{cast.number}/").text
    for path in ("/students/?students.by.aid=Yes&students.sort=aid", f"/students/record/{cast.number}/"):
        assert " aid" not in cast.college.get(path).text.lower()


def test_a_talk_keeps_a_forecast_student_off_the_week_for_four_weeks(cast):
    def week():
        return cast.counsellor.get("/").exported("week").filter(call="forecast")["student"].to_list()

    student = week()[0]
    for days, listed in ((29, True), (28, False)):
        day = timezone.localdate() - timedelta(days=days)
        record_contact(Contact(student=student, day=day, way="phone", by=cast.counsellor.account))
        assert (student in week()) == listed


def test_a_student_who_leaves_drops_off_the_week(cast):
    first = cast.counsellor.get("/").rows("week")[0]["student"]
    cast.office.import_("register", file("r.csv", f"student,status\n{first},休学\n"))
    assert first not in cast.counsellor.get("/").text


def test_a_forecast_opens_a_case_of_which_the_student_is_not_told(cast):
    page, letters = (
        cast.office.get(f"/forecasts/{before_the_term().pk}/students/"),
        cast.student.account.letters.count(),
    )
    for _ in range(2):
        page.press("Follow as cases", every="1")
    followed = Case.objects.filter(state="followed")
    assert followed.count() == kept_of(before_the_term()).forecast.students["talk"].sum()
    assert cast.student.account.letters.count() == letters
    case = cast.office.get(f"/cases/{followed[0].pk}/")
    assert case.rows("forecasts")[0]["reasons"]
    assert "Closed" in case.press("Stop following").text


def test_a_list_searches_filters_sorts_and_pages(cast):
    def students(**query):
        return cast.office.get("/students/", **{f"students.{key}": value for key, value in query.items()})

    everyone = students().exported("students")
    by_gpa = everyone.drop_nulls("gpa").sort(pl.col("gpa").cast(pl.Float64), descending=True, maintain_order=True)
    assert [row["student"] for row in students(sort="-gpa", page="2").rows("students")] == list(
        by_gpa["student"][25:50]
    )
    assert students(**{"by.level": "red"}).exported("students").equals(everyone.filter(level="red"))
    assert [row["student"] for row in students(q=f"{cast.number} ").rows("students")] == [cast.number]
    levels = students().tree.xpath('//select[@name="students.by.level"]/option/@value')
    assert levels == ["", "yellow", "orange", "red"]
    assert "Nothing matches" in students(q="(?[", sort="nonsense", page="-1").text


def test_no_page_asks_the_database_more_often_when_there_are_more_rows(cast):
    run, case = before_the_term().pk, Case.objects.get(student=cast.number).pk
    paths = ["/", "/students/", f"/students/record/{cast.number}/", f"/cases/{case}/", f"/forecasts/{run}/students/"]
    paths += [f"/cases/{name}/" for name in ("open", "drafts", "talks")] + ["/forecasts/", "/messages/"]
    own = ["/accounts/?students", "/imports/", "/settings/outbox/", "/settings/access-log/"]
    visits = [(cast.office, path) for path in paths + own] + [(cast.counsellor, path) for path in paths]

    def counts():
        found = {}
        for person, path in visits:
            with CaptureQueriesContext(connection) as queries:
                person.get(path)
            found[person.account.role, path] = len(queries)
        return found

    few = counts()
    cast.office.get(f"/forecasts/{run}/students/").press("Let them see their forecast", every="1")
    for student in cast.counsellor.scope.numbers:
        Contact.objects.create(student=student, day="2020-01-01", way="phone", by=cast.office.account)
        Case.objects.create(student=student, kind="forecast", state="followed", term="2020-1")
    for model, copies in ((Import, 5), (Run, 5), (Contact, 5)):
        row = model.objects.filter(**{"student": cast.number} if model is Contact else {}).values().last()
        model.objects.bulk_create(model(**row | {"id": None}) for _ in range(copies))
    assert {key: count for key, count in counts().items() if count > few[key]} == {}
    assert max(few.values()) <= 25


@pytest.fixture
def forecast_made(office, school):
    for kind, path in (("marks", school.grades), ("register", school.register), ("roster", school.roster)):
        office.import_(kind, file("x.csv", path.read_bytes()))
    office.get("/forecasts/new/").press("Start").finished()
    return Run.objects.get()


def test_a_forecast_says_that_the_records_have_changed_until_it_has_been_made_again(office, forecast_made):
    student = kept_of(forecast_made).forecast.students["student"][0]
    office.import_("register", file("r.csv", f"student,name\n{student},Ann\n"))
    pages = ("/", f"/students/record/{student}/")
    assert ["records have changed" in office.get(path).text for path in pages] == [True, True]
    Snapshot.objects.update(created=timezone.now() - timedelta(minutes=3))
    for _ in range(2):
        keep_current()
    work()
    keep_current()
    assert ["records have changed" in office.get(path).text for path in pages] == [False, False]
    assert Run.objects.count() == 2


def test_a_colleges_office_does_not_replace_the_schools_forecast(cast):
    cast.college.get("/forecasts/new/").press("Start", seed="5").finished()
    run = Run.objects.latest("pk")
    assert (run.overall, run.college) == (False, cast.college.account.college)


@pytest.mark.parametrize("roster", [True, False], ids=["with a roster", "without one"])
def test_the_first_marks_of_a_term_do_not_end_it_but_do_clear_a_debt(office, school, roster):
    office.import_("marks", file("x.csv", school.grades.read_bytes()))
    if roster:
        office.import_("roster", file("x.csv", school.roster.read_bytes()))
    before, owed = records().standing, records().standing.owed.row(0, named=True)
    classmates = before.students["student"][-20:]
    rows = [f"{owed['student']},{owed['course']}", *(f"{student},NEW1" for student in classmates)]
    office.import_(
        "marks", file("y.csv", "student,course,term,grade,credits\n" + "".join(f"{r},2026-1,70,1\n" for r in rows))
    )
    after = records().standing
    assert (after.term, after.owed.height) == (before.term, before.owed.height - 1)
    office.get("/forecasts/new/").press("Start").finished()
    run = Run.objects.get()
    assert (run.term, run.overall, run.figures["students"] > 100) == ("2026-1", True, True)
