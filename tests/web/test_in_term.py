"""The term so far, on a school small enough to work out by hand, and on the demo."""

import io
import re
from datetime import date, timedelta

import polars as pl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

import gradecast
from gradecast.demo import WEEK_NOW, DemoFiles
from gradecast.web import store
from gradecast.web.accounts.models import Account
from gradecast.web.forecasts.kept import kept_of
from gradecast.web.forecasts.models import Release, Run
from gradecast.web.imports.models import Import
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.demo import tables_to_load
from gradecast.web.in_term.kept import in_force, records_from
from gradecast.web.in_term.models import Term, Upload
from gradecast.web.in_term.updates import confirm, keep_up
from gradecast.web.in_term.uploads import class_address
from gradecast.web.jobs.models import Job
from gradecast.web.outbox.models import Letter
from tests.web.people import Person, file, records, work

TERM, START = "2024-1", date(2024, 9, 2)
# Ms Ada teaches the first eight algebra. Mr Bo has the other four, and all twelve in botany.
NUMBERS = [f"24000{n:03}" for n in range(1, 13)]
ADAS, CLASS = NUMBERS[:8], class_address(TERM, "ALG", "A1")
HEADER = "student,name,course,course_name,term,section,teacher"


def day(week, weekday=0):
    return START + timedelta(weeks=week - 1, days=weekday)


def enrolments(term):
    for n, number in enumerate(NUMBERS):
        yield f"{number},Name{n},ALG,Algebra,{term},{'A1,Ada' if number in ADAS else 'A2,Bo'}"
        yield f"{number},Name{n},BOT,Botany,{term},B1,Bo"


class School:
    def __init__(self, office, marks=True):
        self.office, roster = office, "\n".join([HEADER, *enrolments(TERM)])
        rows = [
            f"{row.replace('ALG', 'PRE').replace('Algebra', 'Sums')},{55 + n}"
            for n, row in enumerate(enrolments("2023-2"))
        ]
        rows = rows if marks else [f"{row}," for row in enrolments(TERM)]
        office.import_("marks", file("marks.csv", "\n".join([f"{HEADER},grade", *rows])))
        if marks:
            office.import_("roster", file("roster.csv", roster))
        office.import_("register", file("r.csv", "student,counsellor\n" + "".join(f"{n},Cy\n" for n in NUMBERS)))
        self.ada, self.bo, self.cy, self.first = (
            Person(Account.objects.create(username=name.lower(), name=name, role=role))
            for name, role in (("Ada", "teacher"), ("Bo", "teacher"), ("Cy", "counsellor"), (NUMBERS[0], "student"))
        )
        self.on(day(6, 4))

    def on(self, today):
        Term.objects.update_or_create(term=TERM, defaults={"today": today})
        keep_up()
        work()

    def start(self):
        return self.office.get("/term/").press("Save", start_of=TERM, first_day=START).finished()

    def begin(self):
        return self.office.get("/term/").press("Start the weekly forecasts").finished()

    def preview(self, text, name="export.csv", **fields):
        page = self.ada.get(CLASS).press("Upload", exports=[file(name, text)], **fields)
        return page if page.path == CLASS else page.finished()

    def snapshot(self, text, **fields):
        """The upload's own page, and the class's."""
        preview = self.preview(text, **fields)
        page = preview.press("Use these records").finished()
        return self.ada.get(preview.path), page

    def load(self, text, name="all.csv", **fields):
        preview = self.office.get("/term/").press("Upload", school_files=[file(name, text)], **fields).finished()
        preview.press("Use these records").finished()
        return self.office.get(preview.path)


@pytest.fixture
def school(office):
    school = School(office)
    school.start()
    return school


def gradebook(missing=(), students=ADAS):
    rows = (f"{n},{'missing,missing' if n in missing else '80,80'},{70 + i}" for i, n in enumerate(students))
    return "\n".join(["student,Homework 1,Homework 2,Homework 3", *rows])


def register(absent, course="ALG", weeks=range(1, 7), students=NUMBERS):
    """`absent` gives a student's weeks away."""
    rows = (
        f"{n},{course + ',' if course else ''}{day(w)},{'absent' if w in absent.get(n, ()) else 'present'}"
        for n in students
        for w in weeks
    )
    return "\n".join([f"student,{'course,' if course else ''}date,attendance", *rows])


def slipping(page):
    return {row["student"]: row["signals"] for row in page.rows("slipping")}


def weekly():
    return Run.objects.filter(figures__has_key="week", superseded=False).order_by("pk")


def test_a_teacher_checks_what_was_understood_and_then_sees_who_is_slipping(school):
    preview = school.preview(gradebook(ADAS[:1], [*ADAS, NUMBERS[-1], "99999999"]))
    assert [(row["work_item"], row["handed_in"], row["not_in"]) for row in preview.rows("work_items")] == [
        ("Homework 1", "7", "1"),
        ("Homework 2", "7", "1"),
        ("Homework 3", "8", "0"),
    ]
    # Another class's student is answered like one who does not exist.
    assert [(row["student"], row["mismatch"]) for row in preview.rows("term_unmatched")] == [
        (NUMBERS[-1], "Not in this class"),
        ("99999999", "Not in this class"),
    ]
    assert "no records of the term yet" in school.ada.get(CLASS).text
    page = preview.press("Use these records").finished()
    assert not list(store.place("").rglob("export.csv"))
    assert slipping(page) == {ADAS[0]: "2 of 3 assignments not handed in"}
    assert page.rows("slipping")[0]["help"] == "Catching up"
    assert [school.ada.get("/").rows("classes")[0][name] for name in ("slipping", "recorded_to")] == ["1", "6"]
    assert not weekly()


def test_only_the_class_is_kept_whatever_the_file_names(school):
    def kept():
        rows = records_from(in_force(), [TERM], Calendar.load()).attendance
        return set(rows["student"]), set(rows["course"]), set(rows["section"]), (rows["presence"] == "absent").sum()

    both = register({ADAS[0]: [1]}) + "\n" + register({ADAS[1]: [1, 2, 3]}, "BOT").split("\n", 1)[1]
    assert "were left out: BOT" in school.snapshot(both)[0].text
    assert kept() == (set(ADAS), {"ALG"}, {"A1"}, 1)
    assert "The files say BOT" in school.snapshot(register({ADAS[1]: [1, 2]}, "BOT"))[0].text
    assert kept() == (set(ADAS), {"ALG"}, {"A1"}, 2)
    assert "ALG is not among them" in school.preview(both.replace("ALG", "ZOO")).text
    midterms = "student,Algebra,Botany\n" + "".join(f"{n},70,3{i}\n" for i, n in enumerate(ADAS))
    assert [row["work_item"] for row in school.preview(midterms, "mid-term.csv").rows("work_items")] == ["Algebra"]


def test_a_snapshot_replaces_that_of_its_date_until_it_is_undone(school):
    first, _ = school.snapshot(gradebook(ADAS[:1]))
    assert "This replaces the upload of export.csv" in school.preview(gradebook(ADAS[1:2])).text
    second, page = school.snapshot(gradebook(ADAS[1:2]))
    assert list(slipping(page)) == ADAS[1:2]
    assert "has replaced this one" in school.ada.get(first.path).text
    assert list(slipping(second.press("Undo this upload").finished())) == ADAS[:1]
    assert "no records of the term yet" in first.press("Undo this upload").finished().text


def test_a_teacher_corrects_columns_and_signs_and_the_days_uploads_all_count(school):
    rows = (
        f"{n},{'missing,missing' if i == 0 else '80,补' if i == 1 else '80,80'},{i % 3 + 1}\n"
        for i, n in enumerate(ADAS)
    )
    page = school.preview("Reg,Essay 1,Essay 2,Desk\n" + "".join(rows))
    page = page.press("Read again", column_0="student").finished()
    assert "What does “补” mean?" in page.text
    checked = page.press("Read again", word_0="late").finished()
    assert [row["work_item"] for row in checked.rows("work_items")] == ["Desk", "Essay 1", "Essay 2"]
    stale = Upload.objects.latest("pk")
    reading = checked.press("Read again", column_3="ignore")
    confirm(Upload.objects.latest("pk"))
    page = reading.finished()
    confirm(stale)
    assert not in_force()
    assert [(row["work_item"], row["handed_in"]) for row in page.rows("work_items")] == [
        ("Essay 1", "7"),
        ("Essay 2", "7"),
    ]
    page.press("Use these records")

    ticks = "student,Wk 1,Wk 2,Wk 3\n" + "".join(f"{n},√,{'×,×' if n == ADAS[1] else '√,√'}\n" for n in ADAS)
    page = school.preview(ticks).press("Read again", is_attendance="on").finished().press("Use these records")
    assert slipping(page.finished()) == {
        ADAS[0]: "2 of 2 assignments not handed in",
        ADAS[1]: "absent from 2 of 3 lessons",
    }


def test_a_class_is_shown_by_week_and_says_when_it_is_stale(school):
    school.snapshot(gradebook(ADAS[:1]), exported=day(3))
    assert "The latest record is from week 3" in school.ada.get(CLASS).text
    _, page = school.snapshot(register({ADAS[1]: [5, 6], ADAS[2]: [5]}))
    weeks = page.exported("class_weeks").cast(pl.Float64)
    assert weeks["attended_share"].to_list() == [1, 1, 1, 1, 6 / 8, 7 / 8]
    assert weeks["handed_share"].to_list() == pytest.approx([None, None, *[22 / 24] * 4])
    assert weeks["with_signals"].to_list() == [0, 0, 1, 1, 1, 2]
    spells = [(row["student"], row["spell"], row["since"]) for row in page.rows("slipping")]
    assert spells == [(ADAS[0], "No change", "3"), (ADAS[1], "New", "6")]
    assert "The latest record" not in page.text


@pytest.mark.parametrize(
    ("text", "fields", "said"),
    [
        ("", {}, "export.csv"),
        ("student,remark\n24000001,fine\n", {}, "A sheet with student numbers"),
        (gradebook(students=NUMBERS[8:]), {}, "Nobody in the files is enrolled here"),
        (gradebook(), {"exported": day(7)}, "That day has not come yet"),
        (gradebook(), {"exported": day(-5)}, "That is before the term"),
    ],
    ids=["empty", "no records", "another class", "future", "too early"],
)
def test_a_bad_upload_is_refused_with_its_cause_and_leaves_no_file(school, text, fields, said):
    page = school.preview(text, **fields)
    assert said in page.text
    assert not re.search("Use these records| --", page.text)
    if page.path != CLASS:
        page.press("Discard them and try again")
    assert not list(store.place("").rglob("export.csv"))


def test_records_wait_for_the_terms_start_and_move_when_it_is_corrected(office):
    school = School(office)
    assert "has not given its start date" in school.snapshot(register({ADAS[0]: [5, 6]}))[1].text
    assert "Check the year" in office.get("/term/").press("Save", first_day="2023-09-04").text
    school.start()
    assert school.ada.get(CLASS).rows("slipping")[0]["since"] == "6"
    calendar = school.load(f"term,start\n{TERM},{day(0)}\n", holding="calendar")
    assert school.ada.get(CLASS).rows("slipping")[0]["since"] == "7"
    calendar.press("Undo this upload").finished()
    assert school.ada.get(CLASS).rows("slipping")[0]["since"] == "6"


def test_a_later_export_corrects_an_earlier_one_and_nothing_counts_twice(school):
    for _ in range(2):
        school.load(register({ADAS[0]: [1, 2, 3]}))
    assert slipping(school.ada.get(CLASS)) == {ADAS[0]: "absent from 3 of 6 lessons"}
    school.load(register({ADAS[0]: [1, 2, 3, 4]}, weeks=[3, 4]))
    assert slipping(school.ada.get(CLASS)) == {ADAS[0]: "absent from 4 of 6 lessons"}


def test_work_that_was_not_due_when_the_school_exported_it_is_not_missed(school):
    rows = (f"{n},ALG,Essay,{'' if n == ADAS[0] else 80},{day(6, 3)}" for n in ADAS)
    text = "\n".join(["student,course,item,score,due", *rows])
    school.load(text, exported=day(6))
    assert not slipping(school.ada.get(CLASS))
    school.load(text)
    assert list(slipping(school.ada.get(CLASS))) == ADAS[:1]


def test_the_day_of_the_schools_export_does_not_make_old_work_fresh(school):
    school.load("\n".join(["student,course,item,score,submitted", *(f"{n},ALG,Essay,80,{day(2)}" for n in ADAS)]))
    assert "The latest record is from week 2" in school.ada.get(CLASS).text


def test_a_teacher_sees_nothing_from_beyond_the_course_and_the_counsellor_sees_it_all(school):
    school.load(register({ADAS[0]: [4, 5, 6]}, course=""))
    school.load(register({ADAS[0]: [1, 2, 3]}, "BOT"))
    school.load("student,date,loans\n" + "".join(f"{ADAS[0]},2024-{month}-01,7\n" for month in ("09", "10")))
    _, page = school.snapshot(gradebook(ADAS[:1]))
    school.begin()
    for seen in (school.ada.get(page.path), school.ada.get(f"/students/record/{ADAS[0]}/")):
        assert not re.search("absent|Botany|Attendance|[Ll]oans", seen.text)
    record = school.cy.get(f"/students/record/{ADAS[0]}/")
    assert [(row["course_name"], row["attended_share"]) for row in record.rows("so_far")] == [
        ("Algebra", "50%"),
        ("Botany", "50%"),
    ]
    assert "Help that fits: A talk" in record.text
    assert re.search(r"a month 7\.0", record.text)


@pytest.mark.parametrize("marks", [True, False], ids=["marks but no earlier records", "no marks at all"])
def test_with_nothing_to_learn_from_the_counsellor_gets_plain_signals_and_the_stale_classes(office, marks):
    school = School(office, marks)
    school.start()
    school.load(register({ADAS[0]: [4, 5, 6]}))
    school.load(register({}, "BOT", weeks=[1, 2]))
    assert "Load this term's coursework" in office.get("/").text
    school.begin()
    assert "Load this term's coursework" not in office.get("/").text
    home = school.cy.get("/")
    assert ("as plain signals" if marks else "no forecast and no probability") in home.text
    row = next(row for row in home.rows("week") if row["student"] == ADAS[0])
    assert row["reasons"].startswith("Algebra: attendance is falling: absent from 3 of the last 3 lessons")
    assert (row["so_far"], row["help"]) == ("Attendance 63%\nStale: Botany", "A talk")
    assert [(row["course"], row["latest_week"]) for row in home.rows("stale_classes")] == [("BOT", "2")]
    run = weekly().get()
    assert not kept_of(run).forecast.in_term.changes["updated"].any()
    links = office.get(f"/forecasts/{run.pk}/").tree.xpath('//nav[@class="tabs stages"]/a/@href | //a[@download]/@href')
    pages = [office.get(link) for link in links if link.startswith("/")]
    pages += [school.cy.get(f"/students/record/{ADAS[0]}/"), school.ada.get("/"), school.ada.get(CLASS)]
    assert {page.status for page in pages} == {200}


def test_the_run_follows_uploads_and_weeks_without_a_pile_of_runs_or_letters(school):
    school.snapshot(gradebook(ADAS[:1]))
    school.begin()
    first = weekly().get()
    drafts = [school.preview(gradebook(ADAS[:count])) for count in (1, 2, 3)]
    for draft in drafts:
        draft.press("Use these records")
    assert Job.objects.filter(state="queued", task="in_term.update").count() == 1
    work()
    assert [(run.pk, run.week) for run in weekly()] == [(first.pk, 6)]
    assert kept_of(weekly().get()).forecast.in_term.students["student"].to_list() == ADAS[:3]
    jobs = Job.objects.count()
    school.on(day(6, 6))
    assert Job.objects.count() == jobs
    school.on(day(7))
    assert [run.week for run in weekly()] == [6, 7]
    assert Letter.objects.filter(to=school.cy.account).count() == 1
    school.office.get("/forecasts/new/").press("Start").finished()
    assert "at week 7" in school.cy.get("/").text
    school.office.get("/term/").press("Stop the weekly forecasts").finished()
    assert "at week" not in school.cy.get("/").text
    assert list(slipping(school.ada.get(CLASS))) == ADAS[:3]


def test_a_student_sees_their_traits_and_of_forecasts_only_the_one_that_was_released(school):
    first, _ = school.snapshot(gradebook(ADAS[:1]))
    school.begin()
    home = school.first.get("/")
    (row,) = home.rows("traits")
    # The lowest of eight is above half of one of them.
    assert (row["course_name"], row["attitude"]) == ("Algebra", "6")
    assert "room to grow" in row["feedback"]
    assert not home.rows("forecasts")
    school.cy.get(f"/students/record/{ADAS[0]}/").press("Let the student see this forecast")
    released = school.first.get("/").rows("forecasts")
    school.snapshot(register({ADAS[0]: [4, 5, 6]}), exported=day(6))
    assert school.first.get("/").rows("forecasts") == released != []
    assert len(school.office.get("/forecasts/").rows("runs")) == 1
    first.press("Undo this upload").finished()
    assert not Release.objects.exists()


def test_the_demos_run_is_what_the_command_gives_and_does_not_move_with_the_date(cast, monkeypatch):
    run, files = weekly().get(), DemoFiles.inside(cast.folder)
    tables = tables_to_load(cast.folder, records())
    uploaded = [tables[name] for name in tables if f"simulated-{name}.csv" in {up.files[0] for up in in_force()}]
    given = {"roster": files.roster, "register": files.register, "calendar": files.calendar, "lang": "en"}
    gradecast.forecast(files.grades, coursework=uploaded, week=WEEK_NOW, **given).save("command.csv")
    ours = cast.office.get(f"/forecasts/{run.pk}/download/csv/").response.content
    assert pl.read_csv(io.BytesIO(ours), infer_schema=False).equals(pl.read_csv("command.csv", infer_schema=False))
    assert run.figures["week"] == WEEK_NOW

    assert "being replayed" in cast.office.get(f"/forecasts/{run.pk}/backtest/").text
    monkeypatch.setattr("django.utils.timezone.localdate", lambda *_: date(2040, 1, 1))
    keep_up()
    assert [job.task for job in Job.objects.filter(state="queued")] == ["in_term.replay"]
    work()
    weeks = cast.counsellor.get(f"/forecasts/{run.pk}/backtest/").rows("by_week")
    assert [int(row["week"]) for row in weeks] == list(range(0, 13, 2))


def test_a_weeks_run_is_scored_on_everyone_it_updated_first_years_included(cast):
    run = weekly().get()
    forecast = kept_of(run).forecast
    marks = forecast.rows.select("student", "course", "term", grade=55 + pl.int_range(pl.len()) % 40)
    cast.office.import_("marks", file("now.csv", marks.write_csv()))
    recorded = forecast.in_term.progress.drop_nulls("last_day")["course"].implode()
    pairs = forecast.rows.join(marks, on=["student", "course"]).filter(pl.col("course").is_in(recorded))
    run.refresh_from_db()
    assert run.outcome_figures["mae"] == pytest.approx((pairs["predicted"] - pairs["grade"]).abs().mean())
    assert cast.office.get(f"/forecasts/{run.pk}/outcome/").rows("backtest")[0]["method"] == "With the term so far"
    assert not cast.student.get("/").rows("traits")


def test_attendance_kept_across_courses_is_in_no_reason_that_a_teacher_gets(cast):
    def reasons():
        classes = cast.teacher.scope.classes.filter(term=term).rows()
        pages = (cast.teacher.get(class_address(*row[:3])).exported("class") for row in classes)
        return " ".join(text for rows in pages for text in rows["reasons"].drop_nulls())

    term, upload = weekly().get().term, Upload.objects.get(files=["simulated-attendance.csv"])
    assert "absent from" in reasons()
    table = tables_to_load(cast.folder, records())["attendance"]
    now = pl.col("term") == records().transcript.label(term)
    table = table.with_columns(pl.when(~now).then("course"))
    general = table.filter(now).drop("course").sort("attendance").unique(["student", "date"], keep="first")
    cast.office.get(f"/term/uploads/{upload.pk}/").press("Undo this upload")
    files = [file("a.csv", table.filter(~now).write_csv()), file("b.csv", general.write_csv())]
    cast.office.get("/term/").press("Upload", school_files=files).finished().press("Use these records").finished()
    own = kept_of(weekly().get()).forecast.reasons.join(cast.teacher.scope.classes.filter(term=term), on="course")
    assert own["reason"].str.contains("term_(absent|attendance)").any()
    assert not re.search("absent|attendance", reasons())


def test_rules_are_the_commands_and_are_found_again_when_the_marks_change(cast):
    expected = gradecast.association_rules(DemoFiles.inside(cast.folder).grades, lang="en").table
    course = expected["course"][0]
    cast.office.get("/term/rules/").press("Work it out")
    assert "being brought up to date" in cast.counsellor.get("/term/rules/").text
    work()
    page = cast.counsellor.get("/term/rules/")
    assert page.exported("rules")["if"].to_list() == expected["if"].to_list()
    assert page.tree.xpath('//*[@id="graph"]//@data-chart')
    one = cast.office.get("/term/patterns/", **{"courses.q": course}).follow(course).press("Work it out").finished()
    assert {row["then"] for row in one.rows("rules")} == {expected["then"][0]}
    cast.office.get(f"/imports/{Import.objects.filter(kind='marks').latest('pk').pk}/").press("Undo this import")
    work()
    assert "Work it out" in cast.counsellor.get("/term/rules/").text


def test_a_surprise_reaches_the_office_the_counsellor_and_the_teacher_of_that_class_alone(cast):
    term = records().last_finished
    sat = records().sittings(
        pl.col("grade") > 80, pl.col("student").is_in(list(cast.counsellor.scope.numbers)), term=term
    )
    own = sat.row(-1, named=True)
    elsewhere = records().sittings(pl.col("teacher") != own["teacher"], term=term, student=own["student"])
    rows = pl.concat([sat.tail(1), elsewhere.drop_nulls("grade").sort("grade").tail(1)])
    # Some marks stay as they are, to show the scale.
    rows = pl.concat([rows.with_columns(grade=12.0), sat.head(5)]).select("student", "course", "term", "grade")
    draft = cast.office.upload("marks", file("c.csv", rows.write_csv()))
    cast.office.post(draft.path, action="corrections").finished()
    teacher = Person(Account.objects.create(username="t3", role="teacher", assigned=[own["section"]]))
    path = f"/term/surprises/{term}/"
    teacher.get(path).press("Work it out").finished()

    def found(person):
        listed = person.get(path, **{"surprises.q": own["student"], "surprises.by.kind": "far_below"}).rows("surprises")
        return [row["actual"] for row in listed]

    people = (cast.office, cast.counsellor, teacher, cast.other_counsellor)
    assert [found(person) for person in people] == [["12.0"] * 2, ["12.0"] * 2, ["12.0"], []]
    assert {row["section"] for row in teacher.get(path).rows("classes_compared")} <= {own["section"]}


def test_no_page_asks_the_database_more_often_when_there_are_more_uploads(school):
    def counts():
        with CaptureQueriesContext(connection) as queries:
            school.office.get("/term/"), school.ada.get(CLASS), school.cy.get("/"), school.first.get("/")
        return len(queries)

    school.snapshot(gradebook())
    school.begin()
    few, row = counts(), Upload.objects.filter(kind="class").values().last()
    Upload.objects.bulk_create(Upload(**row | {"id": None, "as_of": day(1, n)}) for n in range(9))
    assert counts() <= few
