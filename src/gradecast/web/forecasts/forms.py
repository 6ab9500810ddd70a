import polars as pl
from django import forms

from gradecast.forecasting.course_net_replay import COURSE_NET
from gradecast.forecasting.pooled import POOLED
from gradecast.messages import InputError
from gradecast.records.terms import next_term
from gradecast.web.pages.forms import Form


class RunForm(Form):
    forecast_term = forms.ChoiceField(required=False)
    college = forms.ChoiceField(required=False)
    cohort = forms.ChoiceField(required=False)
    course = forms.CharField(max_length=200, required=False, widget=forms.TextInput({"list": "courses"}))
    method = forms.ChoiceField(widget=forms.RadioSelect, initial=POOLED)
    seed = forms.IntegerField(min_value=0, max_value=10**9, initial=0)

    def prepare(self) -> None:
        records, students = self.visit.records, self.visit.scope.students.filter(pl.col("present").fill_null(True))
        terms = sorted({*records.terms["term"][1:], next_term(records.last_finished or records.terms["term"][0])})
        self.offer("forecast_term", ((term, records.transcript.label(term)) for term in terms[::-1]), "run.coming_term")
        for name in ("college", "cohort"):
            values = students[name].drop_nulls().unique().sort()
            self.offer(name, zip(values, values, strict=True), "site.all")
            if len(values) < 2:
                del self.fields[name]
        self.offer_codes("method", "method", (POOLED, COURSE_NET))

    def clean_course(self) -> str:
        transcript, typed = self.visit.records.transcript, self.cleaned_data["course"]
        offered = dict(zip(self.courses, transcript.courses["course"], strict=True))
        try:
            return typed and (offered.get(typed) or transcript.find_course(typed))
        except InputError as error:
            raise forms.ValidationError([self.visit.words(problem) for problem in error.problems]) from None

    @property
    def courses(self) -> list[str]:
        """What the course field suggests."""
        courses = self.visit.records.transcript.courses
        name = pl.when(pl.col("course_name") != pl.col("course")).then("course_name")
        return courses.select(pl.concat_str("course", name, separator=" ", ignore_nulls=True)).to_series().to_list()
