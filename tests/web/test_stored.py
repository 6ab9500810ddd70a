"""What each released version stored still opens. `tests/operation/make_stored.py` adds a version."""

import json
from urllib.parse import urlsplit

import polars as pl
import pytest
from django.urls import resolve
from polars.testing import assert_frame_equal

import gradecast
from gradecast.web.accounts.models import Account
from gradecast.web.backups.archive import read_archive
from gradecast.web.backups.restoring import put_site
from tests.operation.sites import STORED
from tests.web.people import Person

pytestmark = pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)


def test_its_backup_restores_and_every_kind_of_page_that_links_lead_to_opens(stored, settings):
    settings.DATA_FOLDER.mkdir()
    with read_archive(stored / "backup.zip") as (archive, manifest):
        put_site(archive, manifest, settings.DATA_FOLDER)
    seen = set()
    for account in Account.objects.filter(email__startswith="demo-").order_by("pk"):
        person, waiting = Person(account), ["/"]
        while waiting:
            page = person.get(waiting.pop())
            assert page.status == 200, page.path
            is_page = "html" in page.response["Content-Type"] and not page.response.has_header("Content-Disposition")
            for link in page.tree.xpath('//a[starts-with(@href, "/")]/@href') if is_page else ():
                match = resolve(urlsplit(link).path)
                if (kind := (match.url_name, match.kwargs.get("name"))) not in seen:
                    seen.add(kind)
                    waiting.append(link)
    assert {"student", "case", "stage", "import"} <= {name for name, _ in seen}
    assert Account.objects.create(username="new", role="teacher").pk > manifest.tables["accounts.account"].rows


def test_its_model_predicts_what_it_did(stored):
    asked, answers = map(pl.DataFrame, json.loads((stored / "predictions.json").read_bytes()).values())
    assert_frame_equal(
        gradecast.predict(stored / "network.model", asked).table.select(answers.columns), answers, rel_tol=1e-4
    )
