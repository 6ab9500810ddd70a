"""A real `gradecast serve`, and people who use it over HTTP."""

import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from benchmarks.timing import GRADECAST, Cost, best_of

PASSWORD = "a benchmark's password"


class Visitor:
    def __init__(self, base: str) -> None:
        self.base, self.session = base, requests.Session()
        self.session.trust_env = False
        self.session.headers["Accept-Language"] = "zh-CN"

    def get(self, path: str) -> requests.Response:
        answer = self.session.get(path if path.startswith("http") else self.base + path)
        answer.raise_for_status()
        return answer

    def post(self, path: str, uploads: dict[str, Path] | None = None, **fields: str) -> requests.Response:
        files = {field: (file.name, file.read_bytes()) for field, file in (uploads or {}).items()}
        if "csrftoken" not in self.session.cookies:
            self.get("/sign-in/")
        fields["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        answer = self.session.post(path if path.startswith("http") else self.base + path, fields, files=files)
        answer.raise_for_status()
        assert answer.history, f"the form at {path} was not accepted"
        return answer

    def wait(self, page: requests.Response) -> requests.Response:
        """As a browser does: poll the job, then load the page again."""
        while job := re.search(r'id="progress" hx-get="([^"]+)"', page.text):
            while "HX-Refresh" not in self.session.get(self.base + job[1], headers={"HX-Request": "true"}).headers:
                time.sleep(0.2)
            page = self.get(page.url)
        return page

    def import_(self, kind: str, path: Path) -> None:
        preview = self.wait(self.post("/imports/", {"uploads": path}, kind=kind))
        assert 'value="undo"' in self.wait(self.post(preview.url, action="corrections")).text

    def links(self, path: str, pattern: str) -> list[str]:
        return [link.replace("&amp;", "&") for link in re.findall(f'href="({pattern})"', self.get(path).text)]


@dataclass(frozen=True)
class Site:
    base: str
    data: Path
    pid: int

    def let_in(self, username: str, *details: str) -> Visitor:
        arguments = [*GRADECAST, "user", username, "--data", str(self.data), *details]
        code = subprocess.run(arguments, capture_output=True, text=True, check=True).stdout.strip()
        visitor = Visitor(self.base)
        visitor.post("/sign-in/activate/", username=username, code=code, new_password=PASSWORD, repeated=PASSWORD)
        return visitor

    def cost(self, step: Callable[[], object]) -> Cost:
        self._peak_megabytes()
        return Cost(best_of(1, step, time.perf_counter), self._peak_megabytes())

    def _peak_megabytes(self) -> int:
        """Of the largest of the server and its workers, since this was last asked. Needs Linux."""
        workers = (file.read_text().split() for file in Path(f"/proc/{self.pid}/task").glob("*/children"))
        peaks = []
        for pid in sum(workers, [self.pid]):
            peaks.append(int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) // 1024)
            Path(f"/proc/{pid}/clear_refs").write_text("5")
        return max(peaks)


@contextmanager
def serving(data: Path) -> Iterator[Site]:
    arguments = [*GRADECAST, "serve", "--data", str(data), "--port", "0"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as server:
        try:
            base = re.search(r"http://[\d.:]+", server.stderr.readline())[0]
            threading.Thread(target=lambda: sys.stderr.writelines(server.stderr), daemon=True).start()
            yield Site(base, data, server.pid)
        finally:
            server.terminate()
