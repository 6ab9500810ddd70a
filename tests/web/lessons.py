"""A small school for the tests of lesson feedback."""

from functools import cache

from gradecast.web.accounts.models import Account
from gradecast.web.feedback.models import Round
from tests.web.people import Person, file, work

ITEMS = ("slides", "materials", "worthwhile", "difficulty")
# Each class's course, section, teacher and students.
CLASSES = (
    ("Calculus", "A", "Li Na", range(1, 9)),
    ("Calculus", "B", "Wu Lei", range(9, 15)),
    ("Seminar", "S", "Li Na", range(1, 5)),
)


def roster(classes=CLASSES):
    rows = (f"2026{n:04},{c},2026-1,{s},{t}\n" for c, s, t, numbers in classes for n in numbers)
    return file("roster.csv", "student,course,term,section,teacher\n" + "".join(rows))


class School:
    def __init__(self, office):
        marks = (f"2026{n:04},Algebra,2025-2,{60 + n},{'Science' if n < 9 else 'Arts'}\n" for n in range(1, 16))
        office.import_("marks", file("marks.csv", "student,course,term,grade,college\n" + "".join(marks)))
        office.import_("roster", roster())
        self.office, self.student = office, cache(lambda n: person(f"2026{n:04}", "student"))
        self.li = person("t1", "teacher", name="Li Na", email="li@example.edu", language="en")
        self.wu = person("t2", "teacher", name="Wu Lei")

    def open(self, title="Calculus", **fields):
        self.li.get("/lessons/").follow(title).press("Open a round", **fields)
        return Round.objects.latest("pk")

    def answer(self, lesson, number, scores=(8, 8, 8, 8), **more):
        given = {f"score_{item}": score for item, score in zip(ITEMS, scores, strict=False)}
        return self.student(number).post(f"/lessons/a/{lesson.token}/", **given, **more)

    def close(self, lesson):
        self.li.post(f"/lessons/{lesson.pk}/", action="close")
        work()
        return self.li.get(f"/lessons/{lesson.pk}/")

    def hold(self, *sheets):
        """A whole round, and its page of results."""
        lesson = self.open()
        for number, scores in enumerate(sheets, 1):
            assert "Thank you" in self.answer(lesson, number, scores).text
        return self.close(lesson)


def person(username, role, **more):
    return Person(Account.objects.get_or_create(username=username, defaults={"role": role, **more})[0])
