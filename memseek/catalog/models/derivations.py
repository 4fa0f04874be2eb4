"""Derivations: records made from other records."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, computed_field, model_validator

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Identifier, Model, Name, NonNegative, Positive
from memseek.catalog.models.sources import Driver, Scope, Source
from memseek.catalog.models.tasks import LlmTask, Task
from memseek.catalog.models.triggers import Trigger

RUN_NAMES = ("entity", "run", "item", "index")


class Limits(Model):
    max_tasks: Annotated[int, Field(ge=1, le=20)] = 10
    max_llm_calls: NonNegative = 4
    max_retrieved_records: NonNegative = 100
    max_visible_records: Positive = 250
    max_total_tokens: NonNegative = 50_000
    max_wall_s: Positive = 120


class EvidenceRule(Model):
    """A draft that matches `when`, or replaces a record that does, needs evidence of this kind."""

    when: dict[str, Any] = {}
    evidence: Scope


class Emit(Model):
    # Left out, it is the last task's result: its `records`, for a model's.
    from_: str = Field(default="", alias="from")
    collection: Name
    collection_version: Positive | None = None
    # Left out, it is the collection's `default_type`.
    type: Name = ""
    max_records: Annotated[int, Field(ge=1, le=100)] = 50
    keys: Annotated[list[str], Field(max_length=50)] = []
    complete: bool = False
    driver_key: bool = False
    dynamic_keys: bool = False
    max_active_keys: Annotated[int, Field(ge=1, le=100)] | None = None
    review: Literal["required"] | None = None
    # The rewritten record keeps its source's text and properties; the draft can only add to them.
    keep_source: bool = False
    # Every draft must cite at least one of the run's inputs, and not only its context.
    cite_input: bool = False
    must_cite: list[EvidenceRule] = []
    # Properties that each output copies from the last of the run's inputs that it cites.
    inherit: list[str] = []
    # A draft that only repeats a current record, word for word, is dropped.
    skip_repeats: bool = False
    # A draft's words must come from the records that it cites.
    grounded: bool = False
    # The model sorts each statement into one of these. A kind stands for a draft's content, or is skipped.
    kinds: dict[Name, dict[str, Any] | Literal["skip"]] = {}
    # Kinds that are commands, and the kind that a draft takes if its text only describes the user.
    if_described: dict[Name, Name] = {}
    # The model is asked, for each draft, whether it replaces or repeats a current record of this scope.
    reconcile: Scope | None = None

    @property
    def target(self) -> str:
        """A reference to the collection: to its active version, unless another is named."""
        return f"{self.collection}@{self.collection_version}" if self.collection_version else self.collection

    @property
    def keyed(self) -> bool:
        return bool(self.keys) or self.driver_key or self.dynamic_keys

    @model_validator(mode="after")
    def _has_one_mode(self) -> Self:
        modes = [key for key in ("keys", "driver_key", "dynamic_keys") if getattr(self, key)]
        if len(modes) > 1:
            self.fail("schema", f"`{modes[0]}` and `{modes[1]}` exclude each other", modes[1])
        if len(set(self.keys)) < len(self.keys):
            self.fail("duplicate", "`keys` names a key twice", "keys")
        if self.complete and not self.keys:
            self.fail("schema", "`complete` needs `keys`", "complete")
        if self.review and not (self.keys or self.driver_key):
            self.fail("schema", "`review` needs `keys` or `driver_key`", "review")
        if self.max_active_keys and not self.dynamic_keys:
            self.fail("schema", "`max_active_keys` needs `dynamic_keys: true`", "max_active_keys")
        if self.keep_source and not self.driver_key:
            self.fail("schema", "`keep_source` needs `driver_key: true`", "keep_source")
        if self.reconcile and (self.keyed or self.reconcile.collections != [self.collection]):
            self.fail(
                "schema", f"`reconcile` compares drafts without keys to {self.collection} alone", "reconcile"
            )
        if self.kinds and all(content == "skip" for content in self.kinds.values()):
            self.fail("schema", "`kinds` needs one that is not skipped", "kinds")
        for command, described in self.if_described.items():
            for kind in (command, described):
                self.require_known("kind", kind, self.kinds, "if_described", command)
        if self.driver_key:
            if "max_records" in self.model_fields_set and self.max_records != 1:
                self.fail("schema", "`driver_key` rewrites one record: `max_records` is 1", "max_records")
            self.max_records = 1
        if self.complete and len(self.keys) > self.max_records:
            self.fail("budget", f"{len(self.keys)} complete keys exceed `max_records`", "max_records")
        return self


class Derivation(Model):
    name: Identifier
    description: str | None = None
    trigger: Trigger | None = None
    sources: dict[Identifier, Source]
    model: Identifier | None = None
    limits: Limits = Field(default_factory=Limits)
    tasks: Annotated[list[Task], Field(min_length=1)]
    emit: Emit
    _inline_plan: dict[str, Any] | None = PrivateAttr(default=None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def inline_plan(self) -> dict[str, Any] | None:
        """What the database does, if this runs in the writer's transaction."""
        return self._inline_plan

    @property
    def in_transaction(self) -> bool:
        """It needs no model, so it runs in the writer's transaction."""
        return any(task.use in ("extract_relations", "extract_facts", "sql") for task in self.tasks)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def driver_name(self) -> str:
        return next(name for name, source in self.sources.items() if isinstance(source, Driver))

    @property
    def driver(self) -> Driver:
        return next(source for source in self.sources.values() if isinstance(source, Driver))

    @model_validator(mode="before")
    @classmethod
    def _name_trigger(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(trigger := data.get("trigger"), dict):
            trigger.update(name=f"{data.get('name')}.default", processor=data.get("name"))
        return data

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if sum(isinstance(source, Driver) for source in self.sources.values()) != 1:
            message = "exactly one source must be of kind changes, snapshot or stale_citations"
            self.fail("schema", message, "sources")
        taken = set(RUN_NAMES)
        names: list[tuple[str, str, str | int]] = [(name, "sources", name) for name in self.sources]
        names += [(task.id, "tasks", index) for index, task in enumerate(self.tasks)]
        for name, *path in names:
            if name in taken:
                self.fail("duplicate", f"the name {shown(name)} is reserved or already used", *path)
            taken.add(name)
        last = self.tasks[-1]
        result = f"{last.id}.records" if isinstance(last, LlmTask) else last.id
        self.emit.from_ = self.emit.from_ or "{{" + result + "}}"
        return self
