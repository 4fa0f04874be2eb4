"""Artifacts: prompts rendered from memory."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, computed_field, model_validator

from memseek.catalog.models.base import Identifier, JsonSchema, Model, Name, Positive, Reference, Versioned
from memseek.catalog.models.parameters import Parameters, input_schema
from memseek.catalog.models.sources import Status
from memseek.catalog.templates import references


class DocumentBlock(Model):
    entity: str = "{{entity}}"
    collections: Annotated[list[Name], Field(min_length=1)]
    status: Status = "active"
    # Otherwise by collection and key.
    newest_first: bool = False


class Block(Model):
    max_tokens: Positive = 2000
    document: DocumentBlock | None = None
    view: Reference | None = None
    args: dict[str, Any] = {}
    required: bool = True
    # Printed only if the block has rows.
    heading: str | None = None
    # Skip the records that an earlier block showed.
    distinct: bool = False

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.document is None) == (self.view is None):
            self.fail("schema", "a block has exactly one of `document` and `view`")
        if self.args and not self.view:
            self.fail("schema", "`args` are for a `view` block", "args")
        return self


class Snapshot(Model):
    collection: Name
    type: Name
    key: str
    entity: str = "{{entity}}"


class Learning(Model):
    target_block: Identifier
    artifact: Reference


class Artifact(Versioned):
    kind: Literal["prompt", "skill", "profile", "policy"] = "prompt"
    lifecycle: Literal["live", "reviewed"] = "live"
    parameters: Parameters = {}
    blocks: Annotated[dict[Identifier, Block], Field(min_length=1)]
    template: str
    max_tokens: Positive | None = None
    snapshot: Snapshot | None = None
    candidate_processor: Identifier | None = None
    complete_keys: list[str] = []
    learning: Learning | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def input_schema(self) -> JsonSchema:
        return input_schema(self.parameters)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def block_order(self) -> list[str]:
        """The blocks as the template places them, once for each time that it does."""
        return [name for name in references(self.template) if name in self.blocks]

    @model_validator(mode="after")
    def _review_keys_fit_lifecycle(self) -> Self:
        reviewed = self.lifecycle == "reviewed"
        for key in ("candidate_processor", "complete_keys"):
            if bool(getattr(self, key)) != reviewed:
                verb = "needs" if reviewed else "has no"
                self.fail("schema", f"a {self.lifecycle} artifact {verb} `{key}`", key)
        return self
