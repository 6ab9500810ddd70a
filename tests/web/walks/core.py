from urllib.parse import urlencode

from django.contrib.auth.tokens import default_token_generator

from gradecast.web.accounts.codes import digest
from gradecast.web.accounts.models import School
from gradecast.web.cases.models import Case
from gradecast.web.forecasts.models import Run
from gradecast.web.forecasts.stages import ANSWER, METHOD
from gradecast.web.imports.models import Import
from gradecast.web.jobs.models import Job
from gradecast.web.pages.assets import ASSETS, asset_url
from tests.web.people import file, records
from tests.web.walks import ADVISERS, ANYONE, OFFICES, SIGNED_IN, STAFF, TEACHERS, THEIR_ADVISERS, Stop

OFFICE = {"office"}
CASE_STEPS = ("check", "issue", "dismiss", "signed", "lift", "close", "print", "contact")


def stops(cast):
    yield from _ways_in(cast)
    yield from _students(cast)
    yield from _runs(cast)
    yield from _office(cast)
    yield from _lab(cast)


def _ways_in(cast):
    School.objects.update(setup_code=digest("right"))
    account = cast.researcher.account
    account.refresh_from_db()
    reset = f"/sign-in/reset/{account.pk}/{default_token_generator.make_token(account)}/"
    for path in (
        "/sign-in/",
        "/sign-in/activate/",
        "/sign-in/forgot/",
        reset,
        "/setup/right/",
        *map(asset_url, ASSETS),
    ):
        yield Stop(path, ANYONE)
    for path in ("/language/", "/sign-out/", "/", "/profile/", "/messages/"):
        yield Stop(path, SIGNED_IN | ({"nobody"} if path in ("/language/", "/sign-out/") else set()))
    yield Stop("/setup/wrong/", set(), ("",))
    yield Stop("/sign-in/cas/", set())


def _students(cast):
    case = Case.objects.get(student=cast.number)
    draft = Case.objects.filter(state="draft", student__in=list(cast.counsellor.scope.numbers)).first()
    sat = set(records().sittings(student=cast.number)["teacher"])
    teaching = {"teacher"} if cast.teacher.account.name in sat else set()
    one_class = cast.teacher.scope.classes.row(-1, named=True)
    yield Stop("/students/", ADVISERS)
    yield Stop("/students/?away", ADVISERS)
    yield Stop("/students/aid/", {"office", "counsellor"})
    actions = ("contact", "reset", "open", "release", "withdraw")
    yield Stop(f"/students/record/{cast.number}/", THEIR_ADVISERS | teaching | {"student"}, actions)
    yield Stop("/classes/", TEACHERS)
    query = urlencode({name: one_class[name] for name in ("term", "course", "section")})
    yield Stop(f"/classes/class/?{query}", {"teacher"})
    yield Stop("/cases/", ADVISERS, ("draw_up",))
    for name in ("drafts", "open", "overdue", "liftable", "ended", "talks"):
        yield Stop(f"/cases/{name}/", ADVISERS, CASE_STEPS[:2])
    yield Stop(f"/cases/{case.pk}/", THEIR_ADVISERS, CASE_STEPS)
    yield Stop(f"/cases/{draft.pk}/", THEIR_ADVISERS, CASE_STEPS)
    yield Stop(f"/notices/{case.pk}/", THEIR_ADVISERS | {"student"}, ("acknowledge",))
    yield Stop(f"/notices/{draft.pk}/", set(), ("acknowledge",))


def _runs(cast):
    scored, current = Run.objects.filter(overall=True).order_by("pk")[0], Run.objects.filter(overall=True).last()
    course = records().sittings(student=cast.number, term=current.term)["course"][0]
    cast.college.get("/forecasts/new/").press("Start", course=course, method="course-net").finished()
    own = Run.objects.latest("pk")
    yield Stop("/forecasts/", ADVISERS)
    yield Stop("/forecasts/new/", OFFICES, ("",))
    yield Stop(f"/forecasts/{scored.pk}/outcome/", ADVISERS)
    yield Stop(f"/forecasts/{scored.pk}/chart/", ADVISERS)
    for run, allowed in ((current, ADVISERS), (own, {"office", "college"})):
        yield Stop(f"/forecasts/{run.pk}/", allowed)
        yield from (
            Stop(f"/forecasts/{run.pk}/{name}/", allowed, ("open",) * (name == "students"))
            for name in (*METHOD, *ANSWER)
        )
        forms = ("html", "xlsx", "csv", "marks") if run == own else ("html", "csv")
        yield from (Stop(f"/forecasts/{run.pk}/download/{form}/", allowed) for form in forms)
    yield Stop(f"/jobs/{own.job_id}/", {"office", "college"}, ("cancel",))


def _office(cast):
    draft = cast.office.upload("marks", file("new.csv", f"student,course,term,grade\n{cast.number},X1,2020-1,70\n"))
    people = cast.office.get("/accounts/").press("Upload", account_list=file("a.csv", "staff number,role\n9,teacher\n"))
    for path in ("/imports/", "/accounts/new/", "/accounts/draft/", "/settings/school/", "/settings/access-log/"):
        yield Stop(path, OFFICE, ("save",))
    yield Stop(draft.path, OFFICE, ("corrections", "discard", "reread"))
    for applied in Import.objects.filter(state="applied")[:3]:
        yield Stop(f"/imports/{applied.pk}/", OFFICE, ("undo",))
    yield Stop(people.finished().path, OFFICE, ("confirm",))
    yield Stop("/settings/", OFFICE, ("save",))
    yield Stop("/settings/outbox/", OFFICE, ("again",))
    yield Stop("/accounts/", OFFICES, ("codes", "add_students"))
    yield Stop("/accounts/?students", OFFICES)
    yield Stop(f"/accounts/{cast.counsellor.account.pk}/", OFFICE, ("reset", "save"))
    yield Stop(f"/accounts/{cast.student.account.pk}/", {"office", "college"}, ("reset", "save"))


def _lab(cast):
    table = "x,y\n" + "".join(f"{x % 17 / 2},{x % 17 + x % 3}\n" for x in range(60))
    sheet = cast.researcher.get("/lab/").press("Upload", table=file("t.csv", table)).finished()
    training = sheet.press("Train", target="y", hidden="2", epochs="5").finished()
    predictions = training.press("Predict for new rows", table=file("new.csv", "x\n3\n")).finished()
    yield Stop("/lab/", STAFF)
    downloads = [f"{training.path}?download={form}" for form in ("html", "xlsx", "model", "mat")]
    for path in (sheet.path, training.path, predictions.path, *downloads):
        yield Stop(path, {"researcher"}, ("delete",))
    yield Stop(f"/jobs/{Job.objects.latest('pk').pk}/", {"researcher"}, ("cancel",))
