"""Store this version's database, backup and model file, which every later version must open.

Run `python -m tests.operation.make_stored` for each release. What a released version has stored is never made again.
"""

import json
import lzma
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import polars as pl

import gradecast
from gradecast.api.samples import write_demo
from gradecast.demo import Size
from gradecast.messages import no_progress
from gradecast.web.launch import open_site
from tests.operation.sites import STORED


def store_site(scratch, folder):
    files = write_demo(scratch, "zh", 1, no_progress, Size(2, 20, 4))
    open_site(scratch / "site", create=True)
    from django.db import connection

    from gradecast.web import demo
    from gradecast.web.backups.writing import back_up
    from gradecast.web.imports.models import Snapshot

    demo.fill(files, "zh", no_progress)
    # As a worker does after ten minutes.
    Snapshot.objects.exclude(pk=Snapshot.latest().pk).update(folder="")
    back_up(folder / "backup.zip")
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(scratch / "copy")])
    # Its files are those in the backup.
    (folder / "gradecast.sqlite3.xz").write_bytes(lzma.compress((scratch / "copy").read_bytes()))


def store_model(folder):
    rows = [(hours, group, 40 + 5 * hours + 9 * (group == "乙")) for hours in range(10) for group in "甲乙" * 3]
    table = pl.DataFrame(rows, ["hours", "group", "mark"], orient="row")
    gradecast.train(table, "mark", model=folder / "network.model", jobs=1)
    asked = pl.DataFrame({"hours": [2.0, 7.5], "group": ["甲", "乙"]})
    answers = gradecast.predict(folder / "network.model", asked).table.select("predicted", "low", "high")
    both = {"asked": asked.to_dict(as_series=False), "answers": answers.to_dict(as_series=False)}
    (folder / "predictions.json").write_text(json.dumps(both, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    target = STORED / version("gradecast")
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    store_model(target)
    with tempfile.TemporaryDirectory() as temporary:
        store_site(Path(temporary), target)
    print(*(f"{path.stat().st_size:>9,} {path.name}" for path in sorted(target.iterdir())), sep="\n")
