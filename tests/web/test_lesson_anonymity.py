"""Nothing that is stored, logged or shown ties an answer to its author."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from gradecast.web.feedback import boxes, rounds
from gradecast.web.feedback.boxes import Answer
from gradecast.web.feedback.models import Answers, Round
from gradecast.web.outbox.models import Letter
from tests.web.lessons import CLASSES, School, roster
from tests.web.people import Person, work

SAID = [
    ((2 * (n % 6), 10 - 2 * (n % 3), 8, 2 * (n // 2)), {"lesson_comment": f"remark-{7 * n % 6}", "not_followed": n % 2})
    for n in range(6)
]


@pytest.fixture
def school(office):
    return School(office)


def everything_in_the_database():
    return {model: list(model.objects.order_by("pk").values_list()) for model in apps.get_models()}


def test_the_same_answers_are_stored_alike_whoever_gave_which_and_in_whatever_order(school):
    stored = []
    for students, said in (([1, 2, 3, 4, 5, 6], SAID), ([4, 6, 1, 5, 3, 2], SAID[::-1])):
        lesson = school.open(lesson_topics="Limits\nSeries")
        for number, (scores, more) in zip(students, said, strict=True):
            school.answer(lesson, number, scores, **more)
        (box,) = boxes.folder().iterdir()
        while_open = box.read_bytes()
        school.close(lesson)
        stored.append((while_open, Answers.objects.values("sheets", "topics", "comments").get(round=lesson)))
    assert stored[0] == stored[1]
    assert b"2026000" not in stored[0][0]
    assert stored[0][1]["comments"] == [f"remark-{n}" for n in range(6)]


def test_answering_writes_nothing_to_the_database_its_log_the_session_or_the_servers_log(school, caplog):
    lesson, _ = school.open(lesson_topics="Limits\nSeries"), [school.student(n) for n in range(1, 7)]
    name = Path(connection.settings_dict["NAME"])
    files = list(name.parent.glob(f"{name.name}-wal")) if connection.vendor == "sqlite" else []
    before = everything_in_the_database(), [path.read_bytes() for path in files]
    with caplog.at_level(logging.INFO), CaptureQueriesContext(connection) as queries:
        for number, (scores, more) in enumerate(SAID, 1):
            page = school.answer(lesson, number, scores, **more)
            assert "Thank you" in page.text
            assert set(page.response.cookies) <= {"csrftoken"}
    assert (everything_in_the_database(), [path.read_bytes() for path in files]) == before
    assert {query["sql"].split()[0] for query in queries} <= {"SELECT", "BEGIN", "COMMIT"}
    assert caplog.records == []


def test_once_closed_nothing_says_who_took_part(school, settings):
    lesson, _ = school.open(), [school.student(n) for n in range(1, 9)]
    folders = set(settings.DATA_FOLDER.glob("store/*"))
    for number in range(1, 6):
        school.answer(
            lesson, number, lesson_comment="lone remark" * (number == 1), lesson_problem="too_fast" * (number < 3)
        )
    school.close(lesson)
    assert list(boxes.folder().iterdir()) == []
    rows = [list(model.objects.values_list()) for model in (*apps.get_app_config("feedback").get_models(), Letter)]
    new = [path.read_bytes() for f in set(settings.DATA_FOLDER.glob("store/*")) - folders for path in f.glob("*.json")]
    assert new
    assert "2026000" not in str((rows, new))
    assert "lone remark" not in str((rows, new))
    assert Answers.objects.get().sheets == [["", 8, 8, 8, 8]] * 5
    assert school.answer(lesson, 1).text == school.answer(lesson, 8).text.replace("20260008", "20260001")


def test_four_answers_show_nothing_and_change_no_other_figure(school):
    school.hold(*[(8, 8, 8, 8)] * 5)
    page = school.hold(*[(0, 0, 0, 0)] * 4)
    assert "Fewer than 5 students answered" in page.text
    assert not page.tree.xpath("//div[@class='bars']")
    assert "0.0" not in page.text + Letter.objects.latest("pk").body.text("en")
    assert Answers.objects.count() == 1
    last = school.hold(*[(6, 6, 6, 6)] * 5)
    assert [cell.text for cell in last.tree.xpath("//table[contains(@class, 'history')]//tbody/tr[1]/td")[1:4]] == [
        *("8.0", "–", "6.0")
    ]
    assert last.follow("This class's rounds").exported("rounds")["answers"].to_list() == ["5", None, "5"]
    assert school.office.get("/lessons/").exported("lesson_classes")["answers"].to_list() == ["5"]


def test_a_class_of_four_cannot_be_asked(school):
    page = school.li.get("/lessons/").follow("Seminar")
    assert "fewer than 5 students" in page.text
    school.li.post(page.path, action="open", open_for=120)
    assert not Round.objects.exists()
    assert "Seminar" not in school.office.get("/lessons/schedule/").text


def test_while_a_round_is_open_its_pages_change_only_with_each_fifth_answer(school):
    lesson, seen = school.open(), []
    paths = (f"/lessons/{lesson.pk}/", lesson.taught.address, "/lessons/", "/messages/")
    for number in range(1, 8):
        school.answer(lesson, number, (number % 6 * 2, 2, 2, 2))
        seen.append(tuple(person.get(path).text for person in (school.li, school.office) for path in paths))
    assert [seen.index(texts) for texts in seen] == [0, 0, 0, 0, 4, 4, 4]
    assert "At least 5 of 8" in seen[-1][0]


def test_a_closed_rounds_results_never_change(school):
    first = school.hold(*[(2, 8, 8, 8)] * 5)
    lesson = Round.objects.get()
    assert "takes no more answers" in school.answer(lesson, 6).text
    assert not rounds.hand_in(lesson, "20260006", Answer([0, 0, 0, 0]))
    school.office.import_("roster", roster([("Calculus", "A", "Li Na", range(2, 9)), *CLASSES[1:]]))
    school.office.get("/lessons/questionnaire/").press("Save", **{"items-1-en": "Something else"})
    later = school.open()
    for number in range(2, 8):
        school.answer(later, number)
    school.close(later)
    assert school.close(lesson).text == first.text.replace("Messages 1", "Messages 2")


def test_a_second_or_simultaneous_submission_counts_once(school):
    lesson = school.open()
    school.answer(lesson, 1, (2, 2, 2, 2))
    assert "Only your first answer counts" in school.answer(lesson, 1, (10, 10, 10, 10)).text
    phones, start = [Person(school.student(n).account) for n in (2, 3, 4, 5) * 3], Barrier(12)

    def send(phone):
        start.wait()
        try:
            scores = {f"score_{item.code}": 8 for item in form.items}
            return phone.post(f"/lessons/a/{lesson.token}/", **scores).status
        finally:
            connection.close()

    form = lesson.edition.form
    with ThreadPoolExecutor(12) as pool:
        assert set(pool.map(send, phones)) == {200}
    school.close(lesson)
    assert Answers.objects.get().sheets == [["", 2, 2, 2, 2], *[["", 8, 8, 8, 8]] * 4]


def test_a_failed_write_leaves_neither_the_student_nor_the_answer(school, monkeypatch):
    lesson = school.open()
    school.answer(lesson, 1)

    def full(_):
        raise OSError

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError):  # noqa: PT011
        school.answer(lesson, 2)
    (box,) = boxes.folder().iterdir()
    assert [len(json.loads(box.read_text())[name]) for name in ("students", "sheets")] == [1, 1]


def test_the_chore_finishes_a_close_that_a_crash_interrupted(school):
    lesson = school.open()
    for number in range(1, 6):
        school.answer(lesson, number)
    rounds.keep(lesson, boxes.read(lesson.token))
    rounds.close_due()
    work()
    assert list(boxes.folder().iterdir()) == []
    assert Round.objects.get().state == "fine"


def test_comments_are_for_the_teacher_alone(school):
    lesson = school.open(lesson_topics="Limits\nSeries")
    for number, (scores, more) in enumerate(SAID, 1):
        school.answer(lesson, number, scores, **more)
    page = school.close(lesson)
    assert "remark-0 remark-1 remark-2" in page.text
    assert "remark" not in school.office.get(page.path).text + Letter.objects.get().body.text("en")
