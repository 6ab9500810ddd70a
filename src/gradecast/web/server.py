"""`serve`: the web server, and the workers that it keeps alive."""

import hashlib
import ipaddress
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from gradecast.messages import InputError, Message
from gradecast.web.launch import open_site, set_up

THREADS = 8
RESTART_SECONDS = 0.5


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


def serve(data: Path, listener: socket.socket, workers: int, tell: Callable[[Message], None]) -> None:
    """Until the process is told to stop."""
    open_site(data, create=True)
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from waitress.server import create_server

    from gradecast.web.accounts.codes import setup_link
    from gradecast.web.warming import keep_warm

    # Behind the school's HTTPS proxy, every request counts as secure; no header of the client's is believed.
    scheme = "https" if settings.HTTPS else "http"
    server = create_server(get_wsgi_application(), sockets=[listener], threads=THREADS, url_scheme=scheme, ident="")
    place = f"{socket.gethostname()} {listener.getsockname()}"
    for number in range(workers):
        name = hashlib.sha256(f"{place} {number}".encode()).hexdigest()[:16]
        threading.Thread(target=_keep_alive, args=(data, name), daemon=True).start()
    threading.Thread(target=keep_warm, daemon=True).start()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    link = setup_link()
    if not settings.HTTPS and not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
        tell(Message("serve.plain_http"))
    tell(Message("serve.first_account", link=link) if link else Message("serve.running", link=settings.PUBLIC_URL))
    server.run()


def _keep_alive(data: Path, name: str) -> None:
    while threading.main_thread().is_alive():
        worker = multiprocessing.get_context("spawn").Process(target=_work, args=(data, name), daemon=True)
        worker.start()
        worker.join()
        time.sleep(RESTART_SECONDS)


def _work(data: Path, name: str) -> None:
    def follow_the_server() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=follow_the_server, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Pages come first when both want the processor.
    if hasattr(os, "nice"):
        os.nice(5)
    set_up(data)
    from gradecast.web.jobs.worker import work

    work(name)
