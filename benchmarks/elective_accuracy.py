"""How many real choices the lists hold, how easy their courses are, and what they cover at the simulated university."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import gradecast
from benchmarks.timing import data_folder, print_table
from gradecast.api.electives import rate_courses, read_matrix, recommend
from gradecast.demo import Size, simulate, write_exports
from gradecast.demo.electives import write_electives
from gradecast.electives.coverage import find_plan, outcome_coverage
from gradecast.electives.holdings import PASSED, holdings
from gradecast.electives.replay import judge, new_electives, summarise
from gradecast.records.settings import Settings

TEN_POINT = {"scale": "0-10", "pass_mark": 5}
UIT_TERMS = ["2015-1", "2015-2"]
# A course's mean mark says little of it with fewer marks than this.
ENOUGH_MARKS = 20
UFCG_TERMS = [f"{year}-{number}" for year in range(2006, 2013) for number in (1, 2)]


def scrambled(marks: pl.DataFrame) -> pl.DataFrame:
    codes = marks["course"].unique().sort()
    numbers = np.random.default_rng(0).choice(np.arange(100_000, 1_000_000), len(codes), replace=False)
    return marks.with_columns(pl.col("course").replace(codes, numbers.astype(str)))


def repeated(marks: pl.DataFrame, times: int) -> pl.DataFrame:
    """As if so many such schools were one, which is large enough to be divided into groups."""
    return pl.concat(
        marks.with_columns((chr(65 + copy) + pl.col(name)).alias(name) for name in ("student", "course"))
        for copy in range(times)
    )


def real_choices(name: str, marks: pl.DataFrame, terms: list[str], **options: bool) -> list[list[object]]:
    """Ours is `recommend` with its defaults, forecast included, given a file that ends before the term."""
    whole = gradecast.read_transcript(marks, **TEN_POINT)
    parts = []
    for term in terms:
        chosen, earlier = new_electives(whole.details.transcript, term), marks.filter(pl.col("term") < term)
        offered = chosen.select("course").unique()
        found = recommend(earlier, offered=offered, term=term, replay=0, **options, **TEN_POINT).details
        sizes = found.transcript.marks.group_by("course").agg(pl.col("grade").count())
        settled = pl.col("course").is_in(sizes.filter(pl.col("grade") >= ENOUGH_MARKS)["course"].implode())
        for scope, courses in (("all", pl.lit(True)), ("settled", settled)):
            judged = judge(found.rows.filter(courses), chosen.filter(courses), found.transcript)
            parts.append(judged.with_columns(term=pl.lit(term), scope=pl.lit(scope)))
    replayed = recommend(whole, replay=40).details.replay
    recall = (pl.col("recall_experienced") * pl.col("experienced")).sum() / pl.col("experienced").sum()
    rows = []
    for some in [terms, *([term] for term in terms if len(terms) < 3)]:
        within = pl.col("term").is_in(some)
        judged = pl.concat(parts).filter(within)
        own, solid = summarise(judged.filter("experienced"), "scope").rows(named=True)
        everyone = summarise(judged, "scope").row(0, named=True)
        others = [replayed.filter(within, method=method).select(recall).item() for method in ("ease", "popularity")]
        recalls = [f"{value:.3f}" for value in (own["recall"], *others)]
        label = " to ".join(dict.fromkeys((some[0], some[-1])))
        gaps = [f"{of['mark_gap']:+.3f}" for of in (own, solid, everyone)]
        rows.append([name, label, own["students"], *recalls, *gaps])
    return rows


def short_records(name: str, marks: pl.DataFrame, terms: list[str]) -> list[object]:
    """All students' recall in each of `terms`, at a school that has only the two terms before it on file."""
    every, recalls = sorted(term for term in set(marks["term"]) if term[-1] in "12"), []
    for term in terms:
        kept = marks.filter(pl.col("term").is_in(every[every.index(term) - 2 : every.index(term) + 1]))
        recalls.append(recommend(kept, replay=1, **TEN_POINT).details.replay.filter(term="all")["recall"])
    return [name, *(f"{recall:.3f}" for recall in np.mean(recalls, axis=0))]


def simulated(folder: Path, seed: int) -> list[object]:
    """The outcomes that a student gains by taking the first three of their list, or the three most taken."""
    university = simulate(Size(), "en", seed)
    files, tables = write_exports(university, folder, "en"), write_electives(university, folder, "en", seed)
    # With no limit on seats and room for every elective, a list is all that is open to the student.
    offered = pl.read_csv(tables.offered, infer_schema=False).drop("Seats")
    given = {"register": files.register, "matrix": tables.matrix, "offered": offered}
    found = recommend(files.grades, requirements=tables.requirements, top=100, replay=0, **given).details
    takers = found.transcript.marks.group_by("course").agg(takers=pl.col("student").n_unique())
    rows = (
        found.rows.filter(kind="elective")
        .join(takers, on="course", how="left")
        .with_columns(pl.col("takers").fill_null(0))
    )
    # Popularity cannot tell new courses apart, so it takes them in a random order.
    rows = rows.with_columns(draw=np.random.default_rng(seed).random(rows.height))
    lists = rows.group_by("student").agg(
        ours=pl.col("course").sort_by("rank").head(3),
        popular=pl.col("course").sort_by("takers", "draw", descending=[True, False]).head(3),
    )
    passed = holdings(found.transcript, Settings()).filter(state=PASSED).group_by("student").agg(passed="course")
    students = found.students.join(lists, on="student").join(passed, on="student", how="left")
    gains = []
    for (programme, cohort), some in students.partition_by("programme", "cohort", as_dict=True).items():
        plan = find_plan(found.curriculum.matrix, programme, cohort)
        for done, *plans in some.select("passed", "ours", "popular").iter_rows():
            gains.append([outcome_coverage(plan, done or [], planned=one)["planned"].sum() for one in plans])
    models = rate_courses(files.grades, **given).details.models
    errors = [f"{models[f'{method}_rmse'].mean():.3f}" for method in ("network", "least_squares", "mean")]
    return [
        seed,
        len(gains),
        *(f"{gain:.2f}" for gain in np.mean(gains, axis=0)),
        *errors,
        f"{models.filter(method='network').height} of {models.height}",
    ]


if __name__ == "__main__":
    public = data_folder(__doc__)
    uit, ufcg = (pl.read_csv(public / "transcripts" / f"{name}.csv", infer_schema=False) for name in ("uit", "ufcg"))
    print_table(
        [
            "Data",
            "Terms",
            "Students",
            "Recall at 10",
            "EASE",
            "Popularity",
            "Gap, SD",
            f"Gap, {ENOUGH_MARKS} marks or more",
            "Gap, all students",
        ],
        [
            *real_choices("uit.csv", uit, UIT_TERMS),
            *real_choices("uit.csv", uit, ["2014-2"])[:1],
            *real_choices("uit.csv, for students", uit, UIT_TERMS, for_students=True),
            *real_choices("uit.csv, random codes", scrambled(uit), UIT_TERMS),
            *real_choices("uit.csv, random codes", scrambled(uit), ["2014-2"])[:1],
            *real_choices("uit.csv, four times over", repeated(uit, 4), UIT_TERMS)[:1],
            *real_choices("ufcg.csv, numeric codes", ufcg, UFCG_TERMS),
        ],
    )
    print_table(
        ["Two terms on file", "Recall at 10", "EASE", "Popularity"],
        [
            short_records("uit.csv", uit, ["2014-1"]),
            short_records("uit.csv, random codes", scrambled(uit), ["2014-1"]),
            short_records("ufcg.csv", ufcg, UFCG_TERMS),
        ],
    )
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            [
                "Seed",
                "Students",
                "Outcomes gained: list",
                "Popularity",
                "RMSE: net",
                "Least squares",
                "Mean",
                "Net used",
            ],
            [simulated(Path(scratch), seed) for seed in range(3)],
        )
    cornell = read_matrix(public / "outcomes" / "cornell-abet.csv")
    print(
        "Cornell:",
        cornell.select(pl.col("course", "outcome", "indicator").n_unique(), pl.col("support").sum()).row(0, named=True),
    )
