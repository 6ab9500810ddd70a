"""The lists of cases with their bulk actions, one case, and the notice."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache

import polars as pl
from django.db.models.fields.json import KT
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from gradecast.messages import InputError, Message
from gradecast.reports.report import Style, Table
from gradecast.reports.words import Words
from gradecast.web.accounts.models import ADVISERS, OFFICE, STUDENT, Account
from gradecast.web.cases import steps
from gradecast.web.cases.grounds import cleared_students, due_warnings, is_current, provisional_students
from gradecast.web.cases.lists import IS_OPEN, IS_PENDING, case_frame, contact_frame, in_scope, severity_tone
from gradecast.web.cases.models import PENDING, Case
from gradecast.web.imports.records import confirmation_of
from gradecast.web.pages.lists import Rows, student_address
from gradecast.web.pages.visit import Visit, page
from gradecast.web.store import from_json
from gradecast.web.students.parts import contact_part, forecast_rows

WHO = ("student", "name", "class")
# Each list's rows among the cases under way, and its columns.
LISTS = {
    "open": (
        IS_OPEN,
        (*WHO, "case_state", "level", "number", "opened", "acknowledged", "talked", "follow_up", "overdue", "remark"),
    ),
    "drafts": (IS_PENDING, (*WHO, "term", "level", "grounds", "provisional", "case_state")),
    "overdue": (
        pl.col("overdue").is_not_null(),
        (*WHO, "counsellor", "level", "overdue", "opened", "talked", "follow_up"),
    ),
    "liftable": (pl.col("liftable"), (*WHO, "term", "level", "number", "opened", "talked")),
    "ended": (
        pl.lit(True),
        (*WHO, "term", "case_state", "level", "number", "opened", "acknowledged", "talked", "ended"),
    ),
}
STYLES: dict[str, Style] = dict.fromkeys(("case_state", "case_kind", "level", "overdue", "way", "remark"), "word")
NOTED_STEPS: dict[str, Callable[[Sequence[int], Account, str], int]] = {
    "dismiss": steps.dismiss,
    "signed": steps.acknowledge,
    "lift": steps.lift,
    "close": steps.close,
}
LONGEST_NOTE, MOST_PRINTED = 2000, 1000


@page(*ADVISERS, post=True)
def cases(visit: Visit, name: str = "") -> HttpResponse:
    if visit.action == "draw_up":
        visit.require(visit.account.role == OFFICE)
        counts = steps.draw_up(visit.scope.numbers.to_list(), visit.account)
        visit.tell("case.drawn_up", **{name: counts[name] for name in ("new", "updated", "dropped")})
        return visit.redirect("case_list", "drafts")
    under_way = case_frame(visit)
    counts = Counter({key: under_way.filter(wanted).height for key, (wanted, _) in LISTS.items() if key != "ended"})
    name = name or ("drafts" if counts["drafts"] and not counts["open"] else "open")
    if name == "talks":
        shown = ("day", *WHO, "way", "causes", "notes", "plan", "follow_up", "by")
        opens = dict.fromkeys(("student", "name"), (student_address() + "#contacts", "student"))
        rows = Rows(Table("talks", contact_frame(visit), STYLES), shown, filters=("college", "by"), opens=opens)
    elif name in LISTS:
        rows = _rows(visit, name, case_frame(visit, ended=True) if name == "ended" else under_way)
    else:
        raise Http404
    if visit.posted and rows.ticks:
        return _act(visit, visit.view(rows).picked(visit.request.POST)["id"].to_list())
    confirmed = confirmation_of(visit.snapshot) is not None
    return visit.render("cases/cases.html", rows=rows, name=name, counts=counts, confirmed=confirmed)


def _rows(visit: Visit, name: str, frame: pl.DataFrame) -> Rows:
    wanted, columns = LISTS[name]
    frame, transcript = frame.filter(wanted), visit.records.transcript
    if name == "drafts":
        drafts = in_scope(visit, Case.objects.filter(state__in=PENDING)).annotate(rules=KT("basis__Grounds__rules"))
        said = {pk: _rules_in_words(rules, visit.words) for pk, rules in drafts.values_list("pk", "rules")}
        frame = frame.with_columns(grounds=pl.col("id").replace_strict(said, default=None, return_dtype=pl.String))
    tones = {"level": severity_tone(visit), "overdue": pl.lit("medium"), "remark": pl.lit("medium")}
    headings = {"term": visit.words("case.round")}
    return Rows(
        Table(f"cases_{name}", frame, STYLES, headings, transcript.term_labels),
        columns,
        tones,
        {"level": "severity"},
        ("college", "counsellor", "level", "case_state", "term", "remark"),
        opens=dict.fromkeys(("student", "name"), (reverse("cases") + "{}/", "id")),
        ticks="id",
    )


@lru_cache(maxsize=5000)
def _rules_in_words(stored: str, words: Words) -> str:
    """Thousands of drafts share a few hundred."""
    return "\n".join(map(words, from_json(json.loads(stored))))


@page(*ADVISERS, post=True)
def case(visit: Visit, number: int) -> HttpResponse:
    found = get_object_or_404(in_scope(visit, Case.objects.select_related("run")), pk=number)
    contacts = contact_part(visit, found.student)
    if isinstance(contacts, HttpResponse):
        return contacts
    if visit.posted and not contacts["form"].is_bound:
        return _act(visit, [number])
    visit.seen.add(found.student)
    pending = found.state in PENDING
    return visit.render(
        "cases/case.html",
        case=found,
        events=found.events.select_related("by").order_by("pk"),
        outdated=pending and not is_current(found, due_warnings(visit.records, [found.student])),
        provisional=pending and found.student in provisional_students(visit.records),
        away=visit.records.transcript.students.filter(student=found.student, present=False).height,
        liftable=found.student in cleared_students(visit.records),
        forecasts=found.run and forecast_rows(visit, found.run, found.student),
        **contacts,
    )


@page(*ADVISERS, STUDENT, post=True)
def notice(visit: Visit, number: int) -> HttpResponse:
    found = get_object_or_404(in_scope(visit, Case.objects.exclude(serial=None)), pk=number)
    if visit.action == "acknowledge" and visit.account.role == STUDENT:
        steps.acknowledge([number], visit.account, _note(visit))
        visit.tell("case.thanks")
        return visit.reload()
    return _notices(visit, [found])


def _notices(visit: Visit, found: Sequence[Case]) -> HttpResponse:
    visit.seen.update(case.student for case in found)
    return visit.render("cases/notices.html", cases=found)


def _act(visit: Visit, numbers: list[int]) -> HttpResponse:
    """`numbers` are of cases within the visitor's scope."""
    action, by, note = visit.action, visit.account, _note(visit)
    if not numbers:
        raise InputError(Message("site.nothing_ticked"))
    visit.require(by.role == OFFICE or action not in ("issue", "dismiss", "lift"))
    if action == "print":
        if len(numbers) > MOST_PRINTED:
            raise InputError(Message("case.too_many", most=MOST_PRINTED))
        if found := list(Case.objects.filter(pk__in=numbers).exclude(serial=None).order_by("term", "serial")):
            return _notices(visit, found)
        raise InputError(Message("case.no_notices"))
    if action == "issue":
        counts = steps.issue(numbers, by, bool(visit.request.POST.get("provisional")))
        if counts["issued"] or not counts:
            visit.tell("case.done_issue", count=counts["issued"])
        if untold := counts.pop("untold", 0):
            visit.warn(Message("case.untold", count=untold))
        visit.warn(*(Message(f"case.held_{why}", count=count) for why, count in counts.items() if why != "issued"))
    elif action == "check":
        visit.tell("case.done_check", count=steps.check(numbers, by))
    elif action in NOTED_STEPS:
        visit.tell(f"case.done_{action}", count=NOTED_STEPS[action](numbers, by, note))
    return visit.reload()


def _note(visit: Visit) -> str:
    note = visit.request.POST.get("note", "").replace("\x00", "").strip()
    if len(note) > LONGEST_NOTE:
        raise InputError(Message("case.long_note", most=LONGEST_NOTE))
    return note
