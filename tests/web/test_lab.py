import io
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

import gradecast
from gradecast.web.accounts.models import Account
from gradecast.web.jobs import queue
from gradecast.web.jobs.models import Job
from gradecast.web.lab.models import Sheet
from gradecast.web.lab.tasks import clear_old_uploads
from tests.web.people import Person, file


@pytest.fixture
def sheet():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"hours": rng.uniform(0, 9, 120).round(1), "group": rng.choice(["a", "b"], 120)})
    table = table.with_columns(final=(pl.col("hours") ** 2 + rng.normal(0, 2, 120)).round(1))
    table.with_columns(band=pl.when(pl.col("hours") > 4).then(pl.lit("high")).otherwise(pl.lit("low"))).write_csv(
        "t.csv"
    )
    researcher = Person(Account.objects.create(username="r", role="researcher"))
    return researcher.get("/").press("Upload", table=file("t.csv", Path("t.csv").read_bytes())).finished()


@pytest.mark.parametrize("options", [{"target": "final"}, {"target": "band", "hidden": "3", "trainer": "trainscg"}])
def test_the_page_gives_the_commands_report_model_and_predictions(sheet, options):
    inputs = ["hours", "group"]
    page, expected = (
        sheet.press("Train", inputs=inputs, **options).finished(),
        gradecast.train("t.csv", inputs=inputs, **options),
    )
    expected.save("report.html")
    assert page.follow("Download the report").response.content == Path("report.html").read_bytes()
    Path("own.model").write_bytes(page.follow("Download the model").response.content)
    Path("new.csv").write_text("hours,group\n2,a\n8,b\n")
    predicted = page.press("Predict for new rows", table=file("new.csv", Path("new.csv").read_bytes())).finished()
    ours = pl.read_csv(io.BytesIO(predicted.person.get(predicted.path, download="csv").response.content))
    assert ours["predicted"].to_list() == pytest.approx(
        gradecast.predict("own.model", "new.csv").table["predicted"].to_list()
    )


def test_a_sweep_is_the_commands_and_has_no_model_to_download(sheet):
    options = {"target": "final", "hidden": "2,3", "transfers": "tansig", "epochs": 5}
    page = sheet.press("Train", command="sweep", **options).finished()
    expected = gradecast.sweep("t.csv", jobs=1, **options).table.filter("chosen")["candidate"].to_list()
    assert [row["candidate"] for row in page.rows("candidates") if row["chosen"]] == expected
    assert "Download the model" not in page.text


def test_training_is_watched_as_a_falling_curve(sheet, monkeypatch):
    monkeypatch.setattr(queue, "REPORT_SECONDS", 0)
    sheet.press("Train", target="final", hidden="3", trainer="traingdx", epochs="30").finished()
    Job.objects.update(state="running")
    job = Job.objects.latest("pk")
    heights = [
        float(point.split(",")[1]) for point in sheet.person.get(f"/jobs/{job.pk}/").tree.xpath("//@points")[0].split()
    ]
    assert (len(heights), heights[0] < heights[-1]) == (31, True)


def test_a_bad_option_is_named_as_its_field_is_and_the_choices_are_offered_again(sheet):
    failed = sheet.press("Train", target="final", hidden="many").finished()
    assert "--hidden takes numbers" in failed.text
    again = failed.follow("Back")
    assert "Hidden units (--hidden)" in again.text
    assert again.tree.xpath("//input[@name='hidden']/@value") == ["many"]


def test_the_upload_goes_after_a_day_and_the_model_stays(sheet):
    page = sheet.press("Train", target="final", hidden="2").finished()
    Sheet.objects.update(created=timezone.now() - timedelta(days=1, seconds=1))
    clear_old_uploads()
    assert "Upload this one again" in sheet.person.get(sheet.path).text
    assert page.follow("Download the model").status == 200
