"""The worker's life: listen, poll, tick and renew, until it is stopped or the queue is drained."""

import asyncio
import logging
import math
import os
import secrets
import socket
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from datetime import timedelta
from typing import Any

import psycopg

from memseek.database.release import RELEASE, SHARED_SCHEMA
from memseek.errors import MemseekError
from memseek.settings import Settings
from memseek.worker.connections import Pool, WorkspaceCalls, create_pool, is_behind_pooler, is_passing
from memseek.worker.destinations import destinations, routing
from memseek.worker.handlers import handlers_for
from memseek.worker.job import Handler
from memseek.worker.lane import Claimant, Lane
from memseek.worker.logs import describe, log

_TICK_SECONDS = 10
# Longer than a cancelled job takes to hand itself back.
_CANCEL_AGAIN_SECONDS = 1.5
_POLL_SECONDS_BEHIND_POOLER = 0.5


async def run_worker(
    url: str,
    *,
    workspace: str | None = None,
    drain: bool = False,
    limit: int | None = None,
    stop: asyncio.Event | None = None,
    settings: Settings | None = None,
    handlers: Sequence[Handler] | None = None,
    grace_seconds: float = 5,
    lag_seconds: float = 0,
    pool: Pool | None = None,
) -> int:
    """Serve `workspace`, or every workspace, and return the number of jobs that ran to their end.

    It returns when `stop` is set, when `limit` jobs have been tried, or with `drain` once nothing that it
    can do is left. Jobs that are running then have `grace_seconds` to end. Work that a write announces
    is taken up `lag_seconds` later. A `pool` from `create_pool` is left open, and so keeps its plans for another run.
    """
    settings = settings or Settings()
    async with nullcontext(pool) if pool else await create_pool(url) as pool:
        claimant = Claimant(
            name=f"{socket.gethostname()}:{os.getpid()}:{secrets.token_hex(2)}@{RELEASE}",
            pool=pool,
            settings=settings,
            lease=timedelta(seconds=settings.worker_lease_seconds),
            allowance=math.inf if limit is None else limit,
        )
        handlers = handlers_for(settings) if handlers is None else handlers
        worker = _Worker(url, workspace, claimant, handlers, lag_seconds)
        await worker.run(stop or asyncio.Event(), drain=drain, grace_seconds=grace_seconds)
    return claimant.jobs_run


class _Worker:
    def __init__(
        self, url: str, only: str | None, claimant: Claimant, handlers: Sequence[Handler], lag_seconds: float
    ) -> None:
        self._url = url
        self._only = only
        self._lag_seconds = lag_seconds
        self._settings = claimant.settings
        self._claimant = claimant
        self._shared = WorkspaceCalls(claimant.pool, SHARED_SCHEMA)
        self._lanes = {handler.kind: Lane(handler, claimant) for handler in handlers}
        self._workspaces: dict[str, WorkspaceCalls] = {}
        # By the wall clock, which goes on while a laptop sleeps. A workspace that is not listed is due.
        self._tick_at: dict[str, float] = {}
        self._polling = asyncio.Lock()

    async def run(self, stop: asyncio.Event, *, drain: bool, grace_seconds: float) -> None:
        await self._find_workspaces()
        if self._only and not self._workspaces:
            raise MemseekError("workspace_not_found", f"there is no workspace named {self._only!r}", 404)
        poll_seconds = self._settings.worker_poll_seconds
        if pooled := await is_behind_pooler(self._claimant.pool):
            poll_seconds = min(poll_seconds, _POLL_SECONDS_BEHIND_POOLER)
        name = self._claimant.name
        log(
            logging.INFO,
            "worker_started",
            worker=name,
            workspaces=len(self._workspaces),
            listens=not pooled,
            model=routing(self._settings)["model"],
        )
        duties: list[Awaitable[object]] = [
            stop.wait(),
            _every(poll_seconds, self._poll),
            _every(self._settings.worker_lease_seconds / 4, self._renew_leases),
            self._drain() if drain else _every(_TICK_SECONDS, self._tick),
        ]
        # LISTEN would stay on a pooler's connection, whose other clients would then get the notifications.
        if not pooled:
            duties.append(self._listen())
        if not drain:
            duties.append(_every(_TICK_SECONDS, self._report))
        if self._claimant.allowance < math.inf:
            duties.append(self._use_allowance())
        lanes = [asyncio.create_task(lane.serve()) for lane in self._lanes.values()]
        tasks = [*lanes, *map(asyncio.ensure_future, duties)]
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                task.result()
            for lane in self._lanes.values():
                lane.close()
            with suppress(TimeoutError):
                async with asyncio.timeout(grace_seconds):
                    # Not gather, whose cancellation and the one below would together break a job's connection.
                    while going := [task for task in (*lanes, *self._running()) if not task.done()]:
                        await asyncio.wait(going)
        finally:
            await _cancel(tasks)
            await _cancel(self._running())
            with suppress(psycopg.Error, TimeoutError):
                async with asyncio.timeout(1):
                    await self._shared.value("_retire_worker", self._claimant.name)
            log(logging.INFO, "worker_stopped", worker=self._claimant.name, jobs=self._claimant.jobs_run)

    def _running(self) -> list[asyncio.Task[bool]]:
        return [task for lane in self._lanes.values() for task in lane.running]

    async def _find_workspaces(self) -> dict[str, int | None]:
        """Returns their activity marks."""
        marks: dict[str, int | None] = await self._shared.value("_activity_marks", self._only)
        if marks.keys() != self._workspaces.keys():
            known = self._workspaces
            self._workspaces = {name: WorkspaceCalls(self._claimant.pool, name) for name in marks}
            await _in_each([w for w in self._workspaces.values() if w.name not in known], self._take_on)
        return marks

    async def _take_on(self, workspace: WorkspaceCalls) -> None:
        models = destinations(routing(self._settings), await workspace.value("_declared_models"))
        log(logging.INFO, "workspace_served", workspace=workspace.name, **models)
        await workspace.value("_resume_jobs")

    async def _listen(self) -> None:
        while True:
            with suppress(psycopg.OperationalError):
                async with await psycopg.AsyncConnection.connect(
                    self._url, autocommit=True, application_name="memseek worker"
                ) as connection:
                    await connection.execute("listen memseek_jobs")
                    # Whatever was announced while nobody listened.
                    await self._poll()
                    async for notification in connection.notifies():
                        workspace, _, kind = notification.payload.rpartition(" ")
                        if workspace not in self._workspaces and not self._only:
                            await self._find_workspaces()
                        if workspace in self._workspaces and kind in self._lanes:
                            self._lanes[kind].expect(workspace, self._lag_seconds)
            await asyncio.sleep(1)

    async def _poll(self) -> None:
        """Visit the workspaces that have been written to, so that those at rest cost next to nothing."""
        async with self._polling:
            marks, seen = await self._find_workspaces(), self._claimant.marks
            changed = [name for name, mark in marks.items() if mark is None or mark != seen.get(name)]
            if not changed:
                return
            uncommitted = await self._shared.values("_being_written", changed)

            async def visit(workspace: WorkspaceCalls) -> None:
                self._tick_at.pop(workspace.name, None)
                await self._read_schedule(workspace)
                if (mark := marks[workspace.name]) is not None and workspace.name not in uncommitted:
                    seen[workspace.name] = mark

            await _in_each([self._workspaces[name] for name in changed if name in self._workspaces], visit)

    async def _read_schedule(self, workspace: WorkspaceCalls) -> None:
        for row in await workspace.rows("_job_schedule", list(self._lanes)):
            if row["due_in"] is not None:
                self._lanes[row["kind"]].expect(workspace.name, row["due_in"])

    async def _report(self) -> None:
        await self._shared.value("_report_worker", self._claimant.name, self._only, routing(self._settings))

    async def _tick(self) -> None:
        now = time.time()
        due = [w for name, w in self._workspaces.items() if self._tick_at.get(name, now) <= now]
        await _in_each(due, self._tick_one)

    async def _tick_one(self, workspace: WorkspaceCalls) -> None:
        self._tick_at[workspace.name] = 0
        rest = await workspace.value("_rest_after_tick")
        # Unless a poll has found a write meanwhile.
        if workspace.name in self._tick_at:
            self._tick_at[workspace.name] = time.time() + rest
        await self._read_schedule(workspace)

    async def _renew_leases(self) -> None:
        await asyncio.gather(*(lane.renew_leases() for lane in self._lanes.values()))

    async def _use_allowance(self) -> None:
        # A claim in flight has borrowed from the allowance, and may yet give it back.
        while (
            self._claimant.allowance or self._running() or any(lane.claiming for lane in self._lanes.values())
        ):
            await asyncio.sleep(0.02)

    async def _drain(self) -> None:
        ticked = False
        waiting: list[WorkspaceCalls] = []
        while True:
            try:
                waiting = [w for w in waiting if await self._drain_continues(w)] or [
                    w for w in list(self._workspaces.values()) if await self._drain_continues(w)
                ]
                if ticked and not waiting:
                    return
                # Scheduled work comes last, when there is most to tidy, and may itself add jobs.
                if ticked := not waiting:
                    await _in_each(list(self._workspaces.values()), self._tick_one)
                    continue
                await _in_each(waiting, self._read_schedule)
            except psycopg.Error as error:
                if not is_passing(error):
                    raise
            await asyncio.sleep(0.02)
            if running := self._running():
                await asyncio.wait(running, timeout=1)

    async def _drain_continues(self, workspace: WorkspaceCalls) -> bool:
        return bool(await workspace.value("_drain_continues", list(self._lanes)))


async def _in_each(
    workspaces: list[WorkspaceCalls], act: Callable[[WorkspaceCalls], Awaitable[object]]
) -> None:
    """One workspace that is broken, locked or just dropped does not keep the others from their turn."""
    for workspace in workspaces:
        try:
            await act(workspace)
        except psycopg.Error as error:
            log(logging.WARNING, "workspace_skipped", workspace=workspace.name, error=describe(error))


async def _every(seconds: float, act: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await act()
        except psycopg.Error as error:
            log(logging.WARNING, "database_unavailable", error=describe(error))
        await asyncio.sleep(seconds)


async def _cancel(tasks: Sequence[asyncio.Future[Any]]) -> None:
    # A database call that ends at the same moment can swallow a cancellation, and its loop would then go on.
    while going := [task for task in tasks if not task.done()]:
        for task in going:
            task.cancel()
        await asyncio.wait(going, timeout=_CANCEL_AGAIN_SECONDS)
    await asyncio.gather(*tasks, return_exceptions=True)
