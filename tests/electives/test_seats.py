"""Courses with few seats."""

import polars as pl

from gradecast.api.electives import recommend
from gradecast.electives.seats import free_seats, share_out


def seats(**courses):
    return pl.DataFrame({"course": list(courses), "seats": map(float, courses.values())})


def wanting(students, **scores):
    """Each student wants every course a little less than the one before them does."""
    rows = [(f"s{n}", course, score - n / 1000) for n in range(students) for course, score in scores.items()]
    return pl.DataFrame(rows, ["student", "course", "score"], orient="row")


def lists(rows):
    return rows.group_by("student", maintain_order=True).agg(pl.col("course").str.join())["course"].to_list()


def test_one_seat_gives_one_first_place_one_second_and_one_third():
    shared = share_out(wanting(5, A=0.9, B=0.5, C=0.4, D=0.3), seats(A=1), 4, 0)
    assert lists(shared) == ["ABCD", "BACD", "BCAD", "BCD", "BCD"]


def test_a_shortage_is_spread_over_the_courses_and_nobody_gets_two_while_another_has_none():
    shared = share_out(wanting(12, A=0.9, B=0.5), seats(A=4, B=4), 1, 0)
    assert sorted(lists(shared)) == ["A"] * 6 + ["B"] * 6
    assert sorted(lists(share_out(wanting(6, A=0.9, B=0.5), seats(A=1, B=1), 2, 0))) == ["A"] * 3 + ["B"] * 3


def test_equal_claims_are_settled_by_lot_whatever_the_order_of_rows():
    wanted = wanting(60, A=0.9).with_columns(score=0.9)
    shared = share_out(wanted, seats(A=5), 1, 0)
    assert shared.equals(share_out(wanted.reverse(), seats(A=5), 1, 0))
    assert set(shared["student"]) != set(wanted["student"].sort().head(15))


def test_those_who_must_take_a_course_have_their_seats_first():
    assert free_seats(seats(A=3, B=1), pl.Series("course", list("AABB"))).sort("course").rows() == [("A", 1), ("B", 0)]


def test_when_everyones_favourites_are_full_the_lists_reach_further():
    marks = pl.DataFrame({"student": [f"s{n}" for n in range(90)], "course": "X0", "term": "2023-1", "grade": 80})
    offered = pl.DataFrame({"course": [f"X{n}" for n in range(31)], "seats": 2})
    rows = recommend(marks, offered=offered, top=2, replay=0, for_students=True).table
    # Thirty courses on six lists each are just enough for ninety lists of two.
    assert rows["course"].value_counts()["count"].max() == 6
    assert rows["student"].n_unique() == 90
    assert rows.height > 170
    assert rows.filter(rank=1)["course"].value_counts()["count"].max() <= 4
