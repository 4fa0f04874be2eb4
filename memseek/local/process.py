"""Background processes that outlive the command that started them."""

import fcntl
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memseek.errors import MemseekError

LOOPBACK = "127.0.0.1"
# Crash recovery and a shutdown checkpoint can each take this long on a slow disk.
PATIENCE_SECONDS = 300


@contextmanager
def exclusive(path: Path) -> Iterator[None]:
    """Wait until no other process is inside a block on the same path."""
    with path.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def free_port(preferred: int = 0) -> int:
    """The preferred loopback port if nothing listens there, else any free one."""
    with suppress(OSError), socket.create_server((LOOPBACK, preferred)) as probe:
        return int(probe.getsockname()[1])
    return free_port()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Daemon:
    """One named background process of a Memseek home, with its pid file and its log.

    The process inherits a lock on the pid file, which the kernel drops however it ends. So a pid left by
    a crash or a reboot is never believed, and never signalled, even when another program has it now.
    """

    def __init__(self, home: Path, name: str) -> None:
        self.name = name
        self.log = home / f"{name}.log"
        self._pid_file = home / f"{name}.pid"

    def is_running(self) -> bool:
        try:
            with self._pid_file.open() as pid_file:
                fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return False
        return False

    def start(self, command: Sequence[str | Path], **options: Any) -> None:
        self.log.touch(0o600)
        with self._pid_file.open("w") as pid_file, self.log.open("a") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[pid_file.fileno()],
                start_new_session=True,
                **options,
            )
            pid_file.write(str(process.pid))
        # It is meant to go on: without this, Popen warns that nobody waited for it.
        process.returncode = 0

    def becomes_ready(self, is_ready: Callable[[], bool]) -> bool:
        """Wait until it is ready (true) or not running (false)."""
        self._wait("start", lambda: not self.is_running() or is_ready())
        return self.is_running()

    def failure(self) -> MemseekError:
        last_lines = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
        return MemseekError(
            "start_failed", f"{self.name} did not start. The end of {self.log}:\n{last_lines}", 503
        )

    def stop(self, how: signal.Signals = signal.SIGTERM) -> bool:
        """End it, and say whether it was running."""
        if not self.is_running():
            return False
        with suppress(ProcessLookupError):
            os.kill(int(self._pid_file.read_text()), how)
        self._wait("stop", lambda: not self.is_running())
        return True

    def _wait(self, action: str, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_done():
            if time.monotonic() > deadline:
                raise MemseekError(
                    "timeout", f"{self.name} did not {action} in {PATIENCE_SECONDS} s: see {self.log}", 503
                )
            time.sleep(0.02)
