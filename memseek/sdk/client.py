"""The async client. Each method is one operation, with the same result over PostgreSQL and over HTTP."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from uuid import UUID

from memseek.errors import MemseekError
from memseek.sdk.artifacts import ArtifactCalls, FeedbackCalls
from memseek.sdk.calls import Calls
from memseek.sdk.cleaning import plain_json, with_embedding_as_text
from memseek.sdk.entity import Entity
from memseek.sdk.messages import plain_messages
from memseek.sdk.operation import Json
from memseek.sdk.operations import OPERATIONS
from memseek.sdk.transport import Transport, open_transport

Id = str | UUID
Time = str | datetime


class MemseekClient:
    """`url` is `postgresql://`, or `http(s)://` with an `api_key`.

    `held_to` holds the client to those entities and prefixes, as a key can be.
    `read_url` names a replica for reads. `client` is an httpx client to use in place of a new one.
    """

    _blocking = False

    def __init__(
        self,
        url: str | Transport,
        api_key: str | None = None,
        *,
        workspace: str = "main",
        held_to: str | Iterable[str] | None = None,
        read_url: str | None = None,
        client: Any = None,
    ) -> None:
        entities = None if held_to is None else [held_to] if isinstance(held_to, str) else list(held_to)
        self._transport = (
            open_transport(
                url,
                api_key,
                workspace=workspace,
                entities=entities,
                read_url=read_url,
                client=client,
                blocking=self._blocking,
            )
            if isinstance(url, str)
            else url
        )
        self.catalog = CatalogCalls(self)
        self.records = RecordCalls(self)
        self.backfill = BackfillCalls(self)
        self.feedback = FeedbackCalls(self)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._transport.close()

    async def call(self, operation: str, /, **request: Any) -> Json:
        """Any operation by name. `cleaned` in the result lists where text had to be made storable."""
        if operation not in OPERATIONS:
            raise MemseekError(
                "not_found", f"no operation is named {operation!r}; there are {', '.join(OPERATIONS)}", 404
            )
        plain, cleaned = plain_json(request)
        called = OPERATIONS[operation]
        result = await self._transport.call(called, called.checked(plain))
        return {**result, "cleaned": cleaned} if cleaned else result

    def entity(self, name: str) -> Entity:
        """One user's memory, in a workspace with the `agent_memory` catalog."""
        return Entity(self, name, getattr(self._transport, "settle", None))

    async def add_messages(self, messages: Any, **options: Any) -> Json:
        """`options` are `entity`, `session_id`, `all_new` and `collection`."""
        return await self.call("add_messages", messages=plain_messages(messages), **options)

    async def record(self, record_id: Id) -> Json:
        return await self.call("record", id=record_id)

    async def explain(self, record_id: Id) -> Json:
        return await self.call("explain", id=record_id)

    async def entities(self, **parameters: Any) -> Json:
        return await self.call("entities", **parameters)

    async def timeline(self, *, entity: str | None = None, **parameters: Any) -> Json:
        return await self.call("timeline", entity=entity, **_split_lists(parameters))

    async def document(self, *, entity: str | None = None, **parameters: Any) -> Json:
        return await self.call("document", entity=entity, **_split_lists(parameters))

    async def document_history(
        self, *, entity: str | None = None, collection: str, key: str, **parameters: Any
    ) -> Json:
        return await self.call(
            "document_history", entity=entity, collection=collection, key=key, **parameters
        )

    async def get_page(self, name: str, **options: Any) -> Json:
        """`name` is a key, file name, title or alias. `options` are `entity` and `collection`."""
        return await self.call("get_page", name=name, **options)

    async def list_pages(self, **conditions: Any) -> Json:
        return await self.call("list_pages", **conditions)

    async def write_page(self, name: str, body: str, **options: Any) -> Json:
        """Replacing a page takes its `revision`, and replacing one passage its `old_text`."""
        return await self.call("write_page", name=name, body=body, **options)

    async def append_page(self, name: str, text: str, **options: Any) -> Json:
        return await self.call("append_page", name=name, text=text, **options)

    async def search(
        self,
        *,
        query: str,
        collections: Sequence[str] = (),
        entity: str | None = None,
        prefix: str | None = None,
        mode: str = "hybrid",
        k: int = 20,
        **options: Any,
    ) -> Json:
        """`prefix` searches each entity whose name starts with it. `options` are further keys of the search spec."""
        scope = dict(options.pop("scope", {}))
        if collections:
            scope["collections"] = [collections] if isinstance(collections, str) else collections
        if entity is not None:
            scope["entities"] = [entity]
        if prefix is not None:
            scope["entity_prefix"] = prefix
        spec = {"q": query, "mode": mode, "k": k, "scope": scope, "render": True}
        return await self.call(
            "search",
            spec={**spec, "include": ["text", "collection", "entity"], **with_embedding_as_text(options)},
        )

    async def views(self) -> Json:
        return await self.call("views")

    async def query_view(self, name: str, /, **parameters: Any) -> Json:
        return await self.call("query_view", name=name, parameters=parameters)

    async def render_artifact(self, name: str, /, **parameters: Any) -> Json:
        return await self.call("render_artifact", name=name, parameters=parameters)

    def artifact(self, name: str) -> ArtifactCalls:
        return ArtifactCalls(self, name)

    async def artifact_use(self, use_id: Id) -> Json:
        return await self.call("artifact_use", id=use_id)

    async def answer(
        self,
        *,
        question: str,
        entities: Sequence[str] = (),
        anchor: str | None = None,
        graph: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        rewrite: bool = False,
        save: bool = False,
    ) -> Json:
        return await self.call(
            "answer",
            question=question,
            entities=entities or None,
            anchor=anchor,
            graph=graph,
            since=since,
            until=until,
            rewrite=rewrite,
            save=save,
        )

    async def run_processor(self, name: str, *, entity: str | None = None) -> Json:
        return await self.call("run_processor", name=name, entity=entity)

    async def rebind_cursor(self, derivation: str, *, entity: str | None = None, policy: str) -> Json:
        """The policy "reset" has the derivation read the entity's records again; "carry" leaves them read."""
        return await self.call("rebind_cursor", name=derivation, entity=entity, policy=policy)

    async def job(self, job_id: Id) -> Json:
        return await self.call("job", job_id=job_id)

    async def retry_job(self, job_id: Id) -> Json:
        return await self.call("retry_job", job_id=job_id)

    async def retry_dead_jobs(self) -> Json:
        return await self.call("retry_dead_jobs")

    async def status(self) -> Json:
        return await self.call("status")

    async def reindex(
        self, *, since_seq: int | None = None, reset: bool = False, confirm: bool = False
    ) -> Json:
        return await self.call("reindex", since_seq=since_seq, reset=reset, confirm=confirm)

    async def run(self, run_id: Id, **parameters: Any) -> Json:
        return await self.call("run", id=run_id, **parameters)

    async def runs(self, *, entity: str | None = None, limit: int = 20, **parameters: Any) -> Json:
        return await self.call("runs", entity=entity, limit=limit, **parameters)

    async def promote(
        self, *, entity: str | None = None, source_run_id: Id, artifact: str | None = None
    ) -> Json:
        return await self.call("promote", entity=entity, source_run_id=source_run_id, artifact=artifact)

    async def correct(
        self, record_id: Id, text: str | None = None, *, content: Mapping[str, Any] | None = None
    ) -> Json:
        """`content` holds the properties to change. The result's `id` is the new record's."""
        return await self.call("correct", id=record_id, text=text, content=content)

    async def forget(self, record_id: Id) -> Json:
        """The record stays in history; `erase` deletes it."""
        return await self.call("forget", id=record_id)

    async def configure_entity(
        self,
        entity: str | None = None,
        *,
        reads: Sequence[str] | None = None,
        timezone: str | None = None,
        language: str | None = None,
    ) -> Json:
        """None keeps a setting, and an empty one clears it. The result holds them all."""
        return await self.call(
            "configure_entity", entity=entity, reads=reads, timezone=timezone, language=language
        )

    async def allow_reimport(self, *, entity: str | None = None) -> Json:
        return await self.call("allow_reimport", entity=entity)

    async def erase(
        self, *, entity: str | None = None, record_ids: Sequence[Id] = (), dry_run: bool = False
    ) -> Json:
        return await self.call("erase", entity=entity, record_ids=record_ids or None, dry_run=dry_run)


class RecordCalls(Calls):
    async def ingest(self, **record: Any) -> Json:
        return await self.ingest_many([record])

    async def ingest_many(self, records: Iterable[Mapping[str, Any]]) -> Json:
        return await self._client.call("ingest", records=[with_embedding_as_text(r) for r in records])


class BackfillCalls(Calls):
    async def start(
        self,
        *,
        processor: str,
        collection: str | None = None,
        version: int | None = None,
        max_rows: int | None = None,
    ) -> Json:
        """Give a derivation or processor the records that were stored before it was published."""
        return await self._client.call(
            "start_backfill", processor=processor, collection=collection, version=version, max_rows=max_rows
        )

    async def retrieve(self, backfill_id: Id) -> Json:
        return await self._client.call("backfill", id=backfill_id)

    async def list(self) -> Json:
        return await self._client.call("backfills")

    async def cancel(self, backfill_id: Id) -> Json:
        return await self._client.call("cancel_backfill", id=backfill_id)


class CatalogCalls(Calls):
    async def publish(
        self, *, directory: str | Path, package: str | None = None, dry_run: bool = False
    ) -> Json:
        """`directory` is a folder, one file, or the name of a bundled catalog."""
        # Imported here so that importing the SDK does not load the catalog language.
        from memseek.catalog import read_files

        return await self.publish_files(package=package, files=read_files(directory), dry_run=dry_run)

    async def publish_files(
        self, *, files: Mapping[str, str], package: str | None = None, dry_run: bool = False
    ) -> Json:
        return await self._client.call("publish", package=package, files=files, dry_run=dry_run)

    async def check(self, *, directory: str | Path, package: str | None = None) -> Json:
        return await self.publish(package=package, directory=directory, dry_run=True)

    async def retrieve(self) -> Json:
        return await self._client.call("catalog")

    async def exists(self) -> bool:
        """Whether the workspace has a catalog."""
        try:
            # Not `catalog`, whose reply holds all the files.
            await self._client.call("tools")
        except MemseekError as error:
            if error.code not in ("workspace_not_found", "no_catalog"):
                raise
            return False
        return True

    async def compatibility(self) -> Json:
        return await self._client.call("compatibility")

    async def prune(self) -> Json:
        """Which inactive collection versions can be left out of the catalog. It changes nothing."""
        return await self._client.call("prune")


def _split_lists(parameters: Json) -> Json:
    """These two may be written as in a query string: "persona,scenes"."""
    return {
        name: value.split(",") if name in ("collections", "types") and isinstance(value, str) else value
        for name, value in parameters.items()
    }
