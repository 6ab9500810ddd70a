"""`serve`: the web server, and the workers that it keeps alive. Run as a program, this is one such worker."""

import hashlib
import ipaddress
import logging
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from gradecast.messages import InputError, Message
from gradecast.web import locks
from gradecast.web.launch import Tell, open_site, set_up

THREADS = 8
# Each browser keeps several connections open. Windows can watch no more than 512.
CONNECTIONS, IDLE_SECONDS = 500, 30
RESTART_SECONDS, MOST_WORKERS = 0.5, 64


def listen(host: str, port: int) -> socket.socket:
    """Also settles the public address, which Django's settings need."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(Message("serve.cannot_listen", host=host, port=str(port), why=str(error))) from None
    address, port = listener.getsockname()[:2]
    if not os.environ.get("GRADECAST_URL"):
        if not ipaddress.ip_address(address).is_loopback:
            listener.close()
            raise InputError(Message("serve.needs_url", host=host))
        os.environ["GRADECAST_URL"] = f"http://{f'[{address}]' if ':' in address else address}:{port}"
    return listener


def serve(data: Path, listener: socket.socket, workers: int, tell: Tell) -> None:
    """Until the process is told to stop."""
    if not 0 <= workers <= MOST_WORKERS:
        raise InputError(Message("nets.out_of_range", option="workers", least=0, most=MOST_WORKERS))
    _stop_on_sigterm()
    open_site(data, create=True, tell=tell)
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from waitress.server import create_server

    from gradecast.web.accounts.codes import setup_link
    from gradecast.web.warming import keep_warm

    # Behind the school's HTTPS proxy, every request counts as secure; no header of the client's is believed.
    scheme = "https" if settings.HTTPS else "http"
    server = create_server(
        get_wsgi_application(),
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        url_scheme=scheme,
        ident="",
    )
    link = setup_link()
    # A worker's name is the same after a restart, so that it takes up at once what it left.
    place = f"{socket.gethostname()} {listener.getsockname()}"
    keepers = [Keeper(data, hashlib.sha256(f"{place} {n}".encode()).hexdigest()[:16]) for n in range(workers)]
    threading.Thread(target=keep_warm, daemon=True).start()
    try:
        for keeper in keepers:
            keeper.start()
        if not settings.HTTPS and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            tell(Message("serve.plain_http"))
        tell(Message("serve.first_account", link=link) if link else Message("serve.running", link=settings.PUBLIC_URL))
        server.run()
    finally:
        for keeper in keepers:
            keeper.stop()


def work_alone(data: Path) -> None:
    """A worker without a server, until it is told to stop."""
    _stop_on_sigterm()
    open_site(data)
    from gradecast.web.jobs.worker import work

    name = secrets.token_hex(8)
    try:
        work(name)
    finally:
        _hand_back(name)


class Keeper(threading.Thread):
    """Runs one worker, and starts it again whenever it ends."""

    def __init__(self, data: Path, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.command = [sys.executable, "-P", "-m", __name__, str(data.absolute()), name]
        self.stopping = threading.Event()

    def run(self) -> None:
        while not self.stopping.is_set():
            # In a session of its own, it does not get the terminal's Ctrl+C. It ends when its input is closed.
            with subprocess.Popen(self.command, stdin=subprocess.PIPE, start_new_session=True) as worker:
                while worker.poll() is None:
                    if self.stopping.wait(RESTART_SECONDS):
                        worker.kill()
                        return
            logging.getLogger(__name__).warning(f"a worker ended with status {worker.returncode}, and is started again")

    def stop(self) -> None:
        self.stopping.set()
        if self.is_alive():
            self.join()
        _hand_back(self.name)


def _stop_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())


def _hand_back(worker: str) -> None:
    from django.db import Error, connection

    from gradecast.web.jobs.queue import hand_back

    # The signal may have come in the middle of a query. Without a database, the job is taken up as a killed one's.
    with suppress(Error):
        connection.close()
        hand_back(worker)


def _work(data: Path, name: str) -> None:
    # On Windows, NumPy cannot be imported while a thread waits on standard input itself.
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def follow_the_server() -> None:
        os.read(pipe, 1)
        os._exit(0)

    threading.Thread(target=follow_the_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Pages come first when both want the processor.
    if hasattr(os, "nice"):
        os.nice(5)
    locks.keep_using(data)
    set_up(data)
    from gradecast.web.jobs.worker import work

    work(name)


if __name__ == "__main__":
    _work(Path(sys.argv[1]), sys.argv[2])
