"""The real commands as processes, as an operator runs them."""

import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import requests

ROOT, STORED = Path(__file__).parents[2], Path(__file__).with_name("stored")
GRADECAST = (sys.executable, "-m", "gradecast")


def environment(**variables):
    """Nothing that is set for a real site reaches a test's."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("GRADECAST", "DATABASE_URL"))}
    # Dozens of processes would each compile the whole package again.
    kept.pop("PYTHONDONTWRITEBYTECODE", None)
    return kept | {"GRADECAST_LANG": "en", **variables}


def gradecast(*arguments, **variables):
    line = [*GRADECAST, *map(str, arguments)]
    return subprocess.run(line, env=environment(**variables), capture_output=True, text=True, timeout=120)


def succeed(*arguments, **variables):
    done = gradecast(*arguments, **variables)
    assert done.returncode == 0, done.stderr
    return done.stderr


def refusal(*arguments, **variables):
    done = gradecast(*arguments, **variables)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    return done.stderr


def until(condition, seconds=90):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def latest_backup():
    return max(STORED.glob("*/backup.zip"), key=lambda path: [*map(int, path.parent.name.split("."))])


def contents(backup):
    """Every table's rows and every file's bytes, and the manifest without its time."""
    with zipfile.ZipFile(backup) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    found["manifest.json"] = json.loads(found["manifest.json"]) | {"made": None}
    return found | {name: [*map(json.loads, found[name].splitlines())] for name in found if name.startswith("tables/")}


class Server:
    """`gradecast serve`, in a process group of its own as in a terminal."""

    def __init__(self, data, log, workers=1, port=None, **variables):
        port = port or free_port()
        self.line = [*GRADECAST, "serve", "--data", str(data), "--port", str(port), "--workers", str(workers)]
        self.url, self.log, self.variables = f"http://127.0.0.1:{port}", Path(log), variables

    def start(self):
        with self.log.open("a") as log:
            given = {"env": environment(**self.variables), "start_new_session": True}
            self.process = subprocess.Popen(self.line, stdout=log, stderr=log, **given)
        return self

    def health(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return requests.get(f"{self.url}/health", timeout=60).json()
        except requests.ConnectionError:
            return {}

    @property
    def workers(self):
        return [child for child in psutil.Process(self.process.pid).children(recursive=True) if not gone(child)]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
