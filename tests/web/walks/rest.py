from gradecast.web.accounts.codes import digest
from gradecast.web.accounts.models import Token
from gradecast.web.forecasts.models import Run
from gradecast.web.imports.models import Import
from tests.web.walks import ADVISERS, ANYONE, THEIR_ADVISERS, Stop


def stops(cast):
    # Even a token that could never be made gives no more than its account has.
    for name, person in cast.everyone.items():
        if person.account:
            Token.objects.create(account=person.account, name="1", digest=digest(name), uses=Token.USES)
            person.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {name}"
    yield Stop("/api/", ADVISERS)
    yield Stop("/api/tokens/", ADVISERS, ("create",))
    yield Stop("/api/v1/openapi.json", ANYONE)
    for path in ("", "imports", "imports/files"):
        yield Stop(f"/api/v1/{path}", set())
    yield Stop(f"/api/v1/imports/{Import.objects.first().pk}", {"office"})
    run = Run.objects.filter(overall=True).first().pk
    for path in ("runs", f"runs/{run}", "forecasts", f"forecasts?run={run}", "standing?limit=9000"):
        yield Stop(f"/api/v1/{path}", ADVISERS)
    for path in ("forecasts", "standing"):
        yield Stop(f"/api/v1/{path}?student={cast.number}", ADVISERS)
    yield Stop(f"/api/v1/recommendations?student={cast.number}", THEIR_ADVISERS)
    yield Stop("/settings/retention/", {"office"}, ("student", "cohorts"))
