"""Who is calling."""

from django.http import HttpRequest
from django.utils import timezone
from ninja.errors import HttpError
from ninja.security import HttpBearer

from gradecast.web.accounts.codes import digest
from gradecast.web.accounts.models import ADVISERS, OFFICE, Account, Token
from gradecast.web.pages.visit import Visit


def uses_open_to(account: Account) -> list[str]:
    """A token can do no more than its account can on the pages."""
    allowed = {"read": account.role in ADVISERS, "import": account.runs_the_site, "run": account.role == OFFICE}
    return [use for use in Token.USES if allowed[use]]


class Bearer(HttpBearer):
    """A token from the site's page on API tokens."""

    def __init__(self, use: str) -> None:
        super().__init__()
        self.use = use

    def authenticate(self, request: HttpRequest, token: str) -> Token | None:
        found = Token.objects.select_related("account").filter(digest=digest(token), account__is_active=True).first()
        if found is None:
            return None
        if self.use not in found.uses or self.use not in uses_open_to(found.account):
            raise HttpError(403, Visit(request).words("rest.wrong_use", use=self.use))
        if found.last_used != timezone.localdate():
            Token.objects.filter(pk=found.pk).update(last_used=timezone.localdate())
        request.user = found.account
        return found
