"""The school's settings: its regulation, its name, and the text of its `gradecast.toml`."""

import hashlib
from typing import Any

from django.http import HttpResponse
from django.urls import reverse

from gradecast.messages import InputError, Message
from gradecast.records.regulations import Rulebook, example_names, example_regulation
from gradecast.records.scale import Scale
from gradecast.records.settings import Regulation, Settings
from gradecast.reports.pages import TEMPLATES
from gradecast.web import store
from gradecast.web.accounts.forms import SchoolForm
from gradecast.web.accounts.models import OFFICE
from gradecast.web.imports.forms import RegulationForm, SettingsForm
from gradecast.web.imports.models import Confirmation, Snapshot
from gradecast.web.imports.records import confirmation_of, regulation_of, settings_of
from gradecast.web.jobs.queue import enqueue
from gradecast.web.pages.visit import Visit, page


@page(OFFICE, post=True)
def regulation(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    current, example = regulation_of(visit.snapshot), visit.request.GET.get("example")
    # What is confirmed must be what was on the page.
    shown = hashlib.sha256(repr(current).encode()).hexdigest()[:12]
    if visit.action == f"confirm-{shown}":
        Confirmation.objects.create(regulation=store.to_json(current), by=visit.account)
        visit.tell("regulation.now_confirmed")
        return visit.redirect("settings")
    form = RegulationForm(visit, example_regulation(example) if example else current)
    if form.is_valid():
        return _change(visit, "settings", regulation=store.to_json(form.regulation))
    standing = visit.records.standing
    counts = dict(standing.students["level"].value_counts().rows()) if standing else {}
    return visit.render(
        "imports/regulation.html",
        form=form,
        shown=shown,
        yearly=current.round == "year",
        levels=[(name, rule, counts.get(name, 0) if standing else None) for name, rule in _in_words(current)],
        confirmation=confirmation_of(visit.snapshot),
        examples={name: _in_words(example_regulation(name)) for name in example_names()},
        editing=bool(example or form.errors),
    )


@page(OFFICE, post=True)
def school(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    found, snapshot = visit.school, visit.snapshot
    about = SchoolForm(
        visit, "school", initial={"school": found.name, "student_mail_domain": found.student_mail_domain}
    )
    if about.is_valid():
        found.name, found.student_mail_domain = about.cleaned_data["school"], about.cleaned_data["student_mail_domain"]
        found.save()
        visit.tell("site.saved")
        return visit.reload()
    text = snapshot.settings_text or (TEMPLATES / f"settings.{visit.words.lang}.toml").read_text("utf-8")
    form = SettingsForm(visit, "save", initial={"settings_text": text})
    if form.is_valid() and _keeps_the_scale(visit, form):
        changes: dict[str, Any] = {"settings_text": form.cleaned_data["settings_text"]}
        # A regulation that is newly written here takes the place of the one from its own page.
        if form.settings.regulation not in (
            None,
            settings_of(Snapshot(settings_text=snapshot.settings_text)).regulation,
        ):
            changes["regulation"] = None
        return _change(visit, "school", **changes)
    return visit.render("imports/school.html", about=about, form=form)


def _keeps_the_scale(visit: Visit, form: SettingsForm) -> bool:
    """Grade words were turned into marks when they were read, so the stored marks cannot change their scale."""
    scale, marks = visit.records.transcript.scale, form.settings.marks
    try:
        pass_mark = scale.pass_mark if marks.pass_mark is None else marks.pass_mark
        if visit.snapshot.folder and Scale.parse(marks.scale or str(scale), pass_mark) != scale:
            form.refuse(Message("import.other_scale", scale=str(scale), pass_mark=scale.pass_mark))
    except InputError as error:
        form.refuse(*error.problems)
    return not form.errors


def _change(visit: Visit, back: str, **changes: Any) -> HttpResponse:
    return visit.redirect("job", enqueue("imports.change_settings", visit.account, reverse(back), **changes).pk)


def _in_words(regulation: Regulation) -> list[tuple[str, Message]]:
    rulebook = Rulebook.of(Settings(regulation=regulation))
    return [(name, condition.words) for name, condition in zip(rulebook.names, rulebook.conditions, strict=True)]
