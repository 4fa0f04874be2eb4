"""The jobs of one kind: claiming them fairly across workspaces, and keeping their leases."""

import asyncio
import logging
import math
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta

import psycopg

from memseek.settings import Settings
from memseek.worker.attempt import attempt
from memseek.worker.connections import Pool, WorkspaceCalls
from memseek.worker.job import Handler, Job
from memseek.worker.logs import describe, log

# A job that is due and yet was not handed over is locked by someone; asking again at once would spin.
_PAUSE_WHEN_LOCKED = 0.05
# Jobs that wait for a lock in one workspace must leave connections for the others, and for renewals.
_CONNECTIONS_PER_WORKSPACE = 3


@dataclass
class Claimant:
    """What the lanes of one worker share."""

    name: str
    pool: Pool
    settings: Settings
    lease: timedelta
    # How many more jobs may be started.
    allowance: float
    jobs_run: int = 0
    # Each workspace's activity mark, as it was when the lanes last learned all that it has for them.
    marks: dict[str, int] = field(default_factory=dict)


class Lane:
    def __init__(self, handler: Handler, claimant: Claimant) -> None:
        self.handler = handler
        self.running: dict[asyncio.Task[bool], Job] = {}
        self.claiming = False
        self._claimant = claimant
        # When to look at each workspace next. One that was just served goes to the back.
        self._due: dict[str, float] = {}
        self._shares: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(_CONNECTIONS_PER_WORKSPACE)
        )
        # Writers announce every commit, even while the one job that will read them all is running.
        self._resting_until: dict[str, float] = {}
        self._changed = asyncio.Event()
        self._open = True

    def expect(self, workspace: str, seconds: float = 0) -> None:
        at = max(time.monotonic() + seconds, self._resting_until.get(workspace, 0))
        self._due[workspace] = min(self._due.get(workspace, math.inf), at)
        self._changed.set()

    def close(self) -> None:
        """Start nothing more."""
        self._open = False
        self._changed.set()

    async def serve(self) -> None:
        while self._open:
            self._changed.clear()
            now = time.monotonic()
            load = Counter(job.workspace.name for job in self.running.values())
            due = [name for name, at in self._due.items() if at <= now]
            if due and (room := self._room_for(load[name := min(due, key=load.__getitem__)], len(due))):
                self.claiming = True
                await self._claim(name, room)
                self.claiming = False
                continue
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    min((at - now for at in self._due.values() if at > now), default=None)
                ):
                    await self._changed.wait()

    def _room_for(self, load: int, rivals: int) -> int:
        free = self.handler.concurrency - len(self.running)
        # A workspace with nothing running may pass the limit, so that no other one can stall it.
        overflow = load == 0 and free > -self.handler.concurrency
        return int(min(max(math.ceil(free / rivals), overflow), self._claimant.allowance))

    async def _claim(self, name: str, room: int) -> None:
        claimant = self._claimant
        workspace = WorkspaceCalls(claimant.pool, name)
        # Before the call, so that a notification that arrives during it counts.
        del self._due[name]
        claimant.allowance -= room
        try:
            claim = await workspace.value(
                "_claim_jobs", self.handler.kind, room, claimant.name, claimant.lease
            )
        except psycopg.Error as error:
            log(logging.WARNING, "claim_failed", workspace=name, error=describe(error))
            claimant.marks.pop(name, None)
            claim = {"jobs": [], "due_in": None}
        claimant.allowance += room - len(claim["jobs"])
        for fields in claim["jobs"]:
            job = Job(WorkspaceCalls(claimant.pool, name, self._shares[name]), claimant.settings, **fields)
            task = asyncio.create_task(attempt(self.handler, job))
            self.running[task] = job
            task.add_done_callback(self._ended)
        if not claim["jobs"] and any(job.workspace.name == name for job in self.running.values()):
            self._resting_until[name] = time.monotonic() + _PAUSE_WHEN_LOCKED
        if claim["due_in"] is not None:
            self.expect(name, max(claim["due_in"], 0 if claim["jobs"] else _PAUSE_WHEN_LOCKED))

    def _ended(self, task: asyncio.Task[bool]) -> None:
        name = self.running.pop(task).workspace.name
        self._resting_until.pop(name, None)
        self.expect(name)
        self._claimant.jobs_run += not task.cancelled() and task.result()

    async def renew_leases(self) -> None:
        """Extend the leases, and cancel the work on any job that is no longer this worker's."""
        for name in {job.workspace.name for job in self.running.values()}:
            workspace = WorkspaceCalls(self._claimant.pool, name)
            held = {task: job for task, job in self.running.items() if job.workspace.name == name}
            ids, tokens = [job.id for job in held.values()], [job.token for job in held.values()]
            try:
                kept = await workspace.values("_renew_jobs", ids, tokens, self._claimant.lease)
            except psycopg.Error as error:
                log(logging.WARNING, "renewal_failed", workspace=workspace.name, error=describe(error))
                continue
            for task, job in held.items():
                if job.token not in map(str, kept):
                    task.cancel()
