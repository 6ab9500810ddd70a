"""What the school's office has still to do, in the order of its term."""

import polars as pl
from django.urls import reverse

from gradecast.records.standing import Standing
from gradecast.records.terms import clock
from gradecast.web.accounts.models import COUNSELLOR, Account
from gradecast.web.cases.grounds import cleared_students
from gradecast.web.cases.models import Case
from gradecast.web.forecasts.kept import current_run
from gradecast.web.imports.models import Import
from gradecast.web.imports.records import confirmation_of
from gradecast.web.in_term.parts import is_worth_loading
from gradecast.web.outbox.models import Letter
from gradecast.web.pages.visit import Visit


def next_steps(visit: Visit) -> list[tuple[str, str]]:
    """Each is a name, worded as `home.do_NAME` and `home.why_NAME`, with the page for it."""
    records, run, upload = visit.records, current_run(visit), reverse("imports")
    kinds = set(Import.objects.filter(state=Import.State.APPLIED).values_list("kind", flat=True))
    confirmed, issued = confirmation_of(visit.snapshot), Case.objects.filter(state=Case.State.ISSUED)
    clear, drafts = cleared_students(records), reverse("case_list", args=["drafts"])
    due = {
        "marks": ("marks" not in kinds, upload),
        "register": ("register" not in kinds, f"{upload}?kind=register"),
        "lift": (
            clear.is_in(list(issued.values_list("student", flat=True))).any(),
            reverse("case_list", args=["liftable"]),
        ),
        "roster": (records.terms.filter(~pl.col("finished")).is_empty(), f"{upload}?kind=roster"),
        "forecast": (not run, reverse("new_run")),
        "regulation": (not confirmed, reverse("settings")),
        "accounts": (not Account.objects.filter(role=COUNSELLOR).exists(), reverse("accounts")),
        "drafts": (confirmed and _round_is_due(records.standing), drafts),
        "issue": (Case.objects.filter(state=Case.State.CHECKED).exists(), drafts),
        "term_records": (is_worth_loading(visit, run), reverse("in_term")),
        "mail": (Letter.objects.filter(state__in=["failed", "unsure"]).exists(), reverse("outbox")),
    }
    return [(name, address) for name, (wanted, address) in due.items() if wanted]


def _round_is_due(standing: Standing | None) -> bool:
    """Whether someone is at a level, and the last warnings were drawn up a whole round ago."""
    if standing is None or not standing.students["level"].count():
        return False
    last = Case.objects.filter(kind=Case.Kind.WARNING).order_by("term").values_list("term", flat=True).last()
    return last is None or clock(standing.term) - clock(last) >= (2 if standing.rulebook.yearly else 1)
