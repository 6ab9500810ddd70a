"""What the simulated university records during a term: coursework, attendance, mid-terms and platform activity.

Each record is a noisy view of how the course is going, which is read off its simulated final mark. How well these
files forecast is therefore a setting of the simulation, and says nothing about real students.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from gradecast.demo.curriculum import pick
from gradecast.demo.exports import register_table, term_start
from gradecast.demo.university import YEAR, University
from gradecast.messages import Language
from gradecast.nets.transfers import logistic
from gradecast.records.in_term import WEEK

# The current term has reached this week, and so many finished terms have records too, up to their week 12.
WEEK_NOW, PAST_TERMS, LAST_WEEK = 9, 2, 12
HOMEWORK_WEEKS, MIDTERM_WEEK = (2, 4, 6, 8, 11), 9
# Some students stop coming partway through. One teacher in ten has uploaded nothing since week 4.
SLIPPING_SHARE, STALE_SHARE, STALE_WEEK = 0.5, 0.1, 4
WORDS = {
    "student": ["学号", "student"],
    "course": ["课程代码", "course"],
    "term": ["学年学期", "term"],
    "item": ["作业名称", "item"],
    "score": ["得分", "score"],
    "out_of": ["满分", "out_of"],
    "due": ["截止日期", "due"],
    "submitted": ["提交日期", "submitted"],
    "date": ["日期", "date"],
    "presence": ["考勤状态", "attendance"],
    "midterm": ["期中成绩", "mid-term"],
    "time": ["时间", "time"],
    "action": ["操作", "action"],
    "seconds": ["停留时长", "seconds"],
}
PRESENCE = (["出勤", "present"], ["迟到", "late"], ["请假", "leave"], ["旷课", "absent"])
ACTIONS = (
    ["登录", "login"],
    ["观看视频", "watch video"],
    ["浏览资料", "view page"],
    ["下载", "download"],
    ["发帖", "post"],
)


@dataclass(frozen=True)
class DemoTermFiles:
    coursework: Path
    midterms: Path
    attendance: Path
    activity: Path

    @classmethod
    def inside(cls, folder: Path) -> "DemoTermFiles":
        return cls(
            *(folder / f"simulated-{name}.csv" for name in ("assignments", "midterms", "attendance", "activity"))
        )


def write_term_files(university: University, folder: Path, lang: Language, seed: int) -> DemoTermFiles:
    rng, files = np.random.default_rng([seed, WEEK_NOW]), DemoTermFiles.inside(folder)
    taking = _enrolments(university, lang, rng)
    tables = {
        files.coursework: _coursework(taking, lang, rng),
        files.midterms: _midterms(taking, rng),
        files.attendance: _attendance(taking, lang, rng),
        files.activity: _activity(taking, lang, rng),
    }
    for path, table in tables.items():
        headers = {name: pick(pair, lang) for name, pair in WORDS.items()}
        table.rename(headers, strict=False).write_csv(path, include_bom=True, datetime_format="%F %R")
    return files


def _enrolments(university: University, lang: Language, rng: np.random.Generator) -> pl.DataFrame:
    """The required courses that give marks, with each student's `form` in standard deviations."""
    rows, courses = university.sittings.filter(pl.col("attempt") != "resit"), university.courses
    course = courses[rows["course"]]
    rows = rows.with_columns(code=course["code"]).filter((course["marking"] == "marks") & ~course["elective"])
    mark = pl.when(pl.col("flag") == "absent").then(30).otherwise("mark")
    rows = rows.with_columns(form=((mark - pl.col("mark").mean().over("course", "time")) / 11).clip(-4, 2))
    # The current term has no marks yet. It goes like the student's last two, with surprises as large as ever.
    lately = pl.col("form").filter(pl.col("time") >= 2 * YEAR - 2).mean().over("student")
    own = rng.normal(0, 1, university.students.height)[rows["student"].to_numpy()]
    fresh = pl.coalesce(0.85 * lately + 0.3 * pl.Series(own), 0.7 * pl.Series(own))
    now, year = pl.col("time") == 2 * YEAR, pl.col("time") // 2
    rows = rows.with_columns(
        form=pl.when(now).then(fresh + pl.Series(-rng.gumbel(-0.35, 0.6, rows.height))).otherwise("form"),
        term=pl.format("{}-{}-{}", year, year + 1, pl.col("time") % 2 + 1),
        habit=rng.normal(0, 0.7, university.students.height)[rows["student"].to_numpy()],
    ).filter(pl.col("time") >= 2 * YEAR - PAST_TERMS)
    stale = pl.Series(rng.random(courses.height) < STALE_SHARE).gather(rows["course"])
    slips = (rows["form"] < -1.8) & pl.Series(rng.random(rows.height) < SLIPPING_SHARE)
    return rows.select(
        student=register_table(university.students, lang)["student"].gather(rows["student"]),
        course="code",
        term="term",
        # Much of a final mark is settled only in the exam.
        form=0.7 * pl.col("form") + pl.Series(rng.normal(0, 0.6, rows.height)),
        habit="habit",
        start=term_start(),
        weeks=pl.when(~now).then(LAST_WEEK).when(stale).then(STALE_WEEK).otherwise(WEEK_NOW),
        slips_from=pl.when(slips).then(pl.Series(rng.integers(3, 10, rows.height))).otherwise(LAST_WEEK + 1),
    )


def _weekly(taking: pl.DataFrame, weeks: range | tuple[int, ...]) -> pl.DataFrame:
    """A row for each of these weeks so far, with the student's `effort` in it."""
    rows = taking.join(pl.DataFrame({"week": list(weeks)}), how="cross", maintain_order="left_right")
    effort = 0.5 * pl.col("form") + pl.col("habit") - 2.5 * (pl.col("week") >= pl.col("slips_from"))
    return rows.filter(pl.col("week") <= pl.col("weeks")).with_columns(effort=effort)


def _on(weekday: pl.Expr | pl.Series | int) -> pl.Expr:
    return pl.col("start") + pl.duration(days=(pl.col("week") - 1) * WEEK + weekday)


def _coursework(taking: pl.DataFrame, lang: Language, rng: np.random.Generator) -> pl.DataFrame:
    rows = _weekly(taking, HOMEWORK_WEEKS)
    effort, count = rows["effort"].to_numpy(), rows.height
    handed = pl.Series(rng.random(count) < logistic(3.6 + 1.1 * effort))
    score = np.clip(82 + 4 * rows["form"].to_numpy() + 2 * effort + rng.normal(0, 10, count), 0, 100).round()
    delay = pl.Series(np.clip(rng.normal(-1.5 - 0.6 * effort, 1.4), -4, 2).round().astype(int))
    return rows.select(
        *("student", "course", "term"),
        item=pl.format(pick(["作业{}", "Homework {}"], lang), pl.col("week").rank("dense")),
        score=pl.when(handed).then(pl.Series(score.astype(int))),
        out_of=100,
        due=_on(4),
        submitted=pl.when(handed).then(_on(delay + 4)),
    )


def _midterms(taking: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    rows = _weekly(taking, (MIDTERM_WEEK,))
    marks = np.clip(76 + 7 * rows["form"].to_numpy() + rng.normal(0, 8, rows.height), 0, 100).round().astype(int)
    return rows.select("student", "course", "term", date=_on(2), midterm=marks)


def _attendance(taking: pl.DataFrame, lang: Language, rng: np.random.Generator) -> pl.DataFrame:
    rows = _weekly(taking, range(1, LAST_WEEK + 1))
    luck, away = rng.random(rows.height), logistic(-3.8 - 1.1 * rows["effort"].to_numpy())
    state = np.select([luck < away, luck > 0.985, luck > 0.96], [3, 2, 1], 0)
    words = pl.Series([pick(pair, lang) for pair in PRESENCE])
    return rows.select("student", "course", "term", date=_on(1), presence=words.gather(state))


def _activity(taking: pl.DataFrame, lang: Language, rng: np.random.Generator) -> pl.DataFrame:
    """Only mathematics is taught on the platform."""
    rows = _weekly(taking.filter(pl.col("course").str.starts_with("MA")), range(1, LAST_WEEK + 1))
    rows = rows[np.repeat(np.arange(rows.height), rng.poisson(2.5 * np.exp(0.45 * rows["effort"].to_numpy())))]
    count, words = rows.height, pl.Series([pick(pair, lang) for pair in ACTIONS])
    minutes = pl.lit(pl.Series(rng.integers(8 * 60, 24 * 60, count)))
    return rows.select(
        *("student", "course", "term"),
        time=_on(pl.Series(rng.integers(0, WEEK, count))).cast(pl.Datetime) + pl.duration(minutes=minutes),
        action=words.gather(rng.choice(len(ACTIONS), count, p=[0.25, 0.3, 0.3, 0.1, 0.05])),
        seconds=rng.lognormal(5, 0.9, count).round().astype(int),
    )
