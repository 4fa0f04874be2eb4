"""Settings of the `memory_*` and `task_*` functions, which a catalog gets by having this section."""

from typing import Annotated

from pydantic import AfterValidator

from memseek.catalog.models.base import Identifier, Model, Name
from memseek.catalog.patterns import postgres_pattern

Pattern = Annotated[str, AfterValidator(postgres_pattern)]


class TypeRule(Model):
    type: Name
    pattern: Pattern
    # Values of `metadata.category` that give the type whatever the words.
    categories: list[str] = []


class SlotRule(Model):
    key: Name
    pattern: Pattern
    # With none, a memory of any type but `episodic`.
    types: list[Name] = []


class Policy(Model):
    # Recalled without a query, in this order.
    critical_types: list[Name] = []
    types: list[TypeRule] = []
    slots: list[SlotRule] = []


class MemorySettings(Model):
    policies: dict[Identifier, Policy] = {}
