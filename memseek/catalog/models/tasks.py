"""The steps of a derivation. `input` is the run's data, as templates; `with` is configuration."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from memseek.catalog.models.base import Identifier, JsonSchema, Model, Positive
from memseek.catalog.models.inline_tasks import FactsConfig, RelationsConfig, SqlConfig
from memseek.catalog.models.providers import ModelParams


class BaseTask(Model):
    id: Identifier


class LlmConfig(Model):
    prompt: str
    system: str | None = None
    # Left out on the task that `emit` reads, it is derived from `emit` and the collection's schema.
    output_schema: JsonSchema | None = None
    model: Identifier | None = None
    max_output_tokens: Positive | None = None
    params: ModelParams = Field(default_factory=ModelParams)


class LlmTask(BaseTask):
    use: Literal["llm"]
    with_: LlmConfig = Field(alias="with")


class SearchConfig(Model):
    spec_: dict[str, Any] = Field(alias="spec")
    foreach: str | None = None
    q: str | None = None
    max_tokens: Positive = 6000

    @model_validator(mode="after")
    def _has_one_driver(self) -> Self:
        if (self.foreach is None) == (self.q is None):
            self.fail("schema", "a search task has exactly one of `foreach` and `q`")
        return self


class SearchTask(BaseTask):
    use: Literal["search"]
    with_: SearchConfig = Field(alias="with")


class TemplateConfig(Model):
    template: str


class TemplateTask(BaseTask):
    use: Literal["template"]
    with_: TemplateConfig = Field(alias="with")


class SqlTask(BaseTask):
    use: Literal["sql"]
    with_: SqlConfig = Field(alias="with")


class RecordsInput(Model):
    records: str


class RelationsInput(RecordsInput):
    known_pages: str | None = None


class ExtractRelationsTask(BaseTask):
    use: Literal["extract_relations"]
    input: RelationsInput | None = None
    with_: RelationsConfig = Field(default_factory=RelationsConfig, alias="with")


class FactsInput(RecordsInput):
    changed_records: str | None = None


class ExtractFactsTask(BaseTask):
    use: Literal["extract_facts"]
    input: FactsInput | None = None
    with_: FactsConfig = Field(default_factory=FactsConfig, alias="with")


class NoConfig(Model):
    pass


class RepairSynthesisTask(BaseTask):
    use: Literal["repair_synthesis"]
    input: RecordsInput
    with_: NoConfig = Field(default_factory=NoConfig, alias="with")


class GraphTask(BaseTask):
    use: Literal["graph"]
    input: dict[str, Any]
    with_: NoConfig = Field(default_factory=NoConfig, alias="with")


class MappedProperty(Model):
    from_: str | None = Field(default=None, alias="from")
    value: Any = None
    default: Any = None
    cast: Literal["string", "number", "integer", "boolean"] | None = None


class MapRecordsConfig(Model):
    keep: list[str] = ["text"]
    set: dict[str, MappedProperty] = {}
    drop: list[str] = []
    carry_key: bool = True


class MapRecordsTask(BaseTask):
    use: Literal["map_records"]
    input: RecordsInput
    with_: MapRecordsConfig = Field(default_factory=MapRecordsConfig, alias="with")


Task = Annotated[
    LlmTask
    | SearchTask
    | TemplateTask
    | SqlTask
    | ExtractRelationsTask
    | ExtractFactsTask
    | RepairSynthesisTask
    | GraphTask
    | MapRecordsTask,
    Field(discriminator="use"),
]
