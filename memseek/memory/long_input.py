"""Long documents, and the passages of them that answer a question."""

from collections.abc import Sequence

from memseek.memory.results import LongInputContextResult, LongInputIngestionReport
from memseek.memory.session import Session, TokenCounter
from memseek.sdk.operation import Json


class LongInput(Session):
    async def record_long_input(
        self,
        task_run_id: str,
        text: str,
        *,
        title: str | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
        session_id: str | None = None,
        metadata: Json | None = None,
        max_chunk_tokens: int = 700,
        extract_with_llm: bool = True,
        max_facts_per_chunk: int = 6,
    ) -> LongInputIngestionReport:
        """Store a document in chunks, where `text[chunk.char_start:chunk.char_end] == chunk.text`."""
        by_model = extract_with_llm and self.has_model
        (row,) = await self._write(
            "task_record_long_input",
            task_run_id=task_run_id,
            text=text,
            title=title,
            session_id=session_id,
            metadata=metadata,
            max_chunk_tokens=max_chunk_tokens,
            extract_with_llm=by_model,
            max_facts_per_chunk=max_facts_per_chunk,
            **self._scope(agent_id, user_id),
        )
        ids = [chunk["chunk_id"] for chunk in row["chunks"]]
        facts = (
            (await self._extract(ids))[0] if by_model else await self._store.rows("memory_citing", ids=ids)
        )
        return LongInputIngestionReport.of(row, facts, metadata or {})

    async def build_long_input_context(
        self,
        task_run_id: str,
        *,
        query: str | None = None,
        max_tokens: int = 4000,
        source_chunk_limit: int = 6,
        expected_terms: Sequence[str] | None = None,
        token_counter: TokenCounter | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
    ) -> LongInputContextResult:
        scope = self._scope(agent_id, user_id)
        await self._settle(scope, "chunks", task_run_id=task_run_id)
        block = await self._fitted(
            "task_long_input_context",
            max_tokens,
            token_counter,
            task_run_id=task_run_id,
            query=query,
            source_chunk_limit=source_chunk_limit,
            expected_terms=expected_terms,
            **scope,
        )
        block["metadata"] |= {"task_run_id": str(task_run_id), "source_chunks_kept": len(block["chunks"])}
        return LongInputContextResult(**block)
