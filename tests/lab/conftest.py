import numpy as np
import polars as pl
import pytest

from gradecast import lab


@pytest.fixture(scope="session")
def marks():
    """期末 bends with 平时, rises with 期中, depends on 专业, and has noise of 3 points."""
    rng, rows = np.random.default_rng(0), 300
    usual, midterm = rng.uniform(40, 100, (2, rows)).round()
    major = rng.choice(["数学", "物理", "化学"], rows)
    final = 10 + 1.2 * np.abs(usual - 70) + 0.4 * midterm + 5 * (major == "数学") + rng.normal(0, 3, rows)
    return pl.DataFrame(
        {
            "学号": [f"2023{n:04}" for n in range(rows)],
            "性别": rng.choice(["男", "女"], rows),
            "专业": major,
            "平时": usual,
            "期中": midterm,
            "借书": pl.Series(rng.poisson(3, rows).astype(float)).scatter(range(0, rows, 10), None),
            "期末": final.round(1),
        }
    )


@pytest.fixture(scope="session")
def levels(marks):
    level = pl.when(pl.col("期末") < 52).then(pl.lit("红")).when(pl.col("期末") < 66).then(pl.lit("黄"))
    return marks.with_columns(预警=level.otherwise(pl.lit("无"))).drop("期末")


@pytest.fixture(scope="session")
def blended(marks):
    return lab.train(marks[:200], "期末", lab.Options(split=(70, 30)))


@pytest.fixture(scope="session")
def classified(levels):
    return lab.train(levels, "预警", lab.Options(preset="teaching-problems"))
