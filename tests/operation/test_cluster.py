"""Several cores and a real Dask cluster give what one process gives."""

import os
import signal
from functools import partial

import polars as pl
import pytest
from distributed import LocalCluster
from polars.testing import assert_frame_equal

import gradecast
from gradecast.forecasting.baselines import STUDENT_AND_COURSE
from gradecast.lab import parallel
from gradecast.messages import InputError, Message, no_progress

# Dask leaves sockets for the collector to close.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def cluster():
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs={"allowed_failures": 1}, **local) as started:
        yield started


def same(one, other):
    assert_frame_equal(one, other, check_exact=True)


def test_a_backtest_is_the_same_on_two_cores_and_on_a_cluster_that_loses_a_worker(school, cluster, monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_WORKERS", 0)
    backtest, killed = partial(gradecast.backtest, school.grades, terms="2025-1,2025-2"), []

    def kill_one(stage, done, total):
        if done == 1 and not killed:
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    alone = backtest().details.rows
    same(alone, backtest(jobs=2).details.rows)
    same(alone, backtest(cluster=cluster.scheduler_address, progress=kill_one).details.rows)
    assert killed


def test_nets_for_each_course_are_the_same_on_a_cluster(school, cluster):
    marks = gradecast.clean(school.grades).table.filter(
        pl.col("course").is_in(pl.col("course").unique().sort().head(8).implode())
    )
    backtest = partial(gradecast.backtest, marks, method="course-net", terms="2025-1")
    alone = backtest().details
    same(alone.rows, backtest(cluster=cluster.scheduler_address).details.rows)
    assert alone.overall()["rmse"] != alone.overall(STUDENT_AND_COURSE)["rmse"]


@pytest.mark.parametrize("job", [gradecast.sweep, gradecast.compare])
def test_contests_are_the_same_on_a_cluster(job, cluster):
    table = pl.DataFrame({"x": range(60), "y": [(x - 20) ** 2 / 20 + x % 3 for x in range(60)]})
    contest = partial(job, table, "y", inputs="x", runs=1, hidden=3, epochs=10, jobs=1)
    same(*(result.table.drop("seconds") for result in (contest(), contest(cluster=cluster.scheduler_address))))


def test_tasks_really_run_there_and_one_that_kills_every_worker_ends_with_a_message(cluster):
    with parallel.sharing_work(cluster=cluster.scheduler_address):
        assert os.getpid() not in parallel.run_all([os.getpid] * 4, 1, Message("lab.stage_trials"), no_progress)
        with pytest.raises(InputError, match="gave up"):
            parallel.run_all([partial(os._exit, 1)], 1, Message("lab.stage_trials"), no_progress)
