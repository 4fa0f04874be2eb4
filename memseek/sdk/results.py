"""What `client.entity(...)` returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from memseek.sdk.operation import Json


@dataclass(frozen=True)
class Message:
    id: str
    role: str
    text: str


@dataclass(frozen=True)
class Record:
    id: str
    collection: str
    text: str
    key: str | None
    occurred_at: datetime

    @classmethod
    def of(cls, row: Json, **more: Any) -> Self:
        occurred_at = datetime.fromisoformat(row["occurred_at"])
        return cls(row["id"], row["collection"], row["text"], row["key"], occurred_at, **more)


@dataclass(frozen=True)
class Hit(Record):
    """`score` is scaled so that the best of a search is 1. `relevance` is not: under 0.1, the record is unrelated."""

    score: float
    relevance: float


@dataclass(frozen=True)
class Change:
    """`id` is the correction's, or the forgotten record's. `withdrawn` lists what had been derived from it."""

    id: str
    withdrawn: list[str]

    @classmethod
    def of(cls, reply: Json) -> Self:
        return cls(reply["id"], [record["id"] for record in reply["withdrawn"]])


class Brief(str):
    """Text for a prompt. `ids` lists the records that it shows, and it is empty if there are none."""

    ids: list[str]

    @classmethod
    def of(cls, reply: Json) -> Self:
        ids = reply["manifest"]["input_record_ids"]
        brief = cls(reply["rendered"] if ids else "")
        brief.ids = ids
        return brief
