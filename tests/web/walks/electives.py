from gradecast.web.electives.models import Revision
from tests.web.people import file
from tests.web.walks import ADVISERS, OFFICES, STUDENTS, THEIR_ADVISERS, Stop

OFFICE = {"office"}


def stops(cast):
    yield Stop("/electives/", ADVISERS | STUDENTS, ("make", "plan"))
    yield Stop("/electives/students/", ADVISERS)
    yield Stop(f"/electives/students/{cast.number}/", THEIR_ADVISERS, ("plan",))
    yield Stop("/electives/tables/", OFFICE, ("",))
    upload = cast.office.get("/electives/tables/")
    upload.press("Upload", plan_table="offered", plan_files=[file("new.csv", "course\nMA101\nZZ1\n")]).finished()
    for revision in Revision.objects.order_by("pk")[1:]:
        yield Stop(f"/electives/tables/{revision.pk}/", OFFICE, ("confirm", "discard", "reread", "undo"))
    yield Stop("/electives/matrix/", OFFICES, ("remove",))
    yield Stop("/electives/matrix/course/", OFFICES, ("rate", "save"))
    yield Stop("/electives/matrix/course/?course=MA101", OFFICES, ("save", "remove"))
    yield Stop("/electives/ratings/", OFFICES, ("rate",))
    yield Stop("/electives/ratings/?download=xlsx", OFFICES)
    yield Stop("/electives/gaps/", OFFICES)
