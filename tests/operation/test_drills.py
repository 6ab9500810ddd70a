import subprocess
import sys

import pytest

from tests.operation.sites import ROOT, environment

DRILL = (sys.executable, "-m", "tests.operation.drill")


def drill(*line):
    done = subprocess.run(line, cwd=ROOT, env=environment(), capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_kill_in_each_kind_of_work_loses_nothing_and_the_work_goes_on():
    assert "4 rounds: nothing lost" in drill(*DRILL, "--rounds", "4", "--seed", "1")


def test_an_import_waits_out_a_full_disk():
    if subprocess.run("unshare -rm mount -t tmpfs tmpfs .", shell=True, capture_output=True).returncode:
        pytest.skip("no disk of its own can be mounted here")
    said = drill("unshare", "-rm", *DRILL, "--full-disk", "--rounds", "1", "--seed", "1", "--works", "importing")
    assert "importing: disk full during: 1" in said
