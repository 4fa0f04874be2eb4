"""The search spec. Views are checked against it when they compile; its JSON Schema checks requests in SQL."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from memseek.catalog.json_schema import is_time
from memseek.catalog.models.base import Model, Name, NonNegative, Positive, Reference
from memseek.catalog.models.search import RankExpression

MAX_HITS = 100
MAX_ENTITIES = 100
MAX_QUERY_CHARS = 8192

Mode = Literal["hybrid", "vector", "text", "recent", "structured"]
Count = Annotated[int, Field(ge=1, le=MAX_HITS)]
Relevance = Annotated[float, Field(ge=0, le=1)]
Names = Annotated[list[str], Field(max_length=16)]
Includable = Literal[
    "text", "content", "passage", "excerpt", "matched", "signals", "scores", "collection", "collection_version",
    "entity", "type", "key", "status", "depth", "occurred_at", "created_at", "run_id",
]  # fmt: skip


def _time(text: str) -> str:
    if not is_time(text):
        raise ValueError("should be a time such as 2026-03-01T09:30:00Z")
    return text


Moment = Annotated[str, AfterValidator(_time), Field(json_schema_extra={"format": "date-time"})]


def _on_request_only(prefix: str) -> str:
    raise ValueError("is for a search on request; a catalog names the entities that it reads")


class SpecModel(Model):
    # A spec reaches SQL as it was written, where "5" is no number.
    model_config = ConfigDict(strict=True)


class SearchScope(SpecModel):
    entities: Annotated[list[str], Field(max_length=MAX_ENTITIES)] = []
    entity_prefix: Annotated[str, Field(max_length=255), AfterValidator(_on_request_only)] | None = None
    collections: list[Name] = []
    collection_versions: dict[Name, Annotated[list[Positive], Field(min_length=1, max_length=100)]] = {}
    types: list[Name] = []
    status: Literal["active", "draft", "all"] = "active"
    versions: Literal["current", "all"] = "current"
    keyed: Literal[True, False, "any"] = "any"
    as_of: Moment | None = None
    occurred_after: Moment | None = None
    occurred_before: Moment | None = None
    depth_lte: NonNegative | None = None
    # A conversation that the reader has before it, and the place in it from which it has.
    exclude_thread: str | None = None
    exclude_from: NonNegative | None = None


class Order(SpecModel):
    field: str
    direction: Literal["asc", "desc"] = "asc"


class SearchParams(SpecModel):
    candidates: Annotated[int, Field(ge=1, le=1000)] | None = None


class Selection(SpecModel):
    """What a whole spec shares with each of its sources."""

    mode: Mode = "hybrid"
    scope: SearchScope | None = None
    where: dict[str, Any] = {}
    order_by: Annotated[list[Order], Field(max_length=8)] = []
    k: Count = 20
    rank: RankExpression | None = None
    params: SearchParams | None = None


class SearchSource(Selection):
    name: Name
    weight: Annotated[float, Field(ge=0.000001, le=1_000_000)] = 1


class Fuse(SpecModel):
    kind: Literal["rrf"] = "rrf"
    rank_constant: NonNegative = 60


class Rerank(SpecModel):
    backend: Literal["none", "llm_judge"] = "none"
    top_n: Annotated[int, Field(ge=1, le=20)] = 20

    @model_validator(mode="after")
    def _calls_no_model(self) -> Self:
        if self.backend != "none":
            self.fail("capability", '"llm_judge" is not supported: a search calls no model', "backend")
        return self


class GraphBoost(SpecModel):
    anchor: str
    graph: Reference | None = None
    depth: Annotated[int, Field(ge=1, le=4)] = 2
    weight: Annotated[float, Field(ge=0.000001, le=1_000_000)] = 0.05
    limit: Count = 100


class Fence(SpecModel):
    tag: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$")] = "records"
    preamble: str | None = None


class SearchSpec(Selection):
    q: Annotated[str, Field(max_length=MAX_QUERY_CHARS)] | None = None
    # The query's vector: numbers, or the same as text, which PostgreSQL reads faster.
    embedding: list[float] | str | None = None
    min_relevance: Relevance = 0
    sources: Annotated[list[SearchSource], Field(min_length=1, max_length=8)] | None = None
    fuse: Fuse | None = None
    boost: RankExpression | None = None
    graph_boost: GraphBoost | None = None
    rerank: Rerank | None = None
    include: list[Includable] = []
    fields: Names = []
    annotations: Names = []
    render: bool = False
    fence: Fence | None = None
