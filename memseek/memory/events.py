"""The ledger of what happened, and the sessions that group it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from typing import Any

from memseek.errors import MemseekError
from memseek.memory.results import AgentEvent, AgentSession
from memseek.memory.session import VECTOR_JOBS, Session
from memseek.memory.store import logger
from memseek.sdk.operation import Json


class Events(Session):
    @asynccontextmanager
    async def session(
        self, agent_id: str | None = None, user_id: str | None = None, metadata: Json | None = None
    ) -> AsyncIterator[AgentSession]:
        """A stored session, which ends with the block. Pass its `session_id` to the calls that belong to it."""
        (row,) = await self._write(
            "memory_start_session", metadata=metadata, **self._scope(agent_id, user_id)
        )
        session = AgentSession(**row)
        try:
            yield session
        finally:
            try:
                (row,) = await self._write("memory_end_session", session_id=session.session_id)
                vars(session).update(AgentSession(**row))
            except MemseekError as error:
                # It may have been purged, and an error of the block's own matters more.
                logger.warning("the session's end was not noted: %s", error.code)

    async def record_event(
        self,
        *,
        role: str,
        event_type: str,
        content: str = "",
        agent_id: str | None = None,
        task_run_id: str | None = None,
        session_id: str | None = None,
        user_id: str | None = None,
        payload: Json | None = None,
        metadata: Json | None = None,
    ) -> AgentEvent:
        (event,) = await self._write(
            "task_record_event",
            role=role,
            event_type=event_type,
            content=content,
            task_run_id=task_run_id,
            session_id=session_id,
            payload=payload,
            metadata=metadata,
            **self._scope(agent_id, user_id),
        )
        return AgentEvent(**event)

    async def record_turn(
        self,
        task_run_id: str,
        user_message: str,
        assistant_response: str,
        *,
        agent_id: str | None = None,
        user_id: str | None = None,
        session_id: str | None = None,
        tool_calls: Sequence[Any] | None = None,
        artifacts: Sequence[Any] | None = None,
        metadata: Json | None = None,
        enqueue_processing: bool = True,
    ) -> list[AgentEvent]:
        events = await self._write(
            "task_record_turn",
            task_run_id=task_run_id,
            user_message=user_message,
            assistant_response=assistant_response,
            session_id=session_id,
            tool_calls=tool_calls,
            artifacts=artifacts,
            metadata=metadata,
            enqueue_processing=enqueue_processing,
            **self._scope(agent_id, user_id),
        )
        return [AgentEvent(**event) for event in events]

    async def list_events(
        self,
        *,
        task_run_id: str | None = None,
        session_id: str | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
        limit: int = 100,
        include_deleted: bool = False,
        all_users: bool = False,
    ) -> list[AgentEvent]:
        """The newest `limit` events, oldest first."""
        rows = await self._store.rows(
            "task_list_events",
            task_run_id=task_run_id,
            session_id=session_id,
            limit=limit,
            include_deleted=include_deleted,
            all_users=all_users,
            **self._scope(agent_id, user_id),
        )
        return [AgentEvent(**row) for row in rows]

    async def search_events(
        self,
        query: str,
        *,
        agent_id: str | None = None,
        task_run_id: str | None = None,
        session_id: str | None = None,
        user_id: str | None = None,
        event_types: Sequence[str] | None = None,
        roles: Sequence[str] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        limit: int = 50,
        include_deleted: bool = False,
        mode: str = "hybrid",
        all_users: bool = False,
    ) -> list[AgentEvent]:
        whose: Json = self._scope(agent_id, user_id) | {"session_id": session_id, "all_users": all_users}
        await self._settle(whose, "events", task_run_id=task_run_id)
        rows = await self._store.rows(
            "task_search_events",
            query=query,
            task_run_id=task_run_id,
            event_types=event_types,
            roles=roles,
            since=since,
            until=until,
            limit=limit,
            include_deleted=include_deleted,
            mode=mode,
            **whose,
        )
        return [AgentEvent(**row) for row in rows]

    async def redact_event(
        self, event_id: str, *, agent_id: str | None = None, user_id: str | None = None
    ) -> AgentEvent:
        """Erase an event or a long input, with the facts and summaries that a model made of it."""
        (event,) = await self._write("task_redact_event", event_id=event_id, **self._scope(agent_id, user_id))
        return AgentEvent(**event)

    async def backfill_event_embeddings(self, *, limit: int = 1000, agent_id: str | None = None) -> int:
        """Make the vectors that are due, here and now. Returns how many of the agent's events got theirs.

        The queue is worked in its own order, so `limit` has no effect.
        """
        scope = self._scope(agent_id, None)
        if waiting := int(await self._store.one("task_unembedded_events", **scope)):
            await self._work(VECTOR_JOBS, drain=True)
        return max(waiting - int(await self._store.one("task_unembedded_events", **scope)), 0)
