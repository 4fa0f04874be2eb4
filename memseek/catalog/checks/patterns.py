"""Patterns that translate, and that PostgreSQL would still refuse when they are first used."""

from collections.abc import Iterator

from memseek.catalog.errors import shown
from memseek.catalog.json_schema import patterns_in
from memseek.catalog.models.base import Model
from memseek.catalog.models.catalog import Catalog
from memseek.catalog.models.inline_tasks import RelationsConfig
from memseek.catalog.models.tasks import LlmTask
from memseek.catalog.patterns import is_too_complex
from memseek.catalog.templates import Path


def check(catalog: Catalog) -> None:
    for owner, path, pattern in () if catalog.vetted else _written(catalog):
        if is_too_complex(pattern):
            advice = "repeat less, or use minLength and maxLength"
            owner.fail(
                "budget", f"the pattern {shown(pattern)} is too complex for PostgreSQL; {advice}", *path
            )


def _written(catalog: Catalog) -> Iterator[tuple[Model, Path, str]]:
    schemas: list[tuple[Model, str, object]] = [(c, "schema", c.schema_) for c in catalog.collections]
    schemas += [(processor, "output_schema", processor.output_schema) for processor in catalog.processors]
    for task in (task for derivation in catalog.derivations for task in derivation.tasks):
        if isinstance(task, LlmTask):
            schemas.append((task.with_, "output_schema", task.with_.output_schema))
        elif isinstance(config := task.with_, RelationsConfig):
            yield config, ("dir_pattern",), config.dir_pattern or ""
            for predicate, cue in config.predicate_regex_overrides.items():
                yield config, ("predicate_regex_overrides", predicate), cue or ""
    for owner, key, schema in schemas:
        yield from ((owner, (key, *path), pattern) for path, pattern in patterns_in(schema))
    for policy in catalog.memory.policies.values() if catalog.memory else ():
        yield from ((rule, ("pattern",), rule.written("pattern")) for rule in (*policy.types, *policy.slots))
