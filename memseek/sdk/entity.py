"""One user's memory, in the words of the `agent_memory` catalog."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Protocol, TypeVar
from uuid import UUID

from memseek.errors import MemseekError
from memseek.sdk.operation import Json
from memseek.sdk.results import Brief, Change, Hit, Message, Record
from memseek.sdk.transport import run_blocking

if TYPE_CHECKING:
    from memseek.sdk.client import MemseekClient

P = ParamSpec("P")
T = TypeVar("T")
_DISTILLED = ("memories", "scenes", "persona")
_LONGEST_QUERY = 8000
# As long as the first use may take, when the embedding model is fetched.
_VECTOR_WAIT_SECONDS = 90


class Settle(Protocol):
    async def __call__(self, entity: str, other_than_session: str | None, seconds: float) -> None:
        """Let what was just written get its vectors, so that it is found by meaning too."""


class Entity:
    """Every call concerns this entity alone. To the methods that take an id, another entity's record does not exist."""

    def __init__(self, client: "MemseekClient", name: str, settle: Settle | None = None) -> None:
        if not isinstance(name, str) or not name.strip():
            raise MemseekError("request_schema", f"entity: must be a string that is not blank, not {name!r}")
        self.name = name
        self._client = client
        self._settle = settle

    async def add(
        self, messages: Any, *, session_id: str | None = None, all_new: bool = False
    ) -> list[Message]:
        """Store what is new in a conversation, and return that. With `all_new`, nothing is taken for a repeat."""
        reply = await self._client.add_messages(
            messages, entity=self.name, session_id=session_id, all_new=all_new
        )
        if "note" in reply:
            logging.getLogger("memseek").warning(reply["note"])
        return [Message(added["id"], added["role"], added["text"]) for added in reply["added"]]

    async def context(
        self,
        task: str,
        *,
        session_id: str | None = None,
        limit: int | None = None,
        max_tokens: int | None = None,
        vector_wait: float = _VECTOR_WAIT_SECONDS,
    ) -> Brief:
        """A brief for a model. `session_id` names the conversation that the model can see anyway, to leave it out."""
        asked = await self._asking(
            task, vector_wait, exclude_session=session_id, limit=limit, max_tokens=max_tokens
        )
        return Brief.of(await self._client.render_artifact("agent_context", **asked))

    async def search(
        self, query: str, *, limit: int = 10, vector_wait: float = _VECTOR_WAIT_SECONDS
    ) -> list[Hit]:
        """Messages and memories, best first."""
        found = await self._client.query_view(
            "memory_recall", **await self._asking(query, vector_wait, limit=limit)
        )
        return [Hit.of(hit, score=hit["score"], relevance=hit["relevance"]) for hit in found["hits"]]

    async def recall(self, query: str, *, limit: int = 10, vector_wait: float = _VECTOR_WAIT_SECONDS) -> str:
        """The same search, as a tool's reply to a model."""
        asked = await self._asking(query, vector_wait, limit=limit)
        text: str = (await self._client.call("read_tool", name="recall", arguments=asked))["text"]
        return text

    async def memories(self) -> list[Record]:
        """All that has been distilled and still holds, newest first."""
        records: list[Record] = []
        before = None
        while True:
            page = await self._client.timeline(
                entity=self.name, collections=_DISTILLED, limit=1000, before_seq=before
            )
            records += [
                Record.of(row) for row in page["records"] if row["is_current"] and not row["withheld"]
            ]
            if not (before := page["next_before_seq"]):
                return records

    async def messages(self, session_id: str, *, roles: Sequence[str] | None = None) -> list[Message]:
        """One conversation, in order."""
        messages: list[Message] = []
        while True:
            page = await self._client.call(
                "messages", entity=self.name, session_id=session_id, roles=roles, offset=len(messages)
            )
            messages += [Message(**message) for message in page["messages"]]
            if not page["truncated"]:
                return messages

    async def correct(self, record_id: str | UUID, text: str, *, as_agent: bool = False) -> Change:
        """`as_agent` is for a model's call, which may rewrite neither a rule nor the user's own words."""
        own = await self._own(record_id)
        if as_agent:
            return Change.of(
                await self._client.call("use_tool", name="correct", arguments={"id": own, "text": text})
            )
        return Change.of(await self._client.correct(own, text))

    async def forget(self, record_id: str | UUID, *, as_agent: bool = False) -> Change:
        """Stop serving a record and what was drawn from it. It stays in history until it is erased."""
        own = await self._own(record_id)
        if as_agent:
            return Change.of(await self._client.call("use_tool", name="forget", arguments={"id": own}))
        return Change.of(await self._client.forget(own))

    async def erase(self, *, dry_run: bool = False) -> int:
        """Delete everything for good. Returns how many records went."""
        try:
            count: int = (await self._client.erase(entity=self.name, dry_run=dry_run))["deleted_count"]
        except MemseekError as error:
            if error.code != "entity_not_found":
                raise
            return 0
        return count

    async def wait(self, timeout: float = 60) -> bool:
        """Wait until all that was added has been distilled. False if time runs out, or the work waits for a model."""
        deadline = time.monotonic() + timeout
        while True:
            freshness = (await self._client.document(entity=self.name, collections="persona"))["freshness"]
            jobs = [entry for entry in freshness if entry["job"]]
            stuck = any(
                entry["job"] == "dead" or entry["waiting_for"] in ("no_model", "no_api_key") for entry in jobs
            )
            if not jobs or stuck or time.monotonic() > deadline:
                return not jobs
            if all(entry["job"] == "queued" for entry in jobs):
                await self._client.call("hurry", entity=self.name)
            if self._client._blocking:
                time.sleep(0.1)
            else:
                await asyncio.sleep(0.1)

    async def _asking(self, task: str, vector_wait: float, **options: Any) -> Json:
        if self._settle:
            await self._settle(self.name, options.get("exclude_session"), vector_wait)
        given = {name: value for name, value in options.items() if value is not None}
        return {"entity": self.name, "task": _query(task), **given}

    async def _own(self, record_id: str | UUID) -> str:
        record = await self._client.record(record_id)
        if record["entity"] != self.name:
            raise MemseekError("record_not_found", f"there is no record {record_id}", 404)
        own: str = record["id"]
        return own


def _query(text: str) -> str:
    """What is asked tends to stand before or after a long paste, seldom inside it."""
    half = _LONGEST_QUERY // 2
    return f"{text[:half]}\n{text[-half:]}" if isinstance(text, str) and len(text) > _LONGEST_QUERY else text


def _blocking(
    method: Callable[Concatenate[Entity, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["SyncEntity", P], T]:
    @wraps(method)
    def call(self: "SyncEntity", /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return run_blocking(method(self._twin, *arguments, **keywords))

    return call


class SyncEntity:
    """Entity without `await`. Its methods are listed so that editors and type checkers know them."""

    def __init__(self, twin: Entity) -> None:
        self.name = twin.name
        self._twin = twin

    add = _blocking(Entity.add)
    context = _blocking(Entity.context)
    search = _blocking(Entity.search)
    recall = _blocking(Entity.recall)
    memories = _blocking(Entity.memories)
    messages = _blocking(Entity.messages)
    correct = _blocking(Entity.correct)
    forget = _blocking(Entity.forget)
    erase = _blocking(Entity.erase)
    wait = _blocking(Entity.wait)
