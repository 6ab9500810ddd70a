"""A rush of students answering at a real `gradecast serve`, on the default SQLite set-up. All of it is simulated."""

import argparse
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.timing import best_of, print_table
from gradecast.web.launch import open_site

STUDENTS, ANSWERING, CLASS_SIZE, COURSES, AT_ONCE = 20_000, 2_000, 50, 5, 50


def number(student: int) -> str:
    return f"2026{student:05}"


def build(data: Path) -> tuple[dict[int, str], dict[str, str]]:
    """A school with a round open in every class. Gives the first course's links by class, and sessions by username."""
    open_site(data, create=True)
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.db import transaction
    from django.test import Client
    from django.utils import timezone

    from gradecast.web.accounts.models import Account
    from gradecast.web.demo import import_now
    from gradecast.web.feedback import rounds
    from gradecast.web.feedback.classes import as_rows, roster_of
    from gradecast.web.imports.models import Snapshot

    office = Account.objects.create(username="office", role="office")
    marks = ["student,course,term,grade", *(f"{number(n)},Algebra,2025-2,{60 + n % 40}" for n in range(STUDENTS))]
    places = ((n, course, n // CLASS_SIZE) for n in range(STUDENTS) for course in range(COURSES))
    roster = ["student,course,term,section,teacher", *(f"{number(n)},C{c},2026-1,S{s},T{s}" for n, c, s in places)]
    for kind, lines in (("marks", marks), ("roster", roster)):
        import_now(kind, [SimpleUploadedFile(f"simulated-{kind}.csv", "\n".join(lines).encode())], office)
    Account.objects.bulk_create(Account(username=number(n), role="student") for n in range(ANSWERING))
    Account.objects.bulk_create(Account(username=f"t{n}", role="teacher") for n in range(STUDENTS // CLASS_SIZE))
    now, sessions = timezone.now(), {}
    made = rounds.plan(as_rows(roster_of(Snapshot.latest()).classes), [(now, now + timedelta(hours=1))])
    with transaction.atomic():
        for account in Account.objects.exclude(role="teacher") | Account.objects.filter(username="t0"):
            (client := Client()).force_login(account, "django.contrib.auth.backends.ModelBackend")
            sessions[account.username] = client.cookies["gradecast"].value
    return {int(r.taught.section[1:]): f"/lessons/a/{r.token}/" for r in made if r.taught.course == "C0"}, sessions


def fetch(port: int, session: str, path: str, posted: dict[str, object] | None = None) -> str:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    headers = {"Cookie": f"gradecast={session}; csrftoken={'a' * 32}", "Accept-Language": "en"}
    headers["Content-Type"] = "application/x-www-form-urlencoded"
    connection.request("POST" if posted else "GET", path, posted and urlencode(posted), headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return text if response.status == 200 else ""


def cpu_seconds(pid: int) -> float:
    """Needs Linux."""
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13])) / 100


def measure(port: int, pid: int, links: dict[int, str], sessions: dict[str, str]) -> None:
    from gradecast.web.feedback import rounds
    from gradecast.web.feedback.models import Answers, Edition, Round
    from gradecast.web.jobs.queue import run_next

    form, rng = Edition.current().form, random.Random(0)
    sheets = [[rng.choice(form.choices) for _ in form.items] for _ in range(ANSWERING)]

    def answer(student: int) -> tuple[bool, float]:
        session, link = sessions[number(student)], links[student // CLASS_SIZE]
        token = re.findall('name="csrfmiddlewaretoken" value="(.+?)"', fetch(port, session, link))
        scores = {f"score_{item.code}": score for item, score in zip(form.items, sheets[student], strict=True)}
        start = time.perf_counter()
        page = fetch(port, session, link, {"csrfmiddlewaretoken": "".join(token[:1]), **scores})
        return "Your answer is in" in page, time.perf_counter() - start

    start, used = time.perf_counter(), cpu_seconds(pid)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        thanked, waits = zip(*pool.map(answer, rng.sample(range(ANSWERING), ANSWERING)), strict=True)
    rush = [f"{time.perf_counter() - start:.1f}", f"{cpu_seconds(pid) - used:.1f}", f"{max(waits):.1f}"]

    print(f"Answered in {rush[0]} s. The machine's load average was {os.getloadavg()[0]:.1f}.\n", flush=True)

    def close_all() -> None:
        Round.objects.update(closes=Round.objects.earliest("opens").opens + timedelta(seconds=1))
        rounds.close_due()
        while run_next("benchmark"):
            pass

    closing = best_of(1, close_all)
    kept = Counter((a.round.token, *sheet[1:]) for a in Answers.objects.select_related("round") for sheet in a.sheets)
    sent = Counter((links[n // CLASS_SIZE].split("/")[-2], *sheet) for n, sheet in enumerate(sheets))
    print_table(
        ["Answers", "Seconds", "Server's CPU seconds", "Longest wait, seconds", "Errors", "Lost", "Counted twice"],
        [[ANSWERING, *rush, thanked.count(False), (sent - kept).total(), (kept - sent).total()]],
    )
    print(f"Closing and analysing {Round.objects.exclude(folder='').count()} rounds: {closing:.1f} CPU seconds\n")
    results = f"/lessons/{Round.objects.get(taught__course='C0', taught__teacher='T0').pk}/"
    pages = [(who, "/lessons/") for who in ("office", "t0", number(0))]
    rows = []
    for who, path in (*pages, ("office", "/lessons/schedule/"), ("t0", results)):
        assert fetch(port, sessions[who], path)
        used = cpu_seconds(pid)
        for _ in range(5):
            fetch(port, sessions[who], path)
        rows.append([who, path, round((cpu_seconds(pid) - used) * 200)])
    print_table(["As", "Page", "Server's CPU milliseconds"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000)
    port = parser.parse_args().port
    with tempfile.TemporaryDirectory() as folder:
        links, sessions = build(Path(folder))
        # The worker's part is done and timed here.
        line = [sys.executable, "-m", "gradecast", "serve", "--data", folder, "--port", str(port), "--workers", "0"]
        with subprocess.Popen([*line, "--lang", "en"], stderr=subprocess.PIPE, text=True) as server:
            try:
                if "running" not in (said := server.stderr.readline()):
                    sys.exit(said)
                measure(port, server.pid, links, sessions)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
