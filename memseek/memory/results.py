"""What the methods of `Memory` return."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

Json = dict[str, Any]


class MemoryItem(BaseModel):
    memory_id: str
    agent_id: str
    user_id: str | None
    session_id: str | None
    content: str
    main_content: str | None
    memory_type: str
    importance: float
    metadata: Json
    lineage_id: str
    revision: int
    status: str
    reason: str | None
    created_at: datetime
    valid_from: datetime
    valid_to: datetime | None
    superseded_by_memory_id: str | None
    # The events or chunks that it was drawn from.
    source_ids: list[str]

    @property
    def fact(self) -> str:
        return self.content

    @property
    def superseded_at(self) -> datetime | None:
        return self.valid_to


class MemoryLineage(BaseModel):
    lineage_id: str
    current_memory_id: str | None
    memories: list[MemoryItem]


class SearchResult(BaseModel):
    memory: MemoryItem
    score: float
    semantic_score: float
    keyword_score: float

    @classmethod
    def of(cls, row: Json) -> Self:
        semantic, keyword = row["semantic_score"] or 0, row["keyword_score"] or 0
        return cls(memory=row, score=row["score"], semantic_score=semantic, keyword_score=keyword)  # type: ignore[arg-type]


class Decision(BaseModel):
    operation: str
    fact: str
    memory_id: str


class ConversationResult(list[MemoryItem]):
    """The facts that an exchange gave. `pending` says that no model has read it yet; a worker will."""

    pending = False

    @property
    def decisions(self) -> list[Decision]:
        return [
            Decision(operation="UPDATE" if m.revision > 1 else "ADD", fact=m.content, memory_id=m.memory_id)
            for m in self
        ]


class TraversalResult(BaseModel):
    memory_id: str
    content: str
    main_content: str | None
    importance: float
    metadata: Json
    created_at: datetime
    depth: int
    path: list[str]
    relation_type: str
    path_weight: float
    score: float

    @property
    def fact(self) -> str:
        return self.content


class _InScope(BaseModel):
    agent_id: str
    user_id: str | None
    metadata: Json = {}


class TaskRun(_InScope):
    task_run_id: str
    session_id: str | None = None
    goal: str
    status: str
    outcome: str | None = None
    started_at: datetime
    updated_at: datetime
    ended_at: datetime | None


class Event(_InScope):
    event_id: str
    task_run_id: str | None = None
    session_id: str | None = None
    role: str
    event_type: str
    content: str
    payload: Json = {}
    created_at: datetime


class Checkpoint(_InScope):
    checkpoint_id: str
    task_run_id: str
    summary: str
    completed_steps: list[str] = []
    pending_steps: list[str] = []
    decisions: list[str] = []
    blockers: list[str] = []
    artifacts: list[Any] = []
    source_event_ids: list[str]
    created_at: datetime


class MemoryJob(BaseModel):
    job_id: str
    job_type: str
    status: str
    attempts: int
    error: str | None


class RecallAnswer(BaseModel):
    answer_text: str = ""
    intent: str
    current: MemoryItem | None
    previous: list[MemoryItem]
    when_changed: datetime | None
    evidence: list[MemoryItem]
    events: list[Event]
    # The ids that the composed answer cites, and what it could not find.
    sources: list[str] = []
    gaps: list[str] = []


class RecallTrace(BaseModel):
    text: str
    token_estimate: int
    queries: list[str]
    critical_memory_ids: list[str]
    search_memory_ids: list[str]
    ranked_memory_ids: list[str]
    kept_memory_ids: list[str]
    trimmed_memory_ids: list[str]
    superseded_memory_ids: list[str]
    missing_expected_terms: list[str]

    @property
    def context(self) -> str:
        return self.text


class ContextBuildResult(BaseModel):
    text: str
    sections: dict[str, str]
    token_estimate: int
    # The ids in each section that were `kept` and `omitted`, and any that were `shortened`.
    metadata: Json


class LongInputChunk(BaseModel):
    chunk_id: str
    document_id: str
    index: int
    heading: str | None = None
    text: str
    char_start: int
    char_end: int
    token_estimate: int
    quote_hash: str

    @property
    def source_event_id(self) -> str:
        return self.document_id


class LongInputReport(BaseModel):
    task_run_id: str
    source_event_id: str
    chunks: list[LongInputChunk]
    memory_ids: list[str]
    checkpoint_id: str
    manifest: Json


class LongInputContextResult(ContextBuildResult):
    chunks: list[LongInputChunk]
    missing_expected_terms: list[str]

    @property
    def trace(self) -> Json:
        return {
            "source_chunk_ids": [chunk.chunk_id for chunk in self.chunks],
            "missing_expected_terms": self.missing_expected_terms,
            **self.metadata,
        }
