"""Forms worded from the catalogue."""

from collections.abc import Iterable
from typing import Any

from django import forms

from gradecast.messages import Message, has_wording
from gradecast.web.pages.visit import Visit


class Form(forms.Form):
    """The field `x` is labelled by `field.x`, and explained by `field.x_help` if there is one.

    It is bound when the visit is a post, or, given an `action`, a post of that action.
    """

    def __init__(self, visit: Visit, action: str | None = None, **given: Any) -> None:
        request, self.visit = visit.request, visit
        if visit.posted and action in (None, visit.action):
            given |= {"data": request.POST, "files": request.FILES}
        super().__init__(label_suffix="", **given)
        self.prepare()
        for name, field in self.fields.items():
            field.label = field.label or visit.words(f"field.{name}")
            if has_wording(f"field.{name}_help"):
                field.help_text = visit.words(f"field.{name}_help")

    def prepare(self) -> None:
        """Add, remove or fill fields for this visit."""

    def offer(self, name: str, choices: Iterable[tuple[str, str]], blank: str | None = None) -> None:
        """`blank` is the code of the wording for choosing nothing."""
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = [*([("", self.visit.words(blank))] if blank else []), *choices]

    def offer_codes(self, name: str, column: str, codes: Iterable[str], blank: str | None = None) -> None:
        self.offer(name, ((code, self.visit.words.value(column, code)) for code in codes), blank)

    def refuse(self, *problems: Message | str, field: str | None = None) -> None:
        for problem in problems:
            self.add_error(field, self.visit.words(problem))

    @property
    def given(self) -> dict[str, Any]:
        """The fields that were filled in."""
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "", [])}


def long_text(required: bool = False, most: int = 5000, rows: int = 3) -> forms.CharField:
    return forms.CharField(required=required, max_length=most, widget=forms.Textarea({"rows": rows}))


def date_field(required: bool = False) -> forms.DateField:
    return forms.DateField(required=required, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))
