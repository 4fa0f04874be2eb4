"""Search settings of the whole catalog, and rank expressions."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from memseek.catalog.errors import shown, suggestion
from memseek.catalog.models.base import Model

MAX_RANK_DEPTH = 5
MAX_RANK_NODES = 16
_RANK_FORMS = {
    "similarity": "[similarity]",
    "text_match": "[text_match]",
    "relevance": "[relevance]",
    "score": "[score, NAME]",
    "age_hours": "[age_hours, created_at | occurred_at | last_accessed]",
    "const": "[const, NUMBER]",
    "sum": "[sum, [EXPRESSION, ...]]",
    "max": "[max, [EXPRESSION, ...]]",
    "product": "[product, NUMBER, EXPRESSION]",
    "normalize": "[normalize, EXPRESSION]",
    "decay": "[decay, EXPRESSION, {midpoint: POSITIVE, exponent: POSITIVE}]",
    "saturate": "[saturate, EXPRESSION, {midpoint: POSITIVE, exponent: POSITIVE}]",
}


def rank_nodes(expression: Any, depth: int = 1) -> Iterator[list[Any]]:
    """Every node of a rank expression, parents first. Raises ValueError at a malformed one."""
    if depth > MAX_RANK_DEPTH:
        raise ValueError(f"should nest at most {MAX_RANK_DEPTH} deep")
    children: list[Any]
    match expression:
        case ["const" | "product", bool(), *_] | [_, _, {"midpoint": bool()} | {"exponent": bool()}]:
            raise ValueError(f"has {shown(expression)} where it should have a number")
        case (
            ["similarity" | "text_match" | "relevance"]
            | ["score", str()]
            | ["const", int() | float()]
            | ["age_hours", "created_at" | "occurred_at" | "last_accessed"]
        ):
            children = []
        case ["sum" | "max", [_, *_] as terms]:
            children = list(terms)
        case ["product", int() | float(), child] | ["normalize", child]:
            children = [child]
        case [
            "decay" | "saturate",
            child,
            {"midpoint": int() | float() as midpoint, "exponent": int() | float() as exponent, **others},
        ] if midpoint > 0 and exponent > 0 and not others:
            children = [child]
        case [str(operator), *_] if operator in _RANK_FORMS:
            raise ValueError(f"has {shown(expression)} where it should have {_RANK_FORMS[operator]}")
        case [str(operator), *_]:
            raise ValueError(f"has the unknown operator {shown(operator)}{suggestion(operator, _RANK_FORMS)}")
        case _:
            raise ValueError(f"has {shown(expression)} where it should have [OPERATOR, ...]")
    yield expression
    for child in children:
        yield from rank_nodes(child, depth + 1)


def _check_rank(expression: list[Any]) -> list[Any]:
    if len(list(rank_nodes(expression))) > MAX_RANK_NODES:
        raise ValueError(f"should have at most {MAX_RANK_NODES} nodes")
    return expression


RankExpression = Annotated[list[Any], AfterValidator(_check_rank)]


class Rank(Model):
    """Rank expressions that replace the built-in ranking, by search mode."""

    candidates: Annotated[int, Field(ge=1, le=1000)] | None = None
    variants: dict[Literal["hybrid", "vector", "text", "recent"], RankExpression] = {}


class SearchSettings(Model):
    # The stemmers that every supported PostgreSQL has; `simple` stems nothing.
    language: Literal[
        "simple", "arabic", "armenian", "basque", "catalan", "danish", "dutch", "english", "finnish", "french",
        "german", "greek", "hindi", "hungarian", "indonesian", "irish", "italian", "lithuanian", "nepali",
        "norwegian", "portuguese", "romanian", "russian", "serbian", "spanish", "swedish", "tamil", "turkish",
        "yiddish",
    ] = "english"  # fmt: skip


class SearchProfile(Model):
    refused: ClassVar[dict[str, str]] = dict.fromkeys(
        ("layout", "consistency", "enabled_if_credentials"), "every search runs in PostgreSQL (`backend: pg`)"
    )
    backend: Literal["pg", "turbopuffer"] = "pg"

    @model_validator(mode="after")
    def _runs_in_postgresql(self) -> Self:
        if self.backend != "pg":
            self.fail("capability", '"turbopuffer" is not supported: use `backend: pg`', "backend")
        return self
