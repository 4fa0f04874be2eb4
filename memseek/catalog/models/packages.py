"""The package that names a catalog, its retention rules, and the tools that it offers to agents."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from memseek.catalog.models.base import Cron, Identifier, Model, Name, Positive, Reference, SemanticVersion

_TARGET_OF_TOOL = {"view": "view", "artifact": "artifact", "ingest": "collection"}
_PAGE_KINDS = ("get_page", "list_pages", "write_page", "append_page")
# These kinds have no target to take a description from.
_DESCRIPTIONS = {
    "answer": "Answer a question from memory, with citations.",
    "record": "Read one record by its id, with the ids of the records that it cites.",
    "correct": "Replace the text of a record that the user says is wrong. What was drawn from it is withdrawn.",
    "forget": "Forget a record, when the user asks you to. What was drawn from it is withdrawn.",
    "get_page": "Read a page's markdown, by any name that a [[link]] could use.",
    "list_pages": "List pages, newest first: by tag, type, date, folder or property, or those with open tasks.",
    "write_page": "Make a page, replace one passage of it (`old_text`), or replace all of one that you have read.",
    "append_page": "Add to the end of a page or of one of its sections. A page or section that is missing is made.",
}
_KINDS_WITH_OPTION = {
    "fixed": ("ingest",),
    "collections": ("correct", "forget"),
    "speaks_for_user": ("ingest", "correct"),
}


class Tool(Model):
    name: Name
    kind: Literal[
        "view", "artifact", "ingest", "answer", "record", "correct", "forget",
        "get_page", "list_pages", "write_page", "append_page",
    ]  # fmt: skip
    # Left out, it is the description of the view, artifact or collection.
    description: str | None = None
    title: str | None = None
    # Once the catalog is loaded, these are exact: name@version.
    view: Reference | None = None
    artifact: Reference | None = None
    collection: Reference | None = None
    # Properties that the tool sets, whatever the agent sends.
    fixed: dict[str, Any] = {}
    # Left out, it can change a record of any collection.
    collections: list[Name] | None = None
    speaks_for_user: bool = False

    @property
    def is_for_pages(self) -> bool:
        """Its `collection` may be left out where the catalog has only one of pages."""
        return self.kind in _PAGE_KINDS

    @model_validator(mode="after")
    def _has_its_target(self) -> Self:
        for kind, key in _TARGET_OF_TOOL.items():
            if self.is_for_pages and key == "collection":
                continue
            if (getattr(self, key) is None) == (kind == self.kind):
                verb = "needs" if kind == self.kind else "has no"
                self.fail("schema", f"a tool of kind {self.kind} {verb} `{key}`", key)
        for key, kinds in _KINDS_WITH_OPTION.items():
            if getattr(self, key) and self.kind not in kinds:
                self.fail("schema", f"a tool of kind {self.kind} has no `{key}`", key)
        self.description = self.description or _DESCRIPTIONS.get(self.kind)
        return self


class McpInterface(Model):
    name: Name = "memory"
    version: Positive = 1
    title: str | None = None
    instructions: str | None = None
    tools: list[Tool]

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"


class Retention(Model):
    name: Name
    # Once the catalog is loaded, this is exact: name@version.
    collection: Reference
    after_days: Annotated[int, Field(ge=1, le=3650)]
    cron: Cron = "0 3 * * *"
    max_pages: Annotated[int, Field(ge=1, le=100_000)] = 25


class Package(Model):
    name: Name = "catalog"
    version: SemanticVersion = "0.1.0"
    description: str | None = None
    collections: list[Reference] = []
    views: list[Reference] = []
    artifacts: list[Reference] = []
    mcp: Reference | None = None
    processors: list[Identifier] = []
    triggers: list[Name] = []
    search_profiles: list[Name] = []
    optional_search_profiles: list[Name] = []
    retentions: list[Retention] = []

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"
