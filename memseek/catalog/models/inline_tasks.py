"""The tasks that need no model, and so run in the writer's transaction."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model, Name
from memseek.catalog.patterns import postgres_pattern

_Lowered = Annotated[str, StringConstraints(to_lower=True)]
_ROLES = (
    "c[eftiomp]o|ciso|vp|president|director|head|lead|manager|engineer|developer|designer|scientist"
    "|researcher|analyst|professor|partner|employee|intern"
)
DEFAULT_CUES = {
    "founded": r"\b(?:(?:co-?)?found(?:ed|ers?|ing)|co-?founds?|incorporated)\b",
    "invested_in": r"\b(?:invest(?:s|ed|ing|ments?)?[ _]+in(?:to)?|invested|investors?|back(?:ed|s)(?! up)|funded"
    r"|(?:led|leads)(?: \S+){0,4} round|led the (?:seed|series)|portfolio compan(?:y|ies)|board seat)\b",
    "advises": r"\b(?:advis(?:e|es|ed|ing|[eo]rs?|ory board)|consult(?:s|ed|ant|ing)? (?:for|to))\b",
    "works_at": r"\b(?:work(?:s|ed|ing)?(?: as(?: \S+){1,4})?[ _](?:at|for)|employed (?:by|at)|employer"
    rf"|(?:{_ROLES})(?: of(?: \S+){{1,3}})? at|(?:c[eftiomp]o|vp|president|director|head) of)\b",
    "attended": r"\battend(?:s|ed|ing|ees?)?\b",
    "image_of": r"\b(?:image|photo|photograph|picture|portrait|screenshot|headshot)[ _]of\b",
}


class PageRule(Model):
    """Types the links that have no cue, on pages of these types or in folders of these names."""

    page_types: Annotated[list[_Lowered], Field(min_length=1)]
    target_prefix: _Lowered = ""
    predicate: Name


class RelationsConfig(Model):
    emit_mentions: bool = True
    dir_pattern: str | None = None
    context_chars: Annotated[int, Field(ge=40, le=2000)] = 240
    # Predicate -> cue. A new name adds a predicate, and null takes one away.
    predicate_regex_overrides: dict[Name, str | None] = {}
    page_rules: list[PageRule] = Field(
        default_factory=lambda: [
            PageRule(page_types=["meeting", "meetings"], target_prefix="people/", predicate="attended"),
            PageRule(page_types=["image", "images"], predicate="image_of"),
        ]
    )

    @property
    def cues(self) -> dict[str, str]:
        merged = DEFAULT_CUES | self.predicate_regex_overrides
        return {predicate: pattern for predicate, pattern in merged.items() if pattern}

    @model_validator(mode="after")
    def _patterns_translate(self) -> Self:
        patterns = {("predicate_regex_overrides", k): v for k, v in self.predicate_regex_overrides.items()}
        for path, pattern in [*patterns.items(), (("dir_pattern",), self.dir_pattern)]:
            try:
                postgres_pattern(pattern or "")
            except ValueError as error:
                self.fail("schema", f"{shown(pattern)} {error}", *path)
        if "page_rules" not in self.model_fields_set:
            self.page_rules = [rule for rule in self.page_rules if rule.predicate in self.cues]
        return self


class FactsConfig(Model):
    heading: Annotated[str, Field(min_length=1)] = "Facts"
    max_facts: Annotated[int, Field(ge=1, le=1000)] = 100
    max_fact_chars: Annotated[int, Field(ge=2, le=2000)] = 80


class SqlConfig(Model):
    query: str
