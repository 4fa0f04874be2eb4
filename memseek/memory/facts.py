"""Writing, revising and forgetting memories."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from memseek.memory.results import (
    ConversationResult,
    FactDecision,
    MemoryExplanation,
    MemoryHistoryEvent,
    MemoryItem,
    MemoryLineage,
)
from memseek.memory.session import Session
from memseek.memory.store import is_id
from memseek.sdk.operation import Json


class Facts(Session):
    async def add(
        self,
        content: str,
        agent_id: str | None = None,
        *,
        main_content: str | None = None,
        user_id: str | None = None,
        session_id: str | None = None,
        memory_type: str | None = None,
        metadata: Json | None = None,
        importance: float | None = None,
        occurred_at: datetime | str | None = None,
    ) -> MemoryItem:
        """Store one memory. The very same words again give the stored one back."""
        memory = {
            "content": content,
            "agent_id": agent_id,
            "main_content": main_content,
            "user_id": user_id,
            "session_id": session_id,
            "memory_type": memory_type,
            "metadata": metadata,
            "importance": importance,
            "occurred_at": occurred_at,
        }
        return (await self.add_batch([memory]))[0]

    async def add_batch(self, memories: Iterable[Mapping[str, Any]]) -> list[MemoryItem]:
        """Store mappings of `add`'s arguments, all or none. One item comes back for each."""
        scoped = [
            {**m, **self._scope(m.get("agent_id"), m.get("user_id"))} if isinstance(m, Mapping) else m
            for m in memories
        ]
        rows = await self._write("memory_add_batch", memories=scoped, policy=self._policy)
        return [MemoryItem(**row) for row in rows]

    async def add_conversation(
        self,
        user_message: str,
        assistant_response: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        session_id: str | None = None,
        conversation_history: Sequence[Mapping[str, Any] | str] | None = None,
        conversation_summary: str | None = None,
        metadata: Json | None = None,
        search_limit: int | None = None,
        update_summary: bool = True,
        extract_assistant_response: bool = False,
    ) -> ConversationResult:
        """Keep an exchange word for word, and return the facts that a model draws from it.

        `search_limit` has no effect: the catalog says how many known facts the model compares them with.
        """
        scope = self._scope(agent_id, user_id)
        events = await self._write(
            "memory_add_conversation",
            user_message=user_message,
            assistant_response=assistant_response,
            session_id=session_id,
            conversation_history=conversation_history,
            conversation_summary=conversation_summary,
            metadata=metadata,
            extract_assistant_response=extract_assistant_response,
            **scope,
        )
        ids = [event["event_id"] for event in events]
        facts, pending = await self._extract(ids)
        if update_summary and session_id:
            await self._ask_model_or_do_without("summary", scope, ids=ids, session_id=session_id)
        result = ConversationResult(MemoryItem(**fact) for fact in facts)
        result.pending = pending
        result.decisions = [await self._decision(fact) for fact in result]
        return result

    async def _decision(self, fact: MemoryItem) -> FactDecision:
        replaced = (await self.explain_memory(fact.memory_id)).supersedes if fact.revision > 1 else []
        return FactDecision(
            operation="UPDATE" if replaced else "ADD",
            fact=fact.content,
            memory_id=fact.memory_id,
            target_id=replaced[0].memory_id if replaced else None,
        )

    async def update(
        self,
        memory_id: str,
        *,
        content: str | None = None,
        importance: float | None = None,
        metadata: Json | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> MemoryItem:
        """Change a memory and keep its id. Metadata is merged."""
        changes = {"content": content, "importance": importance, "metadata": metadata}
        (row,) = await self._write(
            "memory_update", memory_id=memory_id, **changes, **self._scope(agent_id, user_id)
        )
        return MemoryItem(**row)

    async def revise(
        self,
        memory_id: str,
        *,
        content: str | None = None,
        importance: float | None = None,
        metadata: Json | None = None,
        reason: str | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> MemoryItem:
        """Supersede the lineage's current revision with a new one."""
        changes = {"content": content, "importance": importance, "metadata": metadata, "reason": reason}
        (row,) = await self._write(
            "memory_revise", memory_id=memory_id, **changes, **self._scope(agent_id, user_id)
        )
        return MemoryItem(**row)

    async def reinforce(
        self,
        memory_id: str,
        importance_boost: float = 0.1,
        *,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> MemoryItem:
        """Raise the importance of the lineage's current revision, up to 1."""
        scope = self._scope(agent_id, user_id)
        (row,) = await self._write(
            "memory_reinforce", memory_id=memory_id, importance_boost=importance_boost, **scope
        )
        return MemoryItem(**row)

    async def get(
        self,
        memory_id: str,
        *,
        track_access: bool = True,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> MemoryItem:
        """Reads never write, so `track_access` has no effect."""
        return MemoryItem(
            **await self._store.one("memory_get", memory_id=memory_id, **self._scope(agent_id, user_id))
        )

    async def get_current(
        self, memory_id: str, *, agent_id: str | None = None, user_id: str | None = None
    ) -> MemoryItem:
        scope = self._scope(agent_id, user_id)
        return MemoryItem(**await self._store.one("memory_current", memory_id=memory_id, **scope))

    async def get_lineage(
        self, memory_id: str, *, agent_id: str | None = None, user_id: str | None = None
    ) -> MemoryLineage:
        rows = await self._store.rows("memory_lineage", memory_id=memory_id, **self._scope(agent_id, user_id))
        return MemoryLineage.of(rows)

    async def explain_memory(
        self, memory_id: str, *, agent_id: str | None = None, user_id: str | None = None
    ) -> MemoryExplanation:
        found = await self._store.one("memory_explain", memory_id=memory_id, **self._scope(agent_id, user_id))
        return MemoryExplanation(**found | {"lineage": MemoryLineage.of(found["lineage"])})

    async def get_history(
        self,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        limit: int = 50,
        include_superseded: bool = True,
        memory_types: Sequence[str] | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        all_users: bool = False,
    ) -> list[MemoryHistoryEvent]:
        """When memories were added, revised and superseded, newest first."""
        rows = await self._store.rows(
            "memory_history",
            limit=limit,
            include_superseded=include_superseded,
            memory_types=memory_types,
            since=since,
            until=until,
            all_users=all_users,
            **self._scope(agent_id, user_id),
        )
        return [MemoryHistoryEvent(**row) for row in rows]

    async def forget(
        self, memory_id: str, *, agent_id: str | None = None, user_id: str | None = None
    ) -> bool:
        """Erase one revision and its relations. Its turn stays stored, but is kept out of prompts.

        False if this scope has no such memory.
        """
        scope = self._scope(agent_id, user_id)
        return is_id(memory_id) and await self._write("memory_forget", memory_id=memory_id, **scope) == [True]

    async def purge(self, agent_id: str | None = None, user_id: str | None = None) -> int:
        """Erase all that the agent holds of a user, or of everyone. Returns the number of memories."""
        (count,) = await self._write("memory_purge", **self._scope(agent_id, user_id))
        return int(count)
