"""Tasks, their checkpoints, and the jobs that draw facts from them."""

import asyncio
from collections.abc import Sequence
from functools import partialmethod
from typing import Any

from memseek.memory.results import ContextBuildResult, MemoryJob, TaskCheckpoint, TaskRun
from memseek.memory.session import DERIVATION_JOBS, REQUEST_JOBS, VECTOR_JOBS, Session, TokenCounter
from memseek.sdk.operation import Json


class Tasks(Session):
    async def start_task(
        self,
        goal: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        session_id: str | None = None,
        metadata: Json | None = None,
    ) -> TaskRun:
        scope = self._scope(agent_id, user_id)
        (task,) = await self._write(
            "task_start", goal=goal, session_id=session_id, metadata=metadata, **scope
        )
        return TaskRun(**task)

    async def get_task(
        self,
        task_run_id: str,
        *,
        include_deleted: bool = False,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> TaskRun:
        scope = self._scope(agent_id, user_id)
        return TaskRun(
            **await self._store.one(
                "task_get", task_run_id=task_run_id, include_deleted=include_deleted, **scope
            )
        )

    async def list_tasks(
        self,
        *,
        agent_id: str | None = None,
        user_id: str | None = None,
        status: str | Sequence[str] | None = None,
        limit: int = 100,
        include_deleted: bool = False,
        all_users: bool = False,
    ) -> list[TaskRun]:
        """The last changed first."""
        rows = await self._store.rows(
            "task_list",
            status=[status] if isinstance(status, str) else status,
            limit=limit,
            include_deleted=include_deleted,
            all_users=all_users,
            **self._scope(agent_id, user_id),
        )
        return [TaskRun(**row) for row in rows]

    async def soft_delete_task(
        self, task_run_id: str, *, agent_id: str | None = None, user_id: str | None = None
    ) -> TaskRun:
        """Hide a task and its events. They stay stored, and the facts drawn from them stay in use."""
        (task,) = await self._write(
            "task_soft_delete", task_run_id=task_run_id, **self._scope(agent_id, user_id)
        )
        return TaskRun(**task)

    async def _set_status(
        self,
        status: str,
        task_run_id: str,
        outcome: str | None = None,
        *,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> TaskRun:
        scope = self._scope(agent_id, user_id)
        (task,) = await self._write(
            "task_set_status", task_run_id=task_run_id, status=status, outcome=outcome, **scope
        )
        return TaskRun(**task)

    pause_task = partialmethod(_set_status, "paused")
    resume_task = partialmethod(_set_status, "active")
    complete_task = partialmethod(_set_status, "completed")
    fail_task = partialmethod(_set_status, "failed")
    cancel_task = partialmethod(_set_status, "cancelled")

    async def create_checkpoint(
        self,
        task_run_id: str,
        summary: str,
        *,
        completed_steps: Sequence[str] | None = None,
        pending_steps: Sequence[str] | None = None,
        decisions: Sequence[str] | None = None,
        blockers: Sequence[str] | None = None,
        artifacts: Sequence[Any] | None = None,
        source_event_ids: Sequence[str] | None = None,
        metadata: Json | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> TaskCheckpoint:
        (checkpoint,) = await self._write(
            "task_checkpoint",
            task_run_id=task_run_id,
            summary=summary,
            completed_steps=completed_steps,
            pending_steps=pending_steps,
            decisions=decisions,
            blockers=blockers,
            artifacts=artifacts,
            source_event_ids=source_event_ids,
            metadata=metadata,
            **self._scope(agent_id, user_id),
        )
        return TaskCheckpoint(**checkpoint)

    async def build_context(
        self,
        task_run_id: str,
        *,
        query: str | None = None,
        max_tokens: int = 200_000,
        token_counter: TokenCounter | None = None,
        recent_event_limit: int = 40,
        memory_limit: int = 25,
        checkpoint_limit: int = 3,
        include_graph: bool = True,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> ContextBuildResult:
        """What an agent needs to carry on with the task. The query is its goal unless one is given."""
        scope = self._scope(agent_id, user_id)
        await self._settle(scope, "memories", task_run_id=task_run_id)
        block = await self._fitted(
            "task_context",
            max_tokens,
            token_counter,
            task_run_id=task_run_id,
            query=query,
            recent_event_limit=recent_event_limit,
            memory_limit=memory_limit,
            checkpoint_limit=checkpoint_limit,
            include_graph=include_graph,
            policy=self._policy,
            **scope,
        )
        kept = block["metadata"]["kept"]
        block["metadata"] |= {
            "task_run_id": str(task_run_id),
            "events": len(kept["recent_events"]),
            "memories": len(kept["critical"] + kept["memories"]),
            "checkpoints": len(kept["checkpoints"]),
        }
        return ContextBuildResult(**block)

    async def process_memory_jobs(self, *, limit: int = 10) -> list[MemoryJob]:
        """Draw facts from waiting turns and chunks, in this process. With no model they go on waiting."""
        if not self.has_model or limit < 1:
            return []
        since = await self._store.database.value("select now()", writes=True)
        await self._work(DERIVATION_JOBS, drain=True, limit=limit)
        self._settled = set()
        jobs = await self._store.rows("memory_finished_jobs", since=since, limit=limit)
        return [MemoryJob(**job) for job in jobs]

    async def run_memory_worker(
        self,
        *,
        batch_size: int = 10,
        interval_seconds: float = 1.0,
        stop_event: asyncio.Event | None = None,
        max_iterations: int | None = None,
    ) -> int:
        """Work until `stop_event` is set, or for `max_iterations` batches. Returns the number of jobs done."""
        if max_iterations is None:
            model_jobs = (
                DERIVATION_JOBS + (() if self._with_worker else REQUEST_JOBS) if self.has_model else ()
            )
            return await self._work(model_jobs + (() if self._with_worker else VECTOR_JOBS), stop=stop_event)
        done = 0
        for iteration in range(1, max_iterations + 1):
            if stop_event and stop_event.is_set():
                break
            jobs = await self.process_memory_jobs(limit=batch_size)
            done += len(jobs)
            if not jobs and iteration < max_iterations:
                await asyncio.sleep(interval_seconds)
        return done
