"""Ways in and out: a password, an activation code, a mailed link, the first account's link, and the demo's."""

import time
from urllib.parse import urlencode

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.tokens import default_token_generator as reset_tokens
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.messages import Message
from gradecast.reports.mail import MailServer
from gradecast.web.accounts import codes, forms
from gradecast.web.accounts.models import EVERYONE, OFFICE, Account, School
from gradecast.web.outbox.sending import Note, address_of, write
from gradecast.web.pages.visit import Visit, page

LANGUAGE_CODES = {"zh": "zh-hans", "en": "en"}
# One person is mailed one link to reset their password in this many seconds.
RESET_SECONDS = 600
LONGEST_ONWARD = 200
DEMO_PREFIX = "demo-"


def enter(visit: Visit, account: Account, onward: str | None = None) -> HttpResponse:
    auth.login(visit.request, account, "django.contrib.auth.backends.ModelBackend")
    Account.objects.filter(pk=account.pk).update(language=visit.words.lang)
    return visit.redirect(onward or visit.next_page)


@page(post=True)
def sign_in(visit: Visit) -> HttpResponse:
    guests = _demo_accounts(visit)
    if guest := guests.get(visit.action):
        return enter(visit, guest)
    form = forms.SignInForm(visit)
    if form.is_valid():
        if isinstance(account := auth.authenticate(visit.request, **form.cleaned_data), Account):
            return enter(visit, account)
        form.refuse("account.wrong_password")
    unused = bool(visit.school.setup_code)
    return visit.render("accounts/sign_in.html", form=form, guests=guests, cas=bool(settings.CAS_URL), unused=unused)


@page(post=True)
def activate(visit: Visit) -> HttpResponse:
    form = forms.ActivationForm(visit)
    if form.is_valid():
        given = form.cleaned_data
        account = auth.authenticate(visit.request, username=given["username"], code=given["code"])
        if isinstance(account, Account):
            codes.set_password(account, given["new_password"])
            return enter(visit, account)
        form.refuse("account.wrong_code")
    return visit.render("form.html", form=form, title="account.activate", lead="account.activate_hint")


@page(post=True)
def forgot(visit: Visit) -> HttpResponse:
    """The answer is the same whether or not the account exists."""
    form = forms.UsernameForm(visit)
    if MailServer.from_environment() is None:
        return visit.render("refusal.html", message=Message("account.ask_staff"))
    if form.is_valid():
        account = Account.objects.filter(username=form.cleaned_data["username"], is_active=True).first()
        if account and address_of(account, visit.school):
            path = reverse("reset", args=[account.pk, reset_tokens.make_token(account)])
            onward = f"?{urlencode({'next': visit.next_page})}"
            path += onward if visit.next_page != "/" and len(onward) < LONGEST_ONWARD else ""
            write([Note(account, f"reset {int(time.time()) // RESET_SECONDS}", Message("letter.reset"), path)])
        visit.tell("account.link_sent")
        return visit.redirect("sign_in")
    return visit.render(
        "form.html", form=form, title="account.forgot", lead="account.forgot_hint", label="account.send"
    )


@page(post=True)
def reset(visit: Visit, number: int, token: str) -> HttpResponse:
    account = Account.objects.filter(pk=number, is_active=True).first()
    if account is None or not reset_tokens.check_token(account, token):
        return visit.render("refusal.html", message=Message("account.link_spent"))
    form = forms.PasswordForm(visit, initial={"username": account.username})
    if form.is_valid():
        codes.set_password(account, form.cleaned_data["new_password"])
        return enter(visit, account)
    return visit.render("form.html", form=form, title="account.choose_password", label="site.save")


@page(post=True)
def setup(visit: Visit, code: str) -> HttpResponse:
    unused = School.objects.filter(setup_code=codes.digest(code))
    get_object_or_404(unused)
    form = forms.SetupForm(visit)
    if form.is_valid():
        given = form.cleaned_data
        account = Account(username=given["username"], name=given["name"], role=OFFICE)
        with transaction.atomic():
            if not unused.update(setup_code="", name=given["school"]):
                raise Http404
            account.pk = Account.objects.filter(username=account.username).values_list("pk", flat=True).first()
            codes.set_password(account, given["new_password"])
        return enter(visit, account)
    return visit.render(
        "form.html", form=form, title="account.setup", lead="account.setup_hint", label="account.create"
    )


@page(*EVERYONE, post=True)
def profile(visit: Visit) -> HttpResponse:
    account = visit.account
    form = forms.ChangePasswordForm(visit, initial={"username": account.username})
    if form.is_valid():
        if auth.authenticate(visit.request, username=account.username, password=form.cleaned_data["password"]):
            codes.set_password(account, form.cleaned_data["new_password"])
            auth.update_session_auth_hash(visit.request, account)
            visit.tell("account.password_changed")
            return visit.reload()
        form.refuse("account.wrong_password", field="password")
    return visit.render("accounts/profile.html", form=form, address=address_of(account, visit.school))


@page(post=True)
def language(visit: Visit) -> HttpResponse:
    response, lang = visit.redirect(visit.next_page), visit.request.POST.get("language", "")
    if lang in LANGUAGE_CODES:
        response.set_cookie(settings.LANGUAGE_COOKIE_NAME, LANGUAGE_CODES[lang], settings.LANGUAGE_COOKIE_AGE)
        if visit.signed_in:
            Account.objects.filter(pk=visit.account.pk).update(language=lang)
    return response


def _demo_accounts(visit: Visit) -> dict[str, Account]:
    """By role. Only the demo's own command, on the demo's own database, lets anyone in without a password."""
    if not (settings.DEMO and visit.school.demo):
        return {}
    guests = Account.objects.filter(email__startswith=DEMO_PREFIX, is_active=True)
    return {role: guest for role in EVERYONE for guest in guests if guest.role == role}
