import json

import polars as pl
from django.db.models import TextField
from django.db.models.functions import Cast
from django.http import HttpResponse

from gradecast.messages import Message
from gradecast.reports.mail import MailServer
from gradecast.reports.report import Table
from gradecast.web.accounts.models import EVERYONE, OFFICE
from gradecast.web.outbox.models import Letter
from gradecast.web.outbox.sending import State, send_again
from gradecast.web.pages.lists import Rows, frame_of
from gradecast.web.pages.visit import Visit, page
from gradecast.web.store import from_json

INBOX_LETTERS, OUTBOX_LETTERS = 100, 3000
TROUBLE = (State.FAILED, State.UNSURE)


@page(*EVERYONE)
def inbox(visit: Visit) -> HttpResponse:
    letters = list(visit.account.letters.order_by("-pk")[:INBOX_LETTERS])
    visit.account.letters.filter(read=False).update(read=True)
    return visit.render("outbox/inbox.html", letters=letters)


@page(OFFICE, post=True)
def outbox(visit: Visit) -> HttpResponse:
    """Every mail that has not gone, and the latest of the others. No link is shown: one may reset a password."""
    visit.require(visit.account.runs_the_site)
    done = Letter.objects.filter(state__in=[State.SENT, State.SITE_ONLY])
    latest = done.order_by("-pk").values("pk")[:OUTBOX_LETTERS]
    letters = (Letter.objects.exclude(pk__in=done) | Letter.objects.filter(pk__in=latest)).order_by("-pk")

    def worded(values: pl.Series, suffix: str = "") -> pl.Series:
        messages = {text: from_json(json.loads(text)) for text in values.drop_nulls().unique() if text != "null"}
        texts = {text: visit.words(Message(m.code + suffix, **m.params)) for text, m in messages.items()}
        return values.replace_strict(texts, default=None, return_dtype=pl.String)

    frame = frame_of(
        letters.annotate(said=Cast("message", TextField()), why=Cast("failure", TextField())),
        id=pl.Int64,
        at=("created", pl.Datetime),
        username=("to__username", pl.String),
        name=("to__name", pl.String),
        subject=("said", pl.String),
        mail=("state", pl.String),
        attempts=pl.Int64,
        why=pl.String,
    )
    frame = frame.with_columns(worded(frame["subject"], "_subject"), worded(frame["why"]))
    trouble = pl.col("mail").is_in([str(state) for state in TROUBLE])
    table = Table("outbox", frame.sort(trouble, descending=True, maintain_order=True), {"mail": "word"})
    rows = Rows(table, frame.columns[1:], filters=("mail",), ticks="id")
    if visit.posted:
        visit.tell("letter.queued", count=send_again(visit.view(rows).picked(visit.request.POST)["id"].to_list()))
        return visit.reload()
    return visit.render("outbox/outbox.html", rows=rows, server=MailServer.from_environment())
