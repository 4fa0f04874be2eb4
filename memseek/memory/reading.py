"""Searching memories, and turning them into text for a prompt."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from memseek.memory.results import MemoryItem, RecallAnswer, RecallTrace, SearchResult
from memseek.memory.session import Session, TokenCounter
from memseek.sdk.operation import Json


class Reading(Session):
    async def search(
        self,
        query: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        limit: int = 10,
        min_score: float | None = 0.0,
        metadata_filter: Json | None = None,
        memory_types: Sequence[str] | None = None,
        mode: str = "hybrid",
        rerank: bool = False,
        include_superseded: bool = False,
        all_users: bool = False,
    ) -> list[SearchResult]:
        """`mode` is hybrid, semantic or keyword. `rerank` has the chat model order a wider set of hits."""
        return await self._search(
            "memory_search",
            query if rerank else None,
            self._scope(agent_id, user_id),
            limit,
            query=query,
            min_score=min_score,
            metadata_filter=metadata_filter,
            memory_types=memory_types,
            mode=mode,
            include_superseded=include_superseded,
            all_users=all_users,
        )

    async def deep_search(
        self,
        query: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        limit: int = 10,
        min_score: float | None = 0.0,
        metadata_filter: Json | None = None,
        memory_types: Sequence[str] | None = None,
        mode: str = "hybrid",
        n_queries: int = 4,
        rerank: bool = False,
        all_users: bool = False,
    ) -> list[SearchResult]:
        """Search for the query and for a model's rewrites of it. With no model it is `search`."""
        scope = self._scope(agent_id, user_id)
        return await self._search(
            "memory_search_many",
            query if rerank else None,
            scope,
            limit,
            queries=await self._with_rewrites(query, scope, n_queries),
            min_score=min_score,
            metadata_filter=metadata_filter,
            memory_types=memory_types,
            mode=mode,
            all_users=all_users,
        )

    async def recall(
        self,
        question: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        question_date: datetime | date | str | None = None,
        limit: int = 10,
        compose_answer: bool = True,
    ) -> RecallAnswer:
        """The current fact, what it replaced, and dated events; and from those a model's cited answer."""
        scope = self._scope(agent_id, user_id)
        await self._settle(scope, "memories", "events")
        found = RecallAnswer(
            **await self._store.one(
                "memory_recall", question=question, question_date=question_date, limit=limit, **scope
            )
        )
        ids = found.trace["memory_ids"] + found.trace["event_ids"]
        if compose_answer and ids:
            reply = await self._ask_model("answer", scope, question=question, asked_on=question_date, ids=ids)
            if reply is None:
                found.gaps = ["No model is set, so no answer was written; the evidence stands in for it."]
            else:
                found.answer_text, found.citations, found.gaps = (
                    reply["answer"],
                    reply["citations"],
                    reply["gaps"],
                )
        return found

    async def recall_critical(
        self,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        limit: int = 50,
        memory_types: Sequence[str] | None = None,
    ) -> list[MemoryItem]:
        scope = self._scope(agent_id, user_id)
        rows = await self._store.rows(
            "memory_critical", limit=limit, memory_types=memory_types, policy=self._policy, **scope
        )
        return [MemoryItem(**row) for row in rows]

    async def trace_recall(
        self,
        query: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        limit: int = 20,
        min_score: float | None = 0.0,
        max_tokens: int = 2000,
        expected_terms: Sequence[str] | None = None,
        use_deep_search: bool = True,
        memory_types: Sequence[str] | None = None,
        token_counter: TokenCounter | None = None,
    ) -> RecallTrace:
        """A block of memories, with the ids that were found, kept and left out."""
        scope = self._scope(agent_id, user_id)
        await self._settle(scope, "memories")
        trace = await self._fitted(
            "memory_trace_recall",
            max_tokens,
            token_counter,
            queries=await self._with_rewrites(query, scope, 4 if use_deep_search else 0),
            limit=limit,
            min_score=min_score,
            expected_terms=expected_terms,
            memory_types=memory_types,
            policy=self._policy,
            **scope,
        )
        return RecallTrace(query=query, **scope, **trace)

    async def get_context_block(
        self,
        query: str,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        session_id: str | None = None,
        limit: int = 10,
        min_score: float | None = 0.0,
        max_tokens: int | None = None,
        header: str = "## Relevant memories",
        token_counter: TokenCounter | None = None,
        memory_types: Sequence[str] | None = None,
        group_by_type: bool = False,
        rerank: bool = False,
    ) -> str:
        scope = self._scope(agent_id, user_id)
        await self._settle(scope, "memories")
        wanted: Json = {"query": query, "limit": limit, "min_score": min_score, "memory_types": memory_types}
        if rerank:
            hits = await self.search(rerank=True, **wanted, **scope)
            wanted["memory_ids"] = [hit.memory.memory_id for hit in hits]
        block = await self._fitted(
            "memory_context_block",
            max_tokens,
            token_counter,
            session_id=session_id,
            header=header,
            group_by_type=group_by_type,
            **wanted,
            **scope,
        )
        return str(block["text"])

    async def get_memories(
        self,
        agent_id: str | None = None,
        *,
        user_id: str | None = None,
        session_id: str | None = None,
        metadata_filter: Json | None = None,
        memory_types: Sequence[str] | None = None,
        limit: int = 200,
        offset: int = 0,
        newest_first: bool = False,
        include_superseded: bool = False,
        all_users: bool = False,
    ) -> list[MemoryItem]:
        """Current memories, oldest first."""
        rows = await self._store.rows(
            "memory_list",
            session_id=session_id,
            metadata_filter=metadata_filter,
            memory_types=memory_types,
            limit=limit,
            offset=offset,
            newest_first=newest_first,
            include_superseded=include_superseded,
            all_users=all_users,
            **self._scope(agent_id, user_id),
        )
        return [MemoryItem(**row) for row in rows]

    async def list_recent(
        self,
        agent_id: str | None = None,
        user_id: str | None = None,
        limit: int = 10,
        *,
        all_users: bool = False,
    ) -> list[MemoryItem]:
        return await self.get_memories(
            agent_id, user_id=user_id, limit=limit, newest_first=True, all_users=all_users
        )

    async def _with_rewrites(self, query: str, scope: Json, count: int) -> list[str]:
        if count < 1 or not query or query.isspace():
            return [query]
        return [
            query,
            *(await self._ask_model_or_do_without("queries", scope, query=query, count=count) or []),
        ]

    async def _search(
        self, function: str, rerank_for: str | None, scope: Json, limit: int, /, **arguments: Any
    ) -> list[SearchResult]:
        await self._settle(scope | {"all_users": arguments["all_users"]}, "memories")
        pool = max(limit, min(5 * limit, 100)) if rerank_for and self.has_model else limit
        rows = await self._store.rows(function, limit=pool, **scope, **arguments)
        if rerank_for and len(rows) > 1:
            ids = [row["memory_id"] for row in rows]
            best = await self._ask_model_or_do_without("rerank", scope, query=rerank_for, ids=ids) or []
            rows.sort(key=lambda row: [*best, row["memory_id"]].index(row["memory_id"]))
        return [SearchResult.of(row) for row in rows[:limit]]
