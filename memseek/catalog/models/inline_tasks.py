"""The tasks that need no model, and so run in the writer's transaction."""

import re
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Annotated, Self

import yaml
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from memseek.catalog.errors import shown
from memseek.catalog.models.base import Model, Name
from memseek.catalog.patterns import postgres_pattern

_Lowered = Annotated[str, StringConstraints(to_lower=True)]


def _checked_cue(cue: str) -> str:
    words = cue.lower().split()
    if not words or "*" in (words[0], words[-1]) or not all(map(_CUE_WORD.fullmatch, words)):
        raise ValueError("should be words, with / between alternatives and * for a gap between two of them")
    return " ".join(words)


_CUE_WORD = re.compile(r"\*|[^\W\d_][\w-]*(?:/[^\W\d_][\w-]*)*")
_Cues = list[Annotated[str, Field(max_length=300), AfterValidator(_checked_cue)]]


class PageType(Model):
    """`names` are a page's `type` or its folder, and `called` the words by which its text refers to it."""

    names: list[_Lowered] = []
    called: list[_Lowered] = []
    dated: bool = False


class Predicate(Model):
    """The words that state a relation, by the part that they play in a sentence."""

    between: list[tuple[Name, Name]] = []
    implies: Name | None = None
    verbs: _Cues = []
    bare_verbs: _Cues = []
    inverse_verbs: _Cues = []
    hints: _Cues = []
    roles: _Cues = []
    occupations: _Cues = []
    inverse_roles: _Cues = []
    denials: _Cues = []
    deeds: _Cues = []
    phrases: _Cues = []
    asks: _Cues = []


class _Vocabulary(Model):
    page_types: dict[Name, PageType]
    predicates: dict[Name, Predicate]


@cache
def _defaults() -> _Vocabulary:
    written = (Path(__file__).parents[1] / "relations.yaml").read_bytes()
    return _Vocabulary.model_validate(yaml.safe_load(written))


class PageRule(Model):
    """Types the links that have no cue, on pages of these types or in folders of these names."""

    page_types: Annotated[list[_Lowered], Field(min_length=1)]
    target_prefix: _Lowered = ""
    target_type: Name | None = None
    predicate: Name


class RelationsConfig(Model):
    emit_mentions: bool = True
    dir_pattern: str | None = None
    context_chars: Annotated[int, Field(ge=40, le=2000)] = 240
    # In these three a new name adds to the defaults, a known one replaces its default, and null takes it away.
    page_types: dict[Name, PageType | None] = {}
    predicates: dict[Name, Predicate | None] = {}
    predicate_regex_overrides: dict[Name, str | None] = {}
    page_rules: list[PageRule] = Field(
        default_factory=lambda: [
            PageRule(page_types=["meeting", "meetings"], target_prefix="people/", predicate="attended"),
            PageRule(page_types=["meeting", "meetings"], target_type="person", predicate="attended"),
            PageRule(page_types=["image", "images"], predicate="image_of"),
        ]
    )

    @property
    def all_page_types(self) -> dict[str, PageType]:
        return {name: kept for name, kept in (_defaults().page_types | self.page_types).items() if kept}

    @property
    def all_predicates(self) -> dict[str, Predicate]:
        """A pattern takes the place of the default's words, and leaves its types."""
        merged: dict[str, Predicate | None] = {**_defaults().predicates}
        for name, pattern in self.predicate_regex_overrides.items():
            default = merged.get(name) or Predicate()
            merged[name] = Predicate(between=default.between, implies=default.implies) if pattern else None
        return {name: kept for name, kept in (merged | self.predicates).items() if kept}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        patterns = {("predicate_regex_overrides", k): v for k, v in self.predicate_regex_overrides.items()}
        for path, pattern in [*patterns.items(), (("dir_pattern",), self.dir_pattern)]:
            try:
                postgres_pattern(pattern or "")
            except ValueError as error:
                self.fail("schema", f"{shown(pattern)} {error}", *path)
        for predicate in filter(None, self.predicates.values()):
            for page_type in chain(*predicate.between):
                predicate.require_known("page type", page_type, self.all_page_types, "between")
            if predicate.implies:
                predicate.require_known("predicate", predicate.implies, self.all_predicates, "implies")
        if "page_rules" not in self.model_fields_set:
            self.page_rules = [rule for rule in self.page_rules if rule.predicate in self.all_predicates]
        else:
            for rule in self.page_rules:
                if rule.target_type:
                    rule.require_known("page type", rule.target_type, self.all_page_types, "target_type")
        return self


class FactsConfig(Model):
    heading: Annotated[str, Field(min_length=1)] = "Facts"
    max_facts: Annotated[int, Field(ge=1, le=1000)] = 100
    max_fact_chars: Annotated[int, Field(ge=2, le=2000)] = 80


class SqlConfig(Model):
    query: str
