"""The worker and the servers that `memseek up` and `memseek explore` run in the background."""

import hashlib
import os
import sys
from importlib.metadata import version
from pathlib import Path

from memseek.errors import MemseekError
from memseek.local.process import LOOPBACK, Daemon, exclusive, free_port, is_listening

_FIRST_PORTS = {"api": 8000, "explorer": 8765}


class Services:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.api = Daemon(home, "api")
        self.worker = Daemon(home, "worker")
        # The same program as the API's, for when that is not running, or serves another database.
        self.explorer = Daemon(home, "explorer")
        self._lock = home / "services.lock"

    def start(self, database_url: str, port: int | None) -> str:
        """Start the worker and the API afresh, so that they have today's settings, and return the API's URL."""
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        with exclusive(self._lock):
            _stop(self.api, self.worker)
            port = self._choose_port(self.api, port)
            _run(self.worker, database_url, "worker")
            self._serve(self.api, database_url, port)
            for service in (self.api, self.worker):
                if not service.is_running():
                    _stop(self.api, self.worker)
                    raise service.failure()
        return f"http://{LOOPBACK}:{port}"

    def serving(self, database_url: str, port: int | None) -> str:
        """The URL of a server of that database, which is started unless one is running."""
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        with exclusive(self._lock):
            for server in (self.api, self.explorer):
                is_ours = server.is_running() and self._noted(server, "serves") == _digest(database_url)
                if is_ours and (port is None or str(port) == self._noted(server, "port")):
                    return f"http://{LOOPBACK}:{self._noted(server, 'port')}"
            self.explorer.stop()
            port = self._choose_port(self.explorer, port)
            if not self._serve(self.explorer, database_url, port):
                raise self.explorer.failure()
        return f"http://{LOOPBACK}:{port}"

    def stop(self) -> list[str]:
        """Stop them all, and name those that were running."""
        if not self._lock.exists():
            return []
        with exclusive(self._lock):
            return _stop(self.api, self.worker, self.explorer)

    def _serve(self, server: Daemon, database_url: str, port: int) -> bool:
        (self.home / f"{server.name}.serves").write_text(_digest(database_url))
        _run(server, database_url, "serve", "--host", LOOPBACK, "--port", str(port))
        return server.becomes_ready(lambda: is_listening(port))

    def _noted(self, server: Daemon, what: str) -> str | None:
        path = self.home / f"{server.name}.{what}"
        return path.read_text() if path.exists() else None

    def _choose_port(self, server: Daemon, wanted: int | None) -> int:
        port = free_port(wanted or int(self._noted(server, "port") or _FIRST_PORTS[server.name]))
        if wanted and port != wanted:
            raise MemseekError("port_in_use", f"port {wanted} is taken: choose another with --port", 409)
        (self.home / f"{server.name}.port").write_text(str(port))
        return port


def _run(service: Daemon, database_url: str, *arguments: str) -> None:
    environment = os.environ | {"MEMSEEK_DATABASE_URL": database_url}
    service.start([sys.executable, "-P", "-m", "memseek", *arguments], env=environment)


def _stop(*services: Daemon) -> list[str]:
    return [service.name for service in services if service.stop()]


def _digest(database_url: str) -> str:
    """A server that was started before an upgrade no longer counts."""
    return hashlib.sha256(f"{version('memseek')} {database_url}".encode()).hexdigest()
