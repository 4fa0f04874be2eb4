"""Linking memories, and following the links."""

from collections.abc import Sequence

from memseek.memory.results import TraversalResult
from memseek.memory.session import Session, TokenCounter
from memseek.memory.store import is_id
from memseek.sdk.operation import Json


class Relations(Session):
    async def relate(
        self,
        source_id: str,
        target_id: str,
        relation_type: str = "related_to",
        weight: float = 1.0,
        metadata: Json | None = None,
        *,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> None:
        await self._write(
            "memory_relate",
            source_id=source_id,
            target_id=target_id,
            relation_type=relation_type,
            weight=weight,
            metadata=metadata,
            **self._scope(agent_id, user_id),
        )

    async def traverse(
        self,
        start_memory_id: str,
        max_depth: int = 3,
        direction: str = "outbound",
        relation_types: Sequence[str] | None = None,
        min_weight: float = 0.0,
        limit: int = 50,
        *,
        query_embedding: Sequence[float] | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> list[TraversalResult]:
        """One result for each path, shallowest first. `direction` is outbound, inbound or any.

        Scores come from weights and importance alone, so `query_embedding` has no effect.
        """
        rows = await self._store.rows(
            "memory_traverse",
            start_memory_id=start_memory_id,
            max_depth=max_depth,
            direction=direction,
            relation_types=relation_types,
            min_weight=min_weight,
            limit=limit,
            **self._scope(agent_id, user_id),
        )
        return [TraversalResult(**row) for row in rows]

    async def traverse_many(
        self,
        start_memory_ids: Sequence[str],
        *,
        max_depth: int = 2,
        direction: str = "any",
        relation_types: Sequence[str] | None = None,
        min_weight: float = 0.0,
        limit_per_seed: int = 25,
        total_limit: int = 100,
        skip_missing: bool = True,
        query_embedding: Sequence[float] | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> list[TraversalResult]:
        """Each memory that any of these leads to, by its best path."""
        rows = await self._store.rows(
            "memory_traverse_many",
            start_memory_ids=[seed for seed in start_memory_ids if is_id(seed) or not skip_missing],
            max_depth=max_depth,
            direction=direction,
            relation_types=relation_types,
            min_weight=min_weight,
            limit_per_seed=limit_per_seed,
            total_limit=total_limit,
            skip_missing=skip_missing,
            **self._scope(agent_id, user_id),
        )
        return [TraversalResult(**row) for row in rows]

    def render_graph_context(
        self,
        results: Sequence[TraversalResult],
        *,
        max_tokens: int | None = None,
        token_counter: TokenCounter | None = None,
        include_paths: bool = False,
        header: str = "## Related memory graph",
    ) -> str:
        """As many of the results as fit, one to a line."""
        # This is no coroutine, so it cannot ask the database for its estimate of tokens.
        count = token_counter or (lambda text: -(-len(text.encode()) // 4))
        text = header
        for result in results:
            path = f" ({' > '.join(result.path)})" if include_paths else ""
            line = f"- [{result.relation_type}, depth {result.depth}] {result.content}{path}"
            longer = f"{text}\n{' '.join(line.split())}"
            if max_tokens is not None and count(longer) > max_tokens:
                break
            text = longer
        return "" if text == header else text.lstrip("\n")
