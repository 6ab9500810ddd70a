from typing import Any

from django import forms
from django.contrib.auth.password_validation import validate_password
from django.core.validators import DomainNameValidator

from gradecast.intake.account_lists import split_list
from gradecast.web.accounts.models import ADVISERS, STAFF, STUDENT, Account, username_of
from gradecast.web.pages.forms import Form
from gradecast.web.pages.uploads import FileField


class UsernameField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(max_length=100)
        self.widget.attrs |= {"autocomplete": "username", "autocapitalize": "none"}

    def to_python(self, value: Any) -> str:
        return username_of(super().to_python(value) or "")


def password_field(kind: str) -> forms.CharField:
    return forms.CharField(
        strip=False, max_length=200, widget=forms.PasswordInput({"autocomplete": f"{kind}-password"})
    )


class UsernameForm(Form):
    username = UsernameField()


class SignInForm(UsernameForm):
    password = password_field("current")


class PasswordForm(Form):
    new_password = password_field("new")
    repeated = password_field("new")

    def clean(self) -> None:
        given = self.cleaned_data
        if "new_password" not in given:
            return
        try:
            validate_password(
                given["new_password"], Account(username=given.get("username") or self.initial["username"])
            )
        except forms.ValidationError as error:
            self.add_error("new_password", error)
        else:
            if given["new_password"] != given.get("repeated"):
                self.refuse("account.passwords_differ", field="repeated")

    def prepare(self) -> None:
        self.initial = {"username": "", **self.initial}


class ActivationForm(PasswordForm):
    username = UsernameField()
    code = forms.CharField(max_length=40, widget=forms.TextInput({"autocomplete": "one-time-code"}))
    field_order = ("username", "code")


class SetupForm(PasswordForm):
    school = forms.CharField(max_length=100)
    name = forms.CharField(max_length=100)
    username = UsernameField()
    field_order = ("school", "name", "username")


class ChangePasswordForm(PasswordForm):
    password = password_field("current")
    field_order = ("password",)


class SchoolForm(Form):
    school = forms.CharField(max_length=100)
    student_mail_domain = forms.CharField(max_length=100, required=False)

    def clean_student_mail_domain(self) -> str:
        domain: str = self.cleaned_data["student_mail_domain"].lstrip("@＠").lower()
        if domain:
            DomainNameValidator(accept_idna=False)(domain)
        return domain


class AccountListForm(Form):
    account_list = FileField()


class AccountForm(Form):
    """Its initial values are those of the account, if that exists yet."""

    username = UsernameField()
    name = forms.CharField(max_length=100, required=False)
    role = forms.ChoiceField()
    college = forms.ChoiceField(required=False)
    assigned = forms.CharField(max_length=5000, required=False)
    email = forms.EmailField(required=False)
    also_teaches = forms.BooleanField(required=False)
    sees_aid = forms.BooleanField(required=False)

    def prepare(self) -> None:
        colleges = {*self.visit.records.transcript.students["college"].drop_nulls(), self.initial.get("college", "")}
        self.offer("college", ((name, name) for name in sorted(colleges - {""})), "account.whole_school")
        self.offer_codes("role", "account_role", STAFF, None if self.initial else "site.choose")
        self.fields["role"].label = self.visit.words("column.account_role")
        if self.initial:
            del self.fields["username"]
        if self.initial.get("role") == STUDENT:
            self.fields = {name: self.fields[name] for name in ("name", "email")}
        # The one who runs the site cannot step down, so someone always does.
        if self.initial.get("username") == self.visit.account.username:
            self.fields["role"].disabled = self.fields["college"].disabled = True

    def clean_username(self) -> str:
        username: str = self.cleaned_data["username"]
        if Account.objects.filter(username=username).exists():
            raise forms.ValidationError(self.visit.words("account.taken"))
        return username

    def clean_assigned(self) -> list[str]:
        return split_list(self.cleaned_data["assigned"])

    def clean(self) -> None:
        if self.cleaned_data.get("sees_aid") and self.cleaned_data.get("role") not in ADVISERS:
            self.refuse("account.aid_for_advisers", field="sees_aid")
