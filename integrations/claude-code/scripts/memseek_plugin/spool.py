"""Writes waiting for the server, one file each. Their dedupe keys make sending one twice harmless."""

from __future__ import annotations

import fcntl
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from memseek_plugin.files import digest, write_json
from memseek_plugin.server import Server, ServerError

# These concern the one write; any other failure would meet the next write too.
_REFUSALS = (400, 404, 409, 410, 413, 422)


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._problem_file = folder / "problem.json"

    @classmethod
    def of(cls, state_folder: Path, entity: str) -> Spool:
        """One spool a project, because another project may be set up with another server or workspace."""
        return cls(state_folder / "spool" / digest(entity))

    def add(self, path: str, body: dict[str, Any]) -> None:
        write_json(self.folder / f"{time.time_ns()}-{os.getpid()}.waiting", {"path": path, "body": body})

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("*.waiting"))

    def refused(self) -> list[Path]:
        return sorted(self.folder.glob("*.refused"))

    def last_problem(self) -> str | None:
        unsent = self.waiting() or self.refused()
        return json.loads(self._problem_file.read_bytes()) if unsent and self._problem_file.exists() else None

    def retry_refused(self) -> None:
        for file in self.refused():
            file.replace(file.with_suffix(".waiting"))

    def deliver_in_background(self) -> None:
        if self.waiting():
            script = Path(__file__).parent.parent / "deliver.py"
            # Its own session and none of our pipes: Claude Code neither waits for it nor ends it.
            subprocess.Popen(
                [sys.executable, "-ES", str(script), str(self.folder)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def deliver(self, server: Server) -> None:
        with (self.folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for file in self.waiting():
                try:
                    write = json.loads(file.read_bytes())
                    for record in write["body"].get("records", ()):
                        record["captured_at"] = _captured_at(file)
                    server.request(write["path"], write["body"])
                    file.unlink()
                except (ServerError, ValueError) as error:
                    write_json(self._problem_file, str(error))
                    if isinstance(error, ServerError) and error.status not in _REFUSALS:
                        return
                    file.replace(file.with_suffix(".refused"))


def _captured_at(file: Path) -> str:
    """With this the server leaves out what was said before its entity was erased."""
    seconds, nanoseconds = divmod(int(file.name.partition("-")[0]), 10**9)
    return time.strftime(f"%Y-%m-%dT%H:%M:%S.{nanoseconds // 1000:06}Z", time.gmtime(seconds))
