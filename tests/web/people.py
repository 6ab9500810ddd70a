"""People at their browsers, without the browser: they read pages and fill in the forms that are on them."""

import io
from functools import cached_property
from urllib.parse import urljoin

import lxml.html
import polars as pl
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from gradecast.web.accounts.models import Account
from gradecast.web.accounts.scope import Scope
from gradecast.web.imports.models import Snapshot
from gradecast.web.imports.records import records_of
from gradecast.web.jobs.queue import run_next


def work():
    """Be the worker until nothing waits."""
    while run_next("test"):
        pass


def records():
    return records_of(Snapshot.latest())


def file(name, contents):
    return SimpleUploadedFile(name, contents.encode() if isinstance(contents, str) else contents)


class Page:
    def __init__(self, person, response):
        self.person, self.response, self.status = person, response, response.status_code
        self.path = response.wsgi_request.get_full_path()

    @cached_property
    def tree(self):
        return lxml.html.fromstring(self.response.content.decode())

    @property
    def text(self):
        return " ".join(" ".join(self.tree.xpath("//body//text()[not(ancestor::textarea)]")).split())

    def rows(self, name):
        """The visible rows of a list, each as its cells by column."""
        return [
            {cell.get("class").split()[0][2:]: cell.text_content() for cell in row.xpath("td[@data-heading]")}
            for row in self.tree.xpath(f'//*[@id="list-{name}"]//tbody/tr')
        ]

    def exported(self, name):
        """Every row of a list, by its CSV link."""
        (link,) = self.tree.xpath(f'//*[@id="list-{name}"]//a[text()="CSV"]/@href')
        return pl.read_csv(io.BytesIO(self.person.get(urljoin(self.path, link)).response.content), infer_schema=False)

    def follow(self, text):
        return self.person.get(urljoin(self.path, self.tree.xpath("//a[contains(., $text)]/@href", text=text)[0]))

    def press(self, label, **fields):
        """Submit the form of the button with this label. Only fields that it has can be filled in."""
        (button,) = self.tree.xpath("//button[normalize-space() = $label]", label=label)[:1] or [None]
        assert button is not None, f"no button {label!r} in: {self.text[:1500]}"
        form = next(button.iterancestors("form"))
        assert set(fields) <= set(form.xpath(".//@name")), set(fields) - set(form.xpath(".//@name"))
        values = {}
        for name, value in form.form_values():
            values.setdefault(name, []).append(value)
        values |= fields | ({button.get("name"): button.get("value")} if button.get("name") else {})
        return self.person.post(urljoin(self.path, button.get("formaction") or form.get("action") or ""), **values)

    def finished(self):
        """The page once the worker has done its job."""
        work()
        return self.person.get(self.path)


class Person:
    def __init__(self, account=None, lang="en"):
        self.account, self.client = account, Client(headers={"Accept-Language": {"zh": "zh-CN"}.get(lang, lang)})
        if account:
            self.client.force_login(account, "django.contrib.auth.backends.ModelBackend")

    def get(self, path, follow=True, **query):
        return Page(self, self.client.get(path, query or None, follow=follow))

    def post(self, path, follow=True, **fields):
        return Page(self, self.client.post(path, fields, follow=follow))

    def speaking(self, lang):
        return Person(self.account, lang)

    @property
    def scope(self):
        return Scope(self.account, records())

    def upload(self, kind, *files):
        """Up to the preview."""
        return self.get("/imports/").press("Upload", kind=kind, uploads=list(files)).finished()

    def import_(self, kind, *files):
        return self.upload(kind, *files).press("Confirm the import").finished()


class Cast:
    """The demo's own five, each with a colleague who has other students; a college's office; and nobody.

    `college` is the office of the counsellor's college. `student` is the counsellor's.
    """

    def __init__(self, folder):
        self.folder, students = folder, records().transcript.students
        guests = {account.role: Person(account) for account in Account.objects.filter(email__startswith="demo-")}
        self.office, self.counsellor, self.teacher = guests["office"], guests["counsellor"], guests["teacher"]
        self.student, self.researcher, self.nobody = guests["student"], guests["researcher"], Person()
        self.number, college = self.student.account.username, self.counsellor.account.college
        stranger = students.filter(pl.col("college") != college, "present").row(-1, named=True)
        taught = records().sittings(student=self.number)["teacher"].drop_nulls().unique().to_list()
        others = records().classes.filter(~pl.col("teacher").is_in([*taught, self.teacher.account.name]))

        def person(username, role, **more):
            return Person(Account.objects.create(username=username, role=role, **more))

        self.college = person("college", "office", college=college)
        self.other_college = person("other-college", "office", college=stranger["college"])
        self.other_counsellor = person("c2", "counsellor", name=stranger["counsellor"], college=stranger["college"])
        self.other_teacher = person("t2", "teacher", name=others["teacher"][-1])
        self.other_student = Person(Account.objects.get(username=stranger["student"]))
        self.other_researcher = person("r2", "researcher")

    @property
    def everyone(self):
        return {name: person for name, person in vars(self).items() if isinstance(person, Person)}
