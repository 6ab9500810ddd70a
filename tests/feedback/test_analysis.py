import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import stats

from gradecast.api.feedback import evaluate_lessons, save_teacher_reports
from gradecast.demo.responses import TANGLED, simulate_responses
from gradecast.feedback.evaluation import FRAMES
from gradecast.feedback.forms import load_measures, load_questionnaire
from gradecast.feedback.problems import lowest_item_rule
from gradecast.feedback.uncertainty import t_quantile
from gradecast.reports.feedback_texts import score_text, teacher_mail
from gradecast.reports.words import Words

GOOD, BAD = [8, 8, 10, 8, 10] * 4, [2, 4, 4, 2, 4] * 4


def lesson(slides, number=1, teacher="Li", **more):
    return pl.DataFrame({"teacher": teacher, "course": "Maths", "lesson": number, "slides": slides, **more})


def lessons(*scores):
    return pl.concat(lesson(slides, number) for number, slides in enumerate(scores, 1))


def analyse(*frames, **options):
    return evaluate_lessons(pl.concat(frames, how="diagonal_relaxed"), **options).details


def planted(seed=0, classes=12, **options):
    return simulate_responses([30] * classes, 9, seed, **options)


def test_a_lesson_by_hand():
    found = analyse(lesson([2, 4, 4, 6, 8], materials=[4, 4, 6, 6, None]), lesson([4, 6] * 3, teacher="Wu"))
    li, wu = found.items.to_dicts()
    assert (li["item"], li["responses"], li["mean"], li["weak"], li["low_share"]) == ("slides", 5, 4.8, True, 0.6)
    assert (wu["mean"], wu["weak"], wu["many_low"]) == (5, False, True)
    assert found.distributions.filter(teacher="Li").select("score", "students").rows() == [
        (2, 1),
        (4, 2),
        (6, 1),
        (8, 1),
    ]
    # With half an answer at 0 and half at 10, the sum is 29 and the sum of squares 186, over 6.
    margin = stats.t.ppf(0.95, 5) * np.sqrt((186 - 29**2 / 6) / 5 / 6)
    assert (li["low"], li["high"]) == pytest.approx((29 / 6 - margin, 29 / 6 + margin), abs=0.005)


@pytest.mark.parametrize("freedom", [2, 5, 30])
@pytest.mark.parametrize("probability", [0.95, 0.975, 0.99])
def test_the_t_series_agrees_with_scipy(probability, freedom):
    ours = pl.select(t_quantile(probability, pl.lit(freedom))).item()
    assert ours == pytest.approx(stats.t.ppf(probability, freedom), rel=0.03 if freedom == 2 else 0.001)


def test_five_who_agree_leave_more_doubt_than_fifty():
    small, large = analyse(lessons([10] * 5, [10] * 50)).items.to_dicts()
    assert small["low"] < 8 < 9.5 < large["low"] < large["high"] == small["high"] == 10


def test_a_good_mean_does_not_hide_many_low_scores_but_two_students_are_not_many():
    items = analyse(lessons([10] * 7 + [2] * 3, [10] * 3 + [2] * 2)).items
    assert items.select("weak", "many_low").rows() == [(False, True), (False, False)]


def test_a_fall_must_be_clear_of_chance():
    slump = [6, 6, 8, 6, 8]
    assert analyse(lessons(GOOD, GOOD, slump * 4)).items.select("usual", "fell", "weak").rows() == [
        (None, False, False),
        (8.8, False, False),
        (8.8, True, False),
    ]
    assert not analyse(lessons(GOOD[:5], slump)).items["fell"].any()


def test_one_teachers_history_is_not_anothers():
    items = analyse(lesson(GOOD), lesson(BAD, 1, "Ma"), lesson(BAD, 2, "Wu")).items
    assert items.select("usual", "fell", "recovery", "streak").rows() == [(None, False, None, n) for n in (0, 1, 1)]


def test_an_item_stays_weak_and_recovers_but_scraping_out_is_no_recovery():
    items = analyse(lessons(BAD, BAD, GOOD, [4, 4, 4, 6, 6], [4, 4, 6, 6, 6])).items
    assert items["recovery"].to_list() == [None, "still", "recovered", None, "unclear"]
    assert items["streak"].to_list() == [1, 2, 0, 1, 0]


def test_a_later_lesson_changes_nothing_about_an_earlier_one():
    assert analyse(lessons(GOOD, BAD, GOOD)).items.head(2).equals(analyse(lessons(GOOD, BAD)).items)


def test_the_trend_is_a_weighted_line():
    scores = [GOOD, [8, 6] * 5, [6, 8, 4] * 5, BAD]
    [row] = analyse(lessons(*scores)).class_items.to_dicts()
    slope = np.polyfit(np.repeat(range(4), list(map(len, scores))), np.concatenate(scores), 1)[0]
    assert (row["change"], row["trend"]) == (pytest.approx(3 * slope), "falling")
    trends = [analyse(lessons(*s)).class_items["trend"].item() for s in (scores[::-1], [GOOD, BAD, GOOD], [GOOD, BAD])]
    assert trends == ["rising", "steady", None]


def test_topics_count_against_the_whole_class():
    found = analyse(lesson(GOOD[:10], topics=[["limits", "series"], ["limits"], ["limits"], *[[]] * 7]))
    assert found.topics.select("topic", "share", "found").rows() == [("limits", 0.3, True), ("series", 0.1, False)]
    assert found.measures["measure"].to_list() == ["reteach", "topic_sheet"]


def test_a_problem_that_comes_back_gets_other_measures():
    chosen = analyse(lessons(BAD, BAD)).measures.select("lesson", "measure").rows()
    assert chosen == [("1", "one_point"), ("1", "board_outline"), ("2", "slides_ahead"), ("2", "diagram")]


def test_every_built_in_problem_has_measures_in_both_languages():
    form, measures = load_questionnaire(), load_measures(None).measures
    assert {code for m in measures for code in m.about} == {p.code for p in form.problems} - {"none"} | {"topics"}
    assert all(entry.zh and entry.en for entry in (*form.items, *form.problems, *measures))


def test_a_weak_mean_never_reads_as_the_midpoint():
    assert [score_text(mean, load_questionnaire()) for mean in (4.96, 5.04, 4.84)] == ["4.96", "5.0", "4.8"]


def everything_shown(rows):
    result = evaluate_lessons(rows)
    result.save("all.json", "all.html", "all.csv")
    files = [*Path().glob("all.*"), *save_teacher_reports(result, "teachers").values()]
    mails = [teacher_mail(result.details, name, Words("en")) for name in result.details.by_teacher()]
    frames = [getattr(result.details, name).rows() for name in FRAMES]
    return [path.read_bytes() for path in sorted(files)], mails, frames


def test_nothing_anywhere_depends_on_what_fewer_than_five_said():
    """Were any total to hold them, subtraction would give them away, and these two runs would differ."""

    def with_secrets(score, word, count):
        few = {"materials": score, "worthwhile": score, "difficulty": 10, "problem": word, "comment": word}
        scarce = {name: [value] * count + [None] * (20 - count) for name, value in few.items()}
        parts = [
            planted(classes=4).drop("planted", "met").filter(pl.col("lesson") < 9),
            lesson([score] * count, 1, "Small", topics=word, **few),
            lesson([score] * count, 2, topics=word, **few),
            lesson(GOOD, 1, **scarce),
            lesson(BAD, 3),
        ]
        return pl.concat(parts, how="diagonal_relaxed")

    one = everything_shown(with_secrets(0, "too_fast", 4))
    assert json.loads(Path("all.json").read_text("utf-8"))["summary"]["contest"]["net"] is not None
    assert one == everything_shown(with_secrets(10, "too_easy", 3))
    assert one != everything_shown(with_secrets(0, "too_fast", 5))


def test_a_class_of_four_alone_shows_nothing():
    result = evaluate_lessons(lesson([0, 0, 2, 2], comment="awful"))
    assert result.table.is_empty()
    assert (result.summary["answers"], result.summary["withheld"]) == (0, 1)
    result.save("four.html", "four.xlsx", "four.json")
    page = save_teacher_reports(result, "teachers")["Li"].read_text("utf-8")
    assert "Fewer than 5 students answered" in page
    assert "awful" not in page


def test_five_answers_from_four_students_are_too_few():
    assert analyse(lesson(GOOD[:5], student=list("abcdd"))).items.is_empty()
    assert analyse(lesson(GOOD[:5], student=list("abcde"))).items.height == 1


def test_a_difficulty_in_one_students_own_words_is_not_repeated():
    problems = analyse(lesson(GOOD[:10], problem=["noisy room"] * 5 + ["my hearing aid"] + [None] * 4)).problems
    assert problems.select("problem", "stated", "found").rows() == [("noisy room", 5, True), ("other", 1, False)]


def test_the_order_of_rows_leaves_no_trace():
    rows = planted(classes=4).drop("planted", "met").with_columns(comment=pl.int_range(pl.len()).cast(pl.String) + "!")
    assert everything_shown(rows) == everything_shown(rows.sample(fraction=1, shuffle=True, seed=1))


def test_the_rule_takes_the_lowest_item_under_the_midpoint_and_shares_ties():
    scores = np.array([[2, 4, 8, 8], [6, 8, 8, np.nan], [4, 8, 8, 4]])
    chances = lowest_item_rule(scores, load_questionnaire(), ["unclear_slides", "too_hard", "none"])
    assert chances.tolist() == [[1, 0, 0], [0, 0, 1], [0.5, 0.5, 0]]


@pytest.mark.parametrize("seed", [0, 1])
def test_the_net_takes_over_where_problems_involve_several_items(seed):
    rows = planted(seed, classes=20)
    found = analyse(rows.drop("planted", "met"), seed=seed)
    assert found.contest.method == "net"
    assert found.contest.net > found.contest.rule + 0.03
    # No item points to "too fast", so only the net can see it in a lesson where nobody names it.
    fast = 2 * np.round((8.3 - np.array(TANGLED["too_fast"])) / 2)
    silent = lesson([fast[0]] * 9, 9, **dict(zip(("materials", "worthwhile", "difficulty"), fast[1:], strict=True)))
    assert analyse(rows.drop("planted", "met"), silent).only("Li").measures["about"].unique().to_list() == ["too_fast"]
    assert "too_fast" not in analyse(silent).measures["about"]


@pytest.mark.parametrize("noise", ["even", "skewed", "by_lesson", "later_only"])
def test_the_rule_stays_on_labels_that_are_noise(noise):
    rows, rng = planted().drop("planted", "met"), np.random.default_rng(0)
    labels = pl.Series(
        rng.choice(list(TANGLED), rows.height, p=[0.06, 0.06, 0.7, 0.06, 0.06, 0.06] if noise == "skewed" else None)
    )
    problem = {
        "by_lesson": pl.col("noise").first().over("teacher", "lesson"),
        "later_only": pl.when(pl.col("lesson") > 6).then("noise").otherwise("problem"),
    }.get(noise, pl.col("noise"))
    contest = analyse(rows.with_columns(noise=labels).with_columns(problem=problem).drop("noise")).contest
    assert (contest.method, contest.verdict) == ("rule", "not_better")
    assert noise != "skewed" or contest.net > contest.rule


def test_the_net_is_not_tried_without_later_lessons_or_labels():
    rows = planted().drop("planted", "met")
    assert analyse(rows.drop("lesson")).contest.verdict == "too_few"
    assert analyse(rows.drop("problem")).contest.verdict == "no_labels"
