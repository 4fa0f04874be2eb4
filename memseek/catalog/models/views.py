"""Views: named reads with parameters."""

from hashlib import sha256
from typing import Any, Literal, Self

from pydantic import PrivateAttr, computed_field, model_validator

from memseek.catalog.models.base import JsonSchema, Model, Name, Versioned
from memseek.catalog.models.graph_parameters import graph_parameters
from memseek.catalog.models.parameters import Parameter, Parameters, input_schema
from memseek.catalog.templates import references, sole_reference, templates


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
    _is_faulty: bool = PrivateAttr(default=False)

    @property
    def is_faulty(self) -> bool:
        """Only in a vetted catalog. It is not compiled, and says what is wrong when it is called."""
        return self._is_faulty

    @computed_field  # type: ignore[prop-decorator]
    @property
    def input_schema(self) -> JsonSchema:
        return input_schema(self.parameters)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def slots(self) -> list[dict[str, Any]]:
        """The templates in `query`, last first, so that removing one from a list moves none still to come."""
        slots = [
            {
                "path": [str(step) for step in path],
                "template": template,
                "parameter": sole_reference(template),
            }
            for path, template in templates(self.query)
        ]
        return slots[::-1]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def query_function(self) -> str | None:
        """The internal function that runs `sql`."""
        return self.sql and self._internal_name("query")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def hits_function(self) -> str | None:
        """The internal function that runs `query`."""
        return None if self.query is None else self._internal_name("hits")

    def _internal_name(self, prefix: str) -> str:
        # The digest keeps long names and versions apart.
        return f"_{prefix}_{self.name[:36]}_{sha256(self.reference.encode()).hexdigest()[:8]}"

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
        if self.materialized and self.parameters:
            self.fail("schema", "a materialized view has no parameters", "parameters")
        if self.unique_key and not self.materialized:
            self.fail("schema", "`unique_key` is for materialized views", "unique_key")
        if self.graph:
            weighted = bool(self.graph.weight)
            self.parameters = graph_parameters(self, self.kind, self.parameters, weighted=weighted)
        return self

    @model_validator(mode="after")
    def _names_an_entity(self) -> Self:
        """A search that never mentions entities takes one as a parameter: no read spans them unasked."""
        if self.query is None or any("entity" in references(text) for _, text in templates(self.query)):
            return self
        scope = self.query.setdefault("scope", {})
        if isinstance(scope, dict) and not scope.get("entities"):
            scope["entities"] = ["{{entity}}"]
            self.parameters.setdefault("entity", Parameter(description="Whose memory to read"))
        return self
