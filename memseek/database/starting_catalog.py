"""A first catalog for a table, guessed from the names and types of its columns. No row is read."""

import json
import re
import unicodedata

from memseek.catalog import CatalogError, parse_catalog
from memseek.catalog.errors import shown, suggestion
from memseek.catalog.models.tables import TIME_TYPES, Column, TableShape, reading, table_name
from memseek.database.connections import connect, explained_errors
from memseek.database.tables import find_table
from memseek.errors import MemseekError

# Each in order of preference.
_OWNERS = (
    "entity",
    "user",
    "customer",
    "owner",
    "account",
    "client",
    "member",
    "author",
    "tenant",
    "organization",
    "org",
    "team",
)
_TIMES = ("occurred", "created", "inserted", "sent", "opened", "published", "date", "time", "timestamp")
_PROSE = (
    *(
        "title",
        "subject",
        "name",
        "headline",
        "question",
        "summary",
        "description",
        "body",
        "content",
        "text",
    ),
    *("message", "answer", "comment", "comments", "note", "notes", "details", "bio"),
)
_LABELS = (
    "status",
    "state",
    "priority",
    "type",
    "kind",
    "category",
    "tags",
    "labels",
    "role",
    "language",
    "stage",
)
_SECRET = re.compile(r"password|passwd|secret|token|hash|salt|ssn|api_key")


def starting_catalog(url: str, table: str, entity: str | None = None) -> tuple[str, str]:
    """The collection's name, and the YAML."""
    if not (names := table_name(table)):
        raise MemseekError(
            "request_schema", f'{shown(table)} should be a table as SQL names it, such as crm."Deals"'
        )
    with explained_errors(), connect(url) as connection:
        try:
            shape = find_table(connection, *names)
        except LookupError as error:
            raise MemseekError("table_not_found", str(error), 404) from None
        [(qualified,)] = connection.execute("select format('%%I.%%I', %s::text, %s::text)", names)
    if not shape["key"]:
        raise MemseekError(
            "request_schema", f"{qualified} has no primary key, which would be its records' key"
        )
    if entity and entity not in shape["columns"]:
        detail = f"{qualified} has no column {shown(entity)}{suggestion(entity, shape['columns'])}"
        raise MemseekError("request_schema", detail)
    name = "_".join(_words(names[1]))[:48]
    try:
        parse_catalog({"catalog.yaml": f"collections: {{{name or '_'}: {{}}}}"}, trusted=True)
    except CatalogError:
        name = f"table_{name}".rstrip("_")
    return name, _yaml(name, qualified, shape, entity)


def _yaml(name: str, table: str, shape: TableShape, entity: str | None) -> str:
    columns = {n: column for n, column in shape["columns"].items() if not _SECRET.search("_".join(_words(n)))}
    owners = _named([n for n in columns if _words(n)[-1:] == ["id"] or n in _OWNERS], _OWNERS)
    # The row is the customer's, and not the `assigned_user_id`'s.
    entity = entity or min(owners, key=lambda n: len(_words(n)) > 2, default=None)
    times = [n for n, column in columns.items() if column["base"] in TIME_TYPES and not column["is_array"]]
    occurred_at = next(iter(_named(times, _TIMES)), None)
    strings = [
        n for n, column in columns.items() if _is_text(column) and n != entity and _words(n)[-1:] != ["id"]
    ]
    labels = _named(list(columns), _LABELS)
    prose = (
        _named([n for n in strings if n not in labels], _PROSE)
        or [n for n in strings if n not in labels]
        or strings
    )
    if not prose:
        raise MemseekError("request_schema", f"{table} has no column of text to search")
    copied = [
        n
        for n, column in columns.items()
        if n not in (entity, *prose, *shape["key"])
        and (n in labels or reading(column).schema.get("type") == "boolean")
    ]
    left_out = [n for n in shape["columns"] if n not in (entity, occurred_at, *prose, *copied, *shape["key"])]
    template = "\n\n".join(f"{{{{{_in_template(n)}}}}}" for n in prose)
    lines = [
        "collections:",
        f"  {name}:",
        "    source:",
        f"      table: {_scalar(table)}",
        f"      entity: {_scalar(entity)}  # whose memory a row is"
        if entity
        else f"      # Name a column as `entity` to keep people's rows apart. Until then all are the entity {name}'s.",
        *([f"      occurred_at: {_scalar(occurred_at)}"] if occurred_at else []),
        f"      columns: [{', '.join(map(_scalar, copied))}]  # to filter and sort by",
        *([f"      # Not copied: {', '.join(map(_scalar, left_out))}"] if left_out else []),
        f"    text_projection: {json.dumps(template, ensure_ascii=False)}  # what search reads",
    ]
    return "\n".join(lines) + "\n"


def _is_text(column: Column) -> bool:
    return (
        column["base"].rpartition(".")[2] in ("text", "varchar", "bpchar", "citext")
        and not column["is_array"]
    )


def _words(name: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).lower())


def _named(names: list[str], words: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(name for word in words for name in names if word in _words(name)))


def _in_template(name: str) -> str:
    return name if re.fullmatch(r"\w+", name) else '"' + name.replace('"', '""') + '"'


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"(?!(?i:true|false|null)$)[^\W\d][\w.]*", text)
    return text if is_plain else json.dumps(text, ensure_ascii=False)
