from pathlib import Path

import polars as pl
import pytest

from gradecast import InputError
from gradecast.api.feedback import evaluate_lessons
from gradecast.feedback.forms import MEASURES_FILE, QUESTIONNAIRE_FILE, load_measures, load_questionnaire

SURVEY = (
    "序号,提交答卷时间,所用时间,来源,来源详情,来自IP,总分,1、您的性别：,2、请选择任课教师,3、课程名称,"
    "4、请评价本节课—课件清楚,讲课进度合适,5.教师能听取学生的意见,6、最主要的困难是什么？,7、哪些知识点没听懂？,8、您的建议"
)
ANSWERS = [
    ("非常同意", "不同意", "同意", "讲得太快", "极限┋导数", "慢一点"),
    ("同意", "非常不同意", "同意", "讲得太快", "极限", "无"),
    ("同意", "不同意", "一般", "讲得太快", "极限", "(空)"),
    ("一般", "一般", "同意", "没有困难", "(跳过)", "(空)"),
    ("非常同意", "不同意", "同意", "其他〖太冷〗", "(跳过)", "(空)"),
    ("(跳过)", "不同意", "非常同意", "(空)", "(跳过)", "(空)"),
]
POSITIONS = {"非常同意": "1", "同意": "2", "一般": "3", "不同意": "4", "非常不同意": "5", "(跳过)": "-3", "(空)": "-2"}
MEANS = [21 / 5, 12 / 6, 24 / 6]


def survey(spelling=None, encoding="utf-8"):
    lines = [
        f"{n},2026/9/7 10:0{n}:00,25秒,微信,N/A,192.0.2.{n}(北京-北京),12,{n % 2 + 1},王芳,高等数学,"
        + ",".join((spelling or {}).get(cell, cell) for cell in row)
        for n, row in enumerate(ANSWERS, 1)
    ]
    Path("survey.csv").write_text("\n".join([SURVEY, *lines]), encoding)
    return "survey.csv"


def frame(**columns):
    return pl.DataFrame({"teacher": "Li", "course": "Maths", **columns})


def means(source, **options):
    return evaluate_lessons(source, **options).table["mean"].to_list()


def test_a_survey_export_in_words():
    result = evaluate_lessons(survey(encoding="gb18030"))
    found = result.details
    assert result.table["mean"].to_list() == MEANS
    assert result.table["statement"].to_list() == ["课件清楚", "讲课进度合适", "教师能听取学生的意见"]
    assert result.table.row(1)[:6] == ("王芳", "高等数学", "讲课进度合适", 6, 2, True)
    assert found.problems.filter("found").select("problem", "stated").rows() == [("too_fast", 3)]
    assert found.topics.select("topic", "students").rows() == [("极限", 3), ("导数", 1)]
    assert found.comments.is_empty()


def test_a_surveys_numbers_are_asked_about_and_never_guessed():
    with pytest.raises(InputError, match="--best 1 if 1 is the best"):
        means(survey(POSITIONS), scale="1-5")
    assert means(survey(POSITIONS), best=1) == MEANS
    assert means(survey(POSITIONS), best=5) == pytest.approx([6 - mean for mean in MEANS])


def test_items_go_by_header_number_wording_or_range():
    assert means(survey(), items="4") == MEANS[:2]
    assert means(survey(), items="4-5", reverse="课件清楚") == pytest.approx([6 - MEANS[0], *MEANS[1:]])


def test_options_of_unclear_order_are_asked_about():
    rows = frame(q=["很满意", "满意", "基本满意", "不满意", "满意"])
    with pytest.raises(InputError, match="基本满意, 满意"):
        means(rows)
    assert means(rows, options="不满意，基本满意，满意，很满意") == [13 / 5]


def test_scores_as_people_type_them():
    assert means(frame(q=["A.非常同意", "同意(4分)", "３", "2分", "1（很不同意）", "-", "N/A"])) == [3]


@pytest.mark.parametrize(
    ("scores", "scale"),
    [([4] * 5, [0, 10]), ([3, 4, 5, 5, 4], [1, 5]), ([3, 7, 9, 8, 8], [0, 10]), ([1, 7, 3, 3, 3], None),
     ([1, 10, 3, 3, 3], None), ([1, 2, 3, 4, 4], None), ([80] * 5, None)],
)  # fmt: skip
def test_the_scale_is_recognised_or_asked_for(scores, scale):
    if scale:
        assert evaluate_lessons(frame(q=scores)).summary["scale"] == scale
    else:
        with pytest.raises(InputError, match="leaves their scale open"):
            means(frame(q=scores))


@pytest.mark.parametrize(("scale", "score", "weak"), [("1-7", 3.9, True), ("0-100", 50, False), ("-2-2", -1, True)])
def test_any_scale_is_weak_under_its_own_midpoint(scale, score, weak):
    assert evaluate_lessons(frame(q=[score] * 5), scale=scale).table["weak"].item() is weak


def test_one_score_throughout_is_judged_before_items_are_turned_round():
    result = evaluate_lessons(frame(a=[5, 5, 5, 4, 3], b=[5, 5, 5, 4, 2], c=[5, 5, 1, 2, 1]), reverse="c")
    assert result.summary["same_score"] == 0.4
    assert result.table["mean"].to_list() == [4.4, 4.2, 3.2]


@pytest.mark.parametrize(
    ("labels", "spelt"),
    [
        (["2", "9", "10"], None),
        (["第二讲", "第十讲", "第十一讲", "第二十讲"], None),
        (["第3周周一", "第3周周四", "第10周周一"], None),
        (["9月7日", "12月1日", "1月4日"], None),
        (["2026/9/7", "2026年10月1日", "2027-01-04 00:00:00"], ["2026-09-07", "2026-10-01", "2027-01-04"]),
        (["28 Sep 2026", "October 5, 2026"], ["2026-09-28", "2026-10-05"]),
        (["28/9/2026", "5/10/2026"], ["2026-09-28", "2026-10-05"]),
    ],
)
def test_lessons_are_ordered_by_their_labels(labels, spelt):
    found = evaluate_lessons(frame(lesson=labels[::-1] * 5, q=8)).details
    assert found.lessons["lesson"].to_list() == (spelt or labels)


def test_lessons_of_two_terms_stay_apart():
    found = evaluate_lessons(frame(term=["Spring 2026", "Fall 2025"] * 5, lesson=1, q=8)).details
    assert found.lessons["lesson"].to_list() == ["Fall 2025 1", "Spring 2026 1"]


@pytest.mark.parametrize(
    "labels",
    [["Limits", "Series"], ["1/2/2026", "2/1/2026"], ["28 Sep", "5 Oct"], ["3", "2026-09-07"], ["1", "1", None]],
)
def test_lessons_of_unclear_order_are_refused_or_taken_as_one(labels):
    rows = frame(lesson=labels * 5, q=8).sort("lesson")
    with pytest.raises(InputError, match="unclear where lesson"):
        means(rows)
    assert means(rows, columns={"lesson": ""}) == [8]


def test_merged_cells_are_filled_but_an_unanswered_teacher_is_not_guessed():
    assert means(frame(teacher=["Li", *[None] * 4, "Wu", *[None] * 4], q=[2] * 5 + [8] * 5)) == [2, 8]
    with pytest.raises(InputError, match="teacher is blank"):
        means(frame(teacher=["Li", "Wu", None] * 5, q=8))


def test_scores_that_are_not_the_questionnaires_choices_are_not_put_on_its_scale():
    with pytest.raises(InputError, match="leaves their scale open"):
        means(frame(slides=[3, 4, 5, 5, 4]), questionnaire=QUESTIONNAIRE_FILE)


def test_namesakes_stay_apart_by_their_staff_numbers():
    table = evaluate_lessons(frame(工号=["07", "08"] * 5, q=[2, 8] * 5)).table
    assert table.select("teacher", "mean").rows() == [("Li (07)", 2), ("Li (08)", 8)]


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (frame(q=[1, 2, 3, 4, 55]), {"scale": "1-5"}, "C6.*“55”.*outside"),
        (frame(q=["2", "4", "4", "x"]), {}, "C5.*“x”.*no score"),
        (frame(q=[2]).drop("teacher"), {}, "--teacher NAME"),
        (frame(q=[2]), {"teacher": "Wu"}, "names none"),
        (frame(q=["words"]), {}, "columns of scores"),
        (frame(q=[2]), {"items": "r"}, "no column “r”"),
        (frame(q=[2]), {"reverse": "course"}, "not among the items"),
        (frame(q=[2]), {"scale": "5"}, "not a scale"),
        (frame(q=[2]), {"best": 3}, "one end"),
        (frame(q=[2]), {"options": "a"}, "two or more"),
        (frame(q=[2]), {"columns": {"teacher": "who"}}, "no such header"),
    ],
)
def test_bad_input_is_named(rows, options, words):
    with pytest.raises(InputError, match=words):
        means(rows, **options)


def test_an_offices_own_questionnaire_and_measures():
    form = 'choices = [1, 2, 3, 4]\n[[items]]\ncode = "lost"\nzh = "我跟不上"\nreversed = true\nproblem = "too_fast"'
    Path("form.toml").write_text(form, "utf-8")
    Path("try.toml").write_text('[[measures]]\ncode = "slow"\nabout = ["too_fast"]\nzh = "讲慢一点"', "utf-8")
    result = evaluate_lessons(frame(我跟不上=[4, 4, 4, 2, 2]), questionnaire="form.toml", measures="try.toml")
    assert result.table.select("mean", "weak").rows() == [(1.8, True)]
    assert result.tables["feedback_measures"]["statement"].to_list() == ["讲慢一点"]
    Path("try.toml").write_text('[[measures]]\ncode = "slow"\nabout = ["to_fast"]', "utf-8")
    with pytest.raises(InputError, match="has no “to_fast”"):
        means(frame(q=[2]), measures="try.toml")


def test_the_built_in_files_pass_the_checks_on_an_offices_copy():
    form = load_questionnaire(QUESTIONNAIRE_FILE)
    assert [item.code for item in form.items] == ["slides", "materials", "worthwhile", "difficulty"]
    assert len(load_measures(MEASURES_FILE, form).measures) == len(load_measures(None).measures)
