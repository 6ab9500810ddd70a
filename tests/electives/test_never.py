"""What a list never holds, whatever the transcript and the tables."""

import polars as pl
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradecast import InputError
from gradecast.api.electives import recommend

COURSES = [f"C{number}" for number in range(8)]
PROGRAMME = {"s0": "P", "s1": "P", "s2": "Q", "s3": "Q", "fresh": "P"}
course, kind = st.sampled_from(COURSES), st.sampled_from([None, "required", "elective"])
# A result for each student, course and term. A blank has none yet.
histories = st.dictionaries(
    st.tuples(st.sampled_from(list(PROGRAMME)[:4]), course, st.sampled_from(["2022-1", "2022-2", "2023-1"])),
    st.sampled_from(["85", "60", "59.5", "免修", "缓考", "缺考", None]),
    max_size=25,
)
groups = st.lists(st.lists(course, min_size=1, max_size=2), max_size=2)
offer_lists = st.dictionaries(
    course, st.tuples(kind, st.sampled_from([None, "P", "Q"]), st.sampled_from([None, 0, 1]), groups), min_size=1
)
matrices = st.none() | st.lists(st.sampled_from(["H", "L", None]), min_size=8, max_size=8)


@settings(max_examples=30, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(histories, offer_lists, matrices, st.booleans(), st.integers(1, 8))
def test_never_passed_in_progress_off_offer_or_barred(history, offers, supports, with_credits, top):
    # A graduate who took everything, so that every course is known.
    rows = [(*key, grade) for key, grade in history.items()] + [("old", code, "2021-2", "70") for code in COURSES]
    marks = pl.DataFrame(rows, ["student", "course", "term", "grade"], orient="row").with_columns(credits=2)
    offered = pl.DataFrame(
        [(code, *rest, "; ".join(map(" or ".join, needs)) or None) for code, (*rest, needs) in offers.items()],
        {"course": pl.String, "type": pl.String, "programme": pl.String, "seats": pl.Int64, "prerequisites": pl.String},
        orient="row",
    )
    register = pl.DataFrame({"student": list(PROGRAMME), "programme": list(PROGRAMME.values())})
    tables = {
        "matrix": supports and pl.DataFrame({"course": COURSES, "1.1": supports, "2.1": supports[::-1]}),
        "requirements": pl.DataFrame({"category": ["elective"], "credits": [4]}) if with_credits else None,
    }
    try:
        found = recommend(marks, offered=offered, register=register, term="2023-2", top=top, replay=1, **tables)
    except InputError:
        assert not history  # Then the register shares no student with the marks.
        return

    for student, programme in PROGRAMME.items():
        own = sorted((term, code, grade) for (who, code, term), grade in history.items() if who == student)
        latest = {code: grade for _, code, grade in own}
        done = {code for _, code, grade in own if grade in ("85", "60", "免修")}
        done |= {code for code, grade in latest.items() if grade in (None, "缓考")}
        allowed = {
            code
            for code, (_, only, seats, needs) in offers.items()
            if code not in done and only in (None, programme) and seats != 0 and all(done & set(one) for one in needs)
        }
        listed = found.table.filter(student=student)
        assert set(listed["course"]) <= allowed
        assert listed["course"].is_unique().all()
        electives = listed.filter(kind="elective")
        choice = {code for code in allowed if offers[code][0] != "required" and code not in latest}
        assert set(electives["course"]) <= choice
        unlimited = [code for code in choice if offers[code][2] is None]
        assert min(top, len(unlimited)) <= electives.height <= top
        assert electives["rank"].to_list() == list(range(1, electives.height + 1))
        assert all(listed["reasons"])
    for code, lists in found.table.filter(kind="elective")["course"].value_counts().rows():
        assert offers[code][2] is None or lists <= 3
