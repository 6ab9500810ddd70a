from gradecast.web.forecasts.models import Run
from gradecast.web.in_term.models import Upload
from gradecast.web.in_term.updates import keep_up
from gradecast.web.in_term.uploads import class_address
from tests.web.people import file, records, work
from tests.web.walks import ADVISERS, TEACHERS, Stop


def stops(cast):
    def teaching(**equal):
        return {name for name in TEACHERS if getattr(cast, name).scope.classes.filter(**equal).height}

    run, last = Run.objects.filter(figures__has_key="week").latest("pk"), records().last_finished
    term, course, section = cast.teacher.scope.classes.filter(term=run.term).row(0)[:3]
    students = [*records().sittings(term=term, course=course, section=section)["student"], "777"]
    sheet = "student,1,2\n" + "".join(f"{number},{60 + n},\n" for n, number in enumerate(students))
    page = cast.teacher.get(class_address(term, course, section))
    draft, unread = (page.press("Upload", exports=[file("1.csv", text)]) for text in (sheet, ""))
    for path in ("/term/rules/", f"/term/rules/{course}/", f"/term/surprises/{last}/"):
        cast.office.post(path)
    keep_up()
    work()

    yield Stop("/term/", {"office"}, ("upload", "start", "begin", "again", "stop"))
    yield Stop(page.path, {"teacher"}, ("upload",))
    for upload in (draft, unread):
        yield Stop(upload.path, {"teacher", "office"}, ("reread", "confirm", "discard"))
    for kind in ("calendar", "school"):
        yield Stop(f"/term/uploads/{Upload.objects.filter(kind=kind).last().pk}/", {"office"}, ("undo",))
    yield Stop(f"/forecasts/{run.pk}/signals/", ADVISERS)
    yield Stop(f"/forecasts/{run.pk}/download/xlsx/", ADVISERS)
    yield Stop("/term/patterns/", ADVISERS | TEACHERS)
    yield Stop("/term/rules/", ADVISERS, ("find",))
    yield Stop(f"/term/rules/{course}/", ADVISERS | teaching(course=course), ("find",))
    for query in ("", "?download=html"):
        yield Stop(f"/term/surprises/{last}/{query}", ADVISERS | teaching(term=last), ("find",))
    first = records().terms["term"][0]
    yield Stop(f"/term/surprises/{first}/", ADVISERS | teaching(term=first), ("find",))
