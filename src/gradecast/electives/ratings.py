"""Each course's rating for each programme: observed where it has run, and from its outcomes where it has not."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from gradecast.electives.coverage import Plan, plans_of, unsupported_outcomes
from gradecast.electives.rating_net import FEWEST_COURSES, KEPT_MEMBERS, LINE, MEAN, NET, Rater, learn_ratings
from gradecast.messages import InputError, Message, Progress, no_progress
from gradecast.records.plans import PLAN, PlanKey, plan_for
from gradecast.records.transcript import HAS_RESULT, Transcript

# A course's share and mean mark lean towards the programme's own, with the weight of this many students.
PRIOR_STUDENTS = 5
_PLAN: dict[str, Any] = {"programme": pl.String, "plan_year": pl.Int32}
RATED: dict[str, Any] = {
    **_PLAN,
    "course": pl.String,
    "observed": pl.Float64,
    "predicted": pl.Float64,
    "rating": pl.Float64,
    "basis": pl.String,
    "students": pl.Int64,
    "share": pl.Float64,
    "mean_mark": pl.Float64,
}
MODELS: dict[str, Any] = {
    **_PLAN,
    "courses": pl.Int64,
    **dict.fromkeys(("network_rmse", "least_squares_rmse", "mean_rmse"), pl.Float64),
    "method": pl.String,
    "outcomes": pl.List(pl.String),
    "mean": pl.Float64,
    "line": pl.List(pl.Float64),
    "nets": pl.List(pl.Float32),
}


@dataclass(frozen=True)
class Ratings:
    """`courses` follows `RATED`: `predicted` is the net's, made without the course itself, and `rating` the one to
    use, from the `basis` named. `models` follows `MODELS`, with a row for each plan that has enough courses.
    """

    transcript: Transcript
    courses: pl.DataFrame
    models: pl.DataFrame
    unsupported: pl.DataFrame | None
    notes: tuple[Message, ...]


def rate_courses(
    transcript: Transcript, matrix: pl.DataFrame, offers: pl.DataFrame | None, seed: int, progress: Progress
) -> Ratings:
    courses, models = rate(transcript, plans_of(matrix), seed, progress=progress)
    unsupported = None if offers is None else unsupported_outcomes(matrix, offers)
    notes = [] if has_programmes(transcript) else [Message("electives.no_programmes")]
    courses = courses.sort(
        *PLAN, pl.col("rating").round(9), "course", descending=[False, False, True, False], nulls_last=True
    )
    return Ratings(transcript, courses, models, unsupported, tuple(notes))


def has_programmes(transcript: Transcript) -> bool:
    return transcript.students["programme"].drop_nulls().n_unique() > 1


def observe(transcript: Transcript) -> pl.DataFrame:
    """For each programme and course: its `students` of all `takers`, and the `points` of those `marked`.

    Where some students have a programme, those without one are left out.
    """
    sat = transcript.marks.filter(HAS_RESULT, attempt="first")
    students = transcript.students.select("student", "programme")
    sat = sat.select("student", "course", "grade").join(
        students.drop_nulls() if students["programme"].count() else students, on="student"
    )
    # Whole numbers add up to the same in any order.
    thousandths = ((pl.col("grade") - transcript.scale.low) * 1000).round().cast(pl.Int64)
    return (
        sat.group_by("programme", "course")
        .agg(students=pl.len().cast(pl.Int64), marked=pl.col("grade").count(), points=thousandths.sum())
        .with_columns(takers=pl.col("students").sum().over("course"))
    )


def rate(
    transcript: Transcript,
    plans: Mapping[PlanKey, Plan],
    seed: int,
    only_for: Collection[str] | None = None,
    progress: Progress = no_progress,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The frames `RATED` and `MODELS`. With `only_for`, no net is trained that would rate none of those courses."""
    seen = observe(transcript)
    keys = _plans_in_use(seen["programme"].unique().sort().to_list(), plans)
    listed = [
        plans[source].courses.to_frame().with_columns(programme=pl.lit(programme, pl.String))
        for (programme, _), source in keys.items()
        if source
    ]
    observed = _observed(seen, listed, transcript).partition_by("programme", as_dict=True)
    parts, models = [pl.DataFrame(schema=RATED)], []
    for done, (key, source) in enumerate(keys.items()):
        progress(Message("electives.stage_rating"), done, len(keys))
        rows = observed.get(key[:1], parts[0]).select("course", "observed", "students", "share", "mean_mark")
        if source:
            plan = plans[source]
            own = plan.courses.to_frame().join(rows, on="course", how="left", maintain_order="left")
            unrated = own.filter(pl.col("observed").is_null())["course"]
            if own["observed"].count() >= FEWEST_COURSES and (only_for is None or any(c in only_for for c in unrated)):
                own, model = _with_net(own, plan, seed)
                models.append({"programme": key[0], "plan_year": key[1], **model})
            others = rows.join(own, on="course", how="anti").filter(pl.col("students") > 0)
            rows = pl.concat([own, others], how="diagonal")
        parts.append(rows.with_columns(programme=pl.lit(key[0], pl.String), plan_year=pl.lit(key[1], pl.Int32)))
    rated = pl.concat(parts, how="diagonal").with_columns(
        pl.col("students").fill_null(0),
        rating=pl.coalesce("observed", "rating"),
        basis=pl.when(pl.col("observed").is_not_null()).then(pl.lit("observed")).otherwise("basis"),
    )
    return rated, pl.DataFrame(models, MODELS)


def rate_proposed(
    models: pl.DataFrame, programme: str | None, supports: Mapping[str, float], cohort: str | None = None
) -> dict[str, Any]:
    """The `rating` of a course that supports each outcome from 0 to 1, the `method` and its `rmse`, and the net's
    own `predicted`. Without a `cohort`, the programme's latest plan is meant.
    """
    keys = models.select(PLAN).rows()
    key = plan_for(programme, cohort, keys)
    if key is None:
        raise InputError(Message("electives.no_model", programme=programme or "", fewest=FEWEST_COURSES))
    model = models.row(keys.index(key), named=True)
    outcomes, method = model["outcomes"], model["method"]
    for outcome, support in supports.items():
        if outcome not in outcomes or not 0 <= support <= 1:
            raise InputError(Message("electives.bad_vector", outcome=outcome, outcomes=outcomes))
    nets = np.array(model["nets"], np.float32).reshape(min(model["courses"], KEPT_MEMBERS), -1)
    vector = np.array([[supports.get(outcome, 0.0) for outcome in outcomes]])
    rated = Rater(model["mean"], np.array(model["line"]), nets).rate(vector)
    error = model[f"{method.replace('-', '_')}_rmse"]
    return {"rating": float(rated[method][0]), "method": method, "rmse": error, "predicted": float(rated[NET][0])}


def _plans_in_use(programmes: list[str | None], plans: Mapping[PlanKey, Plan]) -> dict[PlanKey, PlanKey | None]:
    """Each programme and plan year to be rated, and the matrix that it uses."""
    keys: dict[PlanKey, PlanKey | None] = {}
    for programme in programmes:
        own = [key for key in plans if key[0] == programme] or [key for key in plans if key[0] is None]
        keys |= {(programme, key[1]): key for key in own}
        if not own:
            keys[programme, None] = None
    return keys | {key: key for key in plans if key not in keys.values()}


def _observed(seen: pl.DataFrame, listed: list[pl.DataFrame], transcript: Transcript) -> pl.DataFrame:
    """Share × mean mark ÷ full marks. A course of the plan that only others took has a share of nearly nothing."""
    key, scale = ["programme", "course"], transcript.scale
    pairs = pl.concat([seen.select(key), *(courses.select(key) for courses in listed)]).unique()
    totals = seen.group_by("programme").agg(
        usual_share=pl.col("students").sum() / max(seen["students"].sum(), 1),
        usual_points=(pl.col("points").sum() / pl.col("marked").sum()).fill_nan(1000 * (scale.pass_mark - scale.low)),
    )
    rows = (
        pairs.join(seen.select("course", "takers").unique(), on="course")
        .join(totals, on="programme", nulls_equal=True)
        .join(seen.drop("takers"), on=key, how="left", nulls_equal=True)
        .with_columns(pl.col("students", "marked", "points").fill_null(0))
    )
    share = (pl.col("students") + PRIOR_STUDENTS * pl.col("usual_share")) / (pl.col("takers") + PRIOR_STUDENTS)
    points = (pl.col("points") + PRIOR_STUDENTS * pl.col("usual_points")) / (pl.col("marked") + PRIOR_STUDENTS)
    return rows.select(
        *key,
        "students",
        observed=share * points / 1000 / scale.span,
        share=pl.col("students") / pl.col("takers"),
        mean_mark=(scale.low + pl.col("points") / pl.col("marked") / 1000).fill_nan(None),
    )


def _with_net(own: pl.DataFrame, plan: Plan, seed: int) -> tuple[pl.DataFrame, dict[str, Any]]:
    ran = np.flatnonzero(own["observed"].is_not_null().to_numpy())
    trial = learn_ratings(plan.vectors[ran], own["observed"].to_numpy()[ran], seed)
    rated = trial.rater.rate(plan.vectors)
    rated[NET][ran[trial.left_out]] = trial.unseen[NET]
    model = {
        "courses": len(trial.left_out),
        "network_rmse": trial.errors[NET],
        "least_squares_rmse": trial.errors[LINE],
        "mean_rmse": trial.errors[MEAN],
        "method": trial.best,
        "outcomes": plan.outcomes["outcome"].to_list(),
        "mean": trial.rater.mean,
        "line": trial.rater.line.tolist(),
        "nets": trial.rater.nets.ravel().tolist(),
    }
    return own.with_columns(predicted=rated[NET], rating=rated[trial.best], basis=pl.lit(trial.best)), model
