"""How questions are answered, and where saved answers and feedback are kept."""

from typing import Annotated

from pydantic import Field

from memseek.catalog.models.base import Identifier, Model, Name, Positive
from memseek.catalog.models.search_spec import Relevance


class Answers(Model):
    collection: Name = "syntheses"
    entity: str = "answer"
    type: Name = "synthesis"
    model: Identifier | None = None
    k: Annotated[int, Field(ge=1, le=100)] = 40
    min_relevance: Relevance = 0.1
    max_tokens: Positive = 6000


class Feedback(Model):
    collection: Name = "learning_signals"
    # File it under the entity of the learning target, where that entity's derivations can read it.
    under_target: bool = False
