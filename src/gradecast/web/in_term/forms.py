from datetime import date

from django import forms

from gradecast.messages import InputError
from gradecast.records.in_term import EARLY
from gradecast.web.in_term.calendar import Calendar
from gradecast.web.in_term.models import Upload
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


class StartForm(Form):
    start_of = forms.ChoiceField()
    first_day = date_field(required=True)

    def prepare(self) -> None:
        self.offer("start_of", term_choices(self.visit))


def term_choices(visit: Visit) -> list[tuple[str, str]]:
    return [(term, visit.records.transcript.label(term)) for term in visit.records.terms["term"].reverse()]
