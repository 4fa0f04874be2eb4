"""A whole catalog."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import Field, PrivateAttr

from memseek.catalog.models.answers import Answers, Feedback
from memseek.catalog.models.artifacts import Artifact
from memseek.catalog.models.base import Model, Name, Versioned
from memseek.catalog.models.collections import Collection
from memseek.catalog.models.derivations import Derivation
from memseek.catalog.models.memory import MemorySettings
from memseek.catalog.models.packages import McpInterface, Package, Retention
from memseek.catalog.models.processors import Processor
from memseek.catalog.models.providers import Models
from memseek.catalog.models.search import Rank, SearchProfile, SearchSettings
from memseek.catalog.models.tables import TableSource
from memseek.catalog.models.triggers import Trigger
from memseek.catalog.models.views import View

V = TypeVar("V", bound=Versioned)


class Definition(NamedTuple):
    """A row of a workspace's `_definitions`."""

    kind: str
    name: str
    version: int
    active: bool
    spec: dict[str, Any]


def by_reference(parts: Sequence[V]) -> dict[str, V]:
    """Each part under `name@version`, and the active ones under their bare names too."""
    return {part.reference: part for part in parts} | {part.name: part for part in parts if part.active}


class Catalog(Model):
    """Once loaded, `triggers` includes those written inside derivations, and `retentions` the package's."""

    package: Package = Field(default_factory=Package)
    collections: list[Collection] = []
    views: list[View] = []
    derivations: list[Derivation] = []
    triggers: list[Trigger] = []
    processors: list[Processor] = []
    artifacts: list[Artifact] = []
    mcp: list[McpInterface] = []
    retentions: list[Retention] = []
    models: Models = Field(default_factory=Models)
    search: SearchSettings = Field(default_factory=SearchSettings)
    rank: Rank = Field(default_factory=Rank)
    answers: Answers = Field(default_factory=Answers)
    feedback: Feedback = Field(default_factory=Feedback)
    memory: MemorySettings | None = None
    profiles: dict[Name, SearchProfile] = {}

    _files: dict[str, str] = PrivateAttr(default_factory=dict)
    _uploaded: bool = PrivateAttr(default=False)
    _vetted: bool = PrivateAttr(default=False)

    @property
    def vetted(self) -> bool:
        """An earlier publish took it, so a fault that shows only when a part is used stops no upgrade."""
        return self._vetted

    @property
    def uploaded(self) -> bool:
        """It came from a client, and not from the operator."""
        return self._uploaded

    @property
    def files(self) -> dict[str, str]:
        """The YAML that this was read from, by path."""
        return self._files

    @property
    def collection_names(self) -> list[str]:
        return [collection.name for collection in self.collections]

    @property
    def followed(self) -> list[tuple[Collection, TableSource]]:
        """The collections that follow a table. Of several versions, only the active one does."""
        return [(c, c.source) for c in self.collections if c.source and c.active]

    @property
    def score_names(self) -> list[str]:
        return [name for processor in self.processors for name in processor.score_names]

    @property
    def profile_names(self) -> list[str]:
        """Every profile is PostgreSQL, so a catalog that declares none may use any names."""
        used = [
            name for c in self.collections for name in (c.search_profile, *c.allowed_search_profiles) if name
        ]
        return list(self.profiles) or [
            *used,
            *self.package.search_profiles,
            *self.package.optional_search_profiles,
        ]

    def collection(self, reference: str) -> Collection:
        return by_reference(self.collections)[reference]

    def derivation(self, name: str) -> Derivation:
        return {derivation.name: derivation for derivation in self.derivations}[name]

    def triggers_of(self, derivation: Derivation) -> list[Trigger]:
        return [trigger for trigger in self.triggers if trigger.processor == derivation.name]

    def definitions(self) -> Iterator[Definition]:
        versioned: dict[str, Sequence[Versioned]] = {
            "collection": self.collections,
            "view": self.views,
            "artifact": self.artifacts,
        }
        for kind, parts in versioned.items():
            for part in parts:
                yield Definition(kind, part.name, part.version, part.active, part.spec())
        for collection, source in self.followed:
            schema, name = source.schema_and_name
            table = {"schema": schema, "name": name, "functions": collection.table_functions}
            yield Definition("table", collection.name, 1, True, {**table, **(collection.table_shape or {})})
        for interface in self.mcp:
            offered = interface.reference == self.package.mcp
            yield Definition("mcp", interface.name, interface.version, offered, interface.spec())
        unversioned: dict[str, Sequence[Derivation | Trigger | Processor | Retention | Package]] = {
            "derivation": self.derivations,
            "trigger": self.triggers,
            "processor": self.processors,
            "retention": self.retentions,
            "package": [self.package],
        }
        for kind, named_parts in unversioned.items():
            for named in named_parts:
                yield Definition(kind, named.name, 1, True, named.spec())
        settings: dict[str, Model] = {
            "models": self.models,
            "embedding": self.models.embedding,
            "rank": self.rank,
            "search": self.search,
            "answers": self.answers,
            "feedback": self.feedback,
            **({"memory": self.memory} if self.memory else {}),
        }
        for name, setting in settings.items():
            yield Definition("conf", name, 1, True, setting.spec())
