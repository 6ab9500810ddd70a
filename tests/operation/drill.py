"""Break a running site at seeded moments of an import, a run, a mailing and a backup, and check what is left.

    python -m tests.operation.drill --rounds 60
    unshare -rm python -m tests.operation.drill --full-disk --rounds 8

The first kills with SIGKILL. The second fills a small disk that it mounts for itself. Either takes the empty database
of DATABASE_URL, if that is set.
"""

import argparse
import os
import random
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import requests

from gradecast.web.launch import open_site
from tests.operation.sites import GRADECAST, Server, gone, latest_backup, succeed, until
from tests.smtp import mail_server

WORKS = ("importing", "forecasting", "mailing", "backing_up")


class Kills:
    """Of the worker, the server, both, or the backup, once the work has begun."""

    def __init__(self, server, rng):
        self.server, self.rng = server, rng

    def strike(self, site, seconds):
        until(lambda: site.begun)
        time.sleep(self.rng.uniform(0, seconds))
        whom = "backup" if site.backup else self.rng.choice(["worker", "server", "both"])
        moment = "after" if site.ended else "during"
        workers = until(lambda: self.server.workers)
        victims = {"backup": [site.backup], "worker": workers, "server": [self.server.process]}
        for victim in victims.get(whom) or [self.server.process, *workers]:
            victim.kill()
        if whom in ("server", "both"):
            self.server.process.wait()
            until(lambda: all(map(gone, workers)))
            site.check_whole()
            self.server.start()
        return f"{whom} killed {moment}"


class FullDisk:
    def __init__(self, folder, rng):
        self.filler, self.rng = folder / "filler", rng

    def strike(self, site, seconds):
        until(lambda: site.begun)
        time.sleep(self.rng.uniform(0, seconds / 2))
        room, moment = self.rng.choice([0, 0, 20_000, 60_000]), "after" if site.ended else "during"
        with self.filler.open("wb", buffering=0) as file, suppress(OSError):
            while shutil.disk_usage(self.filler).free > room:
                file.write(bytes(max(min(shutil.disk_usage(self.filler).free - room, 1 << 20), 1)))
        time.sleep(3)
        site.check_whole()
        self.filler.unlink()
        return f"disk full {moment}"


def rounds(folder, log, options):
    rng, data, found = random.Random(options.seed), folder / "site", Counter()
    database = {"DATABASE_URL": os.environ.get("DATABASE_URL", "")}
    succeed("restore", latest_backup(), "--data", data, **database)
    with mail_server() as inbox:
        mail = {"GRADECAST_SMTP": f"smtp://127.0.0.1:{inbox.port}", "GRADECAST_MAIL_FROM": "site@example.edu"}
        os.environ |= mail
        open_site(data)
        from tests.operation.drill_work import Site

        with Server(data, log, port=options.port, **mail, **database) as server:
            site = Site(server, inbox, folder / "backup.zip", [*GRADECAST, "backup", "--data", str(data)])
            trouble = FullDisk(folder, rng) if options.full_disk else Kills(server, rng)
            # Each is done once in peace, which gives its time and its right result.
            seconds = {work: site.do(work) for work in options.works}
            for number in range(options.rounds):
                work = options.works[number % len(options.works)]
                found[work, disturbed(site, work, trouble, seconds[work])] += 1
            site.check_end()
            assert requests.get(f"{server.url}/health").json()["worker"]
    for (work, what), count in sorted(found.items()):
        print(f"{work}: {what}: {count}")
    print(f"{options.rounds} rounds: nothing lost, nothing half-applied. {site.in_doubt} letters in doubt.")


def disturbed(site, work, trouble, seconds):
    site.settle()
    outcome = []
    striking = threading.Thread(target=lambda: outcome.append(trouble.strike(site, seconds)), daemon=True)
    striking.start()
    site.do(work)
    striking.join()
    site.check_whole()
    return outcome[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name, default in (("--rounds", 60), ("--seed", 0), ("--port", None)):
        parser.add_argument(name, type=int, default=default)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=WORKS)
    parser.add_argument("--full-disk", action="store_true")
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (disk := scratch / "disk").mkdir()
        if options.full_disk:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", disk])
        try:
            rounds(disk, scratch / "log", options)
        except BaseException:
            with suppress(FileNotFoundError):
                print((scratch / "log").read_text()[-5000:])
            raise


if __name__ == "__main__":
    main()
