"""Outcome matrices, offer lists and credit requirements, as offices keep them."""

import polars as pl
import pytest

import gradecast
from gradecast.api.electives import rate_courses, read_matrix, read_offers, read_requirements, recommend
from gradecast.intake import offers, outcome_matrix
from gradecast.intake.prerequisites import PrerequisiteReader
from gradecast.records.settings import Settings
from tests.files import refusal, text_file, workbook

MARKS = """
    student,course,course_name,term,grade,programme
    1,CS101,程序设计,2023-1,80,计算机
    1,MA101,概率论与数理统计,2023-1,70,计算机
    2,ME101,机械制图（上）,2023-1,75,机械
    2,MA101,概率论与数理统计,2023-1,65,机械
"""


@pytest.fixture
def transcript():
    return gradecast.read_transcript(text_file(MARKS)).details.transcript


def supports(source, transcript=None, *key):
    source = text_file(source, "matrix.csv") if isinstance(source, str) else source
    rows = outcome_matrix.read_matrix(source, Settings(), transcript).filter(pl.col("support") > 0)
    return {row[:-1]: round(row[-1], 3) for row in rows.select(*key, "course", "indicator", "support").rows()}


@pytest.mark.parametrize(
    ("cells", "strengths"),
    [
        ("H,M,L", (1, 0.6, 0.3)),
        ("高,中,低", (1, 0.6, 0.3)),
        ("ｈ,m ,L", (1, 0.6, 0.3)),
        ("H(0.3),M（0.2）,L 0.1", (1, 0.6, 0.3)),
        ("●,◎,○", (1, 0.6, 0.3)),
        ("○,,○", (1, 0, 1)),
        ("x,,X", (1, 0, 1)),
        ("√,×,√", (1, 0, 1)),
        ("1,0,1", (1, 0, 1)),
        ("0.5,-,20%", (0.5, 0, 0.2)),
        ("3,2,1", (1, 0.667, 0.333)),
        ("50,30,20", (0.5, 0.3, 0.2)),
    ],
)
def test_every_way_of_marking_support(cells, strengths):
    expected = {("A1", name): value for name, value in zip(("1.1", "1.2", "2.1"), strengths, strict=True) if value}
    assert supports(f"course,1-1,1-2,2-1\nA1,{cells}\n") == expected


LAYOUTS = {
    "plain": "course,1.1,1.2,2.1\nCS101,H,,L\nMA101,,M,\n",
    "extras": "序号,课程名称,学时,指标点1-1,指标点1-2,指标点2-1,备注\n"
    "1,程序设计,48,H,,L,好\n2,概率论与数理统计,32,,M,,\n合计,,80,1,1,1,\n",
    "merged": "支撑矩阵,,,\n课程编码,毕业要求1,,毕业要求2\n,1.1,1.2,2.1\ncs-101,H,,L\nMA 101,,M,\n",
    "short": "课程编码,毕业要求1,,毕业要求2\n,1,2,1\nCS101,H,,L\nMA101,,M,\n",
    "above": ",1 工程知识,,2 问题分析\n课程编码,1.1,1.2,2.1\nCS101,H,,L\nMA101,,M,\n",
    "dates": "course,2024-01-01 00:00:00,1月2日,1-Feb\nCS101,H,,L\nMA101,,M,\n",
    "paged": "course,1.1,1.2,2.1\nCS101,H,,L\ncourse,1.1,1.2,2.1\nMA101,,M,\n",
    "across": "支撑矩阵,,\n指标点,CS101,MA101\n1-1,H,\n1-2,,M\n2-1,L,\n",
    "across-two": "毕业要求,指标点,程序设计,概率论与数理统计\n1,1-1,H,\n,1-2,,M\n2,2-1,L,\n",
    "corner": "课程名称\\指标点,1-1,1-2,2-1\n程序设计,H,,L\n概率论与数理统计,,M,\n",
    "long": "毕业要求,指标点,课程名称,支撑强度\n1,1-1,程序设计,H\n,1-2,概率论与数理统计,M\n2,2-1,程序设计,L\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_matrix(layout, transcript):
    assert supports(LAYOUTS[layout], transcript) == {("CS101", "1.1"): 1, ("CS101", "2.1"): 0.3, ("MA101", "1.2"): 0.6}


def test_lettered_indicators_roll_up_and_other_columns_are_no_outcomes():
    matrix = read_matrix(text_file("Courses,Term,Type,1a,1b,10a,2a\nAB-1120,F,Selected Elective,1,0,1,0\n"))
    assert matrix.select("outcome", "indicator").rows() == [("1", "1a"), ("1", "1b"), ("2", "2a"), ("10", "10a")]
    assert matrix["course_type"].unique().to_list() == ["elective"]


def test_outcomes_may_have_only_names():
    assert supports("课程,学时,工程知识,沟通\nA1,48,H,\nA2,32,,M\n") == {("A1", "工程知识"): 1, ("A2", "沟通"): 0.6}


def test_a_matrix_that_was_read_can_be_read_again():
    matrix = read_matrix(text_file(LAYOUTS["above"]))
    assert matrix["outcome_name"].unique(maintain_order=True).to_list() == ["工程知识", "问题分析"]
    assert read_matrix(matrix).equals(matrix)


def test_a_sheet_is_for_the_programme_that_it_names_or_else_for_the_one_that_takes_its_courses(transcript):
    book = workbook({"计算机2021版": [["课程", "1"], ["MA101", "H"]], "Sheet2": [["课程", "1"], ["ME101", "L"]]})
    found = supports(book, transcript, "programme", "plan_year")
    assert found == {("计算机", 2021, "MA101", "1"): 1, ("机械", None, "ME101", "1"): 0.3}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("course,1.1,1.2\nA1,H,\nA2,,Q\n", ["C3", '"Q"']),
        ("course,1.1,1.2\nA1,0.5,2\n", ["C2", "above 1"]),
        ("course,1.1,1.1\nA1,H,L\n", ["C1", "1.10"]),
        ("course,1.1\nA1,H\nA1,L\n", ["A1", "twice"]),
        ("course,credits\nA1,3\n", ["no column for an outcome"]),
        ("student,course,grade\n1,A1,80\n", ["no column for an outcome"]),
        ("course,plan year,1.1\nA1,old,H\n", ['"old"']),
        ("thing,1.1\nA1,H\n", ["no column for the course"]),
    ],
)
def test_a_faulty_matrix_is_refused_with_its_place(text, named):
    message = refusal(text, read_matrix)
    assert all(part in message for part in named), message


@pytest.mark.parametrize("job", [rate_courses, recommend])
def test_a_matrix_of_other_courses_is_refused_with_examples_of_both(job):
    message = refusal(MARKS, job, matrix=text_file("course,1a\nCHEME-3230,1\n", "matrix.csv"))
    assert "CHEME-3230" in message
    assert "CS101" in message


def test_a_matrix_of_other_programmes_is_refused():
    message = refusal(MARKS, recommend, matrix=text_file("programme,course,1a\n法学,CS101,1\n", "matrix.csv"))
    assert "法学" in message
    assert "计算机" in message


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("A1, B1", [["A1"], ["B1"]]),
        ("a1 B1", [["A1"], ["B1"]]),
        ("A1或B1；C1", [["A1", "B1"], ["C1"]]),
        ("A1 and B1 or C1", [["A1"], ["B1", "C1"]]),
        ("(A1 and B1) or C1", [["A1", "C1"], ["B1", "C1"]]),
        ("概率论与数理统计、高数（上）", [["概率论与数理统计"], ["高数（上）"]]),
        ("《概率论与数理统计》《高数（上）》", [["概率论与数理统计"], ["高数（上）"]]),
        ("[A1]概率论与数理统计", [["A1"]]),
        ("概率论与数理统计(A1)", [["A1"]]),
        ("Probability and Statistics and A1", [["Probability and Statistics"], ["A1"]]),
        ("(A1 or B1", None),
        ("A1 or", None),
    ],
)
def test_prerequisites(text, groups):
    names = ["A1", "B1", "C1", "概率论与数理统计", "高数（上）", "Probability and Statistics"]
    assert PrerequisiteReader(names).read(text) == groups


def test_an_offer_list_joins_its_sections_and_names_courses_by_code(transcript):
    path = text_file("""
        课程代码,课程名称,教学班,课程性质,学分,面向专业,先修课程,容量
        MA101,,1,必修,3,全校,无,不限
        X1,机器人,1,专业选修课,2,计算机、机械专业,机械制图(上)或程序设计,30
        X1,机器人,2,专业选修课,2,计算机、机械专业,机械制图(上)或程序设计,20人
        X2,,1,任选,1,,机器人,0
    """)
    rows = offers.read_offers(path, Settings(), transcript)
    assert rows.select("course", "programme", "course_type", "seats", "prerequisites").rows() == [
        ("MA101", None, "required", None, None),
        ("X1", "机械", "elective", 50, "CS101 | ME101"),
        ("X1", "计算机", "elective", 50, "CS101 | ME101"),
        ("X2", None, "elective", 0, "X1"),
    ]
    assert offers.read_offers(rows, Settings(), transcript).drop("category").equals(rows.drop("category"))


def test_an_offer_with_only_a_name_is_no_heading(transcript):
    rows = offers.read_offers(
        text_file("课程名称,先修课程\n专业选修课,\n程序设计,\n机器人,\n人工智能,程序设计\n"), Settings(), transcript
    )
    assert rows["course"].to_list() == ["CS101", "人工智能", "机器人"]


def test_a_few_offers_may_all_be_new_but_not_many(transcript):
    listed = pl.DataFrame({"course": [f"N{number}" for number in range(11)]})
    assert offers.read_offers(listed[:2], Settings(), transcript).height == 2
    assert "N0" in refusal(MARKS, recommend, offered=listed)


def test_seats_are_whole():
    assert read_offers(text_file('course,seats\nA1,"1,500"\nA2,1.500\nA3,-2\n'))["seats"].to_list() == [1500, 1500, 0]


def test_unreadable_offers_are_refused():
    assert "B2" in refusal("course,prerequisites\nA1,(B1\n", read_offers)
    assert "many" in refusal("course,seats\nA1,many\n", read_offers)


@pytest.mark.parametrize(
    "text",
    [
        "专业,课程类别,要求学分\n计算机,专业选修,≥12\n,通识选修,8学分\n,合计,20\n",
        "专业,专业选修,通识选修,合计\n计算机,12,8,20\n",
    ],
)
def test_credit_requirements_down_or_across(text):
    rows = read_requirements(text_file(text)).rows()
    assert rows == [("计算机", None, "专业选修", 12), ("计算机", None, "通识选修", 8)]


def test_contradictory_requirements_are_refused():
    assert "Elective" in refusal("category,credits\nElective,8\nElective,10\n", read_requirements)
