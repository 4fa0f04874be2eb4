"""What the methods of `Memory` return."""

from datetime import datetime
from typing import Any, Self

from pydantic import BaseModel

Json = dict[str, Any]


class _Remembered(BaseModel):
    """Reads never write, so nothing counts accesses: each memory reads as it did when it was stored."""

    memory_id: str
    content: str
    main_content: str | None
    importance: float
    metadata: Json
    created_at: datetime

    @property
    def fact(self) -> str:
        return self.content

    @property
    def access_count(self) -> int:
        return 0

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

    @property
    def superseded_at(self) -> datetime | None:
        return self.valid_to

    @property
    def embedding(self) -> None:
        """Vectors stay in the database."""


class MemoryLineage(BaseModel):
    lineage_id: str
    current_memory_id: str | None
    memories: list[MemoryItem]


class SearchResult(BaseModel):
    memory: MemoryItem
    score: float
    semantic_score: float
    keyword_score: float

    @property
    def decay_score(self) -> float:
        """Age takes nothing from a score."""
        return 1.0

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
    def memories(self) -> list[MemoryItem]:
        return list(self)

    @property
    def decisions(self) -> list[Decision]:
        return [
            Decision(operation="UPDATE" if m.revision > 1 else "ADD", fact=m.content, memory_id=m.memory_id)
            for m in self
        ]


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

    @property
    def deleted_at(self) -> None:
        """An erased task leaves nothing to read."""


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

    @property
    def conflict_note(self) -> str | None:
        if not (self.current and self.previous):
            return None
        return f"{self.current.content!r} replaced {self.previous[0].content!r} on {self.current.valid_from:%Y-%m-%d}."

    @property
    def trace(self) -> Json:
        return {
            "intent": self.intent,
            "memory_ids": [memory.memory_id for memory in self.evidence + self.previous],
            "event_ids": [event.event_id for event in self.events],
        }


class RecallTrace(BaseModel):
    query: str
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

    @property
    def notes(self) -> list[str]:
        left_out = [f"memory {memory_id} did not fit the budget" for memory_id in self.trimmed_memory_ids]
        return left_out + [f"the context lacks {term!r}" for term in self.missing_expected_terms]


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

    @property
    def kind(self) -> str:
        return "section" if self.heading else "passage"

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
    query: str
    chunks: list[LongInputChunk]
    missing_expected_terms: list[str]

    @property
    def trace(self) -> RecallTrace:
        """The facts that the passages gave, as `trace_recall` would list them."""
        kept, trimmed = self.metadata["kept"]["facts"], self.metadata["omitted"]["facts"]
        return RecallTrace(
            query=self.query,
            queries=[self.query],
            text=self.text,
            token_estimate=self.token_estimate,
            critical_memory_ids=[],
            search_memory_ids=kept + trimmed,
            ranked_memory_ids=kept + trimmed,
            kept_memory_ids=kept,
            trimmed_memory_ids=trimmed,
            superseded_memory_ids=[],
            missing_expected_terms=self.missing_expected_terms,
        )
