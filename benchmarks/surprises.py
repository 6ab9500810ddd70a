"""How much of a real term is listed as a surprise, and how many planted surprises are found."""

import time

import polars as pl

from benchmarks.timing import data_folder, print_table
from gradecast.api.surprises import surprises

TEN_POINTS = {"scale": "0-10", "pass_mark": 5}
# Points of 10 taken from one in fifty of the marks of 6 or more, and from every mark of one course.
STUDENT_DROP, CLASS_DROP, CLASSES_TRIED = 4, 2, 10
PAIR = ["student", "course"]


def measure(marks: pl.DataFrame, term: str) -> list[object]:
    start = time.process_time()
    real = surprises(marks, term=term, **TEN_POINTS).details
    seconds = time.process_time() - start
    shares = [
        f"{real.students.filter(kind=kind).height / real.compared.height:.1%}" for kind in ("far_below", "far_above")
    ]

    def lowered(chosen: pl.DataFrame, points: float) -> pl.DataFrame:
        hit = pl.struct(chosen.columns).is_in(chosen.to_struct().implode()) & (pl.col("term") == term)
        return marks.with_columns(grade=(pl.col("grade") - points * hit).clip(0))

    planted = real.compared.filter(pl.col("actual") >= 6).select(PAIR).sample(fraction=0.02, seed=0)
    listed = surprises(lowered(planted, STUDENT_DROP), term=term, **TEN_POINTS).details.students.filter(
        kind="far_below"
    )
    sound = real.classes.filter(~pl.col("below"))["course"].unique().sort()
    tried = sound.sample(min(CLASSES_TRIED, len(sound)), seed=0)
    after = (
        surprises(lowered(pl.DataFrame({"course": [c]}), CLASS_DROP), term=term, course=c, **TEN_POINTS) for c in tried
    )
    return [
        f"{real.compared.height:,}",
        *shares,
        f"{real.classes['below'].sum()} of {real.classes.height}",
        f"{planted.join(listed, on=PAIR, how='semi').height} of {planted.height}",
        f"{sum(result.details.classes['below'].any() for result in after)} of {len(tried)}",
        f"{seconds:.1f}",
    ]


def main() -> None:
    data = data_folder(__doc__)
    cases = (("uit.csv", "2015-1"), ("uit.csv", "2015-2"), ("ufcg.csv", "2012-2"))
    print_table(
        [
            "File",
            "Term",
            "Marks",
            "Far below",
            "Far above",
            "Classes below",
            "Planted marks found",
            "Planted courses found",
            "CPU seconds",
        ],
        [
            [
                name,
                term,
                *measure(pl.read_csv(data / "transcripts" / name, schema_overrides={"course": pl.String}), term),
            ]
            for name, term in cases
        ],
    )


if __name__ == "__main__":
    main()
