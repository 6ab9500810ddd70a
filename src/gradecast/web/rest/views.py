"""The pages about the API: a person's tokens, and its description."""

import secrets

from django import forms
from django.http import HttpResponse

from gradecast.web.accounts.codes import digest
from gradecast.web.accounts.models import ADVISERS, Token
from gradecast.web.pages.forms import Form
from gradecast.web.pages.visit import Visit, page
from gradecast.web.rest.access import uses_open_to


class TokenForm(Form):
    token_name = forms.CharField(max_length=100)
    uses = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple, initial=["read"])

    def prepare(self) -> None:
        self.offer_codes("uses", "use", uses_open_to(self.visit.account))


@page(*ADVISERS, post=True)
def tokens(visit: Visit) -> HttpResponse:
    """The school's office sees, and can revoke, everyone's."""
    account, form, secret = visit.account, TokenForm(visit, "create"), None
    held = Token.objects.select_related("account") if account.runs_the_site else account.tokens.all()
    if revoked := {f"revoke-{token.pk}": token for token in held}.get(visit.action):
        revoked.delete()
        visit.tell("rest.revoked")
        return visit.reload()
    if form.is_valid():
        secret, given = f"gc{secrets.token_hex(24)}", form.cleaned_data
        account.tokens.create(name=given["token_name"], uses=given["uses"], digest=digest(secret))
    return visit.render("rest/tokens.html", tokens=held.order_by("pk"), form=form, secret=secret)


@page(*ADVISERS)
def description(visit: Visit) -> HttpResponse:
    return visit.render("rest/description.html")
