"""Every job from end to end, by command, from Python and on the site, on a small and a large simulated school.

python -m benchmarks.jobs [forecast train ...]
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gradecast
from benchmarks.net_scale import table
from benchmarks.site import Visitor, serving
from benchmarks.timing import Cost, best_of, command, in_child, print_table
from gradecast.demo import DemoFiles, DemoTermFiles, Size, simulate, write_exports, write_term_files
from gradecast.demo.electives import ElectiveFiles, write_electives
from gradecast.demo.responses import simulate_responses

# The large school has a million marks, and the small one a tenth of everything.
PROGRAMMES = {"small": 8, "large": 83}
CLASSES_EACH, TABLE_ROWS_EACH = 24, 1200


class Job(NamedTuple):
    function: str
    files: list[Path]
    options: dict[str, object]
    form: str = ".csv"


def write_inputs(folder: Path, programmes: int) -> None:
    folder.mkdir()
    university = simulate(Size(programmes, 25, 10), "zh", 1)
    write_exports(university, folder, "zh")
    write_term_files(university, folder, "zh", 1)
    write_electives(university, folder, "zh")
    responses = simulate_responses([30] * CLASSES_EACH * programmes, 16, 0)
    responses.drop("planted", "met").write_csv(folder / "responses.csv")
    table(TABLE_ROWS_EACH * programmes).write_csv(folder / "table.csv", float_precision=3)
    for path in sorted(folder.glob("*.csv")):
        with path.open("rb") as file:
            print(f"{folder.name}: {path.name} has {sum(1 for _ in file) - 1:,} rows", file=sys.stderr)


def jobs_in(folder: Path) -> dict[str, Job]:
    files, term, plans = (kind.inside(folder) for kind in (DemoFiles, DemoTermFiles, ElectiveFiles))
    grades, known = [files.grades], {"register": files.register}
    coming = known | {"roster": files.roster}
    so_far = {"calendar": files.calendar, "week": 8}
    electives = known | {"matrix": plans.matrix, "offered": plans.offered}
    return {
        "clean": Job("clean", grades, {}),
        "standing": Job("standing", grades, known, ".xlsx"),
        "forecast": Job("forecast", grades, coming, ".html"),
        "forecast, to Excel": Job("forecast", grades, coming, ".xlsx"),
        "forecast, in week 8": Job("forecast", grades, coming | so_far | {"coursework": term.coursework}),
        "backtest": Job("backtest", grades, known, ".html"),
        "related": Job("related", grades, {"course": "MA201"}),
        "surprises": Job("surprises", grades, known | {"term": "2025-2"}),
        "rules": Job("association_rules", grades, {"then": "MA201"}),
        "behaviour": Job("profile_learners", [term.activity], so_far),
        "recommend": Job("recommend", grades, electives),
        "rate-courses": Job("rate_courses", grades, electives),
        "feedback": Job("evaluate_lessons", [folder / "responses.csv"], {}),
        "train": Job("train", [folder / "table.csv"], {"target": "y", "model": folder / "table.model"}, ".html"),
        "predict": Job("predict", [folder / "table.model", folder / "table.csv"], {}),
    }


def by_command(name: str, job: Job, out: Path) -> Cost:
    options = (word for option, value in job.options.items() for word in (f"--{option}", value))
    return command(name.partition(",")[0], *job.files, *options, "-o", out)


def from_python(job: Job, out: Path) -> Cost:
    """In a program that has imported Gradecast already."""
    function = getattr(gradecast, job.function)
    seconds = best_of(1, lambda: function(*job.files, **job.options).save(out), time.perf_counter)
    return Cost(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)


def site_steps(office: Visitor, folder: Path) -> dict[str, Callable[[], object]]:
    """In order, each from the click to the finished page. One without a job's name only prepares for the next."""
    files, lab, upload = DemoFiles.inside(folder), [], {"table": folder / "table.csv"}

    def train() -> None:
        sheet = office.wait(office.post("/lab/", upload))
        lab.append(office.wait(office.post(sheet.url, target="y", command="train")).url)

    return {
        "clean": lambda: office.import_("marks", files.grades),
        "the register": lambda: office.import_("register", files.register),
        "the roster": lambda: office.import_("roster", files.roster),
        "standing": lambda: office.get("/students/?students.export=xlsx"),
        "forecast": lambda: office.wait(office.post("/forecasts/new/", method="pooled", seed="0")),
        "forecast, to Excel": lambda: office.get("/forecasts/1/forecasts/?forecasts.export=xlsx"),
        "recommend": lambda: office.wait(office.post("/electives/", lists_top="10")),
        "train": train,
        "predict": lambda: office.wait(office.post(lab[0], upload, action="predict")),
    }


def measure(folder: Path, size: str, wanted: list[str]) -> dict[str, list[object]]:
    in_child(write_inputs, folder, PROGRAMMES[size])
    with serving(folder / "site") as site:
        steps = site_steps(site.let_in("office", "--role", "office"), folder)
        on_site = {} if wanted else {name: site.cost(step) for name, step in steps.items()}
    rows = {}
    for name, job in jobs_in(folder).items():
        if not wanted or name.partition(",")[0] in wanted:
            out = folder / f"out{job.form}"
            rows[name] = [by_command(name, job, out), in_child(from_python, job, out), on_site.get(name, "")]
            print(size, name, *rows[name], sep=" | ", file=sys.stderr)
    return rows


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(Path(scratch, size), size, sys.argv[1:]) for size in PROGRAMMES)
    header = [f"{size.capitalize()}: {way}" for size in PROGRAMMES for way in ("command", "Python", "site")]
    seconds = {name: [cost and f"{cost.seconds:.1f} s" for cost in costs] for name, costs in small.items()}
    print_table(["Job", *header], [[name, *seconds[name], *large[name]] for name in large])
