"""The office's pages on accounts. A college's office looks after its own students' accounts, and no others."""

import polars as pl
from django.db.models import Case, QuerySet, Value, When
from django.db.models.functions import Left
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils import timezone

from gradecast.messages import InputError, Message
from gradecast.reports.report import Style, Table
from gradecast.web import store
from gradecast.web.accounts import bulk, codes
from gradecast.web.accounts.forms import AccountForm, AccountListForm
from gradecast.web.accounts.models import OFFICE, STUDENT, Access, Account
from gradecast.web.accounts.scope import USERNAME, Scope
from gradecast.web.jobs.models import Job
from gradecast.web.jobs.queue import DONE, enqueue
from gradecast.web.pages.lists import Rows, frame_of
from gradecast.web.pages.uploads import save_uploads
from gradecast.web.pages.visit import Visit, page

LOG_ENTRIES = 5000
STYLES: dict[str, Style] = dict.fromkeys(("account_role", "access", "match", "change", "action", "page"), "word")


def _managed(visit: Visit) -> QuerySet[Account]:
    if visit.account.runs_the_site:
        return Account.objects.all()
    return Account.objects.filter(
        role=STUDENT, username__among=visit.scope.students.select(USERNAME).to_series().to_list()
    )


@page(OFFICE, post=True)
def accounts(visit: Visit) -> HttpResponse:
    """Staff or students, by the address."""
    students = "students" in visit.request.GET or not visit.account.runs_the_site
    if visit.action == "add_students":
        visit.tell("account.added", count=bulk.add_students(visit.scope.students, visit.words.lang))
        return visit.reload()
    form = AccountListForm(visit, "upload")
    if form.is_valid() and visit.account.runs_the_site:
        folder, (file,) = save_uploads([form.cleaned_data["account_list"]])
        job = enqueue("accounts.read_list", visit.account, reverse("accounts"), upload=folder, file=file)
        return visit.redirect("account_list", job.pk)
    rows = _rows(visit, students)
    if visit.action in ("codes", "disable", "enable"):
        return _act(visit, visit.view(rows).picked(visit.request.POST))
    missing = students and bulk.students_without_accounts(visit.scope.students).height
    return visit.render("accounts/accounts.html", rows=rows, form=form, students=students, missing=missing)


def _rows(visit: Visit, students: bool) -> Rows:
    access = Case(
        When(is_active=False, then=Value("disabled")),
        When(code_expires__gt=timezone.now(), then=Value("code_issued")),
        When(last_login__isnull=False, code="", then=Value("active")),
        default=Value("new"),
    )
    found = _managed(visit).annotate(access=access).order_by("role", "username")
    shared = {"id": pl.Int64, "username": pl.String, "name": pl.String, "access": pl.String, "email": pl.String}
    if students:
        details = visit.scope.students.select("college", "class", "counsellor", username=USERNAME).unique("username")
        frame = frame_of(found.filter(role=STUDENT), **shared)
        frame = frame.join(details, on="username", how="left", maintain_order="left")
    else:
        own = {"account_role": ("role", pl.String), "college": pl.String, "last_sign_in": ("last_login", pl.Datetime)}
        frame = frame_of(found.exclude(role=STUDENT), **shared, **own)
        frame = frame.with_columns(match=_match(bulk.unmatched(visit.records)))
    shown = ("username", "name", "account_role", "college", "class", "counsellor", "email", "access", "last_sign_in")
    filters = ("account_role", "college", "counsellor", "access", "match")
    opens = {"username": (reverse("accounts") + "{}/", "id")}
    return Rows(Table("accounts", frame, STYLES), (*shown, "match"), filters=filters, opens=opens, ticks="id")


def _match(unmatched: dict[str, str]) -> pl.Expr:
    return pl.col("username").replace_strict(unmatched, default=None, return_dtype=pl.String)


def _act(visit: Visit, picked: pl.DataFrame) -> HttpResponse:
    picked = picked.filter(pl.col("id") != visit.account.pk)
    if visit.action != "codes":
        Account.objects.filter(pk__among=picked["id"].to_list()).update(is_active=visit.action == "enable")
        visit.tell(f"account.{visit.action}d", count=picked.height)
        return visit.reload()
    # A slip of the mouse must not lock out everyone who already has a password.
    picked = picked.filter(pl.col("access").is_in(["new", "code_issued"]))
    if picked.is_empty():
        raise InputError(Message("account.no_codes"))
    issued = codes.reset_access([Account(pk=pk, username=name) for pk, name in picked.select("id", "username").rows()])
    link = visit.public_url("activate")
    frame = picked.select(pl.col("^(username|name|college|class)$"), activate_at=pl.lit(link), code=pl.Series(issued))
    about = Message("account.codes_note", link=link, days=codes.VALID.days)
    return visit.export([Table("codes", frame)], ".xlsx", about)


@page(OFFICE)
def staff_draft(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    table = Table("accounts", bulk.staff_without_accounts(visit.records), STYLES)
    return visit.export([table], ".xlsx", Message("account.draft_note"))


@page(OFFICE, post=True)
def account_list(visit: Visit, number: int) -> HttpResponse:
    """What an uploaded list would change, and its confirmation."""
    visit.require(visit.account.runs_the_site)
    job = get_object_or_404(Job, pk=number, task="accounts.read_list")
    if job.state != DONE:
        return visit.render("jobs/job.html", job=job)
    if not store.place(job.folder).exists():
        raise Http404
    plans = bulk.planned(store.scan_table(job.folder, "people").collect(), visit.account)
    counts = {change: sum(one == change for one, _ in plans) for change in ("added", "changed", "same")}
    if visit.posted:
        bulk.carry_out(plans)
        visit.tell("account.list_applied", added=counts["added"], changed=counts["changed"])
        return visit.redirect("accounts")
    whole, unmatched = visit.words("account.whole_school"), bulk.unmatched(visit.records, (one for _, one in plans))
    rows = [
        (
            change,
            a.username,
            a.name,
            a.role,
            whole if a.runs_the_site else a.college,
            ", ".join(a.assigned),
            a.email,
            a.sees_aid,
        )
        for change, a in plans
    ]
    names = ["change", "username", "name", "account_role", "college", "assigned", "email", "sees_aid"]
    frame = pl.DataFrame(rows, names, orient="row").sort(pl.col("account_role") != "office", "change", "username")
    frame = frame.with_columns(pl.col(pl.String).replace("", None), match=_match(unmatched))
    listing = Rows(Table("accounts", frame, STYLES), filters=("change", "account_role", "match"))
    everything = sum(one.runs_the_site and change != "same" for change, one in plans)
    unclear = sorted(set(frame.filter(match="unclear")["name"]))
    return visit.render("accounts/list.html", rows=listing, counts=counts, everything=everything, namesakes=unclear)


@page(OFFICE, post=True)
def account(visit: Visit, number: int | None = None) -> HttpResponse:
    """One account, or a new one."""
    visit.require(number is not None or visit.account.runs_the_site)
    found = Account(language=visit.words.lang) if number is None else get_object_or_404(_managed(visit), pk=number)
    if visit.action == "reset" and found.pk and found != visit.account:
        return show_code(visit, found)
    initial = {**vars(found), "assigned": ", ".join(found.assigned)} if found.pk else {}
    form = AccountForm(visit, "save", initial=initial)
    if form.is_valid():
        vars(found).update(form.cleaned_data)
        found.save()
        visit.tell("site.saved")
        return show_code(visit, found) if number is None else visit.reload()
    scope = Scope(found, visit.records)
    reach = {"students": scope.students.height, "classes": scope.classes.height} if found.pk else None
    return visit.render("accounts/account.html", form=form, found=found, reach=reach)


def show_code(visit: Visit, found: Account) -> HttpResponse:
    (code,) = codes.reset_access([found])
    visit.log("reset", {found.username})
    return visit.render("accounts/code.html", found=found, code=code, days=codes.VALID.days)


@page(OFFICE)
def access_log(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    entries, wanted = Access.objects.order_by("-pk"), visit.request.GET.get("student", "").strip()
    if wanted:
        entries = entries.filter(students__icontains=f"\n{wanted}\n")
    frame = frame_of(
        entries.annotate(first=Left("students", 60))[:LOG_ENTRIES],
        at=pl.Datetime,
        username=("account__username", pl.String),
        name=("account__name", pl.String),
        action=pl.String,
        page=pl.String,
        students=("count", pl.Int64),
        whose=("first", pl.String),
    )
    named = pl.col("whose").str.extract_all(r"[^\n]+\n").list.head(3).list.join(" ").str.replace_all("\n", "")
    frame = frame.with_columns(whose=pl.when(pl.col("students") > 3).then(named + " …").otherwise(named))
    rows = Rows(Table("access_log", frame, STYLES), filters=("username", "action"))
    return visit.render("accounts/access_log.html", rows=rows, wanted=wanted, most=LOG_ENTRIES)
