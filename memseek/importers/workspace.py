"""The workspace that an import fills or an export reads, and which of its collections suits the job."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from psycopg import IsolationLevel

from memseek import resources
from memseek.database.connections import Connection, connect, explained_errors, function_rows
from memseek.database.install import install_shared, require_this_release
from memseek.database.release import SHARED_SCHEMA
from memseek.database.schemas import check_workspace_name, installation, is_installed
from memseek.errors import MemseekError
from memseek.sdk import SyncMemseekClient, exact_json
from memseek.sdk.cleaning import plain_json

if TYPE_CHECKING:
    from memseek.catalog import Catalog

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


class ModelCalls(NamedTuple):
    """What one derivation or processor would spend."""

    name: str
    calls: int
    fewest_tokens: int
    most_tokens: int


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
    # After a rehearsal, what its records would have cost.
    model_calls: Sequence[ModelCalls] = ()
    _rehearsal: ExitStack | None = None
    _is_tried_out: bool = False

    @property
    def is_rehearsal(self) -> bool:
        return self._rehearsal is not None

    def rows(self, function: str, *arguments: Any) -> list[tuple[Any, ...]]:
        # An error would otherwise spoil the rest of a rehearsal's transaction.
        with explained_errors(), self.connection.transaction() if self.is_rehearsal else nullcontext():
            return function_rows(self.connection, self.name, function, *arguments)

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Inside it, every read sees the same moment, whatever is being written meanwhile."""
        self.connection.isolation_level = IsolationLevel.REPEATABLE_READ
        with self.connection.transaction():
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        """What goes through the connection inside it is rolled back."""
        with ExitStack() as self._rehearsal:
            self._rehearsal.enter_context(self.connection.transaction(force_rollback=True))
            [(last_seq,)] = self.rows("_last_seq") if self.has_catalog() else [(0,)]
            yield
            if self.has_catalog():
                self.model_calls = [ModelCalls(*row) for row in self.rows("_estimated_calls", last_seq)]

    def stream(self, function: str, *arguments: Any) -> Iterator[tuple[Any, ...]]:
        """The rows of the cursor that a function opens, a few at a time. For use inside a snapshot."""
        [(cursor_name,)] = self.rows(function, *arguments)
        with self.connection.cursor(cursor_name) as cursor:
            yield from cursor

    def ingest(self, records: list[Spec]) -> Spec:
        """An export's records bring what people decided about them, and a lone one is let in however deep it is."""
        if self.is_rehearsal:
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
        [(result,)] = self.rows("_ingest_exported", exact_json.write(records).decode())
        return dict(result)

    def has_catalog(self) -> bool:
        return self._is_tried_out or bool(self.client.catalog.exists())

    def ensure_catalog(self, shape: Shape, named: str | None, say: Callable[[str], None]) -> None:
        """Give a workspace that has no catalog the first bundled one with the collection that is wanted."""
        if self.has_catalog():
            return
        # Imported here because only a first import needs the catalog language, which is slow to load.
        from memseek.catalog import load_catalog

        for bundled in resources.bundled_catalogs():
            catalog = load_catalog(bundled)
            collections = [collection.spec() for collection in catalog.collections]
            if any(spec["name"] == named if named else shape.fits(spec) for spec in collections):
                self.publish(catalog, f"the bundled catalog {bundled}", say)
                return
        raise MemseekError(
            "no_catalog",
            f"workspace {self.name} has no catalog, and no bundled one has a collection {named}; "
            f"run `memseek publish CATALOG --workspace {self.name}` first",
            409,
        )

    def publish(self, catalog: "Catalog", title: str, say: Callable[[str], None]) -> None:
        from memseek.database.publish import publish
        from memseek.database.reconcile import trying_out

        if self._rehearsal is None:
            publish(self.url, self.name, catalog)
            say(f"Published {title} in the new workspace {self.name}.")
            return
        check_workspace_name(self.name)
        if not installation(self.connection, SHARED_SCHEMA):
            install_shared(self.url)
        elif not is_installed(self.connection, SHARED_SCHEMA):
            raise MemseekError(
                "migration_needed", "the database is of another release; run `memseek migrate`", 409
            )
        self.connection = self._rehearsal.enter_context(trying_out(self.url, self.name, catalog))
        self._is_tried_out = True
        say(f"Would publish {title} in the new workspace {self.name}.")

    def collection(self, shape: Shape, named: str | None) -> Spec:
        """The collection named, else the catalog's only one, else its only one of this shape."""
        [(listed,)] = self.rows("api_collections")
        active = [spec for spec in listed["collections"] if spec["active"]]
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
    require_this_release(url)
    with explained_errors(), connect(url) as connection, SyncMemseekClient(url, workspace=name) as client:
        yield Workspace(url, name, client, connection)
