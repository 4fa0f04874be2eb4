"""A policy that a program makes for itself, in place of one that the catalog names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from memseek.catalog.patterns import postgres_pattern
from memseek.memory.errors import ValidationError


@dataclass(frozen=True)
class TypeRule:
    """Types an untyped memory that matches a pattern, or whose `metadata["category"]` is listed."""

    memory_type: str
    patterns: Sequence[str]
    metadata_values: Sequence[str] = ()


@dataclass(frozen=True)
class SlotRule:
    """A memory that matches a pattern supersedes the last one that did."""

    slot: str
    patterns: Sequence[str]
    memory_types: Sequence[str] = ()


@dataclass(frozen=True)
class MemoryPolicy:
    name: str = "default"
    critical_memory_types: Sequence[str] = (
        "profile",
        "preference",
        "constraint",
        "project",
        "task",
        "decision",
    )
    type_rules: Sequence[TypeRule] = ()
    slot_rules: Sequence[SlotRule] = ()
    # No effect: the same words are one memory under any policy.
    generic_critical_slots: bool = False

    def as_json(self) -> str:
        """As the database holds the catalog's policies."""
        return json.dumps(
            {
                "critical_types": list(self.critical_memory_types),
                "types": [
                    {
                        "type": r.memory_type,
                        "pattern": _any_of(r.patterns),
                        "categories": list(r.metadata_values),
                    }
                    for r in self.type_rules
                ],
                "slots": [
                    {"key": r.slot, "pattern": _any_of(r.patterns), "types": list(r.memory_types)}
                    for r in self.slot_rules
                ],
            }
        )


def _any_of(patterns: Sequence[str]) -> str | None:
    translated = []
    # ("x") is a string, whose letters would each match almost anything.
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        try:
            translated.append(postgres_pattern(f"(?i){pattern}"))
        except ValueError as error:
            raise ValidationError("request_schema", f"memory_policy: {pattern!r} {error}") from None
    return "|".join(translated) or None
