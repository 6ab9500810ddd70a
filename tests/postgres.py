"""A real PostgreSQL in a temporary folder, reached only through a socket there.

`python -m tests.postgres COMMAND...` runs a command with `DATABASE_URL` set to it. As a plugin of pytest, this leaves
out the tests that need a browser.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

INITDB = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)


class Postgres:
    def __init__(self, folder):
        # PostgreSQL will not run as root.
        self.folder, self.user = folder, "postgres" if os.geteuid() == 0 else None

    def run(self, program, *arguments):
        line = [Path(INITDB).resolve().with_name(program), *arguments]
        subprocess.run(line, check=True, user=self.user, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-c listen_addresses='' -k {self.folder} -c fsync=off -c full_page_writes=off"
        self.run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self.run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def new_database(self, *options):
        name = f"site_{secrets.token_hex(4)}"
        self.run("createdb", "-h", self.folder, "-U", "gradecast", *options, name)
        return f"postgresql://gradecast@{quote(self.folder, safe='')}/{name}"


@contextmanager
def postgres():
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(folder)
        if server.user:
            shutil.chown(folder, server.user)
        # It sorts words as a campus's server would, and not by their bytes.
        language = ("--locale=C", "--locale-provider=icu", "--icu-locale=zh-CN")
        server.run("initdb", "data", "-U", "gradecast", "-A", "trust", "-E", "UTF8", "--no-sync", *language)
        server.start()
        try:
            yield server
        finally:
            server.stop()


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "browser" not in item.fixturenames]


if __name__ == "__main__":
    with postgres() as started:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": started.new_database()}))
