"""A menu beside each column of an upload, for saying what it is."""

from collections.abc import Iterable, Sequence

from django import forms

from gradecast.intake.column_choices import FoundColumn
from gradecast.web.pages.forms import Form

ENCODINGS = ("utf-8", "gb18030", "big5", "utf-16", "windows-1252")


class ColumnsForm(Form):
    """`column_menus.html` shows it."""

    columns: Sequence[FoundColumn]

    def add_menus(self, roles: Iterable[str], blank: str) -> None:
        choices = [("", blank), *((role, self.visit.words.value("role", role)) for role in roles)]
        for number, column in enumerate(self.columns):
            self.fields[f"column_{number}"] = forms.ChoiceField(
                choices=choices, initial=column.role, required=False, label=column.header or column.name
            )

    def offer_encodings(self) -> None:
        self.offer("encoding", ((name, name.upper()) for name in ENCODINGS), "site.automatic")

    @property
    def chosen_roles(self) -> dict[FoundColumn, str]:
        return {column: self.cleaned_data[f"column_{number}"] for number, column in enumerate(self.columns)}

    @property
    def changed_roles(self) -> dict[str, str]:
        return {column.name: role for column, role in self.chosen_roles.items() if role != column.role}
