import pytest

from gradecast.records.terms import next_term, parse_term, term_label_in

SPELLINGS = {
    "2019-1": [
        *("2019-1", "2019-2020 1", "2019-2020-1", "2019-2020-1-1", "2019-2020-1学期", "2019-2020学年第一学期"),
        *("2019-2020学年第1学期", "2019秋季学期", "2019年秋", "201901", "20191", "2019.1", "Fall 2019", "FALL 2019"),
        *("2019 Autumn", "2019-2020学年秋(两学期)", "２０１９－２０２０－１", "2019—2020学年 上学期", "2019/20 S1"),
        *("2019-01-01 00:00:00", "Jan-19", "2019年1月", "2019/1/1", "2019-2020 1.0", "2019-20-1", "Semester 1 2019"),
    ],
    "2023-2": ["2023-2024-2", "2024春季学期", "Spring 2024", "2023-2024学年春(两学期)", "202302", "2023.2", "2023-02"],
    "2023-3": ["2023-2024-3", "2024夏季学期", "Summer 2024", "2023-2024学年小学期", "2023-2024学年第三学期"],
    "2001-2": ["2001-02", "2001-2002-2"],
}


@pytest.mark.parametrize(("label", "term"), [(label, term) for term, labels in SPELLINGS.items() for label in labels])
def test_spellings(label, term):
    assert parse_term(label) == term


@pytest.mark.parametrize(
    "label", ["2019-2020", "2019", "1", "2019-2021-1", "2019-09-01", "2024年上学期", "Winter 2024"]
)
def test_what_could_mean_several_terms_is_not_read(label):
    assert parse_term(label) is None


@pytest.mark.parametrize(
    ("text", "term"),
    [
        ("软件1班2023-2024学年第二学期成绩表", "2023-2"),
        ("成绩_2023-2024-1", "2023-1"),
        ("Marks, Fall 2023", "2023-1"),
        ("打印时间：2025-03-01", None),
        ("export 2025-1-5", None),
        ("2023-1班成绩", None),
        ("2023-2024-1至2023-2024-2", None),
    ],
)
def test_a_title_gives_its_one_term_and_never_a_date(text, term):
    assert parse_term(term_label_in(text) or "") == term


def test_the_term_after_summer_is_autumn():
    assert [next_term(term) for term in ("2023-1", "2023-2", "2023-3")] == ["2023-2", "2024-1", "2024-1"]
