from datetime import timedelta

import pytest
from django.utils import timezone

from gradecast.web.accounts.models import Account
from gradecast.web.cases.models import Case, Contact
from tests.web.people import Person, file

MARKS = """student,name,college,counsellor,course,term,grade,credits
1,Ann,Law,Wang,A,2023-1,40,12
2,Bo,Law,Wang,A,2023-1,40,12
2,Bo,Law,Wang,B,2023-1,40,14
3,Cy,Law,Wang,A,2023-1,90,12
"""
HEADER = "student,course,term,grade,credits\n"


class School:
    """Ann is at yellow and Bo at red. The school holds no resits."""

    def __init__(self, office):
        self.office = office
        office.get("/settings/school/").press(
            "Save and work out again", settings_text="[marks]\nresits=false"
        ).finished()
        office.import_("marks", file("a.csv", MARKS))
        self.counsellor = Person(Account.objects.create(username="w", name="Wang", role="counsellor"))
        self.ann = Person(Account.objects.create(username="1", name="Ann", role="student"))
        self.drafts = office.get("/cases/").press("Draw up the drafts")

    def issue(self, **more):
        self.office.get("/cases/drafts/").press("Mark as checked", every="1")
        return self.office.get("/cases/drafts/").press("Confirm and issue", every="1", **more)

    def confirm_regulation(self):
        return self.office.get("/settings/").press("This is our regulation")

    def case(self, person, student):
        return person.get(f"/cases/{Case.objects.filter(student=student).latest('pk').pk}/")


@pytest.fixture
def school(office):
    return School(office)


@pytest.fixture
def issued(school):
    school.confirm_regulation()
    school.issue()
    return school


def next_steps(office):
    return {text.split()[0] for text in office.get("/").tree.xpath('//*[@id="next"]//strong/text()')}


def states():
    return list(Case.objects.order_by("student", "pk").values_list("student", "level", "state"))


def test_drafts_follow_the_regulation_and_drawing_up_twice_adds_none(school):
    assert [(row["name"], row["level"], row["grounds"]) for row in school.drafts.rows("cases_drafts")] == [
        ("Bo", "Red", "credits owed at least 25 (has 26)"),
        ("Ann", "Yellow", "credits owed at least 10 (has 12)"),
    ]
    assert "0 new, 0 changed" in school.drafts.press("Draw up the drafts").text


def test_a_student_learns_nothing_of_a_draft(school):
    school.drafts.press("Mark as checked", every="1")
    assert not {"yellow", "notice", "warning"} & set(school.ann.get("/").text.lower().split())
    assert not school.ann.account.letters.exists()


def test_no_notice_goes_out_under_a_regulation_that_is_not_confirmed_or_was_changed_since(school):
    school.issue()
    school.confirm_regulation().press("Save and count again", when_2="credits_owed >= 26").finished()
    assert "until the school's office has confirmed" in school.issue().text
    assert {state for *_, state in states()} == {"checked"}


def test_the_regulation_that_is_confirmed_is_the_one_that_was_on_the_page(school):
    seen = school.office.get("/settings/")
    seen.press("Save and count again", when_0="credits_owed >= 1").finished()
    assert "No notice can be issued" in seen.press("This is our regulation").text


def test_an_unchecked_draft_is_held_back_and_a_counsellor_cannot_issue(school):
    school.confirm_regulation()
    assert "2 drafts were held back" in school.drafts.press("Confirm and issue", every="1").text
    school.case(school.counsellor, "1").press("Mark as checked")
    assert school.counsellor.post("/cases/drafts/", action="issue", every="1").status == 403
    assert states() == [("1", "yellow", "checked"), ("2", "red", "draft")]


def test_a_draft_that_a_correction_has_overtaken_is_not_issued(school):
    school.confirm_regulation()
    school.drafts.press("Mark as checked", every="1")
    corrections = school.office.upload("marks", file("b.csv", f"{HEADER}1,A,2023-1,70,12\n2,B,2023-1,70,14\n"))
    corrections.press("Corrections: replace the stored marks").finished()
    assert "records have changed since" in school.issue().text
    assert "0 new, 1 changed, and 1 no longer due" in school.drafts.press("Draw up the drafts").text
    assert states() == [("2", "yellow", "draft")]


def test_a_student_who_has_gone_on_leave_since_the_draft_gets_no_notice(school):
    school.confirm_regulation()
    school.office.import_("register", file("r.csv", "学号,学籍状态\n1,休学\n"))
    school.issue()
    assert states() == [("1", "yellow", "checked"), ("2", "red", "issued")]


def test_while_resits_are_to_come_issuing_takes_a_tick(school):
    school.confirm_regulation()
    school.office.get("/settings/school/").press("Save and work out again", settings_text="").finished()
    assert "a resit or a mark is still to come" in school.issue().text
    assert "2 notices were issued" in school.issue(provisional="1").text


def test_a_dismissed_draft_needs_its_reason_and_does_not_come_back(school):
    assert "Give the reason" in school.case(school.office, "1").press("Dismiss").text
    assert (
        "Substitution approved" in school.case(school.office, "1").press("Dismiss", note="Substitution approved").text
    )
    school.drafts.press("Draw up the drafts")
    assert states() == [("1", "yellow", "dismissed"), ("2", "red", "draft")]


def test_the_student_reads_the_numbered_notice_and_acknowledges_it(issued):
    notice = issued.ann.get("/").follow("Read it")
    assert "Test University Academic warning notice No. 2023-1-0001" in notice.text
    assert "A 2023-1 12 40" in notice.text
    assert "Acknowledged on" in notice.press("I have read this notice", note="I was ill").text
    assert "I was ill" in issued.counsellor.get("/messages/").follow("added a comment").text
    assert [row["remark"] for row in issued.office.get("/cases/open/").rows("cases_open")] == ["", "Student's comment"]
    assert "Notices were issued to students of yours" in issued.counsellor.get("/messages/").text


def test_notices_print_together_and_keep_their_words_when_the_records_change(issued):
    issued.office.get("/imports/").follow("a.csv").press("Undo this import").finished()
    papers = issued.office.get("/cases/open/").press("Print notices", every="1").tree.xpath("//article")
    assert ["(has 12)" in papers[0].text_content(), "Bo" in papers[1].text_content()] == [True, True]


def test_a_talk_takes_a_student_off_the_week_until_the_follow_up_is_near(issued):
    def week():
        return [(row["name"], row["because"].split("\n")[0]) for row in issued.counsellor.get("/").rows("week")]

    assert week() == [("Bo", "Warning, no talk yet"), ("Ann", "Warning, no talk yet")]
    today, page = timezone.localdate(), issued.case(issued.counsellor, "1")
    page.press("Save the record", notes="Before the warning", day=str(today - timedelta(days=3)))
    assert len(week()) == 2
    for _ in range(2):
        page.press("Save the record", notes="Was ill", plan="Retake", follow_up=str(today + timedelta(days=20)))
    assert (week(), Contact.objects.count()) == ([("Bo", "Warning, no talk yet")], 2)
    Contact.objects.update(follow_up=today + timedelta(days=7))
    assert week()[0] == ("Ann", "Follow-up due")
    assert "Was ill" not in issued.ann.get("/").text + issued.ann.get("/").follow("No. 2023").text
    assert issued.office.get("/cases/talks/").exported("talks")["plan"].to_list() == ["Retake", None]


def test_a_talk_with_a_wrong_date_keeps_what_was_typed(issued):
    page = issued.case(issued.counsellor, "1").press("Save the record", notes="Long story", day="2999-01-01")
    assert "today or earlier" in page.text
    assert page.tree.xpath("//textarea[@name='notes']")[0].value.strip() == "Long story"


def test_a_talk_that_is_saved_after_the_session_has_ended_is_shown_to_be_copied(issued):
    page = issued.case(issued.counsellor, "1")
    issued.counsellor.client.logout()
    assert page.press("Save the record", notes="Long story").tree.xpath("//textarea/text()") == ["Long story"]
    assert not Contact.objects.exists()


def test_the_case_of_someone_who_has_left_says_so_and_is_not_overdue(issued):
    Case.objects.update(opened=timezone.now() - timedelta(days=30))
    issued.office.import_("register", file("r.csv", "学号,学籍状态\n1,退学\n"))
    rows = issued.office.get("/cases/open/").rows("cases_open")
    assert [(row["overdue"], row["remark"]) for row in rows] == [("First talk", ""), ("", "Left or on leave")]


def test_what_is_late_is_listed_as_overdue(issued):
    def overdue():
        return {row["name"]: row["overdue"] for row in issued.office.get("/cases/overdue/").rows("cases_overdue")}

    Case.objects.update(opened=timezone.now() - timedelta(days=7))
    assert overdue() == {}
    Case.objects.filter(student="1").update(opened=timezone.now() - timedelta(days=8))
    Case.objects.filter(student="2").update(opened=timezone.now() - timedelta(days=15))
    assert overdue() == {"Ann": "Acknowledgement", "Bo": "First talk"}


def test_the_next_round_lifts_one_warning_and_continues_the_other(issued):
    assert "give the reason" in issued.case(issued.office, "1").press("Lift the warning").text
    assert not {"Lift", "Draw", "Issue"} & next_steps(issued.office)
    issued.office.import_("marks", file("b.csv", f"{HEADER}1,A,2023-2,70,12\n2,B,2023-2,70,14\n"))
    assert {"Lift", "Draw"} <= next_steps(issued.office)
    issued.office.get("/").follow("Lift the").press("Lift the warning", every="1").press("Draw up the drafts")
    assert "1 student has no account, and could not be told" in issued.issue().text
    assert not {"Lift", "Draw", "Issue"} & next_steps(issued.office)
    assert states() == [("1", "yellow", "lifted"), ("2", "red", "continued"), ("2", "yellow", "issued")]
    assert Case.objects.get(state="issued").number == "2023-2-0001"
    assert "This warning was lifted" in issued.ann.get("/messages/").follow("An update").text


def test_ticks_for_another_counsellors_cases_do_nothing(cast):
    theirs = Case.objects.filter(state="draft", student__in=list(cast.counsellor.scope.numbers))
    count = theirs.count()
    page = cast.other_counsellor.post("/cases/drafts/", action="check", tick=[case.pk for case in theirs])
    assert ("Nothing was ticked" in page.text, theirs.count(), count > 0) == (True, count, True)


def test_the_offices_home_counts_those_whom_the_register_does_not_place(school):
    school.office.import_("marks", file("b.csv", f"{HEADER}4,A,2023-1,40,12\n4,B,2023-1,90,1\n5,A,2019-1,90,12\n"))
    home = school.office.get("/")
    assert [(row["counsellor"], row["warned"]) for row in home.rows("by_counsellor")] == [
        ("Wang", "2"),
        ("Not stated", "1"),
    ]
    assert "3 at a warning level Of 4" in home.text
