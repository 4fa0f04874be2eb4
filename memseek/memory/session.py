"""A connected `Memory`: its store, and the part of the worker that runs beside it."""

import asyncio
from collections.abc import Callable, Collection
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self

from memseek import local
from memseek.database.connections import explained_errors
from memseek.database.install import require_this_release
from memseek.errors import MemseekError
from memseek.memory.environment import settings_from_environment
from memseek.memory.errors import ValidationError, named
from memseek.memory.llm import LLM
from memseek.memory.policy import MemoryPolicy
from memseek.memory.store import Store, logger
from memseek.sdk import MemseekClient
from memseek.sdk.operation import Json
from memseek.sdk.postgres import PostgresTransport
from memseek.settings import Settings, without_driver
from memseek.worker.handlers import handlers_for
from memseek.worker.in_process import SharedWorker, wait_for
from memseek.worker.loop import run_worker

TokenCounter = Callable[[str], int]
VECTOR_JOBS = ("embed", "embed_words", "vector_index", "field_index")
DERIVATION_JOBS = ("derive", "annotate")
REQUEST_JOBS = ("request",)
_VECTOR_WAIT_SECONDS = 90
_MODEL_WAIT_SECONDS = 600
_MOST_SETTLED_SCOPES = 10_000


class Session:
    """With `agent_id`, and `user_id`, every call is held to that scope, those by id included.

    `catalog` is published on connecting; left out, the bundled one is, if the workspace has none.
    `worker=False` leaves vectors and model calls to a worker that runs elsewhere.
    """

    def __init__(
        self,
        database_url: str | None = None,
        *,
        memory_policy: str | MemoryPolicy | None = None,
        workspace: str = "task_memory",
        catalog: str | Path | None = None,
        agent_id: str | None = None,
        user_id: str | None = None,
        settings: Settings | None = None,
        worker: bool = True,
        openai_api_key: str | None = None,
    ) -> None:
        self._url = database_url and without_driver(database_url)
        self._policy = (
            memory_policy.as_json() if isinstance(memory_policy, MemoryPolicy) else memory_policy or "default"
        )
        self._workspace = workspace
        self._catalog = catalog
        self._bound = {"agent_id": agent_id, "user_id": user_id}
        self._settings = settings or settings_from_environment()
        if openai_api_key:
            self._settings = self._settings.model_copy(deep=True)
            self._settings.provider_access.setdefault("openai", {})["api_key"] = openai_api_key
        self._with_worker = worker
        self._opened: Store | None = None
        self._resources = AsyncExitStack()
        self._catalog_names_model = False
        self._connecting = asyncio.Lock()
        self._background = SharedWorker(
            lambda stop: self._work(VECTOR_JOBS + (REQUEST_JOBS if self.has_model else ()), stop=stop)
        )
        # Only while a caller waits for facts, so that nothing is spent on a model unasked.
        self._deriving = SharedWorker(lambda stop: self._work(DERIVATION_JOBS, stop=stop))
        # Reads that have found nothing waiting for a vector, since the last write.
        self._settled: set[tuple[object, ...]] = set()

    @property
    def has_model(self) -> bool:
        return (bool(self._settings.model) or self._catalog_names_model) and not self._settings.llm_fake

    @property
    def is_connected(self) -> bool:
        return self._opened is not None

    @property
    def llm(self) -> LLM | None:
        """The chat model of the settings, for prompts of your own."""
        model = None if self._settings.llm_fake else self._settings.model
        return LLM(model, self._settings) if model else None

    async def connect(self) -> None:
        async with self._connecting, AsyncExitStack() as resources:
            if self._opened:
                return
            url = self._url or self._settings.database_url or await asyncio.to_thread(local.database_url)
            self._opened = Store(url, self._workspace)
            resources.callback(setattr, self, "_opened", None)
            resources.push_async_callback(self._store.database.close)
            try:
                await self._publish()
            except MemseekError as error:
                raise named(error) if error.code == "database_unavailable" else error from None
            self._catalog_names_model = await self._store.one("memory_names_model", policy=self._policy)
            self._settled = set()
            if self._with_worker:
                await resources.enter_async_context(self._background)
            self._resources = resources.pop_all()

    async def close(self) -> None:
        await self._resources.aclose()

    async def __aenter__(self) -> Self:
        await self.connect()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    @property
    def _store(self) -> Store:
        if self._opened is None:
            raise MemseekError("not_connected", "call connect() first, or use `async with Memory()`", 409)
        return self._opened

    async def _publish(self) -> None:
        client = MemseekClient(PostgresTransport(self._store.database, self._workspace))
        if self._catalog is not None or not await client.catalog.exists():
            await client.catalog.publish(directory=self._catalog or "task_memory")
            return
        await asyncio.to_thread(require_this_release, self._store.database.url)
        query = "select to_regproc(format('%%I.memory_entity', %s::text)) is not null"
        if not await self._store.database.value(query, [self._workspace], writes=False):
            package = (await client.catalog.retrieve())["package"]["name"]
            detail = f"workspace {self._workspace} holds {package}, which has no `memory` section"
            raise MemseekError("catalog_incompatible", detail, 409)

    def _scope(self, agent_id: str | None, user_id: str | None) -> dict[str, Any]:
        scope = {"agent_id": agent_id, "user_id": user_id}
        for name, bound in self._bound.items():
            if bound is not None and scope[name] not in (None, bound):
                raise ValidationError("request_schema", f"{name}: this Memory is held to {bound!r}")
            scope[name] = scope[name] if bound is None else bound
        return scope

    async def _write(self, function: str, /, **arguments: Any) -> list[Any]:
        rows = await self._store.rows(function, writes=True, **arguments)
        self._settled = set()
        return rows

    async def _settle(self, scope: Json, *collections: str, task_run_id: str | None = None) -> None:
        """Let what was just written get its vectors, so that a search finds it by meaning too."""
        read, settled = (*map(str, scope.values()), str(task_run_id), *collections), self._settled
        if read in settled or not self._with_worker:
            return
        last = None

        async def none_waits() -> bool:
            nonlocal last
            self._background.raise_if_failed()
            last = await self._store.one(
                "memory_awaiting_vectors",
                collections=collections,
                task_run_id=task_run_id,
                up_to=last,
                **scope,
            )
            return last is None

        await wait_for(none_waits, _VECTOR_WAIT_SECONDS)
        if len(settled) < _MOST_SETTLED_SCOPES:
            settled.add(read)

    async def _fitted(
        self, function: str, max_tokens: int | None, counter: TokenCounter | None, /, **arguments: Any
    ) -> Json:
        """The function's block of text, made smaller until the caller's own count agrees that it fits."""
        budget = max_tokens
        while True:
            block: Json = await self._store.one(function, max_tokens=budget, **arguments)
            if counter is None or max_tokens is None:
                return block
            counted = counter(block["text"])
            if counted <= max_tokens or budget == 1:
                return block | {"token_estimate": counted}
            budget = max(1, block["token_estimate"] * max_tokens // counted)

    async def _ask_model(self, step: str, scope: Json, /, **state: Any) -> Any:
        """The reply, or None when no model is set."""
        if not self.has_model:
            return None
        run_id = await self._store.one("memory_ask_model", writes=True, step=step, state=state, **scope)

        async def replied() -> Any:
            self._background.raise_if_failed()
            return await self._store.one("memory_model_reply", writes=True, run_id=run_id)

        reply = await wait_for(replied, _MODEL_WAIT_SECONDS)
        if reply is None:
            raise MemseekError("timeout", "no worker took up the model call; see `memseek status`", 504)
        if reply["error_kind"]:
            raise MemseekError(reply["error_kind"], f"the model call failed: {reply['error']}", 502)
        return reply["result"]

    async def _ask_model_or_do_without(self, step: str, scope: Json, /, **state: Any) -> Any:
        """For steps that only improve a result. A failure is logged, and recorded in `runs`."""
        try:
            return await self._ask_model(step, scope, **state)
        except MemseekError as error:
            logger.warning("carrying on without the %s step: %s", step, error.code)
            return None

    async def _extract(self, ids: list[str]) -> tuple[list[Json], bool]:
        """Have a model read these records now. Their facts, and whether any record is still unread."""

        async def outcome() -> str | None:
            self._deriving.raise_if_failed()
            state: str = await self._store.one("memory_extraction_state", ids=ids)
            return None if state == "due" else state

        if not self.has_model:
            return [], True
        await self._store.rows("memory_resume_jobs", writes=True)
        async with self._deriving if self._with_worker else AsyncExitStack():
            state = await wait_for(outcome, _MODEL_WAIT_SECONDS)
        self._settled = set()
        return await self._store.rows("memory_citing", ids=ids), state != "done"

    async def _work(self, kinds: Collection[str], **options: Any) -> int:
        handlers = handlers_for(self._settings, kinds)
        url = self._store.database.url
        with explained_errors():
            return await run_worker(
                url, workspace=self._workspace, settings=self._settings, handlers=handlers, **options
            )
