"""What a course-net forecast shows of its work: each row's reasons, and a table for each step."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradecast.forecasting.baselines import STUDENT_AND_COURSE
from gradecast.forecasting.course_net import marks_before, marks_of
from gradecast.forecasting.course_net_replay import CourseNetReplay, Served
from gradecast.forecasting.facts import NOTABLE
from gradecast.forecasting.reasons import LEAST_EFFECT, MOST_REASONS, find_reasons
from gradecast.forecasting.related_courses import BAND
from gradecast.nets import History

KEY = ["student", "course"]


@dataclass(frozen=True)
class Steps:
    """`tables` run from cleaning to the nets' inputs. `histories` are by course."""

    tables: dict[str, pl.DataFrame]
    histories: dict[str, History]


def course_net_reasons(replay: CourseNetReplay, term: int, rows: pl.DataFrame) -> pl.DataFrame:
    """As `find_reasons` gives them. A row that no net serves says so, and then has the average's reasons."""
    history, nets, scale = replay.history, replay.nets(term), replay.transcript.scale
    offerings = (
        history.rows[: history.edges[term]].group_by("course", "term").agg(usual=pl.col("grade").mean().round(4))
    )
    pulls = [_pulls(replay, course, served) for course, served in nets.courses.items()]
    schema = {"student": pl.String, "course": pl.String, "other_course": pl.String, "effect": pl.Float64}
    every = pl.concat([pl.DataFrame(schema=schema), *pulls])
    facts = nets.marks.join(offerings, on=["course", "term"]).rename({"course": "other_course", "grade": "mark"})
    effect = pl.col("effect")
    of_nets = (
        every.join(facts, on=["student", "other_course"])
        .join(rows.select(*KEY, "risk"), on=KEY)
        .filter(effect.abs() >= LEAST_EFFECT, (effect < 0) | (pl.col("risk") == "low"))
        .filter(effect.sign() * (pl.col("mark") - pl.col("usual")) >= NOTABLE * scale.span)
        .sort(*KEY, -effect.abs(), "other_course")
        .filter(pl.int_range(pl.len()).over(KEY) < MOST_REASONS)
        .select(*KEY, "other_course", "mark", "usual", (effect * scale.span).round(scale.decimals + 2))
        .with_columns(reason=pl.lit("related"))
    )
    why = (
        pl.when(~pl.col("course").is_in(list(nets.courses)))
        .then(pl.lit("average_no_net"))
        .when(pl.Series(history.previous[history.rows_of(term)] >= 0))
        .then(pl.lit("average_retake"))
        .otherwise(pl.lit("average_few_marks"))
    )
    fallen = rows.select(*KEY, reason=why, effect=0.0).join(every, on=KEY, how="anti", maintain_order="left")
    of_average = find_reasons(replay, term, rows, scale, STUDENT_AND_COURSE)
    of_average = of_average.join(fallen, on=KEY, how="semi", maintain_order="left")
    return pl.concat([of_average.clear(), of_nets, fallen, of_average], how="diagonal")


def _pulls(replay: CourseNetReplay, course: str, served: Served) -> pl.DataFrame:
    """How far each related mark moves each forecast from where the course's mean mark would leave it."""
    net = served.net
    inputs = net.inputs(marks_of(served.marks))
    actual, parts = replay.share_of_scale(net.predict(inputs)), []
    for place, (other, typical) in enumerate(zip(net.related, np.nanmean(net.known, axis=0), strict=True)):
        otherwise = net.predict(np.where(np.arange(inputs.shape[1]) == place, typical, inputs))
        effect = pl.Series(actual - replay.share_of_scale(otherwise), dtype=pl.Float64)
        parts.append(served.marks.select("student", course=pl.lit(course), other_course=pl.lit(other), effect=effect))
    return pl.concat(parts)


def course_net_steps(replay: CourseNetReplay, term: int, listed: pl.DataFrame) -> Steps:
    """For the courses of the `listed` rows. Earlier students stand in the sample without their numbers."""
    nets = replay.nets(term)
    wanted = set(listed["course"])
    courses = {course: served for course, served in nets.courses.items() if course in wanted}
    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in ("bands", "rules", "sample", "nets", "inputs")}
    for course, served in courses.items():
        net, history = served.net, served.net.fit.history
        summary = {
            "examples": net.sample.height,
            "shape": "-".join(map(str, net.fit.predictor.parts[0].network.sizes)),
            "start_loss": history.loss[0],
            "training_loss": history.loss[-1],
            "epochs": history.epochs,
            "expected_error": net.sigma,
        }
        own = {
            "bands": _bands(nets.marks, course, net.related),
            "rules": net.rules.rename({"course": "other_course"}).with_columns(
                input=pl.when("chosen").then(pl.col("chosen").cum_sum())
            ),
            "sample": net.sample.drop("student").sort(pl.all(), nulls_last=True),
            "nets": pl.DataFrame([summary]),
            "inputs": served.marks,
        }
        for name, table in own.items():
            parts[name].append(table.select(pl.lit(course).alias("course"), pl.all()))
    tables = {name: pl.concat(some, how="diagonal") for name, some in parts.items() if some}
    if courses:
        tables["sample"] = tables["sample"].select(pl.exclude("grade"), "grade")
        results = listed.select(*KEY, "predicted", "low", "high")
        tables["inputs"] = tables["inputs"].join(results, on=KEY).sort("course", "predicted", "student")
    histories = {course: served.net.fit.history for course, served in courses.items()}
    return Steps({"cleaning": nets.cleaning, **tables}, histories)


def _bands(marks: pl.DataFrame, course: str, related: list[str]) -> pl.DataFrame:
    """Where the marks of the course and of its related ones were cut into low and high."""
    order = [course, *related]
    banded = pl.concat([marks.filter(course=course), marks_before(marks, course)]).filter(pl.col("course").is_in(order))
    grade = pl.col("grade")
    bands = (
        banded.with_columns(band=BAND)
        .group_by(other_course="course")
        .agg(
            students=pl.len(),
            low_up_to=grade.filter(pl.col("band") == "low").max(),
            high_from=grade.filter(pl.col("band") == "high").min(),
        )
    )
    return bands.sort(pl.col("other_course").cast(pl.Enum(order)))
