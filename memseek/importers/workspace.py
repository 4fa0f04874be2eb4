"""The workspace that an import fills or an export reads, and which of its collections suits the job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from psycopg import IsolationLevel

from memseek import resources
from memseek.database.connections import Connection, connect, explained_errors, function_rows
from memseek.errors import MemseekError
from memseek.sdk import SyncMemseekClient, exact_json
from memseek.sdk.cleaning import plain_json

Spec = dict[str, Any]
_EXPORTED_FIELDS = {"id", "collection_version", "occurred_at", "scores", "annotations"}


class Shape(NamedTuple):
    """A kind of collection, known by a property of its schema and not by its name."""

    holds: str
    telltale: str
    unfit_mode: str | None

    def fits(self, collection: Spec) -> bool:
        return collection["mode"] != self.unfit_mode and self.telltale in collection["schema"]["properties"]


DOCUMENTS = Shape("markdown files and documents", "body", unfit_mode="event")
CONVERSATION = Shape("conversations", "role", unfit_mode="keyed")


def taken_by(collection: Spec, content: Spec) -> Spec:
    """Without the properties that the collection would refuse."""
    schema = collection["schema"]
    is_open = schema.get("additionalProperties") is not False
    return {name: value for name, value in content.items() if is_open or name in schema["properties"]}


@dataclass
class Workspace:
    url: str
    name: str
    client: SyncMemseekClient
    connection: Connection
    is_rehearsal: bool = False
    # In a rehearsal, the collections of the catalog that a real import would have published.
    unpublished: list[Spec] | None = None

    def rows(self, function: str, *arguments: Any) -> list[tuple[Any, ...]]:
        return function_rows(self.connection, self.name, function, *arguments)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Inside it, every read sees the same moment, whatever is being written meanwhile."""
        self.connection.isolation_level = IsolationLevel.REPEATABLE_READ
        with self.connection.transaction():
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """Inside it nothing is published, and what goes through the connection is rolled back."""
        self.is_rehearsal = True
        with self.connection.transaction(force_rollback=True):
            yield

    def stream(self, function: str, *arguments: Any) -> Iterator[tuple[Any, ...]]:
        """The rows of the cursor that a function opens, a few at a time. For use inside a snapshot."""
        [(cursor_name,)] = self.rows(function, *arguments)
        with self.connection.cursor(cursor_name) as cursor:
            yield from cursor

    def ingest(self, records: list[Spec]) -> Spec:
        """An export's records bring what people decided about them, and a lone one is let in however deep it is."""
        if self.unpublished:
            return {"inserted": records, "duplicates": []}
        if self.is_rehearsal:
            with self.connection.transaction():
                return self._ingest_exported(plain_json({"records": records})[0]["records"])
        if any("memseek_state" in record for record in records):
            return self._ingest_exported(records)
        try:
            return dict(self.client.records.ingest_many(records))
        except MemseekError as error:
            if (
                error.code != "record_too_deep"
                or len(records) > 1
                or not records[0].keys() >= _EXPORTED_FIELDS
            ):
                raise
        return self._ingest_exported(records)

    def _ingest_exported(self, records: list[Spec]) -> Spec:
        with explained_errors():
            [(result,)] = self.rows("_ingest_exported", exact_json.write(records).decode())
        return dict(result)

    def has_catalog(self) -> bool:
        try:
            self.client.catalog.retrieve()
        except MemseekError as error:
            if error.code not in ("workspace_not_found", "no_catalog"):
                raise
            return False
        return True

    def ensure_catalog(self, shape: Shape, named: str | None, say: Callable[[str], None]) -> None:
        """Give a workspace that has no catalog the first bundled one with the collection that is wanted."""
        if self.has_catalog():
            return
        # Imported here because only a first import needs the catalog language, which is slow to load.
        from memseek.catalog import load_catalog

        for bundled in resources.bundled_catalogs():
            collections = [collection.spec() for collection in load_catalog(bundled).collections]
            if any(spec["name"] == named if named else shape.fits(spec) for spec in collections):
                if self.is_rehearsal:
                    self.unpublished = collections
                    say(f"Would publish the bundled catalog {bundled} in the new workspace {self.name}.")
                    return
                self.client.catalog.publish(directory=bundled)
                say(f"Published the bundled catalog {bundled} in the new workspace {self.name}.")
                return
        raise MemseekError(
            "no_catalog",
            f"workspace {self.name} has no catalog, and no bundled one has a collection {named}; "
            f"run `memseek publish CATALOG --workspace {self.name}` first",
            409,
        )

    def collection(self, shape: Shape, named: str | None) -> Spec:
        """The collection named, else the catalog's only one, else its only one of this shape."""
        active = self.unpublished or [
            spec for spec in self.client.call("collections")["collections"] if spec["active"]
        ]
        if named:
            found = [spec for spec in active if spec["name"] == named]
        else:
            found = active if len(active) == 1 else [spec for spec in active if shape.fits(spec)]
        if len(found) == 1:
            return dict(found[0])
        problem = (
            f"has no collection named {named}"
            if named
            else f"has {'more than one' if found else 'no'} collection for {shape.holds}"
        )
        raise MemseekError(
            "collection",
            f"workspace {self.name} {problem}. Name another workspace with --workspace (importing sets up "
            f"a new one), or one of these with --collection: {', '.join(spec['name'] for spec in active)}",
        )


@contextmanager
def open_workspace(url: str, name: str) -> Iterator[Workspace]:
    with explained_errors(), connect(url) as connection, SyncMemseekClient(url, workspace=name) as client:
        yield Workspace(url, name, client, connection)
