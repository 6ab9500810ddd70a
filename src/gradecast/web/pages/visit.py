"""One request from one person: who they are, what they may reach, and how they are answered."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from io import BytesIO
from typing import Any, Concatenate, ParamSpec
from urllib.parse import urlencode

import polars as pl
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import content_disposition_header, url_has_allowed_host_and_scheme
from django.utils.translation import get_language

from gradecast.messages import InputError, Message
from gradecast.reports.forms import CONTENT_TYPES, write_report
from gradecast.reports.listing import Listing
from gradecast.reports.report import Report, Table
from gradecast.web.accounts.models import Access, Account, Role, School
from gradecast.web.accounts.scope import Scope
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import Records, records_of
from gradecast.web.pages.lists import ListView
from gradecast.web.pages.templating import environment
from gradecast.web.pages.wording import SiteWords

P = ParamSpec("P")
# The fields in which people write at length.
PROSE = ("notes", "plan", "note", "release_note", "comment", "reply", "settings_text")


@dataclass
class Visit:
    """`seen` are the students whose records the answer holds. A list adds its own."""

    request: HttpRequest
    seen: set[str] = field(default_factory=set)

    @property
    def signed_in(self) -> bool:
        return isinstance(getattr(self.request, "user", None), Account)

    @property
    def account(self) -> Account:
        assert isinstance(self.request.user, Account)
        return self.request.user

    @cached_property
    def words(self) -> SiteWords:
        return SiteWords("en" if get_language() == "en" else "zh")

    @cached_property
    def school(self) -> School:
        return School.get()

    @cached_property
    def snapshot(self) -> Snapshot:
        return Snapshot.latest()

    @cached_property
    def records(self) -> Records:
        return records_of(self.snapshot)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.account, self.records)

    @property
    def posted(self) -> bool:
        return self.request.method == "POST"

    @property
    def action(self) -> str:
        """Which of a page's buttons was pressed."""
        return self.request.POST.get("action", "")

    @property
    def next_page(self) -> str:
        """Where the person was going, if that is on this site."""
        wanted = self.request.POST.get("next") or self.request.GET.get("next", "")
        return wanted if wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None) else "/"

    def require(self, allowed: bool) -> None:
        if not allowed:
            raise PermissionDenied

    def tell(self, message: str | Message, /, **params: Any) -> None:
        """A line at the top of the next page."""
        messages.success(self.request, self.words(message, **params))

    def warn(self, *problems: str | Message) -> None:
        for problem in problems:
            messages.error(self.request, self.words(problem))

    def redirect(self, page: str, *args: object) -> HttpResponse:
        """To an address, or to a page by name."""
        return HttpResponseRedirect(page if page.startswith("/") else reverse(page, args=args))

    def public_url(self, page: str, *args: object) -> str:
        return f"{settings.PUBLIC_URL}{reverse(page, args=args)}"

    def reload(self) -> HttpResponse:
        return self.redirect(self.request.get_full_path())

    def view(self, listing: Listing) -> ListView:
        return ListView(listing, self.request.GET, self.words)

    def render(self, template: str, /, **context: Any) -> HttpResponse:
        """The page; or, if the query asks for it, one of the page's lists as a file."""
        lists: list[ListView] = []

        def add_list(listing: Listing) -> ListView:
            lists.append(self.view(listing))
            return lists[-1]

        page = environment().get_template(template)
        html = page.render(context, visit=self, t=self.words, add_list=add_list, charts=[])
        for view in lists:
            if view.param("export") in ("csv", "xlsx"):
                self.seen = set(_students_in(view.matching))
                return self.export([view.exported], f".{view.param('export')}")
        self.seen.update(student for view in lists for student in _students_in(view.visible))
        self.log("viewed", self.seen)
        return HttpResponse(html)

    def not_saved(self) -> HttpResponse:
        """For a form whose session has ended. Whatever was written in it is shown, so that it can be copied."""
        posted = self.request.POST
        written = [posted[name] for name in PROSE if posted.get(name, "").strip()]
        response = self.render("not_saved.html", written=written)
        response.status_code = 403
        return response

    def export(self, tables: list[Table], extension: str, *lines: Message) -> HttpResponse:
        title = self.words(f"table.{tables[0].name}")
        return self.download(Report(title, self.words, lines, (), {}, tables, "", dict), extension)

    def download(self, report: Report, extension: str, of_records: bool = True) -> HttpResponse:
        file = BytesIO()
        write_report(report.marked(of_records and self.snapshot.simulated), extension, file)
        return self.attachment(file.getvalue(), report.title, extension)

    def attachment(self, data: bytes, title: str, extension: str) -> HttpResponse:
        self.log("exported", self.seen)
        name = "".join(letter if letter.isalnum() or letter in " -" else "_" for letter in title)[:80] + extension
        disposition = content_disposition_header(True, name) or ""
        kind = CONTENT_TYPES.get(extension, "application/octet-stream")
        return HttpResponse(data, kind, headers={"Content-Disposition": disposition})

    def log(self, action: str, whose: set[str]) -> None:
        if whose and self.account.role != Role.STUDENT:
            match, students = self.request.resolver_match, "\n".join(["", *sorted(whose), ""])
            page = (match and match.url_name) or ""
            Access.objects.create(account=self.account, action=action, page=page, count=len(whose), students=students)


View = Callable[Concatenate[Visit, P], HttpResponse]


def page(*roles: Role, post: bool = False) -> Callable[[View[P]], Callable[Concatenate[HttpRequest, P], HttpResponse]]:
    """Make a view for these roles alone; with none, for anyone. Bad input in a post is told, and nothing more."""
    methods = ["GET", "HEAD", *["POST"] * post]

    def decorate(view: View[P]) -> Callable[Concatenate[HttpRequest, P], HttpResponse]:
        @wraps(view)
        def respond(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponse:
            visit = Visit(request)
            if roles and not visit.signed_in:
                return _to_sign_in(visit)
            visit.require(not roles or visit.account.role in roles)
            if request.method not in methods:
                return HttpResponseNotAllowed(methods)
            try:
                return view(visit, *args, **kwargs)
            except InputError as error:
                visit.warn(*error.problems)
                return visit.reload() if visit.posted else visit.render("refusal.html", message=None)

        return respond

    return decorate


def _to_sign_in(visit: Visit) -> HttpResponse:
    request = visit.request
    if visit.posted:
        return visit.not_saved()
    if request.headers.get("HX-Request"):
        return HttpResponse(headers={"HX-Refresh": "true"})
    onward = "" if request.get_full_path() == "/" else f"?{urlencode({'next': request.get_full_path()})}"
    return HttpResponseRedirect(reverse("sign_in") + onward)


def _students_in(rows: pl.DataFrame) -> Iterable[str]:
    return rows["student"].drop_nulls().unique() if "student" in rows.columns else ()
