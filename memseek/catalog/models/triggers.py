"""When a derivation runs."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, computed_field, model_validator

from memseek.catalog.models.base import Cron, Identifier, Model, Name, NonNegative, Positive
from memseek.catalog.models.sources import Scope

CONDITIONS = ("write", "changed", "accumulator", "cron", "quiet", "census", "lifecycle", "retraction")


class ScopedCondition(Scope):
    ignore_own_outputs: bool = False


class Changed(ScopedCondition):
    transitions: Annotated[list[Literal["added", "changed", "removed"]], Field(min_length=1)] = [
        "added",
        "changed",
        "removed",
    ]
    keys: list[str] = []


class Quiet(ScopedCondition):
    after_s: Positive


class Census(ScopedCondition):
    threshold: Positive


class Urgent(Scope):
    """Inputs that are read at once, whatever the debounce and the pace."""

    phrases: Annotated[
        list[Annotated[str, Field(min_length=1, max_length=64)]], Field(min_length=1, max_length=200)
    ]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pattern(self) -> str:
        """Only Latin letters make a word's edge, as some scripts leave no space between words."""
        spelt = (
            re.sub(r"([!-&(-/:-@[-`{-~])", r"\\\1", p.lower()).replace("'", "['’]") for p in self.phrases
        )
        return f"(?<![a-z])(?:{'|'.join(spelt)})(?![a-z])"


class Metric(Model):
    scorer: Identifier | None = None
    annotation: Identifier | None = None
    path: str | None = None
    aggregate: Literal["sum", "count", "avg", "max", "min", "distinct_count"] = "sum"

    @model_validator(mode="after")
    def _names_one_value(self) -> Self:
        if bool(self.scorer) == bool(self.annotation) or bool(self.annotation) != bool(self.path):
            self.fail("schema", "a metric has either `scorer`, or `annotation` and `path`")
        return self


class Accumulator(Model):
    # A score's name, whose values are summed, or `count`.
    metric: Identifier | Metric
    threshold: float
    comparison: Literal["gte", "lte"] = "gte"


class CronCondition(Model):
    expr: Cron
    entities: Literal["dirty", "any"] = "dirty"


class Lifecycle(Model):
    first_record: bool = False
    total_records: Positive | None = None


class Trigger(Model):
    """Any one condition queues a run. Written inside a derivation, it is named `<derivation>.default`."""

    refused = {"at": "use `cron`, with a source that selects the records that have come due"}

    name: Name
    processor: Identifier
    # Once the catalog is loaded, this has become a `write`.
    read: bool = Field(False, exclude=True)
    write: ScopedCondition | None = None
    changed: Changed | None = None
    accumulator: Accumulator | None = None
    cron: CronCondition | None = None
    quiet: Quiet | None = None
    census: Census | None = None
    lifecycle: Lifecycle | None = None
    retraction: ScopedCondition | None = None
    cooldown_s: NonNegative = 0
    debounce_s: NonNegative = 0
    # As a cooldown, but one that an urgent input, or a worker that drains the queue, does not wait for.
    pace_s: NonNegative = 0
    urgent: Urgent | None = None

    @property
    def scoped_conditions(self) -> dict[str, ScopedCondition]:
        conditions = {key: getattr(self, key) for key in CONDITIONS}
        return {key: value for key, value in conditions.items() if isinstance(value, ScopedCondition)}

    @model_validator(mode="after")
    def _has_a_condition(self) -> Self:
        if not self.read and not any(getattr(self, key) for key in CONDITIONS):
            self.fail("schema", f"a trigger needs one of: {', '.join(CONDITIONS)}")
        return self
