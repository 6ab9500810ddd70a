"""The pages on electives, as the office, a student and their counsellor use them."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect

from gradecast.api.electives import rate_courses
from gradecast.electives.ratings import rate_proposed
from gradecast.web import store
from gradecast.web.accounts.models import Account
from gradecast.web.electives.in_force import in_force
from gradecast.web.electives.models import LISTS, Finding, Revision, StudyPlan
from gradecast.web.jobs.queue import enqueue
from tests.web.people import Person, file, work

MARKS = """student,course,course_name,term,grade,credits,course_type
1,A1,Algebra,2023-1,80,3,required
2,A1,Algebra,2023-1,40,3,required
2,E1,Ethics,2023-1,75,2,elective
"""
MATRIX = "course,1.1,1.2,2.1\nA1,H,,\nE1,,M,\nX1,,H,\nX2,,,M\nX3,,,\n"
OFFERS = "course,course_name,credits,prerequisites\nA1,Algebra,3,\nE1,Ethics,2,\nX1,Logic,2,A1\nX2,Film,1,\n"
HOME = "/electives/"


def upload(office, kind, text):
    form = office.get("/electives/tables/")
    return form.press("Upload", plan_table=kind, plan_files=[file(f"{kind}.csv", text)]).finished()


def load(office, kind, text):
    upload(office, kind, text).press("Confirm the import")
    work()


def student(number):
    return Person(Account.objects.get_or_create(username=number, role="student")[0])


def courses(page, section="elective"):
    return page.tree.xpath(f'//*[@id="{section}"]//input/@value')


def bars(page):
    return [list(map(int, re.findall(r"\d+", text))) for text in page.tree.xpath('//*[@class="bars"]//@aria-label')]


@pytest.fixture
def small(office):
    office.import_("marks", file("marks.csv", MARKS))
    load(office, "offered", OFFERS)
    load(office, "matrix", MATRIX)
    office.get(HOME).press("Make the lists").finished()
    return office


def test_an_empty_site_says_what_to_do(office):
    for path in ("", "students/", "tables/", "matrix/", "gaps/", "ratings/"):
        assert office.get(HOME + path).status == 200
    assert "Import some marks first" in office.get(HOME).press("Make the lists").finished().text
    assert "Import some marks first" in upload(office, "matrix", MATRIX).text
    office.import_("marks", file("marks.csv", MARKS))
    assert "has not made" in student("1").get(HOME).text
    assert "1 of 2 students have a list" in office.get(HOME).press("Make the lists").finished().text


def test_a_student_ticks_a_plan_and_their_advisers_see_it(small):
    page = student("1").get(HOME)
    assert set(courses(page)) == {"E1", "X1", "X2"}
    assert (courses(page, "other"), bars(page)) == (["X3"], [[50, 0, 0], [0, 0, 0]])
    # Ethics gives 0.6 of one of the first outcome's two indicators. Film is all that the second has.
    page = page.press("Save", tick=["E1", "X2", "A1", "nonsense"])
    assert bars(page) == [[50, 0, 30], [0, 0, 100]]
    assert "2 courses, 3 credits. Outcomes covered: 25% now, 90% with the plan" in page.text
    assert list(StudyPlan.objects.values_list("student", "courses")) == [("1", ["E1", "X2"])]
    theirs = small.get("/electives/students/1/")
    assert {row["course"] for row in theirs.rows("study_plan")} == {"E1", "X2"}
    assert bars(theirs) == bars(page)
    failed = student("2").get(HOME)
    assert (courses(failed), courses(failed, "required")) == (["X2"], ["A1"])
    assert failed.tree.xpath('//*[@id="other"]//*[@class="reason"]/text()') == ["adds to outcomes not yet covered: 1"]


@pytest.mark.parametrize(
    ("kind", "rows", "left"),
    [
        ("marks", "student,course,term,grade\n1,X1,2023-1,90", {"E1", "X2"}),
        ("marks", "student,course,course_name,term,grade\n1,Z9,Logic,2023-1,90", {"E1", "X2"}),
        ("roster", "student,course,term\n1,X1,2023-2", {"E1", "X2"}),
        ("marks", "student,course,term,grade\n1,A1,2023-1,55\n2,E1,2023-1,75", {"E1", "X2"}),
        ("offered", "course,seats\nE1,0\nX2,", {"X2"}),
    ],
    ids=["passed", "passed under another code", "enrolled", "prerequisite failed", "no longer offered"],
)
def test_a_stored_list_drops_what_can_no_longer_be_taken(small, kind, rows, left):
    assert small.get("/electives/students/").rows("elective_students")[1]["listed"] == "Film"
    if kind == "offered":
        load(small, kind, rows)
    else:
        preview = small.upload(kind, file("more.csv", rows))
        corrects = "Corrections" in preview.text
        preview.press("Corrections: replace the stored marks" if corrects else "Confirm the import").finished()
    assert set(courses(student("1").get(HOME))) == left
    listed = small.get("/electives/students/1/").rows("recommendations")
    assert ({row["course"] for row in listed}, listed[-1]["rank"]) == (left, str(len(left)))
    assert "out of date" in small.get(HOME).text
    assert "Film" not in small.get("/electives/students/").text
    assert "out of date" not in small.get(HOME).press("Make the lists again").finished().text


def test_a_stored_list_drops_a_course_whose_code_is_merged_into_a_passed_one(small):
    enqueue("imports.change_settings", None, "/", settings_text='[courses.merge]\nX2 = "A1"')
    work()
    assert set(courses(student("1").get(HOME))) == {"E1", "X1"}


def test_a_finished_terms_lists_are_gone(small):
    small.import_("marks", file("next.csv", "student,course,term,grade\n2,X2,2023-2,70"))
    assert courses(student("1").get(HOME)) == []
    assert "no lists for a coming term" in small.get(HOME).text


def test_an_upload_is_shown_first_is_the_same_twice_and_can_be_undone(small):
    assert "nothing to import" in upload(small, "matrix", MATRIX).text
    exported = small.get("/electives/matrix/").exported("plan_matrix").write_csv()
    assert "nothing to import" in upload(small, "matrix", exported).text
    refused = upload(small, "matrix", "course,1.1\nQ7,H\n").text
    assert all(word in refused for word in ("matrix.csv", "Q7", "A1"))
    before, preview = in_force().curriculum.matrix, upload(small, "matrix", "course,1.1,1.2\nA1,L,H\n")
    assert preview.rows("plan_matrix") == [{"course": "A1", "supports": "1.1 L, 1.2 H"}]
    assert in_force().curriculum.matrix.equals(before)
    files = store.place(Revision.objects.latest("pk").upload)
    assert list(files.glob("*.csv"))
    preview.press("Confirm the import")
    assert not files.exists()
    assert in_force().curriculum.matrix["support"].to_list() == [0.3, 1]
    small.get(preview.path).press("Undo this change")
    assert in_force().curriculum.matrix.equals(before)


def test_a_table_or_a_column_that_was_read_wrongly_is_corrected_without_another_upload(office):
    def corrected(page, **roles):
        fields = {page.tree.xpath(f'//label[.="{header}"]/@for')[0][3:]: role for header, role in roles.items()}
        return page.press("Read again", **fields).finished()

    office.import_("marks", file("marks.csv", MARKS))
    page = upload(office, "requirements", "Offering,Cap,Places,Requires\nX1,30,4,Z9\nX2,20,5,\n")
    page = page.press("Read again", plan_table="offered").finished()
    assert "has no column for the course" in page.text
    page = corrected(page, Offering="course")
    assert page.rows("plan_offered")[0] == {"course": "X1", "seats": "4", "prerequisites": "Z9"}
    corrected(page, Cap="seats", Requires="").press("Confirm the import")
    offers = in_force().curriculum.offers
    assert offers["course", "seats", "prerequisites"].rows() == [("X1", 30, None), ("X2", 20, None)]
    page = upload(office, "matrix", "Offering,Design,Lab\nA1,H,1\nE1,M,\n")
    page = corrected(page, Offering="course", Lab="ignore")
    assert [row["supports"] for row in page.rows("plan_matrix")] == ["Design H", "Design M"]


def test_editing_the_matrix_changes_the_picture_and_the_gaps(small):
    form = small.get("/electives/matrix/").follow("X2")
    assert "does not say how strongly" in form.press("Save", **{"at_1.1": "2"}).text
    form.press("Save", **{"at_2.1": ""})
    assert [row["indicator"] for row in small.get("/electives/gaps/").rows("unsupported_outcomes")] == ["2.1"]
    small.get("/electives/matrix/").follow("A1").press("Save", **{"at_1.2": "0.5", "at_2.1": "ｈ"})
    assert bars(student("1").get(HOME)) == [[75, 0, 0], [100, 0, 0]]
    new = small.get("/electives/matrix/").follow("Rate or add")
    assert "already" in new.press("Add it to the matrix", matrix_course="a-1").text
    assert len(new.press("Add it to the matrix", matrix_course="N1").rows("plan_matrix")) == 6
    assert len(small.get("/electives/matrix/").follow("N1").press("Remove it from the matrix").rows("plan_matrix")) == 5
    assert "no outcome matrix" in small.get("/electives/matrix/").press("Remove this matrix").text
    small.get("/electives/tables/").follow("Removed").press("Undo this change")
    assert len(small.get("/electives/matrix/").rows("plan_matrix")) == 5


def test_a_proposed_course_is_rated_as_from_python_and_only_the_schools_office_changes_anything(cast):
    files = {name: cast.folder / f"simulated-{name}.csv" for name in ("register", "matrix")}
    models = rate_courses(cast.folder / "simulated-grades.csv", **files).details.models
    expected = rate_proposed(models, models["programme"].min(), {"8": 1, "10": 0.6})["rating"]
    form, revisions = cast.college.get("/electives/matrix/course/"), Revision.objects.count()
    page = form.press("Rate it", **{"at_8.1": "L", "at_8.2": "H", "at_10.2": "M"})
    assert page.tree.xpath('string(//*[@class="figure"])') == f"{expected:.2f}"
    assert "It would support 10.2" in page.text
    for path, action in (("", "make"), ("matrix/", "remove"), ("matrix/course/", "save"), ("ratings/", "rate")):
        assert cast.college.post(HOME + path, action=action, matrix_course="N1").status == 403
    assert Revision.objects.count() == revisions


def test_staff_see_ranges_and_a_students_page_does_not_depend_on_them(cast):
    def own():
        return [cast.student.get(HOME + query).text for query in ("", "?recommendations.export=csv")]

    rows, before = cast.counsellor.get(f"/electives/students/{cast.number}/").rows("recommendations"), own()
    assert [row["course"] for row in rows] == courses(cast.student.get(HOME))
    assert all(re.fullmatch(r"\d+–\d+", row["range"]) and row["range"] not in before[0] for row in rows)
    store.save_table(Finding.done(LISTS).folder, "forecasts", pl.DataFrame({"unreadable": [1]}))
    assert own() == before


def test_a_tick_saves_and_redraws_without_leaving_the_page(small, browser, live_server):
    context, cookies = browser.new_context(locale="en"), student("1").client.cookies
    context.add_cookies([{"name": key, "value": one.value, "url": live_server.url} for key, one in cookies.items()])
    tab = context.new_page()
    tab.goto(live_server.url + HOME)
    tab.press("[value=X2]", "Space")
    expect(tab.locator(".bars li").last).to_contain_text("100%")
    expect(tab.locator("#plan-sum")).to_contain_text("75% with the plan")
    expect(tab.locator("[value=X2]")).to_be_focused()
    context.set_offline(True)
    tab.check("[value=E1]")
    expect(tab.locator(".plan-sum .error")).to_be_visible()
    context.close()
    assert StudyPlan.objects.get().courses == ["X2"]
