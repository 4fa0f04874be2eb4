"""The two functions through which every written record passes: defaults and masking, then the schema."""

from collections.abc import Callable, Iterator

from memseek.catalog import Catalog
from memseek.catalog.models.collections import Collection
from memseek.catalog.templates import pieces
from memseek.compiler.json_schema import quick_checks
from memseek.compiler.sql import SqlObject, function_body, json_literal, literal


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    yield _dispatch(catalog, "_shape_content", "key text, content jsonb", "jsonb", _shaping)
    yield _dispatch(catalog, "_content_violation", "content jsonb", "text", _validation)


def _templated_properties(collection: Collection) -> dict[str, list[str]]:
    """The templates of each property that has any. Text comes last, because it is made from the others."""
    templates = {name: list(listed) for name, listed in collection.defaults.items()}
    text = [*filter(None, [collection.text_projection]), *templates.pop("text", [])]
    return templates | ({"text": text} if text else {})


def _dispatch(
    catalog: Catalog, name: str, arguments: str, result: str, branch: Callable[[Collection], list[str]]
) -> SqlObject:
    # Statements and not one expression, so that a write prepares only its own collection's rules.
    lines = ["begin", "    case collection || '@' || version"]
    for collection in catalog.collections:
        lines += [
            f"    when {literal(collection.reference)} then",
            *(f"        {s};" for s in branch(collection)),
        ]
    body = function_body("\n".join([*lines, "    end case;", "end"]))
    signature = f"{name}(collection text, version integer, {arguments}) returns {result}"
    create = f"create or replace function {signature}\nlanguage plpgsql stable as {body}"
    return SqlObject("function", name, "the collections", (create,))


def _validation(collection: Collection) -> list[str]:
    checks = "\n            and ".join(quick_checks(collection.schema_, "content"))
    misfit = "_content_misfit(collection, version, content)"
    return [f"return case when not (\n            {checks}\n        ) then {misfit} end"]


def _shaping(collection: Collection) -> list[str]:
    constants = {
        name: schema["default"]
        for name, schema in collection.properties.items()
        if isinstance(schema, dict) and "default" in schema
    }
    statements = _for_pages(collection, "_filled_from_body(collection, version, content)")
    statements += [f"content := {json_literal(constants)} || content"] if constants else []
    for name, templates in _templated_properties(collection).items():
        choices = ", ".join(_template_sql(template, collection) for template in templates)
        filled = f"jsonb_strip_nulls(jsonb_build_object({literal(name)}, coalesce({choices})))"
        statements.append(
            f"if content ->> {literal(name)} is null then content := content || {filled}; end if"
        )
    needs_title = "title" in collection.schema_["required"]
    statements += _for_pages(collection, f"_with_page_defaults(key, content, {str(needs_title).lower()})")
    if collection.mask_secrets:
        kept = ", ".join(map(literal, _never_masked(collection)))
        statements.append(f"content := _mask_content(content, array[{kept}]::text[])")
    return [*statements, "return content"]


def _for_pages(collection: Collection, shaped: str) -> list[str]:
    is_page = "key is not null and jsonb_typeof(content -> 'body') = 'string'"
    return [f"if {is_page} then content := {shaped}; end if"] if collection.markdown else []


def _never_masked(collection: Collection) -> list[str]:
    """Masked, two conversations would become one, and a value of a fixed form would be refused."""
    fixed = {
        name
        for name, schema in collection.properties.items()
        if name != "text"
        and isinstance(schema, dict)
        and (schema.keys() & {"enum", "const"} or schema.get("format") in ("uuid", "date", "date-time"))
    }
    thread = collection.context.thread if collection.context else None
    return sorted({*fixed, thread or "session_id"})


def _template_sql(template: str, collection: Collection) -> str:
    """Null when any value is missing, which moves on to the next template."""
    parts = []
    for position, part in enumerate(pieces(template)):
        if position % 2 == 0:
            parts += [literal(part)] if part else []
        elif part == "key" and "key" not in collection.properties:
            parts.append("key")
        else:
            parts.append(f"jsonb_extract_path_text(content, {', '.join(map(literal, part.split('.')))})")
    return " || ".join(parts) or "''"
