# mypy: disable-error-code="prop-decorator"
"""What the methods of `Memory` return."""

from collections import Counter
from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel, computed_field

from memseek.sdk.operation import Json


class _Remembered(BaseModel):
    """Reads never write, so nothing counts accesses: each memory reads as it did when it was stored."""

    memory_id: str
    content: str
    main_content: str | None
    importance: float
    metadata: Json
    created_at: datetime

    def __hash__(self) -> int:
        return hash(self.memory_id)

    @computed_field
    @property
    def fact(self) -> str:
        return self.content

    @computed_field
    @property
    def access_count(self) -> int:
        return 0

    @computed_field
    @property
    def last_accessed_at(self) -> datetime:
        return self.created_at


class MemoryItem(_Remembered):
    agent_id: str
    user_id: str | None
    session_id: str | None
    memory_type: str
    lineage_id: str
    revision: int
    status: str
    reason: str | None
    valid_from: datetime
    valid_to: datetime | None
    superseded_by_memory_id: str | None
    # The events or chunks that it was drawn from.
    source_ids: list[str]

    @computed_field
    @property
    def superseded_at(self) -> datetime | None:
        return self.valid_to

    @computed_field
    @property
    def embedding(self) -> None:
        """Vectors stay in the database."""


class MemoryLineage(BaseModel):
    lineage_id: str
    current_memory_id: str | None
    memories: list[MemoryItem]

    @classmethod
    def of(cls, rows: list[Json]) -> Self:
        memories = [MemoryItem(**row) for row in rows]
        current = memories[0].memory_id if memories[0].status == "active" else None
        return cls(lineage_id=memories[0].lineage_id, current_memory_id=current, memories=memories)


class MemoryExplanation(BaseModel):
    memory: MemoryItem
    lineage: MemoryLineage
    supersedes: list[MemoryItem]

    @computed_field
    @property
    def current(self) -> MemoryItem:
        return self.lineage.memories[0]

    @computed_field
    @property
    def superseded_by(self) -> MemoryItem | None:
        return next(
            (m for m in self.lineage.memories if m.memory_id == self.memory.superseded_by_memory_id), None
        )


class MemoryHistoryEvent(BaseModel):
    event_type: str
    occurred_at: datetime
    memory: MemoryItem
    current_memory_id: str | None
    previous_memory_id: str | None

    @computed_field
    @property
    def superseded_by_memory_id(self) -> str | None:
        return self.memory.superseded_by_memory_id

    @computed_field
    @property
    def reason(self) -> str | None:
        return self.memory.reason

    @computed_field
    @property
    def metadata(self) -> Json:
        return self.memory.metadata


class SearchResult(BaseModel):
    memory: MemoryItem
    score: float
    semantic_score: float
    keyword_score: float

    @computed_field
    @property
    def decay_score(self) -> float:
        """Age takes nothing from a score."""
        return 1.0

    @classmethod
    def of(cls, row: Json) -> Self:
        semantic, keyword = row["semantic_score"] or 0, row["keyword_score"] or 0
        return cls(memory=row, score=row["score"], semantic_score=semantic, keyword_score=keyword)  # type: ignore[arg-type]


class FactDecision(BaseModel):
    """Only facts that were stored are listed."""

    operation: str
    fact: str
    memory_id: str
    target_id: str | None
    applied: bool = True
    reason: str = ""


class ConversationResult(list[MemoryItem]):
    """The facts that an exchange gave. `pending` says that no model has read it yet; a worker will."""

    pending = False
    decisions: list[FactDecision]

    @property
    def memories(self) -> list[MemoryItem]:
        return list(self)


class TraversalResult(_Remembered):
    depth: int
    path: list[str]
    relation_type: str
    path_weight: float
    score: float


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
    deleted_at: datetime | None = None


class AgentSession(_InScope):
    session_id: str
    started_at: datetime
    ended_at: datetime | None = None
    summary: str | None
    summary_updated_at: datetime | None

    @property
    def is_active(self) -> bool:
        return self.ended_at is None

    @property
    def duration_seconds(self) -> float | None:
        return (self.ended_at - self.started_at).total_seconds() if self.ended_at else None


class AgentEvent(_InScope):
    event_id: str
    task_run_id: str | None = None
    session_id: str | None = None
    role: str
    event_type: str
    content: str
    payload: Json = {}
    created_at: datetime
    deleted_at: datetime | None = None
    redacted_at: datetime | None = None


class TaskCheckpoint(_InScope):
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
    payload: Json
    created_at: datetime
    updated_at: datetime
    # Only finished jobs are returned.
    locked_until: None = None


class LLMResponse(BaseModel):
    content: str
    model: str
    usage: dict[str, int]
    finish_reason: str | None
    raw: Any


class RecallSource(BaseModel):
    # A memory's `metadata["source"]`, or "event".
    source: Any
    memory_id: str | None = None
    event_id: str | None = None
    session_id: str | None
    created_at: datetime
    status: str | None = None


class RecallAnswer(BaseModel):
    answer_text: str = ""
    intent: str
    current: MemoryItem | None
    previous: list[MemoryItem]
    when_changed: datetime | None
    evidence: list[MemoryItem]
    events: list[AgentEvent]
    # The ids that the composed answer cites, and what it could not find.
    citations: list[str] = []
    gaps: list[str] = []

    @computed_field
    @property
    def sources(self) -> list[RecallSource]:
        return [
            RecallSource(source=memory.metadata.get("source"), **dict(memory))
            for memory in self.evidence + self.previous
        ] + [RecallSource(source="event", **dict(event)) for event in self.events]

    @computed_field
    @property
    def conflict_note(self) -> str | None:
        if not (self.current and self.previous):
            return None
        return f"{self.current.content!r} replaced {self.previous[0].content!r} on {self.current.valid_from:%Y-%m-%d}."

    @computed_field
    @property
    def trace(self) -> Json:
        return {
            "intent": self.intent,
            "memory_ids": [memory.memory_id for memory in self.evidence + self.previous],
            "event_ids": [event.event_id for event in self.events],
        }


class RecallTrace(BaseModel):
    query: str
    agent_id: str
    user_id: str | None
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

    @computed_field
    @property
    def context(self) -> str:
        return self.text

    @computed_field
    @property
    def notes(self) -> list[str]:
        causes = {
            "expected_terms_missing_from_context": self.missing_expected_terms,
            "some_ranked_memories_trimmed_by_token_budget": self.trimmed_memory_ids,
            "superseded_memories_hidden_from_active_recall": self.superseded_memory_ids,
        }
        return [note for note, cause in causes.items() if cause]

    @computed_field
    @property
    def metadata(self) -> dict[str, int]:
        return {
            name.replace("memory_ids", "count"): len(ids)
            for name, ids in self
            if name.endswith("_memory_ids")
        }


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
    metadata: Json = {}

    @computed_field
    @property
    def kind(self) -> str:
        return "section" if self.heading else "passage"

    @computed_field
    @property
    def source_event_id(self) -> str:
        return self.document_id


class LongInputIngestionReport(BaseModel):
    task_run_id: str
    source_event_id: str
    chunks: list[LongInputChunk]
    memory_ids: list[str]
    checkpoint_id: str
    manifest: Json
    trace: Json
    metadata: Json

    @classmethod
    def of(cls, row: Json, facts: list[Json], metadata: Json) -> Self:
        ids = [chunk["chunk_id"] for chunk in row["chunks"]]
        drawn = Counter(source for fact in facts for source in fact["source_ids"])
        trace = {
            "chunk_event_ids": ids,
            "extracted_counts": {chunk_id: drawn[chunk_id] for chunk_id in ids},
            "time_notes": row["time_notes"],
        }
        report = cls.model_validate(
            row
            | {"memory_ids": [fact["memory_id"] for fact in facts]}
            | {"trace": trace, "metadata": metadata}
        )
        report.manifest |= {
            "source_event_id": report.source_event_id,
            "chunks": len(ids),
            "chunk_ids": ids,
            "chunk_type_counts": dict(Counter(chunk.kind for chunk in report.chunks)),
            "memory_count": len(facts),
            "time_notes": row["time_notes"],
        }
        return report


class LongInputContextResult(ContextBuildResult):
    query: str
    agent_id: str
    user_id: str | None
    chunks: list[LongInputChunk]
    missing_expected_terms: list[str]

    @computed_field
    @property
    def trace(self) -> Json:
        """`recall` lists the facts that the passages gave, as `trace_recall` would."""
        kept, trimmed = self.metadata["kept"]["facts"], self.metadata["omitted"]["facts"]
        recall = RecallTrace(
            **dict(self),
            queries=[self.query],
            critical_memory_ids=[],
            search_memory_ids=kept + trimmed,
            ranked_memory_ids=kept + trimmed,
            kept_memory_ids=kept,
            trimmed_memory_ids=trimmed,
            superseded_memory_ids=[],
        )
        return {
            "recall": recall.model_dump(),
            "source_chunk_event_ids": [chunk.chunk_id for chunk in self.chunks],
            "trimmed_sections": [name for name, ids in self.metadata["omitted"].items() if ids],
            "missing_expected_terms": self.missing_expected_terms,
        }
