"""Views: named reads with parameters."""

from typing import Any, Literal, Self

from pydantic import computed_field, model_validator

from memseek.catalog.models.base import JsonSchema, Model, Name, Versioned
from memseek.catalog.models.parameters import Parameters, input_schema


class Graph(Model):
    edges: Name
    nodes: Name | None = None
    subject: str = "subject"
    object: str = "object"
    predicate: str = "predicate"
    weight: str | None = None


class View(Versioned):
    kind: Literal["search", "graph", "graph_orphans", "sql"] = "search"
    parameters: Parameters = {}
    # A search spec whose strings may be templates over the parameters.
    query: dict[str, Any] | None = None
    required_capabilities: list[Literal["vector", "text", "recent", "structured"]] = []
    graph: Graph | None = None
    sql: str | None = None
    materialized: bool = False
    unique_key: list[str] = []
    # Column name -> comment.
    columns: dict[str, str] = {}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def input_schema(self) -> JsonSchema:
        return input_schema(self.parameters)

    @model_validator(mode="after")
    def _body_fits_kind(self) -> Self:
        if "kind" not in self.model_fields_set and self.query is None:
            self.kind = "sql" if self.sql else "graph" if self.graph else "search"
        body = {"search": "query", "graph": "graph", "graph_orphans": "graph", "sql": "sql"}[self.kind]
        for key in ("query", "graph", "sql"):
            if (getattr(self, key) is None) == (key == body):
                self.fail("schema", f"a {self.kind} view {'needs' if key == body else 'has no'} `{key}`", key)
        for key in ("materialized", "unique_key", "columns"):
            if getattr(self, key) and self.kind != "sql":
                self.fail("schema", f"`{key}` is for sql views", key)
        if self.kind == "graph_orphans" and self.graph and not self.graph.nodes:
            self.fail("schema", "a graph_orphans view needs `graph.nodes`", "graph")
        return self
