"""Signing in through the school's CAS server, and signing out. CAS vouches for a person; it makes no account."""

from typing import Any

import requests
from cas import CASClient
from django.conf import settings
from django.contrib import auth
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.urls import reverse

from gradecast.messages import Message
from gradecast.web.accounts.models import Account, username_of
from gradecast.web.accounts.sign_in import enter
from gradecast.web.pages.errors import refusal
from gradecast.web.pages.visit import Visit, page

TIMEOUT_SECONDS = 10


class _Session(requests.Session):
    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs["timeout"] = TIMEOUT_SECONDS
        return super().request(*args, **kwargs)


@page()
def cas(visit: Visit) -> HttpResponse:
    if not settings.CAS_URL:
        raise Http404
    session, ticket = visit.request.session, visit.request.GET.get("ticket")
    if not ticket:
        session["after_cas"] = visit.next_page
        return HttpResponseRedirect(_client().get_login_url())
    try:
        username, _, _ = _client().verify_ticket(ticket)
    except (OSError, SyntaxError, ValueError, IndexError):
        return refusal(visit.request, 502, Message("account.cas_down"))
    account = Account.objects.filter(username=username_of(username or ""), is_active=True).first()
    if account is None:
        return refusal(visit.request, 403, Message("account.cas_unknown" if username else "account.cas_refused"))
    response = enter(visit, account, session.get("after_cas"))
    session["through_cas"] = True
    return response


@page(post=True)
def sign_out(visit: Visit) -> HttpResponse:
    """Someone who came through CAS leaves that too, or the next person at the computer would be let in as them."""
    if not visit.posted:
        return visit.redirect("/")
    through_cas = visit.request.session.get("through_cas") and settings.CAS_URL
    auth.logout(visit.request)
    onward = reverse("sign_in")
    return HttpResponseRedirect(_client().get_logout_url(settings.PUBLIC_URL + onward) if through_cas else onward)


def _client() -> Any:
    server, service = settings.CAS_URL.rstrip("/") + "/", settings.PUBLIC_URL + reverse("cas")
    return CASClient(version=settings.CAS_VERSION, server_url=server, service_url=service, session=_Session())
