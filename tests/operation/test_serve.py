"""`serve` and `worker` as an operator meets them."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
import requests

from gradecast.messages import InputError
from gradecast.web.environment import check_environment
from tests.operation.sites import Server, environment, gone, refusal, until


def test_two_servers_start_one_new_site_together_and_either_signal_leaves_no_process():
    with Server("site", "first.log") as first, Server("site", "second.log") as second:
        for server in (first, second):
            until(lambda server=server: server.health().get("worker") and server.workers)
        workers = first.workers + second.workers
        os.killpg(first.process.pid, signal.SIGINT)
        second.process.terminate()
        assert (first.process.wait(30), second.process.wait(30)) == (0, 0)
    assert all(map(gone, workers))
    for server in (first, second):
        (said,) = (line for line in server.log.read_text().splitlines() if "health check fails" not in line)
        assert "one-time link" in said
    assert all(path.stat().st_mode & 0o077 == 0 for path in (Path("site"), *Path("site").iterdir()))

    check = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    https = environment(GRADECAST_DATA="site", GRADECAST_URL="https://gradecast.example.edu")
    subprocess.run([*check, "--settings", "gradecast.web.settings"], env=https, check=True)


def test_a_site_outlives_a_restart_of_its_database(postgresql):
    with Server("site", "log", DATABASE_URL=postgresql.new_database()) as server:
        until(lambda: server.health().get("worker"))
        postgresql.stop()
        try:
            answer = requests.get(f"{server.url}/health")
            assert (answer.status_code, answer.json()["database"]) == (503, False)
        finally:
            postgresql.start()
        assert requests.get(f"{server.url}/sign-in/").status_code == 200
        Path("site/worker-seen").unlink()
        assert until(lambda: server.health()["worker"])
    assert "does not belong" in refusal("user", "someone", "--data", "site")
    assert not Path("site/gradecast.sqlite3").exists()


def test_another_program_s_database_is_left_alone(postgresql):
    url = postgresql.new_database()
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CREATE TABLE payroll (id int)")
        assert "another program" in refusal("serve", "--port", 0, DATABASE_URL=url)
        assert database.execute("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'").fetchone() == (1,)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_root_is_kept_from_another_user_s_site():
    Path("site").mkdir()
    Path("site/secret-key").touch()
    os.chown("site/secret-key", 1, 1)
    assert "another user" in refusal("serve", "--port", 0, "--data", "site")
    assert [path.name for path in Path("site").iterdir()] == ["secret-key"]


def test_a_port_in_use_is_refused_before_anything_is_made():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another port" in refusal("serve", "--port", taken.getsockname()[1])
    assert not [*Path().iterdir()]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("GRADECAST_TIME_ZONE", zone) for zone in ("Asia/Beijing", "Asia", "/etc/localtime", "UTC+8")),
        *(("DATABASE_URL", url) for url in ("mysql://u:s3cret@h/d", "postgresql://u:s3cret@h", "h:5432")),
        ("DATABASE_URL", "postgresql://u:s3cret#/@h/d"),
        ("GRADECAST_URL", "gradecast.example.edu"),
        ("GRADECAST_CAS_VERSION", "3.0"),
    ],
)
def test_a_mistyped_variable_is_named_and_its_password_is_not(name, value, monkeypatch):
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError) as refused:
        check_environment()
    assert name in refused.value.text("en")
    assert "s3cret" not in refused.value.text("en")
