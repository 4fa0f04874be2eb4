"""What a derivation reads."""

from typing import Annotated, Any, Literal, Self

from pydantic import AwareDatetime, BeforeValidator, Field, model_validator

from memseek.catalog.models.base import Model, Name, Positive, Reference

Status = Literal["active", "draft"]


class Scope(Model):
    collections: Annotated[list[Name], Field(min_length=1)]
    types: list[Name] = []
    statuses: Annotated[list[Status], Field(min_length=1)] = ["active"]
    keyed: bool | Literal["any"] = "any"
    collection_versions: dict[Name, list[Positive]] = {}
    where: dict[str, Any] = {}
    # Only records whose text is at most this long.
    max_chars: Positive | None = None


class Driver(Scope):
    """The one source whose records a run is about."""

    max_records: Annotated[int, Field(ge=1, le=500)] = 200
    max_tokens: Positive = 24_000
    allow_empty: bool = False


class ChangesSource(Driver):
    kind: Literal["changes"]
    # A batch of nothing but greetings, thanks and assent makes no call.
    skip_small_talk: bool = False
    # Inputs that nothing is drawn from. One is shown only if it asks something of the next.
    background: Scope | None = None


class Window(Model):
    recent: Positive | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.recent is None) == (self.since is None and self.until is None):
            self.fail("schema", "a window has either `recent`, or `since` and `until`")
        return self


class SnapshotSource(Driver):
    kind: Literal["snapshot"]
    window: Window | None = None


class StaleCitationsSource(Driver):
    kind: Literal["stale_citations"]
    keyed: Literal[True] = True


class CurrentSource(Scope):
    kind: Literal["current"]
    keys: list[str] = []
    max_records: Positive = 100
    max_tokens: Positive = 12_000


class ContextSource(Scope):
    """As many as fit of the newest records from before the batch, or of those that best match it."""

    kind: Literal["recent", "related"]
    # If false, a run that finds none makes no call.
    allow_empty: bool = True
    max_records: Positive = 20
    max_tokens: Positive = 4000


class RecordSource(Model):
    kind: Literal["record"]
    collection: Name
    key: str
    type: Name | None = None
    status: Status = "active"
    collection_version: Positive | None = None
    max_tokens: Positive = 4000


class ViewSource(Model):
    kind: Literal["view"]
    view: Reference
    params: dict[str, Any] = {}
    max_tokens: Positive = 4000


def _changes_by_default(source: Any) -> Any:
    if isinstance(source, dict):
        source.setdefault("kind", "changes")
    return source


Source = Annotated[
    ChangesSource
    | SnapshotSource
    | StaleCitationsSource
    | CurrentSource
    | ContextSource
    | RecordSource
    | ViewSource,
    Field(discriminator="kind"),
    BeforeValidator(_changes_by_default),
]
