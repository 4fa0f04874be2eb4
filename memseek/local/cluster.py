"""The managed local PostgreSQL: one private cluster for each Memseek home."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from memseek.errors import MemseekError
from memseek.local.binaries import postgres_binaries, renew_binaries
from memseek.local.process import LOOPBACK, Daemon, exclusive, free_port, is_listening

DATABASE = "memseek"
SUPERUSER = "postgres"
FIRST_PORT = 54329
INITDB_OPTIONS = (
    f"--username={SUPERUSER}",
    "--encoding=UTF8",
    # PostgreSQL's own collation: quick, and no system upgrade can change it under the indexes.
    "--locale-provider=builtin",
    "--builtin-locale=C.UTF-8",
    f"--locale={'en_US' if sys.platform == 'darwin' else 'C'}.UTF-8",
)
TUNING = {
    # Compiling a query takes longer than any of ours runs.
    "jit": "off",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "default_toast_compression": "lz4",
    "max_locks_per_transaction": "256",
    # A failed statement, and the detail of its error, can hold records' text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}


def server_account() -> pwd.struct_passwd | None:
    """The account to run the server under, if not the caller's: PostgreSQL refuses to run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


class Cluster:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.data = home / "postgres"
        self._server = Daemon(home, "postgres")
        self._password_file = home / "postgres.password"
        self._port_file = home / "postgres.port"
        self._start_lock = home / "postgres.lock"

    def start(self) -> str:
        """Create and start it as far as is needed, and return its URL."""
        try:
            self.home.mkdir(0o700, parents=True, exist_ok=True)
            with exclusive(self._start_lock):
                if not self._server.becomes_ready(self._accepts_connections):
                    self._launch()
                password = self._password_file.read_text()
                return f"postgresql://{SUPERUSER}:{password}@{LOOPBACK}:{self._port()}/{DATABASE}"
        except OSError as error:
            raise MemseekError(
                "start_failed",
                f"cannot keep the local database in {self.home}: {error}. "
                "Set MEMSEEK_HOME to a folder of your own, or MEMSEEK_DATABASE_URL to another PostgreSQL.",
                503,
            ) from error

    def stop(self) -> bool:
        """Stop it, keeping the data, and say whether it was running."""
        if not self.data.exists():
            return False
        with exclusive(self._start_lock):
            return self._server.stop(signal.SIGINT)

    def _port(self) -> int:
        # Remembered, so that a URL pasted into another tool still works after a restart.
        return int(self._port_file.read_text()) if self._port_file.exists() else FIRST_PORT

    def _accepts_connections(self) -> bool:
        try:
            status = (self.data / "postmaster.pid").read_bytes().split()
            if status[-1:] != [b"ready"]:
                return False
            # A killed server's children hold its port for a moment, and its file still says "ready".
            os.kill(int(status[0]), 0)
        except (FileNotFoundError, ProcessLookupError):
            return False
        return is_listening(self._port())

    def _launch(self) -> None:
        renew_binaries()
        binaries = postgres_binaries()
        if not self.data.exists():
            self._create(binaries)
        # PostgreSQL would refuse to start if another program had been given the pid of a crashed server.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        port = self._port()
        # Another home's server may take the port between the look and the start.
        for _ in range(3):
            port = free_port(port)
            self._port_file.write_text(str(port))
            self._server.start([binaries / "postgres", "-p", str(port)], **_server_options(self.data))
            if self._server.becomes_ready(self._accepts_connections):
                return
            if not is_listening(port):
                break
        raise self._server.failure()

    def _create(self, binaries: Path) -> None:
        # Built aside and renamed, so that an interrupted first start leaves no half-made cluster.
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(0o700)
        if account := server_account():
            os.chown(draft, account.pw_uid, account.pw_gid)
        password = secrets.token_hex(16)
        self._password_file.touch(0o600)
        self._password_file.write_text(password)

        _run([binaries / "initdb", *INITDB_OPTIONS, "--auth=reject"], draft)
        _run(
            [binaries / "postgres", "--single", "-c", "exit_on_error=on", "postgres"],
            draft,
            f"alter role {SUPERUSER} password '{password}'\ncreate database {DATABASE}\n",
        )
        (draft / "pg_hba.conf").write_text(f"host all all {LOOPBACK}/32 scram-sha-256\n")
        # No Unix socket: its path may not be longer than about 100 bytes, and a home's may.
        settings = {**TUNING, "listen_addresses": LOOPBACK, "unix_socket_directories": ""}
        with (draft / "postgresql.conf").open("a") as conf:
            conf.writelines(f"{name} = '{value}'\n" for name, value in settings.items())
        draft.rename(self.data)


def _server_options(data: Path) -> dict[str, Any]:
    """How to run a server program on `data`. It gets none of the caller's environment, which holds keys."""
    account = server_account()
    if account is None:
        return {"cwd": data, "env": {"PGDATA": str(data)}}
    # The account cannot pass through root's private folders, and we will not open them up. It starts
    # inside its data folder, and names that by a path which does not lead through them.
    return {
        "cwd": data,
        "env": {"PGDATA": "/proc/self/cwd"},
        "user": account.pw_uid,
        "group": account.pw_gid,
        "extra_groups": [],
    }


def _run(command: list[str | Path], data: Path, statements: str = "") -> None:
    result = subprocess.run(
        command, input=statements, capture_output=True, text=True, **_server_options(data)
    )
    if result.returncode:
        raise MemseekError(
            "start_failed", f"could not create the local database in {data}: {result.stderr.strip()}", 503
        )
