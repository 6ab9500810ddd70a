"""All that answers say of the lessons, as codes and figures. No figure sums up a teacher, or compares two."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import polars as pl

from gradecast.feedback.anonymity import publishable
from gradecast.feedback.forms import Measures
from gradecast.feedback.items import DIGITS, class_items, count_scores, distributions, lesson_items
from gradecast.feedback.measures import choose_measures
from gradecast.feedback.problems import Contest, find_problems, is_finding
from gradecast.records.questionnaire import CLASS, LESSON, Questionnaire, Responses

FRAMES = ("lessons", "class_items", "items", "distributions", "problems", "topics", "measures", "comments")


@dataclass(frozen=True)
class Evaluation:
    """Each frame starts with `teacher course`, and all but `class_items` go on with `lesson`. Lessons are in order.

    lessons        shown latest responses same_score compared; a withheld lesson has no figure
    class_items    item responses mean weak scored_low low_share many_low lessons change trend
    items          item responses mean weak low high scored_low low_share many_low usual fell flagged previous
                   recovery streak
    distributions  item score students
    problems       problem share stated found
    topics         topic students share found
    measures       about measure
    comments       comment, in the order of their text
    """

    questionnaire: Questionnaire
    catalogue: Measures
    course_names: Mapping[str, str]
    contest: Contest
    lessons: pl.DataFrame
    class_items: pl.DataFrame
    items: pl.DataFrame
    distributions: pl.DataFrame
    problems: pl.DataFrame
    topics: pl.DataFrame
    measures: pl.DataFrame
    comments: pl.DataFrame

    def by_teacher(self) -> dict[str, "Evaluation"]:
        """What each teacher may see."""
        parts = {name: getattr(self, name).partition_by("teacher", as_dict=True) for name in FRAMES}
        empty = {name: getattr(self, name).clear() for name in FRAMES}
        return {
            key[0]: replace(self, **{name: parts[name].get(key, empty[name]) for name in FRAMES})
            for key in parts["lessons"]
        }

    def only(self, teacher: str, course: str | None = None) -> "Evaluation":
        """What one teacher may see, of all their courses or of one."""
        wanted = {"teacher": teacher} | ({} if course is None else {"course": course})
        return replace(self, **{name: getattr(self, name).filter(**wanted) for name in FRAMES})


def evaluate(everything: Responses, catalogue: Measures, seed: int = 0) -> Evaluation:
    allowed = publishable(everything)
    responses, form, rows = allowed.responses, everything.questionnaire, allowed.responses.rows
    sizes = rows.group_by(LESSON).agg(
        responses=pl.len(), same_score=pl.col("same").mean(), compared=pl.col("same").count()
    )
    lessons = allowed.lessons.join(sizes, on=LESSON, how="left", maintain_order="left").with_columns(
        shown=pl.col("responses").is_not_null(), latest=pl.col("turn") == pl.col("turn").max().over(CLASS)
    )
    counts = count_scores(responses)
    items, topics = lesson_items(counts, form), _topics(rows, sizes)
    problems, contest = find_problems(responses, seed)
    item = pl.col("item").cast(pl.String)
    return Evaluation(
        form,
        catalogue,
        everything.course_names,
        contest,
        lessons=lessons.drop("turn"),
        class_items=class_items(counts, items, form).with_columns(item),
        items=items.drop("turn", "variance").with_columns(item),
        distributions=distributions(counts, form).with_columns(item),
        problems=problems.drop("turn", "responses"),
        topics=topics.drop("turn", "responses"),
        measures=choose_measures(items, problems, topics, form, catalogue, contest.method == "net"),
        comments=rows.select(*LESSON, "turn", "comment").drop_nulls().sort(*CLASS, "turn", "comment").drop("turn"),
    )


def _topics(rows: pl.DataFrame, sizes: pl.DataFrame) -> pl.DataFrame:
    students = pl.col("students")
    ticks = rows.select(*LESSON, "turn", topic="topics").drop_nulls().explode("topic").drop_nulls()
    return (
        ticks.group_by(*LESSON, "turn", "topic")
        .agg(students=pl.len().cast(pl.Int64))
        .join(sizes.select(*LESSON, "responses"), on=LESSON)
        .with_columns(share=(students / pl.col("responses")).round(DIGITS), found=is_finding(students.cast(pl.Float64)))
        .sort(*CLASS, "turn", -students, "topic")
    )
