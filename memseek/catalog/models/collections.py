"""Collections: what a record may hold."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from memseek.catalog.errors import shown
from memseek.catalog.json_schema import SHORTHANDS, TYPES
from memseek.catalog.models.base import Identifier, JsonSchema, Model, Name, Versioned
from memseek.catalog.models.tables import ColumnReference, TableShape, TableSource, projection_pieces, reading

ScalarType = Literal["string", "number", "integer", "boolean", "datetime"]
FieldType = ScalarType | Annotated[list[ScalarType], Field(min_length=1, max_length=1)]
# What YAML gives for a value of each type.
VALUE_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "datetime": (str,),
    "boolean": (bool,),
    "integer": (int, float),
    "number": (int, float),
}
RESERVED_TYPES = ("run", "erasure")


class CollectionField(Model):
    """A value that searches can filter on, sort by or return."""

    path: str = ""
    type: FieldType = "string"
    filter: bool = False
    sort: bool = False
    project: bool = False
    index: bool = False


class Context(Model):
    """The content properties that place a record in a conversation."""

    thread: str | None = None
    order: str | None = None
    author: str | None = None
    # The content of the records whose author is the "I" of a query, such as {role: user}.
    first_person: dict[str, str | int | bool] | None = None


class Collection(Versioned):
    mode: Literal["event", "keyed", "mixed"] = "mixed"
    schema_: JsonSchema = Field(default_factory=dict, alias="schema")
    fields: dict[str, CollectionField] = {}
    default_type: Name = "record"
    # Property -> templates over content and `key`; the first whose values are all present is used.
    defaults: dict[str, str | list[str]] = {}
    text_projection: str | None = None
    source: TableSource | None = None
    required_processors: list[Identifier] = []
    optional_processors: list[Identifier] = []
    searchable: bool = True
    answerable: bool = False
    context: Context | None = None
    # The properties in the rows that a derivation's model reads. Left out, they are the typed ones, less bookkeeping.
    shown_properties: list[str] | None = None
    # Left out, it is true of a conversation: a collection with `context`, or an unkeyed one with a `role`.
    mask_secrets: bool | None = None
    # Whether a keyed record's `body` is read as a markdown page. Left out, it is where the schema declares one,
    # or declares nothing.
    markdown: bool | None = None
    search_profile: Name | None = None
    allowed_search_profiles: list[Name] = []
    _indexed_properties: list[str] = PrivateAttr(default_factory=list)

    @property
    def indexed(self) -> list[str]:
        """The fields and properties that say `index: true`."""
        return [*self._indexed_properties, *(name for name, field in self.fields.items() if field.index)]

    # Known once the database has been asked, as it is for a publish.
    _table_shape: TableShape | None = PrivateAttr(default=None)
    _fields_as_written: dict[str, CollectionField] = PrivateAttr(default_factory=dict)

    @property
    def properties(self) -> dict[str, Any]:
        """The schema of each content property, `text` included."""
        properties: dict[str, Any] = self.schema_["properties"]
        return properties

    @property
    def can_hold_pages(self) -> bool:
        return self.mode != "event" and not self.source

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.default_type in RESERVED_TYPES:
            self.fail("schema", f"the record type {shown(self.default_type)} is reserved", "default_type")
        self._complete_schema()
        if self.source:
            self._complete_source()
        self._complete_fields()
        if self.mask_secrets is None:
            self.mask_secrets = bool(self.context) or ("role" in self.properties and self.mode != "keyed")
        if self.markdown and not self.can_hold_pages:
            self.fail("schema", "pages need keys of their own: no `mode: event`, and no `source`", "markdown")
        self.defaults = {name: [t] if isinstance(t, str) else t for name, t in self.defaults.items()}
        return self

    def _complete_schema(self) -> None:
        schema = self.schema_
        if schema.setdefault("type", "object") != "object":
            self.fail("schema", "a collection's schema has `type: object`", "schema", "type")
        properties, required = schema.get("properties", {}), schema.get("required", [])
        if not isinstance(properties, dict):
            self.fail("schema", "`properties` maps each name to its schema", "schema", "properties")
        if not isinstance(required, list):
            self.fail("schema", "`required` is a list of property names", "schema", "required")
        properties = {name: _expand_shorthand(value) for name, value in properties.items()}
        for name, value in properties.items():
            asked = value.pop("index", False) if isinstance(value, dict) else False
            if not isinstance(asked, bool):
                self.fail("schema", "`index` is true or false", "schema", "properties", name, "index")
            self._indexed_properties += [name] * asked
        text = properties.get("text", {"type": "string"})
        if not isinstance(text, dict) or text.get("type", "string") != "string":
            self.fail("schema", "the property `text` is always a string", "schema", "properties", "text")
        schema["properties"] = {"text": text} | properties
        schema["required"] = required if "text" in required else ["text", *required]

    def _complete_source(self) -> None:
        if self.mode != "keyed" and "mode" in self.model_fields_set:
            self.fail("schema", "a collection that follows a table is keyed, by the primary key", "mode")
        self.mode = "keyed"
        self.text_projection = self.text_projection or "{{text}}"
        for name in self.copied_columns:
            self.properties.setdefault(name, {})
        # A field's type may be its column's, and until that is known no filter can be held to it.
        self._fields_as_written = {name: field.model_copy() for name, field in self.fields.items()}
        self.fields = {name: field for name, field in self.fields.items() if "type" in field.model_fields_set}

    @property
    def copied_columns(self) -> dict[str, tuple[str | int, ...]]:
        """The table's columns that become properties, each with the place that names it."""
        return {name: path for name, path in self._content_columns().items() if name != "text"}

    @property
    def named_columns(self) -> dict[str, tuple[str | int, ...]]:
        roles = ("entity", "occurred_at")
        named = {name: ("source", role) for role in roles if (name := getattr(self.source, role, None))}
        return {**named, **self._content_columns()}

    def _content_columns(self) -> dict[str, tuple[str | int, ...]]:
        columns: dict[str, tuple[str | int, ...]] = {
            name: ("source", "columns", at)
            for at, name in enumerate(self.source.columns if self.source else [])
        }
        for piece in projection_pieces(self.text_projection or ""):
            if isinstance(piece, ColumnReference):
                columns.setdefault(piece.column, ("text_projection",))
        for name in self.properties:
            if name not in (*self.defaults, "text"):
                columns.setdefault(name, ("schema", "properties", name))
        return columns

    @property
    def table_shape(self) -> TableShape | None:
        return self._table_shape

    def take_shape(self, shape: TableShape) -> None:
        """Give each property whose schema states no type that of its column."""
        self._table_shape = shape
        for name in self.copied_columns:
            if isinstance(stated := self.properties[name], dict) and "type" not in stated:
                self.properties[name] = reading(shape["columns"][name]).schema | stated
        self.fields = {name: field.model_copy() for name, field in self._fields_as_written.items()}
        self._complete_fields()

    @property
    def table_functions(self) -> dict[str, str]:
        """Their names change with the table, so that the triggers on the old one fall with them."""
        assert self.source
        digest = hashlib.sha256(repr((self.name, self.source.schema_and_name)).encode()).hexdigest()[:6]
        stem = f"{self.name[:40]}_{digest}"
        return {"trigger": f"_follow_{stem}", "rows": f"_rows_of_{stem}", "keys": f"_keys_of_{stem}"}

    def _complete_fields(self) -> None:
        for name, field in self.fields.items():
            field.path = field.path or f"content.{name}"
            root, *steps = field.path.split(".")
            if root not in ("content", "annotations") or not steps or not all(steps):
                field.fail(
                    "schema", f"{shown(field.path)} should be content.NAME or annotations.NAME", "path"
                )
            if "type" not in field.model_fields_set and root == "content" and len(steps) == 1:
                field.type = field_type(self.properties.get(steps[0])) or "string"
            if field.index and not field.model_fields_set & {"filter", "sort", "project"}:
                field.filter, field.sort, field.project = True, isinstance(field.type, str), True
            if field.sort and isinstance(field.type, list):
                field.fail("schema", f"the field {shown(name)} is an array, which cannot sort", "sort")
        for name, schema in self.properties.items():
            if name not in (*self.fields, "text", "") and "." not in name and (kind := field_type(schema)):
                self.fields[name] = CollectionField(
                    path=f"content.{name}", type=kind, filter=True, sort=isinstance(kind, str), project=True
                )


def _expand_shorthand(schema: Any) -> Any:
    if isinstance(schema, str):
        return dict(SHORTHANDS.get(schema, {"type": schema}))
    if isinstance(schema, list) and len(schema) == 1 and schema[0] in (*TYPES, *SHORTHANDS):
        return {"type": "array", "items": _expand_shorthand(schema[0])}
    if not isinstance(schema, dict):
        return schema
    expanded = dict(schema)
    if "items" in schema:
        expanded["items"] = _expand_shorthand(schema["items"])
    if isinstance(schema.get("properties"), dict):
        expanded["properties"] = {
            name: _expand_shorthand(value) for name, value in schema["properties"].items()
        }
    return expanded


_TYPE_OF_VALUE = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def field_type(schema: Any) -> FieldType | None:
    """The one type that a property's non-null values have, if its schema says so."""
    if not isinstance(schema, dict):
        return None
    declared = schema.get("type")
    if declared is None:
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        declared = [_TYPE_OF_VALUE.get(type(v)) for v in values] if isinstance(values, list) else []
    types = {str(name) for name in (declared if isinstance(declared, list) else [declared])} - {"null"}
    match sorted(types):
        case ["string"]:
            return "datetime" if schema.get("format") == "date-time" else "string"
        case ["integer"]:
            return "integer"
        case ["number"] | ["integer", "number"]:
            return "number"
        case ["boolean"]:
            return "boolean"
        case ["array"]:
            item = field_type(schema.get("items"))
            return [item] if isinstance(item, str) else None
    return None
