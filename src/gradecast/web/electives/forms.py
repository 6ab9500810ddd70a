from collections.abc import Sequence
from typing import Any

import polars as pl
from django import forms

from gradecast.api.elective_tables import ROLES
from gradecast.electives.recommendations import MOST_TOP
from gradecast.intake.column_choices import IGNORE, FoundColumn
from gradecast.intake.outcome_matrix import read_course, read_support
from gradecast.messages import Message
from gradecast.reports.elective_parts import support_text
from gradecast.web.electives.in_force import in_force
from gradecast.web.electives.models import TABLES, Revision
from gradecast.web.imports.records import settings_of
from gradecast.web.pages.column_menus import ColumnsForm
from gradecast.web.pages.forms import Form
from gradecast.web.pages.uploads import FilesField
from gradecast.web.pages.visit import Visit

MOST_CREDITS = 100


class TableForm(Form):
    plan_table = forms.ChoiceField(widget=forms.RadioSelect, initial=TABLES[0])
    plan_files = FilesField()

    def prepare(self) -> None:
        self.offer_codes("plan_table", "plan_table", TABLES)


class CorrectionForm(ColumnsForm):
    plan_table = forms.ChoiceField(widget=forms.RadioSelect)
    encoding = forms.ChoiceField(required=False)

    def __init__(self, visit: Visit, draft: Revision, columns: Sequence[FoundColumn]) -> None:
        self.draft, self.columns = draft, columns
        super().__init__(visit, "reread", initial=draft.options | {"plan_table": draft.kind})

    def prepare(self) -> None:
        self.offer_codes("plan_table", "plan_table", TABLES)
        self.offer_encodings()
        self.add_menus(ROLES[self.draft.kind], self.visit.words("electives.no_role"))

    @property
    def options(self) -> dict[str, Any]:
        """Each role that gains or loses a column is given the one that it now has, or none."""
        earlier, encoding = self.draft.options, {name: self.given[name] for name in self.given.keys() & {"encoding"}}
        if self.cleaned_data["plan_table"] != self.draft.kind:
            return encoding
        chosen = self.chosen_roles
        changed = {column: role for column, role in chosen.items() if role != column.role}
        owners = {role: column.name for some in (chosen, changed) for column, role in some.items()}
        touched = {*changed.values(), *(column.role for column in changed)} - {"", IGNORE}
        return encoding | {
            "columns": earlier.get("columns", {}) | {role: owners.get(role, "") for role in touched},
            "ignored": [column.name for column, role in chosen.items() if role == IGNORE],
        }


class ListsForm(Form):
    lists_term = forms.ChoiceField(required=False)
    lists_top = forms.IntegerField(min_value=1, max_value=MOST_TOP, initial=10)

    def prepare(self) -> None:
        records = self.visit.records
        ahead = in_force().terms_after(records.last_finished)
        self.offer("lists_term", ((term, records.transcript.label(term)) for term in ahead), "site.automatic")


class CourseForm(Form):
    """One course of a `plan`'s matrix, with a field for each indicator. Without a `course`, it is a new one."""

    matrix_course = forms.CharField(max_length=100, required=False)
    matrix_name = forms.CharField(max_length=200, required=False)
    matrix_category = forms.CharField(max_length=200, required=False)
    matrix_credits = forms.FloatField(min_value=0, max_value=MOST_CREDITS, required=False)

    def __init__(self, visit: Visit, plan: pl.DataFrame, course: str) -> None:
        self.plan, self.course = plan, course
        self.indicators = plan.unique("indicator", maintain_order=True).select("outcome", "outcome_name", "indicator")
        own = plan.with_columns(text=support_text()).filter(course=course)
        self.before = own.row(0, named=True) if course else {}
        columns = {"course": "course", "name": "course_name", "category": "category", "credits": "credits"}
        initial = {f"matrix_{field}": self.before.get(column) for field, column in columns.items()}
        super().__init__(
            visit, initial=initial | {f"at_{name}": text for name, text in own["indicator", "text"].rows()}
        )

    def prepare(self) -> None:
        self.fields["matrix_course"].disabled = bool(self.course)
        self.fields["matrix_course"].required = self.visit.action == "save"
        self.use_required_attribute = False
        for name in self.indicators["indicator"]:
            box = forms.TextInput({"list": "strengths", "autocomplete": "off"})
            self.fields[f"at_{name}"] = forms.CharField(label=name, required=False, max_length=30, widget=box)

    def clean(self) -> None:
        typed = {name: self.cleaned_data.get(f"at_{name}", "") for name in self.indicators["indicator"]}
        self.supports: dict[str, float] = {}
        for name, text in typed.items():
            if (support := read_support(text)) is None:
                self.refuse(Message("electives.bad_support", place=name, value=text), field=f"at_{name}")
            self.supports[name] = support or 0
        code, given = self.cleaned_data.get("matrix_course"), self.cleaned_data.get
        if not code or self.visit.action != "save":
            return
        known = self.visit.records.transcript
        code, kind = read_course(code, given("matrix_category"), settings_of(self.visit.snapshot), known)
        if not self.course and code in self.plan["course"]:
            self.refuse(Message("electives.course_exists", course=code), field="matrix_course")
        self.details: dict[str, Any] = {
            "course": self.course or code,
            "course_name": given("matrix_name") or None,
            "course_type": kind if "matrix_category" in self.changed_data else self.before.get("course_type"),
            "category": given("matrix_category") or None,
            "credits": given("matrix_credits"),
        }

    @property
    def outcomes(self) -> dict[str, float]:
        """The course's strongest support of each."""
        groups = self.indicators.group_by("outcome").agg("indicator").rows()
        return {outcome: max(self.supports[name] for name in names) for outcome, names in groups}
