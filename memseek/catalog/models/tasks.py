"""The steps of a derivation. `input` is the run's data, as templates; `with` is configuration."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from memseek.catalog.errors import CatalogError
from memseek.catalog.models.base import Identifier, JsonSchema, Model, Positive
from memseek.catalog.models.inline_tasks import FactsConfig, RelationsConfig, SqlConfig
from memseek.catalog.models.providers import ModelParams
from memseek.catalog.yaml_reader import locate


class BaseTask(Model):
    id: Identifier


def _as_written(reply: Any) -> Any:
    """As text, since jsonb would forget the order of its members."""
    return json.dumps(reply, ensure_ascii=False, default=str) if isinstance(reply, dict) else reply


class Example(Model):
    """A made-up exchange, which the model is shown before the real prompt."""

    prompt: str
    reply: Annotated[str, BeforeValidator(_as_written)]


class LlmConfig(Model):
    prompt: str
    system: str | None = None
    examples: list[Example] = []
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


_REFUSED_TASKS = {
    "graph": "read a graph view through a source of kind `view`",
    "map_records": "write the mapping as a `use: sql` task",
}


def _refuse_by_name(task: Any) -> Any:
    if isinstance(task, dict) and (instead := _REFUSED_TASKS.get(str(task.get("use")))):
        raise CatalogError(
            "capability", f"the task {task['use']} is not supported: {instead}", locate(task, "use")
        )
    return task


Task = Annotated[
    LlmTask
    | SearchTask
    | TemplateTask
    | SqlTask
    | ExtractRelationsTask
    | ExtractFactsTask
    | RepairSynthesisTask,
    Field(discriminator="use"),
    BeforeValidator(_refuse_by_name),
]
