import os
import shutil

import pytest
from django.apps import apps
from django.conf import settings as django_settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.test import override_settings
from django.utils import translation
from playwright.sync_api import sync_playwright

from gradecast.api.samples import write_demo
from gradecast.demo import Size
from gradecast.messages import no_progress
from gradecast.web import demo
from gradecast.web.accounts.models import Account, School
from tests.web.people import Cast, Person


@pytest.fixture(autouse=True)
def _own_site(transactional_db, settings, tmp_path, monkeypatch):
    """An empty database and data folder, no mail server, and no waiting for the disk."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    settings.DATA_FOLDER = tmp_path / "data"
    monkeypatch.delenv("GRADECAST_SMTP", raising=False)
    yield
    translation.deactivate()


@pytest.fixture
def office():
    """The one account of a site with nothing in it."""
    School(pk=1, name="Test University").save()
    return Person(Account.objects.create(username="office", name="Office", role="office"))


def _models():
    return [model for model in apps.get_models() if model.__module__.startswith("gradecast.")]


@pytest.fixture(scope="session")
def demo_site(django_db_setup, django_db_blocker, tmp_path_factory):
    """A small demo, built once: its folder of exports and data, and its rows."""
    folder = tmp_path_factory.mktemp("demo-site")
    files = write_demo(folder, "en", 1, no_progress, Size(4, 30, 5))
    with django_db_blocker.unblock(), override_settings(DATA_FOLDER=folder / "data"):
        School(pk=1).save()
        demo.fill(files, "en", no_progress)
        rows = {model: list(model.objects.values()) for model in _models()}
        call_command("flush", interactive=False, verbosity=0)
    return folder, rows


@pytest.fixture
def cast(demo_site, _own_site):
    """A fresh copy of the demo, and its people."""
    folder, rows = demo_site
    shutil.copytree(folder / "data", django_settings.DATA_FOLDER)
    with transaction.atomic(), connection.cursor() as cursor:
        for model, values in rows.items():
            model.objects.bulk_create(model(**row) for row in values)
        for statement in connection.ops.sequence_reset_sql(no_style(), list(rows)):
            cursor.execute(statement)
    return Cast(folder)


@pytest.fixture(scope="module")
def browser():
    # Playwright runs an event loop, inside which Django would otherwise refuse to query.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
