"""The worker and the API, run in the background by `memseek up`."""

import os
import sys
from pathlib import Path

from memseek.errors import MemseekError
from memseek.local.process import LOOPBACK, Daemon, exclusive, free_port, is_listening

FIRST_API_PORT = 8000


class Services:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.api = Daemon(home, "api")
        self.worker = Daemon(home, "worker")
        self._port_file = home / "api.port"
        self._lock = home / "services.lock"

    def start(self, database_url: str, port: int | None) -> str:
        """Start both afresh, so that they have today's settings, and return the API's URL."""
        self.home.mkdir(0o700, parents=True, exist_ok=True)
        with exclusive(self._lock):
            self._stop()
            port = self._choose_port(port)
            memseek = [sys.executable, "-P", "-m", "memseek"]
            environment = os.environ | {"MEMSEEK_DATABASE_URL": database_url}
            self.worker.start([*memseek, "worker"], env=environment)
            self.api.start([*memseek, "serve", "--host", LOOPBACK, "--port", str(port)], env=environment)
            self.api.becomes_ready(lambda: is_listening(port))
            for service in (self.api, self.worker):
                if not service.is_running():
                    self._stop()
                    raise service.failure()
        return f"http://{LOOPBACK}:{port}"

    def stop(self) -> list[str]:
        """Stop both, and name those that were running."""
        if not self._lock.exists():
            return []
        with exclusive(self._lock):
            return self._stop()

    def _stop(self) -> list[str]:
        return [service.name for service in (self.api, self.worker) if service.stop()]

    def _choose_port(self, wanted: int | None) -> int:
        last_used = int(self._port_file.read_text()) if self._port_file.exists() else FIRST_API_PORT
        port = free_port(wanted or last_used)
        if wanted and port != wanted:
            raise MemseekError("port_in_use", f"port {wanted} is taken: choose another with --port", 409)
        self._port_file.write_text(str(port))
        return port
