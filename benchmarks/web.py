"""The site with a million marks stored: how long each page takes, and an import beside `gradecast clean`.

    python -m benchmarks.web [--programmes 83] [--keep DIR]

It starts a real `gradecast serve` and uses it over HTTP. The school is simulated.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import requests

from benchmarks.timing import command, print_table
from gradecast.demo import DemoFiles, Size, simulate, write_exports

PASSWORD = "a benchmark's password"
IMPORTED_ROWS, REQUESTS = 100_000, 20
GRADECAST = (sys.executable, "-m", "gradecast")


def show(rows: list[dict[str, object]]) -> None:
    print_table(list(rows[0]), [list(row.values()) for row in rows])


class Visitor:
    def __init__(self, base: str) -> None:
        self.base, self.session = base, requests.Session()
        self.session.trust_env = False
        self.session.headers["Accept-Language"] = "zh-CN"

    def get(self, path: str) -> requests.Response:
        answer = self.session.get(path if path.startswith("http") else self.base + path)
        answer.raise_for_status()
        return answer

    def post(self, path: str, files: list | None = None, **fields: str) -> requests.Response:
        if "csrftoken" not in self.session.cookies:
            self.get("/sign-in/")
        fields["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        answer = self.session.post(path if path.startswith("http") else self.base + path, fields, files=files)
        answer.raise_for_status()
        return answer

    def wait(self, page: requests.Response) -> requests.Response:
        """As a browser does: poll the job, then load the page again."""
        if job := re.search(r'id="progress" hx-get="([^"]+)"', page.text):
            while "HX-Refresh" not in self.session.get(self.base + job[1], headers={"HX-Request": "true"}).headers:
                time.sleep(0.4)
        return self.get(page.url)

    def import_(self, kind: str, path: Path) -> None:
        preview = self.wait(self.post("/imports/", [("uploads", (path.name, path.read_bytes()))], kind=kind))
        assert 'value="undo"' in self.wait(self.post(preview.url, action="corrections")).text

    def link(self, path: str, pattern: str) -> str:
        return re.findall(f'href="({pattern})"', self.get(path).text)[0].replace("&amp;", "&")


@contextmanager
def serving(data: Path) -> Iterator[tuple[str, str]]:
    """The site's address, and the link that it printed."""
    arguments = [*GRADECAST, "serve", "--data", str(data), "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            link = re.search(r"(http://[\d.:]+)\S*", server.stderr.readline())
            threading.Thread(target=lambda: sys.stderr.writelines(server.stderr), daemon=True).start()
            yield link[1], link[0]
        finally:
            server.terminate()


def let_in(base: str, data: Path, username: str, *details: str) -> Visitor:
    arguments = [*GRADECAST, "user", username, "--data", str(data), *details]
    code = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.strip()
    visitor = Visitor(base)
    visitor.post("/sign-in/activate/", username=username, code=code, new_password=PASSWORD, repeated=PASSWORD)
    return visitor


def fill(office: Visitor, files: DemoFiles) -> None:
    steps = {
        "import all marks": lambda: office.import_("marks", files.grades),
        "import the register": lambda: office.import_("register", files.register),
        "import the roster": lambda: office.import_("roster", files.roster),
        "forecast": lambda: office.wait(office.post("/forecasts/new/", method="pooled", seed="0")),
        "confirm the regulation": lambda: office.post(
            "/settings/", action=re.search(r"confirm-\w+", office.get("/settings/").text)[0]
        ),
        "make students' accounts": lambda: office.post("/accounts/?students", action="add_students"),
        "issue their codes": lambda: office.post("/accounts/?students", action="codes", every="1"),
        "draw up the drafts": lambda: office.post("/cases/", action="draw_up"),
        "check them": lambda: office.post("/cases/drafts/", action="check", every="1"),
        "issue the yellow ones": lambda: office.post(
            "/cases/drafts/?cases_drafts.by.level=yellow", action="issue", every="1", provisional="1"
        ),
    }
    rows = []
    for name, step in steps.items():
        start = time.perf_counter()
        step()
        rows.append({"step": name, "seconds": round(time.perf_counter() - start, 1)})
    show(rows)


def pages(people: dict[str, Visitor]) -> list[tuple[str, str]]:
    office, run = people["office"], people["office"].link("/", r"/forecasts/\d+/students/").removesuffix("students/")
    stages = ("data", "related", "training", "backtest", "students", "courses", "forecasts", "chart")
    found = [
        ("office", path) for path in ("/accounts/?students", "/imports/", "/settings/access-log/", "/settings/outbox/")
    ]
    found += [("office", office.link("/imports/", r"/imports/\d+/"))]
    for role in ("office", "college", "counsellor"):
        record = people[role].link("/students/", '/students/record/[^"]+')
        paths = [
            "/",
            "/students/",
            "/students/?students.sort=name&students.page=3",
            record,
            "/cases/open/",
            "/cases/drafts/",
        ]
        paths += [people[role].link("/cases/open/", r"/cases/\d+/"), *(f"{run}{stage}/" for stage in stages)]
        paths += [f"{run}forecasts/?forecasts.q=%E6%95%B0%E5%AD%A6&forecasts.sort=name"]
        found += [(role, path) for path in paths]
    return [
        *found,
        ("teacher", "/"),
        ("teacher", people["teacher"].link("/", '/classes/class/[^"]+')),
        ("student", "/"),
    ]


def milliseconds(visitor: Visitor, path: str) -> float:
    start = time.perf_counter()
    visitor.get(path)
    return 1000 * (time.perf_counter() - start)


def time_import(people: dict[str, Visitor], files: DemoFiles, folder: Path, browsed: list[tuple[str, str]]) -> None:
    """Of new students, so that every row is added. The second time, someone is using the site."""
    marks, rows = pl.read_csv(files.grades, infer_schema=False), []
    for browsing in (False, True):
        path, waits, done = folder / "more.csv", [], threading.Event()
        marks.tail(IMPORTED_ROWS).with_columns(pl.nth(1) + f"-{time.time_ns() % 10**6}").write_csv(path)
        clean = min(command("clean", str(path), "-o", str(folder / "clean.csv"))[0] for _ in range(2))

        def browse(waits: list[float] = waits, done: threading.Event = done) -> None:
            while not done.wait(0.1):
                role, page = browsed[len(waits) % len(browsed)]
                waits.append(milliseconds(people[role], page))

        if browsing:
            threading.Thread(target=browse).start()
        start = time.perf_counter()
        people["office"].import_("marks", path)
        seconds = time.perf_counter() - start
        done.set()
        meanwhile = f"{np.median(waits):.0f} ms median, {max(waits):.0f} ms at most" if waits else ""
        figures = {"import, s": round(seconds, 1), "clean, s": round(clean, 1), "ratio": round(seconds / clean, 1)}
        rows.append({**figures, "pages meanwhile": meanwhile})
    show(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programmes", type=int, default=83, help="83 give a million marks")
    parser.add_argument("--keep", type=Path, help="keep the site in this folder, and use it again")
    parser.add_argument("--pages-only", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = given.keep or Path(scratch)
        data, files, new = folder / "site", DemoFiles.inside(folder), not (folder / "site").exists()
        if new:
            folder.mkdir(exist_ok=True)
            write_exports(simulate(Size(given.programmes, 25, 10), "zh", 7), folder, "zh")
        roster, register = (pl.read_csv(path, infer_schema=False) for path in (files.roster, files.register))
        student = register.filter(pl.col("学号") == roster["学号"][len(roster) // 2]).row(0, named=True)
        with serving(data) as (base, _):
            people = {"office": let_in(base, data, "office", "--role", "office")}
            if new:
                fill(people["office"], files)
            college = ("--college", student["学院"])
            people |= {
                "college": let_in(base, data, "college", "--role", "office", *college),
                "counsellor": let_in(base, data, "c", "--role", "counsellor", "--name", student["辅导员"], *college),
                "teacher": let_in(base, data, "t", "--role", "teacher", "--name", roster["任课教师"].mode().sort()[0]),
                "student": let_in(base, data, student["学号"]),
            }
            rows, browsed = [], pages(people)
            for role, path in browsed:
                times = [milliseconds(people[role], path) for _ in range(REQUESTS)]
                figures = {"first": times[0], "median": np.median(times), "95%": np.percentile(times, 95)}
                rows.append({"role": role, "page": path[:60], **{name: round(ms) for name, ms in figures.items()}})
            show(sorted(rows, key=lambda row: -row["95%"]))
            if not given.pages_only:
                time_import(people, files, folder, browsed)


if __name__ == "__main__":
    main()
