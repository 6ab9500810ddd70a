"""The office's questionnaire and measures, edited as tables: a row for each wording, and blank rows for new ones."""

import secrets
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, TypeVar

from django import forms
from django.http import Http404, HttpResponse

from gradecast.feedback.forms import TOPICS, Measure, Measures, load_questionnaire
from gradecast.messages import LANGUAGES, InputError, Message
from gradecast.records.questionnaire import NO_PROBLEM, OTHER_PROBLEM, Item, Problem, Questionnaire, Worded
from gradecast.reports.feedback_texts import cause_texts
from gradecast.web.accounts.models import OFFICE
from gradecast.web.feedback.models import Edition
from gradecast.web.feedback.rounds import publish
from gradecast.web.pages.forms import Form, long_text
from gradecast.web.pages.visit import Visit, page
from gradecast.web.store import to_json

W = TypeVar("W", bound=Worded)
SCALES = ("0,2,4,6,8,10", "1,2,3,4,5", "1,2,3,4,5,6,7")
# More would not be answered in half a minute, nor in two.
MOST_ROWS, BLANK_ROWS, LONGEST = 30, 2, 400
FIXED = (OTHER_PROBLEM, NO_PROBLEM)


class TablesForm(Form):
    """`tables` has each table's rows, and each row its fields' names by column."""

    edition = forms.IntegerField(widget=forms.HiddenInput, label="-")

    def __init__(self, visit: Visit, current: Edition) -> None:
        self.current, self.tables = current, dict[str, list[dict[str, str]]]()
        super().__init__(visit, "save", initial={"edition": current.pk or 0})

    def add_table(self, name: str, entries: Sequence[Worded], **more: forms.Field) -> None:
        self.tables[name] = []
        for place, entry in enumerate([*entries, *[None] * min(BLANK_ROWS, MOST_ROWS - len(entries))], 1):
            columns: dict[str, forms.Field] = {"place": forms.FloatField(required=False, initial=place)}
            columns |= {str(lang): long_text(most=LONGEST, rows=2) for lang in LANGUAGES} | deepcopy(more)
            for column, field in columns.items():
                field.label, field.initial = (
                    self.visit.words(f"lesson.column_{column}"),
                    getattr(entry, column, field.initial),
                )
                field.widget.attrs["aria-label"] = f"{field.label} {place}"
                self.fields[f"{name}-{place}-{column}"] = field
            self.tables[name].append({column: f"{name}-{place}-{column}" for column in columns})

    def edited(self, name: str, entries: Sequence[W], blank: W) -> list[W]:
        """In their new order, without those whose wordings were cleared. New ones are like `blank`."""
        kept = []
        for number, row in enumerate(self.tables[name]):
            given = {column: self.cleaned_data[field] for column, field in row.items()}
            given |= {lang: " ".join(given[lang].split()) for lang in LANGUAGES}
            entry, place = entries[number] if number < len(entries) else _renamed(blank), given.pop("place")
            if any(given[lang] for lang in LANGUAGES):
                kept.append((number + 1 if place is None else place, -number, replace(entry, **given)))
        return [entry for *_, entry in sorted(kept, key=lambda row: row[:2])]

    def clean(self) -> dict[str, Any]:
        if self.cleaned_data.get("edition") != (self.current.pk or 0):
            raise InputError(Message("lesson.edited_meanwhile"))
        return self.cleaned_data


class QuestionnaireForm(TablesForm):
    lesson_scale = forms.ChoiceField(choices=[(scale, scale.replace(",", ", ")) for scale in SCALES])

    def prepare(self) -> None:
        form = self.current.form
        self.own_problems = [problem for problem in form.problems if problem.code not in FIXED]
        self.initial["lesson_scale"] = ",".join(f"{score:g}" for score in form.choices)
        choices = [(p.code, p.text(self.visit.words.lang)) for p in form.problems if p.code != NO_PROBLEM]
        problem = forms.ChoiceField(choices=choices, initial=OTHER_PROBLEM)
        self.add_table("items", form.items, problem=problem, reversed=forms.BooleanField(required=False))
        self.add_table("problems", self.own_problems)

    def questionnaire(self) -> Questionnaire:
        before = self.current.form
        problems = self.edited("problems", self.own_problems, Problem(code=""))
        problems += [problem for problem in before.problems if problem.code in FIXED]
        codes, turned = {problem.code for problem in problems}, {item.code: item.reversed for item in before.items}
        items = [
            # Scores from before an item was turned round would mean the opposite, so its history starts again.
            replace(item if turned.get(item.code) == item.reversed else _renamed(item), problem=problem)
            for item in self.edited("items", before.items, Item(code=""))
            for problem in [item.problem if item.problem in codes else OTHER_PROBLEM]
        ]
        if not items:
            raise InputError(Message("lesson.no_items"))
        choices = [int(score) for score in self.cleaned_data["lesson_scale"].split(",")]
        return load_questionnaire(Questionnaire(items, choices, problems))


class MeasuresForm(TablesForm):
    def __init__(self, visit: Visit, current: Edition, about: str) -> None:
        self.about, self.own = about, [measure for measure in current.catalogue.measures if about in measure.about]
        super().__init__(visit, current)

    def prepare(self) -> None:
        self.add_table("measures", self.own)

    def catalogue(self) -> Measures:
        rest = [measure for measure in self.current.catalogue.measures if measure not in self.own]
        return Measures([*rest, *self.edited("measures", self.own, Measure(code="", about=[self.about]))])


@page(OFFICE, post=True)
def questionnaire(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    edition = Edition.current()
    form = QuestionnaireForm(visit, edition)
    if form.is_valid() or visit.action == "restore":
        edition.questionnaire = to_json(form.questionnaire()) if form.is_bound else Edition.built_in().questionnaire
        return _saved(visit, edition)
    return visit.render("feedback/questionnaire.html", form=form)


@page(OFFICE, post=True)
def measures(visit: Visit) -> HttpResponse:
    visit.require(visit.account.runs_the_site)
    edition = Edition.current()
    texts = cause_texts(edition.form, visit.words)
    causes = {code: texts[code] for code in (*(p.code for p in edition.form.problems), TOPICS) if code != NO_PROBLEM}
    about = visit.request.GET.get("about", next(iter(causes)))
    if about not in causes:
        raise Http404
    form = MeasuresForm(visit, edition, about)
    if form.is_valid() or visit.action == "restore":
        edition.measures = to_json(form.catalogue()) if form.is_bound else Edition.built_in().measures
        return _saved(visit, edition)
    return visit.render("feedback/measures.html", form=form, causes=causes, about=about)


def _saved(visit: Visit, edition: Edition) -> HttpResponse:
    publish(edition, visit.account)
    visit.tell("lesson.saved")
    return visit.reload()


def _renamed(entry: W) -> W:
    return replace(entry, code=f"own_{secrets.token_hex(4)}")
