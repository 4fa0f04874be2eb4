"""A server as a process of its own, and made-up text to send it."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import accumulate

import httpx

from tests.support.worker import wait_until

_WORDS = [f"word{number}" for number in range(3000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def sentence(chance, length):
    return " ".join(chance.choices(_WORDS, cum_weights=_ZIPF, k=length))


@contextmanager
def server_process(database_url, **variables):
    """Yields its URL and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    command = [sys.executable, "-m", "memseek", "serve", "--port", str(port)]

    def listening():
        try:
            return httpx.get(f"{url}/health").is_success
        except httpx.ConnectError:
            return False

    environment = os.environ | {"MEMSEEK_DATABASE_URL": database_url, **variables}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(listening)
            yield url, process.pid
        finally:
            process.terminate()
