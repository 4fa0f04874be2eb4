"""For each collection that follows a table: the function of its triggers, and the two that read it."""

from collections.abc import Iterable, Iterator

from memseek.catalog import Catalog
from memseek.catalog.models.collections import Collection
from memseek.catalog.models.tables import Column, TableShape, TableSource, projection_pieces, reading
from memseek.compiler.sql import DEFINER, SqlObject, function_body, identifier, literal

# A value has to read the same whatever the application's session has set. Each setting costs every write a little,
# so a function has only those that its columns' types call for.
_SETTINGS = {
    **dict.fromkeys(
        ("int2", "int4", "int8", "numeric", "bool", "uuid", "text", "varchar", "bpchar", "json", "jsonb"), ()
    ),
    **dict.fromkeys(("timestamp", "timestamptz", "date"), ("timezone = 'UTC'", "datestyle = 'ISO'")),
}
_ALL_SETTINGS = (
    *_SETTINGS["date"],
    "intervalstyle = 'postgres'",
    "extra_float_digits = 1",
    "bytea_output = 'hex'",
)
_LETTING_GO = """\
        -- Reading locks every partition, and the application may have meant to hold one. A rollback lets them go.
        if not is_late then
            declare
                found_rows jsonb[];
            begin
                found_rows := {read};
                raise sqlstate 'MS200';
            exception when sqlstate 'MS200' then
                return found_rows;
            end;
        end if;"""
_UNSEEN = Column(declared="", base="pg_catalog.text", is_array=False)
_UNSEEN_KEY = "<primary key>"


def emit(catalog: Catalog) -> Iterator[SqlObject]:
    for collection, source in catalog.followed:
        table = _Table(collection, source)
        note = (
            "" if collection.table_shape else "-- Publishing looks up the key and the types of the columns.\n"
        )
        for duty, definition in (
            ("rows", table.rows()),
            ("keys", table.keys()),
            ("trigger", table.trigger()),
        ):
            name = collection.table_functions[duty]
            create = f"{note}create or replace function {identifier(name)}{definition}"
            yield SqlObject("function", name, collection.source_file, (create,))
    if catalog.followed:
        yield _dispatch(catalog)
        yield _ordered_writes(catalog)


def _dispatch(catalog: Catalog) -> SqlObject:
    lines = ["begin", "    case collection"]
    for collection, _ in catalog.followed:
        read = f"{identifier(collection.table_functions['rows'])}(keys)"
        lines.append(f"    when {literal(collection.name)} then")
        if collection.table_shape and collection.table_shape["is_partitioned"]:
            lines.append(_LETTING_GO.format(read=read))
        lines.append(f"        return {read};")
    body = function_body("\n".join([*lines, "    end case;", "end"]))
    signature = "_table_rows(collection text, keys text[], is_late boolean) returns jsonb[]"
    create = f"create or replace function {signature}\nlanguage plpgsql stable as {body}"
    return SqlObject("function", "_table_rows", "the collections", (create,))


def _ordered_writes(catalog: Catalog) -> SqlObject:
    """Which writes of a table take turns within an entity. Only what is derived from them needs that."""
    if any(derivation.in_transaction for derivation in catalog.derivations):
        which = "all"
    else:
        which = (
            "changes"
            if catalog.derivations or catalog.answers.collection in catalog.collection_names
            else "none"
        )
    create = f"create or replace function _ordered_writes() returns text language sql stable return {literal(which)}"
    return SqlObject("function", "_ordered_writes", "the derivations", (create,))


class _Table:
    def __init__(self, collection: Collection, source: TableSource) -> None:
        self._collection = collection
        self._source = source
        self._name = ".".join(map(identifier, source.schema_and_name))
        unseen = dict.fromkeys([*collection.named_columns, _UNSEEN_KEY], _UNSEEN)
        if source.occurred_at:
            unseen[source.occurred_at] = _UNSEEN | {"base": "pg_catalog.timestamptz"}
        shape = collection.table_shape or TableShape(key=[_UNSEEN_KEY], columns=unseen, is_partitioned=False)
        self._key = shape["key"]
        self._columns = shape["columns"]

    def rows(self) -> str:
        source = self._source
        fields = [
            "'key', wanted.key",
            f"'entity', {self._owner('t')}",
            f"'text', {self._text()}",
            f"'content', {self._content()}",
        ]
        if source.occurred_at:
            moment = self._value(source.occurred_at)
            # A timestamp has no offset of its own to keep. A date is read, and infinity refused, as in any record.
            is_date = self._columns[source.occurred_at]["base"] == "pg_catalog.date"
            name = (
                "'occurred_at'"
                if is_date
                else f"case when isfinite({moment}) then 'instant' else 'occurred_at' end"
            )
            fields.append(f"{name}, {moment}")
        pairs = ",\n            ".join(fields)
        body = f"""\
-- The record for each key, or null where {self._comment_name} has no such row.
declare
    keys text[] collate "default" := $1;  -- A caller's collation would keep the table's index out of use.
begin
    return array(select (
        select jsonb_build_object(
            {pairs})
        from {self._name} t
        where {self._key_columns("t")} = {self._key_values("wanted.key", "wanted.parts")}
            and {self._key_text("t")} = wanted.key
    ) from ({self._wanted()}) as wanted);
end"""
        return f"(text[]) returns jsonb[]\n{self._reader_options()} as {function_body(body)}"

    def keys(self) -> str:
        order = ", ".join(f"t.{identifier(name)}" for name in self._key)
        select = f"return query select {self._key_text('t')} from {self._name} t"
        after = f"{self._key_columns('t')} > {self._key_values('last_key', 'memseek.key_parts(last_key)')}"
        body = f"""\
-- The next $2 keys after $1, in the order of the primary key.
declare
    last_key text collate "default" := $1;
begin
    if $1 is null then
        {select} order by {order} limit $2;
    else
        {select} where {after} order by {order} limit $2;
    end if;
end"""
        return f"(text, integer) returns setof text\n{self._reader_options()} as {function_body(body)}"

    def trigger(self) -> str:
        collection = literal(self._collection.name)
        old, new = self._key_text("o"), self._key_text("n")
        old_values, new_values = (
            ", ".join(f"{row}.{identifier(name)}" for name in self._columns) for row in ("o", "n")
        )
        row_keys = literal(f"select array[{self._key_text('($1)')}, {self._key_text('($2)')}]")
        body = f"""\
declare
    keys text[];
begin
    if tg_level = 'ROW' then
        -- It only stands in for a partition's own statement triggers.
        if exists (select from pg_trigger where tgrelid = tg_relid and tgname = tg_argv[0]::name) then
            return null;
        end if;
    end if;
    begin
        if tg_level = 'ROW' then
            execute {row_keys} into keys using coalesce(old, new), coalesce(new, old);
        elsif tg_op = 'INSERT' then
            keys := array(select {new} from new_rows n order by {self._order("n")});
        elsif tg_op = 'DELETE' then
            keys := array(select {old} from old_rows o order by {self._order("o")});
        elsif tg_op = 'UPDATE' then
            keys := array(
                select coalesce(n.key, o.key)
                from (select {old} as key, row({old_values}) as copied from old_rows o) as o
                full join (
                    select {new} as key, {self._owner("n")} as entity, row({new_values}) as copied from new_rows n
                ) as n on n.key = o.key
                where record_image_eq(o.copied, n.copied) is not true order by n.entity);
        else
            keys := _truncated_keys({collection});
        end if;
        if keys <> '{{}}' then
            perform _follow_rows({collection}, keys);
        end if;
    exception when others then
        -- The table has changed shape, say. The write goes on, and all rows will be compared.
        insert into _waiting_rows (collection) values ({collection});
    end;
    return null;
end"""
        options = DEFINER + self._settings(self._key)
        return f"() returns trigger\nlanguage plpgsql {options} as {function_body(body)}"

    @property
    def _comment_name(self) -> str:
        return " ".join(self._name.split())

    def _reader_options(self) -> str:
        # The operators of a key's type, such as citext, are in that type's schema.
        schemas = dict.fromkeys(
            ["pg_catalog", *(self._columns[name]["base"].rpartition(".")[0] for name in self._key), "pg_temp"]
        )
        path = f" set search_path = {', '.join(schemas)}" if len(schemas) > 2 else ""
        options = f"set row_security = off set lock_timeout = '10ms'{path}{self._settings(self._columns)}"
        return f"language plpgsql stable {options}"

    def _settings(self, columns: Iterable[str]) -> str:
        types = [self._columns[name]["base"].removeprefix("pg_catalog.") for name in columns]
        needed = dict.fromkeys(setting for kind in types for setting in _SETTINGS.get(kind, _ALL_SETTINGS))
        return "".join(f" set {setting}" for setting in needed)

    def _owner(self, row: str) -> str:
        entity = self._source.entity
        owner = f"{row}.{identifier(entity)}" if entity else literal(self._collection.name)
        return f'{owner}::text collate "C"'

    def _order(self, row: str) -> str:
        """By entity, since a batch pays for each entity that it touches."""
        owner = [self._owner(row)] if self._source.entity else []
        return ", ".join([*owner, *(f"{row}.{identifier(name)}" for name in self._key)])

    def _wanted(self) -> str:
        parts = ", memseek.key_parts(key) as parts" if len(self._key) > 1 else ""
        return f"select key{parts} from unnest(keys) as key offset 0"

    def _key_columns(self, row: str) -> str:
        columns = ", ".join(f"{row}.{identifier(name)}" for name in self._key)
        return f"({columns})" if len(self._key) > 1 else columns

    def _key_text(self, row: str) -> str:
        return f'{self._key_columns(row)}::text collate "C"'

    def _key_values(self, key: str, parts: str) -> str:
        types = [_key_type(self._columns[name]) for name in self._key]
        if len(types) == 1:
            return f"{key}::{types[0]}"
        return f"({', '.join(f'({parts})[{at}]::{kind}' for at, kind in enumerate(types, 1))})"

    def _value(self, name: str) -> str:
        cast = reading(self._columns[name]).cast
        return f"t.{identifier(name)}" + (f"::{cast}" if cast else "")

    def _content(self) -> str:
        """A null column gives no property. The nulls inside a JSON column stay."""
        names = list(self._collection.copied_columns)
        documents = [name for name in names if "json" in self._columns[name]["base"]]
        pairs = [f"{literal(name)}, {self._value(name)}" for name in names if name not in documents]
        # A function takes at most 100 arguments.
        parts = [
            f"jsonb_strip_nulls(jsonb_build_object({', '.join(pairs[at : at + 50])}))"
            for at in range(0, len(pairs), 50)
        ] + [
            f"case when {self._value(name)} is null then '{{}}' "
            f"else jsonb_build_object({literal(name)}, {self._value(name)}) end"
            for name in documents
        ]
        return "\n                || ".join(parts) or "null"

    def _text(self) -> str:
        """A null column adds nothing, where in other collections it would void the template."""
        parts = []
        for piece in projection_pieces(self._collection.text_projection or ""):
            if isinstance(piece, str):
                parts.append(literal(piece))
            elif self._columns[piece.column]["is_array"] and not piece.path:
                parts.append(f"array_to_string(t.{identifier(piece.column)}, ', ')")
            elif reading(self._columns[piece.column]).cast == "text" and not piece.path:
                parts.append(self._value(piece.column))
            else:
                path = ", ".join(map(literal, piece.path))
                parts.append(f"to_jsonb({self._value(piece.column)}) #>> array[{path}]::text[]")
        return f"btrim(array_to_string(array[{', '.join(parts)}], ''), E' \\t\\r\\n')"


def _key_type(column: Column) -> str:
    kind = "bigint" if reading(column).cast == "bigint" else column["base"]
    return kind + "[]" * column["is_array"]
