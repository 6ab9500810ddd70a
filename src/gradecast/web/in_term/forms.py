from datetime import date

from django import forms

from gradecast.api.term_uploads import ROLES, Corrections
from gradecast.messages import InputError
from gradecast.records.in_term import EARLY
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.kept import Preview
from gradecast.web.in_term.models import Upload
from gradecast.web.pages.column_menus import ColumnsForm
from gradecast.web.pages.forms import Form, date_field
from gradecast.web.pages.uploads import FilesField
from gradecast.web.pages.visit import Visit


class _Dated(Form):
    def __init__(self, visit: Visit, calendar: Calendar, term: str = "") -> None:
        self.calendar, self.term = calendar, term
        super().__init__(visit, "upload", initial={"exported": calendar.today})

    def clean_exported(self) -> date:
        day: date = self.cleaned_data["exported"]
        start = self.calendar.starts.get(self.term)
        if day > self.calendar.today:
            raise forms.ValidationError(self.visit.words("term.not_yet_exported"))
        if start and day < start - EARLY:
            raise forms.ValidationError(self.visit.words("term.before_the_term", start=str(start)))
        return day


class ClassForm(_Dated):
    exports = FilesField()
    exported = date_field(required=True)


class SchoolForm(_Dated):
    holding = forms.ChoiceField(widget=forms.RadioSelect, initial=Upload.Kind.SCHOOL)
    school_files = FilesField()
    exported = date_field(required=True)
    of_term = forms.ChoiceField(required=False)
    of_course = forms.CharField(max_length=200, required=False)

    def prepare(self) -> None:
        self.offer_codes("holding", "upload_kind", (Upload.Kind.SCHOOL, Upload.Kind.CALENDAR))
        self.offer("of_term", term_choices(self.visit), "term.as_files_say")

    def clean_of_course(self) -> str:
        typed: str = self.cleaned_data["of_course"]
        try:
            return typed and self.visit.records.transcript.find_course(typed)
        except InputError as error:
            raise forms.ValidationError([self.visit.words(problem) for problem in error.problems]) from None


class CorrectionsForm(ColumnsForm):
    """A menu for each column, and for each word that could not be read."""

    is_attendance = forms.BooleanField(required=False)

    def __init__(self, visit: Visit, preview: Preview) -> None:
        self.preview, self.columns = preview, preview.columns
        self.word_fields = {f"word_{number}": word for number, word in enumerate(preview.unknown)}
        super().__init__(visit, "reread", initial={"is_attendance": preview.corrections.attendance})

    def prepare(self) -> None:
        words, meanings = self.visit.words, self.preview.corrections.meanings
        self.add_menus(ROLES, words("site.automatic"))
        for name, word in self.word_fields.items():
            label = words("term.word_means", word=word)
            self.fields[name] = forms.ChoiceField(label=label, required=False, initial=meanings.get(word))
            self.offer_codes(name, "meaning", self.preview.unknown[word], "site.choose")

    @property
    def corrections(self) -> Corrections:
        # A role has one column, and of two choices for it the later stands.
        roles = self.changed_roles
        roles |= {name: role for name, role in self.preview.corrections.roles.items() if name not in roles}
        return Corrections(
            {name: role for name, role in roles.items() if role},
            {word: self.given[name] for name, word in self.word_fields.items() if name in self.given},
            self.cleaned_data["is_attendance"],
        )


class StartForm(Form):
    start_of = forms.ChoiceField()
    first_day = date_field(required=True)

    def prepare(self) -> None:
        self.offer("start_of", term_choices(self.visit))


def term_choices(visit: Visit) -> list[tuple[str, str]]:
    return [(term, visit.records.transcript.label(term)) for term in visit.records.terms["term"].reverse()]
