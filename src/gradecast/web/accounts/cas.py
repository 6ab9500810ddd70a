"""Signing in through the school's CAS server, and signing out. CAS vouches for a person; it makes no account."""

import logging
import re
from typing import Any

import requests
from cas import CASClient
from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.models import Session
from django.http import Http404, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.views.decorators.csrf import csrf_exempt

from gradecast.messages import Message
from gradecast.web.accounts.models import Account, username_of
from gradecast.web.accounts.sign_in import enter
from gradecast.web.pages.errors import refusal
from gradecast.web.pages.visit import Visit, page

TIMEOUT_SECONDS = 10
# What python-cas lets out when an answer is missing, cut short, or not of the protocol.
BAD_ANSWERS = (OSError, SyntaxError, ValueError, IndexError, AttributeError, StopIteration)
ENDED_TICKET = re.compile(r"SessionIndex>([^<]+)<")


class _Connection(requests.Session):
    """python-cas sets no time-out, ignores the status, and cannot read CAS 1's "yes" unless an encoding is named."""

    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs["timeout"] = TIMEOUT_SECONDS
        answer = super().request(*args, **kwargs)
        answer.encoding = answer.encoding or "utf-8"
        # Some servers send a refusal with 400 or 401.
        if answer.status_code == 404 or answer.status_code >= 500:
            answer.close()
            answer.raise_for_status()
        return answer


# Only the CAS server posts here, and what proves it is the ticket that it names.
@csrf_exempt
@page(post=True)
def cas(visit: Visit) -> HttpResponse:
    if not settings.CAS_URL:
        raise Http404
    if visit.posted:
        return _single_logout(visit.request.POST.get("logoutRequest", ""))
    session, ticket = visit.request.session, visit.request.GET.get("ticket")
    if not ticket:
        session["after_cas"] = visit.next_page
        return HttpResponseRedirect(_client().get_login_url())
    try:
        username = _holder_of(ticket)
    except BAD_ANSWERS:
        logging.getLogger(__name__).exception("the CAS server gave no usable answer")
        return refusal(visit.request, 502, Message("account.cas_down"))
    account = Account.objects.filter(username=username_of(username or ""), is_active=True).first()
    if account is None:
        return refusal(visit.request, 403, Message("account.cas_unknown" if username else "account.cas_refused"))
    response = enter(visit, account, session.pop("after_cas", None))
    session["through_cas"] = True
    session.save()
    pointer = {"session_data": session.session_key, "expire_date": session.get_expiry_date()}
    Session.objects.update_or_create(session_key=_pointer_key(ticket), defaults=pointer)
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


def _holder_of(ticket: str) -> str | None:
    client = _client()
    if settings.CAS_VERSION == "1":
        username: str | None = client.verify_ticket(ticket)[0]
    else:
        # Given bytes, the XML parser refuses GBK, and the blank lines that a JSP page begins with.
        username = client.verify_response(client.get_verification_response(ticket).decode(errors="replace").strip())[0]
    return username


def _single_logout(notice: str) -> HttpResponse:
    """The person has signed out of CAS elsewhere, so the session that began with this ticket ends too."""
    if named := ENDED_TICKET.search(notice):
        pointer = Session.objects.filter(session_key=_pointer_key(named[1].strip()))
        Session.objects.filter(session_key__in=pointer.values("session_data")).delete()
    return HttpResponse()


def _pointer_key(ticket: str) -> str:
    """Of the row that leads from a ticket to its session. As a session, it expires and enters no backup."""
    return salted_hmac("cas", ticket, algorithm="sha256").hexdigest()[:40]


def _client() -> Any:
    server, service = settings.CAS_URL.rstrip("/") + "/", settings.PUBLIC_URL + reverse("cas")
    client = CASClient(version=settings.CAS_VERSION, server_url=server, service_url=service, session=_Connection())
    # For versions 1 and 2 it would be `url`, which a server that also speaks version 3 must ignore.
    client.logout_redirect_param_name = "service"
    return client
