"""A menu beside each column of an upload, for saying what it is."""

from collections.abc import Iterable, Sequence

from django import forms

from gradecast.intake.column_choices import FoundColumn
from gradecast.web.pages.forms import Form


class ColumnsForm(Form):
    """`column_menus.html` shows it."""

    columns: Sequence[FoundColumn]

    def add_menus(self, roles: Iterable[str], blank: str) -> None:
        choices = [("", blank), *((role, self.visit.words.value("role", role)) for role in roles)]
        for number, column in enumerate(self.columns):
            self.fields[f"column_{number}"] = forms.ChoiceField(
                choices=choices, initial=column.role, required=False, label=column.header or column.name
            )

    @property
    def changed_roles(self) -> dict[str, str]:
        chosen = {column: self.cleaned_data[f"column_{number}"] for number, column in enumerate(self.columns)}
        return {column.name: role for column, role in chosen.items() if role != column.role}
