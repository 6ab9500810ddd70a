"""Five million marks beside a tenth of that, by command and on a real site; then twenty people on that site.

python -m benchmarks.university [--programmes 140]

The school is simulated.
"""

import argparse
import random
import re
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import polars as pl

from benchmarks.site import Site, Visitor, serving
from benchmarks.timing import Cost, command, in_child, print_table
from gradecast.demo import DemoFiles, Size, simulate, write_exports

INTAKE, COHORTS = 90, 9
IMPORTED_ROWS = 100_000
CROWD = {"office": 2, "college": 2, "counsellor": 8, "teacher": 4, "student": 4}
CROWD_SECONDS = 30
STAGES = ("data", "related", "training", "backtest", "students", "courses", "forecasts", "chart")
Person = tuple[str, Visitor, list[str]]


def write_school(folder: Path, programmes: int) -> None:
    folder.mkdir()
    write_exports(simulate(Size(programmes, INTAKE, COHORTS), "zh", 1), folder, "zh")


def commands(files: DemoFiles) -> dict[str, Cost]:
    out = ("-o", files.grades.with_name("out.csv"))
    known = (files.grades, "--register", files.register, *out)
    return {
        "`clean`": command("clean", files.grades, *out),
        "`standing`": command("standing", *known),
        "`forecast`": command("forecast", *known, "--roster", files.roster),
    }


def site_jobs(site: Site, office: Visitor, files: DemoFiles) -> dict[str, Cost]:
    def warn() -> None:
        office.post("/settings/", action=re.search(r"confirm-\w+", office.get("/settings/").text)[0])
        office.post("/cases/", action="draw_up")
        office.post("/cases/drafts/", action="check", every="1")
        office.post("/cases/drafts/?cases_drafts.by.level=yellow", action="issue", every="1", provisional="1")

    steps = {
        "import the marks, with standing": lambda: office.import_("marks", files.grades),
        "import the register": lambda: office.import_("register", files.register),
        "import the roster": lambda: office.import_("roster", files.roster),
        "forecast": lambda: office.wait(office.post("/forecasts/new/", method="pooled", seed="0")),
        "make the students' accounts": lambda: office.post("/accounts/?students", action="add_students"),
        "draw up, check and issue warnings": warn,
    }
    return {f"Site: {name}": site.cost(step) for name, step in steps.items()}


def gather_crowd(site: Site, office: Visitor, files: DemoFiles) -> list[Person]:
    """Each person's role, session and pages."""
    roster, register = (pl.read_csv(path, infer_schema=False) for path in (files.roster, files.register))
    taking = roster.sample(1000, seed=0).join(register, on="学号", maintain_order="left")
    rows, crowd = (
        taking.filter(pl.col("学院").is_first_distinct(), pl.col("任课教师").is_first_distinct()).iter_rows(named=True),
        [],
    )
    run = office.links("/", r"/forecasts/\d+/students/")[0].removesuffix("students/")
    for number, role in enumerate(role for role, count in CROWD.items() for _ in range(count)):
        row = next(rows)
        account = {
            "office": ("--role", "office"),
            "college": ("--role", "office", "--college", row["学院"]),
            "counsellor": ("--role", "counsellor", "--name", row["辅导员"], "--college", row["学院"]),
            "teacher": ("--role", "teacher", "--name", row["任课教师"]),
            "student": (),
        }[role]
        visitor, pages = site.let_in(row["学号"] if role == "student" else f"u{number}", *account), ["/"]
        if role == "teacher":
            pages += visitor.links("/", '/classes/class/[^"]+')[:3]
        elif role != "student":
            pages += ["/students/", "/students/?students.sort=name&students.page=3", "/cases/open/", "/cases/drafts/"]
            pages += visitor.links("/students/", '/students/record/[^"]+')[:10:2]
            pages += visitor.links("/cases/open/", r"/cases/\d+/")[:1]
            pages += [f"{run}{stage}/" for stage in STAGES]
            pages += [f"{run}forecasts/?forecasts.q=%E6%95%B0%E5%AD%A6&forecasts.sort=name"]
        if role == "office":
            pages += ["/accounts/?students", "/imports/", "/settings/access-log/", "/settings/outbox/"]
        crowd.append((role, visitor, pages))
    return crowd


def browse(crowd: list[Person], pause: float, meanwhile: Callable[[], object]) -> dict[str, list[float]]:
    """The milliseconds that each page took. Each person opens one at random, and reads it for about `pause` seconds."""
    waits, done = defaultdict(list), Event()

    def use(seed: int) -> None:
        (role, visitor, pages), rng = crowd[seed], random.Random(seed)
        while not done.wait(pause * rng.expovariate(1)):
            page, start = rng.choice(pages), time.perf_counter()
            visitor.get(page)
            waits[f"{role}: {re.sub(r'(record|class)/.+|[0-9]+/|=.*', '…', page)}"].append(
                1000 * (time.perf_counter() - start)
            )

    with ThreadPoolExecutor(len(crowd)) as pool:
        people = pool.map(use, range(len(crowd)))
        try:
            meanwhile()
        finally:
            done.set()
        list(people)
    return waits


def pages(site: Site, office: Visitor, files: DemoFiles) -> None:
    crowd, more = gather_crowd(site, office, files), files.grades.with_name("more.csv")
    # Of new students, so that every row is added.
    pl.read_csv(files.grades, infer_schema=False, n_rows=IMPORTED_ROWS).with_columns(pl.nth(1) + "-2").write_csv(more)
    rounds = {
        "A page every 3 s": browse(crowd, 3, lambda: time.sleep(2 * CROWD_SECONDS)),
        "A page every second": browse(crowd, 1, lambda: time.sleep(CROWD_SECONDS)),
        "No pause at all": browse(crowd, 0, lambda: time.sleep(CROWD_SECONDS / 2)),
        f"A page every 3 s, while {IMPORTED_ROWS:,} marks are imported": browse(
            crowd, 3, lambda: office.import_("marks", more)
        ),
    }
    rows = []
    for name, waits in rounds.items():
        every = np.concatenate(list(waits.values()))
        rows.append([name, len(every), *np.percentile(every, [50, 95, 100]).astype(int)])
    print_table([f"{len(crowd)} people", "Pages", "Median, ms", "95th percentile", "Longest"], rows)
    slowest = sorted((int(np.median(times)), page) for page, times in rounds["A page every second"].items())
    print_table(["Median, ms", "Slowest pages"], slowest[:-9:-1])


def measure(
    folder: Path, programmes: int, then: Callable[[Site, Visitor, DemoFiles], None] | None = None
) -> dict[str, Cost]:
    in_child(write_school, folder, programmes)
    files = DemoFiles.inside(folder)
    costs = commands(files)
    with serving(folder / "site") as site:
        office = site.let_in("office", "--role", "office")
        costs |= site_jobs(site, office, files)
        if then:
            then(site, office, files)
    return costs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programmes", type=int, default=140)
    size = parser.parse_args().programmes
    with tempfile.TemporaryDirectory() as scratch:
        tenth, whole = measure(Path(scratch, "tenth"), size // 10), measure(Path(scratch, "whole"), size, pages)
    ratios = [[job, tenth[job], cost, f"{cost.seconds / tenth[job].seconds:.1f}×"] for job, cost in whole.items()]
    print_table(["Job", "A tenth", "All", "Ratio"], ratios)
