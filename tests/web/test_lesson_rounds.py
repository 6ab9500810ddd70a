"""The loop from a round to the reply, and the office's part in it."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from gradecast.web.feedback import rounds
from gradecast.web.feedback.models import Edition, Round, TaughtClass
from gradecast.web.feedback.teaching import class_lessons
from gradecast.web.outbox.models import Letter
from gradecast.web.pages.visit import Visit
from tests.web.lessons import CLASSES, School, person, roster
from tests.web.people import work

SLIDES = "The slides and board work helped me"
WEAK = [(0, 8, 8, 8), (2, 8, 8, 8), (2, 8, 8, 8), (2, 8, 8, 8), (4, 8, 8, 8), (2, 8, 8, 8)]


@pytest.fixture
def school(office):
    return School(office)


def cards(page):
    return page.tree.xpath("//a[@class='card']/span[1]/text()")


def test_the_office_sees_what_stays_weak_or_unanswered_until_it_recovers(school):
    school.hold(*WEAK)
    assert cards(school.office.get("/lessons/")) == ["0", "1", "0"]
    page = school.hold(*WEAK)
    assert f"“{SLIDES}” averages 2.0" in page.text
    (row,) = school.office.get("/lessons/").follow("Not recovering").rows("lesson_classes")
    assert (row["teacher"], row["lasting"], row["round_state"]) == ("Li Na", SLIDES, "Awaiting a reply")
    assert school.office.post(page.path, action="reply", lesson_reply="Not theirs to say").status == 403
    page.press("Reply to the class", lesson_reply="Larger <b>type</b>")
    assert cards(school.office.get("/lessons/")) == ["1", "0", "0"]
    assert "Larger <b>type</b>" in school.student(8).get("/lessons/").text
    assert "Larger" not in school.student(9).get("/lessons/").text
    page = school.hold(*[(10, 8, 8, 8)] * 6)
    assert "has recovered, from 2.0 to 10.0" in page.text
    assert "Larger <b>type</b>" in page.text
    (row,) = school.office.get("/lessons/").rows("lesson_classes")
    assert (row["recovered"], row["round_state"]) == (SLIDES, "Nothing to look at")


def test_a_fall_is_judged_against_the_same_teachers_earlier_term_whose_comments_stay_there(school):
    lesson = school.open()
    for number in range(1, 7):
        school.answer(lesson, number, (10, 8, 8, 8), comment="Old words")
    school.close(lesson)
    for teacher, found in (("Wu Lei", False), ("Li Na", True)):
        Round.objects.exclude(pk=lesson.pk).delete()
        TaughtClass.objects.filter(rounds=lesson).update(term="2025-1", teacher=teacher, title="Old")
        page = school.hold(*[(6, 8, 8, 8)] * 6)
        assert (Round.objects.latest("pk").flagged == ["slides"]) == found
        assert "Old words" not in page.text


def test_a_round_closes_on_time_and_its_teacher_is_told_once_in_either_language(school):
    lesson = school.open(lesson_topics="Limits; and more\nSeries")
    for number, scores in enumerate(WEAK, 1):
        school.answer(lesson, number, scores, not_followed=[0] * (number < 4))
    rounds.close_due()
    assert Round.objects.get().state == "open"
    Round.objects.update(closes=timezone.now())
    assert "takes no more answers" in school.answer(lesson, 7).text
    for _ in range(2):
        rounds.close_due()
        work()
    (letter,) = Letter.objects.all()
    assert (letter.to, letter.path) == (school.li.account, f"/lessons/{lesson.pk}/")
    assert "Limits; and more: 3 students (50%)" in letter.body.text("en")
    assert "“课件和板书对我有帮助”：2.0 分" in letter.body.text("zh")
    assert "slide" not in letter.body.text("zh")


def test_results_do_not_appear_on_the_projector_by_themselves(school):
    path = school.hold(*WEAK).path
    polled = school.li.client.get(f"{path}?was=open", headers={"HX-Request": "true"})
    assert not polled.has_header("HX-Refresh")
    assert ("This round has closed" in polled.text, SLIDES in polled.text) == (True, False)


def test_the_part_for_a_class_page_has_just_that_class(school, rf):
    school.open()
    request = rf.get("/classes/class/")
    request.user = school.li.account
    visit = Visit(request)
    lessons = class_lessons(visit, visit.scope.classes.filter(course="Calculus"))
    html = visit.render("feedback/for_teacher.html", lessons=lessons).text
    assert (html.count("<article"), f'href="/lessons/{Round.objects.get().pk}/"' in html) == (1, True)


def test_only_the_roster_answers_and_only_with_whole_answers(school):
    lesson = school.open()
    assert "not on this class's roster" in school.answer(lesson, 9).text
    for scores, more in (((8, 8, 8), {}), ((8, 8, 8, 7), {}), ((8,) * 4, {"not_followed": 3})):
        page = school.answer(lesson, 1, scores, lesson_comment="kept", **more)
        assert "Not sent yet" in page.text
        assert page.tree.xpath("//textarea/text()") == ["kept"]
    assert "Answer anonymously" in school.student(1).get("/lessons/").text
    school.answer(lesson, 1)
    assert "Nothing to answer" in school.student(1).get("/lessons/").text
    assert "Only they can answer" in school.li.get(f"/lessons/a/{lesson.token}/").text


def test_results_stay_with_their_teacher_when_the_class_gets_another(school):
    path = school.hold(*WEAK).path
    school.office.import_("roster", roster([("Calculus", "A", "Wu Lei", range(1, 9)), *CLASSES[1:]]))
    assert (school.li.get(path).status, school.wu.get(path).status) == (200, 404)


def test_the_office_schedules_weeks_of_rounds_once_and_cancels_them(school):
    start = f"{timezone.localtime() + timedelta(days=1):%Y-%m-%dT%H:%M}"
    wanted = {"every": "1", "first_opens": start, "round_weeks": 3}
    page = school.office.get("/lessons/schedule/").press("Schedule the rounds", **wanted)
    assert "Scheduled 6 rounds for 2 classes" in page.text
    assert page.rows("lesson_windows")[0]["opens"] == start.replace("T", " ")
    assert "Left out 6 rounds" in page.press("Schedule the rounds", **wanted).text
    assert "Nothing was scheduled" in page.press("Schedule the rounds", every="1", first_opens="2001-01-01T08:00").text
    first = Round.objects.filter(taught__teacher="Li Na").earliest("opens")
    assert "opens at" in school.answer(first, 1).text
    school.li.get(f"/lessons/{first.pk}/").press("Save", lesson_topics="Limits")
    assert Round.objects.get(pk=first.pk).topics == ["Limits"]
    assert school.open(open_for=3 * 24 * 60).closes == first.opens
    arts = person("arts", "office", college="Arts").get("/lessons/schedule/")
    assert [row["teacher"] for row in arts.rows("lesson_choice")] == ["Wu Lei"]
    assert "Cancelled 3 rounds" in arts.press("Cancel those not yet open", every="1").text
    assert "Cancelled 3 rounds" in page.press("Cancel those not yet open", every="1").text
    assert Round.objects.get().state == "open"


def test_an_edited_questionnaire_is_for_later_rounds_and_keeps_the_history_of_its_items(school):
    school.hold(*WEAK)
    running, editor = school.open(), school.office.get("/lessons/questionnaire/")
    changes = {"items-2-zh": "", "items-2-en": "", "items-5-zh": "听得清", "items-5-place": 0}
    assert "Saved" in editor.press("Save", **changes).text
    assert "changed meanwhile" in editor.press("Save").text
    new, *others = Edition.current().form.items
    assert (new.zh, [item.code for item in others]) == ("听得清", ["slides", "worthwhile", "difficulty"])
    assert "matched the materials" in school.student(1).get(f"/lessons/a/{running.token}/").text
    school.close(running)
    lesson = school.open()
    for number in range(1, 7):
        school.answer(lesson, number, (10, 0, 8, 8), **{f"score_{new.code}": 0})
    page = school.close(lesson)
    assert f"“{SLIDES}” has recovered, from 2.0 to 10.0" in page.text
    assert "“听得清” averages 0.0" in page.text
    assert "matched the materials" not in page.text


def test_rounds_on_another_scale_are_not_compared(school):
    school.hold(*[(10, 10, 10, 10)] * 6)
    school.office.get("/lessons/questionnaire/").press("Save", lesson_scale="1,2,3,4,5")
    page = school.hold(*[(4, 4, 4, 4)] * 6)
    assert "on a scale of 1 to 5. 100% gave one score throughout. No item is weak" in page.text
    assert "Lesson by lesson" not in page.text


def test_an_empty_questionnaire_is_refused_and_the_built_in_one_can_be_restored(school):
    editor = school.office.get("/lessons/questionnaire/")
    cleared = {f"items-{row}-{lang}": "" for row in range(1, 5) for lang in ("zh", "en")}
    assert "at least one statement" in editor.press("Save", **cleared).text
    page = editor.press("Save", **{"problems-1-zh": "", "problems-1-en": ""})
    assert Edition.current().form.items[0].problem == "other"
    page.press("Restore the built-in questionnaire")
    assert Edition.current().form.items[0].problem == "unclear_slides"


def test_the_offices_own_measure_reaches_the_teacher(school):
    school.office.get("/lessons/measures/").press("Save", **{"measures-5-en": "Book room 101", "measures-5-place": 0})
    school.hold(*WEAK)
    assert "1. Book room 101\n2. Keep each slide" in Letter.objects.get().body.text("en")


def test_the_demo_has_its_network_in_use_and_pages_whose_queries_do_not_grow(cast):
    lesson = Round.objects.filter(taught__teacher=cast.teacher.account.name, closed=True).latest("opens")
    assert "Difficulties are estimated by the network" in cast.teacher.get(f"/lessons/{lesson.pk}/").text
    assert "Answer anonymously" in cast.student.get("/lessons/").text
    for who in (cast.office, cast.teacher, cast.student):
        with CaptureQueriesContext(connection) as queries:
            who.get("/lessons/")
        assert len(queries) <= 12
