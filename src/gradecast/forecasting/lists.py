"""From a forecast per student and course to the students to talk to and the courses at risk."""

import polars as pl

CHANCE = pl.col("fail_probability")
# Over one student's forecasts: a course at high risk, or one fail or more expected in all.
TALK = (pl.col("risk") == "high").any() | (CHANCE.sum().round(2) >= 1)

# A course is at risk if its expected fails pass those at its own past rate by this many students, by this
# factor, and by this many standard errors of the two rates.
LEAST_EXCESS, LEAST_FACTOR, LEAST_ERRORS = 5, 1.25, 1.5
FEWEST_EARLIER_STUDENTS = 20


def rank_students(forecasts: pl.DataFrame) -> pl.DataFrame:
    """Everyone with a record, by expected failed credits. `talk` marks those to talk to."""
    students = (
        forecasts.filter(pl.col("risk") != "unknown")
        .group_by("student")
        .agg(
            # Where credits are not stated, each course counts as one.
            expected_failed_credits=(CHANCE * pl.col("credits").fill_null(1)).sum().round(2),
            expected_fails=CHANCE.sum().round(2),
            courses=pl.len(),
            credits=pl.when(pl.col("credits").count() > 0).then(pl.col("credits").sum().round(2)),
            high_risk_courses=(pl.col("risk") == "high").sum(),
            talk=TALK,
        )
    )
    order = ("expected_failed_credits", "expected_fails", pl.col("student").str.to_uppercase())
    return students.sort(order, descending=[True, True, False])


def rank_courses(forecasts: pl.DataFrame, earlier: pl.DataFrame, inferred: bool) -> pl.DataFrame:
    """Every course on the roster, by how far its expected fails stand above those at its own past rate.

    Each row counts by its `likelihood`. An `inferred` roster says little of who will really be in a class.
    """
    results = earlier.lazy().select("course", "term", "failed").drop_nulls("failed")
    offerings = results.group_by("course", "term").agg(size=pl.len(), fails=pl.col("failed").sum()).collect()
    # A handful of retakers in a summer is not the course's last class.
    full = pl.col("size") >= 0.25 * pl.col("size").max()
    # Where there is more to go by, the last class is no part of the usual: it may be the first of a harder kind.
    usual_ones = (pl.col("term") < pl.col("term").filter(full).last()) | (full.sum() < 3)
    past = (
        offerings.sort("term")
        .group_by("course")
        .agg(
            earlier_students=pl.col("size").filter(usual_ones).sum(),
            usual_rate=pl.col("fails").filter(usual_ones).sum() / pl.col("size").filter(usual_ones).sum(),
            last_rate=(pl.col("fails") / pl.col("size")).filter(full).last(),
            last_size=pl.col("size").filter(full).last(),
        )
    )
    weight = pl.col("likelihood")
    courses = forecasts.group_by("course").agg(
        students=weight.sum().round().clip(1).cast(pl.Int64),
        expected_fails=(CHANCE * weight).sum().round(4),
        expected_rate=((CHANCE * weight).sum() / weight.sum()).round(4),
        high_risk_students=(pl.col("risk") == "high").sum(),
        known_share=(pl.col("risk") != "unknown").mean(),
    )
    size, usual, expected = pl.col("students"), pl.col("usual_rate"), pl.col("expected_rate")
    error = (expected * (1 - expected) * (1 / size + 1 / pl.col("earlier_students"))).sqrt()
    courses = courses.join(past, on="course", how="left").with_columns(excess=(size * (expected - usual)).round(2))
    last_error = (usual * (1 - usual) / pl.col("last_size")).sqrt()
    rose_lately = (pl.col("last_rate") > LEAST_FACTOR * usual) & (pl.col("last_rate") - usual > 2 * last_error)
    at_risk = (
        (pl.col("earlier_students") >= FEWEST_EARLIER_STUDENTS)
        & (pl.col("excess") >= LEAST_EXCESS)
        & (expected >= LEAST_FACTOR * usual)
        & (expected - usual >= LEAST_ERRORS * error)
        # Where little is known of the class, the rise must show in the course's own last results.
        & (rose_lately | ((pl.col("known_share") >= 0.5) & (not inferred)))
        # Without its new entrants, a first-year course would seem to be all retakers.
        & ((size >= 0.5 * pl.col("last_size")) | (not inferred))
    )
    courses = courses.with_columns(at_risk=at_risk.fill_null(False)).drop("known_share", "last_size")
    return courses.sort("at_risk", "excess", "course", descending=[True, True, False], nulls_last=True)
