"""The parts that several pages on students show."""

from dataclasses import replace
from typing import Any

import polars as pl
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone

from gradecast.reports.forecast_page import forecast_listing
from gradecast.web.cases import steps
from gradecast.web.cases.forms import ContactForm
from gradecast.web.cases.lists import IS_OPEN, IS_PENDING
from gradecast.web.cases.models import Contact
from gradecast.web.forecasts.kept import forecasts_of
from gradecast.web.forecasts.models import Run
from gradecast.web.pages.lists import Rows
from gradecast.web.pages.visit import Visit

FORECAST_COLUMNS = ("course", "course_name", "predicted", "range", "fail_probability", "risk", "reasons")


def cases_card(visit: Visit, cases: pl.DataFrame) -> tuple[str, ...]:
    count, late = cases.filter(IS_OPEN).height, cases["overdue"].count()
    detail = visit.words("home.cases_detail", overdue=late, drafts=cases.filter(IS_PENDING).height)
    return (reverse("cases"), f"{count:,}", visit.words("home.cases", count=count), detail, "medium" if late else "")


def forecast_rows(visit: Visit, run: Run, student: str) -> Rows:
    """One student's forecasts in a run, with their reasons."""
    listing = forecast_listing(*forecasts_of(run, visit.words, pl.Series([student])), visit.words)
    return Rows.of(replace(listing, columns=FORECAST_COLUMNS, filters=()))


def contact_part(visit: Visit, student: str) -> dict[str, Any] | HttpResponse:
    """The variables of `contacts.html`; or, if a talk was posted or taken back, the answer to that."""
    form, contacts = ContactForm(visit, "contact"), Contact.objects.filter(student=student)
    # A slip can be taken back by its author on the same day. After that it is a record.
    own = contacts.filter(by=visit.account, created__date=timezone.localdate())
    removable = {f"remove-{contact.pk}": contact for contact in own}
    if form.is_valid():
        steps.record_contact(Contact(student=student, by=visit.account, **form.cleaned_data))
        visit.tell("case.contact_saved")
        return visit.reload()
    if visit.action in removable:
        steps.remove_contact(removable[visit.action])
        return visit.reload()
    return {"form": form, "contacts": contacts.select_related("by").order_by("-day", "-pk"), "removable": removable}
