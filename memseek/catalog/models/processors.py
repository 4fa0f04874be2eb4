"""Processors: annotations that are added to each record once."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from memseek.catalog.models.base import Identifier, JsonSchema, Model, Name


class ProcessorInput(Model):
    # Left out, it is the collections that bind the processor.
    collections: list[Name] = []
    types: list[Name] = []


class Processor(Model):
    refused = {"supersedes": "give older records the new annotation with `memseek backfill`"}

    name: Identifier
    kind: Literal["embedding", "score", "json"]
    description: str | None = None
    input: ProcessorInput = Field(default_factory=ProcessorInput)
    source: Literal["llm", "constant", "client"] | None = None
    model: Identifier | None = None
    prompt: str | None = None
    scale: tuple[float, float] | None = None
    default: float | None = None
    value: float | None = None
    render: bool = False
    output_schema: JsonSchema | None = None
    default_output: dict[str, Any] | None = None
    score_fields: dict[Identifier, str] = {}

    @property
    def score_names(self) -> list[str]:
        return [self.name] if self.kind == "score" else list(self.score_fields)

    @model_validator(mode="after")
    def _has_what_its_kind_needs(self) -> Self:
        if self.kind == "embedding":
            return self
        self.source = self.source or ("llm" if self.prompt else None)
        needed = ["source", "scale" if self.kind == "score" else "output_schema"]
        if self.source == "llm":
            needed += ["prompt", "default"] if self.kind == "score" else ["prompt"]
        elif self.source == "constant":
            needed += ["value" if self.kind == "score" else "default_output"]
        for key in needed:
            if getattr(self, key) is None:
                self.fail("schema", f"the {self.kind} processor {self.name} needs `{key}`")
        if self.scale:
            low, high = self.scale
            if low >= high:
                self.fail("schema", "`scale` is [low, high], with low below high", "scale")
            for key in ("default", "value"):
                if (number := getattr(self, key)) is not None and not low <= number <= high:
                    self.fail("schema", f"`{key}` is {number:g}, outside the scale {low:g} to {high:g}", key)
        return self
