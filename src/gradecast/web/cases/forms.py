from datetime import date

from django import forms
from django.utils import timezone

from gradecast.web.cases.models import Contact
from gradecast.web.pages.forms import Form, date_field, long_text

EARLIEST, LATEST = date(2000, 1, 1), date(2100, 1, 1)


class ContactForm(Form):
    day = date_field(required=True)
    way = forms.ChoiceField(widget=forms.RadioSelect, initial=Contact.WAYS[0])
    causes = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, required=False)
    notes = long_text(required=True)
    plan = long_text()
    follow_up = date_field()

    def prepare(self) -> None:
        self.fields["day"].initial = timezone.localdate()
        self.offer_codes("way", "way", Contact.WAYS)
        self.offer_codes("causes", "cause", Contact.CAUSES)

    def clean(self) -> None:
        day, follow_up = self.cleaned_data.get("day"), self.cleaned_data.get("follow_up")
        if day and not EARLIEST <= day <= timezone.localdate():
            self.refuse("case.bad_day", field="day")
        if day and follow_up and not day < follow_up < LATEST:
            self.refuse("case.bad_follow_up", field="follow_up")


class ReleaseForm(Form):
    release_note = long_text(most=1000, rows=2)
