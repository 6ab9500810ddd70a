"""How quickly the pages on electives answer, at the large simulated university."""

import os
import statistics
import tempfile
import time
from pathlib import Path

import django

from benchmarks.elective_speed import write
from benchmarks.timing import print_table

REPEATS = 5


def measure(folder: Path) -> list[list[object]]:
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.core.management import call_command
    from django.test import Client

    from gradecast.web.accounts.models import Account, School
    from gradecast.web.demo import import_now
    from gradecast.web.electives.demo import fill
    from gradecast.web.electives.models import StudyPlan

    call_command("migrate", verbosity=0)
    School(pk=1, name="Simulated").save()
    office = Account.objects.create(username="office", role="office")
    for kind, path in zip(("marks", "register"), write(folder), strict=False):
        import_now(kind, [SimpleUploadedFile(path.name, path.read_bytes())], office)
    start = time.process_time()
    fill(folder, "zh")
    rows: list[list[object]] = [
        ["Reading the tables, lists and ratings", f"{1000 * (time.process_time() - start):,.0f}"]
    ]
    number = StudyPlan.objects.earliest("student").student
    pages = ("", "students/", f"students/{number}/", "matrix/", "matrix/course/", "gaps/", "ratings/", "tables/")
    visits = [
        (Account.objects.create(username=number, role="student"), ""),
        *((office, page) for page in (*pages, "tables/2/")),
    ]
    for account, page in visits:
        client, times = Client(headers={"Host": "127.0.0.1"}), []
        client.force_login(account, "django.contrib.auth.backends.ModelBackend")
        for _ in range(REPEATS):
            start = time.process_time()
            assert client.get(f"/electives/{page}").status_code == 200
            times.append(1000 * (time.process_time() - start))
        rows.append([f"{account.role}: /electives/{page}", f"{times[0]:.0f}", f"{statistics.median(times):.0f}"])
    rows[0].append("")
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "secret-key").write_text(os.urandom(32).hex())
        os.environ |= {"GRADECAST_DATA": scratch, "DJANGO_SETTINGS_MODULE": "gradecast.web.settings"}
        os.environ.pop("DATABASE_URL", None)
        django.setup()
        print_table(["Page", "First, CPU ms", "Median, CPU ms"], measure(Path(scratch, "exports")))
